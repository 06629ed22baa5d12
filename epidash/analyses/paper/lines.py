"""One variable's lines in a paper's table: its comparisons, with the counts behind each."""

from collections.abc import Sequence
from itertools import groupby
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.models.design.matrix import Setting
from epidash.models.design.parameters import equations
from epidash.models.design.variables import Category
from epidash.models.postestimation.effects import (
    Comparison,
    compare,
    comparisons,
    modifier_settings,
    within_text,
)
from epidash.models.postestimation.events import event_sample
from epidash.models.postestimation.recorded import recorded_cells
from epidash.models.result import FittedModel
from epidash.models.sample.cells import counts_behind
from epidash.models.sample.record import Sample
from epidash.present.policy import fewest

FIGURES = [*ESTIMATE_COLUMNS, "p_value"]
COUNTS = ["people", "events", "person_time"]


class Line(NamedTuple):
    """A comparison that can be asked of any model of the same variable."""

    column: str
    comparison: Comparison
    group: Setting
    equation: str
    """The label of the outcome's level or of the period, where the model has several."""
    within: str

    @property
    def is_reference(self) -> bool:
        return self.comparison.value == self.comparison.baseline

    @property
    def label(self) -> str:
        value = self.comparison.value
        return value if isinstance(value, str) else self.comparison.text


def lines_of(model: FittedModel, column: str) -> list[Line]:
    """In the order of the model's `effects`, with a category's reference in its own place."""
    variable, compared = model.design.variables[column], comparisons(model, column)
    if isinstance(variable, Category):
        base = variable.reference
        compared.insert(variable.levels.index(base), Comparison(base, base, base))
    return [
        Line(column, each, group, equation.label, within_text(model, equation, group))
        for equation in equations(model, column)
        for group in modifier_settings(model, column)
        for each in compared
    ]


def estimates_for(model: FittedModel, lines: Sequence[Line]) -> pd.DataFrame:
    """A row of FIGURES for each line of one variable. NaN where this model has no such thing."""
    figures, column = np.full((len(lines), len(FIGURES)), nan), lines[0].column
    if column in model.design.variables:
        own = {equation.label: equation for equation in equations(model, column)}
        asked = [at for at, line in enumerate(lines) if not line.is_reference]
        for label, run in groupby(asked, lambda at: lines[at].equation):
            if label in own:
                places = list(run)
                pairs = [_settings(lines[at]) for at in places]
                figures[places] = compare(model, model.inference, pairs, own[label])[FIGURES]
    table = pd.DataFrame(figures, columns=FIGURES)
    if column == model.spec.exposure and model.maximum.divergent.size:
        # A group with no events may still have one limit.
        effects = model.exposure_effects.set_index(["comparison", "within"])[FIGURES]
        own_rows = effects.reindex([(line.comparison.text, line.within) for line in lines])
        table = table.fillna(own_rows.reset_index(drop=True))
    return table


def counts_for(model: FittedModel, lines: Sequence[Line]) -> pd.DataFrame:
    """Unweighted COUNTS for each line; NaN at one value of a measurement, where nobody is."""
    column, found = lines[0].column, []
    periods = [equation.label for equation in equations(model, column)]
    is_by_period = bool(model.spec.periods) and column == model.spec.exposure
    for label, run in groupby(lines, lambda line: line.equation):
        sample = event_sample(model, periods.index(label)) if is_by_period else model.sample
        found += _counts(model, sample, list(run))
    return pd.DataFrame(found, columns=COUNTS)


def fewest_behind(model: FittedModel, column: str) -> float:
    """The smallest count that any of the column's comparisons rests on."""
    return fewest(counts_behind(model.sample, model.spec, column))


def _counts(model: FittedModel, sample: Sample, lines: list[Line]) -> list[list[float]]:
    groups = [_levels(line) for line in lines]
    cells = recorded_cells(model, list(groups[0]), sample)
    by_levels = dict(zip(cells.levels, cells[COUNTS].to_numpy().tolist(), strict=True))
    is_at_a_value = any(not isinstance(value, str) for value in lines[0].group.values())
    is_curve = groups[0] == groups[-1] and lines[0].comparison != lines[-1].comparison
    if is_at_a_value or is_curve:
        return [[nan] * len(COUNTS) for _ in lines]
    return [by_levels[tuple(group.values())] for group in groups]


def _levels(line: Line) -> Setting:
    setting = {**line.group, line.column: line.comparison.value}
    return {column: value for column, value in setting.items() if isinstance(value, str)}


def _settings(line: Line) -> tuple[Setting, Setting]:
    return (
        {**line.group, line.column: line.comparison.value},
        {**line.group, line.column: line.comparison.baseline},
    )
