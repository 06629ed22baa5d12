"""Where the trend changed, and the annual change on either side."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from epidash.analyses.trends import wording as words
from epidash.analyses.trends.charts import series_plot
from epidash.analyses.trends.findings.topic import TrendTopic
from epidash.analyses.trends.joinpoint_search import BETWEEN
from epidash.analyses.trends.joinpoints import RESAMPLES, Joinpoints, joinpoints_of
from epidash.analyses.trends.scale import Scale
from epidash.analyses.trends.series import Series, TrendSpec
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.present import numbers, tables
from epidash.present.finding import Finding, estimate_figure
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.workbench import Workbench


class TrendJoinpoints(TrendTopic):
    kind: ClassVar[str] = "joinpoints"

    def analyse(self, bench: Workbench) -> tuple[TrendSpec, Series, Joinpoints]:
        spec, series = self.series(bench)
        key = ("joinpoints", spec, self.level)
        return spec, series, bench.cached(key, lambda: joinpoints_of(spec, series))

    def describe(self, found: tuple[TrendSpec, Series, Joinpoints], data: Dataset) -> Finding:
        spec, series, result = found
        scale, values = Scale.of(data, spec, series), series.values.loc[result.fitted.index]
        overall, joins = result.overall, result.joinpoints
        whole = f"{overall.start:.0f} to {overall.end:.0f}"
        average = f"Annual change, {whole}"
        figures = [
            estimate_figure("Joinpoint", row, spec.confidence, "{:.0f}".format)
            for row in joins.head(3).itertuples()
        ]
        figures.append(estimate_figure(average, overall, spec.confidence, numbers.signed_percent))
        line = result.fitted[["estimate"]] * (scale.base or 1)
        marks = {str(year): pd.Period(str(year), "Y") for year in joins.estimate}
        title = f"{scale.title} by year, with any joinpoints"
        plot = series_plot(title, scale.axis, scale.points(values), {"Fitted": line}, marks)
        behind = [series.averaged]
        if spec.kind == "count":
            spans = result.segments.itertuples()
            behind = [values.outcome[str(row.start) : str(row.end)].sum() for row in spans]
        return Finding(
            title="Joinpoints",
            rests_on=tuple(behind),
            sentence=_sentence(result, scale, whole),
            figures=tuple(figures),
            charts=(plot,),
            tables=(_segments_table(result, spec.confidence), _models_table(result)),
            notices=(*result.notices, *_unused(spec)),
            method=f"{words.standard_text(spec)}Joined straight lines are fitted to the logarithms"
            f"{', weighted by their inverse variances' if spec.kind == 'count' else ''}. Every set "
            f"of whole years is tried, with at least {BETWEEN} years between joinpoints and beyond "
            f"them, and BIC chooses how many. Intervals come from {RESAMPLES:,} resamples that "
            "each repeat the search. Where the series varies by more than counting explains, they "
            "allow for neighbouring years straying from the line together.",
        )


def _sentence(result: Joinpoints, scale: Scale, whole: str) -> str:
    def pace(row: Any) -> str:
        if row.conf_low <= 0 <= row.conf_high:
            return f"showed no clear change ({numbers.signed_percent(row.estimate)} a year)"
        return (
            f"{'rose' if row.estimate > 0 else 'fell'} {numbers.percent(abs(row.estimate))} a year"
        )

    if result.joinpoints.empty:
        return (
            f"No change in the trend was found. From {whole}, {scale.subject} "
            f"{pace(result.overall)}."
        )
    years = listed([str(year) for year in result.joinpoints.estimate])
    paces = [f"{pace(row)} to {row.end}" for row in result.segments.itertuples()]
    return (
        f"The trend changed in about {years}. From {result.overall.start:.0f}, {scale.subject} "
        f"{', then '.join(paces)}."
    )


def _segments_table(result: Joinpoints, confidence: float) -> Table:
    rows = result.segments
    names = [f"{row.start} to {row.end}" for row in rows.itertuples()]
    if len(rows) > 1:
        rows, names = pd.concat([rows, result.overall.to_frame().T]), [*names, "Overall"]
    columns = (
        tables.text_column("Years", names),
        tables.interval_column("Annual change, %", 100 * rows, confidence),
    )
    return Table(title="Annual change", columns=columns)


def _models_table(result: Joinpoints) -> Table:
    models = result.models
    columns = (
        tables.text_column(
            "Joinpoints", (", ".join(map(str, at)) or "None" for at in models.years)
        ),
        tables.text_column(
            "Annual changes, %",
            ("; ".join(numbers.number(100 * change) for change in each) for each in models.changes),
        ),
        tables.number_column("Sum of squares", models.sse),
        tables.number_column("BIC", models.bic),
    )
    note = "The best line with each number of joinpoints. The lowest BIC is chosen."
    return Table(title="The lines that were compared", columns=columns, note=note)


def _unused(spec: TrendSpec) -> Iterator[Notice]:
    terms = {"the intervention": spec.intervention, "the covariates": spec.lags}
    if unused := [name for name, is_set in terms.items() if is_set]:
        message = f"Joinpoints describe the series alone, without {listed(unused)}."
        yield declared(Notice(code="unused_terms", level="info", message=message))
