"""Contexts, and what the library knows about this machine."""

import ctypes
import functools
import threading
from typing import TypedDict

from . import _forks, _native
from ._errors import CudaError

CURRENT_GPU = -1
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # of CUdevice_attribute


class _Contexts(threading.local):
    """A context serves one call at a time, so each thread keeps its own."""

    def __init__(self) -> None:
        self.made: dict[tuple[int | None, int, int], object] = {}


_contexts = _Contexts()


@functools.cache
def _driver() -> ctypes.CDLL:
    """Its queries, unlike the library's, start CUDA on no GPU."""
    _native.count_gpus()  # starts the driver, or says why not
    return ctypes.CDLL("libcuda.so.1")


def _current_gpu() -> int:
    gpu = ctypes.c_int()
    return gpu.value if _driver().cuCtxGetDevice(ctypes.pointer(gpu)) == 0 else 0


def new_context(gpu: int | None, threads: int) -> object:
    threads = 1 if _forks.count and threads >= 0 else threads
    return _native.cpu_context(threads) if gpu is None else _native.cuda_context(gpu, threads)


def context(gpu: int | None, threads: int, stream: int = 0) -> object:
    """This thread's context for the CPU (None) or for a GPU, which is then set to `stream`."""
    if gpu == CURRENT_GPU:
        gpu = _current_gpu()
    key = gpu, threads, _forks.count
    found = _contexts.made.get(key)
    if found is None:
        found = _contexts.made[key] = new_context(gpu, threads)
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


def _describe_gpu(number: int) -> Gpu:
    driver, name, size = _driver(), ctypes.create_string_buffer(256), ctypes.c_size_t()
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    code = (
        driver.cuDeviceGet(ctypes.pointer(device), number)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(major), _CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(minor), _CAPABILITY_MINOR, device)
        or driver.cuDeviceTotalMem_v2(ctypes.pointer(size), device)
    )
    if code:
        raise CudaError(f"describing GPU {number} failed with CUDA's code {code}")
    capability = major.value, minor.value
    return Gpu(name=name.value.decode(), capability=capability, memory_bytes=size.value)


def info() -> Info:
    """The version, the CPU kernels and threads in use, and the GPUs or why there are none."""
    version, isa, threads = _native.describe()
    facts = Info(version=version, isa=isa, threads=threads, gpus=[], cuda_error=None)
    try:
        facts["gpus"] = [_describe_gpu(number) for number in range(_native.count_gpus())]
    except CudaError as error:
        facts["cuda_error"] = str(error)
    return facts
