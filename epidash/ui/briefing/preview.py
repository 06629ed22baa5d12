"""The briefing as its audience will get it, its downloads, and what the author should know."""

from contextlib import suppress
from functools import partial

import streamlit as st

from epidash.core.errors import InputError
from epidash.present.numbers import several
from epidash.project.briefing import (
    OUTDATED_HEADLINE,
    briefing_document,
    draft,
    headline_so_far,
    is_outdated,
    release_for,
)
from epidash.report.formats.html import STYLE, article
from epidash.report.formats.registry import FORMATS, missing_glyphs, rendered
from epidash.ui import state
from epidash.ui.briefing.editing import current, set_fields
from epidash.ui.briefing.pins import stale_pins
from epidash.ui.briefing.words import ask_for_words
from epidash.ui.display import literal, message, paragraph
from epidash.ui.downloads import download_button


def headline_first() -> None:
    with suppress(InputError):  # The preview says why there is none.
        if headline := headline_so_far(state.project(), state.bench()):
            paragraph(headline, "sentence")


def preview() -> None:
    project, bench = state.project(), state.bench()
    document = briefing_document(project, bench)
    with st.container(horizontal=True, horizontal_alignment="right"):
        for ending, name in FORMATS.items():
            download_button(
                name,
                partial(rendered, document, ending),
                f"briefing{ending}",
                holds_data=False,
                key=f"briefing{ending}",
                icon=":material/download:",
                type="primary" if ending == ".pdf" else "secondary",
            )
    stale_pins()
    subject = project.briefing.subject
    stated = {
        "question": project.question or project.trend or project.rates,
        "trend": project.trend,
        "rates": project.rates,
    }
    if not (stated.get(subject) or project.briefing.pins or subject == "scenarios"):
        message(
            "To report a result, state a question on the Fit page, or pin one from any page.",
            "info",
        )
    opening, _, question = draft(project, release_for(project, bench))
    if is_outdated(project.briefing, opening):
        _outdated_headline(opening.headline, opening.basis)
    if question is not None:
        ask_for_words(bench.model(question))
    if document.hidden:
        label = f"{several(len(document.hidden), 'thing')} left out for this audience"
        with st.expander(label, icon=":material/visibility_off:"):
            st.write("".join(f"\n- {literal(what)}" for what in document.hidden))
    if document.overflows:
        message("Page one runs over a single page. Shorten your text if that matters.", "warning")
    if remark := missing_glyphs(document):
        message(remark, "warning")
    st.html(STYLE)
    with st.container(key="paper"):
        st.html(article(document))


def _outdated_headline(drafted: str, basis: str) -> None:
    message(f"{OUTDATED_HEADLINE} The draft now reads: {drafted}", "warning")
    with st.container(horizontal=True):
        st.button("Use the draft", on_click=_use_the_draft)
        st.button("Keep mine", on_click=partial(set_fields, headline_basis=basis))


def _use_the_draft() -> None:
    drafted = current().replace(headline="", headline_basis="")
    state.delete(state.project().replace(briefing=drafted), "Your headline was replaced.")
