"""What the user says each covariate is: confounder, mediator or consequence."""

from epidash.notices import Record


class CausalRoles(Record):
    """Every field has a default, so that a new project needs none."""
