"""From dates of entry, exit and events to a follow-up time and an outcome."""

from datetime import date
from typing import Literal

import numpy as np
from pydantic import Field

from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import relabelled
from epidash.datasets.dataset import ColumnInfo, Dataset
from epidash.datasets.steps.deriving import TimeUnit
from epidash.datasets.steps.moments import DAYS_IN, as_days, day_number, tidy
from epidash.datasets.steps.step import (
    Done,
    Labeller,
    Name,
    Step,
    with_new_column,
    with_rows,
    with_values,
    with_warning,
)
from epidash.datasets.wording import level_counts, rows

CENSORED = "Censored"
AGE_AT_ENTRY = "age at entry"
HALF_A_DAY = 0.5
_FOLLOW_UP = "follow-up"
_FEWEST_LOST, _MANY_LOST = 5, 0.1


class FollowUp(Step):
    """Follow each person from entry to their first event or exit. Dates may be years, as 1998.9.

    Parameters
    ----------
    entry, exits, study_end
        The date of entry; any dates on which observation ends; and one last day for everyone.
    events, names
        The date of each kind of event, blank for those who never had it. With one, the outcome is
        Yes or No. With several it is "Censored" or the event's name, by default its label. An
        event on the day of exit counts, and of two on one day the first listed does.
    birth, scale
        The date of birth, which adds "age at entry"; and "study" for time since entry, or "age".
    same_day, backwards
        Follow-up that ends on the day of entry gets "half_day", or is left out: "leave_out". If it
        ends before entry: "refuse" or "leave_out".
    time, unit, outcome
        The new columns' names, and the unit of time.

    Examples
    --------
    >>> ed.FollowUp(entry="diagnosed", events=["died"], study_end="2009-12-31")
    """

    step: Literal["follow_up"] = "follow_up"
    entry: str
    events: tuple[str, ...] = Field(min_length=1)
    names: tuple[Name, ...] = ()
    exits: tuple[str, ...] = ()
    study_end: date | None = None
    birth: str | None = None
    scale: Literal["study", "age"] = "study"
    same_day: Literal["half_day", "leave_out"] = "half_day"
    backwards: Literal["refuse", "leave_out"] = "refuse"
    time: Name = _FOLLOW_UP
    unit: TimeUnit = "years"
    outcome: Name = "outcome"

    @property
    def origin(self) -> str:
        """The column of the dates at which its time is zero."""
        return str(self.birth) if self.scale == "age" else self.entry

    @property
    def for_everyone(self) -> Step | None:
        return None if "leave_out" in (self.same_day, self.backwards) else self

    def describe(self, label: Labeller) -> str:
        ends = [*map(label, (*self.events, *self.exits)), *filter(None, [self.study_end])]
        scale = "age" if self.scale == "age" else "time since entry"
        same_day = "gets half a day" if self.same_day == "half_day" else "is left out"
        backwards = " One before entry is left out." if self.backwards == "leave_out" else ""
        return (
            f"Follow each person from {label(self.entry)} to the first of "
            f"{listed(list(map(str, ends)), 12)}, making {label(self.outcome)} and "
            f"{label(self.time)} ({scale}, in {self.unit}). An exit on the day of entry "
            f"{same_day}.{backwards}"
        )

    def apply(self, data: Dataset) -> Done:
        self._check()
        entry = as_days(data, self.entry)
        events = np.array([as_days(data, column) for column in self.events])
        exits = [as_days(data, column) for column in self.exits]
        last_day = day_number(self.study_end) if self.study_end else np.nan
        exit = np.fmin.reduce([*exits, np.full(len(entry), last_day)])
        first = np.fmin.reduce(events)
        # An exit that is a date alone takes in the whole of that day.
        has_event = (
            (first <= exit) | (np.floor(first) == exit) | (np.isnan(exit) & ~np.isnan(first))
        )
        end = np.asarray(np.where(has_event, first, exit), float)
        same_day = (end == entry) | (end == np.floor(entry))
        backwards = (end < entry) & ~same_day
        remarks = self._settled(same_day, backwards, has_event)
        end = np.where(same_day, entry + HALF_A_DAY, end)
        keep = ~backwards & ~(same_day & (self.same_day == "leave_out"))
        if not keep.any():
            raise InputError("Nobody has any follow-up. Check that entry and exit are not swapped.")
        is_unknown = np.isnan(end - entry)
        codes = np.where(has_event, (events == first).argmax(axis=0) + 1, 0)
        levels = self._levels(data)
        outcome = relabelled(np.where(is_unknown, -1, codes), levels, levels)
        data = self._with_times(with_new_column(data, self.outcome, outcome), entry, end)
        years = np.nansum((end - entry)[keep]) / DAYS_IN["years"]
        counts = {
            "An event after exit is not counted in {}.": ~np.isnan(first) & ~has_event,
            "Two events share a day in {}; the first listed counts.": has_event
            & ((events == first).sum(axis=0) > 1),
            "Entry or exit is missing in {}, so the outcome is too.": is_unknown,
        }
        remarks += [text.format(rows(n)) for text, f in counts.items() if (n := (f & keep).sum())]
        lost = keep & ~has_event & ~(first > last_day) & (first - exit < DAYS_IN["years"])
        if lost.sum() >= max(_FEWEST_LOST, _MANY_LOST * (has_event & keep).sum()):
            message = (
                f"In {rows(lost.sum())} an event comes within a year after exit, and is not "
                "counted. If exit is only when people were last seen, risks are too low: make the "
                "exit the latest of those dates, with “Earliest, sum or count across columns”."
            )
            data = with_warning(data, "events_after_exit", message)
        data, _ = with_rows(data, keep)
        totals = [level_counts(data.frame[self.outcome].array), f"{years:,.1f} person-years."]
        return data, " ".join([*totals, *remarks])

    def _check(self) -> None:
        if not (self.exits or self.study_end):
            raise InputError(
                "Say when follow-up ends for those with no event: a column of dates of exit, or "
                "the study's last day."
            )
        if self.scale == "age" and self.birth is None:
            raise InputError("With age as the scale, give the date of birth.")
        if self.entry in (*self.events, *self.exits):
            raise InputError("The date of entry cannot also be that of an event or of exit.")

    def _levels(self, data: Dataset) -> list[str]:
        if len(self.events) == 1 and not self.names:
            return ["No", "Yes"]
        levels = [CENSORED, *(self.names or map(data.label, self.events))]
        if len(set(levels)) != len(self.events) + 1:
            raise InputError(f"Give each event a name of its own, other than {quoted(CENSORED)}.")
        return levels

    def _settled(self, same_day: Flags, backwards: Flags, has_event: Flags) -> list[str]:
        def told(flags: Flags, when: str) -> str:
            events = (flags & has_event).sum()
            return f"Follow-up ends {when} in {rows(flags.sum())}, {events:,} with an event"

        if backwards.any() and self.backwards == "refuse":
            raise InputError(
                f"{told(backwards, 'before entry')}; the first is row {backwards.argmax() + 1:,}. "
                "Correct those dates, or choose to leave such people out.",
                code="exit_before_entry",
            )
        fate = "given half a day" if self.same_day == "half_day" else "left out"
        cases = ((same_day, "on the day of entry", fate), (backwards, "before entry", "left out"))
        return [f"{told(flags, when)}: {done}." for flags, when, done in cases if flags.any()]

    def _with_times(self, data: Dataset, entry: Floats, end: Floats) -> Dataset:
        origin, per_unit = entry, DAYS_IN[self.unit]
        if self.birth is not None:
            born = as_days(data, self.birth)
            if (unborn := born > entry).any():
                raise InputError(
                    f"Birth comes after entry in {rows(unborn.sum())}; the first is row "
                    f"{unborn.argmax() + 1:,}. Correct those dates, or filter those rows out."
                )
            unit = self.unit if self.scale == "age" else "years"
            data = with_new_column(data, AGE_AT_ENTRY, tidy(entry - born) / DAYS_IN[unit], unit)
            origin = born if self.scale == "age" else entry
        times = np.where(np.isnan(entry), np.nan, tidy(end - origin) / per_unit)
        data = with_new_column(data, self.time, times)
        about = ColumnInfo(unit=self.unit)
        if self.scale == "age":
            # Under its usual name, a table would pass an age off as a length of follow-up.
            label = "Attained age" if self.time == _FOLLOW_UP else ""
            about = ColumnInfo(label=label, unit=self.unit, entry=AGE_AT_ENTRY)
        return with_values(data, self.time, times, about)
