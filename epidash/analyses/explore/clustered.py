"""Variances and tests for rows that lie in clusters, or in a survey's design."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import fdtrc

from epidash.analyses.explore.significance import (
    mid_ranks,
    pearson_test,
    score_test,
    sort_codes,
    without_statistic,
)
from epidash.core.arrays import Flags, Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.estimates import Estimates, Transform
from epidash.core.significance import Test
from epidash.models.sample.record import Sample
from epidash.models.sample.totals import ByGroup
from epidash.models.variance.sandwich import FEWEST_CLUSTERS, MANY_CLUSTERS

Statistic = Callable[[Floats], Floats]
"""Some estimates, as a function of the rows' weights."""

_MOST_CLUSTER_CELLS = 50_000_000


class Clusters:
    """The clusters or the survey design of the `used` rows. Its methods take only those rows.

    An influence has a column for each estimate, and holds what one person of each row adds to it.
    """

    def __init__(self, sample: Sample, used: Flags | None = None) -> None:
        self.rows = slice(None) if used is None or used.all() else np.flatnonzero(used)
        self.sample, self.survey = sample.take(self.rows), sample.survey
        self.replicates = None if self.survey is None else self.survey.replicates

    @cached_property
    def occupied(self) -> Flags:
        cluster = self.sample.cluster
        assert cluster is not None
        return np.bincount(cluster.codes, minlength=len(cluster.categories)) > 0

    @property
    def count(self) -> int:
        return int(self.occupied.sum()) if self.survey is None else self.survey.size

    @cached_property
    def df(self) -> float:
        if self.survey is not None:
            return self.survey.df(self.sample.positions)
        return self.count - 1 if self.count < MANY_CLUSTERS else math.inf

    def require_enough(self) -> None:
        if self.survey is None and self.count < FEWEST_CLUSTERS:
            raise InputError(
                f"The rows in use fall in only {self.count} clusters, and intervals that allow for "
                f"clusters need at least {FEWEST_CLUSTERS}. Compare within each, or say on the "
                "Data page that the rows are independent.",
                code="few_clusters",
            )

    def sum_of_squares(self, influence: Floats) -> Floats:
        """The sandwich covariance, with no correction for the number of clusters."""
        self.require_enough()
        return self.sample.variance_of_total(influence)

    def from_deviations(self, values: Floats, deviations: Floats) -> Estimates:
        """Clusters get the models' correction for their number. A design has its own."""
        self.require_enough()
        covariance = deviations.T @ deviations
        if self.survey is None:
            return Estimates(values, covariance * self.count / (self.count - 1), self.df)
        covariance *= 1 if self.df > 0 else np.nan
        return Estimates(values, covariance, self.df, is_survey=True)

    def replicated(self, statistic: Statistic) -> Floats:
        """A row for each replicate, with NaN where it has nobody to work from."""
        assert self.replicates is not None
        factors = self.replicates.factors(self.sample.positions)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array([statistic(self.sample.weight * factor) for factor in factors])

    def estimates(self, values: Floats, influence: Floats, statistic: Statistic) -> Estimates:
        """From their influence, or else worked out afresh with each set of replicate weights."""
        if self.replicates is None:
            deviations = self.sample.deviations(self.sample.weight[:, None] * influence)
        else:
            deviations = self.replicates.spread(self.replicated(statistic), values)
        return self.from_deviations(values, deviations)

    def shares(self, levels: Integers, width: int) -> Estimates:
        """The weighted share at each level."""

        def statistic(weight: Floats) -> Floats:
            totals = sum_by(levels, weight, width)
            return totals / totals.sum()

        weight = self.sample.weight
        shares = statistic(weight)
        if self.replicates is not None:
            deviations = self.replicates.spread(self.replicated(statistic), shares)
        else:
            deviations = self.sample.deviations(ByGroup(weight / weight.sum(), levels, width))
            together = deviations.sum(axis=1)
            for column, share in zip(deviations.T, shares, strict=True):
                column -= share * together
        return self.from_deviations(shares, deviations)

    def running_sum_of_squares(
        self, rows: Integers, when: Integers, steps: Floats, size: int
    ) -> Floats:
        """`sum_of_squares` at each of `size` times, of an influence that changes by `steps`.

        Each step is taken by one of `rows` at time `when`. No array of rows by times is needed.
        """
        if self.survey is not None:
            paths = [self._running_totals(rows, when, step, size) for step in steps.T]
            return np.array([[np.einsum("ut,ut->t", a, b) for b in paths] for a in paths])
        assert self.sample.cluster is not None
        codes = self.sample.cluster.codes
        order = np.lexsort([when, codes[rows]])
        rows, when = rows[order], when[order]
        steps, cluster = steps[order].T * self.sample.weight[rows], codes[rows]
        running = np.cumsum(steps, axis=1)
        after = running - (running - steps)[:, np.searchsorted(cluster, cluster)]
        before = after - steps
        rises = after[:, None] * after - before[:, None] * before
        return np.apply_along_axis(lambda rise: np.cumsum(sum_by(when, rise, size)), 2, rises)

    def _running_totals(self, rows: Integers, when: Integers, step: Floats, size: int) -> Floats:
        """The design's deviations of the steps' running total: a column for each time."""
        assert self.survey is not None
        if self.survey.size * size > _MOST_CLUSTER_CELLS:
            raise InputError(
                f"Curves with {size - 1:,} event times are too large for a design of "
                f"{self.survey.size:,} sampling units. Round the follow-up time, as to months.",
                code="too_large",
            )
        positions, step = self.sample.positions[rows], step * self.sample.weight[rows]
        if self.replicates is None:
            deviations = self.survey.deviations(positions, ByGroup(step, when, size))
        else:
            again = [sum_by(when, step * each, size) for each in self.replicates.factors(positions)]
            deviations = self.replicates.spread(np.array(again), sum_by(when, step, size))
        return np.cumsum(deviations, axis=1, out=deviations)


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """Means, risks or rates: each group's weighted total of some values, over that of sizes."""

    clusters: Clusters
    totals: Floats
    """Of the values (first row) and of the sizes, by group."""
    parts: tuple[Floats, Floats]
    """The deviations of those two, or else their totals in each replicate."""

    @classmethod
    def of(
        cls, sample: Sample, groups: Integers, values: Floats, sizes: Floats | None = None
    ) -> Self:
        """Rows whose group is -1 or whose value is NaN are left out, as are empty groups."""
        clusters = Clusters(sample, (groups >= 0) & ~np.isnan(values))
        (columns, width), weight = _renumbered(groups[clusters.rows]), clusters.sample.weight
        amounts = values[clusters.rows], 1.0 if sizes is None else sizes[clusters.rows]

        def totals(weight: Floats) -> Floats:
            return np.array([sum_by(columns, weight * each, width) for each in amounts])

        if clusters.replicates is None:
            top, bottom = (
                clusters.sample.deviations(ByGroup(weight * each, columns, width))
                for each in amounts
            )
        else:
            top, bottom = clusters.replicated(totals).swapaxes(0, 1)
        return cls(clusters, totals(weight), (top, bottom))

    def only(self, groups: Integers) -> Self:
        """The clusters stay, so that a comparison has the degrees of freedom of its table."""
        top, bottom = (part[:, groups] for part in self.parts)
        return replace(self, totals=self.totals[:, groups], parts=(top, bottom))

    @property
    def cluster_totals(self) -> tuple[Floats, Floats]:
        """Of the values and of the sizes, by cluster (rows) and group (columns)."""
        top, bottom = (part[self.clusters.occupied] for part in self.parts)
        return top, bottom

    @cached_property
    def estimates(self) -> Estimates:
        """A group whose clusters do not differ, as when it lies in only one, has no variance."""
        (top, bottom), means = self.parts, self.totals[0] / self.totals[1]
        if self.clusters.replicates is None:
            deviations = (top - bottom * means) / self.totals[1]
        else:
            deviations = self.clusters.replicates.spread(self._replicated, means)
        found = self.clusters.from_deviations(means, deviations)
        constant = np.flatnonzero(np.sqrt(found.variances) <= 1e-9 * np.abs(means))
        found.covariance[constant, constant] = np.nan
        return found

    @property
    def _replicated(self) -> Floats:
        top, bottom = self.parts
        return np.divide(top, bottom, np.full(top.shape, np.nan), where=bottom > 0)

    def on_scale(self, scale: Transform) -> Estimates:
        """As a model of the groups would give them, which is refitted to each replicate."""
        found = self.estimates.to_scale(scale)
        if self.clusters.replicates is None:
            return found
        again = Estimates.of(self._replicated.ravel(), 0).to_scale(scale).values
        with np.errstate(invalid="ignore"):
            deviations = self.clusters.replicates.spread(
                again.reshape(-1, len(found.values)), found.values
            )
            covariance = deviations.T @ deviations
        unknown = np.flatnonzero(~np.isfinite(found.variances + np.diag(covariance)))
        covariance[unknown], covariance[:, unknown] = np.nan, np.nan
        return replace(found, covariance=covariance)

    def test(self, subject: str = "", scores: Floats | None = None) -> Test:
        """That the groups are alike, or have no trend in `scores`. `subject` ends its name."""
        (total, sizes), (top, bottom) = self.totals, self.parts
        is_survey = self.clusters.survey is not None
        method = (
            f"Design-based Wald test{subject}" if is_survey else f"Score test{subject}, by cluster"
        )
        if len(sizes) < 2:
            return without_statistic(method)
        terms = np.eye(len(sizes))[:, 1:] if scores is None else scores[:, None]
        terms = terms - sizes @ terms / sizes.sum()
        if is_survey:
            # A group with no events has no variance, and the others still give a test.
            found, is_zero = self.estimates, (total == 0) & (self.clusters.df > 0)
            found = replace(found, covariance=np.where(np.diag(is_zero), 0, found.covariance))
            return replace(found.contrast(terms.T * sizes).wald_test(), method=method)
        if (bottom > 0).sum(axis=0).min() < 2:
            return without_statistic(method)
        self.clusters.require_enough()
        overall = total.sum() / sizes.sum()
        deviations = (top - bottom * overall) @ terms
        test = score_test(method, (total - sizes * overall) @ terms, deviations.T @ deviations)
        return test if test.df < self.clusters.count - 1 else without_statistic(method)


def mean_test(sample: Sample, groups: Integers, values: Floats, ranked: bool = False) -> Test:
    if ranked:
        used = (groups >= 0) & ~np.isnan(values)
        values = np.where(used, mid_ranks(sort_codes(values), sample.weight * used), np.nan)
    return GroupMeans.of(sample, groups, values).test(" of ranks" if ranked else " of means")


def rao_scott_test(sample: Sample, down: Integers, along: Integers) -> Test:
    """Pearson's test with the second-order correction, as the default of survey::svychisq."""
    method = "Rao-Scott test, by cluster" if sample.survey is None else "Rao-Scott test"
    clusters = Clusters(sample, (down >= 0) & (along >= 0))
    (rows, height), (columns, width) = (_renumbered(v[clusters.rows]) for v in (down, along))
    if min(height, width) < 2 or clusters.count * height * width > _MOST_CLUSTER_CELLS:
        return without_statistic(method)
    if clusters.survey is not None and clusters.df < 1:
        return without_statistic(method)
    cells = clusters.shares(rows * width + columns, height * width)
    shares = cells.values
    contrasts = np.kron(*((np.eye(size) - 1 / size)[:, 1:] for size in (height, width)))
    scaled = contrasts * np.divide(1, shares, np.zeros(len(shares)), where=shares > 0)[:, None]
    # Both these design effects and Pearson's statistic are per person, since the size cancels.
    observed = scaled.T @ cells.covariance @ scaled
    effects = np.linalg.lstsq(contrasts.T @ scaled, observed, rcond=1e-10)[0]
    if not np.trace(effects) * clusters.sample.n_people > 1e-10:
        return without_statistic(method)
    statistic = pearson_test(shares.reshape(height, width)).statistic / np.trace(effects)
    df = np.trace(effects) ** 2 / np.trace(effects @ effects)
    denominator = df * (clusters.count - 1 if clusters.survey is None else clusters.df)
    return Test(method, statistic, df, float(fdtrc(df, denominator, statistic)), denominator)


def _renumbered(codes: Integers) -> tuple[Integers, int]:
    """From zero and in the same order, without the codes that nobody has; and how many remain."""
    codes = codes.astype(np.intp, copy=False)
    is_present = np.bincount(codes) > 0
    return codes if is_present.all() else (np.cumsum(is_present) - 1)[codes], int(is_present.sum())
