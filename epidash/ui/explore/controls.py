"""Controls that start from the question, and keep their value until the question changes."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from epidash.core.errors import InputError
from epidash.datasets.columns import ColumnKind, implied_event
from epidash.datasets.describe.kinds import are_codes
from epidash.datasets.describe.rows import CountRows, SurveyRows
from epidash.models.focus import Focus
from epidash.models.question.described import focus_as_described
from epidash.models.question.suggest import followed_time, outcome_kinds, suggest_family
from epidash.present.phrases import DESIGN_NAMES
from epidash.ui import state, widgets
from epidash.ui.binding import setting
from epidash.ui.fit.outcome_form import KIND_NAMES, good_event

T = TypeVar("T")


def keyed(*parts: object) -> dict[str, Any]:
    """The key has the starting value among its parts, so a change of question resets it."""
    return {"key": setting("explore", *parts)}


def column(view: str, label: str, among: list[str], start: str | None, **extra: Any) -> str | None:
    return widgets.choose_column(label, among, start, **keyed(view, label, start), **extra)


def needed_column(view: str, label: str, among: list[str], *starts: str | None) -> str:
    """Starts on the first of `starts` that is on offer, and else on the first column."""
    if not among:
        raise InputError(f"These data have no column to use as “{label}”.", code="unsupported")
    start = next((c for c in starts if c in among), among[0])
    labels = widgets.column_labels(state.project().data)
    return option(view, label, {c: labels[c] for c in among}, start)


def columns(
    view: str, label: str, among: list[str], start: Iterable[str], **extra: Any
) -> tuple[str, ...]:
    start = list(dict.fromkeys(start))
    return tuple(widgets.choose_columns(label, among, start, **keyed(view, label, start), **extra))


def option(view: str, label: str, options: Mapping[T, str], start: T | None = None) -> T:
    return widgets.choose(label, options, start, **keyed(view, label, start))


def usable(focus: Focus, *kinds: ColumnKind, besides: Iterable[str | None] = ()) -> list[str]:
    """Numbers and categories unless `kinds` are given, without those that count or weigh people."""
    rows = state.project().data.rows
    taken = [focus.frequency, focus.trials, *besides]
    taken += rows.columns if isinstance(rows, SurveyRows) else ()
    return widgets.columns_of(state.project().data, *kinds or ("number", "category"), besides=taken)


def groupings(focus: Focus, most: int, besides: Iterable[str | None] = ()) -> list[str]:
    """The columns with at most `most` values in their first rows."""
    bench = state.bench()

    def sizes() -> dict[str, int]:
        return {name: values.head(20_000).nunique() for name, values in bench.data.frame.items()}

    found = bench.cached("distinct values in the first rows", sizes)
    split = focus.outcome if focus.trials else None
    return [c for c in usable(focus, besides=besides) if found[c] <= most or c == split]


def focus_form() -> Focus:
    """The design, the outcome and the counted rows, which every view shares."""
    data, question = state.project().data, state.project().question
    was = Focus() if question is None else Focus.of(question)
    if question is None and isinstance(data.rows, CountRows):
        was = Focus(outcome=data.rows.cases)
    design = widgets.choose_optional(
        "Study design",
        DESIGN_NAMES,
        was.design,
        **keyed("design", was.design),
        placeholder="Choose",
    )
    among = usable(Focus())
    outcome = column("focus", "Outcome", among, was.outcome, placeholder="None")
    if outcome != was.outcome:
        # Without its events, a row of trials still stands for that many people.
        was = was.replace(event=None, event_is_good=False, outcome_is_count=False)
        time = followed_time(data, state.project().preparation.steps, outcome) if outcome else None
        was = was.replace(outcome=outcome, time=time, entry=None)
        was = was.replace(frequency=was.frequency or was.trials, trials=None)
    was = focus_as_described(data, was) if outcome else was
    focus = was.replace(design=design, **({} if outcome is None else _outcome_fields(outcome, was)))
    if outcome is not None and (focus.event or focus.trials):
        stated = dict(question or ())
        key = keyed("good", outcome, focus.event, was.event_is_good)
        focus = focus.replace(**good_event(data, outcome, focus.event, stated, **key))
    frequency = (
        was.frequency
        if data.rows
        else column(
            "focus",
            "Count of people",
            widgets.columns_of(data, "number", besides=[outcome, focus.time, focus.trials]),
            was.frequency,
            placeholder="None: a row is one person",
            help="For a table in which each row stands for several people.",
        )
    )
    focus = focus.replace(frequency=frequency, entry=was.entry if focus.time == was.time else None)
    if outcome is not None and state.project().question is None:
        kind: Any = "binary" if focus.event or focus.trials else outcome_kinds(data, outcome)[0]
        kind = "count" if focus.outcome_is_count else "continuous" if kind == "count" else kind
        state.keep_draft(focus.as_spec(suggest_family(kind, design, bool(focus.time)).family))
    return focus_as_described(data, focus.replace(categorical=_categories(focus)))


def _categories(focus: Focus) -> tuple[str, ...]:
    """Numbers that are described as categories, unless the question takes them as amounts."""
    data, question = state.project().data, state.project().question
    numeric = usable(focus, "number", besides=[focus.outcome, focus.time])
    amounts = set(question.predictors if question else ()) - set(focus.categorical)
    return tuple(
        c for c in numeric if c in focus.categorical or (are_codes(data, c) and c not in amounts)
    )


def _outcome_fields(outcome: str, was: Focus) -> dict[str, Any]:
    data, question = state.project().data, state.project().question
    possible = outcome_kinds(data, outcome)
    kinds: list[str] = [kind for kind in possible if kind not in ("ordinal", "nominal")]
    if "count" in possible:
        kinds.append("trials")
    kind = kinds[0] if kinds else "binary"
    if len(kinds) > 1:
        start = "trials" if was.trials else "count" if was.outcome_is_count else None
        if start is None and question is not None and question.outcome == outcome:
            start = "binary" if was.event or kind == "binary" else "continuous"
        if start is None and possible[0] in ("ordinal", "nominal"):
            start = "binary"  # Codes count nothing, and one of them is the event.
        kind = option(outcome, "The outcome is", {k: KIND_NAMES[k] for k in kinds}, start)
    fields: dict[str, Any] = {"event": None, "time": None, "trials": None}
    fields["outcome_is_count"] = kind == "count"
    numeric = widgets.columns_of(data, "number", besides=[outcome])
    if kind == "trials":
        return fields | {"trials": needed_column(outcome, "Out of", numeric, was.trials)}
    if kind == "continuous":
        return fields
    left, right = st.columns([2, 3]) if kind == "binary" else (None, st.container())
    if left is not None:
        levels = {level: level for level in widgets.levels_of(data, outcome)}
        event = was.event or implied_event(list(levels))
        with left:
            fields["event"] = widgets.choose_optional(
                "Event", levels, event, **keyed("event", outcome, event), placeholder="Choose"
            )
    with right:
        label = "Follow-up time" if kind == "binary" else "Person-time"
        fields["time"] = column(outcome, label, numeric, was.time, placeholder="Same for all")
    return fields
