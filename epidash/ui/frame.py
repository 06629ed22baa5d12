"""What surrounds every page: the style, the question bar, and messages for any InputError."""

from html import escape
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from epidash.analyses.rates.wording import question_facts
from epidash.analyses.trends.wording import trend_facts
from epidash.core.errors import InputError
from epidash.models.families.registry import family_named
from epidash.present import numbers, phrases, policy
from epidash.present.question_words import settings_phrases
from epidash.present.text import mid_sentence, printable
from epidash.ui import address, state
from epidash.ui.display import explained, literal, message
from epidash.ui.downloads import start_download
from epidash.ui.next_step import step_after, step_button
from epidash.ui.problems import problems_line
from epidash.ui.progress_display import progress_display
from epidash.ui.saving import saving_notices
from epidash.ui.start import visibility
from epidash.ui.widgets import page_button

_SHOW_THE_ESTIMATE = ("Fit", "Confounding", "Interaction", "Build")
_NEED_AN_EXPOSURE = ("Confounding", "Interaction")
_NEED_A_QUESTION = (*_NEED_AN_EXPOSURE, "Diagnostics", "Build")
_ASK_THEIR_OWN = ("Rates", "Trends", "Simulate")
_STYLE = Path(__file__).with_name("style.css")
_SCRIPT = _STYLE.with_name("page.js").read_text("utf-8")


def run_page(page: StreamlitPage) -> None:
    """Pages never call `st.stop`: the bar is drawn last, to show what the page changed."""
    st.set_page_config(page_title=f"{page.title} · epidash")
    st.html(_STYLE)
    with progress_display():
        _draw(page)


def _draw(page: StreamlitPage) -> None:
    visibility.note_page(page.title)
    bar = st.container(key="question-bar")
    with explained(), policy.writing(policy.Style(number_format=state.project().number_format)):
        page.run()
    question = state.project().question
    if page.title in _NEED_A_QUESTION and question is None:
        page_button("State the question", "fit", type="primary")
    elif page.title in _NEED_AN_EXPOSURE and question and question.exposure is None:
        page_button("Choose an exposure", "fit", type="primary")
    scripts = f"{address.script(page.url_path)}<script>{_SCRIPT}</script>"
    with bar:
        with st.container(key="facts", horizontal=True, vertical_alignment="center", gap="xsmall"):
            facts = "" if visibility.is_shown() else _question_bar(page)
            st.html(facts + scripts, unsafe_allow_javascript=True)
            simulates = st.session_state.get("simulate-part") == "Compare scenarios"
            if step := step_after(page.title.lower(), state.project(), simulates):
                step_button(step._replace(label=f"Next: {mid_sentence(step.label)}"), "tertiary")
        st.html('<button class="to-answer">Skip to the answer ↓</button>')
        saving_notices()
    try:
        start_download()
    except InputError as error:
        st.toast(literal(str(error)), icon=":material/error:", duration="infinite")
    if done := state.undoable():
        with bar.container(horizontal=True, vertical_alignment="center"):
            message(done, "info")
            st.button("Undo", state.widget_key("undo"), on_click=state.undo)
    if page.title in _SHOW_THE_ESTIMATE:
        with bar:
            problems_line()


def _question_bar(page: StreamlitPage) -> str:
    project = state.project()
    data, question = project.data, project.question
    rows = numbers.counted(len(data.frame), "row")
    has_own_rows = page.title in ("Explore", *_ASK_THEIR_OWN)
    if question is not None and not has_own_rows and (entry := project.entry_for(question)):
        rows = f"{numbers.count(entry.model.rows_used)} of {rows} in use"
    asked = "No question yet" if question is None else phrases.question_phrase(data, question)
    facts = [rows] if page.title in _ASK_THEIR_OWN else [rows, asked]
    if page.title == "Trends" and (trend := project.trend):
        facts = [rows, *trend_facts(data, trend)]
    elif page.title == "Rates" and project.rates:
        facts = [rows, *question_facts(data, project.rates)]
    elif question is not None and not has_own_rows:
        model = family_named(question.family).title.split(" (")[0]
        facts.append(", ".join([model, *settings_phrases(data, question)]))
    spans = "".join(f"<span>{escape(printable(fact))}</span>" for fact in facts)
    simulated = "<mark>Simulated data</mark>" if data.simulated else ""
    bar = f'<div class="bar">{simulated}<b>{escape(printable(data.name))}</b>{spans}</div>'
    return f'<h1 class="unseen">{page.title}</h1>{bar}'
