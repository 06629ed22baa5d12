"""Names for the kinds of array, and sums over many rows."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from epidash.core.progress import checkpoint
from epidash.core.threads import in_parallel

T = TypeVar("T")

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# A block of this many cells stays in the processor's cache.
_BLOCK_CELLS = 131_072
_BLOCKS_IN_A_JOB = 16


def sum_by(index: Integers, values: Floats, size: int = 0) -> Floats:
    """The sum of `values` at each index, for at least `size` indices."""
    return np.bincount(index, values, size).astype(float, copy=False)


def blocks(matrix: Floats) -> Iterator[slice]:
    size = max(1024, _BLOCK_CELLS // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), size):
        checkpoint()
        yield slice(start, start + size)


def by_block(work: Callable[[Floats, slice], T], matrix: Floats) -> Iterator[T]:
    """`work` on each block and its rows, shared among the cores and returned in order.

    Multiply with `np.dot` in it: where the product is small, `@` keeps other threads waiting.
    """

    def job(parts: list[slice]) -> Iterator[T]:
        for rows in parts:
            checkpoint()
            yield work(np.asfortranarray(matrix[rows]), rows)

    parts = list(blocks(matrix))
    jobs = [parts[at : at + _BLOCKS_IN_A_JOB] for at in range(0, len(parts), _BLOCKS_IN_A_JOB)]
    cells = _BLOCKS_IN_A_JOB * _BLOCK_CELLS if len(jobs) > 1 else 0
    return chain.from_iterable(in_parallel(lambda parts: list(job(parts)), jobs, cells))


def weighted_gram(matrix: Floats, weights: Floats) -> Floats:
    """X'WX without a second copy of X."""
    parts = by_block(lambda block, rows: np.dot(block.T * weights[rows], block), matrix)
    return sum(parts, np.zeros((matrix.shape[1],) * 2))


def squared_lengths(rows: Floats, metric: Floats) -> Floats:
    """x′Mx for each row x, without a second copy of the rows."""
    parts = by_block(lambda block, _: np.einsum("ji,ij->i", metric.T @ block.T, block), rows)
    return np.concatenate(list(parts))
