"""Put next week's file through a project's steps, models and pinned results."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from epidash.analyses.rates.findings.selection import main_topic
from epidash.analyses.trends.findings.answer import TrendAnswer
from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.formats.opening import File
from epidash.datasets.steps.other_tables import QuestionInTable
from epidash.datasets.steps.step import Tables
from epidash.models.question.described import following_rows
from epidash.models.spec import ModelSpec
from epidash.present.workbench import Workbench
from epidash.project.briefing import refresh_pins
from epidash.project.preparation import Prepared
from epidash.project.record import Project, Study
from epidash.project.switching import in_order_of_use, studies, with_table_in_use

_OF_STEPS = ("near_keys", "correction")
_IF_UNKNOWN = " If a new value means unknown, first list it under Missing codes on the Data page."


class Replacement(NamedTuple):
    project: Project
    remarks: list[str]
    """What has changed or could not be run again, although the question still has its answer."""
    bench: Workbench
    """With all that was worked out on the way."""


class NewFile(NamedTuple):
    content: File
    name: str | None = None


def with_new_data(project: Project, file: File, name: str | None = None) -> Replacement:
    """Give the table in use a newer file."""
    return with_new_files(project, {project.name_in_use: NewFile(file, name)})


def with_new_files(project: Project, files: Mapping[str, NewFile]) -> Replacement:
    """Newer files by the names of their tables. A table's copies take its file too.

    An InputError names what no longer fits. An OpenQuestion says what a file leaves open about the
    table in use, and a QuestionInTable about another.
    """
    earlier = project.without_simulated_data()
    changed = _with_tables_replaced(earlier, files)
    data = changed.data
    bench = changed.workbench()
    remarks = [notice.message for notice in data.notices if notice.code in _OF_STEPS]
    if earlier.question is not None:
        try:
            question = following_rows(data, earlier.question, earlier.data.rows)
            bench.model(question)
        except InputError as error:
            advice = _IF_UNKNOWN if error.code == "not_binary" else ""
            raise error.after(f"The question no longer fits.{advice}") from None
        changed = changed.replace(question=question)
        remarks += _changed_levels(earlier.data, data, question)
    if earlier.trend is not None:
        try:
            TrendAnswer(trend=earlier.trend).answer(bench)
        except OpenQuestion:
            raise
        except InputError as error:
            remarks.append(f"The trend no longer fits. {error}")
            if earlier.question is None:
                raise InputError(remarks[-1], code=error.code, column=error.column) from None
    if (fault := _rates_error(earlier, bench)) and not _rates_error(earlier, earlier.workbench()):
        if isinstance(fault, OpenQuestion):
            raise fault
        remarks.append(f"The rates no longer fit. {fault}")
        if earlier.question is None and earlier.trend is None:
            raise InputError(remarks[-1], code=fault.code, column=fault.column)
    changed, failures = _refitted(changed, earlier.data.digest, bench)
    changed, stale = refresh_pins(changed, bench)
    return Replacement(changed, [*remarks, *failures, *stale], bench)


def _with_tables_replaced(project: Project, files: Mapping[str, NewFile]) -> Project:
    in_use, before, changed = project.name_in_use, studies(project), set[str]()
    for name in files:
        project.table(name)
    for name in in_order_of_use(project):
        study = before[name]
        twins = (files[other] for other in files if _same_file(before[other], study))
        file = files.get(name) or next(twins, None)
        if file is None and not study.preparation.tables_used & changed:
            continue
        opened = with_table_in_use(project, name)
        opened = opened.replace(briefing=opened.briefing.with_own_pins(study.data))
        try:
            project = opened.replace(**_prepared(study, file, opened.others)._asdict())
        except InputError as error:
            if isinstance(error, OpenQuestion) and name != in_use:
                raise QuestionInTable(name, error.question) from None
            if project.other_tables:
                error.after(f"In the table {quoted(name)}:")
            raise
        changed.add(name)
    return with_table_in_use(project, in_use) if project.other_tables else project


def _same_file(one: Study, other: Study) -> bool:
    return (one.source or one.data).digest == (other.source or other.data).digest


def _prepared(study: Study, file: NewFile | None, tables: Tables) -> Prepared:
    source, preparation = study.source or study.data, study.preparation
    if file is None:
        return Prepared(source, preparation.apply(source, tables), preparation)
    new = preparation.replay(file.content, file.name, tables)
    if preparation.reading is not None:
        return new
    # An example's labels belong to no step.
    return new._replace(data=replace(new.data, info={**source.info, **new.data.info}))


def _rates_error(project: Project, bench: Workbench) -> InputError | None:
    try:
        if project.rates is not None:
            main_topic(project.rates, project.boundaries).answer(bench)
    except InputError as error:
        return error
    return None


def _refitted(project: Project, digest: str, bench: Workbench) -> tuple[Project, list[str]]:
    """Each model of the earlier data keeps its name. One that fails keeps its earlier result."""
    failures = []
    for entry in project.history:
        if entry.model.data_digest == digest:
            try:
                project = project.with_refitted_model(entry.name, bench.model(entry.model.spec))
            except InputError as error:
                failures.append(f"{quoted(entry.name)} could not be fitted again. {error}")
    return project, failures


def _changed_levels(earlier: Dataset, data: Dataset, question: ModelSpec) -> list[str]:
    """A model takes any levels, so a new spelling would pass as a new group without a word."""
    remarks = []
    for column in question.columns:
        if column not in data.frame or column not in earlier.frame:
            continue
        was, now = earlier.frame[column], data.frame[column]
        was_category, is_category = was.dtype == "category", now.dtype == "category"
        if was_category != is_category:
            kind = "categories" if is_category else "numbers or dates"
            remarks.append(f"{quoted(column)} has changed its type, and now holds {kind}.")
        elif was_category and column not in (question.cluster, question.strata):
            remarks += (f"{quoted(column)} {change}." for change in _level_changes(was, now))
    return remarks


def _level_changes(was: pd.Series, now: pd.Series) -> Iterator[str]:
    old, new = (
        dict.fromkeys(map(quoted, values.cat.remove_unused_categories().cat.categories))
        for values in (was, now)
    )
    if gained := [level for level in new if level not in old]:
        yield f"has gained {listed(gained)}"
    if lost := [level for level in old if level not in new]:
        yield f"has lost {listed(lost)}"
    if new and list(new)[:1] != list(old)[:1]:
        yield f"now has {next(iter(new))} as its first level, so check the reference group"
