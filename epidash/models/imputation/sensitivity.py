"""How far the missing values would have to differ from those imputed to change the conclusion."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.core.wording import listed, quoted
from epidash.models.imputation.pooled import fit_pooled
from epidash.models.imputation.record import Imputed, Shift
from epidash.models.postestimation.exposure import (
    conditional_effects,
    contrast_at,
    require_exposure,
)
from epidash.models.result import FittedModel

_STEPS = np.linspace(-2, 2, 9)


@dataclass(frozen=True, eq=False, repr=False)
class TippingPoint(Result):
    column: str
    level: str | None
    """For a category: a positive shift moves that share of the imputed values to this level, and a
    negative one to `other`. For a number, the shift is added to them."""
    other: str | None
    among_exposed: bool
    """Only the exposed group's values are shifted, unless the column is the exposure."""
    shifts: pd.DataFrame
    """shift, estimate, conf_low and conf_high."""
    tipping_shift: float | None
    """The shift nearest zero at which the interval starts or ceases to include no effect."""


def tipping_point(model: FittedModel, column: str, contrast: int = -1) -> TippingPoint:
    """Shift one column's imputed values, and pool again. The other imputations stay as they are.

    A number moves by up to two standard deviations either way, but one that is never negative
    not below its lowest value. A category moves, up to all of it, to its last level or its first.

    Parameters
    ----------
    model : a model that was fitted with imputation
    column : one of its columns with missing values
    contrast : which of the exposure's comparisons to follow

    Returns
    -------
    The estimate at each of the `shifts`, and the `tipping_shift` if there is one among them.
    """
    imputed, exposure = require_imputed(model, column), require_exposure(model)
    chosen, sample = contrast_at(model, contrast), model.sample
    among, groups = None, sample.predictors[exposure]
    if column != exposure:
        # The same shift in both groups would mostly cancel.
        is_level = isinstance(groups, pd.Categorical)
        among = groups == chosen.value if is_level else groups > np.median(groups)
        among = imputed.people.ever(among)
    values = sample.outcome if column == model.spec.outcome else sample.predictors[column]
    names, codes = imputed_levels(model, column)
    amounts = _STEPS / 2 if names else _STEPS * np.std(np.delete(values, imputed.missing[column]))
    design, rows = (model.propensity or model).design, []
    for amount in tracked(amounts.tolist(), "Shift"):
        shift = Shift(column, amount, None, among)
        if names:
            shift = Shift(column, abs(amount), codes[-1 if amount > 0 else 0], among)
        shifted = replace(imputed, shift=shift)
        try:
            again = fit_pooled(
                model.data, model.spec, model.rows, shifted.sample(0), design, shifted, model
            )
        except InputError:
            continue  # An extreme shift can leave a group with no events.
        rows.append([amount, *conditional_effects(again, [chosen])[ESTIMATE_COLUMNS].iloc[0]])
    table = pd.DataFrame(rows, columns=["shift", *ESTIMATE_COLUMNS]).dropna(ignore_index=True)
    level, other = (names[-1], names[0]) if names else (None, None)
    return TippingPoint(
        column, level, other, among is not None, table, _crossing(table, model.measure.null)
    )


def require_imputed(model: FittedModel, column: str) -> Imputed:
    if model.pooling is None:
        raise InputError("Nothing was imputed in this model.", code="unsupported")
    if column not in (imputed := model.pooling.imputed).missing:
        names = listed([quoted(model.data.label(name)) for name in imputed.missing])
        raise InputError(f"Choose a column that was imputed: {names}.", column=column)
    return imputed


def imputed_levels(model: FittedModel, column: str) -> tuple[list[str], list[str]]:
    """A category's levels, and what the sample calls each; none for a number."""
    sample = model.sample
    if column != model.spec.outcome:
        values = sample.predictors[column]
        levels = list(values.categories) if isinstance(values, pd.Categorical) else []
        return levels, levels
    levels = ["no event", "the event"] if sample.event else list(sample.levels)
    return levels, [str(code) for code in range(len(levels))]


def _crossing(table: pd.DataFrame, null: float) -> float | None:
    """By straight lines between the shifts that were tried."""
    shifts, found = table["shift"].to_numpy(), []
    for limit in ("conf_low", "conf_high"):
        gaps = table[limit].to_numpy() - null
        for at in np.flatnonzero(gaps[:-1] * gaps[1:] < 0):
            share = gaps[at] / (gaps[at] - gaps[at + 1])
            found.append(float(shifts[at] + share * (shifts[at + 1] - shifts[at])))
    return min(found, key=abs, default=None)
