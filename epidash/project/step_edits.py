"""Add, change and remove a step of the table in use."""

from dataclasses import replace

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows, VisitRows
from epidash.datasets.steps.person_time import PersonTime
from epidash.datasets.steps.spells import SplitAtExposure
from epidash.datasets.steps.step import Step
from epidash.datasets.steps.tidying import Rename
from epidash.project.data_edits import (
    prepared_again,
    with_dependants_updated,
    with_preparation,
    with_prepared_data,
)
from epidash.project.preparation import Preparation, StepError
from epidash.project.record import Project

_NAME_NO_COLUMN = {"family", "design", "event", "order", "competing", "correlation", "errors"}
_RATE_COLUMNS = ("cases", "place", "by", "year", "age")
_TREND_COLUMNS = ("time", "outcome", "control", "lags", "group", "age")


def with_step(project: Project, step: Step) -> Project:
    """Only the new step is run."""
    data, described = project.data, project.preparation.rows
    preparation = _ready_for(project.preparation, step)
    if isinstance(data.rows, SurveyRows):  # Its design is read from before any filter.
        project = following(project, step)
        steps = (*preparation.steps, step)
        return with_preparation(project, project.preparation.replace(steps=steps))
    if described:
        data = replace(data, rows=None)
    if isinstance(described, VisitRows) and described.stop and not preparation.rows:
        about = data.about(described.stop).model_copy(update={"entry": described.start})
        data = replace(data, info={**data.info, described.stop: about})
    project = following(project.replace(preparation=preparation), step)
    preparation = project.preparation.replace(steps=(*preparation.steps, step))
    data = preparation.with_rows(preparation.after_step(data, step, project.others))
    return with_dependants_updated(with_prepared_data(project, data, preparation))


def with_step_changed(project: Project, position: int, step: Step | None) -> Project:
    """None removes it. A later step that needs it as it was is named, and nothing changes."""
    old, undone = project.preparation.steps[position], project
    if isinstance(old, Rename):
        undone = following(project, Rename(column=old.name, name=old.column))
    undone = following(undone, step)
    steps: list[Step] = list(project.preparation.steps)
    steps[position : position + 1] = [step] if step else []
    preparation = undone.preparation.replace(steps=steps)
    if step is None and _changes_what_a_row_is(old):
        preparation = preparation.replace(rows=None)
    try:
        changed = prepared_again(undone, preparation)
    except StepError as error:
        if step is not None and error.number == position + 1:
            raise error.cause from None
        raise InputError(
            f"Step {error.number + (step is None)} needs step {position + 1} as it is: "
            f"{error.step.describe(quoted)} Change or remove that one first. {error.cause}",
            code="needed",
        ) from None
    gone = project.data.frame.columns.difference(changed.data.frame.columns)
    if (
        any(n.code == "absent" for n in changed.data.notices)
        and gone.isin(preparation.columns).any()
    ):
        columns = {c: about for c, about in preparation.columns.items() if c not in gone}
        changed = prepared_again(undone, preparation.replace(columns=columns))
    return with_dependants_updated(changed)


def without_step(project: Project, position: int) -> Project:
    return with_step_changed(project, position, None)


def data_before(project: Project, position: int) -> Dataset:
    """What the step at this position is given."""
    preparation = project.preparation
    earlier = preparation.replace(steps=preparation.steps[:position], rows=None)
    return earlier.apply(project.source or project.data, project.others)


def _changes_what_a_row_is(step: Step) -> bool:
    return step.remakes_rows and not step.tables_used


def _ready_for(preparation: Preparation, step: Step) -> Preparation:
    """What a row is describes the last step's rows, so a step that remakes them takes it away."""
    rows = preparation.rows
    if rows is None or not _changes_what_a_row_is(step):
        return preparation
    lost = [getattr(rows, role, None) for role in ("cluster", "matched_set", "people")]
    lost = lost if isinstance(step, SplitAtExposure | PersonTime) else []
    if column := rows.weight if isinstance(rows, SurveyRows) else next(filter(None, lost), None):
        raise InputError(
            f"This step makes new rows, which cannot allow for {quoted(column)} as these do. To "
            "go on without it, first say under “One row is” that a row is simply a person."
        )
    if isinstance(rows, VisitRows) and rows.stop:
        preparation = preparation.with_description(rows.stop, entry=rows.start)
    return preparation.replace(rows=None)


def _with_population(fields: tuple[str, ...], table: str | None) -> tuple[str, ...]:
    return (*fields, "matches" if table else "population")


def following(project: Project, step: Step | None) -> Project:
    """The question, the trend and what a row is follow a column that is renamed."""
    if not isinstance(step, Rename):
        return project
    question, trend, rows = project.question, project.trend, project.preparation.rows
    if question is not None:
        fields = type(question).model_fields.keys() - _NAME_NO_COLUMN
        fields |= step.competing_field(project.data, question.outcome, question.competing)
        question = step.followed(question, fields)
    roles, rates = step.followed(project.roles), project.rates
    return project.replace(
        question=question,
        trend=trend and step.followed(trend, _with_population(_TREND_COLUMNS, trend.table)),
        rates=rates and step.followed(rates, _with_population(_RATE_COLUMNS, rates.table)),
        roles=roles,
        preparation=project.preparation.replace(rows=rows and step.followed(rows)),
    )
