"""scipy's sparse matrices, which are known by their methods, so that scipy stays optional."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class SparseMatrix(Protocol):
    def tocoo(self) -> Any: ...


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocoo")


def has_padding(matrix: Any) -> bool:
    """Whether the stored zeros only fill up blocks, as in what scipy.sparse.kron returns."""
    return getattr(matrix, "format", None) == "bsr" and matrix.blocksize != (1, 1)


def to_dense(matrix: Any, semiring: str, zero: Any) -> NDArray[Any]:
    """With the semiring's zero where there is no entry, and its sum of duplicates."""
    entries = matrix.tocoo()
    kept = np.flatnonzero(entries.data) if has_padding(matrix) else slice(None)
    axes = (entries.row, entries.col) if matrix.ndim == 2 else entries.coords
    places, values = tuple(axis[kept] for axis in axes), entries.data[kept]
    dense = np.full(matrix.shape, zero, matrix.dtype)
    dense[places] = values
    sums: dict[str, np.ufunc] = {"min": np.fmin, "max": np.fmax, "or": np.bitwise_or}
    sums[semiring.partition("-")[0]].at(dense, places, values)
    return dense


def compressed(name: str, matrix: Any) -> tuple[bool, tuple[NDArray[Any], ...]]:
    """Whether it is by columns; and contiguous values, offsets and indices. Unlike scipy's own
    conversion, this keeps duplicates apart."""
    by_columns = getattr(matrix, "format", None) == "csc"
    lines = matrix.shape[1 if by_columns else 0]
    if by_columns or getattr(matrix, "format", None) == "csr":
        values, offsets, indices = matrix.data, matrix.indptr, matrix.indices
    else:
        entries = matrix.tocoo()
        kept = np.flatnonzero(entries.data) if has_padding(matrix) else np.arange(entries.nnz)
        order = kept[np.argsort(entries.row[kept], kind="stable")]
        values, indices = entries.data[order], entries.col[order]
        offsets = np.searchsorted(entries.row[order], np.arange(lines + 1))
    if len(offsets) != lines + 1 or len(indices) != len(values):
        raise ValueError(f"{name}'s offsets, indices and data do not fit each other in length")
    kind = np.int32 if offsets.dtype == indices.dtype == np.int32 else np.int64
    lists = (np.ascontiguousarray(x, kind) for x in (offsets, indices))
    return by_columns, (np.ascontiguousarray(values), *lists)
