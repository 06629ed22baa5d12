"""Risk over time from a survival model, allowing for error in its baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epidash.datasets.columns import Floats, Integers
from epidash.models.contrasts import Averages
from epidash.models.cox import PartialLikelihood
from epidash.models.design import Setting
from epidash.models.result import FittedModel
from epidash.models.sandwich import sum_of_squares
from epidash.models.weibull import log_cumulative_hazard
from epidash.notices import InputError


def longest_follow_up(model: FittedModel) -> float:
    """The last time at which every stratum is still observed."""
    sample = model.sample
    assert sample.time is not None
    if sample.strata is None:
        return float(sample.time.max())
    latest = np.zeros(len(sample.strata.categories))
    np.maximum.at(latest, sample.strata.codes, sample.time)
    return float(latest.min())


def default_horizon(model: FittedModel) -> float:
    """A round time near the median follow-up, and no earlier than the first event."""
    sample = model.sample
    assert sample.time is not None
    median = min(sample.quantiles(sample.time, (0.5,))[0], longest_follow_up(model))
    first_event = float(sample.time[sample.outcome > 0].min())
    rounded = (float(f"{median:.{digits}g}") for digits in (1, 2, 3, 15))
    usable = (
        t for t in rounded if abs(t - median) <= median / 10 and t <= longest_follow_up(model)
    )
    return max(next(usable, float(median)), first_event)


def risk_averager(
    model: FittedModel, settings: Sequence[Setting], weights: Floats
) -> "SurvivalAverager | WeibullAverager":
    averager = SurvivalAverager if model.family.proportional_hazards else WeibullAverager
    return averager(model, settings, weights)


def require_follow_up(model: FittedModel, time: float, limit: float) -> None:
    if not time >= 0:
        raise InputError(f"A risk needs a time of 0 or more, but got {time:g}.")
    if time > limit:
        where = "" if model.sample.strata is None else " in one of the strata"
        raise InputError(
            f"Follow-up ends at {limit:g}{where}, so the risk by {time:g} is unknown. "
            "Choose an earlier time.",
            code="beyond_follow_up",
        )


class WeibullAverager:
    def __init__(self, model: FittedModel, settings: Sequence[Setting], weights: Floats) -> None:
        self.model, self.weights, self.limit = model, weights, longest_follow_up(model)
        self.changes = [model.design.changed_by(model.sample, setting) for setting in settings]
        self.params = model.maximum.params
        self.linear = model.design.matrix @ self.params[:-1]

    def at(self, time: float) -> Averages:
        require_follow_up(self.model, time, self.limit)
        values, gradients, scale = [], [], np.exp(self.params[-1])
        for places, change in self.changes:
            log_hazard = self._log_hazard(time, self.linear + change @ self.params[places])
            density = self.weights * np.exp(log_hazard - np.exp(log_hazard))
            gradient = np.r_[density @ self.model.design.matrix / scale, density @ log_hazard]
            gradient[places] += density @ change / scale
            values.append(-self.weights @ np.expm1(-np.exp(log_hazard)))
            gradients.append(-gradient)
        return Averages(self.model.inference, np.array(values), np.array(gradients))

    def log_hazards(self, time: float, rows: Floats, strata: Integers) -> pd.DataFrame:
        """The log cumulative hazard of people with these design rows, with its interval."""
        require_follow_up(self.model, time, self.limit)
        logs = self._log_hazard(time, rows @ self.params[:-1])
        gradients = -np.column_stack([rows / np.exp(self.params[-1]), logs])
        return self.model.inference.delta(logs, gradients)

    def _log_hazard(self, time: float, linear: Floats) -> Floats:
        """Kept finite at time zero, and where the risk has long reached one."""
        logs = log_cumulative_hazard(self.params, linear, np.log(max(time, 1e-300)))
        return np.minimum(logs, 700)


class SurvivalAverager:
    """Holds what does not depend on the time, so that a curve costs little more than a point."""

    def __init__(self, model: FittedModel, settings: Sequence[Setting], weights: Floats) -> None:
        likelihood, params, sample = model.likelihood, model.maximum.params, model.sample
        assert isinstance(likelihood, PartialLikelihood)
        self.model, self.weights, self.sets = model, weights, likelihood.sets
        self.sums = likelihood.at(params)
        self.hazard_variance = self.sums.tie_sum(0, 2)
        self.hazard_drift = self.sums.mean_sum(0, 2)
        codes = np.zeros(len(sample)) if sample.strata is None else sample.strata.codes
        self.strata = codes.astype(np.intp)
        self.changes = [model.design.changed_by(sample, setting) for setting in settings]
        self.risks = [self.sums.risk * np.exp(change @ params[at]) for at, change in self.changes]
        self.scores = likelihood.row_scores(params) if model.errors.kind == "robust" else None
        self.limit = longest_follow_up(model)

    def at(self, time: float) -> Averages:
        require_follow_up(self.model, time, self.limit)
        sets, strata, matrix = self.sets, self.strata, self.model.design.matrix
        passed = sets.times <= time
        baseline = np.bincount(sets.strata, self.sums.hazard * passed, strata.max() + 1)[strata]
        values, gradients, by_jump = [], [], []
        for risk, (places, change) in zip(self.risks, self.changes, strict=True):
            hazard = baseline * risk
            per_baseline = self.weights * np.exp(-hazard) * risk
            per_jump = np.bincount(strata, per_baseline)[sets.strata] * passed
            per_linear = per_baseline * baseline
            gradient = per_linear @ matrix - per_jump @ self.hazard_drift
            gradient[places] += per_linear @ change
            values.append(-self.weights @ np.expm1(-hazard))
            gradients.append(gradient)
            by_jump.append(per_jump)
        covariance = self._covariance(np.array(gradients), np.array(by_jump))
        return Averages(self.model.inference, np.array(values), np.array(gradients), covariance)

    def log_hazards(self, time: float, rows: Floats, strata: Integers) -> pd.DataFrame:
        """The log cumulative hazard of people with these design rows, with its interval."""
        require_follow_up(self.model, time, self.limit)
        logs, gradients, variances = np.full(len(rows), np.nan), rows.copy(), np.zeros(len(rows))
        width = rows.shape[1]
        for stratum in np.unique(strata):
            jumps = (self.sets.times <= time) & (self.sets.strata == stratum)
            if baseline := self.sums.hazard @ jumps:
                here, per_jump = strata == stratum, jumps / baseline
                drift = per_jump @ self.hazard_drift
                # The coefficients, and the log of the baseline, as the parts of one vector.
                by_jump = np.vstack([np.zeros((width, len(jumps))), per_jump])
                joint = self._covariance(np.vstack([np.eye(width), -drift]), by_jump)
                padded = np.column_stack([rows[here], np.ones(here.sum())])
                variances[here] = np.einsum("ij,ij->i", padded @ joint, padded)
                logs[here] = np.log(baseline) + rows[here] @ self.model.maximum.params
                gradients[here] -= drift
        return self.model.inference.delta(logs, gradients, variances=variances)

    def _covariance(self, gradients: Floats, by_jump: Floats) -> Floats:
        """Of functions with these derivatives in the parameters and in the baseline's jumps."""
        model, sets = self.model, self.sets
        if self.scores is None:
            from_baseline = (by_jump * self.hazard_variance) @ by_jump.T
            return gradients @ model.errors.covariance @ gradients.T + from_baseline
        # Each person's influence through the coefficients, then through the baseline's jumps.
        influence = self.scores @ model.maximum.inverse_information @ gradients.T
        events, risk = sets.event_rows, self.sums.risk
        for place, per_jump in enumerate(by_jump):
            influence[:, place] -= risk * sets.sum_while_at_risk(per_jump * self.hazard_variance)
            own_jump = (per_jump * self.sums.hazard / sets.events)[sets.event_sets]
            own_share = (per_jump * self.sums.tie_sum(1, 2))[sets.event_sets]
            influence[events, place] += own_jump + risk[events] * own_share
        return model.errors.correction * sum_of_squares(model.sample, influence)
