"""Rates as the policy in force lets them be shown. With no policy, nothing changes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.table import FEW_CASES, rates_of
from epidash.present import policy

_FEWEST_BANDS_TO_HIDE_IN = 4
_FROM_THE_BANDS = ["standardised", "conf_low", "conf_high", "ratio", "ratio_low", "ratio_high"]


def shown_rates(strata: Strata, spec: RateSpec) -> pd.DataFrame:
    """`rates_of` from the rounded counts, and `withheld` where a count is too small for a rate."""
    if not policy.in_force():
        return rates_of(strata, spec).assign(withheld=False)
    rates = rates_of(for_totals(strata), spec, _rounded)
    withheld = policy.is_small(strata.observed) | policy.is_small(strata.people)
    if strata.weights is not None and len(strata.bands) < _FEWEST_BANDS_TO_HIDE_IN:
        # With so few bands, the crude and standardised rates could be solved for each one's count.
        is_solvable = policy.is_small(strata.cases).any(axis=1)
        rates.loc[is_solvable, _FROM_THE_BANDS] = np.nan
        withheld |= is_solvable
    counts = {"cases": policy.rounded(strata.observed), "population": policy.rounded(strata.people)}
    return rates.assign(**counts, few_cases=counts["cases"] < FEW_CASES, withheld=withheld)


def shown_total(strata: Strata, spec: RateSpec) -> pd.Series:
    """The figures for everyone together."""
    return shown_rates(for_totals(strata).total([]), spec.replace(reference=())).iloc[0]


def for_totals(strata: Strata) -> Strata:
    """With small counts changed, where a total of them would give them back by subtraction."""
    observed = strata.observed
    is_small = policy.is_small(observed)
    known = observed[~np.isnan(observed)]
    if not is_small.any() or policy.total(known) == policy.rounded(known.sum()):
        return strata
    return strata.resized(np.where(is_small, policy.rounded(observed), observed))


def _rounded(strata: Strata) -> Strata:
    """Each group keeps its shares by age, and takes its rounded size."""
    is_small = policy.is_small(strata.observed) | policy.is_small(strata.people)
    totals = np.where(is_small, np.nan, policy.rounded(strata.observed))
    factors = policy.rounded(strata.people) / np.where(strata.people > 0, strata.people, 1)
    return replace(strata.resized(totals), population=strata.population * factors[:, None])
