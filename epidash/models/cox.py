"""Efron's partial likelihood, with strata, late entry and counted rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epidash.datasets.columns import Floats
from epidash.models.cells import sum_by
from epidash.models.glm import weighted_gram
from epidash.models.maximiser import Evaluation
from epidash.models.risk_sets import RiskSets, find_risk_sets
from epidash.models.sample import Sample


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    sample: Sample
    matrix: Floats
    sets: RiskSets

    @property
    def null(self) -> Floats:
        return np.zeros(self.matrix.shape[1])

    def at(self, params: Floats) -> "EfronSums":
        return EfronSums(self, self.matrix @ params)

    def evaluate(self, params: Floats) -> Evaluation:
        sums, people = self.at(params), self.sample.people
        observed, expected = people * self.sample.outcome, people * sums.expected
        return Evaluation(
            float(observed @ sums.linear - self.sets.ties.weights @ np.log(sums.denominators)),
            (observed - expected) @ self.matrix,
            weighted_gram(self.matrix, expected) - sums.squared_means(),
        )

    def score(self, params: Floats) -> Floats:
        return (self.sample.people * (self.sample.outcome - self.at(params).expected)) @ self.matrix

    def row_scores(self, params: Floats) -> Floats:
        sums, sets = self.at(params), self.sets
        scores = self.matrix * (self.sample.outcome - sums.expected)[:, None]
        own_share = sums.mean_sum(1, 2)[sets.event_sets] * sums.risk[sets.event_rows, None]
        scores[sets.event_rows] -= sums.event_means[sets.event_sets] + own_share
        for place, drift in enumerate(sums.mean_sum(0, 2).T):
            scores[:, place] += sums.risk * sets.sum_while_at_risk(drift)
        return scores


@dataclass(frozen=True, eq=False)
class EfronSums:
    """Sums over the risk sets at one value of the parameters.

    The j-th of a set's d events sees the set less a share f = j/d of those who fail in it.
    """

    likelihood: PartialLikelihood
    linear: Floats

    @cached_property
    def risk(self) -> Floats:
        return np.exp(self.linear)

    @cached_property
    def denominators(self) -> Floats:
        sets, total = self.likelihood.sets, self.risk * self.likelihood.sample.people
        index, share, _ = sets.ties
        return sets.sum_at_risk(total)[index] - share * sets.sum_failing(total)[index]

    def tie_sum(self, share_power: int, power: int) -> Floats:
        """For each set, the sum over its events of f^share_power / denominator^power."""
        index, share, weight = self.likelihood.sets.ties
        return sum_by(index, weight * share**share_power * (1 / self.denominators) ** power)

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
        sets = self.likelihood.sets
        hazard = sets.sum_while_at_risk(self.hazard)
        hazard[sets.event_rows] -= self.tie_sum(1, 1)[sets.event_sets]
        return self.risk * hazard

    @cached_property
    def event_means(self) -> Floats:
        """The columns' expected values for someone who fails in each set."""
        return self.mean_sum(0, 1) / self.likelihood.sets.events[:, None]

    def squared_means(self) -> Floats:
        """The sum over events of the outer product of the risk set's mean row."""
        at_risk, failing = self._column_sums
        tied = np.flatnonzero(self.likelihood.sets.events > 1)
        failing = failing[tied]
        cross = (at_risk[tied].T * self.tie_sum(1, 2)[tied]) @ failing
        both = weighted_gram(at_risk, self.tie_sum(0, 2))
        return both + weighted_gram(failing, self.tie_sum(2, 2)[tied]) - cross - cross.T

    @cached_property
    def _column_sums(self) -> tuple[Floats, Floats]:
        sets, matrix = self.likelihood.sets, self.likelihood.matrix
        total = self.risk * self.likelihood.sample.people
        at_risk, failing = np.empty((2, matrix.shape[1], len(sets)))
        for place, column in enumerate(matrix.T):
            weighted = total * column
            at_risk[place], failing[place] = sets.sum_at_risk(weighted), sets.sum_failing(weighted)
        return at_risk.T, failing.T


def partial_likelihood(sample: Sample, matrix: Floats) -> PartialLikelihood:
    return PartialLikelihood(sample, matrix, find_risk_sets(sample))
