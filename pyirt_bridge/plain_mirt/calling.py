"""One call of one of mirt's functions."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import RError, RWarning, warn
from pyirt_bridge.core.options import call_text
from pyirt_bridge.core.result import Record
from pyirt_bridge.engines.tasks import r_task, run
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.plain_mirt import roles, seeds
from pyirt_bridge.plain_mirt.arguments import bind, method_for, require_known_labels
from pyirt_bridge.plain_mirt.catalogue import Entry, python_name
from pyirt_bridge.plain_mirt.expressions import Step, for_r
from pyirt_bridge.plain_mirt.receiving import Receiver
from pyirt_bridge.plain_mirt.sending import Sender


def call(entry: Entry, args: tuple[Any, ...], options: Mapping[str, Any]) -> Any:
    given = dict(options)
    seed = seeds.checked(given.pop("seed", None))
    method = method_for(entry, args, given)
    bound = seeds.seeded(entry.name, method, bind(entry, method, args, given), seed)
    sender = Sender(_with_item_types(bound))
    require_known_labels(bound, sender.labels, sender.items)
    seed = seeds.own_seed(entry.name, bound) if seed is None else seed
    step = Step(
        function=entry.name,
        arguments=tuple(
            ("" if key.startswith("..") else key, x) for key, x in sender.nodes.items()
        ),
        seed=seeds.MIRT_SEED if seed is None else seed,
    )
    outcome, notes = _perform(step, sender)
    if outcome["drew"][0] and seed is None:
        seed = step.seed
        warn([seeds.UNSEEDED])
    if bound.get("verbose") and outcome["printed"]:
        print(sender.labels.restored_in("\n".join(outcome["printed"])))
    record = Record(
        settings={"as_published": True},
        versions=versions(),
        seed=seed,
        notes=notes,
        call=call_text(python_name(entry.name), args, options),
    )
    people = _with_a_group(sender.people, bound.get("group"))
    receiver = Receiver(step, record, sender.labels, sender.items, people, outcome.get("picture"))
    result = receiver.result(outcome["value"])
    return _indexed(result, people) if _has_a_row_a_person(entry.name, bound) else result


def _perform(step: Step, sender: Sender) -> tuple[dict[str, Any], tuple[str, ...]]:
    """mirt reports much in messages, such as recoded categories, so those become warnings too."""
    name, restored = python_name(step.function), sender.labels.restored_in
    task = r_task(
        "call_mirt",
        name=step.function,
        arguments=for_r(step.arguments),
        models=sender.models,
        labels=sender.labels.shown(),
        seed=step.seed,
    )
    [outcome] = run([task], label=name)
    notes = dict.fromkeys(" ".join(restored(x).split()) for x in outcome["notes"] if x.strip())
    warn(notes, RWarning)
    if "failure" in outcome:
        raise RError(f"mirt's {name}() failed: {restored(outcome['failure'][0])}")
    return outcome, tuple(notes)


def _with_item_types(bound: dict[str, Any]) -> dict[str, Any]:
    """Given a table as `pars`, mirt reads the item types from its attributes, which pandas may
    have dropped."""
    pars, types = bound.get("pars"), bound.get("itemtype")
    if not isinstance(pars, pd.DataFrame) or types is None:
        return bound
    pars = pars.copy()
    pars.attrs.setdefault("itemtype", types)
    return bound | {"pars": pars}


def _with_a_group(people: pd.Index[Any] | None, group: Any) -> pd.Index[Any] | None:
    """mirt leaves out the others."""
    if people is None or not pd.api.types.is_list_like(group) or len(group) != len(people):
        return people
    return people[pd.notna(pd.Series(group)).to_numpy()]


def _has_a_row_a_person(function: str, bound: Mapping[str, Any]) -> bool:
    if function == "extract.mirt":
        return bound.get("what") in ("data", "group", "covdata", "survey.weights")
    by_pattern = bound.get("full.scores") is False and bound.get("response.pattern") is None
    return function in roles.ROW_A_PERSON and not by_pattern


def _indexed(result: Any, people: pd.Index[Any] | None) -> Any:
    if isinstance(result, list):
        return [_indexed(part, people) for part in result]
    is_table = isinstance(result, pd.DataFrame | pd.Series)
    fits = is_table and people is not None and len(result) == len(people)
    return result.set_axis(people) if fits else result
