"""Bootstrap validation of a logistic model."""

from collections.abc import Iterator

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.timing import Result, best_time, time_in_r
from epidash.analyses.selection.validation import validate


def run() -> Iterator[Result]:
    frame = cohort(10_000)
    spec = ed.ModelSpec(family="logistic", outcome="ill", covariates=["exposed", *COVARIATES])
    in_r = {"R rms::validate": f"validate(lrm(ill ~ {R_TERMS}, d, x = TRUE, y = TRUE), B = 200)"}
    seconds = best_time(lambda: validate(ed.fit(frame, spec)))
    yield Result(
        "Validate: 200 bootstrap fits",
        len(frame),
        seconds,
        time_in_r(frame, in_r, "library(rms)"),
    )
