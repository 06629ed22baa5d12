"""The places that stand out, their ranking, the funnel plot and the smoothed ratios."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.rates import maps
from epidash.analyses.rates.boundaries import Boundaries
from epidash.analyses.rates.charts import SIDES, funnel_plot, interval_plot
from epidash.analyses.rates.findings.topic import RateTopic, strata_for, within_limit
from epidash.analyses.rates.places import (
    FEWEST_FOR_DISPERSION,
    OUTER,
    Funnel,
    Prior,
    by_place,
    fit_funnel,
    fit_prior,
    place_rates,
)
from epidash.analyses.rates.publishing import shown_rates, shown_total
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.wording import RATIO, Words, column_format, estimates_of
from epidash.core.arrays import Floats, Integers
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, policy, tables
from epidash.present.charts import Chart
from epidash.present.finding import Figure, Finding
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench

_MOST_NAMED = 5


class Compared(NamedTuple):
    strata: Strata
    rates: pd.DataFrame
    total: pd.Series
    funnel: Funnel
    sides: Integers
    """From the exact counts, whatever is shown."""
    observed: Floats
    expected: Floats


class PlaceTopic(RateTopic):
    boundaries: Boundaries | None = None

    def analyse(self, bench: Workbench) -> Any:
        return self.compared(bench)

    def compared(self, bench: Workbench) -> Compared:
        spec = by_place(self.rates)
        strata = within_limit(strata_for(bench, spec))
        exact = place_rates(strata, spec)
        observed, expected = exact.cases.to_numpy(), exact.expected.to_numpy()
        funnel = fit_funnel(observed, expected)
        rates, total = shown_rates(strata, spec), shown_total(strata, spec)
        sides = funnel.sides(observed, expected)
        return Compared(strata, rates, total, funnel, sides, observed, expected)

    def rows(
        self, words: Words, found: Compared, estimates: pd.DataFrame, write: numbers.Format
    ) -> pd.DataFrame:
        """For charts. `key` is the place as the data have it, and `name` as it is shown."""
        rows = words.drawn(found.rates, estimates, write)
        names = [found.strata.names.get(code, code) for code in rows.name]
        if self.boundaries and not found.strata.names:
            names = self.boundaries.names_for(names)
        spoken = [words.spoken(self.rates.groups[0], name) for name in names]
        return rows.assign(
            spoken=spoken,
            key=rows.name,
            name=names,
            side=found.sides,
            expected=found.rates.expected,
        )

    def ratio_rows(self, words: Words, found: Compared) -> pd.DataFrame:
        return self.rows(words, found, estimates_of(found.rates, "smr"), numbers.ratio)


class PlaceAnswer(PlaceTopic):
    kind: ClassVar[str] = "places"

    def describe(self, found: Compared, data: Dataset) -> Finding:
        words = Words(data, self.rates, found.strata)
        rows = self.ratio_rows(words, found)
        title = f"{capitalised(words.cases)} by place, against the number expected"
        outlined = " (outlined: stands out)" if found.sides.any() else ""
        shades = maps.ratio_shades(rows.estimate.to_numpy())
        charts = maps.shaded_maps(title + outlined, RATIO, rows, shades, self.boundaries)
        unmapped = maps.map_notices(self.boundaries, list(rows.key)) if self.boundaries else ()
        counts = [int((found.sides == side).sum()) for side in (1, -1)]
        places = f"of {numbers.several(int((found.expected > 0).sum()), 'place')}"
        return Finding(
            title=title,
            rests_on=(),
            sentence=_verdict(words, found, rows),
            figures=(
                Figure(label="Stand out above", value=numbers.whole(counts[0]), detail=places),
                Figure(label="Stand out below", value=numbers.whole(counts[1]), detail=places),
                words.rate_figure(f"Overall {words.rate}", found.total),
                words.cases_figure(found.total),
            ),
            charts=charts or tuple(_funnels(title, rows, found)),
            notices=(*words.notices(), *map(declared, unmapped)),
            method=_funnel_method(words, found),
        )


class PlaceFunnel(PlaceTopic):
    kind: ClassVar[str] = "place_funnel"

    def describe(self, found: Compared, data: Dataset) -> Finding:
        words = Words(data, self.rates, found.strata)
        rows, title = self.ratio_rows(words, found), f"Funnel plot of {words.cases}"
        outside = _ranked(rows[rows.side != 0])
        columns = (
            *_name_columns(words, outside),
            tables.count_column("Cases", found.rates.cases[outside.index]),
            tables.number_column("Expected", outside.expected, column_format(outside.expected)),
            words.column(
                RATIO, outside, estimates_of(found.rates, "smr").loc[outside.index], numbers.ratio
            ),
            tables.text_column("Against the limits", outside.side.map(SIDES)),
        )
        return Finding(
            title=title,
            rests_on=(),
            sentence=_widening(found) or "The places vary no more than the plain limits allow for.",
            charts=tuple(_funnels(title, rows, found)),
            tables=(Table(title="Places that stand out", columns=columns),) if len(outside) else (),
            method=_funnel_method(words, found),
        )


class PlaceRanking(PlaceTopic):
    kind: ClassVar[str] = "place_ranking"

    def describe(self, found: Compared, data: Dataset) -> Finding:
        words = Words(data, self.rates, found.strata)
        estimates = words.main(found.rates)
        rows = self.rows(words, found, estimates, numbers.brief).assign(side=0)
        ranked, title = _ranked(rows), f"{capitalised(words.rate)} of {words.cases}"
        overall = float(f"{words.main(found.total.to_frame().T).estimate.iloc[0]:.3g}")
        shades = maps.rate_shades(rows.estimate.to_numpy())
        charts = maps.shaded_maps(f"{title}, by place", words.axis, rows, shades, self.boundaries)
        if ranked.estimate.notna().any():
            charts = (
                interval_plot(f"{title}, highest first", words.axis, ranked, overall),
                *charts,
            )
        columns = (
            *_name_columns(words, ranked),
            tables.number_column(
                "Rank", ranked.estimate.rank(method="min", ascending=False), numbers.whole
            ),
            tables.count_column("Cases", found.rates.cases[ranked.index]),
            words.column(words.axis, ranked, estimates.loc[ranked.index]),
        )
        return Finding(
            title=f"{title}: places in order",
            rests_on=(),
            sentence="Places whose intervals overlap may change rank by chance alone. The dashed "
            "line is the overall rate, and a hollow dot rests on few cases.",
            charts=charts,
            tables=(words.table("Places in order", columns, ranked.few),),
            method=words.method(),
        )


class SmoothedPlaces(PlaceTopic):
    kind: ClassVar[str] = "smoothed_places"

    def analyse(self, bench: Workbench) -> tuple[Compared, Prior, pd.DataFrame]:
        found = self.compared(bench)
        prior, rates = fit_prior(found.observed, found.expected), found.rates
        observed = rates.cases.where(rates.smr.notna()).to_numpy()
        smoothed = prior.smoothed(observed, rates.expected.to_numpy(), self.rates.confidence)
        return found, prior, smoothed

    def describe(self, smoothing: tuple[Compared, Prior, pd.DataFrame], data: Dataset) -> Finding:
        found, prior, smoothed = smoothing
        words, name = Words(data, self.rates, found.strata), "Smoothed ratio"
        title = f"{name} of observed to expected {words.cases}"
        method = (
            "Empirical Bayes: a gamma distribution for the true ratios was fitted by negative "
            "binomial regression, and each place's ratio is its posterior mean. The intervals take "
            "that distribution as known, and neighbours are not used."
        )
        if prior.shape == inf:
            sentence = (
                "The places vary no more than chance would make them, so smoothing gives every one "
                "the overall ratio of 1."
            )
            return Finding(title=title, rests_on=(), sentence=sentence, method=method)
        rows = self.rows(words, found, smoothed, numbers.ratio).assign(side=0)
        ranked, shades = _ranked(rows), maps.ratio_shades(found.rates.smr.to_numpy())
        charts = maps.shaded_maps(title, name, rows, shades, self.boundaries)
        known, sentence = ranked.dropna(subset="estimate"), "Every place rests on a small count."
        if len(known):
            charts = charts or (interval_plot(title, name, ranked.assign(few=False), 1),)
            low, high = (
                f"{numbers.ratio(r.estimate)} ({r.spoken})" for r in (known.iloc[-1], known.iloc[0])
            )
            shown = "" if len(known) == len(rows) else " that can be given"
            sentence = (
                f"Once smoothed, the ratios{shown} run from {low} to {high}. The fewer cases a "
                "place expects, the further its ratio is drawn towards the average."
            )
        rates = found.rates.loc[ranked.index]
        interval = words.column(name, ranked, smoothed.loc[ranked.index], numbers.ratio)
        heading = f"{name} ({100 * self.rates.confidence:g}% credible interval)"
        columns = (
            *_name_columns(words, ranked),
            tables.count_column("Cases", rates.cases),
            tables.number_column("Expected", rates.expected, column_format(rates.expected)),
            tables.number_column(RATIO, rates.smr, numbers.ratio),
            interval.model_copy(update={"heading": heading}),
        )
        table = Table(title="Smoothed ratios", columns=columns)
        return Finding(
            title=title,
            rests_on=(),
            sentence=sentence,
            charts=charts,
            tables=(table,),
            method=method,
        )


def _ranked(rows: pd.DataFrame) -> pd.DataFrame:
    """Withheld places come last, in the data's order, which says nothing of their counts."""
    return rows.sort_values("estimate", ascending=False, kind="stable")


def _name_columns(words: Words, rows: pd.DataFrame) -> Iterator[tables.Column]:
    if not rows.name.equals(rows.key):
        yield tables.text_column("Place", rows.name)
    yield tables.text_column(words.label(words.spec.groups[0]), rows.key)


def _funnels(title: str, rows: pd.DataFrame, found: Compared) -> Iterator[Chart]:
    if rows.estimate.notna().any():
        omitted = " (without places with small counts)" if rows.withheld.any() else ""
        yield funnel_plot(title + omitted, RATIO, rows, found.funnel)


def _funnel_method(words: Words, found: Compared) -> str:
    by_age = " in each age band" if words.spec.age else ""
    text = (
        f"A place's expected cases come from the rate of all places together{by_age}. It stands "
        f"out if it lies beyond the exact Poisson {100 * OUTER:g}% limits of a funnel plot."
    )
    if found.funnel.is_widened:
        return f"{text} These were widened for overdispersion, by Spiegelhalter's method."
    if (found.expected > 0).sum() < FEWEST_FOR_DISPERSION:
        return f"{text} There are too few places to allow for overdispersion."
    return f"{text} There was no clear overdispersion, so they were not widened."


def _verdict(words: Words, found: Compared, rows: pd.DataFrame) -> str:
    ranked, unit = _ranked(rows), " times the expected number"
    above, below = ranked[ranked.side > 0], ranked[ranked.side < 0][::-1]
    parts = (words.scope.strip(), "allowing for age" if words.spec.age else "", "there")
    start, cases = capitalised(", ".join(filter(None, parts))), words.cases
    usual = "the spread between places" if found.funnel.is_widened else "chance"
    if len(above):
        sentence = f"{start} were more {cases} than {usual} explains in {_named(above, unit)}"
        sentence += f", and fewer in {_named(below)}." if len(below) else "."
    elif len(below):
        sentence = f"{start} were fewer {cases} than {usual} explains in {_named(below, unit)}. "
        sentence += "No place stands out above."
    elif found.funnel.is_widened:
        sentence = f"{start} was a wide spread between places in the rate of {cases}, and none "
        sentence += "stands out from that spread."
    else:
        sentence = f"{start} was no place with more or fewer {cases} than chance explains."
    if above.empty and ranked.estimate.iloc[0] > 1:
        highest = _named(ranked.head(1), "" if len(below) else unit)
        shown = " that can be given" if rows.withheld.any() else ""
        sentence += f" Even the highest{shown}, {highest}, is within the limits."
    if (chance := (1 - OUTER) * (found.expected > 0).sum()) >= 1 and found.sides.any():
        sentence += f" Among so many places, up to about {chance:.0f} would stand out by chance."
    return f"{sentence} {_widening(found)}".strip()


def _widening(found: Compared) -> str:
    if not found.funnel.is_widened:
        return ""
    times = numbers.number(found.funnel.dispersion, 2 if policy.in_force() else 3)
    plain = replace(found.funnel, is_widened=False).sides(found.observed, found.expected)
    without = f" Without that, {numbers.whole(np.abs(plain).sum())} would stand out."
    return (
        f"The limits were widened, since the places vary {times} times as much as chance alone "
        f"would make them.{without if (plain != found.sides).any() else ''}"
    )


def _named(rows: pd.DataFrame, unit: str = "") -> str:
    """`Anson (4.73 times the expected number) and Robeson (1.94)`."""
    names = []
    for name, ratio in zip(rows.spoken, rows.estimate, strict=True):
        names.append(name if np.isnan(ratio) else f"{name} ({numbers.ratio(ratio)}{unit})")
        unit = unit if np.isnan(ratio) else ""
    return listed(names, _MOST_NAMED)
