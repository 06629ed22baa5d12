"""Look at a source, and take an extract from it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.read import limits
from epidash.datasets.read.missing_codes import NUMBER_CODES
from epidash.datasets.read.options import ColumnOptions, ReadOptions
from epidash.datasets.read.table import interpret, read_cells
from epidash.datasets.sources.amounts import holds_amounts
from epidash.datasets.sources.connection import opened
from epidash.datasets.sources.query import Query
from epidash.datasets.sources.recipe import Extract, Source
from epidash.datasets.sources.results import Answers, as_file, as_read, as_written, row_for_row
from epidash.datasets.sources.structure import Structure, lost_structure, structure_of
from epidash.datasets.steps.deriving import Bin
from epidash.datasets.wording import question, some


class Size(NamedTuple):
    chosen: int
    """The source's rows that meet the conditions."""
    returned: int


def extract(source: Source | str | Path, recipe: Extract) -> Dataset:
    """Take some columns and rows of a table that is too large to open.

    Parameters
    ----------
    source : a Parquet or CSV file, a folder of them, or a Source in a database
    recipe : an Extract

    Returns
    -------
    A Dataset whose rows are described as counts, so that models count every person in them. It has
    a notice of level "question" if the source's rows seem to be visits, counts or a survey.

    Examples
    --------
    >>> ed.extract("claims.parquet", ed.Extract(columns=["ill", "exposed", "age"]))
    """
    source = source if isinstance(source, Source) else Source(location=str(source))
    name = source.table or Path(source.location).name
    options = reading_of(recipe)
    with opened(source) as engine:
        query = Query(engine, recipe)
        content, structure = _as_file(query), lost_structure(query)
    data = interpret(read_cells(content, name, options), options)
    notices = data.notices
    if structure:
        advice = f"To allow for that, take {some(structure.columns)} too, with `counted=False`."
        notices += (question("source_rows", f"{structure.sign} {advice}"),)
    return replace(data, rows=rows_of(recipe), notices=notices)


def rows_of(recipe: Extract) -> CountRows | None:
    if not recipe.counted:
        return None
    if recipe.cases:
        return CountRows(cases=recipe.cases, person_time=recipe.person_time)
    return CountRows(people=recipe.count_column)


def reading_of(recipe: Extract) -> ReadOptions:
    """The recipe's answers hold for the columns that come as they are. A total of 999 is real."""
    computed = [*recipe.sums, recipe.count_column] if recipe.counted else recipe.sums
    number = ColumnOptions(kind="number", decimal=".", real=tuple(map(str, sorted(NUMBER_CODES))))
    answers = {name: options for name, options in recipe.reading.items() if name in recipe.columns}
    bands = {band.into: ColumnOptions(kind="category") for band in recipe.bands}
    return row_for_row(answers | bands | dict.fromkeys(computed, number))


def extract_file(source: Source, recipe: Extract) -> bytes:
    """The extract as a file, which a project opens and replaces as it does any other."""
    with opened(source) as engine:
        query = Query(engine, recipe)
        if structure := lost_structure(query):
            raise InputError(
                f"{structure.sign} Take a new extract that has {some(structure.columns)} row by "
                "row, or say on the Data page that each row is a separate person.",
                code="source_rows",
            )
        return _as_file(query)


def _as_file(query: Query) -> bytes:
    engine, recipe = query.engine, query.recipe
    table = engine.run(query.result.limit(_most_rows(query) + 1))
    _check_size(query, len(table))
    if recipe.counted:
        # Engines return groups in any order, and a project notices a changed table by its digest.
        table = table.sort_by([(name, "ascending") for name in table.column_names])
    for band in recipe.bands:
        place = table.column_names.index(band.into)
        names = _band_names(table[band.into], band, query.has_fractions(band))
        table = table.set_column(place, band.into, names)
    return as_file(table, engine.is_text)


def _band_names(values: pa.ChunkedArray, band: Bin, has_fractions: bool) -> pa.Array:
    # Each group's lowest value may be whole though others are not.
    numbers = np.append(as_written(values).cast(pa.float64()), 0.5 if has_fractions else np.nan)
    step = band.replace(into=f"{band.column} band")
    names = step.apply(Dataset(pd.DataFrame({band.column: numbers})))[0].frame[step.into]
    return pa.array(names.iloc[:-1].cat.remove_unused_categories())


def sample_of(source: Source, answers: Answers) -> Dataset:
    """Its first rows."""
    with opened(source) as engine:
        return as_read(engine.first_rows, engine.is_text, answers)


def structure_in(source: Source, recipe: Extract) -> Structure | None:
    with opened(source) as engine:
        return structure_of(Query(engine, recipe))


def size_of(source: Source, recipe: Extract) -> Size:
    """Refuses as the extract would, but without fetching it."""
    with opened(source) as engine:
        query = Query(engine, recipe)
        result = query.result
        chosen = result[recipe.count_column].sum() if recipe.counted else result.count()
        found = engine.run(result.aggregate(chosen=chosen, returned=result.count())).to_pylist()[0]
        _check_size(query, found["returned"])
    return Size(int(found["chosen"]), found["returned"])


def _most_rows(query: Query) -> int:
    return min(limits.MOST_ROWS, limits.MOST_CELLS // len(query.result.columns))


def _check_size(query: Query, size: int) -> None:
    if size == 0:
        raise InputError("No row of the source meets these conditions.", code="no_rows")
    if size <= _most_rows(query):
        return
    engine, recipe, rows = query.engine, query.recipe, query.rows
    advice = "Count the rows that are alike, or add a condition."
    if recipe.counted and recipe.columns:
        variety = rows.aggregate(**{name: rows[name].approx_nunique() for name in recipe.columns})
        counts = engine.run(variety).to_pylist()[0]
        widest = max(counts, key=counts.__getitem__)
        is_amount = holds_amounts(engine, widest, recipe.reading)
        how = "Band it, leave it out" if is_amount else "Leave it out"
        advice = f"{quoted(widest)} has the most different values. {how}, or add a condition."
    raise InputError(
        f"The extract would have over {_most_rows(query):,} rows. {advice}", code="too_large"
    )
