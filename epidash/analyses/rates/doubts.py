"""What only the user can say about the cases and their population."""

from typing import Any, NamedTuple


class Doubt(NamedTuple):
    code: str
    """Of the error or notice that raises it."""
    about: tuple[str, ...]
    """An answer holds while these fields stay the same."""
    label: str
    replies: dict[Any, str]


DOUBTS = {
    "repeats": Doubt(
        "repeats",
        ("table", "population"),
        "Rows that repeat a population",
        {"once": "They are the same people: count once", "sum": "They add up"},
    ),
    "periods": Doubt(
        "summed_periods",
        ("table", "population"),
        "A population for each week or month",
        {"mean": "The same people: take the average", "sum": "It adds up"},
    ),
    "open_ended": Doubt(
        "open_ended",
        ("table", "age"),
        "The highest age",
        {True: "It takes in everyone older", False: "It is a band like the others"},
    ),
    "unmatched": Doubt(
        "no_population", ("table",), "Cases with no population", {"leave_out": "Leave them out"}
    ),
    "nearest_year": Doubt(
        "no_year_population",
        ("table",),
        "Years with no population",
        {True: "Use the nearest year's population", False: "Leave those years out"},
    ),
    "without_cases": Doubt(
        "without_cases",
        ("table",),
        "Groups with no case",
        {"leave_out": "Leave them out of the population", "keep": "Count them: they were at risk"},
    ),
    "absent_rows": Doubt(
        "absent_rows",
        ("table", "population"),
        "Groups with no row",
        {"zero": "They had no cases: count their people", "nobody": "Nobody was at risk there"},
    ),
    "part_years": Doubt(
        "part_year",
        ("year",),
        "The rest of the year",
        {"covered": "It is not in the data", "whole": "It had no cases"},
    ),
    "blank_cases": Doubt("blank_cases", ("cases",), "A blank count", {"zero": "It means no cases"}),
}
"""By the field of a RateSpec that takes the answer."""


def field_for(code: str) -> str | None:
    return next((field for field, doubt in DOUBTS.items() if doubt.code == code), None)
