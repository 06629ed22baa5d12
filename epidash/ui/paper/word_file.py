"""The one download, and the methods that it holds."""

import streamlit as st

from epidash.analyses.paper.plan import PART_NAMES, Part
from epidash.models.postestimation.attributable import why_no_fraction
from epidash.models.postestimation.standardise import why_not_standardised
from epidash.models.result import FittedModel
from epidash.project.paper import manuscript_of
from epidash.ui import state
from epidash.ui.display import message, paragraph
from epidash.ui.downloads import download_button
from epidash.ui.paper.choices import chosen, keep, key, tick


def word_file(model: FittedModel) -> None:
    paper, offered = chosen(model.spec), _offered(model)
    before = [part for part in paper.parts_for(model) if part in offered]
    parts = st.multiselect(
        "Tables and figures, in order",
        offered,
        before,
        PART_NAMES.__getitem__,
        key("parts", *offered, paper.parts is None and before),
        wrap=True,
    )
    if parts != before:
        paper = keep(paper, parts=parts)
    title = st.text_input("Title", paper.title, 300, key("title"), placeholder="The question")
    paper = keep(paper, title=title)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        download = st.container(width="content")
        if not model.data.public:
            hint = "Otherwise counts are rounded, and whatever rests on a small one is withheld."
            paper = tick(paper, "exact", "Exact counts", help=hint)
        paper = tick(paper, "grey", "Figures in grey")
    with (
        st.spinner("Working…"),
        manuscript_of(state.project(), state.bench(), paper.replace(parts=parts)) as manuscript,
    ):
        document, methods = manuscript.document(), manuscript.methods()

    def content() -> bytes:
        from epidash.report.paper.journal import journal_word

        return journal_word(document, paper.grey)

    with download:
        look = {"type": "primary", "icon": ":material/download:"}
        download_button(
            "Download the Word file", content, "paper.docx", holds_data=False, key="paper", **look
        )
    if not (paper.exact or model.data.public):
        paragraph(
            "Counts in the file are rounded, so they differ a little from the page's.", "note"
        )
    for remark in dict.fromkeys(
        [*manuscript.remarks, *(f"Left out: {x}" for x in document.hidden)]
    ):
        message(remark, "info")
    paragraph("Methods", "title")
    for text in methods.paragraphs:
        paragraph(text)
    with st.container(gap=None):
        for reference in methods.references:
            paragraph(reference, "note")


def _offered(model: FittedModel) -> list[Part]:
    """Those that this question has, and that have been set up."""
    has_exposure = model.spec.exposure is not None
    applies: dict[Part, bool] = {
        "models": has_exposure,
        "absolute": not why_not_standardised(model),
        "survival": has_exposure and model.family.outcome == "survival",
        "subgroups": has_exposure,
        "many": bool(chosen(model.spec).many),
        "sensitivity": has_exposure,
        "attributable": has_exposure and not why_no_fraction(model),
        "pins": bool(state.project().briefing.pins),
    }
    return [part for part in PART_NAMES if applies.get(part, True)]
