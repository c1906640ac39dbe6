"""Residuation: the latest starts that meet deadlines."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _native, _runtime
from ._arrays import as_array
from ._checks import Semiring
from ._sparse import SparseMatrix, compressed, is_sparse

# Under a second's work, after which Python sees to signals.
_TERMS_IN_A_CALL = 2**29


def residuate(
    a: ArrayLike | SparseMatrix, b: ArrayLike, semiring: Semiring = "max-plus", *, threads: int = 0
) -> NDArray[Any]:
    """In max-plus the greatest x with a @ x <= b, and in min-plus the least with a @ x >= b.

    `a` is a NumPy matrix or a scipy sparse one, whose absent entries are the zero. `b` is a vector
    or a matrix of a's dtype, and so is x. An entry that nothing bounds is the infinity that is not
    the zero. Floats round to the side on which the bound holds.
    """
    matrix: Any = a if is_sparse(a) else as_array("a", a)
    bounds = as_array("b", b)
    dtype = _checks.check_factors(matrix.dtype, bounds.dtype, semiring)
    if type(bounds) is not np.ndarray or not (is_sparse(a) or type(matrix) is np.ndarray):
        raise ValueError("residuation runs on the host; move a and b there")
    if matrix.ndim != 2 or bounds.ndim not in (1, 2) or len(bounds) != matrix.shape[0]:
        raise ValueError(
            f"a has shape {matrix.shape} and b has {bounds.shape}, but a must be a matrix, and b a "
            "vector or a matrix with as many rows"
        )
    x = np.empty((matrix.shape[1], *bounds.shape[1:]), dtype)
    by_columns = False
    arrays: tuple[Any, ...] = (matrix, None, None)
    if is_sparse(a):
        by_columns, arrays = compressed("a", matrix)
    columns, results = (y[:, None] if y.ndim == 1 else y for y in (bounds, x))
    width = max(1, _TERMS_IN_A_CALL // max(1, arrays[0].size))
    for first in range(0, max(1, columns.shape[1]), width):
        views = (y[:, first : first + width] for y in (results, columns))
        _native.residuate(_runtime.context(None, threads), semiring, by_columns, (*views, *arrays))
    return x
