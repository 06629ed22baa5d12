"""The change-in-estimate table for ten covariates, against the same refits in R."""

from collections.abc import Iterator

import pandas as pd

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.fixest import time_in_fixest
from benchmarks.time_read import SPEC, line_list
from benchmarks.timing import Result, best_time, time_in_r
from epidash.analyses.confounding.assessment import assess_confounding

ROWS = 10**5
TEN = COVARIATES[:10]
# Each distinct model once, as epidash does. epidash also standardises each of them; R need not.
IN_R = f"""
  all <- c({", ".join(f'"{name}"' for name in TEN)})
  sets <- c(list(character()), all, lapply(all, setdiff, x = all), lapply(2:10, head, x = all))
  for (set in unique(sets)) vcov(glm(reformulate(c("exposed", set), "ill"), binomial, d))
"""


def run() -> Iterator[Result]:
    frame = cohort(ROWS)
    spec = ed.ModelSpec(
        family="logistic", design="cohort", outcome="ill", exposure="exposed", covariates=TEN
    )
    seconds = best_time(lambda: assess_confounding(ed.fit(frame, spec)))
    in_r = time_in_r(frame, {"R glm": IN_R}, "library(stats)")
    yield Result("Change in estimate", ROWS, seconds, in_r)

    yield against_one_fit(line_list(10**6), spec.replace(covariates=SPEC.covariates))
    yield against_one_fit(cohort(10**6, seed=5), spec.replace(covariates=COVARIATES))


def against_one_fit(frame: pd.DataFrame, spec: ed.ModelSpec) -> Result:
    model, terms = ed.fit(frame, spec), " + ".join(spec.predictors)
    job = {"one fit in fixest": f'vcov(feglm(ill ~ {terms}, d, "logit", notes = FALSE))'}
    seconds = best_time(lambda: assess_confounding(model))
    name = f"Change in estimate, {len(spec.covariates)} covariates"
    return Result(name, len(frame), seconds, time_in_fixest(frame.dropna(), job))
