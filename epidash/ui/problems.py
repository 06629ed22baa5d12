"""The current model's open problems, in one line beside its estimate."""

import streamlit as st

from epidash.analyses.diagnostics.findings.checklist import diagnosis_of, is_diagnosed
from epidash.analyses.diagnostics.wording import check_name
from epidash.core.errors import InputError
from epidash.core.progress import pause
from epidash.core.wording import listed
from epidash.project.location import APP_ROOT
from epidash.ui import state
from epidash.ui.display import literal

# Checking a half-stated model would slow the form down.
_SECONDS_FOR_ANOTHER_CHOICE = 0.8


def problems_line() -> None:
    """Call this once the answer is on screen. It draws nothing when there is no problem."""
    question = state.project().question
    if question is None:
        return
    if state.bench().is_large and not is_diagnosed(state.bench(), question):
        pause(_SECONDS_FOR_ANOTHER_CHOICE)
    try:
        problems = diagnosis_of(state.bench(), question).problems
    except InputError:
        return  # The page itself says why there is no model.
    if problems:
        names = listed([check_name(check) for check in problems], 3)
        st.page_link(
            APP_ROOT / "pages" / "diagnostics.py",
            label=f":red[**Open problem{'s' if len(problems) > 1 else ''}**] with this model "
            f"({literal(names)}). :primary[See Diagnostics]",
            icon=":material/error:",
        )
