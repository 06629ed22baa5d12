"""The address names the project, or the first screen, so that a reload returns to it."""

from urllib.parse import urlencode

import streamlit as st

from epidash.ui import state
from epidash.ui.start import visibility


def query() -> dict[str, str]:
    if visibility.is_shown():
        return {visibility.ADDRESS: "1"}
    saved = state.autosave().saved
    return {"project": saved.id} if saved else {}


def script(path: str) -> str:
    """`st.query_params` would add to the history on every page, and so trap the Back button."""
    wanted = query()
    if "project" in wanted and st.query_params.get("project") not in (None, wanted["project"]):
        st.query_params["project"] = wanted["project"]  # Streamlit keeps its own copy.
    code = 'history.replaceState(history.state, "", document.currentScript.dataset.address)'
    address = f"/{path}?{urlencode(wanted)}".rstrip("?")
    return f'<script data-address="{address}">{code}</script>'
