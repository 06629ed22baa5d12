"""Whether the exposure's effect differs with a modifier, on the ratio and the difference scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from epidash.analysis.additive import excess_measures, relative_risks
from epidash.analysis.exposure import (
    is_collapsible,
    is_ordered,
    is_sampled_on_outcome,
    without_wild_ratios,
)
from epidash.analysis.joint_groups import FEWEST_PEOPLE, JointGroups, joint_groups
from epidash.datasets.columns import Floats
from epidash.models.cells import compared_counts, is_categorical
from epidash.models.contrasts import Averages, Inference, Test
from epidash.models.design import build_design
from epidash.models.families import Measure
from epidash.models.fitting import fit_design
from epidash.models.result import FittedModel
from epidash.models.standardise import (
    Standardised,
    outcome_intervals,
    standardise,
    why_not_standardised,
)
from epidash.models.term_tests import joint_test
from epidash.models.variables import Category
from epidash.notices import InputError, Notice, listed, quoted

COMMON_OUTCOME = 0.1
_COMMON_IN_A_GROUP = 0.2
_LIKE_RISKS = ("risk", "chance", "prevalence", "rate", "odds", "hazard")


@dataclass(frozen=True, eq=False)
class Scale:
    """The exposure's effect by stratum on one scale, and how the strata compare."""

    measure: Measure
    effects: pd.DataFrame
    """stratum, exposure, and the effect of that exposure against the reference."""
    contrasts: pd.DataFrame
    """stratum, against, exposure, and the ratio of ratios or the difference of differences."""
    test: Test
    strata_tested: int


@dataclass(frozen=True, eq=False)
class Interaction:
    """Estimates come as estimate, std_error, conf_low, conf_high and p_value; NaN if withheld."""

    modifier: str
    measure: Measure
    cells: pd.DataFrame
    """stratum, exposure, people, events, person_time, and the joint effect against `reference`."""
    reference: int
    recoded: bool
    """True where the reference was moved to the group with the lowest risk."""
    multiplicative: Scale | None
    additive: Scale | None
    excess: pd.DataFrame | None
    """RERI, the attributable proportion (AP) and the synergy index (S)."""
    excess_from: Literal["ratios", "risks"] | None
    excess_test: Test | None
    modifier_effects: pd.DataFrame
    """The modifier's own effect at each value of the exposure."""
    outcomes: pd.DataFrame | None
    """The standardised outcome in each of the cells."""
    overall: Standardised | None
    trend: pd.DataFrame | None
    """How the effect changes from each level of an ordered modifier to the next."""
    trend_test: Test | None
    counts: tuple[float, ...]
    notices: tuple[Notice, ...]

    @property
    def own_scale(self) -> Scale:
        """The scale of the model's measure, on which its product term is tested."""
        scale = self.multiplicative if self.measure.is_ratio else self.additive
        assert scale is not None
        return scale

    @property
    def additive_test(self) -> Test | None:
        return self.excess_test if self.additive is None else self.additive.test


def assess_interaction(model: FittedModel, modifier: str) -> Interaction:
    """`modifier` may be any column. A continuous one is compared across its quartiles."""
    groups = joint_groups(model, modifier)
    measure, unit = groups.model.measure, np.eye(groups.places.size)
    own = own_scale(groups)
    overall = means = other = None
    if why_not_standardised(model) is None:
        # A modifier from outside the model may cost rows, and so move a survival model's horizon.
        overall = standardise(model if model.sample is groups.model.sample else groups.model)
        means = groups.outcomes_at(groups.settings).withholding(~groups.usable)
        if measure.is_ratio:
            other = _scale(groups, means, overall.difference)
        elif overall.ratio is not None:
            other = _scale(groups, _logarithms(means), overall.ratio)

    reference = stated = int(groups.places[_base_stratum(groups), 0])
    source = _excess_source(groups, means)
    excess = excess_test = None
    if source is not None:
        ranked = means if means is not None and source == "risks" else groups.linear
        if np.isfinite(ranked.values).any():
            reference = int(np.nanargmin(ranked.values))
        risks = ranked if source == "risks" else relative_risks(groups, reference)
        excess = excess_measures(groups, risks, reference)
        excess_test = _scale(groups, risks, replace(measure, is_ratio=False)).test

    cells = groups.cells.join(_estimates(groups.linear, unit - unit[reference], measure))
    if not is_categorical(groups.model.sample, groups.term):
        cells[["people", "events", "person_time"]] = nan
    if model.n_events is None:
        cells["events"] = nan
    base = groups.places[_base_stratum(groups)]
    others = np.delete(groups.places, _base_stratum(groups), axis=0)
    across = (unit[others] - unit[base]).reshape(others.size, -1)
    trend, trend_test = _trend(groups)
    return Interaction(
        modifier=modifier,
        measure=measure,
        cells=cells,
        reference=reference,
        recoded=reference != stated,
        multiplicative=own if measure.is_ratio else other,
        additive=other if measure.is_ratio else own,
        excess=excess,
        excess_from=source,
        excess_test=excess_test,
        modifier_effects=_named(groups, others, _estimates(groups.linear, across, measure)),
        outcomes=None if means is None else outcome_intervals(groups.model, means),
        overall=overall,
        trend=trend,
        trend_test=trend_test,
        counts=compared_counts(groups.model.sample, groups.model.spec),
        notices=_notices(model, groups),
    )


def own_scale(groups: JointGroups) -> Scale:
    """Interaction on the model's own scale, which is the test of its product term."""
    own = _scale(groups, groups.linear, groups.model.measure)
    if own.strata_tested < len(groups.strata):
        return own
    return replace(own, test=joint_test(groups.model, [groups.term]))


def _scale(groups: JointGroups, values: Averages, measure: Measure) -> Scale:
    """`values` are logarithms where the measure is a ratio."""
    places, unit = groups.places, np.eye(groups.places.size)
    within = unit[places[:, 1:]] - unit[places[:, :1]]
    effects = _estimates(values, np.concatenate(within), measure)
    whole = np.flatnonzero(effects.std_error.notna().to_numpy().reshape(len(places), -1).all(1))
    base = _base_stratum(groups)
    if whole.size and base not in whole:
        base = int(whole[0])
    others = [stratum for stratum in range(len(places)) if stratum != base]
    contrasts = _estimates(values, np.vstack(within[others] - within[base]), measure)
    contrasts = _named(groups, places[others, 1:], contrasts)
    contrasts.insert(1, "against", groups.cells.stratum[places[base, 0]])
    test = Test("Wald", nan, 0, nan)
    if whole.size > 1:
        test = _wald_test(values, np.vstack(within[whole[1:]] - within[whole[0]]))
    return Scale(measure, _named(groups, places[:, 1:], effects), contrasts, test, whole.size)


def _estimates(values: Averages, weights: Floats, measure: Measure) -> pd.DataFrame:
    """Weighted sums of the groups' values. One that draws on a withheld group is withheld."""
    sums = np.where(weights == 0, 0, weights * values.values).sum(axis=1)
    if values.inference.profile is not None and measure.is_ratio:
        table = values.inference.reported(weights @ values.gradients, exponentiate=True)
        return table.mask(pd.Series(np.isnan(sums)))
    table = values.combine(sums, weights, measure.is_ratio)
    return without_wild_ratios(table) if measure.is_ratio else table


def _wald_test(values: Averages, weights: Floats) -> Test:
    source, nothing = values.inference, np.zeros((len(values.values), 0))
    covariance = values.covariance
    if covariance is None:
        width = values.gradients.shape[1]
        covariance = values.gradients @ source.covariance[:width, :width] @ values.gradients.T
    known = np.nan_to_num(values.values)
    inference = Inference(known, covariance, source.df, source.confidence, nothing, nothing)
    return inference.wald_test(weights)


def _logarithms(means: Averages) -> Averages:
    known = np.nan_to_num(means.values, nan=1)
    covariance = None if means.covariance is None else means.covariance / np.outer(known, known)
    gradients = means.gradients / known[:, None]
    return Averages(means.inference, np.log(means.values), gradients, covariance)


def _named(groups: JointGroups, places: Sequence | np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    names = groups.cells.loc[np.ravel(places), ["stratum", "exposure"]]
    return names.reset_index(drop=True).join(table)


def _base_stratum(groups: JointGroups) -> int:
    variable = groups.model.design.variables[groups.modifier]
    return variable.levels.index(variable.reference) if isinstance(variable, Category) else 0


def _excess_source(
    groups: JointGroups, means: Averages | None
) -> Literal["ratios", "risks"] | None:
    """Odds and hazard ratios stand in for risk ratios only while the outcome is rare."""
    model, measure = groups.model, groups.model.measure
    if model.n_events is None:
        return None
    is_like_risk = measure.is_ratio and measure.quantity in _LIKE_RISKS
    if means is None:
        return "ratios" if is_like_risk and not _has_misleading_odds(model) else None
    is_common = _is_common(model) or (means.values > _COMMON_IN_A_GROUP).any()
    return "ratios" if is_like_risk and (is_collapsible(measure) or not is_common) else "risks"


def _is_common(model: FittedModel) -> bool:
    return model.family.outcome != "count" and model.sample.n_events > COMMON_OUTCOME * model.n_used


def _has_misleading_odds(model: FittedModel) -> bool:
    """The outcome is common, and not just because people were sampled for having it."""
    is_odds = model.family.outcome == "binary" and not is_collapsible(model.measure)
    return is_odds and _is_common(model) and not is_sampled_on_outcome(model)


def _trend(groups: JointGroups) -> tuple[pd.DataFrame | None, Test | None]:
    """The levels keep their own baselines, and the effect changes by one step at each."""
    model, exposure = groups.model, groups.exposure
    if not (is_ordered(model, groups.modifier) and groups.usable.all()):
        return None, None
    score = " ".join(model.sample.predictors)  # Longer than any predictor's name, so it is new.
    ranks = pd.Categorical(model.sample.predictors[groups.modifier]).codes.astype(float)
    sample = replace(model.sample, predictors={**model.sample.predictors, score: ranks})
    term = (exposure, score)
    spec = model.spec.replace(
        covariates=(*model.spec.covariates, score),
        interactions=(*(pair for pair in model.spec.interactions if pair != groups.term), term),
        errors=model.errors.kind,
    )
    design = build_design(model.data, spec, sample, model.design.intercept)
    design = design.only([each for each in design.terms if each != (score,)])
    try:
        scored = fit_design(model.data, spec, sample, model.rows, design)
    except InputError:
        return None, None  # A straight trend may leave the outcome's range.
    rows = scored.design.rows_at(
        [{exposure: value, score: rank} for rank in (0, 1) for value in groups.exposures]
    ).reshape(2, len(groups.exposures), -1)
    steps = (rows[1] - rows[0])[1:] - (rows[1] - rows[0])[0]
    table = scored.inference.reported(steps, model.measure.is_ratio)
    named = _named(groups, groups.places[0, 1:], table).drop(columns="stratum")
    return named, joint_test(scored, [term])


def _notices(stated: FittedModel, groups: JointGroups) -> tuple[Notice, ...]:
    model, notices = groups.model, []
    name = quoted(model.data.label(groups.modifier))
    if not groups.usable.all():
        thin = groups.cells[~groups.usable]
        names = listed([quoted(f"{row.exposure}, {row.stratum}") for row in thin.itertuples()], 4)
        message = (
            f"Not estimable, and left out of every test: {names}. A group needs {FEWEST_PEOPLE} or "
            "more people, some with the outcome and some without. Merging levels may help."
        )
        notices.append(Notice(code="thin_cells", column=groups.modifier, message=message))
    if (reason := why_not_standardised(model)) and _has_misleading_odds(model):
        message = (
            "The outcome is common in these data, so RERI needs risks and not odds, and is not "
            f"given. {reason}"
        )
        notices.append(Notice(code="no_excess", level="info", message=message))
    if groups.modifier not in stated.spec.covariates:
        lost = stated.n_used - model.n_used
        message = f"{name} is not in the question, so it was added for this analysis."
        message += f" That leaves out {lost:,} for whom it is missing." * (lost > 0)
        notices.append(Notice(code="modifier_added", level="info", message=message))
    if set(stated.spec.interactions) - set(model.spec.interactions):
        message = (
            "Modifiers are examined one at a time, so the model's other interactions with the "
            f"exposure or with {name} are left out here."
        )
        notices.append(Notice(code="one_modifier", level="info", message=message))
    passed_on = ("few_events", "interval_withheld", "few_clusters", "overdispersed")
    return (*notices, *(notice for notice in model.notices if notice.code in passed_on))
