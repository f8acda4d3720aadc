"""Real example data, read from installed R packages."""

from collections.abc import Callable

import pandas as pd

from pyirt_bridge.core.options import choice
from pyirt_bridge.data.art import art_effects, art_weights
from pyirt_bridge.engines.tasks import run_r


def load_dataset(name: str) -> pd.DataFrame:
    """An example data set; docs/data.md describes each and credits its source.

    Responses: "fims", "fraction", "fraction20", "lsat6", "lsat7", "sat12" (raw choices),
    "science", "bfi" (a questionnaire) and "reading" (testlets).
    Component weights: "fraction_weights" and "fraction20_weights". The column order
    of the fraction data is not confirmed to be the order of administration. "art_weights" and
    "art_effects" are a published design and its estimates, for `simulate_learning`.
    "aggression" and "aggression_weights" suit only the LLTM: their order is unknown.
    """
    return _DATASETS[choice("data set", name, _DATASETS)]()


def _from_r(name: str, package: str, part: str | None = None) -> pd.DataFrame:
    table: pd.DataFrame = run_r("package_data", name=name, package=package, part=part)
    return table.astype({column: int for column in table if table[column].notna().all()})


def _fims() -> pd.DataFrame:
    table = _from_r("data.fims.Aus.Jpn.scored", "TAM").rename(columns={"SEX": "sex"})
    return table.assign(country=table["country"].map({1: "Australia", 2: "Japan"}))


def _bfi() -> pd.DataFrame:
    table = _from_r("bfi", "psych")
    return table.assign(gender=table["gender"].map({1: "male", 2: "female"}))


def _reading() -> pd.DataFrame:
    table = _from_r("data.pisa00R.ct", "CDM", "data")
    sex = table["female"].map({0: "male", 1: "female"})
    return table.filter(regex=r"^R\d").assign(sex=sex)


def _one_row_a_person(name: str) -> pd.DataFrame:
    patterns = _from_r(name, "mirt")
    counts = patterns.pop(patterns.columns[-1])
    return patterns.loc[patterns.index.repeat(counts)].reset_index(drop=True)


def _weights(table: pd.DataFrame, responses: str) -> pd.DataFrame:
    return table.set_axis(load_dataset(responses).columns).rename_axis("item")


def _aggression_answers() -> pd.DataFrame:
    answers: pd.DataFrame = run_r("package_data", name="VerbAgg", package="lme4")
    return answers.astype({"id": int})


def _aggression() -> pd.DataFrame:
    answers = _aggression_answers()
    wide = answers.pivot(index="id", columns="item", values="r2")[list(answers["item"].unique())]
    return pd.DataFrame(wide.eq("Y").astype(int)).rename_axis(columns=None)


def _aggression_weights() -> pd.DataFrame:
    """Dummy codes, with cursing and wanting as the base."""
    items = _aggression_answers().drop_duplicates("item").set_index("item")
    dummies = pd.get_dummies(items[["situ", "btype", "mode"]], prefix_sep="", dtype=int)
    return dummies.drop(columns=["btypecurse", "modewant"])


_DATASETS: dict[str, Callable[[], pd.DataFrame]] = {
    "aggression": _aggression,
    "aggression_weights": _aggression_weights,
    "art_effects": art_effects,
    "art_weights": art_weights,
    "bfi": _bfi,
    "fims": _fims,
    "fraction": lambda: _from_r("data.fraction1", "CDM", "data"),
    "fraction_weights": lambda: _weights(_from_r("data.fraction1", "CDM", "q.matrix"), "fraction"),
    "fraction20": lambda: _from_r("fraction.subtraction.data", "CDM"),
    "fraction20_weights": lambda: _weights(
        _from_r("fraction.subtraction.qmatrix", "CDM"), "fraction20"
    ),
    "lsat6": lambda: _one_row_a_person("LSAT6"),
    "lsat7": lambda: _one_row_a_person("LSAT7"),
    "reading": _reading,
    "sat12": lambda: _from_r("SAT12", "mirt"),
    "science": lambda: _from_r("Science", "mirt"),
}
