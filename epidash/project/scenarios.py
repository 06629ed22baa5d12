"""The outbreak scenarios that are being compared."""

from epidash.notices import Record


class ScenarioSet(Record):
    """Every field has a default, so that a new project needs none."""
