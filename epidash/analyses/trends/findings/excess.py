"""Excess deaths, or any other counts, against their baseline."""

import pandas as pd

from epidash.analyses.trends import wording as words
from epidash.analyses.trends.baseline import WHOLE
from epidash.analyses.trends.charts import series_plot
from epidash.analyses.trends.excess import Excess
from epidash.analyses.trends.scale import Scale, expected_count, modelled, series_noun
from epidash.analyses.trends.series import (
    PERIODS_A_YEAR,
    TrendSpec,
    period_name,
)
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, phrases, policy, tables
from epidash.present.finding import Figure, Finding, estimate_figure
from epidash.present.tables import Table
from epidash.present.text import capitalised

_MOST_ROWS = 400


def excess_finding(found: Excess, data: Dataset, spec: TrendSpec) -> Finding:
    scale = Scale(spec, series_noun(data, spec))
    periods, exact, totals = found.periods, found.totals.loc[WHOLE], _as_shown(found.totals)
    total, level = totals.loc[WHOLE], f"{100 * spec.confidence:g}%"
    when = period_name(periods.index[0], alone=True)
    if len(periods) > 1 or found.period == "day":
        length = numbers.several(len(periods), found.period)
        when = f"the {length} from {period_name(periods.index[0])}"
    sentence = (
        f"In {when}, the number of {scale.noun} was {numbers.count(exact.observed)}: "
        f"{modelled(abs(total.estimate))} {'more' if exact.estimate > 0 else 'fewer'} than "
        "expected."
    )
    side = "within" if exact.conf_low <= 0 <= exact.conf_high else "beyond"
    limits = numbers.limits(total.conf_low, total.conf_high, spec.confidence, _signed)
    sentence += (
        f" That is {side} what chance would give (excess {_signed(total.estimate)}, {limits})."
    )
    shares = total[ESTIMATE_COLUMNS] / total.expected
    figures = (
        estimate_figure("Excess", total, spec.confidence, _signed),
        estimate_figure("As a share of expected", shares, spec.confidence, numbers.signed_percent),
        Figure(label="Observed", value=numbers.count(exact.observed)),
        Figure(label="Expected", value=modelled(exact.expected)),
    )
    past = found.baseline.tail(max(2 * len(periods), round(2 * PERIODS_A_YEAR[found.period]), 10))
    lines = {
        "Baseline": past[["estimate"]],
        f"Expected, with {level} prediction interval": periods.rename(
            columns={"expected": "estimate"}
        ),
    }
    points = scale.points(pd.concat([past.outcome, periods.observed]).to_frame("outcome"))
    listings = [_periods_table(found, level)]
    if spec.group:
        listings.insert(0, _groups_table(found, phrases.noun(data, spec.group), spec.confidence))
    title = f"{scale.title} against the baseline"
    return Finding(
        title=f"Excess {scale.noun}",
        rests_on=(exact.observed, found.baseline.outcome.sum()),
        sentence=sentence,
        figures=figures,
        charts=(series_plot(title, scale.axis, points, lines),),
        tables=tuple(listings),
        notices=found.notices,
        method=_method(found, spec),
    )


def _signed(value: float) -> str:
    text = modelled(value)
    return f"+{text}" if value > 0 and text != "0" else text


def _as_shown(totals: pd.DataFrame) -> pd.DataFrame:
    """With the excess worked out from the rounded count."""
    shift = policy.rounded(totals.observed) - totals.observed
    return totals.assign(**{column: totals[column] + shift for column in ESTIMATE_COLUMNS})


def _groups_table(found: Excess, by: str, confidence: float) -> Table:
    totals = _as_shown(found.totals)
    columns = (
        tables.text_column(capitalised(by), totals.index),
        tables.count_column("Observed", totals.observed),
        tables.number_column("Expected", totals.expected, modelled),
        tables.interval_column("Excess", totals, confidence, _signed),
    )
    note = "Each has its own baseline, so the groups need not add up to the whole."
    return Table(title=f"By {by}", columns=columns, note=note, rests_on=tuple(totals.observed))


def _periods_table(found: Excess, level: str) -> Table:
    rows = found.periods.tail(_MOST_ROWS)
    excess = (policy.rounded(rows.observed) - rows.expected).mask(policy.is_small(rows.observed))
    columns = (
        tables.text_column(words.period_heading(found.period), map(period_name, rows.index)),
        tables.count_column("Observed", rows.observed),
        tables.number_column("Expected", rows.expected, expected_count),
        tables.text_column(
            f"{level} prediction interval",
            (numbers.span(row.conf_low, row.conf_high, modelled) for row in rows.itertuples()),
        ),
        tables.number_column("Excess", excess, _signed),
    )
    note = (
        f"The last {len(rows)} of {len(found.periods):,}." if len(rows) < len(found.periods) else ""
    )
    return Table(title=f"By {found.period}", columns=columns, note=note)


def _method(found: Excess, spec: TrendSpec) -> str:
    first, last = (period_name(period) for period in found.baseline.index[[0, -1]])
    years = listed([str(year) for year in spec.left_out_years])
    season = {"year": "", "week": " and a yearly wave", "day": ", a yearly wave and the weekday"}
    total = found.totals.loc[WHOLE]
    return (
        f"Quasi-Poisson regression on a straight trend{season.get(found.period, ' and the season')}"
        f"{', with the population as offset' if spec.population else ''}, fitted from {first} to "
        f"{last}{f' without {years}' if years else ''} (dispersion {found.dispersion:.2f}). The "
        f"total's standard error, {numbers.brief(total.std_error)}, allows for the baseline's "
        f"error and for neighbouring {found.period}s straying together; were they independent, it "
        f"would be {numbers.brief(total.independent_error)}. The baseline's own epidemics count as "
        "expected. Late registrations lower the latest counts."
    )
