"""Finding labels as people type them: in another file, in an option, or by pattern."""

import fnmatch
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.options import as_list, choice, positions, unknown
from pyirt_bridge.data.cells import text

_DIGITS = re.compile(r"0*(\d+)(?:\.0+)?")
_WORDS_IN_ORDER = 6  # by chance in 1 test of 720


def align(labels: Iterable[Any], known: Iterable[Any]) -> list[Any]:
    """Each label as `known` spells it; unchanged where it has no single counterpart there.

    1, 1.0 and "1" are one label. Case and leading zeros, which a spreadsheet drops, count only
    where they tell two labels apart.
    """
    labels, known = list(labels), list(known)
    exact = _by_spelling(known, list(map(text, known)))
    loose = _by_spelling(known, list(map(_loosely, known)))
    rivals = Counter(map(_loosely, set(map(text, labels))))

    def find(label: Any) -> Any:
        if (written := text(label)) in exact:
            return exact[written]
        return loose.get(key, label) if rivals[key := _loosely(label)] == 1 else label

    return [find(label) for label in labels]


def find(kind: str, label: Any, known: Iterable[Hashable]) -> Hashable:
    """The one of `known` that `label` means."""
    known = list(known)
    found: Hashable = choice(kind, align([label], known)[0], known)
    return found


def select(kind: str, patterns: Any, known: Iterable[Hashable]) -> list[Hashable]:
    """The labels that names, wildcards ("q*") and ranges ("q1:q20") pick, in the order given."""
    known = list(known)
    picked = [label for one in as_list(patterns) for label in _matches(kind, one, known)]
    return list(dict.fromkeys(picked))


def is_pattern(written: str) -> bool:
    return any(mark in written for mark in "*?[:")


def item_positions(patterns: Any, items: Iterable[Hashable]) -> list[int]:
    """Where the items that `select` picks stand. Patterns may overlap, but no name may repeat."""
    items = list(items)
    positions("item", [one for one in as_list(patterns) if one in items], items)
    return [items.index(item) for item in select("item", patterns, items)]


def by_label[T](name: str, values: Mapping[Any, T], items: Iterable[Hashable]) -> dict[Hashable, T]:
    """An option's values by item, from keys that may be patterns."""
    found: dict[Hashable, T] = {}
    for pattern, value in values.items():
        for item in select("item", [pattern], items):
            if found.setdefault(item, value) != value:
                raise wrong(name, f"gives {listing([item])} two different values; keep one.")
    return found


def named_sets(
    name: str, given: Any, items: Iterable[Hashable]
) -> dict[Hashable, tuple[Hashable, ...]]:
    """An option such as `{"N": "N*", "E": ["E1", "E2"]}`, with each set in the items' order."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not given:
        raise wrong(name, 'takes a dict of names and their items, as in {"A": "a1:a4", "B": "b*"}.')
    chosen = {key: select("item", patterns, items) for key, patterns in given.items()}
    if empty := [key for key, own in chosen.items() if not own]:
        raise wrong(name, f"gives {listing(empty)} no item; name some, or leave it out.")
    return {key: tuple(item for item in items if item in own) for key, own in chosen.items()}


def natural(label: object) -> list[Any]:
    """A key that sorts "2" before "10"."""
    if isinstance(label, int | float):
        return ["", label]
    parts = re.split(r"(\d+)", str(label).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def sorted_as_text(labels: Sequence[Hashable]) -> bool:
    """Whether the alphabet made this order: q1, q10, q2, or many words from A to Z."""
    names = list(map(text, labels))
    if names not in (sorted(names), sorted(names, key=str.casefold)):
        return False
    words = all(len(name) > 2 and not re.search(r"\d", name) for name in names)
    stems = len({name[:2].casefold() for name in names})
    by_number = sorted(names, key=natural) != sorted(names, key=str.casefold)
    return by_number or (words and stems >= _WORDS_IN_ORDER)


def differ_only_in_numbers(labels: Sequence[Hashable]) -> bool:
    return len(set(map(_stem, labels))) == 1


def numbered(labels: Sequence[Hashable]) -> bool:
    """Whether they run as q1, q2, q10 do, so that their order speaks for itself."""
    names = list(map(text, labels))
    return differ_only_in_numbers(names) and names == sorted(names, key=natural)


def _matches(kind: str, pattern: Any, known: list[Hashable]) -> list[Hashable]:
    if isinstance(pattern, str | tuple) and pattern in known:
        return [pattern]
    if (label := align([pattern], known)[0]) in known:
        return [label]
    written = text(pattern)
    if written.count(":") == 1:
        first, last = (known.index(find(kind, end, known)) for end in written.split(":"))
        if first > last:
            raise DataError(f"The range {listing([written])} runs backwards; swap its ends.")
        return known[first : last + 1]
    wildcard = written.casefold()
    if found := [one for one in known if fnmatch.fnmatchcase(text(one).casefold(), wildcard)]:
        # "E*" takes e3 beside E1 and E2, but not education.
        exact = {_stem(one) for one in found if fnmatch.fnmatchcase(text(one), written)}
        return [one for one in found if _stem(one) in exact] or found
    raise unknown(kind, pattern, known)


def _stem(label: Hashable) -> str:
    return re.sub(r"\d+", "", text(label)).casefold()


def _loosely(label: Any) -> str:
    written = text(label).casefold()
    return digits[1] if (digits := _DIGITS.fullmatch(written)) else written


def _by_spelling(labels: list[Any], spellings: list[str]) -> dict[str, Any]:
    counts = Counter(spellings)
    return {key: label for key, label in zip(spellings, labels, strict=True) if counts[key] == 1}
