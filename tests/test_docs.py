"""The manual describes what the package offers, in the place where a reader would look."""

import ast
import inspect
import re

import pytest

import pyirt_bridge as pb
from pyirt_bridge.core.storage import FORMAT_VERSION
from pyirt_bridge.studies.invariance.declaration import COLUMNS
from tests.core.every_table import frozen
from tests.core.make_saved_results import SAVED
from tests.support.plain_r import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FUNCTIONS = [name for name in pb.__all__ if inspect.isfunction(getattr(pb, name))]
WITH_METHODS = {
    name: members
    for name in sorted(set(pb.__all__) - set(FUNCTIONS))
    if (members := {member for member in vars(getattr(pb, name)) if not member.startswith("_")})
}
# The sections with a function's table of options.
OPTION_TABLES = {
    "fit_irt": ("irt.md", "`fit_irt`"),
    "dif": ("irt.md", "`dif`"),
    "invariance_study": ("invariance.md", "Options"),
    "fit_learning": ("learning.md", "`fit_learning"),
    "simulate_learning": ("learning.md", "`simulate_learning"),
    "read_responses": ("data.md", "`read_responses`"),
    "dif_power": ("simulation.md", "Power"),
}


def code_words(text):
    """The names in code spans and blocks. Plain prose describes no name."""
    return set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", text))))


def section(page, heading):
    text = (DOCS / page).read_text()
    [found] = [part for part in text.split("\n## ") if part.startswith(heading)]
    return found


def rows(text, first_heading):
    """A table's rows as lists of cells. A row with an empty first cell continues the one above."""
    table = text[text.index(f"\n| {first_heading}") :].split("\n\n")[0].strip().splitlines()[2:]
    found = []
    for line in table:
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if cells[0]:
            found.append(cells)
        else:
            found[-1] = [f"{old} {new}" for old, new in zip(found[-1], cells, strict=True)]
    return found


def pages_of(name):
    index = rows((DOCS / "reference.md").read_text(), "Page")
    return [re.search(r"\((.+)\)", row[0])[1] for row in index if name in code_words(" ".join(row))]


def options_of(function):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


def columns_by_method(result):
    tables = frozen(SAVED / f"format_{FORMAT_VERSION}" / f"{result}.pyirt")
    return {
        name.partition("-")[0]: {column for column in table if not column.startswith("Unnamed")}
        for name, table in tables.items()
    }


def test_the_index_has_every_public_name_and_no_other():
    index = rows((DOCS / "reference.md").read_text(), "Page")
    assert code_words(" ".join(cell for row in index for cell in row)) == set(pb.__all__)


@pytest.mark.parametrize("name", [*FUNCTIONS, *WITH_METHODS])
def test_a_name_and_its_options_or_methods_are_on_its_own_page(name):
    found = getattr(pb, name)
    names = {name, *options_of(found)} if name in FUNCTIONS else WITH_METHODS[name]
    described = code_words(" ".join((DOCS / page).read_text() for page in pages_of(name)))
    assert names - described == set()


@pytest.mark.parametrize("name", OPTION_TABLES)
def test_a_table_of_options_has_the_real_ones_with_their_defaults(name):
    text, options = section(*OPTION_TABLES[name]), options_of(getattr(pb, name))
    assert set(options) - code_words(text) == set()
    for row in rows(text, "Option"):
        listed = re.findall(r"`(\w+)`", row[0])
        assert set(listed) <= set(inspect.signature(getattr(pb, name)).parameters)
        real = [options.get(one) for one in listed]
        # Where the default is None, the table says what that comes to.
        if len(row) == 3 and row[1] and None not in real:
            assert list(ast.literal_eval(row[1].replace("`", "") + ",")) == real, listed


def test_each_table_of_an_irt_fit_has_its_columns_in_its_own_row():
    text, described = section("irt.md", "Tables of an `IrtFit`"), {}
    for row in rows(text, "Method"):
        method = re.match(r"`(\w+)", row[0])[1]
        described[method] = described.get(method, {"converged"}) | code_words(" ".join(row[1:3]))
    described["effect_sizes"] |= code_words(" ".join(row[0] for row in rows(text, "Column")))
    described["plausible_values"] |= {f"value_{k}" for k in range(2, 6)}
    real = columns_by_method("irt_fit")
    assert set(real) == set(described)
    # "person" is the index of that fit's data.
    for name, columns in real.items():
        assert columns - described[name] - {"person"} == set(), name


def test_each_table_of_the_invariance_study_has_its_columns_in_its_own_row():
    table = rows(section("invariance.md", "Tables"), "`study.tables")
    assert [row[0].strip("`") for row in table] == list(COLUMNS)
    methods = columns_by_method("irt_fit")
    methods["dif"] = code_words(section("irt.md", "`dif`").split("The columns are")[1])
    for name, _, keys, text in table:
        columns, own = set(COLUMNS[name.strip("`")]), set(re.findall(r"`(\w+)`", f"{keys} {text}"))
        borrowed = re.findall(r"`(\w+)\(\)`", text) + ["effect_sizes"] * ("sizes" in text)
        assert own - columns == set(), name
        assert columns.difference(own, ["converged"], *map(methods.get, borrowed)) == set(), name


def test_every_column_of_a_learning_fit_is_in_its_section():
    text = section("learning.md", "`LearningFit`")
    tabled = {re.match(r"`(\w+)", row[0])[1] for row in rows(text, "Method")} - {"correlations"}
    real = columns_by_method("learning_fit")
    columns = {column.removeprefix("se_") for name in tabled for column in real[name]}
    assert columns - code_words(text) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
