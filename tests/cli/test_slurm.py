"""The batch script in docs/, against stand-ins for srun, squeue and scontrol."""

import os
import subprocess
from pathlib import Path

import oracle
import pytest
from command import REPOSITORY, TROPIC


@pytest.fixture(autouse=True)
def _slurm(monkeypatch, tmp_path):
    os.mkdir("bin")
    programs = {"srun": 'exec "$@"', "squeue": 'echo "$LEFT"', "scontrol": 'echo "$@" >> requests'}
    for name, body in programs.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{TROPIC.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_JOB_ID", "4711")
    Path("requests").touch()


def allocation(left, *arguments):
    """Runs the script once, and gives its status and all requests to scontrol so far."""
    line = ["bash", REPOSITORY / "docs" / "requeue.sbatch", *arguments, "--device", "cpu"]
    done = subprocess.run(line, env={**os.environ, "LEFT": left}, capture_output=True)
    return done.returncode, Path("requests").read_text().splitlines()


def test_it_requeues_itself_until_the_job_is_done():
    graph, weights = oracle.save_graph("dense", 30)
    for count in (1, 2):
        assert allocation("0:00", graph, "--block", "8") == (0, ["requeue 4711"] * count)
        assert not Path("dist.npy").exists()
    assert allocation("1-03:59:58", graph) == (0, ["requeue 4711"] * 2)
    os.rename("dist.npy", "d.npy")
    os.rename("pred.npy", "p.npy")
    oracle.assert_result(weights)


def test_an_error_is_not_requeued_and_no_limit_is_no_error():
    assert allocation("4:00:00", "absent.gr") == (2, [])
    assert allocation("UNLIMITED", oracle.save_graph("dense", 5)[0]) == (0, [])
