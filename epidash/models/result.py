"""A fitted model: a frozen record whose tables are worked out when first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats
from epidash.core.estimates import Estimates
from epidash.core.notices import Notice
from epidash.core.threads import cached_property
from epidash.models.design.matrix import Design
from epidash.models.design.parameters import coefficient_rows
from epidash.models.families.firth import profile_of, recentred
from epidash.models.imputation.record import Imputed
from epidash.models.measures import Measure
from epidash.models.optimise.newton import Evaluation
from epidash.models.postestimation.effects import effects_table
from epidash.models.postestimation.fit_statistics import FitStatistics, fit_statistics
from epidash.models.postestimation.inference import Inference
from epidash.models.postestimation.one_sided import with_one_sided_limits
from epidash.models.question.described import clusters_are_people, has_spells
from epidash.models.question.open_questions import design_remarks, model_questions
from epidash.models.sample.cells import compared_counts
from epidash.models.sample.outcomes import EVENT_KINDS
from epidash.models.sample.record import RowCount, Sample
from epidash.models.solution import Errors, Solution


@dataclass(frozen=True, eq=False)
class Pooling:
    imputed: Imputed
    inference: Inference


@dataclass(frozen=True, eq=False)
class Propensity:
    """How the rows were weighted. `sample` and `design` are as they were before."""

    sample: Sample
    design: Design
    is_exposed: Flags
    scores: Floats
    """Each row's chance of being exposed."""


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Solution):
    """What `fit` returns. A figure that the data cannot support is NaN.

    Attributes
    ----------
    effects, exposure_effects : comparisons on the scale of `measure`, with limits and p-values
    coefficients : the same on the link scale, with standard errors
    statistics : AIC, deviance, R² and the like
    n_used, n_events, notices : whom it rests on, and what to know before using it
    """

    rows: RowCount
    errors: Errors
    null_log_likelihood: float
    at_null: Evaluation
    """Of the likelihood that the family starts from. A smaller model takes its part of it."""
    remarks: tuple[Notice, ...]
    """What the fit itself found."""
    propensity: Propensity | None = None
    pooling: Pooling | None = None
    """With imputation. The sample and the maximum are then the first imputation's."""

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        """Any open questions about the rows, and then the remarks."""
        return (
            *model_questions(self.data, self.spec),
            *design_remarks(self.data),
            *self.remarks,
        )

    def __repr__(self) -> str:
        return f"{self.family.title} on {self.n_used:,} people\n{self.effects.to_string()}"

    @property
    def n_used(self) -> int:
        """People, so counted rows count in full, and a person's spells count once."""
        if has_spells(self.data) and clusters_are_people(self.data, self.spec):
            return len(pd.Categorical(self.sample.cluster).categories)
        return self.sample.n_people

    @property
    def n_events(self) -> int | None:
        """Those that were recorded, and none that was imputed."""
        return self.recorded().n_events if self.family.outcome in EVENT_KINDS else None

    def recorded(self, columns: Iterable[str] = (), sample: Sample | None = None) -> Sample:
        """The rows whose outcome and `columns` are known. `sample` may recode the model's own."""
        sample = self.sample if sample is None else sample
        return self.pooling.imputed.recorded(sample, columns) if self.pooling else sample

    @property
    def cells(self) -> int:
        """The size of its largest matrix, which decides its memory and the time of a refit."""
        return max(self.design.matrix.size, self.likelihood.matrix.size)

    @property
    def measure(self) -> Measure:
        return self.family.measure

    @cached_property
    def counts(self) -> tuple[float, ...]:
        """The counts on which the exposure's effect rests, for disclosure control."""
        exposure = self.spec.exposure
        compared = () if exposure is None else (exposure, *self.spec.modifiers(exposure))
        return compared_counts(self.recorded(compared), self.spec)

    @cached_property
    def inference(self) -> Inference:
        if self.pooling:
            return self.pooling.inference
        maximum, errors, is_survey = self.maximum, self.errors, self.sample.survey is not None
        return Inference(
            Estimates(maximum.params, errors.covariance, errors.df, is_survey=is_survey),
            confidence=self.spec.confidence,
            unidentified=np.hstack([maximum.aliased, maximum.divergent]),
            untrusted=maximum.aliased if errors.untrusted is None else errors.untrusted,
            profile=profile_of(self.row_likelihood, maximum).limits
            if self.family.penalised
            else None,
        )

    @cached_property
    def absolute_inference(self) -> Inference:
        """For predicted risks, rates and means, which a penalty would bias."""
        if not self.family.penalised:
            return self.inference
        found = recentred(self.row_likelihood, self.maximum)
        estimates = Estimates(found.params, found.inverse_information)
        return replace(self.inference, estimates=estimates, profile=None)

    def linearised(self, gradients: Floats, totals: Floats) -> Floats:
        """The robust covariance of functions of the parameters and of totals over the rows."""
        deviations = self.deviations_of(gradients, totals)
        return self.errors.correction * deviations.T @ deviations

    def deviations_of(self, gradients: Floats, totals: Floats) -> Floats:
        """As `Sample.deviations`, so that those from several models of the same rows add up."""
        through_params = self._deviations[:, : gradients.shape[1]] @ gradients.T
        return self.sample.deviations(totals) + through_params

    @cached_property
    def _deviations(self) -> Floats:
        if self.errors.deviations is not None:
            return self.errors.deviations
        totals = self.sample.weight[:, None] * self.scores()
        return self.sample.deviations(totals) @ self.maximum.inverse_information

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """term, estimate, std_error, conf_low, conf_high, p_value; link scale, original units."""
        names, contrasts = coefficient_rows(self)
        table = self.inference.reported(contrasts)
        table.insert(0, "term", names)
        return table

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each predictor's comparisons on the scale of the measure, the exposure's first."""
        return self._effects_of(list(self.design.variables))

    @cached_property
    def exposure_effects(self) -> pd.DataFrame:
        return self._effects_of([] if self.spec.exposure is None else [self.spec.exposure])

    def _effects_of(self, columns: list[str]) -> pd.DataFrame:
        effects = effects_table(self, self.inference, columns)
        return effects if self.pooling else with_one_sided_limits(self, effects)

    @cached_property
    def statistics(self) -> FitStatistics:
        found = fit_statistics(self, self.errors, self.null_log_likelihood)
        # One imputation's likelihood says nothing about the pooled model.
        return FitStatistics(found.parameters, found.residual_df) if self.pooling else found
