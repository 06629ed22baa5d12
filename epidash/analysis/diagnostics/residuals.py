"""Each row's fitted value and its residuals, and their averages in bins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from epidash.datasets.columns import Floats, Integers
from epidash.models.cells import sum_by
from epidash.models.cox import EfronSums, PartialLikelihood
from epidash.models.glm import RowLikelihood
from epidash.models.result import FittedModel
from epidash.models.sample import Sample, Values

_TINY = 1e-10


@dataclass(frozen=True, eq=False)
class Residuals:
    model: FittedModel

    @cached_property
    def hazard_sums(self) -> EfronSums | None:
        likelihood = self.model.likelihood
        if not isinstance(likelihood, PartialLikelihood):
            return None
        return likelihood.at(self.model.maximum.params)

    @cached_property
    def linear(self) -> Floats:
        return self.model.design.matrix @ self.model.maximum.params

    @cached_property
    def fitted(self) -> Floats:
        """The expected outcome: a mean, a risk, a count, or events over the row's follow-up."""
        if self.hazard_sums is not None:
            return self.hazard_sums.expected
        likelihood = self.model.likelihood
        assert isinstance(likelihood, RowLikelihood)
        offset = 0.0 if likelihood.offset is None else likelihood.offset
        return self.model.family.link.mean(self.linear + offset)

    @cached_property
    def response(self) -> Floats:
        """Observed less expected. For survival this is the martingale residual."""
        return self.model.sample.outcome - self.fitted

    @cached_property
    def variance(self) -> Floats:
        """The variance that the model gives each outcome."""
        sample, kind = self.model.sample, self.model.family.outcome
        if kind == "continuous":
            weights = np.ones(len(sample)) if sample.weights is None else sample.weights
            return sample.people @ (weights * self.response**2) / self.model.residual_df / weights
        spread = self.fitted * (1 - self.fitted) if kind == "binary" else self.fitted
        return np.maximum(spread, _TINY)

    @cached_property
    def pearson(self) -> Floats:
        return self.response / np.sqrt(self.variance)

    @cached_property
    def deviance(self) -> Floats:
        """For counts and survival."""
        outcome = self.model.sample.outcome
        half = special.xlogy(outcome, outcome / self.variance) - self.response
        return np.sign(self.response) * np.sqrt(2 * np.maximum(half, 0))

    @cached_property
    def quantile(self) -> Floats:
        """Dunn and Smyth's residuals, standard normal under a correct model. Seeded."""
        if self.model.family.outcome == "continuous":
            return self.pearson
        outcome = self.model.sample.outcome
        below, upto = self.chance_of_at_most(outcome - 1), self.chance_of_at_most(outcome)
        share = below + np.random.default_rng(0).random(len(outcome)) * (upto - below)
        return special.ndtri(np.clip(share, 1e-15, 1 - 1e-15))

    def chance_of_at_most(self, values: Floats) -> Floats:
        if self.model.family.outcome == "binary":
            chance = np.where(values >= 1, 1.0, np.clip(1 - self.fitted, 0, 1))
        else:
            chance = special.pdtr(np.maximum(values, 0), self.variance)
        return np.where(values < 0, 0.0, chance)

    def totals(self, groups: Integers) -> pd.DataFrame:
        """people, observed, expected and variance, summed over each group in use."""
        people = self.model.sample.people
        parts: dict[str, Floats | float] = {
            "people": 1.0,
            "observed": self.model.sample.outcome,
            "expected": self.fitted,
            "variance": self.variance,
        }
        sums = {name: sum_by(groups, people * part) for name, part in parts.items()}
        return pd.DataFrame(sums).query("people > 0")


def quantile_bins(sample: Sample, values: Floats, bins: int) -> Integers:
    """Groups of about equal size, closed on the right, in which equal values stay together."""
    cuts = sample.quantiles(values, np.arange(1, bins) / bins)
    # Identical rows can differ in the last digit of a matrix product.
    return np.searchsorted(cuts + 1e-12 * np.abs(values).max(), values)


def binned_means(
    sample: Sample, values: Floats, along: Values, variance: Floats | None = None
) -> pd.DataFrame:
    """x, y, low, high and people: the mean of `values`, give or take two standard errors.

    Bins are the levels or the quantile groups of `along`. `variance` replaces the observed one.
    """
    if isinstance(along, pd.Categorical):
        groups = along.codes.astype(np.intp)
    else:
        groups = quantile_bins(sample, along, int(np.clip(sample.n_people // 25, 3, 20)))
    people = sum_by(groups, sample.people)

    def mean(part: Floats) -> Floats:
        return sum_by(groups, sample.people * part) / np.maximum(people, 1)

    y = mean(values)
    spread = mean((values - y[groups]) ** 2 if variance is None else variance)
    margin = 2 * np.sqrt(spread / np.maximum(people, 1))
    x = along.categories[: len(y)] if isinstance(along, pd.Categorical) else mean(along)
    table = pd.DataFrame({"x": x, "y": y, "low": y - margin, "high": y + margin, "people": people})
    return table[people > 0]


def normal_quantiles(values: Floats, people: Floats, most: int) -> pd.DataFrame:
    """x, y for a Q-Q plot. Past `most` points they are thinned along x, keeping the tails."""
    order = np.argsort(values)
    ends = np.cumsum(people[order])
    theory = special.ndtri((ends - people[order] / 2) / ends[-1])
    kept = np.arange(len(values))
    if len(values) > most:
        kept = np.unique(np.searchsorted(theory, np.linspace(theory[0], theory[-1], most)))
    return pd.DataFrame({"x": theory[kept], "y": values[order[kept]]})
