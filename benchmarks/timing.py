"""Timing in Python and in R, and the rows of the table."""

import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import pandas as pd

_REPEATS = 7
_ENOUGH_SECONDS = 3


@dataclass(frozen=True)
class Result:
    header: ClassVar[str] = (
        "| Job | Rows | epidash | Peers | Lead over the fastest |\n|---|--:|--:|---|--:|"
    )
    job: str
    rows: int
    seconds: float
    peers: Mapping[str, float] = field(default_factory=dict)
    note: str = ""

    def line(self) -> str:
        lead = min(self.peers.values()) / self.seconds if self.peers else None
        cells = (
            self.job,
            f"{self.rows:,}",
            ", ".join(filter(None, [f"{self.seconds:.3f} s", self.note])),
            ", ".join(f"{name} {seconds:.3f} s" for name, seconds in self.peers.items()),
            "" if lead is None else f"{lead:.{1 + (lead < 0.1)}f}×",
        )
        return f"| {' | '.join(cells)} |"


def best_time(job: Callable[[], object], repeats: int = _REPEATS) -> float:
    """The best of a few runs: fewer for a slow job, but never only the first of several."""
    times: list[float] = []
    while len(times) < repeats and (len(times) < 2 or sum(times) < _ENOUGH_SECONDS):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def once(job: Callable[[], object]) -> float:
    return best_time(job, repeats=1)


def peak_memory(job: Callable[[], object]) -> float:
    """What the job allocates on top of its input, in bytes."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def time_in_r(frame: pd.DataFrame, jobs: Mapping[str, str], setup: str = "") -> dict[str, float]:
    """As `best_time`, for R expressions on the frame, which R holds in memory as `d`."""
    lines = [
        'd <- read.csv("rows.csv", stringsAsFactors = TRUE)',
        f"suppressMessages({{{setup}}})",
        "best <- function(job) { times <- c()",
        f"  while (length(times) < {_REPEATS} &&",
        f"    (length(times) < 2 || sum(times) < {_ENOUGH_SECONDS}))",
        '    times <- c(times, system.time(capture.output(invisible(job())))[["elapsed"]])',
        '  cat(min(times), "\\n") }',
        *(f"best(function() {{ {code} }})" for code in jobs.values()),
    ]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "rows.csv"), index=False)
        Path(folder, "jobs.R").write_text("\n".join(lines))
        output = subprocess.check_output(["Rscript", "jobs.R"], cwd=folder, text=True)
    return dict(zip(jobs, map(float, output.split()), strict=True))
