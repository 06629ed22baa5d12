"""What a move would do to one model, found with as few refits as an exact answer allows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, nan

import numpy as np

from epidash.analysis.building.pool import Move, Pool
from epidash.analysis.diagnostics.added_terms import product_columns
from epidash.datasets.columns import Floats
from epidash.models.contrasts import Test, chi_squared_test
from epidash.models.design import terms_of
from epidash.models.glm import RowLikelihood, blocks
from epidash.models.parameters import coefficient_rows, term_places
from epidash.models.result import FittedModel
from epidash.models.solving import maximum_likelihood
from epidash.models.term_tests import joint_test
from epidash.models.variables import describe_variable
from epidash.notices import InputError

# Near any threshold, Wald's χ² is under this many times the likelihood ratio's, even for one event.
_WALD_EXCESS = 5
_MOST_STEPS = 8
_TOLERANCE = 1e-7
_DISTINCT = 1e-6


@dataclass(frozen=True, eq=False)
class Trials:
    pool: Pool
    model: FittedModel

    def fit(self, move: Move) -> FittedModel | None:
        return self.pool.try_fit(move.applied_to(self.model.spec), self.model)

    def p_value(self, move: Move) -> float:
        """NaN for a move that these rows cannot carry."""
        if test := self._without_refit(move):
            return test.p_value
        if move.action == "remove":
            with suppress(InputError):
                return joint_test(self.model, [move.term]).p_value
        return nan if (trial := self.fit(move)) is None else self.p_against(move, trial)

    def p_against(self, move: Move, trial: FittedModel) -> float:
        """By likelihood ratio or F with model errors, and else by Wald."""
        larger, smaller = (trial, self.model) if move.enlarges else (self.model, trial)
        if move.term not in larger.design.terms:  # It proved redundant.
            return nan
        by_likelihood = larger.errors.kind == "model" and not larger.family.penalised
        if by_likelihood or move.action in ("add", "remove"):
            return joint_test(larger, [move.term], without=smaller).p_value
        (names, contrasts), kept = coefficient_rows(larger), coefficient_rows(smaller)[0]
        extra = contrasts[[name not in kept for name in names]]
        return larger.inference.wald_test(extra).p_value if len(extra) else nan

    def best_case(self, move: Move) -> Test | None:
        """A test that favours the move at least as much as its own would, if one is cheap."""
        model = self.model
        if move.enlarges:
            return self._without_refit(move)
        if move.action != "remove" or move.term not in model.design.terms:
            return None
        contrasts = np.eye(len(model.maximum.params))[term_places(model, move.term)]
        wald = model.inference.wald_test(contrasts)
        if isnan(wald.p_value):
            return None
        statistic = wald.statistic * (wald.df if np.isfinite(wald.denominator_df) else 1)
        return chi_squared_test(wald.method, statistic / _WALD_EXCESS, wald.df, wald.denominator_df)

    def _without_refit(self, move: Move) -> Test | None:
        """The likelihood-ratio or F test, where the likelihood and the data make that plain."""
        model = self.model
        if not (
            isinstance(model.likelihood, RowLikelihood)
            and model.family.solve is maximum_likelihood
            and model.errors.kind == "model"
            and not (model.maximum.aliased.size or model.maximum.divergent.size)
            and model.design.terms == terms_of(model.spec)
        ):
            return None
        maximum = model.maximum
        if move.action == "remove":
            places = term_places(model, move.term)
            df, rise = len(places), self._rise_without(model.likelihood, places)
        elif move.enlarges and (added := self._columns(move)) is not None:
            df, rise = added.shape[1], self._rise_with(model.likelihood, added)
        else:
            return None
        if rise is None:
            return None
        if not model.family.least_squares:
            return chi_squared_test("Likelihood ratio", abs(rise), df)
        squares = -2 * maximum.log_likelihood - rise * move.enlarges
        left = model.residual_df - df * move.enlarges
        if left < 1 or squares < -_DISTINCT * maximum.log_likelihood:
            return None
        return chi_squared_test("F", abs(rise) * left / squares, df, left)

    def _columns(self, move: Move) -> Floats | None:
        model, design, column = self.model, self.pool.design, move.term[0]
        if len(move.term) == 2:
            return np.array(product_columns(model, move.term, slice(None))).T
        if move.action == "add":
            return design.matrix[:, design.columns[move.term]]
        with suppress(InputError):
            if not model.spec.modifiers(column):  # Or its products would bend too.
                spec = move.applied_to(model.spec)
                spline = describe_variable(model.data, spec, model.sample, column)
                return np.array(spline.encode(model.sample.predictors[column])[1:]).T
        return None

    @cached_property
    def _at_fit(self) -> tuple[Floats, Floats]:
        """Each row's slope and curvature, for all its people."""
        likelihood, params = self.model.likelihood, self.model.maximum.params
        assert isinstance(likelihood, RowLikelihood)
        terms = likelihood.row_terms(params)
        return likelihood.people * terms.slope, likelihood.people * terms.curvature

    def _rise_with(self, likelihood: RowLikelihood, added: Floats) -> float | None:
        """None also where the new columns are tangled with the model's."""
        old, (slope, curvature) = self.model.maximum.inverse_information, self._at_fit
        weighted = added.T * curvature
        cross, own = weighted @ likelihood.matrix, weighted @ added
        information = own - cross @ old @ cross.T
        if np.linalg.eigvalsh(information - _DISTINCT * np.diag(np.diag(own))).min() <= 0:
            return None
        efficient, score = np.hstack([-cross @ old, np.eye(len(own))]), slope @ added
        solved = np.linalg.solve(information, efficient)
        inverse = np.pad(old, (0, len(own))) + efficient.T @ solved
        step = score @ solved
        return self._rise(likelihood, added, inverse, step, float(step[len(old) :] @ score))

    def _rise_without(self, likelihood: RowLikelihood, places: list[int]) -> float | None:
        params, old = self.model.maximum.params, self.model.maximum.inverse_information
        held = np.linalg.inv(old[np.ix_(places, places)])
        follows, dropped = old[:, places] @ held, params[places]
        inverse, nothing = old - follows @ old[places], likelihood.matrix[:, :0]
        return self._rise(
            likelihood, nothing, inverse, -follows @ dropped, float(dropped @ held @ dropped)
        )

    def _rise(
        self, likelihood: RowLikelihood, added: Floats, inverse: Floats, step: Floats, size: float
    ) -> float | None:
        """Twice the change in log-likelihood, by Newton steps that all use the same information.

        `size` is the first step's χ². None where the steps are slow to shrink, as under separation,
        which only a refit can judge.
        """
        maximum = self.model.maximum
        params = np.r_[maximum.params, np.zeros(added.shape[1])]
        for _ in range(_MOST_STEPS):
            params = params + step
            with np.errstate(all="ignore"):
                total, score = _score(likelihood, added, params)
                step = inverse @ score
                previous, size = size, abs(float(step @ score))
            if not size < previous / 10:
                break
            rise = 2 * (total - maximum.log_likelihood) + size
            # The estimate of what remains is wrong by about the share that the last step missed.
            if size * np.sqrt(size / previous) < _TOLERANCE * max(abs(rise), 1):
                return rise
        return None


def _score(likelihood: RowLikelihood, added: Floats, params: Floats) -> tuple[float, Floats]:
    """The log-likelihood and its score, with these columns after the model's own."""
    own, new = np.split(params, [likelihood.matrix.shape[1]])
    offset = added @ new + (0 if likelihood.offset is None else likelihood.offset)
    shifted = replace(likelihood, offset=offset)
    total, score = likelihood.constant, np.zeros(len(params))
    for rows in blocks(likelihood.matrix):
        terms, people = shifted.row_terms(own, rows), likelihood.people[rows]
        total += float(people @ terms.log_likelihood)
        slope = people * terms.slope
        score += np.concatenate([slope @ likelihood.matrix[rows], slope @ added[rows]])
    return total, score
