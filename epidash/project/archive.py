"""The `.epidash` file: a zip of project.json and one Parquet file for each table."""

import io
import zipfile
from functools import cache
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from epidash.notices import InputError, quoted
from epidash.project.bundled import without_false_claims
from epidash.project.packing import from_parquet, pack, to_parquet, unpack
from epidash.project.record import Project

_DOCUMENT = "project.json"
MOST_DOCUMENT_BYTES = 100_000_000
MOST_TABLE_BYTES = 4_000_000_000
"""For all of a project's tables together, once they are in memory."""


def project_file(project: Project) -> bytes:
    document, tables = pack(project)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_DOCUMENT, document, zipfile.ZIP_DEFLATED)
        for key, frame in tables.items():
            archive.writestr(f"tables/{key}.parquet", to_parquet(frame))
    return buffer.getvalue()


def read_project(source: str | Path | IO[bytes]) -> Project:
    name = quoted(Path(str(getattr(source, "name", source))).name)
    try:
        with zipfile.ZipFile(source) as archive:
            return without_false_claims(_read(archive, name))
    except InputError as error:
        if error.code in ("newer", "oversized"):
            raise
        raise _damaged(name) from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name} could not be opened: {error.strerror}.") from error
    except Exception as error:  # Zip, JSON, Arrow and pandas each fail in many ways of their own.
        raise _damaged(name) from error


def _read(archive: zipfile.ZipFile, name: str) -> Project:
    oversized = InputError(
        f"{name} is too large to open. Unpacked, its data may take up to "
        f"{MOST_TABLE_BYTES / 1e9:g} GB, and the rest {MOST_DOCUMENT_BYTES / 1e6:g} MB.",
        code="oversized",
    )
    room = MOST_TABLE_BYTES

    def member(path: str, most: int) -> bytes:
        size = archive.getinfo(path).file_size
        if size > most:
            raise oversized
        with archive.open(path) as stream:
            return stream.read(size)

    @cache
    def table(key: str) -> pd.DataFrame:
        nonlocal room
        content = member(f"tables/{key}.parquet", room)
        room -= _size_in_memory(pq.read_metadata(pa.BufferReader(content)))
        if room < 0:
            raise oversized
        return from_parquet(content)

    return unpack(member(_DOCUMENT, MOST_DOCUMENT_BYTES), table)


def _size_in_memory(table: pq.FileMetaData) -> int:
    groups = map(table.row_group, range(table.num_row_groups))
    return sum(max(g.total_byte_size, 8 * g.num_rows * g.num_columns) for g in groups)


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged, or is not an epidash project. Try another copy of it.")
