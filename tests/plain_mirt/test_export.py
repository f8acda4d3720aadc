"""An exported chain of calls runs in plain R and gives the same numbers."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.plain_mirt.support import SHORT, in_r, numbers
from tests.support.plain_r import assert_same

m = pb.mirt


def rerun(result, folder):
    pb.save(result, folder / "saved")
    script = pb.export_r(pb.load(folder / "saved"), folder / "r")
    assert_same(
        numbers(result),
        in_r(f'source("{script}", chdir = TRUE); numbers(readRDS("{script.parent}/results.rds"))'),
    )
    return script.read_text()


def test_a_chain_with_tables_labels_and_a_list_of_models(awkward, tmp_path):
    items, ages = awkward
    items = items.mask(np.eye(*items.shape, dtype=bool)).rename(index="pupil {}".format)
    ages = ages.set_axis(items.index)
    table = m.multipleGroup(items, 1, ages, pars="values")
    table.loc[table["name"] == "d", "value"] = 1 / 3
    syntax, same = m.mirt_model("A = 1-8"), [*items.columns[3:], "free_means"]
    mod = m.multipleGroup(items, syntax, ages, pars=table, invariance=same, TOL=0.01)
    refits = m.DIF(mod, "d", items2test=["item 1", "7"], return_models=True, TOL=0.01)
    text = rerun(refits[7], tmp_path)
    assert text.count("multipleGroup(") == 1
    assert not any("pupil" in file.read_text() for file in (tmp_path / "r").glob("*.csv"))
    assert "pupil" not in text


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:MHRM terminated")
def test_a_seeded_fit_with_formulas(items, people, tmp_path):
    people = people.assign(wave=pd.Categorical(people["wave"], ["w2", "w0", "w1"]))
    fixed, random = m.formula("~ 0 + items + wave + age"), [m.formula("~ 1 | school")]
    rerun(m.mixedmirt(items, people, 1, fixed, random, draws=50, technical=SHORT, seed=9), tmp_path)


@pytest.mark.slow
def test_a_chain_that_starts_from_an_irt_fit(fit, tmp_path):
    rerun(m.DIF(fit, "d", "drop", "q-7", return_models=True, TOL=0.01)["q-7"], tmp_path)
