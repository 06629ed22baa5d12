"""Can the data carry this model: collinearity, events per coefficient, and missing values."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pandas as pd
from scipy import linalg

from epidash.analysis.diagnostics.verdicts import (
    Check,
    Limits,
    Remedy,
    judged,
    not_applicable,
    other_family,
)
from epidash.datasets.columns import Floats, as_numbers
from epidash.models.cells import sum_by
from epidash.models.contrasts import chi_squared_test
from epidash.models.outcomes import LEVEL_KINDS
from epidash.models.result import FittedModel
from epidash.models.rows import predictor_values
from epidash.models.sample import Sample, Values

INFLATION = Limits(5.0, 10.0)
FEWEST_EVENTS = Limits(10.0, 5.0)
IMBALANCE = Limits(0.1, 0.25)
DROPPED = Limits(0.02, 0.1)


def inflation_table(model: FittedModel) -> pd.DataFrame:
    """column, df, gvif, and `inflation`, which is GVIF^(1/df), for each main effect.

    Products are left out, since their overlap with their own parts is harmless.
    """
    information, places = _main_information(model)
    rows = [(column, len(own), _gvif(information, own)) for column, own in places.items()]
    table = pd.DataFrame(rows, columns=["column", "df", "gvif"])
    return table.assign(inflation=table.gvif ** (1 / table.df))


def why_no_inflation(model: FittedModel) -> str:
    if len(model.design.variables) < 2:
        return "The model has fewer than two predictors."
    unidentified = model.maximum.aliased.size or model.maximum.divergent.size
    return "Some coefficients cannot be estimated." if unidentified else ""


def collinearity(model: FittedModel) -> Check:
    """Only the exposure's inflation is a problem: covariates may overlap at no cost to it."""
    if reason := why_no_inflation(model):
        return not_applicable("collinearity", reason)
    table, exposure = inflation_table(model).set_index("column").inflation, model.spec.exposure
    worst: str = exposure if exposure and table[exposure] >= INFLATION.look else table.idxmax()
    label, index = model.data.label(worst), _condition_index(model)
    check = judged("collinearity", table[worst], INFLATION, None, label, condition_index=index)
    if worst != exposure:
        return check.at_most("worth a look", "This blurs only the overlapping terms' own figures.")
    information, places = _main_information(model)

    def inflation_without(column: str) -> float:
        kept = np.delete(np.arange(len(information)), places[column])
        return _gvif(information[np.ix_(kept, kept)], places[worst])

    return check.offering(_leaving_out(model, min(list(places)[1:], key=inflation_without)))


def events_per_parameter(model: FittedModel) -> Check:
    kind, sample = model.family.outcome, model.sample
    slopes = model.maximum.rank - model.family.intercept - bool(model.family.ancillary)
    events = sample.n_people if kind == "continuous" else sample.n_events
    if kind in ("binary", *LEVEL_KINDS):
        totals = sum_by(sample.outcome.astype(np.intp), sample.people)
        events = round(totals.sum() - totals.max() if kind == "ordinal" else totals.min())
        slopes = len(model.design.scale) - model.family.intercept if sample.levels else slopes
    if slopes < 1:
        return not_applicable("events", "The model has no predictors.")
    ratio, separated = events / slopes, bool(model.maximum.divergent.size)
    check = Check("events", "fine", size=ratio, figures={"events": events, "parameters": slopes})
    if separated:
        note = "A term predicts some outcomes perfectly (separation), so it has no estimate."
        check = replace(check, verdict="problem", size=nan, note=note)
        effects = model.exposure_effects.conf_low
        if len(effects) and effects.notna().all() and ratio >= FEWEST_EVENTS.look:
            check = check.at_most("worth a look", f"{note} The exposure's estimate stands.")
    elif ratio < FEWEST_EVENTS.look:
        is_problem = ratio < FEWEST_EVENTS.problem and kind != "continuous"
        check = replace(check, verdict="problem" if is_problem else "worth a look")
    if model.family.penalised:
        return check.at_most("fine", "The data are sparse, and Firth's method allows for that.")
    if kind == "binary" and model.measure.quantity == "odds":
        return check.offering(other_family(model, "firth", "Use Firth's logistic regression"))
    return check


def missingness(model: FittedModel) -> list[Check]:
    """Do the rows that were left out differ from the rest in the outcome or the exposure?"""
    spec, rows = model.spec, model.rows
    if not rows.missing:
        return [Check("missingness", "fine", note="No row was left out for a missing value.")]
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
    known = ~pd.isna(values) & (everyone.people > 0)
    return everyone.take(known), values[known]


def _everyone(model: FittedModel) -> Sample:
    people = np.ones(model.rows.total)
    for counted in filter(None, (model.spec.frequency, model.spec.trials)):
        people = people * np.nan_to_num(as_numbers(model.data, counted)).clip(0)
    dropped = model.data.frame[list(model.rows.missing)].isna().any(axis=1).to_numpy(float)
    return Sample(np.arange(len(people)), {}, dropped, people)


def _imbalance(label: str, rows: Sample, values: Values) -> Check:
    """Pearson's χ² for a category and its like for a number, with the standardised difference."""
    people, total = rows.people, rows.n_people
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


def _main_information(model: FittedModel) -> tuple[Floats, dict[str, list[int]]]:
    """The information on the main effects, with the intercept allowed for, and their places."""
    design, first = model.design, int(model.design.intercept)
    slopes, inverse = slice(first, len(design.scale)), model.maximum.inverse_information
    if model.spec.periods:  # Overlap over the whole of follow-up, and not in the first period.
        information = np.linalg.inv(inverse)[slopes, slopes]
    else:
        information = np.linalg.inv(inverse[slopes, slopes])
    places = {c: [place - first for place in design.columns[c,]] for c in design.variables}
    width = sum(map(len, places.values()))
    return information[:width, :width].astype(float), places


def _gvif(information: Floats, own: list[int]) -> float:
    block = np.ix_(own, own)
    return float(np.linalg.det(information[block] @ np.linalg.inv(information)[block]))


def _condition_index(model: FittedModel) -> float:
    """Of the centred columns, with the overlap inside each term taken out."""
    information, places = _main_information(model)
    within = linalg.block_diag(*(information[np.ix_(own, own)] for own in places.values()))
    sizes = linalg.eigvalsh(information, within)
    return float(np.sqrt(sizes.max() / sizes.min()))
