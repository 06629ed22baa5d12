"""What to do next, from each page and the state of the project."""

from typing import NamedTuple

import streamlit as st

from epidash.project.record import Project
from epidash.report.briefing import Subject
from epidash.ui import state, widgets
from epidash.ui.data.example_gallery import answer_page
from epidash.ui.start.jobs import job_of


class Step(NamedTuple):
    label: str
    page: str
    subject: Subject | None = None
    """What the briefing is then about."""


_BRIEFING = Step("Write the briefing", "briefing")
_DIAGNOSTICS = Step("Check the model", "diagnostics")
_GO_TO = {
    "explore": "Explore the data",
    "fit": "Go to the question",
    "confounding": "See what adjustment does",
    "build": "Choose the model's terms",
    "rates": "Go to the rates",
    "trends": "Go to the trend",
    "simulate": "Go to the outbreak",
}


def first_step(project: Project) -> Step:
    """To where these data are analysed."""
    job, page = job_of(project), answer_page(project.data)
    if job and not (job.page == "explore" and project.question):
        page = job.page
    elif page == "fit" and project.question is None:
        page = "rates" if project.rates else "trends" if project.trend else page
    return Step(_GO_TO[page], page)


def step_after(page: str, project: Project, simulates: bool = False) -> Step | None:
    """None until the page has done its own job. `simulates` is for the scenarios of Simulate."""
    question, pins = project.question, project.briefing.pins
    is_answered = question is not None and project.entry_for(question) is not None
    match page:
        case "explore" if project.data.public and answer_page(project.data) not in ("fit", page):
            return first_step(project)
        case "explore":
            return Step("Go to the model" if question else "Fit a model", "fit")
        case "fit" if is_answered and question and question.exposure and question.covariates:
            return Step("See what adjustment did", "confounding")
        case "confounding" if is_answered and question and not question.propensity:
            return Step("Ask whether the effect differs", "interaction")
        case "fit" | "confounding" | "interaction" | "build" if is_answered:
            return _DIAGNOSTICS
        case "diagnostics" if is_answered:
            return _BRIEFING
        case "rates" if project.rates:
            return Step("Brief on these rates", "briefing", "rates")
        case "trends" if project.trend:
            return Step("Brief on this trend", "briefing", "trend")
        case "simulate" if simulates:
            return Step("Brief on these scenarios", "briefing", "scenarios")
        case "simulate" if pins:
            return _BRIEFING
        case "briefing" if question or project.trend or project.rates or pins:
            return Step("Keep a copy of the project", "projects")
        case "briefing" | "projects":
            return first_step(project)
    return None


def step_button(step: Step, look: widgets.ButtonLook) -> None:
    """Its key names the step, so that a second click on a stale button does not skip a page."""
    key, arrow = f"next-{step.page}", ":material/arrow_forward:"
    if st.button(step.label, key, type=look, icon=arrow, icon_position="right"):
        if step.subject:
            briefing = state.project().briefing.replace(subject=step.subject)
            state.update(state.project().replace(briefing=briefing))
        widgets.open_page(step.page)
