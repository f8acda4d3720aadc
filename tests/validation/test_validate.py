"""`pyirt-bridge validate`: it passes, it can fail, and its page in the docs is current."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import pyirt_bridge as pb
from pyirt_bridge.cli import app
from pyirt_bridge.studies.simulation.matrices_stand_in import COHORTS
from pyirt_bridge.validation.checks import reproduced, verdicts
from pyirt_bridge.validation.published import classics, matrices, practice

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"


def validate(*arguments):
    return CliRunner().invoke(app, ["validate", *arguments], catch_exceptions=False)


def failures(found):
    return [verdict.check for verdict in found if verdict.outcome == "FAIL"]


def test_the_arithmetic_is_as_the_docs_show_it():
    done = validate("--only", "arithmetic")
    assert done.exit_code == 0
    assert "8 passed, 0 failed.\n6 findings" in done.output
    assert done.output.split("\n\n")[1] in PAGE.read_text()


@pytest.mark.parametrize(
    ("paper", "table", "old", "new", "check"),
    [
        (matrices, "TABLE_2", "(0.017, 0.027)", "(0.019, 0.027)", "Table 2: RMSEAs and"),
        (matrices, "TABLE_5", "0.014 (0.013, 0.014)", "0.020 (0.019, 0.021)", "configural RMSEAs"),
        (matrices, "TABLE_5", "73,586", "73,599", "parameter counts"),
        (matrices, "TABLE_5", "33,0845", "330,845", "misprinted"),
        (matrices, "TABLE_6", "1.11–1.34", "1.11–1.36", "Table 6"),
        (matrices, "TABLE_7", "  13\n", "  12\n", "Table 7"),
        (practice, "TABLE_1", "28641.7", "28641.9", "WAIC and LOOIC from"),
        (practice, "TABLE_1", "1060.8", "1061.2", "elpd + p"),
        (practice, "TABLE_2", "0.144", "0.064", "posterior SD"),
    ],
)  # fmt: skip
def test_one_changed_number_fails_its_check(monkeypatch, paper, table, old, new, check):
    monkeypatch.setattr(paper, table, getattr(paper, table).replace(old, new))
    [failed] = failures(verdicts("arithmetic"))
    assert check in failed


def test_a_failure_sets_the_exit_code(monkeypatch):
    monkeypatch.setitem(COHORTS, 2011, (*COHORTS[2011][:-1], (23, 29, 30)))
    done = validate("--only", "arithmetic")
    assert done.exit_code == 1
    assert "not 2011 partial" in " ".join(line[58:] for line in done.output.splitlines())


def test_lsat_is_reproduced_and_a_wrong_digit_is_not(monkeypatch):
    assert [one.outcome for one in (*reproduced.lsat7(), *reproduced.lsat6())] == ["pass"] * 4
    monkeypatch.setattr(classics, "LSAT7_ITEMS", classics.LSAT7_ITEMS.replace("0.988", "0.991"))
    assert [one.outcome for one in reproduced.lsat7()] == ["FAIL", "pass"]


def test_checks_that_cannot_run_fail(monkeypatch):
    def absent(name):
        raise pb.SetupError("The R package is missing.")

    monkeypatch.setattr(reproduced, "load_dataset", absent)
    assert failures(verdicts("reproduced")) == ["lsat7", "lsat6", "verbal aggression"]


@pytest.mark.slow
def test_everything_passes_as_the_docs_show_it():
    done = validate()
    assert done.exit_code == 0, done.output

    def outcomes(text):
        # The details hold digits that differ between processors.
        return re.findall(r"(?m)^(?:pass|finding|FAIL) .{50}", text)

    assert len(outcomes(done.output)) > 20
    assert outcomes(done.output) == outcomes(PAGE.read_text())
