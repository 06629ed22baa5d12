"""State the question and read the answer."""

from collections.abc import Callable

import streamlit as st

from epidash.models.result import FittedModel
from epidash.models.survival import default_horizon, longest_follow_up
from epidash.models.variables import Continuous
from epidash.notices import InputError
from epidash.present.findings.effect import AbsoluteFigures, Answer, DoseResponse, Estimates
from epidash.present.findings.model_details import ModelDetails, TermTests
from epidash.present.phrases import axis_title
from epidash.ui import state, widgets
from epidash.ui.display import explained, literal, show
from epidash.ui.history import history_panel
from epidash.ui.question_form import question_form


def absolute_figures(model: FittedModel) -> None:
    horizon = None
    if model.family.outcome == "survival":
        time = model.spec.roles["time"]
        horizon = st.number_input(
            f"Risk by this time: {literal(axis_title(model.data, time))}",
            min_value=0.0,
            value=default_horizon(model),
            format="%g",
            step=1.0,
            help=f"Follow-up lasts until {longest_follow_up(model):g}.",
            key=state.widget_key("horizon", time),
            persist_state="session",
            width=280,
        )
    show(AbsoluteFigures(spec=model.spec, horizon=horizon))


def result_tabs(model: FittedModel) -> dict[str, Callable[[], object]]:
    spec = model.spec
    curves = [
        column
        for column, variable in model.design.variables.items()
        if isinstance(variable, Continuous)
        and (variable.shape != "linear" or column == spec.exposure)
    ]
    tabs: dict[str, Callable[[], object]] = {
        "Estimates": lambda: show(Estimates(spec=spec)),
        "Absolute figures": lambda: absolute_figures(model),
    }
    if curves:
        tabs["Dose-response"] = lambda: [show(DoseResponse(spec=spec, column=c)) for c in curves]
    return tabs | {
        "Tests": lambda: show(TermTests(spec=spec)),
        "Model details": lambda: show(ModelDetails(spec=spec)),
    }


form, answer = st.columns([3, 8], gap="medium")
unfinished = None
with form, st.container(key="controls"):
    try:
        question = question_form(state.project().data, state.project().question)
        if question != state.project().question:
            state.update(state.project().replace(question=question))
    except InputError as error:
        unfinished = error

with answer:
    tabs: dict[str, Callable[[], object]] = {}
    with st.container(), explained():
        if unfinished:
            raise unfinished
        model = state.current_model()
        show(Answer(spec=model.spec))
        tabs = result_tabs(model)
    widgets.lazy_tabs("fit-tab", tabs | {"History": history_panel})
