"""Two variables: a line through two measurements, boxes by group, or two categories crossed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered import Clusters, mean_test
from epidash.analyses.explore.people import People
from epidash.analyses.explore.significance import kruskal_test, welch_test
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates
from epidash.core.notices import Notice
from epidash.core.significance import Test
from epidash.datasets.columns import without_unused
from epidash.datasets.dataset import Dataset
from epidash.datasets.tally import Tally, cross_count
from epidash.models.focus import Focus

SMOOTHER_SPAN = 0.5
_GRID = 61
_MOST_POINTS = 4_500
_DENSITY_BINS = 60
_SMOOTHER_BINS = 4_096
_FEWEST_TO_SMOOTH = 8
_MOST_OUTLIERS = 30


@dataclass(frozen=True, eq=False)
class Line:
    n: float
    estimates: Estimates
    coefficients: pd.DataFrame
    """`intercept` and `slope`: estimate, conf_low, conf_high, p_value."""
    r_squared: float
    residual_sd: float
    curve: pd.DataFrame
    """x, estimate, conf_low, conf_high, predict_low, predict_high, smooth."""
    points: pd.DataFrame
    """x, y and people. Nearby points are pooled when there are too many to draw."""
    pooled: bool
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class Boxes:
    groups: pd.DataFrame
    """`group`, `subgroup`, a Tally's summary, and `whisker_low` and `whisker_high`."""
    outliers: pd.DataFrame
    """The most extreme values beyond the whiskers."""
    tests: tuple[Test, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class Crossed:
    table: pd.DataFrame
    test: Test
    notices: tuple[Notice, ...]
    weighted: pd.DataFrame | None = None
    """In a survey, the table's sums of weights, scaled to the people in it."""


def straight_line(data: Dataset | pd.DataFrame, x: str, y: str, focus: Focus | None = None) -> Line:
    """Least squares, also for points that lie exactly on a line, which the models refuse."""
    people = People(data, focus, weighted=True)
    people.refuse_spells()
    xs, ys = people.numbers(x), people.numbers(y)
    keep, notices = people.complete({x: xs, y: ys})
    xs, ys, count, weight = xs[keep], ys[keep], people.count[keep], people.weights_of(keep)
    for column, values in ((x, xs), (y, ys)):
        if values.min() == values.max():
            raise InputError(
                f"{people.name(column)} is {values[0]:g} in every row in use, so nothing can vary "
                "with it. Choose another column.",
                code="constant",
                column=column,
            )
    if (n := float(count.sum())) < 3:
        raise InputError("A line needs at least three people with both values.")
    mean_x = weight @ xs / n
    across = xs - mean_x
    mean_y, slope = _line(across, ys, weight)
    up, spread = ys - mean_y, weight @ across**2
    residuals = up - slope * across
    squares = weight @ residuals**2
    sd = math.sqrt(squares / (n - 2))

    # The line's height at the mean of x, and its slope, are uncorrelated in independent rows.
    centred = Estimates(np.array([mean_y, slope]), sd**2 / np.array([n, spread]), n - 2)
    if people.is_clustered:
        clusters = Clusters(people.sample, keep)
        influence = np.array([residuals, residuals * across * (n / spread)]).T
        influence /= clusters.sample.weight.sum()
        centred = clusters.estimates(centred.values, influence, partial(_line, across, ys))
        if not people.is_survey:
            covariance = centred.covariance * (n - 1) / (n - 2)
            centred = Estimates(centred.values, covariance, clusters.count - 1)
    estimates = centred.contrast(np.array([[1, -mean_x], [0, 1]]))
    grid = np.linspace(xs.min(), xs.max(), _GRID)
    fitted = centred.contrast(np.column_stack([np.ones(_GRID), grid - mean_x]))
    confidence = people.focus.confidence
    predicted = replace(fitted, covariance=fitted.variances + sd**2).table(confidence)
    curve = fitted.table(confidence)[ESTIMATE_COLUMNS].assign(
        x=grid,
        predict_low=predicted.conf_low,
        predict_high=predicted.conf_high,
        smooth=_smooth(xs, ys, weight, grid),
    )
    coefficients = estimates.table(confidence).drop(columns="std_error")
    pooled = len(xs) > _MOST_POINTS
    return Line(
        n=n,
        estimates=estimates,
        coefficients=coefficients.set_axis(["intercept", "slope"]),
        r_squared=float(1 - squares / (weight @ up**2)),
        residual_sd=sd,
        curve=curve,
        points=_density(xs, ys, count)
        if pooled
        else pd.DataFrame({"x": xs, "y": ys, "people": count}),
        pooled=pooled,
        notices=notices,
    )


def boxes(
    data: Dataset | pd.DataFrame, column: str, by: Sequence[str], focus: Focus | None = None
) -> Boxes:
    """A measurement by one or two groupings. The tests compare all the boxes."""
    people = People(data, focus, weighted=True)
    people.refuse_spells()
    values, groupings = people.numbers(column), {name: people.groups(name) for name in by}
    if len(groupings) not in (1, 2):
        raise InputError("Boxes are drawn by one or two groupings.")
    keep, notices = people.complete({**groupings, column: values})
    cell = np.zeros(len(values), np.int16)
    for levels in groupings.values():
        cell = cell * len(levels.categories) + levels.codes
    cell[~keep] = -1
    tallies: dict[tuple[str, ...], Tally] = {}
    for code, names in enumerate(product(*(levels.categories for levels in groupings.values()))):
        if (members := np.flatnonzero(cell == code)).size:
            tallies[(*names, "")[:2]] = people.tally(values, members)
    rows, outliers = [], []
    for (group, subgroup), found in tallies.items():
        q1, median, q3 = found.quantiles(0.25, 0.5, 0.75)
        inside = (found.values >= q1 - 1.5 * (q3 - q1)) & (found.values <= q3 + 1.5 * (q3 - q1))
        low, high = found.values[inside][[0, -1]]
        named = {"group": group, "subgroup": subgroup}
        rows.append(named | found.summary() | {"whisker_low": low, "whisker_high": high})
        beyond = found.values[~inside]
        furthest = beyond[np.argsort(-np.abs(beyond - median))[:_MOST_OUTLIERS]]
        outliers += [(group, subgroup, value) for value in furthest]
    if people.is_clustered:
        tests = tuple(mean_test(people.sample, cell, values, ranked) for ranked in (False, True))
    else:
        parts, pooled = list(tallies.values()), people.tally(values, keep)
        tests = (welch_test(parts), kruskal_test(parts, pooled))
    points = pd.DataFrame(outliers, columns=["group", "subgroup", "value"])
    return Boxes(pd.DataFrame(rows), points, tests, notices)


def crossed(
    data: Dataset | pd.DataFrame, rows: str, columns: str, focus: Focus | None = None
) -> Crossed:
    people = People(data, focus, weighted=True)
    people.refuse_spells()
    down, along = people.groups(rows), people.groups(columns)
    test = people.association(down, along)
    keep, notices = people.complete({rows: down, columns: along})
    down, along = without_unused(down[keep]), without_unused(along[keep])

    def table(weight: Floats) -> pd.DataFrame:
        return pd.DataFrame(cross_count([down, along], weight), down.categories, along.categories)

    weighted = table(people.weights_of(keep)) if people.is_survey else None
    return Crossed(table(people.count[keep]), test, notices, weighted)


def _line(xs: Floats, ys: Floats, weight: Floats) -> Floats:
    """The height at zero, and the slope."""
    mean_x, mean_y = weight @ xs / weight.sum(), weight @ ys / weight.sum()
    slope = (weight * (xs - mean_x)) @ (ys - mean_y) / (weight @ (xs - mean_x) ** 2)
    return np.array([mean_y - slope * mean_x, slope])


def _smooth(xs: Floats, ys: Floats, count: Floats, grid: Floats) -> Floats:
    """Local lines with tricube weights, as R's loess of degree 1.

    statsmodels' lowess takes no counts. Here equal values of x are pooled, which changes nothing,
    and so are close neighbours when there are thousands.
    """
    distinct = np.unique(xs)
    if len(distinct) < _FEWEST_TO_SMOOTH:
        return np.full(len(grid), np.nan)
    starts = distinct[:: math.ceil(len(distinct) / _SMOOTHER_BINS)]
    index = starts.searchsorted(xs, "right") - 1
    weight = np.bincount(index, count)
    at, level = (np.bincount(index, count * values) / weight for values in (xs, ys))
    nearest, smooth = math.floor(SMOOTHER_SPAN * weight.sum()), np.full(len(grid), np.nan)
    for position, centre in enumerate(grid):
        distance = np.abs(at - centre)
        order = np.argsort(distance, kind="stable")
        radius = distance[order[np.cumsum(weight[order]).searchsorted(nearest)]]
        near = distance < radius * (1 - 1e-9)
        if near.sum() > 1:
            local = weight[near] * (1 - (distance[near] / radius) ** 3) ** 3
            smooth[position] = np.polyfit(at[near] - centre, level[near], 1, w=np.sqrt(local))[1]
    return smooth


def _density(xs: Floats, ys: Floats, count: Floats) -> pd.DataFrame:
    """The people in each occupied square of a grid, placed at their mean."""
    column, row = (
        ((values - values.min()) * ((_DENSITY_BINS - 0.001) / np.ptp(values))).astype(np.intp)
        for values in (xs, ys)
    )
    index = column * _DENSITY_BINS + row
    people, x, y = (np.bincount(index, part) for part in (count, count * xs, count * ys))
    used = people > 0
    return pd.DataFrame(
        {"x": x[used] / people[used], "y": y[used] / people[used], "people": people[used]}
    )
