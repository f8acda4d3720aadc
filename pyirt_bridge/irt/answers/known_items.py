"""Reading item parameters from a table like `fit.items()`, to fix them or to simulate from them."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.data.responses import Responses
from pyirt_bridge.irt.answers.categories import as_text, from_text
from pyirt_bridge.irt.answers.sample import Categories, Sample
from pyirt_bridge.irt.items.item_types import GUESSING, ITEM_TYPES, SLOPES, our_name
from pyirt_bridge.irt.items.parameters import ParameterTable


def parameters_by_item(table: pd.DataFrame, source: str) -> dict[Hashable, dict[str, float]]:
    """Each item's values by parameter name. Rows may repeat, as long as they agree."""
    if not (isinstance(table, pd.DataFrame) and {"item", "parameter", "estimate"} <= set(table)):
        raise wrong(
            source, "takes a table like fit.items(), with the columns item, parameter, estimate."
        )
    if table["parameter"].isin(["discrimination", "difficulty"]).any():
        raise wrong(source, "takes slopes and intercepts: use fit.items() in its usual form.")
    found: dict[Hashable, dict[str, float]] = {}
    for item, name, value in table[["item", "parameter", "estimate"]].itertuples(index=False):
        if not isinstance(value, int | float) or not np.isfinite(value):
            raise wrong(source, f"has no number for the {name} of item {listing([item])}.")
        if found.setdefault(item, {}).setdefault(name, float(value)) != value:
            twice = f"has more than one {name} for item {listing([item])}."
            raise wrong(source, f"{twice} Select the rows of one group, or leave that item out.")
    return found


class Bank:
    """The `fixed=` option. It applies to the items that the table and the data share."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._values = parameters_by_item(table, "fixed")
        self._types, self._categories = (
            dict(table[["item", name]].dropna().to_numpy().tolist()) if name in table else {}
            for name in ("item_type", "categories")
        )
        rows = table.reindex(columns=["item", "parameter", "factor"]).dropna()
        self._factors = {(item, kind): factor for item, kind, factor in rows.to_numpy().tolist()}

    def knows(self, item: Hashable) -> bool:
        """Whether the table has the item's categories."""
        return item in self._categories

    def categories_for(
        self, responses: Responses, types: Sequence[str]
    ) -> dict[Hashable, Categories]:
        """The ordinal items' categories, which must hold every answer."""
        self._require_same_names(responses.items)
        seen = {
            item: np.unique(column[~np.isnan(column)])
            for item, kind, column in zip(responses.items, types, responses.values.T, strict=True)
            if ITEM_TYPES[kind].ordinal
        }
        found = {}
        for item, codes in seen.items():
            if item in self._categories:
                found[item] = from_text(self._categories[item], item)
                if strange := set(codes).difference(*found[item]):
                    raise DataError(
                        f"Item {listing([item])} holds {min(strange):g}, and its categories in "
                        f"{option('fixed')} are {as_text(found[item])}. Recode it to those, "
                        f"declare a code for no answer with {option('missing')}, or leave the item "
                        f"out of {option('fixed')}."
                    )
            elif item in self._values and len(codes) < max(map(len, seen.values())):
                raise DataError(
                    f"Item {listing([item])} shows fewer categories here than other items do, and "
                    f"{option('fixed')} does not say which its intercepts belong to. Use an "
                    "earlier fit's items(), or add a column categories that holds codes such as "
                    '"1|2|3|4".'
                )
        return found

    def _require_same_names(self, items: Sequence[Hashable]) -> None:
        unused = {_loosely(item): item for item in self._values if item not in items}
        near = [item for item in items if item not in self._values and _loosely(item) in unused]
        if near:
            raise DataError(
                f"The data's {listing(near)} and {option('fixed')}'s "
                f"{listing(unused[_loosely(item)] for item in near)} differ only in how they are "
                "written. Give common items the same names, and others clearly different ones."
            )
        if not set(items) & set(self._values):
            raise DataError(
                f"No item of {option('fixed')} ({listing(self._values)}) is among the data's "
                f"({listing(items)}). Common items need the same names."
            )

    def values_for(self, sample: Sample, table: ParameterTable) -> dict[int, dict[str, float]]:
        """By item position and mirt's parameter name."""
        fixed = {}
        for j, (item, item_type) in enumerate(zip(sample.items, sample.item_types, strict=True)):
            if (known := self._values.get(item)) is None:
                continue
            rows = table[table.where(group=0, item=j)]
            ours = map(our_name, rows.kind.tolist(), rows.category, strict=True)
            names = dict(zip(ours, rows.name.tolist(), strict=True))
            if (
                sorted(known) != sorted(names)
                or len(names) < len(rows.name)
                or self._types.get(item, item_type) != item_type
            ):
                raise DataError(
                    f"Item {listing([item])} is a {item_type} item with {listing(names)} here, but "
                    f"{option('fixed')} has it as {self._types.get(item, 'one')} with "
                    f"{listing(known)}. Give it the same {option('model')} and categories, or "
                    f"leave it out of {option('fixed')}."
                )
            fixed[j] = {names[name]: value for name, value in known.items()}
            stated = rows.value[(rows.kind == GUESSING) & ~rows.free]
            if len(stated) and not np.allclose(stated, known[GUESSING]):
                raise wrong(
                    "guessing", f"and {option('fixed')} differ on {listing([item])}; keep one."
                )
        self._require_same_factors(sample, table[table.where(group=0, kind=SLOPES)])
        return fixed

    def _require_same_factors(self, sample: Sample, slopes: ParameterTable) -> None:
        """Their names may differ, but not which items share one."""
        keys = zip((sample.items[j] for j in slopes.item), slopes.kind.tolist(), strict=True)
        pairs = {
            (self._factors[key], f)
            for key, f in zip(keys, slopes.factor, strict=True)
            if key in self._factors
        }
        theirs, ours = ({pair[side] for pair in pairs} for side in (0, 1))
        if not len(pairs) == len(theirs) == len(ours):
            raise wrong(
                "fixed",
                f"has its items on the factors {listing(sorted(theirs, key=str))}, and this model "
                f"groups them otherwise. Give it the same {option('factors')} and "
                f"{option('testlets')}.",
            )


def _loosely(label: Hashable) -> str:
    return "".join(str(label).split()).casefold()
