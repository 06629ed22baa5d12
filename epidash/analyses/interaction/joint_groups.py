"""Every pairing of an exposure value with a modifier value, in a model with their product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.core.wording import quoted
from epidash.datasets.columns import column_kind, without_unused
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.kinds import are_codes
from epidash.models.design.identification import absorbed_covariates
from epidash.models.design.matrix import Setting, Term
from epidash.models.design.parameters import equations, term_places
from epidash.models.design.variables import Category
from epidash.models.fit import fit, refit
from epidash.models.imputation.pooled import pooled
from epidash.models.postestimation.effects import real_values, value_text
from epidash.models.postestimation.events import average_events, event_sample
from epidash.models.postestimation.exposure import equation_at, require_exposure, why_no_risks
from epidash.models.postestimation.grouping import column_values
from epidash.models.postestimation.inference import Averages
from epidash.models.postestimation.recorded import recorded_cells
from epidash.models.postestimation.standardise import exposure_values
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.models.sample.cells import FEWEST_PEOPLE, count_cells, is_categorical
from epidash.models.sample.record import Sample
from epidash.models.spec import ModelSpec

MOST_GROUPS = 60


@dataclass(frozen=True, eq=False)
class JointGroups:
    """Groups run through the exposure's values, reference first, within each modifier value."""

    stated: FittedModel
    model: FittedModel
    """`stated`, with the product."""
    term: Term
    modifier: str
    equation: int

    @property
    def exposure(self) -> str:
        return self.model.spec.predictors[0]

    @cached_property
    def exposures(self) -> Sequence[str | float]:
        return exposure_values(self.model)

    @cached_property
    def strata(self) -> Sequence[str | float]:
        variable = self.model.design.variables[self.modifier]
        if isinstance(variable, Category):
            return variable.levels
        # An effect that rises and falls again can be the same at both quartiles.
        can_turn = len(variable.names("")) > 1
        return real_values(self.model, self.modifier, (0.1, 0.5, 0.9) if can_turn else (0.25, 0.75))

    @property
    def base_stratum(self) -> int:
        variable = self.model.design.variables[self.modifier]
        return variable.levels.index(variable.reference) if isinstance(variable, Category) else 0

    @property
    def is_absorbed(self) -> bool:
        """True where people are compared only with others who share their modifier."""
        return self.modifier in absorbed_covariates(self.model)

    @cached_property
    def no_absolute(self) -> str | None:
        """Why `outcomes_at` cannot be had."""
        if (reason := why_no_risks(self.model)) or not self.is_absorbed:
            return reason
        return "Each stratum has a baseline of its own, so only their ratios are compared."

    @property
    def averaged_over(self) -> list[str]:
        """The other variables that interact with either of the two."""
        pair = {self.exposure, self.modifier}
        terms = (term for term in self.model.design.terms if not pair.isdisjoint(term))
        return list(dict.fromkeys(c for term in terms for c in term if c not in pair))

    @property
    def without_product(self) -> FittedModel | None:
        """The stated model, where the product is all that it lacks."""
        others = set(self.model.design.terms) - {self.term}
        is_nested = self.stated.sample is self.model.sample
        return self.stated if is_nested and set(self.stated.design.terms) == others else None

    @cached_property
    def sample(self) -> Sample:
        return event_sample(self.model, self.equation, of_everyone=True)

    @cached_property
    def places(self) -> Integers:
        """Each group's position, by stratum and then by exposure value."""
        return np.arange(len(self.strata) * len(self.exposures)).reshape(len(self.strata), -1)

    @cached_property
    def within(self) -> Floats:
        """By stratum, the weights on the groups that give each of the exposure's effects."""
        unit = np.eye(self.places.size)
        return unit[self.places[:, 1:]] - unit[self.places[:, :1]]

    @cached_property
    def settings(self) -> list[Setting]:
        pairs = product(self.strata, self.exposures)
        return [{self.modifier: stratum, self.exposure: value} for stratum, value in pairs]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """stratum, exposure, people, events, person_time.

        A value of a continuous variable holds nobody, so its counts are those of the other
        variable's whole level.
        """
        return self._in_order(lambda counted: count_cells(self.sample, counted))

    @cached_property
    def shown_cells(self) -> pd.DataFrame:
        """As `cells`, but of people and not spells, and with no imputed value."""
        return self._in_order(lambda counted: recorded_cells(self.model, counted, self.sample))

    def _in_order(self, count: Callable[[list[str]], pd.DataFrame]) -> pd.DataFrame:
        data, pair = self.model.data, (self.modifier, self.exposure)
        counted = [column for column in pair if is_categorical(self.sample, [column])]
        found = count(counted)
        levels = list(found.pop("levels"))
        order = [levels.index(tuple(each[c] for c in counted)) for each in self.settings]
        names = [[value_text(data, c, each[c]) for c in pair] for each in self.settings]
        labels = pd.DataFrame(names, columns=["stratum", "exposure"])
        return labels.join(found.iloc[order].reset_index(drop=True))

    @cached_property
    def rows(self) -> Floats:
        return self.rows_at(self.settings)

    @cached_property
    def usable(self) -> Flags:
        """The largest set of groups that can be compared with each other, less the thin ones."""
        estimable, usable = self.model.inference.estimable, np.zeros(self.places.size, bool)
        # A row of counted events may stand for any number of people.
        fewest = 1 if self.model.family.outcome == "count" else FEWEST_PEOPLE
        large = (self.cells.people >= fewest).to_numpy()
        if self.model.spec.periods:
            # The other periods would lend an estimate to a group with no events in this one.
            large = large & (self.cells.events > 0).to_numpy()
        for block in self.places if self.is_absorbed else [self.places.ravel()]:
            rows = self.rows[block]
            found = max((estimable(rows - row) & large[block] for row in rows), key=np.sum)
            usable[block] = found & (found.sum() > 1)
        return usable

    @cached_property
    def linear(self) -> Averages:
        """The linear predictor in each group; only its differences have a meaning."""
        inference = self.model.inference
        return Averages(inference, self.rows @ inference.params, self.rows).withholding(
            ~self.usable
        )

    def named(self, places: Integers, table: pd.DataFrame) -> pd.DataFrame:
        """The table, after the stratum and exposure of the group at each of these places."""
        names = self.cells.loc[places.ravel(), ["stratum", "exposure"]]
        return names.reset_index(drop=True).join(table)

    def rows_at(self, settings: Sequence[Setting]) -> Floats:
        """Gradients of the linear predictor, averaged over everyone's other modifiers."""
        design, sample = self.model.design, self.model.sample
        rows = design.rows_at(settings)
        if self.averaged_over:
            for row, setting in zip(rows, settings, strict=True):
                places, change = design.changed_by(sample, setting)
                row[places] = sample.weight @ change / sample.weight.sum()
        return rows @ equations(self.model, self.exposure)[self.equation].selector

    def outcomes_at(self, settings: Sequence[Setting]) -> Averages:
        """Standardised to everyone, apart from groups whose outcome the model takes as certain."""

        def averages(model: FittedModel) -> Averages:
            among = self._in_usable_groups(model.sample) if model.has_separation else None
            return average_events(model, settings, self.equation, among, of_everyone=True)

        return pooled(self.model, averages)

    def _in_usable_groups(self, sample: Sample) -> Flags | None:
        flags, index = self.usable[self.places], []
        for axis, column in enumerate((self.modifier, self.exposure)):
            values = sample.predictors[column]
            if isinstance(values, pd.Categorical):
                index.append(values.reorder_categories((self.strata, self.exposures)[axis]).codes)
            else:
                flags = np.expand_dims(flags.any(axis=axis), axis)
                index.append(np.zeros(len(values), dtype=np.intp))
        return flags[tuple(index)] if flags.any() else None


def with_modifier(data: Dataset, spec: ModelSpec, modifier: str) -> ModelSpec:
    """The question with the product of its exposure and any other column."""
    exposure = spec.predictors[0]
    if modifier in spec.modifiers(exposure):
        return spec
    is_new = modifier not in spec.covariates
    is_code = column_kind(data.column(modifier)) == "number" and (
        modifier == spec.strata or (is_new and not data.from_frame and are_codes(data, modifier))
    )
    categorical = [*spec.categorical, modifier] if is_code else spec.categorical
    return spec.replace(
        covariates=list(dict.fromkeys([*spec.covariates, modifier])),
        categorical=list(dict.fromkeys(categorical)),
        interactions=[*spec.interactions, (exposure, modifier)],
    )


def joint_groups(stated: FittedModel, modifier: str, equation: int = -1) -> JointGroups:
    exposure, name = require_exposure(stated), quoted(stated.data.label(modifier))
    if modifier == exposure:
        raise InputError(f"{name} is the exposure. Choose another variable as the modifier.")
    require_supported(stated, "interaction")
    equation = equation_at(stated, equation)
    _check_size(stated, modifier)
    spec, pair = with_modifier(stated.data, stated.spec, modifier), {exposure, modifier}
    term = next(each for each in spec.interactions if set(each) == pair)
    # An average over a product that has no estimate would have none either.
    kept = tuple(
        each
        for each in spec.interactions
        if each == term or pair.isdisjoint(each) or _is_estimated(stated, each)
    )
    if modifier not in stated.spec.covariates:
        model = fit(stated.data, spec.replace(interactions=kept))
    else:
        model = stated if kept == stated.spec.interactions else refit(stated, interactions=kept)
    if term not in model.design.terms:
        causes = (notice.message for notice in model.notices if notice.column == modifier)
        raise InputError(
            f"{name} cannot be examined as a modifier. {' '.join(causes)}",
            code="unsupported",
            column=modifier,
        )
    if model.sample.levels != stated.sample.levels:
        raise InputError(
            f"{name} is missing for everyone with one of the outcome's levels, so it cannot be "
            "examined as a modifier.",
            column=modifier,
        )
    return JointGroups(stated, model, term, modifier, equation)


def _is_estimated(model: FittedModel, term: Term) -> bool:
    if term not in model.design.terms:
        return False
    contrasts = np.eye(len(model.inference.params))[term_places(model, term)]
    return bool(model.inference.contrast(contrasts).std_error.notna().all())


def _check_size(model: FittedModel, modifier: str) -> None:
    count = 1
    for column in (model.spec.predictors[0], modifier):
        values = column_values(model, column)
        count *= len(without_unused(values).categories) if isinstance(values, pd.Categorical) else 2
    if count > MOST_GROUPS:
        raise InputError(
            f"{quoted(model.data.label(modifier))} and the exposure make {count:,} groups, and the "
            f"limit is {MOST_GROUPS}. Merge some levels.",
            column=modifier,
        )
