"""The numbers that an engine bands, compares or adds up, as the reader of files would give them.

The engine converts the ordinary values. The reader decides on the rest: a code such as 999, and
text such as “NA” or “<0.5”. Where it has a question, the extract waits for the answer.
"""

from collections.abc import Collection

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.core.wording import quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.read.missing_codes import NUMBER_CODES, is_usual_code
from epidash.datasets.read.options import ColumnOptions
from epidash.datasets.sources.engine import Engine
from epidash.datasets.sources.results import Answers, as_read, as_written

_MOST_UNUSUAL = 1_000
_CODES = sorted({-1, *NUMBER_CODES, *(-code for code in NUMBER_CODES)})
_ENOUGH_REPEATS = 3
"""The reader is more wary of a code that is in this many rows."""


def holds_amounts(engine: Engine, name: str, answers: Answers) -> bool:
    if engine.is_text:
        return column_kind(_read(engine, engine.first_rows[name], name, answers)) == "number"
    return bool(engine.table[name].type().is_numeric())


def amounts_of(engine: Engine, names: Collection[str], answers: Answers) -> dict[str, ibis.Value]:
    plain = {name: _converted(engine, name, answers) for name in names}
    doubtful = names if engine.is_text else {*answers, *_ending_in_codes(engine, plain)}
    return {
        name: _as_read(engine, name, numbers, answers) if name in doubtful else numbers
        for name, numbers in plain.items()
    }


def beside(numbers: ibis.Value, value: float) -> ibis.Value | float:
    """A value to compare them with. In single precision, 5.7 is less than the usual 5.7."""
    return ibis.literal(float(value)).cast("float32") if numbers.type().is_float32() else value


def without_nan(engine: Engine, values: ibis.Value) -> ibis.Value:
    """pandas may write a missing number as NaN, which SQL takes for the largest of all."""
    if values.type().is_floating() and engine.backend.has_operation(ibis.expr.operations.IsNan):
        return ibis.ifelse(values.isnan(), None, values)
    return values


def _converted(engine: Engine, name: str, answers: Answers) -> ibis.Value:
    values = engine.table[name]
    if engine.is_text:
        if _has_decimal_commas(engine, name, answers):
            values = ibis.ifelse(values.contains("."), None, values.replace(",", "."))
        values = values.try_cast("float64")
    elif values.type().is_boolean():
        values = values.cast("int32")
    elif not values.type().is_numeric():
        raise _not_numbers(name)
    return without_nan(engine, values)


def _has_decimal_commas(engine: Engine, name: str, answers: Answers) -> bool:
    texts = engine.first_rows[name].to_pandas()
    with_points = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    is_same = with_points == _read(engine, engine.first_rows[name], name, answers).astype(object)
    is_stated = answers.get(name, ColumnOptions()).decimal == ","
    return is_stated or bool((is_same & texts.str.contains(",", na=False)).any())


def _ending_in_codes(engine: Engine, plain: dict[str, ibis.Value]) -> list[str]:
    """A code stands apart from the real values, so it is the lowest or the highest."""
    if not plain:
        return []
    ends = [end for numbers in plain.values() for end in (numbers.min(), numbers.max())]
    found = engine.run(engine.table.aggregate(**{f"end_{n}": end for n, end in enumerate(ends)}))
    is_code = [is_usual_code(float(as_written(end)[0].as_py() or 0)) for end in found.columns]
    return [name for n, name in enumerate(plain) if is_code[2 * n] or is_code[2 * n + 1]]


def _as_read(engine: Engine, name: str, numbers: ibis.Value, answers: Answers) -> ibis.Value:
    values = engine.table[name] if engine.is_text else numbers
    unusual, ends = _unusual_values(engine, name, values, numbers, answers)
    repeats = np.minimum(unusual["rows"].to_numpy(), _ENOUGH_REPEATS) - 1
    again = unusual["value"].take(np.repeat(np.arange(len(unusual)), repeats))
    parts = [unusual["value"], again, ends, engine.first_rows[name].cast(ends.type)]
    read = _read(engine, pa.chunked_array([p.combine_chunks() for p in parts]), name, answers)
    if column_kind(read) != "number":
        raise _not_numbers(name)
    found = unusual.to_pandas().assign(read=read.to_numpy(float)[: len(unusual)])
    own = as_written(unusual["number"]).to_pandas().astype(float)
    differing = found[(found.read != own) & (found.read.notna() | own.notna())]
    branches = [
        (values.isin([beside(values, value) for value in group.value]), _or_null(meaning))
        for meaning, group in differing.groupby("read", dropna=False)
    ]
    if not branches:
        return numbers
    found_numbers = ibis.cases(*branches, else_=numbers)
    return found_numbers.cast("float32") if numbers.type().is_float32() else found_numbers


def _unusual_values(
    engine: Engine, name: str, values: ibis.Value, numbers: ibis.Value, answers: Answers
) -> tuple[pa.Table, pa.ChunkedArray]:
    """Each with its number of rows; and the lowest and highest of the ordinary values."""
    options = answers.get(name, ColumnOptions())
    stated = pd.Series([*options.missing, *options.read_as], dtype=str).str.replace(",", ".")
    codes = [*_CODES, *pd.to_numeric(stated, errors="coerce").dropna()]
    is_unusual = numbers.isin([beside(numbers, float(code)) for code in codes]) | numbers.isnull()
    low, high = numbers.min(), numbers.max()
    if engine.is_text:
        low, high = values.argmin(numbers), values.argmax(numbers)
    groups = engine.table.group_by(value=ibis.ifelse(is_unusual, values, None))
    query = groups.aggregate(rows=engine.table.count(), number=numbers.min(), low=low, high=high)
    found = engine.run(query.limit(_MOST_UNUSUAL + 1))
    if len(found) > _MOST_UNUSUAL:
        raise _not_numbers(name)
    ordinary = found.filter(pc.is_null(found["value"]))
    ends = pa.chunked_array([ordinary[end].combine_chunks() for end in ("low", "high")])
    return found.filter(pc.is_valid(found["value"])), ends


def _or_null(number: float) -> float | None:
    return None if np.isnan(number) else float(number)


def _read(engine: Engine, values: pa.ChunkedArray, name: str, answers: Answers) -> pd.Series:
    data = as_read(pa.table({name: values}), engine.is_text, answers)
    if question := data.question_about(data.frame.columns[0]):
        message = f"In a sample of the source, {question.message}"
        raise OpenQuestion(question.model_copy(update={"message": message, "column": name}))
    return data.frame.iloc[:, 0]


def _not_numbers(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} must hold plain numbers to be banded or added up.", column=name
    )
