"""Standardised figures for a lay reader: so many in 100, with a plain chart."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import altair as alt
import numpy as np
import pandas as pd

from epidash.models.postestimation.standardise import Standardised
from epidash.models.result import FittedModel
from epidash.present import charts, numbers, phrases
from epidash.present.charts import Chart
from epidash.present.text import capitalised
from epidash.present.units import absolute_scale
from epidash.report.sections.everyday_words import at_value

MOST_BARS = 8
_BASES = (100, 1_000, 10_000, 100_000, 1_000_000)
_FEWEST_IN_A_BASE = 2
_UNAFFECTED = "#D5DAE0"


@dataclass(frozen=True)
class PlainScale:
    factor: float
    unit: str
    period: str
    kind: Literal["risk", "rate", "mean"]
    decimals: int = 0

    @property
    def is_risk(self) -> bool:
        return self.kind == "risk"

    def number(self, value: float) -> str:
        write, least = numbers.fixed(self.decimals), 10.0**-self.decimals
        scaled = value * self.factor
        return f"under {write(least)}" if 0 < scaled < least / 2 else write(scaled)

    def write(self, value: float) -> str:
        return f"{self.number(value)} {self.unit}".strip()

    def pair(self, first: float, second: float) -> str:
        """`about 10 in 100 over 8 years, against 6 in 100`."""
        about = "" if self.number(first).startswith("under") else "about "
        other = self.number(second) if self.kind == "rate" else self.write(second)
        return f"{about}{self.write(first)}{self.period}, against {other}"

    def gaps(self, low: float, high: float) -> str:
        """`3 to 7 more in 100`, `2 fewer to 5 more in 100`, `1.2 to 3.4 kg lower`."""
        unit = f" {self.unit}".rstrip()
        words, among = (" fewer", " more"), unit
        if self.kind == "mean":
            words, among = (f"{unit} lower", f"{unit} higher"), ""
        if low * high < 0:
            return f"{self.number(-low)}{words[0]} to {self.number(high)}{words[1]}{among}"
        sizes = dict.fromkeys(map(self.number, sorted([abs(low), abs(high)])))
        return f"{' to '.join(sizes)}{words[bool(high > 0)]}{among}"


def plain_scale(
    model: FittedModel, result: Standardised, pair: list[float], period: str, is_clear: bool
) -> PlainScale:
    """With as few digits as show both figures, and a clear gap between them too."""
    scale = absolute_scale(model, result)
    if scale.suffix != "%":
        is_rate = model.family.outcome == "count"
        step = max(map(abs, pair)) / (10 if is_rate else 100)
        if is_clear:
            step = min(step, abs(pair[0] - pair[1]) / 2)
        decimals = max(0, -math.floor(math.log10(step * scale.factor or 1)))
        unit = scale.suffix.strip()
        return PlainScale(scale.factor, unit, "", "rate" if is_rate else "mean", decimals)
    return risk_scale(pair, scale.period or f" {period.strip()}".rstrip(), is_clear)


def risk_scale(pair: list[float], period: str, is_clear: bool) -> PlainScale:
    def shows(base: int) -> bool:
        low, high = sorted(round(risk * base) for risk in pair)
        return low >= _FEWEST_IN_A_BASE and (high - low >= _FEWEST_IN_A_BASE or not is_clear)

    base = next(filter(shows, _BASES), _BASES[-1])
    return PlainScale(base, f"in {base:,}", period, "risk")


def group_names(model: FittedModel, result: Standardised) -> list[str]:
    column = model.spec.predictors[0]
    return [
        phrases.group_name(model.data, column, level)
        if isinstance(value, str)
        else at_value(phrases.noun(model.data, column), level)
        for level, value in zip(result.outcomes.level, result.outcomes.value, strict=True)
    ]


def icon_array(row: Any, outcome: str, scale: PlainScale) -> Chart:
    people = int(scale.factor)
    tall, size = (5, 170) if people == 100 else (20, 20)
    places = np.arange(people)
    affected = places < round(row.estimate * people)
    dots = pd.DataFrame({"x": places // tall, "y": places % tall, "affected": affected})
    colours = alt.Scale(domain=[True, False], range=["#0B4F7C", _UNAFFECTED])
    drawing = (
        charts.layer()
        .mark_circle(size=size, opacity=1)
        .encode(
            x=alt.X("x:O", axis=None),
            y=alt.Y("y:O", axis=None),
            color=alt.Color("affected:N", scale=colours, legend=None),
        )
        .properties(height=92 if people == 100 else 138)
    )
    title = f"{capitalised(row.group)}: {scale.write(row.estimate)}"
    return charts.chart(title, f"Icon array of {outcome}. {title}.", drawing, rows=dots)


def bars(groups: pd.DataFrame, what: str, scale: PlainScale) -> Chart:
    """Each bar is as long as its printed figure, and so says no more."""
    texts = [scale.number(value) for value in groups.estimate]
    lengths = (groups.estimate * scale.factor).round(scale.decimals)
    frame = pd.DataFrame({"group": groups.group.map(capitalised), "length": lengths, "text": texts})
    base = charts.layer().encode(
        y=alt.Y("group:N", sort=None, title=None, axis=alt.Axis(labelLimit=260, ticks=False)),
        x=alt.X("length:Q", title=None, axis=None),
    )
    drawing = alt.layer(
        base.mark_bar(color="#0B4F7C", size=20),
        base.mark_text(align="left", dx=6, color=charts.INK, fontSize=13).encode(text="text:N"),
    ).properties(height=12 + 32 * len(frame))
    unit = scale.unit.replace("in ", "per ", 1) if scale.is_risk else scale.unit
    title = ", ".join(filter(None, [what, unit])) + scale.period
    spoken = "; ".join(f"{row.group}: {row.text}" for row in frame.itertuples())
    return charts.chart(title, f"{title}. {spoken}.", drawing, rows=frame)
