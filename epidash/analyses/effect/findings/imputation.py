"""An imputed model beside the complete cases, its imputed values, and how far they may be wrong."""

import math
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from epidash.analyses.effect.findings.answer import labelled
from epidash.analyses.effect.headline import headline_row
from epidash.analyses.effect.imputation_charts import share_bars, trace_plot
from epidash.analyses.effect.missing_values import (
    LARGEST_MONTE_CARLO_SHARE,
    observed_and_imputed,
    pooled_effects,
)
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Interval
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.models.imputation.sensitivity import (
    TippingPoint,
    imputed_levels,
    require_imputed,
    tipping_point,
)
from epidash.models.postestimation.exposure import Contrast, contrast_at
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, policy, tables
from epidash.present.conclusion import conclusion_of
from epidash.present.effect_charts import band_plot, forest_plot, rows_format
from epidash.present.finding import Figure, Finding, ModelTopic, estimate_figure
from epidash.present.public_notices import declared
from epidash.present.rounded_table import is_table
from epidash.present.tables import Table
from epidash.present.text import capitalised, with_detail
from epidash.present.units import measure_with_units, units_of
from epidash.present.workbench import Workbench

MONTE_CARLO_WARNING = (
    "The Monte Carlo error is over a tenth of the standard error, so another seed could give a "
    "noticeably different answer. Use more imputations."
)
_COMPLETE = {f"complete_{name}": name for name in ESTIMATE_COLUMNS}


def monte_carlo_notice() -> Notice:
    return declared(Notice(code="monte_carlo", message=MONTE_CARLO_WARNING))


class _Pooled(NamedTuple):
    model: FittedModel
    complete: FittedModel | None
    effects: pd.DataFrame


class PooledAndComplete(ModelTopic):
    kind: ClassVar[str] = "pooled_and_complete"
    needs_rows: ClassVar[bool] = True

    def analyse(self, bench: Workbench) -> _Pooled:
        model = bench.model(self.spec)
        if model.pooling is None or not model.design.variables:
            raise InputError("This model has no estimate from imputed values.", code="unsupported")
        try:
            complete = bench.model(self.spec.without("imputation"))
        except InputError:
            complete = None
        return _Pooled(model, complete, pooled_effects(model, complete))

    def describe(self, found: _Pooled, data: Dataset) -> Finding:
        model, complete, effects = found
        units, measure = units_of(model), measure_with_units(model)
        pooled = units.scaled(labelled(model, effects))
        pooled["monte_carlo_error"] *= units.factor
        cases = units.scaled(pooled.drop(columns=ESTIMATE_COLUMNS).rename(columns=_COMPLETE))
        both = pd.concat([pooled.assign(series="Imputed"), cases.assign(series="Complete cases")])
        write, lead = rows_format(measure, both), headline_row(model, pooled)
        notices = []
        if (effects.monte_carlo_share > LARGEST_MONTE_CARLO_SHARE).any():
            notices.append(monte_carlo_notice())
        title = f"{capitalised(model.measure.name)} of {phrases.outcome_phrase(model)}"
        drawn = forest_plot(title, both.sort_index(kind="stable"), measure)
        # A crude estimate from the complete cases would give their exact table back.
        is_private = complete is not None and is_table(complete)
        return Finding(
            title="With imputation, and from complete cases",
            rests_on=None if is_private else (*model.counts, *(complete or model).counts),
            sentence=_pooled_sentence(found, lead, write),
            figures=() if lead is None else _pooled_figures(found, lead, write),
            charts=(drawn,) if both.estimate.notna().any() else (),
            tables=(_pooled_table(model, pooled, cases, write), _imputed_table(model)),
            notices=tuple(notices),
            method="The complete-case model leaves out every row with a missing value. Missing "
            "information is the share of an estimate's precision that the missing values cost. "
            "The Monte Carlo error, √(B/m), is how far the estimate would vary with the seed.",
        )


def _complete_case(model: FittedModel, lead: Any) -> Interval:
    return Interval(*(getattr(lead, name) * units_of(model).factor for name in _COMPLETE))


def _pooled_sentence(found: _Pooled, lead: Any, write: numbers.Format) -> str:
    model, measure = found.model, found.model.measure
    if lead is None:
        return f"Even with imputation, these data cannot give the {measure.name}."
    other, unit = _complete_case(model, lead), units_of(model).suffix
    details = "; ".join(filter(None, [lead.comparison, lead.within]))
    subject = with_detail(phrases.labels(model, [lead.variable]), details)
    start = f"The {measure.name} for {subject} was {write(lead.estimate)}{unit} with imputation"
    if math.isnan(other.estimate):
        return f"{start}. The complete cases alone cannot give it."
    first, second = conclusion_of(measure, lead), conclusion_of(measure, other)
    verdict = "Both lead to the same conclusion."
    if first.is_clear != second.is_clear:
        which = "with imputation" if first.is_clear else "in the complete cases"
        verdict = f"The difference is clear only {which}."
    elif first.is_clear and first.direction != second.direction:
        verdict = "They point in opposite directions, so the answer turns on the missing values."
    return f"{start}, and {write(other.estimate)} from the complete cases. {verdict}"


def _pooled_figures(found: _Pooled, lead: Any, write: numbers.Format) -> tuple[Figure, ...]:
    model, complete, _ = found
    confidence, unit = model.spec.confidence, units_of(model).suffix
    name = f"Imputed, {numbers.counted(model.n_used, 'person', 'people')}"
    figures = [estimate_figure(name, lead, confidence, write, unit)]
    if complete is not None and not math.isnan((other := _complete_case(model, lead)).estimate):
        name = f"Complete cases, {numbers.counted(complete.n_used, 'person', 'people')}"
        figures.append(estimate_figure(name, other, confidence, write, unit))
    if not math.isnan(lead.monte_carlo_share):
        share = f"{numbers.percent(lead.monte_carlo_share)} of the standard error"
        error = numbers.number(lead.monte_carlo_error, 2)
        figures += [
            Figure(label="Missing information", value=numbers.percent(lead.missing_information)),
            Figure(label="Monte Carlo error", value=error, detail=share),
        ]
    return tuple(figures)


def _pooled_table(
    model: FittedModel, pooled: pd.DataFrame, cases: pd.DataFrame, write: numbers.Format
) -> Table:
    symbol, confidence = measure_with_units(model).symbol, model.spec.confidence
    columns = (
        tables.text_column("Comparison", pooled.label),
        tables.interval_column(f"Imputed {symbol}", pooled, confidence, write),
        tables.interval_column(f"Complete-case {symbol}", cases, confidence, write),
        tables.number_column("Missing information", pooled.missing_information, numbers.percent),
        tables.number_column(
            "Monte Carlo error", pooled.monte_carlo_error, lambda value: numbers.number(value, 2)
        ),
    )
    return Table(title="With imputation, and from complete cases", columns=columns)


def _imputed_table(model: FittedModel) -> Table:
    assert model.pooling is not None
    imputed = model.pooling.imputed
    gaps = {column: imputed.people_lacking(column) for column in imputed.missing}
    shares = (numbers.proportion(gap, len(imputed.people)) for gap in gaps.values())
    columns = (
        tables.text_column("Column", map(model.data.label, gaps)),
        tables.count_column("Values imputed", gaps.values()),
        tables.number_column("Share of people", shares, numbers.percent),
    )
    note = "These counts and shares are unweighted." if model.sample.survey else ""
    return Table(title="What was imputed", columns=columns, note=note)


class ImputedValues(ModelTopic):
    kind: ClassVar[str] = "imputed_values"
    needs_rows: ClassVar[bool] = True
    column: str

    def analyse(self, bench: Workbench) -> tuple[FittedModel, pd.DataFrame]:
        model = bench.model(self.spec)
        return model, observed_and_imputed(model, self.column)

    def describe(self, found: tuple[FittedModel, pd.DataFrame], data: Dataset) -> Finding:
        model, counts = found
        imputed = require_imputed(model, self.column)
        gaps, name = imputed.people_lacking(self.column), phrases.labels(model, [self.column])
        series = {"Observed": policy.rounded(counts.observed), "Imputed": counts.imputed}
        shares = pd.concat(
            pd.DataFrame({"level": counts.level, "series": label, "share": part / part.sum()})
            for label, part in series.items()
        )
        title = f"Observed and imputed values of {name}"
        caption = f"{title}, unweighted" if model.sample.survey else title
        bars = share_bars(caption, shares, phrases.axis_title(data, self.column))
        drawn = [bars.resting_on(counts.observed)]
        traces = imputed.traces[imputed.traces.column == self.column]
        sentence = (
            f"{capitalised(name)} was imputed for {numbers.counted(gaps, 'person', 'people')}. "
            "Imputed values may differ from observed ones where those people differ in other ways, "
            "but should be plausible."
        )
        if traces.iteration.max() > 1:
            levels, _ = imputed_levels(model, self.column)
            y_title = f"Share imputed as {levels[-1]}" if levels else "Mean of the imputed values"
            drawn.append(trace_plot(traces, y_title).resting_on())
        else:
            sentence += " With one iteration there is no convergence to check."
        return Finding(
            title=title,
            rests_on=(gaps,),
            sentence=sentence,
            charts=tuple(drawn),
            method="The imputed shares are over all the imputations. A number is cut into bands "
            "that hold about equal shares of the observed values. If the lines drift, use more "
            "iterations. One incomplete column needs only one.",
        )


class ImputationSensitivity(ModelTopic):
    """How far one column's missing values must be from those imputed to change the conclusion."""

    kind: ClassVar[str] = "tipping_point"
    needs_rows: ClassVar[bool] = True
    column: str
    contrast: int = -1

    def analyse(self, bench: Workbench) -> tuple[FittedModel, Contrast, TippingPoint]:
        model, asked = bench.model(self.spec), (self.column, self.contrast)
        result = bench.cached(("tipping", self.spec, asked), lambda: tipping_point(model, *asked))
        if len(result.shifts) < 2:
            raise InputError("These data give no interval to follow.", code="unsupported")
        return model, contrast_at(model, self.contrast), result

    def describe(self, found: tuple[FittedModel, Contrast, TippingPoint], data: Dataset) -> Finding:
        model, contrast, result = found
        measure, rows = measure_with_units(model), units_of(model).scaled(result.shifts)
        x_title = with_detail("Added to each imputed value", data.unit(self.column))
        if result.level is not None:
            rows["shift"] *= 100
            x_title = f"% of imputed values moved to {result.other} (−) or {result.level} (+)"
        title = f"{capitalised(measure.name)}, {contrast.label}, as the imputed values shift"
        curve, y_title = rows.assign(x=rows["shift"], series=""), capitalised(measure.name)
        columns = (
            tables.number_column(x_title, rows["shift"], numbers.brief),
            tables.effect_column(measure.symbol, rows, self.spec.confidence, measure),
        )
        gaps = require_imputed(model, self.column).people_lacking(self.column)
        return Finding(
            title=f"Sensitivity to the missing values of {phrases.labels(model, [self.column])}",
            rests_on=(*model.counts, gaps),
            sentence=_tipping_sentence(model, contrast, result),
            charts=(band_plot(title, curve, x_title, y_title, measure),),
            tables=(Table(title=title, columns=columns),),
            method="One column's imputed values were shifted, and the model pooled again (a delta "
            "adjustment). A number moves by up to two standard deviations, but one that is never "
            "negative not below its lowest value. Unless the column is the exposure, only the "
            "exposed are shifted, since a shift in everyone would mostly cancel.",
        )


def _tipping_sentence(model: FittedModel, contrast: Contrast, result: TippingPoint) -> str:
    values = f"the missing values of {phrases.labels(model, [result.column])}"
    if result.among_exposed:
        exposure = model.spec.predictors[0]
        group = f"those above the median of {phrases.labels(model, [exposure])}"
        if isinstance(contrast.value, str):
            group = phrases.group_name(model.data, exposure, contrast.value)
        values += f" for {group}"

    def shifted(amount: float) -> str:
        if result.level is not None:
            level = quoted(str(result.level if amount > 0 else result.other))
            return f"{level} in {abs(amount):.0%} of cases, and as imputed in the rest"
        size = f"{numbers.number(abs(amount), 2)} {model.data.unit(result.column)}".strip()
        return f"{size} {'higher' if amount > 0 else 'lower'} than imputed"

    shifts, conclusion = result.shifts["shift"], with_detail("The conclusion", contrast.within)
    is_clear = conclusion_of(model.measure, result.shifts.iloc[shifts.abs().argmin()]).is_clear
    if result.tipping_shift is not None:
        change = "no longer be" if is_clear else "become"
        return (
            f"{conclusion} would change if {values} were {shifted(result.tipping_shift)}. The "
            f"difference would then {change} clear. Judge whether that is plausible."
        )
    state = "always clear" if is_clear else "never clear"
    return (
        f"{conclusion} holds for every shift that was tried in {values}. The difference is {state}."
    )
