"""The people whom Explore describes, and the columns read accordingly."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered import rao_scott_test
from epidash.analyses.explore.significance import association_test
from epidash.analyses.explore.weighted import averaging_one, weighted_tally
from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.significance import Test
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import (
    as_levels,
    as_numbers,
    numbered,
    require_workable,
    without_unused,
)
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.periods import as_dates
from epidash.datasets.tally import Tally, cross_count, tally
from epidash.models.focus import Focus
from epidash.models.question.described import (
    focus_as_described,
    has_spells,
    refuse_survey,
    spells_phrase,
)
from epidash.models.question.open_questions import design_remarks, row_questions
from epidash.models.sample.counting import column_values, counted
from epidash.models.sample.outcomes import code_outcome
from epidash.models.sample.record import Sample, Values
from epidash.models.sample.survey import SurveyDesign
from epidash.models.sample.survey_reading import survey_design

MOST_GROUPS = 12


class People:
    """A Sample of every row that stands for somebody, and any column read for those rows.

    `descriptive` is for a result with no interval or test, which any kind of row can give.
    `weighted` is for one that honours a survey's design. Any other refuses a survey.
    """

    def __init__(
        self,
        data: Dataset | pd.DataFrame,
        focus: Focus | None = None,
        descriptive: bool = False,
        weighted: bool = False,
    ) -> None:
        self.data = data = as_dataset(data)
        self.focus = focus = focus_as_described(data, focus or Focus())
        if not (descriptive or weighted):
            refuse_survey(data)
        size, linked_by = len(data.frame), None if descriptive else focus.linked_by
        cluster = None if linked_by is None else as_levels(data.column(linked_by))
        events = np.zeros(size)
        if focus.trials is not None:
            events = code_outcome(data, focus.as_spec(""), "binary")[0]
        every_row = Sample(np.arange(size), {}, events, np.ones(size), cluster=cluster)
        self.notices: tuple[Notice, ...] = (*row_questions(data, focus), *design_remarks(data))
        known = np.ones(size, bool)
        for column in filter(None, (focus.frequency, focus.trials, linked_by)):
            if (gap := data.column(column).isna().to_numpy()).any():
                message = f"Rows left out because {self.name(column)} is missing: {gap.sum():,}."
                self.notices += (Notice(code="missing_count", message=message),)
                known &= ~gap
        if (survey := self._design(descriptive) if weighted else None) is not None:
            known &= survey.weights > 0
        sample = counted(data, focus, every_row, known)
        if not len(sample):
            raise InputError("The data have no rows with anybody in them.", code="no_rows")
        self.sample = sample.in_survey(survey)
        self.count, self.weight = sample.count, self.sample.weight
        self.total = float(sample.count.sum())
        self._rows = slice(None) if sample is every_row else sample.positions

    def _design(self, descriptive: bool) -> SurveyDesign | None:
        try:
            if (survey := survey_design(self.data)) is None:
                return None
            focus = self.focus
            for column in filter(None, (focus.frequency, focus.trials, focus.linked_by)):
                raise InputError(
                    f"{self.name(column)} cannot count or link the rows of a survey, whose design "
                    "does both. Remove it.",
                    code="unsupported",
                )
            if not descriptive and survey.df(np.flatnonzero(survey.weights)) < 1:
                raise InputError(
                    "These rows leave the survey's design no degrees of freedom, since no stratum "
                    "has people in two PSUs. Check the strata and PSUs, or widen any filter.",
                    code="no_design_df",
                )
        except InputError as error:
            if not descriptive:
                raise
            message = f"These figures are unweighted until the survey's design is settled. {error}"
            self.notices += (Notice(code="unsettled_design", message=message),)
            return None
        if weightless := np.count_nonzero(survey.weights == 0):
            message = f"Rows left out because their weight is zero: {weightless:,}."
            self.notices += (Notice(code="zero_weight", level="info", message=message),)
        return survey

    @property
    def is_clustered(self) -> bool:
        """Whether variances come from clusters or from a survey's design."""
        return self.sample.is_grouped

    @property
    def is_survey(self) -> bool:
        return self.sample.survey is not None

    def weights_of(self, rows: Flags) -> Floats:
        """They add up to the people in these rows."""
        return averaging_one(self.weight[rows]) if self.is_survey else self.count[rows]

    def tally(self, values: Floats, rows: Integers | Flags | slice = slice(None)) -> Tally:
        return (weighted_tally if self.is_survey else tally)(values[rows], self.weight[rows])

    def _is_split(self, column: str | None) -> bool:
        """Whether it holds events out of trials, which have become rows of Yes and of No."""
        return self.focus.trials is not None and column == self.focus.outcome

    @property
    def columns(self) -> list[str]:
        """All but those that say how many people a row stands for, or how it was sampled."""
        design = self.data.rows.columns if self.data.rows and self.is_survey else []
        taken = {self.focus.frequency, self.focus.trials, *design}
        return [column for column in self.data.frame if column not in taken]

    def name(self, column: str) -> str:
        return quoted(self.data.label(column))

    def raw(self, column: str) -> pd.Series:
        return self.data.column(column).iloc[self._rows]

    def values(self, column: str) -> Values:
        """Levels for categories and for 0/1 columns, and otherwise numbers."""
        focus = self.focus
        is_event = column == focus.outcome and (focus.event or focus.trials) is not None
        if self._is_split(column):
            return self.levels(column)
        if column == focus.outcome and focus.outcome_is_count and not is_event:
            return self.numbers(column)
        values = column_values(self.data, column, is_event or column in focus.categorical)
        if isinstance(values, pd.Categorical):
            return without_unused(values[self._rows])
        return require_workable(self.data, column, values[self._rows])

    def numbers(self, column: str) -> Floats:
        return require_workable(self.data, column, as_numbers(self.data, column)[self._rows])

    def levels(self, column: str) -> pd.Categorical:
        if self._is_split(column):
            codes = np.nan_to_num(self.sample.outcome, nan=-1).astype(np.int8)
            return without_unused(pd.Categorical.from_codes(codes, ["No", "Yes"]))
        levels = as_levels(self.data.column(column))
        return levels if isinstance(self._rows, slice) else without_unused(levels[self._rows])

    def forms_groups(self, column: str, most: int = MOST_GROUPS) -> bool:
        """Whether its values are few enough to set side by side."""
        if self._is_split(column):
            return True
        dtype = self.data.column(column).dtype
        if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) <= most:
            return True
        values = self.raw(column)
        # The first rows settle it for almost every measurement.
        return bool(values.head(5_000).nunique() <= most and len(numbered(values)[1]) <= most)

    def groups(self, column: str, most: int = MOST_GROUPS) -> pd.Categorical:
        if not self.forms_groups(column, most):
            raise InputError(
                f"{self.name(column)} has more than {most} different values, too many to compare "
                "as groups. Bin or merge them on the Data page.",
                code="too_many_levels",
                column=column,
            )
        levels = self.levels(column)
        if not len(levels.categories):
            raise InputError(
                f"{self.name(column)} is empty. Choose another column.",
                code="no_rows",
                column=column,
            )
        return levels

    def dates(self, column: str) -> pd.Series:
        return as_dates(self.data, column).iloc[self._rows]

    def missing(self, column: str) -> Flags:
        if column not in self.data.frame:
            self.data.column(column)  # Raises. A column with an open question still has gaps.
        return pd.isna(self.data.frame[column].array)[self._rows]

    def events(self) -> tuple[Floats, str | None]:
        """Each person's events with NaN for unknown, and the level that is the event if any."""
        if self.focus.trials is not None:
            return self.sample.outcome, "Yes"
        spec = self.focus.as_spec("")
        if self.focus.outcome_is_count:
            events, event = code_outcome(self.data, spec, "count")
        elif spec.event is None:
            events, event = code_outcome(self.data, spec, "binary")
        else:
            # As in survival data, every level but the named one is a non-event.
            events, event = code_outcome(self.data, spec, "survival")
        return events[self._rows], event

    def person_time(self) -> Floats:
        """Each person's time at risk; one unit each where there is no time."""
        time, entry = self.focus.time, self.focus.entry
        if time is None:
            return np.ones(len(self.count))
        at_risk = self.numbers(time) - (0.0 if entry is None else self.numbers(entry))
        if (at_risk < 0).any():
            raise InputError(
                f"{self.name(time)} gives a negative time at risk, such as "
                f"{np.nanmin(at_risk):g}. If that is a code for unknown, set it to missing.",
                code="negative_time",
                column=time,
            )
        return at_risk

    def complete(self, columns: Mapping[str, Values]) -> tuple[Flags, tuple[Notice, ...]]:
        """The rows that have all these values, and every notice about who is left out."""
        return self.without({column: pd.isna(values) for column, values in columns.items()})

    def without(self, gaps: Mapping[str, Flags]) -> tuple[Flags, tuple[Notice, ...]]:
        """As `complete`, from the rows that are missing in each column."""
        keep = ~np.logical_or.reduce([np.zeros(len(self.count), bool), *gaps.values()])
        if keep.all():
            return keep, self.notices
        names = listed([self.name(column) for column, gap in gaps.items() if gap.any()])
        if not keep.any():
            raise InputError(f"Every row has a value missing in {names}.", code="no_rows")
        lost = self.total - self.count @ keep
        message = f"Left out for missing values in {names}: {lost:,.0f} of {self.total:,.0f}."
        return keep, (*self.notices, Notice(code="missing", level="info", message=message))

    def association(self, down: pd.Categorical, along: pd.Categorical) -> Test:
        """The test that suits these rows, of whether two categories go together."""
        if self.is_clustered:
            return rao_scott_test(self.sample, down.codes, along.codes)
        return association_test(cross_count([down, along], self.count))

    def refuse_spells(self) -> None:
        """For a result that would count each spell as a person."""
        if has_spells(self.data):
            raise InputError(
                f"{spells_phrase(self.data)}, so this view would count some people several times. "
                "Rates and survival curves allow for that.",
                code="unsupported",
            )
