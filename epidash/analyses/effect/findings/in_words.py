"""The answer for publication where the model's own figures would give a count away.

The groups' counts are rounded. A comparison that rests on a small one is given in words, which
come from the exact data.
"""

import math
from typing import Any, NamedTuple

import pandas as pd

from epidash.analyses.effect.headline import headline_row
from epidash.analyses.effect.methods import model_method
from epidash.analyses.effect.wording import leads_with_other_ratio
from epidash.models.design.variables import Category
from epidash.models.measures import Measure
from epidash.models.postestimation.crude import Crude
from epidash.models.postestimation.effects import comparisons
from epidash.models.postestimation.recorded import imputed_among, recorded_cells
from epidash.models.postestimation.standardise import Standardised
from epidash.models.result import FittedModel
from epidash.models.sample.cells import (
    count_cells,
    counts_behind,
    is_categorical,
    is_rate_table,
    with_two_values_as_levels,
)
from epidash.present import numbers, phrases, policy, tables
from epidash.present.conclusion import Conclusion, conclusion_of
from epidash.present.effect_charts import rows_format
from epidash.present.finding import Figure, Finding
from epidash.present.narrowing import may_show_counts
from epidash.present.rounded_table import is_table
from epidash.present.setting_words import closing_sentence, counts_note
from epidash.present.tables import Table
from epidash.present.text import capitalised, with_detail
from epidash.present.units import measure_with_units, units_of


class Worded(NamedTuple):
    model: FittedModel
    measure: Measure
    """The one that the exact answer leads with."""
    effects: pd.DataFrame
    """The exposure's, with `level`, `base` and `in_words`."""
    cells: pd.DataFrame | None
    """People, events and person-time by level, for the groups whose counts may be shown."""

    @property
    def lead(self) -> Any | None:
        """The headline among the comparisons that have figures, or else among them all."""
        known = self.effects.assign(estimate=self.effects.estimate.fillna(self.effects.conf_low))
        rows = (known[~known.in_words], known)
        return next(filter(None, (headline_row(self.model, part) for part in rows)), None)

    def conclusion(self, row: Any) -> Conclusion:
        return conclusion_of(self.measure, self.effects.loc[row.Index])


def worded(model: FittedModel, crude: Crude, absolute: Standardised | None) -> Worded:
    exposure, sample = model.spec.predictors[0], with_two_values_as_levels(model.sample)
    # With an empty cell, only the crude table has limits.
    effects = model.exposure_effects if model.spec.covariates else crude.effects
    measure = model.measure
    if absolute and absolute.ratio and leads_with_other_ratio(model, absolute):
        measure, effects = absolute.ratio, pd.DataFrame(absolute.ratios).assign(within="")
    compared = {each.text: each for each in comparisons(model, exposure)}
    cells, levels = None, {}
    if is_categorical(sample, [exposure]):
        cells = recorded_cells(model, [exposure], sample)
        cells.index = [level for (level,) in cells.levels]
        is_category = isinstance(model.design.variables[exposure], Category)
        levels = {
            text: (each.value, each.baseline) if is_category else tuple(cells.index[::-1])
            for text, each in compared.items()
        }

    def is_hidden(text: str) -> bool:
        if not policy.in_force():
            return False
        if is_table(model) or text not in levels or len(levels) == 1:
            return True
        pair = sample.take(pd.Categorical(sample.predictors[exposure]).isin(levels[text]))
        if is_rate_table(sample, model.spec):
            return policy.any_small(count_cells(pair, [exposure]).events)
        return policy.any_small(counts_behind(pair, model.spec, exposure))

    pairs = [levels.get(text, (None, None)) for text in effects.comparison]
    effects = units_of(model).scaled(effects)
    effects[["level", "base"]] = pd.DataFrame(pairs, effects.index, dtype=object)
    hidden = {text: is_hidden(text) for text in compared}
    if cells is not None and model.n_events is not None and levels:
        compared_with, bases = zip(*levels.values(), strict=True)
        groups, are_people = cells.loc[[*compared_with, bases[0]]], model.family.outcome != "count"
        if not may_show_counts(groups, measure, model.spec.confidence, are_people):
            cells = cells.head(0)
    return Worded(model, measure, effects.assign(in_words=effects.comparison.map(hidden)), cells)


def answer_in_words(found: Worded) -> Finding:
    model, lead = found.model, found.lead
    shown = [_groups_table(found), _comparisons_table(found)]
    return Finding(
        title=phrases.question_phrase(model.data, model.spec),
        rests_on=(),
        sentence=_sentence(found) + closing_sentence(model, has_notices=True),
        figures=() if lead is None else group_figures(found, lead),
        tables=tuple(table for table in shown if table is not None),
        notices=model.notices,
        method=model_method(model),
    )


def group_figures(found: Worded, lead: Any) -> tuple[Figure, ...]:
    """What happened in the two groups, with nothing adjusted for."""
    model, cells = found.model, found.cells
    if cells is None or model.n_events is None or lead.within:
        return ()
    if not {lead.level, lead.base} <= set(cells.index):
        return ()
    figures, detail = [], "unweighted" if model.sample.survey else ""
    if imputed_among(model, model.spec.predictors[:1]):
        detail = ", ".join(filter(None, [detail, "recorded values only"]))
    for level in (lead.level, lead.base):
        events, people = cells.events[level], cells.people[level]
        name = capitalised(phrases.group_name(model.data, model.spec.predictors[0], level))
        value, unit = numbers.part(events, people), f"of {numbers.count(people)}"
        if model.family.outcome == "count":
            value, unit = numbers.count(events), "events"
        elif policy.is_small(people):
            value, unit = numbers.count(people), "people in all"
        figures.append(Figure(label=name, value=value, unit=unit, detail=detail))
    return tuple(figures)


def _sentence(found: Worded) -> str:
    model, lead, measure = found.model, found.lead, found.measure
    exposure, outcome = model.spec.predictors[0], phrases.outcome_phrase(model)
    label = phrases.labels(model, [exposure])
    if lead is None:
        return f"These data cannot give the {measure.name} of {outcome} for {label}."
    if lead.within:
        return (
            f"The model gives the link between {label} and {outcome} in parts, and some rest on "
            "small counts. The table says what each one shows."
        )
    conclusion = found.conclusion(lead)
    quantity = phrases.quantity_of(phrases.quantity_name(model, measure), outcome)
    start = f"{phrases.adjustment_phrase(model)}, the {quantity}"
    start += " were" if measure.quantity == "odds" else " was"
    size, link, figures = conclusion.size, conclusion.link, ""
    if not lead.in_words:
        unit = units_of(model).suffix
        size, link = conclusion.word, "than"
        figures = f" ({phrases.estimate_phrase(measure, lead, model.spec.confidence, unit=unit)})"
    caveat = phrases.uncertainty_phrase(measure, lead.conf_low, lead.conf_high)
    if lead.level is None:
        return f"{start} {size} at higher {label} ({lead.comparison}).{caveat}"
    group, base = (phrases.group_name(model.data, exposure, v) for v in (lead.level, lead.base))
    return f"{start} {size} for {group} {link} for {base}{figures}.{caveat}"


def _groups_table(found: Worded) -> Table | None:
    model, cells = found.model, found.cells
    if cells is None or cells.empty:
        return None
    columns = [tables.text_column(model.data.label(model.spec.predictors[0]), cells.index)]
    if model.family.outcome == "count":
        columns.append(tables.count_column("Events", cells.events))
    else:
        columns.append(tables.count_column(phrases.row_name(model), cells.people))
        if model.n_events is not None:
            columns.append(tables.part_column("Events", cells.events, cells.people))
    note = counts_note(model, imputed_among(model, model.spec.predictors[:1])).strip()
    return Table(title="The groups", columns=tuple(columns), note=note)


def _comparisons_table(found: Worded) -> Table:
    model, rows = found.model, found.effects
    write = rows_format(found.measure, rows[~rows.in_words])

    def text(row: Any) -> str:
        if not row.in_words:
            return numbers.interval(row.estimate, row.conf_low, row.conf_high, write)
        return numbers.NOT_ESTIMABLE if math.isnan(row.conf_low) else str(found.conclusion(row))

    name = capitalised(
        (found.measure if found.measure.is_ratio else measure_with_units(model)).name
    )
    columns = (
        tables.text_column("Comparison", map(with_detail, rows.comparison, rows.within)),
        tables.text_column(name, map(text, rows.itertuples())),
    )
    note = (
        "Where figures would give a count away, words take their place. “At least” is the nearer "
        f"{100 * model.spec.confidence:g}% confidence limit, rounded towards no effect."
    )
    return Table(title=f"{name}: what the model shows", columns=columns, note=note)
