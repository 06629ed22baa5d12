"""One document model, from which every format is written. All text is plain text."""

import json
import math
from collections.abc import Iterator
from typing import Literal

from epidash.core.records import Record
from epidash.present.charts import Chart
from epidash.present.finding import Figure, Finding
from epidash.present.tables import Table

SIMULATED = "Simulated data: these results describe no real people"
TEXT_WIDTH = 493
"""Points: A4 with margins of 18 mm. Letter has wider margins, so that lines break alike."""
MARGIN = 51
Paper = Literal["a4", "letter"]
PAGE_SIZES: dict[Paper, tuple[float, float]] = {"a4": (595.28, 841.89), "letter": (612, 792)}
LOGO_BOX = (150, 36)
_MOST_COLUMNS = 8
_TEXT_SIZES = (11, 10.5, 10, 9.5, 9, 8.5, 8)
# `_height` runs a little too high.
_SLACK = 10


class Heading(Record):
    text: str
    new_page: bool = False


class Paragraph(Record):
    text: str
    style: Literal["plain", "lead", "note", "method", "warning"] = "plain"


class Point(Record):
    """A label in the margin, and what there is to say about it."""

    label: str
    lines: tuple[str, ...]
    is_key: bool = False
    """It stands out, as a recommendation does."""


class KeyFigures(Record):
    figures: tuple[Figure, ...]


class Pictures(Record):
    """Charts side by side."""

    charts: tuple[Chart, ...]


Block = Heading | Paragraph | Point | KeyFigures | Pictures | Table


class Document(Record):
    title: str
    byline: str
    organisation: str = ""
    logo: str = ""
    """A PNG in base 64."""
    paper: Paper = "a4"
    banner: str = ""
    """A warning for every page, such as "Simulated data"."""
    page_one: tuple[Block, ...]
    further: tuple[Block, ...] = ()
    """More findings, each under a heading."""
    appendix: tuple[Block, ...] = ()
    hidden: tuple[str, ...] = ()
    """What this audience does not get. It is for the author, and no format prints it."""

    @property
    def rest(self) -> tuple[Block, ...]:
        return (*self.further, *self.appendix)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (*self.page_one, *self.rest)

    @property
    def side_margin(self) -> float:
        return (PAGE_SIZES[self.paper][0] - TEXT_WIDTH) / 2

    @property
    def text_size(self) -> float:
        """The largest size, in points, at which page one is expected to fit."""
        return next(filter(self._fits, _TEXT_SIZES), _TEXT_SIZES[-1])

    @property
    def overflows(self) -> bool:
        return not self._fits(_TEXT_SIZES[-1])

    def _fits(self, size: float) -> bool:
        title = _lines(self.title, 1.8 * size, TEXT_WIDTH) * 2.2 * size + 3 * size
        if self.logo or self.organisation:
            title += LOGO_BOX[1] + size
        room = PAGE_SIZES[self.paper][1] - 2 * MARGIN + _SLACK
        return title + sum(_height(block, size) for block in self.page_one) < room


def finding_blocks(finding: Finding) -> Iterator[Block]:
    """A finding in the order in which a page shows it."""
    if finding.sentence:
        yield Paragraph(text=finding.sentence)
    for notice in finding.notices:
        yield Paragraph(text=notice.message, style="note" if notice.level == "info" else "warning")
    for start in range(0, len(finding.figures), 4):
        yield KeyFigures(figures=finding.figures[start : start + 4])
    for chart in finding.charts:
        yield Pictures(charts=(chart,))
    for table in finding.tables:
        yield from page_wide(table)
    if finding.method:
        yield Paragraph(text=f"Method: {finding.method}", style="method")


def page_wide(table: Table) -> Iterator[Table]:
    """A table too wide for the page continues below, and repeats its first column."""
    first, *others = table.columns
    parts = max(1, math.ceil(len(others) / (_MOST_COLUMNS - 1)))
    width = math.ceil(len(others) / parts)
    for part in range(parts):
        yield Table(
            title=f"{table.title} (continued)" if part else table.title,
            columns=(first, *others[part * width : (part + 1) * width]),
            note=table.note if part == parts - 1 else "",
        )


def column_shares(table: Table) -> list[float]:
    """Each column's share of the width. Numbers get room first, and long text wraps."""

    def need(heading: str, cells: tuple[str, ...], most: int) -> float:
        longest_word = max(map(len, heading.split()), default=0)
        return 3 + min(most, max(1.3 * longest_word, len(heading) / 2.5, *map(len, cells)))

    needs = [need(c.heading, c.text, 38 if c.kind == "text" else 30) for c in table.columns]
    return [each / sum(needs) for each in needs]


def _lines(text: str, size: float, width: float) -> int:
    return max(1, math.ceil(len(text) * 0.465 * size / width))


def _height(block: Block, size: float) -> float:
    line = 1.22 * size
    match block:
        case Paragraph(style="lead"):
            return (_lines(block.text, 1.4 * size, TEXT_WIDTH) * 1.35 + 1.7) * line
        case Paragraph() | Heading():
            return (_lines(block.text, size, TEXT_WIDTH) + 0.7) * line
        case Point():
            lines = sum(_lines(text, size, 0.78 * TEXT_WIDTH) + 0.2 for text in block.lines)
            return (max(lines, _lines(block.label, 1.1 * size, 0.2 * TEXT_WIDTH)) + 0.7) * line
        case KeyFigures():
            return 7 * line
        case Pictures():
            return max(0.75 * chart_height(chart) for chart in block.charts) + 2.5 * line
    size *= 0.85
    cells = zip(block.columns, column_shares(block), strict=True)
    wraps = [[_lines(t, size, s * TEXT_WIDTH) for t in (c.heading, *c.text)] for c, s in cells]
    rows = sum(max(row) + 0.4 for row in zip(*wraps, strict=True))
    return (rows + 3 + _lines(block.note, size, TEXT_WIDTH)) * 1.2 * size


def chart_height(chart: Chart) -> float:
    """In pixels, with its axes."""
    height = json.loads(chart.spec).get("height")
    return height if isinstance(height, int | float) else 300
