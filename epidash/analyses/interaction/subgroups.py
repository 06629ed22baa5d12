"""Screen every covariate as a modifier, allowing for how many were tried."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import nan
from typing import TypeVar

import numpy as np
import pandas as pd

from epidash.analyses.explore.significance import holm
from epidash.analyses.interaction.assessment import Interaction, interaction_in, overall_outcomes
from epidash.analyses.interaction.joint_groups import JointGroups, joint_groups
from epidash.analyses.interaction.scales import product_test
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.core.threads import in_parallel, on_one_thread
from epidash.core.wording import quoted
from epidash.models.postestimation.exposure import equation_at, require_exposure, why_no_risks
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    tests: pd.DataFrame
    """modifier; p_value and p_holm for the product term; additive_p_value and additive_p_holm."""
    interactions: Mapping[str, Interaction]
    modifiers: tuple[str, ...]
    """Those whose product term stands out after Holm's adjustment, the clearest first."""
    notices: tuple[Notice, ...]


def possible_modifiers(model: FittedModel) -> list[str]:
    """The covariates, and a Cox model's strata. A matched set is too small to have an effect."""
    require_exposure(model)
    strata = None if model.family.matched else model.spec.strata
    return list(dict.fromkeys(filter(None, [*model.spec.covariates, strata])))


@on_one_thread
def screen_modifiers(model: FittedModel, equation: int = -1) -> Screen:
    """Test every covariate as a modifier, with Holm's adjustment for the number tried.

    Parameters
    ----------
    model : A fitted model with an exposure.
    equation : As in `assess_interaction`. A nominal outcome's levels are tested together.

    Returns
    -------
    Screen, with the `tests`, the clear `modifiers`, and each covariate's `interactions`.
    """
    require_supported(model, "interaction")
    equation = equation_at(model, equation)
    overall = None if why_no_risks(model) else overall_outcomes(model, equation)
    found, notices = _for_each_modifier(model, equation, lambda each: interaction_in(each, overall))
    own = np.array([each.test.p_value for each in found.values()])
    additive = np.array([getattr(each.additive_test, "p_value", nan) for each in found.values()])
    tests = pd.DataFrame(
        {
            "modifier": list(found),
            "p_value": own,
            "p_holm": holm(own),
            "additive_p_value": additive,
            "additive_p_holm": holm(additive),
        }
    )
    modifiers = _significant(model, dict(zip(found, own, strict=True)))
    return Screen(tests, found, modifiers, notices)


def find_modifiers(model: FittedModel) -> tuple[str, ...]:
    """The screen's `modifiers`, without the standardisation that takes most of its time."""
    p_values, _ = _for_each_modifier(model, 0, lambda groups: product_test(groups).p_value)
    return _significant(model, p_values)


def _for_each_modifier(
    model: FittedModel, equation: int, analyse: Callable[[JointGroups], T]
) -> tuple[dict[str, T], tuple[Notice, ...]]:
    """With a notice for each one that cannot be examined."""

    def attempt(column: str) -> T | Notice:
        try:
            return analyse(joint_groups(model, column, equation))
        except InputError as error:
            message = f"{quoted(model.data.label(column))} was not screened. {error}"
            return Notice(code="not_screened", column=column, message=message)

    columns = possible_modifiers(model)
    results = list(in_parallel(attempt, tracked(columns, "Covariate"), model.cells))
    found = {
        c: each for c, each in zip(columns, results, strict=True) if not isinstance(each, Notice)
    }
    return found, tuple(each for each in results if isinstance(each, Notice))


def _significant(model: FittedModel, p_values: Mapping[str, float]) -> tuple[str, ...]:
    tests = pd.Series(p_values, dtype=float)
    return tuple(tests[holm(tests.to_numpy()) < 1 - model.spec.confidence].sort_values().index)
