"""The Weibull accelerated-failure-time model, with late entry and counted rows.

The parameters are survreg's: the coefficients for log time, then ln(scale).
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from epidash.core.arrays import Floats, Integers, weighted_gram
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.models.families.likelihood import Likelihood
from epidash.models.optimise.newton import Evaluation, maximise
from epidash.models.optimise.problem import Optimum, Problem
from epidash.models.sample.record import Sample

# Outside these the scale is on its way to zero or infinity, and stopped only by rounding.
_SCALES = (1e-4, 1e3)


def log_cumulative_hazard(params: Floats, linear: Floats, log_time: Floats | float) -> Floats:
    return (log_time - linear) / np.exp(params[-1])


@dataclass(frozen=True, eq=False)
class WeibullLikelihood(Likelihood):
    sample: Sample

    @cached_property
    def null(self) -> Floats:
        """Late entry is ignored here, since with it the null model may have no maximum."""
        sample = replace(self.sample, entry=None)
        assert sample.time is not None
        if sample.time[sample.outcome > 0].min() == sample.time.max():
            raise _no_shape("every event happens at the very end of follow-up")
        plain = WeibullLikelihood(self.matrix[:, :1], sample)
        exponential = np.array([np.log(1 / sample.event_rate), 0.0])
        found = maximise(plain.evaluate, exponential, plain.evaluate(exponential))
        return np.insert(found.params, 1, np.zeros(self.matrix.shape[1] - 1))

    @cached_property
    def ends(self) -> list[tuple[Floats | float, Floats]]:
        """A sign and a log time for each end of the time at risk. Entry at zero has sign 0."""
        time, entry = self.sample.time, self.sample.entry
        assert time is not None
        if entry is None:
            return [(1.0, np.log(time))]
        is_late = entry > 0
        return [
            (1.0, np.log(time)),
            (-is_late.astype(float), np.log(np.where(is_late, entry, time))),
        ]

    def evaluate(self, params: Floats) -> Evaluation:
        """The information is that of the log hazard's coefficients, carried over to `params`.

        At the maximum it equals the observed information, and elsewhere it is never negative.
        """
        people, events, scale = self.sample.weight, self.sample.outcome, np.exp(params[-1])
        at_exit, expected, first, second = self._hazard_terms(params)
        log_hazard = at_exit - params[-1] - self.ends[0][1]
        score = np.r_[
            (people * (expected - events)) @ self.matrix / scale,
            people @ (first - events * (at_exit + 1)),
        ]
        cross = (people * first) @ self.matrix / scale
        slopes = weighted_gram(self.matrix, people * expected) / scale**2
        information = np.block([[slopes, cross[:, None]], [cross, people @ (second + expected)]])
        return Evaluation(float(people @ (events * log_hazard - expected)), score, information)

    def row_scores(self, params: Floats) -> Floats:
        events, (at_exit, expected, first, _) = self.sample.outcome, self._hazard_terms(params)
        slopes = self.matrix * ((expected - events) / np.exp(params[-1]))[:, None]
        return np.column_stack([slopes, first - events * (at_exit + 1)])

    def expected(self, params: Floats) -> Floats:
        return self._hazard_terms(params)[1]

    def log_hazard_by(
        self, params: Floats, linear: Floats, time: float, strata: Integers
    ) -> Floats:
        return log_cumulative_hazard(params, linear, np.log(time))

    def _hazard_terms(self, params: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """With z the log cumulative hazard: z at exit, then the rise in eᶻ, z eᶻ and z² eᶻ."""
        linear, sums = self.matrix @ params[:-1], np.zeros((3, len(self.matrix)))
        logs = [log_cumulative_hazard(params, linear, log_time) for _, log_time in self.ends]
        for (sign, _), log in zip(self.ends, logs, strict=True):
            term = sign * np.exp(log)
            for total in sums:
                total += term
                term *= log
        return logs[0], sums[0], sums[1], sums[2]


def solve(problem: Problem[WeibullLikelihood]) -> Optimum:
    with suppress(InputError):
        maximum = problem.maximise()
        is_finite = np.abs(maximum.divergent[-1]).max(initial=0) < 1e-6
        if is_finite and _SCALES[0] < np.exp(maximum.params[-1]) < _SCALES[1]:
            return Optimum(problem.likelihood, maximum)
    raise _no_shape("the times of the events settle on no Weibull shape")


def _no_shape(cause: str) -> InputError:
    return InputError(
        f"A Weibull model cannot be fitted, because {cause}. Check the follow-up time, use fewer "
        "terms, or use a Cox model.",
        code="no_shape",
    )
