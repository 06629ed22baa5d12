"""Add, copy, rename and remove a project's tables, and set the kind of week for them all."""

from dataclasses import replace
from itertools import count

import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset, Week, as_dataset
from epidash.datasets.steps.step import Step
from epidash.datasets.steps.tidying import Rename
from epidash.project.data_edits import prepared_again, with_dependants_updated
from epidash.project.preparation import Preparation
from epidash.project.record import Project, Table, name_for_table
from epidash.project.step_edits import following
from epidash.project.switching import in_order_of_use, studies, with_table_in_use

MOST_TABLES = 60
_LONGEST_NAME = 80


def with_table(
    project: Project,
    source: Dataset | pd.DataFrame,
    name: str | None = None,
    preparation: Preparation | None = None,
) -> Project:
    """Add a table to a project. The table in use stays in use.

    Parameters
    ----------
    project, source
        The Project, and the new table.
    name, preparation
        What steps call it, by default its own name; and the Preparation to run on it. A name that
        is taken gets a number.

    Examples
    --------
    >>> project = ed.with_table(project, ed.read_table("deaths.csv"))
    >>> project.table("deaths")
    """
    if len(project.tables) >= MOST_TABLES:
        raise InputError(f"A project holds at most {MOST_TABLES} tables. Remove one first.")
    source, week = as_dataset(source), (project.set_aside or project).preparation.week
    preparation = (preparation or Preparation()).replace(week=week)
    name = _free_name(project, _tidy(name or name_for_table(source.name)) or "Table")
    data = preparation.apply(source, project.tables)
    table = Table(name=name, data=data, source=source, preparation=preparation)
    others = sorted((*project.other_tables, table), key=lambda table: table.name)
    return project.replace(table_name=project.name_in_use, other_tables=tuple(others))


def with_copy(project: Project) -> Project:
    """Put a copy of the table in use, so that it can be summarised while its rows stay."""
    project = project.without_simulated_data()
    name, source = _free_name(project, project.name_in_use), project.source or project.data
    copied = with_table(project, replace(source, name=name), name, project.preparation)
    return with_table_in_use(copied, name)


def with_table_name(project: Project, name: str) -> Project:
    """Rename the table in use. The steps that name it follow."""
    project, name = project.without_simulated_data(), _tidy(name)
    old = project.name_in_use
    if not name:
        raise InputError("A table needs a name.")
    if name in project.others:
        raise InputError(f"Another table is already called {quoted(name)}.")

    def followed(step: Step) -> Step:
        if old not in step.tables_used:
            return step
        names = [name if table == old else table for table in step.tables_used]
        return step.replace(**{"table": names[0]} if hasattr(step, "table") else {"tables": names})

    project = project.replace(table_name=name)
    # Their columns and levels may be called after it.
    for table in [t.name for t in project.other_tables if old in t.preparation.tables_used]:
        opened = with_table_in_use(project, table)
        steps = [followed(step) for step in opened.preparation.steps]
        project = opened.replace(preparation=opened.preparation.replace(steps=steps))
    for other in project.other_tables:
        for field, spec in (("rates", other.rates), ("trend", other.trend)):
            if spec and spec.table == old:
                opened = with_table_in_use(project, other.name)
                project = opened.replace(**{field: spec.replace(table=name)})
    updated = with_dependants_updated(with_table_in_use(project, name))
    for other in updated.other_tables:
        before, after = (with_table_in_use(each, other.name) for each in (project, updated))
        for was, now in zip(before.data.frame, after.data.frame, strict=False):
            before = following(before, Rename(column=was, name=now) if was != now else None)
        asked = ("question", "trend", "rates", "roles")
        updated = after.replace(**{field: getattr(before, field) for field in asked})
    return with_table_in_use(updated, name)


def without_table(project: Project) -> Project:
    """Remove the table in use, unless a step needs it."""
    project = project.without_simulated_data()
    name = project.name_in_use
    if not project.other_tables:
        raise InputError("A project needs a table. Delete the project on the Projects page.")
    for table in project.other_tables:
        for page, spec in (("Rates", table.rates), ("Trends", table.trend)):
            if spec and spec.table == name:
                raise InputError(
                    f"The rates of {quoted(table.name)} take their population from this table. "
                    f"Choose another on the {page} page first."
                )
        for number, step in enumerate(table.preparation.steps, 1):
            if name in step.tables_used:
                raise InputError(
                    f"Step {number} of {quoted(table.name)} needs this table: "
                    f"{step.describe(quoted)} Remove that step first."
                )
    moved = with_table_in_use(project, project.other_tables[0].name)
    return moved.replace(other_tables=tuple(t for t in moved.other_tables if t.name != name))


def with_week(project: Project, week: Week) -> Project:
    project = project.without_simulated_data()
    in_use = project.name_in_use
    for name in in_order_of_use(project):
        opened = with_table_in_use(project, name)
        project = prepared_again(opened, opened.preparation.replace(week=week))
    return with_table_in_use(project, in_use)


def _tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def _free_name(project: Project, name: str) -> str:
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in studies(project))
