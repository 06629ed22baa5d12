"""Buttons that put a better-suited model in place of the current one."""

from collections.abc import Collection

import streamlit as st

from epidash.models.remedies import Offer, grouping_offers, offers
from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import explained, literal, paragraph


def offer_models(spec: ModelSpec, codes: Collection[str]) -> None:
    """`codes` are those of the model's notices, or of the error that refused it."""
    bench = state.bench()
    grouped = bench.cached(("grouping offers", spec), lambda: grouping_offers(bench.data, spec))
    for offer in (*offers(spec, codes), *grouped):
        offer_button(offer)


def offer_button(offer: Offer) -> None:
    # Firth's name keeps its capital.
    title = offer.title if offer.title.startswith("Firth") else mid_sentence(offer.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button(literal(f"Use {title}"), type="primary")
        paragraph(offer.reason, "note")
    if clicked:
        with explained(), st.spinner("Fitting the model…"):
            state.ask(offer.spec)
            st.rerun()
