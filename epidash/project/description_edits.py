"""Show a project's description of its columns, and change it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import as_levels, column_kind, find_level
from epidash.datasets.describe import codebook
from epidash.datasets.describe.codebook import Changes, Levels
from epidash.datasets.describe.guess import guess_rows
from epidash.datasets.describe.kinds import KIND_NAMES, kind_of
from epidash.datasets.describe.rows import CountRows, PersonRows, Rows, VisitRows
from epidash.datasets.level_order import in_natural_order
from epidash.datasets.steps.editing import Label, OrderLevels, Recode, SetMissing, SetType
from epidash.datasets.steps.step import Step
from epidash.datasets.steps.tidying import EditText
from epidash.datasets.wording import some
from epidash.models.families.registry import family_named
from epidash.models.spec import ModelSpec
from epidash.project.data_edits import with_preparation
from epidash.project.preparation import Preparation
from epidash.project.record import Project
from epidash.project.renamed_levels import steps_after_renaming
from epidash.project.step_edits import with_step

MOST_LISTED = 60
_KINDS = {name: kind for kind, name in KIND_NAMES.items()}


def column_sheet(project: Project) -> pd.DataFrame:
    """A row of text for each column, under the fields of `codebook.HEADINGS`."""
    data, rows = project.data, []
    for column in data.frame:
        levels, about = levels_of(project, column), data.about(column)
        rows.append(
            {
                "column": column,
                "label": about.label,
                "unit": about.unit,
                "kind": "" if data.question_about(column) else KIND_NAMES[kind_of(data, column)],
                "missing": " | ".join(_missing(project.preparation, column)),
                "levels": codebook.levels_text(levels),
                "reference": about.reference or (levels[0][1] if levels else ""),
            }
        )
    return pd.DataFrame(rows)


def current_rows(project: Project) -> Rows:
    """As described; or as the question takes them; or else the guess."""
    data, spec = project.data, project.question
    guessed = data.rows or guess_rows(data)
    if data.rows or spec is None:
        return guessed
    family = family_named(spec.family)
    if family.matched or (spec.cluster and not isinstance(guessed, VisitRows)):
        return PersonRows(matched_set=spec.strata if family.matched else None, cluster=spec.cluster)
    if spec.trials:
        return CountRows(cases=spec.outcome, population=spec.trials)
    return CountRows(people=spec.frequency) if spec.frequency else guessed


def other_answers(project: Project) -> Iterator[tuple[str, Preparation]]:
    """The answers that show nowhere else, each with the preparation that takes it back."""
    preparation = project.preparation
    for column, about in preparation.columns.items():
        name, rivals = quoted(project.data.label(column)), some(about.competing or ())
        midnight = "midnight" if about.midnight == "real" else "no time"
        said = {
            "ordinary": f"{name} is an ordinary column: no id, weight, set or time at risk.",
            "competing": f"{rivals or 'Nothing'} can rule out the event in {name}.",
            "entry": f"Follow-up until {name} begins at {quoted(about.entry)}.",
            "blank": f"A blank in {name} means {quoted(about.blank)}.",
            "midnight": f"In {name}, 00:00 is {midnight}.",
        }
        for field, text in said.items():
            if getattr(about, field) is not None:
                yield text, preparation.with_description(column, **{field: None})


def levels_of(project: Project, column: str) -> Levels:
    """Each level's value in the file, and its name. Empty unless they are few enough to list."""
    data = project.data
    if data.question_about(column) or kind_of(data, column) != "category":
        return ()
    names = list(as_levels(data.frame[column]).categories[: MOST_LISTED + 1])
    if len(names) > MOST_LISTED:
        return ()
    stated = () if _is_recoded(project, column) else project.preparation.of(column).levels
    coded = stated or data.about(column).value_labels
    return tuple(
        (code, name)
        for name in names
        for code in [code for code, given in coded if given == name] or [name]
    )


def edits_of(project: Project, column: str, cells: dict[str, str]) -> dict[str, Any]:
    """What was typed in a row of the `column_sheet`, as fields of a ColumnDescription."""
    known = levels_of(project, column)
    edits: dict[str, Any] = {field: text.strip() for field, text in cells.items()}
    if "kind" in edits:
        edits["kind"] = _KINDS.get(edits["kind"])
    if "missing" in edits:
        edits["missing"] = codebook.parse_codes(edits["missing"])
    if "reference" in edits:
        edits["reference"] = edits["reference"] or None
    if "levels" in edits:
        edits["levels"] = codebook.parse_levels(edits["levels"], known)
        codes = [code for code, _ in known]
        if unknown := [c for c, _ in edits["levels"] if known and not find_level(c, codes)]:
            raise InputError(
                f"{quoted(column)} has no level {some(unknown)}. To rename one, write its value, "
                f"an equals sign and the new name: {codes[0]} = New name.",
                column=column,
            )
        if listed := dict(edits["levels"]):  # A level that was not typed keeps its name.
            edits["levels"] += tuple(pair for pair in known if pair[0] not in listed)
        # Naming the codes in their own order says nothing of which should come first.
        typed = [code for code, _ in edits["levels"]]
        is_renamed = set(edits["levels"]) != set(known)
        if is_renamed and typed in (codes, in_natural_order(typed)):
            edits["levels"] = codebook.with_unexposed_first(edits["levels"])
    return edits


def with_descriptions(project: Project, changes: Changes) -> Project:
    """Steps and the question follow any level that is renamed."""
    preparation, question, later = project.preparation, project.question, []
    for column, fields in changes.items():
        fields, before = dict(fields), levels_of(project, column)
        if _is_recoded(project, column):
            later += _as_steps(column, fields, before)
        elif "levels" in fields:
            # A level that a filter has taken away keeps its name, which that filter uses.
            hidden = [p for p in preparation.of(column).levels if p[0] not in dict(before)]
            given = dict(fields["levels"])
            fields["levels"] = (*fields["levels"], *(p for p in hidden if p[0] not in given))
            own = dict(project.data.about(column).value_labels)
            names = {n: given.get(c, given.get(n, own.get(c, c))) for c, n in before}
            # Where two names change places, "Yes" still means yes.
            names = {old: old if old in names.values() else new for old, new in names.items()}
            steps = steps_after_renaming(preparation.steps, column, names)
            preparation = preparation.replace(steps=steps)
            question = question and _renamed_in(question, column, names)
            if reference := project.data.about(column).reference:
                fields.setdefault("reference", names.get(reference, reference))
            if causes := project.data.about(column).competing:
                fields.setdefault("competing", [names.get(cause, cause) for cause in causes])
            if given and column_kind(project.data.frame[column]) == "number":
                fields.setdefault("kind", "category")
        if question and ("reference" in fields or fields.get("kind") == "amount"):
            question = question.replace(reference=_without(question.reference, column))
        if question and fields.get("kind") in ("amount", "running_total"):
            question = question.replace(categorical=set(question.categorical) - {column})
        if question and fields.get("kind") == "category":
            question = question.replace(shapes=_without(question.shapes, column))
        preparation = _with_description(project, preparation, column, fields)
    changed = with_preparation(project.replace(question=question), preparation)
    for step in later:
        changed = with_step(changed, step)
    for column in (column for column, fields in changes.items() if fields.get("reference")):
        _require_reference(changed, column)
    return changed


def _without(by_column: dict[str, Any], column: str) -> dict[str, Any]:
    return {name: value for name, value in by_column.items() if name != column}


def _with_description(
    project: Project, preparation: Preparation, column: str, fields: dict[str, Any]
) -> Preparation:
    """What is said here takes the place of what a step or an earlier answer said."""
    about = project.data.about(column)
    if fields.keys() & {"label", "unit"}:
        fields = {"label": about.label, "unit": about.unit} | fields
        steps = [s for s in preparation.steps if not (isinstance(s, Label) and s.column == column)]
        preparation = preparation.replace(steps=steps)
    if (reading := preparation.reading) and column in reading.columns and "missing" in fields:
        preparation = preparation.replace(reading=reading.for_column(column, missing=()))
    return preparation.with_description(column, **fields)


def _missing(preparation: Preparation, column: str) -> tuple[str, ...]:
    answered = preparation.reading.of(column).missing if preparation.reading else ()
    return tuple(dict.fromkeys([*answered, *preparation.of(column).missing]))


def _is_recoded(project: Project, column: str) -> bool:
    """Whether a step has changed its levels, so that they are no longer the file's."""
    return any(
        isinstance(step, Recode | OrderLevels | SetType | EditText)
        and step.column == column
        and not getattr(step, "into", None)
        for step in project.preparation.single_steps
    )


def _as_steps(column: str, fields: dict[str, Any], before: Levels) -> list[Step]:
    """Takes from `fields` what must come after the steps that have already changed the column."""
    steps: list[Step] = []
    names = [name for _, name in before]
    if missing := [code for code in fields.get("missing", ()) if code in names]:
        steps.append(SetMissing(column=column, values=tuple(missing)))
        fields["missing"] = [code for code in fields["missing"] if code not in names]
    if given := dict(fields.pop("levels", ())):
        rest = {name: name for name in names if name not in given}
        steps.append(Recode(column=column, levels=tuple((given | rest).items())))
    if fields.get("kind") in ("category", "amount"):
        kind = fields.pop("kind")
        steps.append(SetType(column=column, kind="number" if kind == "amount" else kind))
    return steps


def _renamed_in(spec: ModelSpec, column: str, names: dict[str, str]) -> ModelSpec:
    for field, levels in (("reference", spec.reference), ("lead", spec.lead)):
        if (level := levels.get(column)) is not None:
            spec = spec.replace(**{field: levels | {column: names.get(level, level)}})
    if column != spec.outcome:
        return spec
    is_coded = spec.event is None and names.keys() == {"0", "1"}
    event = names["1"] if is_coded else spec.event and names.get(spec.event, spec.event)
    order = dict.fromkeys(names.get(level, level) for level in spec.order)
    competing = dict.fromkeys(names.get(cause, cause) for cause in spec.competing)
    return spec.replace(event=event, order=tuple(order), competing=tuple(competing))


def _require_reference(project: Project, column: str) -> None:
    data = project.data
    if data.question_about(column):
        return
    wanted, levels = str(data.about(column).reference), as_levels(data.frame[column]).categories
    if find_level(wanted, list(levels)) is None:
        raise InputError(
            f"{quoted(column)} has no level {quoted(wanted)} to be the reference. It has "
            f"{some(list(levels))}.",
            column=column,
        )
