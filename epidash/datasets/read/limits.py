"""The largest table that is read. Each limit is checked before the work that it guards."""

from contextlib import suppress
from pathlib import Path

import psutil

from epidash.core.errors import InputError

MOST_BYTES = 500 * 2**20
MOST_PACKAGE_BYTES = 4_000 * 2**20
"""For a Stata, SPSS or SAS file of which only some columns are read."""
MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 250_000_000
"""As many as the largest text file could hold. Other formats can pack in far more."""
MOST_WORKER_BYTES = 4_000_000_000
"""For the process that unpacks a workbook, or a Stata, SPSS or SAS file."""
# The peak memory of reading, for each cell and for each byte of text.
_CELL_BYTES, _TEXT_OVERHEAD = 20, 3
_ALWAYS_FITS = 20_000_000
_CGROUPS = Path("/sys/fs/cgroup")


def check_size(size: int, unzipped: bool = False, most: int | None = None) -> None:
    if size > (most := most or MOST_BYTES):
        raise too_large(f"is over {most // 2**20:,} MB{' once unzipped' if unzipped else ''}")


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise too_large(f"has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")
    if rows > MOST_ROWS:
        raise too_large(f"has {rows:,} rows, and the limit is {MOST_ROWS:,}")
    check_cells(rows * columns, most_cells)


def check_cells(cells: int, most: int) -> None:
    if cells > most:
        raise too_large(f"spans {cells:,} cells, and the limit is {most:,}")


def check_text(size: int) -> None:
    """A file may store a text once, and use it in many cells or labels."""
    if size > MOST_BYTES:
        raise too_large(f"holds over {MOST_BYTES // 2**20} MB of text once unpacked")


def check_room(cells: int = 0, text: int = 0) -> None:
    needed = cells * _CELL_BYTES + text * _TEXT_OVERHEAD
    if needed > _ALWAYS_FITS and needed > memory_left():
        raise short_of_memory()


def short_of_memory() -> InputError:
    return too_large("is too large to open in the memory that is left")


def too_large(problem: str) -> InputError:
    return InputError(
        f"The file {problem}. Save a copy with only the rows and columns that you need.",
        code="too_large",
    )


def memory_left() -> int:
    """Under the tightest of the computer's memory, a container's or service's cap, and `ulimit`."""
    process = psutil.Process()
    used = memory_used(process)
    left = [psutil.virtual_memory().total - used]
    with suppress(OSError, ValueError):  # A group with no cap says "max".
        group = Path("/proc/self/cgroup").read_text().strip().rpartition("::/")[2]
        left.append(int((_CGROUPS / group / "memory.max").read_text()) - used)
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        left.append(cap - process.memory_info().vms)
    return min(left)


def memory_used(process: psutil.Process) -> int:
    """With the processes that it started. One that has ended uses none."""
    used = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                used += member.memory_info().rss
    return used
