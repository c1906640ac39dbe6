"""Cycle means: the eigenvalue of a max-plus or min-plus matrix."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _graphs, _native
from ._checks import Semiring
from ._graphs import Reading
from ._sparse import SparseMatrix, is_sparse

_MOST = 2**31 - 1


@dataclass(frozen=True)
class CycleMean:
    value: float
    """The best mean of a cycle, or the semiring's zero if there is no cycle."""
    fraction: Fraction | None
    """The same exactly, for a cycle of integer weights."""
    cycle: list[int]
    """Each vertex of such a cycle once, along the entries a[c[i], c[i + 1]]. Empty for none."""
    vector: NDArray[np.float64]
    """An eigenvector. It is the zero where no path leads to that cycle."""
    cycle_times: NDArray[np.float64]
    """For each vertex, the best mean among the cycles that it reaches."""


def _tokens_at(tokens: Any, shape: tuple[int, ...], starts: Any, ends: Any) -> NDArray[np.int32]:
    table = tokens.tocsr() if hasattr(tokens, "tocsr") else np.asarray(tokens)
    if table.shape != shape:
        raise ValueError(f"tokens has shape {table.shape}, but a has {shape}")
    if table.dtype.kind not in "iub":
        raise TypeError(f"tokens has dtype {table.dtype}, but must hold integers")
    counts = np.asarray(table[starts, ends] if len(starts) else []).ravel()
    outside = counts[(counts < 0) | (counts > _MOST)]
    if outside.size:
        raise ValueError(f"tokens holds {outside[0]}, but counts run from 0 to {_MOST}")
    return counts.astype(np.int32)


def cycle_mean(
    a: ArrayLike | SparseMatrix,
    semiring: Semiring = "max-plus",
    *,
    tokens: ArrayLike | SparseMatrix | None = None,
) -> CycleMean:
    """The greatest (max-plus) or least (min-plus) mean weight of a cycle: a's eigenvalue.

    `a` is a NumPy array or a scipy sparse matrix, whose absent entries are the zero. With `tokens`,
    a matrix of a's shape, the mean is a cycle's weight over its tokens, and a cycle with none
    raises DeadlockError.
    """
    reading = Reading(semiring, name="a")
    if is_sparse(a):
        edges = reading.edges(a)
    else:
        matrix = np.asarray(a)
        _graphs.check_square("a", matrix.shape)
        _checks.check_dtype("a", matrix.dtype, semiring)
        edges = _graphs.dense_edges(matrix, semiring)
    n = edges.vertices
    counts = None if tokens is None else _tokens_at(tokens, (n, n), edges.starts, edges.ends)
    cycle, vector, times = np.empty(n, np.int32), np.empty(n), np.empty(n)
    arrays = (cycle, vector, times, *edges.lists(), counts)
    value, numerator, denominator, length = _native.cycle_mean(semiring, arrays)
    fraction = Fraction(numerator, denominator) if denominator else None
    return CycleMean(value, fraction, cycle[:length].tolist(), vector, times)
