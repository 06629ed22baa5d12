"""The incubation period, and the serial interval."""

import math
from typing import ClassVar

import altair as alt
import pandas as pd

from epidash.analyses.outbreak import wording as words
from epidash.analyses.outbreak.estimation.delays import Delay, fit_delay
from epidash.analyses.outbreak.estimation.onset_windows import DELAY_NAMES, DelaySpec
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.present import charts, numbers, tables
from epidash.present.charts import Chart
from epidash.present.finding import Figure, Finding, Topic, estimate_figure
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

_SHORTEST_IN_DAYS = 2
_TRUNCATED = (
    "Many cases began too recently for a long delay to have shown, and the fit allows for that "
    "(right truncation)."
)


class DelayDistribution(Topic):
    kind: ClassVar[str] = "delay_distribution"
    delay: DelaySpec

    def analyse(self, bench: Workbench) -> Delay:
        return bench.cached(self.delay, lambda: fit_delay(bench.data, self.delay))

    def describe(self, found: Delay, data: Dataset) -> Finding:
        name = DELAY_NAMES[self.delay.kind]
        size, unit = (
            (24, "hours") if found.centiles.estimate[95] < _SHORTEST_IN_DAYS else (1, "days")
        )
        centiles = size * found.centiles
        median, late = centiles.loc[50], centiles.loc[95]
        sentence = (
            f"The median {name} was {numbers.brief(median.estimate)} {unit} (95% CI "
            f"{words.range_text(median, numbers.brief)}), and 19 in 20 were within "
            f"{numbers.brief(late.estimate)} {unit}."
        )
        if self.delay.kind == "incubation" and unit == "days":
            sentence += (
                f" A quarantine of {math.ceil(late.conf_high):,} {unit} would cover that 95th "
                "centile, even at its upper limit."
            )
        spread = f"SD {numbers.brief(size * found.sd)}"
        figures = (
            estimate_figure("Median", median, 0.95, unit=unit),
            estimate_figure("95th centile", late, 0.95, unit=unit),
            Figure(label="Mean", value=numbers.brief(size * found.mean), unit=unit, detail=spread),
            Figure(label="Cases used", value=numbers.count(found.cases)),
        )
        by_centile = (
            tables.text_column("Centile", (f"{centile}th" for centile in centiles.index)),
            tables.interval_column(unit.capitalize(), centiles, 0.95, numbers.brief),
        )
        by_model = (
            tables.text_column("Distribution", found.models.index),
            tables.number_column("AIC", found.models.aic, numbers.fixed(1)),
            tables.number_column("Median", size * found.models["median"], numbers.brief),
            tables.number_column("95th centile", size * found.models.centile_95, numbers.brief),
        )
        notices = list(found.notices)
        if found.is_truncated:
            notices.append(declared(Notice(code="truncated", level="info", message=_TRUNCATED)))
        if found.left_out:
            message = (
                f"Left out, as their onset came first: {numbers.counted(found.left_out, 'case')}. "
                "If those dates are right, the true times are shorter than these."
            )
            notices.append(declared(Notice(code="negative_delays", message=message)))
        return Finding(
            title=capitalised(name),
            rests_on=(found.cases,),
            sentence=sentence,
            figures=figures,
            charts=(_plot(size * found.curve, f"{capitalised(name)}, {unit}"),),
            tables=(
                Table(title="Centiles", columns=by_centile),
                Table(title="The distributions that were compared", columns=by_model),
            ),
            notices=tuple(notices),
            method=(
                f"A {found.distribution.replace('Log', 'log')} distribution, chosen by AIC, and "
                "fitted to the shortest and longest time that each case's dates "
                "allow. A date with no time of day stands for the whole day. The upper centiles "
                "depend on the distribution, and the intervals do not allow for choosing it."
            ),
        )


def _plot(curve: pd.DataFrame, x_title: str) -> Chart:
    base = charts.layer().encode(
        y=alt.Y("share:Q", title="Share of cases", axis=alt.Axis(format=".0%"))
    )
    tooltip = [
        alt.Tooltip("share:Q", title="Share of cases", format=".0%"),
        alt.Tooltip("estimate:Q", title="Within", format=".3~r"),
    ]
    x = alt.X("estimate:Q", title=x_title, axis=alt.Axis(tickCount=10))
    marked = base.transform_filter("datum.share == 0.5 || datum.share == 0.95")
    drawing = alt.layer(
        base.mark_line(color=charts.PALETTE[0], strokeWidth=2.5).encode(x=x, tooltip=tooltip),
        base.mark_area(color=charts.PALETTE[0], opacity=0.15, orient="horizontal").encode(
            x="conf_low:Q", x2="conf_high:Q"
        ),
        marked.mark_point(filled=True, size=90, color=charts.PALETTE[3], opacity=1).encode(x=x),
    ).properties(height=charts.HEIGHT)
    title = "The share who have fallen ill by each time"
    rows = curve.assign(share=curve.index / 100)
    return charts.chart(title, f"{title}, with a 95% band.", drawing, rows=rows).resting_on()
