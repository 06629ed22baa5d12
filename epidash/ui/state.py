"""Session state: one Project, and the Workbench for its data."""

from functools import cache

import streamlit as st

from epidash.datasets.dataset import Dataset
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.notices import InputError
from epidash.present.workbench import Workbench
from epidash.project.examples import FIRST_EXAMPLE, example_named, load_example
from epidash.project.record import Project


@cache
def _example_bench(name: str) -> Workbench:
    """Examples are public, so their results are the only ones that sessions share."""
    return Workbench(load_example(name))


def project() -> Project:
    if "project" not in st.session_state:
        open_example(FIRST_EXAMPLE)
    current: Project = st.session_state["project"]
    return current


def update(changed: Project, reset_widgets: bool = False) -> None:
    """Reset the widgets when they did not make the change, so that they show it."""
    st.session_state["project"] = changed
    if reset_widgets:
        st.session_state["revision"] = st.session_state.get("revision", 0) + 1


def widget_key(*parts: object) -> str:
    """A key that changes with its parts, and whenever the widgets are reset."""
    return ":".join(map(str, (*parts, st.session_state.get("revision", 0))))


def open_data(data: Dataset, question: ModelSpec | None = None) -> None:
    current = st.session_state.get("project") or Project(data=data)
    update(current.with_data(data, question), reset_widgets=True)


def open_example(name: str) -> None:
    st.session_state["bench"] = _example_bench(name)
    open_data(_example_bench(name).data, example_named(name).question)


def ask(question: ModelSpec) -> None:
    """Change the question from outside the Fit form, and put its model in the history."""
    model = bench().model(question)
    update(project().replace(question=question).remembering(model), reset_widgets=True)


def bench() -> Workbench:
    data = project().data
    if "bench" not in st.session_state or st.session_state["bench"].data is not data:
        st.session_state["bench"] = Workbench(data)
    current: Workbench = st.session_state["bench"]
    return current


def current_model() -> FittedModel:
    """The model for the current question, which joins the history."""
    question = project().question
    if question is None:
        raise InputError("State a question on the Fit page first.", code="no_question")
    with st.spinner("Fitting the model…"):
        model = bench().model(question)
    if (remembered := project().remembering(model)) is not project():
        update(remembered)
    return model
