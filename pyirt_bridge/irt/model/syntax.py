"""Reading mirt's model syntax, with the user's own names for items and groups."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import choice
from pyirt_bridge.data.cells import cell, text
from pyirt_bridge.data.names import find, select
from pyirt_bridge.irt.answers.sample import Sample
from pyirt_bridge.irt.model.structure import Members, Statement, Structure

_VALUES = {"CONSTRAIN": 0, "CONSTRAINB": 0, "FIXED": 0, "FREE": 0, "START": 1, "PRIOR": 3}
_LEFT_TO_MIRT = ("LBOUND", "UBOUND", "NEXPLORE")
_KEYWORDS = (*_VALUES, "COV", "MEAN", *_LEFT_TO_MIRT)
_PARAMETER = re.compile(r"a\d+|d\d*|[guc]|b\d+|ak\d+|(MEAN|COV)_\d+")
_BRACKETS = re.compile(r"\(([^()]*)\)")


def parse_syntax(syntax: object, sample: Sample, testlets: Members) -> Structure:
    lines = list(_lines(syntax))
    factors: Members = {}
    for name, groups, body in lines:
        if name in _LEFT_TO_MIRT or "*" in name or (groups and name not in _VALUES):
            written = f"{name}{f' [{groups}]' * bool(groups)}"
            raise wrong("syntax", f"cannot hold {written} here. pb.mirt takes all of mirt's.")
        if name not in _KEYWORDS and ("(" in body or name.upper() in _KEYWORDS):
            choice("keyword", name, _KEYWORDS, "syntax")
        if name in factors:
            raise wrong("syntax", f"defines the factor {listing([name])} twice; keep one line.")
        if name not in _KEYWORDS:
            factors[name] = tuple(dict.fromkeys(_items(body.split(","), sample.items)))
    if not factors:
        raise wrong("syntax", 'defines no factor. Begin with a line such as "F = q1-q5".')
    labels = [*factors, *testlets]
    pairs: set[tuple[int, int]] = set()
    statements: list[Statement] = []
    for name, groups, body in lines:
        if name == "COV":
            for product in body.split(","):
                found = sorted(_factor(one, labels) for one in product.split("*"))
                pairs |= {(g, f) for f, g in combinations(found, 2)}
        elif name == "MEAN":
            cells = tuple((None, f"MEAN_{_factor(one, labels) + 1}") for one in body.split(","))
            statements.append(Statement(keyword="FREE", groups=(), cells=cells))
        elif name in _VALUES:
            statements += _statements(name, groups, body, sample)
    if any(g >= len(factors) and f != g for g, f in pairs):
        raise wrong("syntax", "correlates a testlet, which must be independent of all else.")
    return Structure(
        factors=factors,
        testlets=testlets,
        covariances=tuple(sorted(pairs, key=lambda pair: pair[::-1])),
        statements=tuple(statements),
        syntax=str(syntax),
    )


def _lines(syntax: object) -> Iterator[tuple[str, str, str]]:
    """Name, groups and body. A line without "=" goes on from the one above."""
    if not isinstance(syntax, str):
        raise wrong("syntax", 'takes text, such as "F = q1-q5\\nCONSTRAIN = (q1-q5, a1)".')
    bare = re.sub(r"#.*", "", syntax).replace(";", "\n").strip()
    for line in re.split(r"\n(?=[^\n]*=)", bare):
        found = re.fullmatch(r"\s*([^=\[]+?)\s*(?:\[([^\]]*)\])?\s*=([^=]+)", line)
        if not found:
            raise wrong("syntax", f"has {line.strip()!r}, where NAME = ... belongs.")
        yield found[1], found[2] or "", " ".join(found[3].split())


def _factor(name: str, labels: list[Hashable]) -> int:
    return labels.index(find("factor", name.strip(), labels))


def _items(words: Sequence[str], items: Sequence[Hashable]) -> list[Hashable]:
    """Names, numbers from 1, wildcards, and ranges of names or numbers. A name comes first."""
    named = {str(j): item for j, item in enumerate(items, 1)}
    named |= {text(item): item for item in items}
    found = []
    for word in map(str.strip, words):
        ends = [(word[:at].strip(), word[at + 1 :].strip()) for at in range(len(word))]
        ranges = [e for at, e in enumerate(ends) if word[at] == "-" and set(e) <= set(named)]
        if word in named:
            found.append(named[word])
        elif ranges:
            first, last = sorted(items.index(named[end]) for end in ranges[0])
            found += items[first : last + 1]
        else:
            found += select("item", word, items)
    return found


def _statements(keyword: str, groups: str, body: str, sample: Sample) -> Iterator[Statement]:
    if _BRACKETS.sub("", body).strip(" ,"):
        raise wrong("syntax", f"needs brackets after {keyword}, as in (q1-q5, a1), not {body!r}.")
    if keyword == "CONSTRAINB" and len(sample.groups) < 2:
        raise wrong("syntax", f"has CONSTRAINB, which needs {option('group')}.")
    chosen = tuple(find("group", one.strip(), sample.groups) for one in groups.split(",") if one)
    for bracket in _BRACKETS.findall(body):
        words = [word.strip() for word in bracket.split(",")]
        end = len(words) - _VALUES[keyword]
        start = max(end - 1, 0)
        # Only CONSTRAIN takes several parameters. An item may have a parameter's name.
        while keyword == "CONSTRAIN" and start > 1 and _is_parameter(words[start - 1], sample):
            start -= 1
        names, values = words[start:end], [cell(word) for word in words[end:]]
        numbers = values[keyword == "PRIOR" :]
        if not (start and _PARAMETER.fullmatch(names[-1])) or {*map(type, numbers)} - {float}:
            raise _unreadable(keyword, bracket)
        items = [None] if words[:start] == ["GROUP"] else _items(words[:start], sample.items)
        if len(items) != len(names) and min(len(items), len(names)) > 1:
            raise _unreadable(keyword, bracket)
        size = max(len(items), len(names))
        if keyword == "CONSTRAIN" and size < 2:
            raise _unreadable(keyword, bracket)
        cells = tuple((items[k % len(items)], names[k % len(names)]) for k in range(size))
        yield Statement(keyword=keyword, groups=chosen, cells=cells, values=tuple(values))


def _is_parameter(word: str, sample: Sample) -> bool:
    if not _PARAMETER.fullmatch(word):
        return False
    if word in map(text, sample.items):
        raise wrong(
            "syntax", f"cannot tell the item {word!r} from mirt's parameter; use its number."
        )
    return True


def _unreadable(keyword: str, bracket: str) -> DataError:
    rest = {"START": ", 1.0", "PRIOR": ", lnorm, 0, 0.5"}.get(keyword, "")
    return wrong("syntax", f"has {keyword} = ({bracket}). Write it as in (q1-q5, a1{rest}).")
