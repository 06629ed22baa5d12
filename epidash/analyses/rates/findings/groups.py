"""The rate in everyone or in each group, its table, its ratios, and the rates by age."""

from collections.abc import Iterator
from itertools import starmap
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.rates.cautions import group_names
from epidash.analyses.rates.charts import MOST_SERIES, interval_plot, line_plot
from epidash.analyses.rates.findings.topic import MOST_GROUPS, RateTopic, strata_for, within_limit
from epidash.analyses.rates.publishing import for_totals, shown_rates, shown_total
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.table import is_reference, rates_of
from epidash.analyses.rates.wording import FEW_NOTE, RATIO, Words, column_format, estimates_of
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.models.measures import RATE_RATIO
from epidash.present import numbers, phrases, tables
from epidash.present.charts import Chart
from epidash.present.conclusion import conclusion_of
from epidash.present.finding import Figure, Finding, estimate_figure
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised, mid_sentence
from epidash.present.workbench import Workbench


class Rates(NamedTuple):
    strata: Strata
    rates: pd.DataFrame
    total: pd.Series


def _rates(strata: Strata, spec: RateSpec) -> Rates:
    return Rates(within_limit(strata), shown_rates(strata, spec), shown_total(strata, spec))


class Answer(NamedTuple):
    found: Rates
    exact_ratios: pd.DataFrame
    """A conclusion comes from these, whatever is shown."""
    by_age: Rates | None


class RateAnswer(RateTopic):
    kind: ClassVar[str] = "rates"

    def analyse(self, bench: Workbench) -> Answer:
        spec, strata = self.rates, strata_for(bench, self.rates)
        by_age = _rates(strata.by_age(spec.age), spec) if spec.age and not spec.groups else None
        return Answer(_rates(strata, spec), estimates_of(rates_of(strata, spec), "ratio"), by_age)

    def describe(self, answer: Answer, data: Dataset) -> Finding:
        (strata, rates, total), spec = answer.found, self.rates
        words = Words(data, spec, strata)
        figures = [words.rate_figure(capitalised(words.rate), total), words.cases_figure(total)]
        if words.is_standardised and not np.isnan(total.crude):
            crude = estimates_of(total.to_frame().T, "crude").iloc[0]
            unit = words.short_per
            figures.insert(1, estimate_figure("Crude rate", crude, spec.confidence, unit=unit))
        title = f"{capitalised(words.rate)} of {words.cases}"
        charts = list(_age_charts(answer.by_age, data, spec)) if answer.by_age else []
        sentence = _total_sentence(words, total)
        if len(rates) > 1:
            title += f" by {listed([mid_sentence(words.label(c)) for c in strata.groups])}"
            charts = list(_group_charts(title, words, answer.found))
            if comparison := _comparison(words, answer):
                sentence, figures = comparison
            else:
                sentence = _range_sentence(words, rates) or sentence
                figures[0] = figures[0].model_copy(update={"label": f"Overall {words.rate}"})
        few = [Notice(code="few_cases", level="info", message=_few_message(rates, bool(charts)))]
        return Finding(
            title=title,
            rests_on=(),
            sentence=sentence,
            figures=tuple(figures),
            charts=tuple(charts),
            notices=(*words.notices(), *(map(declared, few) if rates.few_cases.any() else ())),
            method=words.method(),
        )


class RateTable(RateTopic):
    kind: ClassVar[str] = "rate_table"

    def analyse(self, bench: Workbench) -> Rates:
        return _rates(strata_for(bench, self.rates), self.rates)

    def describe(self, found: Rates, data: Dataset) -> Finding:
        words = Words(data, self.rates, found.strata)
        table = _table(f"Rates of {words.cases}{words.scope}, {words.per}", words, found.rates)
        return Finding(title=table.title, rests_on=(), tables=(table,), method=words.method())


class RateRatios(RateTopic):
    kind: ClassVar[str] = "rate_ratios"

    def analyse(self, bench: Workbench) -> Rates:
        return _rates(strata_for(bench, self.rates), self.rates)

    def describe(self, found: Rates, data: Dataset) -> Finding:
        (strata, rates, _), spec = found, self.rates
        words, against = Words(data, spec, strata), _reference_name(strata, spec)
        others = listed([mid_sentence(words.label(column)) for column in spec.groups[1:]])
        columns = [*words.group_columns(), tables.count_column("Cases", rates.cases)]
        notes = []
        if spec.reference or not spec.place:
            name = "Ratio of standardised rates" if words.is_standardised else "Rate ratio"
            ratios = words.column(name, rates, estimates_of(rates, "ratio"), numbers.ratio)
            own = np.flatnonzero(is_reference(strata, spec)).tolist()
            columns.append(ratios.overwritten(dict.fromkeys(own, "reference")))
            notes.append(f"Rate ratios are against {against}.")
        if rates.expected.notna().any():
            expected = "Expected" if spec.reference else "Expected at everyone's rates"
            smr = words.column(RATIO, rates, estimates_of(rates, "smr"), numbers.ratio)
            columns += [
                tables.number_column(expected, rates.expected, column_format(rates.expected)),
                smr,
            ]
            source = against if spec.reference else "all the groups together"
            notes.append(
                f"Expected cases come from the rates{' by age' if spec.age else ''} of {source}. "
                "Observed ÷ expected (the SMR or SIR) compares each with that, and not with "
                "another group."
            )
        if others:
            notes.append(f"Each comparison is within the same {others}.")
        table = Table(
            title=f"Ratios of {words.cases}", columns=tuple(columns), note=" ".join(notes)
        )
        method = "Rate ratios have Fay's F limits, which are exact for crude rates. Observed ÷ "
        method += "expected has exact Poisson limits, which take the expected cases as known."
        return Finding(title=table.title, rests_on=(), tables=(table,), method=method)


class AgeRates(RateTopic):
    kind: ClassVar[str] = "rates_by_age"

    def analyse(self, bench: Workbench) -> tuple[Rates, Rates]:
        """For the chart, which takes a few lines, and for the table."""
        if self.rates.age is None:
            raise InputError("Choose the column of ages.", code="no_question")
        spec, strata = self.rates.replace(reference=()), strata_for(bench, self.rates)
        by = [column for column in spec.groups if column != spec.place]
        pooled = [strata, *(for_totals(strata).total(columns) for columns in (by, []))]
        drawn = next(each for each in pooled if len(each.groups) <= MOST_SERIES)
        tabled = next(each for each in pooled if each.cases.size <= MOST_GROUPS)
        age = self.rates.age
        return _rates(drawn.by_age(age), spec), _rates(tabled.by_age(age), spec)

    def describe(self, found: tuple[Rates, Rates], data: Dataset) -> Finding:
        words = Words(data, self.rates, found[1].strata)
        table = _table(f"Rates of {words.cases} by age, {words.per}", words, found[1].rates)
        # With no groups, the page's answer has this chart already.
        charts = tuple(_age_charts(found[0], data, self.rates)) if self.rates.groups else ()
        return Finding(title=table.title, rests_on=(), charts=charts, tables=(table,))


def _table(title: str, words: Words, rates: pd.DataFrame) -> Table:
    name = "Crude rate" if words.is_standardised else "Rate"
    columns = [
        *words.group_columns(),
        tables.count_column("Cases", rates.cases),
        tables.count_column(capitalised(words.denominator or "population"), rates.population),
        words.column(name, rates, estimates_of(rates, "crude")),
    ]
    if words.is_standardised:
        columns.append(words.column("Age-standardised", rates, words.main(rates)))
    return words.table(title, columns, rates.few_cases)


def _age_charts(found: Rates, data: Dataset, spec: RateSpec) -> Iterator[Chart]:
    words, groups = Words(data, spec, found.strata), found.strata.groups
    rows = words.drawn(found.rates, words.main(found.rates))
    rows = rows.assign(step=groups.iloc[:, -1], series=group_names(groups.iloc[:, :-1]))
    if rows.estimate.notna().any():
        yield line_plot(f"Rate of {words.cases} by age", words.axis, "Age", rows)


def _group_charts(title: str, words: Words, found: Rates) -> Iterator[Chart]:
    groups, year = found.strata.groups, found.strata.year
    rows = words.drawn(found.rates, words.main(found.rates))
    if rows.estimate.isna().all():
        return
    if year is not None and year in groups and groups[year].nunique() > 2:
        series = group_names(groups.drop(columns=year))
        if len(set(series)) <= MOST_SERIES:
            rows = rows.assign(step=groups[year], series=series)
            yield line_plot(title, words.axis, words.label(year), rows)
            return
    yield interval_plot(title, words.axis, rows, np.nan)


def _few_message(rates: pd.DataFrame, has_chart: bool) -> str:
    return FEW_NOTE + (
        " The chart draws those faint or hollow." if has_chart and len(rates) > 1 else ""
    )


def _total_sentence(words: Words, total: pd.Series) -> str:
    row = words.main(total.to_frame().T).astype(float).iloc[0]
    if np.isnan(row.estimate):
        cause = "a population or the cases' ages are missing"
        if total.withheld:
            cause = "it would give a small count away"
        return f"The {words.rate} of {words.cases}{words.scope} cannot be given, as {cause}."
    limits = numbers.limits(row.conf_low, row.conf_high, words.spec.confidence)
    return (
        f"The {words.rate} of {words.cases}{words.scope} was {numbers.brief(row.estimate)} "
        f"{words.per} ({limits})."
    )


def _range_sentence(words: Words, rates: pd.DataFrame) -> str:
    def end(row: int) -> str:
        levels = words.strata.groups.iloc[row].items()
        return f"{numbers.brief(known[row])} ({', '.join(starmap(words.spoken, levels))})"

    known = words.main(rates).estimate.dropna()
    if known.nunique() < 2:
        return ""
    among = "" if len(known) == len(rates) else ", where it can be given,"
    return (
        f"The {words.rate} of {words.cases}{words.scope}{among} ran from {end(known.idxmin())} "
        f"to {end(known.idxmax())} {words.per}."
    )


def _comparison(words: Words, answer: Answer) -> tuple[str, list[Figure]] | None:
    """Of the one group that is not the reference, or of the latest year."""
    (strata, rates, _), spec = answer.found, words.spec
    among = is_reference(strata, spec)
    others, is_by_year = np.flatnonzero(~among), list(strata.groups) == [strata.year]
    if len(spec.groups) > 1 or not (len(others) == 1 or (is_by_year and len(others))):
        return None
    row, column = others[-1], spec.groups[0]
    if np.isnan((exact := answer.exact_ratios.iloc[row]).estimate):
        return None
    level, against = str(strata.groups[column].iloc[row]), _reference_name(strata, spec)
    name, link = level, "in" if is_by_year else "for"
    if not is_by_year:
        name = phrases.group_name(words.data, column, level)
        if among.sum() == 1:
            against = phrases.group_name(words.data, column, against)
    ratio, conclusion = estimates_of(rates, "ratio").iloc[row], conclusion_of(RATE_RATIO, exact)
    start = f"The {words.rate} of {words.cases}{words.scope} was"
    shown = [row, *(np.flatnonzero(among) if among.sum() == 1 else ())]
    labels = group_names(strata.groups)
    figures = [
        words.rate_figure(f"{capitalised(words.label(column))}: {labels[r]}", rates.iloc[r])
        for r in shown
    ]
    if np.isnan(ratio.estimate):
        size = conclusion.size if conclusion.is_clear else "not clearly different"
        than = conclusion.link if conclusion.is_clear else "from that"
        return f"{start} {size} {link} {name} {than} {link} {against}.", figures
    write = numbers.ratio_format(*ratio)
    limits = numbers.limits(ratio.conf_low, ratio.conf_high, spec.confidence, write)
    sentence = f"{start} {write(ratio.estimate)} times as high {link} {name} as {link} {against}"
    sentence += f" ({limits}).{'' if conclusion.is_clear else phrases.EITHER_DIRECTION}"
    return sentence, [estimate_figure("Rate ratio", ratio, spec.confidence, write), *figures]


def _reference_name(strata: Strata, spec: RateSpec) -> str:
    """A run of years reads as `1970–1979`."""
    if strata.groups.columns.empty:
        return "everyone"
    levels = strata.groups.iloc[:, 0][is_reference(strata, spec)].drop_duplicates()
    is_run = len(levels) > 2 and (np.diff(levels.cat.codes) == 1).all()
    if is_run and levels.name == strata.year:
        return f"{levels.iloc[0]}–{levels.iloc[-1]}"
    return listed(list(levels), 4)
