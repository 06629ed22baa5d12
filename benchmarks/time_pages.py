"""Each page's server time on fresh data, then start-up and the command, as a user meets them."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time
from epidash.project.examples import examples
from tests.browser.driver import Screen, chromium, serving
from tests.pages.driver import App

PAGES = (
    "data",
    "explore",
    "fit",
    "confounding",
    "interaction",
    "diagnostics",
    "build",
    "trends",
    "briefing",
)
SIZES = ((10**3, 0), (10**5, 0), (10**6, 0), (10**3, 1_980), (10**5, 180))
QUESTION = ed.ModelSpec(
    family="logistic", design="cohort", outcome="ill", exposure="exposed", covariates=COVARIATES
)


def fresh_project(rows: int, spare_columns: int) -> ed.Project:
    random, frame = np.random.default_rng(rows), cohort(rows, seed=7)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) % 730, "D")
    spare = pd.DataFrame(random.normal(size=(rows, spare_columns))).add_prefix("spare")
    return ed.Project(data=ed.Dataset(frame.join(spare)), question=QUESTION)


def visit(app: App, page: str) -> float:
    seconds = best_time(partial(app.go, page), repeats=1)
    assert not app.test.error, app.test.error[0].value
    return seconds


def pages(rows: int, spare_columns: int) -> Iterator[Result]:
    project = fresh_project(rows, spare_columns)
    app, size = App("projects", project), f"{len(project.data.frame.columns):,} columns"
    first = {page: visit(app, page) for page in PAGES}
    again = {page: visit(app, page) for page in PAGES}
    each = ", ".join(f"{page} {seconds:.2f}" for page, seconds in first.items())
    yield Result(f"First view of nine pages, {size}", rows, sum(first.values()), note=f"({each})")
    slowest = max(again, key=again.__getitem__)
    yield Result(
        f"Return to the slowest page, {size}", rows, again[slowest], most_seconds=0.5, note=slowest
    )


def example_clicks() -> Result:
    app, times = App(), {}
    for name in examples():
        app.go("data").set("Or try an example", name)
        times[name] = max(best_time(partial(app.click, "Open this example"), 1), visit(app, "fit"))
    slowest = max(times, key=times.__getitem__)
    note = f"{slowest}; median {np.median(list(times.values())):.3f} s"
    rows = len(ed.load_example(slowest).frame)
    return Result(
        "Open an example, or its Fit page: the slowest",
        rows,
        times[slowest],
        most_seconds=0.3,
        note=note,
    )


def start_up() -> Result:
    with chromium() as browser:
        start = time.perf_counter()
        with serving() as url:
            page = Screen(browser, url).page
            page.goto(f"{url}/fit")
            page.locator(".sentence").wait_for()
            seconds = time.perf_counter() - start
    return Result("From the command to the first answer on screen", 3_154, seconds, most_seconds=4)


def command(rows: int, folder: Path) -> Result:
    project, saved, newer = fresh_project(1_000, 0), folder / "study.epidash", folder / "newer.csv"
    saved.write_bytes(ed.project_file(project))
    fresh_project(rows, 0).data.frame.to_csv(newer, index=False)
    arguments = ["report", saved, "--data", newer, "--out", folder / "briefing.pdf"]
    job = partial(
        subprocess.run,
        [sys.executable, "-m", "epidash", *arguments],
        check=True,
        capture_output=True,
    )
    return Result("`epidash report --data`: from a CSV file to a PDF", rows, best_time(job, 1))


def run() -> Iterator[Result]:
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    yield start_up()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EPIDASH_DATA_DIR"] = folder
        list(pages(500, 0))  # Imports are start-up's cost, not a page's.
        yield example_clicks()
        for size in SIZES:
            yield from pages(*size)
        for rows in (10**3, 10**5, 10**6):
            yield command(rows, Path(folder))
