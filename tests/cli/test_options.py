"""What the flags pass to the studies, and how mistakes come back. No R or Stan runs here."""

import ast
import inspect
import pickle
import re
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

import pyirt_bridge as pb
from pyirt_bridge.cli import app
from pyirt_bridge.cli.flags import in_flags
from pyirt_bridge.core.errors import option
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.engines.tools import PACKAGE
from tests.support.simulated import binary

FILES = {
    "s.csv": "Pupil,sex,school,age,note,q1,q2,q3\n007,1,01,9,late,1,9,\n010,2,02,8,,0,1,1\n",
    "raw.csv": "sex,q1,q2\nF,A,B\nM,B,B\n",
    "long.csv": "who,sex,age,item,x\n1,F,9,q1,1\n1,F,9,q2,0\n2,M,8,q1,1\n",
    "w.csv": "item;add;carry\nQ1;1;0\nQ2;0,5;1\nQ3;1;1\n",
    "m.csv": "pupil,iq,gpa\n10,-99,3.1\n7,104,2.5\n",
}
INVARIANCE = "invariance s.csv --out out --id pupil --group sex --items 'q*'"
LEARNING = "learning s.csv --out out --id pupil --weights w.csv --items q1:q3"


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)


@pytest.fixture
def passed(command, monkeypatch):
    """The arguments with which a command line calls its study."""

    def run(line):
        name, seen = line.split()[0], {}

        def study(**arguments):
            inspect.signature(getattr(pb, f"{name}_study")).bind(**arguments)
            seen.update(arguments)
            raise pb.DataError("Reached.")

        monkeypatch.setattr(sys.modules[f"pyirt_bridge.cli.{name}"], f"{name}_study", study)
        assert command(line)[0] == "Error: Reached."
        return seen

    return run


@pytest.mark.parametrize("name", ["invariance", "learning"])
def test_every_option_of_a_study_has_a_documented_flag(command, name):
    code, help = command(f"{name} --help")
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
    assert code == 0
    for one in list(inspect.signature(getattr(pb, f"{name}_study")).parameters)[1:]:
        assert f"--{one.replace('_', '-')} " in help
        assert f"`--{one.replace('_', '-')}" in manual


def test_version(command):
    assert command("--version") == (0, f"pyirt-bridge {metadata.version('pyirt-bridge')}\n")


def test_invariance_options(passed):
    found = passed(
        f"{INVARIANCE} --by SCHOOL --reference 2 --anchors q1,Q3 --alpha 0.01 --fast "
        "--model Rasch --model q2:q3=gpcm --priors slope=lognormal,0,0.5 --theta-range -8 8 "
        "--missing 9 --not-presented blank --omitted wrong --checkpoint kept"
    )
    expected = {
        "by": "school",
        "reference": 2,
        "items": ["q1", "q2", "q3"],
        "anchors": ["q1", "q3"],
        "alpha": 0.01,
        "fast": True,
        "model": {"q1": "Rasch", "q2": "gpcm", "q3": "gpcm"},
        "priors": {"slope": ("lognormal", 0, 0.5)},
        "theta_range": (-8, 8),
        "omitted": "wrong",
        "checkpoint": Path("kept"),
    }
    assert {name: found[name] for name in expected} == expected
    first = found["data"].loc["007"]
    assert (first["age"], first["q3"]) == (9, "not presented")
    assert first.isna()["q2"]


def test_a_reference_keeps_its_zeros(passed):
    assert passed(f"{INVARIANCE} --group school --reference 02")["reference"] == "02"


def test_columns_left_out_are_counted(passed):
    found = passed("invariance s.csv --out out --id pupil --group sex --not-items age,school")
    assert found["items"] == ["q1", "q2", "q3"]
    assert reading_notes(found["data"]) == (
        "3 column(s) were not analysed: 'school', 'age', 'note'.",
    )


def test_a_key_and_long_format(passed):
    scored = passed("invariance raw.csv --out out --group sex --key a,b")["data"]
    assert scored.to_dict("list") == {"sex": ["F", "M"], "q1": [1, 0], "q2": [1, 1]}
    found = passed("invariance long.csv --out out --group sex --long who,item,x")
    assert found["items"] == ["q1", "q2"]
    assert found["data"]["q2"].to_dict() == {1: 0, 2: "not presented"}


def test_a_sequence_reaches_the_study_and_is_no_item(passed, tmp_path):
    (tmp_path / "log.csv").write_text("who,item,x,t\n1,q1,1,2\n1,q2,0,1\n2,q1,1,1\n2,q2,1,2\n")
    found = passed("learning log.csv --out out --weights w.csv --long who,item,x --sequence t")
    assert found["data"]["item_sequence"].tolist() == ['["q2", "q1"]', '["q1", "q2"]']
    assert (found["items"], reading_notes(found["data"])) == (["q1", "q2"], ())
    assert found["ability_sd"] is None
    assert found["item_residuals"] is None


def test_learning_options(passed):
    found = passed(
        f"{LEARNING} --measures m.csv --measures-missing -99 --measures-columns iq --seed 0 "
        "--models LLTM,OSLM --interactions add:carry --random ADD,add:carry --ability-sd free "
        "--priors effect_sd=5 --form sex --order 1=q1:q3 --order 2=q3,q1 --chains 2 "
        "--as-published --intercept --no-item-residuals"
    )
    expected = {
        "seed": 0,
        "models": ["LLTM", "OSLM"],
        "interactions": [["add", "carry"]],
        "random": ["add", "add:carry"],
        "ability_sd": "free",
        "priors": {"effect_sd": 5},
        "form": "sex",
        "order": {1: ["q1", "q2", "q3"], 2: ["q3", "q1"]},
        "chains": 2,
        "as_published": True,
        "intercept": True,
        "item_residuals": False,
    }
    assert {name: found[name] for name in expected} == expected
    assert found["weights"]["add"].to_dict() == {"q1": 1, "q2": 0.5, "q3": 1}
    assert found["measures"].dropna().to_dict() == {"iq": {7: 104}}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (INVARIANCE.replace("s.csv", "absent.csv"), "There is no file absent.csv."),
        (f"{INVARIANCE} --missing 9 --anchors q1 --n-anchors 2", "leave out --n-anchors."),
        (f"{INVARIANCE} --missing 9 --alpha 5", "--alpha must lie between 0 and 1"),
        (f"{INVARIANCE} --model 2pl", "Did you mean '2PL'?"),
        (f"{INVARIANCE} --model 2PL --model 3PL", "--model takes one type"),
        (f"{INVARIANCE} --priors slope", "--priors takes NAME=VALUE"),
        (f"{INVARIANCE} --jobs 2 --scheduler here", "does not go with --scheduler"),
        (f"{INVARIANCE} --out s.csv", "s.csv"),
        (f"{INVARIANCE} --out .", "--force"),
        (f"{LEARNING} --weights-sheet a", "--weights-sheet applies only to a workbook"),
        (f"{LEARNING} --measures-id a", "--measures-id applies only with --measures."),
        (f"{LEARNING} --practice power", "--practice power and --exponent go together"),
        (LEARNING.replace("--id pupil", "--measures m.csv"), "IDs with --id."),
    ],
)
def test_a_mistake_is_one_message_in_flags(command, line, message):
    assert message in command(line)[0]


def test_messages_name_flags_and_leave_labels_and_other_names_alone(command, tmp_path):
    (tmp_path / "odd.csv").write_text("sex,q1,items=3\nF,0,1\nM,1,no answer\nF,1,0\nM,0,1\n")
    message = command("invariance odd.csv --out out --group sex --items 'q1,items=3'")[0]
    assert "'items=3'" in message
    assert "pass --missing 'no answer'." in message
    with in_flags(SimpleNamespace(params={"missing": None})):
        assert [option("missing", ["a b", 9]), option("other", 1)] == [
            "--missing 'a b,9'",
            "other=1",
        ]
        assert run([Task(option, {"name": "missing"})], label="In a worker") == ["--missing"]
    assert run([Task(option, {"name": "missing"})], label="In a worker") == ["missing="]


@pytest.mark.parametrize(
    "wrong",
    [
        {"tolerance": 2},
        {"model": "2pl"},
        {"omitted": "x"},
        {"reference": "Z"},
        {"step2_correction": "x"},
        {"anchors": []},
        {"priors": {"slope": ("normal", 0, -1)}},
    ],
)
def test_an_error_carries_the_name_of_its_option(wrong):
    with pytest.raises(pb.DataError) as caught:
        pb.invariance_study(binary(), group="group", **wrong)
    assert [pickle.loads(pickle.dumps(caught.value)).option] == list(wrong)


def test_no_message_that_a_command_can_reach_spells_an_option_itself():
    flags = {one.name for c in typer.main.get_command(app).commands.values() for one in c.params}
    spelt = []
    for path in PACKAGE.rglob("*.py"):
        if {"output", "validation", "simulation"} & {path.stem, *path.relative_to(PACKAGE).parts}:
            continue
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        texts = [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        spelt += [(path.name, text) for text in texts if flags & set(re.findall(r"(\w+)=", text))]
    assert spelt == []
