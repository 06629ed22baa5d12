"""How the file was read, and the steps applied to it."""

from epidash.notices import Record


class Preparation(Record):
    """Every field has a default, so that a new project needs none."""
