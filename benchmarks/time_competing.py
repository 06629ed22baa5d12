"""Models with competing events, beside R's survival package."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.timing import Result, best_time, megabytes, peak_memory, time_in_r

SPEC = ed.ModelSpec(
    family="fine_gray",
    design="cohort",
    outcome="end",
    event="1",
    competing=["2"],
    time="days",
    exposure="exposed",
    covariates=COVARIATES,
)
_FINE_GRAY = f"""d$id <- seq_len(nrow(d))
long <- finegray(Surv(days, factor(end)) ~ id + {R_TERMS}, d, etype = "1")
vcov(coxph(Surv(fgstart, fgstop, fgstatus) ~ {R_TERMS}, long, weights = fgwt, cluster = id))"""


def with_two_causes(rows: int) -> pd.DataFrame:
    frame = cohort(rows)
    return frame.assign(end=frame.died * (1 + np.arange(rows) % 2))


def fine_gray(frame: pd.DataFrame) -> object:
    return ed.fit(frame, SPEC).coefficients


def run() -> Iterator[Result]:
    small, large = with_two_causes(10_000), with_two_causes(1_000_000)
    peers = time_in_r(small, {"R finegray and coxph": _FINE_GRAY}, "library(survival)")
    yield Result("Fine-Gray", len(small), best_time(partial(fine_gray, small)), peers)
    job = partial(fine_gray, large)
    yield Result("Fine-Gray", len(large), best_time(job), note=megabytes(peak_memory(job)))
    seconds = best_time(partial(ed.standardise, ed.fit(small, SPEC.replace(family="cox"))))
    yield Result("Standardised risks from both causes' Cox models", len(small), seconds)
