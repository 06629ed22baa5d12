"""What each exact shortcut in fitting buys: the same job with that one switched off."""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import epidash as ed
from benchmarks.cohort import COVARIATES, cohort
from benchmarks.timing import Result, best_time
from epidash.analyses.selection import moves
from epidash.core import threads
from epidash.models import estimation
from epidash.models.optimise.warm_start import Start

ROWS = 200_000


def run() -> Iterator[Result]:
    frame, question = cohort(ROWS), {"exposure": "exposed", "covariates": COVARIATES}
    spec = ed.ModelSpec(family="logistic", outcome="ill", **question)
    model = ed.fit(frame, spec)
    linear = ed.fit(frame, spec.replace(family="linear", outcome="level"))
    fitting, refitting = partial(ed.fit, frame, spec), partial(ed.term_tests, model)
    forward = partial(ed.select_terms, model, ed.Strategy(direction="forward"))
    shortcuts = {
        "a pilot fit": (fitting, estimation, "pilot_start", lambda *_: Start()),
        "BFGS steps": (refitting, estimation, "quasi_newton", lambda _, start, *__: start),
        "warm starts": (refitting, estimation, "start_near", lambda *_: Start()),
        "a shared null model": (refitting, estimation, "null_within", lambda *_: None),
        "both cores": (refitting, threads, "THREADS", 1),
        "likelihood bounds": (forward, moves.LikelihoodBounds, "of", lambda *_: None),
        "least squares from sums": (
            partial(ed.select_terms, linear),
            moves,
            "least_squares_part",
            lambda *_: None,
        ),
    }
    for name, (job, owner, attribute, switched_off) in shortcuts.items():
        with patch.object(owner, attribute, switched_off):
            without = best_time(job)
        yield Result(f"Shortcut: {name}", ROWS, best_time(job), {"without it": without})
