"""Checkpoints in long work. They do nothing unless someone is watching.

A watcher stops the work by raising from a checkpoint, so keep no half-made state across one.
"""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Loop:
    what: str
    total: int
    done: int = 0


Watcher = Callable[[Loop | None], None]
"""It is given the outermost loop that is under way, if any."""
_watching: ContextVar[tuple[Watcher, list[Loop]] | None] = ContextVar("watching", default=None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """For the work of this thread only."""
    token = _watching.set((watcher, []))
    try:
        yield
    finally:
        _watching.reset(token)


def checkpoint() -> None:
    if watching := _watching.get():
        watcher, loops = watching
        watcher(loops[0] if loops else None)


def pause(seconds: float) -> None:
    """Wait, unless the watcher stops the work first."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        checkpoint()
        time.sleep(0.02)


def tracked(items: Collection[T], what: str) -> Iterator[T]:
    """The items, with a checkpoint before each. `what` reads as in “Reading column 3 of 20”."""
    watching = _watching.get()
    loops, loop = watching[1] if watching else [], Loop(what, len(items))
    loops.append(loop)
    try:
        for item in items:
            checkpoint()
            yield item
            loop.done += 1
    finally:
        loops.remove(loop)
