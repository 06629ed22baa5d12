"""The flow diagram, from the rows that were read to the people who were analysed."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from epidash.analyses.paper import layout
from epidash.analyses.paper.flow_chart import Box, flow_chart
from epidash.analyses.paper.forest import INDENT
from epidash.core.notices import Notice
from epidash.core.records import Record
from epidash.datasets.dataset import Dataset
from epidash.models.postestimation.recorded import imputed_among, recorded_cells
from epidash.models.result import FittedModel
from epidash.models.sample.cells import count_cells, is_categorical, is_rate_table
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Finding, ModelTopic
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

_MOST_GROUPS = 4
_MOST_COLUMNS = 8


class RowChange(Record):
    """A preparation step that changed the number of rows."""

    description: str
    public_description: str
    """Without any value that could name somebody."""
    before: int
    after: int
    effect: str
    """The step's own report, by which it is known whether the data are still the same."""

    @property
    def reason(self) -> str:
        return self.public_description if policy.in_force() else self.description


class _Stage(NamedTuple):
    reason: str
    lost: int
    """Negative where a merge added rows."""
    details: tuple[tuple[str, int], ...] = ()


class _Flow(NamedTuple):
    model: FittedModel
    stages: list[_Stage]
    groups: pd.DataFrame
    """name, people and events, by the exposure."""
    is_whole: bool


class FlowDiagram(ModelTopic):
    kind: ClassVar[str] = "flow_diagram"
    needs_rows: ClassVar[bool] = True
    steps: tuple[RowChange, ...] = ()
    rows: int
    """How many the steps left."""

    def analyse(self, bench: Workbench) -> _Flow:
        model, data = bench.model(self.spec), bench.data
        reports, count = {notice.message for notice in data.notices}, model.rows
        is_whole = self.rows == count.total and all(step.effect in reports for step in self.steps)
        stages = [_Stage(s.reason, s.before - s.after) for s in self.steps if is_whole]
        if incomplete := count.total - count.used - count.weightless:
            worst = sorted(count.missing.items(), key=lambda item: -item[1])
            missing = tuple((data.label(column), rows) for column, rows in worst)
            stages.append(_Stage("Missing values", incomplete, missing))
        if count.weightless:
            stages.append(_Stage("A weight or a count of zero", count.weightless))
        return _Flow(model, stages, _groups(model), is_whole)

    def describe(self, found: _Flow, data: Dataset) -> Finding:
        model, stages, groups, is_whole = found
        used = model.rows.used
        parts = list(groups.people) if groups.people.sum() == used else [used]
        # Each total is made of the counts below it, so that none gives a small one away.
        sizes = [
            policy.total([*parts, *(stage.lost for stage in stages[at:])])
            for at in range(len(stages) + 1)
        ]
        first = f"{numbers.counted(sizes[0], 'row')} {'read' if is_whole else 'after preparation'}"
        main = [Box(first), *(Box(numbers.counted(size, "row")) for size in sizes[1:-1])]
        last = Box(f"{_analysed(model, sizes[-1])} analysed", tuple(_about_analysed(found)))
        arms = [Box(row.name, tuple(_about_group(model, row))) for row in groups.itertuples()]
        arms = [] if policy.any_small(model.counts) else arms
        chart = flow_chart(
            "Flow of the study's participants",
            [*main, last],
            list(map(_exclusion, stages)) or [None],
            arms,
        )
        sentence, notices = f"The analysis used all {first}.", []
        if stages:
            sentence = f"Of {first}, the analysis used {_analysed(model, sizes[-1])}."
        if not is_whole:
            message = (
                "The data have changed since this diagram was made, so it starts after their "
                "preparation. Pin it again from the Paper tab to include the steps."
            )
            notices.append(declared(Notice(code="steps_unknown", message=message)))
        return Finding(
            title=chart.title,
            rests_on=(),
            sentence=sentence,
            charts=(chart,),
            tables=(_table(stages, sizes, is_whole),) if stages else (),
            notices=tuple(notices),
        )


def _groups(model: FittedModel) -> pd.DataFrame:
    exposure, sample = model.spec.exposure, model.sample
    cells = count_cells(sample, []).head(0)
    if exposure and is_categorical(sample, [exposure]) and not imputed_among(model, [exposure]):
        cells = recorded_cells(model, [exposure])
    if len(cells) > _MOST_GROUPS or is_rate_table(sample, model.spec):
        cells = cells.head(0)
    return cells.assign(name=[f"{model.data.label(str(exposure))}: {v}" for (v,) in cells.levels])


def _analysed(model: FittedModel, rows: float) -> str:
    """Rows are called people only where each is one."""
    if phrases.row_name(model) == "People" and model.n_used == model.rows.used:
        return numbers.counted(rows, "person", "people")
    return numbers.counted(rows, "row")


def _about_analysed(flow: _Flow) -> Iterator[str]:
    model = flow.model
    if model.n_used != model.rows.used:
        is_grouped = len(flow.groups) > 0 and flow.groups.people.sum() == model.n_used
        people = policy.total(flow.groups.people) if is_grouped else model.n_used
        yield f"for {numbers.counted(people, 'person', 'people')}"
    if model.pooling:
        yield f"{numbers.count(model.pooling.imputed.incomplete_people)} with values imputed"
    if _has_known_events(model) and not policy.any_small(model.counts):
        yield numbers.counted(model.sample.n_events, "event")


def _about_group(model: FittedModel, group: Any) -> Iterator[str]:
    yield layout.people_phrase(model, group.people)
    if _has_known_events(model):
        yield numbers.counted(group.events, "event")


def _has_known_events(model: FittedModel) -> bool:
    return model.n_events is not None and not imputed_among(model, [])


def _exclusion(stage: _Stage) -> Box:
    heading = f"{numbers.count(abs(stage.lost))} {'left out' if stage.lost > 0 else 'added'}"
    if not stage.details:
        return Box(heading, (stage.reason,))
    lines = [f"{name}: {numbers.count(rows)}" for name, rows in stage.details[:_MOST_COLUMNS]]
    if rest := len(stage.details[_MOST_COLUMNS:]):
        lines.append(f"and {numbers.several(rest, 'more column')}")
    if len(stage.details) > 1:
        lines.append("(a row may lack several)")
    return Box(f"{heading} for missing values", tuple(lines))


def _table(stages: list[_Stage], sizes: list[float], is_whole: bool) -> Table:
    nothing = float("nan")
    rows = [("Read" if is_whole else "After preparation", nothing, sizes[0])]
    for stage, size in zip(stages, sizes[1:], strict=True):
        rows.append((stage.reason, stage.lost, size))
        rows += [(INDENT + name, count, nothing) for name, count in stage.details]
    names, lost, left = zip(*rows, strict=True)
    columns = (
        tables.text_column("Step", names),
        layout.blanked(tables.count_column("Rows left out", lost)),
        layout.blanked(tables.count_column("Rows remaining", left)),
    )
    return Table(title="Rows at each step", columns=columns)
