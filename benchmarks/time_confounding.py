"""The change-in-estimate table for ten covariates, against the same refits in R."""

from collections.abc import Iterator

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.fixest import time_in_fixest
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

    frame = cohort(10**6, seed=5)
    model = ed.fit(frame, spec.replace(covariates=COVARIATES))
    job = {"one fit in fixest": f'vcov(feglm(ill ~ {R_TERMS}, d, "logit"))'}
    seconds = best_time(lambda: assess_confounding(model))
    yield Result("Change in estimate: 31 refits", len(frame), seconds, time_in_fixest(frame, job))
