"""What a series is called, and how its counts become the figures that are shown."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from epidash.analyses.rates.wording import cases_noun
from epidash.analyses.trends.series import Series, TrendSpec
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.hints import hints_of
from epidash.present import numbers, phrases, policy
from epidash.present.text import capitalised

_BASES = (100_000, 1_000, 100)


class Scale(NamedTuple):
    spec: TrendSpec
    noun: str
    """For the middle of a sentence."""
    base: int = 0
    """Of a rate, or 0 where the series is shown as it is."""
    unit: str = ""

    @classmethod
    def of(cls, data: Dataset, spec: TrendSpec, series: Series) -> Self:
        noun = series_noun(data, spec)
        if spec.population is None:
            return cls(spec, noun, unit=data.unit(spec.outcome or ""))
        rate = series.values.outcome.sum() / series.values.population.sum()
        base = next((base for base in _BASES if rate * base < 2_000), 1)
        is_time = "person_time" in hints_of(spec.population)
        each = "" if is_time or series.spacing == series.period else f" a {series.spacing}"
        return cls(spec, noun, base, f"per {base:,}{each}")

    @property
    def as_counts(self) -> Self:
        return self._replace(base=0, unit="") if self.base else self

    @property
    def rate_name(self) -> str:
        return "age-standardised rate" if self.spec.age else "rate"

    @property
    def subject(self) -> str:
        """`the rate of deaths`. It is singular whatever the column is called."""
        return f"the {self.rate_name if self.spec.kind == 'count' else 'mean'} of {self.noun}"

    @property
    def title(self) -> str:
        if not self.base:
            return capitalised(self.noun)
        return f"{capitalised(self.rate_name)} of {self.noun} {self.unit}"

    @property
    def axis(self) -> str:
        return f"Rate {self.unit}" if self.base else self.title

    def line(self, fitted: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
        """From expected counts. Periods beyond the `values` keep their last population."""
        limits = fitted.reindex(columns=ESTIMATE_COLUMNS)
        if not self.base:
            return limits
        sizes = values.population.dropna().reindex(fitted.index, method="ffill")
        return limits.mul(self.base / sizes, axis=0)

    def points(self, values: pd.DataFrame) -> pd.DataFrame:
        """As they may be shown: a small count has no estimate, and the limits of its band."""
        counts, rule = values.outcome, policy.in_force()
        if self.spec.kind != "count" or rule is None:
            return self.line(counts.to_frame("estimate"), values)
        is_small = policy.is_small(counts)
        shown = {
            "estimate": policy.rounded(counts).mask(is_small),
            "conf_low": np.where(is_small, 1, np.nan),
            "conf_high": np.where(is_small, rule.small, np.nan),
        }
        return self.line(pd.DataFrame(shown), values)


def series_noun(data: Dataset, spec: TrendSpec) -> str:
    if spec.kind == "count" or spec.outcome is None:
        return cases_noun(data, spec.outcome)
    return phrases.noun(data, spec.outcome)


def modelled(value: float) -> str:
    """A model's number of events. It is rounded like a count, but is never a small one."""
    rule = policy.in_force()
    return numbers.whole(np.round(value / rule.step) * rule.step if rule else value)


def expected_count(value: float) -> str:
    """One that is very low would give away how few the past cases were."""
    if value < (least := 1 if policy.in_force() else 0.1):
        return f"under {least}"
    return numbers.fixed(1 if value < 100 else 0)(value)
