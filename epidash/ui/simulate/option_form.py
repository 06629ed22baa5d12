"""Edit the named options, one at a time, and the measures that make each up."""

from collections.abc import Callable
from functools import partial
from itertools import count

import streamlit as st

from epidash.analyses.outbreak.simulation.comparison import LONGEST_NAME, MOST_OPTIONS, Option
from epidash.analyses.outbreak.simulation.scenario import (
    MOST_MEASURES,
    FasterIsolation,
    FewerContacts,
    Intervention,
    Vaccination,
)
from epidash.ui import state
from epidash.ui.amounts import amount, optional_amount, share_slider
from epidash.ui.display import paragraph

Options = tuple[Option, ...]
_KINDS: dict[type[Intervention], str] = {
    FewerContacts: "Fewer contacts",
    FasterIsolation: "Faster isolation",
    Vaccination: "Vaccination",
}
_SLIDERS = {
    "reduction": ("Contacts cut by", (0, 100, 1)),
    "shortening": ("Time infectious cut by", (0, 95, 1)),
    "rate": ("People vaccinated each day", (0.1, 20, 0.1)),
    "coverage": ("Coverage reached", (0, 100, 1)),
    "efficacy": ("Efficacy", (0, 100, 1)),
}
_OPEN = "open-option"


def options_form(options: Options) -> Callable[[], Options]:
    """Returns a function that gives the edited options, or raises what is wrong with them."""
    position = min(_open_position(), max(len(options) - 1, 0))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if options:
            # A name that was just typed has not reached the options yet.
            typed = (st.session_state.get(_name_key(k), o.name) for k, o in enumerate(options))
            names = [f"{k}. {name}" for k, name in enumerate(typed, 1)]
            chosen = st.selectbox("Option", names, position, key=state.widget_key("option", *names))
            _open(position := names.index(chosen))
        is_added = st.button("New", disabled=len(options) >= MOST_OPTIONS)
        is_deleted = st.button("Delete", disabled=not options)
    builders = [_option_form(options[position], position)] if options and not is_deleted else []

    def edited() -> Options:
        kept = (*options[:position], *(build() for build in builders), *options[position + 1 :])
        if not is_added:
            return kept
        taken = {option.name for option in kept}
        _open(len(kept))
        names = (f"Option {number}" for number in count(len(kept) + 1))
        return (*kept, Option(name=next(name for name in names if name not in taken)))

    return edited


def _open_position() -> int:
    position = state.project().settings.get(_OPEN)
    return position if isinstance(position, int) else 0


def _open(position: int) -> None:
    if position != _open_position():
        state.update(state.project().with_setting(_OPEN, position))


def _name_key(position: int) -> str:
    return state.widget_key("option name", position)


def _option_form(option: Option, position: int) -> Callable[[], Option]:
    name = st.text_input("Name", option.name, LONGEST_NAME, _name_key(position)).strip()
    measures = option.interventions
    builders = [_measure_form(m, "measure", position, index) for index, m in enumerate(measures)]
    start = min((measure.start for measure in measures), default=0)
    with st.container(horizontal=True, gap="xsmall"):
        builders += [
            partial(kind, start=start)
            for kind, label in _KINDS.items()
            if st.button(label, icon=":material/add:", disabled=len(measures) >= MOST_MEASURES)
        ]
    immunised = share_slider(
        "Immunised beforehand",
        option.immunised,
        (0, 100, 1),
        "option",
        position,
        help="Of those who would be susceptible, the share made immune before the first case.",
    )
    return lambda: Option(
        name=name or option.name,
        interventions=tuple(build() for build in builders if build),
        immunised=immunised,
    )


def _measure_form(measure: Intervention, *key: object) -> Callable[[], Intervention] | None:
    """None if the measure was just removed."""
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            paragraph(_KINDS[type(measure)], "title")
            is_removed = st.button("Remove", state.widget_key(*key), type="tertiary")
        fields = {
            field: share_slider(label, getattr(measure, field), limits, *key)
            for field, (label, limits) in _SLIDERS.items()
            if field in type(measure).model_fields
        }
        left, right = st.columns(2, gap="xsmall")
        with left:
            fields["start"] = amount("From day", measure.start, *key)
        with right:
            fields["end"] = optional_amount(
                "Until day", measure.end, int, *key, placeholder="No end"
            )
    return None if is_removed else partial(measure.replace, **fields)
