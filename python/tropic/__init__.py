"""Products, tensor networks and shortest paths over tropical semirings, on CPUs and CUDA GPUs.

For PyTorch's autograd, import tropic.torch.
"""

from importlib import import_module
from types import ModuleType

from . import _forks, _native  # noqa: F401 (_forks looks at the process before _native loads)
from ._checks import SEMIRINGS, Semiring
from ._cycles import CycleMean, cycle_mean
from ._einsum import einsum, einsum_argbest, einsum_with_counts
from ._errors import CudaError, DeadlockError, ImprovingCycleError
from ._files import read_graph
from ._paths import path, shortest_paths
from ._products import (
    matmul,
    matmul_backward,
    matmul_with_counts,
    matmul_with_witness,
    matrix_power,
    one,
    zero,
)
from ._residuation import residuate
from ._runtime import info, release_workspaces
from ._solver import Solver

__version__: str = _native.describe()[0]

__all__ = [
    "SEMIRINGS",
    "CudaError",
    "CycleMean",
    "DeadlockError",
    "ImprovingCycleError",
    "Semiring",
    "Solver",
    "cycle_mean",
    "einsum",
    "einsum_argbest",
    "einsum_with_counts",
    "info",
    "matmul",
    "matmul_backward",
    "matmul_with_counts",
    "matmul_with_witness",
    "matrix_power",
    "one",
    "path",
    "read_graph",
    "release_workspaces",
    "residuate",
    "shortest_paths",
    "zero",
]


def __getattr__(name: str) -> ModuleType:
    if name == "csgraph":  # it needs scipy
        return import_module(".csgraph", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
