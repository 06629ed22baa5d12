"""What the findings of the Explore page share: their request, and some ways of writing."""

import math

from epidash.analysis.explore.people import Focus
from epidash.present import numbers
from epidash.present.finding import Topic


class FocusTopic(Topic):
    focus: Focus = Focus()

    @property
    def who(self) -> str:
        """A row that holds a count of events need not be a person."""
        return "rows" if self.focus.outcome_is_count else "people"


def share_text(share: float) -> str:
    """To one decimal, but never 0% or 100% unless it is so."""
    if math.isnan(share):
        return "–"
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def to_spread(spread: float, *values: float) -> list[str]:
    """With as many decimals as show two figures of the spread."""
    if not 1e-6 < spread < 1e9:
        return [numbers.number(value) for value in values]
    decimals = max(int(spread < 100), 1 - math.floor(math.log10(spread)))
    return [f"{value:z,.{decimals}f}".replace("-", "−") for value in values]
