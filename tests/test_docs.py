"""The manual names all that the package offers, and its links lead somewhere."""

import inspect
import re

import pytest

import pyirt_bridge as pb
from pyirt_bridge.studies.invariance.tables import COLUMNS
from tests.support.plain_r import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WORDS = set(re.findall(r"\w+", " ".join(page.read_text() for page in PAGES)))


def test_every_public_name_is_in_the_index():
    index = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "reference.md").read_text()))
    assert set(pb.__all__) <= index


@pytest.mark.parametrize("name", pb.__all__)
def test_every_option_and_method_is_described(name):
    found = getattr(pb, name)
    if inspect.isfunction(found):
        parameters = inspect.signature(found).parameters.values()
        names = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY}
    else:
        names = {member for member in vars(found) if not member.startswith("_")}
    assert names | {name} <= WORDS


def test_every_table_and_column_of_the_invariance_study_is_described():
    assert {*COLUMNS, *(column for columns in COLUMNS.values() for column in columns)} <= WORDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
