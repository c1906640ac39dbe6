"""The command through the real NCCL, on ranks that may share one GPU."""

import ctypes
import subprocess
from pathlib import Path

import oracle
import pytest
from command import BOTH_OUTPUTS, REPOSITORY, command_line, refusal, run

POSING_AS_HOSTS = str(REPOSITORY / "tests" / "mpi" / "with_nccl.sh")


def has_nccl():
    try:
        ctypes.CDLL("libnccl.so.2")
    except OSError:
        return False
    return True


needs_nccl = pytest.mark.skipif(not has_nccl(), reason="libnccl.so.2 is not in LD_LIBRARY_PATH")


def take(*names):
    contents = [Path(name).read_bytes() for name in names]
    for name in names:
        Path(name).unlink()
    return contents


def assert_as_one_process(*arguments, ranks):
    run(*arguments)
    expected = take("d.npy", "p.npy")
    line = command_line(*arguments, "--transport", "nccl", ranks=ranks)
    line.insert(line.index("-n") + 2, POSING_AS_HOSTS)
    subprocess.run(line, check=True, timeout=300)
    assert take("d.npy", "p.npy") == expected


@needs_nccl
def test_a_product_and_its_witnesses():
    graph, _ = oracle.save_graph("dense", 700)
    assert_as_one_process("gemm", graph, graph, "-o", "d.npy", "--witness", "p.npy", ranks=3)


@needs_nccl
def test_a_closure_and_its_predecessors():
    run("generate", "random", 300, "--degree", 299, "-o", "g.npy")  # no cycle of weight 0
    assert_as_one_process("apsp", "g.npy", *BOTH_OUTPUTS, ranks=4)


def test_it_is_refused_where_it_cannot_work(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    graph, _ = oracle.save_graph("dense", 8)
    cause = "a GPU of its own" if has_nccl() else "NCCL cannot be loaded"
    assert cause in refusal("apsp", graph, "--transport", "nccl", ranks=2)
