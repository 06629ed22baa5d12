"""Choose the rows for a model, and refuse values that it cannot use."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epidash.datasets.columns import (
    Flags,
    Floats,
    as_levels,
    as_numbers,
    column_kind,
    is_zero_one,
    require_workable,
    without_unused,
)
from epidash.datasets.dataset import Dataset
from epidash.models.families import family_named
from epidash.models.ordering import evident_order
from epidash.models.outcomes import (
    OutcomeKind,
    code_outcome,
    require_counts,
    require_variation,
    settle_outcome,
)
from epidash.models.sample import RowCount, Sample, Values
from epidash.models.spec import ModelSpec
from epidash.notices import InputError, listed, quoted

_NUMERIC_ROLES = ("time", "entry", "trials", "frequency", "weights")
_ZERO_ONE = pd.CategoricalDtype(["0", "1"])


def select_rows(data: Dataset, spec: ModelSpec, kind: OutcomeKind) -> tuple[Sample, RowCount]:
    """Drop rows that are incomplete in the columns in use, and nothing else."""
    outcome, event = code_outcome(data, spec, kind)
    roles: dict[str, Values] = {
        role: as_numbers(data, column) if role in _NUMERIC_ROLES else as_levels(data.column(column))
        for role, column in spec.roles.items()
        if role != "outcome"
    }
    if spec.visit is not None:
        roles["visit"] = _visits(data, spec, spec.visit)
    predictors = {column: predictor_values(data, spec, column) for column in spec.predictors}
    by_column = {spec.roles[role]: values for role, values in roles.items()}
    gaps = {
        column: gap
        for column, values in {spec.outcome: outcome, **by_column, **predictors}.items()
        if (gap := _missing(data, column, values)) is not None
    }
    gaps |= {c: gap for c in spec.complete_on if (gap := data.column(c).isna().to_numpy()).any()}
    total = len(outcome)
    complete = ~np.logical_or.reduce([np.zeros(total, bool), *gaps.values()])
    keep = complete.copy()
    for role in ("frequency", "trials", "weights"):
        if role in roles:
            keep &= _nonzero(data, spec.roles[role], role, np.where(complete, roles[role], 0.0))
    missing = {column: int(gap.sum()) for column, gap in gaps.items()}
    count = RowCount(total, int(keep.sum()), missing, int(complete.sum() - keep.sum()))
    if count.used == 0:
        raise _no_rows(data, count)

    trials = roles.pop("trials", None)
    people = roles.pop("frequency", None)
    people = np.ones(total) if people is None else people
    sample = Sample(np.arange(total), predictors, outcome, people, event, levels=(), **roles)
    if trials is not None:
        sample = _split_trials(data, spec, sample, np.where(complete, trials, np.nan), keep)
    elif count.used < total:
        sample = sample.take(np.flatnonzero(keep))
    if count.used < total:
        sample = _with_used_levels(sample)
    # Only a model with a baseline of its own for each moment can do without time at risk.
    _check_times(data, spec, sample, may_be_zero=not family_named(spec.family).intercept)
    sample = settle_outcome(data, spec, kind, sample)
    require_variation(data, spec, kind, sample)
    return sample, count


def _visits(data: Dataset, spec: ModelSpec, column: str) -> pd.Categorical:
    visits, order = as_levels(data.column(column)), evident_order(data.column(column))
    if order is None and spec.correlation == "ar1":
        raise InputError(
            f"{quoted(data.label(column))} holds text with no order of its own, and AR(1) needs "
            "the visits in order. Use a column of visit numbers or dates.",
            code="order_needed",
            column=column,
        )
    return visits if order is None else visits.reorder_categories(order)


def predictor_values(data: Dataset, spec: ModelSpec, column: str) -> Values:
    """Numbers stay numbers, unless they are all 0 or 1 or the spec calls them categories."""
    values = data.column(column)
    if column in spec.categorical:
        return as_levels(values)
    if column_kind(values) == "category":
        levels = as_levels(values)
        if not isinstance(values.dtype, pd.CategoricalDtype) and _mostly_numbers(levels):
            as_numbers(data, column)  # Raises, naming the stray text.
        return levels
    numbers = as_numbers(data, column)
    if not is_zero_one(numbers):
        return numbers
    codes = np.where(np.isnan(numbers), -1, numbers).astype(np.int8)
    return without_unused(pd.Categorical.from_codes(codes, dtype=_ZERO_ONE, validate=False))


def _mostly_numbers(levels: pd.Categorical) -> bool:
    numeric = pd.to_numeric(levels.categories, errors="coerce").notna()
    return bool(numeric.sum() >= 8 and numeric.mean() > 0.7)


def _missing(data: Dataset, column: str, values: Values) -> Flags | None:
    if isinstance(values, pd.Categorical):
        return values.codes < 0 if values.codes.min(initial=0) < 0 else None
    missing = np.isnan(require_workable(data, column, values))
    return missing if missing.any() else None


def _nonzero(data: Dataset, column: str, role: str, values: Floats) -> Flags:
    if role != "weights":
        require_counts(data, column, values)
    elif values.min(initial=0) < 0:
        raise InputError(
            f"{quoted(data.label(column))} has a negative weight ({values.min():g}). "
            "Weights must be zero or more.",
            column=column,
        )
    return values > 0


def _no_rows(data: Dataset, count: RowCount) -> InputError:
    if not count.missing:
        return InputError("The data have no rows with anybody in them.", code="no_rows")
    worst = sorted(count.missing, key=lambda column: -count.missing[column])
    causes = [f"{quoted(data.label(c))} in {count.missing[c]:,}" for c in worst]
    return InputError(
        f"None of the {count.total:,} rows is complete. Values are missing for {listed(causes)}. "
        "Leave out the column that is missing most.",
        code="no_rows",
        column=worst[0],
    )


def _split_trials(
    data: Dataset, spec: ModelSpec, sample: Sample, trials: Floats, keep: Flags
) -> Sample:
    """A row of events and a row of non-events, so that a table is the same as its people."""
    if excess := int((sample.outcome > trials).sum()):
        raise InputError(
            f"{quoted(data.label(spec.outcome))} is larger than "
            f"{quoted(data.label(spec.roles['trials']))} in {excess:,} of the rows. Events cannot "
            "outnumber trials: check that the two columns are the right way round.",
            column=spec.outcome,
        )
    rows = np.flatnonzero(keep)
    doubled = sample.take(np.repeat(rows, 2))
    counts = np.column_stack([sample.outcome, trials - sample.outcome])[rows].ravel()
    split = replace(doubled, outcome=np.tile([1.0, 0.0], len(rows)), people=doubled.people * counts)
    return split.take(counts > 0)


def _with_used_levels(sample: Sample) -> Sample:
    def used(values: Values | None) -> Values:
        return without_unused(values) if isinstance(values, pd.Categorical) else values

    predictors = {column: used(values) for column, values in sample.predictors.items()}
    return replace(
        sample,
        predictors=predictors,
        strata=used(sample.strata),
        cluster=used(sample.cluster),
        visit=used(sample.visit),
    )


def _check_times(data: Dataset, spec: ModelSpec, sample: Sample, may_be_zero: bool) -> None:
    if sample.time is None:
        return
    name = quoted(data.label(spec.roles["time"]))
    for role, values in (("time", sample.time), ("entry", sample.entry)):
        if values is not None and values.min() < 0:
            raise InputError(
                f"{quoted(data.label(spec.roles[role]))} has negative times, such as "
                f"{values.min():g}. If that is a code for unknown, set it to missing.",
                code="negative_time",
                column=spec.roles[role],
            )
    if not may_be_zero and (zeros := int((sample.time == 0).sum())):
        raise InputError(
            f"{name} is zero in {zeros:,} of the rows, and this model needs some time at risk. "
            "Correct those rows or filter them out.",
            column=spec.time,
        )
    if sample.entry is not None and (early := int((sample.time <= sample.entry).sum())):
        raise InputError(
            f"{name} is not later than {quoted(data.label(spec.roles['entry']))} in {early:,} of "
            "the rows. People must leave after they enter: correct those rows or filter them out.",
            column=spec.entry,
        )
