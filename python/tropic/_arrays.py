"""Where a call's arrays live: in NumPy on the host, or in another library on a GPU."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _runtime
from ._checks import Shape

_DLPACK_GPUS = (2, 13)  # device and managed memory
_DLPACK_DEFAULT_STREAM = 1


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Input: TypeAlias = ArrayLike | SupportsDLPack
# A NumPy array, or for inputs on a GPU an array of their library.
Array: TypeAlias = Any


def as_array(name: str, value: Any) -> Array:
    """A NumPy view of anything on the host. An array on a GPU stays as it is."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "tocoo") or isinstance(value, np.ma.MaskedArray):
        raise TypeError(
            f"{name} is a {type(value).__name__}; pass a dense array whose missing entries hold "
            "the semiring's zero, which tropic.zero() gives"
        )
    if getattr(value, "requires_grad", False):
        raise TypeError(f"{name} requires grad; use tropic.torch.matmul, or pass {name}.detach()")
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value)
    return value if value.__dlpack_device__()[0] in _DLPACK_GPUS else np.from_dlpack(value)


def _gpu_of(array: Array) -> int | None:
    return None if type(array) is np.ndarray else int(array.__dlpack_device__()[1])


def _describe(gpu: int | None) -> str:
    return "the host" if gpu is None else f"cuda:{gpu}"


class Place:
    """Makes outputs beside a call's inputs, and runs the call there or on `device`."""

    __slots__ = ("_context", "_model")

    def __init__(self, device: str | None, threads: int, **arrays: Array) -> None:
        (first_name, first), *others = arrays.items()
        gpu = _gpu_of(first)
        for name, array in others:
            if array is not None and _gpu_of(array) != gpu:
                raise ValueError(
                    f"{first_name} is on {_describe(gpu)} and {name} is on "
                    f"{_describe(_gpu_of(array))}; move them to one device"
                )
        self._model = None if gpu is None else first
        if device is not None:
            wanted = _runtime.parse_device(device)
            if gpu is None:
                gpu = wanted
            elif wanted not in (gpu, _runtime.CURRENT_GPU):
                raise ValueError(
                    f"device is {device!r}, but {first_name} is on {_describe(gpu)}; "
                    "leave device out, or move the arrays"
                )
        self._context = _runtime.context(gpu, threads)

    def _selected(self) -> Any:
        """CuPy allocates on the current GPU, and PyTorch exports only that GPU's tensors."""
        model: Any = self._model
        if hasattr(model, "new_empty"):
            return sys.modules["torch"].cuda.device(model.device)
        return model.device if hasattr(model.device, "__enter__") else nullcontext()

    def empty(self, shape: Shape, dtype: str) -> Array:
        model = self._model
        if model is None:
            return np.empty(shape, dtype)
        if hasattr(model, "new_empty"):
            return model.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
        if hasattr(model.device, "__enter__"):
            with self._selected():
                return sys.modules[type(model).__module__.partition(".")[0]].empty(shape, dtype)
        library = model.__array_namespace__()
        return library.empty(shape, dtype=getattr(library, dtype), device=model.device)

    def run(self, call: Callable[..., None], semiring: str, number: int, *arrays: Array) -> None:
        """Returns when the outputs are ready on every stream."""
        if self._model is None:
            call(self._context, semiring, number, *arrays)
            return
        with self._selected():
            capsules = [
                x
                if x is None or type(x) is np.ndarray
                else x.__dlpack__(stream=_DLPACK_DEFAULT_STREAM)
                for x in arrays
            ]
        try:
            call(self._context, semiring, number, *capsules)
        finally:
            _native.synchronize(self._context)
