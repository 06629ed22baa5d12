"""Whether the exposure's effect differs with a modifier, on the ratio and the difference scale."""

from dataclasses import dataclass, replace
from itertools import compress
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from epidash.analyses.interaction.additive import excess_measures, ratios_against, relative_risks
from epidash.analyses.interaction.joint_groups import JointGroups, joint_groups
from epidash.analyses.interaction.scales import (
    Scale,
    compare_strata,
    product_test,
    trend,
    weighted_sums,
)
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.core.significance import Test
from epidash.core.threads import on_one_thread
from epidash.core.wording import listed, quoted
from epidash.datasets.describe.kinds import are_codes
from epidash.models.design.identification import term_name
from epidash.models.measures import Measure
from epidash.models.postestimation.effects import setting_text
from epidash.models.postestimation.events import average_events, split_levels
from epidash.models.postestimation.exposure import (
    is_collapsible,
    is_sampled_on_outcome,
    without_wild_ratios,
)
from epidash.models.postestimation.inference import Averages
from epidash.models.postestimation.recorded import imputed_among
from epidash.models.postestimation.standardise import (
    Standardised,
    compare_outcomes,
    exposure_values,
    outcome_intervals,
    standardise,
)
from epidash.models.result import FittedModel
from epidash.models.sample.cells import FEWEST_PEOPLE, compared_counts, is_categorical

COMMON_OUTCOME = 0.1
_COMMON_IN_A_GROUP = 0.2
_LIKE_RISKS = ("risk", "chance", "prevalence", "rate", "odds", "hazard")


@dataclass(frozen=True, eq=False, repr=False)
class Interaction(Result):
    """Estimates come as estimate, std_error, conf_low, conf_high and p_value; NaN if withheld."""

    modifier: str
    equation: int
    """Which level of a nominal outcome, or period of follow-up, the estimates are for."""
    event: str
    """Which of an outcome's several levels the counts and risks are of; else empty."""
    measure: Measure
    test: Test
    """Of the product term, for all levels of the outcome or periods together."""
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
    excess_ratios: pd.DataFrame | None
    """Each cell against `reference`: the very ratios from which `excess` is worked out."""
    excess_scale: Scale | None
    """Differences in what `excess` is made from, which are in proportion to risk differences."""
    modifier_effects: pd.DataFrame | None
    """The modifier's own effect at each value of the exposure; None for strata, which have none."""
    no_absolute: str | None
    """Why there are no `outcomes`."""
    outcomes: pd.DataFrame | None
    """The standardised outcome in each of the cells."""
    overall: Standardised | None
    trend: pd.DataFrame | None
    """How the effect changes from each level of an ordered modifier to the next."""
    trend_test: Test | None
    counts: tuple[float, ...]
    imputed: tuple[str, ...]
    """The columns whose imputed rows are left out of the counts in `cells`."""
    notices: tuple[Notice, ...]

    @property
    def own_scale(self) -> Scale:
        """The scale of the model's measure."""
        scale = self.multiplicative if self.measure.is_ratio else self.additive
        assert scale is not None
        return scale

    @property
    def additive_test(self) -> Test | None:
        scale = self.additive or self.excess_scale
        return None if scale is None else scale.test


@on_one_thread
def assess_interaction(model: FittedModel, modifier: str, equation: int = -1) -> Interaction:
    """Whether the exposure's effect differs with a modifier, as a ratio and as a difference.

    Parameters
    ----------
    model : A fitted model with an exposure. It is refitted with the product term.
    modifier : Any other column. A continuous one is compared across its quartiles.
    equation : Which level of a nominal outcome (after the reference), or period of follow-up.

    Returns
    -------
    Interaction, with joint effects in `cells`, each scale's effects in `multiplicative` and
    `additive`, and RERI in `excess`.
    """
    return interaction_in(joint_groups(model, modifier, equation))


def overall_outcomes(model: FittedModel, equation: int) -> Standardised:
    """By the exposure alone. They set the units in which all absolute figures are written."""
    if not model.sample.levels:
        return standardise(model)
    values = exposure_values(model)
    settings = [{model.spec.predictors[0]: value} for value in values]
    means = average_events(model, settings, equation, of_everyone=True)
    return compare_outcomes(model, values, means)


def interaction_in(groups: JointGroups, overall: Standardised | None = None) -> Interaction:
    """`overall` is the stated model's `overall_outcomes`, if the caller has them."""
    model, unit = groups.model, np.eye(groups.places.size)
    measure, test = model.measure, product_test(groups)
    own = compare_strata(groups, groups.linear, measure)
    if own.strata_tested == len(groups.strata) and model.family.outcome != "nominal":
        own = replace(own, test=test)
    means = other = None
    if groups.no_absolute:
        overall = None
    else:
        # A modifier from outside the model may cost rows, and so move a survival model's horizon.
        same_rows = groups.stated if groups.stated.sample is model.sample else model
        overall = overall or overall_outcomes(same_rows, groups.equation)
        means = groups.outcomes_at(groups.settings).withholding(~groups.usable)
        if measure.is_ratio:
            other = compare_strata(groups, means, overall.difference)
        elif overall.ratio is not None:
            other = compare_strata(groups, _logarithms(means), overall.ratio)

    base = groups.places[groups.base_stratum]
    source, reference = _excess_source(groups, means), int(base[0])
    excess = excess_ratios = excess_scale = modifier_effects = None
    if source is not None:
        ranked = means if means is not None and source == "risks" else groups.linear
        if np.isfinite(ranked.values).any():
            reference = int(np.nanargmin(ranked.values))
        risks = ranked if source == "risks" else relative_risks(groups, reference)
        excess = excess_measures(groups, risks, reference)
        excess_ratios = without_wild_ratios(ratios_against(risks, reference))
        excess_scale = compare_strata(groups, risks, replace(measure, is_ratio=False))
    if not groups.is_absorbed:
        others = np.delete(groups.places, groups.base_stratum, axis=0)
        across = (unit[others] - unit[base]).reshape(others.size, -1)
        modifier_effects = groups.named(others, weighted_sums(groups.linear, across, measure))

    cells = groups.shown_cells.join(weighted_sums(groups.linear, unit - unit[reference], measure))
    if not is_categorical(model.sample, groups.term):
        cells[["people", "events", "person_time"]] = nan
    if model.family.outcome == "continuous":
        cells["events"] = nan
    in_period = compared_counts(groups.sample, model.spec) if model.spec.periods else ()
    steps, trend_test = trend(groups)
    return Interaction(
        modifier=groups.modifier,
        equation=groups.equation,
        event=split_levels(model, groups.equation, True).name if model.sample.levels else "",
        measure=measure,
        test=test,
        cells=cells,
        reference=reference,
        recoded=bool(reference != base[0]),
        multiplicative=own if measure.is_ratio else other,
        additive=other if measure.is_ratio else own,
        excess=excess,
        excess_from=source,
        excess_ratios=excess_ratios,
        excess_scale=excess_scale,
        modifier_effects=modifier_effects,
        no_absolute=groups.no_absolute,
        outcomes=None if means is None else outcome_intervals(model, means),
        overall=overall,
        trend=steps,
        trend_test=trend_test,
        counts=(*model.counts, *in_period),
        imputed=tuple(imputed_among(model, groups.term)),
        notices=_notices(groups),
    )


def _logarithms(means: Averages) -> Averages:
    return means.through(np.log(means.values), np.diag(1 / np.nan_to_num(means.values, nan=1)))


def _excess_source(
    groups: JointGroups, means: Averages | None
) -> Literal["ratios", "risks"] | None:
    """Odds and hazard ratios stand in for risk ratios only while the outcome is rare."""
    model, measure = groups.model, groups.model.measure
    if model.family.outcome == "continuous" or groups.is_absorbed:
        return None
    is_like_risk = measure.is_ratio and measure.quantity in _LIKE_RISKS
    if means is None:
        return "ratios" if is_like_risk and not _has_misleading_odds(model) else None
    is_common = _is_common(model) or (means.values > _COMMON_IN_A_GROUP).any()
    return "ratios" if is_like_risk and (is_collapsible(measure) or not is_common) else "risks"


def _is_common(model: FittedModel) -> bool:
    """An outcome with several levels is taken to be."""
    return model.n_events is None or model.sample.mean_outcome > COMMON_OUTCOME


def _has_misleading_odds(model: FittedModel) -> bool:
    """The outcome is common, and not just because people were sampled for having it."""
    is_odds = model.measure.quantity == "odds"
    return is_odds and _is_common(model) and not is_sampled_on_outcome(model)


def _notices(groups: JointGroups) -> tuple[Notice, ...]:
    stated, model, notices, remarks = groups.stated, groups.model, [], {}
    label = model.data.label
    name = quoted(label(groups.modifier))
    if not groups.usable.all():
        thin = compress(groups.settings, ~groups.usable)
        names = listed([quoted(setting_text(model.data, setting)) for setting in thin], 3)
        partner = ", and another such group in its stratum" if groups.is_absorbed else ""
        message = (
            f"Not estimable, and left out of every test: {names}. A group needs {FEWEST_PEOPLE} or "
            f"more people, some with the outcome and some without{partner}. Merging levels may "
            "help."
        )
        notices.append(Notice(code="thin_cells", column=groups.modifier, message=message))
    is_amount = groups.modifier not in (*stated.spec.covariates, *model.spec.categorical)
    if is_amount and are_codes(model.data, groups.modifier):
        message = (
            f"Are the numbers in {name} codes? They were fitted as a straight line. If they are, "
            "list the column under `categorical`."
        )
        notices.append(
            Notice(code="codes", level="question", column=groups.modifier, message=message)
        )
    if groups.is_absorbed:
        remarks["absorbed"] = (
            f"People are compared only with others of the same {name}, so its own effect is "
            "unknown. Joint effects and the additive scale (RERI) need that, and are not given."
        )
    elif groups.no_absolute and _has_misleading_odds(model):
        remarks["no_excess"] = (
            "The outcome is common in these data, so RERI needs risks and not odds, and is not "
            f"given. {groups.no_absolute}"
        )
    if groups.modifier not in (*stated.spec.covariates, stated.spec.strata):
        lost = stated.n_used - model.n_used
        remarks["modifier_added"] = (
            f"{name} is not in the question, so it was added for this analysis."
            + (f" That leaves out {lost:,} for whom it is missing." if lost > 0 else "")
        )
    if model.spec.varies_with_time(groups.exposure):
        remarks["shared_product"] = (
            "The hazard ratios change during follow-up, but the ratio between the strata is taken "
            "to be the same throughout, and is tested on the whole of it."
        )
    if groups.modifier in model.spec.time_varying:
        remarks["averaged_over_time"] = (
            f"The hazard ratio for {name} changes with time. Joint effects use its average."
        )
    if others := [quoted(label(column)) for column in groups.averaged_over]:
        remarks["other_modifiers"] = (
            "The model's other interactions stay in, so these effects are averaged over "
            f"{listed(others)}."
        )
    if left_out := [t for t in stated.spec.interactions if t not in model.spec.interactions]:
        names = listed([quoted(term_name(model.data, term)) for term in left_out])
        remarks["thin_interaction"] = f"{names} is left out here, as its groups are too thin."
    notices += [Notice(code=code, level="info", message=text) for code, text in remarks.items()]
    passed_on = ("few_events", "interval_withheld", "few_clusters", "overdispersed")
    return (*notices, *(notice for notice in model.notices if notice.code in passed_on))
