"""What a weight's values show: that it is no body's weight, and which groups it was set for."""

import numpy as np
import pandas as pd

from epidash.datasets.describe.hints import hints_of

_FEWEST_ROWS = 30
_MOST_ROWS = 5_000
_MOST_COLUMNS = 200
_HUMAN = ((2, 250), (2_000, 4_500))
"""Where the median lies in kilograms or pounds, and for newborns in grams."""
_HEAVIEST = 25_000
"""A small child in grams."""
_MOST_CLASSES = 60
_ROWS_IN_A_CLASS = 8
_WIDE, _TOO_WIDE = 2.75, 500
"""The ninth decile over the first. Among adults or newborns, it is under two."""
_GROWS_WITH = 0.55


def are_sampling_weights(frame: pd.DataFrame, column: str) -> bool:
    values = frame[column].to_numpy(float, na_value=np.nan)
    weights = values[values > 0]
    if len(weights) < _FEWEST_ROWS or weights.min() == weights.max():
        return False
    low, middle, high = np.quantile(weights, [0.1, 0.5, 0.9])
    distinct = np.unique(weights)
    if distinct[-1] < 10 and (np.diff(distinct) == 1).all():
        return False  # The codes of bands.
    if abs(weights.mean() - 1) < 0.005 or middle > _HEAVIEST:
        return True
    # A scale reads in even steps, even after pounds are turned into kilograms.
    steps = np.diff(distinct) / np.diff(distinct).min()
    has_steps = len(steps) > 1 and np.abs(steps - steps.round()).mean() < 0.05
    if len(distinct) <= min(_MOST_CLASSES, len(weights) / _ROWS_IN_A_CLASS) and not has_steps:
        return True
    if is_unrounded := np.mean(np.abs(distinct - distinct.round(3)) > 1e-5) > 0.5:
        is_shared = len(distinct) < 0.75 * len(weights) and not has_steps
        is_human = any(least < middle < most for least, most in _HUMAN)
        if not is_human or (is_shared and not any("height" in hints_of(c) for c in frame)):
            return True
    # Children among adults spread widely too, but with no long tail of heavy ones.
    is_odd = is_unrounded or high - middle > 1.5 * (middle - low) or high > _HUMAN[0][1]
    return bool(is_odd and _WIDE < high / low < _TOO_WIDE) and not _grows(frame, column)


def _grows(frame: pd.DataFrame, column: str) -> bool:
    """Bodies differ so widely only while they grow, and then another column keeps step."""
    some = _spread(frame)
    for other in some.columns[:_MOST_COLUMNS]:
        values, hints = some[other], hints_of(other)
        if hints & {"weight", "mass_or_weight", "id"}:
            continue
        if "age" in hints and isinstance(values.dtype, pd.CategoricalDtype):
            ranks = some[column].rank()
            values = ranks.groupby(values, observed=True).transform("mean")
        elif not pd.api.types.is_numeric_dtype(values):
            continue
        pair = pd.DataFrame({"other": values, "own": some[column]}).astype(float)
        is_measured = "age" in hints or values.nunique() > 5
        if is_measured and pair.corr("spearman").iloc[0, 1] > _GROWS_WITH:
            return True
    return False


def weighted_by(frame: pd.DataFrame, weight: str) -> list[str]:
    """The coarsest category that accounts for most of the weights' variation, if there is one."""
    some, sizes = _spread(frame), {}
    ranks = some[weight].rank()
    for column in some.columns[:_MOST_COLUMNS].drop(weight, errors="ignore"):
        values, size = some[column], some[column].nunique()
        is_coded = not pd.api.types.is_numeric_dtype(values) or values.isin(range(size + 1)).all()
        if is_coded and 1 < size <= len(some) / 3:
            left = (ranks - ranks.groupby(values, observed=True).transform("mean")).var()
            if left * len(some) / (len(some) - size) < ranks.var() / 2:
                sizes[column] = size
    return sorted(sizes, key=sizes.__getitem__)[:1]


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:: len(frame) // _MOST_ROWS + 1]
