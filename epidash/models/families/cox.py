"""Efron's partial likelihood, with strata, late entry and counted rows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from epidash.core.arrays import Floats, Integers, sum_by, weighted_gram
from epidash.core.progress import checkpoint
from epidash.core.threads import cached_property
from epidash.models.families.likelihood import Likelihood
from epidash.models.families.risk_sets import RiskSets, find_risk_sets
from epidash.models.optimise.newton import Evaluation
from epidash.models.sample.record import Sample

_ROUNDING = 1e-12
# Beyond this the square of a risk overflows.
_LARGEST_LOG_RISK = 300


@dataclass(frozen=True, eq=False)
class PartialLikelihood(Likelihood):
    has_cheap_score: ClassVar[bool] = True
    sample: Sample
    sets: RiskSets

    @property
    def null(self) -> Floats:
        return np.zeros(self.matrix.shape[1])

    def hazard_sums(self, params: Floats) -> "EfronSums":
        return EfronSums(self, self.matrix @ params)

    def evaluate(self, params: Floats) -> Evaluation:
        sums, people = self.hazard_sums(params), self.sample.weight
        observed, expected = people * self.sample.outcome, people * sums.expected
        value = float(observed @ sums.linear - self.sets.ties.weights @ np.log(sums.denominators))
        value = value if sums.linear.max() < _LARGEST_LOG_RISK else -np.inf
        score = np.dot(observed - expected, self.matrix)
        squares = weighted_gram(self.matrix, expected)
        found = Evaluation(value, score, squares - sums.squared_means())
        return _without_rounding(found, sums.rounding() * float(np.trace(squares)))

    def score(self, params: Floats) -> Floats:
        residuals = self.sample.outcome - self.hazard_sums(params).expected
        return np.asarray(np.dot(self.sample.weight * residuals, self.matrix))

    def row_scores(self, params: Floats) -> Floats:
        return self.hazard_sums(params).row_scores()

    def expected(self, params: Floats) -> Floats:
        return self.hazard_sums(params).expected

    def log_hazard_by(
        self, params: Floats, linear: Floats, time: float, strata: Integers
    ) -> Floats:
        jumps = self.hazard_sums(params).hazard * (self.sets.times <= time)
        with np.errstate(divide="ignore"):
            return linear + np.log(sum_by(self.sets.strata, jumps, int(strata.max()) + 1))[strata]


@dataclass(frozen=True, eq=False)
class EfronSums:
    """Sums over the risk sets at one value of the parameters.

    The j-th of a set's d events sees the set less a share f = j/d of those who fail in it.
    """

    likelihood: PartialLikelihood
    linear: Floats

    @property
    def sample(self) -> Sample:
        return self.likelihood.sample

    @property
    def sets(self) -> RiskSets:
        return self.likelihood.sets

    @cached_property
    def risk(self) -> Floats:
        return np.exp(self.linear)

    @cached_property
    def denominators(self) -> Floats:
        sets, total = self.sets, self.risk * self.sample.weight
        index, share, _ = sets.ties
        return sets.sum_at_risk(total)[index] - share * sets.sum_failing(total)[index]

    def tie_sum(self, share_power: int, power: int) -> Floats:
        """For each set, the sum over its events of f^share_power / denominator^power."""
        share = self.sets.ties.shares
        return self.over_events(share**share_power * (1 / self.denominators) ** power)

    def over_events(self, terms: Floats) -> Floats:
        ties = self.sets.ties
        return sum_by(ties.sets, ties.weights * terms)

    def mean_sum(self, share_power: int, power: int) -> Floats:
        """As `tie_sum`, with each event's risk-weighted sum of the columns in the numerator."""
        at_risk, failing = self._column_sums
        whole, removed = self.tie_sum(share_power, power), self.tie_sum(share_power + 1, power)
        return at_risk * whole[:, None] - failing * removed[:, None]

    @cached_property
    def hazard(self) -> Floats:
        """The baseline hazard's jump in each set."""
        return self.tie_sum(0, 1)

    @cached_property
    def expected(self) -> Floats:
        """Each person's expected events: the outcome less this is the martingale residual."""
        sets = self.sets
        hazard = sets.sum_while_at_risk(self.hazard)
        hazard[sets.event_rows] -= self.tie_sum(1, 1)[sets.event_sets]
        return self.risk * hazard

    @cached_property
    def event_means(self) -> Floats:
        """The columns' expected values for someone who fails in each set."""
        return self.mean_sum(0, 1) / self.sets.event_weights[:, None]

    @property
    def observed(self) -> Floats:
        return self.sample.outcome

    def row_scores(self) -> Floats:
        sets = self.sets
        scores = self.likelihood.matrix * (self.observed - self.expected)[:, None]
        own_share = self.mean_sum(1, 2)[sets.event_sets] * self.risk[sets.event_rows, None]
        scores[sets.event_rows] -= self.event_means[sets.event_sets] + own_share
        for place, drift in enumerate(self.mean_sum(0, 2).T):
            checkpoint()
            scores[:, place] += self.risk * sets.sum_while_at_risk(drift)
        return scores

    def squared_means(self) -> Floats:
        """The sum over events of the outer product of the risk set's mean row."""
        at_risk, failing = self._column_sums
        sets, inverse = self.sets, (1 / self.denominators) ** 2
        # Around each set's last event: around its first, large ties would cancel every digit.
        tied = np.flatnonzero(sets.events > 1)
        failing, last = failing[tied], 1 - 1 / sets.events
        at_last = at_risk.copy(order="K")
        at_last[tied] -= failing * last[tied, None]
        more = last[sets.ties.sets] - sets.ties.shares
        cross = (at_last[tied].T * self.over_events(more * inverse)[tied]) @ failing
        own = weighted_gram(failing, self.over_events(more**2 * inverse)[tied])
        return weighted_gram(at_last, self.over_events(inverse)) + own + cross + cross.T

    def rounding(self) -> float:
        """The relative error of the sums. Late entry subtracts those to come from the total."""
        sets, sample = self.sets, self.sample
        if sample.entry is None:
            return _ROUNDING
        strata = np.zeros(len(sample)) if sample.strata is None else sample.strata.codes
        totals = sum_by(strata.astype(np.intp), self.risk * sample.weight)[sets.strata]
        return _ROUNDING + 1e-15 * float(totals @ self.hazard / sets.events.sum())

    @cached_property
    def _column_sums(self) -> tuple[Floats, Floats]:
        sets, matrix = self.sets, self.likelihood.matrix
        total = self.risk * self.sample.weight
        at_risk, failing = np.empty((2, matrix.shape[1], len(sets)))
        for place, column in enumerate(matrix.T):
            checkpoint()
            weighted = total * column
            at_risk[place], failing[place] = sets.sum_at_risk(weighted), sets.sum_failing(weighted)
        return at_risk.T, failing.T


def _without_rounding(found: Evaluation, noise: float) -> Evaluation:
    """The information is a difference of large sums, so under separation only rounding is left.

    The maximiser would take that for a finite estimate.
    """
    if not np.isfinite(found.information).all():
        return found
    sizes, axes = np.linalg.eigh(found.information)
    if not (lost := sizes < noise).any():
        return found
    slopes = found.score @ axes
    slopes[lost & (np.abs(slopes) < 1_000 * noise)] = 0.0
    return Evaluation(
        found.log_likelihood, axes @ slopes, (axes * np.where(lost, 0, sizes)) @ axes.T
    )


def partial_likelihood(matrix: Floats, sample: Sample) -> PartialLikelihood:
    return PartialLikelihood(matrix, sample, find_risk_sets(sample))
