"""An upper bound on the log-likelihood of a model with one term more or fewer, by weak duality.

Take any possible means whose residuals are orthogonal to a model's columns. No fit of that model is
likelier than those means are for themselves. One Newton step from a neighbouring model gives such
means, and a bound so close that selection needs to fit only the best candidate.
"""

from dataclasses import dataclass

import numpy as np

from epidash.core.arrays import Floats, by_block
from epidash.core.threads import cached_property
from epidash.models.design.matrix import terms_of
from epidash.models.families.glm import RowLikelihood, RowTerms
from epidash.models.optimise.newton import Evaluation, LogLikelihood, maximise
from epidash.models.optimise.problem import maximum_likelihood
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec

_DISTINCT = 1e-6
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class LikelihoodBounds:
    """Each is None where the step leaves the outcome's range, and then only a fit can tell."""

    model: FittedModel
    likelihood: RowLikelihood

    @classmethod
    def of(cls, model: FittedModel) -> "LikelihoodBounds | None":
        if not model.family.predicts or model.row_likelihood.conjugate is None:
            return None
        is_plain = model.family.solve is maximum_likelihood and not model.maximum.lost
        return cls(model, model.row_likelihood) if is_plain else None

    def without(self, places: list[int]) -> float | None:
        return self._after(self.model.maximum.dropping(places).step)

    def with_columns(self, added: Floats) -> float | None:
        matrix, people, terms = self.likelihood.matrix, self.likelihood.weight, self._terms
        weighted = added.T * (people * terms.curvature)
        own, cross = weighted @ added, weighted @ matrix
        absorbed = self.model.maximum.inverse_information @ cross.T
        information = own - cross @ absorbed
        if np.linalg.eigvalsh(information).min() <= _DISTINCT * np.diag(own).max():
            return None
        step = np.linalg.solve(information, (people * terms.slope) @ added)
        return self._after(-absorbed @ step, np.dot(added, step))

    @cached_property
    def _terms(self) -> RowTerms:
        return self.likelihood.row_terms(self.model.maximum.params)

    def _after(self, step: Floats, by_added: Floats | None = None) -> float | None:
        """`by_added` is what any new columns add to the linear predictor."""
        likelihood, terms, conjugate = self.likelihood, self._terms, self.likelihood.conjugate
        assert conjugate is not None

        def of_block(block: Floats, rows: slice) -> float:
            change = np.dot(block, step) + (0 if by_added is None else by_added[rows])
            residuals = terms.slope[rows] - terms.curvature[rows] * change
            with np.errstate(divide="ignore", invalid="ignore"):
                by_row = conjugate(likelihood.outcome[rows] - residuals)
            if likelihood.offset is not None:
                by_row += residuals * likelihood.offset[rows]
            return float(np.dot(likelihood.weight[rows], by_row))

        total = sum(by_block(of_block, likelihood.matrix))
        return total + likelihood.constant + _ROUNDING * abs(total) if np.isfinite(total) else None


_LEAST_UNEXPLAINED = 1e-4


def least_squares_part(near: FittedModel, spec: ModelSpec) -> LogLikelihood | None:
    """Least squares is a quadratic, so a larger model's sums give its parts without the rows."""
    terms = terms_of(spec)
    is_part = spec.shapes == near.spec.shapes and set(terms) <= set(near.design.terms)
    if not (near.family.least_squares and is_part):
        return None
    places, total = near.design.places(terms), near.at_null.log_likelihood
    score, gram = near.at_null.score[places], near.at_null.information[np.ix_(places, places)]

    def evaluate(step: Floats) -> Evaluation:
        gain = float(step @ (score - gram @ step / 2))
        return Evaluation(total + gain, score - gram @ step, gram)

    found = maximise(evaluate, 0 * score, evaluate(0 * score))
    # In a near-perfect fit, the subtraction would leave only rounding.
    return found.summary if found.log_likelihood / total > _LEAST_UNEXPLAINED else None
