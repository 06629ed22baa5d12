"""Compare responses to an outbreak, fit the model to its counts, and report on its line list."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epidash.core.errors import InputError
from epidash.project.outbreak_question import OutbreakQuestion
from epidash.ui import state, widgets
from epidash.ui.data.example_gallery import answer_page
from epidash.ui.display import explained, message, show
from epidash.ui.simulate import outbreak_panels, scenario_panels
from epidash.ui.simulate.line_list_panels import COMPARE, FIT, LINE_LIST, line_list_tabs, open_part
from epidash.ui.simulate.outbreak_form import current_question, outbreak_form
from epidash.ui.simulate.scenario_form import scenario_form
from epidash.ui.start.jobs import first_part


def compare_on_fit(question: OutbreakQuestion) -> None:
    outbreak_panels.adopt_fit(question)
    open_part(COMPARE, scenario="Comparison")


def compare_scenarios(controls: DeltaGenerator) -> None:
    with controls:
        scenario_form()
        scenarios = state.project().scenarios
        plan = scenarios.plan

    def comparison() -> None:
        with controls:
            curve = scenario_panels.chart_choice(plan)
        show(scenarios.comparison().replace(curve=curve))

    tabs = {
        "Comparison": comparison,
        "One scenario": lambda: scenario_panels.curves_panel(plan),
        "Chance of dying out": lambda: scenario_panels.chance_panel(plan),
        "Model": lambda: scenario_panels.model_panel(plan),
        "Use as data": lambda: scenario_panels.dataset_panel(plan),
    }
    widgets.lazy_tabs("scenario-tab", tabs)


def fit_to_data(controls: DeltaGenerator) -> None:
    with controls:
        question = outbreak_form(state.project().data)
    try:
        question.count_spec()
    except InputError as unfinished:
        message(str(unfinished), "info")
        outbreak_panels.example_buttons()
        return

    def offer_fit() -> None:
        label = "Use this fit for the scenarios"
        controls.button(
            label, type="primary", on_click=compare_on_fit, args=(question,), width="stretch"
        )

    tabs = {
        "Fitted model": lambda: outbreak_panels.fit_panel(question, offer_fit),
        "Methods and straight line": lambda: outbreak_panels.methods_panel(question, offer_fit),
        "Reporting": lambda: outbreak_panels.reporting_panel(question, offer_fit),
        "Growth": lambda: outbreak_panels.growth_panel(question),
        "Rt": lambda: outbreak_panels.rt_panel(question),
    }
    widgets.lazy_tabs("outbreak-tab", tabs)


parts = {COMPARE: compare_scenarios, FIT: fit_to_data, LINE_LIST: line_list_tabs}
left, answer = st.columns([3, 8], gap="medium")
with left, st.container(key="controls"):
    start = FIT if answer_page(state.project().data) == "simulate" else COMPARE
    if current_question().line_list and state.project().question is None:
        start = LINE_LIST
    start = first_part(state.project(), "simulate", start)
    part = widgets.part_chooser("Part", list(parts), start, "simulate-part")
    form = st.container()
    scenario_panels.restore_button("restore-study")

with answer, explained():
    parts[part](form)
