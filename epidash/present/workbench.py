"""One dataset with the results already worked out from it."""

from collections.abc import Callable, Hashable, Mapping
from threading import Lock, RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from epidash.core.progress import checkpoint
from epidash.core.threads import on_one_thread
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import require_answered
from epidash.models.fit import fit
from epidash.models.question.described import as_described
from epidash.models.question.open_questions import model_questions
from epidash.models.result import FittedModel
from epidash.models.spec import ModelSpec
from epidash.present import policy

T = TypeVar("T")

_MOST_RESULTS = 128
_MODEL_BYTES = 500_000_000
_MOST_MODELS = 20
_MANY_ROWS = 50_000


class Workbench:
    """Keys need no digest: a Workbench serves one Dataset, which never changes."""

    def __init__(self, data: Dataset, tables: Mapping[str, Dataset] | None = None) -> None:
        self.data = data
        self.tables = dict(tables or {})
        """The project's other tables, by name."""
        self._results: LRUCache[Hashable, Any] = LRUCache(_MOST_RESULTS)
        self._models: LRUCache[Hashable, Any] = LRUCache(_MODEL_BYTES, _share_of_budget)
        self._lock = Lock()
        self._key_locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()

    def model(self, spec: ModelSpec) -> FittedModel:
        def fitted() -> FittedModel:
            require_answered(model_questions(self.data, as_described(self.data, spec)))
            return fit(self.data, spec)

        return self._get_or_compute(self._models, spec, fitted)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For small results. One that holds a FittedModel would escape the memory budget."""
        return self._get_or_compute(self._results, key, compute)

    def has(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._results

    @property
    def is_large(self) -> bool:
        """Whether dozens of refits would keep a user waiting."""
        return len(self.data.frame) >= _MANY_ROWS

    def _get_or_compute(
        self, cache: LRUCache[Hashable, Any], key: Hashable, compute: Callable[[], T]
    ) -> T:
        with self._lock:
            key_lock = self._key_locks.setdefault(key, RLock())
        # One lock for each key: a result is computed once, and does not block the others.
        with key_lock:
            with self._lock:
                if key in cache:
                    found: T = cache[key]
                    return found
            checkpoint()
            # A result is shared by every style, unless it sets one itself and has it in its key.
            with policy.writing(policy.EXACT):
                result = on_one_thread(compute)()
            with self._lock:
                cache[key] = result
            return result


def _share_of_budget(model: FittedModel) -> int:
    return min(_MODEL_BYTES, max(8 * model.cells, _MODEL_BYTES // _MOST_MODELS))
