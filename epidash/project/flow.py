"""A project's preparation as a reader is told it: in words, and as a flow diagram."""

import re
from collections.abc import Iterator

from epidash.analyses.paper.findings.flow import FlowDiagram, RowChange
from epidash.core.progress import tracked
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import names_people
from epidash.datasets.steps.choosing import Filter
from epidash.datasets.steps.cohorts import FollowUp
from epidash.datasets.steps.step import Step
from epidash.models.spec import ModelSpec
from epidash.present import policy
from epidash.present.policy import Policy, Style
from epidash.present.workbench import Workbench
from epidash.project.record import Project


def described_steps(project: Project) -> Iterator[str]:
    """Under a policy, without any value that could name somebody."""
    data, preparation = project.data, project.preparation
    if preparation.origin and (rule := preparation.origin.extract.where):
        # A column that was left in the source cannot be checked for being an identifier.
        tested = dict.fromkeys(quoted(each.column) for each in rule.leaves())
        vague = f"Leave out some rows by {listed(list(tested))}."
        said = vague if policy.in_force() else Filter(where=rule).describe(quoted)
        yield f"In the extract from a larger table: {said}"
    for place, text in enumerate(preparation.descriptions(data)):
        step = preparation.steps[place]
        if policy.in_force() and isinstance(step, Filter) and _may_name_people(step, data):
            names = listed([quoted(data.label(column)) for column in step.columns])
            text = f"Leave out some rows by {names}."
        yield text


def _may_name_people(step: Filter, data: Dataset) -> bool:
    """As a filter can that leaves out particular values, or that tests an identifier."""
    # Within a group of conditions, "is" may also be turned into leaving out.
    excluding = ("is_not",) if step.where is None else ("is", "is_not", "contains", "starts_with")
    return any(
        each.test in excluding or (each.column in data.frame and names_people(data, each.column))
        for each in step.rule.leaves()
    )


def flow_diagram(project: Project, bench: Workbench, spec: ModelSpec) -> FlowDiagram:
    key = ("row changes", project.preparation.model_dump_json())
    steps = bench.cached(key, lambda: _row_changes(project))
    return FlowDiagram(spec=spec, steps=steps, rows=len(project.data.frame))


def _row_changes(project: Project) -> tuple[RowChange, ...]:
    """The steps are run again, since a dataset keeps only their reports in words."""
    preparation, changes = project.preparation, []
    if project.source is None or not preparation.steps:
        return ()
    with policy.writing(Style(policy=Policy())):
        public = list(described_steps(project))
    texts = zip(preparation.descriptions(project.data), public, strict=True)
    data = preparation.replace(steps=(), rows=None).apply(project.source)
    for step, (text, public_text) in zip(tracked(preparation.steps, "Step"), texts, strict=True):
        before, data = len(data.frame), preparation.after_step(data, step, project.others)
        if len(data.frame) != before:
            changes.append(
                RowChange(
                    description=_as_reason(step, text),
                    public_description=_as_reason(step, public_text),
                    before=before,
                    after=len(data.frame),
                    effect=data.notices[-1].message,
                )
            )
    return tuple(changes)


def _as_reason(step: Step, description: str) -> str:
    """A step says what it makes or who stays, and a flow diagram's box is about those who left."""
    if isinstance(step, FollowUp):
        rules = {"before": step.backwards, "on": step.same_day}
        when = " or ".join(word for word, rule in rules.items() if rule == "leave_out")
        return f"An event or exit {when} the day of entry"
    return re.sub("^Keep rows where", "Did not meet the rule that", description)
