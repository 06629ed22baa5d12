"""A year of weekly alerts, for one series and for every state."""

from collections.abc import Iterator

import epidash as ed
from benchmarks.timing import Result, best_time, time_in_r

SETUP = "library(surveillance)"
FARRINGTON = """farringtonFlexible(
  sts(d$cases, epoch = as.Date(as.character(d$week)), frequency = 52),
  list(range = tail(seq_len(nrow(d)), 52), b = 5, w = 3, noPeriods = 10, pastWeeksNotIncluded = 26,
    weightsThreshold = 2.58, pThresholdTrend = 1, alpha = 0.01, thresholdMethod = "nbPlugin"))"""


def run() -> Iterator[Result]:
    states = ed.load_example("salmonella").frame
    whole = states.groupby("week", as_index=False).cases.sum()
    spec = ed.TrendSpec(time="week", outcome="cases")
    peers = time_in_r(whole, {"R farringtonFlexible": FARRINGTON}, SETUP)
    seconds = best_time(lambda: ed.weekly_alerts(whole, spec))
    yield Result("Alerts: a year of one series", len(whole), seconds, peers)
    seconds = best_time(lambda: ed.weekly_alerts(states, spec.replace(group="state")))
    yield Result("Alerts: a year of 16 states and their total", len(states), seconds)
