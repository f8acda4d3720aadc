"""Arithmetic on printed numbers, with their rounding carried through."""

import itertools
from collections.abc import Callable, Mapping

from pyirt_bridge.validation.checks.verdicts import Verdict, judge
from pyirt_bridge.validation.printed import read_cell
from pyirt_bridge.validation.source import pasted

type Span = tuple[float, float]
type Comparisons = Mapping[str, tuple[Span, Span]]
"""By name, what a number can be according to two parts of a paper."""


def rows(table: str) -> list[dict[str, str]]:
    return [
        {str(k): str(x).strip() for k, x in row.items()} for row in pasted(table).to_dict("records")
    ]


def span(text: str, role: str = "value") -> Span:
    """What a printed number may have been before it was rounded."""
    numbers = read_cell(text)
    if not numbers:
        raise ValueError(f"{text!r} is not a number.")
    number = numbers[role]
    return number.value - number.rounding, number.value + number.rounding


def middle(limits: Span) -> float:
    return sum(limits) / 2


def carry(function: Callable[..., float], *inputs: Span) -> Span:
    """The range of a function that is monotone in each of its inputs."""
    values = [function(*corner) for corner in itertools.product(*inputs)]
    return min(values), max(values)


def misses(comparisons: Comparisons) -> list[str]:
    noise = 1e-9  # so that spans which only touch do meet in floating point
    return [
        name
        for name, (one, other) in comparisons.items()
        if not (one[0] <= other[1] + noise and other[0] <= one[1] + noise)
    ]


def consistent(check: str, comparisons: Comparisons) -> Verdict:
    missed = misses(comparisons)
    detail = f"{len(comparisons) - len(missed)} of {len(comparisons)} within rounding"
    return judge(check, comparisons and not missed, "; not ".join([detail, *missed]))
