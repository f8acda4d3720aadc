"""Rows that are in a table twice."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.data.repeats import require_no_repeated_rows
from tests.support.simulated import NAMES, binary

DATA, OTHERS = binary()[NAMES], binary(seed=2)[NAMES]
BY_SCHOOL = DATA[NAMES[:4]].set_axis(np.arange(len(DATA)) // 50)


@pytest.mark.parametrize(
    "parts", [[DATA, DATA], [DATA, DATA[:20]], [DATA, OTHERS, DATA], [BY_SCHOOL, BY_SCHOOL]]
)
def test_repeated_rows_are_refused(parts):
    with pytest.raises(pb.DataError, match=r"repeat an earlier one.*reset_index"):
        require_no_repeated_rows(pd.concat(parts), NAMES)


def test_every_analysis_refuses_them():
    twice, weights = pd.concat([binary()] * 2), pd.DataFrame({"step": range(8)}, NAMES)
    for analyse in (pb.fit_irt, pb.invariance_study):
        with pytest.raises(pb.DataError, match="1,000 rows repeat"):
            analyse(twice, group="group", as_published=True)
    with pytest.raises(pb.DataError, match="1,000 rows repeat"):
        pb.fit_learning(twice[NAMES], weights)


@pytest.mark.parametrize(
    "data",
    [
        pd.concat([DATA, OTHERS]),
        pd.concat([DATA, OTHERS])[NAMES[:3]],
        pd.concat([DATA.assign(wave=1), DATA.assign(wave=2)]),
        BY_SCHOOL,
        DATA.assign(school=np.arange(len(DATA)) // 25).set_index("school", drop=False),
        binary().set_index("group", drop=False).assign(remarks=[["a list"]] * 1000),
        DATA.set_axis([0] * len(DATA)),
    ],
)
def test_a_repeated_index_on_different_rows_is_fine(data):
    items = [name for name in NAMES if name in data]
    fit = pb.fit_irt(data, items=items, fast=True, standard_errors=False)
    assert fit.fit_stats()["n"].item() == len(data)
