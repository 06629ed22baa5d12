"""The one download button that every page uses."""

import re
import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from epidash.ui import state

_MEDIA_TYPES = {
    "csv": "text/csv",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html",
    "pdf": "application/pdf",
    "png": "image/png",
    "svg": "image/svg+xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


def download_button(
    label: str,
    make: Callable[[], bytes | str],
    name: str,
    *,
    holds_data: bool,
    key: str,
    **extra: Any,
) -> None:
    """`make` runs on the click, where session state is out of reach: close over what it needs.

    `name` is any text with an ending. `holds_data` says that the file has rows of data.
    """
    stem, _, ending = name.rpartition(".")
    stem = "-".join(re.findall(r"[^\W_]+", stem.lower()))[:50].strip("-") or "epidash"
    # Streamlit tells large files apart by samples and by name, so two users' names must differ.
    file_name = f"{stem}-{secrets.token_hex(8)}.{ending}"
    media_type = _MEDIA_TYPES.get(ending, "application/octet-stream")
    logged = state.record_download(name, make, holds_data)
    st.download_button(label, logged, file_name, media_type, key, on_click="ignore", **extra)
