"""From the user's tables to W and V, and what is refused before Stan starts."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.learning.support import (
    EFFECTS,
    FORMS,
    ITEMS,
    ORDERS,
    WEIGHTS,
    long_format,
    own_orders,
    specification_of,
    two_forms,
)

DATA = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=30, seed=1)
BY_FORM = two_forms(30)


def design_of(data=DATA, weights=WEIGHTS, **options):
    return specification_of(data, weights, **options).design


def test_v_is_weight_times_earlier_weights():
    np.testing.assert_array_equal(design_of().V[0, :8, 0], [0, 0, 1, 0, 4, 0, 4, 5])


def test_each_form_has_its_own_practice():
    design = design_of(BY_FORM, **FORMS)
    person, item, _, w, v = long_format(BY_FORM)
    np.testing.assert_array_equal(design.W[design.form[person], item], w)
    np.testing.assert_array_equal(design.V[design.form[person], item], v)
    assert design.order().groupby("form")["item"].agg(list).to_dict() == ORDERS


def test_an_omitted_item_gives_practice_and_one_not_presented_does_not():
    data = DATA.copy()
    data.loc[0, "q1"], data.loc[1, "q1"] = 8, 9
    design = design_of(data, missing=8, not_presented=9)
    assert (design.responses[:2, 0] == -1).all()
    assert design.V[design.form[:3], 2, 0].tolist() == [1, 0, 1]
    assert design.position[design.form[:3], 2].tolist() == [3, 2, 3]


def test_conflicting_orders_are_refused_until_one_is_named():
    backwards = WEIGHTS[::-1]
    with pytest.raises(pb.DataError, match="item 1 is 'q1' in one and 'q14' in the other"):
        design_of(weights=backwards)
    np.testing.assert_array_equal(design_of(weights=backwards, order="data").V, design_of().V)
    by_weights = design_of(weights=backwards, order="weights")
    assert list(by_weights.order()["item"]) == ITEMS[::-1]
    np.testing.assert_array_equal(by_weights.V, design_of(order=ITEMS[::-1]).V)
    np.testing.assert_array_equal(design_of(weights=backwards, model="LLTM").W, design_of().W)


@pytest.mark.parametrize(
    "weights", [WEIGHTS.to_numpy(), WEIGHTS.reset_index(), WEIGHTS.reset_index(drop=True)]
)
def test_weights_as_they_come(weights):
    np.testing.assert_array_equal(design_of(weights=weights).V, design_of().V)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"practice": "log"}, 2 * np.log(3)),
        ({"practice": "power", "exponent": 0.5}, 2 * np.sqrt(2)),
        ({"practice": lambda so_far: min(so_far, 1.5) + so_far / 10}, 2 * 1.7),
    ],
)
def test_practice_curves(options, expected):
    assert design_of(**options).V[0, 4, 0] == pytest.approx(expected)  # weight 2, after 2


def test_an_interaction_is_one_more_component():
    design = design_of(interactions=[("turn", "fuse")])
    assert design.components[-1] == "turn:fuse"
    np.testing.assert_array_equal(design.weights[:, -1], WEIGHTS["turn"] * WEIGHTS["fuse"])


def test_the_art_design_is_identified():
    weights = pb.load_dataset("art_weights")
    data = pb.simulate_learning(weights, pb.load_dataset("art_effects"), n_people=10, seed=1)
    assert specification_of(data, weights, model="RWOSLM").model().design.shape == (1, 34, 17)


@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS.assign(every=1),
        pd.DataFrame({"position": 1}, ITEMS),
        pd.get_dummies(pd.Series(list("abcaabcbccabac"), ITEMS), dtype=int),
    ],
)
def test_a_design_that_spans_a_constant_is_accepted_without_a_further_intercept(weights):
    specification = specification_of(DATA, weights)
    assert list(specification.terms) == ["alpha", "delta", "item_residual"]
    assert specification.notes == ()


def test_dummy_codes_are_accepted():
    data, weights = pb.load_dataset("aggression"), pb.load_dataset("aggression_weights")
    assert specification_of(data, weights).model().design.shape == (1, 24, 10)
    assert (
        "cannot be told from ability's" in specification_of(data, weights, model="RWLLTM").notes[0]
    )


def test_a_constant_difficulty_is_not_random_beside_a_free_ability():
    specification = specification_of(DATA, WEIGHTS.assign(every=1), model="RWLLTM")
    assert (specification.name, specification.random_components) == ("RWLLTM", list(WEIGHTS))


def test_a_model_with_an_effect_for_every_item_says_what_its_intervals_rest_on():
    [note] = specification_of(DATA[ITEMS[:7]], WEIGHTS[:7]).notes
    assert "rest on the prior" in note
    assert specification_of(DATA[ITEMS[:8]], WEIGHTS[:8]).notes == ()
    assert specification_of(SHUFFLED[[*ITEMS[:7], "item_sequence"]], WEIGHTS[:7]).notes == ()


@pytest.mark.parametrize(
    ("options", "terms", "ability_sd"),
    [
        ({}, "intercept alpha delta item_residual", None),
        ({"model": "RWLLTM"}, "intercept eta item_residual", None),
        ({"intercept": False, "ability_sd": 2}, "alpha delta item_residual", 2),
        ({"item_residuals": False}, "intercept alpha delta", None),
        ({"as_published": True}, "alpha delta", 1),
        (
            {"as_published": True, "intercept": True, "ability_sd": "free"},
            "intercept alpha delta",
            None,
        ),
    ],
)
def test_each_term_has_its_option(options, terms, ability_sd):
    specification = specification_of(DATA, **options)
    assert (list(specification.terms), specification.ability_sd) == (terms.split(), ability_sd)


def test_each_person_of_a_sequence_has_their_own_practice():
    data = SHUFFLED[::-2]
    design = design_of(data, WEIGHTS[::-1])
    person, item, _, _, v = long_format(data)
    np.testing.assert_array_equal(design.V[design.form[person], item], v)
    assert not design.one_order


def test_orders_cost_nothing_in_a_model_without_practice():
    data = SHUFFLED.astype({"q1": object})
    data.loc[:4, "q1"] = "not presented"
    model = specification_of(data, model="LLTM").model()
    assert model.n_forms == 2
    np.testing.assert_array_equal(model.design[model.form, 0, 1], [0] * 5 + [-1] * 25)


def test_stopping_early_is_still_one_order():
    data = DATA.copy()
    data.loc[:5, "q12":] = 9
    design = design_of(data, not_presented=9)
    assert (len(design.forms), design.one_order) == (2, True)
    data.loc[7:8, "q1"] = 9
    assert design_of(data, not_presented=9).one_order
    assert not design_of(BY_FORM, **FORMS).one_order


def test_weights_without_names_show_their_pairing():
    [note] = design_of(weights=UNNAMED).notes
    assert "rows 1 to 14 were taken to be 'q1', 'q2', 'q3'" in note
    assert design_of().notes == ()


PAPER = {"as_published": True}
SHUFFLED, SORTED, UNNAMED = own_orders(30), DATA.sort_index(axis=1), WEIGHTS.reset_index(drop=True)
WORDS = [f"{letter}{letter}x" for letter in "abcdefghijklmn"]
ONCE = WEIGHTS.assign(rare=np.arange(14) == 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"weights": WEIGHTS.assign(twin=2 * WEIGHTS["add"]), "model": "LLTM"},
            "W has rank 3 of 4.*determine the difficulty of 'add', the difficulty of 'twin'\\.",
        ),
        ({"weights": ONCE}, r"\(1, W, V\) has rank 8 of 9.*the practice effect of 'rare'\."),
        ({"weights": ONCE} | PAPER, r"\(V, 1\) has rank 4 of 5.*the practice effect of 'rare'\."),
        ({"weights": WEIGHTS.assign(every=1)} | PAPER, r"\(W, V, 1\).*'every', the mean ability"),
        ({"data": DATA[ITEMS[:6]], "weights": WEIGHTS[:6]} | PAPER, "7 items for 3 components"),
        ({"data": DATA[ITEMS[:6]], "weights": WEIGHTS[:6]}, "has rank 6 of 7"),
        (
            {"weights": WEIGHTS.assign(every=1), "model": "RWLLTM", "random": "every"},
            "ability itself",
        ),
        ({"data": SORTED, "weights": UNNAMED}, "no item names.*'q1', 'q10'.*alphabetical"),
        ({"data": SORTED, "weights": UNNAMED, "model": "LLTM"} | PAPER, "no item names"),
        ({"data": DATA[ITEMS[::-1]], "weights": UNNAMED}, "not in the order of their numbers"),
        ({"weights": UNNAMED, "order": ITEMS[::-1]}, "not in the order of order="),
        ({"data": DATA.set_axis(WORDS, axis=1), "weights": UNNAMED}, "alphabetical"),
        ({"data": SORTED, "weights": WEIGHTS.sort_index()}, "alphabetical order.*order='data'"),
        ({"data": SHUFFLED, "order": "data"}, "each person has an order already"),
        ({"data": SHUFFLED.assign(item_sequence="q1")}, "row 0 must list"),
        ({"data": SHUFFLED.assign(item_sequence='["q1"]')}, "which its 'item_sequence' does not"),
        ({"intercept": "no"}, "intercept= must be True or False"),
        ({"priors": {"residual_scale": 1}} | PAPER, "has the prior 'residual_scale'"),
        ({"data": DATA.assign(q4=np.nan), "weights": ONCE, "model": "LLTM"}, "of 'rare'"),
        ({"weights": WEIGHTS[1:]}, "no row for 'q1'"),
        ({"data": DATA[ITEMS[1:]]}, "rows for 'q1', which are not among the items"),
        ({"weights": WEIGHTS.to_numpy()[1:]}, "13 rows, and there are 14 items"),
        ({"weights": WEIGHTS.rename({"q2": "q1"})}, "more than one row for 'q1'"),
        ({"weights": WEIGHTS.replace(2, np.nan)}, "weight of 'turn' in item 'q5'"),
        ({"weights": -WEIGHTS}, "Negative weights"),
        ({"data": DATA.assign(q3=DATA["q3"] * 9)}, "'q3' holds 9"),
        ({"model": "RWOLSM"}, "Did you mean 'RWOSLM'"),
        ({"model": "RWOSLM", "random": ["trun"]}, "Did you mean 'turn'"),
        ({"model": "RWOSLM", "random": []}, "random= is empty"),
        ({"random": ["turn"]}, "does not apply to the OSLM"),
        ({"model": "LLTM", "practice": "log"}, "practice= applies only"),
        ({"exponent": 0.5}, "go together"),
        ({"practice": lambda so_far: so_far + 1}, "must be 0 at no practice"),
        ({"interactions": ["turn", "add"]}, "two or more components"),
        ({"data": DATA * 0, "ability_sd": "free"}, "No person has both"),
        ({"ability_sd": 0}, "ability_sd= must lie between"),
        ({"ability_sd": "Free"}, "Did you mean 'free'"),
        ({"priors": {"efect_sd": 1}}, "Did you mean 'effect_sd'"),
        ({"priors": {"lkj": 1}}, "No parameter of this OSLM has the prior 'lkj'"),
        ({"order": ITEMS[1:]}, "leaves out 'q1'"),
        ({"order": ORDERS}, "Forms need both"),
        ({"data": BY_FORM, "form": "form"}, "Forms need both"),
        ({"data": BY_FORM, "form": "form", "order": {"A": ITEMS}}, "no entry for form 'B'"),
        ({"data": BY_FORM.assign(form="B"), **FORMS}, "answered 'q1', which order= does not"),
        ({"data": BY_FORM.replace("B", None), **FORMS}, "has answers but no form"),
        ({"chains": 0}, "chains= must be a whole number"),
        ({"thin": 100}, "thin= must leave"),
        ({"seed": 2**31}, "seed= must be at most"),
        ({"iter_samples": 10}, "Did you mean 'iter_sampling'"),
    ],
)
def test_refused(options, message):
    with pytest.raises(pb.DataError, match=message):
        design_of(**options)


SCORES = pd.DataFrame({"a": np.arange(30.0), "b": np.arange(30.0) ** 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["RWOSLM_const"]}, "needs random="),
        ({"random": list(WEIGHTS)}, "names every component"),
        ({"unit": "people"}, "Unknown unit"),
        ({"measures": SCORES.rename(index="p{}".format)}, "match no one"),
        ({"measures": SCORES.to_numpy()}, "matched to people by index"),
        ({"measures": SCORES.rename(index={1: 0})}, "holds 0 more than once"),
        ({"measures": SCORES.assign(c="high")}, "'c' holds 'high'"),
        ({"measures": SCORES.assign(total=SCORES.sum(axis=1))}, "'total' is constant, or a comb"),
        ({"measures": SCORES[:8]}, "Only 8 people have every measure"),
    ],
)
def test_study_refuses(options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.learning_study(DATA, WEIGHTS, **options)
