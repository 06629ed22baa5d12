"""Candidate terms on one fixed set of rows, so that every model made of them can be compared."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.models.design.matrix import Design, Term, build_design, terms_of
from epidash.models.design.variables import Continuous
from epidash.models.estimation import fit_design
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.models.sample.record import Sample
from epidash.models.spec import ModelSpec

MOST_CANDIDATES = 40


class Terms(NamedTuple):
    """What tells apart the models of one search, whatever the order of their terms."""

    predictors: frozenset[str]
    interactions: frozenset[frozenset[str]]
    shapes: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, spec: ModelSpec) -> Self:
        shapes = [(c, shape) for c, shape in spec.shapes.items() if shape != "linear"]
        pairs = map(frozenset, spec.interactions)
        return cls(frozenset(spec.predictors), frozenset(pairs), frozenset(shapes))

    def contains(self, other: Self) -> bool:
        """A search bends only straight lines, and a spline holds the line."""
        has_terms = self.predictors >= other.predictors and self.interactions >= other.interactions
        return has_terms and self.shapes >= other.shapes


@dataclass(frozen=True)
class Move:
    """One whole term in or out; or a straight line bent into a spline, or straightened again."""

    action: Literal["add", "remove", "bend", "straighten"]
    term: Term
    as_curve: bool = False
    """Whether a column that is added comes in as a spline."""

    @property
    def enlarges(self) -> bool:
        return self.action in ("add", "bend")

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        column = self.term[0]
        if self.action == "bend" or self.as_curve:
            spec = spec.replace(shapes={**spec.shapes, column: "spline"})
        if self.action == "bend":
            return spec
        if self.action == "straighten":
            return spec.replace(shapes={c: s for c, s in spec.shapes.items() if c != column})
        if self.enlarges and (lacking := [c for c in self.term if c not in spec.predictors]):
            spec = spec.replace(covariates=[*spec.covariates, *lacking])
        field, item = ("covariates", column) if len(self.term) == 1 else ("interactions", self.term)
        others = [each for each in getattr(spec, field) if each != item]
        return spec.replace(**{field: [*others, item] if self.enlarges else others})


@dataclass(frozen=True, eq=False)
class Candidates:
    """`full` has every candidate. The rows are its own, or a resample of them."""

    full: FittedModel
    sample: Sample
    design: Design
    rows: Integers
    """Where each row lies in the full model's sample."""

    @classmethod
    def of(cls, full: FittedModel) -> Self:
        require_supported(full, "selection")
        if len(full.spec.predictors) > MOST_CANDIDATES:
            raise InputError(f"Choose at most {MOST_CANDIDATES} candidates.", code="too_many_terms")
        return cls(full, full.sample, full.design, np.arange(len(full.sample)))

    @property
    def start(self) -> ModelSpec:
        """The full model without any redundant covariate, and with its kind of errors fixed."""
        return in_effect(self.full).replace(errors=self.full.errors.kind)

    def resampled(self, people: Floats) -> Self:
        """The same rows counted so many times each, which is all that a resample is.

        A cluster that is drawn twice becomes two, or its robust errors would be too large.
        """
        whole, rows = self.full.sample, np.flatnonzero(people)
        if whole.cluster is None:
            sample = replace(whole, count=people).take(rows)
        else:
            rows = np.repeat(np.arange(len(whole)), np.rint(people / whole.count).astype(int))
            copy = np.arange(len(rows)) - np.searchsorted(rows, rows)
            clusters = copy * len(whole.cluster.categories) + whole.cluster.codes[rows]
            sample = replace(whole.take(rows), cluster=pd.Categorical(clusters))
        return replace(self, sample=sample, design=self.full.design.take(rows), rows=rows)

    def design_for(self, spec: ModelSpec, near: FittedModel | None = None) -> Design:
        terms, full = terms_of(spec), self.full
        built = [(full.spec, self.design), *([(near.spec, near.design)] if near else [])]
        for other, design in built:
            if spec.shapes == other.shapes and set(terms) <= set(design.terms):
                return design if terms == design.terms else design.only(terms)
        return build_design(full.data, spec, self.sample, like=built[-1][1])

    def fit(self, spec: ModelSpec, near: FittedModel | None = None) -> FittedModel:
        """`near` is a similar model, from which the fit starts."""
        design = self.design_for(spec, near if near and near.sample is self.sample else None)
        return fit_design(self.full.data, spec, self.sample, self.full.rows, design, near)

    def try_fit(self, spec: ModelSpec, near: FittedModel | None = None) -> FittedModel | None:
        """None for a term that these rows cannot carry, which is then simply not taken."""
        try:
            return self.fit(spec, near)
        except InputError:
            return None

    def as_question(self, spec: ModelSpec) -> ModelSpec:
        """A spec that gives the same fit on its own: same rows, same errors, marked as selected."""
        full = self.full
        in_order = [column for column in full.spec.covariates if column in spec.covariates]
        spec = spec.replace(covariates=in_order, complete_on=())
        gaps = [column for column in full.rows.missing if column not in spec.columns]
        is_default = spec.errors == full.family.errors[0] and "scaled" not in full.family.errors
        errors = full.spec.errors if is_default or spec.cluster else spec.errors
        return spec.replace(complete_on=gaps, errors=errors, selected_from=full.spec.covariates)


def in_effect(model: FittedModel) -> ModelSpec:
    """Without the covariates that the fit left out as redundant."""
    kept = [column for column in model.spec.covariates if column in model.design.variables]
    return model.spec.adjusted_for(kept)


def can_bend(model: FittedModel, column: str) -> bool:
    variable = model.design.variables.get(column)
    return isinstance(variable, Continuous) and variable.shape == "linear"
