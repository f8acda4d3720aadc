"""The exported mirt scripts, run by Rscript, against the results that they came from."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.output.support import HOSTILE, rscript
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import (
    GUESSING_PRIOR,
    ITEMS,
    LIKERT,
    MIXED_TYPES,
    NAMES,
    binary,
    likert,
    likert_bank,
    mixed,
    one_way,
)

OUR_NAMES = {"a1": "slope", "d": "intercept", "g": "guessing"}
OUR_NAMES |= {f"d{k}": f"intercept_{k}" for k in range(1, 10)}


def run_exports(results, root):
    """Each result's script, in one R process to save its start-up time."""
    scripts = [str(pb.export_r(result, root / f"é {k}")) for k, result in enumerate(results)]
    return plain_r(f"""
        lapply(c({json.dumps(scripts)[1:-1]}), function(script) {{
          source(script, local = TRUE, chdir = TRUE)
          results
        }})
    """)


def spread_out():
    """A focal group that reaches far beyond mirt's grid."""
    return pb.simulate_irt(ITEMS, {"A": 300, "B": 300}, mean={"B": 2}, variance={"B": 5}, seed=3)


def known_items():
    wide = ITEMS[:3].melt("item", var_name="parameter", value_name="estimate")
    return wide.assign(estimate=wide["estimate"] + 1 / 3)


def both_ways():
    data = binary(n=300)
    return data.assign(**{name: 1 - data[name] for name in NAMES[::2]})


def gaps():
    data = binary(n=200, missing=0.1)
    data.loc[:40, "q1"] = -7
    data.loc[0, NAMES] = np.nan
    data.loc[1, "group"] = None
    return data


FITS = {
    "configural": lambda: pb.fit_irt(binary(n=200), group="group", standard_errors=False),
    "three Rasch groups": lambda: pb.fit_irt(
        binary("ABC", 150), model="Rasch", group="group", reference="C", invariance=NAMES[2:]
    ),
    "every type, with priors": lambda: pb.fit_irt(
        mixed(200),
        model=MIXED_TYPES,
        group="group",
        invariance="full",
        priors={"guessing": ("beta", 5, 17), "slope": ("lognormal", 0.1, 0.5)},
        tolerance=1e-2,
    ),
    "fixed": lambda: pb.fit_irt(binary(n=200), items=NAMES, fixed=known_items()),
    "fixed in groups": lambda: pb.fit_irt(
        binary(n=200), group="group", invariance=NAMES[5:], fixed=known_items()
    ),
    "omitted": lambda: pb.fit_irt(
        gaps(), group="group", invariance="full", omitted="wrong", not_presented=-7
    ),
    "widened": lambda: pb.fit_irt(spread_out(), group="group", invariance="full", tolerance=1e-2),
    "gaps as published": lambda: pb.fit_irt(gaps(), items=NAMES, missing=-7, as_published=True),
    "keyed both ways": lambda: pb.fit_irt(both_ways(), group="group", invariance=NAMES[2:5]),
    "a category short": lambda: pb.fit_irt(
        likert(200)[LIKERT].clip(lower=2), model="graded", fixed=likert_bank()[:20]
    ),
    "own controls": lambda: pb.fit_irt(
        binary(n=200), items=NAMES, nodes=21, theta_range=(-4, 5), max_cycles=5
    ),
}


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        ours = [make() for make in FITS.values()]
    theirs = run_exports(ours, tmp_path_factory.mktemp("fits"))
    return dict(zip(FITS, zip(ours, theirs, strict=True), strict=True))


def assert_same_estimates(items, groups, theirs, tolerance=1e-8):
    """`items` and `groups` are our tables; the script's rows are found by the user's labels."""
    rows = pd.DataFrame(theirs).set_index(["group", "item", "parameter"]).astype(float)
    for name, parameter in (("mean", "MEAN_1"), ("variance", "COV_11")):
        found = rows.loc[[(str(group), "(group)", parameter) for group in groups["group"]]]
        assert_same(groups[name], found["estimate"], tolerance)
    if items is None:
        return
    rows = rows.rename(index={"logit(g)": "g"}, level="parameter").reset_index()
    rows = rows[rows["parameter"].str.fullmatch(r"a1|g|d[1-9]?")]
    rows["parameter"] = rows["parameter"].replace(OUR_NAMES)
    both = items.merge(rows, on=["group", "item", "parameter"], suffixes=("", "_r"))
    assert len(both) == len(items)
    guessing = both["parameter"] == "guessing"
    both.loc[guessing, "estimate_r"] = 1 / (1 + np.exp(-both["estimate_r"][guessing]))
    assert_same(both["estimate"], both["estimate_r"], tolerance)
    if items["std_error"].notna().any():
        assert_same(both["std_error"][~guessing], both["std_error_r"][~guessing], tolerance)


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_reproduced(fits, name):
    fit, theirs = fits[name]
    criteria = fit.fit_stats()[["log_lik", "n_parameters", "aic", "bic", "converged"]]
    assert_same(criteria, list(theirs["criteria"][0].values()))
    assert_same_estimates(fit.items(), fit.groups(), theirs["estimates"])
    if name == "omitted":
        assert "m2" not in theirs
    else:
        assert_same(fit.m2()[["m2", "rmsea"]][:1], [theirs["m2"][0][k] for k in ("M2", "RMSEA")])
    assert_same(
        fit.scores(unlinked=name == "configural")[["estimate", "std_error"]].dropna(),
        theirs["scores"],
    )


def test_the_cases_are_what_they_are_called(fits):
    assert fits["widened"][0].record.settings["theta_range"][1] > 6
    assert not fits["own controls"][0].fit_stats()["converged"].iloc[0]


def test_the_script_says_which_numbers_are_not_mirts(fits, tmp_path):
    def header(name):
        text = pb.export_r(fits[name][0], tmp_path, overwrite=True).read_text()
        return text.partition("library(mirt)")[0]

    for name, words in {
        "omitted": "M2, RMSEA and SRMSR",
        "every type, with priors": "beta or lognormal",
        "keyed both ways": "starting values",
    }.items():
        assert words in header(name)
        assert all(words not in header(plain) for plain in ("configural", "gaps as published"))


def cohorts():
    """DIF, with an item that everyone passes; no DIF; one group only."""
    parts = {2: binary(n=300).assign(q6=1), 1: binary(n=150, bias=0, seed=4), 3: binary("A", 50)}
    data = pd.concat([part.assign(year=year) for year, part in parts.items()], ignore_index=True)
    return data.drop(columns=["q7", "q8"])


def hostile():
    data = binary(n=300).drop(columns="q8").rename(columns=dict(zip(NAMES, HOSTILE, strict=False)))
    return data.assign(group=data["group"].map({"A": HOSTILE[0], "B": HOSTILE[2]}))


# EM stops sooner, which makes these cases quick. The two sides must still agree to 1e-8.
LOOSE = {"tolerance": 1e-2}
STUDIES = {
    "cohorts": lambda: pb.invariance_study(
        cohorts(), group="group", reference="B", by="year", n_anchors=2, not_anchors="q3", **LOOSE
    ),
    "own anchors and odd labels": lambda: pb.invariance_study(
        hostile(), group="group", anchors=HOSTILE[2:6], step2_correction="holm", alpha=0.1
    ),
    "priors": lambda: pb.invariance_study(
        binary(n=200),
        items=NAMES[:5],
        group="group",
        n_anchors=2,
        priors={"slope": ("lognormal", 0, 0.5)},
        always_test_items=True,
        **LOOSE,
    ),
    "anchors from the link": lambda: pb.invariance_study(one_way(), group="group", **LOOSE),
}
SLOW_STUDIES = {
    "keyed both ways": lambda: pb.invariance_study(both_ways(), group="group", **LOOSE),
    "a beta prior": lambda: pb.invariance_study(
        mixed(), model=MIXED_TYPES, group="group", priors={"guessing": ("beta", 5, 17)}, **LOOSE
    ),
    "every type": lambda: pb.invariance_study(
        mixed(), model=MIXED_TYPES, group="group", priors=GUESSING_PRIOR, **LOOSE
    ),
    "ordinal": lambda: pb.invariance_study(
        mixed(),
        items=["q2", "q4", "q5", "q6", "q7"],
        model={"q2": "2PL", "q4": "graded", "q5": "gpcm", "q6": "2PL", "q7": "graded"},
        group="group",
        n_anchors=2,
        **LOOSE,
    ),
    "three Rasch groups": lambda: pb.invariance_study(
        binary("ABC", 300, missing=0.05),
        model="Rasch",
        group="group",
        reference="B",
        step1_correction="BH",
        omitted="wrong",
        **LOOSE,
    ),
    "widened": lambda: pb.invariance_study(
        spread_out(), group="group", always_test_items=True, **LOOSE
    ),
}


def assert_study_reproduced(study, results, tolerance=1e-8):
    finished = study.tables["cohorts"].query("failure == ''")["cohort"]
    assert list(results) == [str(cohort) for cohort in finished]
    for cohort in finished:
        theirs = results[str(cohort)]
        ours = {name: table[table["cohort"] == cohort] for name, table in study.tables.items()}
        test = ours["invariance_test"][["statistic", "p_value"]]
        if test["statistic"].notna().all():
            assert_same(test, pd.DataFrame(theirs["invariance_test"])[list(test)], tolerance)
        else:
            assert theirs["invariance_test"][0]["statistic"] is None
        alone = [rows[0]["M2"] for rows in theirs["groups"].values()]
        assert_same(sorted(ours["configural_fit"]["m2"]), sorted(alone), tolerance)
        assert set(theirs["models"]) == set(ours["models"]["model"])
        for name, rows in ours["models"].groupby("model"):
            found = pd.DataFrame(theirs["models"][name])[["logLik", "AIC", "BIC", "M2", "RMSEA"]]
            assert_same(rows[["log_lik", "aic", "bic", "m2", "rmsea"]][:1], found, tolerance)
        assert {key for key in theirs if "step" in key} == {
            f"step_{k}" for k in ours["dif"]["step"]
        }
        for step, rows in ours["dif"].groupby("step"):
            found = pd.DataFrame(theirs[f"step_{step}"])
            assert found["label"].tolist() == rows["item"].tolist()
            columns = ["statistic", "df", "p_value", "p_adjusted"]
            assert_same(rows[columns], found[columns], tolerance)
        anchors = ours["flags"].query("status == 'anchor'")["item"]
        assert {row["label"] for row in theirs.get("anchors", [])} == set(anchors)
        for name, groups in ours["impact"].groupby("model"):
            final = name == ours["cohorts"]["final_model"].iloc[0]
            assert_same_estimates(ours["items"] if final else None, groups, theirs[name], tolerance)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        ours = [make() for make in STUDIES.values()]
    theirs = run_exports(ours, tmp_path_factory.mktemp("studies"))
    return dict(zip(STUDIES, zip(ours, theirs, strict=True), strict=True))


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_reproduced(studies, name):
    study, theirs = studies[name]
    assert "partial" in study.tables["cohorts"]["final_model"].tolist()
    assert_study_reproduced(study, theirs)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")
@pytest.mark.parametrize("name", SLOW_STUDIES)
def test_a_harder_study_is_reproduced(name, tmp_path):
    study = SLOW_STUDIES[name]()
    assert_study_reproduced(study, run_exports([study], tmp_path)[0])
    page = pb.report(study, tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(item_type in page for item_type in study.record.settings["model"].values())


def test_a_fast_study_exports_the_same_script(studies, tmp_path):
    study, theirs = studies["own anchors and odd labels"]
    fast = pb.invariance_study(
        hostile(),
        group="group",
        anchors=HOSTILE[2:6],
        step2_correction="holm",
        alpha=0.1,
        fast=True,
    )
    scripts = [pb.export_r(one, tmp_path / str(k)) for k, one in enumerate((study, fast))]
    assert scripts[0].read_text() == scripts[1].read_text()
    assert_study_reproduced(fast, theirs, tolerance=0.05)


@pytest.mark.slow
def test_the_script_chooses_the_anchors_itself(studies, tmp_path):
    """On other data it must reach other anchors, which a pasted outcome would not."""
    study, theirs = studies["priors"]
    script = pb.export_r(study, tmp_path)
    anchor = theirs["all"]["anchors"][0]["item"]
    data = pd.read_csv(tmp_path / "responses_1.csv")
    data.rename(columns={anchor: "I2", "I2": anchor})[list(data)].to_csv(
        tmp_path / "responses_1.csv", index=False
    )
    printed = rscript(script)
    anchors = printed.split("$all$anchors")[1].split("$all")[0]
    assert "I2" in anchors
    assert anchor not in anchors
    assert "attached base packages" in printed


def test_nothing_is_overwritten_unasked(fits, tmp_path):
    fit = fits["configural"][0]
    (tmp_path / "responses.csv").write_text("mine")
    with pytest.raises(pb.DataError, match=r"responses\.csv.*overwrite=True"):
        pb.export_r(fit, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert pb.export_r(fit, tmp_path, overwrite=True).exists()
    with pytest.raises(pb.DataError, match="name a folder"):
        pb.export_r(fit, tmp_path / "responses.csv")
    with pytest.raises(pb.DataError, match="not DataFrame"):
        pb.export_r(fit.items(), tmp_path)
