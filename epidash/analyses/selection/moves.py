"""What a move would do to one model. Every figure comes from a fit by the family's own method."""

from contextlib import suppress
from dataclasses import dataclass, field
from math import nan

from epidash.analyses.selection.candidates import Candidates, Move, Terms
from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.threads import cached_property, in_parallel
from epidash.models.design.matrix import terms_of
from epidash.models.design.parameters import coefficient_rows, term_places
from epidash.models.estimation import optimum
from epidash.models.optimise.newton import LogLikelihood
from epidash.models.postestimation.likelihood_bounds import LikelihoodBounds, least_squares_part
from epidash.models.postestimation.term_tests import (
    has_likelihood_ratio,
    joint_test,
    likelihood_ratio_test,
)
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class MoveEvaluator:
    candidates: Candidates
    model: FittedModel
    widest: FittedModel | None = None
    """A model of these rows with every candidate, from which a larger model can start."""
    maxima: dict[Terms, LogLikelihood | None] = field(default_factory=dict)
    """Those found so far on these rows, which one search shares between its steps."""
    upper_bounds: dict[Terms, float] = field(default_factory=dict)

    def fit(self, move: Move) -> FittedModel | None:
        return self.candidates.try_fit(move.applied_to(self.model.spec), self._near(move))

    def maximum(self, move: Move) -> LogLikelihood | None:
        """After the move, without errors or notices. None if these rows cannot carry it."""
        spec, near = move.applied_to(self.model.spec), self._near(move)
        if (terms := Terms.of(spec)) not in self.maxima:
            try:
                self.maxima[terms] = least_squares_part(near, spec) or self._from_rows(near, spec)
            except InputError:
                self.maxima[terms] = None
        return self.maxima[terms]

    def fit_ahead(self, moves: list[Move]) -> None:
        """Find these maxima side by side, for tests that will then ask for them one by one."""
        if has_likelihood_ratio(self.model):
            cells = self.candidates.full.cells
            list(in_parallel(self.maximum, tracked(moves, "Trial"), cells))

    def best_case(self, move: Move) -> LogLikelihood | None:
        """A maximum that provably favours the move at least as much as its own, if one is cheap."""
        model, own = self.model, self.model.maximum
        if not has_likelihood_ratio(model) or model.design.terms != terms_of(model.spec):
            return None
        if move.action == "remove":
            places = term_places(model, move.term)
            bound = self._bound_without(Terms.of(move.applied_to(model.spec)), places)
            if bound is not None:
                return LogLikelihood(min(own.log_likelihood, bound), own.rank - len(places))
        elif move.action == "add" and len(move.term) == 1 and self._bounds:
            added = self.candidates.design.of_term(move.term)
            if (bound := self._bounds.with_columns(added)) is not None:
                return LogLikelihood(bound, own.rank + added.shape[1])
        return None

    def p_value(self, move: Move) -> float:
        """By likelihood ratio or F with model errors, and else by Wald. NaN if there is none."""
        if has_likelihood_ratio(self.model):
            found = self.maximum(move)
            if found is not None:
                return self.p_against(move, found)
        elif move.action == "remove":
            with suppress(InputError):
                if move.term in self.model.design.terms:
                    return joint_test(self.model, [move.term]).p_value
        elif (trial := self.fit(move)) is not None:
            return self._p_without_likelihood(move, trial)
        return nan

    def p_against(self, move: Move, after: LogLikelihood) -> float:
        before = self.model.maximum.summary
        larger, smaller = (after, before) if move.enlarges else (before, after)
        return likelihood_ratio_test(self.model, larger, smaller).p_value

    @cached_property
    def _bounds(self) -> LikelihoodBounds | None:
        return LikelihoodBounds.of(self.model)

    def _bound_without(self, terms: Terms, places: list[int]) -> float | None:
        """No model is likelier than one that contains it, so an earlier step's figure serves."""
        fitted = {each: found.log_likelihood for each, found in self.maxima.items() if found}
        known = [top for each, top in (self.upper_bounds | fitted).items() if each.contains(terms)]
        if not known and self._bounds and (bound := self._bounds.without(places)) is not None:
            known.append(self.upper_bounds.setdefault(terms, bound))
        return min(known, default=None)

    def _from_rows(self, near: FittedModel, spec: ModelSpec) -> LogLikelihood:
        design = self.candidates.design_for(spec, near)
        return optimum(spec, self.candidates.sample, design, near).maximum.summary

    def _p_without_likelihood(self, move: Move, trial: FittedModel) -> float:
        larger, smaller = (trial, self.model) if move.enlarges else (self.model, trial)
        if move.term not in larger.design.terms:  # It proved redundant.
            return nan
        if move.action == "add":
            return joint_test(larger, [move.term]).p_value
        (names, contrasts), kept = coefficient_rows(larger), coefficient_rows(smaller)[0]
        extra = contrasts[[name not in kept for name in names]]
        return larger.inference.wald_test(extra).p_value if len(extra) else nan

    def _near(self, move: Move) -> FittedModel:
        """A model that contains the new one lends it a warm start and its information."""
        widest, terms = self.widest, Terms.of(move.applied_to(self.model.spec))
        is_inside = widest is not None and Terms.of(widest.spec).contains(terms)
        return widest if widest and is_inside and move.enlarges else self.model
