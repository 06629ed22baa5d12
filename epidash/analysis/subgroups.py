"""Screen every covariate as a modifier, allowing for how many were tried."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from epidash.analysis.explore.significance import holm
from epidash.analysis.exposure import require_exposure, require_one_effect
from epidash.analysis.interaction import Interaction, assess_interaction, own_scale
from epidash.analysis.joint_groups import joint_groups
from epidash.models.result import FittedModel
from epidash.notices import InputError, Notice, quoted


@dataclass(frozen=True, eq=False)
class Screen:
    tests: pd.DataFrame
    """modifier; p_value and p_holm for the product term; additive_p_value and additive_p_holm."""
    interactions: Mapping[str, Interaction]
    modifiers: tuple[str, ...]
    """Those whose product term stands out after Holm's adjustment, the clearest first."""
    notices: tuple[Notice, ...]


def screen_modifiers(model: FittedModel) -> Screen:
    exposure, found, notices = require_exposure(model), {}, []
    require_one_effect(model, "Subgroup analyses")
    for column in (column for column in model.design.variables if column != exposure):
        try:
            found[column] = assess_interaction(model, column)
        except InputError as error:
            message = f"{quoted(model.data.label(column))} was not screened. {error}"
            notices.append(Notice(code="not_screened", column=column, message=message))
    own = np.array([each.own_scale.test.p_value for each in found.values()])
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
    modifiers = _standing_out(model, dict(zip(found, own, strict=True)))
    return Screen(tests, found, modifiers, tuple(notices))


def find_modifiers(model: FittedModel) -> tuple[str, ...]:
    """The screen's `modifiers`, without the standardisation that takes most of its time."""
    exposure, p_values = require_exposure(model), {}
    for column in (column for column in model.design.variables if column != exposure):
        with suppress(InputError):
            p_values[column] = own_scale(joint_groups(model, column)).test.p_value
    return _standing_out(model, p_values)


def _standing_out(model: FittedModel, p_values: Mapping[str, float]) -> tuple[str, ...]:
    tests = pd.Series(p_values, dtype=float)
    return tuple(tests[holm(tests.to_numpy()) < 1 - model.spec.confidence].sort_values().index)
