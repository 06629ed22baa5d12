"""How one predictor becomes columns: indicators for a category, a basis for a number."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import find_level
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import names_people
from epidash.models.families.registry import family_named
from epidash.models.sample.record import Sample, Values
from epidash.models.spec import ModelSpec, Shape

MOST_LEVELS = 200
USUAL_KNOTS = 4
_WIDEST_EXPONENT = 30


@dataclass(frozen=True)
class Category:
    column: str
    levels: tuple[str, ...]
    reference: str

    @property
    def typical(self) -> str:
        return self.reference

    @property
    def others(self) -> tuple[str, ...]:
        return tuple(level for level in self.levels if level != self.reference)

    def names(self, label: str) -> list[str]:
        if (self.reference, *self.others) == ("0", "1"):
            return [label]
        return [f"{label}[{level}]" for level in self.others]

    def repeated(self, values: list[str] | list[float]) -> Values:
        places: dict[str | float, int] = {level: at for at, level in enumerate(self.levels)}
        codes = np.array([places.get(value, -1) for value in values], dtype=np.intp)
        return pd.Categorical.from_codes(codes, dtype=self._dtype, validate=False)

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(self.levels)

    def encode(self, values: pd.Categorical) -> list[Floats]:
        return [values.codes == self.levels.index(level) for level in self.others]


@dataclass(frozen=True)
class Continuous:
    column: str
    typical: float
    unit: float = 1.0
    shape: Shape = "linear"
    knots: tuple[float, ...] = ()

    def names(self, label: str) -> list[str]:
        def less(amount: float) -> str:
            return f"({label} {'−' if amount >= 0 else '+'} {abs(amount):.10g})"

        match self.shape:
            case "log":
                return [f"ln({label})"]
            case "sqrt":
                return [f"√({label})"]
            case "exponential":
                return [f"exp({less(self.typical)} / {self.unit:g})"]
            case "quadratic":
                return [label, f"{less(self.typical)}²"]
            case "piecewise":
                return [label, *(f"{less(knot)}₊" for knot in self.knots)]
            case "spline":
                return [label, *(f"spline{i}({label})" for i in range(1, len(self.knots) - 1))]
        return [label]

    def repeated(self, values: list[str] | list[float]) -> Values:
        return np.array(values, dtype=float)

    def encode(self, values: Floats) -> list[Floats]:
        match self.shape:
            case "log":
                return [np.log(values)]
            case "sqrt":
                return [np.sqrt(values)]
            case "exponential":
                return [np.exp((values - self.typical) / self.unit)]
            case "quadratic":
                return [values, (values - self.typical) ** 2]
            case "piecewise":
                return [values, *(np.maximum(values - knot, 0) for knot in self.knots)]
            case "spline":
                return [values, *restricted_cubics(values, self.knots)]
        return [values]


Variable = Category | Continuous


def describe_variable(data: Dataset, spec: ModelSpec, sample: Sample, column: str) -> Variable:
    values = sample.predictors[column]
    name = quoted(data.label(column))
    if isinstance(values, pd.Categorical):
        return _category(data, spec, sample, column, values)
    lowest, highest = float(values.min()), float(values.max())
    if highest - lowest <= 1e-14 * abs(highest):
        raise _constant(column, name, f"{lowest:g}")
    shape, unit = spec.shapes.get(column, "linear"), spec.units.get(column, 1.0)
    if shape == "linear":
        return Continuous(column, float(values[0]), unit)
    if (shape == "log" and lowest <= 0) or (shape == "sqrt" and lowest < 0):
        curve = "logarithm" if shape == "log" else "square root"
        raise InputError(
            f"{name} goes down to {lowest:g}, which has no {curve}. Choose another shape.",
            column=column,
        )
    if shape == "exponential" and (highest - lowest) / unit > _WIDEST_EXPONENT:
        raise InputError(
            f"{name} spans {highest - lowest:g}, too wide for an exponential in steps of {unit:g}. "
            f"Set a unit of at least {(highest - lowest) / _WIDEST_EXPONENT * 1.05:.2g}.",
            column=column,
        )
    exact = float(sample.quantiles(values, (0.5,))[0])
    # A long tail can round the median to zero, which has no logarithm.
    median = rounded if (rounded := round_within(exact, highest - lowest)) >= lowest else exact
    return Continuous(column, median, unit, shape, _knots(spec, sample, column, name))


def round_within(value: float, spread: float) -> float:
    """A value that people would say, to about a hundredth of the spread."""
    return round(float(value), 1 - math.floor(math.log10(spread)))


def _category(
    data: Dataset, spec: ModelSpec, sample: Sample, column: str, values: pd.Categorical
) -> Category:
    levels, name = values.categories.tolist(), quoted(data.label(column))
    if len(levels) == 1:
        raise _constant(column, name, quoted(levels[0]))
    # A row of counts holds many people, so a level may well have a single row.
    is_thin = len(levels) > max(10, sample.n_people / 2) and (
        family_named(spec.family).outcome != "count" or names_people(data, column)
    )
    if is_thin or len(levels) > MOST_LEVELS:
        why = "so it looks like an identifier and not a category"
        raise InputError(
            f"{name} has {len(levels):,} different values among {sample.n_people:,} rows, "
            f"{why if is_thin else f'and a model takes at most {MOST_LEVELS}'}. Leave it out, "
            "merge its levels, or use it as the cluster.",
            code="identifier",
            column=column,
        )
    if spec.shapes.get(column, "linear") != "linear":
        raise InputError(f"{name} is a category, so it cannot have a curved shape.", column=column)
    reference = find_level(spec.reference.get(column, levels[0]), levels)
    if reference is None:
        raise InputError(
            f"Nobody in the rows in use has the reference level {quoted(spec.reference[column])} "
            f"of {name}. Choose one of {listed([quoted(level) for level in levels])}.",
            code="empty_reference",
            column=column,
        )
    return Category(column, tuple(levels), reference)


def _constant(column: str, name: str, value: str) -> InputError:
    return InputError(
        f"{name} is constant: it is {value} in every row in use, so there is nothing to compare. "
        "Leave it out.",
        code="constant",
        column=column,
    )


def knot_shares(count: int) -> tuple[float, ...]:
    """The quantiles at which Harrell places this many knots."""
    outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    return tuple(np.linspace(outer, 1 - outer, count).round(10).tolist())


def _knots(spec: ModelSpec, sample: Sample, column: str, name: str) -> tuple[float, ...]:
    shape, values = spec.shapes[column], sample.predictors[column]
    if shape not in ("piecewise", "spline"):
        return ()
    shares, fewest = (knot_shares(USUAL_KNOTS), 3) if shape == "spline" else ((0.5,), 1)
    knots = np.unique(spec.knots.get(column) or sample.quantiles(values, shares))
    lowest, highest = values.min(), values.max()
    inside = (knots > lowest) & (knots < highest)
    if shape == "spline":
        inside |= (knots == lowest) | (knots == highest)
    if len(knots) < fewest or not inside.all():
        raise InputError(
            f"This shape needs {fewest} or more different knots between {lowest:g} and "
            f"{highest:g}, the range of {name}, but got {listed([f'{k:g}' for k in knots])}. "
            "Set the knots, or treat the column as a category.",
            column=column,
        )
    return tuple(knots.tolist())


def restricted_cubics(values: Floats, knots: tuple[float, ...]) -> list[Floats]:
    """Harrell's basis, which is straight beyond the outer knots and has published coefficients."""
    *inner, penultimate, last = knots

    def cubed(knot: float) -> Floats:
        beyond = np.maximum(values - knot, 0)
        return beyond * beyond * beyond / (last - knots[0]) ** 2

    near, far, gap = cubed(penultimate), cubed(last), last - penultimate
    return [cubed(k) - near * (last - k) / gap + far * (penultimate - k) / gap for k in inner]
