"""Times the Python package: the cost of a call, and max-plus products beside their peers.

usage: python bench/python/compare.py [--device cpu|cuda] [--sizes N ...]

PyTorch and tropical-gemm take part where they are installed. Each peer's result is checked.
"""

import argparse
import importlib
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import tropic

OVERHEAD_TARGET_US = 10
# PyTorch's broadcast holds m * k * n terms, so it works on strips of rows with at most this many.
STRIP_TERMS = {"cpu": 1 << 22, "cuda": 1 << 29}


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"{name} is not installed")
        return None


def best_seconds(work: Callable[[], object]) -> float:
    """The quickest of the runs that fit in about a second; one run if it takes longer."""
    times: list[float] = []
    while sum(times) < 1 and len(times) < 50:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report_overhead() -> None:
    """The whole call on tiny matrices, which bounds what Python adds to the C call inside it."""
    a, out = np.ones((2, 4, 4), np.float32)
    calls: dict[str, Callable[[], object]] = {
        "matmul": lambda: tropic.matmul(a, a),
        "matmul with out": lambda: tropic.matmul(a, a, out=out),
        "matmul_with_witness": lambda: tropic.matmul_with_witness(a, a),
    }
    for name, call in calls.items():
        microseconds = min(timeit.repeat(call, number=2000, repeat=7)) / 2000 * 1e6
        verdict = "met" if microseconds < OVERHEAD_TARGET_US else "MISSED"
        print(f"4 x 4 {name:20} {microseconds:5.2f} us (< {OVERHEAD_TARGET_US}: {verdict})")


def run_pass(product: Any, a: Any, b: Any, strip: int, backward: bool) -> list[Any]:
    """The product, and after a backward pass the two gradients of its sum."""
    import torch

    a, b = (factor.detach().requires_grad_(backward) for factor in (a, b))
    parts = []
    for row in range(0, len(a), strip):
        part = product(a[row : row + strip] if strip < len(a) else a, b)
        if backward:
            part.backward(torch.ones_like(part))
        parts.append(part.detach())
    if a.is_cuda:
        torch.cuda.synchronize()
    return [parts, a.grad, b.grad]


def check_pass(got: list[Any], want: list[Any]) -> None:
    import torch

    if not torch.equal(torch.cat(got[0]), want[0][0]):
        raise SystemExit("a peer's product differs")
    for ours, theirs in zip(want[1:], got[1:], strict=True):
        # amax shares a gradient among ties, which rounding makes now and then.
        if ours is not None and (ours - theirs).abs().sum() > 1e-2 * ours.sum():
            raise SystemExit("a peer's gradient differs")


def compare_autograd(n: int, device: str, peer: Any) -> None:
    import torch

    from tropic.torch import matmul

    torch.manual_seed(n)
    a, b = torch.randn(2, n, n, device=device)
    products: dict[str, tuple[Any, int]] = {
        "Tropic": (lambda x, y: matmul(x, y, "max-plus"), n),
        "broadcast and amax": (
            lambda x, y: (x[:, :, None] + y).amax(1),
            max(1, STRIP_TERMS[device] // n**2),
        ),
    }
    if peer and device == "cpu":
        products["tropical-gemm"] = (peer.tropical_maxplus_matmul, n)
    for backward in (False, True):
        results: dict[str, list[Any]] = {}
        seconds = {}
        for name, (product, strip) in products.items():

            def work(case: Any = (name, product, strip, backward), into: Any = results) -> None:
                into[case[0]] = run_pass(case[1], a, b, case[2], case[3])

            seconds[name] = best_seconds(work)
            check_pass(results[name], results["Tropic"])
        report(
            f"n = {n}, {device}, PyTorch, {'forward and backward' if backward else 'forward'}",
            seconds,
        )


def compare_numpy(n: int, peer: Any) -> None:
    a, b = np.random.default_rng(n).standard_normal((2, n, n), np.float32)
    if not np.array_equal(tropic.matmul(a, b, "max-plus"), peer.maxplus_matmul_2d(a, b)):
        raise SystemExit("a peer's product differs")
    seconds = {
        "Tropic": best_seconds(lambda: tropic.matmul(a, b, "max-plus")),
        "tropical-gemm": best_seconds(lambda: peer.maxplus_matmul_2d(a, b)),
    }
    report(f"n = {n}, cpu, NumPy, forward", seconds)


def report(case: str, seconds: dict[str, float]) -> None:
    ours = seconds.pop("Tropic")
    peers = (
        f"{name} {taken * 1e3:.4g} ms ({taken / ours:.3g} x)" for name, taken in seconds.items()
    )
    print(f"{case:48} | Tropic {ours * 1e3:.4g} ms |", " | ".join(peers), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--sizes", type=int, nargs="*", default=[256, 2048])
    arguments = parser.parse_args()
    print(tropic.info())
    report_overhead()
    torch, peer = optional("torch"), optional("tropical_gemm")
    for n in arguments.sizes:
        if peer and arguments.device == "cpu":
            compare_numpy(n, peer)
        if torch:
            compare_autograd(n, arguments.device, peer and optional("tropical_gemm.pytorch"))


if __name__ == "__main__":
    main()
