"""Unusual weeks, in one series or in every group at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analyses.rates.joining import Tables
from epidash.analyses.trends import baseline
from epidash.analyses.trends.farrington import HALF_WINDOW, baselines, farrington
from epidash.analyses.trends.series import PERIODS_A_YEAR, TrendSpec
from epidash.analyses.trends.spacing import date_spacing
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.datasets.dataset import Dataset, as_dataset

MOST_WEEKS = 530
_A_YEAR = PERIODS_A_YEAR["week"]


@dataclass(frozen=True, eq=False, repr=False)
class Alerts(Result):
    weeks: pd.DataFrame
    """series, week, cases, expected, dispersion, threshold, alert.

    There is no threshold where the last four weeks hold under five cases.
    """
    baseline_years: int
    totals: dict[str, float]
    """All the cases of each series."""
    notices: tuple[Notice, ...]

    @property
    def latest(self) -> pd.DataFrame:
        """Each series' last week: alerts first, and then by how far the count exceeds the usual."""
        rows = self.weeks[self.weeks.week == self.weeks.week.max()]
        excess = (rows.cases - rows.expected) / np.sqrt(rows.dispersion * rows.expected.clip(0.1))
        return rows.assign(score=excess).sort_values(
            ["alert", "score"], ascending=False, kind="stable"
        )


def weekly_alerts(
    data: Dataset | pd.DataFrame, spec: TrendSpec, tables: Tables | None = None
) -> Alerts:
    """Compare each week's count with a threshold, by the improved Farrington method.

    Parameters
    ----------
    data : weekly or daily counts, or a line list.
    spec : the series, any `group`, the weeks to judge, and the baseline.
    tables : other tables by name. That of `spec.table` may name groups that go by a code.

    Returns
    -------
    Alerts, with a row of `weeks` for each series and week, and the `latest` of them.
    """
    dataset = as_dataset(data)
    if PERIODS_A_YEAR[spacing := date_spacing(dataset, spec.time)] < _A_YEAR:
        raise InputError(
            f"Alerts need weekly or daily counts, and these are a {spacing} apart. Excess "
            "compares longer periods with a baseline.",
            code="unsupported",
        )
    # Alerts judge the counts themselves.
    spec = spec.replace(period="week", population=spec.own_population, population_repeats="sum")
    spec, series = baseline.counted_series(dataset, spec, tables)
    index, judged = series.values.index, baseline.judged_periods(spec, series)
    before = (judged[[0, -1]] - HALF_WINDOW) / _A_YEAR
    years = spec.baseline_years or int(
        np.clip(before[0], baseline.FEWEST_YEARS, baseline.USUAL_YEARS)
    )
    wanted, judged = judged, judged[judged >= round(years * _A_YEAR) + HALF_WINDOW]
    if not len(judged):
        raise baseline.too_few_years(years, before[1], index[wanted[-1]])
    if len(judged) > MOST_WEEKS:
        raise InputError(f"Alerts cover at most {MOST_WEEKS} weeks at once. Choose a later start.")
    past, skipped = baselines(index.start_time, judged, years), baseline.is_left_out(spec, index)
    parts = (
        pd.DataFrame(
            {"series": name, "week": index[judged]}
            | farrington(part.values.outcome.to_numpy(), past, skipped, spec.false_alarms)
        )
        for name, part in tracked(baseline.with_whole(series).items(), "Series")
    )
    weeks = pd.concat(parts, ignore_index=True)
    if weeks.expected.isna().all():
        raise InputError(
            "Too few of the baseline's weeks have counts. Give it more years, or leave fewer out.",
            code="too_short",
        )
    used = np.unique(past.weeks[past.seasons >= 0])
    notices = [*series.notices, *baseline.pandemic_notices(index[used[~skipped[used]]])]
    if len(judged) < len(wanted):
        message = f"Earlier weeks have under {years} years before them, and are not judged."
        notices.append(Notice(code="short_baseline", level="info", message=message))
    totals = {name: s.values.outcome.sum() for name, s in baseline.with_whole(series).items()}
    return Alerts(weeks, years, totals, tuple(notices))
