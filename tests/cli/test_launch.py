"""What the command makes of its launcher's environment."""

import os

import oracle
import pytest
from command import refusal, run


def with_variables(**variables):
    return {**os.environ, **variables}


def test_one_thread_by_choice_draws_no_advice():
    graph, _ = oracle.save_graph("dense", 8)
    assert run("apsp", graph, env=with_variables(OMP_NUM_THREADS="1")).stderr == ""


def test_a_lone_copy_warns_and_still_works():
    graph, weights = oracle.save_graph("dense", 8)
    lone = run("apsp", graph, "-o", "d.npy", env=with_variables(SLURM_STEP_NUM_TASKS="4"))
    assert "started 4 tasks" in lone.stderr
    assert "srun --mpi=pmi" in lone.stderr
    oracle.assert_result(weights, routes=False)


@pytest.mark.parametrize(("ranks", "tasks"), [(1, "1"), (2, "2")])
def test_a_whole_job_does_not(ranks, tasks):
    done = run("info", ranks=ranks, env=with_variables(SLURM_STEP_NUM_TASKS=tasks))
    assert "--mpi" not in done.stderr


def test_device_buffers_choose_each_ranks_gpu_before_mpi_starts():
    def choices(**variables):
        done = run("--version", ranks=3, fault="gpus 2 0", env=with_variables(**variables))
        return sorted(line for line in done.stderr.splitlines() if "is current" in line)

    assert choices() == []
    expected = [f"GPU {index} is current before MPI_Init" for index in (0, 0, 1)]
    assert choices(TROPIC_MPI_DEVICE_BUFFERS="1") == expected
    assert choices(TROPIC_MPI_TRANSPORT="mpi") == expected


@pytest.mark.parametrize("ranks", [1, 2])
def test_nccl_is_refused_on_the_cpu(ranks):
    graph, _ = oracle.save_graph("dense", 8)
    asked = with_variables(TROPIC_MPI_TRANSPORT="nccl")
    product = ("gemm", graph, graph, "-o", "c.npy", "--device", "cpu")
    assert "needs a GPU" in refusal(*product, "--transport", "nccl", ranks=ranks)
    assert "needs a GPU" in refusal("apsp", graph, "--device", "cpu", ranks=ranks, env=asked)
    assert not os.path.exists("c.npy")
    run(*product, "--transport", "host", ranks=ranks, env=asked)


def test_an_unknown_transport_is_refused():
    graph, _ = oracle.save_graph("dense", 8)
    assert "host, mpi or nccl" in refusal("apsp", graph, "--transport", "ucx")
    assert "host, mpi or nccl" in refusal(
        "apsp", graph, env=with_variables(TROPIC_MPI_TRANSPORT="ucx")
    )
