"""The tab in which a causal diagram is drawn, changed and acted on."""

import streamlit as st

from epidash.analyses.confounding.diagram.adjustment import acyclic_graph
from epidash.analyses.confounding.diagram.dagitty import LONGEST_TEXT, dagitty_text, read_dagitty
from epidash.analyses.confounding.diagram.finding import DiagramVerdict, set_words
from epidash.analyses.confounding.diagram.graph import CausalDiagram
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.models.spec import ModelSpec
from epidash.project.roles import question_adjusted_for
from epidash.ui import state, widgets
from epidash.ui.display import explained, literal, paragraph, show

_MOST_OFFERED = 4


def diagram_panel(spec: ModelSpec) -> None:
    project = state.project()
    diagram = project.roles.diagram_for(spec, project.data.frame.columns)
    topic = DiagramVerdict(diagram=diagram, adjusted=spec.covariates)
    if show(topic):
        sets = topic.analyse(state.bench()).minimal
        others = [each for each in sets if set(each) != set(spec.covariates)]
        for chosen in others[:_MOST_OFFERED]:
            label = literal(f"Adjust for {set_words(project.data, chosen)}")
            if st.button(label, state.widget_key("adopt", *chosen)):
                question = question_adjusted_for(spec, chosen, project.parked)
                _keep(diagram, question)
    with explained():
        _change_arrows(diagram, spec)
    with st.expander("As dagitty's text"), explained():
        _as_text(diagram)


def _keep(diagram: CausalDiagram, question: ModelSpec | None = None) -> None:
    roles = state.project().roles.with_diagram(diagram)
    if question is None:
        state.update(state.project().replace(roles=roles), reset_widgets=True)
    else:
        state.ask(question, roles=roles)
    st.rerun()


def _change_arrows(diagram: CausalDiagram, spec: ModelSpec) -> None:
    project = state.project()
    data = project.data
    besides = [column for role, column in spec.roles.items() if role not in ("outcome", "strata")]
    names = list(dict.fromkeys([*diagram.variables, *widgets.columns_of(data, besides=besides)]))
    paragraph("To add a cause that was not measured, type its name.", "note")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cause, effect = (
            st.selectbox(
                label, names, None, data.label, state.widget_key(label), accept_new_options=True
            )
            for label in ("Cause", "Effect")
        )
        is_added = st.button(
            "Add the arrow", state.widget_key("add arrow"), disabled=not (cause and effect)
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        arrow = st.selectbox(
            "Arrow",
            diagram.arrows,
            None,
            lambda pair: " → ".join(map(data.label, pair)),
            state.widget_key("arrow"),
        )
        if (
            st.button("Remove the arrow", state.widget_key("remove arrow"), disabled=not arrow)
            and arrow
        ):
            _keep(diagram.without_arrow(arrow))
        if project.roles.diagram and st.button(
            "Start again from the roles", state.widget_key("redraw")
        ):
            state.delete(project.replace(roles=project.roles.with_diagram(None)), "the diagram")
            st.rerun()
    if is_added and cause and effect:
        acyclic_graph(changed := diagram.with_arrows((cause, effect)))
        _keep(changed)


def _as_text(diagram: CausalDiagram) -> None:
    data, current = state.project().data, dagitty_text(diagram)
    key = state.widget_key("dagitty", current)
    text = st.text_area("Model code", current, 220, LONGEST_TEXT, key)
    if st.button("Read this text", state.widget_key("read dagitty")):
        known = {name.casefold(): c for c in data.frame for name in (data.label(c), c)}
        found = read_dagitty(text, known)
        if (found.exposure, found.outcome) != (diagram.exposure, diagram.outcome):
            raise InputError(
                f"That diagram is of {quoted(found.exposure)} and {quoted(found.outcome)}, and the "
                f"question is of {quoted(diagram.exposure)} and {quoted(diagram.outcome)}. Rename "
                "them in the text, or change the question."
            )
        _keep(found)
