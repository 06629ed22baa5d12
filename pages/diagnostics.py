"""Check the current model, and mend what is wrong with it."""

import streamlit as st

from epidash.present.findings.diagnostics import diagnosis_of, summary_sentence
from epidash.ui import check_panels, state, widgets
from epidash.ui.display import paragraph

model = state.current_model()
spec = model.spec
with st.spinner("Checking the model…"):
    diagnosis = diagnosis_of(state.bench(), spec)

with st.container():
    check_panels.remedy_panel(spec)
    paragraph(summary_sentence(diagnosis), "sentence")
widgets.lazy_tabs(
    check_panels.TABS,
    {
        "Checklist": lambda: check_panels.checklist_panel(spec),
        "Residuals": lambda: check_panels.residual_panel(model),
        "Goodness of fit": lambda: check_panels.goodness_panel(spec),
        check_panels.INFLUENCE_TAB: lambda: check_panels.influence_panel(spec),
        "All checks": lambda: check_panels.table_panel(spec),
    },
)
