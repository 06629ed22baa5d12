"""The address names the project, the example or the first screen, for a reload to return to."""

from urllib.parse import urlencode

import streamlit as st

from epidash.ui import state
from epidash.ui.start import visibility


def query() -> dict[str, str]:
    if visibility.is_shown():
        return {visibility.ADDRESS: "1"}
    saved = state.autosave().saved
    return {"project": saved.id} if saved else state.example_address()


def script(path: str) -> str:
    """`st.query_params` would add to the history on every page, and so trap the Back button."""
    wanted = query()
    held = {name: st.query_params[name] for name in visibility.OF_DATA if name in st.query_params}
    if held not in ({}, wanted, state.example_address()) and not visibility.is_shown():
        st.query_params.from_dict(wanted)  # Streamlit keeps its own copy.
    code = 'history.replaceState(history.state, "", document.currentScript.dataset.address)'
    address = f"/{path}?{urlencode(wanted)}".rstrip("?")
    return f'<script data-address="{address}">{code}</script>'
