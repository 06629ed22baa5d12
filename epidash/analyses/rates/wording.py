"""The words and tables that the findings about rates share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from epidash.analyses.rates.ages import band_label
from epidash.analyses.rates.cautions import group_names
from epidash.analyses.rates.coverage import whole_period
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.standards import standard_name
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.table import FEW_CASES
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.hints import hints_of
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, estimate_figure
from epidash.present.public_notices import declared
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised, mid_sentence

RATIO = "Observed ÷ expected"
_VAGUE = ("case", "count", "counts", "number", "observed")
_PERSON_YEARS = "person-years"
AGELESS_NOTE = (
    "Rates allow for cases of unknown age, which are taken to have the same ages as the rest."
)
FEW_NOTE = f"A rate from under {FEW_CASES} cases is unsteady."


@dataclass(frozen=True, eq=False)
class Words:
    """How one question's rates are spoken of."""

    data: Dataset
    spec: RateSpec
    strata: Strata

    @property
    def cases(self) -> str:
        return cases_noun(self.data, self.spec.cases)

    @property
    def is_standardised(self) -> bool:
        return self.strata.weights is not None

    @property
    def rate(self) -> str:
        return "age-standardised rate" if self.is_standardised else "rate"

    @property
    def denominator(self) -> str:
        """`live births` or `person-years`, or nothing for a plain population."""
        column = self.spec.population
        label = column if self.spec.table else self.data.label(column)
        if "person_time" in hints_of(column) and re.search("(?i)year|yr|^py", column):
            return _PERSON_YEARS
        if re.fullmatch(r"[A-Za-z][a-z -]{4,}s", label) and "population" not in hints_of(label):
            return label.lower()
        years = self.strata.years
        return _PERSON_YEARS if years and all(year.isdigit() for year in years) else ""

    @property
    def per(self) -> str:
        unit = "a year" if self.denominator == _PERSON_YEARS else self.denominator
        return f"per {self.spec.per:,} {unit}".strip()

    @property
    def short_per(self) -> str:
        return self.per if self.denominator == _PERSON_YEARS else f"per {self.spec.per:,}"

    @property
    def axis(self) -> str:
        return f"{'Standardised rate' if self.is_standardised else 'Rate'} per {self.spec.per:,}"

    @property
    def scope(self) -> str:
        """` at ages 40–74 in 2015–2019`, with whichever parts there are."""
        edges, years, parts = self.strata.edges, self.strata.years, ""
        if edges is not None and (edges[0] > 0 or edges[-1] < np.inf):
            parts += f" at ages {band_label(edges[0], edges[-1])}"
        if years and years[0].isdigit() and self.strata.year not in self.strata.groups:
            is_run = all(b.isdigit() and int(b) - int(a) == 1 for a, b in pairwise(years))
            span = "–".join(dict.fromkeys([years[0], years[-1]]))
            parts += f" in {span}" if is_run else f" in {len(years)} of the years {span}"
        elif not years and (span := whole_period(self.data)):
            parts += f" over the whole of {span}"
        return parts

    def label(self, column: str) -> str:
        is_dated = column == self.strata.year and self.data.frame[column].dtype.kind == "M"
        return "Year" if is_dated else self.data.label(column)

    def spoken(self, column: str, level: str) -> str:
        """In a sentence, a bare number needs its column's name, unless it is a year."""
        if column == self.spec.groups[0]:
            level = self.strata.names.get(level, level)
        is_bare = level.isdecimal() and column != self.strata.year
        return f"{mid_sentence(self.label(column))} {level}" if is_bare else level

    def main(self, rates: pd.DataFrame) -> pd.DataFrame:
        """The standardised rate where there is one, or else the crude rate."""
        estimate = rates.standardised if self.is_standardised else rates.crude
        return rates[ESTIMATE_COLUMNS[1:]].assign(estimate=estimate)

    def drawn(
        self, rates: pd.DataFrame, estimates: pd.DataFrame, write: numbers.Format = numbers.brief
    ) -> pd.DataFrame:
        """A chart's rows. For publication they hold no more digits than the text does."""
        texts = self.column("", rates, estimates, write).text
        if policy.in_force():
            estimates = estimates.map(lambda value: float(f"{value:.3g}"))
        return estimates.assign(
            name=group_names(self.strata.groups),
            text=texts,
            cases=rates.cases.map(numbers.count),
            few=rates.few_cases,
            withheld=rates.withheld,
        )

    def column(
        self,
        name: str,
        rates: pd.DataFrame,
        estimates: pd.DataFrame,
        write: numbers.Format | None = None,
    ) -> Column:
        write = write or column_format(estimates.estimate)
        column = tables.interval_column(name, estimates, self.spec.confidence, write)
        hidden = np.flatnonzero(rates.withheld & estimates.estimate.isna())
        return column.overwritten(dict.fromkeys(hidden.tolist(), numbers.WITHHELD))

    def group_columns(self) -> list[Column]:
        groups = self.strata.groups
        columns = [tables.text_column(self.label(column), groups[column]) for column in groups]
        if names := self.strata.names:
            named = (names.get(code, code) for code in groups.iloc[:, 0])
            columns.insert(0, tables.text_column("Name", named))
        return columns or [tables.text_column("Group", ["Everyone"])]

    def table(self, title: str, columns: Sequence[Column], is_few: pd.Series) -> Table:
        """Of rates, with a flag beside those that rest on few cases."""
        notes = [FEW_NOTE] if is_few.any() else []
        if notes:
            columns = [*columns, tables.text_column("Note", np.where(is_few, "Few cases", ""))]
        if self.is_standardised and self.spec.standard is not None:
            notes.insert(0, f"Standardised to the {standard_name(self.spec.standard)}.")
        if self.strata.ageless.any():
            notes.append(AGELESS_NOTE)
        return Table(title=title, columns=tuple(columns), note=" ".join(notes))

    def rate_figure(self, label: str, rates: pd.Series) -> Figure:
        row = self.main(rates.to_frame().T).astype(float).iloc[0]
        if np.isnan(row.estimate):
            return Figure(label=label, value=numbers.WITHHELD if rates.withheld else "–")
        return estimate_figure(label, row, self.spec.confidence, unit=self.short_per)

    def cases_figure(self, rates: pd.Series) -> Figure:
        size, unit = numbers.count(rates.population), self.denominator
        detail = f"in {size} {unit}" if unit else f"in a population of {size}"
        return Figure(
            label=capitalised(self.cases), value=numbers.count(rates.cases), detail=detail
        )

    def notices(self) -> tuple[Notice, ...]:
        """Those of the analysis name groups and columns, and count nobody."""
        return tuple(map(declared, (*self.strata.notices, *self._not_placed())))

    def _not_placed(self) -> Iterator[Notice]:
        strata, unknown = self.strata, "an unknown place, group or year"
        for count, cause in zip(strata.left_out, (unknown, "no population"), strict=True):
            if count:
                message = f"Left out, with {cause}: {numbers.counted(count, 'case')}."
                yield Notice(code="cases_left_out", message=f"{message} The rates omit them.")
        if strata.strays and (count := strata.strays.observed.sum()):
            message = (
                f"With {unknown}: {numbers.counted(count, 'case')}. They count in the overall "
                "rate, but in no group's own."
            )
            yield Notice(code="ungrouped_cases", message=message)
        if count := strata.ageless.sum():
            message = f"Of unknown age: {numbers.counted(count, 'case')}. {AGELESS_NOTE}"
            yield Notice(code="unknown_ages", level="info", message=message)

    def method(self) -> str:
        text = "Cases were divided by the population, summed over any years, with exact limits."
        if self.is_standardised and self.spec.standard is not None:
            text = (
                f"Rates in {len(self.strata.bands)} age bands were weighted to the "
                f"{standard_name(self.spec.standard)}, with Fay and Feuer's gamma limits."
            )
        return f"{text} The limits treat cases as independent."


def estimates_of(rates: pd.DataFrame, name: str) -> pd.DataFrame:
    """One figure of `rate_table` as `estimate`, `conf_low` and `conf_high`."""
    return rates[[name, f"{name}_low", f"{name}_high"]].set_axis(ESTIMATE_COLUMNS, axis=1)


def question_facts(data: Dataset, spec: RateSpec) -> list[str]:
    """For the question bar: whatever changes the numbers."""
    counted = data.label(spec.cases) if spec.cases else "Rows"
    people = f"{spec.population} in {spec.table}" if spec.table else data.label(spec.population)
    by = listed([mid_sentence(data.label(column)) for column in spec.groups])
    facts = [f"{counted} out of {mid_sentence(people)}{f', by {by}' if by else ''}"]
    if spec.age and spec.standard is not None:
        facts.append(capitalised(standard_name(spec.standard)))
    for name, ends in (("Years", spec.years), ("Ages", spec.ages)):
        bounds = zip(("from", "to"), ends, strict=True)
        if stated := [f"{word} {end}" for word, end in bounds if end is not None]:
            facts.append(" ".join([name, *stated]))
    return facts


def cases_noun(data: Dataset, column: str | None) -> str:
    """A column called `n` or `D` says less than the word does."""
    label = data.label(column) if column else ""
    is_vague = len(label) < 4 or label.casefold() in _VAGUE
    return "cases" if is_vague or column is None else phrases.noun(data, column)


def column_format(values: pd.Series) -> numbers.Format:
    """The same decimals in every row: three figures for a usual value, and one for the least."""
    known = values[(values > 0) & (values < np.inf)].astype(float)
    if known.empty or policy.in_force():
        return numbers.number
    usual, least = np.floor(np.log10([known.median(), known.min()]))
    return numbers.fixed(int(max(2 - usual, -least, 1)))
