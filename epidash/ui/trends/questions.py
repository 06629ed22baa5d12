"""Cards that ask what a series' repeats and gaps mean, and boxes to change those answers."""

from typing import Any

from epidash.analyses.trends.questions import POPULATION_DOUBTS, SeriesQuestion, possible_answers
from epidash.analyses.trends.series import TrendSpec
from epidash.ui import state, widgets
from epidash.ui.rates.question_card import question_card

_LABELS = {
    "repeats": "Rows in the same period",
    "uneven": "Dates with fewer rows",
    "gaps": "Periods with no rows",
    **{field: doubt.label for field, doubt in POPULATION_DOUBTS.items()},
}


def ask_about_series(question: SeriesQuestion, spec: TrendSpec) -> None:
    replies = possible_answers(question.code, spec.kind == "count")
    question_card(str(question), "trend", question.code, replies)


def given_answers(was: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """A box for each answer that was given, so that it can be changed."""
    answers = {}
    for field, label in _LABELS.items():
        options = possible_answers(field, fields.get("kind", "count") == "count")
        if was.get(field) in options:
            key = state.widget_key(field, fields["time"], fields["outcome"])
            answers[field] = widgets.choose_optional(
                label, options, was[field], key, "Ask me again"
            )
    return answers
