from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy array or a DLPack capsule; None for one that is optional.
_Operand: TypeAlias = object
# A capsule from cpu_context or cuda_context.
_Context: TypeAlias = object

def describe() -> tuple[str, str, int]: ...
def count_gpus() -> int: ...
def use_one_thread() -> None: ...
def cpu_context(threads: int, /) -> _Context: ...
def cuda_context(gpu: int, threads: int, /) -> _Context: ...
def set_stream(context: _Context, stream: int, /) -> None: ...
def synchronize(context: _Context, /) -> None: ...
def gemm(
    context: _Context,
    semiring: str,
    flags: int,
    c: _Operand,
    witness: _Operand,
    c_counts: _Operand,
    a: _Operand,
    b: _Operand,
    a_counts: _Operand = None,
    b_counts: _Operand = None,
    /,
) -> None: ...
def spmm(
    context: _Context,
    semiring: str,
    flags: int,
    c: _Operand,
    witness: _Operand,
    dense: _Operand,
    values: _Operand,
    offsets: _Operand,
    indices: _Operand,
    /,
) -> None: ...
def backward(
    context: _Context,
    semiring: str,
    unused: int,
    grad_c: _Operand,
    grad_a: _Operand,
    grad_b: _Operand,
    a: _Operand,
    b: _Operand,
    witness: _Operand,
    /,
) -> None: ...
def power(context: _Context, semiring: str, exponent: int, c: _Operand, a: _Operand, /) -> None: ...
def fill(context: _Context, semiring: str, identity: bool, c: _Operand, /) -> None: ...

# The calls on graphs take a tuple of arrays, in the order that graphs.c gives. Lists are
# contiguous, vertices are int32, and the lengths fit each other. A solver borrows its edges.
_Arrays: TypeAlias = tuple[_Operand, ...]
_Reporter: TypeAlias = Callable[[bool, int, int], None] | None

def closure(context: _Context, semiring: str, progress: _Reporter, arrays: _Arrays, /) -> None: ...
def solver(
    context: _Context, semiring: str, method: str, vertices: int, arrays: _Arrays, /
) -> object: ...
def table(
    solver: object, method: str, cutoff: float | None, progress: _Reporter, arrays: _Arrays, /
) -> None: ...
def reweight(solver: object, arrays: _Arrays, /) -> None: ...
def solver_path(solver: object, source: int, target: int, arrays: _Arrays, /) -> int: ...
def cycle_mean(semiring: str, arrays: _Arrays, /) -> tuple[float, int, int, int]: ...
def residuate(context: _Context, semiring: str, by_columns: bool, arrays: _Arrays, /) -> None: ...
def read_graph(*path_and_options: object) -> tuple[object, ...]: ...
def path(
    vertices: NDArray[np.int32], predecessors: _Operand, source: int, target: int, /
) -> int: ...
