"""What the figures draw, against the tables, and that labels stay text in them."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import pyirt_bridge as pb
from tests.output.support import HOSTILE
from tests.support.plain_r import assert_same
from tests.support.simulated import GUESSING_PRIOR, MIXED_TYPES, binary, mixed

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


def texts(figure):
    """Each line of text as it is drawn. Mathematics would come out as single glyphs."""
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    return [node.text for node in ElementTree.fromstring(picture.getvalue()).findall(".//{*}text")]


def test_importing_the_package_loads_no_output_library():
    code = "import sys, pyirt_bridge; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pyirt_bridge.output.reports.report" in loaded
    assert not {"matplotlib", "jinja2", "xlsxwriter", "pylatexenc"} & set(loaded)


def test_curves_are_mirts_for_every_item_type():
    options = {"priors": GUESSING_PRIOR, "standard_errors": False, "tolerance": 1e-2}
    fit = pb.fit_irt(mixed(200), model=MIXED_TYPES, group="group", reference="B", **options)
    for plot, column in (
        (pb.plot_information, "information"),
        (pb.plot_expected_score, "expected_score"),
    ):
        [panel] = plot(fit).axes
        assert_same([line.get_ydata() for line in panel.lines], fit.curves()[column])
    drawn = [[line.get_ydata() for line in panel.lines] for panel in pb.plot_item_curves(fit).axes]
    assert_same(np.swapaxes(drawn, 0, 1), fit.curves(of="item")["expected_score"])
    assert "not linked" in pb.plot_information(fit).get_supxlabel()


def test_sum_scores_are_the_datas(invariance):
    data = binary(n=300)
    totals = data.drop(columns="group").sum(axis=1)[data["group"] == "A"].astype(int)
    lines = pb.plot_sum_scores(invariance, cohort=HOSTILE[0]).axes[0].lines
    # "A" was renamed to a label that sorts second.
    assert_same(lines[1].get_ydata(), np.bincount(totals, minlength=9) / 3)


def test_the_flag_map_marks_the_biased_item(invariance):
    [panel] = pb.plot_flags(invariance).axes
    [flagged] = [line for line in panel.lines if line.get_marker() == "o"]
    assert flagged.get_xydata().tolist() == [[0, 1]]


def test_impact_shows_both_models_and_denies_a_trend(invariance):
    figure, impact = pb.plot_impact(invariance), invariance.tables["impact"].query("not reference")
    for panel, name in zip(figure.axes, ("mean", "variance"), strict=True):
        for k, model in enumerate(("constrained", "partial")):
            rows = impact[impact["model"] == model]
            assert_same(panel.lines[k].get_xdata(), rows[name])
            limits = np.array(panel.collections[k].get_segments())[:, :, 0]
            assert_same(limits, rows[[f"{name}_low", f"{name}_high"]])
    assert "no trend" in figure.get_supxlabel()


def test_the_biased_item_lies_off_the_line(invariance):
    _, intercepts = pb.plot_item_parameters(invariance, cohort=HOSTILE[0]).axes
    equal, free = (line.get_xydata() for line in intercepts.lines[:2])
    assert_same(equal[:, 0], equal[:, 1])
    assert len(free) == 1
    assert free[0, 1] - free[0, 0] > 0.6


def test_learning_figures_draw_the_fit(learning):
    fit = learning.fits["RWOSLM_const"]
    summary = fit.summary().set_index("parameter")
    alpha, mu = summary.loc["alpha", "mean"].iloc[0], summary.loc["mu", "mean"]
    varying, fixed = pb.plot_difficulty(fit).axes
    assert_same(varying.lines[0].get_ydata(), alpha - mu * np.arange(8))
    assert (len(varying.lines), len(fixed.lines)) == (3, 1)
    assert_same(
        pb.plot_intervals(fit).axes[1].lines[0].get_xdata(), [mu, summary.loc["delta", "mean"]]
    )
    [panel] = pb.plot_traces(fit, parameters=fit.draws().columns[2]).axes
    assert_same([line.get_ydata() for line in panel.lines], fit.draws().iloc[:, 2])
    [panel] = pb.plot_item_difficulty(learning, model="RWOSLM_const").axes
    assert_same(panel.lines[0].get_xydata(), fit.items()[["explained", "observed"]])
    comparison = learning.tables["comparison"]
    observed = [panel.lines[0].get_xdata()[0] for panel in pb.plot_ppc(learning).axes]
    assert_same(observed, comparison["or_observed"])
    drawn = pb.plot_comparison(learning).axes[0].lines[0].get_xdata()
    assert_same(drawn, sorted(comparison["elpd_diff"], reverse=True))


@pytest.mark.parametrize("name", ["difficulty", "intervals", "traces"])
def test_learning_figures_keep_labels_and_own_up_to_short_chains(learning, name):
    drawn = " ".join(texts(getattr(pb, f"plot_{name}")(learning, model="RWOSLM_const")))
    assert HOSTILE[2] in drawn
    assert "NOT CONVERGED" in drawn


@pytest.mark.parametrize("name", ["information", "flags", "impact", "item_parameters"])
def test_invariance_figures_keep_labels(invariance, name):
    assert HOSTILE[2] in " ".join(texts(getattr(pb, f"plot_{name}")(invariance)))


def test_a_group_named_with_an_underscore_is_in_the_legend(invariance):
    assert HOSTILE[4] in texts(pb.plot_expected_score(invariance))


def test_the_callers_axes_are_used_and_its_settings_kept(invariance):
    figure, before = Figure(), dict(matplotlib.rcParams)
    axes = figure.subplots(1, 3)
    assert pb.plot_information(invariance, axes=axes[:2]) is figure
    assert [len(panel.lines) for panel in axes] == [2, 2, 0]
    assert dict(matplotlib.rcParams) == before
    with pytest.raises(pb.DataError, match="needs 2 Axes"):
        pb.plot_information(invariance, axes=axes)


def test_a_figure_shows_itself_in_a_notebook(invariance):
    assert pb.plot_comparison(invariance)._repr_png_().startswith(b"\x89PNG")


def test_what_does_not_apply_is_refused(invariance, learning):
    fit = invariance.fit(cohort=HOSTILE[0])
    refusals = {
        "not LearningStudy": lambda: pb.plot_information(learning),
        "not IrtFit": lambda: pb.plot_flags(fit),
        "only to a study": lambda: pb.plot_information(fit, cohort=1),
        "one cohort at a time": lambda: pb.plot_item_curves(invariance),
        "Unknown finished cohort": lambda: pb.plot_information(invariance, cohort=HOSTILE[2]),
        "Unknown focal group": lambda: pb.plot_item_parameters(fit, group=HOSTILE[4]),
        "Did you mean 'LLTM'": lambda: pb.plot_ppc(learning, model="LLTN"),
        "single fit": lambda: pb.plot_traces(learning.fits["LLTM"], model="LLTM"),
        "no comparison": lambda: pb.plot_comparison(fit.items()),
    }
    for message, call in refusals.items():
        with pytest.raises(pb.DataError, match=message):
            call()
