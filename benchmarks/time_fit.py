"""From a frame in memory to estimates and standard errors."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from glum import GeneralizedLinearRegressor
from lifelines import CoxPHFitter
from statsmodels.discrete.discrete_model import Logit, Poisson

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.fixest import time_in_fixest
from benchmarks.timing import Result, best_time, megabytes, peak_memory, time_in_r

PREDICTORS = ["exposed", *COVARIATES]
OUTCOMES = {"linear": "level", "logistic": "ill", "poisson": "visits", "cox": "died"}
IN_R = {
    "linear": ("lm", f"vcov(lm(level ~ {R_TERMS}, d))"),
    "logistic": ("glm", f"vcov(glm(ill ~ {R_TERMS}, binomial, d))"),
    "poisson": ("glm", f"vcov(glm(visits ~ {R_TERMS}, poisson, d))"),
    "cox": ("coxph", f"vcov(coxph(Surv(days, died) ~ {R_TERMS}, d))"),
}
IN_FIXEST = {
    "linear": f"vcov(feols(level ~ {R_TERMS}, d))",
    "logistic": f'vcov(feglm(ill ~ {R_TERMS}, d, "logit"))',
    "poisson": f"vcov(fepois(visits ~ {R_TERMS}, d))",
}


def ours(frame: pd.DataFrame, family: str) -> object:
    time = "days" if family == "cox" else None
    spec = ed.ModelSpec(
        family=family,
        outcome=OUTCOMES[family],
        time=time,
        exposure="exposed",
        covariates=COVARIATES,
    )
    return ed.fit(frame, spec).coefficients


def glum(frame: pd.DataFrame, family: str) -> object:
    name = "binomial" if family == "logistic" else family
    model = GeneralizedLinearRegressor(family=name, alpha=0, drop_first=True, robust=False)
    return model.fit(frame[PREDICTORS], frame[OUTCOMES[family]], store_covariance_matrix=True)


def statsmodels(frame: pd.DataFrame, family: str) -> object:
    matrix = pd.get_dummies(frame[PREDICTORS], drop_first=True, dtype=float).assign(constant=1.0)
    model = Logit if family == "logistic" else Poisson
    return model(frame[OUTCOMES[family]], matrix, check_rank=False).fit(disp=False).bse


def lifelines(frame: pd.DataFrame, _family: str) -> object:
    columns = pd.get_dummies(frame[[*PREDICTORS, "days", "died"]], drop_first=True, dtype=float)
    return CoxPHFitter().fit(columns, "days", "died").standard_errors_


def run() -> Iterator[Result]:
    in_python = {
        "linear": (),
        "logistic": (glum, statsmodels),
        "poisson": (glum, statsmodels),
        "cox": (lifelines,),
    }
    for rows in (10**4, 10**5, 10**6):
        frame = cohort(rows)
        in_r = time_in_r(
            frame, {family: code for family, (_, code) in IN_R.items()}, "library(survival)"
        )
        fixest = time_in_fixest(frame, IN_FIXEST)
        for family, others in in_python.items():
            job = partial(ours, frame, family)
            seconds = best_time(job)
            peers = {peer.__name__: best_time(partial(peer, frame, family)) for peer in others}
            peers[f"R {IN_R[family][0]}"] = in_r[family]
            if family in fixest:
                peers["fixest"] = fixest[family]
            yield Result(f"Fit: {family}", rows, seconds, peers, note=megabytes(peak_memory(job)))
