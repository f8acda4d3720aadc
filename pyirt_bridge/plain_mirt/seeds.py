"""Making a call's random numbers depend on its seed alone."""

from collections.abc import Mapping
from typing import Any

from pyirt_bridge.core.errors import option, wrong
from pyirt_bridge.core.options import whole_number
from pyirt_bridge.plain_mirt.catalogue import Method

MIRT_SEED = 12345
"""What mirt's stochastic estimators set, and so the seed of any call that is given none."""
_LARGEST = 2**31 - 1
UNSEEDED = (
    f"This call drew random numbers from the default seed, {MIRT_SEED}, and so draws the same ones "
    f"each time. Pass {option('seed')} to choose them."
)


def checked(seed: object) -> int | None:
    if seed is not None and whole_number("seed", seed, 0) > _LARGEST:
        raise wrong("seed", f"must be at most {_LARGEST}, the largest that R takes.")
    return None if seed is None else whole_number("seed", seed, 0)


def seeded(
    function: str, method: Method, bound: dict[str, Any], seed: int | None
) -> dict[str, Any]:
    """The arguments, with the seed where a stochastic fit looks for it."""
    technical = bound.get("technical") or method.technical
    if seed is not None and "set.seed" in technical:
        raise wrong("seed", "and set_seed in technical= say the same thing. Give one of them.")
    if not _is_stochastic_fit(function, bound):
        return bound
    if bound.get("nruns", 1) != 1:
        raise wrong(
            "nruns",
            "cannot be repeated with a stochastic method, since mirt seeds the later runs from the "
            f"clock. Make a call for each run, with {option('GenRandomPars', True)} and its own "
            f"{option('seed')}.",
        )
    if seed is None or "technical" not in method.accepted:
        return bound
    return bound | {"technical": technical | {"set.seed": seed}}


def own_seed(function: str, bound: Mapping[str, Any]) -> int | None:
    """The one that mirt sets for itself."""
    usual = _is_stochastic_fit(function, bound) and not bound.get("GenRandomPars")
    found: int | None = (bound.get("technical") or {}).get("set.seed", MIRT_SEED if usual else None)
    return found


def _is_stochastic_fit(function: str, bound: Mapping[str, Any]) -> bool:
    """Such a fit sets R's seed as it starts, and from the clock as it ends."""
    method, errors = str(bound.get("method")), str(bound.get("SE.type"))
    return function == "mixedmirt" or method in ("MHRM", "SEM") or errors == "MHRM"
