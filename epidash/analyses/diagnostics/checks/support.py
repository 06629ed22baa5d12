"""Can the data carry this model: collinearity, events per coefficient, and missing values."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pandas as pd

from epidash.analyses.diagnostics.verdicts import (
    Check,
    Limits,
    judged,
    not_applicable,
    other_family,
)
from epidash.core.arrays import sum_by
from epidash.core.significance import chi_squared_test
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import as_numbers
from epidash.models.assumptions.collinearity import (
    condition_index,
    gvif,
    inflation_table,
    main_information,
)
from epidash.models.assumptions.influence import importance
from epidash.models.design.matrix import Term
from epidash.models.question.remedies import Remedy
from epidash.models.question.warnings import informative_outcomes
from epidash.models.result import FittedModel
from epidash.models.sample.cells import FEWEST_PEOPLE
from epidash.models.sample.record import Sample, Values
from epidash.models.sample.selection import predictor_values

INFLATION = Limits(5.0, 10.0)
FEWEST_EVENTS = Limits(10.0, 5.0)
IMBALANCE = Limits(0.1, 0.25)
DROPPED = Limits(0.02, 0.1)


def why_no_inflation(model: FittedModel) -> str:
    if len(model.design.variables) < 2:
        return "The model has fewer than two predictors."
    is_unidentified = model.has_aliasing or model.has_separation
    return "Some coefficients cannot be estimated." if is_unidentified else ""


def collinearity(model: FittedModel) -> Check:
    """Only the exposure's inflation is a problem: covariates may overlap at no cost to it."""
    if reason := why_no_inflation(model):
        return not_applicable("collinearity", reason)
    table, exposure = inflation_table(model).set_index("column").inflation, model.spec.exposure
    worst: str = exposure if exposure and table[exposure] >= INFLATION.look else table.idxmax()
    label, index = model.data.label(worst), condition_index(model)
    check = judged("collinearity", table[worst], INFLATION, None, label, condition_index=index)
    if worst != exposure:
        return check.at_most("worth a look", "This blurs only the overlapping terms' own figures.")
    information, places = main_information(model)

    def inflation_without(column: str) -> float:
        kept = np.delete(np.arange(len(information)), places[column])
        return gvif(information[np.ix_(kept, kept)], places[worst])

    return check.offering(_leaving_out(model, min(list(places)[1:], key=inflation_without)))


def sparse_data(model: FittedModel) -> Check:
    """Too few events for the whole model, or too few people in one level."""
    check, thin = _events_per_parameter(model), _thin_levels(model)
    if not thin:
        return check
    note = (
        f"Very few people are in {listed(thin, 4)}. That costs only the figures for such a level, "
        "which you can merge with another on the Data page."
    )
    if check.is_flagged:
        return replace(check, note=f"{check.note} {note}".strip())
    return replace(check, verdict="worth a look", size=nan, note=note)


def _thin_levels(model: FittedModel) -> list[str]:
    sample, found = model.sample, []
    groupings = {column: sample.predictors[column] for column in model.design.variables}
    if model.spec.strata is not None and not model.family.matched:
        groupings[model.spec.strata] = pd.Categorical(sample.strata)
    for column, values in groupings.items():
        if not isinstance(values, pd.Categorical):
            continue
        is_thin = sum_by(values.codes, sample.count) < FEWEST_PEOPLE
        if model.family.outcome == "count":  # A row may stand for any number of people.
            is_thin &= sum_by(values.codes, sample.count * sample.outcome) < FEWEST_PEOPLE
        # Strata that are mostly small are matched sets, and meant to be.
        if column != model.spec.strata or is_thin.mean() <= 0.5:
            label = model.data.label(column)
            found += [quoted(f"{label}: {level}") for level in values.categories[is_thin]]
    return found


def _events_per_parameter(model: FittedModel) -> Check:
    events, _, slopes = informative_outcomes(model)
    if slopes < 1:
        return not_applicable("events", "The model has no predictors.")
    family, ratio = model.family, events / slopes
    check = Check("events", "fine", size=ratio, figures={"events": events, "parameters": slopes})
    if ratio < FEWEST_EVENTS.look:
        is_problem = ratio < FEWEST_EVENTS.problem and family.outcome != "continuous"
        check = replace(check, verdict="problem" if is_problem else "worth a look")
    if family.penalised:
        return check.at_most("allowed for", "The data are sparse, but Firth's method suits that.")
    firth = other_family(model, "firth", "Use Firth's logistic regression")
    if model.has_separation:
        return _with_separation(model, check).offering(
            firth if family.outcome == "binary" else None
        )
    fewer = _fewer_covariates(model, events, slopes) if check.verdict == "problem" else None
    is_logistic = family.outcome == "binary" and model.measure.quantity == "odds"
    return check.offering(firth if is_logistic else None, fewer)


def _with_separation(model: FittedModel, check: Check) -> Check:
    """It costs the exposure nothing where it lies in a covariate alone."""
    columns = dict.fromkeys(n.column for n in model.notices if n.code == "separation" and n.column)
    names = listed([quoted(model.data.label(column)) for column in columns]) or "the model"
    note = f"Part of {names} predicts the outcome perfectly (separation), so it has no estimate."
    figures = model.exposure_effects[["estimate", "conf_low"]]
    if figures.empty or figures.isna().any(axis=None):
        note += " Merge the sparse levels on the Data page, if they belong together."
        return replace(check, verdict="problem", size=nan, note=note)
    if check.is_flagged:
        return replace(check, note=note)
    note += " The exposure's estimate stands."
    return replace(check, verdict="worth a look", size=nan, note=note)


def _fewer_covariates(model: FittedModel, events: int, slopes: int) -> Remedy | None:
    """Leave out those that matter least, until the events are enough."""
    spec = model.spec

    def terms_with(columns: list[str]) -> list[Term]:
        return [term for term in model.design.terms if not set(term).isdisjoint(columns)]

    def loss(columns: list[str]) -> float:
        return importance(model, terms_with(columns))

    free, gone = [c for c in spec.covariates if c in model.design.variables], list[str]()
    left = slopes
    while events < FEWEST_EVENTS.problem * left:
        if len(free) <= (spec.exposure is None):
            return None
        gone.append(min(free, key=lambda column: loss([*gone, column])))
        free.remove(gone[-1])
        left = slopes - sum(len(model.design.columns[term]) for term in terms_with(gone))
    fewer = spec.adjusted_for(free).replace(selected_from=spec.selected_from or spec.covariates)
    return Remedy(f"Try without {listed(list(map(model.data.label, gone)), 3)}", fewer)


def missingness(model: FittedModel) -> list[Check]:
    """Do the rows that were left out differ from the rest in the outcome or the exposure?"""
    spec, rows = model.spec, model.rows
    if not rows.missing:
        return [not_applicable("missingness", "No row was left out for a missing value.")]
    everyone = _everyone(model)
    share = everyone.n_events / everyone.n_people
    gaps = {c: n for c, n in rows.missing.items() if c in spec.covariates}
    cure = None
    if gaps and (len(spec.predictors) > 1 or model.family.intercept):
        cure = _leaving_out(model, max(gaps, key=gaps.__getitem__))
    checks = []
    for column in filter(None, (spec.outcome, spec.exposure)):
        check = _imbalance(model.data.label(column), *left_out_by(model, column)).offering(cure)
        check = replace(check.about(column), figures={"dropped": share})
        if share < DROPPED.look:
            check = check.at_most("fine", "They differ, but are too few to matter much.")
        is_grave = share >= DROPPED.problem and column == spec.outcome
        checks.append(check if is_grave else check.at_most("worth a look"))
    return checks


def left_out_by(model: FittedModel, column: str) -> tuple[Sample, Values]:
    """The data's rows in which `column` is known, with being left out as their outcome."""
    everyone, values = _everyone(model), predictor_values(model.data, model.spec, column)
    if column == model.spec.outcome and model.spec.trials is not None:
        trials = as_numbers(model.data, model.spec.trials)
        values = as_numbers(model.data, column) / np.where(trials > 0, trials, np.nan)
    known = ~pd.isna(values) & (everyone.count > 0)
    return everyone.take(known), values[known]


def _everyone(model: FittedModel) -> Sample:
    people = np.ones(model.rows.total)
    for counted in filter(None, (model.spec.frequency, model.spec.trials)):
        people = people * np.nan_to_num(as_numbers(model.data, counted)).clip(0)
    dropped = model.data.frame[list(model.rows.missing)].isna().any(axis=1).to_numpy(float)
    return Sample(np.arange(len(people)), {}, dropped, people)


def _imbalance(label: str, rows: Sample, values: Values) -> Check:
    """Pearson's χ² for a category and its like for a number, with the standardised difference."""
    people, total = rows.count, rows.n_people
    share = rows.n_events / total
    if share == 0:
        return not_applicable("missingness", f"{label} is unknown in every row left out.", label)
    surprise = people * (rows.outcome - share)
    if isinstance(values, pd.Categorical):
        sizes = sum_by(values.codes, people)
        explained = (sum_by(values.codes, surprise)[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
        df = int(np.count_nonzero(sizes)) - 1
    else:
        centred = values - people @ values / total
        explained, df = (surprise @ centred) ** 2 / (people @ centred**2 or inf), 1
    spread = share * (1 - share)
    test = chi_squared_test("χ²", explained / spread, df)
    return judged("missingness", np.sqrt(explained / total) / spread, IMBALANCE, test, label)


def _leaving_out(model: FittedModel, column: str) -> Remedy:
    spec = model.spec.adjusted_for([c for c in model.spec.covariates if c != column])
    spec = spec.replace(complete_on=[c for c in spec.complete_on if c != column])
    return Remedy(f"Try without {model.data.label(column)}", spec)
