"""The Weibull accelerated-failure-time model, fitted by lifelines."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg

from epidash.models.maximiser import not_settled
from epidash.models.solving import Estimate, Problem


def solve(problem: Problem) -> Estimate:
    """The parameters are as survreg's: coefficients for log time, then ln(scale).

    The problem's likelihood is the exponential model's. It has infinite estimates just where the
    Weibull model does, which lifelines would not report.
    """
    from lifelines import WeibullAFTFitter
    from lifelines.exceptions import ConvergenceError

    sample, exponential = problem.sample, problem.climb()
    assert sample.time is not None
    basis = linalg.null_space(np.hstack([exponential.aliased, exponential.divergent]).T)
    # Those whose time to the event is infinite add nothing to the likelihood.
    finite = np.abs(problem.matrix @ exponential.divergent).max(axis=1, initial=0) < 1e-6
    names = [f"x{place:03}" for place in range(basis.shape[1])]
    frame = pd.DataFrame(problem.matrix @ basis, columns=names)
    frame = frame.assign(time=sample.time, event=sample.outcome, people=sample.people)[finite]
    fitter = WeibullAFTFitter(fit_intercept=False)
    spread = frame[names].std().to_numpy()
    start = np.r_[-exponential.params @ basis * np.where(spread < 1e-8, 1, spread), 0.0]
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            fitter.fit(
                frame,
                "time",
                "event",
                weights_col="people",
                initial_point=start,
                fit_options={"ftol": 1e-15, "maxiter": 500},
            )
    except ConvergenceError:
        raise not_settled() from None
    order = [*(("lambda_", name) for name in names), ("rho_", "Intercept")]
    covariance = fitter.variance_matrix_.loc[order, order].to_numpy()
    if not (np.isfinite(covariance).all() and np.linalg.eigvalsh(covariance)[0] > 0):
        raise not_settled()
    to_ours = linalg.block_diag(basis, -1.0)
    maximum = replace(
        exponential,
        params=to_ours @ fitter.params_.loc[order].to_numpy(),
        log_likelihood=float(fitter.log_likelihood_),
        inverse_information=to_ours @ covariance @ to_ours.T,
        aliased=np.pad(exponential.aliased, ((0, 1), (0, 0))),
        divergent=np.pad(exponential.divergent, ((0, 1), (0, 0))),
    )
    return Estimate(problem.likelihood, maximum)
