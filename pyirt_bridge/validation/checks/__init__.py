"""The checks on which the package's claims rest, in three kinds that are kept apart."""

from collections.abc import Callable, Iterator

from pyirt_bridge.core.errors import PyirtError
from pyirt_bridge.validation.checks import (
    matrices_arithmetic,
    practice_arithmetic,
    recovered,
    reproduced,
)
from pyirt_bridge.validation.checks.verdicts import Verdict, judge

type Checks = Callable[[], Iterator[Verdict]]

KINDS: dict[str, tuple[str, list[Checks]]] = {
    "reproduced": (
        "Reproduced from real responses",
        [reproduced.lsat7, reproduced.lsat6, reproduced.verbal_aggression],
    ),
    "arithmetic": (
        "The two papers' own arithmetic (their responses are not public)",
        [matrices_arithmetic.matrices_paper, practice_arithmetic.practice_paper],
    ),
    "recovered": (
        "Recovered from data simulated at the published values",
        [recovered.simulated_matrices, recovered.simulated_art],
    ),
}


def verdicts(kind: str) -> Iterator[Verdict]:
    """Run one kind. Checks that cannot run have failed, and the others go on."""
    for checks in KINDS[kind][1]:
        try:
            yield from checks()
        except PyirtError as error:
            yield judge(checks.__name__.replace("_", " "), False, f"Could not run: {error}")
