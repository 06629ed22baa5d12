"""Forward, backward and stepwise selection for prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from math import inf, isfinite, isnan, log, log1p, nan
from typing import Literal

from pydantic import Field

from epidash.analysis.building.pool import Move, Pool, can_bend, in_effect
from epidash.analysis.building.trials import Trials
from epidash.models.contrasts import Test
from epidash.models.design import Term
from epidash.models.identification import absorbed_covariates
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.models.threads import on_one_thread
from epidash.notices import InputError, Request


class Strategy(Request):
    """`backward` starts from every candidate, and the others from none. `none` keeps them all."""

    direction: Literal["none", "forward", "backward", "stepwise"] = "backward"
    criterion: Literal["aic", "bic", "p"] = "aic"
    entry: float = Field(default=0.15, gt=0, lt=1)
    removal: float = Field(default=0.20, gt=0, lt=1)
    curves: bool = False
    interactions: bool = False


@dataclass(frozen=True)
class Step:
    move: Move
    value: float
    """The term's p-value, or the criterion after the move."""


@dataclass(frozen=True, eq=False)
class Selection:
    spec: ModelSpec
    steps: tuple[Step, ...]
    barred: tuple[Term, ...] = ()
    """Terms that would have entered, but have no finite estimate."""


def select_terms(full: FittedModel, strategy: Strategy | None = None) -> Selection:
    """Choose among the model's covariates. An exposure, if there is one, always stays."""
    pool, strategy = Pool.of(full), strategy or Strategy()
    if strategy.direction == "none":
        return Selection(full.spec, ())
    found = search(pool, strategy)
    return replace(found, spec=pool.as_question(found.spec))


@on_one_thread
def search(pool: Pool, strategy: Strategy) -> Selection:
    check_strategy(pool.full, strategy)
    backward = strategy.direction == "backward"
    current = pool.fit(pool.start, pool.full) if backward else pool.fit(pool.start.adjusted_for(()))
    steps: list[Step] = []
    seen = {_identity(current.spec)}
    while True:
        found, barred = _best_move(pool, strategy, current, seen)
        if found is None:
            return Selection(in_effect(current), tuple(steps), barred)
        step, current = found
        steps.append(step)
        seen.add(_identity(current.spec))


def check_strategy(full: FittedModel, strategy: Strategy) -> None:
    if strategy.direction != "none" and strategy.criterion != "p" and full.statistics.aic is None:
        raise InputError(
            "AIC and BIC need a plain likelihood with model-based errors, which this model does "
            "not have. Select by p-value.",
            code="unsupported",
        )
    if (
        strategy.criterion == "p"
        and strategy.direction == "stepwise"
        and strategy.entry > strategy.removal
    ):
        raise InputError("The p-value to enter must not be above the p-value to leave.")


def _best_move(
    pool: Pool, strategy: Strategy, current: FittedModel, seen: set[object]
) -> tuple[tuple[Step, FittedModel] | None, tuple[Term, ...]]:
    """The move that lowers the criterion most, and terms that were barred from doing better.

    By p-value, removals come before entries.
    """
    trials, best, found, barred = Trials(pool, current), (0.0, 0.0), None, []
    hopes = {
        move: _hope(strategy, current, move, trials.best_case(move))
        for move in _moves(pool, strategy, current)
        if _identity(move.applied_to(current.spec)) not in seen
    }
    for move in sorted(hopes, key=hopes.__getitem__, reverse=True):
        if hopes[move] <= best:
            break
        if (trial := trials.fit(move)) is None:
            continue
        if strategy.criterion == "p":
            value = trials.p_against(move, trial)
            merit = _merit_by_p(strategy, move, value)
        else:
            value = _criterion(trial, strategy)
            merit = (0.0, _criterion(current, strategy) - value)
        if isnan(value) or not merit > best:
            continue
        if not (move.enlarges and _lost(trial) > _lost(current)):
            best, found = merit, (Step(move, value), trial)
        elif move.action == "add":
            barred.append(move.term)
    return found, tuple(barred)


def _merit_by_p(strategy: Strategy, move: Move, p_value: float) -> tuple[float, float]:
    if move.enlarges:
        return 0.0, strategy.entry / max(p_value, 1e-300) - 1
    return p_value - strategy.removal, 0.0


def _hope(
    strategy: Strategy, model: FittedModel, move: Move, test: Test | None
) -> tuple[float, float]:
    """The most merit that a refit could show, given the move's best case."""
    if test is None:
        return inf, inf
    if strategy.criterion == "p":
        return _merit_by_p(strategy, move, test.p_value)
    deviance = test.statistic
    if isfinite(test.denominator_df):
        deviance = model.n_used * log1p(test.statistic * test.df / test.denominator_df)
    gain = deviance - test.df * (2 if strategy.criterion == "aic" else log(model.n_used))
    return 0.0, gain if move.enlarges else -gain


def _moves(pool: Pool, strategy: Strategy, model: FittedModel) -> Iterator[Move]:
    """Hierarchy holds: a variable leaves only after its curve and its interactions."""
    spec, given = model.spec, pool.start
    # Strata have no effect of their own by which to enter, so they come with their interaction.
    present = {*spec.predictors, *absorbed_covariates(pool.full)}
    if strategy.direction != "forward":
        bent = [c for c in spec.predictors if spec.shapes.get(c) != given.shapes.get(c)]
        yield from (Move("straighten", (column,)) for column in bent)
        yield from (Move("remove", pair) for pair in spec.interactions)
        free = (c for c in spec.covariates if c not in bent and not spec.modifiers(c))
        yield from (Move("remove", (column,)) for column in free)
    if strategy.direction != "backward":
        yield from (Move("add", (c,)) for c in given.covariates if c not in spec.covariates)
    if strategy.curves:
        yield from (Move("bend", (c,)) for c in spec.predictors if can_bend(model, c))
    offered = () if strategy.direction == "backward" else given.interactions
    for first, second in combinations(given.predictors, 2) if strategy.interactions else offered:
        if {first, second} <= present and second not in spec.modifiers(first):
            yield Move("add", (first, second))


def _criterion(model: FittedModel, strategy: Strategy) -> float:
    value: float | None = getattr(model.statistics, strategy.criterion)
    return nan if value is None else value


def _lost(model: FittedModel) -> int:
    """How many directions have no finite estimate. A term that adds to them is not taken."""
    absorbed = sum(len(model.design.columns[c,]) for c in absorbed_covariates(model))
    return int(model.maximum.divergent.shape[1] + model.maximum.aliased.shape[1]) - absorbed


def _identity(spec: ModelSpec) -> object:
    pairs = frozenset(map(frozenset, spec.interactions))
    return frozenset(spec.covariates), pairs, frozenset(spec.shapes.items())
