"""Living in another program: progress, Ctrl-C, forks and the choice of a GPU."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from graphs import random_graph
from scipy import sparse

import tropic
from tropic import _native, _runtime


@pytest.mark.parametrize(
    "call",
    [
        lambda rng, **x: tropic.shortest_paths(rng.random((600, 600)), **x),
        lambda rng, **x: tropic.shortest_paths(rng.random((9000, 16, 16)), threads=1, **x),
        lambda rng, **x: tropic.shortest_paths(
            random_graph(rng, 900, 9), method="elimination", **x
        ),
        lambda rng, **x: tropic.Solver(random_graph(rng, 3000), threads=1).per_source(**x),
    ],
    ids=["dense", "batch", "elimination", "per_source"],
)
def test_progress_rises_to_its_total(rng, call):
    seen = []
    call(rng, progress=lambda done, total: seen.append((done, total)))
    assert len(seen) > 1
    assert seen == sorted(set(seen))
    assert {total for _, total in seen} == {seen[-1][0]}

    steps = []
    bar = SimpleNamespace(total=None, update=steps.append)
    call(rng, progress=bar)
    assert sum(steps) == bar.total
    with pytest.raises(ZeroDivisionError):
        call(rng, progress=lambda done, total: 1 / 0)


@contextmanager
def alarms(handler):
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def wide(n):
    """A large matrix that takes no memory."""
    return np.lib.stride_tricks.sliding_window_view(np.arange(1.0, 2 * n), n)


def long_cycle_mean(rng):
    graph = sparse.coo_array((rng.random(800000), rng.integers(0, 200000, (2, 800000))))
    return lambda: tropic.cycle_mean(graph)


def long_table(rng):
    solver = tropic.Solver(random_graph(rng, 20000, 4), method="dijkstra")
    return solver.per_source


def long_elimination(rng):
    """A band with no cycle, which is all eliminated. Past that, the callback fails."""
    n = 200_000
    graph = sparse.diags_array([-1.0] * 8, offsets=range(1, 9), shape=(n, n)).tocoo()
    return lambda: tropic.Solver(graph, method="elimination").table([0], progress=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda rng: lambda: tropic.shortest_paths(wide(3000), threads=1),
        lambda rng: lambda: tropic.matrix_power(wide(700), 2**60 - 1, threads=1),
        lambda rng: lambda: tropic.residuate(wide(5000), wide(5000), threads=1),
        long_cycle_mean,
        long_table,
        long_elimination,
    ],
    ids=["closure", "power", "residuate", "cycle_mean", "table", "elimination"],
)
def test_ctrl_c_stops_a_long_call(rng, prepare):
    """Pending signals count once, so the handler runs three times under one native call only if
    that polls. Calls that Python cuts into pieces are back in one frame as often."""
    call, frames = prepare(rng), []

    def interrupt(_, frame):
        frames.append((frame.f_code, frame.f_lasti))
        waits = frame.f_code.co_name in ("run", "close", "matmul", "residuate", "cycle_mean")
        if waits and frames.count(frames[-1]) == 3:
            raise KeyboardInterrupt

    with alarms(interrupt), pytest.raises(KeyboardInterrupt):
        call()


@pytest.mark.parametrize("shape", [(1, 2100, 2000), (1, 2000, 2100), (300, 120, 120)])
def test_a_long_product_has_slices(rng, shape):
    """Each is just over the terms of a first slice."""
    batch, m, n = shape
    windows = np.lib.stride_tricks.sliding_window_view
    a = windows(rng.integers(0, 9999, (batch, m + 8191), "int16"), 8192, -1)
    b = windows(rng.integers(0, 9999, n + 8191, "int16"), n)
    c, finished = np.full(shape, -1, "int16"), set()
    with alarms(lambda *_: finished.add((c.flat[0] >= 0, c.flat[-1] >= 0))):
        tropic.matmul(a, b, out=c, threads=1)
    assert (True, False) in finished
    assert c.min() >= 0
    for p, i, j in [*rng.integers(0, shape, (40, 3)), np.array(shape) - 1]:
        assert c[p, i, j] == (a[p, i] + b[:, j]).min()


def test_a_large_power_keeps_the_order_of_its_products(rng):
    a = rng.random((1100, 64, 64), "float32")
    assert np.array_equal(tropic.matrix_power(a, 11)[:3], tropic.matrix_power(a[:3], 11))


def test_ctrl_c_ends_the_wait_for_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    main, writers = threading.get_ident(), []

    def interrupt_once_it_reads():
        writers.append((tmp_path / "pipe").open("w"))
        signal.pthread_kill(main, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_reads).start()
    with pytest.raises(KeyboardInterrupt):
        tropic.read_graph(tmp_path / "pipe")
    signal.signal(signal.SIGINT, previous)
    writers[0].close()


FORK = """
import ctypes, multiprocessing, numpy as np
a = np.ones((300, 300))

def child(_):
    import tropic
    products = [tropic.matmul(a, a, threads=threads)[0, 0] for threads in (0, 2)]
    return products, [solver.table()[0, 1] for solver in solvers], tropic.info()["threads"]

{start}
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(child, [0]).get(60) == [([2, 2], [1] * len(solvers), 1)]
"""


@pytest.mark.parametrize(
    "start",
    [
        "import tropic; tropic.matmul(a, a)\n"
        "solvers = [tropic.Solver(a, threads=n) for n in (0, 2)]",
        # As PyTorch does, before Tropic is imported.
        "solvers = []; work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)\n"
        "ctypes.CDLL('libgomp.so.1').GOMP_parallel(work, None, 2, 0)",
    ],
    ids=["tropic", "another"],
)
def test_a_forked_child_computes(start):
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORK.format(start=start)], env=environment, check=True)


class FakeDriver:
    """Two GPUs. It has none of the calls that would start CUDA on one."""

    current = 0

    def __getattr__(self, name):
        answers = {
            "cuCtxGetDevice": lambda: self.current,
            "cuDeviceGet": lambda number: number,
            "cuDeviceGetAttribute": lambda attribute, gpu: {75: 9 + gpu.value, 76: 1}[attribute],
            "cuDeviceTotalMem_v2": lambda gpu: 2**40 + gpu.value,
        }

        def call(result, *arguments):
            if name == "cuDeviceGetName":
                result.value = b"GPU %d" % arguments[1].value
            else:
                result[0] = answers[name](*arguments)
            return 0

        return call


@pytest.fixture
def two_gpus(monkeypatch):
    driver = FakeDriver()
    driver.used = []
    monkeypatch.setattr(_runtime, "_driver", lambda: driver)
    monkeypatch.setattr(_runtime._contexts, "made", {})
    monkeypatch.setattr(_native, "count_gpus", lambda: 2)
    monkeypatch.setattr(_native, "cuda_context", lambda gpu, threads: gpu)
    monkeypatch.setattr(_native, "gemm", lambda gpu, *_: driver.used.append(gpu))
    for name in "set_stream", "synchronize":
        monkeypatch.setattr(_native, name, lambda *_: None)
    return driver


def test_cuda_means_the_gpu_that_is_current_now(two_gpus):
    for two_gpus.current in 1, 0, 1:
        tropic.matmul(np.ones((2, 2)), np.ones((2, 2)), device="cuda")
    assert two_gpus.used == [1, 0, 1]


def test_info_makes_no_context(two_gpus):
    assert tropic.info()["gpus"][1] == {
        "name": "GPU 1",
        "capability": (10, 1),
        "memory_bytes": 2**40 + 1,
    }
    assert not _runtime._contexts.made


def test_a_tensor_on_another_gpu_is_exported_there(two_gpus, monkeypatch):
    @contextmanager
    def select(gpu):
        two_gpus.current = gpu
        yield
        two_gpus.current = 0

    class Tensor:
        shape, ndim, dtype, device = (2, 2), 2, "float32", 1

        def new_empty(self, shape, dtype):
            return self

        def __dlpack_device__(self):
            return 2, self.device

        def __dlpack__(self, stream):
            assert two_gpus.current == self.device

    torch = SimpleNamespace(float32=None, cuda=SimpleNamespace(device=select))
    monkeypatch.setitem(sys.modules, "torch", torch)
    tropic.matmul(Tensor(), Tensor())
    assert (two_gpus.used, two_gpus.current) == ([1], 0)
