"""Every pairing of an exposure value with a modifier value, in a model with their product."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from epidash.analysis.exposure import require_exposure, require_one_effect
from epidash.datasets.columns import Flags, Floats, Integers
from epidash.models.cells import count_cells, is_categorical
from epidash.models.contrasts import Averages
from epidash.models.design import Setting, Term
from epidash.models.effects import real_values, value_text
from epidash.models.fitting import fit, refit
from epidash.models.result import FittedModel
from epidash.models.standardise import average_outcomes, exposure_values
from epidash.models.variables import Category
from epidash.notices import InputError, quoted

FEWEST_PEOPLE = 5
MOST_GROUPS = 60


@dataclass(frozen=True, eq=False)
class JointGroups:
    """Groups run through the exposure's values, reference first, within each modifier value."""

    model: FittedModel
    term: Term
    modifier: str
    exposures: Sequence[str | float]
    strata: Sequence[str | float]

    @property
    def exposure(self) -> str:
        return self.model.spec.predictors[0]

    @cached_property
    def places(self) -> Integers:
        """Each group's position, by stratum and then by exposure value."""
        return np.arange(len(self.strata) * len(self.exposures)).reshape(len(self.strata), -1)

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
        data, sample, pair = self.model.data, self.model.sample, (self.modifier, self.exposure)
        counted = [column for column in pair if is_categorical(sample, [column])]
        found = count_cells(sample, counted)
        levels = list(found.pop("levels"))
        order = [levels.index(tuple(each[c] for c in counted)) for each in self.settings]
        names = [[value_text(data, c, each[c]) for c in pair] for each in self.settings]
        labels = pd.DataFrame(names, columns=["stratum", "exposure"])
        return labels.join(found.iloc[order].reset_index(drop=True))

    @cached_property
    def rows(self) -> Floats:
        return self.model.design.rows_at(self.settings)

    @cached_property
    def usable(self) -> Flags:
        """The largest set of groups that can be compared with each other, less the thin ones."""
        comparable = [self.model.inference.estimable(self.rows - row) for row in self.rows]
        # A row of counted events may stand for any number of people.
        fewest = 1 if self.model.family.outcome == "count" else FEWEST_PEOPLE
        large = (self.cells.people >= fewest).to_numpy()
        usable = max((flags & large for flags in comparable), key=np.count_nonzero)
        return usable & (usable.sum() > 1)

    @cached_property
    def linear(self) -> Averages:
        """The linear predictor in each group; only its differences have a meaning."""
        return self.linear_at(self.rows).withholding(~self.usable)

    def linear_at(self, rows: Floats) -> Averages:
        inference = self.model.inference
        return Averages(inference, rows @ inference.params[: rows.shape[1]], rows)

    def outcomes_at(self, settings: Sequence[Setting]) -> Averages:
        """Standardised to everyone, apart from groups whose outcome the model takes as certain."""
        among = None
        if self.model.maximum.divergent.size and self.usable.any():
            flags, index = self.usable[self.places], []
            for axis, column in enumerate((self.modifier, self.exposure)):
                values = self.model.sample.predictors[column]
                if isinstance(values, pd.Categorical):
                    order = (self.strata, self.exposures)[axis]
                    index.append(values.reorder_categories(order).codes)
                else:
                    flags = np.expand_dims(flags.any(axis=axis), axis)
                    index.append(np.zeros(len(values), dtype=np.intp))
            among = flags[tuple(index)]
        return average_outcomes(self.model, settings, among=among)


def joint_groups(model: FittedModel, modifier: str) -> JointGroups:
    """Refit with the product term, and without any other that involves either variable."""
    exposure, spec, name = require_exposure(model), model.spec, quoted(model.data.label(modifier))
    require_one_effect(model, "Measures of interaction")
    if modifier == exposure:
        raise InputError(f"{name} is the exposure. Choose another variable as the modifier.")
    pair = {exposure, modifier}
    term = next((each for each in spec.interactions if set(each) == pair), (exposure, modifier))
    interactions = (*(each for each in spec.interactions if pair.isdisjoint(each)), term)
    if modifier not in spec.covariates:
        covariates = (*spec.covariates, modifier)
        model = fit(model.data, spec.replace(covariates=covariates, interactions=interactions))
    elif set(interactions) != set(spec.interactions):
        model = refit(model, interactions=interactions)
    if term not in model.design.terms:
        causes = (notice.message for notice in model.notices if notice.column == modifier)
        raise InputError(
            f"{name} cannot be examined as a modifier. {' '.join(causes)}",
            code="unsupported",
            column=modifier,
        )
    variable = model.design.variables[modifier]
    strata: Sequence[str | float] = (
        variable.levels
        if isinstance(variable, Category)
        else real_values(model, modifier, (0.25, 0.75))
    )
    exposures = exposure_values(model)
    if len(strata) * len(exposures) > MOST_GROUPS:
        raise InputError(
            f"{name} and the exposure make {len(strata) * len(exposures):,} groups, and the limit "
            f"is {MOST_GROUPS}. Merge some levels.",
            column=modifier,
        )
    return JointGroups(model, term, modifier, exposures, strata)
