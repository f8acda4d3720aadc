"""CSV, TSV and other separated text."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
lazy import chardet
lazy import pyarrow
lazy from pyarrow import csv as arrow

from pyirt_bridge.core.errors import DataError, option
from pyirt_bridge.data.formats.table import ROWS_SEARCHED, Table, from_grid, header_position

_SEPARATORS = "\t;,| "  # in a tie the earlier wins: a comma may be a decimal mark
_PADDING = re.compile(r'(?m)("[^"]*")|^ +| +(?= |\r?$)')  # spaces that only align, outside quotes


def read_delimited(path: Path, encoding: str | None) -> Table:
    content, encoding_notes = _decode(path, encoding)
    lines = _first_lines(content)
    separator = max(_SEPARATORS, key=lambda one: _regular_rows(lines, one))
    if separator == " ":
        content = _PADDING.sub(r"\1", content)
        lines = _first_lines(content)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    position = header_position(rows, path.name)
    top, n_lines = list(rows[: position + 1]), ends[position]
    body = content[sum(map(len, lines[:n_lines])) :]
    if separator != " " and f'{separator} "' in "".join(lines):
        body = re.sub(rf'("[^"]*")|(?<=[{separator}]) +', r"\1", body)  # or the quotes would stay
    first: list[str] = next((row for row in rows[position + 1 :] if row), [])
    if len(first) == len(top[-1]) + 1:
        if lines[n_lines - 1].startswith('"') and body.startswith('"'):
            top[-1] = ["", *top[-1]]  # R's write.table() has no header field for the row names
        elif not first[-1]:
            top[-1] = [*top[-1], ""]
    table = from_grid(_split(body, separator, len(top[-1]), n_lines, path.name), top, path.name)
    table.notes += encoding_notes
    if not content.endswith(("\n", "\r")):
        table.notes.append(
            f"{path.name} has no line end after its last row. Check that it was not cut short."
        )
    return table


def _decode(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    with pyarrow.input_stream(path) as stream:  # it unpacks .gz and .bz2
        raw = stream.read()
    used = encoding or chardet.detect(raw, max_bytes=len(raw))["encoding"]
    if used is None:
        raise DataError(
            f"{path} is not text. Give it the extension of its format (.xlsx, .sav, .dta, "
            ".parquet or .rds), or save it as CSV."
        )
    try:
        content = raw.decode(used).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"{path} is not in {used} ({error}). Give the right {option('encoding')}."
        ) from error
    certain = encoding or used.lower().startswith(("ascii", "utf"))
    note = f"{path.name} was read as {used}. If labels look wrong, give its {option('encoding')}."
    return content, [] if certain else [note]


def _first_lines(content: str) -> list[str]:
    return [
        line[0] for line in islice(re.finditer(r"[^\r\n]*(\r\n?|\n)|.+", content), ROWS_SEARCHED)
    ]


def _regular_rows(lines: list[str], separator: str) -> int:
    """How many rows the separator cuts into the same number of fields."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if row)
    if separator == " " and any(mark in "".join(lines[-2:]) for mark in _SEPARATORS[:-1]):
        return 0
    return max((n for width, n in widths.items() if width > 1), default=0)


def _split(body: str, separator: str, width: int, lines_above: int, name: str) -> pd.DataFrame:
    """Arrow's parser, since pandas' pads a short row with blanks."""
    ragged = []

    def skip(row: Any) -> str:
        if row.text.strip(f"{separator} \t\x1a"):
            ragged.append(row)
        return "skip"

    names = [str(j) for j in range(width)]
    raw = f"{body}\n".encode()
    table = arrow.read_csv(
        pyarrow.BufferReader(raw),
        arrow.ReadOptions(column_names=names, use_threads=False, block_size=min(len(raw), 2**30)),
        arrow.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip),
        arrow.ConvertOptions(
            column_types=dict.fromkeys(names, pyarrow.dictionary(pyarrow.int32(), pyarrow.string()))
        ),
    )
    for row in ragged[:1]:
        found = re.search(rf"(?<![^\r\n]){re.escape(row.text)}(?![^\r\n])", body)
        line = lines_above + len(body[: found.start() if found else 0].splitlines()) + 1
        raise DataError(
            f"Line {line} of {name} has {row.actual_columns} field(s), and the header has {width}: "
            f"{row.text[:60]!r}. The file is cut short, a separator or quote is out of place, or "
            "the line is no part of the table. Mend or delete it."
        )
    if len(table) and table[-1][-1].as_py().endswith("\n") and not body.rstrip().endswith('"'):
        raise DataError(
            f"In {name}, a quote opens in the last column of row {len(table)} and never closes. "
            "Close or delete it."
        )
    cells: pd.DataFrame = table.to_pandas()
    return cells
