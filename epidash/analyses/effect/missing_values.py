"""What imputation did to a model's estimates, and the imputed values beside the observed ones."""

from contextlib import suppress
from itertools import pairwise, product
from math import ceil, nan

import numpy as np
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.models.design.matrix import Setting
from epidash.models.design.parameters import equations
from epidash.models.design.variables import Category, round_within
from epidash.models.imputation.sensitivity import imputed_levels, require_imputed
from epidash.models.postestimation.effects import compare, comparisons, modifier_settings
from epidash.models.result import FittedModel

LARGEST_MONTE_CARLO_SHARE = 0.1
MOST_IMPUTATIONS = 200
_BANDS = 6


def pooled_effects(model: FittedModel, complete: FittedModel | None) -> pd.DataFrame:
    """The exposure's effects, or every predictor's if there is none, with what imputation adds.

    That is `missing_information`, `monte_carlo_share` (of the standard error) and
    `monte_carlo_error` (in the estimate's own units). The columns that start with `complete_` are
    the same comparisons in the `complete` model, whose own may be at other values.
    """
    exposure, rows = model.spec.exposure, []
    effects = model.effects if exposure is None else model.exposure_effects
    for column in effects.variable.unique():
        for equation, within, each in product(
            equations(model, column), modifier_settings(model, column), comparisons(model, column)
        ):
            pair = {**within, column: each.value}, {**within, column: each.baseline}
            gradient = np.subtract(*model.design.rows_at(pair)) @ equation.selector
            found = model.inference.joint(np.zeros(1), gradient)
            # The variance between imputations is B, and the mean of m of them has B/m.
            share = np.sqrt(found.imputed_share[0] / (found.imputations + 1))
            error = share * np.sqrt(found.variances[0])
            other = _same_comparison(complete, column, pair, equation.label)
            rows.append([found.missing_information[0], share, error, *other])
    names = ["missing_information", "monte_carlo_share", "monte_carlo_error"]
    names += [f"complete_{name}" for name in ESTIMATE_COLUMNS]
    table = effects.join(pd.DataFrame(rows, columns=names, dtype=float))
    if model.measure.is_ratio:
        table["monte_carlo_error"] *= table.estimate
    return table


def imputations_needed(model: FittedModel) -> int | None:
    """How many would make the Monte Carlo error small enough; None if these do."""
    if model.pooling is None:
        return None
    share = pooled_effects(model, None).monte_carlo_share.max()
    if not share > LARGEST_MONTE_CARLO_SHARE:
        return None
    least = (model.pooling.imputed.count + 1) * (share / LARGEST_MONTE_CARLO_SHARE) ** 2
    # With room to spare, since the share is itself estimated from few imputations.
    return min(10 * ceil(1.25 * least / 10), MOST_IMPUTATIONS)


def _same_comparison(
    complete: FittedModel | None, column: str, pair: tuple[Setting, Setting], label: str
) -> list[float]:
    if complete is not None and all(_knows(complete, setting) for setting in pair):
        for equation in (each for each in equations(complete, column) if each.label == label):
            with suppress(InputError):
                found = compare(complete, complete.inference, [pair], equation)
                return list(found[ESTIMATE_COLUMNS].iloc[0])
    return [nan] * len(ESTIMATE_COLUMNS)


def _knows(model: FittedModel, setting: Setting) -> bool:
    variables = model.design.variables
    return all(
        column in variables
        and (not isinstance(own := variables[column], Category) or value in own.levels)
        for column, value in setting.items()
    )


def observed_and_imputed(model: FittedModel, column: str) -> pd.DataFrame:
    """People by `level`, or by band of a number: `observed`, and `imputed` on average."""
    imputed = require_imputed(model, column)
    rows, (levels, _) = imputed.missing[column], imputed_levels(model, column)
    values = imputed.values(column, 0)
    if levels:
        codes = (values.codes if isinstance(values, pd.Categorical) else values).astype(np.intp)
    else:
        cuts, levels = _bands(np.delete(values, rows))
        codes = np.searchsorted(cuts, values)
    donors = imputed.donors[column][:, np.isin(rows, imputed.people.first)]
    drawn = np.bincount(codes[donors].ravel(), minlength=len(levels))
    observed = np.bincount(codes[np.setdiff1d(imputed.people.first, rows)], minlength=len(levels))
    return pd.DataFrame({"level": levels, "observed": observed, "imputed": drawn / imputed.count})


def _bands(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """About equally full, so that a skewed column does not fall into one."""
    if len(distinct := np.unique(values)) <= _BANDS:
        return distinct[:-1], [f"{value:,.6g}" for value in distinct]
    exact = np.quantile(values, np.arange(1, _BANDS) / _BANDS)
    spread = np.ptp(exact) or np.ptp(distinct)
    cuts = np.unique([round_within(cut, spread) for cut in exact])
    texts = [f"{cut:,.6g}" for cut in cuts]
    middle = [f"over {low} to {high}" for low, high in pairwise(texts)]
    return cuts, [f"up to {texts[0]}", *middle, f"over {texts[-1]}"]
