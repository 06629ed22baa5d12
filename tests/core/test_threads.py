"""Work that is shared among threads gives what one thread gives, and stops when it is left."""

import threading
import time

import numpy as np
import pandas as pd
import pytest

import epidash as ed
from epidash.core import arrays, threads
from epidash.core.progress import checkpoint, watched
from epidash.core.threads import in_parallel

LARGE = 10**6


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 3)


def test_results_keep_their_order_though_jobs_overlap():
    all_started = threading.Barrier(3, timeout=30)

    def work(number):
        all_started.wait()
        time.sleep(0.01 * (2 - number % 3))
        return number

    assert list(in_parallel(work, range(6), LARGE)) == list(range(6))


def test_the_first_error_in_order_is_the_one_raised():
    def work(number):
        time.sleep(0.05 * (number == 1))
        if number:
            raise ValueError(number)

    with pytest.raises(ValueError, match="1"):
        list(in_parallel(work, range(3), LARGE))


def test_small_huge_and_nested_jobs_start_no_threads():
    def threads_used(cells):
        return set(in_parallel(lambda _: threading.current_thread(), range(4), cells))

    assert threads_used(100) == threads_used(10**9) == {threading.current_thread()}
    assert all(len(used) == 1 for used in in_parallel(threads_used, [LARGE] * 3, LARGE))


def test_leaving_stops_the_jobs_under_way():
    class Left(BaseException):
        pass

    started, before = threading.Event(), threading.active_count()

    def leave(_):
        if started.is_set():
            raise Left

    def endless(_):
        started.set()
        while True:
            checkpoint()

    with pytest.raises(Left), watched(leave):
        list(in_parallel(endless, range(10), LARGE))
    assert threading.active_count() <= before


def _tables(family):
    random, rows = np.random.default_rng(3), 2_500
    age, exposed = random.normal(50, 10, rows), random.integers(0, 2, rows)
    frame = pd.DataFrame(
        {
            "ill": (random.random(rows) < 0.2 + 0.1 * exposed).astype(int),
            "days": random.integers(1, 200, rows),
            "exposed": exposed,
            "age": age,
            "weight": np.where(random.random(rows) < 0.1, np.nan, age + random.normal(20, 9, rows)),
            "area": random.choice(list("ABC"), rows),
        }
    )
    spec = ed.ModelSpec(
        family=family,
        design="cohort",
        outcome="ill",
        time="days" if family == "cox" else None,
        exposure="exposed",
        covariates=["age", "weight", "area"],
    )
    model = ed.fit(frame, spec)
    return [
        ed.fit(frame, spec.replace(imputation=ed.Imputation(m=5))).effects,
        ed.assess_confounding(model).changes,
        ed.screen_modifiers(model).tests,
        ed.term_tests(model),
        pd.DataFrame(ed.select_purposefully(model).log),
        ed.validate(model, resampling=ed.Resampling(resamples=20)).measures,
    ]


@pytest.mark.parametrize("family", ["logistic", "cox"])
def test_no_digit_depends_on_the_number_of_cores(monkeypatch, family):
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(arrays, "_BLOCKS_IN_A_JOB", 1)
    monkeypatch.setattr(threads, "_FEWEST_CELLS", 1)
    shared = _tables(family)
    monkeypatch.setattr(threads, "THREADS", 1)
    for found, alone in zip(shared, _tables(family), strict=True):
        pd.testing.assert_frame_equal(found, alone, check_exact=True)
