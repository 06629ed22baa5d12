"""The rows that a model uses, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers, weighted_gram
from epidash.core.threads import cached_property
from epidash.datasets.tally import tally
from epidash.models.sample.survey import SurveyDesign
from epidash.models.sample.totals import ByGroup, Totals, sums_within

Values: TypeAlias = Floats | pd.Categorical


@dataclass(frozen=True, eq=False)
class Sample:
    """`count` is for sample sizes, and `weight` for estimates."""

    positions: Integers
    """Where each row lies in the dataset."""
    predictors: Mapping[str, Values]
    outcome: Floats
    count: Floats
    """How many identical people each row stands for. Events out of trials become two rows."""
    event: str | None = None
    time: Floats | None = None
    entry: Floats | None = None
    precision: Floats | None = None
    """For a measurement: inversely proportional to its variance."""
    strata: pd.Categorical | None = None
    cluster: pd.Categorical | None = None
    visit: pd.Categorical | None = None
    """Its categories are in the order of time."""
    levels: tuple[str, ...] = ()
    """The levels of an ordinal or nominal outcome, which `outcome` numbers from zero."""
    competing: Integers | None = None
    """Which competing event ended the row, counted from one; zero if none did."""
    survey: SurveyDesign | None = None
    sampling_weight: Floats | None = None
    """One person's weight, from a survey or a propensity score."""
    weight_gradient: Floats | None = None
    """Where weights were estimated: each log weight's gradient in that model's parameters."""
    weight_influence: Floats | None = None
    """And each row's influence on those parameters."""

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def n_people(self) -> int:
        return round(float(self.count.sum()))

    @cached_property
    def n_events(self) -> int:
        """Meaningful for binary, count and survival outcomes."""
        return round(float(self.count @ self.outcome))

    @cached_property
    def weight(self) -> Floats:
        """How much each row's people together weigh in an estimate."""
        return self.count if self.sampling_weight is None else self.count * self.sampling_weight

    @property
    def weighted_events(self) -> float:
        return float(self.weight @ self.outcome)

    @property
    def population(self) -> float | None:
        """How many people a survey's rows stand for."""
        return None if self.survey is None else float(self.survey.weights[self.positions].sum())

    @property
    def mean_outcome(self) -> float:
        return self.weighted_events / float(self.weight.sum())

    @property
    def event_rate(self) -> float:
        return self.weighted_events / float(self.person_time.sum())

    @property
    def is_grouped(self) -> bool:
        """Whether a variance must come from clusters or a survey's design."""
        return self.cluster is not None or self.survey is not None

    @property
    def time_at_risk(self) -> Floats:
        """For one person of each row; one unit where there is no time."""
        if self.time is None:
            return np.ones(len(self))
        return self.time if self.entry is None else self.time - self.entry

    @property
    def person_time(self) -> Floats:
        """Time at risk for each row's people together; one unit each where there is no time."""
        if self.time is None:
            return self.weight
        return self.weight * self.time_at_risk

    def period_of(self, cuts: Sequence[float] | Floats) -> Integers:
        """The period in which each row ends. As in survSplit, a cut belongs to the one before."""
        assert self.time is not None
        return np.searchsorted(cuts, self.time)

    def take(self, rows: Integers | Flags | slice) -> Self:
        """A subset of the rows. Categories keep all their levels."""
        arrays: dict[str, Any] = {
            field.name: values[rows]
            for field in fields(self)
            if isinstance(values := getattr(self, field.name), np.ndarray | pd.Categorical)
        }
        predictors = {column: values[rows] for column, values in self.predictors.items()}
        return replace(self, predictors=predictors, **arrays)

    def weighted(self, factors: Floats) -> Self:
        """With each person's weight multiplied. Weights average one, so only their ratios count."""
        weights = factors if self.sampling_weight is None else factors * self.sampling_weight
        return replace(self, sampling_weight=weights * (self.count.sum() / (self.count @ weights)))

    def in_survey(self, survey: SurveyDesign | None) -> Self:
        """For rows whose weights are all above zero."""
        if survey is None:
            return self
        return replace(self, survey=survey).weighted(survey.weights[self.positions])

    def deviations(self, totals: Totals) -> Floats:
        """A matrix D such that D′D is the covariance of the sums of `totals` over the rows."""
        if self.weight_influence is not None and self.weight_gradient is not None:
            assert not isinstance(totals, ByGroup)
            totals = totals + self.weight_influence @ (self.weight_gradient.T @ totals)
        if self.survey is not None:
            return self.survey.deviations(self.positions, totals)
        if self.cluster is not None:
            return sums_within(self.cluster.codes, totals, len(self.cluster.categories))
        assert not isinstance(totals, ByGroup)
        return totals / np.sqrt(np.maximum(self.count, 1e-300))[:, None]

    def variance_of_total(self, contributions: Floats) -> Floats:
        """The middle of every sandwich, from one person's contribution in each row."""
        if self.cluster is None and self.sampling_weight is None:
            return weighted_gram(contributions, self.count)
        deviations = self.deviations(self.weight[:, None] * contributions)
        return deviations.T @ deviations

    def quantiles(self, values: Floats, shares: tuple[float, ...] | Floats) -> Floats:
        """R's default quantiles, with counted rows counting in full."""
        return tally(values, self.count).quantiles(*shares)


@dataclass(frozen=True)
class RowCount:
    """What became of the dataset's rows."""

    total: int
    used: int
    missing: Mapping[str, int]
    """Rows without a value, by column. A row may be missing in several."""
    weightless: int = 0
    """Complete rows that stand for nobody, or have a weight of zero."""
