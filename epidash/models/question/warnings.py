"""Remarks on a fit that stands: few events, many missing rows."""

import numpy as np
import pandas as pd

from epidash.core.arrays import sum_by
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.models.families.matched import set_totals
from epidash.models.sample.cells import level_counts
from epidash.models.sample.record import RowCount
from epidash.models.solution import Solution

_FEW_EVENTS_EACH = 5
_MANY_DROPPED = 0.1
_SELECTED = Notice(
    code="selected",
    level="info",
    message="These terms were chosen from the data. The intervals and p-values ignore that "
    "selection, so they look more certain than they are.",
)


def fit_warnings(solution: Solution, rows: RowCount) -> list[Notice]:
    notices = [*_few_events(solution), *_many_missing(solution, rows), *_risks_as_counts(solution)]
    if solution.family.subdistribution and not solution.spec.competing:
        message = "No event competes with this one, so these are a Cox model's hazard ratios."
        notices.append(Notice(code="nothing_competes", level="info", message=message))
    if solution.spec.selected_from:
        notices.append(_SELECTED)
    return [*notices, _matched_sets(solution)] if solution.family.matched else notices


def informative_outcomes(solution: Solution) -> tuple[int, str, int]:
    """How many outcomes the estimates rest on, what they are, and how many slopes share them."""
    sample, family = solution.sample, solution.family
    slopes = solution.maximum.rank - family.intercept - bool(family.ancillary)
    events, what = sample.n_events, "events"
    if family.outcome == "continuous":
        events, what = sample.n_people, "people"
    elif family.outcome == "binary" and 2 * events > sample.n_people:
        events, what = sample.n_people - events, "people without the event"
    elif sample.levels:
        totals, slopes = level_counts(sample, [])[0], len(solution.design.scale) - family.intercept
        if family.outcome == "ordinal":
            events, what = round(totals.sum() - totals.max()), "people outside the commonest level"
        else:
            rarest = quoted(sample.levels[totals.argmin()])
            events, what = round(totals.min()), f"people with {rarest}"
    return events, what, slopes


def _few_events(solution: Solution) -> list[Notice]:
    family, (events, what, slopes) = solution.family, informative_outcomes(solution)
    if (
        family.outcome == "continuous"
        or family.penalised
        or slopes < 2
        or events >= _FEW_EVENTS_EACH * slopes
    ):
        return []
    message = (
        f"There are only {events:,} {what} for {slopes:,} coefficients. With fewer than "
        f"{_FEW_EVENTS_EACH} each, estimates tend to be exaggerated. Use fewer covariates."
    )
    return [Notice(code="few_events", message=message)]


def _risks_as_counts(solution: Solution) -> list[Notice]:
    spec, sample = solution.spec, solution.sample
    is_robust = spec.cluster or sample.sampling_weight is not None
    if spec.family != "poisson" or spec.time or is_robust or sample.outcome.max() > 1:
        return []
    message = (
        f"{quoted(solution.data.label(spec.outcome))} is yes or no, and has no person-time. This "
        "model's intervals are too wide for that. Risk-ratio regression (risk_ratio) gives the "
        "same ratio with the right interval."
    )
    return [Notice(code="risks_as_counts", column=spec.outcome, message=message)]


def _many_missing(solution: Solution, rows: RowCount) -> list[Notice]:
    dropped = rows.total - rows.used - rows.weightless
    if dropped <= _MANY_DROPPED * rows.total or not rows.missing:
        return []
    worst = max(rows.missing, key=lambda column: rows.missing[column])
    message = (
        f"{dropped / rows.total:.0%} of the rows were left out for missing values, most of "
        f"them in {quoted(solution.data.label(worst))}. Those who remain may not be typical."
    )
    return [Notice(code="many_missing", column=worst, message=message)]


def count_sets(solution: Solution) -> tuple[int, int, int]:
    """All matched sets; those without a case or a control; and others alike in the exposure."""
    codes, sizes, cases = set_totals(solution.sample)
    one_sided, alike = (cases == 0) | (cases == sizes), np.zeros(len(sizes), bool)
    if solution.spec.exposure is not None:
        values = solution.sample.predictors[solution.spec.exposure]
        values = values.codes if isinstance(values, pd.Categorical) else values
        any_member = np.zeros(len(sizes))
        any_member[codes] = values
        alike = sum_by(codes, values != any_member[codes]) == 0
    return len(sizes), int(one_sided.sum()), int((alike & ~one_sided).sum())


def _matched_sets(solution: Solution) -> Notice:
    total, one_sided, alike = count_sets(solution)
    causes = {
        "without a case or without a control": one_sided,
        "in which everybody has the same exposure": alike,
    }
    reasons = [f"{sets:,} {cause}" for cause, sets in causes.items() if sets]
    message = f"All {total:,} matched sets carry information."
    if reasons:
        about = "" if solution.spec.exposure is None else " about the exposure"
        message = (
            f"Of {total:,} matched sets, {total - one_sided - alike:,} carry information{about}. "
            f"The rest are {', and '.join(reasons)}."
        )
    return Notice(code="matched_sets", level="info", column=solution.spec.strata, message=message)
