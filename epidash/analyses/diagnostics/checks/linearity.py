"""Does each number follow its shape? A line is set against a spline, a curve against more knots."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import inf

import numpy as np

from epidash.analyses.diagnostics.verdicts import Check, Limits, judged, not_applicable
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.models.assumptions.score_tests import gains
from epidash.models.design.matrix import Design, build_design
from epidash.models.design.variables import (
    USUAL_KNOTS,
    Continuous,
    knot_shares,
    restricted_cubics,
    round_within,
)
from epidash.models.estimation import optimum
from epidash.models.families.likelihood import Rows
from epidash.models.postestimation.fit_statistics import change_in_criterion
from epidash.models.question.remedies import Remedy
from epidash.models.question.warnings import informative_outcomes
from epidash.models.result import FittedModel
from epidash.models.spec import Shape

CURVATURE = Limits(0.05, 0.15)
_KNOTS_AT_ONCE = 3
_MOST_KNOTS = 13
_FEWEST_IN_A_TAIL = 3
_SAME_AIC = 2
_WORST_CONDITION = 1e11
_TRANSFORMATIONS: dict[Shape, str] = {"log": "logarithm", "sqrt": "square root"}


def linearity(model: FittedModel) -> list[Check]:
    tested = tested_shapes(model)
    if not tested:
        return [not_applicable("linearity", "The model has no continuous predictor.")]
    return [
        check.offering(*_remedies(_Curves(model, check.columns[0]))) if check.is_flagged else check
        for check in tested
    ]


def tested_shapes(model: FittedModel) -> list[Check]:
    """One check for each number, without the remedies, which cost refits."""
    columns = [c for c, v in model.design.variables.items() if isinstance(v, Continuous)]
    testable = [each for each in map(partial(_Curves, model), columns) if each.is_testable]
    found = gains(model, [each.richer for each in testable])
    by_column = {each.column: gain for each, gain in zip(testable, found, strict=True)}
    checks = []
    for column in columns:
        label, gain = model.data.label(column), by_column.get(column)
        if gain is None or not gain.test.df:
            reason = f"{label} has too few different values to test against a richer curve."
            checks.append(not_applicable("linearity", reason, label).about(column))
            continue
        check = judged("linearity", gain.size, CURVATURE, gain.test, label, len(testable))
        checks.append(check.about(column))
    return checks


@dataclass(frozen=True, eq=False)
class _Curves:
    """The curves that one number might follow in place of its present shape."""

    model: FittedModel
    column: str

    @property
    def present(self) -> Continuous:
        variable = self.model.design.variables[self.column]
        assert isinstance(variable, Continuous)
        return variable

    @property
    def values(self) -> Floats:
        return np.asarray(self.model.sample.predictors[self.column])

    @property
    def has_own_knots(self) -> bool:
        return len(self.present.knots) >= 3

    @cached_property
    def usual_knots(self) -> tuple[float, ...]:
        shares = knot_shares(USUAL_KNOTS)
        return tuple(np.unique(self.model.sample.quantiles(self.values, shares)).tolist())

    @cached_property
    def knots(self) -> tuple[float, ...]:
        """Its own, or those of the first spline that it would get. Empty if it can have none."""
        if self.has_own_knots:
            return self.present.knots
        if len(self.usual_knots) >= 3:
            return self.usual_knots
        # Where most people share one value, the knots go by the different values.
        distinct = np.unique(self.values)
        found = np.quantile(distinct, knot_shares(USUAL_KNOTS), method="nearest")
        knots: list[float] = np.unique(found).tolist()
        return tuple(knots) if len(knots) >= 3 else ()

    @cached_property
    def further_knots(self) -> list[float]:
        """One halfway, by rank, between each two knots, and two further out in each tail."""
        sample, values, knots = self.model.sample, self.values, self.knots
        ranks = [(1 + sample.count @ np.sign(k - values) / sample.n_people) / 2 for k in knots]
        shares = [(low + high) / 2 for low, high in pairwise(ranks)]
        least = _FEWEST_IN_A_TAIL / max(informative_outcomes(self.model)[0], 1)
        for part in (2, 8):
            low, high = ranks[0] / part, (1 - ranks[-1]) / part
            shares += [share for share, tail in ((low, low), (1 - high, high)) if tail >= least]
        found = set()
        for exact in sample.quantiles(values, np.array(shares, float)):
            if gap := np.abs(np.subtract(knots, exact)).min():
                found.add(float(np.clip(round_within(exact, gap), values.min(), values.max())))
        return sorted(found)

    @property
    def is_testable(self) -> bool:
        return bool(self.knots and self.richer(slice(1)))

    def richer(self, rows: Rows) -> list[Floats]:
        """The columns that the test adds."""
        if self.present.shape == "linear":
            return self.with_knots((), rows)
        takes_log = self.present.shape != "log" and self.allows("log")
        logs = [np.log(self.values[rows])] if takes_log else []
        return self.with_knots(self.further_knots, rows) + logs

    def with_knots(self, further: Sequence[float], rows: Rows) -> list[Floats]:
        """What a spline with these knots too has, and the present shape lacks."""
        values, shape = self.values[rows], self.present.shape
        if shape == "piecewise" and self.has_own_knots:
            return [np.maximum(values - knot, 0) for knot in further]
        columns = [] if shape == "spline" else restricted_cubics(values, self.knots)
        if shape not in ("linear", "spline"):
            columns.append(values - self.present.typical)
        for knot in further:
            # Built on its nearest knots and facing outwards, it stays distinct where they crowd.
            nearest = np.array(self.knots)[np.abs(np.subtract(self.knots, knot)).argsort()[:2]]
            side = 1 if knot > np.median(self.knots) else -1
            own = np.sort(side * np.r_[knot, nearest])
            columns += restricted_cubics(side * values, tuple(own.tolist()))
        return columns

    def allows(self, shape: Shape) -> bool:
        return bool(self.lowest > 0 if shape == "log" else self.lowest >= 0)

    @cached_property
    def lowest(self) -> float:
        return float(self.values.min())

    def remedy(self, label: str, shape: Shape, knots: Sequence[float] = ()) -> Remedy:
        spec, column = self.model.spec, self.column
        others = {c: at for c, at in spec.knots.items() if c != column}
        is_usual = shape == "spline" and tuple(knots) == self.usual_knots
        chosen = {column: sorted(knots)} if knots and not is_usual else {}
        changed = spec.replace(shapes=spec.shapes | {column: shape}, knots=others | chosen)
        return Remedy(f"{label} {self.model.data.label(column)}", changed)


def _remedies(curves: _Curves) -> list[Remedy]:
    """Each lowers the AIC, so following them cannot go round in a circle."""
    shape = curves.present.shape
    splines, knots = [], _with_best_knots(curves)
    if shape != "spline":
        splines.append(curves.remedy("Use a spline for", "spline", curves.knots))
    if knots:
        splines.append(curves.remedy(f"Use a spline with {len(knots)} knots for", "spline", knots))
    by_spline, spline = _best(curves, splines)
    if knots and spline is None:
        inner = [knot for knot in knots if curves.lowest < knot < curves.values.max()]
        label = f"Use straight lines between {len(inner)} knots for"
        by_spline, spline = _best(curves, [curves.remedy(label, "piecewise", inner)])
    simpler = [
        curves.remedy(f"Use the {name} of", other)
        for other, name in _TRANSFORMATIONS.items()
        if other != shape and curves.allows(other)
    ]
    by_simple, simple = _best(curves, simpler)
    offered = [spline] if spline else []
    if simple and by_simple < by_spline + _SAME_AIC:
        offered.insert(0 if by_simple < by_spline - _SAME_AIC else 1, simple)
    return offered


def _with_best_knots(curves: _Curves) -> list[float]:
    """Its knots, and the further ones that would each gain most. Empty if it can take no more."""
    further = curves.further_knots
    if curves.present.shape == "linear" or len(curves.knots) >= _MOST_KNOTS or not further:
        return []
    found = gains(curves.model, [partial(curves.with_knots, [knot]) for knot in further])
    ranked = sorted(zip((-gain.size for gain in found), further, strict=True))
    return [*curves.knots, *(knot for _, knot in ranked[:_KNOTS_AT_ONCE])]


def _best(curves: _Curves, remedies: list[Remedy]) -> tuple[float, Remedy | None]:
    """The one that lowers the AIC most, if any does, after that change."""
    changes = [(_change_in_aic(curves, remedy), remedy) for remedy in remedies]
    return min([(0.0, None), *changes], key=lambda pair: pair[0])


def _change_in_aic(curves: _Curves, remedy: Remedy) -> float:
    """Infinite for a curve that these rows cannot carry."""
    model, column = curves.model, curves.column
    kept = [c for c in model.spec.covariates if c in model.design.variables]
    spec = remedy.spec.adjusted_for(kept)
    try:
        design = build_design(model.data, spec, model.sample)
        found = optimum(spec, model.sample, design).maximum
    except InputError:
        return inf
    if found.lost > model.maximum.lost or _is_ill_conditioned(design, column):
        return inf
    return change_in_criterion(model, found.summary)


def _is_ill_conditioned(design: Design, column: str) -> bool:
    """Where knots crowd beside a long tail, rounding blurs a spline's columns together."""
    own = design.of_term((column,))
    return bool(np.linalg.cond(own.T @ own) > _WORST_CONDITION)
