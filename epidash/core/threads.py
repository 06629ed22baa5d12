"""Share independent work among the cores, and keep linear algebra itself on one thread.

The matrices here are too narrow to gain from BLAS threads. And those spin while they wait for each
other, which makes a fit many times slower whenever another program holds a core.
"""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from contextvars import ContextVar, copy_context
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import threadpool_limits

from epidash.core.progress import Loop, checkpoint, watched

T = TypeVar("T")
R = TypeVar("R")

on_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")

THREADS = min(4, os.cpu_count() or 1)
# A smaller job is mostly Python, which only one thread can run at a time.
_FEWEST_CELLS = 500_000
# Each job may hold a copy of its matrix.
_MOST_CELLS_AT_ONCE = 100_000_000
_SECONDS_BETWEEN_CHECKPOINTS = 0.1
_is_worker = ContextVar("is_worker", default=False)

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11 locks it for all instances at once, so threads would wait for each other."""

        def __init__(self, function: Callable[..., object]) -> None:
            super().__init__(function)
            self.lock = nullcontext()


def in_parallel(work: Callable[[T], R], items: Iterable[T], cells: int) -> Iterator[R]:
    """As `map`, with the same results and errors in the same order.

    `cells` is the size of the matrix that one job works on. Items are drawn in the caller's
    thread, a few ahead, so random ones do not depend on the number of cores.
    """
    threads = min(THREADS, _MOST_CELLS_AT_ONCE // max(cells, 1))
    if threads < 2 or cells < _FEWEST_CELLS or _is_worker.get():
        yield from map(work, items)
        return
    abandoned, running = Event(), deque[Future[R]]()

    def stop_if_abandoned(_: Loop | None) -> None:
        if abandoned.is_set():
            raise CancelledError

    def job(item: T) -> R:
        _is_worker.set(True)
        with watched(stop_if_abandoned):
            checkpoint()
            return work(item)

    with on_one_thread, ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                running.append(pool.submit(copy_context().run, job, item))
                if len(running) > threads:
                    yield _awaited(running.popleft())
            while running:
                yield _awaited(running.popleft())
        finally:
            abandoned.set()


def _awaited(job: Future[R]) -> R:
    checkpoint()
    while not wait([job], _SECONDS_BETWEEN_CHECKPOINTS).done:
        checkpoint()
    return job.result()
