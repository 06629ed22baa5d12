"""Start-up, a click on an example, and the return to a page, as a user meets them."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import epidash as ed
from benchmarks.projects import PAGES, fresh_project, private_store, visit
from benchmarks.timing import Result, once
from epidash.project.examples import examples
from tests.browser.driver import Screen, chromium, serving
from tests.ui.driver import App

SIZES = ((10**6, 0), (10**6, 82), (10**3, 1_980))


def seconds_to_visit(app: App, page: str) -> float:
    return once(partial(visit, app, page))


def returns(rows: int, spare_columns: int) -> Iterator[Result]:
    project = fresh_project(rows, spare_columns)
    app, size = App("projects", project), f"{len(project.data.frame.columns):,} columns"
    for title in ("First view of", "Return to"):
        times = {page: seconds_to_visit(app, page) for page in PAGES}
        page = max(times, key=times.__getitem__)
        job = f"{title} the slowest page, {size}"
        yield Result(job, rows, times[page], note=page.title())


def example_clicks() -> Result:
    app, times = App(), {}
    for name in examples():
        opening = once(partial(app.click, app.go("data").gallery_label(name)))
        times[name] = max(opening, seconds_to_visit(app, "fit"))
    slowest = max(times, key=times.__getitem__)
    note = f"{slowest}; median {np.median(list(times.values())):.3f} s"
    rows = len(ed.load_example(slowest).frame)
    return Result(
        "Open an example, or its Fit page: the slowest",
        rows,
        times[slowest],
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
    return Result("From the command to the first answer on screen", 3_154, seconds)


def run() -> Iterator[Result]:
    yield start_up()
    with private_store():
        yield example_clicks()
        for size in SIZES:
            yield from returns(*size)
