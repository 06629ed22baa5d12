"""The less common families, from a frame in memory to estimates and standard errors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import epidash as ed
from benchmarks.cohort import COVARIATES, R_TERMS, cohort
from benchmarks.timing import Result, best_time, time_in_r

ROWS = 100_000
# Each job: its spec, its peer in R with the call, and the lead that it aims for.
JOBS: dict[str, tuple[dict[str, Any], str, str, int | None]] = {
    "ordinal": ({"outcome": "grade"}, "clm", "ordinal::clm(factor(grade) ~ {}, data = d)", 2),
    "multinomial": (
        {"outcome": "grade"},
        "multinom",
        "nnet::multinom(factor(grade) ~ {}, d, Hess = TRUE)",
        2,
    ),
    "conditional_logistic": (
        {"outcome": "case", "strata": "person"},
        "clogit",
        "clogit(case ~ {} + strata(person), d)",
        2,
    ),
    "negative_binomial": ({"outcome": "spells"}, "glm.nb", "MASS::glm.nb(spells ~ {}, d)", 2),
    "firth": (
        {"outcome": "ill"},
        "brglm2",
        "glm(ill ~ {}, binomial, d, method = brglm2::brglmFit)",
        2,
    ),
    "log_binomial": (
        {"outcome": "rare"},
        "glm",
        'glm(rare ~ {}, binomial("log"), d, start = c(-4, rep(0, 15)))',
        2,
    ),
    "rate_difference": (
        {"outcome": "common"},
        "glm",
        'glm(common ~ {}, poisson("identity"), d)',
        2,
    ),
    "weibull": (
        {"outcome": "died", "time": "days"},
        "survreg",
        "survreg(Surv(days, died) ~ {}, d)",
        2,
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
        2,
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


def run() -> Iterator[Result]:
    frame = rows()
    calls = {name: f"vcov({call.format(R_TERMS)})" for name, (_, _, call, _) in JOBS.items()}
    in_r = time_in_r(frame, calls, "library(survival)")
    for name, (_, peer, _, goal) in JOBS.items():
        seconds = best_time(partial(ours, frame, name))
        yield Result(f"Fit: {name}", ROWS, seconds, {f"R {peer}": in_r[name]}, goal)
