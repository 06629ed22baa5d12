"""Each row's fitted value and its residuals, and their averages in bins."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from epidash.core.arrays import Floats, Integers, sum_by
from epidash.core.threads import cached_property
from epidash.datasets.tally import tally
from epidash.models.families.cox import EfronSums
from epidash.models.families.matched import set_totals
from epidash.models.result import FittedModel
from epidash.models.sample.record import Sample, Values
from epidash.models.sample.totals import ByGroup

NO_RESIDUALS = "Residuals are given only where no matched set has more than one case."
_TINY = 1e-10


@dataclass(frozen=True, eq=False)
class Residuals:
    model: FittedModel
    level: int = 1
    """For an outcome with unordered levels, the one that counts as the event."""

    @cached_property
    def exist(self) -> bool:
        return not self.model.family.matched or bool(set_totals(self.model.sample)[2].max() <= 1)

    @property
    def views(self) -> list["Residuals"]:
        """One for each level that has its own equation; otherwise just these."""
        model = self.model
        if model.family.outcome != "nominal":
            return [self]
        return [Residuals(model, level) for level in range(1, len(model.sample.levels))]

    @property
    def is_yes_no(self) -> bool:
        return self.model.family.outcome in ("binary", "nominal")

    @cached_property
    def hazard_sums(self) -> EfronSums | None:
        """With periods, these are over each person's episodes."""
        return self.model.likelihood.hazard_sums(self.model.maximum.params)

    @cached_property
    def linear(self) -> Floats:
        return self.model.linear_predictor()

    @cached_property
    def shares(self) -> Floats:
        """Each level's probability (rows) for each person, where the outcome has levels."""
        model = self.model
        return model.likelihood.shares(model.maximum.params, model.design.matrix)

    @cached_property
    def observed(self) -> Floats:
        outcome = self.model.sample.outcome
        return (outcome == self.level) * 1.0 if self.model.family.outcome == "nominal" else outcome

    @cached_property
    def fitted(self) -> Floats:
        """The expected outcome: a mean, risk, count or level, or events over the follow-up."""
        is_nominal = self.model.family.outcome == "nominal"
        return self.shares[self.level] if is_nominal else self.model.fitted_values()

    @cached_property
    def response(self) -> Floats:
        """Observed less expected. For survival this is the martingale residual."""
        return self.observed - self.fitted

    @cached_property
    def alpha(self) -> float:
        return self.model.statistics.alpha or 0.0

    @cached_property
    def variance(self) -> Floats:
        """The variance that the model gives each outcome."""
        sample, kind, fitted = self.model.sample, self.model.family.outcome, self.fitted
        if kind == "continuous":
            weights = np.ones(len(sample)) if sample.precision is None else sample.precision
            return sample.weight @ (weights * self.response**2) / self.model.residual_df / weights
        if kind == "ordinal":
            spread = np.arange(len(self.shares)) ** 2 @ self.shares - fitted**2
        else:
            spread = fitted * (1 - fitted if self.is_yes_no else 1 + self.alpha * fitted)
        return np.maximum(spread, _TINY)

    @cached_property
    def pearson(self) -> Floats:
        return self.response / np.sqrt(self.variance)

    @cached_property
    def deviance(self) -> Floats:
        """For survival."""
        half = special.xlogy(self.observed, self.observed / self.variance) - self.response
        return np.sign(self.response) * np.sqrt(2 * np.maximum(half, 0))

    @cached_property
    def quantile(self) -> Floats:
        """Dunn and Smyth's residuals of a discrete outcome: normal if the model is right."""
        below, upto = (self.chance_of_at_most(self.observed - less) for less in (1, 0))
        share = below + np.random.default_rng(0).random(len(below)) * (upto - below)
        return special.ndtri(np.clip(share, 1e-15, 1 - 1e-15))

    def chance_of_at_most(self, values: Floats) -> Floats:
        whole, mean = np.maximum(values, 0), np.maximum(self.fitted, _TINY)
        if self.is_yes_no:
            chance = np.where(values >= 1, 1.0, np.clip(1 - mean, 0, 1))
        elif self.model.family.outcome == "ordinal":
            chance = np.cumsum(self.shares, axis=0)[whole.astype(np.intp), np.arange(len(values))]
        elif self.alpha:
            chance = special.betainc(1 / self.alpha, whole + 1, 1 / (1 + self.alpha * mean))
        else:
            chance = special.pdtr(whole, mean)
        return np.where(values < 0, 0.0, chance)

    def totals(self, groups: Integers) -> pd.DataFrame:
        """people, observed, expected and variance, summed over each group in use."""
        people = self.model.sample.weight
        parts = {"observed": self.observed, "expected": self.fitted, "variance": self.variance}
        sums = {name: sum_by(groups, people * part) for name, part in parts.items()}
        table = pd.DataFrame({"people": sum_by(groups, people), **sums})
        return table[table.people > 0]


def scaled_schoenfeld(residuals: Residuals, place: int) -> tuple[Sample, Floats]:
    """The rows with an event, and how far each puts a coefficient from its fitted value."""
    model, sums = residuals.model, residuals.hazard_sums
    assert sums is not None
    sets, width = sums.sets, len(model.design.scale)
    information = np.linalg.pinv(model.maximum.inverse_information)[:width, :width]
    events = sets.event_weights.sum()
    direction = np.linalg.pinv(information)[place] * events / model.design.scale[place]
    observed = (sums.likelihood.matrix[:, :width] @ direction)[sets.event_rows]
    expected = (sums.event_means[:, :width] @ direction)[sets.event_sets]
    return sums.sample.take(sets.event_rows), observed - expected


def quantile_bins(sample: Sample, values: Floats, bins: int) -> Integers:
    """Groups of about equal weight, closed on the right, in which equal values stay together."""
    cuts = tally(values, sample.weight).quantiles(*np.arange(1, bins) / bins)
    # Identical rows can differ in the last digit of a matrix product.
    return np.searchsorted(cuts + 1e-12 * np.abs(values).max(), values)


def binned_means(
    sample: Sample, values: Floats, along: Values, variance: Floats | None = None
) -> pd.DataFrame:
    """x, y, low, high and people: the mean of `values`, give or take two standard errors.

    Bins are the levels or the quantile groups of `along`. `variance` replaces the observed one.
    Clusters and a survey's design can widen the bars.
    """
    if isinstance(along, pd.Categorical):
        groups = along.codes.astype(np.intp)
    else:
        groups = quantile_bins(sample, along, int(np.clip(sample.n_people // 25, 3, 20)))
    people, y = sum_by(groups, sample.count), _means(sample, values, groups)
    spread = _means(sample, (values - y[groups]) ** 2 if variance is None else variance, groups)
    margin = 2 * np.sqrt(spread / np.maximum(effective_sizes(sample, values, groups), 1))
    if isinstance(along, pd.Categorical):
        x = along.categories[: len(y)]
    else:
        x = _means(sample, along, groups)
    table = pd.DataFrame({"x": x, "y": y, "low": y - margin, "high": y + margin, "people": people})
    return table[people > 0]


def effective_sizes(sample: Sample, values: Floats, groups: Integers) -> Floats:
    """How many independent people would give each group's mean of `values` as precisely."""
    sizes, weight = sum_by(groups, sample.count), sum_by(groups, sample.weight)
    if sample.sampling_weight is not None:
        squares = sum_by(groups, sample.weight * sample.sampling_weight)
        sizes = weight**2 / np.where(squares > 0, squares, 1)
    if not sample.is_grouped:
        return sizes
    gaps = values - _means(sample, values, groups)[groups]
    parts = sample.weight * gaps / np.where(weight > 0, weight, 1)[groups]
    shares = ByGroup(parts, groups, len(sizes))
    variances = (replace(sample, weight_influence=None).deviations(shares) ** 2).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Never more, or a group that lies in one cluster would seem to have no error.
        return np.fmin(sizes, _means(sample, gaps**2, groups) / variances)


def _means(sample: Sample, values: Floats, groups: Integers) -> Floats:
    weight = sum_by(groups, sample.weight)
    return sum_by(groups, sample.weight * values) / np.where(weight > 0, weight, 1)


def normal_quantiles(values: Floats, people: Floats, most: int) -> pd.DataFrame:
    """x, y for a Q-Q plot. Past `most` points they are thinned along x, keeping the tails."""
    order = np.argsort(values)
    ends = np.cumsum(people[order])
    theory = special.ndtri((ends - people[order] / 2) / ends[-1])
    kept = np.arange(len(values))
    if len(values) > most:
        kept = np.unique(np.searchsorted(theory, np.linspace(theory[0], theory[-1], most)))
    return pd.DataFrame({"x": theory[kept], "y": values[order[kept]]})
