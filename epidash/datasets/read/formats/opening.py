"""Open a file, or the one that it holds if it is zipped, and tell its format."""

import gzip
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal, cast

from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.datasets.read import limits
from epidash.datasets.read.formats.unzipping import list_zip, open_member
from epidash.datasets.wording import some

File = str | Path | bytes | IO[bytes]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PACKAGE_FILES = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
TEXT_FILES = (".csv", ".tsv", ".tab", ".txt", ".dat")
SUFFIXES = (*TEXT_FILES, *WORKBOOKS, *PACKAGE_FILES, ".parquet", ".zip", ".gz")
_ZIP = b"PK\x03\x04"
_FIRST_BYTES = {
    _ZIP: ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PAR1\x15": ".parquet",
    b"<stata_dta>": ".dta",
    b"$FL2": ".sav",
    b"$FL3": ".sav",
    b"HEADER RECORD*": ".xpt",
}
_BLOCK = 2**20


@dataclass(frozen=True)
class Opened:
    stream: IO[bytes]
    name: str
    size: int | None
    """None until it is unpacked, in a gzip file."""
    held: Literal["on disk", "in memory", "zipped"]

    def starts_with(self, start: bytes) -> bool:
        self.stream.seek(0)
        found = self.stream.read(len(start))
        self.stream.seek(0)
        return found == start

    @property
    def suffix(self) -> str:
        """That of its format, going by its first bytes or else by its name."""
        own = Path(self.name.strip().lower()).suffix
        shown = (suffix for start, suffix in _FIRST_BYTES.items() if self.starts_with(start))
        # Many systems export plain text under the name .xls.
        return next(shown, ".txt" if own == ".xls" else own)

    def content(self) -> bytes:
        self._check_size(self.size or 0)
        limits.check_room(text=(self.size or 0) if self.held == "zipped" else 0)
        content = self.stream.read(limits.MOST_BYTES + 1 if self.size is None else self.size)
        self._check_size(len(content))
        return content

    @contextmanager
    def on_disk(self, most: int | None = None) -> Iterator[IO[bytes]]:
        """As a file that another process can read. Any copy has no name, and goes when closed."""
        self._check_size(self.size or 0, most)
        if self.held == "on disk":
            yield self.stream
            return
        if (self.size or 0) > shutil.disk_usage(tempfile.gettempdir()).free:
            raise InputError("There is not enough free disk space to unpack it.")
        with tempfile.TemporaryFile() as copy:
            while block := self.stream.read(_BLOCK):
                checkpoint()
                self._check_size(copy.tell() + len(block), most)
                copy.write(block)
            yield copy

    def _check_size(self, size: int, most: int | None = None) -> None:
        limits.check_size(size, self.held == "zipped", most)


@contextmanager
def opened(file: File, name: str) -> Iterator[Opened]:
    with ExitStack() as stack:
        if isinstance(file, str | Path):
            if not Path(file).is_file():
                raise InputError("There is no such file.")
            stream = stack.enter_context(Path(file).open("rb"))
            found = Opened(stream, name, Path(file).stat().st_size, "on disk")
        else:
            content = file if isinstance(file, bytes) else file.read()
            content = content.encode("utf-8-sig") if isinstance(content, str) else content
            found = in_memory(content, name)
        yield _unzipped(found)


def in_memory(content: bytes, name: str = "") -> Opened:
    return Opened(io.BytesIO(content), name, len(content), "in memory")


def _unzipped(found: Opened) -> Opened:
    if found.starts_with(b"\x1f\x8b"):
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=found.stream))
        return Opened(stream, found.name.lower().removesuffix(".gz"), None, "zipped")
    if not found.starts_with(_ZIP):
        return found
    archive = list_zip(content := found.content())
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return in_memory(content, found.name)
    paths = {name: PurePosixPath(name.strip().lower()) for name in archive.namelist()}
    tables = [name for name, p in paths.items() if p.suffix in SUFFIXES and p.name[0] != "."]
    if len(tables) != 1:
        held = some(tables) or "none"
        raise InputError(f"A zip file must hold one table, and this holds {held}.")
    member = archive.getinfo(tables[0])
    return Opened(open_member(archive, tables[0]), tables[0], member.file_size, "zipped")
