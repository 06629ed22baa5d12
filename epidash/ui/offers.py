"""Buttons that put a better-suited model in place of the current one."""

from collections.abc import Collection

import streamlit as st

from epidash.models.doubts import doubts
from epidash.models.remedies import Offer, offers
from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import explained, literal, paragraph


def offer_models(spec: ModelSpec, codes: Collection[str]) -> None:
    """`codes` are those of the model's notices, or of the error that refused it."""
    for offer in offers(spec, codes):
        offer_button(offer)


def asked_about(spec: ModelSpec) -> bool:
    """Put the first open doubt to the user, and say whether there is one."""
    bench = state.bench()
    doubt = bench.cached(("doubt", spec), lambda: next(doubts(bench.data, spec), None))
    if doubt is None:
        return False
    paragraph(doubt.message, "sentence")
    answers = [offer.spec for offer in doubt.offers if _is_clicked(offer)]
    if st.button(doubt.denial):
        answers.append(spec.replace(confirmed=(*spec.confirmed, doubt.column)))
    paragraph(
        "The answer appears once you choose here, or change the question on the left.", "note"
    )
    for answer in answers:
        state.restate(answer, reset_widgets=True)
        st.rerun()
    return True


def offer_button(offer: Offer) -> None:
    if _is_clicked(offer):
        with explained(), st.spinner("Fitting the model…"):
            state.ask(offer.spec)
            st.rerun()


def _is_clicked(offer: Offer) -> bool:
    # Firth's name keeps its capital.
    title = offer.title if offer.title.startswith("Firth") else mid_sentence(offer.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button(literal(f"Use {title}"), type="primary")
        paragraph(offer.reason, "note")
    return clicked
