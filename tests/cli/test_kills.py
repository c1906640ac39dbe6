"""SIGKILL at 30 seeded moments. Half come from a timer. The others come from inside a write, a
flush or a rename, so that they are sure to hit checkpoints and outputs in the making."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import BOTH_OUTPUTS, CHECKPOINT, command_line, run

KILLS = 10  # for each of three graphs


def kill_session(leader):
    """A launcher gives its ranks process groups of their own, but they stay in its session."""
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(name)) == leader:
                os.kill(int(name), signal.SIGKILL)


def was_killed_by_timer(job, ranks, delay):
    Path("d.npy.partial").unlink(missing_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    line = command_line(*job, ranks=ranks)
    with subprocess.Popen(line, start_new_session=True, **quiet) as process:
        while process.poll() is None and not Path("d.npy.partial").exists():
            time.sleep(0.001)
        time.sleep(delay)
        kill_session(process.pid)
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


def was_killed_inside(job, ranks, rank, call):
    done = run(*job, ranks=ranks, fault=f"kill {call} {rank}", status=None)
    assert "left as it is" not in done.stderr
    assert done.returncode in (0, -signal.SIGKILL, signal.SIGKILL, 128 + signal.SIGKILL)
    return done.returncode != 0


@pytest.fixture(autouse=True)
def _shared_memory_in_scratch(monkeypatch, tmp_path):
    """A killed Open MPI cannot remove its segments."""
    monkeypatch.setenv("OMPI_MCA_btl_vader_backing_directory", str(tmp_path))
    monkeypatch.setenv("OMPI_MCA_orte_tmpdir_base", str(tmp_path))


@pytest.mark.parametrize(
    ("method", "real"), [("dense", True), ("elimination", False), ("tree", False)]
)
def test_kills_lose_nothing(method, real):
    rng = random.Random(f"{method} {real}")
    form = "dense" if method == "dense" else "sparse"
    graph, weights = oracle.save_graph(form, 160 if form == "dense" else 420, real=real)
    best = oracle.closure(weights)
    kills = resumes = 0
    while kills < KILLS:
        ranks = rng.choice([1, 1, 2, 3, 4])
        job = ["apsp", graph, *BOTH_OUTPUTS, *CHECKPOINT, "--checkpoint-every", 0]
        job += ["--method", method, "--block", rng.choice([4, 7, 12])]
        resumes += Path("saved/manifest").exists()
        if kills % 2:
            killed = was_killed_by_timer(job, ranks, rng.uniform(0, 0.06))
        else:
            killed = was_killed_inside(job, ranks, rng.randrange(ranks), rng.randint(1, 60))
        kills += killed
        if Path("d.npy").exists():
            np.testing.assert_allclose(oracle.load("d.npy"), best, rtol=1e-12, atol=1e-12)
        if not killed:
            oracle.assert_result(weights)
    oracle.assert_result(weights, json.loads(run(*job, "--json", ranks=3).stdout))
    assert resumes >= 2
    assert os.listdir("saved") == []
    assert not list(Path().glob("*.partial*"))


def test_a_kill_at_every_call_of_the_last_step():
    graph, weights = oracle.save_graph("dense", 12)
    job = ["apsp", graph, *BOTH_OUTPUTS, *CHECKPOINT, "--block", 6]
    while " 6 of 12 rows" not in run(*job, "--time-limit", 0, status=75).stderr:
        pass
    shutil.copytree("saved", "start")
    call = 1
    while was_killed_inside(job, 1, 0, call):
        oracle.assert_result(weights, json.loads(run(*job, "--json").stdout))
        assert not list(Path().glob("*.partial*"))
        shutil.copytree("start", "saved", dirs_exist_ok=True)
        call += 1
    assert call > 20
