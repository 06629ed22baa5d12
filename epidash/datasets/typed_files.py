"""The columns of Stata, SPSS, SAS and Parquet files, with their labels."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.datasets import layout
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import ColumnInfo, Dataset
from epidash.datasets.limits import MOST_ROWS, check_shape, check_size
from epidash.datasets.wording import remark
from epidash.notices import InputError, quoted

PACKAGES = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}


def read_package_file(content: bytes, suffix: str) -> Dataset:
    import pyreadstat

    # This format does not state its rows, but it is made of whole 80-byte records.
    if suffix == ".xpt" and len(content) % 80:
        raise InputError("The file has been cut short.")
    package, reader = PACKAGES[suffix]
    read = getattr(pyreadstat, reader)
    _, about = read(io.BytesIO(content), metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns)
    values, about = read(io.BytesIO(content), output_format="dict", row_limit=MOST_ROWS + 1)
    info = {
        position: ColumnInfo(
            label=about.column_names_to_labels.get(name) or "",
            value_labels=_value_labels(about.variable_value_labels.get(name, {})),
        )
        for position, name in enumerate(values)
    }
    columns = [layout.cells_from(pd.Series(v, dtype=object).tolist()) for v in values.values()]
    message = f"Read as {package} data, with its labels. Its declared missing codes are missing."
    return layout.as_table(list(values), columns, [remark("format", message)], info)


def _value_labels(labels: dict[float | str, str]) -> tuple[tuple[str, str], ...]:
    """In the order of the codes. Stata's labels for .a to .z come as text among numbers."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return tuple((level_text(code), labels[code].strip() or level_text(code)) for code in codes)


def read_parquet(content: bytes) -> Dataset:
    from pyarrow import parquet

    about = parquet.read_metadata(pa.BufferReader(content))
    check_shape(about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    check_size(sum(group.total_byte_size for group in groups), unzipped=True)
    schema = about.schema.to_arrow_schema()
    # Kept as dictionaries until their full size is known.
    file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=schema.names)
    table = file.read().unify_dictionaries()
    check_size(sum(map(_text_size, table.columns)), unzipped=True)
    header: list[str] = []
    columns, info = [], {}
    for field, column in zip(schema, table.columns, strict=True):
        if not field.name.startswith("__index_level_"):
            has_order = pa.types.is_dictionary(field.type) and column.num_chunks
            levels = (
                list(map(level_text, column.chunk(0).dictionary.to_pylist())) if has_order else []
            )
            info[len(header)] = ColumnInfo(value_labels=tuple(zip(levels, levels, strict=True)))
            header.append(field.name)
            columns.append(_parquet_cells(field.name, column))
    return layout.as_table(header, columns, [remark("format", "Read as Parquet.")], info)


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def _parquet_cells(name: str, column: pa.ChunkedArray) -> pd.Series:
    kind = column.type
    if pa.types.is_nested(kind):
        raise InputError(f"{quoted(name)} holds lists or records, not single values.", column=name)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        dates = column.to_pandas(date_as_object=False, ignore_metadata=True)
        return dates.dt.tz_localize(None).astype("M8[ns]")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        numbers = pd.Series(column.to_numpy(), dtype=float)
        if pa.types.is_floating(kind) or not (numbers.abs() >= 1e15).any():
            return numbers
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        return layout.cells_from(column.to_pylist())
    return layout.text_cells(column.cast(pa.large_string()))
