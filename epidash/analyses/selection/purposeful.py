"""Hosmer and Lemeshow's purposeful selection, for explaining one exposure."""

from dataclasses import dataclass, field
from math import isnan, nan
from typing import Literal

import numpy as np
from pydantic import Field

from epidash.analyses.confounding.change_in_estimate import Adjustments
from epidash.analyses.selection.candidates import Candidates, Move, Terms, can_bend
from epidash.analyses.selection.moves import MoveEvaluator
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.records import Request
from epidash.core.results import Result
from epidash.core.threads import THREADS, on_one_thread
from epidash.models.optimise.newton import LogLikelihood
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec

Stage = Literal["screen", "remove", "retry", "curve", "shape", "interaction"]
Verdict = Literal["locked", "in", "out", "confounds"]


class Purposeful(Request):
    """Settings for purposeful selection.

    Parameters
    ----------
    locked : covariates that stay whatever the data say
    screen, stay : the p-values below which a covariate is carried forward, and kept
    change : the share by which it must move the estimate to stay as a confounder
    accepted : those of the suggested modifiers to put in the model
    """

    locked: tuple[str, ...] = ()
    screen: float = Field(default=0.25, gt=0, le=1)
    stay: float = Field(default=0.05, gt=0, le=1)
    change: float = Field(default=0.10, gt=0)
    accepted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decision:
    stage: Stage
    column: str
    verdict: Verdict
    p_value: float = nan
    change: float = nan
    """How far the exposure's estimate moves, as a share."""


@dataclass(frozen=True, eq=False, repr=False)
class PurposefulSelection(Result):
    spec: ModelSpec
    log: tuple[Decision, ...]

    @property
    def suggested_modifiers(self) -> list[str]:
        return [d.column for d in self.log if d.stage == "interaction" and d.verdict == "in"]


@on_one_thread
def select_purposefully(
    full: FittedModel, settings: Purposeful | None = None
) -> PurposefulSelection:
    """Choose covariates for one exposure, by Hosmer and Lemeshow's purposeful selection.

    Parameters
    ----------
    full : the model with every candidate; its exposure and interactions always stay
    settings : a Purposeful

    Returns
    -------
    The chosen `spec`, the `log` of decisions, and the `suggested_modifiers`.
    """
    if full.spec.exposure is None:
        raise InputError("Choose the exposure to explain on the Fit page.", code="no_question")
    run = _Run(Candidates.of(full), settings or Purposeful(), Adjustments(full))
    screened = run.screen()
    spec = run.retry_as_curves(run.retry(run.prune(screened), screened))
    spec = run.test_interactions(run.check_shapes(spec))
    return PurposefulSelection(run.candidates.as_question(spec), tuple(run.log))


@dataclass(eq=False)
class _Run:
    candidates: Candidates
    settings: Purposeful
    adjustments: Adjustments
    log: list[Decision] = field(default_factory=list)
    latest: MoveEvaluator | None = None
    maxima: dict[Terms, LogLikelihood | None] = field(default_factory=dict)

    def screen(self) -> ModelSpec:
        """Each candidate alone against the outcome."""
        start, kept = self.candidates.start, []
        empty = start.replace(exposure=None, covariates=(), interactions=(), periods=())
        free = [column for column in start.covariates if not self.is_locked(column)]
        self.fit_ahead([Move("add", (column,)) for column in free], empty)
        for column in start.covariates:
            if self.is_locked(column):
                self.log.append(Decision("screen", column, "locked"))
            else:
                p_value = self.p_for(Move("add", (column,)), empty)
                verdict: Verdict = "out" if p_value >= self.settings.screen else "in"
                self.log.append(Decision("screen", column, verdict, p_value))
            kept += [column] if self.log[-1].verdict != "out" else []
        return start.adjusted_for(kept)

    def prune(self, screened: ModelSpec) -> ModelSpec:
        """The weakest goes first. Changes are from the screened model, so small ones add up."""
        spec, confounders = screened, set[str]()
        while True:
            free = [c for c in spec.covariates if not self.is_locked(c) and c not in confounders]
            tests = self.removal_tests(spec, free)
            weak = [column for column, p in tests.items() if p > self.settings.stay]
            if not weak:
                self.log += [Decision("remove", c, "in", tests[c]) for c in free]
                return spec
            weakest = max(weak, key=tests.__getitem__)
            smaller = Move("remove", (weakest,)).applied_to(spec)
            change = self.change(screened, smaller)
            stays = isnan(change) or abs(change) > self.settings.change
            self.log.append(
                Decision("remove", weakest, "confounds" if stays else "out", tests[weakest], change)
            )
            confounders |= {weakest} if stays else set()
            spec = spec if stays else smaller

    def removal_tests(self, spec: ModelSpec, free: list[str]) -> dict[str, float]:
        """Every p-value if none is weak; else enough of them to include the weakest."""
        if (evaluator := self.trials_of(spec)) is None:
            return dict.fromkeys(free, nan)
        moves, tests = {c: Move("remove", (c,)) for c in free}, dict[str, float]()
        cases = {column: evaluator.best_case(move) for column, move in moves.items()}
        highest = {c: evaluator.p_against(moves[c], at) if at else 1.0 for c, at in cases.items()}
        for column in sorted(free, key=highest.__getitem__, reverse=True):
            if any(p > max(self.settings.stay, highest[column]) for p in tests.values()):
                break
            tests[column] = evaluator.p_value(moves[column])
        return tests

    def retry(self, spec: ModelSpec, screened: ModelSpec) -> ModelSpec:
        for column in (c for c in self.candidates.start.covariates if c not in screened.covariates):
            move = Move("add", (column,))
            p_value, change = self.p_for(move, spec), self.change(spec, move.applied_to(spec))
            if self.returns("retry", column, p_value, change):
                spec = move.applied_to(spec)
        return spec

    def retry_as_curves(self, spec: ModelSpec) -> ModelSpec:
        """As a straight line, a U-shaped confounder looks like none at all."""
        full, before = self.candidates.full, self.judged(spec)
        left_out = [c for c in self.candidates.start.covariates if c not in spec.covariates]
        for column in (c for c in left_out if can_bend(full, c)):
            move, evaluator = Move("add", (column,), as_curve=True), self.trials_of(spec)
            if evaluator is None or (curved := evaluator.fit(move)) is None:
                continue
            self.maxima[Terms.of(curved.spec)] = curved.maximum.summary
            after = Adjustments(curved).with_only(curved.spec.covariates)["judged"]
            if self.returns("curve", column, self.p_for(move, spec), self.largest(before, after)):
                spec, before = curved.spec, after
        return spec

    def returns(self, stage: Stage, column: str, p_value: float, change: float) -> bool:
        verdict: Verdict = "in" if p_value <= self.settings.stay else "out"
        if verdict == "out" and abs(change) > self.settings.change:
            verdict = "confounds"
        self.log.append(Decision(stage, column, verdict, p_value, change))
        return verdict != "out"

    def check_shapes(self, spec: ModelSpec) -> ModelSpec:
        straight = [c for c in spec.predictors if spec.shapes.get(c) != "spline"]
        moves = [Move("bend", (c,)) for c in straight if can_bend(self.candidates.full, c)]
        for place, move in enumerate(moves):
            # Only as many as there are threads, since a curve that is kept changes the later tests.
            if place % THREADS == 0:
                self.fit_ahead(moves[place : place + THREADS], spec)
            if self.record("shape", move.term[0], self.p_for(move, spec)):
                spec = move.applied_to(spec)
        return spec

    def test_interactions(self, main: ModelSpec) -> ModelSpec:
        exposure, spec = main.predictors[0], main
        columns = [c for c in main.covariates if c not in main.modifiers(exposure)]
        self.fit_ahead([Move("add", (exposure, column)) for column in columns], main)
        for column in columns:
            move = Move("add", (exposure, column))
            if (
                self.record("interaction", column, self.p_for(move, main))
                and column in self.settings.accepted
            ):
                spec = move.applied_to(spec)
        return spec

    def record(self, stage: Stage, column: str, p_value: float) -> bool:
        passes = p_value <= self.settings.stay
        self.log.append(Decision(stage, column, "in" if passes else "out", p_value))
        return passes

    def is_locked(self, column: str) -> bool:
        return column in self.settings.locked or bool(self.candidates.full.spec.modifiers(column))

    def trials_of(self, spec: ModelSpec) -> MoveEvaluator | None:
        if self.latest is None or self.latest.model.spec != spec:
            model = self.candidates.try_fit(spec, self.candidates.full)
            self.latest = (
                MoveEvaluator(self.candidates, model, self.candidates.full, self.maxima)
                if model
                else None
            )
        return self.latest

    def fit_ahead(self, moves: list[Move], spec: ModelSpec) -> None:
        if moves and (evaluator := self.trials_of(spec)):
            evaluator.fit_ahead(moves)

    def p_for(self, move: Move, spec: ModelSpec) -> float:
        return evaluator.p_value(move) if (evaluator := self.trials_of(spec)) else nan

    def change(self, before: ModelSpec, after: ModelSpec) -> float:
        return self.largest(self.judged(before), self.judged(after))

    def judged(self, spec: ModelSpec) -> Floats:
        """Each of the exposure's comparisons, as the Confounding page judges it."""
        kept = [column for column in self.adjustments.covariates if column in spec.covariates]
        return self.adjustments.with_only(kept)["judged"]

    def largest(self, before: Floats, after: Floats) -> float:
        changes = self.adjustments.change(before, after)
        return nan if np.isnan(changes).all() else float(changes[np.nanargmax(np.abs(changes))])
