"""The answer that leads the Trends page and its briefing."""

import math
from typing import ClassVar, NamedTuple

import pandas as pd

from epidash.analyses.trends import wording as words
from epidash.analyses.trends.alerts import Alerts, weekly_alerts
from epidash.analyses.trends.charts import series_plot
from epidash.analyses.trends.effects import TrendEffects, trend_effects
from epidash.analyses.trends.excess import Excess, excess_counts
from epidash.analyses.trends.findings.alerts import alerts_finding
from epidash.analyses.trends.findings.excess import excess_finding
from epidash.analyses.trends.findings.groups import groups_finding
from epidash.analyses.trends.findings.topic import TrendTopic
from epidash.analyses.trends.groups import GroupTrends, compare_trends
from epidash.analyses.trends.interruption import counterfactual
from epidash.analyses.trends.questions import require_answers
from epidash.analyses.trends.series import trend_as_described
from epidash.datasets.dataset import Dataset
from epidash.present.finding import Finding
from epidash.present.workbench import Workbench


class FittedTrend(NamedTuple):
    effects: TrendEffects
    fitted: pd.DataFrame
    counterfactual: pd.DataFrame | None
    safer: pd.Series | None


Found = FittedTrend | GroupTrends | Alerts | Excess


class TrendAnswer(TrendTopic):
    """The trend, the trends of the groups, the alerts or the excess, as the spec asks."""

    kind: ClassVar[str] = "trend"

    def analyse(self, bench: Workbench) -> Found:
        if (spec := self.trend).aim != "trend":
            compare = weekly_alerts if spec.aim == "alerts" else excess_counts
            found: Alerts | Excess = bench.cached(
                ("baseline", spec), lambda: compare(bench.data, spec, bench.tables)
            )
            require_answers(found.notices)
            return found
        trend = self.fitted(bench)
        if trend.series.groups:
            return bench.cached(("groups", spec), lambda: compare_trends(trend))
        effects, safer = trend_effects(trend), None
        if trend.lag is not None:
            safer = trend_effects(trend.with_autoregressive_errors).headline
        without = trend.expected(counterfactual(trend)) if effects.change else None
        return FittedTrend(effects, trend.expected(trend.used), without, safer)

    def describe(self, found: Found, data: Dataset) -> Finding:
        spec = trend_as_described(data, self.trend)
        if isinstance(found, Alerts):
            return alerts_finding(found, data, spec, self.level)
        if isinstance(found, Excess):
            return excess_finding(found, data, spec)
        return groups_finding(found) if isinstance(found, GroupTrends) else _trend_finding(found)


def _trend_finding(found: FittedTrend) -> Finding:
    effects, fitted, without, safer = found
    trend, scale = effects.trend, words.scale_of(effects.trend)
    lines, marks = {"Fitted": scale.line(fitted[["estimate"]], trend.used)}, {}
    if effects.change is None or without is None:
        sentence, figures = words.trend_answer(trend, effects.underlying)
    else:
        sentence, figures = words.intervention_answer(trend, effects.change, without.index)
        lines["Expected without the intervention"] = scale.line(without, trend.used)
        marks["Intervention"] = without.index[0]
    if trend.spec.control and effects.control is not None:
        said, figure = words.control_answer(trend, trend.spec.control, effects.control)
        sentence, figures = sentence + said, (figures[0], figure, *figures[1:])
    title = f"{scale.title} by {trend.series.period}"
    plot = series_plot(title, scale.axis, scale.points(trend.used), lines, marks)
    return Finding(
        title=title,
        rests_on=trend.totals,
        sentence=sentence,
        figures=() if math.isnan(effects.headline.estimate) else figures,
        charts=(plot.resting_on([trend.series.averaged]),),
        notices=(*trend.notices, *effects.notices, *words.fit_notices(effects, safer)),
        method=words.method_text(trend),
    )
