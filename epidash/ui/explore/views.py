"""Each view draws its controls and returns the topic that they ask for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import streamlit as st

from epidash.analyses.explore.correlation import Method
from epidash.analyses.explore.epidemic_curve import CurvePeriod
from epidash.analyses.explore.findings.attack_rates import AttackRateTable
from epidash.analyses.explore.findings.correlation import CorrelationMatrix
from epidash.analyses.explore.findings.epidemic_curve import PERIOD_NAMES, CasesOverTime
from epidash.analyses.explore.findings.loglinear import LogLinearModels
from epidash.analyses.explore.findings.overview import MissingValues, Overview
from epidash.analyses.explore.findings.pairs import BoxPlot, Scatter, pair_topic
from epidash.analyses.explore.findings.population import INTERVALS, PopulationEstimates
from epidash.analyses.explore.findings.table_one import TableOne
from epidash.analyses.explore.findings.two_by_two import TwoByTwoTable
from epidash.analyses.explore.occurrence import occurrence
from epidash.analyses.explore.people import MOST_GROUPS
from epidash.analyses.explore.population import share_levels
from epidash.analyses.explore.table_one import MOST_LEVELS, Average
from epidash.analyses.explore.unexposed import answers_in, likely_exposures
from epidash.analyses.outbreak.situation.guess import guess_line_list
from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.core.wording import listed
from epidash.datasets.columns import find_level, is_yes
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.describe.kinds import day_columns, names_people
from epidash.datasets.describe.questions import require_answered
from epidash.datasets.describe.rows import SurveyRows
from epidash.datasets.read.questions import open_questions
from epidash.models.focus import Focus
from epidash.models.question.open_questions import row_questions
from epidash.present.finding import Topic
from epidash.project.description_edits import with_descriptions
from epidash.ui import state, widgets
from epidash.ui.display import literal, paragraph
from epidash.ui.explore import controls
from epidash.ui.explore.controls import groupings, keyed, usable
from epidash.ui.explore.survival import survival_topic

_AVERAGES: dict[Average, str] = {
    "auto": "Median if skewed, else mean",
    "mean": "Mean (SD)",
    "median": "Median (IQR)",
}
_METHODS: dict[Method, str] = {"pearson": "Pearson: straight line", "spearman": "Spearman: ranks"}
_MOST_TO_START = 20


def overview(focus: Focus) -> Topic:
    among = usable(focus, "number", "category", "date")
    chosen = controls.columns("overview", "Columns", among, (), placeholder="All")
    return Overview(focus=focus, columns=chosen)


def missing_values(focus: Focus) -> Topic:
    return MissingValues(focus=focus)


def table_one(focus: Focus) -> Topic:
    start = focus.outcome if focus.design == "case_control" else _exposure()
    offered = groupings(focus, MOST_GROUPS)
    start = next((c for c in (start, focus.outcome) if c in offered), None)
    by = controls.column("table one", "Groups", offered, start, placeholder="None")
    describable = {*usable(focus, "number"), *groupings(focus, MOST_LEVELS)}
    among = [column for column in usable(focus) if column in describable]
    among = [column for column in among if not names_people(state.project().data, column)]
    asked = _predictors() if len(_predictors()) > 1 else _default_candidates(among)[:_MOST_TO_START]
    chosen = controls.columns("table one", "Describe", among, asked)
    _say_left_out(focus, [*chosen, by])
    if focus.outcome_is_count and focus.time and set(chosen) <= set(offered):
        return TableOne(focus=focus, columns=chosen, by=by, rates=True)
    average = controls.option("table one", "Measurements", _AVERAGES)
    tests = widgets.control(st.toggle, "Add tests", False, **keyed("tests"))
    return TableOne(focus=focus, columns=chosen, by=by, average=average, tests=tests)


def population(focus: Focus) -> Topic:
    data = state.project().data
    describable = {*usable(focus, "number"), *groupings(focus, MOST_LEVELS)}
    among = [c for c in usable(focus) if c in describable and not names_people(data, c)]
    column = controls.needed_column("population", "Estimate", among, focus.outcome)
    levels = state.bench().cached(
        ("shares", column, focus), lambda: share_levels(data, column, focus)
    )
    topic = PopulationEstimates(focus=focus, column=column)
    if levels:
        usual = focus.event if column == focus.outcome else None
        start = usual or next(filter(is_yes, levels), levels[-1])
        level = controls.option(f"population {column}", "Share with", {v: v for v in levels}, start)
        topic = topic.replace(level=level)
    offered = [c for c in groupings(focus, MOST_LEVELS, [column]) if c in among]
    by = controls.column("population", "Groups", offered, _exposure(), placeholder="None")
    if levels:
        topic = topic.replace(interval=controls.option("population", "Interval", INTERVALS))
    return topic.replace(by=by)


def two_variables(focus: Focus) -> Topic:
    bench = state.bench()
    y = controls.needed_column("pair", "Show", usable(focus), focus.outcome)
    x = controls.needed_column("pair", "Against", usable(focus, besides=[y]), _exposure())
    topic = bench.cached(("pair", x, y, focus), lambda: pair_topic(bench.data, x, y, focus))
    if isinstance(topic, BoxPlot):
        among = groupings(focus, MOST_GROUPS, besides=[x, y])
        if second := controls.column("pair", "Split by", among, None, placeholder="Nothing"):
            topic = topic.replace(by=(*topic.by, second))
    if isinstance(topic, BoxPlot | Scatter):
        reason = "A chart that shows individuals cannot go in a briefing."
        return topic.replace(
            points=widgets.control(
                st.toggle, "Show individuals", True, help=reason, **keyed("points")
            )
        )
    return topic


def correlation(focus: Focus) -> Topic:
    numeric = usable(focus, "number", besides=[focus.outcome if focus.trials else None])
    start = [column for column in _default_candidates(numeric) if column not in focus.categorical]
    start = start if len(start) > 1 else _default_candidates(numeric)
    chosen = controls.columns("correlation", "Measurements", numeric, start[:8])
    _say_left_out(focus, chosen, numeric)
    method = controls.option("correlation", "Method", _METHODS)
    among = list(dict.fromkeys([*numeric, *groupings(focus, MOST_GROUPS)]))
    given = controls.columns(
        "correlation",
        "Holding equal",
        among,
        (),
        placeholder="Nothing",
        help="For partial correlations.",
    )
    return CorrelationMatrix(focus=focus, columns=chosen, method=method, given=given)


def two_by_two(focus: Focus) -> Topic:
    _require_events(focus)
    bench, among = state.bench(), usable(focus, besides=[focus.outcome, focus.time])
    exposure = controls.needed_column("2x2", "Exposure", among, _exposure(), *groupings(focus, 2))
    require_answered(row_questions(bench.data, focus))
    asked = focus.reference.get(exposure)
    plain = focus.replace(reference={})
    found = bench.cached(
        ("groups", exposure, plain), lambda: occurrence(bench.data, exposure, plain)
    )
    levels = {level: level for level in found.groups.index}
    reference = controls.option(f"2x2 {exposure}", "Compared with", levels, asked)
    del levels[reference]
    level = None
    if len(levels) > 1:
        question = state.project().question
        lead = question.lead.get(exposure) if question else None
        start = lead if lead in levels else list(levels)[-1]
        level = controls.option(f"2x2 {exposure}", "Exposed group", levels, start)
    focus = focus.replace(reference={exposure: reference})
    return TwoByTwoTable(focus=focus, exposure=exposure, level=level)


def attack_rates(focus: Focus) -> Topic:
    _require_events(focus)
    data, among = state.project().data, groupings(focus, MOST_GROUPS, [focus.outcome, focus.time])
    offered = [column for column in among if not names_people(data, column)]
    # A column with an open question may be the exposure that matters, so it is not skipped.
    likely = [*likely_exposures(data, offered), _exposure()]
    start = [column for column in offered if column in likely]
    start = (
        start
        or [c for c in offered if len(answers_in(data, c)) == 2]
        or _default_candidates(offered)
    )
    # Symptoms follow the illness, and would head the table.
    start = [c for c in start if c == _exposure() or "symptom" not in hints_of(c)] or start
    chosen = controls.columns("attack", "Exposures", among, start[: 3 * _MOST_TO_START])
    _say_left_out(focus, chosen)
    with st.expander("Who counts as unexposed"):
        for column in _default_candidates(list(chosen)):
            _unexposed_choice(focus, column, list(answers_in(data, column)))
    return AttackRateTable(focus=focus, exposures=chosen)


def _unexposed_choice(focus: Focus, column: str, levels: list[str]) -> None:
    """The choice is saved in the column's description, so that every page uses it."""
    project = state.project()
    usual = find_level(focus.reference.get(column, ""), levels) or next(iter(levels), None)
    label, key = literal(project.data.label(column)), state.widget_key("unexposed", column)
    if (level := widgets.choose(label, {v: v for v in levels}, usual, key)) != usual:
        state.update(with_descriptions(project, {column: {"reference": level}}), True)
        st.rerun()


def epidemic_curve(focus: Focus) -> Topic:
    data = state.project().data
    if not (dates := day_columns(data)):
        for question in open_questions(data):
            raise OpenQuestion(question)  # Its column may hold the dates.
        raise InputError(
            "An epidemic curve needs a column of dates, and these data have none. The Data page "
            "can set a column's type, or join a date and a time.",
            code="unsupported",
        )
    line_list = guess_line_list(data)
    date = controls.needed_column("curve", "Date", dates, line_list.onset if line_list else None)
    period: CurvePeriod | None = None
    if date in usable(focus, "date"):
        period = widgets.choose_optional(
            "Count by", PERIOD_NAMES, None, **keyed("period"), placeholder="To suit the time span"
        )
    among = groupings(focus, MOST_GROUPS, [focus.outcome])
    by = controls.column("curve", "Colour by", among, None, placeholder="Nothing")
    if not _has_events(focus):
        focus = focus.replace(outcome=None)
    return CasesOverTime(focus=focus, date=date, period=period, by=by)


def survival(focus: Focus) -> Topic:
    _require_events(focus)
    return survival_topic(focus)


def log_linear(focus: Focus) -> Topic:
    among = groupings(focus, MOST_GROUPS)
    likeliest = dict.fromkeys([focus.outcome, *_predictors(), *usable(focus, "category"), *among])
    start = [column for column in likeliest if column and column in among]
    chosen = controls.columns(
        "log-linear", "Categories", among, _default_candidates(start)[:3], max_selections=5
    )
    require_answered(row_questions(state.project().data, focus))
    topic = LogLinearModels(focus=focus, columns=chosen)
    names = dict(enumerate(topic.model_names(state.bench())))
    return topic.replace(residuals_of=controls.option(f"{chosen}", "Residuals of", names))


class View(NamedTuple):
    controls: Callable[[Focus], Topic]
    leads_with_outcome: bool = False


VIEWS = {
    "Overview": View(overview),
    "Missing values": View(missing_values),
    "Table 1": View(table_one),
    "Two variables": View(two_variables),
    "Correlation": View(correlation),
    "2×2 table": View(two_by_two, True),
    "Attack rates": View(attack_rates, True),
    "Epidemic curve": View(epidemic_curve, True),
    "Survival": View(survival, True),
    "Log-linear": View(log_linear),
}


def views_for(data: Dataset) -> dict[str, View]:
    """A survey gains one after Table 1, and loses those that cannot allow for its design."""
    if not isinstance(data.rows, SurveyRows):
        return VIEWS
    unsuited = ("Attack rates", "Epidemic curve", "Log-linear")
    views = [(name, view) for name, view in VIEWS.items() if name not in unsuited]
    views.insert(list(VIEWS).index("Table 1") + 1, ("Population", View(population)))
    return dict(views)


def _exposure() -> str | None:
    question = state.project().question
    return None if question is None else question.exposure


def _predictors() -> list[str]:
    question = state.project().question
    return [] if question is None else list(question.predictors)


def _default_candidates(columns: list[str]) -> list[str]:
    """An identifier, or a column with an open question, is not one to start on."""
    data = state.project().data
    return [c for c in columns if not (data.question_about(c) or names_people(data, c))]


def _say_left_out(
    focus: Focus, shown: Iterable[str | None], among: list[str] | None = None
) -> None:
    data = state.project().data
    taken = {*shown, focus.outcome, focus.time, focus.entry, focus.linked_by}
    if others := [data.label(c) for c in among or usable(focus) if c not in taken]:
        paragraph(f"Not included: {listed(others, 8)}.", "note")


def _has_events(focus: Focus) -> bool:
    return focus.outcome_is_count or (focus.event or focus.trials) is not None


def _require_events(focus: Focus) -> None:
    if not _has_events(focus):
        raise InputError(
            "This view counts events. Choose an outcome, and the level that is the event.",
            code="no_question",
        )
