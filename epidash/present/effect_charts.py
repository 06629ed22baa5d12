"""The forest plot, and curves with confidence bands."""

from typing import Literal

import altair as alt
import numpy as np
import pandas as pd

from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.models.measures import Measure
from epidash.present import charts, numbers
from epidash.present.charts import Chart
from epidash.present.text import capitalised, with_detail

_MOST_FOREST_ROWS = 60
_SHARES = ("risk", "prevalence", "chance")


def forest_plot(
    title: str, rows: pd.DataFrame, measure: Measure, write: numbers.Format | None = None
) -> Chart:
    """`rows` has label, estimate, conf_low, conf_high, and optionally a `series` within a label."""
    if len(rows) > _MOST_FOREST_ROWS:
        title = f"{title} (first {_MOST_FOREST_ROWS} of {len(rows)})"
    rows = rows.head(_MOST_FOREST_ROWS).assign(series=lambda frame: frame.get("series", ""))
    limits = rows[ESTIMATE_COLUMNS].astype(float)
    texts = interval_texts(measure, limits, numbers.brief)
    if write is not None:
        texts = [numbers.interval(e, low, high, write) for e, low, high in limits.to_numpy()]
    drawn = limits.where(
        np.isfinite(limits).all(axis=1) & ((limits > 0).all(axis=1) | (not measure.is_ratio))
    )
    drawn["estimate"] = limits.estimate.where((limits.estimate > 0) | (not measure.is_ratio))
    frame = drawn.assign(label=rows.label, series=rows.series, text=texts)
    labels, series = list(frame.label.unique()), list(frame.series.unique())
    scale, axis = charts.effect_axis(drawn.to_numpy().ravel().tolist(), measure.is_ratio)
    x_title = with_detail(capitalised(measure.name), "log scale" if measure.is_ratio else "")
    base = charts.layer().encode(
        y=alt.Y("label:N", title=None, axis=charts.names_down(len(series))).scale(domain=labels),
        yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=series)),
        tooltip=[
            alt.Tooltip("label:N", title="Comparison"),
            alt.Tooltip("text:N", title=measure.symbol),
        ],
    )
    colour, shape = charts.coloured("series", series), charts.shaped("series", series)
    drawing = alt.layer(
        _null_line().encode(x="estimate:Q"),
        base.mark_rule(strokeWidth=2.5).encode(x="conf_low:Q", x2="conf_high:Q", color=colour),
        base.mark_point(filled=True, size=110, opacity=1).encode(
            x=alt.X("estimate:Q", scale=scale, axis=axis, title=x_title), color=colour, shape=shape
        ),
        base.mark_text(align="left", dx=12, color=charts.INK, fontSize=13).encode(
            x=alt.value("width"), text="text:N"
        ),
    ).properties(height=charts.rows_height(len(labels), len(series)))
    spoken = "; ".join(f"{r.label} {r.series}: {r.text}" for r in frame.head(6).itertuples())
    null = pd.DataFrame({"estimate": [measure.null]})
    return charts.chart(
        title, f"Forest plot of the {measure.name}. {spoken}.", drawing, rows=frame, null=null
    ).resting_on()


def band_plot(
    title: str,
    curves: pd.DataFrame,
    x_title: str,
    y_title: str,
    measure: Measure | None = None,
    steps: bool = False,
    y_format: str = ",~f",
) -> Chart:
    """`curves` has x, series, estimate, conf_low, conf_high. A measure adds its null line."""
    frame = curves[["x", "series", *ESTIMATE_COLUMNS]]
    series = list(frame.series.unique())
    scale, axis = alt.Scale(zero=False), alt.Axis(format=y_format)
    if measure is not None:
        values = frame[ESTIMATE_COLUMNS].to_numpy().ravel().tolist()
        scale, axis = charts.effect_axis(values, measure.is_ratio)
    interpolate: Literal["step-after", "linear"] = "step-after" if steps else "linear"
    base = charts.layer().encode(
        x=alt.X("x:Q", title=x_title).scale(zero=False, nice=False).axis(tickCount=8),
        color=charts.coloured("series", series, lines=True),
    )
    named = {"x": x_title, "estimate": y_title, "conf_low": "Lower", "conf_high": "Upper"}
    tooltip = [
        alt.Tooltip(f"{field}:Q", title=name, format=",.4~g") for field, name in named.items()
    ]
    y = alt.Y("estimate:Q", title=y_title, scale=scale, axis=axis)
    layers = [
        base.mark_line(interpolate=interpolate, strokeWidth=2.5).encode(
            y=y, strokeDash=charts.dashed("series", series)
        ),
        base.mark_area(interpolate=interpolate, opacity=0.15).encode(
            y="conf_low:Q", y2="conf_high:Q"
        ),
        base.mark_circle(opacity=0, size=120).encode(y="estimate:Q", tooltip=tooltip),
    ]
    frames = {"rows": frame}
    if measure is not None:
        layers.append(_null_line().encode(y="estimate:Q"))
        frames["null"] = pd.DataFrame({"estimate": [measure.null]})
    alt_text = f"{y_title} against {x_title}, with confidence bands. {', '.join(series)}"
    drawing = alt.layer(*layers).properties(height=charts.HEIGHT)
    drawn = charts.chart(title, alt_text, drawing, **frames)
    # A step can be one person's event.
    return drawn if steps else drawn.resting_on()


def _null_line() -> alt.Chart:
    return charts.layer("null").mark_rule(color=charts.GREY, strokeDash=[4, 3])


def effect_format(measure: Measure, *values: float) -> numbers.Format:
    """For values as they are written, so a difference in risks is in percentage points."""
    if measure.is_ratio:
        return numbers.ratio_format(*values)
    return numbers.points_format(*values) if measure.quantity in _SHARES else numbers.brief


def rows_format(
    measure: Measure, rows: pd.DataFrame, amounts: numbers.Format = numbers.number
) -> numbers.Format:
    """One format for a chart or a column, fine enough for the row that is nearest no effect."""
    limits = rows[ESTIMATE_COLUMNS].astype(float).dropna()
    if not (measure.is_ratio or measure.quantity in _SHARES):
        return amounts
    if not measure.is_ratio or limits.empty:
        return effect_format(measure, *limits.to_numpy().ravel())
    nearest = (limits - 1).abs().max(axis=1).to_numpy().argmin()
    return effect_format(measure, *limits.iloc[nearest])


def interval_texts(
    measure: Measure, rows: pd.DataFrame, amounts: numbers.Format = numbers.number
) -> list[str]:
    """Ratios are written row by row, or one near 1 would lengthen all the others."""
    shared = None if measure.is_ratio else rows_format(measure, rows, amounts)
    return [
        numbers.interval(e, low, high, shared or numbers.ratio_format(e, low, high))
        for e, low, high in rows[ESTIMATE_COLUMNS].to_numpy(float)
    ]
