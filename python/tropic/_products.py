"""Products. Shapes follow numpy.matmul: vectors, matrices, and batches that broadcast."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _checks, _native, _runtime
from ._arrays import Array, Input, Place, as_array
from ._checks import Semiring, Shape
from ._sparse import SparseMatrix, compressed, is_sparse, to_dense

Prune: TypeAlias = Literal["auto", "off", "force"]

_TERMS_OF_A_SLOW_PRODUCT = 2**28
# About a second's work, after which Python sees to signals.
_SPARSE_TERMS_IN_A_CALL = 2**32

# The flags of calls.c. The lowest asks to accumulate.
_SPARSE_ON_RIGHT, _BY_COLUMNS = 2, 4
_PRUNE = {"auto": 0, "off": 8, "force": 16}


def _flags_for(prune: Prune) -> int:
    if type(prune) is not str or prune not in _PRUNE:
        raise ValueError(f"prune is {prune!r}, not 'auto', 'off' or 'force'")
    return _PRUNE[prune]


def _factor(name: str, value: Any, semiring: Semiring, may_stay_sparse: bool) -> Array:
    if not is_sparse(value):
        return as_array(name, value)
    _checks.check_dtype(name, value.dtype, semiring)
    if may_stay_sparse and value.ndim == 2:
        return value
    return to_dense(value, semiring, zero(semiring, value.dtype))


class _Product:
    """Two checked factors, with a vector made a row of A or a column of B."""

    __slots__ = ("a", "a_shape", "b", "b_shape", "dtype", "full_shape", "shape")

    def __init__(self, a: Any, b: Any, semiring: Semiring, takes_sparse: bool = False) -> None:
        if takes_sparse:
            first = _factor("a", a, semiring, True)
            second = _factor("b", b, semiring, not is_sparse(first))
        else:
            first, second = as_array("a", a), as_array("b", b)
        self.dtype = _checks.check_factors(first.dtype, second.dtype, semiring)
        self.a_shape: Shape = tuple(first.shape)
        self.b_shape: Shape = tuple(second.shape)
        if first.ndim >= 2 and second.ndim >= 2:
            self.a, self.b = first, second
            self.shape = self.full_shape = _checks.product_shape(self.a_shape, self.b_shape)
            return
        _checks.check_not_scalar(first.ndim, second.ndim)
        self.a = first[None] if first.ndim == 1 else first
        self.b = second[:, None] if second.ndim == 1 else second
        self.full_shape = _checks.product_shape(tuple(self.a.shape), tuple(self.b.shape))
        *batch, rows, cols = self.full_shape
        self.shape = (*batch, *[rows] * (first.ndim > 1), *[cols] * (second.ndim > 1))

    def expand(self, name: str, array: Array) -> Array:
        """A view, with the vectors' axes, of an argument that is shaped like the product."""
        _checks.check_shape(name, array.shape, self.shape, "the product has")
        if len(self.b_shape) == 1:
            array = array[..., None]
        return array[..., None, :] if len(self.a_shape) == 1 else array

    def squeeze(self, array: Array) -> Array:
        return array if self.shape is self.full_shape else array.reshape(self.shape)

    def place(self, device: str | None, threads: int, out: Array = None) -> Place:
        dense = {name: x for name, x in (("a", self.a), ("b", self.b)) if not is_sparse(x)}
        return Place(device, threads, **dense, out=out)

    def run(self, place: Place, semiring: str, flags: int, c: Array, witness: Array) -> None:
        right = is_sparse(self.b)
        if not right and not is_sparse(self.a):
            place.run(_native.gemm, semiring, flags, c, witness, None, self.a, self.b)
            return
        dense, sparse = (self.a, self.b) if right else (self.b, self.a)
        by_columns, lists = compressed("b" if right else "a", sparse)
        flags |= _SPARSE_ON_RIGHT * right | _BY_COLUMNS * by_columns
        lines, terms = c.shape[-2 if right else -1], len(lists[0]) * math.prod(c.shape[:-2])
        width = max(1, _SPARSE_TERMS_IN_A_CALL // max(1, terms)) if type(c) is np.ndarray else lines
        if 0 in c.shape:
            return
        if width >= lines:
            place.run(_native.spmm, semiring, flags, c, witness, dense, *lists)
            return
        for first in range(0, lines, width):
            part = (..., slice(first, first + width), *[slice(None)] * right)
            views = (x if x is None else x[part] for x in (c, witness, dense))
            place.run(_native.spmm, semiring, flags, *views, *lists)


def _usual_shape(a: Any, b: Any, semiring: str) -> Shape | None:
    """The product's shape, for NumPy matrices that need no conversion. _Product and Place take
    several times as long as a small product does."""
    if type(a) is not np.ndarray or type(b) is not np.ndarray:
        return None
    first, second, dtype = a.shape, b.shape, a.dtype
    if dtype is not b.dtype or dtype not in _checks.NUMPY_DTYPES.get(semiring, ()):
        return None
    if len(first) == 2 == len(second) and first[1] == second[0]:
        return first[0], second[1]
    return _checks.product_shape(first, second) if len(first) > 1 < len(second) else None


def _check_out(product: _Product, out: Any) -> Array:
    if not hasattr(out, "__dlpack_device__"):
        raise TypeError(f"out is a {type(out).__name__}, not an array")
    array = as_array("out", out)
    _checks.check_is("out", array.dtype, product.dtype, "the product has")
    array = product.expand("out", array)
    for name, factor in (("a", product.a), ("b", product.b)):
        if type(array) is type(factor) is np.ndarray and np.shares_memory(array, factor):
            raise ValueError(f"out overlaps {name}; pass {name}.copy()")
    return array


def matmul(
    a: Input | SparseMatrix,
    b: Input | SparseMatrix,
    semiring: Semiring = "min-plus",
    *,
    out: Array | None = None,
    accumulate: bool = False,
    prune: Prune = "auto",
    device: str | None = None,
    threads: int = 0,
) -> Array:
    """The product in a semiring: in min-plus, c[i, j] = min over k of a[i, k] + b[k, j].

    The factors have one dtype and any strides, and are not copied. `out` receives the result, or
    with `accumulate` the semiring's sum of its contents and the result. `device` is "cpu", "cuda"
    or "cuda:N"; by default the work runs where the arrays are. `threads` caps the CPU threads.

    Either factor may be a scipy sparse matrix, whose absent entries are the zero. `prune` says
    whether to leave out terms that a bound proves to lose, which never changes the result.
    """
    flags = _flags_for(prune)
    if out is device is None and not accumulate and (shape := _usual_shape(a, b, semiring)):
        c: Array = np.empty(shape, a.dtype)  # type: ignore[union-attr]
        _native.gemm(_runtime.context(None, threads), semiring, flags, c, None, None, a, b)
        return c
    product = _Product(a, b, semiring, takes_sparse=True)
    c = None if out is None else _check_out(product, out)
    place = product.place(device, threads, c)
    if c is None:
        if accumulate:
            raise ValueError("accumulate=True needs out, the array to accumulate into")
        c = place.empty(product.full_shape, product.dtype)
    product.run(place, semiring, flags | bool(accumulate), c, None)
    return product.squeeze(c) if out is None else out


def matmul_with_witness(
    a: Input | SparseMatrix,
    b: Input | SparseMatrix,
    semiring: Semiring = "min-plus",
    *,
    prune: Prune = "auto",
    device: str | None = None,
    threads: int = 0,
) -> tuple[Array, Array]:
    """The product, and as int32 the smallest k that attains each entry, or -1 for the zero."""
    flags = _flags_for(prune)
    if device is None and (shape := _usual_shape(a, b, semiring)):
        c, witness = np.empty(shape, a.dtype), np.empty(shape, np.int32)  # type: ignore[union-attr]
        _native.gemm(_runtime.context(None, threads), semiring, flags, c, witness, None, a, b)
        return c, witness
    product = _Product(a, b, semiring, takes_sparse=True)
    place = product.place(device, threads)
    c = place.empty(product.full_shape, product.dtype)
    witness = place.empty(product.full_shape, "int32")
    product.run(place, semiring, flags, c, witness)
    return product.squeeze(c), product.squeeze(witness)


def _check_counts(name: str, counts: Input | None, shape: Shape, factor: Array) -> Array:
    if counts is None:
        return None
    array = as_array(name, counts)
    _checks.check_is(name, array.dtype, "float64", "counts are")
    _checks.check_shape(name, array.shape, shape, "its factor has")
    return array.reshape(factor.shape)


def matmul_with_counts(
    a: Input,
    b: Input,
    semiring: Semiring = "min-plus",
    *,
    a_counts: Input | None = None,
    b_counts: Input | None = None,
    prune: Prune = "auto",
    device: str | None = None,
    threads: int = 0,
) -> tuple[Array, Array]:
    """The min-plus or max-plus product, and as float64 the number of ways to attain each entry.

    An element of a factor counts 1, or what `a_counts` or `b_counts` says.
    """
    flags = _flags_for(prune)
    product = _Product(a, b, semiring)
    first = _check_counts("a_counts", a_counts, product.a_shape, product.a)
    second = _check_counts("b_counts", b_counts, product.b_shape, product.b)
    place = Place(device, threads, a=product.a, b=product.b, a_counts=first, b_counts=second)
    c = place.empty(product.full_shape, product.dtype)
    counts = place.empty(product.full_shape, "float64")
    place.run(_native.gemm, semiring, flags, c, None, counts, product.a, product.b, first, second)
    return product.squeeze(c), product.squeeze(counts)


def _sum_to(gradient: Array, factor: Array, shape: Shape) -> Array:
    """Adds up the gradients of a factor that served several products of the batch."""
    padded = (1,) * (gradient.ndim - factor.ndim) + tuple(factor.shape)
    axes = tuple(axis for axis, size in enumerate(padded) if size != gradient.shape[axis])
    return (gradient.sum(axes) if axes else gradient).reshape(shape)


def matmul_backward(
    a: Input,
    b: Input,
    witness: Input,
    grad: Input,
    semiring: Semiring = "min-plus",
    *,
    device: str | None = None,
    threads: int = 0,
) -> tuple[Array, Array]:
    """The gradients of a and b, from their product's witness and the gradient of the product."""
    product = _Product(a, b, semiring)
    k = product.expand("witness", as_array("witness", witness))
    grad_c = product.expand("grad", as_array("grad", grad))
    _checks.check_is("witness", k.dtype, "int32", "a witness is")
    _checks.check_is("grad", grad_c.dtype, product.dtype, "the factors have")
    place = Place(device, threads, a=product.a, b=product.b, witness=k, grad=grad_c)
    batch = product.full_shape[:-2]
    grad_a = place.empty((*batch, *product.a.shape[-2:]), product.dtype)
    grad_b = place.empty((*batch, *product.b.shape[-2:]), product.dtype)
    place.run(_native.backward, semiring, 0, grad_c, grad_a, grad_b, product.a, product.b, k)
    return _sum_to(grad_a, product.a, product.a_shape), _sum_to(grad_b, product.b, product.b_shape)


def _power_in_steps(a: Array, exponent: int, semiring: Semiring, threads: int) -> Array:
    """The library's order of products, as calls between which Ctrl-C works."""
    power = a
    for bit in f"{exponent:b}"[1:]:
        power = matmul(power, power, semiring, threads=threads)
        if bit == "1":
            power = matmul(power, a, semiring, threads=threads)
    return power


def matrix_power(
    a: Input, exponent: int, semiring: Semiring = "min-plus", *, threads: int = 0
) -> Array:
    """A square matrix, or each of a batch, to a power of 0 or more. It runs where `a` is."""
    matrix = as_array("a", a)
    dtype = _checks.check_dtype("a", matrix.dtype, semiring)
    if matrix.ndim < 2:
        raise ValueError(f"a has shape {tuple(matrix.shape)}, but a power needs a square matrix")
    if (
        type(matrix) is np.ndarray
        and matrix.shape[-1] == matrix.shape[-2]
        and 2 < exponent < 2**63
        and matrix.size * matrix.shape[-1] >= _TERMS_OF_A_SLOW_PRODUCT
    ):
        return _power_in_steps(matrix, exponent, semiring, threads)
    place = Place(None, threads, a=matrix)
    c = place.empty(tuple(matrix.shape), dtype)
    place.run(_native.power, semiring, exponent, c, matrix)
    return c


def _constant(semiring: str, dtype: DTypeLike, identity: bool) -> Any:
    element = np.empty(1, dtype)
    _checks.check_dtype("the element", element.dtype, semiring)
    _native.fill(_runtime.context(None, 0), semiring, identity, element)
    return element[0]


def zero(semiring: Semiring, dtype: DTypeLike) -> Any:
    """The value that means "no path": in min-plus, infinity or the integer type's maximum."""
    return _constant(semiring, dtype, False)


def one(semiring: Semiring, dtype: DTypeLike) -> Any:
    """The value of the empty path: in min-plus, 0."""
    return _constant(semiring, dtype, True)
