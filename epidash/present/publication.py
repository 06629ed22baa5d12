"""A finding as an audience may see it. Whatever does not declare its counts is left out."""

import json
import math

from epidash.core.records import Record
from epidash.core.wording import listed, quoted
from epidash.present import numbers, policy
from epidash.present.charts import Chart
from epidash.present.finding import Finding, Topic
from epidash.present.public_notices import publishable
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

HOLDS_ROWS = "it shows individuals"
_MOST_POINTS_OFF_A_CURVE = 60


class Publication(Record):
    finding: Finding | None = None
    reason: str = ""
    """Why there is no finding, in words that can follow "because"."""
    omissions: tuple[str, ...] = ()
    """The parts of the finding that were left out. They are for the author alone."""


def publish(topic: Topic, bench: Workbench) -> Publication:
    """The topic's answer in the style in force."""
    return published(topic.answer(bench))


def published(finding: Finding) -> Publication:
    """For a finding that was written in the style in force."""
    style = policy.style()
    if finding.holds_rows:
        return Publication(reason=HOLDS_ROWS)
    if style.policy is None:
        return Publication(finding=finding)
    small = f"it rests on a count of {style.policy.band}"
    if finding.rests_on is None:
        return Publication(reason="its figures could give exact counts away")
    if policy.any_small(finding.rests_on):
        return Publication(reason=small)
    charts, tables, omissions = [], [], []
    for chart in finding.charts:
        if chart.rests_on is None or policy.any_small(chart.rests_on):
            omissions.append(f"the chart {quoted(chart.title)}")
        else:
            charts.append(_with_few_digits(chart).resting_on())
    for table in finding.tables:
        hidden = [row for row, count in enumerate(table.rests_on) if policy.is_small(count)]
        if hidden and len(hidden) == len(table):
            omissions.append(f"the table {quoted(table.title)}")
            continue
        if hidden:
            names = [table.columns[0].text[row] for row in hidden]
            headings = [name for name in names if name == name.lstrip()]
            named = listed(headings or list(map(str.strip, names)))
            omissions.append(f"{named} in the table {quoted(table.title)}")
        tables.append(_as_text(table, hidden, style.policy))
    if not (finding.sentence or finding.figures or charts or tables):
        return Publication(reason=small)
    shown = Finding(
        title=finding.title,
        rests_on=(),
        sentence=finding.sentence,
        figures=finding.figures,
        charts=tuple(charts),
        tables=tuple(tables),
        notices=publishable(finding.notices),
        method=finding.method,
    )
    return Publication(finding=shown, omissions=tuple(omissions))


def _with_few_digits(chart: Chart) -> Chart:
    """A chart carries its data and its axes' limits, and must say no more in them than in print."""
    rows = max(map(len, json.loads(chart.spec).get("datasets", {}).values()), default=0)
    # A curve needs one more digit to stay smooth.
    extra = int(rows > _MOST_POINTS_OFF_A_CURVE)

    def shortened(text: str) -> float:
        value = float(text)
        nearest = min(abs(value), abs(value - 1)) or 1
        return round(value, max(2, 1 - math.floor(math.log10(nearest))) + extra)

    spec = json.dumps(json.loads(chart.spec, parse_float=shortened))
    return chart.model_copy(update={"spec": spec})


def _as_text(table: Table, hidden: list[int], rule: policy.Policy) -> Table:
    """With no raw values, and nothing in the hidden rows but their names."""
    first, *others = (column.model_copy(update={"values": {}}) for column in table.columns)
    blanks, note = dict.fromkeys(hidden, numbers.WITHHELD), table.note
    if hidden:
        note = f"{note} A withheld row rests on a count of {rule.band}.".strip()
    columns = (first, *(column.overwritten(blanks) for column in others))
    return Table(title=table.title, columns=columns, note=note)
