"""The tables of a SAS transport file, which ReadStat would run together."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import IO

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import checkpoint
from epidash.core.wording import quoted
from epidash.datasets.read.layout import clean_text
from epidash.datasets.wording import question, remark, some, with_details

_RECORD = 80
_BLOCK = 10_000 * _RECORD
_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(ER|V8)  HEADER RECORD!{7}")


def members(file: IO[bytes]) -> dict[str, range]:
    """Where each table lies. Names that repeat are numbered."""
    starts, size = [], file.seek(0)
    while block := file.read(_BLOCK):
        checkpoint()
        starts += [size + m.start() for m in _MEMBER.finditer(block) if m.start() % _RECORD == 0]
        size += len(block)
    found: dict[str, range] = {}
    for number, (start, end) in enumerate(pairwise([*starts, size]), 1):
        file.seek(start)
        head = file.read(3 * _RECORD)
        length = 32 if b"MEMBV8" in head[:_RECORD] else 8
        name = clean_text(head[2 * _RECORD + 8 :][:length].decode("latin-1")) or "Table"
        found[f"{name} ({number})" if name in found else name] = range(start, end)
    return found


@contextmanager
def one_table(file: IO[bytes], wanted: str | None) -> Iterator[tuple[IO[bytes], list[Notice]]]:
    """A file with only that table, or else the first."""
    names = list(tables := members(file))
    if not names or tables[names[-1]].stop % _RECORD:
        raise InputError("The file has been cut short, or is not a SAS transport file.")
    if len(names) == 1:
        yield file, []
        return
    if (chosen := names[0] if wanted is None else wanted) not in tables:
        raise InputError(f"There is no table called {quoted(chosen)}, only {some(names)}.")
    notices = [remark("sheet", f"Read the table {quoted(chosen)}, of {some(names)}.")]
    if wanted is None:
        message = f"The file holds the tables {some(names)}. Which do you want?"
        notices.append(question(with_details("member", names), message))
    with tempfile.TemporaryFile() as copy:
        for part in (range(tables[names[0]].start), tables[chosen]):
            for start in part[::_BLOCK]:
                file.seek(start)
                copy.write(file.read(min(_BLOCK, part.stop - start)))
        yield copy, notices
