"""Getting to a row for each person: from an ID column, or from long format."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Ints
from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list
from pyirt_bridge.data import sequences
from pyirt_bridge.data.cells import NOT_PRESENTED, Column, distinct, text
from pyirt_bridge.data.formats.table import Table
from pyirt_bridge.data.names import find, natural

type Remarks = dict[str, dict[str, str]]


def index_by(table: Table, column: Any, remedy: str) -> None:
    """Make a column the index. It must name each row, once."""
    if column not in table.cells.index.names:
        name = find("column", column, table.cells.columns)
        labels = pd.Index(_complete(table, name), name=name)
        table.cells = table.cells.drop(columns=[name]).set_axis(labels)
    index = table.cells.index
    if index.has_duplicates:
        twice = listing(index[index.duplicated()].unique(), 3)
        raise DataError(f"{table.name} has more than one row for {twice}. {remedy}")


def widen(table: Table, long: Any, sequence: Hashable | None) -> tuple[list[Hashable], Remarks]:
    """Turn long format into wide. Return the items, and what an analysis may need to know."""
    if len(as_list(long)) != 3:
        raise wrong("long", "names three columns: the person, the item and the response.")
    if any(table.cells.index.names):
        table.cells = table.cells.reset_index()
    person, item, response = (find("column", name, table.cells.columns) for name in long)
    if len({person, item, response}) < 3:
        raise wrong("long", "names a column twice; give the person, the item and the response.")
    row, people = pd.factorize(_complete(table, person))
    place, items = _item_names(table, item)
    for k in np.flatnonzero(pd.Index(row * len(items) + place).duplicated())[:1].tolist():
        who, which = people[int(row[k])], items[int(place[k])]
        raise DataError(
            f"{table.name} has more than one row for person {listing([who])} and item "
            f"{listing([which])}. Keep one attempt, or give each occasion its own ID."
        )
    others = table.cells.columns.drop([person, item, response])
    if sequence is not None:
        sequence = find(f"column for {option('sequence')}", sequence, others)
        others = others.drop([sequence])
    columns, left_out = _person_columns(table, list(others), row, people)
    if sequence is None:
        varying: list[Hashable] = [name for name in others if name not in columns]
        doubt = _doubt_about_order(table, varying, row, place)
        table.notes += [
            f"{why} The columns stand in order of first appearance." for why in doubt.values()
        ]
    else:
        rows, doubt = sequences.by_time(row, _complete(table, sequence), sequence), {}
        own = np.split(np.array(items, object)[place[rows]], np.bincount(row).cumsum()[:-1])
        columns[sequences.COLUMN] = sequences.encode(own)
        if kind := sequences.disagreement(row[rows], place[rows]):
            doubt = {kind: f"The column {sequences.COLUMN!r} has been dropped."}
            order = sorted(range(len(items)), key=lambda j: natural(items[j]))
            place, items = np.argsort(order)[place], [items[j] for j in order]
    if clash := [name for name in items if name in columns]:
        raise DataError(f"{listing(clash)} is both an item and a column; rename the column.")
    codes, answers = distinct(table.cells[response])
    grid = np.full((len(items), len(people)), len(answers))
    grid[place, row] = codes
    columns |= dict(zip(items, np.array([*answers, NOT_PRESENTED], object)[grid], strict=True))
    table.cells = pd.DataFrame(columns, index=people.rename(person))
    table.declared_missing |= dict.fromkeys(items, table.declared_missing.get(response, set()))
    return items, {"left_out": left_out, sequences.REMARK: doubt}


def _doubt_about_order(
    table: Table, varying: list[Hashable], person: Ints, item: Ints
) -> dict[str, str]:
    """What suggests that the order of first appearance is not one in which all had the items."""
    rows = np.argsort(person, kind="stable")
    kind = sequences.disagreement(person[rows], item[rows])
    if kind == sequences.PEOPLE_DIFFER:
        return {kind: f"{table.name}: people's rows list the items in different orders."}
    for name in varying:
        if sequences.contradicts_rows(person, table.column(name), name):
            why = f"{table.name}: column {listing([name])} suggests another order than the rows'."
            return {sequences.PEOPLE_DIFFER: why}
    why = f"{table.name}: the items first appear in another order than people's rows list them."
    return {kind: why} if kind else {}


def _item_names(table: Table, column: Hashable) -> tuple[Any, list[Hashable]]:
    place, codes = pd.factorize(_complete(table, column))
    labels = table.value_labels.get(column, {})
    items: list[Hashable] = [labels.get(code, code) for code in codes.tolist()]
    if len({text(name).casefold() for name in items}) < len(items):
        alike = pd.Index(items)[pd.Index(map(text, items)).str.casefold().duplicated(keep=False)]
        raise DataError(f"The items {listing(alike)} differ only in case or spaces; mend them.")
    return place, items


def _person_columns(
    table: Table, names: list[Hashable], row: Any, people: pd.Index[Any]
) -> tuple[dict[Hashable, Any], dict[str, str]]:
    """The columns that have one value for each person, and what is wrong with the others."""
    kept, left_out = {}, {}
    for name in names:
        by_person = table.column(name).groupby(row)
        if (varies := by_person.nunique() > 1).any():
            left_out[str(name)] = (
                f"Column {listing([name])} has more than one value for person "
                f"{listing([people[int(varies.argmax())]])}. Correct it, or give each occasion "
                "its own ID."
            )
        else:
            kept[name] = by_person.first().array
    if left_out:
        table.notes.append(
            f"{table.name}: the column(s) {listing(left_out)} vary within a person, and were left "
            "out."
        )
    return kept, left_out


def _complete(table: Table, name: Hashable) -> Column:
    values = table.column(name)
    for k in np.flatnonzero(values.isna() | values.isin([""]))[:1].tolist():
        raise DataError(
            f"{table.name} has no {listing([name])} in row {k + 1} below the header. Fill it in, "
            "or delete the row if it holds units, totals or a remark."
        )
    return values
