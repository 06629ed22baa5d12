"""Cumulative incidence with its errors, beside R's survfit."""

from collections.abc import Iterator

import numpy as np

import epidash as ed
from benchmarks.time_competing import with_two_causes
from benchmarks.timing import Result, best_time, time_in_r

FOCUS = ed.Focus(outcome="end", event="1", competing=["2"], time="days")
_SURVFIT = "survfit(Surv(days, factor(end)) ~ exposed, d)$std.err"


def run() -> Iterator[Result]:
    rows = with_two_causes(200_000)[["days", "end", "exposed"]]
    peers = time_in_r(rows, {"R survfit": _SURVFIT}, "library(survival)")
    seconds = best_time(lambda: ed.cumulative_incidence(rows, FOCUS, "exposed"))
    yield Result("Cumulative incidence, with errors and Gray's test", len(rows), seconds, peers)
    untied = rows.head(5_000).assign(days=lambda d: d.days + np.linspace(0.1, 0.9, len(d)))
    alone = FOCUS.replace(competing=(), confirmed=["end"])
    seconds = best_time(lambda: ed.parametric_curves(untied, alone))
    yield Result("Four parametric curves, with no tied times", len(untied), seconds)
