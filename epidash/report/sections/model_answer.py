"""Page one of a briefing about the question: the finding, and then what qualifies it."""

from collections.abc import Iterator

from epidash.analyses.confounding.findings.adjustment import hidden_modifiers
from epidash.analyses.confounding.findings.propensity import PropensityWeights
from epidash.analyses.confounding.wording import is_next_to_one
from epidash.analyses.diagnostics.findings.checklist import open_problems
from epidash.analyses.effect.findings.answer import crude_of
from epidash.analyses.effect.findings.imputation import monte_carlo_notice
from epidash.analyses.effect.headline import headline_row
from epidash.analyses.effect.missing_values import imputations_needed
from epidash.analyses.interaction.findings.subgroups import MostAffected
from epidash.analyses.interaction.wording import widest_gap
from epidash.analyses.paper.findings.attributable import AttributableCases
from epidash.core.errors import InputError
from epidash.core.wording import listed
from epidash.models.postestimation.recorded import counts_spells_as_people, imputed_among
from epidash.models.question.compatibility import why_unsupported
from epidash.models.question.described import clusters_are_people
from epidash.models.result import FittedModel
from epidash.models.sample.cells import (
    count_cells,
    is_categorical,
    is_rate_table,
    with_two_values_as_levels,
)
from epidash.models.spec import Estimand, ModelSpec, StudyDesign
from epidash.present import numbers, phrases, policy
from epidash.present.conclusion import conclusion_of
from epidash.present.public_notices import publishable
from epidash.present.publication import publish
from epidash.present.setting_words import (
    competing_names,
    events_text,
    population_text,
    stands_for_population,
)
from epidash.present.text import capitalised
from epidash.present.workbench import Workbench
from epidash.report.briefing import Briefing
from epidash.report.document import Point
from epidash.report.sections.headline import headline
from epidash.report.sections.opening import Opening

_DESIGNS: dict[StudyDesign | None, str] = {
    "cohort": "A cohort study",
    "trial": "A randomised trial",
    "cross_sectional": "A cross-sectional survey",
    "case_control": "A case-control study",
    None: "A study",
}

_OTHER_EXPLANATIONS: dict[StudyDesign | None, str] = {
    "trial": "Treatment was assigned at random, so the groups should be alike in other ways. "
    "Drop-out, or knowing who got which treatment, could still bias the result.",
    "cross_sectional": "Everything was measured at one time, so the survey cannot say which came "
    "first. Factors that were not measured could also explain a link.",
    "case_control": "A link need not be a cause. The choice of controls, differences in recall or "
    "factors that were not measured could explain it.",
}

_OBSERVED = (
    "A link need not be a cause. Factors that were not measured, errors in measurement or who "
    "took part could explain it."
)


_RESEMBLING: dict[Estimand, str] = {
    "ate": "everyone in the study",
    "att": "the exposed group, so the figures are for people like them",
    "overlap": "those who could well have been in either, so the figures are for such people",
}


def early_headline(bench: Workbench, spec: ModelSpec, briefing: Briefing) -> str:
    """Without the checks that take most of page one's time. Empty once they are done."""
    return "" if bench.has(_key(spec, briefing)) else headline(bench, spec, briefing.period).text


def _key(spec: ModelSpec, briefing: Briefing) -> tuple[object, ...]:
    return "page one", spec, briefing.period, policy.style()


def question_page(bench: Workbench, spec: ModelSpec, briefing: Briefing) -> Opening:
    style = policy.style()

    def drafted() -> Opening:
        with policy.writing(style):
            lead = headline(bench, spec, briefing.period)
            explanations = _OTHER_EXPLANATIONS.get(spec.design, _OBSERVED)
            certainty = (lead.chance, lead.other_models(), explanations)
            lines = tuple(filter(None, [*certainty, *_caveats(bench, spec)]))
            points = (Point(label="How sure we are", lines=lines), *_points(bench, spec))
            return Opening(_title(bench.model(spec)), lead.text, lead.blocks, points)

    opening = bench.cached(_key(spec, briefing), drafted)
    model = bench.model(spec)
    source = f"Source: {model.data.source}." if model.data.source else ""
    who = " ".join(filter(None, [briefing.setting.strip(), _who(model), source]))
    fraction = _attributable(bench, spec) if briefing.attributable else ()
    points = (*opening.points, *fraction, Point(label="Who was studied", lines=(who,)))
    return opening._replace(points=points)


def _attributable(bench: Workbench, spec: ModelSpec) -> Iterator[Point]:
    try:
        finding = publish(AttributableCases(spec=spec), bench).finding
    except InputError:
        return  # The question has changed to one that has no such fraction.
    if finding is not None:
        lines = (finding.sentence, *(notice.message for notice in finding.notices))
        yield Point(label="Cases that it may account for", lines=lines)


def _title(model: FittedModel) -> str:
    outcome, exposure = phrases.outcome_phrase(model), model.spec.exposure
    if model.sample.levels:
        outcome = phrases.noun(model.data, model.spec.outcome)
    if exposure is None:
        return f"What is linked to {outcome}?"
    return f"Is there a link between {phrases.noun(model.data, exposure)} and {outcome}?"


def _points(bench: Workbench, spec: ModelSpec) -> Iterator[Point]:
    if spec.exposure is None or not phrases.adjusted_for(bench.model(spec)):
        return
    if affected := _most_affected(bench, spec):
        yield Point(label="Who is most affected", lines=(affected,))
    yield Point(label="Allowed for", lines=(_adjustment(bench, bench.model(spec)),))


def _who(model: FittedModel) -> str:
    rows, spec, text = model.rows, model.spec, _DESIGNS[model.spec.design]
    is_spells = counts_spells_as_people(model)
    if not is_rate_table(model.sample, spec):
        are_people = is_spells or (phrases.row_name(model) == "People" and spec.cluster is None)
        units = ("person", "people") if are_people else ("record", "records")
        text += f" of {numbers.counted(_size(model), *units)}"
    if stands_for_population(model):
        text += f", weighted to stand for {population_text(model)}"
    elif model.sample.survey is not None:
        text += ", weighted to represent their population"
    if spec.time is not None and model.family.outcome == "count":
        unit = model.data.unit(spec.time) or "units of person-time"
        person_time = float(model.sample.count @ model.sample.time_at_risk)
        text += f" covering {numbers.brief(person_time)} {unit}"
    if model.sample.cluster is not None and not is_spells:
        clusters = len(model.sample.cluster.categories)
        if clusters_are_people(model.data, spec):
            text += f" from {numbers.counted(clusters, 'person', 'people')}"
        else:
            name = phrases.noun(model.data, spec.roles["cluster"])
            text += f" in {numbers.whole(clusters)} clusters ({name})"
    # The total, less one group's events, would narrow down a small count in the other.
    if model.n_events is not None and not policy.any_small(model.counts):
        outcome = phrases.outcome_phrase(model)
        is_recorded = not imputed_among(model, ())
        if outcome == "death" and is_recorded:
            text += f", with {numbers.counted(model.n_events, 'death')}"
        elif model.family.outcome != "count" and is_recorded and not spec.event_is_good:
            text += f", with {numbers.counted(model.n_events, 'case')} of {outcome}"
        else:
            text += f", with {events_text(model)} ({outcome})"
        if model.sample.survey is not None:
            text += " among those sampled"
    if model.pooling:
        gaps = numbers.counted(model.pooling.imputed.incomplete_rows, "record")
        text += f". Missing values were estimated (imputed) in {gaps}"
    if left_out := rows.total - rows.used - rows.weightless:
        return f"{text}. Left out for missing values: {numbers.counted(left_out, 'more record')}."
    return f"{text}. Nobody was left out for missing values."


def _size(model: FittedModel) -> float:
    sample, exposure = with_two_values_as_levels(model.sample), model.spec.exposure
    if counts_spells_as_people(model):
        return model.n_used
    if policy.in_force() and exposure is not None and is_categorical(sample, [exposure]):
        return policy.total(count_cells(sample, [exposure]).people)
    return model.n_used


def _adjustment(bench: Workbench, model: FittedModel) -> str:
    text = f"{capitalised(listed(phrases.adjusted_for(model), 15))}."
    if model.spec.propensity:
        text += f" The groups were weighted to resemble {_RESEMBLING[model.spec.propensity]}."
    if (lead := headline_row(model, model.exposure_effects)) is None:
        return text
    both = crude_of(bench, model.spec).effects.loc[lead.Index], lead
    before, after = (conclusion_of(model.measure, row).direction for row in both)
    if before * after < 0 and not any(is_next_to_one(model.measure, row.estimate) for row in both):
        return f"{text} Without that allowance, the comparison would point the other way."
    return text


def _most_affected(bench: Workbench, spec: ModelSpec) -> str:
    """In words alone. The appendix has the figures."""
    model = bench.model(spec)
    if why_unsupported(model, "interaction"):
        return ""
    try:
        _, _, result, is_clear = MostAffected(spec=spec).analyse(bench)
    except InputError:
        is_clear = False
        unknown = ""
    else:
        unknown = "The data cannot tell whether the gap is wider in some groups than in others."
    if is_clear and result.additive is not None:
        return (
            f"The gap is widest {widest_gap(model, result, result.additive)}. If the link is "
            "causal, action would matter most there."
        )
    if differs := [*spec.modifiers(spec.predictors[0]), *hidden_modifiers(bench, spec)]:
        return (
            f"The link can differ by {phrases.labels(model, differs)}, so one figure does not hold "
            "for every group."
        )
    return unknown


def _caveats(bench: Workbench, spec: ModelSpec) -> list[str]:
    model, checked = bench.model(spec), "model"
    if spec.propensity:
        weights = PropensityWeights(spec=spec, estimand=spec.propensity)
        problems, checked = weights.answer(bench).notices, "weights"
    else:
        problems = open_problems(bench, spec)
    if imputations_needed(model):
        problems += (monte_carlo_notice(),)
    notices = publishable([*problems, *model.notices])
    messages = [notice.message for notice in notices]
    if model.spec.competing:
        causes = competing_names(model.data, model.spec)
        messages.append(f"The figures allow for {causes} coming first, and ruling the event out.")
    if all(notice.level == "info" for notice in notices):
        return [f"Checks of the {checked} found no clear problem, which is not proof.", *messages]
    return messages
