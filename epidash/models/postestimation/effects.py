"""Effects as comparisons between real values, never as bare coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.steps.moments import DAYS_IN
from epidash.models.design.matrix import Setting
from epidash.models.design.parameters import Equation, equations
from epidash.models.design.variables import Category, round_within
from epidash.models.postestimation.inference import Inference
from epidash.models.solution import Solution

_MOST_SETTINGS = 400


@dataclass(frozen=True)
class Comparison:
    """`value` against `baseline`, for people who are alike otherwise."""

    text: str
    value: str | float
    baseline: str | float


def value_text(data: Dataset, column: str, value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:,.10g} {data.unit(column)}".strip()


def setting_text(data: Dataset, setting: Setting) -> str:
    return ", ".join(f"{data.label(c)}: {value_text(data, c, v)}" for c, v in setting.items())


def real_values(solution: Solution, column: str, shares: tuple[float, ...]) -> list[float]:
    """Rounded quantiles of a continuous predictor; its extremes where the quantiles coincide."""
    values = solution.sample.predictors[column]
    lowest, highest = float(values.min()), float(values.max())
    quantiles = solution.sample.quantiles(values, (*shares, 0.05, 0.95))
    spread = quantiles[-1] - quantiles[-2] or highest - lowest
    rounded = [(round_within(exact, spread), float(exact)) for exact in quantiles[:-2]]
    found = sorted({near if lowest <= near <= highest else exact for near, exact in rounded})
    return found if len(found) > 1 or len(shares) == 1 else [lowest, highest]


def settings_of(solution: Solution, column: str) -> list[str] | list[float]:
    """The values at which a modifier is reported: its levels, or its quartiles."""
    variable = solution.design.variables[column]
    if isinstance(variable, Category):
        return list(variable.levels)
    return real_values(solution, column, (0.25, 0.5, 0.75))


def baseline_value(solution: Solution, column: str) -> float:
    """The value that a curve is drawn against: the user's reference, or else the median."""
    chosen, values = solution.spec.reference.get(column), solution.sample.predictors[column]
    if chosen is None:
        return real_values(solution, column, (0.5,))[0]
    number = float(pd.to_numeric(chosen, errors="coerce"))
    if not values.min() <= number <= values.max():
        raise InputError(
            f"The reference for {quoted(solution.data.label(column))} must be a number from "
            f"{values.min():g} to {values.max():g}, but is {quoted(chosen)}.",
            column=column,
        )
    return number


def comparisons(solution: Solution, column: str) -> list[Comparison]:
    variable, data = solution.design.variables[column], solution.data
    if isinstance(variable, Category):
        base = variable.reference
        return [Comparison(f"{level} vs {base}", level, base) for level in variable.others]
    if variable.shape == "linear":
        unit = data.unit(column) or ("unit" if variable.unit == 1 else "units")
        if variable.unit == 1 and unit in DAYS_IN:
            unit = unit.removesuffix("s")
        text = f"per {variable.unit:,.10g} {unit}"
        return [Comparison(text, variable.typical + variable.unit, variable.typical)]
    middle = baseline_value(solution, column)
    return [
        Comparison(f"{value:,.10g} vs {value_text(data, column, middle)}", value, middle)
        for value in real_values(solution, column, (0.1, 0.25, 0.75, 0.9))
        if value != middle
    ]


def modifier_settings(solution: Solution, column: str) -> list[Setting]:
    """Every combination of the variables that `column` interacts with; one empty one if none."""
    pairs = (term for term in solution.design.terms if column in term)
    modifiers = [other for pair in pairs for other in pair if other != column]
    values = [settings_of(solution, modifier) for modifier in modifiers]
    if np.prod([len(options) for options in values], dtype=float) > _MOST_SETTINGS:
        raise InputError(
            f"The interactions of {quoted(solution.data.label(column))} split it into more than "
            f"{_MOST_SETTINGS} groups. Remove an interaction, or merge levels.",
            column=column,
        )
    return [dict(zip(modifiers, chosen, strict=True)) for chosen in product(*values)]


def compare(
    solution: Solution,
    inference: Inference,
    pairs: Sequence[tuple[Setting, Setting]],
    equation: Equation | None = None,
) -> pd.DataFrame:
    """The first setting of each pair against the second, on the scale of the family's measure."""
    if equation is None and not solution.family.one_effect:
        each = "level of the outcome" if solution.sample.levels else "part of follow-up"
        raise InputError(
            f"This needs one {solution.family.measure.name} for each comparison, and this model "
            f"has one for each {each}.",
            code="unsupported",
        )
    contrasts = _differences(solution, pairs) @ (equation or equations(solution)[0]).selector
    return inference.reported(contrasts, solution.family.measure.is_ratio)


def within_text(solution: Solution, equation: Equation, setting: Setting) -> str:
    return ", ".join(filter(None, [equation.label, setting_text(solution.data, setting)]))


def effects_table(solution: Solution, inference: Inference, columns: Sequence[str]) -> pd.DataFrame:
    """`within` names what a comparison applies to: a group, a level of the outcome or a period."""
    labels, pairs, selectors = [], [], []
    for column in columns:
        for equation, within, each in product(
            equations(solution, column),
            modifier_settings(solution, column),
            comparisons(solution, column),
        ):
            labels.append((column, each.text, within_text(solution, equation, within)))
            pairs.append(({**within, column: each.value}, {**within, column: each.baseline}))
            selectors.append(equation.selector)
    rows = [
        row @ selector
        for row, selector in zip(_differences(solution, pairs), selectors, strict=True)
    ]
    contrasts = np.reshape(rows, (len(rows), len(inference.params)))
    table = pd.DataFrame(labels, columns=["variable", "comparison", "within"], dtype=object)
    table["measure"] = solution.family.measure.symbol
    estimates = inference.reported(contrasts, solution.family.measure.is_ratio)
    return table.join(estimates.drop(columns="std_error"))


def _differences(solution: Solution, pairs: Sequence[tuple[Setting, Setting]]) -> Floats:
    rows = solution.design.rows_at([setting for pair in pairs for setting in pair])
    return rows[::2] - rows[1::2]
