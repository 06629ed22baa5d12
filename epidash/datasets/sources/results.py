"""What an engine returns goes through the reader of files, so that it is typed in the same way."""

import io
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from epidash.datasets.dataset import Dataset
from epidash.datasets.read.options import ColumnOptions, ReadOptions
from epidash.datasets.read.table import interpret, read_cells

Answers = Mapping[str, ColumnOptions]


def as_file(table: pa.Table, is_text: bool) -> bytes:
    """A Parquet file would declare that a CSV file's numbers are text."""
    content = io.BytesIO()
    (csv.write_csv if is_text else parquet.write_table)(table, content)
    return content.getvalue()


def row_for_row(answers: Answers) -> ReadOptions:
    """No row is taken for a total or a note, and left out."""
    layout = ReadOptions(separator=",", header_row=1, columns=dict(answers))
    return layout.replace(totals="keep", repeated_headers="keep", notes="keep")


def as_read(table: pa.Table, is_text: bool, answers: Answers) -> Dataset:
    # The reader leaves out a row that is wholly empty.
    numbered = table.append_column("·", pa.array(np.ones(len(table))))
    options = row_for_row({name: answers[name] for name in table.column_names if name in answers})
    data = interpret(read_cells(as_file(numbered, is_text), "extract", options), options)
    del data.frame["·"]
    return data


def as_written(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text, in which single precision's 5.6999998 is the 5.7 that was typed."""
    return numbers.cast(pa.string())
