"""Plans state a job's true size, and a job that cannot fit is refused before it grows."""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import (
    BOTH_OUTPUTS,
    CHECKPOINT,
    MPIEXEC,
    ONE_STEP,
    WITH_CORE,
    apsp,
    command_line,
    refusal,
    run,
)

MEASURE = """import os, resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
os.write(1, b"%d " % (1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)"""


def cap_memory(mebibytes=2048):
    resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20, mebibytes << 20))


def capped(mebibytes):
    return {"preexec_fn": lambda: cap_memory(mebibytes)}


@pytest.fixture
def _plain_allocator():
    if run("info", preexec_fn=cap_memory, status=None).returncode != 0:
        pytest.skip("this build cannot start under a memory limit, as with a sanitizer")


def measure(*arguments, ranks=1, **settings):
    """The exit status, the log, and the largest resident size of a rank."""
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
    line = [*launcher, sys.executable, "-c", MEASURE, *command_line(*arguments)]
    done = subprocess.run(line, capture_output=True, text=True, **settings)
    return done.returncode, done.stderr, max(map(int, done.stdout.split()))


@pytest.mark.usefixtures("_plain_allocator")
@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("g.npy", ["random", 1500, "--degree", 700], BOTH_OUTPUTS),
        ("g.gr", ["grid", 60], (*BOTH_OUTPUTS, *CHECKPOINT)),
        ("g.gr", ["random", 3000], ("-o", "d.npy", *WITH_CORE)),
        ("g.gr", ["random", 60000, "--degree", 2], ("--sources", 1, "--semiring", "or-and")),
    ],
)
def test_a_plan_states_at_least_the_peak(name, shape, options, ranks):
    run("generate", *shape, "-o", name)
    stated = apsp(name, *options, "--dry-run", ranks=ranks)["host_bytes_per_rank"]
    status, log, peak = measure("apsp", name, *options, ranks=ranks)
    assert status == 0, log
    assert peak <= stated <= 1.3 * peak + (24 << 20)


@pytest.mark.usefixtures("_plain_allocator")
@pytest.mark.parametrize(
    ("method", "options", "ranks"),
    [
        ("tree", "--targets @some --no-through @some --along 3=a.npy --per-source s.npy", 1),
        ("tree", "--targets @some --along 3=a.npy --columns 1,2,4", 1),
        ("tree", "-o d.npy --pred p.npy", 1),
        ("tree", "--targets @some -o d.npy", 4),
        ("dijkstra", "--cutoff 900 --along 3=a.npy", 4),
        ("dijkstra", "--columns 1,2 --per-source s.npy", 1),
    ],
)
def test_a_plan_names_the_method_and_states_its_peak(method, options, ranks):
    """The fourth column has zeros, for which skims take a second factor."""
    run("generate", "grid", 200, "-o", "g.txt")
    edges = np.loadtxt("g.txt", int)
    np.savetxt("g.txt", np.c_[edges, edges[:, 2] // 10], fmt="%d")
    np.savetxt("some", range(1, 40000, 250), fmt="%d")
    job = [
        "g.txt",
        "--columns",
        "1,2,3",
        "--sources",
        "@some",
        *options.split(),
        "--method",
        method,
    ]
    plan = apsp(*job, "--dry-run", ranks=ranks)
    assert (plan["method"], plan["core"]) == (method, 0)
    assert sorted(os.listdir()) == ["g.txt", "some"]
    status, log, peak = measure("apsp", *job, ranks=ranks)
    assert status == 0, log
    assert peak <= plan["host_bytes_per_rank"] <= 1.3 * peak + (24 << 20)
    assert plan["output_bytes"] == sum(path.stat().st_size for path in Path().glob("*.npy"))


@pytest.mark.parametrize(("sources", "method"), [(["--sources", 1], "dijkstra"), ([], "tree")])
def test_a_plan_chooses_as_the_job_does(sources, method):
    run("generate", "grid", 100, "-o", "g.gr")
    assert f"method     {method}\n" in run("apsp", "g.gr", *sources, "--dry-run").stdout
    assert apsp("g.gr", *sources)["method"] == method


@pytest.mark.usefixtures("_plain_allocator")
def test_a_job_resumes_where_its_tree_no_longer_fits(monkeypatch):
    """The top of the tree then becomes a core, which the finished rows never needed."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    run("generate", "random", 3000, "-o", "g.gr")
    job = ["g.gr", "--sources", "1,2,3,4", "--type", "i64", "--block", 256]
    tree = [*job, "--method", "tree"]
    cap = next(m for m in range(180, 0, -20) if apsp(*tree, "--dry-run", **capped(m))["core"])
    run("apsp", *tree, "--block", 2, *ONE_STEP, status=75)
    assert "and 2 of 4 rows in" in refusal("apsp", *job, *ONE_STEP, status=75, **capped(cap))
    searched = apsp(*job, "--method", "dijkstra")
    assert apsp(*job, *CHECKPOINT)["distance_sum"] == searched["distance_sum"]


@pytest.mark.usefixtures("_plain_allocator")
def test_zones_in_a_matrix_with_too_many_edges_are_refused():
    """Zones take a matrix as edges, which is all of them on every rank."""
    np.lib.format.open_memmap("g.npy", "w+", np.int16, (20000, 20000))
    assert "as a list of edges" in refusal("apsp", "g.npy", "--no-through", 0, **capped(400))


@pytest.mark.usefixtures("_plain_allocator")
def test_a_plan_for_many_ranks_counts_the_elimination():
    run("generate", "random", 20000, "-o", "g.gr")
    job = ["g.gr", *WITH_CORE, "--dry-run", "--ranks", 64]
    assert apsp(*job)["host_bytes_per_rank"] >= measure("apsp", *job)[2]


def test_a_gpu_plan_counts_only_the_rows_in_flight():
    """A GPU could sweep 8 GiB of these rows at once, but a rank has only 1,407 of them."""
    run("generate", "grid", 150, "-o", "g.gr")
    plan = apsp("g.gr", "-o", "d.npy", "--dry-run", "--ranks", 16, "--device", "cuda")
    rows = 1407 * 4 * 22500
    assert rows / 16 < plan["gpu_bytes_per_rank"] < 5 * rows


@pytest.mark.usefixtures("_plain_allocator")
def test_a_core_that_cannot_fit_is_refused_with_its_size():
    run("generate", "random", 300000, "-o", "g.gr")
    status, log, peak = measure("apsp", "g.gr", *WITH_CORE, preexec_fn=cap_memory)
    assert status == 2
    assert re.search(r"not enough memory: .* [\d.]+ GiB", log)
    assert peak < 800 << 20


@pytest.mark.usefixtures("_plain_allocator")
def test_a_core_that_fits_is_not():
    """100,000 users each link 12 of 3,000 items. Their cliques hardly overlap at first."""
    rng = np.random.default_rng(0)
    pairs = np.c_[np.arange(3000, 103000).repeat(12), rng.integers(0, 3000, 1200000)]
    np.savetxt("g.txt", pairs, fmt="%d")
    job = ["g.txt", "--undirected", "--sources", 0, *WITH_CORE]
    assert apsp(*job, preexec_fn=cap_memory)["reachable_pairs"] == 103000


@pytest.mark.usefixtures("_plain_allocator")
def test_a_huge_header_is_refused_in_little_memory():
    Path("g.gr").write_text("p sp 20000000 1\na 1 2 3\n")
    status, log, peak = measure("apsp", "g.gr", preexec_fn=cap_memory)
    assert status == 2
    assert re.search(r"not enough memory: .* [\d.]+ GiB", log)
    assert peak < 300 << 20
    assert os.listdir() == ["g.gr"]


def test_a_directory_that_ranks_do_not_share_is_refused():
    run("generate", "grid", 5, "-o", "g.gr")
    graph = str(Path("g.gr").resolve())
    for folder in "ab":
        os.mkdir(folder)
    for options in (["-o", "d.npy"], ["--checkpoint", "saved"]):
        rank = command_line("apsp", graph, *options)
        line = [MPIEXEC, "-n", "1", "-wdir", "a", *rank, ":", "-n", "1", "-wdir", "b", *rank]
        done = subprocess.run(line, capture_output=True, text=True)
        assert done.returncode == 2
        assert "all ranks must share" in done.stderr
        assert not [path for path in Path().glob("[ab]/**/*") if path.is_file()]


def test_a_job_deletes_only_its_own_files():
    run("generate", "grid", 5, "--format", "gr", "-o", "d.npy.partial")
    os.mkdir("saved")
    Path("saved/pivots.2024.01").write_text("mine")
    graph = Path("d.npy.partial").read_bytes()
    job = ["d.npy.partial", "--format", "gr", "--checkpoint", "saved", "--checkpoint-every", 0]
    assert apsp(*job, "-o", "d.npy", "--block", 4)["reachable_pairs"] == 625
    assert sorted(os.listdir()) == ["d.ids.txt", "d.npy", "d.npy.partial", "saved"]
    assert Path("d.npy.partial").read_bytes() == graph
    assert "checkpoint's own files" in refusal("apsp", *job, "-o", "saved/rows.distances")
    assert "until it is complete" in refusal("apsp", *job, "-o", "x", "--pred", "x.partial")
    Path("saved/rows.distances").write_text("mine")
    assert "another file has" in refusal("apsp", *job, "-o", "d.npy")
    assert sorted(os.listdir("saved")) == ["pivots.2024.01", "rows.distances"]
    assert {path.read_text() for path in Path("saved").iterdir()} == {"mine"}
