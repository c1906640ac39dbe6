"""Stopping, resuming and refusing."""

import contextlib
import fcntl
import functools
import itertools
import json
import os
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import (
    BOTH_OUTPUTS,
    CHECKPOINT,
    DEVICE,
    MPIEXEC,
    ONE_STEP,
    WITH_CORE,
    apsp,
    command_line,
    refusal,
    run,
    snapshot,
)
from network import Network, Question

FIXTURES = Path(__file__).parent / "fixtures" / "format1"
FORMAT_2 = FIXTURES.with_name("format2")
TABLE = "-o --sources --targets --no-through --cutoff --along --per-source"


def manifest_words():
    """Read as docs/checkpoints.md says."""
    manifest = Path("saved/manifest").read_bytes()
    count = {1: 30, 2: 48}[manifest[8]]
    words = struct.unpack_from(f"<{count}q", manifest)
    assert manifest[:8] == b"TROPICCP"
    assert manifest[-8:] == struct.pack("<Q", zlib.crc32(manifest[:-8]))
    assert len(manifest) == 8 * (count + words[14] * words[15]) + 4 * words[10] + 8
    return words


def progress():
    """Pivots and rows done."""
    words = manifest_words()
    return words[12], words[16]


def stop_among_the_rows(*job):
    while not Path("saved/manifest").exists() or progress()[1] == 0:
        run("apsp", *job, *ONE_STEP, status=75)


@pytest.mark.parametrize(("form", "real"), [("dense", False), ("sparse", True)])
def test_each_step_resumes_on_other_ranks_blocks_and_devices(form, real):
    graph, weights = oracle.save_graph(form, 200 if form == "dense" else 420, real=real)
    settings = itertools.cycle([(4, 8), (1, 40), (3, 11), (1, 32), (2, 25), (1, 64), (1, 64)])
    seen = [(0, 0)]
    for step, (ranks, block) in enumerate(settings):
        device = "cpu" if step % 2 else DEVICE
        job = [graph, *BOTH_OUTPUTS, "--block", block, "--device", device, *ONE_STEP]
        job += WITH_CORE if (form, step) == ("sparse", 0) else ()
        done = run("apsp", *job, "--json", ranks=ranks, status=None)
        if done.returncode != 75:
            break
        assert not done.stdout
        assert done.stderr.count("The same command resumes") == 1
        assert sorted(os.listdir()) == [graph, "saved"]
        assert progress() > seen[-1]
        assert manifest_words()[1] == 1
        seen.append(progress())
    assert done.returncode == 0, done.stderr
    oracle.assert_result(weights, json.loads(done.stdout))
    assert len({pivots for pivots, _ in seen}) > 2
    assert len({rows for _, rows in seen}) > 2
    assert os.listdir("saved") == []


@pytest.mark.parametrize("method", ["elimination", "tree", "dijkstra"])
def test_a_question_resumes_on_other_ranks_and_keeps_its_method(method, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # a step has equally many rows for each thread
    network = Network(n=90, lightest=1)
    question = Question(network, TABLE)
    job = [*network.save(), *question.arguments()]
    stop_among_the_rows(*job, "--method", method, "--block", 30)
    words = manifest_words()
    assert (words[1], words[16]) == (2, 30)
    assert words[30:32] == (len(question.targets), len(set(question.zones)))
    assert words[37] == {"elimination": 0, "tree": 3, "dijkstra": 4}[method]
    other = ["--method", "dense", "--device", "cpu", "--block", 7]
    log = run("apsp", *job, *other, *ONE_STEP, ranks=3, status=75).stderr
    assert f"30 of 74 rows done by the method {method}" in log
    assert "pivots" not in log or method == "elimination"
    assert progress()[1] == 51
    summary = apsp(*job, *CHECKPOINT)
    assert summary["method"] == method
    question.assert_answered(summary)
    assert os.listdir("saved") == []


def test_the_nearest_resumes_among_the_pivots():
    network = Network(n=60)
    question = Question(network, f"{TABLE} --nearest --origins")
    job = [*network.save(), *question.arguments(), "--method", "dense"]
    run("apsp", *job, "--block", 16, *ONE_STEP, status=75)
    assert progress() == (16, 0)
    question.assert_answered(apsp(*job, *CHECKPOINT, ranks=2))


@pytest.mark.parametrize("method", ["elimination", "tree"])
def test_a_run_without_outputs_keeps_its_summary(method):
    job = [oracle.save_graph("sparse", 300)[0], "--method", method]
    stop_among_the_rows(*job, "--block", 64)
    resumed, plain = apsp(*job, *CHECKPOINT), apsp(*job)
    assert {**resumed, "seconds": 0} == {**plain, "seconds": 0}


def test_sigusr1_on_one_rank_stops_all():
    graph, weights = oracle.save_graph("dense", 60)
    job = [graph, *BOTH_OUTPUTS, *CHECKPOINT, "--block", 8]
    assert "on SIGUSR1" in refusal("apsp", *job, ranks=3, fault="usr1 1 0", status=75)
    assert 0 < progress()[0] < 60
    assert "on SIGUSR1" in refusal("apsp", *job, ranks=3, fault="rows 1 2", status=75)
    assert 0 < progress()[1] < 60
    oracle.assert_result(weights, apsp(*job))


def run_from_pipe(options, meanwhile, **settings):
    """Calls `meanwhile` with the process, once it is waiting for its graph."""
    text = run("generate", "grid", "30x30").stdout
    os.mkfifo("graph")
    line = command_line("apsp", "graph", "--block", 100, *options, **settings)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # If the command has ended, its status and log say more than the broken pipe.
        with contextlib.suppress(BrokenPipeError), open("graph", "w") as pipe:
            meanwhile(process)
            pipe.write(text)
        _, log = process.communicate()
    return process.returncode, log.decode()


@functools.cache
def launcher_forwards_sigusr1():
    script = "trap 'echo caught' USR1; echo ready; sleep 1; :"
    line = [MPIEXEC, "-n", "1", "sh", "-c", script]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        launcher.send_signal(signal.SIGUSR1)
        return "caught" in launcher.stdout.read()


@pytest.mark.parametrize(("ranks", "fault"), [(1, None), (1, "steal 1 0"), (2, None)])
@pytest.mark.parametrize("options", [CHECKPOINT, ()])
def test_sigusr1_from_outside(options, ranks, fault):
    """With two ranks the signal goes to the launcher, which needs a moment to pass it on."""
    if ranks > 1 and not launcher_forwards_sigusr1():
        pytest.skip("this launcher does not pass SIGUSR1 on, even to a shell")

    def interrupt(process):
        time.sleep(0.1)  # lets it block in its read
        process.send_signal(signal.SIGUSR1)
        time.sleep(ranks - 1)

    status, log = run_from_pipe(options, interrupt, ranks=ranks, fault=fault)
    assert status == (75 if options else 0), log
    assert ("stopped on SIGUSR1" if options else "SIGUSR1 is ignored") in log


@pytest.mark.parametrize(("limit", "delay", "expected"), [("0:01", 0.9, 75), ("1-00:00:00", 0, 0)])
def test_the_time_limit_counts_from_the_start_and_keeps_a_margin(limit, delay, expected):
    status, log = run_from_pipe([*CHECKPOINT, "--time-limit", limit], lambda _: time.sleep(delay))
    assert status == expected
    assert ("stopped before the time limit" in log) == (expected == 75)


def assert_refused(reason, *job, **settings):
    before = snapshot()
    message = refusal("apsp", *job, *CHECKPOINT, **settings)
    assert reason in message
    assert "left as it is" in message
    assert snapshot() == before


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_another_job_is_refused(form):
    graph, weights = oracle.save_graph(form, 300)
    run("apsp", graph, *BOTH_OUTPUTS, "--block", 8, *ONE_STEP, status=75)
    assert_refused("semiring min-plus, not min-max", graph, *BOTH_OUTPUTS, "--semiring", "min-max")
    assert_refused("type i32, not f64", graph, *BOTH_OUTPUTS, "--type", "f64")
    assert_refused("other --sources", graph, *BOTH_OUTPUTS, "--sources", 1)
    assert_refused("with --pred", graph, "-o", "d.npy")
    weights[tuple(np.argwhere(np.isfinite(weights))[-1])] += 1
    np.save("g.npy", oracle.to_integers(weights, np.int32))
    oracle.save_mtx("g.mtx", weights)
    assert_refused("another graph", graph, *BOTH_OUTPUTS)


def test_another_question_is_refused():
    network = Network(n=60)
    graph = network.save()

    def job(flags=TABLE, **settings):
        return [*graph, *Question(network, flags, **settings).arguments()]

    run("apsp", *job(), "--method", "tree", "--block", 8, *ONE_STEP, status=75)
    for flag in ("--targets", "--no-through", "--cutoff", "--along", "--per-source"):
        assert_refused(f"a run with {flag}", *job(TABLE.replace(flag, "")))
    assert_refused("a run without --nearest", *job(f"{TABLE} --nearest"))
    assert_refused("with other --cutoff", *job(cutoff=8))
    assert_refused("with other --along", *[str(word).replace("TOLL=", "3=") for word in job()])
    for flag, last in network.lists.copy().items():
        network.lists[flag] = [*last[:-1], 58 if flag == "--no-through" else 0]
        assert_refused(f"other {flag}", *job())
        network.lists[flag] = last
    for name in ("rows.sums.2", "rows.per-source"):
        good = Path("saved", name).read_bytes()
        Path("saved", name).write_bytes(good[:130] + bytes([good[130] ^ 4]) + good[131:])
        assert_refused(f"{name} fails its checksum", *job())
        Path("saved", name).write_bytes(good)


def test_damage_to_any_file_is_refused():
    graph, weights = oracle.save_graph("dense", 64)
    job = [graph, *BOTH_OUTPUTS, "--block", 10]
    while not Path("saved/manifest").exists() or progress()[0] < 64:
        run("apsp", graph, *BOTH_OUTPUTS, "--block", 32, *ONE_STEP, ranks=4, status=75)
    stop_among_the_rows(*job)
    files = snapshot("saved")
    assert len(files) == 7
    for name, good in files.items():
        places = [0, len(good) // 2, len(good) - 1]
        damaged = [good[:i] + bytes([good[i] ^ 4]) + good[i + 1 :] for i in places] + [good[:-1]]
        for contents in damaged if DEVICE == "cpu" else damaged[1:2]:
            Path(name).write_bytes(contents)
            assert_refused("is damaged", *job)
        if name.endswith(".3"):
            Path(name).write_bytes(damaged[0])
            assert_refused(f"{name} fails its checksum", *job, ranks=3)
            os.remove(name)
            assert_refused(name, *job)
        Path(name).write_bytes(good)
    oracle.assert_result(weights, apsp(*job, *CHECKPOINT))


def test_a_later_format_is_refused():
    graph, _ = oracle.save_graph("dense", 20)
    run("apsp", graph, "--block", 8, *ONE_STEP, status=75)
    body = b"TROPICCP" + struct.pack("<q", 3) + Path("saved/manifest").read_bytes()[16:-8]
    Path("saved/manifest").write_bytes(body + struct.pack("<Q", zlib.crc32(body)))
    assert_refused("has format 3", graph)


def test_a_directory_in_use_is_left_alone_and_other_files_survive():
    graph, _ = oracle.save_graph("dense", 20)
    run("apsp", graph, "--block", 8, *ONE_STEP, status=75)
    Path("saved/pivots.txt").write_text("mine")
    before = snapshot()
    held = os.open("saved", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_SH)
    assert "another run" in refusal("apsp", graph, *CHECKPOINT, status=1)
    os.close(held)
    assert snapshot() == before
    apsp(graph, *CHECKPOINT)
    assert os.listdir("saved") == ["pivots.txt"]


def test_overflow_clears_the_way_for_a_wider_type():
    weights = np.full((40, 40), oracle.INF)
    weights[np.triu_indices(40)] = 30000
    weights[0, 39] = oracle.INF
    np.save("g.npy", weights)
    job = ["g.npy", *CHECKPOINT, "--checkpoint-every", 0, "--block", 8]
    assert "--type i32" in refusal("apsp", *job, "--type", "i16", status=1)
    assert apsp(*job, "--type", "i32")["distance_max"] == 60000


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("name", "graph", "done"),
    [
        ("dense", "dense.npy", "20 of 24 pivots and 0 of 24 rows"),
        ("sparse-pivots", "sparse.mtx", "32 of 54 pivots and 0 of 90 rows"),
        ("sparse-rows", "sparse.mtx", "54 of 54 pivots and 76 of 90 rows"),
    ],
)
def test_format_1_still_opens(name, graph, done, ranks):
    """Never regenerate these files: every later release must resume from them."""
    shutil.copytree(FIXTURES / name, "saved")
    resumed = run("apsp", FIXTURES / graph, *BOTH_OUTPUTS, *CHECKPOINT, "--json", ranks=ranks)
    assert done in resumed.stderr
    weights = (
        oracle.load(FIXTURES / graph) if name == "dense" else oracle.load_mtx(FIXTURES / graph)
    )
    oracle.assert_result(weights, json.loads(resumed.stdout))


@pytest.mark.parametrize(
    ("name", "flags", "done", "ranks"),
    [
        ("tree", TABLE, "with 16 of 24 rows done by the method tree", 3),
        ("dijkstra", "-o --pred", "with 4 of 24 rows done by the method dijkstra", 1),
        ("nearest", f"{TABLE} --nearest --origins", "pivots and 0 of 1 rows", 1),
    ],
)
def test_format_2_still_opens(name, flags, done, ranks):
    """Never regenerate these files either."""
    shutil.copytree(FORMAT_2 / name, "saved")
    network = Network.load(FORMAT_2 / "network.csv")
    network.lists = {
        "--sources": range(23, -1, -1),
        "--targets": [4, 20, 4, 9],
        "--no-through": [9, 2],
    }
    question = Question(network, flags)
    job = [FORMAT_2 / "network.csv", "--weight", "length", *question.arguments(), *CHECKPOINT]
    resumed = run("apsp", *job, "--json", ranks=ranks)
    assert done in resumed.stderr
    question.assert_answered(json.loads(resumed.stdout))


@pytest.mark.parametrize("method", ["dense", "elimination", "tree"])
def test_a_chunk_need_not_fill_its_lanes(method, monkeypatch):
    """A rank sweeps 32 rows at a time, but has room for only 40."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    graph, weights = oracle.save_graph("dense" if method == "dense" else "sparse", 300)
    job = [graph, *BOTH_OUTPUTS, *CHECKPOINT, "--method", method, "--block", 40]
    oracle.assert_result(weights, apsp(*job, ranks=2))
