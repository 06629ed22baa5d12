"""What each incomplete column is imputed from.

Imputation weakens any relation that it leaves out. So it takes in the outcome, the model's curves
and interactions, and a survey's design.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows
from epidash.models.design.matrix import Design
from epidash.models.families.registry import family_named
from epidash.models.families.risk_sets import find_risk_sets
from epidash.models.imputation.people import People
from epidash.models.sample.counting import column_values
from epidash.models.sample.record import Sample, Values
from epidash.models.spec import ModelSpec

MOST_LEVELS = 50
_ROWS_FOR_EACH_TERM = 20
_FEWEST_DONORS = 50
Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class ImputationModel:
    blocks: Mapping[str, Floats]
    """By column: its numbers, curve or indicators, uncorrelated and with unit variance."""
    fixed: Floats
    """A constant, and what is known of everyone's design."""
    products: Mapping[str, list[Pair]]
    """By incomplete column: the pairs whose products help to predict it."""
    within: Mapping[str, str]
    """By incomplete column: a category that it interacts with, within which it is imputed."""
    traced: Mapping[str, Floats]
    """By incomplete column: its values, or for a category whether it has its last level."""

    def predictors_of(self, column: str, blocks: Mapping[str, Floats]) -> Floats:
        parts = [self.fixed.T, *(block.T for name, block in blocks.items() if name != column)]
        for first, second in self.products[column]:
            parts += [blocks[second].T * each for each in blocks[first].T]
        return np.concatenate(parts).T

    def groups_of(self, column: str, blocks: Mapping[str, Floats]) -> Floats | float:
        if column not in self.within:
            return 0.0
        indicators = blocks[self.within[column]]
        return 1_000 * np.dot(indicators, np.sqrt(np.arange(indicators.shape[1]) + np.pi))


def imputation_model(
    data: Dataset,
    spec: ModelSpec,
    sample: Sample,
    design: Design,
    people: People,
    gaps: Mapping[str, Flags],
) -> ImputationModel:
    """It has a row for each of the `people`, as the `gaps` have."""
    assert spec.imputation is not None
    values: dict[str, Values] = {spec.outcome: sample.outcome, **sample.predictors}
    raw = {column: design.of_term((column,)) for column in design.variables}
    for column in (c for c in spec.imputation.columns if c not in (spec.outcome, *raw)):
        values[column] = column_values(data, column, column in spec.categorical)[sample.positions]
        raw[column] = _further_columns(data, column, values[column])
    varying = [c for c in raw if c not in gaps and people.changes(values[c]).any()]
    histories = [people.history(raw[column], sample) for column in varying]
    raw = {column: people.averages(part, sample) for column, part in raw.items()}
    raw = {spec.outcome: people.totals(_outcome_columns(spec, sample)), **raw}
    values = {c: own[people.first] for c, own in values.items() if c not in varying}
    everyone, sample = np.zeros(len(people), bool), people.joined(sample)
    blocks = {c: _whitened(part, ~gaps.get(c, everyone)) for c, part in raw.items()}
    known = np.hstack([_design_columns(data, sample), *histories])
    fixed = np.column_stack([~everyone, _whitened(known, ~everyone)])
    products = {c: _products(spec, c, blocks, int((~gap).sum())) for c, gap in gaps.items()}
    traced = {
        column: own.codes == own.codes.max() if isinstance(own, pd.Categorical) else own
        for column, own in values.items()
    }
    within = {
        column: partner
        for column in gaps
        for partner in reversed([name for pair in products[column] for name in pair])
        if partner in (spec.exposure, *spec.modifiers(column))
        and _has_donors_in_each(values.get(partner), ~(gaps[column] | gaps.get(partner, everyone)))
    }
    return ImputationModel(blocks, np.asfortranarray(fixed), products, within, traced)


def _has_donors_in_each(values: Values | None, known: Flags) -> bool:
    if not isinstance(values, pd.Categorical):
        return False
    return bool(values[known].value_counts().min() >= _FEWEST_DONORS)


def _products(spec: ModelSpec, column: str, blocks: Mapping[str, Floats], known: int) -> list[Pair]:
    """Where the outcome depends on x × z, x depends on the outcome × z."""

    def seen_from_column(pairs: list[Pair]) -> list[Pair]:
        swapped = ([spec.outcome if c == column else c for c in pair] for pair in pairs)
        return [(a, b) for a, b in swapped if column not in (a, b)]

    stated = seen_from_column(list(spec.interactions))
    if spec.exposure is None:
        return stated
    # The Interaction page tries each covariate with the exposure, on these same imputations.
    untried = [c for c in spec.covariates if c not in spec.modifiers(spec.exposure)]
    is_central = column in (spec.outcome, spec.exposure)
    possible = [(spec.exposure, c) for c in untried if is_central or c == column]
    wider = stated + seen_from_column(possible)
    width = sum(block.shape[1] for block in blocks.values())
    width += sum(blocks[a].shape[1] * blocks[b].shape[1] for a, b in wider)
    return wider if known >= _ROWS_FOR_EACH_TERM * width else stated


def _outcome_columns(spec: ModelSpec, sample: Sample) -> Floats:
    kind = family_named(spec.family).outcome
    if sample.levels:
        return _indicators(sample.outcome.astype(np.intp))
    if kind == "survival":
        # White and Royston: the event, and the Nelson-Aalen cumulative hazard.
        sets = find_risk_sets(replace(sample, strata=None))
        hazard = sets.sum_while_at_risk(sets.event_weights / sets.sum_at_risk(sample.weight))
        others = [] if sample.competing is None else [_indicators(sample.competing)]
        return np.column_stack([sample.outcome, hazard, *others])
    return sample.outcome[:, None]


def _design_columns(data: Dataset, sample: Sample) -> Floats:
    parts = [np.empty((len(sample), 0))]
    if sample.time is not None and sample.event is None:
        parts.append(np.log(sample.time_at_risk.clip(min=1e-300))[:, None])
    strata = None if sample.strata is None else sample.strata.codes
    clusters = None if sample.cluster is None else sample.cluster.codes.astype(np.intp)
    if sample.survey is not None and isinstance(data.rows, SurveyRows):
        parts.append(np.column_stack([sample.weight, np.log(sample.weight)]))
        clusters = sample.survey.units(sample.positions)
        if data.rows.strata is not None:
            strata = pd.factorize(data.frame[data.rows.strata])[0][sample.positions]
    for codes in (c for c in (strata, clusters) if c is not None):
        levels = pd.factorize(codes)[0]
        if levels.max() < min(MOST_LEVELS, len(sample) / _ROWS_FOR_EACH_TERM):
            parts.append(_indicators(levels))
    return np.hstack(parts)


def _further_columns(data: Dataset, column: str, values: Values) -> Floats:
    if not isinstance(values, pd.Categorical):
        return np.nan_to_num(values)[:, None]
    if len(values.categories) > MOST_LEVELS:
        raise InputError(
            f"{quoted(data.label(column))} has more than {MOST_LEVELS} levels, too many to impute "
            "from. Merge its levels, or leave it out of the imputation.",
            column=column,
        )
    return _indicators(values.codes)


def _indicators(codes: np.ndarray) -> Floats:
    return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float)


def _whitened(columns: Floats, known: Flags) -> Floats:
    """So that no unit or level dominates a match. Columns that repeat others drop out."""
    centred = columns - columns[known].mean(axis=0)
    centred /= np.where((spread := centred[known].std(axis=0)) > 0, spread, 1.0)
    sizes, axes = np.linalg.eigh(centred[known].T @ centred[known] / known.sum())
    return np.asfortranarray(centred @ (axes[:, sizes > 1e-10] / np.sqrt(sizes[sizes > 1e-10])))
