"""The settings of a trend, and those of the baseline for alerts and excess."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from epidash.analyses.trends.baseline import FEWEST_YEARS
from epidash.analyses.trends.series import FREQUENCIES, TrendSpec
from epidash.datasets.dataset import Dataset
from epidash.ui import widgets
from epidash.ui.amounts import optional_amount
from epidash.ui.binding import switch
from epidash.ui.dates import optional_date
from epidash.ui.display import literal
from epidash.ui.state import widget_key

Fields = dict[str, Any]
_TRENDS = {"linear": "Straight", "quadratic": "Curved", "flexible": "Flexible (a knot a year)"}
_INTERVENTION = {"intervention", "slope_change", "control"}
_LONGEST_LAG = 28
_FALSE_ALARMS = (0.05, 0.025, 0.01, 0.005, 0.001)


def trend_fields(
    data: Dataset,
    current: TrendSpec | None,
    was: Fields,
    series: Fields,
    free: list[str],
    column: Callable[..., str | None],
) -> Fields:
    """`column` draws a box for one of the `free` columns."""
    fields: Fields = {"intervention": None, "slope_change": False, "control": None}
    stated = current.model_dump(mode="json", include=_INTERVENTION) if current else {}
    label = "Something changed on a date"
    before = switch(label, "intervention", stated if stated.get("intervention") else None)
    if before is not None:
        was |= before
        fields["intervention"] = optional_date(
            "Intervention date",
            before.get("intervention"),
            help="The first period that starts on or after this date counts as exposed.",
        )
    if fields["intervention"]:
        fields["slope_change"] = st.checkbox(
            "The slope may change too", was.get("slope_change", False), widget_key("slope")
        )
        if series["outcome"] is not None:
            fields["control"] = column(
                "Control series", "control", "None", "One that the intervention should not affect."
            )
    may_bend = not fields["intervention"] or was.get("trend") == "flexible"
    trends = {t: name for t, name in _TRENDS.items() if t != "flexible" or may_bend}
    fields["trend"] = widgets.choose(
        "Underlying trend", trends, was.get("trend"), widget_key("trend shape")
    )
    fields["season"] = st.checkbox(
        "Allow for season", was.get("season", True), widget_key("season")
    )
    # A line list has no spacing of its own, so its period is in plain view.
    if is_line_list := series["outcome"] is None:
        fields["period"] = _period(was)
    is_set = any(
        [was.get("lags"), was.get("autocorrelation_lag"), was.get("period") and not is_line_list]
    )
    with st.expander("Covariates and more", is_set):
        fields["lags"] = _lagged_covariates(data, free, was.get("lags", {}))
        if not is_line_list:
            fields["period"] = _period(was)
        fields["autocorrelation_lag"] = optional_amount(
            "Newey-West lag",
            was.get("autocorrelation_lag"),
            int,
            "newey west",
            placeholder="None: autoregressive errors",
            help="Only to reproduce another analysis: these intervals tend to be too narrow.",
        )
    return fields


def baseline_fields(data: Dataset, was: Fields, series: Fields) -> Fields:
    fields: Fields = {}
    left, right = st.columns(2, gap="xsmall")
    with left:
        fields["since"] = optional_date("From", was.get("since"), help="If empty, a year's worth.")
    with right:
        fields["until"] = optional_date("To", was.get("until"), help="If empty, the latest.")
    is_alerts, usual = series["aim"] == "alerts", TrendSpec.model_fields["false_alarms"].default
    chance = was.get("false_alarms", usual)
    further = chance != usual if is_alerts else was.get("period")
    with st.expander(
        "Baseline", bool(further or was.get("baseline_years") or was.get("left_out_years"))
    ):
        fields["baseline_years"] = widgets.choose_optional(
            "Years of baseline",
            {years: str(years) for years in range(FEWEST_YEARS, 21)},
            was.get("baseline_years"),
            widget_key("baseline years"),
            placeholder="The usual: up to 5",
        )
        left_out = was.get("left_out_years", ())
        fields["left_out_years"] = st.multiselect(
            "Years to leave out",
            sorted({*_years(data, series["time"]), *left_out}, reverse=True),
            left_out,
            key=widget_key("left out years"),
            placeholder="None",
            help="Such as those of a pandemic.",
        )
        if is_alerts:
            chances = sorted({*_FALSE_ALARMS, chance}, reverse=True)
            names = {each: f"{100 * (1 - each):g}% point" for each in chances}
            fields["false_alarms"] = widgets.choose(
                "Threshold", names, chance, widget_key("alarms")
            )
        else:
            fields["period"] = _period(was)
    return fields


def _years(data: Dataset, time: str) -> list[int]:
    values = data.frame[time].dropna()
    years = values.dt.year if values.dtype.kind == "M" else values
    return [int(year) for year in years.unique()]


def _period(was: Fields) -> str | None:
    periods = {period: period.capitalize() for period in FREQUENCIES}
    return widgets.choose_optional(
        "Period", periods, was.get("period"), widget_key("period"), "As the dates suggest"
    )


def _lagged_covariates(
    data: Dataset, free: list[str], was: dict[str, tuple[int, ...]]
) -> dict[str, list[int]]:
    lags = {}
    for column in widgets.choose_columns(
        "Covariates", free, was, widget_key("trend covariates"), placeholder="None"
    ):
        before = was.get(column, (0,))
        label = f"{literal(data.label(column))}: lags, in periods"
        first, last = st.slider(
            label,
            0,
            max(_LONGEST_LAG, *before),
            (min(before), max(before)),
            key=widget_key("lags", column),
        )
        is_same = (first, last) == (min(before), max(before))
        lags[column] = list(before if is_same else range(first, last + 1))
    return lags
