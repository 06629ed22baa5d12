"""The whole checklist of a fitted model."""

from collections.abc import Iterator
from functools import partial

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time, peak_memory
from epidash.analysis.diagnostics.checklist import diagnose

ROLES = {"logistic": {"outcome": "ill"}, "cox": {"outcome": "died", "time": "days"}}


def run() -> Iterator[Result]:
    """Two sizes, to show that time and memory grow in step with the rows."""
    for rows in (10**5, 10**6):
        frame = cohort(rows)
        for family, roles in ROLES.items():
            spec = ed.ModelSpec(family=family, exposure="exposed", covariates=COVARIATES, **roles)
            job = partial(diagnose, ed.fit(frame, spec))
            yield Result(
                f"Checklist: {family}", rows, best_time(job), most_seconds=10, note=peak_memory(job)
            )
