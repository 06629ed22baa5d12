"""What every chart shares. Field names are ours; users' text goes only in values and titles."""

import json
import math
from collections.abc import Iterable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from epidash.core.records import Record
from epidash.present.policy import fewest
from epidash.present.text import printable, rewritten

MOST_ROWS = 5_000
HEIGHT = 280
"""Of every chart that has no row for each label. It fits a laptop's screen, under an answer."""
# Okabe and Ito's palette, which holds up for colour-blind readers on light and dark.
PALETTE = ("#2B8CCB", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#B8A900", "#8A8F98")
GREY = PALETTE[-1]
INK = "currentColor"
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
DASHES = ([1, 0], [7, 4], [2, 3], [9, 3, 2, 3], [12, 6], [1, 5])
_SPACE = "lastindexof(slice(datum.label, 0, max(42, length(datum.label) / 2)), ' ')"
_IS_LONG = f"length(datum.label) > 42 && {_SPACE} > 0"
_LINES = (
    f"{_IS_LONG} ? [slice(datum.label, 0, {_SPACE}), slice(datum.label, {_SPACE} + 1)] "
    ": datum.label"
)
_LIFT = f"{_IS_LONG} ? -7 : 0"
ROW_LABELS = {"labelExpr": _LINES, "labelOffset": {"expr": _LIFT}}
"""Settings for an axis of rows, which give a long label two lines."""
MOST_LEGEND_COLUMNS = 4
_LEGEND_CHARACTERS = 135
_AXIS_CHARACTERS = 104
_PHONE_CHARACTERS = 42
# Naming the width makes Vega look again when a phone is turned.
_IS_PHONE = "width >= 0 && windowSize()[0] <= 640"

# Checking every object against the schema takes longer than the statistics; the tests do it.
alt.utils.schemapi.disable_debug_mode()


class Chart(Record):
    title: str
    alt: str
    """What the chart shows, for those who cannot see it."""
    spec: str
    """Vega-Lite JSON with its data inline."""
    rests_on: tuple[float, ...] | None = None
    """The counts that its data give away, beyond its finding's. With None it is not published."""

    def resting_on(self, counts: Iterable[float] = ()) -> "Chart":
        """Give no counts for a chart of a model's estimates, or of counts already rounded."""
        return self.model_copy(update={"rests_on": (fewest(counts),)})


def layer(name: str = "rows") -> alt.Chart:
    """The start of a chart on the frame that `chart` is given under this name."""
    return alt.Chart(alt.NamedData(name=name))


def chart(title: str, alt_text: str, drawing: alt.TopLevelMixin, **frames: pd.DataFrame) -> Chart:
    """Freeze a drawing with its data, which bypass Altair's slow checks, and make it printable."""
    if sum(map(len, frames.values())) > MOST_ROWS:
        raise ValueError(f"A chart takes at most {MOST_ROWS} rows: aggregate first.")
    spec = drawing.to_dict(validate=False)
    spec.pop("config", None)
    spec["datasets"] = {
        name: json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))
        for name, frame in frames.items()
    }
    return Chart(title=title, alt=printable(alt_text), spec=json.dumps(rewritten(spec, printable)))


def hints(narrowest: int, columns: dict[str, str]) -> dict[str, Any]:
    """A drawing's `usermeta`: the pixels that it needs, and its rows' headings in a download."""
    return {"narrowest": narrowest, "columns": columns}


def series_scale(names: list[str], styles: tuple[Any, ...] = PALETTE) -> alt.Scale:
    """Colours, or `SHAPES` or `DASHES`, in the order of `names`."""
    return alt.Scale(domain=names, range=[styles[i % len(styles)] for i in range(len(names))])


def legend(names: list[str], lines: bool = False) -> alt.Legend | None:
    if len(names) < 2:
        return None
    style: dict[str, Any] = (
        {"symbolType": "stroke", "symbolSize": 700} if lines else {"symbolStrokeWidth": 1}
    )
    title, first = None, names[0].partition(": ")[0]
    if len(first) > 24 and all(name.startswith(f"{first}: ") for name in names):
        # A long name that starts every label is said once.
        title, names = first, [name.partition(": ")[2] for name in names]
        style["labelExpr"] = "slice(datum.label, indexof(datum.label, ': ') + 2)"
    entry, rooms = max(map(len, names)) + 5, (_PHONE_CHARACTERS, _LEGEND_CHARACTERS)
    few, many = (max(1, min(MOST_LEGEND_COLUMNS, room // entry)) for room in rooms)
    columns = by_screen(few, many)
    limits: dict[str, Any] = {"labelLimit": 600, "titleLimit": 600}
    return alt.Legend(
        title=title, orient="top", symbolOpacity=1, columns=columns, **limits, **style
    )


def names_along(names: list[str]) -> alt.Axis:
    """A horizontal axis on which long names take several lines, or slant if they are many."""
    room = _AXIS_CHARACTERS // max(len(names), 1)
    if room < 12 and max(map(len, names)) > room - 2:
        style: dict[str, Any] = {"labelAngle": -35, "labelLimit": 160}
    else:
        lines = rf"replace(datum.label, regexp('(.{{1,{room}}})( |$)', 'g'), '$1\n')"
        style = {"labelAngle": 0, "labelLimit": 600, "labelExpr": rf"split(trim({lines}), '\n')"}
        if len(names) * max(map(len, names)) > _PHONE_CHARACTERS:
            style |= {"labelAngle": by_screen(-35, 0), "labelAlign": by_screen("right", "center")}
    return alt.Axis(ticks=False, labelOverlap=False, labelFlush=False, **style)


def names_down(series: int = 1) -> alt.Axis:
    """For rows of thin marks. On a phone each is ruled off, with its name above it."""
    style: dict[str, Any] = {
        "labelExpr": f"{_IS_PHONE} ? datum.label : {_LINES}",
        "labelOffset": {"expr": f"{_IS_PHONE} ? 10 : {_LIFT}"},
        "tickOffset": by_screen(-9 - 14 * series, 0),
        "gridOpacity": by_screen(1, 0),
        "labelAlign": by_screen("left", "right"),
        "labelPadding": by_screen(0, 7),
        "labelLimit": by_screen(350, 400),
    }
    return alt.Axis(ticks=False, grid=True, **style)


def by_screen(on_a_phone: int | str, otherwise: int | str) -> Any:
    """A document has no window, and takes `otherwise`."""
    if on_a_phone == otherwise:
        return otherwise
    return {"expr": f"{_IS_PHONE} ? {on_a_phone!r} : {otherwise!r}"}


def rows_height(labels: int, series: int = 1) -> int:
    """Of a chart with a row for each label, and within that a line for each series."""
    return (94 if series > 1 else 60) + labels * (12 + 20 * series)


def coloured(field: str, names: list[str], lines: bool = False) -> alt.Color:
    """Colour never stands alone: add `dashed` to lines, `shaped` to points, `symbols` to bars."""
    return alt.Color(f"{field}:N", scale=series_scale(names), legend=legend(names, lines))


def dashed(field: str, names: list[str]) -> alt.StrokeDash:
    scale = series_scale(names, DASHES)
    return alt.StrokeDash(f"{field}:N", scale=scale, legend=legend(names, lines=True))


def shaped(field: str, names: list[str]) -> alt.Shape:
    return alt.Shape(f"{field}:N", scale=series_scale(names, SHAPES), legend=legend(names))


def symbols(base: alt.Chart, field: str, names: list[str], across: int = 1) -> list[alt.Chart]:
    """A layer that marks each bar with its series' shape, or none for a single series.

    The shapes shrink to fit when there are many bars `across` the chart.
    """
    if len(names) < 2:
        return []
    side = min(9, 450 / across)
    marks = base.mark_point(filled=True, size=side**2, opacity=1, stroke=INK, strokeWidth=side / 8)
    return [marks.encode(color=coloured(field, names), shape=shaped(field, names))]


def effect_axis(values: list[float], is_ratio: bool) -> tuple[alt.Scale, alt.Axis]:
    """A scale that takes in the null, and is logarithmic for ratios."""
    finite = [v for v in values if math.isfinite(v) and (v > 0 or not is_ratio)]
    if not is_ratio:
        return alt.Scale(zero=True, nice=True), alt.Axis(tickCount=6)
    finite = finite if set(finite) - {1} else [0.5, 2]
    low, high = math.log(min([*finite, 1])), math.log(max([*finite, 1]))
    margin = max(high - low, 1e-4) * 0.08
    low, high = math.exp(low - margin), math.exp(high + margin)
    if high / low < 4:
        step = 10 ** math.floor(math.log10((high - low) / 7))
        step *= next(k for k in (1, 2, 5, 10) if (high - low) / (step * k) <= 7)
        ticks = [round(k * step, 12) for k in range(math.ceil(low / step), int(high / step) + 1)]
    else:
        decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        leads = (1, 1.5, 2, 3, 5, 7) if high / low < 12 else (1, 2, 5) if high / low < 500 else (1,)
        ticks = [float(d * lead) for d in decades for lead in leads if low <= d * lead <= high]
    scale = alt.Scale(type="log", domain=[low, high], nice=False)
    return scale, alt.Axis(values=ticks, format=",~r", labelOverlap="greedy")
