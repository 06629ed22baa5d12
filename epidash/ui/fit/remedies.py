"""Buttons that put a better-suited model in place of the current one."""

from collections.abc import Collection

import streamlit as st

from epidash.models.question.remedies import Remedy, better_families, keeps_settings
from epidash.models.spec import ModelSpec
from epidash.present.text import mid_sentence
from epidash.ui import state
from epidash.ui.display import explained, literal, paragraph


def offer_models(spec: ModelSpec, codes: Collection[str]) -> None:
    """`codes` are those of the model's notices, or of the error that refused it."""
    for remedy in better_families(spec, codes):
        if keeps_settings(state.project().data, spec, remedy):
            remedy_button(remedy)


def remedy_button(remedy: Remedy) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = st.button(literal(f"Use {mid_sentence(remedy.label)}"), type="primary")
        paragraph(remedy.reason, "note")
    if is_clicked:
        with explained():
            state.ask(remedy.spec)
            st.rerun()
