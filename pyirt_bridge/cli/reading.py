"""The options that say how to read the responses, which both studies share."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from pyirt_bridge.cli.values import option, split
from pyirt_bridge.core.options import listing
from pyirt_bridge.data import remarks, sequences
from pyirt_bridge.data.cells import remark_columns
from pyirt_bridge.data.files import prepare_responses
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
Id = Annotated[str | None, option("COLUMN", "The column that identifies people.")]
Long = Annotated[
    list[str] | None,
    option("PERSON,ITEM,RESPONSE", "The columns of a file with a row for each answer."),
]
Sequence = Annotated[
    str | None, option("COLUMN", "With --long, the trial number or time: each person's order.")
]
Items = Annotated[
    list[str] | None, option("LIST", "The item columns [default: all others but those of text].")
]
NotItems = Annotated[list[str] | None, option("LIST", "Columns that are not items, such as age.")]
Key = Annotated[
    str | None,
    option("FILE|LIST", "Score raw choices: a file of items and answers, or A,C,B in item order."),
]
Missing = Annotated[list[str] | None, option("LIST", "Codes for an omitted answer, as a blank is.")]
NotPresented = Annotated[
    list[str] | None,
    option("LIST", f"Codes for an item that was never shown; '{_BLANK}' for empty cells."),
]
MissingLabels = Annotated[
    list[str] | None, option("LIST", "Codes for an unknown group, cohort or form, such as NA.")
]
KeepLabels = Annotated[
    list[str] | None, option("LIST", "Words such as NA or None that are real names of groups.")
]
Sheet = Annotated[str | None, option("NAME", "The workbook's sheet [default: the largest].")]
Encoding = Annotated[str | None, option("NAME", "The text's encoding [default: detected].")]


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
    not_presented = split(options["not_presented"])
    data, items = prepare_responses(
        table,
        id=options["id"],
        long=split(options["long"]),
        sequence=options.get("sequence"),
        items=split(options["items"]),
        not_items=[*named, *(split(options["not_items"]) or ())],
        key=_key(options["key"]),
        missing=split(options["missing"]),
        not_presented=not_presented and ["" if one == _BLANK else one for one in not_presented],
        missing_labels=split(options["missing_labels"]),
        keep_labels=split(options["keep_labels"]),
    )
    for column in named:
        remarks.require_column(data, column)
    if not (options["items"] or options["long"] or options["key"]):
        words = remark_columns(data[items])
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
