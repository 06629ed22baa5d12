"""How time and memory grow with the rows: through the API, each page and the command."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import epidash as ed
from benchmarks.cohort import COVARIATES
from benchmarks.projects import PAGES, QUESTION, fresh_project, private_store, visit
from benchmarks.timing import best_time, megabytes, once, peak_memory
from tests.ui.driver import App

ROWS = (10**3, 10**5, 10**6)
SPARE_COLUMNS = (0, 82)
_PAGE_RUNS = 2

Cost = tuple[float, float]
"""Seconds and bytes."""


@dataclass(frozen=True)
class Growth:
    header: ClassVar[str] = (
        "| Job | Columns | 1,000 rows | 100,000 | 1,000,000 | Memory at 1,000,000 "
        "| Last tenfold: time, memory |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    job: str
    columns: int
    costs: list[Cost]

    def line(self) -> str:
        *_, smaller, larger = self.costs
        time, memory = (after / before for before, after in zip(smaller, larger, strict=True))
        cells = (
            self.job,
            str(self.columns),
            *(f"{seconds:.3f} s" for seconds, _ in self.costs),
            megabytes(larger[1]),
            f"{time:.1f}×, {memory:.1f}×",
        )
        return f"| {' | '.join(cells)} |"


def through_the_api(data: ed.Dataset, file: Path) -> Mapping[str, Cost]:
    jobs: dict[str, Callable[[], object]] = {"read_table": partial(ed.read_table, file)}
    if spare := [column for column in data.frame if column.startswith("spare")]:
        widest = QUESTION.replace(covariates=[*COVARIATES, *spare])
        jobs[f"fit, {len(widest.covariates)} covariates"] = partial(ed.fit, data, widest)
        jobs["table_one"] = partial(ed.table_one, data, [*COVARIATES, *spare], "exposed")
    else:
        survival = QUESTION.replace(family="cox", outcome="died", time="days")
        model, cox = ed.fit(data, QUESTION), ed.fit(data, survival)
        jobs |= {
            "table_one": partial(ed.table_one, data, COVARIATES, "exposed"),
            "fit": partial(ed.fit, data, QUESTION),
            "fit, Cox": partial(ed.fit, data, survival),
            "assess_confounding": partial(ed.assess_confounding, model),
            "assess_interaction": partial(ed.assess_interaction, model, "region"),
            "screen_modifiers": partial(ed.screen_modifiers, model),
            "diagnose": partial(ed.diagnose, model),
            "diagnose, Cox": partial(ed.diagnose, cox),
            "select_terms": partial(ed.select_terms, model),
        }
    return {f"API: {name}": (best_time(job), peak_memory(job)) for name, job in jobs.items()}


def through_the_pages(rows: int, spare_columns: int) -> Mapping[str, Cost]:
    def tour(measure: Callable[[Callable[[], object]], float]) -> list[float]:
        app = App("projects", fresh_project(rows, spare_columns))
        return [measure(partial(visit, app, page)) for page in PAGES]

    tours = [tour(once) for _ in range(_PAGE_RUNS)]
    costs = zip(map(min, *tours), tour(peak_memory), strict=True)
    return {f"First view: {page.title()}": cost for page, cost in zip(PAGES, costs, strict=True)}


def through_the_command(spare_columns: int, file: Path) -> Mapping[str, Cost]:
    saved, peaks = file.with_name("study.epidash"), []
    saved.write_bytes(ed.project_file(fresh_project(1_000, spare_columns)))
    arguments = ["report", saved, "--data", file, "--out", file.with_suffix(".pdf")]

    def job() -> None:
        # Linux counts a child's peak from its parent's size, so a small process stands between.
        command = [sys.executable, "-c", _PEAK_OF_CHILD, sys.executable, "-m", "epidash"]
        output = subprocess.run([*command, *arguments], check=True, capture_output=True).stdout
        peaks.append(1024 * int(output.split()[-1]))

    return {"`epidash report --data`": (best_time(job), min(peaks))}


_PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def costs_at(rows: int, spare_columns: int, folder: Path) -> Mapping[str, Cost]:
    data, file = fresh_project(rows, spare_columns).data, folder / "rows.csv"
    data.frame.to_csv(file, index=False)
    return {
        **through_the_api(data, file),
        **through_the_pages(rows, spare_columns),
        **through_the_command(spare_columns, file),
    }


def run() -> Iterator[Growth]:
    with private_store(), tempfile.TemporaryDirectory() as folder:
        for spare in SPARE_COLUMNS:
            sizes = [costs_at(rows, spare, Path(folder)) for rows in ROWS]
            columns = len(fresh_project(10, spare).data.frame.columns)
            yield from (Growth(job, columns, [size[job] for size in sizes]) for job in sizes[0])
