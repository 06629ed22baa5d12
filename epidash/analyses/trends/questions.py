"""What only the user can say about a series: the meaning of its repeats, gaps and short dates."""

from collections.abc import Sequence

from epidash.analyses.rates.doubts import DOUBTS
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.datasets.describe.questions import require_answered

POPULATION_DOUBTS = {
    "population_repeats": DOUBTS["repeats"],
    "population_periods": DOUBTS["periods"],
} | {field: DOUBTS[field] for field in ("open_ended", "unmatched", "nearest_year", "without_cases")}
ANSWERS: dict[str, dict[str | bool, str]] = {
    "repeats": {"sum": "Add them up", "mean": "Average them"},
    "uneven": {
        "complete_groups": "Use only the groups that have every date",
        "unknown": "Leave those dates out",
        "zero": "The absent rows had no cases",
    },
    "gaps": {"zero": "Nothing happened: count zero", "unknown": "Nothing is known: leave them out"},
    **{field: doubt.replies for field, doubt in POPULATION_DOUBTS.items()},
}
"""The words for each value of these fields of a TrendSpec."""


class SeriesQuestion(InputError):
    """Its `code` is the field of the TrendSpec that takes the answer."""


def possible_answers(field: str, is_count: bool) -> dict[str | bool, str]:
    """Counts are never averaged, and a measurement that was not taken is never zero."""
    impossible = "mean" if is_count else "zero"
    return {value: words for value, words in ANSWERS[field].items() if value != impossible}


def field_about_population(code: str) -> str | None:
    return next((field for field, doubt in POPULATION_DOUBTS.items() if doubt.code == code), None)


def require_answers(notices: Sequence[Notice]) -> None:
    """For pages and briefings. In Python, these questions are notices on the result."""
    require_answered(notices)
    for notice in notices:
        if notice.level == "question" and notice.code in ANSWERS:
            raise SeriesQuestion(notice.message, code=notice.code)
