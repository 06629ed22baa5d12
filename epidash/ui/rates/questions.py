"""What the Rates form asks only when the data call for it."""

from typing import Any, NamedTuple

from epidash.analyses.rates.findings.topic import strata_for
from epidash.analyses.rates.spec import RateSpec
from epidash.core.errors import InputError
from epidash.ui import state, widgets


class _Question(NamedTuple):
    code: str
    about: tuple[str, ...]
    """An answer holds while these fields stay the same."""
    label: str
    options: dict[Any, str]
    unanswered: str = "Choose"


_QUESTIONS = {
    "repeats": _Question(
        "repeats",
        ("table", "population"),
        "Rows that repeat a population",
        {"once": "Are the same people: count once", "sum": "Add up"},
    ),
    "open_ended": _Question(
        "open_ended",
        ("table", "age"),
        "The highest age",
        {True: "Includes everyone older", False: "Is a band like the others"},
    ),
    "unmatched": _Question(
        "no_population",
        ("table",),
        "Cases with no population",
        {"leave_out": "Leave them out"},
        "Stop",
    ),
    "nearest_year": _Question(
        "no_year_population",
        ("table",),
        "Years with no population",
        {True: "Use the nearest year's", False: "Leave them out"},
    ),
    "without_cases": _Question(
        "without_cases",
        ("table",),
        "Groups with no case",
        {"leave_out": "Could not be cases: leave them out", "keep": "Were at risk: count them"},
    ),
    "part_years": _Question(
        "part_year",
        ("year",),
        "The rest of the year",
        {"covered": "Is not in the data: leave it out", "whole": "Had no cases: count it"},
    ),
    "blank_cases": _Question(
        "blank_cases", ("cases",), "A blank count", {"zero": "Means no cases"}, "Is not known"
    ),
}


def with_answers(spec: RateSpec, earlier: RateSpec | None) -> RateSpec:
    for field, question in _QUESTIONS.items():
        subject, default = [getattr(spec, name) for name in question.about], getattr(spec, field)
        is_same = earlier and subject == [getattr(earlier, name) for name in question.about]
        was = getattr(earlier, field) if is_same else default
        if was != default or question.code in _doubts(spec):
            key = state.widget_key(field, *subject)
            shown = None if was == default else was
            answer = widgets.choose_optional(
                question.label, question.options, shown, key, question.unanswered
            )
            spec = spec.replace(**{field: default if answer is None else answer})
    return spec


def _doubts(spec: RateSpec) -> set[str]:
    def find() -> set[str]:
        try:
            return {notice.code for notice in strata_for(state.bench(), spec).notices}
        except InputError as error:
            return {error.code}

    return state.bench().cached(("doubts about rates", spec), find)
