"""Normal, binomial and Poisson likelihoods, summed over blocks of rows that fit in the cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from epidash.core.arrays import Floats, blocks, by_block
from epidash.models.families.likelihood import Likelihood, Rows
from epidash.models.families.links import LOGIT
from epidash.models.optimise.newton import Evaluation
from epidash.models.sample.record import Sample


class RowTerms(NamedTuple):
    """One person's log-likelihood, and its slope and curvature in the linear predictor."""

    log_likelihood: Floats
    slope: Floats
    curvature: Floats


Kernel = Callable[[Floats, Floats], RowTerms]


@dataclass(frozen=True, eq=False)
class RowLikelihood(Likelihood):
    """Any likelihood in which a row depends on the parameters through one linear predictor."""

    has_cheap_score: ClassVar[bool] = True
    kernel: Kernel
    outcome: Floats
    weight: Floats
    null_intercept: float
    offset: Floats | None = None
    precision: Floats | None = None
    constant: float = 0.0
    conjugate: Callable[[Floats], Floats] | None = None
    """With a canonical link: the log-likelihood of each mean for itself, or NaN if impossible."""

    @property
    def null(self) -> Floats:
        return np.r_[self.null_intercept, np.zeros(self.matrix.shape[1] - 1)]

    def evaluate(self, params: Floats) -> Evaluation:
        def of_block(block: Floats, rows: slice) -> Evaluation:
            people, terms = self.weight[rows], self._terms(self._linear(block, params, rows), rows)
            return Evaluation(
                float(np.dot(people, terms.log_likelihood)),
                np.dot(people * terms.slope, block),
                np.dot(block.T * (people * terms.curvature), block),
            )

        total, score = self.constant, np.zeros(len(params))
        information = np.zeros((len(params), len(params)))
        for part in by_block(of_block, self.matrix):
            total += part.log_likelihood
            score += part.score
            information += part.information
        return Evaluation(total, score, information)

    def score(self, params: Floats) -> Floats:
        def of_block(block: Floats, rows: slice) -> Floats:
            linear = self._linear(block, params, rows)
            if self.kernel is _binomial:  # Its other terms cost twice as much again.
                slope = self.outcome[rows] - LOGIT.mean(linear)
            else:
                slope = self._terms(linear, rows).slope
            return np.dot(self.weight[rows] * slope, block)

        return sum(by_block(of_block, self.matrix), np.zeros(len(params)))

    def linear(self, params: Floats) -> Floats:
        return self._linear(self.matrix, params, slice(None))

    def row_terms(self, params: Floats) -> RowTerms:
        return self._terms(self.linear(params), slice(None))

    def _linear(self, block: Floats, params: Floats, rows: slice) -> Floats:
        linear: Floats = np.dot(block, params)
        if self.offset is not None:
            linear += self.offset[rows]
        return linear

    def _terms(self, linear: Floats, rows: slice) -> RowTerms:
        terms = self.kernel(self.outcome[rows], linear)
        if self.precision is None:
            return terms
        return RowTerms(*(self.precision[rows] * part for part in terms))

    def row_scores(self, params: Floats) -> Floats:
        return self.matrix * self.row_terms(params).slope[:, None]

    def factored_scores(self, params: Floats) -> tuple[Floats, Floats]:
        return self.matrix, self.row_terms(params).slope

    def working_weights(self, params: Floats) -> Floats:
        return self.row_terms(params).curvature

    def parts(self, whole: bool) -> Iterator[tuple[Floats, Rows]]:
        for rows in [slice(None)] if whole else blocks(self.matrix):
            yield self.matrix[rows], rows

    def widened(self, matrix: Floats, rows: Rows) -> Likelihood:
        by_row: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if np.ndim(v) == 1}
        return replace(self, matrix=matrix, **by_row)


def normal(matrix: Floats, sample: Sample) -> RowLikelihood:
    """Minus half the residual sum of squares: the variance is estimated afterwards."""
    weights = sample.precision
    precision = None if weights is None else weights / np.average(weights, weights=sample.weight)
    total = sample.weight if precision is None else sample.weight * precision
    mean = float(total @ sample.outcome / total.sum())
    return RowLikelihood(matrix, _normal, sample.outcome, sample.weight, mean, precision=precision)


def binomial(matrix: Floats, sample: Sample) -> RowLikelihood:
    log_odds = float(special.logit(sample.mean_outcome))
    return RowLikelihood(
        matrix, _binomial, sample.outcome, sample.weight, log_odds, conjugate=_binomial_conjugate
    )


def poisson(matrix: Floats, sample: Sample) -> RowLikelihood:
    log_rate = float(np.log(sample.event_rate))
    offset = None if sample.time is None else np.log(sample.time_at_risk)
    constant = -log_factorials(sample)
    return RowLikelihood(
        matrix,
        _poisson,
        sample.outcome,
        sample.weight,
        log_rate,
        offset,
        constant=constant,
        conjugate=_poisson_conjugate,
    )


def log_factorials(sample: Sample) -> float:
    if (most := sample.outcome.max()) < len(sample):
        # Counts repeat, so each value's factorial is worked out once.
        people = np.bincount(sample.outcome.astype(np.intp), sample.weight)
        return float(people @ special.gammaln(np.arange(most + 1) + 1))
    return float(sample.weight @ special.gammaln(sample.outcome + 1))


def _normal(outcome: Floats, linear: Floats) -> RowTerms:
    residual = outcome - linear
    return RowTerms(-0.5 * residual * residual, residual, np.ones_like(residual))


def _binomial(outcome: Floats, linear: Floats) -> RowTerms:
    # In terms of the less likely outcome, which keeps its precision as risks near 0 or 1.
    odds = np.exp(-np.abs(linear))
    smaller = odds / (1 + odds)
    surprise = outcome - ~np.signbit(linear)
    return RowTerms(
        surprise * linear - np.log1p(odds),
        surprise + np.copysign(smaller, linear),
        smaller * (1 - smaller),
    )


def _poisson(outcome: Floats, linear: Floats) -> RowTerms:
    mean = np.exp(linear)
    return RowTerms(outcome * linear - mean, outcome - mean, mean)


def _binomial_conjugate(risk: Floats) -> Floats:
    return risk * np.log(risk) + (1 - risk) * np.log1p(-risk)


def _poisson_conjugate(mean: Floats) -> Floats:
    return mean * (np.log(mean) - 1)
