"""Who is at risk at each event time, as index ranges, so that sums over risk sets are linear."""

from dataclasses import dataclass

import numpy as np

from epidash.core.arrays import Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.threads import cached_property
from epidash.models.families.ties import Ties, tie_terms
from epidash.models.sample.record import Sample

MOST_EVENTS = 20_000_000
# As survival::aeqSurv: 0.1 + 0.2 and 0.3 are the same time.
_SAME_TIME = 1.5e-8
_SHORT_STRATUM = 64


@dataclass(frozen=True, eq=False)
class RiskSets:
    """A set is one event time in one stratum; sets are ordered by stratum, then time.

    A row is at risk in the sets after `before_first` up to `last`. The index `len(self)`
    stands for "no set".
    """

    times: Floats
    strata: Integers
    events: Floats
    event_weights: Floats
    """The same events, weighted. Tied events each get their set's mean weight, as in coxph."""
    last: Integers
    before_first: Integers | None
    event_rows: Integers

    def __len__(self) -> int:
        return len(self.times)

    def sum_at_risk(self, values: Floats) -> Floats:
        """For each set, the sum of a per-row quantity over the rows at risk."""
        changes = sum_by(self.last, values, len(self) + 1)
        if self.before_first is not None:
            changes -= sum_by(self.before_first, values, len(self) + 1)
        return self.accumulate(changes[:-1], backwards=True)

    def sum_failing(self, values: Floats) -> Floats:
        """For each set, the sum of a per-row quantity over the rows that fail in it."""
        return sum_by(self.event_sets, values[self.event_rows], len(self))

    def sum_while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of a per-set quantity over the sets in which it is at risk."""
        running = np.append(self.accumulate(values), 0.0)
        total = running[self.last]
        return total if self.before_first is None else total - running[self.before_first]

    def accumulate(self, values: Floats, backwards: bool = False) -> Floats:
        """Running sums that restart in each stratum, so that no stratum's rounding hits another."""
        sums = values.copy()
        long_strata, short_steps = self._schedule
        for stratum in long_strata:
            part = sums[stratum][::-1] if backwards else sums[stratum]
            np.cumsum(part, axis=0, out=part)
        if backwards:
            for later in reversed(short_steps):
                sums[later - 1] += sums[later]
        else:
            for later in short_steps:
                sums[later] += sums[later - 1]
        return sums

    @cached_property
    def event_sets(self) -> Integers:
        return self.last[self.event_rows]

    @cached_property
    def ties(self) -> Ties:
        ties = tie_terms(self.events)
        return ties._replace(weights=ties.weights * (self.event_weights / self.events)[ties.sets])

    @cached_property
    def _schedule(self) -> tuple[list[slice], list[Integers]]:
        """Long strata are summed one by one; short ones together, a position at a time."""
        _, starts, sizes = np.unique(self.strata, return_index=True, return_counts=True)
        long = sizes > _SHORT_STRATUM
        slices = [slice(s, s + n) for s, n in zip(starts[long], sizes[long], strict=True)]
        starts, sizes = starts[~long], sizes[~long]
        return slices, [starts[sizes > at] + at for at in range(1, sizes.max(initial=1))]


def find_risk_sets(sample: Sample) -> RiskSets:
    assert sample.time is not None
    if sample.n_events > MOST_EVENTS:
        raise InputError(f"A Cox model takes at most {MOST_EVENTS:,} events. Use a rate model.")
    count = len(sample)
    times = sample.time if sample.entry is None else np.concatenate([sample.time, sample.entry])
    distinct, ranks = np.unique(times, return_inverse=True)
    is_new = np.r_[True, np.diff(distinct) > _SAME_TIME * np.abs(distinct).mean()]
    distinct, ranks = distinct[is_new], (np.cumsum(is_new) - 1)[ranks]
    strata = np.zeros(count, np.int64) if sample.strata is None else sample.strata.codes
    keys = ranks + np.resize(strata.astype(np.int64) * len(distinct), len(ranks))
    if sample.entry is not None and (keys[:count] == keys[count:]).any():
        raise InputError("Some people leave at the moment they enter. Filter those rows out.")

    event_rows = np.flatnonzero(sample.outcome)
    if sample.strata is None:
        has_event = np.bincount(keys[event_rows], minlength=len(distinct)) > 0
        set_keys, latest = np.flatnonzero(has_event), (np.cumsum(has_event) - 1)[keys]
    else:
        set_keys = np.unique(keys[event_rows])
        latest = np.searchsorted(set_keys, keys, side="right") - 1
    set_strata, set_ranks = np.divmod(set_keys, len(distinct))
    latest[(latest < 0) | (set_strata[latest] != np.resize(strata, len(ranks)))] = len(set_keys)
    return RiskSets(
        times=distinct[set_ranks],
        strata=set_strata,
        events=sum_by(latest[event_rows], sample.count[event_rows], len(set_keys)),
        event_weights=sum_by(latest[event_rows], sample.weight[event_rows], len(set_keys)),
        last=latest[:count],
        before_first=None if sample.entry is None else latest[count:],
        event_rows=event_rows,
    )
