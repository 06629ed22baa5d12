"""The design matrix, built once with centred and scaled columns. No formula is ever parsed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.core.threads import cached_property
from epidash.datasets.dataset import Dataset
from epidash.models.design.variables import Category, Variable, describe_variable
from epidash.models.families.registry import family_named
from epidash.models.sample.record import Sample, Values
from epidash.models.spec import ModelSpec

MOST_COLUMNS = 500
MOST_CELLS = 400_000_000
INTERCEPT = "(Intercept)"

Term = tuple[str, ...]
"""One column's name for a main effect, two for an interaction."""
Setting = Mapping[str, Any]
"""Values for some predictors: a level's name for a category, a number otherwise."""


@dataclass(frozen=True, eq=False)
class Design:
    """`matrix` holds (raw − centre) / scale, and a model's parameters are on that scale."""

    variables: Mapping[str, Variable]
    terms: tuple[Term, ...]
    intercept: bool
    matrix: Floats
    centre: Floats
    scale: Floats

    @cached_property
    def columns(self) -> dict[Term, list[int]]:
        """Where each term lies in the matrix."""
        places, start = {}, int(self.intercept)
        for term in self.terms:
            width = _width(self.variables, term)
            places[term] = list(range(start, start + width))
            start += width
        return places

    def names(self, label: Callable[[str], str] = str) -> list[str]:
        parts = ([self.variables[c].names(label(c)) for c in term] for term in self.terms)
        products = [" × ".join(pair) for names in parts for pair in product(*names)]
        return [INTERCEPT, *products] if self.intercept else products

    def to_original_units(self) -> Floats:
        """Contrasts (rows) that turn the parameters into coefficients of the raw columns."""
        contrasts = np.diag(1 / self.scale)
        if self.intercept:
            contrasts[0] -= self.centre / self.scale
        return contrasts

    def rows(self, values: Mapping[str, Values], count: int) -> Floats:
        """Design rows for `count` new people; NaN for one with a level that the model never saw."""
        raw = _raw_columns(self.variables, self.terms, values)
        stacked = np.column_stack([np.ones((count, int(self.intercept))), *raw])
        for column, variable in self.variables.items():
            if isinstance(variable, Category):
                stacked[pd.isna(values[column])] = np.nan
        return (stacked - self.centre) / self.scale

    def rows_at(self, settings: Sequence[Setting]) -> Floats:
        """One row for each setting. What a setting leaves out is the same in all of them."""
        values = {
            column: variable.repeated([s.get(column, variable.typical) for s in settings])
            for column, variable in self.variables.items()
        }
        return self.rows(values, len(settings))

    def changed_by(self, sample: Sample, setting: Setting) -> tuple[list[int], Floats]:
        """The columns that change if everyone is given `setting`, and by how much."""
        terms = [term for term in self.terms if not setting.keys().isdisjoint(term)]
        places = [place for term in terms for place in self.columns[term]]
        fixed = {c: self.variables[c].repeated([value]) for c, value in setting.items()}
        raw_columns = _raw_columns(self.variables, terms, {**sample.predictors, **fixed})
        change = np.empty((len(sample), len(places)), order="F")
        for column, place, raw in zip(change.T, places, raw_columns, strict=True):
            scaled = (raw - self.centre[place]) / self.scale[place]
            np.subtract(scaled, self.matrix[:, place], out=column)
        return places, change

    def places(self, terms: Sequence[Term]) -> list[int]:
        """The columns of a smaller model with only these terms."""
        places = [place for term in terms for place in self.columns[term]]
        return [0, *places] if self.intercept else places

    def on(self, sample: Sample) -> Self:
        """The same columns, knots and scales, for other values of the predictors."""
        matrix, first = np.empty(self.matrix.shape, order="F"), int(self.intercept)
        matrix[:, :first] = 1.0
        for place, raw in enumerate(
            _raw_columns(self.variables, self.terms, sample.predictors), first
        ):
            np.subtract(raw, self.centre[place], out=matrix[:, place])
            matrix[:, place] *= 1 / self.scale[place]
        return replace(self, matrix=matrix)

    def take(self, rows: Integers) -> Self:
        return replace(self, matrix=self.matrix.T.take(rows, axis=1).T)

    def of_term(self, term: Term) -> Floats:
        """A term's centred and scaled columns."""
        return self.matrix[:, self.columns[term]]

    def fingerprints(self) -> Floats:
        """A number for each row, the same only for equal rows: an irrational mix of the columns."""
        return self.matrix @ np.sqrt(np.arange(len(self.scale)) + np.pi)

    def only(self, terms: Sequence[Term]) -> Self:
        places = self.places(terms)
        # Leading columns need no copy.
        kept = slice(len(places)) if places == list(range(len(places))) else places
        return replace(
            self,
            variables={column: self.variables[column] for term in terms for column in term},
            terms=tuple(terms),
            matrix=np.asfortranarray(self.matrix[:, kept]),
            centre=self.centre[places],
            scale=self.scale[places],
        )


def terms_of(spec: ModelSpec) -> tuple[Term, ...]:
    return (*((column,) for column in spec.predictors), *spec.interactions)


def build_design(
    data: Dataset, spec: ModelSpec, sample: Sample, like: Design | None = None
) -> Design:
    """`like` is a design of the very same rows, whose columns are copied where they serve."""
    intercept = family_named(spec.family).intercept
    variables = {c: describe_variable(data, spec, sample, c) for c in spec.predictors}
    terms = terms_of(spec)
    width = intercept + sum(_width(variables, term) for term in terms)
    _check_size(width, sample)
    # Column-major, so that each column is filled and scaled in one sweep.
    matrix = np.empty((len(sample), width), order="F")
    centre, scale = np.zeros(width), np.ones(width)
    matrix[:, : int(intercept)] = 1.0
    design = Design(variables, terms, intercept, matrix, centre, scale)
    for term, places in design.columns.items():
        checkpoint()
        if like and term in like.terms and all(variables[c] == like.variables[c] for c in term):
            for place, theirs in zip(places, like.columns[term], strict=True):
                matrix[:, place] = like.matrix[:, theirs]
                centre[place], scale[place] = like.centre[theirs], like.scale[theirs]
            continue
        for place, raw in zip(
            places, _raw_columns(variables, [term], sample.predictors), strict=True
        ):
            checkpoint()
            column = matrix[:, place]
            centre[place] = raw.mean()
            np.subtract(raw, centre[place], out=column)
            scale[place] = np.sqrt(np.dot(column, column) / len(column)) or 1.0
            column *= 1 / scale[place]
    if not np.isfinite(scale).all():
        raise InputError("A predictor has values too large to compute with. Rescale it.")
    return design


def _width(variables: Mapping[str, Variable], term: Term) -> int:
    return prod(len(variables[column].names("")) for column in term)


def _raw_columns(
    variables: Mapping[str, Variable], terms: Sequence[Term], values: Mapping[str, Values]
) -> Iterator[Floats]:
    for term in terms:
        encoded = [variables[column].encode(values[column]) for column in term]
        yield from encoded[0] if len(term) == 1 else (a * b for a, b in product(*encoded))


def _check_size(width: int, sample: Sample) -> None:
    if width > sample.n_people:
        raise InputError(
            f"The model has more terms than data: {width:,} coefficients for "
            f"{sample.n_people:,} people. Use fewer covariates, or merge levels.",
            code="too_many_terms",
        )
    if width > MOST_COLUMNS or width * len(sample) > MOST_CELLS:
        raise InputError(
            f"The model has {width:,} coefficients on {len(sample):,} rows. The limits are "
            f"{MOST_COLUMNS} coefficients, and {MOST_CELLS:,} for rows times coefficients. "
            "Use fewer covariates, or merge levels.",
            code="too_many_terms",
        )
