"""Refuse to impute where the observed values cannot stand in for the missing ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe import guess
from epidash.datasets.describe.rows import SurveyRows
from epidash.datasets.describe.survey import sampling_units
from epidash.models.imputation.people import People
from epidash.models.spec import ModelSpec

FEWEST_OBSERVED = 20
MOST_IMPUTED_CELLS = 100_000_000
_MOST_GROUPS = 12
_BY_CHANCE = 1e-6


def check_imputable(
    data: Dataset, spec: ModelSpec, gaps: Mapping[str, Flags], usable: Flags
) -> None:
    assert spec.imputation is not None
    if (
        sum(int(gap.sum()) for gap in gaps.values()) * (spec.imputation.m or 100)
        > MOST_IMPUTED_CELLS
    ):
        raise _refusal(
            f"Missing values times imputations may be at most {MOST_IMPUTED_CELLS:,}. Use fewer "
            "imputations, or leave out the column that is missing most."
        )
    further = {c: data.column(c).isna().to_numpy() & usable for c in spec.imputation.columns}
    rows = np.flatnonzero(usable)
    people = People.among(data, spec, rows)
    # From here on, each person counts once.
    usable = np.bincount(rows[people.first], minlength=len(usable)) > 0
    for column, gap in (further | dict(gaps)).items():
        if gap.any() and people.changes(data.column(column).iloc[rows]).any():
            raise _refusal(
                f"{quoted(data.label(column))} differs between a person's spells, or is blank in "
                "only some of them. Only what is fixed for each person can be imputed. Fill it in "
                "on the Data page, leave it out, or use the complete rows.",
                column,
            )
        if (observed := int((usable & ~gap).sum())) < FEWEST_OBSERVED:
            raise _refusal(
                f"{quoted(data.label(column))} is known for {'too few' if observed else 'none'} of "
                f"the rows to impute from: it takes at least {FEWEST_OBSERVED}. Leave it out.",
                column,
            )
    _check_not_shared(data, spec, gaps, usable)
    _check_not_by_age(data, gaps, usable)
    for other in data.frame:
        if other not in gaps or len(gaps) > 1:
            _check_not_by_design(data, other, gaps, usable)


def _check_not_shared(
    data: Dataset, spec: ModelSpec, gaps: Mapping[str, Flags], usable: Flags
) -> None:
    """Such as a school's size, for which its pupils would each get a value of their own."""
    if isinstance(data.rows, SurveyRows) and data.rows.psu:
        name, groups = data.rows.psu, sampling_units(data.frame, data.rows).of_row[usable]
    elif spec.cluster:
        name, groups = spec.cluster, pd.factorize(data.column(spec.cluster))[0][usable]
    else:
        return
    for column, gap in gaps.items():
        values = pd.Series(pd.factorize(data.column(column))[0][usable])
        is_shared = len(np.unique(groups[gap[usable]])) < gap[usable].sum()
        if is_shared and values.groupby(groups).nunique().max() == 1:
            raise _refusal(
                f"{quoted(data.label(column))} is the same for everyone who shares a value of "
                f"{quoted(data.label(name))}, and imputing would give each person their own. Fill "
                "it in on the Data page, leave it out, or use the complete rows.",
                column,
            )


def _check_not_by_age(data: Dataset, gaps: Mapping[str, Flags], usable: Flags) -> None:
    """Such as a question that is put only to adults."""
    for age in guess.named(data, "age"):
        if (ages := guess.numbers_in(data, age)) is None:
            continue
        for column, gap in gaps.items():
            asked, blank = pd.Series(ages[usable & ~gap]), ages[usable & gap]
            outside = np.count_nonzero((blank < asked.min()) | (blank > asked.max()))
            if outside >= max(FEWEST_OBSERVED, len(blank) / 2):
                raise _refusal(
                    f"{quoted(data.label(column))} is recorded only where "
                    f"{quoted(data.label(age))} is {asked.min():g} to {asked.max():g}, so it seems "
                    "not to apply to the others, and imputing would invent values. Filter them out "
                    "on the Data page.",
                    column,
                )


def _check_not_by_design(
    data: Dataset, other: str, gaps: Mapping[str, Flags], usable: Flags
) -> None:
    """Such as pack-years, which nobody who never smoked is asked about."""
    if data.frame[other].head(1_000).nunique() > _MOST_GROUPS:
        return
    codes, levels = pd.factorize(data.frame[other])
    is_known = usable & (codes >= 0)
    sizes = np.bincount(codes[is_known], minlength=len(levels))
    for column, gap in gaps.items():
        missing = np.bincount(codes[is_known & gap], minlength=len(levels))
        is_unasked = (missing == sizes) & (gap[usable].mean() ** sizes < _BY_CHANCE)
        if is_unasked.any() and not is_unasked[sizes > 0].all():
            level = quoted(level_text(levels[is_unasked.argmax()]))
            raise _refusal(
                f"{quoted(data.label(column))} is missing for everyone whose "
                f"{quoted(data.label(other))} is {level}, so it seems not to apply to them, and "
                "imputing would invent values. On the Data page, fill in the value that they "
                "should have, such as 0, or filter them out. If that column only records who "
                "was measured, drop it.",
                column,
            )


def _refusal(message: str, column: str | None = None) -> InputError:
    return InputError(message, code="not_imputable", column=column, settings=("imputation",))
