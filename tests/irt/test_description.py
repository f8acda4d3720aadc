"""The parameter table, the item types and the call, which together describe a model."""

import inspect
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.irt.estimation.call import MirtCall
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.fit import solution_of
from pyirt_bridge.irt.items.item_types import ITEM_TYPES, Curves
from pyirt_bridge.irt.model.compiling import compile_table, identified
from pyirt_bridge.studies.invariance.declaration import assemble
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import GUESSING_PRIOR, ITEMS, MIXED_TYPES, NAMES, binary, likert, mixed


@pytest.fixture(scope="module")
def configural():
    return solution_of(pb.fit_irt(binary(n=300), group="group", standard_errors=False)).model


def test_parameters_are_mirts_own_table():
    data = mixed(200)
    options = {"model": MIXED_TYPES, "priors": GUESSING_PRIOR, "tolerance": 1e-2}
    ours = pb.fit_irt(data, group="group", invariance=["q3", "q4"], **options).parameters()
    script = """
        mod <- multipleGroup(
          data[-1], "F1 = 1-8\\nPRIOR = (3, g, norm, -1.5, 0.5)", factor(data$group), types$type,
          c("q3", "q4", "free_means", "free_var"), TOL = 0.01, verbose = FALSE
        )
        as.data.frame(unclass(mod2values(mod)))
    """
    found = plain_r(script, data=data, types=pd.DataFrame({"type": MIXED_TYPES.values()}))
    theirs = pd.DataFrame(found).set_index(["group", "item", "name"])
    keys = list(zip(ours["group"], ours["item"].fillna("GROUP"), ours["mirt_name"], strict=True))
    assert not theirs.drop(keys)["est"].any()
    theirs = theirs.loc[keys]
    assert_same(ours["estimate"], theirs["value"])
    assert ours["free"].tolist() == theirs["est"].tolist()
    same_sets = pd.factorize(theirs["const"].where(theirs["const"] != "none"))[0]
    assert pd.factorize(ours["label"])[0].tolist() == same_sets.tolist()
    assert ours["prior"].dropna().tolist() == ["logit-normal(-1.5, 0.5)"] * 2
    assert set(ours["kind"][ours["factor"].notna()]) == {"slope", "mean", "variance"}
    assert ours["std_error"].notna().equals(ours["free"])


def test_parameters_keep_the_users_labels_and_codes():
    data = mixed(200).rename(columns={"q4": 4}).assign(group=lambda d: d["group"] == "B")
    fit = pb.fit_irt(data, items=[4, "q5", "q7"], model="graded", group="group", reference=True)
    ours, items = fit.parameters(), fit.items()
    of_items = ours.dropna(subset="item").reset_index(drop=True)
    columns = ["group", "item", "estimate", "std_error"]
    assert of_items[columns].to_numpy().tolist() == items[columns].to_numpy().tolist()
    assert of_items["category"].dropna().unique().tolist() == sorted(set(data[4]))[1:]
    assert ours.query("kind == 'variance'")["estimate"].tolist() == [1, 1]


def test_a_merged_items_intercepts_lead_into_the_codes_that_are_left():
    data = likert(150)
    data.loc[data["group"] == "A", "q6"] = data["q6"].clip(lower=2)
    options = {"standard_errors": False, "tolerance": 1e-2}
    table = pb.fit_irt(data, group="group", model="graded", **options).parameters()
    assert table.query("item == 'q6' and group == 'A'")["category"].dropna().tolist() == [3, 4, 5]


def test_any_equality_and_any_fixed_value_reach_mirt(configural):
    table = configural.parameters
    table = table.equate(table.where(item=[0, 1, 2])).release(table.where(item=1, kind="slope"))
    table = table.fix(table.where(item=5, kind="slope", group=1), 1.25)
    table = identified(table, 0, configural.structure, anchored=True)
    ours = solve(replace(configural, parameters=table), standard_errors=False)
    script = """
        fit <- function(...) multipleGroup(data[-1], 1, factor(data$group), verbose = FALSE, ...)
        pars <- fit(pars = "values")
        at <- function(item, name) pars$parnum[pars$item == item & pars$name == name]
        pars[at("q6", "a1")[2], c("value", "est")] <- list(1.25, FALSE)
        pars$est[pars$item == "GROUP" & pars$group == "B"] <- TRUE
        equal <- list(at("q1", "a1"), at("q1", "d"), at("q2", "d"), at("q3", "a1"), at("q3", "d"))
        with(mod2values(fit(pars = pars, constrain = equal)), value[!name %in% c("g", "u")])
    """
    assert_same(ours.estimates, plain_r(script, data=binary(n=300)))


def test_an_argument_for_each_person_reaches_the_fit_a_refit_and_a_part(configural):
    """Weights stand for whatever a call may come to hold."""
    model, data = configural.with_equal([0, 1, 2]), binary(n=300)
    call, weights = MirtCall.of(model), 1.0 + np.arange(600) % 3
    call = replace(call, people=call.people | {"survey.weights": weights})
    fitted = run_r("fit_mirt", call=call.for_r(), se=False)
    released = replace(call, table=call.table.release(call.table.item == 0)).for_r()
    test = {"item": 1, "release": True, "call": released}
    [refit] = run_r("refit_items", mirt=fitted["mirt"], tests=[test], by_people=False)
    script = """
        sapply(list(1:3, 2:3), function(equal) extract.mirt(multipleGroup(
          data[-1], 1, factor(data$group), survey.weights = weights$w, verbose = FALSE,
          invariance = c(paste0("q", equal), "free_means", "free_var")
        ), "logLik"))
    """
    expected = plain_r(script, data=data, weights=pd.DataFrame({"w": weights}))
    assert_same([*fitted["statistics"]["log_lik"], *refit["row"]["log_lik"]], expected)
    part, focal = call.held([2], np.array([0, 3, 4])), data["group"] == "B"
    assert part.people["survey.weights"].tolist() == weights[focal].tolist()
    assert part.people["data"].tolist() == data[["q1", "q4", "q5"]][focal].to_numpy().tolist()


@pytest.mark.parametrize(
    "name", [name for name, t in ITEM_TYPES.items() if t.with_own_slope() is t]
)
def test_a_type_has_mirts_names_and_curves_on_two_factors(name):
    parameters = ITEM_TYPES[name].parameters(4, [("slope", 0), ("slope", 1)])
    kinds = np.array([parameter.kind for parameter in parameters])
    values = np.select(
        [kinds == "guessing", kinds == "upper"], [0.2, 0.9], 1.3 - 0.7 * np.arange(len(kinds))
    )
    theta = np.random.default_rng(1).normal(size=(5, 2))
    ours = Curves(ITEM_TYPES[name], kinds, values, theta)
    script = f"""
        data <- sapply(1:6, function(j) (1:80 %/% j) %% {len(ours.probability)})
        colnames(data) <- 1:6
        fit <- function(...) mirt(data, 2, {json.dumps(name)}, verbose = FALSE, ...)
        pars <- fit(pars = "values")
        pars$value[match(given$name, pars$name)] <- given$value
        item <- extract.item(fit(pars = pars, TOL = NaN), 1)
        theta <- as.matrix(theta)
        information <- function(i) iteminfo(item, theta[i, , drop = FALSE], multidim_matrix = TRUE)
        list(t(probtrace(item, theta)), expected.item(item, theta), lapply(1:5, information))
    """
    given = pd.DataFrame({"name": [p.name for p in parameters], "value": values})
    probability, expected, information = plain_r(script, given=given, theta=pd.DataFrame(theta))
    assert_same(ours.probability, probability)
    assert_same(ours.expected, expected)
    assert_same(ours.information, information)


def test_an_unknown_type_or_a_wrong_number_of_factors_raises(configural):
    with pytest.raises(KeyError, match="5PL"):
        compile_table(replace(configural.sample, item_types=("5PL",) * 8), configural.structure, {})
    kinds = np.array(["slope", "slope", "intercept"])
    with pytest.raises(ValueError, match="mismatch"):
        Curves(ITEM_TYPES["2PL"], kinds, np.ones(3), np.zeros((4, 1)))


def test_fixed_values_show_in_the_table():
    bank = ITEMS[:2].melt("item", var_name="parameter", value_name="estimate")
    table = pb.fit_irt(binary(n=200), items=NAMES, fixed=bank).parameters()
    assert table["item"][~table["free"]].tolist() == ["q1", "q1", "q2", "q2"]
    assert sorted(table["estimate"][~table["free"]]) == sorted(bank["estimate"])


@pytest.mark.parametrize("columns", [["a", "b", "extra"], ["a"]])
def test_rows_that_differ_from_their_tables_declaration_raise(columns):
    with pytest.raises(KeyError, match=r"differ in '(extra|b)'"):
        assemble({"all": [("t", pd.DataFrame(columns=columns))]}, {"t": ["a", "b"]})


def test_signatures_are_flat():
    parameters = inspect.signature(pb.invariance_study).parameters
    assert [p.name for p in parameters.values() if p.kind is not p.KEYWORD_ONLY] == ["data"]
    assert (parameters["alpha"].default, parameters["model"].default) == (0.05, "2PL")
    with pytest.raises(TypeError, match=r"invariance_study.*'group'"):
        pb.invariance_study(binary())
    with pytest.raises(TypeError, match="positional"):
        pb.fit_irt(binary(), "2PL")
