"""Stratified tables and Mantel-Haenszel estimates, beside the model's."""

import math
from typing import ClassVar

import numpy as np
import pandas as pd

from epidash.analyses.confounding import wording as words
from epidash.analyses.confounding.findings.adjustment import ContrastTopic
from epidash.analyses.confounding.stratified import Stratified, stratify, table_kind
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.datasets.dataset import Dataset
from epidash.models.measures import Measure
from epidash.models.postestimation.effects import setting_text
from epidash.models.postestimation.events import split_levels
from epidash.models.postestimation.exposure import (
    Contrast,
    conditional_effects,
    contrast_at,
    equation_labels,
)
from epidash.models.result import FittedModel
from epidash.present import numbers, phrases, policy, tables
from epidash.present.conclusion import conclusion_of
from epidash.present.effect_charts import effect_format, forest_plot
from epidash.present.finding import Finding
from epidash.present.phrases import estimate_phrase
from epidash.present.tables import Column, Table
from epidash.present.text import capitalised
from epidash.present.units import Units, units_of
from epidash.present.workbench import Workbench

_MOST_LISTED = 200
_MOST_DRAWN = 24
_METHODS = {
    "binary": "Mantel-Haenszel estimates, with the variances of Robins, Breslow and Greenland "
    "(odds ratio) and of Greenland and Robins (risks; Sato's for the difference when a group is "
    "small). Nothing is added to empty cells.",
    "continuous": "Stratum differences are weighted by their precision under a common variance.",
}
_RATE_METHOD = (
    "Mantel-Haenszel estimates on person-time, with Greenland and Robins' variances. They take "
    "the rate as constant within a stratum, which a survival model does not."
)
_Strata = tuple[FittedModel, Stratified, Measure, Contrast, pd.DataFrame | None]
"""Ends with the model's own estimate, where that is of the same thing."""


class Strata(ContrastTopic):
    """`measure` is the symbol of the one shown for each stratum; by default the model's own,
    except that odds give way to risks where the design allows them."""

    kind: ClassVar[str] = "strata"
    needs_rows: ClassVar[bool] = True
    by: tuple[str, ...] | None = None
    bins: int = 4
    measure: str | None = None

    def result(self, bench: Workbench) -> Stratified:
        return bench.cached(
            ("strata", self.replace(measure=None)),
            lambda: stratify(bench.model(self.spec), self.by, self.bins, self.contrast),
        )

    def shown_measure(self, bench: Workbench) -> Measure:
        offered, own = self.result(bench).measures, bench.model(self.spec).measure
        return max(
            offered,
            key=lambda each: (
                each.symbol == self.measure,
                each.quantity != "odds",
                each == own,
                each.is_ratio == own.is_ratio,
            ),
        )

    def analyse(self, bench: Workbench) -> _Strata:
        model, result = bench.model(self.spec), self.result(bench)
        measure, contrast = self.shown_measure(bench), contrast_at(model, self.contrast)
        is_comparable = not result.is_split and contrast.levels == contrast.group
        if measure == model.measure and is_comparable and len(model.design.variables) > 1:
            return model, result, measure, contrast, conditional_effects(model, [contrast])
        return model, result, measure, contrast, None

    def describe(self, found: _Strata, data: Dataset) -> Finding:
        model, result, measure, contrast, in_model = found
        units, place = units_of(model, measure), result.measures.index(measure)
        effects = result.effects[result.effects.measure == measure.symbol]
        prefix = f"{data.label(result.by[0])}: " if len(result.by) == 1 else ""
        rows = [
            result.crude.loc[[place]].assign(label="Crude"),
            result.pooled.loc[[place]].assign(label=_pooled_name(model)),
        ]
        if policy.in_force():
            del rows[0]  # The figures of one table, crude or in a stratum, give its counts back.
        elif len(effects) <= _MOST_DRAWN:
            rows.insert(0, effects.assign(label=prefix + effects.stratum))
        pooled, by = _pooled_table(model, result), phrases.labels(model, result.by)
        if in_model is not None:
            rows.append(in_model.assign(label="The model"))
            scaled = units.scaled(in_model).iloc[0]
            beside = estimate_phrase(measure, scaled, self.spec.confidence)
            note = f"{pooled.note} The model, with all its covariates, gives {beside}."
            pooled = pooled.model_copy(update={"note": note})
        drawn = units.scaled(pd.concat(rows, ignore_index=True))
        title = units.heading(f"{capitalised(measure.name)} by {by}")
        totals = result.strata.sum(numeric_only=True).to_frame().T
        each = _strata_table(model, result, units.scaled(effects), measure)
        return Finding(
            title=f"Stratified by {by}",
            rests_on=(*model.counts, *_counts(model, totals)),
            sentence=_sentence(model, result, place, units, _within(model, contrast)),
            charts=(forest_plot(title, drawn, measure),),
            tables=(pooled, each),
            notices=result.notices,
            method=_METHODS.get(table_kind(model), _RATE_METHOD)
            + " Numbers are cut into equally full bands, within which some confounding can remain."
            + (words.SPLIT_AT_MEDIAN if result.is_split else "")
            + words.levels_method(model, self.contrast),
        )


def _within(model: FittedModel, contrast: Contrast) -> str:
    """The event or period, where the model has several, and the group of any modifiers."""
    part = equation_labels(model)[contrast.equation]
    if model.family.outcome == "ordinal":
        part = f"{phrases.labels(model, [model.spec.outcome])} {split_levels(model, 0).name}"
    return ", ".join(filter(None, [part, setting_text(model.data, contrast.levels)]))


def _pooled_name(model: FittedModel) -> str:
    return "Weighted average" if model.family.outcome == "continuous" else "Mantel-Haenszel"


def _counts(model: FittedModel, strata: pd.DataFrame) -> list[float]:
    """Each group's people, and those with and without the event, in each of these rows."""
    kind, counts = table_kind(model), []
    for group in ("exposed", "unexposed"):
        people, events = strata[f"{group}_people"], strata[f"{group}_events"]
        if kind != "count":
            counts += list(people)
        if kind != "continuous":
            counts += list(events)
        if kind in ("binary", "survival"):
            counts += list(people - events)
    return counts


def _sentence(model: FittedModel, result: Stratified, place: int, units: Units, within: str) -> str:
    measure, test = result.measures[place], result.homogeneity[place]
    pooled, crude = (units.scaled(rows).iloc[place] for rows in (result.pooled, result.crude))
    by = phrases.labels(model, result.by)
    if math.isnan(pooled.estimate):
        return f"Every stratum of {by} has an empty cell, so there is no pooled {measure.name}."
    write = effect_format(measure, pooled.estimate, pooled.conf_low, pooled.conf_high)
    limits = numbers.limits(pooled.conf_low, pooled.conf_high, model.spec.confidence, write)
    subject = words.exposure_phrase(model, " vs ".join(result.groups), within)
    # The page's own crude figure keeps a model's strata, so this one goes by another name.
    unpooled = (
        f"{write(crude.estimate)} with no strata"
        if model.spec.strata
        else f"a crude {write(crude.estimate)}"
    )
    against = "" if policy.in_force() else f", against {unpooled}"
    sentence = (
        f"Pooled over the strata of {by}, the {measure.name} for {subject} is "
        f"{write(pooled.estimate)}{units.suffix} ({limits}){against}."
    )
    if math.isnan(pooled.conf_low):
        return sentence
    if test.p_value < 1 - model.spec.confidence:
        return f"{sentence} The strata disagree, so report them separately."
    return sentence + phrases.uncertainty_phrase(measure, pooled.conf_low, pooled.conf_high)


def _pooled_table(model: FittedModel, result: Stratified) -> Table:
    units = [units_of(model, measure) for measure in result.measures]
    factors, confidence = [each.factor for each in units], model.spec.confidence
    names = (u.heading(capitalised(m.name)) for u, m in zip(units, result.measures, strict=True))

    def column(name: str, rows: pd.DataFrame) -> Column:
        scaled = rows.drop(columns="measure").mul(factors, axis=0)
        limits = scaled[ESTIMATE_COLUMNS].to_numpy()
        texts = (
            numbers.interval(estimate, low, high, effect_format(measure, estimate, low, high))
            for measure, (estimate, low, high) in zip(result.measures, limits, strict=True)
        )
        return tables.interval_column(name, scaled, confidence).overwritten(dict(enumerate(texts)))

    tests = [
        "–" if math.isnan(t.p_value) else f"{t.method} {numbers.number(t.statistic)}, {t.df} df"
        for t in result.homogeneity
    ]
    columns = (
        tables.text_column("Measure", names),
        *([] if policy.in_force() else [column("Crude", result.crude)]),
        column(_pooled_name(model), result.pooled),
        tables.text_column("Homogeneity", tests),
        tables.p_column(test.p_value for test in result.homogeneity),
    )
    note = "p tests whether the strata share one value."
    if result.association and not any(math.isnan(test.p_value) for test in result.association):
        corrected, plain = (numbers.p_value(test.p_value) for test in result.association)
        note += (
            f" Cochran-Mantel-Haenszel test of association: p {corrected} with the continuity "
            f"correction, {plain} without."
        )
    return Table(title="Pooled over the strata", columns=columns, note=note)


def _strata_table(
    model: FittedModel, result: Stratified, effects: pd.DataFrame, measure: Measure
) -> Table:
    strata, kind = result.strata.head(_MOST_LISTED), table_kind(model)
    columns = [tables.text_column("; ".join(map(model.data.label, result.by)), strata.stratum)]
    for group, label in zip(("exposed", "unexposed"), result.groups, strict=True):
        people, events = strata[f"{group}_people"], strata[f"{group}_events"]
        if kind == "continuous":
            means = np.exp(events / people) if model.measure.is_ratio else events / people
            columns.append(tables.number_column(f"{label}: {model.measure.quantity}", means))
        elif kind == "count":
            columns.append(tables.count_column(f"{label}: events", events))
        else:
            columns.append(tables.part_column(f"{label}: events", events, people))
        if kind != "binary" and model.spec.time is not None:
            columns.append(tables.number_column(f"{label}: person-time", strata[f"{group}_size"]))
        else:
            who = "rows" if kind == "count" else "people"
            columns.append(tables.count_column(f"{label}: {who}", people))
    is_telling = policy.exposes_others(_counts(model, result.strata))
    if is_telling:
        del columns[1:]
    name, effects = units_of(model, measure).heading(measure.symbol), effects.head(_MOST_LISTED)
    if policy.in_force():
        words = (conclusion_of(measure, row) for row in effects.itertuples())
        columns.append(tables.text_column(capitalised(measure.name), words))
    else:
        columns.append(tables.effect_column(name, effects, model.spec.confidence, measure))
    sizes = strata[["exposed_people", "unexposed_people"]].to_numpy()
    behind = tuple(map(policy.fewest, sizes)) if kind in ("continuous", "survival") else ()
    note = "A stratum with an empty cell may have no estimate of its own, but it is still pooled."
    if is_telling:
        note += " The counts are left out, since together they could give a small one away."
    if len(result.strata) > _MOST_LISTED:
        note += f" The first {_MOST_LISTED} of {len(result.strata):,} strata are listed."
    return Table(title="Each stratum", columns=tuple(columns), note=note, rests_on=behind)
