"""A report as a workbook: the text on the first sheet, then a sheet a table."""

import io
import math
from typing import Any

lazy import xlsxwriter

from pyirt_bridge.output.reports.contents import Contents
from pyirt_bridge.output.reports.table import Number, Table

_TEXT_WIDTH = 120
_HEADING = {"bold": True, "bottom": 1}


def workbook(contents: Contents) -> bytes:
    """Text goes through `write_string` only, which never makes a formula or a link of it."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        _summary(book, contents)
        for number, table in enumerate(contents.tables, 1):
            _sheet(book, number, table)
    return file.getvalue()


def _summary(book: Any, contents: Contents) -> None:
    sheet, bold = book.add_worksheet("summary"), book.add_format({"bold": True})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, _TEXT_WIDTH)
    sheet.write_string(0, 0, contents.title, bold)
    sections = {
        "Read first": contents.cautions,
        "Conclusions": contents.conclusions,
        "Methods": [contents.methods],
        "Versions": [contents.versions],
        "What to cite": list(contents.references),
    }
    row = 0
    for heading, paragraphs in sections.items():
        if paragraphs:
            sheet.write_string(row := row + 2, 0, heading, bold)
        for paragraph in paragraphs:
            sheet.write_string(row := row + 1, 0, paragraph, wrapped)
            sheet.set_row(row, 15 * math.ceil(len(paragraph) / _TEXT_WIDTH))


def _sheet(book: Any, number: int, table: Table) -> None:
    sheet, bold = book.add_worksheet(table.name), book.add_format({"bold": True})
    sides = [
        {"align": "left" if k < table.n_labels else "right"} for k in range(len(table.columns))
    ]
    plain = [book.add_format(side) for side in sides]
    rounded = [book.add_format({"num_format": f"#,##0.{'0' * n}".rstrip(".")}) for n in range(4)]
    sheet.write_string(0, 0, f"Table {number}. {table.caption}", bold)
    column = 0
    for heading, width in table.spanners:
        sheet.write_string(1, column, heading, bold)
        column += width
    for column, heading in enumerate(table.headings):
        sheet.write_string(2, column, heading, book.add_format(sides[column] | _HEADING))
        longest = max(len(row[column]) for row in [table.headings, *table.rows])
        sheet.set_column(column, column, min(longest, 50) + 3)
    for row, cells in enumerate(table.rows, 3):
        for column, cell in enumerate(cells):
            if isinstance(cell, Number):
                sheet.write_number(row, column, cell.value, rounded[cell.digits])
            else:
                sheet.write_string(row, column, cell, plain[column])
    sheet.write_string(len(table.rows) + 4, 0, table.note)
    sheet.freeze_panes(3, 0)
