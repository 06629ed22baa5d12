"""What the author has chosen and written for the briefing."""

from epidash.notices import Record


class Briefing(Record):
    """Every field has a default, so that a new project needs none."""
