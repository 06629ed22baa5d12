"""Generalised estimating equations: statsmodels' solver, with geepack's working correlations."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, optimize
from statsmodels.genmod import cov_struct, families
from statsmodels.genmod.generalized_estimating_equations import GEE

from epidash.datasets.columns import Floats, Integers
from epidash.models.cells import sum_by
from epidash.models.errors import Errors, Solution, gee_errors
from epidash.models.glm import RowLikelihood
from epidash.notices import InputError, quoted

MOST_PAIRS = 20_000_000
_MOST_STEPS = 100
_STRONGEST = 1 - 1e-6


class _Autoregressive(cov_struct.CovStruct):
    """Correlation ρ^k between visits k apart.

    statsmodels' own solves its equations as if no visit were ever missed, and fails on negative ρ.
    """

    def __init__(self, clusters: Integers, visits: Integers) -> None:
        """The rows must be sorted by cluster, then visit."""
        super().__init__()
        self.dep_params = 0.0
        self.steps = np.split(np.diff(visits, append=0), np.flatnonzero(np.diff(clusters)) + 1)
        firsts = [
            np.flatnonzero(clusters[lag:] == clusters[:-lag])
            for lag in range(1, max(map(len, self.steps)))
        ]
        self.earlier = np.concatenate(firsts)
        self.later = np.concatenate([rows + lag for lag, rows in enumerate(firsts, start=1)])
        self.lags, self.index, self.pairs = np.unique(
            visits[self.later] - visits[self.earlier], return_inverse=True, return_counts=True
        )

    def update(self, params: Floats) -> None:
        """Least squares on the products of all pairs of Pearson residuals."""
        means = np.concatenate([mean for mean, _ in self.model.cached_means])
        residuals = (self.model.endog - means) / np.sqrt(self.model.family.variance(means))
        products = residuals[self.earlier] * residuals[self.later] / np.mean(residuals**2)
        totals, lags = sum_by(self.index, products), self.lags

        def slope(rho: float) -> float:
            return float((lags * rho ** (lags - 1)) @ (totals - self.pairs * rho**lags))

        grid = np.linspace(-_STRONGEST, _STRONGEST, 200)
        powers = grid[:, None] ** lags
        best = int(np.argmin(powers**2 @ self.pairs - 2 * powers @ totals - 1e-9 * grid))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        has_root = slope(low) * slope(high) < 0
        self.dep_params = optimize.brentq(slope, low, high) if has_root else grid[best]

    def covariance_matrix_solve(
        self, expval: Floats, index: int, stdev: Floats, rhs: tuple[Floats, ...]
    ) -> list[Floats]:
        carried = self.dep_params ** self.steps[index][:-1]
        solved = []
        for values in rhs:
            scaled = values.T / stdev
            scaled[..., 1:] = (scaled[..., 1:] - carried * scaled[..., :-1]) / (1 - carried**2)
            scaled[..., :-1] -= carried * scaled[..., 1:]
            solved.append((scaled / stdev).T)
        return solved


def solve(independent: Solution) -> tuple[Solution, Errors]:
    """Carry on from the fit that takes the rows to be independent."""
    sample, maximum, likelihood = independent.sample, independent.maximum, independent.likelihood
    assert isinstance(likelihood, RowLikelihood) and sample.cluster is not None
    convention = gee_errors(independent)
    if maximum.divergent.size:
        raise InputError(
            "A term predicts some outcomes perfectly (separation), so the estimating equations "
            "have no solution. Merge levels, or clear the correlation to see which term it is.",
            code="gee_failed",
        )
    clusters = sample.cluster.codes.astype(np.intp)
    visits = 0 * clusters if sample.visit is None else sample.visit.codes.astype(np.intp)
    order = np.lexsort((visits, clusters))
    structure = _structure(independent, clusters[order], visits[order])
    basis = linalg.null_space(maximum.aliased.T)
    # The solver's tolerance is absolute, so a measurement is first put on a standard scale.
    outcome, origin, unit = sample.outcome, 0 * maximum.params, 1.0
    if independent.family.least_squares:
        outcome, origin = outcome - likelihood.linear(maximum.params), maximum.params
        unit = float(outcome.std())
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        result = GEE(
            outcome[order] / unit,
            likelihood.matrix[order] @ basis,
            clusters[order],
            family=getattr(families, str(independent.family.gee_variance))(),
            cov_struct=structure,
            offset=None if likelihood.offset is None else likelihood.offset[order],
        ).fit(
            _MOST_STEPS,
            1e-8 * float(np.abs(outcome / unit).sum()),
            (maximum.params - origin) @ basis,
            ddof_scale=0,
        )
    lowest = -1 / (np.bincount(clusters).max() - 1) if independent.spec.correlation != "ar1" else -1
    rho = float(structure.dep_params)
    if not (result and result.converged and lowest * _STRONGEST < rho < _STRONGEST):
        raise InputError(
            "The estimating equations did not settle on a possible correlation. Clear the "
            "correlation: the cluster-robust errors remain valid without it.",
            code="gee_failed",
        )
    params = origin + unit * basis @ result.params
    value = likelihood.evaluate(params).log_likelihood
    solution = replace(independent, maximum=replace(maximum, params=params, log_likelihood=value))
    covariance = unit**2 * basis @ result.cov_robust @ basis.T
    return solution, replace(convention, covariance=covariance, correlation=rho)


def _structure(solution: Solution, clusters: Integers, visits: Integers) -> Any:
    spec, sizes = solution.spec, np.bincount(clusters)
    name = quoted(solution.data.label(spec.roles["cluster"]))
    if sizes.max() == 1:
        raise InputError(
            f"No two rows share a value of {name}, so there is no correlation to estimate. "
            "Choose the column that names the person or the group.",
            column=spec.cluster,
        )
    if spec.correlation == "exchangeable":
        return cov_struct.Exchangeable()
    visit = quoted(solution.data.label(spec.roles["visit"]))
    if repeats := int(((np.diff(clusters) == 0) & (np.diff(visits) == 0)).sum()):
        raise InputError(
            f"{repeats:,} of the rows repeat a visit ({visit}) "
            f"within one {name}. AR(1) needs one row for each visit: remove the repeats, or use "
            "the exchangeable correlation.",
            code="repeated_visits",
            column=spec.visit,
        )
    if sizes @ (sizes - 1) / 2 > MOST_PAIRS:
        raise InputError(
            f"AR(1) takes at most {MOST_PAIRS:,} pairs of visits within clusters. Use the "
            "exchangeable correlation."
        )
    return _Autoregressive(clusters, visits)
