"""A table keeps its raw values beside their text, so that one table feeds every output."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, Literal

import pandas as pd

from epidash.core.records import Record
from epidash.models.measures import Measure
from epidash.present import numbers
from epidash.present.effect_charts import interval_texts
from epidash.present.text import printable


class Column(Record):
    heading: str
    kind: Literal["text", "count", "number"]
    """A `count` counts people or events, and follows the policy in force."""
    text: tuple[str, ...]
    values: dict[str, tuple[float, ...]] = {}
    """The unrounded numbers behind the text, by the heading that they get in a download."""

    def overwritten(self, texts: dict[int, str]) -> "Column":
        """The same column with other text in some rows, such as "reference"."""
        text = tuple(texts.get(row, old) for row, old in enumerate(self.text))
        return self.model_copy(update={"text": text})


class Table(Record):
    title: str
    columns: tuple[Column, ...]
    note: str = ""
    rests_on: tuple[float, ...] = ()
    """For each row, the smallest count above zero that this row alone would give away."""

    def __len__(self) -> int:
        return len(self.columns[0].text)

    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.text for column in self.columns), strict=True))

    def raw(self) -> pd.DataFrame:
        parts = (c.values if c.values else {c.heading: c.text} for c in self.columns)
        return pd.concat([pd.DataFrame(part) for part in parts], axis=1)

    def html(self) -> str:
        def row(tag: str, cells: Iterable[str]) -> str:
            pairs = zip(self.columns, cells, strict=True)
            # A screen reader would announce an empty heading, so that is an ordinary cell.
            parts = (_cell(tag if text else "td", column.kind, text) for column, text in pairs)
            return f"<tr>{''.join(parts)}</tr>"

        head = row("th", (column.heading for column in self.columns))
        body = "".join(row("td", cells) for cells in self.rows())
        caption = f"<caption>{escape(printable(self.title))}</caption>"
        return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"


def _cell(tag: str, kind: str, text: str) -> str:
    return f'<{tag} class="{kind}">{escape(printable(text))}</{tag}>'


def text_column(heading: str, values: Iterable[object]) -> Column:
    return Column(heading=heading, kind="text", text=tuple(map(str, values)))


def number_column(
    heading: str, values: Iterable[float | None], write: numbers.Format = numbers.number
) -> Column:
    raw = tuple(math.nan if value is None else float(value) for value in values)
    return Column(
        heading=heading, kind="number", text=tuple(map(write, raw)), values={heading: raw}
    )


def count_column(heading: str, values: Iterable[float]) -> Column:
    return number_column(heading, values, numbers.count).model_copy(update={"kind": "count"})


def part_column(heading: str, events: Iterable[float], people: Iterable[float]) -> Column:
    """Counts that stand beside the sizes of their groups."""
    events = list(events)
    texts = map(numbers.part, events, people)
    return count_column(heading, events).overwritten(dict(enumerate(texts)))


def p_column(values: Iterable[float], heading: str = "p") -> Column:
    return number_column(heading, values, numbers.p_value)


def crude_p_column(values: Iterable[float], heading: str = "p") -> Column:
    return number_column(heading, values, numbers.crude_p_value)


def interval_column(
    name: str, estimates: pd.DataFrame, confidence: float, write: numbers.Format = numbers.number
) -> Column:
    """From a frame with `estimate`, `conf_low` and `conf_high`."""
    parts = [tuple(map(float, estimates[part])) for part in ("estimate", "conf_low", "conf_high")]
    return Column(
        heading=f"{name} ({numbers.confidence_label(confidence)})",
        kind="number",
        text=tuple(
            numbers.interval(e, low, high, write) for e, low, high in zip(*parts, strict=True)
        ),
        values=dict(zip((name, f"{name}, lower", f"{name}, upper"), parts, strict=True)),
    )


def effect_column(
    name: str, estimates: pd.DataFrame, confidence: float, measure: Measure
) -> Column:
    """An `interval_column` of ratios or differences, in the project's format for that measure."""
    texts = interval_texts(measure, estimates)
    return interval_column(name, estimates, confidence).overwritten(dict(enumerate(texts)))


def against_reference(
    name: str, estimates: pd.DataFrame, confidence: float, write: numbers.Format = numbers.number
) -> Column:
    """An `interval_column` that starts with a row for the reference group."""
    padded = estimates.reindex(range(-1, len(estimates)))
    return interval_column(name, padded, confidence, write).overwritten({0: "reference"})


def significance_columns(tests: Sequence[Any]) -> tuple[Column, ...]:
    """From records with `method`, `statistic`, `df` and `p_value`."""
    return (
        text_column("Test", (test.method for test in tests)),
        number_column("Statistic", (test.statistic for test in tests)),
        number_column("df", (test.df for test in tests), numbers.whole),
        p_column(test.p_value for test in tests),
    )
