"""The epidemic curve with its late reports, and the pyramid of age and sex."""

import altair as alt
import numpy as np
import pandas as pd

from epidash.analyses.outbreak.situation.people import UNKNOWN
from epidash.analyses.outbreak.situation.report import Situation, is_vague
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.present import charts, numbers, policy
from epidash.present.charts import Chart

_MOST_BARS = 120
# Provisional bars are much paler, so that they can be told apart without their colour.
_COLOURS = (charts.PALETTE[0], "#A9D1EB", charts.PALETTE[3])


def _bars(found: Situation) -> tuple[str, pd.DataFrame, float]:
    """The shortest period whose bars are few enough, and not mostly hidden; and its days."""
    for unit, rows, days in (("hour", found.hours, 1 / 24), ("day", found.curve, 1)):
        if rows is None or len(rows) > _MOST_BARS:
            continue
        counts = rows.reported[rows.reported > 0]
        is_hidden = policy.is_small(counts)
        if is_hidden.mean() <= 0.5 or counts[is_hidden].sum() <= counts.sum() / 10:
            return unit, rows, days
    return "week", found.weeks, 7


def curve_plot(found: Situation, x_title: str) -> Chart:
    unit, rows, step = _bars(found)
    # A day's bar is centred on its tick.
    shift, written = (0, "%Y-%m-%d %H:00") if unit == "hour" else (0.5, "%Y-%m-%d")
    shown = policy.rounded(rows.reindex(columns=["reported", *ESTIMATE_COLUMNS]))
    is_small, rule = policy.is_small(rows.reported), policy.in_force()
    edges = {"start": 0.0, "middle": step / 2, "end": step}
    shown = shown.assign(
        **{name: rows.index + pd.Timedelta(days=after - shift) for name, after in edges.items()},
        label=rows.index.strftime(written),
        series=np.where(rows.provisional, "Provisional", "Reported"),
        text=rows.reported.map(numbers.count),
        is_small=is_small,
        is_outlined=is_small | rows.provisional,
    )
    if rule:
        shown.loc[is_small, "reported"] = rule.small
    # From the first bar that cannot be judged, a band would only flatten the curve.
    is_drawn = rows.provisional & ~policy.is_small(shown.conf_high) & ~is_vague(shown).cummax()
    late = shown[is_drawn].dropna()
    names = ["Reported", "Provisional"]
    if len(late):
        names.append("Expected in the end")
    colour = alt.Color(
        "series:N", scale=charts.series_scale(names, _COLOURS), legend=charts.legend(names)
    )
    shapes = charts.series_scale(names, ("square", "square", "circle"))
    shape = alt.Shape("series:N", scale=shapes, legend=charts.legend(names))
    dashes = charts.series_scale(names, ([1, 0], [3, 2], [1, 0]))
    # Over a few days, Vega would put several ticks within each.
    axis = alt.Axis(format="%-d %b %Y", tickCount="day" if len(rows) * step < 7 else 6, grid=False)
    if unit == "hour":
        axis = alt.Axis(format="%H:%M, %-d %b", tickCount=6, grid=False)
    x = alt.X("start:T", title=x_title, axis=axis)
    y = alt.Y("reported:Q", title="Cases", axis=alt.Axis(tickMinStep=1, tickCount=6, format=",d"))
    tooltip = [alt.Tooltip("label:N", title="From"), alt.Tooltip("text:N", title="Reported")]
    eventual = charts.layer("late").encode(x="middle:T", color=colour, shape=shape)
    limits = [
        alt.Tooltip(f"{field}:Q", title=name)
        for field, name in zip(ESTIMATE_COLUMNS, ("Expected", "Lower", "Upper"), strict=True)
    ]
    bars = (
        charts.layer()
        .mark_rect(x2Offset=-1, stroke=charts.GREY)
        .encode(x=x, x2="end:T", y=y, y2=alt.datum(0), color=colour, tooltip=tooltip)
        .encode(
            fillOpacity=alt.condition("datum.is_small", alt.value(0), alt.value(1)),
            strokeWidth=alt.condition("datum.is_outlined", alt.value(0.8), alt.value(0)),
            strokeDash=alt.StrokeDash("series:N", scale=dashes, legend=charts.legend(names)),
        )
    )
    corrections = (
        charts.layer("late")
        .mark_rect(x2Offset=-1, opacity=0.2)
        .encode(x=x, x2="end:T", y="conf_low:Q", y2="conf_high:Q", color=colour),
        eventual.mark_point(filled=True, size=35, opacity=1).encode(
            y="estimate:Q", tooltip=[*tooltip, *limits]
        ),
    )
    drawing = alt.layer(bars, *(corrections if len(late) else ()))
    drawing = drawing.properties(height=charts.HEIGHT - 40)
    title = f"Cases by {unit}"
    if len(late):
        title += ", with a 95% band for late reports"
    if is_vague(shown).any():
        title += f". The last {unit}s cannot be judged yet"
    if rule and is_small.any():
        title += f". A hollow bar stands for {rule.band}"
    frames = {"rows": shown.drop(columns=ESTIMATE_COLUMNS), "late": late.assign(series=names[-1])}
    alt_text = f"{title}, from {shown.label.iloc[0]} to {found.as_of}."
    return charts.chart(title, alt_text, drawing, **frames).resting_on()


def pyramid_plot(table: pd.DataFrame, title: str) -> Chart:
    """The first sex runs to the left, and any others to the right."""
    rows = table.stack().rename_axis(["band", "series"]).rename("cases").reset_index()
    rows = rows.astype({"band": str, "series": str})
    names, rule = [str(name) for name in table.columns], policy.in_force()
    sizes = policy.rounded(rows.cases)
    if rule:
        sizes = sizes.mask(policy.is_small(rows.cases), rule.small)
    is_left = (rows.series == names[0]) & (len(names) > 1)
    end = sizes.groupby([rows.band, is_left]).cumsum() * np.where(is_left, -1, 1)
    bars = rows[["band", "series"]].assign(
        start=end - sizes * np.where(is_left, -1, 1),
        end=end,
        text=rows.cases.map(numbers.count),
        is_small=policy.is_small(rows.cases),
    )
    bands = sorted(map(str, table.index[::-1]), key=lambda band: band == UNKNOWN)
    widest = max(float(end.abs().max()), 1)
    scale = alt.Scale(domain=[-widest if len(names) > 1 else 0, widest])
    axis = alt.Axis(labelExpr="format(abs(datum.value), ',d')", tickMinStep=1, tickCount=6)
    base = charts.layer().encode(
        y=alt.Y("band:N", title=None, scale=alt.Scale(domain=bands)).axis(
            ticks=False, labelOverlap=False
        ),
        tooltip=[
            alt.Tooltip("series:N", title="Sex"),
            alt.Tooltip("band:N", title="Age"),
            alt.Tooltip("text:N", title="Cases"),
        ],
    )
    middles = base.transform_filter("datum.end != datum.start").transform_calculate(
        middle="(datum.start + datum.end) / 2"
    )
    drawing = alt.layer(
        base.mark_bar().encode(
            x=alt.X("start:Q", title="Cases", scale=scale, axis=axis),
            x2="end:Q",
            color=charts.coloured("series", names),
            fillOpacity=alt.condition("datum.is_small", alt.value(0.3), alt.value(1)),
        ),
        *charts.symbols(middles.encode(x="middle:Q"), "series", names),
    ).properties(height=max(170, 90 + 18 * len(bands)))
    if rule and bars.is_small.any():
        title += f". A pale bar stands for {rule.band}"
    spoken = "; ".join(f"{row.series} {row.band}: {row.text}" for row in bars.head(20).itertuples())
    return charts.chart(title, f"{title}. {spoken}.", drawing, rows=bars).resting_on()
