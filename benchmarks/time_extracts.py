"""From 50 million rows of Parquet to the estimates, against the bare query in DuckDB."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import psutil

import epidash as ed
from benchmarks.timing import Result, best_time, megabytes
from epidash.datasets.sources.recipe import Origin
from epidash.project.sources import project_from

ROWS = 50_000_000
_CLAIMS = f"""
    SELECT i AS id, 18 + hash(i, 1) % 82 AS age,
        ['female', 'male'][1 + (hash(i, 2) % 2)::INT] AS sex,
        'region ' || hash(i, 3) % 12 AS region, (1 + hash(i, 4) % 5)::INT AS deprivation,
        CASE WHEN hash(i, 5) % 20 > 0 THEN 17 + hash(i, 6) % 2000 / 100 END AS bmi,
        (hash(i, 7) % 10 < 3)::INT AS exposed, (hash(i, 8) % 1000 < age + 30 * exposed)::INT AS ill,
        DATE '2015-01-01' + (hash(i, 9) % 3000)::INT AS seen
    FROM range({ROWS}) AS rows(i)"""
_BARE = """
    SELECT ill, exposed, sex, region, deprivation,
        CASE WHEN age < 40 THEN 0 WHEN age < 65 THEN 1 WHEN age < 80 THEN 2 ELSE 3 END,
        CASE WHEN bmi < 25 THEN 0 WHEN bmi < 30 THEN 1 WHEN bmi >= 30 THEN 2 END, count(*)
    FROM read_parquet(?) WHERE seen >= DATE '2016-01-01' GROUP BY ALL"""
RECIPE = ed.Extract(
    columns=["ill", "exposed", "sex", "region", "deprivation"],
    bands=[
        ed.Bin(column="age", cuts=[40, 65, 80], into="age"),
        ed.Bin(column="bmi", cuts=[25, 30], into="bmi"),
    ],
    where=ed.Condition(column="seen", test=">=", values=["2016-01-01"]),
)
SPEC = ed.ModelSpec(
    family="logistic",
    design="cohort",
    outcome="ill",
    exposure="exposed",
    covariates=["age", "sex", "region", "deprivation", "bmi"],
)


def write_claims(path: Path) -> None:
    duckdb.connect().sql(_CLAIMS).write_parquet(str(path))


def command(*arguments: object) -> tuple[float, float]:
    """Its seconds from a cold start, and the most memory that its process held."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "epidash", *map(str, arguments)])
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak


def run():
    with tempfile.TemporaryDirectory() as folder:
        path, saved = Path(folder, "claims.parquet"), Path(folder, "study.epidash")
        write_claims(path)
        bare = best_time(lambda: duckdb.connect().execute(_BARE, [str(path)]).fetchall())
        seconds = best_time(lambda: ed.fit(ed.extract(path, RECIPE), SPEC).effects)
        yield Result("Parquet to logistic estimates", ROWS, seconds, {"DuckDB's query": bare})
        project = project_from(Origin(source=str(path), extract=RECIPE), "")
        saved.write_bytes(ed.project_file(project.replace(question=SPEC)))
        seconds, peak = command("report", saved, "--out", Path(folder, "briefing.pdf"))
        job = "Parquet to a PDF briefing, by `epidash report`"
        yield Result(job, ROWS, seconds, note=megabytes(peak))
