"""How R fits each family. The lines leave coefficients in `b`, and their covariance in `V`."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from epidash.models.result import FittedModel
from epidash.report.r_data import RData

Fitter = Callable[[FittedModel, dict[str, str], str], Iterator[str]]
"""From the model, R's name for the column in each role, and the formula's right side."""


def r_fit(model: FittedModel, data: RData, terms: str) -> Iterator[str]:
    roles = {role: data.names[column] for role, column in model.spec.roles.items()}
    yield from FITTERS[model.family.name](model, roles, terms)
    if math.isfinite(model.errors.df):
        clusters = f"length(unique(d${roles.get('cluster')})) - 1"
        yield f"df <- {clusters if 'cluster' in roles else 'df.residual(fit)'}"


def _least_squares(model: FittedModel, roles: dict[str, str], terms: str) -> Iterator[str]:
    weights = f", weights = {roles['weights']}" if "weights" in roles else ""
    yield f"fit <- lm({roles['outcome']} ~ {terms}, d{weights})"
    yield from _coefficients(model, roles)


def _glm(family: str, model: FittedModel, roles: dict[str, str], terms: str) -> Iterator[str]:
    offset = f" + offset(log({roles['time']}))" if "time" in roles else ""
    family = "quasipoisson" if model.errors.kind == "scaled" else family
    yield f"fit <- glm({roles['outcome']} ~ {terms}{offset}, {family}, d,"
    yield "           control = glm.control(epsilon = 1e-14, maxit = 100))"
    yield from _coefficients(model, roles)


def _cox(model: FittedModel, roles: dict[str, str], terms: str) -> Iterator[str]:
    times = ", ".join(roles[role] for role in ("entry", "time", "outcome") if role in roles)
    strata = f" + strata({roles['strata']})" if "strata" in roles else ""
    robust = ""
    if model.errors.kind == "robust":
        robust = f", cluster = {roles.get('cluster', 'seq_len(nrow(d))')}"
    yield "library(survival)"
    yield f'fit <- coxph(Surv({times}) ~ {terms}{strata}, d, ties = "efron"{robust},'
    yield "             control = coxph.control(eps = 1e-11, toler.chol = 1e-13, timefix = FALSE))"
    yield "b <- coef(fit)"
    yield "V <- vcov(fit)"
    if model.errors.correction != 1:
        yield f"clusters <- length(unique(d${roles['cluster']}))"
        yield "V <- V * clusters / (clusters - 1)"


def _coefficients(model: FittedModel, roles: dict[str, str]) -> Iterator[str]:
    yield "b <- coef(fit, complete = FALSE)"
    if "cluster" in roles:
        yield f"V <- sandwich::vcovCL(fit, d${roles['cluster']})"
    elif model.errors.kind != "robust":
        yield "V <- vcov(fit, complete = FALSE)"
    else:
        kind = "HC3" if model.family.outcome == "continuous" else "HC0"
        yield f'V <- sandwich::vcovHC(fit, "{kind}")'


FITTERS: dict[str, Fitter] = {
    "linear": _least_squares,
    "logistic": partial(_glm, "binomial"),
    "risk_ratio": partial(_glm, "poisson"),
    "risk_difference": _least_squares,
    "poisson": partial(_glm, "poisson"),
    "cox": _cox,
}
