"""`read_responses`: from a file as it was saved to a table that the fits take."""

from collections.abc import Hashable
from dataclasses import field
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list, option_group, takes
from pyirt_bridge.data import keys, remarks, sequences
from pyirt_bridge.data.cells import (
    NOT_PRESENTED,
    Cell,
    Column,
    NoAnswers,
    blanked,
    cell,
    is_na_word,
    recode,
    text,
    typed,
)
from pyirt_bridge.data.formats import read_table
from pyirt_bridge.data.formats.table import Table
from pyirt_bridge.data.labels import doubtful_labels
from pyirt_bridge.data.layout import Remarks, index_by, widen
from pyirt_bridge.data.names import select

_ROWS_TO_TELL_A_HEADER = 20


@option_group
class ReadingOptions:
    source: Any = field(kw_only=False)
    id: Hashable | None = None
    long: Any = None
    sequence: Hashable | None = None
    items: Any = None
    not_items: Any = None
    key: Any = None
    missing: Any = None
    not_presented: Any = None
    missing_labels: Any = None
    keep_labels: Any = None
    sheet: str | None = None
    encoding: str | None = None


@takes(ReadingOptions)
def read_responses(options: ReadingOptions) -> pd.DataFrame:
    """Read CSV, TSV, Excel, SPSS, Stata, Parquet or RDS, or take a table in memory.

    `id` names the column that identifies people, and `long` the columns (person, item, response)
    of long format. `sequence` names that table's trial number or time; each person's order then
    goes into the column "item_sequence". `key` scores raw choices. `missing` codes become blanks
    and `not_presented` codes the text "not presented", in the columns that `items` and `not_items`
    pick by name or pattern. No column is dropped for that. docs/data.md describes every option.
    """
    table = read_table(options.source, options.sheet, options.encoding)
    return prepare_responses(table, options)[0]


def prepare_responses(table: Table, options: ReadingOptions) -> tuple[pd.DataFrame, list[Hashable]]:
    """A row for each person, and the columns that may be items."""
    items, not_items, key = options.items, options.not_items, options.key
    candidates, from_long = _arrange(table, options.id, options.long, sequence := options.sequence)
    columns = list(table.cells.columns)
    others = select("column", not_items, [*columns, *from_long.get("left_out", ())])
    if items is not None:
        candidates = select("item", items, candidates)
    chosen = [name for name in candidates if name not in others]
    resorted = sequence is not None and from_long[sequences.REMARK] and as_list(items) != chosen
    answer_key = {} if key is None else keys.checked_key(key, chosen, in_order=not resorted)
    # Until told which columns are items, a column of groups looks like one.
    told = not (items is None and not_items is None and options.long is None)
    certain = set(chosen if told else answer_key)
    coding = options.missing is not None or options.not_presented is not None

    no_answers = NoAnswers(options.missing, options.not_presented)
    unknown = {cell(label) for label in as_list(options.missing_labels)}
    data, doubts, recoded = {}, {}, {}
    for name in columns:
        if name in certain:
            data[name] = _answers(table, name, no_answers)
            continue
        data[name] = _labels(table, name, unknown, may_be_item=not told)
        labelled = name in table.value_labels and data[name].dtype == "category"
        if coding and not told and not labelled:
            answers, codes = _possible_answers(table, name, no_answers)
            if codes:
                data[name] = answers
                recoded[str(name)] = sorted(text(one) for one in codes if not is_na_word(one))
        if table.is_file and (words := doubtful_labels(data[name], options.keep_labels)):
            doubts[str(name)] = words
    frame = pd.DataFrame(data, index=table.cells.index)
    _require_one_header(frame[chosen], table)
    notes = [*table.notes, *keys.score(frame, answer_key)]
    remarks.attach(frame, notes, **from_long, doubtful=doubts, recoded=recoded)
    return frame, chosen


def _arrange(
    table: Table, id: Hashable | None, long: Any, sequence: Hashable | None
) -> tuple[list[Hashable], Remarks]:
    if long is not None:
        if id is not None:
            raise wrong("long", f"names the column of people already, so leave out {option('id')}.")
        return widen(table, long, sequence)
    if sequence is not None:
        raise wrong(
            "sequence", f"is for a table with a row for each answer, so it needs {option('long')}."
        )
    earlier = {sequences.REMARK: remarks.of_kind(table.cells, sequences.REMARK)}
    if id is not None:
        remedy = (
            "Give each person one row. With a row for each answer, name the columns of the "
            f"person, the item and the response in {option('long')}."
        )
        index_by(table, id, remedy)
    return [name for name in table.cells.columns if name != sequences.COLUMN], earlier


def _answers(table: Table, name: Hashable, no_answers: NoAnswers) -> Column:
    declared = table.declared_missing.get(name, set())
    return recode(table.cells[name], partial(_answer, no_answers, declared))


def _answer(no_answers: NoAnswers, declared: set[Cell], value: Any) -> Cell:
    found = no_answers.resolve(cell(value))
    return None if found in declared else found


def _possible_answers(
    table: Table, name: Hashable, no_answers: NoAnswers
) -> tuple[Column, set[Cell]]:
    """A column that may hold answers or labels, and the no-answer codes that were applied to it."""
    found = {cell(value) for value in table.cells[name].unique()}
    codes = set(filter(no_answers.names, found))
    rest = typed(blanked(table.cells[name], codes | table.declared_missing.get(name, set())))
    if pd.api.types.is_numeric_dtype(rest):
        unseen = {one for one in found if no_answers.resolve(one) == NOT_PRESENTED}
        return _answers(table, name, no_answers), codes | unseen

    def changed(value: Any) -> Cell:
        return no_answers.resolve(cell(value)) if cell(value) in codes else text(value) or None

    return recode(table.cells[name], changed), codes


def _labels(table: Table, name: Hashable, unknown: set[Cell], may_be_item: bool) -> Column:
    """A column as its file shows it: with value labels, unless these look like an item's."""
    values = blanked(table.column(name), unknown)
    labels = table.value_labels.get(name, {})
    shared = may_be_item and sum(labels == other for other in table.value_labels.values()) > 1
    used = {cell(value) for value in values.unique()} - {None} if labels else set()
    names = [label for code, label in labels.items() if code in used]
    if shared or not used or len(set(names)) < len(used):
        return values
    labelled = recode(values, lambda value: labels.get(cell(value)))
    return blanked(labelled.astype(pd.CategoricalDtype(names)), unknown)


def _require_one_header(answers: pd.DataFrame, table: Table) -> None:
    """Refuse a first row of question texts or units, which a key would score as a person."""
    if not table.untyped or len(answers) < _ROWS_TO_TELL_A_HEADER:
        return
    alone = [
        first
        for _, column in answers.items()
        if isinstance(first := column.iloc[0], str)
        and first != NOT_PRESENTED
        and (column == first).sum() == 1
        and column.nunique() < len(column) / 2
    ]
    if 2 * len(alone) > answers.shape[1]:
        raise DataError(
            f"The first row of {table.name} below the header holds {listing(alone, 3)}, like no "
            "other. Delete it if it is a second header or units; if those mean no answer, put "
            f"them in {option('missing')}."
        )
