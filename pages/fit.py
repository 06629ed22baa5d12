"""State the question and read the answer."""

import streamlit as st

from epidash.analyses.effect.findings.answer import Answer
from epidash.core.errors import InputError
from epidash.ui import state, widgets
from epidash.ui.confounding.panels import marked_warning
from epidash.ui.display import explained, show
from epidash.ui.fit.history import history_panel, keep_button
from epidash.ui.fit.imputation import missing_values_line, offer_imputation
from epidash.ui.fit.question_form import question_form
from epidash.ui.fit.question_state import stated_question
from epidash.ui.fit.remedies import offer_models
from epidash.ui.fit.tabs import Tabs, result_tabs

form, answer = st.columns([3, 8], gap="medium")
question = unfinished = None
with form, st.container(key="controls"):
    try:
        question = stated_question(lambda: question_form(state.project().data, state.draft()))
    except InputError as error:
        unfinished = error

with answer:
    tabs: Tabs = {}
    codes: set[str] = set()
    with st.container(), explained():
        if unfinished:
            raise unfinished
        try:
            model = state.current_model(keep=False)
        except InputError as refusal:
            codes = {refusal.code}
            raise
        marked_warning(model.spec)
        show(Answer(spec=model.spec))
        missing_values_line(model)
        tabs, codes = result_tabs(model), {notice.code for notice in model.notices}
    with st.container():
        if question is not None:
            offer_models(question, codes)
            if "no_rows" in codes and not question.imputation:
                offer_imputation(question, "This keeps the rows that lack only some values.")
        if tabs:
            keep_button()
    if tabs or state.project().history:
        widgets.lazy_tabs("fit-tab", tabs | {"History": history_panel})
