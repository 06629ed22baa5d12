"""Change a project's data by changing how they are read and prepared."""

from itertools import groupby

from pydantic import ValidationError

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import as_levels, find_level
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.formats.opening import File
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.table import interpret, read_cells
from epidash.datasets.steps.editing import Recode
from epidash.models.question.described import following_rows
from epidash.models.spec import ModelSpec
from epidash.project.preparation import Preparation, Prepared
from epidash.project.record import Project
from epidash.project.switching import in_order_of_use, with_table_in_use


def with_file(project: Project, prepared: Prepared) -> Project:
    """The question stays wherever its columns do."""
    changed = project.with_data(prepared.data)
    return changed.replace(source=prepared.source, preparation=prepared.preparation)


def _same_study(project: Project, prepared: Prepared) -> Project:
    data = prepared.data
    trend = project.trend and project.trend.within(data.frame.columns)
    kept = project.question and _on_columns(project.question, data)
    changed = with_file(project.replace(question=kept), prepared)
    return changed.replace(
        question=changed.question and following_rows(data, changed.question, project.data.rows),
        roles=project.roles,
        trend=trend,
        rates=project.rates and project.rates.within(data.frame.columns),
        settings=project.settings,
        parked={c: own for c, own in project.parked.items() if _is_same(project.data, data, c)},
    )


def _on_columns(spec: ModelSpec, data: Dataset) -> ModelSpec:
    """Without the predictors that have gone. Any other column's loss ends the question."""
    exposure = spec.exposure if spec.exposure in data.frame else None
    covariates = [column for column in spec.covariates if column in data.frame]
    return spec.replace(exposure=exposure).adjusted_for(covariates)


def _is_same(old: Dataset, new: Dataset, column: str) -> bool:
    """Whether its type and its levels are as they were."""
    is_in_both = column in old.frame and column in new.frame
    return is_in_both and old.frame[column].dtype == new.frame[column].dtype


def with_preparation(project: Project, preparation: Preparation) -> Project:
    return with_dependants_updated(prepared_again(project, preparation))


def prepared_again(project: Project, preparation: Preparation) -> Project:
    """The table in use alone."""
    data = preparation.apply(project.source or project.data, project.others)
    return with_prepared_data(project, data, preparation)


def with_prepared_data(project: Project, data: Dataset, preparation: Preparation) -> Project:
    prepared = Prepared(project.source or project.data, data, preparation)
    return _with_levels_followed(project, _same_study(project, prepared))


def with_dependants_updated(project: Project) -> Project:
    """Prepare again every table that draws on the one in use, or say which no longer fits."""
    in_use = project.name_in_use
    if project.set_aside or not project.other_tables:
        return project
    changed = {in_use}
    for name in in_order_of_use(project):
        opened = with_table_in_use(project, name)
        if opened.preparation.tables_used & changed:
            try:
                project = prepared_again(opened, opened.preparation)
            except InputError as error:
                context = f"The table {quoted(name)} draws on {quoted(in_use)}."
                raise error.after(context) from None
            changed.add(name)
    return with_table_in_use(project, in_use)


def with_reading(project: Project, reading: ReadOptions) -> Project:
    return with_preparation(project, project.preparation.replace(reading=reading))


def with_saved_steps(project: Project, saved: bytes) -> Project:
    """From the JSON of a Preparation. The layout of the file that is open stays as it is."""
    try:
        preparation = Preparation.model_validate_json(saved)
    except ValidationError:
        raise InputError("This is not a file of steps saved by epidash.") from None
    own = project.preparation.reading
    reading = own and preparation.reading and preparation.reading.replace(**own.layout)
    return with_preparation(
        project,
        preparation.replace(
            reading=reading or own, week=project.preparation.week, origin=project.preparation.origin
        ),
    )


def require_same_file(project: Project, file: File, name: str) -> None:
    """A project keeps a table's cells and not its file, whose other sheets may be private."""
    source, reading = project.source or project.data, project.preparation.reading or ReadOptions()
    given = read_cells(file, name, reading)
    if given.digest != source.digest and not _are_read_alike(given, source, reading):
        raise InputError(
            f"{quoted(name)} does not hold the table that is open. Choose the file that it came "
            "from, or open this one as new data."
        )


def _are_read_alike(one: Dataset, other: Dataset, reading: ReadOptions) -> bool:
    """An earlier release may have stored the same cells in another way."""
    is_alike = one.frame.columns.equals(other.frame.columns)
    return is_alike and interpret(one, reading).digest == interpret(other, reading).digest


def with_layout(project: Project, file: File, name: str, reading: ReadOptions) -> Project:
    """The same file split up another way. Answers about columns that have gone are forgotten."""
    source = read_cells(file, name, reading)
    answers = {column: own for column, own in reading.columns.items() if column in source.frame}
    preparation = project.preparation.replace(reading=reading.replace(columns=answers))
    prepared = Prepared(source, preparation.apply(source, project.others), preparation)
    return with_dependants_updated(_same_study(project, prepared))


def _named_levels(question: ModelSpec) -> dict[str, str]:
    named = {c: level for c, level in question.reference.items() if c in question.columns}
    return named | ({question.outcome: question.event} if question.event else {})


def _with_levels_followed(before: Project, after: Project) -> Project:
    """When a recoding comes or goes, the events, the references and the order keep their meaning.

    Otherwise the Fit page would fall back on another level, and could turn the answer round.
    """
    if (question := after.question) is None:
        return after
    old, new = (
        [
            step
            for step in project.preparation.single_steps
            if isinstance(step, Recode) and not step.into
        ]
        for project in (before, after)
    )

    def followed(column: str, level: str) -> str | None:
        for step in reversed([s for s in old if s.column == column and s not in new]):
            level = next((was for was, now in step.levels if now == level), level)
        for step in (s for s in new if s.column == column and s not in old):
            level = dict(step.levels).get(level, step.others) or level
        return find_level(level, list(as_levels(after.data.frame[column]).categories)) and level

    for column, named in _named_levels(question).items():
        if (level := followed(column, named)) is None:
            continue
        if column == question.outcome and question.event:
            question = question.replace(event=level)
        else:
            question = question.replace(reference=question.reference | {column: level})
    if question.competing:
        causes = (followed(question.outcome, cause) or cause for cause in question.competing)
        rivals = [cause for cause in dict.fromkeys(causes) if cause != question.event]
        question = question.replace(competing=rivals)
    if question.order:
        levels = filter(None, (followed(question.outcome, level) for level in question.order))
        # Levels that were merged across a gap come twice, so the model asks for their order.
        question = question.replace(order=tuple(level for level, _ in groupby(levels)))
    return after.replace(question=question)
