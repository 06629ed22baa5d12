"""Many exposures at once, beside a loop in R."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time, time_in_r
from epidash.analyses.paper.findings.many import ManyAssociations
from epidash.datasets.dataset import as_dataset
from epidash.present.workbench import Workbench

ROWS = 100_000
EXPOSURES = [f"e{number}" for number in range(100)]
LOGISTIC = ed.ModelSpec(family="logistic", outcome="ill", exposure="exposed", covariates=COVARIATES)
COX = LOGISTIC.replace(family="cox", outcome="died", time="days")
_TIMED_IN_R = 2


def many(frame: pd.DataFrame, spec: ed.ModelSpec) -> object:
    topic = ManyAssociations(spec=spec, columns=tuple(EXPOSURES), correction="fdr")
    return topic.answer(Workbench(as_dataset(frame)))


def run() -> Iterator[Result]:
    values = np.random.default_rng(2).normal(size=(ROWS, len(EXPOSURES))).round(3)
    values[:, ::2] = values[:, ::2] > 0.5
    frame = cohort(ROWS).join(pd.DataFrame(values, columns=EXPOSURES))
    fits = ", ".join(
        f"vcov(glm(ill ~ {' + '.join([column, *COVARIATES])}, binomial, d))"
        for column in EXPOSURES[:_TIMED_IN_R]
    )
    few = time_in_r(
        frame.drop(columns=EXPOSURES[_TIMED_IN_R:]), {"R glm": f"list({fits})"}, "library(stats)"
    )
    peers = {name: seconds * len(EXPOSURES) / _TIMED_IN_R for name, seconds in few.items()}
    note = f"R's time is scaled up from {_TIMED_IN_R} exposures"
    seconds = best_time(partial(many, frame, LOGISTIC), 1)
    yield Result("100 exposures, logistic", ROWS, seconds, peers, note=note)
    yield Result("100 exposures, Cox", ROWS, best_time(partial(many, frame, COX), 1))
