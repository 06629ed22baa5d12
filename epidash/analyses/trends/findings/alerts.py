"""This week's alerts, and then the earlier ones."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from epidash.analyses.trends.alerts import Alerts
from epidash.analyses.trends.baseline import WHOLE
from epidash.analyses.trends.charts import series_plot
from epidash.analyses.trends.farrington import FEWEST_CASES, IN_WEEKS, RECENT_WEEKS
from epidash.analyses.trends.findings.topic import group_called
from epidash.analyses.trends.scale import Scale, expected_count, series_noun
from epidash.analyses.trends.series import TrendSpec, period_name
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.periods import week_labels
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, Finding
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised

_MOST_EARLIER = 100


def alerts_finding(found: Alerts, data: Dataset, spec: TrendSpec, level: str | None) -> Finding:
    """The chart and the figures are of one group, or else of all together."""
    weeks, latest = found.weeks, found.latest
    if policy.in_force():  # The order of the rows would rank their small counts.
        latest = latest.sort_index().sort_values("alert", ascending=False, kind="stable")
    level = level and group_called(level, found.totals)
    shown = weeks[weeks.series == (level or WHOLE)].set_index("week")
    scale = Scale(spec, series_noun(data, spec))
    by, week = phrases.noun(data, spec.group) if spec.group else "", shown.index[-1]
    when = f"In {period_name(week, alone=True)}"
    sentence = f"{when}, {_verdict(shown.iloc[-1], scale.noun)}"
    figures = list(_figures(shown))
    listings = []
    if by:
        groups = latest[latest.series != WHOLE]
        sentence = (
            f"{when}, {_groups_verdict(groups, by)} "
            f"{f'For {quoted(level)}' if level else WHOLE}, {_verdict(shown.iloc[-1], scale.noun)}"
        )
        size = f"among {len(groups):,} groups"
        figures.insert(
            0, Figure(label="Alerts this week", value=str(groups.alert.sum()), detail=size)
        )
        names = tables.text_column(capitalised(by), latest.series)
        note = f"Alerts come first. One needs {FEWEST_CASES} cases in the last {IN_WEEKS} weeks."
        listings.append(
            Table(title="The latest week", columns=(names, *_columns(latest)), note=note)
        )
    if len(raised := weeks[weeks.alert].sort_values("week", ascending=False, kind="stable")):
        listings.append(_raised_table(raised, by))
    lines = {"Expected": shown.expected.to_frame("estimate")}
    if policy.in_force() is None:
        lines["Threshold"] = shown.threshold.to_frame("estimate")
    points = scale.points(shown.cases.to_frame("outcome"))
    notices = found.notices
    if "Threshold" in lines and shown.threshold.isna().any():
        gaps = f"A week has no threshold if {IN_WEEKS} weeks hold under {FEWEST_CASES} cases."
        notices += (Notice(code="no_threshold", level="info", message=gaps),)
    title = f"{scale.title} by week" + (f", {level or WHOLE.lower()}" if by else "")
    plot = series_plot(title, scale.axis, points, lines, alerts=points[shown.alert])
    return Finding(
        title=f"Weekly alerts for {scale.noun}",
        rests_on=(),
        sentence=sentence,
        figures=tuple(figures),
        charts=(plot.resting_on([found.totals[level or WHOLE]]),),
        tables=tuple(listings),
        notices=notices,
        method=_method(found, spec),
    )


def _verdict(week: pd.Series, noun: str) -> str:
    if math.isnan(week.cases):
        return f"the number of {noun} is not known."
    counted = f"the number of {noun} was {numbers.count(week.cases)}"
    if math.isnan(week.expected):
        return f"{counted}, and there is too little baseline to judge it."
    verdict = "unusually high" if week.alert else "no alert"
    return f"{counted}, where {expected_count(week.expected)} would be expected: {verdict}."


def _groups_verdict(groups: pd.DataFrame, by: str) -> str:
    names = groups.series.mask(groups.series.str.isdecimal(), f"{by} " + groups.series)
    raised = list(names[groups.alert])
    verdict = "no group raised an alert."
    if raised:
        alerts = "was an alert" if len(raised) == 1 else "were alerts"
        verdict = f"there {alerts} for {listed(raised, 5)}."
    if unknown := list(names[groups.cases.isna() | groups.expected.isna()]):
        verdict += f" The week cannot be judged for {listed(unknown, 3)}."
    return verdict


def _figures(shown: pd.DataFrame) -> Iterator[Figure]:
    last, label = shown.iloc[-1], week_labels(shown.index[-1:].start_time)[0]
    yield Figure(label="This week's count", value=numbers.count(last.cases), detail=label)
    limit = "" if policy.in_force() else f"threshold {numbers.whole(last.threshold)}"
    if math.isnan(last.threshold) and limit:
        limit = "too few for a threshold"
    yield Figure(label="Expected", value=expected_count(last.expected), detail=limit)
    yield Figure(
        label="Weeks with an alert",
        value=str(shown.alert.sum()),
        detail=f"of the last {len(shown)}",
    )


def _columns(rows: pd.DataFrame, with_verdict: bool = True) -> Iterator[Column]:
    yield tables.count_column("Count", rows.cases)
    yield tables.number_column("Expected", rows.expected, expected_count)
    # Beside a rounded count and its verdict, the threshold could give the exact count away.
    if policy.in_force() is None:
        yield tables.number_column("Threshold", rows.threshold, numbers.whole)
    if with_verdict:
        unknown = rows.cases.isna() | rows.expected.isna()
        yield tables.text_column(
            "Verdict", np.select([rows.alert, unknown], ["Alert", "Not known"], "No alert")
        )


def _raised_table(raised: pd.DataFrame, by: str) -> Table:
    rows = raised.head(_MOST_EARLIER)
    columns = [
        tables.text_column("Week", week_labels(rows.week.dt.start_time.pipe(pd.DatetimeIndex))),
        tables.text_column("From", map(period_name, rows.week)),
        *([tables.text_column(capitalised(by), rows.series)] if by else ()),
        *_columns(rows, with_verdict=False),
    ]
    note = f"The latest {len(rows)} of {len(raised):,}." if len(rows) < len(raised) else ""
    return Table(title="Every alert, the latest first", columns=tuple(columns), note=note)


def _method(found: Alerts, spec: TrendSpec) -> str:
    years = listed([str(year) for year in spec.left_out_years])
    return (
        "The improved Farrington method: quasi-Poisson regression on a trend and ten seasons, over "
        f"{found.baseline_years} years less the last {RECENT_WEEKS} weeks"
        f"{f' and {years}' if years else ''}, with past outbreaks weighted down. An alert needs a "
        f"count above the negative binomial's {100 * (1 - spec.false_alarms):g}% point, and "
        f"{FEWEST_CASES} cases in {IN_WEEKS} weeks. Even ordinary weeks raise one now and then. "
        "Reports that are still to come can hide one."
    )
