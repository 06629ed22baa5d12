"""What counts say without a model of the epidemic: their growth rate, and Rt."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import ClassVar

import pandas as pd

from epidash.analyses.outbreak import wording as words
from epidash.analyses.outbreak.charts import curves_plot
from epidash.analyses.outbreak.estimation.case_counts import (
    FEWEST_COUNTS,
    CaseCounts,
    CountSpec,
    case_counts,
)
from epidash.analyses.outbreak.estimation.growth import Growth, growth_rate
from epidash.analyses.outbreak.estimation.reproduction import SerialInterval, estimate_rt
from epidash.analyses.outbreak.findings.rt import rt_finding
from epidash.analyses.outbreak.situation.guess import guess_line_list
from epidash.analyses.outbreak.situation.line_list import known_cases
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import require_answered
from epidash.present import numbers, policy
from epidash.present.charts import Chart
from epidash.present.finding import Finding, Topic
from epidash.present.workbench import Workbench

MEANINGS = {"new_cases": "New cases", "currently_ill": "People currently ill"}


class CountsTopic(Topic):
    counts: CountSpec

    def series(self, bench: Workbench) -> CaseCounts:
        series = bench.cached(self.counts, lambda: _complete_counts(bench.data, self.counts))
        require_answered(series.notices)
        return series


def _complete_counts(data: Dataset, spec: CountSpec) -> CaseCounts:
    """Without the days that a line list's dates of report show to be incomplete.

    They would pass for a fall in the growth rate and Rt, and for a peak in a fit.
    """
    series = case_counts(data, spec)
    listed = None if spec.count else guess_line_list(data)
    if not (listed and listed.reported and listed.onset == spec.time and series.start_date):
        return series
    try:
        cases = known_cases(data, listed.replace(cases="dated", ill=None))
    except InputError:
        return series
    last = cases.as_of - timedelta(days=cases.usual_delay)
    counts = series.counts[series.days <= (last - series.start_date).days]
    if len(counts) < FEWEST_COUNTS or not counts.any():
        raise InputError(
            f"Reports take up to {cases.usual_delay} days to arrive, so too few days are complete "
            "yet. The Line list part allows for late reports."
        )
    message = (
        f"Onsets after {last.day} {last:%B %Y} are left out, since their reports are still "
        "arriving. The Line list part allows for those."
    )
    late = [Notice(code="later_cases", level="info", message=message)]
    notices = (*series.notices, *(late if len(counts) < len(series.counts) else ()))
    return replace(series, counts=counts, notices=notices, provisional_days=0)


def counts_plot(title: str, series: CaseCounts, fitted: pd.DataFrame) -> Chart:
    shown, rule = policy.rounded(series.counts), policy.in_force()
    points = pd.DataFrame({"day": series.days, "estimate": shown, "series": "Counted"})
    if rule:
        points.loc[policy.is_small(shown), "series"] = f"Counted, and {rule.band}"
    y_title = MEANINGS[series.meaning] + (", weekly" if series.step == 7 else "")
    return curves_plot(
        title, {"Fitted": fitted}, y_title, series.start_date, points=points
    ).resting_on()


class GrowthRate(CountsTopic):
    kind: ClassVar[str] = "growth_rate"
    days: tuple[int, int] | None = None

    def analyse(self, bench: Workbench) -> tuple[CaseCounts, Growth, bool]:
        """With whether a fall rests on the latest counts, which late reports may yet raise."""
        series = self.series(bench)
        growth, complete = growth_rate(series, self.days), series.last_day - series.provisional_days
        is_provisional = series.meaning == "new_cases" and growth.rate.conf_high < 0
        if is_provisional:
            with suppress(InputError):
                days = (growth.days[0], min(growth.days[1], complete))
                is_provisional = not growth_rate(series, days).rate.conf_high < 0
        return series, growth, is_provisional

    def describe(self, found: tuple[CaseCounts, Growth, bool], data: Dataset) -> Finding:
        series, growth, is_provisional = found
        time, is_rising = growth.doubling_time, growth.rate.estimate > 0
        when = " to ".join(words.day_text(series, day) for day in growth.days)
        figures = [words.range_figure("Growth rate", growth.rate, numbers.brief, "per day")]
        sentence = f"From {when}, the counts are too few or too level to tell growth from decline."
        if is_provisional:
            sentence = (
                f"From {when}, the direction cannot be told yet: it rests on the last "
                f"{series.provisional_days} days, whose counts are provisional."
            )
        elif growth.is_clear:
            limits = words.range_text(time, numbers.brief)
            sentence = (
                f"From {when}, the counts {'doubled' if is_rising else 'halved'} about every "
                f"{numbers.brief(time.estimate)} days (95% CI {limits})."
            )
            label = "Doubling time" if is_rising else "Halving time"
            figures.append(words.range_figure(label, time, numbers.brief, "days"))
        used = (series.days >= growth.days[0]) & (series.days <= growth.days[1])
        return Finding(
            title="Growth of the counts",
            rests_on=(series.counts[used].sum(),),
            sentence=sentence,
            figures=tuple(figures),
            charts=(counts_plot("The counts and their growth", series, growth.fitted),),
            notices=growth.notices,
            method=(
                "Negative-binomial regression of the counts on time, with 95% t intervals. It "
                "takes the rate as steady over these days, though growth slows as a peak nears. "
                "Under-reporting does not matter unless it changes."
            ),
        )


class ReproductionOverTime(CountsTopic):
    kind: ClassVar[str] = "rt"
    serial_interval: SerialInterval
    window: int = 7

    def analyse(self, bench: Workbench) -> tuple[CaseCounts, pd.DataFrame]:
        series = self.series(bench)
        rows = estimate_rt(series, self.serial_interval, self.window)
        if rows.dropna().empty:
            raise InputError("The counts are too few, or cover too short a time, to estimate Rt.")
        return series, rows

    def describe(self, found: tuple[CaseCounts, pd.DataFrame], data: Dataset) -> Finding:
        days = found[0].provisional_days
        caution = f"late reports lower the last {days} days" if days else ""
        return rt_finding(*found, self.serial_interval, self.window, caution)
