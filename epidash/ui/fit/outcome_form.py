"""The part of the question form that says what kind of thing the outcome is."""

from typing import Any

import streamlit as st

from epidash.core.errors import InputError
from epidash.datasets.columns import find_level, implied_event, is_yes, is_yes_no
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import CountRows
from epidash.models.families.registry import family_named
from epidash.models.question.described import described_roles, is_common
from epidash.models.question.suggest import followed_time, outcome_kinds, sounds_good
from epidash.models.sample.ordering import evident_order
from epidash.models.sample.outcomes import OutcomeKind
from epidash.models.spec import ModelSpec
from epidash.ui import state, widgets
from epidash.ui.state import widget_key

Fields = dict[str, Any]

FROM_DESCRIPTION = "This follows from what one row is, which the Data page can change."
KIND_NAMES = {
    "binary": "Yes or no",
    "count": "A count of events",
    "continuous": "A measurement",
    "ordinal": "Levels in an order",
    "nominal": "Levels with no order",
    "trials": "Events out of a number of people",
}


def outcome_fields(data: Dataset, outcome: str, question: Fields) -> tuple[OutcomeKind, Fields]:
    """`question` is the current one. Its time carries over to an outcome with none of its own."""
    was = question if question.get("outcome") == outcome else {}
    possible = outcome_kinds(data, outcome)
    if not was and (time := followed_time(data, state.project().preparation.steps, outcome)):
        question = question | {"time": time}
    before, rows = stated_kind(data, was), data.rows
    if not was and isinstance(rows, CountRows) and outcome == rows.cases and rows.population:
        before = "trials" if is_common(data, rows) and not rows.person_time else None
    options = [*possible, *(["trials"] if "count" in possible else []), *filter(None, [before])]
    names = {option: KIND_NAMES[option] for option in options}
    kind: Any = options[0]
    if len(names) > 1:
        kind = widgets.choose("The outcome is", names, before, widget_key("kind", outcome))
    numeric = widgets.columns_of(data, "number", besides=[outcome])

    def column(label: str, role: str, placeholder: str, help_text: str) -> Fields:
        key, start = (
            widget_key(role, outcome, kind),
            (question if role == "time" else was).get(role),
        )
        described = _described(data, outcome, kind).get(role)
        is_fixed = described is not None and start in (None, described)
        return {
            role: widgets.choose_column(
                label,
                numeric,
                start or described,
                key,
                placeholder="Choose" if is_fixed else placeholder,
                help=FROM_DESCRIPTION if is_fixed else help_text,
            )
        }

    match kind:
        case "trials":
            fields = column(
                "Out of", "trials", "Choose a column", "The number of people in each row."
            )
            if fields["trials"] is None:
                raise InputError(
                    "Choose the column that the events are out of.", code="no_question"
                )
            return "binary", fields | good_event(data, outcome, None, was)
        case "count":
            why = "Without it, a group that was watched for longer seems to be at higher risk."
            return kind, column("Is there person-time?", "time", "No: equal for every row", why)
        case "ordinal":
            return kind, {"order": _order(data, outcome, was.get("order", ()))}
        case "binary":
            left, right = st.columns([2, 3])
            with left:
                fields = {"event": _event(data, outcome, was)}
            with right:
                why = "Time to the event or to the end of follow-up. It gives a survival model."
                fields |= column("Follow-up time", "time", "Same for all", why)
            return kind, fields | good_event(data, outcome, fields["event"], was)
    return kind, {}


def _described(data: Dataset, outcome: str, kind: str) -> dict[str, str]:
    family = {"trials": "logistic", "count": "poisson"}.get(kind, "cox")
    return described_roles(data, ModelSpec(family=family, outcome=outcome))


def good_event(data: Dataset, outcome: str, event: str | None, was: Fields, **key: Any) -> Fields:
    def named(level: str | None) -> str | None:
        return None if level is None or is_yes(level) else level

    is_stated = was.get("outcome") == outcome and named(was["event"]) == named(event)
    is_stated = is_stated and stated_kind(data, was) in ("binary", "trials")
    is_good = widgets.control(
        st.checkbox,
        "The event is a good thing",
        was["event_is_good"] if is_stated else sounds_good(data, outcome, event),
        help="Such as a cure. Results then speak of a chance and not of a risk.",
        **key or {"key": widget_key("good", outcome, event)},
    )
    return {"event_is_good": is_good}


def stated_kind(data: Dataset, question: Fields) -> str | None:
    """The answer to "The outcome is" that goes with a question."""
    if not question:
        return None
    kind = family_named(question["family"]).outcome
    is_text = question["outcome"] in widgets.columns_of(data, "category")
    is_timed_event = question["time"] and outcome_kinds(data, question["outcome"])[0] == "binary"
    if kind == "survival" or (kind == "count" and (question["event"] or is_text or is_timed_event)):
        return "binary"
    return "trials" if question["trials"] else kind


def _event(data: Dataset, outcome: str, was: Fields) -> str | None:
    levels, before = widgets.levels_of(data, outcome), was.get("event")
    start = find_level(before, levels) if before else implied_event(levels)
    options, key = {level: level for level in levels}, widget_key("event", outcome)
    event = widgets.choose_optional("Event", options, start, key, placeholder="Choose")
    is_unchanged = was and event is not None and event == start and (before or is_yes_no(levels))
    return before if is_unchanged else event


def _order(data: Dataset, outcome: str, before: tuple[str, ...]) -> tuple[str, ...]:
    """Empty while the column's own order stands."""
    levels = widgets.levels_of(data, outcome)
    evident = state.bench().cached(("order", outcome), lambda: evident_order(data.column(outcome)))
    stated = (find_level(level, levels) for level in before or evident or ())
    start = list(dict.fromkeys(filter(None, stated)))
    order = st.multiselect(
        "Levels, lowest first",
        levels,
        start,
        key=widget_key("order", outcome),
        placeholder="Pick them in order",
        help="To change the order, clear the box and pick the levels again.",
        wrap=True,
    )
    if not order or (order != start and len(order) < len(levels)):
        raise InputError(
            "Pick every level of the outcome, from the lowest to the highest.", code="no_question"
        )
    return before if order == start else tuple(order)
