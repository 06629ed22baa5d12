"""A Parquet or CSV file, or a folder of them, as one table in DuckDB."""

import codecs
import re
from datetime import datetime
from pathlib import Path
from typing import Any

import ibis
import pyarrow as pa
from pyarrow import parquet

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.sources.engine import Engine

# DuckDB would guess each type from the first rows, and then read 1.5 as 2 and 007 as 7.
_CSV = {"all_varchar": True, "quote": '"', "comment": ""}
_ENCODING_BYTES = 2**22


def files_engine(backend: Any, path: Path) -> Engine:
    files = _files_in(path) if path.is_dir() else [path]
    if found := _ending_in(files, ".parquet"):
        table = backend.read_parquet(_as_patterns(found), union_by_name=True)
        return Engine(backend, _in_local_time(table, parquet.read_schema(found[0])))
    if found := _ending_in(files, ".csv", ".tsv", ".csv.gz"):
        options = _CSV | {"encoding": _encoding(found[0])}
        table = backend.read_csv(_as_patterns(found), union_by_name=True, **options)
        return Engine(backend, table, is_text=True)
    raise InputError(f"There is no Parquet or CSV file at {quoted(path)}.", code="source")


def _files_in(folder: Path) -> list[Path]:
    """Names that start with a dot or an underscore mark backups and unfinished work."""
    files = sorted(folder.rglob("*"))
    if any(file.name == "_delta_log" or file.name.endswith(".metadata.json") for file in files):
        raise InputError(
            f"{quoted(folder)} is a Delta or Iceberg table, whose files also hold rows that were "
            "changed or deleted. Read it through Spark, or export it as plain Parquet.",
            code="source",
        )
    return [f for f in files if not any(part[0] in "._" for part in f.relative_to(folder).parts)]


def _ending_in(files: list[Path], *endings: str) -> list[Path]:
    return [file for file in files if file.name.lower().endswith(endings) and file.is_file()]


def _as_patterns(files: list[Path]) -> list[str]:
    """DuckDB takes every path for a pattern."""
    return [re.sub(r"[*?\[]", r"[\g<0>]", str(file)) for file in files]


def _encoding(file: Path) -> str:
    with pa.input_stream(file) as stream:
        start = stream.read(_ENCODING_BYTES)
    if start.startswith(codecs.BOM_UTF16_LE):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


@ibis.udf.scalar.builtin(name="timezone", signature=(("string", "timestamp('UTC')"), "timestamp"))
def _on_the_clock(zone: str, instant: Any) -> datetime:
    """DuckDB's function of that name."""
    raise NotImplementedError


def _in_local_time(table: ibis.Table, schema: pa.Schema) -> ibis.Table:
    """DuckDB ignores the time zone that a column declares, which would move some days."""
    zones = {field.name: zone for field in schema if (zone := getattr(field.type, "tz", None))}
    local = {name: _local(table[name], zone) for name, zone in zones.items()}
    return table.mutate(**local) if local else table


def _local(values: ibis.Column, zone: str) -> ibis.Value:
    instants = values.cast("timestamp('UTC')")  # Ibis has no type for those in nanoseconds.
    if offset := re.fullmatch(r"([+-])(\d\d):(\d\d)", zone):
        sign, hours, minutes = offset.groups()
        shift = int(f"{sign}{60 * int(hours) + int(minutes)}")
        return _on_the_clock("UTC", instants) + ibis.interval(minutes=shift)
    return _on_the_clock(zone, instants)
