"""The tabs of Fit to data."""

import re
from collections.abc import Callable

import streamlit as st

from epidash.analyses.outbreak.estimation.growth import early_days
from epidash.analyses.outbreak.findings.counts import GrowthRate, ReproductionOverTime
from epidash.analyses.outbreak.findings.fit import FitMethods, FittedOutbreak, ReportingSensitivity
from epidash.core.errors import InputError
from epidash.project.examples import example_named
from epidash.project.outbreak_question import EXAMPLE_QUESTIONS, OutbreakQuestion
from epidash.ui import state, widgets
from epidash.ui.amounts import amount, optional_amount
from epidash.ui.binding import setting
from epidash.ui.display import message, paragraph, show
from epidash.ui.simulate.outbreak_form import update_question


def fit_panel(question: OutbreakQuestion, offer_fit: Callable[[], object]) -> None:
    """Where the model cannot be fitted yet, say what it needs and show the growth rate."""
    try:
        topic = _fitted(question)
        with st.spinner("Fitting the model…"):
            topic.fit(state.bench())
    except InputError as error:
        if error.code not in ("unidentified", "no_question"):
            raise
        message(str(error), "info")
        show(GrowthRate(counts=question.count_spec()))
        return
    show(topic)
    offer_fit()


def methods_panel(question: OutbreakQuestion, offer_fit: Callable[[], object]) -> None:
    if show(FitMethods(counts=question.count_spec(), assumptions=question.assumptions())):
        offer_fit()


def reporting_panel(question: OutbreakQuestion, offer_fit: Callable[[], object]) -> None:
    topic = _sensitivity(question)
    if show(topic) and question.reported in topic.fits(state.bench()).fits:
        offer_fit()


def adopt_fit(question: OutbreakQuestion) -> None:
    """Make the fit the baseline of the scenarios, which lead a briefing that has nothing else."""
    project, bench, topic = state.project(), state.bench(), _fitted(question)
    fits, notices = _sensitivity(question).fits(bench), topic.answer(bench).notices
    based = project.scenarios.based_on(topic.fit(bench), fits, project.data, notices)
    briefing = project.briefing
    if briefing.subject == "question" and not (project.question or project.trend or briefing.pins):
        briefing = briefing.replace(subject="scenarios")
    state.update(project.replace(scenarios=based, briefing=briefing), reset_widgets=True)


def growth_panel(question: OutbreakQuestion) -> None:
    topic = GrowthRate(counts=question.count_spec())
    series = topic.series(state.bench())
    days = widgets.control(
        st.slider,
        "Days used",
        early_days(series),
        setting("growth days", topic.counts, series.last_day),
        min_value=series.step,
        max_value=series.last_day,
        step=series.step,
    )
    show(topic.replace(days=days))


def rt_panel(question: OutbreakQuestion) -> None:
    # People currently ill give no Rt, whatever the serial interval.
    if question.count_spec().meaning == "new_cases":
        question = serial_interval_form(question)
    serial, window = question.serial_interval, question.window
    show(ReproductionOverTime(counts=question.count_spec(), serial_interval=serial, window=window))


def serial_interval_form(question: OutbreakQuestion) -> OutbreakQuestion:
    serial, key = question.serial_interval, state.widget_key("serial weights")
    is_typed = bool(st.session_state.get(key, serial.weights))
    with st.container(horizontal=True):
        mean = optional_amount(
            "Serial interval: mean days", serial.mean, float, "rt", disabled=is_typed
        )
        sd = optional_amount("Its SD", serial.sd, float, "rt", disabled=is_typed)
        typed = st.text_input(
            "Or give it day by day",
            " ".join(f"{weight:g}" for weight in serial.weights),
            key=key,
            placeholder="0 0.3 0.5 0.2",
            help="The chances that one onset follows another by 0, 1, 2 … days.",
        )
        window = amount("Window, days", question.window, "rt")
    serial = serial.replace(mean=mean, sd=sd, weights=re.findall(r"[^\s,;]+", typed))
    return update_question(serial_interval=serial, window=window)


def example_buttons(line_lists: bool = False) -> None:
    paragraph("Or open a real outbreak, as a project of its own:")
    with st.container(horizontal=True):
        for name in (n for n, q in EXAMPLE_QUESTIONS.items() if bool(q.line_list) == line_lists):
            st.button(example_named(name).title, on_click=state.open_example, args=(name,))


def _fitted(question: OutbreakQuestion) -> FittedOutbreak:
    return FittedOutbreak(
        counts=question.count_spec(),
        assumptions=question.assumptions(),
        known_total=question.known_total,
    )


def _sensitivity(question: OutbreakQuestion) -> ReportingSensitivity:
    return ReportingSensitivity(
        counts=question.count_spec(),
        assumptions=question.assumptions(),
        limits=question.plausible_shares,
    )
