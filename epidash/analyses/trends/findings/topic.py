"""What the topics of a time series share."""

from collections.abc import Collection
from dataclasses import replace

from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.questions import require_answers
from epidash.analyses.trends.regression import Trend, fit_series
from epidash.analyses.trends.series import Series, TrendSpec, trend_as_described
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.present.finding import Finding, Topic
from epidash.present.public_notices import declared
from epidash.present.workbench import Workbench


class TrendTopic(Topic):
    trend: TrendSpec
    level: str | None = None
    """One of the groups, in place of the whole."""

    @property
    def tables_used(self) -> tuple[str, ...]:
        return () if self.trend.table is None else (self.trend.table,)

    def series(self, bench: Workbench) -> tuple[TrendSpec, Series]:
        spec, series = self._series(bench)
        require_answers(series.notices)
        return spec, series

    def _series(self, bench: Workbench) -> tuple[TrendSpec, Series]:
        spec = trend_as_described(bench.data, self.trend)
        series = bench.cached(
            ("series", spec), lambda: build_series(bench.data, spec, bench.tables)
        )
        if self.level is None:
            return spec, series
        return spec, replace(
            series.groups[group_called(self.level, series.groups)], notices=series.notices
        )

    def fitted(self, bench: Workbench) -> Trend:
        key = ("trend", self.trend, self.level)
        trend = bench.cached(key, lambda: fit_series(bench.data, *self._series(bench)))
        require_answers(trend.notices)
        return trend

    def compute(self, bench: Workbench) -> Finding:
        finding = super().compute(bench)
        title = finding.title if self.level is None else f"{finding.title}: {self.level}"
        # Those about the population name groups and columns, and count nobody.
        notices = tuple(declared(n) if n.code == "population" else n for n in finding.notices)
        return finding.model_copy(update={"title": title, "notices": notices})


def group_called(level: str, names: Collection[str]) -> str:
    """A pin may have the code of a group that has since been given a name."""
    for name in names:
        if name == level or (name.endswith(f"({level})") and level not in names):
            return name
    raise InputError(f"The data have no group called {quoted(level)}.")
