"""The answer to the question: the exposure's effect, crude and adjusted, relative and absolute."""

from typing import ClassVar

import pandas as pd

from epidash.models.cells import count_cells
from epidash.models.crude import Crude, crude_effects
from epidash.models.curves import dose_response, survival_curves
from epidash.models.effects import baseline_value, value_text
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.models.standardise import Standardised, standardise, why_not_standardised
from epidash.models.variables import Category
from epidash.present import numbers, phrases, tables
from epidash.present.charts import Chart
from epidash.present.effect_charts import band_plot, effect_format, forest_plot
from epidash.present.finding import Figure, Finding, ModelTopic
from epidash.present.methods import model_method, standardisation_method
from epidash.present.sentences import answer_sentence, leading_row
from epidash.present.tables import Table
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench


class Answer(ModelTopic):
    """The sentence, the key figures and the forest plot."""

    kind: ClassVar[str] = "answer"

    def compute(self, bench: Workbench) -> Finding:
        model = bench.model(self.spec)
        absolute = None if why_not_standardised(model) else standardised(bench, self.spec)
        notices = model.notices
        if self.spec.exposure is None:
            rows = labelled(model, model.effects)
        else:
            rows = labelled(model, model.exposure_effects)
            crude = crude_of(bench, self.spec)
            notices += crude.notices
            if _is_adjusted(model):
                both = [
                    rows.assign(series="Adjusted"),
                    labelled(model, crude.effects).assign(series="Crude"),
                ]
                rows = pd.concat(both).sort_index(kind="stable").reset_index(drop=True)
            elif rows.conf_low.isna().any():
                rows = labelled(model, crude.effects)
        title = f"{capitalised(model.measure.name)} of {phrases.outcome_phrase(model)}"
        return Finding(
            title=phrases.question_phrase(model.data, self.spec),
            counts=model.counts,
            sentence=answer_sentence(model, absolute),
            figures=_key_figures(model, absolute),
            charts=(forest_plot(title, rows, model.measure),) if len(rows) else (),
            notices=notices,
            method=model_method(model),
        )


class Estimates(ModelTopic):
    """Crude beside adjusted, with the covariates set apart."""

    kind: ClassVar[str] = "estimates"

    def compute(self, bench: Workbench) -> Finding:
        model, found = bench.model(self.spec), []
        if self.spec.exposure is not None:
            found.append(_exposure_table(model, crude_of(bench, self.spec)))
        others = model.effects[model.effects.variable != self.spec.exposure]
        if len(others):
            columns = (
                tables.text_column("Comparison", labelled(model, others).label),
                tables.interval_column(model.measure.symbol, others, self.spec.confidence),
                tables.p_column(others.p_value),
            )
            note = (
                "These are not adjusted for their own confounders, so do not read them as effects."
            )
            title = "Predictors" if self.spec.exposure is None else "Covariates"
            found.append(Table(title=title, columns=columns, note=note))
        return Finding(title="Estimates", counts=model.counts, tables=tuple(found))


class AbsoluteFigures(ModelTopic):
    """Standardised risks, rates or means, and for survival the adjusted curves."""

    kind: ClassVar[str] = "absolute_figures"
    horizon: float | None = None

    def compute(self, bench: Workbench) -> Finding:
        model, result = bench.model(self.spec), standardised(bench, self.spec, self.horizon)
        scale, confidence = phrases.absolute_scale(model, result), self.spec.confidence

        def with_reference(name: str, rows: pd.DataFrame, write: numbers.Format) -> tables.Column:
            padded = rows.reindex(range(-1, len(rows)))
            return tables.interval_column(name, padded, confidence, write).overwritten(
                {0: "reference"}
            )

        def scaled(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[["estimate", "conf_low", "conf_high"]] * scale.factor

        name = f"{capitalised(scale.quantity)},{' ' * (scale.suffix == '%')}{scale.suffix}".rstrip(
            ","
        )
        difference = f"Difference,{scale.difference_suffix}".rstrip(",")
        columns = [
            tables.text_column(model.data.label(self.spec.predictors[0]), result.outcomes.level),
            tables.interval_column(name, scaled(result.outcomes), confidence),
            with_reference(difference, scaled(result.differences), numbers.number),
        ]
        if result.ratio is not None and result.ratios is not None:
            columns.append(
                with_reference(capitalised(result.ratio.name), result.ratios, numbers.number)
            )
        title = f"Standardised {scale.quantity} of {phrases.outcome_phrase(model)}{scale.period}"
        note = "What the model expects if everyone had that exposure and kept their other values."
        curves: tuple[Chart, ...] = ()
        if result.horizon is not None:
            points = bench.cached(("survival curves", self.spec), lambda: survival_curves(model))
            curves = (
                band_plot(
                    "Adjusted survival curves",
                    points.rename(columns={"time": "x", "level": "series"}),
                    phrases.axis_title(model.data, self.spec.roles["time"]),
                    "Still free of the event",
                    steps=True,
                    y_format="~%",
                ),
            )
        return Finding(
            title=title,
            counts=model.counts,
            charts=curves,
            tables=(Table(title=title, columns=tuple(columns), note=note),),
            method=standardisation_method(model),
        )


class DoseResponse(ModelTopic):
    kind: ClassVar[str] = "dose_response"
    column: str

    def compute(self, bench: Workbench) -> Finding:
        model = bench.model(self.spec)
        curve = dose_response(model, self.column).rename(columns={"value": "x", "within": "series"})
        baseline = value_text(model.data, self.column, baseline_value(model, self.column))
        title = f"{model.data.label(self.column)}: {model.measure.name} against {baseline}"
        x_title, y_title = (
            phrases.axis_title(model.data, self.column),
            capitalised(model.measure.name),
        )
        drawn = band_plot(title, curve.head(4_000), x_title, y_title, model.measure)
        method = "The curve covers the middle 98% of values. " + model_method(model)
        return Finding(title=title, counts=model.counts, charts=(drawn,), method=method)


def standardised(bench: Workbench, spec: ModelSpec, horizon: float | None = None) -> Standardised:
    return bench.cached(
        ("standardised", spec, horizon), lambda: standardise(bench.model(spec), horizon)
    )


def crude_of(bench: Workbench, spec: ModelSpec) -> Crude:
    return bench.cached(("crude", spec), lambda: crude_effects(bench.model(spec)))


def labelled(model: FittedModel, effects: pd.DataFrame) -> pd.DataFrame:
    """Adds `label`, such as "Age, per 10 years"."""
    parts = zip(effects.variable, effects.comparison, effects.within, strict=True)
    return effects.assign(
        label=[
            f"{model.data.label(column)}{', ' if text.startswith('per ') else ': '}{text}"
            + f" ({within})" * bool(within)
            for column, text, within in parts
        ]
    )


def _is_adjusted(model: FittedModel) -> bool:
    exposure = model.spec.predictors[0]
    return bool(model.design.variables.keys() - {exposure, *model.spec.modifiers(exposure)})


def _key_figures(model: FittedModel, absolute: Standardised | None) -> tuple[Figure, ...]:
    label, figures = numbers.confidence_label(model.spec.confidence), []
    lead = leading_row(model.exposure_effects)
    if lead is not None and not lead.within:
        write = effect_format(model.measure, lead.estimate, lead.conf_low, lead.conf_high)
        name = f"{'Adjusted' if phrases.adjusted_for(model) else 'Crude'} {model.measure.name}"
        if len(model.exposure_effects) > 1 or lead.comparison.startswith("per "):
            name += f", {lead.comparison}"
        detail = f"{label} {numbers.span(lead.conf_low, lead.conf_high, write)}"
        figures.append(Figure(label=name, value=write(lead.estimate), detail=detail))
    gap = None if absolute is None else leading_row(absolute.differences)
    if absolute is not None and gap is not None and not (model.family.least_squares and figures):
        scale = phrases.absolute_scale(model, absolute)
        name = capitalised(absolute.difference.name) + scale.period
        if not isinstance(model.design.variables[model.spec.predictors[0]], Category):
            name += f", {gap.comparison}"
        detail = f"{label} {numbers.span(gap.conf_low, gap.conf_high, scale.brief)}"
        value = scale.brief(gap.estimate)
        figures.append(
            Figure(label=name, value=value, unit=scale.difference_suffix.strip(), detail=detail)
        )
    events = "" if model.n_events is None else numbers.counted(model.n_events, "event")
    who = "Rows" if model.family.outcome == "count" else "People"
    return (
        *figures,
        Figure(label=f"{who} in the model", value=numbers.count(model.n_used), detail=events),
    )


def _exposure_table(model: FittedModel, crude: Crude) -> Table:
    exposure, symbol, confidence = (
        model.spec.predictors[0],
        model.measure.symbol,
        model.spec.confidence,
    )
    variable, adjusted, unadjusted = (
        model.design.variables[exposure],
        model.exposure_effects,
        crude.effects,
    )
    heading, references = model.data.label(exposure), {}
    if isinstance(variable, Category) and not adjusted.within.any():
        levels = [variable.reference, *variable.others]
        cells = count_cells(model.sample, [exposure]).set_axis(list(variable.levels)).loc[levels]
        columns = [tables.text_column(heading, levels)]
        if model.family.outcome != "count" or model.spec.time is None:
            who = "Rows" if model.family.outcome == "count" else "People"
            columns.append(tables.count_column(who, cells.people))
        if model.family.outcome != "continuous":
            columns.append(tables.count_column("Events", cells.events))
        if model.spec.time is not None:
            columns.append(tables.number_column("Person-time", cells.person_time))
        adjusted, unadjusted = (t.reindex(range(-1, len(t))) for t in (adjusted, unadjusted))
        references = {0: f"{model.measure.null:g} (reference)"}
    else:
        columns = [tables.text_column("Comparison", labelled(model, adjusted).label)]
    shown = (
        {"Crude": unadjusted, "Adjusted": adjusted}
        if _is_adjusted(model)
        else {"Crude": unadjusted}
    )
    columns += [
        tables.interval_column(f"{name} {symbol}", rows, confidence).overwritten(references)
        for name, rows in shown.items()
    ]
    columns.append(tables.p_column(adjusted.p_value).overwritten(dict.fromkeys(references, "")))
    note = f"{symbol}: {model.measure.name}. p is the Wald test of the last column of estimates."
    if _is_adjusted(model):
        note += " Crude and adjusted figures use the same rows."
    if model.spec.strata is not None:
        note += " The crude figure keeps the strata."
    return Table(
        title=f"{heading} and {phrases.outcome_phrase(model)}", columns=tuple(columns), note=note
    )
