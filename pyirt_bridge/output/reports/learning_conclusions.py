"""What a learning study's report concludes."""

from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from pyirt_bridge.learning.comparison import is_clear, tells_apart
from pyirt_bridge.learning.fit import LearningFit, specification_of
from pyirt_bridge.output.reports.contents import in_words, p_equals
from pyirt_bridge.output.reports.table import number, records
from pyirt_bridge.studies.learning import LearningStudy, best_with_practice, explanation, ranked

_MODELS = {
    "LLTM": "no practice effects",
    "RWLLTM": "no practice effects, and difficulties that vary by person",
    "OSLM": "the same practice effects for everyone",
    "RWOSLM": "practice effects that vary by person",
}


def rows_of(study: LearningStudy, name: str, fit: LearningFit) -> pd.DataFrame:
    table = study.tables[name]
    return table[table["model"] == fit.model]


def conclusions(study: LearningStudy) -> Iterator[str]:
    best, practised = ranked(study)[0], best_with_practice(study)
    if not best.converged:
        yield "No model converged, so there is no conclusion. Sample for longer, and look again."
        return
    yield " ".join(_ranking(study, best))
    yield explanation(study)
    varying = list(specification_of(best).design.components)
    if practised and not practised.converged:
        yield "No model with practice converged, so nothing is concluded about practice."
    elif practised:
        yield " ".join(_practice(rows_of(study, "practice_effects", practised), practised))
        shares = rows_of(study, "learners", best)
        if not specification_of(best).as_published:
            tests = study.tables["individual_differences"]
            varying = tests["component"][tests["supported"] & tests["converged"]].tolist()
            yield _differences(tests)
            # The best model need not be one in which these effects vary.
            shares = pd.concat(rows_of(study, "learners", fit) for fit in ranked(study))
            shares = shares[shares["converged"]].drop_duplicates("component")
        yield from _shares(shares[shares["component"].isin(varying)])
    if len(correlations := rows_of(study, "correlations", best)):
        yield " ".join(_measures(correlations, varying))


def described(fit: LearningFit) -> str:
    specification = specification_of(fit)
    meaning = _MODELS[specification.kind]
    if fit.model != specification.kind:
        meaning += f" for {in_words(specification.random_components)} only"
    return f"{fit.model} ({meaning})"


def _ranking(study: LearningStudy, fit: LearningFit) -> Iterator[str]:
    comparison = study.tables["comparison"]
    others = comparison[comparison["converged"] & (comparison["model"] != fit.model)]
    if others.empty:
        state = "was fitted" if len(comparison) == 1 else "converged"
        yield f"Only the {described(fit)} {state}, so no models are compared."
        return
    among = "Of the models" + ("" if comparison["converged"].all() else " that converged")
    yield f"{among}, the {described(fit)} predicts best by LOO."
    top = comparison.sort_values("elpd_loo")["model"].iloc[-1]
    if top != fit.model:
        # Every standard error of a difference is against the top model.
        yield f"The {top} scores higher but did NOT converge, so the ranking is provisional."
        return
    second = records(others.sort_values("elpd_loo"))[-1]
    lead, error = -second["elpd_diff"], second["se_diff"]
    verdict = "a clear difference" if is_clear(lead, error) else "too little to choose between them"
    if not tells_apart(unit := second["unit"], *map(specification_of, ranked(study)[:2])):
        verdict = f"no evidence about practice: leaving out a {unit} cannot tell these two apart"
    yield (
        f"It leads the {second['model']} by {number(lead, 1)} in elpd (SE {number(error, 1)}), "
        f"which is {verdict}."
    )
    if best_with_practice(study) and not specification_of(fit).as_published:
        yield "That is about prediction; what follows about practice does not rest on the ranking."


def _with_interval(row: dict[Any, Any], name: str, digits: int) -> str:
    value, low, high = (number(row[key], digits) for key in (name, "conf_low", "conf_high"))
    return f"{value}, 95% interval {low} to {high}"


def _practice(effects: pd.DataFrame, fit: LearningFit) -> Iterator[str]:
    specification, supported = specification_of(fit), effects["supported"]
    held = "each interval taken alone" if specification.as_published else "simultaneous intervals"
    yield f"Practice effects are from the {fit.model}, with {held}."
    for sign, change in ((1, "falls"), (-1, "rises")):
        rows = effects[supported & (sign * effects["mean"] > 0)]
        if named := [f"{r['component']} ({_with_interval(r, 'mean', 3)})" for r in records(rows)]:
            yield f"On average, difficulty {change} with practice for {in_words(named)}."
    if supported.all():
        return
    unclear = effects[~supported]
    yield f"There is no clear average practice effect for {in_words(unclear['component'])}."
    sizes = [f"{number(r['detectable'], 3)} for {r['component']}" for r in records(unclear)]
    yield (
        "That does not show that there is none: four times in five, this study would have detected "
        f"effects as large as {in_words(sizes)}, in logits for each unit of practice."
    )
    if specification.item_residuals and specification.design.one_order:
        yield (
            "With one order, that limit depends mostly on the items and little on the number of "
            "people. Giving the items in several orders would lower it."
        )


def _differences(tests: pd.DataFrame) -> str:
    if tests["statistic"].isna().all() or not tests["converged"].all():
        return "Whether people differ in their practice effects could not be tested."
    found = [
        f"{row['component']} (adjusted {p_equals(row['p_adjusted'])})"
        for row in records(tests[tests["supported"]])
    ]
    beyond = "beyond what unequal slopes, guessing and abilities unrelated to the order explain"
    if found:
        return f"People differ in the practice effect of {in_words(found)}, {beyond}."
    return f"There is no clear evidence that people differ in their practice effects, {beyond}."


def _shares(learners: pd.DataFrame) -> Iterator[str]:
    shares = [
        f"{row['share_positive']:.0%} for {row['component']} (95% interval {row['conf_low']:.0%} "
        f"to {row['conf_high']:.0%}, in the {row['model']})"
        for row in records(learners)
    ]
    if shares:
        yield f"The share of people who gain from practice is put at {in_words(shares)}."


def _measures(correlations: pd.DataFrame, varying: list[Hashable]) -> Iterator[str]:
    """From the regression within the model, never from the correlations of the EAPs."""
    if not correlations["converged"].all():
        yield "The regression on the measures did NOT converge, so nothing is concluded about them."
        return
    doubtful = (correlations["parameter"] == "delta") & ~correlations["component"].isin(varying)
    correlations = correlations[~doubtful]
    clear = correlations[(correlations["conf_low"] > 0) | (correlations["conf_high"] < 0)]
    names = {
        "theta": "ability",
        "delta": "the practice effect of {}",
        "eta": "the difficulty of {}",
    }
    for row in records(clear):
        yield (
            f"Within the model, {row['measure']} correlates with "
            f"{names[row['parameter']].format(row['component'])} "
            f"({_with_interval(row, 'estimate', 2)})."
        )
    if clear.empty:
        yield "Within the model, no measure clearly correlates with a person parameter."
    elif len(clear) < len(correlations):
        yield f"The other intervals, of {len(correlations)} in all, include zero."
    if doubtful.any():
        yield "Practice effects in which people do not clearly differ are left out of this."
