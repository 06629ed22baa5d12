"""A question in the place of an answer, with a button for each reply. Rates and Trends share it."""

from collections.abc import Mapping
from typing import Any, Literal

import streamlit as st

from epidash.ui import state
from epidash.ui.display import paragraph

Asked = Literal["rates", "trend"]


def question_card(text: str, asked: Asked, field: str, replies: Mapping[Any, str]) -> None:
    """A reply sets that `field` of the project's rates or trend."""
    with st.container(key=f"question-{field}", border=True, gap="xsmall"):
        paragraph(text, "sentence")
        with st.container(horizontal=True):
            for value, words in replies.items():
                key = state.widget_key(field, value)
                st.button(words, key, on_click=_reply, args=(asked, field, value))


def _reply(asked: Asked, field: str, value: object) -> None:
    if (spec := getattr(state.project(), asked)) is not None:
        changed = state.project().replace(**{asked: spec.replace(**{field: value})})
        state.update(changed, reset_widgets=True)
