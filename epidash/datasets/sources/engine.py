"""Run a query on a source, in a way that can be cancelled."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import ibis
import pyarrow as pa

from epidash.core.progress import checkpoint

T = TypeVar("T")
SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Engine:
    backend: Any
    table: ibis.Table
    is_text: bool = False
    """A CSV file declares no types, so every column is text until the reader has seen it."""

    @cached_property
    def first_rows(self) -> pa.Table:
        return self.run(self.table.limit(SAMPLE_ROWS))

    def run(self, query: ibis.Table) -> pa.Table:
        return cancellable(partial(self.fetch, query), self.cancel)

    def fetch(self, query: ibis.Table) -> pa.Table:
        return self.backend.to_pyarrow(query)

    def cancel(self) -> None:
        """Engines that Ibis gives no way to stop finish their query first."""
        if self.backend.name == "duckdb":
            self.backend.con.interrupt()
        elif self.backend.name == "postgres":
            self.backend.con.cancel()


def cancellable(work: Callable[[], T], cancel: Callable[[], None]) -> T:
    """Wait for the work at checkpoints, and cancel it if one of them raises."""
    with ThreadPoolExecutor(1) as worker:
        result = worker.submit(work)
        try:
            while not wait([result], 0.1).done:
                checkpoint()
        finally:
            # A request to stop is lost if it comes before the query has started.
            while not result.done():
                cancel()
                wait([result], 0.1)
        return result.result()
