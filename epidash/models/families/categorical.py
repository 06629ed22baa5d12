"""Likelihoods for outcomes with several levels: proportional odds, and multinomial."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from epidash.core.arrays import Floats, Integers, blocks, sum_by, weighted_gram
from epidash.core.threads import cached_property
from epidash.models.families.likelihood import Likelihood
from epidash.models.optimise.newton import Evaluation
from epidash.models.sample.record import Sample


@dataclass(frozen=True, eq=False)
class LevelLikelihood(Likelihood):
    sample: Sample

    @cached_property
    def codes(self) -> Integers:
        return self.sample.outcome.astype(np.intp)

    @cached_property
    def totals(self) -> Floats:
        return sum_by(self.codes, self.sample.weight, len(self.sample.levels))

    def expected(self, params: Floats) -> Floats:
        """The mean of the levels' numbers."""
        return np.arange(len(self.totals)) @ self.shares(params, self.matrix)


class ProportionalOdds(LevelLikelihood):
    """log-odds(at most level k) = threshold k − linear predictor. The thresholds come last.

    A row's probability is F(upper) × F(−lower) × (1 − exp(lower − upper)), which loses no digits.
    """

    @property
    def null(self) -> Floats:
        shares = np.cumsum(self.totals)[:-1] / self.totals.sum()
        return np.r_[np.zeros(self.matrix.shape[1]), special.logit(shares)]

    def evaluate(self, params: Floats) -> Evaluation:
        width, people, count = self.matrix.shape[1], self.sample.weight, len(self.totals)
        upper, lower = self._margins(params)
        gaps, middle = np.diff(params[width:]), self.totals[1:-1]
        by_row = special.log_expit(upper) + special.log_expit(-lower)
        value = float(people @ by_row + middle @ np.log(-np.expm1(-gaps)))
        above, below = special.expit(-upper), special.expit(lower)
        bends = people * above * special.expit(upper), people * below * special.expit(-lower)

        def by_threshold(as_upper: Floats, as_lower: Floats) -> Floats:
            return (
                sum_by(self.codes, as_upper, count)[:-1] + sum_by(self.codes, as_lower, count)[1:]
            )

        widening, pull = np.diff(np.eye(count - 1), axis=0), 1 / np.expm1(gaps)
        score = np.r_[
            (people * (below - above)) @ self.matrix,
            by_threshold(people * above, -people * below) + (middle * pull) @ widening,
        ]
        cross = np.empty((width, count - 1))
        for place, column in enumerate(self.matrix.T):
            cross[place] = -by_threshold(bends[0] * column, bends[1] * column)
        own = np.diag(by_threshold(*bends)) + (widening.T * (middle * pull * (1 + pull))) @ widening
        slopes = weighted_gram(self.matrix, bends[0] + bends[1])
        return Evaluation(value, score, np.block([[slopes, cross], [cross.T, own]]))

    def row_scores(self, params: Floats) -> Floats:
        upper, lower = self._margins(params)
        above, below = special.expit(-upper), special.expit(lower)
        pull, is_level = 1 / np.expm1(upper - lower), np.eye(len(self.totals))[self.codes]
        thresholds = is_level[:, :-1] * (above + pull)[:, None]
        thresholds -= is_level[:, 1:] * (below + pull)[:, None]
        return np.hstack([self.matrix * (below - above)[:, None], thresholds])

    def shares(self, params: Floats, rows: Floats) -> Floats:
        return np.diff(self._at_most(params, rows), axis=0, prepend=0, append=1)

    def gradients(self, params: Floats, rows: Floats, weights: Floats) -> Floats:
        at_most = self._at_most(params, rows)
        slopes = at_most * (1 - at_most) * weights
        own = np.einsum("k...n,kj->k...j", slopes, np.eye(len(slopes)))
        gradients = np.concatenate([-_weighted_sums(slopes, rows), own], axis=-1)
        return np.diff(gradients, axis=0, prepend=0, append=0)

    def _at_most(self, params: Floats, rows: Floats) -> Floats:
        width = rows.shape[-1]
        return special.expit(np.subtract.outer(params[width:], rows @ params[:width]))

    def _margins(self, params: Floats) -> tuple[Floats, Floats]:
        width = self.matrix.shape[1]
        edges, linear = np.r_[-np.inf, params[width:], np.inf], self.matrix @ params[:width]
        return edges[self.codes + 1] - linear, edges[self.codes] - linear


class Multinomial(LevelLikelihood):
    """One set of coefficients for each level but the first, which is the reference."""

    @property
    def null(self) -> Floats:
        params = np.zeros((len(self.totals) - 1, self.matrix.shape[1]))
        params[:, 0] = np.log(self.totals[1:] / self.totals[0])
        return params.ravel()

    def evaluate(self, params: Floats) -> Evaluation:
        count, width = len(self.totals) - 1, self.matrix.shape[1]
        value, score, bend = 0.0, np.zeros((count, width)), np.zeros((count, width, count, width))
        for rows in blocks(self.matrix):
            block, people = self.matrix[rows], self.sample.weight[rows]
            logs, seen = _log_shares(params, block), self._is_level(rows)
            shares = np.exp(logs[1:])
            value += float(logs.ravel() @ (seen * people).ravel())
            score += ((seen[1:] - shares) * people) @ block
            for j, k in combinations_with_replacement(range(count), 2):
                part = (block.T * (people * shares[j] * ((j == k) - shares[k]))) @ block
                bend[j, :, k] += part
                bend[k, :, j] = bend[j, :, k]
        return Evaluation(value, score.ravel(), bend.reshape(len(params), -1))

    def row_scores(self, params: Floats) -> Floats:
        residuals = self._is_level(slice(None)) - np.exp(_log_shares(params, self.matrix))
        return np.hstack([self.matrix * residual[:, None] for residual in residuals[1:]])

    def shares(self, params: Floats, rows: Floats) -> Floats:
        return np.exp(_log_shares(params, rows))

    def gradients(self, params: Floats, rows: Floats, weights: Floats) -> Floats:
        shares = self.shares(params, rows.reshape(weights.size, -1)).reshape(-1, *weights.shape)
        by_level = []
        for level, share in enumerate(shares):
            slopes = [((level == k) - shares[k]) * share * weights for k in range(1, len(shares))]
            by_level.append(np.concatenate(list(_weighted_sums(np.array(slopes), rows)), axis=-1))
        return np.array(by_level)

    def _is_level(self, rows: slice) -> Floats:
        return (np.arange(len(self.totals))[:, None] == self.codes[rows]).astype(float)


def _weighted_sums(weights: Floats, rows: Floats) -> Floats:
    return (weights[..., None, :] @ rows)[..., 0, :]


def _log_shares(params: Floats, rows: Floats) -> Floats:
    linear = np.vstack([np.zeros(len(rows)), params.reshape(-1, rows.shape[1]) @ rows.T])
    return special.log_softmax(linear, axis=0)
