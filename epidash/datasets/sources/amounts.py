"""The numbers that an engine bands, compares or adds up, as the reader of files would give them.

The engine converts the ordinary values. The reader decides on the rest: a code such as 999, and
text such as “NA” or “<0.5”. Where it has a question, the extract waits for the answer.
"""

from collections.abc import Collection

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.core.wording import quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.read.missing_codes import NUMBER_CODES, is_usual_code, suspect_codes
from epidash.datasets.read.options import ColumnOptions
from epidash.datasets.sources.engine import Engine
from epidash.datasets.sources.results import Answers, as_read, as_written

Ends = tuple[float, float]
_MOST_UNUSUAL = 1_000
_CODES = sorted({-1, *NUMBER_CODES, *(-code for code in NUMBER_CODES)})
_ENOUGH_REPEATS = 3
"""The reader is more wary of a code that is in this many rows."""


def holds_amounts(engine: Engine, name: str, answers: Answers) -> bool:
    if engine.is_text:
        return column_kind(_read(engine, engine.first_rows[name], name, answers)) == "number"
    return bool(engine.table[name].type().is_numeric())


def amounts_of(engine: Engine, names: Collection[str], answers: Answers) -> dict[str, ibis.Value]:
    found = {name: _converted(engine, name, answers) for name in names}
    for name, ends in _ends(engine, names).items():
        found[name] = _as_read(engine, name, found[name], ends, answers)
    return found


def beside(numbers: ibis.Value, value: float) -> ibis.Value | float:
    """A value to compare them with. In single precision, 5.7 is less than the usual 5.7."""
    if numbers.type().is_float32():
        return ibis.literal(float(value)).cast("float32")
    # Beside 40.0, an engine would first convert every whole number.
    return int(value) if numbers.type().is_integer() and value == int(value) else value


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


def _ends(engine: Engine, names: Collection[str]) -> dict[str, Ends]:
    """The lowest and highest values, which a Parquet file states. Infinite if they are unknown."""
    table, ends = engine.table, dict.fromkeys(names, (-np.inf, np.inf))
    if engine.is_text:
        return ends
    for name in names:
        values = table[name]
        if values.type().is_boolean():
            ends[name] = (0, 1)
            continue
        found = engine.run(table.aggregate(low=values.min(), high=values.max()))
        low, high = map(_number_in, found.columns)
        ends[name] = (low, np.inf if np.isnan(high) else high)
    return ends


def _as_read(
    engine: Engine, name: str, numbers: ibis.Value, ends: Ends, answers: Answers
) -> ibis.Value:
    is_open = name in answers or not np.isfinite(ends).all()
    # A code stands apart from the real values, so it is the lowest or the highest.
    if not (is_open or any(map(is_usual_code, ends)) or _has_suspects(engine, name, ends)):
        return numbers
    values = engine.table[name] if engine.is_text else numbers
    table = engine.table.select(value=values, number=numbers)
    codes = _codes(numbers, ends, answers.get(name, ColumnOptions()))
    is_unusual = table.number.isin(codes) if codes else ibis.literal(False)
    if engine.is_text:
        is_unusual |= table.number.isnull() & table.value.notnull()
    ordinary = _ordinary_ends(engine, table.filter(~is_unusual))
    if not (is_open or _has_suspects(engine, name, [*ends, *map(_number_in, ordinary.columns)])):
        return numbers
    rows = table.filter(is_unusual)
    counted = rows.group_by("value", "number").aggregate(rows=rows.count())
    unusual = engine.run(counted.limit(_MOST_UNUSUAL + 1))
    if len(unusual) > _MOST_UNUSUAL:
        raise _not_numbers(name)
    meanings = _meanings(engine, name, unusual, ordinary, answers)
    branches = [
        (values.isin([beside(values, value) for value in group.value]), _or_null(meaning))
        for meaning, group in meanings.groupby("read", dropna=False)
    ]
    if not branches:
        return numbers
    corrected = ibis.cases(*branches, else_=numbers)
    return corrected.cast("float32") if numbers.type().is_float32() else corrected


def _meanings(
    engine: Engine, name: str, unusual: pa.Table, ordinary: pa.Table, answers: Answers
) -> pd.DataFrame:
    """Each `value` that is `read` otherwise than the engine would convert it."""
    repeats = np.minimum(unusual["rows"].to_numpy(), _ENOUGH_REPEATS) - 1
    again = unusual["value"].take(np.repeat(np.arange(len(unusual)), repeats))
    parts = [unusual["value"], again, *ordinary.columns, engine.first_rows[name]]
    sample = pa.chunked_array([part.cast(again.type).combine_chunks() for part in parts])
    if column_kind(read := _read(engine, sample, name, answers)) != "number":
        raise _not_numbers(name)
    found = unusual.to_pandas().assign(read=read.to_numpy(float)[: len(unusual)])
    own = as_written(unusual["number"]).to_pandas().astype(float)
    return found[(found.read != own) & (found.read.notna() | own.notna())]


def _has_suspects(engine: Engine, name: str, known: Collection[float]) -> bool:
    """In the first rows with these values. Other codes between them could only narrow a gap."""
    first = engine.first_rows[name]
    if pa.types.is_boolean(first.type):
        return False
    sample = np.append(as_written(first).cast(pa.float64()), [*known] * _ENOUGH_REPEATS)
    return bool(suspect_codes(sample))


def _ordinary_ends(engine: Engine, rows: ibis.Table) -> pa.Table:
    low, high = rows.value.min(), rows.value.max()
    if engine.is_text:
        low, high = rows.value.argmin(rows.number), rows.value.argmax(rows.number)
    return engine.run(rows.aggregate(low=low, high=high))


def _number_in(cell: pa.ChunkedArray) -> float:
    return float(as_written(cell)[0].as_py() or 0)


def _codes(numbers: ibis.Value, ends: Ends, options: ColumnOptions) -> list[ibis.Value | float]:
    """Those that the column could hold. Each costs a comparison in every row."""
    stated = pd.Series([*options.missing, *options.read_as], dtype=str).str.replace(",", ".")
    codes = np.unique([*_CODES, *pd.to_numeric(stated, errors="coerce").dropna()])
    codes = codes[(codes >= ends[0]) & (codes <= ends[1])]
    if numbers.type().is_integer():
        codes = codes[codes % 1 == 0]
    return [beside(numbers, code) for code in codes.tolist()]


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
