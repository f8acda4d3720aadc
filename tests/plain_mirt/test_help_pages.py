"""The kinds of call in seven of mirt's help pages. Each function here has a twin in plain R, which
assigns the same names."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.plain_mirt.support import FEW, SHORT, in_r, maths, numbers, pupils
from tests.support.plain_r import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::pyirt_bridge.RWarning")
m, formula = pb.mirt, pb.mirt.formula
LINKED = ["free_means", "free_var"]


def single_group(items, people):
    _patterns = pb.load_dataset("lsat6").value_counts().sort_index().reset_index()
    counts = m.expand_table(_patterns)
    described = m.itemstats(items)
    key = [1, 4, 5, 2, 3, 1]
    raw = pb.load_dataset("sat12").iloc[:, :6].replace(8, np.nan)
    scored = m.key2binary(raw, key=key)

    base = m.mirt(items, 1, SE=True)
    errors = [
        m.vcov(m.mirt(items.iloc[:, :4], 1, SE=True, SE_type=kind))
        for kind in ("SEM", "Richardson")
    ]
    tables = [
        m.coef(base, printSE=True),
        m.coef(base, simplify=True, IRTpars=True),
        m.summary(base),
        m.residuals(base),
        m.itemfit(base),
        m.personfit(base),
        m.M2(base),
        m.fscores(base, full_scores=False),
        m.fscores(base, method="EAPsum", full_scores=False),
        m.empirical_rxx(m.fscores(base, full_scores_SE=True)),
        len(m.extract_mirt(base, "time")),
    ]
    theta = list(range(-3, 4))
    information = [m.testinfo(base, theta), m.iteminfo(m.extract_item(base, 2), theta)]
    band = m.plot(base, MI=40, npts=9, seed=5)
    curves = [
        m.plot(base, type="trace", facet_items=False),
        *(m.plot(base, type=kind) for kind in ("info", "SE", "itemscore")),
        m.itemplot(base, 2, type="score"),
    ]

    guessing = m.mirt(
        items, "A = 1-8\nPRIOR = (8, g, norm, -2, 1)", ["2PL"] * 7 + ["3PL"], technical=FEW
    )
    known_guess = m.mirt(items, 1, guess=0.05, technical=FEW)
    asymmetric = m.mirt(items, "A = 1-8\nFIXED = (1-8, g), (1-8, u)", "5PL", technical=FEW)
    ideal = m.mirt(items, 1, itemtype="ideal", technical=FEW)
    _science = pb.load_dataset("science")
    ordinal = [
        m.mirt(_science, 1, kind, technical=FEW)
        for kind in ("gpcm", "grsm", "ggum", "monopoly", "ULL", "hcm")
    ]
    partial_credit = m.mirt(_science, 1, "gpcm")
    collapsed = m.M2(partial_credit, type="C2")
    mixed_codes = raw.iloc[:, :2].join(scored.iloc[:, 2:])
    nominal = m.mirt(mixed_codes, 1, ["nominal"] * 2 + ["2PL"] * 4, technical=FEW)
    nested = m.mirt(mixed_codes, 1, ["2PLNRM"] * 2 + ["2PL"] * 4, key=key, technical=FEW)

    start = m.mirt(items, 1, itemtype="Rasch", pars="values")
    one_slope = m.mirt(items, 1, constrain=[start.query("name == 'a1'")["parnum"]])
    comparison = m.anova(one_slope, base)
    weighted = m.mirt(items, 1, survey_weights=0.5 + people["age"])

    two = m.mirt(items, 2, optimizer="NR", TOL=0.01, quadpts=9)
    rotated = [
        m.summary(two, rotate="oblimin", suppress=0.25),
        m.plot(two, rotate="oblimin", npts=5),
        m.itemplot(two, 3, rotate="oblimin", npts=5),
        m.itemplot(two, 3, type="infocontour", npts=5),
    ]
    quasi = m.mirt(items, 2, method="QMCEM", optimizer="NR", TOL=0.05, quadpts=200)
    stochastic = m.mirt(
        items, "A = 1-4\nB = 5-8\nCOV = A*B", method="MHRM", draws=50, technical=SHORT
    )
    product = m.mirt(items, "A = 1-8\n(A*A) = 1-3", technical=FEW)

    histogram = m.mirt(items, 1, dentype="empiricalhist", technical=FEW)
    smooth = m.mirt(items, 1, dentype="Davidian-3", technical=FEW)
    densities = [
        m.plot(histogram, type="empiricalhist"),
        m.plot(smooth, type="Davidian"),
        m.fscores(smooth, use_dentype_estimate=True),
        m.itemfit(smooth, use_dentype_estimate=True),
    ]

    _each = {"A": formula("~ sex + age"), "B": formula("~ sex")}
    regression = [
        m.mirt(
            items,
            1,
            "Rasch",
            covdata=people,
            formula=formula("~ country + age"),
            SE=True,
            technical=FEW,
        ),
        m.mirt(items, 1, "2PL", covdata=people, formula=formula("~ sex"), technical=FEW),
        m.mirt(
            items,
            "A = 1-4\nB = 5-8",
            "Rasch",
            covdata=people,
            formula=_each,
            quadpts=21,
            technical=FEW,
        ),
    ]
    _parts = pd.Categorical(["late", "early"] * 4, ["late", "early"])
    _design, _by_part = pd.DataFrame({"part": _parts}, items.columns), formula("~ 0 + part")
    components = [
        m.mirt(items, 1, "Rasch", item_formula=_by_part, itemdesign=_design, SE=True),
        m.mirt(items, 1, "Rasch", item_formula=_by_part, itemdesign=_design[2:]),
        m.mirt(
            items,
            "A = 1-2, 5-8\nB = 3-8",
            ["Rasch"] * 4 + ["PC1PL"] * 4,
            itemdesign=_design[4:],
            item_formula=[formula("A ~ 0 + part"), formula("B ~ 0 + part")],
            quadpts=7,
            technical=FEW,
        ),
    ]

    slopes = pd.DataFrame([1, 1.5, 2])
    binary = m.simdata(slopes, [-1, 0, 1], 20, "2PL", mu=0.5, sigma=np.array([[2]]), seed=1)
    placed = m.simdata(slopes, [-1, 0, 1], 7, "2PL", Theta=theta, seed=2)
    graded = m.simdata(
        slopes, np.array([[1, 0], [2, np.nan], [1, -1]]), 7, "graded", Theta=theta, seed=3
    )
    conjunctive = m.simdata(
        np.ones((2, 2)), np.array([[0, np.nan], [1, 2]]), 20, ["dich", "partcomp"], seed=4
    )
    return locals()


def several_groups(items, people):
    _country, _anchors = people["country"], list(items)[:3]
    described = m.itemstats(items, group=_country)
    apart = m.multipleGroup(items, 1, _country, SE=True)
    scalar = m.multipleGroup(
        items,
        1,
        _country,
        invariance=["slopes", "intercepts", *LINKED],
        optimizer="NR",
        verbose=False,
    )
    anchored = m.multipleGroup(
        items, 1, _country, invariance=[*_anchors, "free_mean", "free_var"], SE=True
    )
    tables = [
        m.anova(scalar, anchored, apart),
        m.coef(anchored, printSE=True),
        m.coef(scalar, simplify=True),
        m.summary(scalar),
        m.residuals(scalar),
        m.M2(apart),
        m.itemfit(apart),
        m.fscores(apart),
        m.fscores(apart, method="EAPsum", full_scores=False),
        m.fscores(m.extract_group(scalar, "Japan")),
        len(m.extract_mirt(apart, "time")),
    ]
    _free = m.wald(anchored).index
    tests = [m.wald(anchored), m.wald(anchored, [f"{_free[0]} = {_free[2]}", f"{_free[1]} = 1"])]
    curves = [
        m.plot(apart, type="trace", which_items=[2, 3]),
        *(m.plot(apart, type=kind) for kind in ("info", "SE", "RE", "itemscore", "gen.difficulty")),
        *(m.itemplot(apart, 4, type=kind) for kind in ("info", "RE")),
    ]

    start = m.multipleGroup(items, 1, _country, pars="values")
    pairs = m.multipleGroup(
        items, 1, _country, constrain=[start.query("name == 'd' and item == 'M1PTI2'")["parnum"]]
    )
    held = m.multipleGroup(
        items,
        1,
        _country,
        pars=m.mod2values(anchored),
        TOL=np.nan,
        SE=True,
        invariance=[*_anchors, *LINKED],
    )
    booklets = items.astype("Int64")
    booklets.loc[_country == "Japan", items.columns[0]] = pd.NA
    booklets.loc[_country != "Japan", items.columns[7]] = pd.NA
    vertical = m.multipleGroup(
        booklets, 1, _country, invariance=items.columns[[0, 3, 7]], technical=FEW
    )
    _later = "A = 1-8\nFREE[w1, w2] = (GROUP, MEAN_1)\nCONSTRAINB[w1, w2] = (GROUP, MEAN_1)"
    waves = m.multipleGroup(items, _later, people["wave"], invariance=items.columns)
    stochastic = m.multipleGroup(
        items,
        "A = 1-4\nB = 5-8",
        _country,
        invariance=["slopes", "intercepts", "free_var"],
        method="MHRM",
        draws=50,
        technical=SHORT,
    )
    histogram = m.multipleGroup(
        items, 1, _country, dentype="empiricalhist", invariance=items.columns, technical=FEW
    )
    density = m.plot(histogram, type="empiricalhist", npts=20)

    mixture = m.multipleGroup(
        items, 1, dentype="mixture-2", GenRandomPars=True, nruns=2, technical=FEW, seed=8
    )
    classes = [
        m.fscores(mixture, method="classify"),
        m.summary(mixture),
        m.coef(mixture, simplify=True),
        m.itemfit(mixture),
        m.plot(mixture, type="trace"),
        m.extract_group(mixture, group="MIXTURE_2"),
    ]
    _lowest = """A = 1-8
        START[MIXTURE_1] = (GROUP, MEAN_1, -20)
        FIXED[MIXTURE_1] = (GROUP, MEAN_1), (1-8, a1), (1-8, d)"""
    floor = m.multipleGroup(
        items, _lowest, dentype="mixture-2", technical=FEW | {"customTheta": [-20, *range(-4, 5)]}
    )
    return locals()


def bifactor(items, people):
    _rough = {"quadpts": 9, "TOL": 0.02}
    numbered = m.bfactor(items, [1, 1, 1, 1, 2, 2, 2, None], guess=[0.05] * 8, **_rough)
    named = m.bfactor(items, "P = M1PTI1, M1PTI2, M1PTI3, M1PTI6\nQ = 5-8", **_rough)
    _general = "G = 1-8\nCONSTRAIN = (1, a1, a2), (5, a1, a3)\nCOV = S1*S1, S2*S2"
    testlet = m.bfactor(items, np.repeat([1, 2], 4), _general, **_rough)
    two_tier = m.bfactor(items, [1, 2] * 4, "G = 1-4\nH = 5-8\nCOV = G*H", quadpts=5, TOL=0.05)
    tables = [
        m.anova(numbered, named),
        m.coef(testlet, simplify=True),
        m.summary(named),
        *(check(named, QMC=True, quadpts=300) for check in (m.itemfit, m.M2, m.residuals)),
        m.itemplot(named, 2, drop_zeros=True, npts=5),
    ]
    return locals()


def syntax(items, people):
    loads = pd.DataFrame({"Early": [1] * 4 + [0] * 4, "Late": [0] * 4 + [1] * 4})
    _prior = m.mirt_model("A = 1-8\nCONSTRAIN = (2-4, a1)\nPRIOR = (1-8, a1, lnorm, 0, 0.5)")
    _named = m.mirt_model("A = M1PTI1-M1PTI7, M1PTI11\nMEAN = A", itemnames=items)
    fits = [
        m.mirt(items, _prior, technical=FEW),
        m.mirt(items, m.mirt_model(loads, COV=np.eye(2) == 0), quadpts=7, technical=FEW),
        m.mirt(items, _named, technical=FEW),
        m.multipleGroup(
            items, m.mirt_model("A = 1-8\nCONSTRAINB = (1-4, a1)"), people["sex"], technical=FEW
        ),
    ]
    return locals()


def item_tests(items, people):
    five, _both = items.iloc[:, :5], ["a1", "d"]
    anchored = m.multipleGroup(
        five, 1, people["country"], invariance=[*five.columns[3:], *LINKED], SE=True
    )
    equal = m.multipleGroup(five, 1, people["country"], invariance=[*five, *LINKED])
    waves = m.multipleGroup(
        five, 1, people["wave"], invariance=[*five.columns[2:], *LINKED], SE=True
    )
    added = m.DIF(anchored, _both, items2test=[1, 2], plotdif=True, TOL=0.01)
    refitted = m.extract_mirt(added, "DIF_coefficients")
    _stepwise = {"scheme": "add_sequential", "items2test": [1, 2, 3], "TOL": 0.01}
    tests = [
        m.DIF(anchored, "d", items2test=range(1, 4), Wald=True, p_adjust="fdr"),
        m.DIF(equal, _both, scheme="drop", items2test="M1PTI2", TOL=0.01),
        m.DIF(equal, "d", scheme="drop_sequential", TOL=0.01),
        m.DIF(anchored, "d", **_stepwise),
        m.DIF(waves, _both, items2test=1, pairwise=True, TOL=0.01),
        m.DIF(waves, "a1", items2test=[1, 2], pairwise=True, Wald=True),
    ]
    last = m.DIF(anchored, "d", return_seq_model=True, **_stepwise)
    traces = m.plot(last, type="trace")
    return locals()


def mixed(items, people):
    five, _brief = items.iloc[:, :5], {"draws": 50, "technical": SHORT}
    _items, _sex, _part = map(formula, ["~ 0 + items", "~ 0 + sex", "~ 0 + part"])
    _school, _item = formula("~ 1 | school"), formula("~ 1 | items")
    _design = pd.DataFrame({"part": pd.Categorical(list("aabbb"))})
    _loose = SHORT | {"info_if_converged": False, "MHRM_SE_draws": 200}
    _each = {"A": formula("~ sex + age"), "B": formula("~ sex")}
    by_sex = m.mixedmirt(
        five, people, 1, fixed=formula("~ 0 + items + sex + age"), draws=50, technical=_loose
    )
    sloped = m.mixedmirt(
        five, people, 1, _items, itemtype="2PL", lr_fixed=formula("~ country"), **_brief
    )
    schools = m.mixedmirt(five, people, 1, _sex, random=[_school, _item], **_brief)
    fits = [
        m.mixedmirt(five, people, 1, _items, random=formula("~ -1 + age | school"), **_brief),
        m.mixedmirt(five, people, 1, _items, itemtype="2PL", lr_random=_school, **_brief),
        m.mixedmirt(five, people, "A = 1-2\nB = 3-5", _items, lr_fixed=_each, **_brief),
        m.mixedmirt(five, fixed=_part, random=_item, itemdesign=_design, SE=False, **_brief),
        m.mixedmirt(
            five,
            fixed=_part,
            itemtype="2PL",
            itemdesign=_design,
            draws=50,
            technical=SHORT | {"MHcand": 1.5},
        ),
        *(
            m.mixedmirt(pb.load_dataset("science"), people[:392], 1, _sex, itemtype=kind, **_brief)
            for kind in ("gpcm", "graded")
        ),
    ]
    columns = m.mixedmirt(five, people, 1, formula("~ 0 + items + sex"), return_design=True)
    tables = [
        m.summary(schools),
        m.coef(sloped),
        m.anova(by_sex, sloped),
        m.wald(by_sex),
        m.wald(by_sex, np.eye(len(m.wald(by_sex)))[:2]),
    ]
    effects = m.randef(schools, ndraws=20, thin=2, seed=6)
    return locals()


def calibration(items, people):
    new = items[people["country"] == "Japan"].astype(float)
    new.iloc[::3, 1] = np.nan
    old = m.mirt(items[people["country"] != "Japan"].iloc[:, :7], 1)
    updated = m.fixedCalib(new, 1, old, technical=FEW)
    fits = [m.fixedCalib(new, 1, old, PAU=rule, NEMC="OEM") for rule in ("NWU", "OWU")]
    tables = [
        m.coef(updated, simplify=True),
        m.fscores(updated),
        m.plot(updated, type="empiricalhist"),
    ]
    return locals()


PAGES = {
    "mirt": single_group,
    "multipleGroup": several_groups,
    "bfactor": bifactor,
    "mirt.model": syntax,
    "DIF": item_tests,
    "mixedmirt": mixed,
    "fixedCalib": calibration,
}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_pages_calls_give_plain_rs_numbers(page):
    theirs = in_r(
        f"""
        twin <- new.env()
        source(file.path(root, "tests/plain_mirt/twins/{page}.R"), local = twin)
        lapply(Filter(length, lapply(as.list(twin), numbers)), I)
        """
    )
    ours = PAGES[page](maths(), pupils())
    assert theirs
    for name, expected in theirs.items():
        # JSON has no infinity.
        found = np.array(numbers(ours[name]), dtype=float)
        found[np.isinf(found)] = np.nan
        assert_same(found, expected)


def test_the_twins_have_every_kind_of_call_in_the_pages():
    """One covers another if it has the same function, and all of the other's features."""
    found = in_r(
        f"""
        source(file.path(root, "tests/plain_mirt/kinds.R"), local = TRUE)
        twins <- list.files(file.path(root, "tests/plain_mirt/twins"), full.names = TRUE)
        list(
          written = do.call(c, lapply(twins, function(file) kinds_of_call(parse(file)))),
          wanted = sapply(c{tuple(PAGES)}, kinds_in_help, simplify = FALSE)
        )
        """
    )
    written = [{*kind["name"], *kind["features"]} for kind in found["written"]]
    wanted = [
        {*kind["name"], *kind["features"]} for page in found["wanted"].values() for kind in page
    ]
    plain = [kind for kind in wanted if not kind & {"solnp_args", "technical=customPriorFun"}]
    left = [kind for kind in plain if not any(kind <= one for one in written)]
    print(f"{len(wanted)} calls, {len(plain)} without R functions, {len(left)} not written")
    assert len(plain) > 500
    assert left == [{"mirtCluster"}] * len(left)
    assert len(left) / len(plain) <= 0.05
