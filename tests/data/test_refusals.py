"""Each common mistake is refused before R or Stan starts, by every way into the package."""

import sys

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge import cli
from pyirt_bridge.engines import tasks, versions

N = 80
RANDOM = np.random.default_rng(1)
ITEMS = [f"q{number}" for number in range(1, 7)]
SIMULATED = pd.DataFrame(RANDOM.integers(2, size=(N, 6)), columns=ITEMS)
ORDINAL = pd.DataFrame(RANDOM.integers(1, 5, size=(N, 6)), columns=ITEMS)
SEX = ["F", "M"] * (N // 2)
WEIGHTS = pd.DataFrame({"add": [1, 0, 1, 1, 0, 2], "carry": [0, 1, 1, 0, 2, 1]}, index=ITEMS)
IRT = ["fit_irt", "invariance_study", "invariance"]
LEARNING = ["fit_learning", "learning_study", "learning"]


class Started(Exception):
    """The input passed every check."""


@pytest.fixture
def attempt(monkeypatch, tmp_path, capsys):
    """Run an entry point, given as a function's or a command's name, and return its refusal."""

    def start(*_, **__):
        raise Started

    monkeypatch.setattr(tasks, "_finish", start)
    monkeypatch.setattr(versions, "_r_versions", {})

    def as_argument(name, value):
        if not isinstance(value, pd.DataFrame):
            return ",".join(value) if isinstance(value, list) else str(value)
        value.to_csv(tmp_path / f"{name}.csv", index=name != "data")
        return str(tmp_path / f"{name}.csv")

    def attempt(entry, data, **options):
        if entry in IRT:
            options = {"group": "sex"} | options
            data = data if "sex" in data else data.assign(sex=np.resize(SEX, len(data)))
        else:
            options = {"weights": WEIGHTS} | options
        if "_" in entry:
            with pytest.raises(pb.DataError) as refusal:
                reading = {name: options.pop(name) for name in ("id", "long") if name in options}
                getattr(pb, entry)(
                    pb.read_responses(data, **reading) if reading else data, **options
                )
            return str(refusal.value)
        flags = [f"--{k.replace('_', '-')}={as_argument(k, v)}" for k, v in options.items()]
        arguments = [entry, as_argument("data", data), *flags, "--out", str(tmp_path / "out")]
        monkeypatch.setattr(sys, "argv", ["pyirt-bridge", *arguments])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        assert exit.value.code
        return f"{exit.value.code} {capsys.readouterr().err}"

    return attempt


def spelt(entry, name):
    return f"{name}=" if "_" in entry else f"--{name.replace('_', '-')}"


def with_cell(data, value):
    changed = data.astype(float)
    changed.loc[4, "q3"] = value
    return changed


@pytest.mark.parametrize("entry", IRT + LEARNING)
class TestEveryEntry:
    def test_sound_data_get_as_far_as_the_engines(self, attempt, entry):
        with pytest.raises(Started):
            attempt(entry, SIMULATED)

    @pytest.mark.parametrize(
        "column", [np.arange(N), np.resize([14, 15, 16], N), [f"p{k}" for k in range(N)]]
    )
    def test_an_id_or_an_age_taken_for_an_item(self, attempt, entry, column):
        message = attempt(entry, SIMULATED.assign(extra=column))
        assert "Item 'extra'" in message
        assert spelt(entry, "items") in message

    @pytest.mark.parametrize("code", [9, -99, 0.5])
    def test_a_code_in_a_binary_item(self, attempt, entry, code):
        message = attempt(entry, with_cell(SIMULATED, code))
        assert f"Item 'q3' holds {code} in row {4 if '_' in entry else 5}" in message
        assert (f"missing=[{code}]" if "_" in entry else f"--missing {code}") in message

    def test_duplicate_item_names(self, attempt, entry):
        data = SIMULATED.rename(columns={"q2": "q1"})
        assert "more than one column named 'q1'" in attempt(entry, data)

    def test_duplicate_person_item_rows(self, attempt, entry):
        rows = SIMULATED.reset_index().melt("index").iloc[[0, 1, 1]]
        message = attempt(entry, rows, long=["index", "variable", "value"])
        assert "more than one row for person 1 and item 'q1'" in message

    def test_an_unknown_item(self, attempt, entry):
        assert "Did you mean 'q2'?" in attempt(entry, SIMULATED, items=["q1", "qq2"])

    def test_an_unknown_option(self, attempt, entry):
        message = attempt(entry, SIMULATED, mising=9)
        assert ("Did you mean 'missing'?" if "_" in entry else "--missing") in message


@pytest.mark.parametrize("entry", IRT)
class TestGroupsAndOrdinalItems:
    @pytest.mark.parametrize("code", [9, 99])
    def test_a_stray_code_in_an_ordinal_item(self, attempt, entry, code):
        message = attempt(entry, with_cell(ORDINAL, code), model="graded")
        assert f"Item 'q3' holds {code}" in message
        assert spelt(entry, "missing") in message

    def test_an_age_among_ordinal_items(self, attempt, entry):
        data = ORDINAL.assign(age=np.resize([14, 15, 16], N))
        assert "Item 'age' holds 14" in attempt(entry, data, model="graded")

    @pytest.mark.parametrize("twin", ["no answer", "No  answer"])
    def test_labels_that_differ_in_case_or_spaces(self, attempt, entry, twin):
        data = SIMULATED.assign(sex=np.resize(["No answer", twin], N))
        assert "differ only in case or spaces" in attempt(entry, data)

    def test_a_small_group(self, attempt, entry):
        data = SIMULATED.assign(sex=[*SEX[:-3], *"XXX"])
        assert "Group 'X' has 3 people" in attempt(entry, data)

    def test_an_unknown_group_or_column(self, attempt, entry):
        assert "Did you mean 'F'?" in attempt(entry, SIMULATED, reference="Fe")
        assert "Did you mean 'sex'?" in attempt(entry, SIMULATED, group="sx")


@pytest.mark.parametrize("entry", IRT[1:])
def test_groups_too_small_in_every_cohort(attempt, entry):
    message = attempt(entry, SIMULATED.assign(year=np.arange(N) // 20), by="year")
    assert "failed in every year. 0: Group 'F' has 10 people" in message


@pytest.mark.parametrize("word", ["NA", "None"])
def test_a_group_written_like_a_missing_value(attempt, tmp_path, word):
    data = SIMULATED.assign(sex=np.resize(["F", "M", word], N))
    message = attempt("invariance", data)
    assert f"--missing-labels {word};" in message
    assert f"--keep-labels {word}." in message
    for entry in IRT[:2]:
        message = attempt(entry, pb.read_responses(tmp_path / "data.csv"))
        assert f"missing_labels=['{word}']" in message
        assert f"keep_labels=['{word}']" in message
    kept = pb.read_responses(tmp_path / "data.csv", keep_labels=word)
    blank = pb.read_responses(tmp_path / "data.csv", missing_labels=word)
    assert (kept["sex"] == word).sum() == blank["sex"].isna().sum() == N // 3
    for read in (kept, blank):
        with pytest.raises(Started):
            attempt("fit_irt", read)


@pytest.mark.parametrize("entry", LEARNING)
class TestWeights:
    def test_an_unknown_component(self, attempt, entry):
        model = {"model": "RWOSLM"} if entry == "fit_learning" else {}
        assert "Did you mean 'carry'?" in attempt(entry, SIMULATED, random="cary", **model)

    def test_weights_of_other_items(self, attempt, entry):
        message = attempt(entry, SIMULATED, weights=WEIGHTS.rename({"q6": "q7"}))
        assert "no row for 'q6'" in message
        assert "rows for 'q7'" in message

    def test_too_few_weights(self, attempt, entry):
        weights = WEIGHTS.reset_index(drop=True)[:5]
        assert "5 rows, and there are 6 items" in attempt(entry, SIMULATED, weights=weights)


@pytest.mark.parametrize("entry", LEARNING[1:])
def test_measures_that_match_no_one(attempt, entry):
    measures = pd.DataFrame({"iq": RANDOM.normal(size=N)}).rename("s{}".format).rename_axis("id")
    data = SIMULATED.assign(id=range(N))
    assert "measures match no one" in attempt(entry, data, id="id", measures=measures)
