"""Page one of a briefing that leads with a situation report."""

import json

from epidash.present.charts import Chart
from epidash.present.finding import Finding
from epidash.present.tables import Table
from epidash.report.document import Block, KeyFigures, Pictures, page_wide
from epidash.report.sections.opening import Opening
from epidash.report.sections.other_answers import finding_page

_CURVE_HEIGHT, _PAIR_HEIGHT = 190, 190
_MOST_PLACES = 6


def situation_page(title: str, finding: Finding) -> Opening:
    """The curve, the pyramid beside Rt, and the places with most cases."""
    curve, *others = finding.charts
    blocks: list[Block] = [
        KeyFigures(figures=finding.figures),
        Pictures(charts=(_with_height(curve, _CURVE_HEIGHT),)),
    ]
    if others:
        blocks.append(Pictures(charts=tuple(_with_height(c, _PAIR_HEIGHT) for c in others)))
    blocks += map(_first_rows, finding.tables)
    longer = (part for t in finding.tables if len(t) > _MOST_PLACES for part in page_wide(t))
    return finding_page(title, finding)._replace(figures=tuple(blocks), overflow=tuple(longer))


def _with_height(chart: Chart, height: int) -> Chart:
    return chart.model_copy(
        update={"spec": json.dumps(json.loads(chart.spec) | {"height": height})}
    )


def _first_rows(table: Table) -> Table:
    if len(table) <= _MOST_PLACES:
        return table
    # Places whose counts read the same are in no order, so the cut must not fall among them.
    cases = table.columns[1].text
    leaders = cases.index(cases[_MOST_PLACES])
    shown = leaders or _MOST_PLACES
    which = f"the {shown} with most cases" if leaders else f"{shown} of {len(table)}"
    cut = (c.model_copy(update={"text": c.text[:shown], "values": {}}) for c in table.columns)
    return Table(title=f"{table.title}: {which}", columns=tuple(cut))
