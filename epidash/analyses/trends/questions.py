"""What only the user can say about a series: the meaning of its repeats, gaps and short dates."""

from epidash.core.errors import InputError

ANSWERS: dict[str, dict[str | bool, str]] = {
    "open_ended": {True: "It takes in everyone older", False: "Older people are left out"},
    "repeats": {"sum": "Add them up", "mean": "Average them"},
    "uneven": {
        "complete_groups": "Use only the groups that have every date",
        "unknown": "Leave those dates out",
        "zero": "The absent rows had no cases",
    },
    "gaps": {"zero": "Nothing happened: count zero", "unknown": "Nothing is known: leave them out"},
    "population_repeats": {"once": "The same people: count once", "sum": "They add up"},
    "unmatched": {"leave_out": "Leave those cases out"},
    "nearest_year": {True: "Use the nearest year's population", False: "Leave those years out"},
    "without_cases": {"leave_out": "They could not be cases", "keep": "They were at risk too"},
}
"""The words for each value of these fields of a TrendSpec."""


class SeriesQuestion(InputError):
    """Its `code` is the field of the TrendSpec that takes the answer."""


def possible_answers(field: str, is_count: bool) -> dict[str | bool, str]:
    """Counts are never averaged, and a measurement that was not taken is never zero."""
    impossible = "mean" if is_count else "zero"
    return {value: words for value, words in ANSWERS[field].items() if value != impossible}
