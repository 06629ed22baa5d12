"""Rt over time, in words, a chart and a table."""

import math

import numpy as np
import pandas as pd

from epidash.analyses.outbreak import wording as words
from epidash.analyses.outbreak.charts import RT_THRESHOLD, curves_plot
from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.estimation.reproduction import (
    PRIOR_MEAN,
    PRIOR_SD,
    THIN,
    SerialInterval,
)
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.notices import Notice
from epidash.present import numbers, policy, tables
from epidash.present.charts import Chart
from epidash.present.finding import Finding
from epidash.present.public_notices import declared
from epidash.present.tables import Table
from epidash.present.text import capitalised

_MARKS = (
    f"Latest, and under {THIN} cases",
    f"Under {THIN} cases",
    "Latest: may be incomplete",
    "Early: too high, as earlier cases are unseen",
)
_TITLE = "Reproduction number over time"


def rt_finding(
    series: CaseCounts, rows: pd.DataFrame, serial: SerialInterval, window: int, caution: str
) -> Finding:
    """`caution` says what is wrong with the latest windows."""
    columns = (
        tables.text_column(
            "Window ends", (capitalised(words.day_text(series, d)) for d in rows.day)
        ),
        tables.count_column("Cases", rows.cases),
        tables.interval_column("Rt", rows, 0.95, numbers.ratio).model_copy(
            update={"heading": "Rt (95% credible interval)"}
        ),
        tables.text_column("Caution", _marks(rows)),
    )
    causes = filter(None, (caution, f"under {THIN} cases the prior pulls Rt upwards"))
    message = f"Do not act on the marked points alone: {', and '.join(causes)}."
    return Finding(
        title=_TITLE,
        rests_on=(series.total,),
        sentence=rt_sentence(series, rows),
        charts=(rt_plot(series, rows),),
        tables=(Table(title="Rt by window", columns=columns, rests_on=tuple(rows.cases)),),
        notices=(*series.notices, declared(Notice(code="marked", level="info", message=message))),
        method=(
            f"The method of Cori and others, over windows of "
            f"{words.days(math.ceil(window / series.step) * series.step)} dated by their last day, "
            f"with a serial interval of mean {words.days(serial.average)} and a gamma prior of "
            f"mean {PRIOR_MEAN} and SD {PRIOR_SD}. Every case after the first count is taken to be "
            "local. The interval leaves out doubt about the serial interval, and noise beyond "
            "Poisson's."
        ),
    )


def rt_plot(series: CaseCounts, rows: pd.DataFrame) -> Chart:
    rows = rows.copy()
    rows.loc[policy.is_small(rows.cases), ESTIMATE_COLUMNS] = np.nan
    marked = rows.assign(series=_marks(rows)).dropna().query("series != ''")
    return curves_plot(
        _TITLE, {"Rt": rows}, "Rt", series.start_date, RT_THRESHOLD, marked
    ).resting_on()


def sound_windows(rows: pd.DataFrame) -> pd.DataFrame:
    """Those that carry no mark, and may be shown."""
    return rows[~(_is_thin(rows) | rows.latest | rows.early | policy.is_small(rows.cases))].dropna()


def rt_sentence(series: CaseCounts, rows: pd.DataFrame) -> str:
    if (sound := sound_windows(rows)).empty:
        return "No window is reliable enough to say whether the outbreak is growing."
    last = sound.iloc[-1]
    verdict = "growing" if last.conf_low > 1 else "neither clearly growing nor clearly shrinking"
    if last.conf_high < 1:
        # A window with few cases breaks the run too, since the reader sees it in the table.
        shown = rows[(rows.day < last.day) & ~policy.is_small(rows.cases)]
        since = sound.day[sound.day > max(shown.day[shown.conf_high >= 1], default=-np.inf)].iloc[0]
        verdict = f"shrinking, clearly so from {words.day_text(series, since)}"
        if (first := sound[sound.conf_high < 1].day.iloc[0]) < since:
            verdict += f". It had first been clearly below 1 on {words.day_text(series, first)}"
    if (rows.thin & ~rows.latest & (rows.day > last.day)).any():
        verdict += ". Later windows have too few cases to tell"
    return (
        f"In the last reliable window, to {words.day_text(series, last.day)}, each case led to "
        f"about {numbers.ratio(last.estimate)} more ({words.range_text(last, numbers.ratio)}): the "
        f"outbreak was {verdict}."
    )


def _marks(rows: pd.DataFrame) -> np.ndarray:
    is_thin = _is_thin(rows)
    return np.select([is_thin & rows.latest, is_thin, rows.latest, rows.early], _MARKS, "")


def _is_thin(rows: pd.DataFrame) -> pd.Series:
    """The prior pulls a few cases' Rt upwards, so one that is clearly below 1 still holds."""
    return rows.thin & ~((rows.conf_high < 1) & ~rows.latest)
