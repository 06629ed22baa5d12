"""The less common families, from a frame in memory to estimates and standard errors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from lifelines import WeibullAFTFitter

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.timing import Result, best_time, time_in_r

ROWS = 100_000
# Each job: its spec, and its peer in R with the call.
JOBS: dict[str, tuple[dict[str, Any], str, str]] = {
    "ordinal": ({"outcome": "grade"}, "clm", "ordinal::clm(factor(grade) ~ {}, data = d)"),
    "multinomial": (
        {"outcome": "grade"},
        "multinom",
        "nnet::multinom(factor(grade) ~ {}, d, Hess = TRUE)",
    ),
    "conditional_logistic": (
        {"outcome": "case", "strata": "person"},
        "clogit",
        "clogit(case ~ {} + strata(person), d)",
    ),
    "negative_binomial": ({"outcome": "spells"}, "glm.nb", "MASS::glm.nb(spells ~ {}, d)"),
    "firth": (
        {"outcome": "ill"},
        "brglm2",
        "glm(ill ~ {}, binomial, d, method = brglm2::brglmFit)",
    ),
    "log_binomial": (
        {"outcome": "rare"},
        "glm",
        'glm(rare ~ {}, binomial("log"), d, start = c(-4, rep(0, 15)))',
    ),
    "rate_difference": (
        {"outcome": "common"},
        "glm",
        'glm(common ~ {}, poisson("identity"), d)',
    ),
    "weibull": (
        {"outcome": "died", "time": "days"},
        "survreg",
        "survreg(Surv(days, died) ~ {}, d)",
    ),
    "GEE": (
        {
            "family": "logistic",
            "outcome": "ill",
            "cluster": "person",
            "correlation": "exchangeable",
        },
        "geeglm",
        'geepack::geeglm(ill ~ {}, binomial, d, id = person, corstr = "exchangeable")',
    ),
}


def rows() -> pd.DataFrame:
    """The cohort in sets of four, with an outcome for each family."""
    frame, random = cohort(ROWS), np.random.default_rng(2)
    person = np.arange(ROWS) // 4
    return frame.assign(
        person=person,
        grade=pd.qcut(frame.level, 4, labels=False),
        case=(frame.level.groupby(person).rank(method="first") == 4).astype(int),
        spells=frame.visits + random.negative_binomial(1, 0.4, ROWS),
        rare=frame.ill * (random.random(ROWS) < 0.2),
        common=random.poisson(5 + frame.exposed + frame.x1 / 50),
    )


def ours(frame: pd.DataFrame, name: str) -> object:
    fields = {"family": name, "exposure": "exposed", "covariates": COVARIATES} | JOBS[name][0]
    model = ed.fit(frame, ed.ModelSpec(**fields))
    # Wald intervals throughout, as the peers give.
    return model.inference.contrast(model.design.to_original_units())


def predictors(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(frame[["exposed", *COVARIATES]], drop_first=True, dtype=float)


def lifelines(frame: pd.DataFrame) -> object:
    columns = predictors(frame).join(frame[["days", "died"]])
    return WeibullAFTFitter().fit(columns, "days", "died").standard_errors_


def statsmodels(frame: pd.DataFrame) -> object:
    family, correlation = sm.families.Binomial(), sm.cov_struct.Exchangeable()
    matrix = sm.add_constant(predictors(frame))
    return sm.GEE(frame.ill, matrix, frame.person, family=family, cov_struct=correlation).fit().bse


def run() -> Iterator[Result]:
    frame, in_python = rows(), {"weibull": lifelines, "GEE": statsmodels}
    calls = {name: f"vcov({call.format(R_TERMS)})" for name, (_, _, call) in JOBS.items()}
    in_r = time_in_r(frame, calls, "library(survival)")
    for name, (_, peer, _) in JOBS.items():
        seconds, peers = best_time(partial(ours, frame, name)), {f"R {peer}": in_r[name]}
        if library := in_python.get(name):
            peers[library.__name__] = best_time(partial(library, frame))
        yield Result(f"Fit: {name}", ROWS, seconds, peers)
