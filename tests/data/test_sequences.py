"""Each person's own order, from a long table."""

import json

import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.data.responses import code_responses
from tests.learning.support import specification_of

LONG = ("who", "item", "x")
ORDERS = {"ann": ["q2", "q10", "q1"], "bob": ["q1", "q2", "q10"], "cy": ["q10", "q1"]}
WEIGHTS = pd.DataFrame({"position": 1}, ["q1", "q2", "q10"])


def log(orders=ORDERS, trials=(1, 2, 10)):
    rows = [
        {"who": who, "item": item, "x": k % 2, "trial": trials[k]}
        for who, order in orders.items()
        for k, item in enumerate(order)
    ]
    return pd.DataFrame(rows)


def orders_in(data):
    return data["item_sequence"].map(json.loads).to_dict()


@pytest.mark.parametrize(
    "trials",
    [
        (1, 2, 10),
        ("0,5", "2,25", "10,125"),
        ("9:58:00", "9:59:30", "10:00:01"),
        ("2024-01-31T23:59:00", "2024-02-01T00:00:00.5", "2024-02-01T00:01:00"),
        ("31.01.2024 23:59", "01.02.2024 00:00", "01.02.2024 00:01"),
        ("1/2/2024 9:59:00 AM", "1/2/2024 11:00:00 AM", "1/2/2024 1:00:00 PM"),
        pd.date_range("2024", periods=3, freq="s", tz="Europe/Oslo"),
    ],
)
def test_trial_numbers_and_times_give_each_persons_order(trials, tmp_path):
    table = log(trials=trials).sort_values(["item", "who"])
    table.to_csv(tmp_path / "log.csv", sep=";", index=False)
    for source in (table, tmp_path / "log.csv"):
        data = pb.read_responses(source, long=LONG, sequence="Trial")
        assert orders_in(data) == ORDERS
        assert list(data.columns) == ["item_sequence", "q1", "q2", "q10"]
        assert data.loc["cy", "q1":].tolist() == [1, "not presented", 0]


def test_the_order_survives_saving_and_is_no_item(tmp_path):
    pb.read_responses(log(), long=LONG, sequence="trial").to_csv(tmp_path / "wide.csv")
    data = pb.read_responses(tmp_path / "wide.csv", id="who", missing=9, not_items=[])
    assert orders_in(data) == ORDERS
    assert code_responses(data).items == ("q1", "q2", "q10")


def test_losing_the_column_does_not_fall_back_on_one_order():
    data = pb.read_responses(log(), long=LONG, sequence="trial")
    with pytest.raises(pb.DataError, match="'item_sequence'"):
        specification_of(data[list(WEIGHTS.index)], WEIGHTS)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (log().drop(columns="trial"), "rows list the items in different orders"),
        (
            log(trials=(1, 2, 3)).sort_values(["who", "item"]),
            "column 'trial' suggests another order",
        ),
    ],
)
def test_differing_orders_without_a_sequence_refuse_only_a_model_with_practice(table, cause):
    data = pb.read_responses(table, long=LONG)
    with pytest.raises(pb.DataError, match=f"{cause}.*sequence="):
        specification_of(data, WEIGHTS)
    with pytest.raises(pb.DataError, match=cause):
        specification_of(pb.read_responses(data, missing=9), WEIGHTS, order="weights")
    assert cause in specification_of(data, WEIGHTS, model="LLTM").design.notes[-1]
    order = specification_of(data, WEIGHTS, order=["q1", "q2", "q10"]).design.order()
    assert list(order["item"][-3:]) == ["q1", "q2", "q10"]


@pytest.mark.parametrize(
    "column",
    [
        {"when": ["10:05:00", "10:06:10", "10:07:00"] * 2 + ["11:00:00", "11:00:30"]},
        {"event": range(101, 109)},
        {"trial": [1, 2, 3, 1, None, 3, 1, 2]},
        {"elapsed": [0.5, 20.1, 47.3] * 2 + [0.2, 31.9]},
    ],
)
def test_other_signs_of_an_order_are_seen(column):
    table = log().drop(columns="trial").assign(**column).sort_values(["who", "item"])
    with pytest.raises(pb.DataError, match="suggests another order"):
        specification_of(pb.read_responses(table, long=LONG), WEIGHTS, order="weights")


def test_a_first_person_who_lacks_an_item_does_not_set_the_order():
    table = log({"ann": ["q1", "q10"], "bob": ["q1", "q2", "q10"]}, trials=(900, 350, 4100))
    data = pb.read_responses(table.rename(columns={"trial": "rt"}), long=LONG)
    with pytest.raises(pb.DataError, match="first appear in another order"):
        specification_of(data, WEIGHTS, order="data")
    design = specification_of(data, WEIGHTS, order="weights").design
    assert list(design.order()["item"]) == ["q1", "q10", "q1", "q2", "q10"]


def test_nothing_is_paired_by_position_with_words_in_several_orders():
    table = log({"ann": ["rot", "add", "dist"], "bob": ["dist", "add", "rot"]})
    options = {"long": LONG, "sequence": "trial", "key": [0, 1, 0]}
    with pytest.raises(pb.DataError, match="which answer of key= is whose"):
        pb.read_responses(table, **options)
    data = pb.read_responses(table, items=["rot", "add", "dist"], **options)
    assert (data[["rot", "add", "dist"]] == 1).all(axis=None)
    with pytest.raises(pb.DataError, match=r"no item names.*several orders"):
        specification_of(data, WEIGHTS.to_numpy())
    assert pb.read_responses(log(), **options).loc["bob", "q1":].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (log(trials=(1, 2, 2)), {}, "Rows 2 and 3 below the header give one person the same"),
        (log(trials=(1, None, 2)), {}, "no 'trial' in row 2"),
        (log(trials=("first", "second", "third")), {}, "needs plain numbers, or times"),
        (log(trials=("1/2/2024", "2/1/2024", "3/3/2024")), {}, "written in one way"),
        (log(trials=("23:59:00", "00:00:10", "00:01:00")), {}, "come round"),
        (log(trials=("12:58:00", "12:59:30", "01:01:00")), {}, "come round"),
        (log(trials=("58:10.2", "59:40.0", "01:05.3")), {}, "come round"),
        (log(trials=("400", "900", "1,400")), {}, "needs plain numbers"),
        (log(), {"sequence": "trail"}, "Did you mean 'trial'"),
        (log(), {"long": None}, "needs long="),
    ],
)
def test_refused(table, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.read_responses(table, **{"long": LONG, "sequence": "trial"} | options)
