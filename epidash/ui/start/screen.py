"""The first screen: what epidash is for, the jobs that it does, and the way back to saved work."""

from base64 import b64encode
from html import escape
from pathlib import Path

import streamlit as st

from epidash.datasets.read.questions import open_questions
from epidash.project.examples import examples, load_example
from epidash.ui import state, widgets
from epidash.ui.data import sources
from epidash.ui.display import explained, literal, paragraph
from epidash.ui.next_step import first_step
from epidash.ui.start import jobs, visibility
from epidash.ui.start.jobs import JOBS, Job

_PICTURES = Path(__file__).with_name("pictures")
_MOST_RECENT = 3
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 5, 10
_PURPOSE = (
    "Regression modelling for epidemiology, with no code to write. Ask a question, read the answer "
    "in plain words, check it, and send it as a briefing or a paper's tables."
)


def first_screen() -> None:
    job = JOBS.get(st.session_state.get(visibility.CHOSEN_JOB, ""))
    with st.container(key="start"):
        with st.container():
            if sources.entry_panel():
                sources.show_outcome()
                return
        words, ways_in = st.columns([5, 3], gap="large", vertical_alignment="center")
        with words:
            if job:
                _heading(job.title, job.needs)
                st.button("Back", icon=":material/arrow_back:", on_click=_choose, args=("",))
            else:
                _heading("From your data to an answer you can send", _PURPOSE)
                _recent_projects()
        with ways_in, st.container(key="ways-in", gap="xsmall"):
            sources.ways_in()
        with st.container():
            sources.show_outcome()
        if job:
            _sample(job)
        else:
            _job_cards()


def leave_for_job() -> None:
    """Once data are open, go to the chosen job's page, unless the Data page has work to do."""
    name = st.session_state.get(visibility.CHOSEN_JOB)
    if name:
        state.update(state.project().with_setting(jobs.SETTING, name))
    data = state.project().data
    has_warnings = any(notice.level == "warning" for notice in data.notices)
    if jobs.lacks_its_design(state.project()):
        st.session_state["data-tab"] = "One row is"
    elif name and not (has_warnings or open_questions(data)):
        widgets.open_page(JOBS[name].page)
    visibility.close()
    st.query_params.pop(visibility.ADDRESS, None)


def _heading(title: str, text: str) -> None:
    st.html(f'<div class="welcome"><h1>{escape(title)}</h1><p>{escape(text)}</p></div>')


def _recent_projects() -> None:
    with explained():
        if not (listing := state.autosave().projects.listing()):
            return
        with st.container(key="recent", horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html('<p class="title">Carry on with</p>', width="content")
            for place, saved in enumerate(listing[:_MOST_RECENT]):
                look: widgets.ButtonLook = "secondary" if place else "primary"
                if st.button(literal(saved.name), f"recent-{saved.id}", type=look):
                    if saved != state.autosave().saved:
                        state.open_saved(saved.id)
                    widgets.open_page(first_step(state.project()).page)
            if len(listing) > _MOST_RECENT:
                widgets.page_button(f"All {len(listing):,} projects", "projects", type="tertiary")


def _job_cards() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html('<h2 class="title">Or start from what you need to do</h2>')
        browse = f"Browse all {len(examples())} examples"
        st.button(browse, type="tertiary", on_click=sources.open_entry, args=("examples",))
    with st.container(key="jobs"):
        for name, job in JOBS.items():
            with st.container(key=f"job-{name}", gap="xsmall"):
                _card(name, job)


def _card(name: str, job: Job) -> None:
    picture = b64encode((_PICTURES / f"{name}.svg").read_bytes()).decode()
    st.html(
        f'<div class="job"><img alt="" src="data:image/svg+xml;base64,{picture}">'
        f"<h3>{escape(job.title)}</h3><p>{escape(job.gives)}</p></div>"
    )
    with st.container(horizontal=True, gap="medium"):
        if st.button("See an example", f"example-{name}", type="tertiary"):
            state.open_example(job.example)
            widgets.open_page(job.page)
        st.button("Use my data", f"own-{name}", type="tertiary", on_click=_choose, args=(name,))


def _choose(name: str) -> None:
    st.session_state[visibility.CHOSEN_JOB] = name


def _sample(job: Job) -> None:
    rows = load_example(job.example).frame.iloc[:_SAMPLE_ROWS, :_SAMPLE_COLUMNS]
    rows = rows.round(dict.fromkeys(rows.select_dtypes(float), 1)).convert_dtypes().astype("string")
    paragraph("The example's file begins like this. Yours can have any names and codes.", "title")
    table = rows.fillna("").to_html(index=False, border=0, justify="left")
    st.html(f'<div class="result" tabindex="0">{table}</div>')
