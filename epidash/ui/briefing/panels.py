"""The Briefing page's controls."""

from contextlib import suppress
from functools import partial

import streamlit as st

from epidash.core.errors import InputError
from epidash.present.policy import NumberFormat
from epidash.project.briefing import disclosure_policy, draft, release_for
from epidash.report.briefing import Audience, Subject
from epidash.report.document import Paper
from epidash.report.reproduction.bundle import reproduction_bundle
from epidash.report.sections.opening import Opening
from epidash.ui import state
from epidash.ui.briefing.editing import current, set_fields
from epidash.ui.display import explained, paragraph
from epidash.ui.downloads import download_button
from epidash.ui.projects.publishing import publish_panel

_SUBJECTS: dict[Subject, str] = {
    "question": "The question",
    "trend": "The trend over time",
    "rates": "The rates",
    "scenarios": "The outbreak scenarios",
    "pins": "The first pinned result",
}
_AUDIENCES: dict[Audience, str] = {"anyone": "Anyone", "team": "The study team"}
_PAPERS: dict[Paper, str] = {"a4": "A4", "letter": "Letter"}
_LINES = {
    "author": ("Author", "Name and post"),
    "setting": ("Who, where and when", "e.g. Adults in Leeds, 2015 to 2023."),
    "period": ("Time that a risk covers", "e.g. over 8 years"),
}
_LOGO_MEGABYTES = 10


def audience_choice() -> None:
    options, key = list(_AUDIENCES), state.widget_key("briefing", "audience")
    place = options.index(current().audience)
    set_fields(
        audience=st.radio("Audience", options, place, _AUDIENCES.__getitem__, key, horizontal=True)
    )
    if current().audience == "team":
        paragraph("Exact counts. Every page says that it is not for publication.", "note")
    elif state.project().data.public:
        paragraph("This example is public, so its counts stay exact.", "note")
    else:
        rule = disclosure_policy()
        paragraph(
            f"Counts of {rule.band} are hidden, and others rounded to the nearest {rule.step}.",
            "note",
        )


def subject_choice() -> None:
    subjects = list(_SUBJECTS)
    place, key = subjects.index(current().subject), state.widget_key("briefing", "subject")
    set_fields(
        subject=st.selectbox("Page one is about", subjects, place, _SUBJECTS.__getitem__, key)
    )


def text_panel() -> None:
    drafted = st.container()
    _passage("recommendation", "Recommendation")
    for field, (label, hint) in _LINES.items():
        _line(field, label, hint)
    _passage("other_evidence", "Other evidence")
    # The draft follows the fields above, and the preview explains why there may be none.
    with drafted, suppress(InputError):
        with st.spinner("Drafting…"):
            opening = draft(state.project(), release_for(state.project(), state.bench())).opening
        _title_and_headline(opening)


def layout_panel() -> None:
    _line("organisation", "Organisation", "Heads page one")
    _logo()
    papers, key = list(_PAPERS), state.widget_key("briefing", "paper")
    place = papers.index(current().paper)
    set_fields(paper=st.radio("Paper", papers, place, _PAPERS.__getitem__, key, horizontal=True))
    _switch("appendix", "Add the technical appendix")
    _switch("planned", "The analysis was planned in advance")
    _number_format()


def share_panel() -> None:
    publish_panel()
    if state.project().question is None:
        return
    paragraph("Reproduction bundle", "title")
    paragraph(
        "It holds the data: share it only with people who may see every row. Its Python and R "
        "scripts each refit the model.",
        "note",
    )
    with explained():
        download_button(
            "Download data and scripts",
            partial(reproduction_bundle, state.current_model()),
            "reproduction-HOLDS-DATA.zip",
            holds_data=True,
            key="briefing-bundle",
            icon=":material/folder_zip:",
        )


def _title_and_headline(opening: Opening) -> None:
    """Each follows the draft until it is changed, and again once it is emptied."""
    briefing = current()
    key = state.widget_key("briefing", "title", opening.title)
    title = st.text_area(
        "Title", briefing.title or opening.title, 68, key=key, placeholder=opening.title
    ).strip()
    set_fields(title="" if title == opening.title else title)
    key = state.widget_key("briefing", "headline", opening.basis)
    shown = briefing.headline or opening.headline
    headline = st.text_area("Headline", shown, 135, key=key, placeholder=opening.headline).strip()
    if headline in ("", opening.headline):
        set_fields(headline="", headline_basis="")
    elif headline != briefing.headline:
        set_fields(headline=headline, headline_basis=opening.basis)


def _line(field: str, label: str, hint: str) -> None:
    value, key = getattr(current(), field), state.widget_key("briefing", field)
    set_fields(**{field: st.text_input(label, value, key=key, placeholder=hint)})


def _passage(field: str, label: str) -> None:
    value, key = getattr(current(), field), state.widget_key("briefing", field)
    hint = "Yours to write. Left out if empty."
    set_fields(**{field: st.text_area(label, value, 85, key=key, placeholder=hint)})


def _switch(field: str, label: str) -> None:
    key = state.widget_key("briefing", field)
    set_fields(**{field: st.checkbox(label, getattr(current(), field), key)})


def _logo() -> None:
    if current().logo:
        without = state.project().replace(briefing=current().replace(logo=""))
        if st.button(
            "Remove the logo", state.widget_key("briefing", "no logo"), icon=":material/close:"
        ):
            state.delete(without, "The logo was removed.")
            st.rerun()
        return
    key = state.widget_key("briefing", "logo")
    upload = st.file_uploader(
        "Logo", ["png", "jpg", "jpeg"], key=key, max_upload_size=_LOGO_MEGABYTES
    )
    if upload is not None:
        with explained():
            state.update(state.project().replace(briefing=current().with_logo(upload.getvalue())))
            st.rerun()


def _number_format() -> None:
    stored = state.project().number_format
    paragraph("Decimals, on every page", "title")
    with st.container(horizontal=True):
        ratio = st.number_input(
            "Ratios", 1, 4, stored.ratio_decimals, key=state.widget_key("ratio decimals")
        )
        percent = st.number_input(
            "Percentages", 0, 3, stored.percent_decimals, key=state.widget_key("percent decimals")
        )
    if (chosen := NumberFormat(ratio_decimals=ratio, percent_decimals=percent)) != stored:
        state.update(state.project().replace(number_format=chosen))
