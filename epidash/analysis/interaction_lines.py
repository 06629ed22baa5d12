"""The lines that are parallel when there is no interaction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analysis.exposure import without_wild_ratios
from epidash.analysis.joint_groups import joint_groups
from epidash.models.contrasts import ESTIMATE_COLUMNS
from epidash.models.effects import value_text
from epidash.models.result import FittedModel
from epidash.models.standardise import outcome_intervals, why_not_standardised
from epidash.models.variables import Category
from epidash.notices import InputError

_POINTS = 15


@dataclass(frozen=True, eq=False)
class Lines:
    along: str
    """The column on the horizontal axis: a continuous exposure, or else the modifier."""
    split_by: str
    points: pd.DataFrame
    """x, series, estimate, conf_low, conf_high."""


def interaction_lines(model: FittedModel, modifier: str, absolute: bool = False) -> Lines:
    """Standardised outcomes if `absolute`; else the model's measure against the average group.

    Against one reference group, every band would carry that group's error too.
    """
    if absolute and (reason := why_not_standardised(model)):
        raise InputError(reason, code="unsupported")
    groups = joint_groups(model, modifier)
    model, usable = groups.model, groups.usable[groups.places]
    along, split_by, xs, series = modifier, groups.exposure, groups.strata, groups.exposures
    if not isinstance(model.design.variables[split_by], Category):
        along, split_by, xs, series, usable = split_by, along, series, xs, usable.T
    if not isinstance(model.design.variables[along], Category):
        values = model.sample.predictors[along]
        low, high = model.sample.quantiles(values, (0.025, 0.975))
        xs = list(np.linspace(min(low, float(xs[0])), max(high, float(xs[-1])), _POINTS))
        usable = np.tile(usable.all(axis=0), (_POINTS, 1))
    average = groups.rows[groups.usable].sum(axis=0) / max(1, groups.usable.sum())
    names, points = [value_text(model.data, split_by, value) for value in series], []
    for x, shown in zip(xs, usable, strict=True):
        settings = [{along: x, split_by: value} for value in series]
        if absolute:
            table = outcome_intervals(model, groups.outcomes_at(settings))
        else:
            rows = model.design.rows_at(settings) - average
            table = model.inference.contrast(rows, model.measure.is_ratio)
            table = without_wild_ratios(table) if model.measure.is_ratio else table
        points.append(table[ESTIMATE_COLUMNS].where(pd.Series(shown)).assign(x=x, series=names))
    return Lines(along, split_by, pd.concat(points, ignore_index=True))
