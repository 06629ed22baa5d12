"""Choose a model's terms, to explain an exposure or to predict an outcome."""

from collections.abc import Callable

import streamlit as st

from epidash.analyses.effect.findings.answer import EstimateTables
from epidash.analyses.selection.findings import (
    PurposefulAnswer,
    PurposefulLog,
    StepwiseAnswer,
    StepwiseLog,
)
from epidash.models.question.compatibility import why_unsupported
from epidash.models.spec import ModelSpec
from epidash.ui import state, widgets
from epidash.ui.binding import fixed_setting
from epidash.ui.build import panels
from epidash.ui.build.calculator import calculator
from epidash.ui.display import explained, first_look, show

AIMS = ("Explain an exposure", "Predict an outcome")


def shared_tabs(chosen: ModelSpec) -> dict[str, Callable[[], object]]:
    if form.button(
        "Use this model",
        help="Make it the question for every page.",
        disabled=chosen.as_fitted == question.as_fitted,
    ):
        state.ask(chosen)
        st.rerun()
    return {
        "Estimates": lambda: show(EstimateTables(spec=chosen)),
        "Calculator": lambda: calculator(state.bench().model(chosen)),
    }


def explain(spec: ModelSpec) -> None:
    with form:
        settings = panels.purposeful_settings(spec)
    unaccepted = PurposefulAnswer(spec=spec, settings=settings)
    with first_look(unaccepted), st.spinner("Selecting…"):
        suggested = unaccepted.selection(state.bench()).suggested_modifiers
    if suggested:
        with form:
            accepted = widgets.choose_columns(
                "Accept an interaction with",
                suggested,
                (),
                **panels.kept("accepted", spec),
                placeholder="None",
                help="The effect seems to differ by these. Accept one only if it makes sense.",
            )
        settings = settings.replace(accepted=accepted)
    topic = PurposefulAnswer(spec=spec, settings=settings)
    show(topic)
    steps = {"Steps": lambda: show(PurposefulLog(spec=spec, settings=settings))}
    widgets.lazy_tabs("explain-tab", steps | shared_tabs(topic.selection(state.bench()).spec))


def predict(spec: ModelSpec) -> None:
    has_likelihood = state.bench().model(spec).statistics.aic is not None
    with form:
        strategy = panels.strategy_settings(spec, has_likelihood)
    topic = StepwiseAnswer(spec=spec, strategy=strategy)
    if show(topic):
        tabs: dict[str, Callable[[], object]] = {
            "Validation": lambda: panels.validation_tab(spec, strategy),
            "Steps": lambda: show(StepwiseLog(spec=spec, strategy=strategy)),
        }
        widgets.lazy_tabs("predict-tab", tabs | shared_tabs(topic.selection(state.bench()).spec))


model = state.current_model()
question = model.spec
if why_unsupported(model, "selection"):
    panels.without_selection(model)
else:
    left, answer = st.columns([3, 8], gap="medium")
    form = left.container(key="controls")
    with form:
        start, aims = AIMS[question.exposure is None], {aim: aim for aim in AIMS}
        aim = widgets.radio("What is the model for?", aims, start, fixed_setting("aim"))
        candidates = panels.with_candidates(question, explain=aim == AIMS[0])
    with answer, explained():
        (explain if aim == AIMS[0] else predict)(candidates)
