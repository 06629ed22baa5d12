"""The equations fitted to counts, and how the answer depends on method and reporting."""

from typing import ClassVar, NamedTuple

import altair as alt
import pandas as pd
from pydantic import Field

from epidash.analyses.outbreak import wording as words
from epidash.analyses.outbreak.estimation.calibration import Assumptions, OutbreakFit, fit_outbreak
from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.estimation.reported_share import ReportingRange, fit_over_reporting
from epidash.analyses.outbreak.estimation.straight_line import StraightLine, straight_line
from epidash.analyses.outbreak.findings.counts import CountsTopic, counts_plot
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.present import charts, numbers, tables
from epidash.present.charts import Chart
from epidash.present.effect_charts import band_plot
from epidash.present.finding import Figure, Finding
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.workbench import Workbench

METHODS = {"negative_binomial": "Negative binomial", "least_squares": "Least squares"}
_PARAMETERS = {"r0": "R0", "beta": "Beta, per day", "gamma": "Gamma, per day"}
_ERRORS = {"least_squares": ", from sandwich errors"}
_REFUSALS = {"more_cases_than_people": "there would be more cases than people"}
_R0_CAVEAT = "R0 belongs to this outbreak and these assumptions, not to the disease."


class FitTopic(CountsTopic):
    assumptions: Assumptions

    def fit(self, bench: Workbench, **changes: object) -> OutbreakFit:
        assumptions = self.assumptions.replace(**changes)
        key = (self.counts, assumptions)
        return bench.cached(key, lambda: fit_outbreak(self.series(bench), assumptions))


class FittedOutbreak(FitTopic):
    kind: ClassVar[str] = "fitted_outbreak"
    known_total: int | None = Field(default=None, ge=1, title="The total who were ill")
    """How many were ill in all, by another source: a check on the fit."""

    def analyse(self, bench: Workbench) -> tuple[CaseCounts, OutbreakFit]:
        return self.series(bench), self.fit(bench)

    def describe(self, found: tuple[CaseCounts, OutbreakFit], data: Dataset) -> Finding:
        (series, fit), given = found, self.assumptions
        r0, total = fit.estimates.loc["r0"], fit.estimates.loc["total_infected"]
        period = f" and people stay infectious for {words.days(given.infectious_period or 0)}"
        figures = [
            Figure(
                label=label,
                value=write(fit.estimates.estimate[name]),
                detail=words.range_text(fit.estimates.loc[name], write) or "assumed",
            )
            for name, label, write in (
                *((name, label, numbers.brief) for name, label in _PARAMETERS.items()),
                ("infectious_period", "Days infectious", numbers.brief),
                ("total_infected", "Implied total", words.about),
            )
        ]
        notices = list(fit.notices)
        if self.known_total and not total.conf_low <= self.known_total <= total.conf_high:
            message = (
                f"The fit implies {words.about(total.estimate)} infected, but "
                f"{numbers.count(self.known_total)} are known. Use it to compare options, not to "
                "forecast numbers."
            )
            notices.append(declared(Notice(code="fails_outside_check", message=message)))
        return Finding(
            title="The model fitted to the counts",
            rests_on=(series.total,),
            sentence=(
                f"If {words.share(given.reported)} of cases are counted"
                f"{period if given.infectious_period else ''}, each case infected about "
                f"{numbers.ratio(r0.estimate)} others where nobody was immune (R0; 95% CI "
                f"{words.range_text(r0, numbers.ratio)}), which implies about "
                f"{words.about(total.estimate)} of {given.population:,} people infected in all."
                f"{_further_assumptions(given)}"
            ),
            figures=tuple(figures),
            charts=(counts_plot("The counts and the fitted curve", series, fit.fitted),),
            notices=tuple(notices),
            method=(
                f"{'SEIR' if given.latent_period else 'SIR'} equations fitted to counts up to "
                f"{words.day_text(fit.scenario, series.last_day)}. Method: "
                f"{METHODS[given.method].lower()}. Day 0 is one period before the first count, "
                f"with {words.plain(fit.scenario.initial_infected)} infectious "
                f"({'assumed' if given.initial_infected else 'fitted'}). Intervals are 95% t "
                f"intervals on the log scale{_ERRORS.get(given.method, '')}. The population is "
                "taken to mix evenly, with "
                f"{words.share(given.immune)} immune beforehand and no change in behaviour or "
                f"reporting. {_R0_CAVEAT}"
            ),
        )


class ByMethod(NamedTuple):
    series: CaseCounts
    estimates: dict[str, pd.DataFrame]
    line: StraightLine | None
    refusals: tuple[Notice, ...]


class FitMethods(FitTopic):
    kind: ClassVar[str] = "outbreak_fit_methods"

    def analyse(self, bench: Workbench) -> ByMethod:
        series, chosen = self.series(bench), self.fit(bench)
        estimates, line, notices = {}, None, []
        for method, name in METHODS.items():
            try:
                fit = self.fit(bench, method=method)
                estimates[name] = fit.estimates
                if fit.ordinary is not None:
                    estimates[f"{name}, ordinary errors"] = fit.ordinary
            except InputError as error:
                notices.append(Notice(code=error.code, level="info", message=f"{name}: {error}"))
        try:
            line = straight_line(series, chosen)
            estimates["Straight line"] = line.estimates
        except InputError as error:
            notices.append(Notice(code=error.code, level="info", message=str(error)))
        return ByMethod(series, estimates, line, tuple(notices))

    def describe(self, found: ByMethod, data: Dataset) -> Finding:
        series, estimates, line, refusals = found
        rows = pd.concat(estimates).swaplevel()
        r0 = rows.loc["r0"].estimate.dropna()
        columns = (
            tables.text_column("Method", estimates),
            *(tables.interval_column(label, rows.loc[n], 0.95) for n, label in _PARAMETERS.items()),
        )
        source = "the cases so far" if series.meaning == "new_cases" else "the fitted equations"
        note = (
            "Least squares follows the peak; the negative binomial heeds small counts too. "
            "Ordinary errors, as in R's nls, are too small, but match other analyses. The "
            "straight line has beta as its slope and minus gamma as its intercept. It assumes even "
            "mixing, constant rates and a known share susceptible. Nobody observes that share, so "
            f"it comes from {source}. "
            "Zero counts are left out, its intervals are rough, and it gives no estimate unless "
            "both rates are clearly above zero."
        )
        return Finding(
            title="Estimates by method",
            rests_on=(series.total,),
            sentence=f"Depending on the method, R0 is {_extent(r0, numbers.ratio)}.",
            charts=(_line_plot(line.points),) if line else (),
            tables=(Table(title="Estimates by method", columns=columns, note=note),),
            notices=refusals,
        )


class ReportingSensitivity(FitTopic):
    kind: ClassVar[str] = "reporting_sensitivity"
    limits: tuple[float, float]

    def fits(self, bench: Workbench) -> ReportingRange:
        return bench.cached(
            ("reporting", self),
            lambda: fit_over_reporting(self.series(bench), self.assumptions, self.limits),
        )

    def analyse(self, bench: Workbench) -> tuple[CaseCounts, ReportingRange]:
        if not self.fits(bench).fits:
            self.fit(bench)  # Raises the reason.
        return self.series(bench), self.fits(bench)

    def describe(self, found: tuple[CaseCounts, ReportingRange], data: Dataset) -> Finding:
        series, (fits, refusals) = found
        rows = pd.concat({share: fit.estimates for share, fit in fits.items()}).swaplevel()
        r0, total = rows.loc["r0"], rows.loc["total_infected"]
        columns = (
            tables.number_column("Share reported", fits, words.share),
            tables.interval_column("R0", r0, 0.95, numbers.ratio),
            words.range_column("Days infectious", rows.loc["infectious_period"], numbers.brief),
            words.range_column("Implied total", total),
        )
        notices = []
        for code in dict.fromkeys(refusals.values()):
            shares = [words.share(share) for share, why in refusals.items() if why == code]
            message = (
                f"With {listed(shares)} reported, {_REFUSALS.get(code, 'the counts give no R0')}."
            )
            notices.append(declared(Notice(code=code, level="info", message=message)))
        curve = r0.assign(x=100 * r0.index, series="R0")
        plot = band_plot("R0 by the share of cases reported", curve, "Share reported, %", "R0")
        return Finding(
            title="How the answer depends on reporting",
            rests_on=(series.total,),
            sentence=(
                f"If the share of cases reported is {_extent(r0.index, words.share)}, R0 is "
                f"{_extent(r0.estimate, numbers.ratio)} and the total infected "
                f"{_extent(total.estimate, words.about)}."
            ),
            charts=(plot,) if len(r0) > 1 else (),
            tables=(Table(title="The fit at each share", columns=columns),),
            notices=tuple(notices),
            method=(
                "The model is fitted afresh at each share. The share is an assumption: counts "
                f"cannot tell unreported cases from people who were immune beforehand. {_R0_CAVEAT}"
            ),
        )


def _further_assumptions(given: Assumptions) -> str:
    """Stated, since they are set on another tab and may be left over from an earlier file."""
    known = [
        f"{words.plain(value)} {what}"
        for value, what in (
            (given.initial_infected, "infectious on day 0"),
            (given.latent_period, "days latent"),
        )
        if value
    ]
    if given.immune:
        known.append(f"{words.share(given.immune)} immune beforehand")
    return f" This also assumes {listed(known)}." if known else ""


def _extent(values: pd.Series | pd.Index, write: numbers.Format) -> str:
    low, high = write(values.min()), write(values.max())
    return low if low == high else f"between {low} and {high}"


def _line_plot(points: pd.DataFrame) -> Chart:
    x_title, y_title = "Share susceptible, mid-interval (S/N)", "Change in log I per day"
    base = charts.layer().encode(
        x=alt.X(
            "susceptible:Q", title=x_title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=8)
        )
    )
    named = {"day": "Day", "susceptible": x_title, "change": y_title}
    tooltip = [
        alt.Tooltip(f"{field}:Q", title=name, format=".4~r") for field, name in named.items()
    ]
    drawing = alt.layer(
        base.mark_circle(size=55, color=charts.PALETTE[1], opacity=0.9).encode(
            y=alt.Y("change:Q", title=y_title), tooltip=tooltip
        ),
        base.mark_line(color=charts.PALETTE[0], strokeWidth=2.5).encode(y="fitted:Q"),
    ).properties(height=charts.HEIGHT)
    title = "The straight line: its slope is beta and its intercept minus gamma"
    return charts.chart(title, f"{y_title} against the share susceptible.", drawing, rows=points)
