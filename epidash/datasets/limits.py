"""The largest table that is read. Each limit is checked before the work that it guards."""

from epidash.notices import InputError

MOST_BYTES = 500 * 2**20
MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 250_000_000
"""As many as the largest text file could hold. Other formats can pack in far more."""


def check_size(size: int, unzipped: bool = False) -> None:
    if size > MOST_BYTES:
        _refuse(f"is over {MOST_BYTES // 2**20} MB" + " once unzipped" * unzipped)


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        _refuse(f"has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")
    if rows > MOST_ROWS:
        _refuse(f"has {rows:,} rows, and the limit is {MOST_ROWS:,}")
    if rows * columns > most_cells:
        _refuse(f"spans {rows * columns:,} cells, and the limit is {most_cells:,}")


def _refuse(problem: str) -> None:
    raise InputError(
        f"The file {problem}. Save a copy with only the rows and columns that you need.",
        code="too_large",
    )
