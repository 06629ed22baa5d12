"""The whole checklist of a fitted model."""

from collections.abc import Iterator
from functools import partial

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time
from epidash.analyses.diagnostics.checklist import diagnose

ROLES = {"logistic": {"outcome": "ill"}, "cox": {"outcome": "died", "time": "days"}}


def run() -> Iterator[Result]:
    frame = cohort(10**6)
    for family, roles in ROLES.items():
        spec = ed.ModelSpec(family=family, exposure="exposed", covariates=COVARIATES, **roles)
        seconds = best_time(partial(diagnose, ed.fit(frame, spec)))
        yield Result(f"Checklist: {family}", len(frame), seconds)
