"""Coefficients that change during follow-up: by period, or along a smooth curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from epidash.core.arrays import Floats, sum_by
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.models.design.matrix import Design
from epidash.models.design.time_curve import TimeCurve, time_curve
from epidash.models.sample.record import Sample
from epidash.models.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class TimeEffects:
    """After the design's parameters come the exposure's changes since the first period, and then
    the curve's coefficients for each column that follows it."""

    width: int
    periods: tuple[float, ...]
    by_period: list[int]
    curve: TimeCurve | None
    smooth: list[int]

    @cached_property
    def cuts(self) -> Floats:
        """Between two of these, every coefficient is constant."""
        return np.union1d(self.periods, [] if self.curve is None else self.curve.cuts)

    @property
    def ends(self) -> Floats:
        return np.r_[self.cuts, np.inf]

    @cached_property
    def selectors(self) -> Floats:
        """For each piece of follow-up, what turns the parameters into the design's coefficients."""
        ends = self.ends
        bases = np.empty((len(ends), 0)) if self.curve is None else self.curve.stepped(ends)
        return np.array(list(map(self._selector, ends, bases)))

    def selector_at(self, time: float) -> Floats:
        """On the curve itself, and not on its steps."""
        basis = np.empty(0) if self.curve is None else self.curve.basis(np.array([time]))[0]
        return self._selector(time, basis)

    def _selector(self, time: float, basis: Floats) -> Floats:
        unit = np.eye(self.width)
        later = np.arange(1, len(self.periods) + 1) == np.searchsorted(self.periods, time)
        changes = np.kron(later, unit[:, self.by_period]), np.kron(unit[:, self.smooth], basis)
        return np.hstack([unit, *changes])


def time_name(time: float, unit: str) -> str:
    if not unit:
        return f"time {time:,.10g}"
    return f"{time:,.10g} {unit.removesuffix('s') if time == 1 else unit}"


def period_names(cuts: Sequence[float], unit: str) -> list[str]:
    times = [time_name(cut, unit) for cut in cuts]
    middle = [f"from {start} to {end}" for start, end in pairwise(times)]
    return [f"up to {times[0]}", *middle, f"after {times[-1]}"]


def time_effects(spec: ModelSpec, sample: Sample, design: Design) -> TimeEffects | None:
    """None if every hazard ratio in this design is constant."""
    by_period = design.columns.get(spec.predictors[:1], []) if spec.periods else []
    smooth = [place for c in spec.time_varying for place in design.columns.get((c,), [])]
    if not (by_period or smooth):
        return None
    periods = spec.periods if by_period else ()
    if periods:
        events = sum_by(sample.period_of(periods), sample.outcome, len(periods) + 1)
        if not events.all():
            raise InputError(
                f"There are no events {period_names(periods, '')[events.argmin()]}. "
                "Choose cut times between the first event and the last.",
                code="no_events",
            )
    curve = time_curve(sample, spec.time_knots) if smooth else None
    return TimeEffects(len(design.scale), periods, by_period, curve, sorted(set(smooth)))
