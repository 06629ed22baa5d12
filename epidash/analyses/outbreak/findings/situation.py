"""The situation report, and Rt from the same line list."""

import math
from collections.abc import Iterator
from datetime import date
from typing import ClassVar

import pandas as pd

from epidash.analyses.outbreak import wording as words
from epidash.analyses.outbreak.estimation.reproduction import SerialInterval
from epidash.analyses.outbreak.findings.rt import rt_finding, rt_plot, sound_windows
from epidash.analyses.outbreak.situation.charts import curve_plot, pyramid_plot
from epidash.analyses.outbreak.situation.line_list import LineList
from epidash.analyses.outbreak.situation.report import Situation, situation_report
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import require_answered
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, Finding, Topic
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench


class SituationTopic(Topic):
    line_list: LineList
    serial_interval: SerialInterval | None = None
    window: int = 7

    def analyse(self, bench: Workbench) -> Situation:
        request = (self.line_list, self.serial_interval, self.window)
        found = bench.cached(request, lambda: situation_report(bench.data, *request))
        require_answered(found.notices)
        return found


class SituationReport(SituationTopic):
    """Its charts are the curve, and then any pyramid and Rt."""

    kind: ClassVar[str] = "situation"

    def describe(self, found: Situation, data: Dataset) -> Finding:
        spec, plots = self.line_list, []
        if found.pyramid is not None:
            by = " and ".join(name for name in ("age", "sex") if getattr(spec, name))
            plots.append(pyramid_plot(found.pyramid, f"Cases by {by}"))
        if found.rt is not None:
            plots.append(rt_plot(found.series, found.rt))
        places: tuple[Table, ...] = ()
        if spec.place and found.places is not None:
            places = (_places_table(found.places, phrases.noun(data, spec.place)),)
        return Finding(
            title=f"Situation report, {_day(found.as_of)}",
            rests_on=(),
            sentence=f"{_totals_sentence(found)} {_week_sentence(found)}",
            figures=tuple(_figures(found)),
            charts=(
                curve_plot(found, capitalised(phrases.noun(data, spec.onset))),
                *plots,
            ),
            tables=places,
            notices=(*found.notices, *_undated(found, data, spec)),
            method=_method(found, data, self),
        )


class SituationRt(SituationTopic):
    kind: ClassVar[str] = "situation_rt"
    serial_interval: SerialInterval

    def describe(self, found: Situation, data: Dataset) -> Finding:
        if found.rt is None:
            cause = next(notice for notice in found.notices if notice.code == "no_rt")
            raise InputError(cause.message, code="unsupported")
        caution = _provisional(found)
        if found.is_corrected:
            caution = "the latest rest mostly on cases that are not yet reported"
        finding = rt_finding(found.series, found.rt, self.serial_interval, self.window, caution)
        return finding.model_copy(update={"method": f"{finding.method} {_lateness(found)}"})


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _totals_sentence(found: Situation) -> str:
    cases = numbers.counted(found.cases, "case")
    if found.deaths is None:
        return f"By {_day(found.as_of)}, the outbreak had {cases}."
    deaths = numbers.counted(found.deaths, "death") if found.deaths else "no deaths"
    return f"By {_day(found.as_of)}, the outbreak had {cases} and {deaths}."


def _week_sentence(found: Situation) -> str:
    before, last = (found.weeks.iloc[place] for place in (-2, -1))
    so_far = f"The last seven days have {numbers.counted(last.reported, 'case')} so far"
    if not found.is_corrected:
        if len(found.curve) <= 7:
            return "Every known onset is in the last seven days, and more may yet be reported."
        verdict = "They are provisional, as more may yet be reported."
        if (days := found.curve.provisional.sum()) > 7:
            verdict = f"Reports take up to {days} days, so both counts are provisional."
        if found.direction == "rise":
            verdict = "That is a rise, even before any late reports."
        return f"{so_far}, against {numbers.count(before.reported)} in the seven before. {verdict}"
    if found.is_vague and found.direction == "unclear":
        return (
            f"{so_far}. Those days cannot be judged yet: too many reports may still come to tell "
            "a rise from a fall."
        )
    if found.is_vague:
        return (
            f"{so_far}. Their final count cannot be judged yet, but even allowing for late "
            f"reports it is a {found.direction} from the seven before."
        )
    verdict = {"rise": "a rise", "fall": "a fall", "unclear": "no clear rise or fall"}[
        found.direction
    ]
    return (
        f"{so_far}. Allowing for late reports, that would be about {_eventual(last)}, against "
        f"{_eventual(before)} in the seven before: {verdict}."
    )


def _eventual(week: pd.Series) -> str:
    estimate = numbers.count(week.estimate)
    return f"{estimate} ({_band(week)})" if _band(week) else estimate


def _band(week: pd.Series) -> str:
    """Empty where the limits read the same."""
    low, high = policy.rounded(week.conf_low), policy.rounded(week.conf_high)
    if low == high:
        return ""
    if policy.is_small(low) or policy.is_small(high):
        return f"at most {numbers.whole(max(high, getattr(policy.in_force(), 'small', 0)))}"
    return numbers.span(low, high, numbers.whole)


def _figures(found: Situation) -> Iterator[Figure]:
    before, last = (found.weeks.iloc[place] for place in (-2, -1))
    yield Figure(label="Cases", value=numbers.count(found.cases), detail=f"by {_day(found.as_of)}")
    if found.deaths is not None:
        yield Figure(label="Deaths", value=numbers.count(found.deaths), detail=_fatality(found))
    if found.is_vague:
        count = numbers.count(last.reported)
        yield Figure(label="Last 7 days, so far", value=count, detail="too early to judge")
    elif found.is_corrected:
        detail = f"{numbers.count(last.reported)} so far" + (
            f"; likely {_band(last)}" if _band(last) else ""
        )
        yield Figure(
            label="Last 7 days, corrected", value=numbers.count(last.estimate), detail=detail
        )
    else:
        detail = f"{numbers.count(before.reported)} in the 7 before"
        yield Figure(
            label="Last 7 days, provisional", value=numbers.count(last.reported), detail=detail
        )
    if found.rt is not None and len(sound := sound_windows(found.rt)):
        rt = sound.iloc[-1]
        when = _day(found.curve.index[int(rt.day) - 1]).rsplit(" ", 1)[0]
        yield words.range_figure(f"Rt, to {when}", rt, numbers.ratio)


def _fatality(found: Situation) -> str:
    deaths = found.deaths or 0
    known = deaths + found.recovered if found.recovered else found.cases
    if math.isnan(share := numbers.proportion(deaths, known)):
        return "fatality withheld"
    if not found.recovered:
        return f"{numbers.percent(share)} of all cases so far"
    return f"fatality {numbers.percent(share)} of {numbers.counted(known, 'known outcome')}"


def _places_table(places: pd.DataFrame, name: str) -> Table:
    headings = {
        "cases": "Cases",
        "last_week": "Last 7 days, so far",
        "week_before": "The 7 before",
        "deaths": "Deaths",
    }
    if policy.in_force():  # The order of the rows would rank their small counts.
        places = places.sort_index().sort_values(
            "cases", key=policy.rounded, ascending=False, kind="stable"
        )
    columns = (tables.count_column(headings[column], counts) for column, counts in places.items())
    return Table(
        title=f"By {name}", columns=(tables.text_column(capitalised(name), places.index), *columns)
    )


def _undated(found: Situation, data: Dataset, spec: LineList) -> Iterator[Notice]:
    if undated := found.cases - found.curve.reported.sum():
        message = (
            f"In the totals but not on the curve, for want of {quoted(data.label(spec.onset))}: "
            f"{numbers.counted(undated, 'case')}."
        )
        yield declared(Notice(code="undated", level="info", message=message))


def _provisional(found: Situation) -> str:
    days = int(found.curve.provisional.sum())
    return "the last day is provisional" if days == 1 else f"the last {days} days are provisional"


def _lateness(found: Situation) -> str:
    if found.median_delay is None:
        return f"Late reports are not allowed for, so {_provisional(found)}."
    return (
        f"Half of the reports arrive within {words.days(found.median_delay)}. Recent counts are "
        "corrected by the delays of the last weeks and a smooth curve, with 95% "
        "bands that allow for reporting to change about as much as it has lately."
    )


def _method(found: Situation, data: Dataset, topic: SituationTopic) -> str:
    spec = topic.line_list
    who = " are the rows with a date, and" if spec.cases == "dated" else ""
    if spec.ill:
        who = f" are those with a yes for {quoted(data.label(spec.ill))}, and"
    parts = [f"Cases{who} are counted by {quoted(data.label(spec.onset))}.", _lateness(found)]
    if found.recovered:
        parts.append(
            "Fatality is among those who died or recovered, and is too high if deaths are known "
            "sooner."
        )
    if found.rt is not None and topic.serial_interval:
        mean = words.days(topic.serial_interval.average)
        parts.append(
            f"Rt is Cori's, over {words.days(topic.window)}, for a serial interval of {mean}."
        )
    return " ".join(parts)
