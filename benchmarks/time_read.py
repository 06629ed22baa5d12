"""Read and type a million rows by 20 columns, against a bare pandas.read_csv."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.cohort import cohort
from benchmarks.timing import Result, best_time

ROWS = 1_000_000


def line_list(rows: int) -> pd.DataFrame:
    """The cohort, with an identifier, a date and a long decimal that is sometimes missing."""
    random = np.random.default_rng(2)
    days = pd.date_range("2015-01-01", periods=3_000).strftime("%d/%m/%Y")
    return cohort(rows).assign(
        id=np.arange(1, rows + 1),
        seen=pd.Categorical.from_codes(random.integers(0, len(days), rows), days),
        marker=np.where(random.random(rows) < 0.1, np.nan, random.lognormal(size=rows)),
    )


def wide_list(rows: int) -> pd.DataFrame:
    """As many copies of the line list, side by side, as the limit on columns allows."""
    return pd.concat([line_list(rows).add_suffix(f"_{copy}") for copy in range(100)], axis=1)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for frame, goal in ((line_list(ROWS), 1 / 3), (wide_list(1_000), None)):
            frame.to_csv(path, index=False)
            yield Result(
                f"Read and type {len(frame.columns):,} columns",
                len(frame),
                best_time(lambda: ed.read_table(path)),
                {"pandas.read_csv": best_time(lambda: pd.read_csv(path))},
                least_lead=goal,
            )
