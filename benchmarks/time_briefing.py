"""A briefing from nothing: the fit, the checks, the subgroups, the charts and the file."""

import tempfile
from functools import partial
from pathlib import Path

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time
from epidash.project.briefing import write_briefing
from epidash.project.record import Project, example_project
from epidash.report.formats.registry import FORMATS


def run():
    spec = ed.ModelSpec(
        family="logistic", design="cohort", outcome="ill", exposure="exposed", covariates=COVARIATES
    )
    large = Project(data=ed.Dataset(cohort(100_000)), question=spec)
    jobs = [(example_project("heart-disease"), ending) for ending in FORMATS] + [(large, ".pdf")]
    with tempfile.TemporaryDirectory() as folder:
        for project, ending in jobs:
            path = Path(folder, f"briefing{ending}")
            # Once only: a second run would find its charts already drawn.
            seconds = best_time(partial(write_briefing, project, path), repeats=1)
            rows = len(project.data.frame)
            yield Result(f"Briefing, {FORMATS[ending]}", rows, seconds)
