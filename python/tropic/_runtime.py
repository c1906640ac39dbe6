"""Contexts, and what the library knows about this machine."""

import threading
from typing import TypedDict

from . import _native
from ._errors import CudaError

CURRENT_GPU = -1


class _Contexts(threading.local):
    """A context serves one call at a time, so each thread keeps its own."""

    def __init__(self) -> None:
        self.made: dict[tuple[int | None, int], object] = {}


_contexts = _Contexts()


def context(gpu: int | None, threads: int, stream: int = 0) -> object:
    """This thread's context for the CPU (None) or for a GPU, which is then set to `stream`."""
    found = _contexts.made.get((gpu, threads))
    if found is None:
        found = _native.cpu_context(threads) if gpu is None else _native.cuda_context(gpu, threads)
        _contexts.made[gpu, threads] = found
    if gpu is not None:
        _native.set_stream(found, stream)
    return found


def release_workspaces() -> None:
    """Frees the scratch memory, on the host and on GPUs, that this thread's calls have kept."""
    _contexts.made.clear()


def parse_device(device: str) -> int | None:
    kind, colon, number = str(device).partition(":")
    if kind == "cpu" and not colon:
        return None
    if kind == "cuda" and (number.isdecimal() or not colon):
        return int(number) if colon else CURRENT_GPU
    raise ValueError(f"device is {device!r}, not 'cpu', 'cuda' or 'cuda:N'")


class Gpu(TypedDict):
    name: str
    capability: tuple[int, int]
    memory_bytes: int


class Info(TypedDict):
    version: str
    isa: str
    threads: int
    gpus: list[Gpu]
    cuda_error: str | None


def info() -> Info:
    """The version, the CPU kernels and threads in use, and the GPUs or why there are none."""
    version, isa, threads = _native.describe()
    facts = Info(version=version, isa=isa, threads=threads, gpus=[], cuda_error=None)
    try:
        for name, capability, memory_bytes in _native.gpus():
            facts["gpus"].append(Gpu(name=name, capability=capability, memory_bytes=memory_bytes))
    except CudaError as error:
        facts["cuda_error"] = str(error)
    return facts
