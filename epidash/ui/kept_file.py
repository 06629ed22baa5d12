"""The files that were opened, kept for this visit only so that they can be split up another way."""

import io
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from epidash.datasets.dataset import Dataset
from epidash.datasets.read.formats.opening import SUFFIXES, WORKBOOKS
from epidash.datasets.read.formats.transport import members
from epidash.datasets.read.formats.workbooks import sheet_names
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.table import is_package_file
from epidash.project import data_edits
from epidash.project.switching import studies
from epidash.ui import state


@dataclass(frozen=True)
class KeptFile:
    content: bytes
    name: str
    source: Dataset | None = None
    """Its cells, once it has been opened."""
    remarks: tuple[str, ...] = ()
    """How it differs from the file whose steps were repeated on it."""
    error: str = ""
    is_waiting: bool = False
    """Whether it left a question open when the steps were repeated on it."""
    layout: ReadOptions | None = None
    """What was chosen for it, before that question or the error."""
    is_too_large: bool = False

    @cached_property
    def sheets(self) -> list[str]:
        return sheet_names(self.content) if self.name.lower().endswith(WORKBOOKS) else []

    @cached_property
    def tables(self) -> list[str]:
        return list(members(io.BytesIO(self.content))) if self.name.lower().endswith(".xpt") else []

    @cached_property
    def is_package_file(self) -> bool:
        return is_package_file(self.content, self.name)


def keep(file: KeptFile) -> None:
    """Files whose tables the project no longer has are let go."""
    sources = [study.source for study in studies(state.project()).values()]
    files = [file, *st.session_state.get("data-files", ())]
    st.session_state["data-files"] = [each for each in files if each.source in sources]


def kept_file() -> KeptFile | None:
    """That of the table in use."""
    files: list[KeptFile] = st.session_state.get("data-files", [])
    return next((file for file in files if file.source is state.project().source), None)


def file_given_again(place: str) -> KeptFile | None:
    """The kept file; or else ask for it. `place` tells apart two such requests on one page."""
    if file := kept_file():
        return file
    label = (
        "To change the sheet, columns, separator, encoding or header, choose the same file again. "
        "Your steps and question stay."
    )
    key, project = state.widget_key("again", place), state.project()
    if (upload := st.file_uploader(label, list(SUFFIXES), key=key)) is not None:
        data_edits.require_same_file(project, upload.getvalue(), upload.name)
        keep(KeptFile(upload.getvalue(), upload.name, project.source))
        st.rerun()
    return None


def read_again(file: KeptFile, reading: ReadOptions) -> None:
    changed = data_edits.with_layout(state.project(), file.content, file.name, reading)
    state.replace_data(changed)
    keep(KeptFile(file.content, file.name, changed.source))
    st.rerun()
