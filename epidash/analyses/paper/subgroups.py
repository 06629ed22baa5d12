"""The exposure's effect in the subgroups of several columns, with measurements cut into bands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.analyses.effect.headline import headline_row
from epidash.analyses.interaction.joint_groups import joint_groups, with_modifier
from epidash.analyses.interaction.scales import product_test
from epidash.analyses.paper.lines import COUNTS, FIGURES, Line, counts_for, estimates_for, lines_of
from epidash.analyses.paper.many import Failure
from epidash.analyses.paper.variants import exposure_of
from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.wording import quoted
from epidash.datasets.columns import as_numbers, column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import are_codes
from epidash.datasets.steps.deriving import Bin
from epidash.models.design.variables import round_within
from epidash.models.fit import fit, refit
from epidash.models.postestimation.effects import Comparison
from epidash.models.postestimation.exposure import is_wild
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.models.sample.cells import compared_counts
from epidash.models.spec import ModelSpec
from epidash.present.policy import fewest

MOST_MODIFIERS = 20
_MOST_CODES = 5


@dataclass(frozen=True, eq=False)
class Split:
    column: str
    rows: pd.DataFrame
    """level, FIGURES, the exposed group's COUNTS, and the reference group's as `base_` COUNTS."""
    p_value: float
    """For interaction."""
    fewest: float
    is_banded: bool = False
    loses_rows: bool = False


@dataclass(frozen=True, eq=False)
class SubgroupEffects:
    model: FittedModel
    """The question's, without any interaction of the exposure."""
    comparison: Comparison
    everyone: Split
    splits: list[Split | Failure]
    dropped: tuple[str, ...]
    """The exposure's modifiers in the question."""


def subgroup_effects(
    stated: FittedModel, columns: Sequence[str], cuts: Mapping[str, Sequence[float]]
) -> SubgroupEffects:
    """One model for each column, with its product with the exposure. Bands default to thirds."""
    spec, exposure = stated.spec, exposure_of(stated.spec)
    require_supported(stated, "interaction")
    if not stated.family.one_effect:
        raise InputError(
            f"This model has several {stated.measure.name}s for each comparison, and a subgroup "
            "plot takes one. The Interaction page shows each in turn.",
            code="unsupported",
        )
    if not 0 < len(columns) <= MOST_MODIFIERS:
        raise InputError(
            f"Choose from 1 to {MOST_MODIFIERS} columns to form the subgroups.", code="no_question"
        )
    model = stated
    if dropped := spec.modifiers(exposure):
        model = refit(stated, interactions=[p for p in spec.interactions if exposure not in p])
    line = headline_line(model)
    asked = spec.replace(interactions=model.spec.interactions)
    splits: list[Split | Failure] = []
    for column in tracked(list(dict.fromkeys(columns)), "Subgroup"):
        try:
            splits.append(_split(model, asked, line, column, cuts.get(column, ())))
        except InputError as error:
            splits.append(Failure(column, str(error)))
    everyone = Split("", _rows(model, [line], ["Everyone"]), np.nan, fewest(model.counts))
    return SubgroupEffects(model, line.comparison, everyone, splits, dropped)


def headline_line(model: FittedModel) -> Line:
    """The comparison that the Fit page leads with."""
    lines = [line for line in lines_of(model, exposure_of(model.spec)) if not line.is_reference]
    lead = headline_row(model, model.exposure_effects)
    return lines[-1 if lead is None else lead.Index]


def is_measurement(data: Dataset, spec: ModelSpec, column: str) -> bool:
    """Whether it must be cut into bands."""
    values = data.column(column)
    if column_kind(values) != "number" or column in (*spec.categorical, spec.strata):
        return False
    return values.nunique() > (_MOST_CODES if are_codes(data, column) else 2)


def thirds(model: FittedModel, column: str) -> list[float]:
    """Round values that cut the model's people into about equal groups, as far as ties allow."""
    values = as_numbers(model.data, column)[model.sample.positions]
    known = ~np.isnan(values)
    sample, values = model.sample.take(known), values[known]
    if len(values) == 0 or values.min() == values.max():
        raise InputError("It has fewer than two values among the rows in use.")
    *inner, low, high = sample.quantiles(values, (1 / 3, 2 / 3, 0.05, 0.95))
    above_lowest = float(values[values > values.min()].min())
    rounded = (round_within(cut, high - low or np.ptp(values)) for cut in inner)
    return sorted({min(max(cut, above_lowest), float(values.max())) for cut in rounded})


def _split(
    model: FittedModel, spec: ModelSpec, line: Line, column: str, cuts: Sequence[float]
) -> Split:
    data, modifier = model.data, column
    if column in (spec.exposure, spec.outcome, spec.time):
        raise InputError("The exposure, the outcome and follow-up time cannot form subgroups.")
    if is_banded := is_measurement(data, spec, column):
        if spec.imputation and data.column(column).isna().any():
            raise InputError(
                "Multiple imputation cannot keep a measurement and its bands in step. Make the "
                "bands on the Data page, and use them in place of the measurement."
            )
        modifier = f"{data.label(column)} in bands"
        while modifier in data.frame:
            modifier += " again"
        data, _ = Bin(
            column=column, cuts=tuple(cuts or thirds(model, column)), into=modifier
        ).apply(data)
    elif column_kind(data.column(column)) == "number":
        spec = spec.replace(categorical=list(dict.fromkeys([*spec.categorical, column])))
    elif column_kind(data.column(column)) == "date":
        raise InputError(f"{quoted(data.label(column))} is a date. Take its year on the Data page.")
    # A new fit, so that any imputation allows for the interaction.
    groups = joint_groups(fit(data, with_modifier(data, spec, modifier)), modifier)
    levels = [str(level) for level in groups.strata]
    rows = _rows(groups.model, [line._replace(group={modifier: v}) for v in levels], levels)
    value, usable = line.comparison.value, groups.usable[groups.places]
    compared = groups.model.sample
    if isinstance(value, str):
        usable = usable[:, [0, list(groups.exposures).index(value)]]
        exposures = pd.Categorical(compared.predictors[line.column])
        compared = compared.take(exposures.isin([value, line.comparison.baseline]))
    rows.loc[~usable.all(axis=1) | (is_wild(rows) & model.measure.is_ratio), FIGURES] = np.nan
    behind = fewest(compared_counts(compared, groups.model.spec))
    split = Split(column, rows, product_test(groups).p_value, behind, is_banded)
    return replace(split, loses_rows=groups.model.rows.used < model.rows.used)


def _rows(model: FittedModel, lines: list[Line], levels: list[str]) -> pd.DataFrame:
    rows = estimates_for(model, lines).assign(level=levels)
    value, base = lines[0].comparison.value, lines[0].comparison.baseline
    if not isinstance(value, str):
        return rows.join(counts_for(model, lines))
    known = pd.Categorical(model.sample.predictors[lines[0].column]).categories
    if value not in known or base not in known:
        raise InputError("It is missing for everyone in one of the groups that are compared.")
    unexposed = [line._replace(comparison=Comparison("", base, base)) for line in lines]
    return rows.join(
        [counts_for(model, lines), counts_for(model, unexposed)[COUNTS].add_prefix("base_")]
    )
