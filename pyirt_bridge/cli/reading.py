"""The options that say how to read the responses, which both studies share."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from pyirt_bridge.cli.values import Texts, split
from pyirt_bridge.core.errors import listing
from pyirt_bridge.core.options import flagged, option_group
from pyirt_bridge.data import remarks, sequences
from pyirt_bridge.data.cells import remark_columns
from pyirt_bridge.data.files import ReadingOptions, prepare_responses
from pyirt_bridge.data.formats import read_table
from pyirt_bridge.data.names import align, find

LISTS = (
    "A list is written with commas, or by repeating its option. Names of items and columns may be "
    "wildcards ('q*') or ranges (q1:q20)."
)
_BLANK = "blank"

File = Annotated[
    Path,
    typer.Argument(help="Responses: CSV, TSV, Excel, SPSS, Stata, Parquet or RDS.", metavar="FILE"),
]
SHEET = ("The workbook's sheet [default: the largest].", "NAME")
ENCODING = ("The text's encoding [default: detected].", "NAME")


@option_group
class ReadingFlags:
    id: str | None = flagged(None, "The column that identifies people.", "COLUMN")
    long: Texts = flagged(
        None, "The columns of a file with a row for each answer.", "PERSON,ITEM,RESPONSE"
    )
    items: Texts = flagged(None, "The item columns [default: all others but those of text].")
    not_items: Texts = flagged(None, "Columns that are not items, such as age.")
    key: str | None = flagged(
        None, "Score raw choices: a file of items and answers, or A,C,B in item order.", "FILE|LIST"
    )
    missing: Texts = flagged(None, "Codes for an omitted answer, as a blank is.")
    not_presented: Texts = flagged(
        None, f"Codes for an item never shown; '{_BLANK}' for empty cells."
    )
    missing_labels: Texts = flagged(None, "Codes for an unknown group, cohort or form, such as NA.")
    keep_labels: Texts = flagged(None, "Words such as NA or None that are real names of groups.")
    sheet: str | None = flagged(None, *SHEET)
    encoding: str | None = flagged(None, *ENCODING)


@dataclass(frozen=True)
class Reading:
    data: pd.DataFrame
    items: list[Hashable]
    columns: dict[str, Hashable | None]
    """The columns that divide people, by option, as the file spells them."""

    def label(self, divider: str, written: str) -> Any:
        """A group or a form as the data hold it: 1 for "1", but "007" for "007"."""
        return align([written], self.data[self.columns[divider]].dropna().unique().tolist())[0]


def read(context: typer.Context, *dividers: str) -> Reading:
    """The command's responses. `dividers` are its options that name a column, such as "group"."""
    options = context.params
    table = read_table(options["file"], options["sheet"], options["encoding"])
    columns = {
        name: None if options[name] is None else find("column", options[name], table.cells.columns)
        for name in dividers
    }
    named = [column for column in columns.values() if column is not None]
    lists: dict[str, Any] = {
        one.name: split(options[one.name]) for one in fields(ReadingFlags) if one.type == Texts
    }
    lists["not_items"] = [*named, *(lists["not_items"] or ())]
    if codes := lists["not_presented"]:
        lists["not_presented"] = ["" if one == _BLANK else one for one in codes]
    single = {"id": options["id"], "sequence": options.get("sequence"), "key": _key(options["key"])}
    data, items = prepare_responses(table, ReadingOptions(options["file"], **single, **lists))
    for column in named:
        remarks.require_column(data, column)
    if not (options["items"] or options["long"] or options["key"]):
        answers = [one.casefold() for one in split(options.get("categories")) or ()]
        words = [
            name
            for name in remark_columns(data[items])
            if not data[name].astype(str).str.strip().str.casefold().isin(answers).any()
        ]
        # A column that names each person is refused later, so that it is passed as --id.
        ids = [name for name in words if options["id"] is None and data[name].is_unique]
        items = [name for name in items if name not in words or name in ids]
    used = {*items, *named, sequences.COLUMN}
    if unused := [name for name in data.columns if name not in used]:
        remarks.add_note(data, f"{len(unused)} column(s) were not analysed: {listing(unused)}.")
    if isinstance(data.index, pd.RangeIndex):
        data.index += 1  # whoever looks at a file counts its rows from 1
    return Reading(data, items, columns)


def _key(written: str | None) -> Any:
    if written is None or ("," in written and not Path(written).suffix):
        return written and split([written])
    return Path(written)
