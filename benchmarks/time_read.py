"""Read CSV against pandas and against fread with fixest; and the memory for other formats."""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyreadstat

import epidash as ed
from benchmarks.fixest import time_in_fixest
from benchmarks.timing import Result, best_time, megabytes
from epidash.datasets.read.limits import memory_used

ROWS = 1_000_000
COVARIATES = ["age", "sex", "region", "smoking", "bmi", "pressure", "cholesterol"]
SPEC = ed.ModelSpec(family="logistic", outcome="ill", exposure="exposed", covariates=COVARIATES)
_IN_R = (
    f"coeftable(feglm(ill ~ exposed + {' + '.join(COVARIATES)}, "
    'fread("rows.csv", na.strings = ""), binomial, notes = FALSE))'
)
_READ_WHEN_TOLD = (
    "import sys, epidash; read = epidash.read_table; print(flush=True); input(); read(sys.argv[1])"
)


def line_list(rows: int) -> pd.DataFrame:
    """An id, a date, categories, whole numbers and decimals, with some values missing."""
    random = np.random.default_rng(2)

    def drawn(*levels: str | None) -> np.ndarray:
        return np.array(levels, object)[random.integers(0, len(levels), rows)]

    age, exposed = random.integers(18, 95, rows), random.integers(0, 2, rows)
    risk = 1 / (1 + np.exp(4 - 0.03 * age - 0.5 * exposed))
    columns = {
        "id": np.arange(1, rows + 1),
        "seen": drawn(*pd.date_range("2015-01-01", periods=3_000).strftime("%d/%m/%Y")),
        "age": age,
        "sex": drawn("Female", "Male"),
        "region": drawn("North", "South", "East", "West", "Central"),
        "smoking": drawn(*["Never", "Former", "Current"] * 10, None),
        "bmi": np.where(random.random(rows) < 0.05, np.nan, random.normal(27, 4, rows).round(1)),
        "pressure": random.normal(130, 15, rows).astype(int),
        "cholesterol": random.normal(5.2, 1, rows).round(2),
        "years": random.exponential(5, rows).round(3),
        "exposed": exposed,
        "ill": (random.random(rows) < risk).astype(int),
    }
    return pd.DataFrame(columns)


def against_pandas(job: str, frame: pd.DataFrame, path: Path, **style) -> Result:
    frame.to_csv(path, index=False, **style)
    style.pop("quoting", None)
    peers = {"pandas.read_csv": best_time(lambda: pd.read_csv(path, **style), 3)}
    return Result(job, len(frame), best_time(lambda: ed.read_table(path), 3), peers)


def with_memory(package: str, path: Path) -> Result:
    """What a fresh process and its worker hold at most, over what it held before the reading."""
    command = [sys.executable, "-c", _READ_WHEN_TOLD, path]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        before, peak, start = memory_used(process), 0, time.perf_counter()
        process.stdin.write(b"\n")
        while process.poll() is None:
            peak = max(peak, memory_used(process) - before)
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    note = f"{megabytes(peak)}, {peak / path.stat().st_size:.1f}× the file"
    return Result(f"Read a {package} file", ROWS, time.perf_counter() - start, note=note)


def run() -> Iterator[Result]:
    frame = line_list(ROWS)
    wide = pd.concat([frame.head(1_000).add_suffix(f"_{copy}") for copy in range(166)], axis=1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        yield against_pandas("Read and type 12 mixed columns", frame, path)
        yield Result(
            "From that CSV file to logistic estimates",
            ROWS,
            best_time(lambda: ed.fit(ed.read_table(path), SPEC).effects, 3),
            time_in_fixest(frame, {"fread and fixest": _IN_R}),
        )
        style = {"sep": ";", "decimal": ",", "quoting": csv.QUOTE_NONNUMERIC}
        yield against_pandas("Read them with quotes and decimal commas", frame, path, **style)
        yield against_pandas(f"Read and type {wide.shape[1]:,} columns", wide, path)
        frame = frame.fillna({"smoking": ""})
        frame.to_stata(path := Path(folder, "rows.dta"), write_index=False)
        yield with_memory("Stata", path)
        pyreadstat.write_xport(frame, path := Path(folder, "rows.xpt"))
        yield with_memory("SAS transport", path)
