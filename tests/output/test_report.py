"""What the reports say, and that labels stay text in every format."""

import base64
import dataclasses
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.output.csv_text import write_csv
from pyirt_bridge.output.reports.learning import learning_contents
from pyirt_bridge.output.reports.table import interval, number, p_value
from tests.output.support import HOSTILE


class Page(HTMLParser):
    """The page's tags, and its pieces of text under the id that came last before them."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.parts, self.current = [], {}, []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if "id" in dict(attrs):
            self.current = self.parts.setdefault(dict(attrs)["id"], [])

    def handle_data(self, data):
        self.current += [data] if data.strip() else []


@pytest.fixture(scope="module")
def pages(invariance, learning, tmp_path_factory):
    folder, studies = tmp_path_factory.mktemp("pages"), {"irt": invariance, "learning": learning}
    return {name: Page(pb.report(one, folder / f"{name}.html")) for name, one in studies.items()}


def test_cells_are_rounded_as_journals_print_them():
    assert [number(-14320.84, 1), number(-0.001), number(float("nan"))] == [
        "−14,320.8",
        "0.00",
        "–",
    ]
    assert interval([0.704, -0.58, 1.0], leading_zero=False) == ".70 (−.58, 1.00)"
    assert [p_value(0.0004), p_value(0.0449)] == ["<.001", ".045"]


def test_notes_stand_at_the_top(pages, invariance, learning):
    for page, study in zip(pages.values(), (invariance, learning), strict=True):
        assert list(page.parts)[:2] == ["cautions", "conclusions"]
        assert study.record.notes
        assert set(study.record.notes) <= set(page.parts["cautions"])
    assert "NOT CONVERGED" in pages["learning"].parts["cautions"][1]
    assert "no conclusion" in pages["learning"].parts["conclusions"][1]
    assert "LLTM †" in pages["learning"].parts["comparison"]


def test_invariance_conclusions_follow_the_simulation(pages):
    _, biased, unbiased, failed, scales = pages["irt"].parts["conclusions"]
    assert f"1 of 8 items works differently between the groups: {HOSTILE[1]}." in biased
    assert f"group {HOSTILE[2]} is above that of group {HOSTILE[4]}" in biased
    assert "is not rejected" in unbiased
    assert "no conclusion" in failed
    assert "no trend" in scales


def test_the_page_holds_the_studys_numbers_and_methods(pages, invariance):
    parts, row = (
        pages["irt"].parts,
        invariance.tables["impact"].query("model == 'partial' and not reference"),
    )
    assert (
        "{:.2f} ({:.2f}, {:.2f})".format(*row[["mean", "mean_low", "mean_high"]].iloc[0])
        in parts["impact"]
    )
    assert f"{invariance.tables['models']['bic'].iloc[0]:,.0f}" in parts["models"]
    assert "1,050 people" in parts["methods"][1]
    assert "started from a maximum" in parts["methods"][1]
    assert f"mirt {invariance.record.versions['mirt']}" in parts["versions"][1]
    assert "2 chains of 100 warm-up and 100 further" in pages["learning"].parts["methods"][1]


def test_pages_are_self_contained_inert_and_impersonal(pages):
    for page in pages.values():
        assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in page.tags}
        sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
        assert len(sources) >= 4
        for source in sources:
            picture = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
            assert not ElementTree.fromstring(picture).findall(".//{*}script")
        assert "person-" not in str(page.parts)
    assert set(HOSTILE) <= set(pages["irt"].parts["flags"])


def test_conclusions_about_measures_ignore_the_eap_correlation(learning, monkeypatch):
    """The study's tables are set so that the two estimates disagree, and count as converged."""
    monkeypatch.setattr(pb.LearningFit, "converged", True)
    tables = {name: table.assign(converged=True) for name, table in learning.tables.items()}
    is_ability = tables["correlations"]["parameter"] == "theta"
    tables["correlations"] = tables["correlations"].assign(
        r=0.9 * ~is_ability, p_value=1.0 * is_ability, conf_low=is_ability - 0.9, conf_high=0.95
    )
    ranking, _, practice, *_, measures = learning_contents(
        dataclasses.replace(learning, _tables=tables)
    ).conclusions
    assert ranking.startswith("Of the models, the RWOSLM_const")
    assert f"falls with practice for {HOSTILE[1]}" in practice
    assert f"{HOSTILE[0]} correlates with ability" in measures
    assert "the practice effect of" not in measures


def test_excel_has_the_pages_tables_with_numbers_and_no_formula(
    pages, invariance, learning, tmp_path
):
    for (name, page), study in zip(pages.items(), (invariance, learning), strict=True):
        book = openpyxl.load_workbook(pb.report(study, tmp_path / f"{name}.xlsx"))
        assert book.sheetnames[1:] == [own["id"] for tag, own in page.tags if tag == "details"]
        cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
        assert {cell.data_type for cell in cells} == {"s", "n"}
        assert set(study.record.notes) <= {cell.value for cell in cells}
    book = openpyxl.load_workbook(tmp_path / "irt.xlsx")
    assert [cell.value for cell in book["flags"]["A"][3:10]] == HOSTILE
    assert book["models"]["C4"].value == pytest.approx(invariance.tables["models"]["aic"].iloc[0])
    assert book["models"]["C4"].number_format == "#,##0"


def test_latex_escapes_every_label(pages, invariance, tmp_path):
    source = pb.report(invariance, tmp_path / "tables.tex").read_text(encoding="utf-8")
    body = source.split(r"\begin{document}")[1]
    names = [own["id"] for tag, own in pages["irt"].tags if tag == "details"]
    assert re.findall(r"\\label\{tab:(\w+)\}", body) == names
    assert not re.search(r"(?<!\\)[%$#]|\\input|\\frac|^\[", body, re.MULTILINE)
    assert r"{\${\textbackslash}frac\$ and \$x\$ 100\%}" in body
    assert r"{\_it's \{\{ 7*7 \}\} \& \#}" in body


def test_csv_turns_formulas_into_text_and_leaves_the_rest(tmp_path):
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1"]
    harmless = [*HOSTILE[1:6], "-1", "a=b"]
    table = pd.DataFrame({"item": risky + harmless, "estimate": -0.5})
    write_csv(table.assign(group=pd.Categorical(table["item"])), tmp_path / "table.csv")
    found = pd.read_csv(tmp_path / "table.csv")
    assert found["item"].tolist() == [f"'{label}" for label in risky] + harmless
    assert found["group"].equals(found["item"])
    assert (found["estimate"] == -0.5).all()


def test_bad_requests_are_refused(invariance, tmp_path):
    (tmp_path / "mine.tex").write_text("mine")
    with pytest.raises(pb.DataError, match="overwrite=True"):
        pb.report(invariance, tmp_path / "mine.tex")
    assert (tmp_path / "mine.tex").read_text() == "mine"
    assert "longtable" in pb.report(invariance, tmp_path / "mine.tex", overwrite=True).read_text()
    with pytest.raises(pb.DataError, match=r"'\.html', '\.xlsx', '\.tex'"):
        pb.report(invariance, tmp_path / "report.pdf")
    with pytest.raises(pb.DataError, match="InvarianceStudy or LearningStudy"):
        pb.report(invariance.fit(cohort=HOSTILE[0]), tmp_path / "report.html")
