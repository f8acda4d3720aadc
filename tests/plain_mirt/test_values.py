"""How values, labels and models cross to mirt and back."""

import inspect
import io
import pickle
import pydoc

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.plain_mirt.support import in_r, numbers
from tests.support.plain_r import assert_same

m = pb.mirt


def test_dir_lists_what_mirt_exports_and_help_gives_its_page():
    exported = in_r('Filter(function(name) is.function(get(name)), ls("package:mirt"))')
    assert set(dir(m)) == {"formula", *(name.replace(".", "_") for name in exported)}
    assert {"coef", "anova", "plot", "mirt_model"} < set(dir(m))
    page = pydoc.plain(pydoc.render_doc(m.fscores))
    assert 'fscores( object, method="EAP", full_scores=TRUE' in " ".join(page.split())
    assert "expected a-posteriori" in page
    assert "printSE" in m.coef.__doc__
    with pytest.raises(AttributeError, match="Did you mean 'multipleGroup'"):
        _ = m.multiplegroups


@pytest.mark.slow
def test_every_function_has_a_signature_and_a_page():
    for name in set(dir(m)) - {"formula"}:
        assert "seed" in inspect.signature(getattr(m, name)).parameters
        assert "Description:" in getattr(m, name).__doc__, name


def test_a_fit_of_groups_and_its_tables_equal_plain_r(items, people):
    mod = m.multipleGroup(
        items, 1, group=people["sex"], invariance=["slopes"], SE=True, SE_type="sandwich"
    )
    theirs = in_r(
        """
        mod <- multipleGroup(
          maths, 1, pupils$sex, invariance = "slopes", SE = TRUE, SE.type = "sandwich"
        )
        numbers(list(mod, M2(mod), coef(mod, simplify = TRUE), vcov(mod), fscores(mod)))
        """
    )
    found = m.coef(mod, simplify=True)
    assert_same(numbers([mod, m.M2(mod), found, m.vcov(mod), m.fscores(mod)]), theirs)
    assert list(found) == ["boy", "girl"]
    assert list(found["girl"]["items"].index) == list(items)
    assert list(found["girl"]["items"]) == ["a1", "d", "g", "u"]


def test_values_keep_their_types(mod):
    assert m.extract_mirt(mod, "converged") is True
    assert m.extract_mirt(mod, "nitems") == 8
    assert m.extract_mirt(mod, "method") == "EM"
    assert m.extract_mirt(mod, "customItems") is None
    table = m.mod2values(mod)
    assert [table[name].dtype.kind for name in ("parnum", "value", "est")] == ["i", "f", "b"]
    assert table["lbound"].min() == -np.inf
    words = pd.DataFrame({"a": ["no", None, "yes"], "b": ["yes", "no", "no"]})
    assert_same(m.likert2int(words, pd.Series({"no": 1, "yes": 2})), [[1, 2], [np.nan, 1], [2, 1]])


def test_rows_of_people_have_the_index_of_the_data(mod, items, people):
    assert m.fscores(mod).index.equals(items.index)
    assert m.personfit(mod).index.equals(items.index)
    assert m.fscores(mod, response_pattern=items[5:7]).index.equals(items.index[5:7])
    # These people all differ, so there are as many patterns, but in another order.
    distinct = m.mirt(items.drop_duplicates(), 1, "Rasch")
    assert isinstance(m.fscores(distinct, full_scores=False).index, pd.RangeIndex)
    some = people["sex"].where(people["wave"] != "w0")
    with pytest.warns(pb.RWarning, match="NA values in group removed"):
        grouped = m.multipleGroup(items, 1, some, "Rasch", TOL=0.1)
    assert m.fscores(grouped).index.equals(items.index[people["wave"] != "w0"])


def test_an_edited_table_of_parameters_goes_back():
    science = pb.load_dataset("science")
    table = m.mirt(science, 1, "gpcm", pars="values")
    table.loc[table["name"] == "a1", ["value", "est"]] = [0.8, False]
    theirs = in_r(
        """
        table <- mirt(Science, 1, "gpcm", pars = "values")
        table[table$name == "a1", c("value", "est")] <- list(0.8, FALSE)
        mod <- mirt(Science, 1, "gpcm", pars = table)
        list(numbers(mod), numbers(mirt(Science, 1, pars = mod2values(mod))))
        """
    )
    mod = m.mirt(science, 1, "gpcm", pars=table)
    assert_same(numbers(mod), theirs[0])
    assert_same(numbers(m.mirt(science, 1, pars=m.mod2values(mod))), theirs[1])
    reread = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    assert_same(numbers(m.mirt(science, 1, "gpcm", pars=reread)), theirs[0])


def test_any_label_comes_back_and_may_be_used(awkward):
    items, ages = awkward
    syntax = "A = 1-8\nFREE[18-25] = (GROUP, MEAN_1)"
    mod = m.multipleGroup(items, syntax, ages, invariance=["item 1", 7, "GROUP"], TOL=0.01)
    single = m.mirt(items, "A = item 1, 2-6, q-7, I1\nCONSTRAIN = (item 1, q-7, a1)")
    theirs = in_r(
        """
        anchors <- colnames(maths)[1:3]
        syntax <- "A = 1-8\\nFREE[Australia] = (GROUP, MEAN_1)"
        numbers(list(
          multipleGroup(maths, syntax, pupils$country, invariance = anchors, TOL = 0.01),
          mirt(maths, "A = 1-8\\nCONSTRAIN = (1, 7, a1)")
        ))
        """
    )
    assert_same(numbers([mod, single]), theirs)
    found = m.coef(mod, simplify=True)
    assert list(found) == ["18-25", "a,b"]
    assert list(found["a,b"]["items"].index) == list(items)
    assert found["18-25"]["means"].item() != 0
    again = m.multipleGroup(items, 1, ages, pars=m.mod2values(mod), TOL=np.nan)
    assert_same(m.mod2values(again)["value"], m.mod2values(mod)["value"])
    with pytest.raises(pb.RError, match="cannot be estimated: item 1"):
        m.mirt(items.assign(**{"item 1": 0}), 1)


def test_numbered_columns_and_groups_are_labels_and_not_positions(items, people):
    syntax, sex = "A = 1-8\nFIXED = (1, a1)", people["sex"].map({"boy": 10, "girl": 2})
    found = m.coef(
        m.multipleGroup(items.set_axis(range(8), axis=1), syntax, sex, TOL=0.01), simplify=True
    )
    assert list(found) == [2, 10]
    assert list(found[2]["items"].index) == list(range(8))
    named = m.coef(
        m.multipleGroup(items.to_numpy(), syntax, people["sex"], TOL=0.01), simplify=True
    )
    assert_same(found[10]["items"], named["boy"]["items"])
    ordered = pd.Categorical(sex, [10, 5, 2])
    assert list(m.itemstats(items, group=ordered)) == [10, 2]


def test_an_irt_fit_serves_as_a_model_with_its_labels(fit, awkward):
    items, _ = awkward
    theirs = in_r(
        """
        group <- factor(pupils$country[-1], c("Japan", "Australia"))
        equal <- c(colnames(maths), "free_means", "free_var")
        mod <- multipleGroup(maths[-1, ], 1, group, invariance = equal)
        numbers(list(itemfit(mod), fscores(mod), DIF(mod, "d", "drop", 1)))
        """
    )
    checks, scores = m.itemfit(fit), m.fscores(fit)
    test = m.DIF(fit, "d", "drop", "item 1")
    assert_same(numbers([checks, scores, test]), theirs)
    assert list(checks) == ["a,b", "18-25"]
    assert list(checks["18-25"]["item"]) == list(items)
    assert scores.index.equals(items.index[1:])
    assert test.loc["item 1", "groups"] == "a,b,18-25"
    assert list(m.coef(m.extract_group(fit, "18-25")))[:8] == list(items)


def test_an_irt_fit_of_one_group_calibrates_new_items(items):
    old = pb.fit_irt(items.iloc[:300, :7])
    found = m.coef(m.fixedCalib(items[300:], 1, old, PAU="NWU"), simplify=True)["items"]
    assert list(found.index) == list(items)
    assert_same(found.iloc[:7, :2], old.items()["estimate"])


def test_a_model_is_printed_saved_and_passed_on(mod, items, tmp_path):
    assert "mirt(<DataFrame 531 x 8>, 1, SE=True)" in repr(mod)
    assert f"Log-likelihood = {m.logLik(mod):.3f}" in repr(mod)
    assert "&lt;DataFrame" in mod._repr_html_()
    pb.save(mod, tmp_path / "mod.pyirt")
    for copy in (pb.load(tmp_path / "mod.pyirt"), pickle.loads(pickle.dumps(mod))):
        assert repr(copy) == repr(mod)
        pd.testing.assert_frame_equal(m.fscores(copy), m.fscores(mod), check_exact=True)
    assert list(m.anova(m.mirt(items, 1, "Rasch"), mod).index) == ["model_1", "model_2"]


def test_a_plot_is_a_picture_with_its_points(mod, items, tmp_path):
    from matplotlib.image import imread

    figure = m.plot(mod, type="trace", main="Traces")
    figure.savefig(tmp_path / "traces.png")
    picture = imread(tmp_path / "traces.png")
    assert picture.shape[:2] == (750, 1050)
    assert picture.std() > 0.05
    points = figure.points().query("panel == @items.columns[2]")
    assert_same(points["y"], m.probtrace(m.extract_item(mod, 3), points["x"])["P.1"])
    with pytest.raises(pb.DataError, match=r"\.png"):
        figure.savefig(tmp_path / "traces.pdf")
    smooth = m.itemGAM(items.iloc[:, 0], m.fscores(mod))
    assert set(m.plot(smooth).points()["y"]) <= set(smooth["Prob"])


def test_a_plot_drawn_on_the_way_goes_with_the_table(items, people):
    mod = m.multipleGroup(
        items, 1, people["country"], invariance=[*items.columns[4:], "free_means"]
    )
    table = m.DIF(mod, "d", items2test=[1, 2, 3], plotdif=True, TOL=0.01)
    assert table.attrs["plot"]._repr_png_().startswith(b"\x89PNG")
    assert len(pd.concat([table, table])) == 6
