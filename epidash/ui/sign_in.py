"""The gate of a team server: nobody sees a page without having signed in and being allowed."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from epidash.notices import InputError
from epidash.project.settings import Hosting, hosting, is_loopback
from epidash.project.store import audit
from epidash.project.store.database import database
from epidash.ui import state
from epidash.ui.display import literal, message, paragraph
from epidash.ui.guard import ONLY_LOCAL


def user_of(team: Hosting, claims: Mapping[str, Any]) -> str:
    """Signing out ends every earlier sign-in, also in tabs and browsers that still hold one."""
    address = team.admit(claims)
    if claims["iat"] < int(audit.last_signed_out(database(), address)):
        raise InputError("You have signed out. Your work is saved.", code="signed_out")
    return address


def admitted() -> bool:
    """True if the pages may run. Otherwise it has said why not."""
    team = hosting()
    if team is None:
        # A proxy can rewrite every header, but not the address that the browser reports.
        is_local = is_loopback(urlsplit(st.context.url or "//localhost").hostname)
        if not is_local:
            message(ONLY_LOCAL, "error")
        return is_local
    try:
        user_of(team, st.user)
    except InputError as refusal:
        _sign_in_screen(refusal)
        return False
    return True


def account_panel() -> None:
    if hosting() is None:
        return
    own = state.autosave().projects
    with st.container(horizontal=True, vertical_alignment="center"):
        paragraph(f"Signed in as {own.owner}", "note")
        if st.button("Sign out", type="tertiary"):
            with own.database.transaction() as connection:
                audit.record(connection, own.owner, audit.SIGNED_OUT)
            st.logout()


def _sign_in_screen(refusal: InputError) -> None:
    st.set_page_config(page_title="Sign in · epidash", layout="centered")
    st.title("epidash", anchor=False)
    st.write("Regression modelling for epidemiology, on your team's own server.")
    (st.info if refusal.code == "signed_out" else st.error)(literal(str(refusal)))
    st.button("Sign in", type="primary", on_click=st.login)
