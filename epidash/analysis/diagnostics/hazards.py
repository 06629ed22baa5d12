"""Proportional hazards: the score test of survival::cox.zph, on the Kaplan-Meier time scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import nan

import numpy as np
import pandas as pd

from epidash.analysis.diagnostics.residuals import Residuals
from epidash.analysis.diagnostics.verdicts import (
    Check,
    Limits,
    Remedy,
    judged,
    not_applicable,
    other_family,
    remedy,
)
from epidash.datasets.columns import Floats
from epidash.models.cells import is_categorical, sum_by
from epidash.models.contrasts import chi_squared_test
from epidash.models.cox import EfronSums
from epidash.models.design import Term
from epidash.models.fitting import fit
from epidash.models.glm import weighted_gram
from epidash.models.identification import term_name
from epidash.models.periods import period_of
from epidash.models.result import FittedModel
from epidash.models.risk_sets import find_risk_sets
from epidash.models.sample import Sample
from epidash.models.variables import round_within
from epidash.models.weibull import WeibullLikelihood, log_cumulative_hazard
from epidash.notices import InputError

DRIFT = Limits(1.3, 2.0)
BENDING = Limits(0.05, 0.15)
_KIND = "proportional_hazards"
_EVENTS_A_PERIOD = 30


@dataclass(frozen=True, eq=False)
class TimedSums(EfronSums):
    """The same sums, with each set's events weighted by a function of its time."""

    weights: Floats

    def over_events(self, terms: Floats) -> Floats:
        return self.weights * super().over_events(terms)

    @cached_property
    def expected_events(self) -> Floats:
        return self.likelihood.sample.people * self.expected

    @property
    def score(self) -> Floats:
        sets, people = self.likelihood.sets, self.likelihood.sample.people
        surprise = -self.expected_events
        surprise[sets.event_rows] += people[sets.event_rows] * self.weights[sets.event_sets]
        return surprise @ self.likelihood.matrix

    @property
    def information(self) -> Floats:
        return weighted_gram(self.likelihood.matrix, self.expected_events) - self.squared_means()


def proportional_hazards(residuals: Residuals) -> list[Check]:
    if residuals.model.family.outcome != "survival":
        return [not_applicable(_KIND, "Only a model of time to an event assumes this.")]
    try:
        cox = as_cox(residuals)
    except InputError:
        return [not_applicable(_KIND, "The Cox model that would test this cannot be fitted.")]
    model, sums = cox.model, cox.hazard_sums
    assert sums is not None
    if model.maximum.divergent.size or model.maximum.aliased.size:
        return [not_applicable(_KIND, "Some coefficients cannot be estimated.")]
    events, times = sums.likelihood.sets.events, _transformed_times(model.sample, sums)
    times = times - events @ times / events.sum()
    if not (spread := np.sqrt(events @ times**2 / events.sum())) > 1e-12:
        return [not_applicable(_KIND, "All the events happen at one time.")]
    once = TimedSums(sums.likelihood, sums.linear, times / spread)
    score, cross = once.score, once.information
    whole = replace(once, weights=once.weights**2).information
    variance = whole - cross @ model.maximum.inverse_information @ cross

    def check(places: list[int], subject: str, by_level: bool = False) -> Check:
        block = variance[np.ix_(places, places)]
        if np.linalg.eigvalsh(block).min() < 1e-10 * np.diag(whole).max():
            return judged(_KIND, nan, DRIFT, subject=subject)
        slopes = np.linalg.solve(block, score[places])
        test = chi_squared_test("Score", float(slopes @ score[places]), len(places))
        # The log hazard ratio's SD over time: for a level, or for two SDs of a number.
        swing = 2 * np.sqrt(test.statistic / events.sum())
        if by_level:
            swing = np.abs(slopes / model.design.scale[places]).max()
        fold = np.exp(min(swing * np.sqrt(12), 20))
        return judged(_KIND, fold, DRIFT, test, subject, len(model.design.terms))

    checks, switch = [], "" if cox is residuals else " (Cox model)"
    for term, places in model.design.columns.items():
        by_level = is_categorical(model.sample, term) and not _has_periods(model, term)
        cures = filter(None, (_stratified(model, term), _by_period(model, term)))
        found = check(places, term_name(model.data, term), by_level).about(*term)
        checks.append(found.offering(*(Remedy(c.label + switch, c.spec) for c in cures)))
    if len(checks) > 1:
        checks.append(
            check(list(range(len(model.design.scale))), "All terms").at_most("worth a look")
        )
    return checks


def as_cox(residuals: Residuals) -> Residuals:
    """A Weibull model assumes proportional hazards too, which a Cox model can test."""
    if residuals.hazard_sums is not None:
        return residuals
    model = residuals.model
    return Residuals(fit(model.data, model.spec.replace(family="cox")))


def scaled_schoenfeld(residuals: Residuals, place: int) -> tuple[Sample, Floats]:
    """The rows with an event, and how far each puts a coefficient from its fitted value."""
    model, sums = residuals.model, residuals.hazard_sums
    assert sums is not None
    sets, width = sums.likelihood.sets, len(model.design.scale)
    information = np.linalg.pinv(model.maximum.inverse_information)[:width, :width]
    direction = np.linalg.pinv(information)[place] * sets.events.sum() / model.design.scale[place]
    observed = (sums.likelihood.matrix[:, :width] @ direction)[sets.event_rows]
    expected = (sums.event_means[:, :width] @ direction)[sets.event_sets]
    return sums.likelihood.sample.take(sets.event_rows), observed - expected


def baseline_shape(residuals: Residuals) -> Check:
    """A Weibull log hazard is straight in log time. This is the score test of adding a square."""
    model, sample = residuals.model, residuals.model.sample
    if not isinstance(likelihood := model.likelihood, WeibullLikelihood):
        return not_applicable("baseline_shape", "Only a Weibull model assumes a hazard's shape.")
    params, observed = model.maximum.params, sample.people * sample.outcome
    centre = observed @ likelihood.ends[0][1] / sample.n_events
    log_time, moments = likelihood.ends[0][1] - centre, np.zeros((5, len(sample)))
    # The integrals of the powers of log time against each row's hazard, by parts.
    for sign, end in likelihood.ends:
        hazard = sign * sample.people * np.exp(log_cumulative_hazard(params, residuals.linear, end))
        integral = 0 * hazard
        for power, moment in enumerate(moments):
            integral = hazard * (end - centre) ** power - power * np.exp(params[-1]) * integral
            moment += integral
    matrix = model.design.matrix
    cross = moments[1:3] @ matrix
    own = np.array([[moments[j + k].sum() for k in (1, 2)] for j in (1, 2)])
    information = np.block([[weighted_gram(matrix, moments[0]), cross.T], [cross, own]])
    absorbed = np.linalg.pinv(information[:-1, :-1], 1e-10) @ information[-1, :-1]
    at_events = log_time**2 - matrix @ absorbed[:-1] - log_time * absorbed[-1]
    # The observed variance, where larger, keeps one very early event from raising the alarm.
    variance = max(own[1, 1] - information[-1, :-1] @ absorbed, observed @ at_events**2)
    statistic = float((observed @ log_time**2 - moments[2].sum()) ** 2 / variance)
    test = chi_squared_test("Score", statistic, 1)
    check = judged("baseline_shape", np.sqrt(test.statistic / sample.n_events), BENDING, test)
    return check.offering(other_family(model, "cox", "Use a Cox model"))


def cox_snell(residuals: Residuals, most: int) -> pd.DataFrame:
    """x, the fitted cumulative hazards, and y, their own by Nelson and Aalen, short of the tail."""
    sample, order = residuals.model.sample, np.argsort(residuals.fitted)
    at_risk = np.cumsum(sample.people[order][::-1])[::-1]
    hazard = np.cumsum((sample.people * sample.outcome)[order] / at_risk)
    kept = np.unique(np.linspace(0, 0.98 * (len(order) - 1), most).astype(np.intp))
    return pd.DataFrame({"x": residuals.fitted[order[kept]], "y": hazard[kept]})


def _has_periods(model: FittedModel, term: Term) -> bool:
    return bool(model.spec.periods) and term == (model.spec.exposure,)


def _transformed_times(sample: Sample, sums: EfronSums) -> Floats:
    """For each set, one less everybody's Kaplan-Meier curve just before its time."""
    sets, is_pooled = sums.likelihood.sets, sums.likelihood.sample.strata is None
    pooled = sets if is_pooled else find_risk_sets(replace(sample, strata=None))
    survival = np.cumprod(1 - pooled.events / pooled.sum_at_risk(sample.people))
    return 1 - np.r_[1.0, survival][np.searchsorted(pooled.times, sets.times)]


def _stratified(model: FittedModel, term: Term) -> Remedy | None:
    spec, column = model.spec, term[0]
    is_free = len(term) == 1 and column != spec.exposure and not spec.modifiers(column)
    if not (is_free and is_categorical(model.sample, term) and len(spec.predictors) > 1):
        return None
    if spec.strata is not None or not model.family.supports("strata"):
        return None
    others = [c for c in spec.covariates if c != column]
    stratified = spec.adjusted_for(others).replace(strata=column)
    return Remedy(f"Stratify by {model.data.label(column)}", stratified)


def _by_period(model: FittedModel, term: Term) -> Remedy | None:
    """Up to four periods with equal numbers of events."""
    if term != (model.spec.exposure,):
        return None
    failed = model.sample.take(model.sample.outcome > 0)
    assert failed.time is not None
    count = min(4, max(2, failed.n_people // _EVENTS_A_PERIOD))
    exact = failed.quantiles(failed.time, np.arange(1, count) / count)
    first, last = failed.time.min(), failed.time.max()
    cuts = {round_within(cut, cut) for cut in exact if cut > 0}
    inside = tuple(sorted(cut for cut in cuts if first <= cut < last))
    if (
        not inside
        or inside == model.spec.periods
        or not sum_by(period_of(failed, inside), failed.people).all()
    ):
        return None
    return remedy(model, "Estimate hazard ratios by period", periods=inside)
