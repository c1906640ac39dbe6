"""Every phase can stop, and every run advances."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import oracle
import pytest
from command import BOTH_OUTPUTS, CHECKPOINT, ONE_STEP, apsp, command_line, refusal, run
from network import Network, Question


def steps_done(message):
    return tuple(map(int, re.search(r"with (\d+) of \d+ pivots and (\d+) of", message).groups()))


@pytest.mark.parametrize(("ranks", "rank"), [(1, 0), (3, 2)])
def test_sigterm_saves(ranks, rank):
    graph, weights = oracle.save_graph("dense", 60)
    job = [graph, *BOTH_OUTPUTS, *CHECKPOINT, "--block", 4]
    message = refusal("apsp", *job, ranks=ranks, fault=f"poll 8 {rank}", status=75)
    assert "stopped on SIGTERM" in message
    assert 0 < steps_done(message)[0] < 60
    assert steps_done(run("apsp", *job, "--time-limit", 0, status=75).stderr) == steps_done(message)
    oracle.assert_result(weights, apsp(*job))


@pytest.mark.parametrize(("method", "ranks"), [("tree", 3), ("dijkstra", 1)])
def test_the_methods_without_pivots_stop_among_their_rows(method, ranks, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # a step has equally many rows for each thread
    network = Network(n=90, lightest=1)
    question = Question(network, "-o --targets --along --per-source")
    job = ["apsp", *network.save(), *question.arguments(), "--method", method, *CHECKPOINT]
    job += ["--block", 12 // ranks]
    message = refusal(*job, ranks=ranks, fault=f"rows 1 {ranks - 1}", status=75)
    assert "stopped on SIGUSR1, with 12 of 90 rows in the checkpoint" in message
    message = refusal(*job, "--time-limit", 0, ranks=ranks, status=75)
    assert "stopped before the time limit, with 24 of 90 rows" in message
    message = refusal(*job, ranks=ranks, fault="evict 1 0", status=75)
    assert "stopped on SIGTERM, with 36 of 90 rows" in message
    assert sorted(os.listdir()) == ["g.csv", "saved", "zones"]
    question.assert_answered(apsp(*job[1:]))
    assert Path("d.rows.txt").read_text().splitlines() == network.names


def test_a_kill_during_the_save_leaves_the_last_good_checkpoint():
    graph, weights = oracle.save_graph("dense", 24)
    job = ["apsp", graph, *BOTH_OUTPUTS, "--block", 6]
    run(*job, *ONE_STEP, status=75)
    shutil.copytree("saved", "start")
    resumed_at = set()
    for call in range(1, 100):
        if run(*job, *ONE_STEP, fault=f"kill {call} 0", status=None).returncode == 75:
            break
        resumed_at.add(steps_done(run(*job, *CHECKPOINT).stderr))
        oracle.assert_result(weights)
        shutil.copytree("start", "saved", dirs_exist_ok=True)
    assert resumed_at == {(6, 0), (12, 0)}


@pytest.mark.parametrize("ranks", [1, 4])
def test_the_search_for_predecessors_advances_in_every_run(ranks):
    graph, weights = oracle.save_graph("dense", 96)
    job = ["apsp", graph, *BOTH_OUTPUTS, "--block", 32 // ranks]
    first = run(*job, *CHECKPOINT, ranks=ranks, fault="rows 1 0", status=75)
    assert steps_done(first.stderr) == (96, 32)
    rows = []
    while (done := run(*job, *ONE_STEP, ranks=ranks, status=None)).returncode == 75:
        rows.append(steps_done(done.stderr.split("stopped")[1])[1])
    assert done.returncode == 0, done.stderr
    assert rows == [64]
    oracle.assert_result(weights)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_stalled_read_ends_on_a_signal(number):
    os.mkfifo("graph")
    line = command_line("apsp", "graph", *BOTH_OUTPUTS, *CHECKPOINT)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process, open("graph", "w"):
        time.sleep(0.1)
        process.send_signal(number)
        log = process.communicate(timeout=60)[1]
    assert process.returncode == 75
    assert f"stopped on {number.name} while setting up" in log
    assert sorted(os.listdir()) == ["graph", "saved"]


@pytest.mark.parametrize(
    ("method", "ranks", "poll"),
    [("elimination", 1, "3 0"), ("elimination", 3, "3 1"), ("tree", 1, "2 0"), ("tree", 3, "1 1")],
)
def test_the_set_up_ends_on_a_signal_and_is_redone(method, ranks, poll):
    run("generate", "grid", "120x120", "-o", "g.gr")
    job = ["g.gr", "--sources", "1,77", "--method", method]
    message = refusal("apsp", *job, *CHECKPOINT, ranks=ranks, fault=f"poll {poll}", status=75)
    assert "while setting up" in message
    assert not list(Path("saved").iterdir())
    assert apsp(*job, *CHECKPOINT)["distance_sum"] == apsp(*job)["distance_sum"]
