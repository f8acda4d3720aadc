"""Small simulated data sets for the IRT tests."""

import numpy as np
import pandas as pd

import pyirt_bridge as pb

ITEMS = pd.DataFrame(
    {
        "item": [f"q{number}" for number in range(1, 9)],
        "slope": [1.6, 1.2, 1.8, 1.0, 1.4, 1.7, 1.1, 1.5],
        "intercept": [1.0, -0.5, 0.3, 0.8, -1.0, 0.0, 0.4, -0.3],
    }
)
NAMES = ITEMS["item"].tolist()


def binary(groups="AB", n=500, bias=1.2, missing=0.0, seed=1):
    """Groups 0.3 apart; q2 is easier by `bias` for all but the first."""
    easier = ITEMS.assign(intercept=ITEMS["intercept"] + bias * (ITEMS["item"] == "q2"))
    items = pd.concat([(easier if i else ITEMS).assign(group=g) for i, g in enumerate(groups)])
    means = {group: 0.3 * i for i, group in enumerate(groups)}
    data = pb.simulate_irt(items, dict.fromkeys(groups, n), mean=means, seed=seed)
    rng = np.random.default_rng(seed)
    if missing:
        data[NAMES] = data[NAMES].mask(rng.random((len(data), len(NAMES))) < missing)
    return data.iloc[rng.permutation(len(data))].reset_index(drop=True)


MIXED_TYPES = dict(
    zip(NAMES, ["Rasch", "2PL", "3PL", "graded", "gpcm", "2PL", "graded", "2PL"], strict=True)
)
GUESSING_PRIOR = {"guessing": ("logit-normal", -1.5, 0.5)}


def mixed(n=500, seed=2):
    """One item of every type. The ordinal ones are coded from 1, and q2 is biased."""
    ordinal = ITEMS["item"].isin(["q4", "q5", "q7"])
    items = ITEMS.assign(
        item_type=list(MIXED_TYPES.values()),
        slope=ITEMS["slope"].mask(ITEMS["item"] == "q1", 1.0),
        guessing=np.where(ITEMS["item"] == "q3", 0.2, np.nan),
        intercept=ITEMS["intercept"].mask(ordinal),
        intercept_1=np.where(ordinal, 1.0, np.nan),
        intercept_2=np.where(ordinal, -0.6, np.nan),
    )
    easier = items.assign(intercept=items["intercept"] + 1.2 * (items["item"] == "q2"))
    both = pd.concat([items.assign(group="A"), easier.assign(group="B")])
    data = pb.simulate_irt(both, {"A": n, "B": n}, mean={"B": 0.4}, seed=seed)
    data[["q4", "q5", "q7"]] += 1
    return data


LIKERT = NAMES[:6]


def likert_items():
    steps = {f"intercept_{k + 1}": ITEMS["intercept"] / 2 + 2.4 - 1.6 * k for k in range(4)}
    return ITEMS.drop(columns="intercept").assign(item_type="graded", **steps)[:6]


def likert(n=300, seed=1):
    """Six items coded 1 to 5, and two groups that are alike."""
    data = pb.simulate_irt(likert_items(), {"A": n, "B": n}, seed=seed)
    data[LIKERT] += 1
    return data


def likert_bank():
    """Their true values, as `fixed=` takes them."""
    rows = likert_items().melt(["item", "item_type"], var_name="parameter", value_name="estimate")
    return rows.sort_values("item", kind="stable").assign(categories="1|2|3|4|5")


def shifted(bias, n, seed=1, slopes=1.4, groups="AB"):
    """Equally able groups. For the last, item j is harder by bias[j]."""
    names = [f"q{j + 1}" for j in range(len(bias))]
    intercepts = np.resize([0.8, -0.4, 0.2, -0.9, 1.1], len(bias))
    items = pd.DataFrame({"item": names, "slope": slopes, "intercept": intercepts})
    harder = items.assign(intercept=items["intercept"] - items["slope"] * np.array(bias))
    both = pd.concat([(harder if g == groups[-1] else items).assign(group=g) for g in groups])
    return pb.simulate_irt(both, dict.fromkeys(groups, n), seed=seed)


def one_way(n=3000, **options):
    """q1 to q4 of 12 are harder for the last group, q1 by just the average that step 1 absorbs."""
    return shifted([0.2, 0.7, 0.7, 0.7] + [0] * 8, n, seed=2, **options)
