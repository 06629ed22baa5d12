"""Rates with their intervals: by group, in rank order, along years or ages, and in a funnel."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from epidash.analyses.rates.places import INNER, OUTER, Funnel
from epidash.present import charts, numbers
from epidash.present.charts import GREY, INK, PALETTE, Chart

SIDES = {1: "Stands out above", 0: "Within the limits", -1: "Stands out below"}
MOST_SERIES = len(charts.SHAPES)
_SIDE_COLOURS = (PALETTE[3], GREY, PALETTE[0])
_SIDE_SHAPES = ("triangle-up", "circle", "triangle-down")
_MOST_IN_ROWS, _MOST_NAMED, _MOST_LABELLED = 12, 60, 6
_DRAWN = ["name", "estimate", "conf_low", "conf_high", "text", "cases", "few"]


def tooltips(measure: str, *further: alt.Tooltip) -> list[alt.Tooltip]:
    """Of text that is written already, and so follows the policy and the number formats."""
    titles = {"name": "For", "text": measure, "cases": "Cases"}
    return [*(alt.Tooltip(f"{field}:N", title=t) for field, t in titles.items()), *further]


def interval_plot(title: str, measure: str, rows: pd.DataFrame, overall: float) -> Chart:
    """A dot and a line for each row, in the order given. A hollow dot rests on few cases."""
    rows = rows.dropna(subset="estimate")[_DRAWN]
    names, is_upright = list(rows.name), len(rows) > _MOST_IN_ROWS
    if not is_upright:
        axis = alt.Axis(ticks=False, labelLimit=260, labelFlush=False, labelPadding=8)
    elif len(rows) <= _MOST_NAMED:
        axis = alt.Axis(labelAngle=-60, labelLimit=110, labelFontSize=11, labelOverlap=False)
    else:
        axis = alt.Axis(labels=False, ticks=False, titlePadding=8)
    across = "One line for each, in order" if len(rows) > _MOST_NAMED else None
    group, value, end = (alt.X, alt.Y, alt.Y2) if is_upright else (alt.Y, alt.X, alt.X2)
    scale = _rate_scale(rows)
    base = charts.layer().encode(
        group("name:N", sort=names, title=across, axis=axis), tooltip=tooltips(measure)
    )
    size = float(np.clip(3_000 / max(len(rows), 1), 6, 70))
    lines = base.mark_rule(color=PALETTE[0], strokeWidth=size**0.5 / 4, opacity=0.6, clip=True)
    layers = [
        lines.encode(
            value("conf_low:Q", title=measure, scale=scale, axis=alt.Axis(tickCount=6)),
            end("conf_high:Q"),
        ),
        _dots(base, size).encode(value("estimate:Q"), stroke=alt.value(PALETTE[0])),
    ]
    if np.isfinite(overall):
        line = charts.layer("overall").mark_rule(color=INK, strokeDash=[5, 4], opacity=0.7)
        layers.append(line.encode(value("estimate:Q")))
    height = charts.HEIGHT + 60 if is_upright else charts.rows_height(len(rows))
    drawing = alt.layer(*layers).properties(height=min(height, 340))
    description = f"{measure} for each of {len(rows):,} groups, with its interval."
    line_data = pd.DataFrame({"estimate": [overall]})
    return charts.chart(title, description, drawing, rows=rows, overall=line_data).resting_on()


def line_plot(title: str, measure: str, along: str, rows: pd.DataFrame) -> Chart:
    """`step` is an ordered category, such as the year, and `series` names each line."""
    steps, series = list(rows.step.cat.categories), list(dict.fromkeys(rows.series))
    rows = rows[[*_DRAWN, "step", "series"]]
    shown = steps[:: -(-len(steps) // 20)]
    axis = alt.Axis(labelAngle=0, values=shown, labelOverlap="greedy")
    base = charts.layer().encode(alt.X("step:O", sort=steps, title=along, axis=axis))
    colour = charts.coloured("series", series)
    band = base.mark_area(opacity=0.15, clip=True, invalid="break-paths-show-domains").encode(
        alt.Y("conf_low:Q", title=measure, scale=_rate_scale(rows), stack=None),
        alt.Y2("conf_high:Q"),
        colour,
    )
    values = base.encode(alt.Y("estimate:Q"), colour)
    dots = values.mark_point(filled=True, size=45 if len(steps) < 30 else 22).encode(
        charts.shaped("series", series),
        opacity=alt.when("datum.few").then(alt.value(0.4)).otherwise(alt.value(1)),
        tooltip=tooltips(measure),
    )
    drawing = alt.layer(band, values.mark_line(strokeWidth=1.6), dots)
    description = f"{measure} by {along}, with a band for its interval."
    drawing = drawing.properties(height=charts.HEIGHT)
    return charts.chart(title, description, drawing, rows=rows).resting_on()


def funnel_plot(title: str, measure: str, rows: pd.DataFrame, funnel: Funnel) -> Chart:
    """`rows` also has `expected` and `side`."""
    rows = rows.dropna(subset="estimate")
    rows = rows.assign(
        expected=rows.expected.map(lambda value: float(f"{value:.3g}")),
        verdict=rows.side.map(SIDES),
    )[["name", "estimate", "text", "cases", "expected", "verdict", "side"]]
    least, most = rows.expected.min() * 0.85, rows.expected.max() * 1.15
    grid, parts = np.geomspace(least, most, 60), []
    for share in (INNER, OUTER):
        for side, limit in enumerate(funnel.limits(grid, share)):
            name = f"{100 * share:g}% limits"
            parts.append(
                pd.DataFrame({"expected": grid, "limit": limit, "share": name, "end": side})
            )
    limits = pd.concat(parts).query("limit > 0")
    top = 1.1 * max(rows.estimate.max(), np.min(funnel.limits(grid, OUTER)[1]))
    scale = alt.Scale(type="log", domain=[least, most], nice=False)
    axis = alt.Axis(values=_round_values(least, most), format=",~r", grid=False)
    x = alt.X("expected:Q", title="Expected cases", scale=scale, axis=axis)
    y = alt.Y("estimate:Q", title=measure, scale=alt.Scale(domain=[0, top], nice=False))
    shares, verdicts = list(dict.fromkeys(limits.share)), list(SIDES.values())
    key: dict[str, Any] = {"title": None, "orient": "top", "direction": "horizontal"}
    key |= {"symbolSize": 160, "symbolStrokeWidth": 1.5, "padding": 6, "offset": 2}
    curves = charts.layer("limits").mark_line(color=INK, strokeWidth=1, opacity=0.6, clip=True)
    dashes = alt.StrokeDash(
        "share:N",
        scale=charts.series_scale(shares, ([4, 4], [1, 0])),
        legend=alt.Legend(symbolType="stroke", symbolStrokeColor=GREY, **key),
    )
    size = float(np.clip(5_000 / len(rows), 12, 60))
    present = [verdict for verdict in verdicts if verdict in set(rows.verdict)]
    legend = alt.Legend(values=present, **key)
    dots = charts.layer().mark_point(filled=True, opacity=0.9)
    dots = dots.encode(
        x,
        y,
        alt.Color("verdict:N", scale=charts.series_scale(verdicts, _SIDE_COLOURS), legend=legend),
        alt.Shape("verdict:N", scale=charts.series_scale(verdicts, _SIDE_SHAPES), legend=legend),
        size=alt.when("datum.side").then(alt.value(2 * size)).otherwise(alt.value(size)),
        tooltip=tooltips(measure, alt.Tooltip("expected:Q", title="Expected", format=",")),
    )
    # Neighbours' names go to opposite sides.
    named = rows[rows.side != 0].sort_values(["side", "expected"])
    named = named.assign(is_left=named.groupby("side").cumcount() % 2 == 0)
    labels = charts.layer("named").mark_text(
        align=alt.ExprRef("datum.is_left ? 'right' : 'left'"),
        dx=alt.ExprRef("datum.is_left ? -9 : 9"),
        dy=-6,
        color=INK,
        fontSize=12,
    )
    drawing = alt.layer(
        curves.encode(x, alt.Y("limit:Q", title=measure), dashes, alt.Detail("end:N")),
        charts.layer("one").mark_rule(color=GREY).encode(alt.Y("estimate:Q", title=measure)),
        dots,
        labels.encode(x, y, alt.Text("name:N")),
    ).properties(height=charts.HEIGHT + 20)
    description = (
        f"Each of {numbers.whole(len(rows))} places' ratio of observed to expected cases, against "
        "the cases expected, between limits that narrow as places grow."
    )
    frames = {"rows": rows, "limits": limits, "one": pd.DataFrame({"estimate": [1]})}
    named = named if len(named) <= _MOST_LABELLED else named.head(0)
    return charts.chart(title, description, drawing, named=named, **frames).resting_on()


def _dots(base: alt.Chart, size: float) -> alt.Chart:
    filling = alt.when("datum.few").then(alt.value(0)).otherwise(alt.value(1))
    marks = base.mark_point(size=size, fill=PALETTE[0], opacity=1, strokeWidth=size**0.5 / 5)
    return marks.encode(fillOpacity=filling)


def _rate_scale(rows: pd.DataFrame) -> alt.Scale:
    """From zero. One tiny group's upper limit is cut short, so as not to flatten the rest."""
    highest, limit = rows.estimate.max(), rows.conf_high.max()
    top = min(limit, max(1.6 * highest, rows.conf_high.median()))
    return alt.Scale(domain=[0, 1.03 * top if top > 0 else 1], nice=False)


def _round_values(least: float, most: float) -> list[float]:
    leads = (1, 2, 5) if most / least > 8 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    values = (float(f"{lead}e{power}") for power in range(-6, 10) for lead in leads)
    return [value for value in values if least <= value <= most]
