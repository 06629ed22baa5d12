"""Would the model gain from a curve or an interaction? Score tests answer without a refit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, product
from math import nan, prod
from typing import NamedTuple

import numpy as np

from epidash.analysis.diagnostics.verdicts import (
    LOOK_P,
    Check,
    Limits,
    Remedy,
    judged,
    not_applicable,
    remedy,
)
from epidash.datasets.columns import Floats, Integers
from epidash.models.contrasts import Test, chi_squared_test
from epidash.models.cox import PartialLikelihood
from epidash.models.errors import sum_of_squares
from epidash.models.glm import RowLikelihood
from epidash.models.identification import term_name
from epidash.models.maximiser import Likelihood
from epidash.models.parameters import equations
from epidash.models.periods import PeriodLikelihood
from epidash.models.result import FittedModel
from epidash.models.variables import Continuous, describe_variable
from epidash.notices import InputError

CURVATURE = Limits(0.05, 0.15)
_COLUMNS_AT_ONCE = 24
_MOST_PAIRS = 20
_NEW_DIRECTION = 1e-9


class Gain(NamedTuple):
    test: Test
    size: float
    """The typical change in the linear predictor; in residual SDs for least squares."""


def linearity(model: FittedModel) -> list[Check]:
    """Each number's present shape against a restricted cubic spline."""
    numbers = [v for v in model.design.variables.values() if isinstance(v, Continuous)]
    if not numbers:
        return [not_applicable("linearity", "The model has no continuous predictor.")]
    checks, cures, bases = {}, {}, []
    for variable in numbers:
        column, label = variable.column, model.data.label(variable.column)
        cure = remedy(
            model,
            f"Use a spline for {label}",
            shapes=model.spec.shapes | {column: "spline"},
            knots={c: knots for c, knots in model.spec.knots.items() if c != column},
        )
        if variable.shape == "spline":
            note = f"{label} is already a spline, which bends with the data."
            checks[column] = Check("linearity", "fine", label, note=note)
            continue
        reason = f"{label} has too few different values to show a curve."
        checks[column] = not_applicable("linearity", reason, label)
        with suppress(InputError):
            spline = describe_variable(model.data, cure.spec, model.sample, column)
            assert isinstance(spline, Continuous)
            bases.append(partial(_beyond, variable, spline, model.sample.predictors[column]))
            cures[column] = cure
    for (column, cure), gain in zip(cures.items(), gains(model, bases), strict=True):
        label = model.data.label(column)
        check = judged("linearity", gain.size, CURVATURE, gain.test, label, len(cures))
        checks[column] = check.offering(cure) if gain.test.df else checks[column]
    return [check.about(column) for column, check in checks.items()]


def missing_interaction(model: FittedModel) -> Remedy | None:
    """The product of two predictors that would help most, if any clearly would."""
    variables, present = model.design.variables, set(map(frozenset, model.design.terms))

    def is_open(pair: tuple[str, str]) -> bool:
        width = prod(len(variables[column].names("")) for column in pair)
        return frozenset(pair) not in present and width <= _COLUMNS_AT_ONCE

    def products(pair: tuple[str, str]) -> list[Floats]:
        first, second = (model.design.matrix[:, model.design.columns[c,]].T for c in pair)
        return [a * b for a, b in product(first, second)]

    pairs = list(islice(filter(is_open, combinations(variables, 2)), _MOST_PAIRS))
    tests = [gain.test for gain in gains(model, [partial(products, pair) for pair in pairs])]
    clear = [
        (test.p_value, -test.statistic, pair)
        for test, pair in zip(tests, pairs, strict=True)
        if test.p_value * len(pairs) < LOOK_P
    ]
    if not clear:
        return None
    pair = min(clear)[-1]
    label = f"Add the interaction {term_name(model.data, pair)}"
    return remedy(model, label, interactions=(*model.spec.interactions, pair))


def gains(model: FittedModel, blocks: Sequence[Callable[[], list[Floats]]]) -> Iterator[Gain]:
    """What each block of columns would add on its own. Few are held in memory at a time."""
    batch: list[list[Floats]] = []
    most = _COLUMNS_AT_ONCE // len(equations(model))
    for number, block in enumerate(blocks, start=1):
        batch.append(block())
        if number == len(blocks) or sum(map(len, batch)) >= most:
            yield from _score_tests(model, batch)
            batch = []


def _beyond(present: Continuous, spline: Continuous, values: Floats) -> list[Floats]:
    return spline.encode(values)[present.shape == "linear" :]


def _widened(model: FittedModel, added: list[Floats]) -> tuple[Likelihood, Floats, Integers]:
    """The likelihood with more columns, the fit's parameters in it, and the new ones' places.

    The places have a row for each equation. A dispersion is held fixed.
    """
    likelihood, params, matrix = model.likelihood, model.maximum.params, model.design.matrix
    if isinstance(likelihood, PeriodLikelihood):
        matrix, added = likelihood.episodes.matrix, [c[likelihood.owners] for c in added]
    own, width = matrix.shape[1], matrix.shape[1] + len(added)
    wider = np.empty((len(matrix), width), order="F")
    wider[:, :own] = matrix
    for place, column in enumerate(added, start=own):
        wider[:, place] = (column - column.mean()) / (column.std() or 1.0)
    if isinstance(likelihood, PeriodLikelihood):
        likelihood = replace(likelihood, episodes=replace(likelihood.episodes, matrix=wider))
    elif isinstance(likelihood, RowLikelihood | PartialLikelihood):
        likelihood = replace(likelihood, matrix=wider)
    else:
        likelihood = model.family.likelihood(model.sample, wider)
    sets = np.arange(len(params) // own if model.family.outcome == "nominal" else 1)
    params = np.insert(params, np.repeat(own * (sets + 1), len(added)), 0.0)
    return likelihood, params, width * sets[:, None] + np.arange(own, width)


def _score_tests(model: FittedModel, blocks: list[list[Floats]]) -> Iterator[Gain]:
    likelihood, params, new = _widened(model, [column for block in blocks for column in block])
    at_fit, old = likelihood.evaluate(params), np.delete(np.arange(len(params)), new.ravel())
    inverse = np.linalg.pinv(at_fit.information[np.ix_(old, old)], 1e-10, hermitian=True)
    # Each new column's score, less the part that refitting the old ones would absorb.
    efficient = np.eye(len(params))
    efficient[:, old] -= at_fit.information[:, old] @ inverse
    filling = None
    if model.errors.kind == "robust":
        filling = sum_of_squares(model.sample, likelihood.row_scores(params))
    floor, weight = _NEW_DIRECTION * np.diag(at_fit.information).max(), _information(model)
    for places in np.hsplit(new, np.cumsum([len(block) for block in blocks])[:-1]):
        rows = efficient[places.ravel()]
        sizes, axes = np.linalg.eigh(rows @ at_fit.information @ rows.T)
        whitened = (axes[:, sizes > floor] / np.sqrt(sizes[sizes > floor])).T @ rows
        score = whitened @ at_fit.score
        robust = None if filling is None else whitened @ filling @ whitened.T
        yield Gain(_test(model, score, robust), float(np.sqrt(score @ score / weight)))


def _test(model: FittedModel, score: Floats, robust: Floats | None) -> Test:
    gain, df = float(score @ score), len(score)
    if robust is not None:
        return chi_squared_test("Robust score", float(score @ np.linalg.pinv(robust) @ score), df)
    if model.family.least_squares:
        left, squares = model.residual_df - df, -2 * model.maximum.log_likelihood
        statistic = gain * left / max(squares - gain, 1e-14 * squares) if left > 0 else nan
        return chi_squared_test("F", statistic, df, max(left, 1))
    scale = model.errors.dispersion if model.errors.kind == "scaled" else None
    return chi_squared_test("Score", gain / (scale or 1.0), df)


def _information(model: FittedModel) -> float:
    """What a gain is divided by to leave a mean squared change, whatever the number of rows."""
    likelihood = model.likelihood
    if model.family.least_squares:
        return -2 * model.maximum.log_likelihood
    if model.sample.levels:
        return model.n_used / 4
    if isinstance(likelihood, RowLikelihood) and model.family.predicts and model.measure.is_ratio:
        return float(model.sample.people @ likelihood.row_terms(model.maximum.params).curvature)
    return model.sample.n_events
