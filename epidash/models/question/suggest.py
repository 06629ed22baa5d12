"""Suggest a model from the outcome and the design, and say why."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from epidash.datasets.columns import (
    as_levels,
    as_numbers,
    column_kind,
    is_yes,
    recognised_order,
)
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.guess import count_table
from epidash.datasets.steps.cohorts import CENSORED, FollowUp
from epidash.datasets.steps.step import Step
from epidash.models.families.registry import FAMILIES
from epidash.models.sample.outcomes import OutcomeKind
from epidash.models.spec import StudyDesign

_FEW_VALUES = 10
_GOOD = re.compile(r"success(es|ful)?|cured?|recover(ed|y)|survived|alive|improved|healed", re.I)


@dataclass(frozen=True)
class Suggestion:
    family: str
    reason: str
    alternatives: tuple[str, ...]
    """Every family that suits this outcome, the suggested one first."""


@cached_per_dataset
def outcome_kinds(data: Dataset, outcome: str) -> tuple[OutcomeKind, ...]:
    """What the column could be, the likeliest first."""
    values = data.column(outcome)
    table = count_table(data) if data.rows is None else None
    is_counted = outcome in (table.counts if table else [getattr(data.rows, "cases", None)])
    if column_kind(values) != "number":
        if len(levels := as_levels(values).categories) <= 2:
            return ("binary",)
        if CENSORED.casefold() in map(str.casefold, levels):
            return ("binary", "nominal")
        is_ordered = recognised_order(values) is not None
        return ("ordinal", "nominal", "binary") if is_ordered else ("nominal", "ordinal", "binary")
    numbers = as_numbers(data, outcome)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    whole = bool((distinct >= 0).all() and (distinct == np.floor(distinct)).all())
    if whole and is_counted:
        return ("count", "continuous")
    if len(distinct) <= 2:
        return ("binary", "count", "continuous") if whole else ("binary", "continuous")
    if not whole:
        return ("continuous",)
    codes: tuple[OutcomeKind, ...] = ("ordinal", "nominal") if len(distinct) <= _FEW_VALUES else ()
    # Three small numbers are more often codes, as for censored, transplant and dead, than counts.
    if len(distinct) == 3 and distinct[-1] <= 3:
        return ("nominal", "ordinal", "count", "continuous", "binary")
    if distinct[0] <= 2:
        return ("count", "continuous", *codes, "binary")
    return ("continuous", "count", *codes)


def sounds_good(data: Dataset, outcome: str, event: str | None) -> bool:
    """A first guess, from its name, at whether the event is one that people want."""
    return bool(_GOOD.fullmatch(data.label(outcome) if event is None or is_yes(event) else event))


def suggest_family(
    kind: OutcomeKind,
    design: StudyDesign | None,
    has_time: bool,
    is_matched: bool = False,
    has_competing: bool = False,
) -> Suggestion:
    if kind == "continuous":
        family, reason = "linear", "The outcome is a measurement, so its means are compared."
    elif kind == "count":
        family = "poisson"
        reason = (
            "The outcome is a count over person-time, so rates are compared."
            if has_time
            else "The outcome is a count, and every row is taken to be observed for as long."
        )
    elif kind == "ordinal" and design != "case_control":
        family, reason = (
            "ordinal",
            "The levels have an order, so one odds ratio can cover them all.",
        )
    elif kind in ("ordinal", "nominal"):
        family, reason = "multinomial", "Each level is compared with a reference level."
    elif is_matched:
        family, reason = "conditional_logistic", "Each case is compared with its own controls."
    elif has_time:
        family = "cox"
        reason = "People were followed for different times, so the time to the event is modelled."
    elif design == "case_control":
        family, reason = "logistic", "A case-control study can estimate an odds ratio, not risks."
    else:
        family = "logistic"
        reason = "The outcome is yes or no. This model also gives absolute risks and their ratio."
    kinds = {"survival", "count"} if kind == "binary" and has_time else {kind}
    kinds |= {"nominal"} if kind == "ordinal" else set()
    others = [
        other.name
        for other in FAMILIES.values()
        if other.outcome in kinds
        and not (other.needs_risks and design == "case_control")
        and (other.matched or not is_matched)
        and (has_competing or not other.subdistribution)
    ]
    return Suggestion(family, reason, tuple(dict.fromkeys([family, *others])))


def followed_time(data: Dataset, steps: Iterable[Step], outcome: str) -> str | None:
    """The follow-up time that a step made together with this outcome."""
    times = (s.time for s in steps if isinstance(s, FollowUp) and s.outcome == outcome)
    return next((time for time in times if time in data.frame), None)
