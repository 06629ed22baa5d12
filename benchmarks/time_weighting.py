"""Survey designs and multiple imputation, beside R's survey and mice and the Python package svy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import svy

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.timing import Result, best_time, time_in_r

SPEC = ed.ModelSpec(family="logistic", outcome="ill", exposure="exposed", covariates=COVARIATES)


def ours(frame: pd.DataFrame, rows: ed.SurveyRows) -> object:
    return ed.fit(ed.Preparation(rows=rows).apply(frame), SPEC).coefficients


def in_svy(frame: pl.DataFrame, design: svy.Design) -> object:
    terms = [c if frame[c].dtype.is_numeric() else svy.Cat(c) for c in SPEC.predictors]
    method = "taylor" if design.rep_wgts is None else "replication"
    return svy.Sample(frame, design).glm.fit(y="ill", x=terms, family="binomial", method=method)


def run() -> Iterator[Result]:
    random = np.random.default_rng(1)

    def sampled(rows: int) -> pd.DataFrame:
        stratum, psu = random.integers(2_000, size=rows), random.integers(4, size=rows)
        return cohort(rows).assign(
            w=random.lognormal(size=rows), stratum=stratum, psu=4 * stratum + psu
        )

    frame = sampled(400_000)
    seconds = best_time(
        partial(ours, frame, ed.SurveyRows(weight="w", strata="stratum", psu="psu"))
    )
    design = svy.Design(stratum="stratum", psu="psu", wgt="w")
    peers = {"svy": best_time(partial(in_svy, pl.from_pandas(frame), design))}
    yield Result("Survey: logistic, 2,000 strata", len(frame), seconds, peers)

    frame = sampled(50_000)
    replicates = {f"r{k}": frame.w * random.choice([0.5, 1.5], len(frame)) for k in range(1, 81)}
    frame = frame.join(pd.DataFrame(replicates))
    rows = ed.SurveyRows(weight="w", replicates=list(replicates), replication="fay", fay=0.5)
    weights = svy.RepWeights(method="BRR", prefix="r", n_reps=80, fay_coef=0.5)
    peers = {
        "svy": best_time(
            partial(in_svy, pl.from_pandas(frame), svy.Design(wgt="w", rep_wgts=weights))
        )
    }
    yield Result("Survey: 80 replicates", len(frame), best_time(partial(ours, frame, rows)), peers)

    frame = cohort(10_000)[["ill", *SPEC.predictors]]
    for column in SPEC.covariates[:6]:
        frame[column] = frame[column].mask(random.random(len(frame)) < 0.1)
    # mice's default of five iterations; ours is ten.
    spec = SPEC.replace(imputation=ed.Imputation(m=20, iterations=5))
    job = f"pool(with(mice(d, m = 20, printFlag = FALSE), glm(ill ~ {R_TERMS}, binomial)))"
    setup = 'library(mice); d[d == ""] <- NA; d <- droplevels(d)'
    peers = time_in_r(frame, {"R mice": job}, setup)
    seconds = best_time(lambda: ed.fit(frame, spec).coefficients)
    yield Result("Imputation: 20 times, 6 incomplete columns", len(frame), seconds, peers)
