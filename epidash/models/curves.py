"""Curves from a fitted model: dose-response, and adjusted survival."""

from itertools import product

import numpy as np
import pandas as pd

from epidash.models.contrasts import ESTIMATE_COLUMNS
from epidash.models.effects import (
    baseline_value,
    compare,
    modifier_settings,
    value_text,
    within_text,
)
from epidash.models.parameters import equations
from epidash.models.result import FittedModel
from epidash.models.standardise import exposure_values, outcome_intervals, standardise
from epidash.models.survival import risk_averager

_POINTS = 60


def dose_response(model: FittedModel, column: str) -> pd.DataFrame:
    """value, within, estimate and limits against the baseline, over the middle 98% of values."""
    values, baseline = model.sample.predictors[column], baseline_value(model, column)
    low, high = model.sample.quantiles(values, (0.01, 0.99))
    grid = np.union1d(np.linspace(low, high, _POINTS), [baseline])
    curves = []
    for equation, within in product(equations(model, column), modifier_settings(model, column)):
        pairs = [({**within, column: value}, {**within, column: baseline}) for value in grid]
        curve = compare(model, model.inference, pairs, equation)[ESTIMATE_COLUMNS].copy()
        curve.loc[grid == baseline] = model.measure.null
        curves.append(curve.assign(value=grid, within=within_text(model, equation, within)))
    return pd.concat(curves, ignore_index=True)


def survival_curves(model: FittedModel) -> pd.DataFrame:
    """time, level, and the standardised share still free of the event, with limits."""
    shown = standardise(model).outcomes.estimate.notna().to_numpy()
    column, values, people = model.spec.predictors[0], exposure_values(model), model.sample.people
    averager = risk_averager(model, [{column: v} for v in values], people / people.sum())
    assert model.sample.time is not None
    times = np.unique(model.sample.time[model.sample.outcome > 0])
    times = times[times <= averager.limit]
    if len(times) > _POINTS:
        nearest = np.searchsorted(times, np.linspace(times[0], times[-1], _POINTS))
        times = np.unique(times[nearest])
    names = [value_text(model.data, column, value) for value in values]
    # A Cox model knows no hazard before the first entry; a Weibull curve runs from zero.
    entry = model.sample.entry if model.family.proportional_hazards else None
    start = 0.0 if entry is None else float(entry.min())
    points = [pd.DataFrame({"time": start, "level": names, **dict.fromkeys(ESTIMATE_COLUMNS, 1.0)})]
    for time in times:
        risks = outcome_intervals(model, averager.at(time))
        survival = (1 - risks).rename(columns={"conf_low": "conf_high", "conf_high": "conf_low"})
        points.append(survival.assign(time=time, level=names))
    return pd.concat([point[shown] for point in points], ignore_index=True)
