"""The finding in everyday words and in one measure, and how far chance or the model could move it.

Whether a difference is clear always comes from the exact data, whatever figures stand beside it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from epidash.analyses.effect.findings.answer import Answer, needs_words, standardised, worded_of
from epidash.analyses.effect.findings.in_words import Worded, group_figures
from epidash.analyses.effect.findings.predictions import PredictedProbabilities
from epidash.analyses.effect.headline import headline_row
from epidash.core.wording import listed
from epidash.models.measures import TIME_RATIO
from epidash.models.postestimation.standardise import (
    Standardised,
    average_outcomes,
    why_not_absolute,
    why_not_standardised,
)
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import numbers, phrases, policy
from epidash.present.conclusion import Conclusion, conclusion_of
from epidash.present.effect_charts import effect_format
from epidash.present.publication import publish
from epidash.present.rounded_table import is_table, rounded_table
from epidash.present.text import capitalised
from epidash.present.units import units_of
from epidash.present.workbench import Workbench
from epidash.report.document import Block, KeyFigures, Paragraph, Pictures, chart_height
from epidash.report.sections.absolute import (
    MOST_BARS,
    PlainScale,
    bars,
    group_names,
    icon_array,
    plain_scale,
)
from epidash.report.sections.everyday_words import (
    claim_of,
    compared_groups,
    interval_name,
    on_chance,
    quantity_word,
)
from epidash.report.sections.other_models import other_models
from epidash.report.sections.outcome_levels import widest_gap_words

_TALLEST_CHART = 340
_MOST_DOTS = 1_000


class Headline(NamedTuple):
    text: str
    blocks: tuple[Block, ...] = ()
    chance: str = ""
    other_models: Callable[[], str] = str
    """Left until it is asked for, since it takes many refits."""


def headline(bench: Workbench, spec: ModelSpec, period: str) -> Headline:
    model = bench.model(spec)
    if spec.exposure is None:
        predictors = phrases.labels(model, model.design.variables) or "no predictors"
        text = (
            f"This model describes {phrases.outcome_phrase(model)} from {predictors}. It does not "
            "estimate the effect of any one of them."
        )
        return Headline(text, _own_chart(bench, spec))
    exact = worded_of(bench, spec)
    if (lead := exact.lead) is None:
        return Headline("These data cannot answer the question. “How sure we are” says why.")
    has_no_figure = math.isnan(exact.effects.estimate[lead.Index])
    if has_no_figure or (needs_words(bench, spec) and lead.in_words):
        return _in_parts(bench, spec) if lead.within else _in_words(exact, lead)
    # The figures of a crude table come from its rounded counts.
    table = rounded_table(bench, spec) if policy.in_force() and is_table(model) else None
    shown = (bench, spec) if table is None else (table.bench, table.spec)
    if not why_not_standardised(model) and (found := _absolute(exact, lead, *shown, period)):
        return found
    has_shares = model.family.outcome == "nominal" and not why_not_absolute(model)
    has_shares &= not (needs_words(bench, spec) or spec.modifiers(spec.exposure))
    if has_shares and (words := widest_gap_words(model, shown[0].model(shown[1]), lead)):
        return Headline(words[0], _own_chart(bench, spec), words[1])
    return _in_parts(bench, spec) if lead.within else _relative(exact, lead, *shown)


def _absolute(
    exact: Worded, lead: Any, bench: Workbench, spec: ModelSpec, period: str
) -> Headline | None:
    """`bench` and `spec` give the figures that may be shown."""
    model, result = exact.model, standardised(bench, spec)
    is_aligned = len(result.differences) == len(exact.effects) and not lead.within
    rows = result.differences.iloc[[lead.Index]] if is_aligned else result.differences
    if (gap := headline_row(model, rows)) is None:
        return None
    in_gap = conclusion_of(result.difference, gap)
    conclusion = in_gap if lead.within else exact.conclusion(lead)
    if conclusion.measure.quantity in ("hazard", "time"):
        conclusion = in_gap._replace(is_clear=conclusion.is_clear)
    groups = result.outcomes.assign(group=group_names(model, result))
    group, base = groups.iloc[gap.Index + 1], groups.iloc[0]
    scale = plain_scale(model, result, [group.estimate, base.estimate], period, conclusion.is_clear)
    claim = claim_of(model, conclusion, group.group, base.group)
    text = f"{claim}: {scale.pair(group.estimate, base.estimate)}."
    chance = on_chance(conclusion, not math.isnan(gap.conf_low))
    if in_gap.is_clear != conclusion.is_clear:
        chance += " The result is borderline."
    elif not math.isnan(gap.conf_low):
        limits = scale.gaps(gap.conf_low, gap.conf_high)
        chance += f" The true gap could be anything from {limits} ({interval_name(model)})."
    settings = [{spec.predictors[0]: row.value} for row in (group, base)]

    def gap_in(other: FittedModel) -> float:
        first, second = average_outcomes(other, settings, result.horizon).values
        return float(first - second)

    def spread(low: float, high: float) -> str:
        is_same = scale.gaps(low, high) == scale.gaps(gap.estimate, gap.estimate)
        return "" if is_same else f"the gap at {scale.gaps(low, high)}"

    others = partial(_other_models, model, conclusion, gap_in, spread, is_standardised=True)
    shown = groups.iloc[[gap.Index + 1, 0]] if needs_words(bench, spec) else groups
    return Headline(
        text, _pictures(model, result, shown.dropna(subset="estimate"), scale), chance, others
    )


def _pictures(
    model: FittedModel, result: Standardised, groups: Any, scale: PlainScale
) -> tuple[Block, ...]:
    outcome, quantity = phrases.outcome_phrase(model), result.difference.quantity
    notes = []
    if scale.is_risk and scale.factor <= _MOST_DOTS and len(groups) == 2:
        rows = groups.sort_index(ascending=False).itertuples()
        drawn = tuple(icon_array(row, outcome, scale) for row in rows)
        notes.append(f"Each dot is one person, and a dark dot marks {outcome}{scale.period}.")
    else:
        what = f"average {outcome}" if quantity.endswith("mean") else outcome
        drawn = (bars(groups.head(MOST_BARS), capitalised(what), scale),)
        if len(groups) > MOST_BARS:
            notes.append(f"The first {MOST_BARS} of {len(groups)} groups are drawn.")
    if alike := phrases.adjusted_for(model):
        notes.append(f"The figures are for groups that are alike in {listed(alike, 15)}.")
    return (
        Pictures(charts=drawn),
        *([Paragraph(text=" ".join(notes), style="note")] if notes else []),
    )


def _relative(exact: Worded, lead: Any, bench: Workbench, spec: ModelSpec) -> Headline:
    """Where the design gives no absolute figures."""
    model, conclusion, units = exact.model, exact.conclusion(lead), units_of(exact.model)
    measure, row = model.measure, units.scaled(bench.model(spec).exposure_effects).loc[lead.Index]
    write = effect_format(measure, row.estimate, row.conf_low, row.conf_high)
    step = f" {lead.comparison}" if lead.comparison.startswith("per ") else ""
    size = f"the difference was {write(row.estimate)}{units.suffix}"
    if measure.is_ratio:
        verb = "were" if measure.quantity == "odds" else "was"
        high = "long" if measure == TIME_RATIO else "high"
        size = f"the {quantity_word(model, measure)} {verb} {write(row.estimate)} times as {high}"
    text = f"{claim_of(model, conclusion, *compared_groups(model, lead))}: {size}{step}."
    chance = on_chance(conclusion, not math.isnan(row.conf_low))
    if not math.isnan(row.conf_low):
        limits = numbers.span(row.conf_low, row.conf_high, write) + units.suffix
        chance += f" The true figure could be anything from {limits} ({interval_name(model)})."

    def spread(low: float, high: float) -> str:
        ends = dict.fromkeys(write(value * units.factor) for value in (low, high))
        return f"the figure at {' to '.join(ends)}{units.suffix}"

    others = partial(_other_models, model, conclusion, _own_estimate(lead), spread)
    blocks = _own_chart(bench, spec)
    if (reason := why_not_standardised(model)) and (
        why_not_absolute(model) or not model.sample.levels
    ):
        why = reason if spec.design else "The study design was not stated."
        blocks += (Paragraph(text=f"No absolute risk is given. {why}", style="note"),)
    return Headline(text, blocks, chance, others)


def _in_words(exact: Worded, lead: Any) -> Headline:
    """Where a small or empty cell leaves no figure that may be given."""
    model, conclusion = exact.model, exact.conclusion(lead)
    text = claim_of(model, conclusion, *compared_groups(model, lead))
    if conclusion.bound is not None:
        verb = "were" if exact.measure.quantity == "odds" else "was"
        step = f" {lead.comparison}" if lead.comparison.startswith("per ") else ""
        subject = f"the {quantity_word(model, exact.measure)} {verb} "
        text += f": {'' if model.family.outcome == 'count' else subject}{conclusion.size}{step}"
    chance = on_chance(conclusion, not math.isnan(lead.conf_low))
    if conclusion.bound is not None:
        chance += f" “At least” is the cautious end of the {interval_name(model)}, rounded."
    if policy.any_small(model.counts):
        chance += " Some counts are small, so the size is imprecise and is given only in words."
    blocks: tuple[Block, ...] = ()
    if figures := group_figures(exact, lead):
        note = f"The counts are of {phrases.outcome_phrase(model)}, with nothing adjusted for."
        blocks = (KeyFigures(figures=figures), Paragraph(text=note, style="note"))
    others = partial(_other_models, model, conclusion, _own_estimate(lead), None)
    return Headline(f"{text}.", blocks, chance, others)


def _in_parts(bench: Workbench, spec: ModelSpec) -> Headline:
    """An effect for each group, period or level of the outcome has no one figure to lead with."""
    answer, model = Answer(spec=spec).answer(bench), bench.model(spec)
    if not needs_words(bench, spec):
        return Headline(answer.sentence, _own_chart(bench, spec))
    shown = publish(Answer(spec=spec), bench).finding
    verdicts = shown.tables[-1:] if shown else ()
    if why_not_standardised(model):
        return Headline(answer.sentence, verdicts)
    result = standardised(bench, spec)
    if (gap := headline_row(model, result.differences)) is None:
        return Headline(answer.sentence, verdicts)
    overall, names = conclusion_of(result.difference, gap), group_names(model, result)
    claim = claim_of(model, overall, names[gap.Index + 1], names[0])
    chance = on_chance(overall, not math.isnan(gap.conf_low))
    return Headline(f"{claim}, taking everyone together.", verdicts, chance)


def _own_chart(bench: Workbench, spec: ModelSpec) -> tuple[Block, ...]:
    model = bench.model(spec)
    has_shares = model.sample.levels and not why_not_absolute(model)
    finding = publish((PredictedProbabilities if has_shares else Answer)(spec=spec), bench).finding
    if finding is None:
        return ()
    charts = [chart for chart in finding.charts[:1] if chart_height(chart) <= _TALLEST_CHART]
    return tuple(Pictures(charts=(chart,)) for chart in charts)


def _own_estimate(lead: Any) -> Callable[[FittedModel], float]:
    return lambda other: float(other.exposure_effects.estimate[lead.Index])


def _other_models(
    model: FittedModel,
    conclusion: Conclusion,
    estimate: Callable[[FittedModel], float],
    spread: Callable[[float, float], str] | None,
    is_standardised: bool = False,
) -> str:
    """`spread` words the lowest and highest estimate. Without it, only directions are given."""
    if not model.spec.covariates:
        return "No other factor was allowed for, so a fuller model could move the answer."
    found = other_models(model, estimate, is_standardised)
    if not found.estimates:
        return "No other model was tried, and one with other factors could move the answer."
    start = f"Other reasonable models ({', or '.join(found.changes)})"
    low, high = min(found.estimates), max(found.estimates)
    null = 0 if is_standardised else model.measure.null
    agree = low > null if conclusion.direction > 0 else high < null
    if spread is None:
        return f"{start} {'all' if agree else 'do not all'} point the same way."
    if not (moved := spread(low, high)):
        return f"{start} give much the same answer."
    warning = "" if agree or not conclusion.is_clear else " Not all of them point the same way."
    return f"{start} put {moved}.{warning}"
