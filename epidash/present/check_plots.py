"""The plot behind each check, and the plots of residuals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.analysis.diagnostics import goodness, support
from epidash.analysis.diagnostics.hazards import scaled_schoenfeld
from epidash.analysis.diagnostics.independence import cluster_means
from epidash.analysis.diagnostics.influence import influence_table
from epidash.analysis.diagnostics.residuals import Residuals, binned_means, normal_quantiles
from epidash.analysis.diagnostics.verdicts import Check
from epidash.datasets.columns import Floats, Integers
from epidash.models.sample import Sample, Values
from epidash.present.charts import Chart
from epidash.present.diagnostic_charts import bar_plot, influence_plot, point_plot
from epidash.present.phrases import axis_title

MOST_POINTS = 1_500
_MOST_BARS = 12
_MOST_PANELS = 4


class Drawn(NamedTuple):
    charts: tuple[Chart, ...] = ()
    counts: tuple[float, ...] = ()
    holds_rows: bool = False


class Axis(NamedTuple):
    title: str
    values: Values


def fitted_axis(residuals: Residuals) -> Axis:
    names = {"continuous": "Fitted value", "binary": "Fitted risk", "count": "Fitted count"}
    title = names.get(residuals.model.family.outcome)
    return Axis(title, residuals.fitted) if title else Axis("Linear predictor", residuals.linear)


def order_axis(residuals: Residuals) -> Axis:
    return Axis("Row in the data", residuals.model.sample.positions + 1.0)


def predictor_axis(residuals: Residuals, column: str) -> Axis:
    return Axis(axis_title(residuals.model.data, column), residuals.model.sample.predictors[column])


def binned_plot(residuals: Residuals, along: Axis) -> Drawn:
    model = residuals.model
    name = "martingale residual" if model.family.outcome == "survival" else "residual"
    means = binned_means(model.sample, residuals.response, along.values, residuals.variance)
    title = f"Mean {name} in bins, ± 2 standard errors: most bars should cross zero"
    drawn = point_plot(title, along.title, "Observed less expected", means, level=0)
    return Drawn((drawn,), tuple(means.people))


def scatter_plot(sample: Sample, y: Axis, x: Axis, level: float = 0.0, title: str = "") -> Drawn:
    """The means are of all the rows, though the points may be a selection."""
    shown = _selection(np.abs(np.asarray(y.values) - level))
    points = pd.DataFrame({"x": np.asarray(x.values[shown]), "y": y.values[shown]})
    title = f"{title or y.title + 's'}, with the mean of each bin"
    if len(shown) < len(sample):
        title += f" ({len(shown):,} of {len(sample):,} points, the most extreme among them)"
    means = binned_means(sample, y.values, x.values)
    return Drawn((point_plot(title, x.title, y.title, means, points, level),), holds_rows=True)


def normal_plot(name: str, values: Floats, people: Floats) -> Drawn:
    points = normal_quantiles(values, people, MOST_POINTS)
    title = "Normal Q-Q plot: the points should follow the line"
    return Drawn((point_plot(title, "Normal quantile", name, points=points),), holds_rows=True)


def schoenfeld_plots(residuals: Residuals, term: tuple[str, ...], points: bool = False) -> Drawn:
    model, counts = residuals.model, []
    drawn: list[Chart] = []
    names, time = model.design.names(model.data.label), model.spec.roles["time"]
    for place in model.design.columns[term][:_MOST_PANELS]:
        failed, values = scaled_schoenfeld(residuals, place)
        level = model.maximum.params[place] / model.design.scale[place]
        x, y = Axis(axis_title(model.data, time), failed.time), Axis("Log hazard ratio", values)
        title = f"{names[place]}: scaled Schoenfeld residuals"
        if points:
            drawn += scatter_plot(failed, y, x, level, title).charts
            continue
        means = binned_means(failed, values, x.values)
        title += " in bins, which should stay level"
        drawn.append(point_plot(title, x.title, y.title, means, level=level))
        counts += list(means.people)
    return Drawn(tuple(drawn), tuple(counts), points)


def pull_plot(residuals: Residuals, table: pd.DataFrame, selectable: bool = False) -> Drawn:
    """`table` is the influence table."""
    y, y_title = table["shift"], "Change in estimate without them (SEs)"
    if y.isna().all():
        y, y_title = table.cooks_distance, "Cook's distance"
    x = Axis("Leverage", table.leverage) if table.leverage.notna().all() else order_axis(residuals)
    rows = table[["row", "cooks_distance"]].assign(row=table.row + 1, x=x.values, y=y)
    shown = rows.iloc[_selection(y.abs().to_numpy())]
    return Drawn((influence_plot(shown, x.title, y_title, selectable),), holds_rows=True)


def calibration_plot(residuals: Residuals) -> Drawn:
    """With Wilson's limits, at two standard errors."""
    groups = goodness.calibration_groups(residuals)
    people, risk = groups.people, groups.observed / groups.people
    middle = (groups.observed + 2) / (people + 4)
    margin = 2 * np.sqrt(people * risk * (1 - risk) + 1) / (people + 4)
    means = pd.DataFrame(
        {"x": groups.expected / people, "y": risk, "low": middle - margin, "high": middle + margin}
    )
    title = "Calibration: most bars should cross the line"
    drawn = point_plot(title, "Fitted risk", "Observed risk", means, axis_format="~%")
    return Drawn((drawn,), (*groups.observed, *(people - groups.observed)))


def check_plot(residuals: Residuals, check: Check) -> Drawn:
    has_nothing_to_show = check.verdict == "not applicable" or (
        check.kind in ("clustering", "missingness", "proportional_hazards") and not check.columns
    )
    return Drawn() if has_nothing_to_show else _PLOTS[check.kind](residuals, check)


def _selection(extremity: Floats) -> Integers:
    """The most extreme rows and a seeded draw of the rest, or all of them if they are few."""
    if len(extremity) <= MOST_POINTS:
        return np.arange(len(extremity))
    drawn = np.random.default_rng(0).choice(len(extremity), MOST_POINTS - 100, replace=False)
    return np.union1d(drawn, np.argpartition(extremity, -100)[-100:])


def _spread(residuals: Residuals, _: Check) -> Drawn:
    along = fitted_axis(residuals)
    means = binned_means(residuals.model.sample, residuals.pearson**2, along.values)
    title = "Scatter of the outcome in bins, which should stay near one"
    drawn = point_plot(title, along.title, "Variance, over that expected", means, level=1)
    return Drawn((drawn,), tuple(means.people))


def _normal(residuals: Residuals, _: Check) -> Drawn:
    return normal_plot("Standardised residual", residuals.pearson, residuals.model.sample.people)


def _frequencies(residuals: Residuals, _: Check) -> Drawn:
    sample, values = residuals.model.sample, range(8)
    at_most = [sample.people @ residuals.chance_of_at_most(np.full(len(sample), v)) for v in values]
    observed = [sample.people @ (sample.outcome == value) for value in values]
    bars = pd.DataFrame({"Observed": observed, "Expected": np.diff(at_most, prepend=0)})
    return Drawn((bar_plot("How often each count occurs", "Count", "Rows", bars),), tuple(observed))


def _clusters(residuals: Residuals, check: Check) -> Drawn:
    sizes, means = cluster_means(residuals, check.columns[0])
    return normal_plot("Cluster's mean residual (SEs)", means * np.sqrt(sizes), np.ones(len(sizes)))


def _groups(residuals: Residuals, _: Check) -> Drawn:
    cells = goodness.pattern_groups(residuals)
    gaps = (cells.observed - cells.expected) / np.sqrt(cells.variance)
    points = pd.DataFrame({"x": cells.expected, "y": gaps}).iloc[_selection(gaps.abs().to_numpy())]
    title = "Each group's residual: most should lie between −2 and 2"
    drawn = point_plot(title, "Expected events", "Pearson residual", points=points, level=0)
    others = cells.people - cells.observed if residuals.model.family.outcome == "binary" else ()
    return Drawn((drawn,), tuple(np.unique([*cells.observed, *others])))


def _inflation(residuals: Residuals, _: Check) -> Drawn:
    table = support.inflation_table(residuals.model).nlargest(_MOST_BARS, "inflation")
    bars = table[["inflation"]].set_axis(table.column.map(residuals.model.data.label))
    return Drawn((bar_plot("Overlap with the other terms", "", "Variance inflation", bars),))


def _events(_: Residuals, check: Check) -> Drawn:
    have, wanted = check.figures["events"], check.figures["parameters"] * support.FEWEST_EVENTS.look
    bars = pd.DataFrame({"number": [have, wanted]}, ["In the data", "Ten for each coefficient"])
    return Drawn((bar_plot("What the model rests on", "", "Informative outcomes", bars),), (have,))


def _left_out(residuals: Residuals, check: Check) -> Drawn:
    rows, values = support.left_out_by(residuals.model, check.columns[0])
    means = binned_means(rows, rows.outcome, values)
    means["low"] = means.low.clip(lower=0)
    title, overall = "Share left out for missing values", rows.n_events / rows.n_people
    drawn = point_plot(title, check.subject, "Left out", means, level=overall, axis_format="~%")
    return Drawn((drawn,), (*means.people, *(means.y * means.people).round()))


_PLOTS: dict[str, Callable[[Residuals, Check], Drawn]] = {
    "linearity": lambda r, check: binned_plot(r, predictor_axis(r, check.columns[0])),
    "proportional_hazards": lambda r, check: schoenfeld_plots(r, check.columns),
    "equal_variance": _spread,
    "normality": _normal,
    "overdispersion": _spread,
    "excess_zeros": _frequencies,
    "clustering": _clusters,
    "serial_correlation": lambda r, _: binned_plot(r, order_axis(r)),
    "calibration": lambda r, _: calibration_plot(r),
    "table_fit": _groups,
    "outliers": _normal,
    "influence": lambda r, _: pull_plot(r, influence_table(r)),
    "collinearity": _inflation,
    "events": _events,
    "missingness": _left_out,
}
