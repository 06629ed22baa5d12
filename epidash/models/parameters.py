"""Where things lie among a model's parameters, when there are more than the design's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from epidash.datasets.columns import Floats
from epidash.models.design import Term
from epidash.models.periods import period_names

if TYPE_CHECKING:
    from epidash.models.solution import Solution


@dataclass(frozen=True, eq=False)
class Equation:
    """One set of coefficients: an outcome's level against its reference, or a period."""

    label: str
    selector: Floats
    """Turns the parameters into one coefficient for each column of the design."""


def equations(solution: "Solution", column: str | None = None) -> list[Equation]:
    """Those in which `column` has an effect of its own, or all. Most models have one."""
    spec, design = solution.spec, solution.design
    width, places = len(design.scale), np.eye(len(solution.maximum.params))
    if solution.family.outcome == "nominal":
        reference, *others = solution.sample.levels
        return [
            Equation(f"{level} rather than {reference}", places[k * width : (k + 1) * width])
            for k, level in enumerate(others)
        ]
    if not spec.periods or column not in (None, spec.exposure):
        return [Equation("", places[:width])]
    varying = design.columns[spec.predictors[:1]]
    names = period_names(spec.periods, solution.data.unit(spec.roles["time"]))
    found = [Equation(name, places[:width].copy()) for name in names]
    changes = places[width:].reshape(len(spec.periods), len(varying), -1)
    for equation, change in zip(found[1:], changes, strict=True):
        equation.selector[varying] += change
    return found


def term_places(solution: "Solution", term: Term) -> list[int]:
    """Every parameter that belongs to a term."""
    rows = [each.selector[solution.design.columns[term]] for each in equations(solution)]
    return np.flatnonzero(np.vstack(rows).any(axis=0)).tolist()


def coefficient_rows(
    solution: "Solution", column_names: Sequence[str] = ()
) -> tuple[list[str], Floats]:
    """The coefficients' names, and the contrasts (rows) that give them in original units."""
    design, family, spec = solution.design, solution.family, solution.spec
    names, contrasts, original = [], [], design.to_original_units()
    varying = design.columns[spec.predictors[:1]] if spec.periods else range(len(original))
    for count, equation in enumerate(equations(solution)):
        for place, name in enumerate(column_names or design.names()):
            if place in varying or count == 0:
                names.append(
                    f"{name} ({equation.label})" if equation.label and place in varying else name
                )
                contrasts.append(original[place] @ equation.selector)
    further = np.eye(len(solution.maximum.params))[len(original) :]
    if family.outcome == "ordinal":
        names += [f"Threshold {low} | {high}" for low, high in pairwise(solution.sample.levels)]
        further[:, : len(original)] = design.centre / design.scale
        contrasts += list(further)
    elif family.ancillary:
        names.append(family.ancillary)
        contrasts += list(further)
    return names, np.reshape(contrasts, (len(names), len(solution.maximum.params)))
