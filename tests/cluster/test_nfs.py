"""Ranks on separate NFS clients must write the files that one rank writes on a local disk."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import BOTH_OUTPUTS, CHECKPOINT, ONE_STEP, run, snapshot
from guest import booted, on_clients
from rig import FOR_EVER, delay_flushes, save_dense

VERSIONS = ("3", "4.2")
SLOWED = ("env", "LD_PRELOAD=/tmp/delays.so", "TROPIC_TEST_DELAY=/job/test/delay")


def cases(*values, short=()):
    """Every combination, with these in the short form."""
    return [
        pytest.param(*case, marks=[pytest.mark.short] if case in short else [])
        for case in itertools.product(*values)
    ]


@pytest.fixture(scope="module")
def booted_guest(tmp_path_factory):
    with booted(tmp_path_factory.mktemp("job")) as guest:
        yield guest


@pytest.fixture
def guest(booted_guest, monkeypatch):
    """With empty file systems. It sees the test's directory as /job/test."""
    folder = booted_guest.folder / "test"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    monkeypatch.chdir(folder)
    booted_guest.run("/reset")
    return booted_guest


def export_inputs(guest):
    guest.run("".join(f"cp /job/test/{path} /export\n" for path in Path().glob("*.*")))


def files_in(guest, folder):
    """As the server has them, whatever the clients have cached."""
    shutil.rmtree("copy", ignore_errors=True)
    guest.run(f"cp -r {folder}/. /job/test/copy")
    return {str(Path(name).relative_to("copy")): data for name, data in snapshot("copy").items()}


def one_ranks_files(*arguments):
    """The inputs, and what the command adds to them here."""
    shutil.rmtree("alone", ignore_errors=True)
    Path("alone").mkdir()
    for path in Path().glob("*.*"):
        shutil.copy(path, "alone")
    run(*arguments, cwd="alone")
    return {path.name: path.read_bytes() for path in Path("alone").iterdir()}


def assert_same(found, expected):
    assert sorted(found) == sorted(expected)
    for name, data in expected.items():
        ours, right = np.frombuffer(found[name], np.uint8), np.frombuffer(data, np.uint8)
        np.testing.assert_array_equal(ours, right, err_msg=name)


def apsp_job(form, n, seed=0):
    graph = save_dense(n, seed) if form == "dense" else oracle.save_graph(form, n, seed)[0]
    return ["apsp", graph, *BOTH_OUTPUTS, "--block", max(4, n // 8)]


def table_job(side):
    """The tree method, with every output that a table can have."""
    run("generate", "grid", side, "-o", "g.txt")
    Path("targets.txt").write_text("\n".join(map(str, range(side * side - 1, 0, -3))))
    outputs = ["-o", "d.npy", "--along", "3=along.npy", "--per-source", "figures.npy"]
    return ["apsp", "g.txt", "--method", "tree", "--targets", "@targets.txt", *outputs]


def roads_job(side):
    run("generate", "grid", side, "-o", "g.gr")
    return ["apsp", "g.gr", *BOTH_OUTPUTS]


def gemm_job(m, k, n, seed=0):
    rng = np.random.default_rng(seed)
    np.save("a.npy", rng.integers(1, 1000, (m, k), dtype=np.int32))
    np.save("b.npy", rng.integers(1, 1000, (k, n), dtype=np.int32))
    return ["gemm", "a.npy", "b.npy", "-o", "c.npy", "--witness", "w.npy"]


def generate_job(n, seed=0):
    return ["generate", "random", n, "--seed", seed, "-o", "g.npy"]


# A tiny output fits one page. A large one has over 9 MiB, which gives it several writers.
JOBS = {
    "sparse-tiny": lambda: apsp_job("sparse", 27),
    "sparse": lambda seed=0: apsp_job("sparse", 201, seed),
    "sparse-large": lambda: roads_job(40),
    "dense-tiny": lambda: apsp_job("dense", 27),
    "dense": lambda seed=0: apsp_job("dense", 101, seed),
    "table": lambda: table_job(12),
    "table-large": lambda: table_job(45),
    "gemm-tiny": lambda: gemm_job(27, 27, 27),
    "gemm": lambda seed=0: gemm_job(301, 9, 203, seed),
    "gemm-large": lambda: gemm_job(1601, 2, 1555),
    "generate-tiny": lambda: generate_job(27),
    "generate": lambda seed=0: generate_job(201, seed),
    "generate-large": lambda: generate_job(1601),
}


@pytest.mark.parametrize(
    ("kind", "version", "clients"),
    cases(["sparse-tiny", "sparse", "dense-tiny", "dense", "gemm-tiny", "gemm"],
          VERSIONS, (2, 3, 4),
          short=[("sparse", "3", 3), ("dense", "4.2", 2), ("gemm-tiny", "4.2", 4)])
    + cases(["sparse-large", "table", "table-large", "gemm-large", "generate-tiny", "generate",
             "generate-large"],
            VERSIONS, [3], short=[("gemm-large", "3", 3), ("table-large", "4.2", 3)]),
)  # fmt: skip
def test_results_equal_one_ranks(guest, kind, version, clients):
    job = JOBS[kind]()
    export_inputs(guest)
    guest.run(on_clients(version, range(clients), *job))
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize(("kind", "version"), cases(["sparse", "dense", "gemm"], VERSIONS))
def test_an_earlier_result_is_replaced(guest, kind, version):
    """Every client has the earlier one in its cache."""
    for seed, clients in [(1, [0, 1, 2]), (2, [3, 2, 1, 0])]:
        job = JOBS[kind](seed)
        export_inputs(guest)
        guest.run(on_clients(version, clients, *job))
        expected = one_ranks_files(*job)
        assert_same(files_in(guest, "/export"), expected)
        for client in range(4):
            guest.run(f"/node {version} {client} sh -c 'cat *.npy' >/dev/null")


def run_in_steps(guest, version, job, checkpoint, most_stops=40):
    """Stops after every step, and resumes on other clients. Gives the number of stops."""
    teams = itertools.cycle([[0, 1, 2], [3, 0], [1, 2, 3, 0], [2]])
    for stops, clients in enumerate(itertools.islice(teams, most_stops + 1)):
        limit = ["--time-limit", 0] if stops < most_stops else []
        line = on_clients(version, clients, *job, "--checkpoint", checkpoint, *limit)
        done = guest.run(line, status=None)
        if done.returncode != 75:
            assert done.returncode == 0, done.stderr
            return stops
    pytest.fail(f"it stopped without a time limit: {done.stderr}")


@pytest.mark.parametrize(
    ("form", "n", "version"),
    cases(["sparse", "dense"], (27, 101), VERSIONS, short=[("dense", 101, "3")]),
)
def test_a_job_resumes_on_other_clients(guest, form, n, version):
    job = [*apsp_job(form, n), "--block", n // 5]
    export_inputs(guest)
    assert 3 <= run_in_steps(guest, version, job, "saved") < 40
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_table_resumes_on_other_clients(guest, version):
    job = [*JOBS["table"](), "--block", 20]
    export_inputs(guest)
    assert run_in_steps(guest, version, job, "saved") == 2
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


def test_a_job_resumes_on_two_mounts_of_one_client(guest):
    """The server does not tell one that the other has replaced a file."""
    job = [*JOBS["table"](), "--block", 15]
    export_inputs(guest)
    for clients in ([4, 5], [4, 5], [5, 4], [4, 5]):
        guest.run(on_clients("4.2", clients, *job, *ONE_STEP), status=75)
    guest.run(on_clients("4.2", [5, 4], *job, *CHECKPOINT))
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("checkpoint", "results"),
    [("/shared/saved", "/shared"), ("/local/saved", "/shared"), ("/shared/saved", "/local")],
)
def test_a_large_job_resumes_whichever_file_system_has_its_checkpoint(
    guest, version, checkpoint, results
):
    """It stops in its rows. Between two file systems they are copied, and not linked."""
    job = [*roads_job(40), "--block", 270]
    export_inputs(guest)
    moved = [f"{results}/{word}" if word in ("d.npy", "p.npy") else word for word in job]
    assert run_in_steps(guest, version, moved, checkpoint, most_stops=2) == 2
    assert_same(files_in(guest, "/export") | files_in(guest, "/local"), one_ranks_files(*job))


def start_and_hold(guest, version, job):
    """Starts the job on clients 0 and 1, and holds it in a flush after its first checkpoint."""
    delay_flushes(200)
    name = guest.start(on_clients(version, [0, 1], *job, prefix=SLOWED))
    guest.run(f"until [ -e /export/saved/manifest -o -e /job/{name}.status ]; do sleep 0.1; done")
    delay_flushes(FOR_EVER)
    return name


@pytest.mark.parametrize("version", [pytest.param("3", marks=pytest.mark.short), "4.2"])
def test_a_second_job_is_refused_from_another_client(guest, version):
    job = JOBS["dense"]()
    export_inputs(guest)
    first = start_and_hold(guest, version, [*job, "--checkpoint", "saved", "--checkpoint-every", 0])
    same_checkpoint = [*job[:2], "-o", "e.npy", "--pred", "q.npy", "--checkpoint", "saved"]
    try:
        for second in (same_checkpoint, job):
            assert "another run" in guest.run(on_clients(version, [2], *second), status=1).stderr
    finally:
        delay_flushes(0)
        ended = guest.finish(first, status=None)
    assert ended.returncode == 0, ended.stderr
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize("version", VERSIONS)
def test_the_next_run_clears_what_a_killed_one_left(guest, version):
    job = JOBS["dense"]()
    saving = [*job, "--checkpoint", "saved", "--checkpoint-every", 0]
    export_inputs(guest)
    killed = start_and_hold(guest, version, saving)
    guest.run("kill -KILL $(pidof tropic)")
    assert guest.finish(killed, status=None).returncode != 0
    assert any(".partial" in name for name in files_in(guest, "/export"))
    assert "resuming" in guest.run(on_clients(version, [2, 3, 1], *saving)).stderr
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize(("kind", "version"), cases(["gemm-tiny", "gemm"], VERSIONS))
def test_a_stopped_product_leaves_no_result_and_runs_again(guest, kind, version):
    """gemm has no checkpoint, so it starts over."""
    job = JOBS[kind]()
    export_inputs(guest)
    delay_flushes(FOR_EVER)
    stopped = guest.start(on_clients(version, [0, 1], *job, prefix=SLOWED))
    guest.run(f"until [ -s /export/c.npy.partial -o -e /job/{stopped}.status ]; do sleep 0.1; done")
    guest.run("kill -TERM $(pidof tropic)")
    assert guest.finish(stopped, status=None).returncode != 0
    assert not {"c.npy", "w.npy"} & set(files_in(guest, "/export"))
    guest.run(on_clients(version, [2, 3, 1], *job))
    assert_same(files_in(guest, "/export"), one_ranks_files(*job))


@pytest.mark.parametrize(
    ("kind", "option", "path"),
    [
        pytest.param("dense", "--checkpoint", "/scratch/saved", marks=pytest.mark.short),
        ("sparse", "--checkpoint", "/scratch"),
        ("sparse", "--pred", "/scratch/p.npy"),
        ("gemm", "-o", "/scratch/c.npy"),
        ("generate", "-o", "/scratch/g.npy"),
    ],
)
def test_a_directory_that_ranks_do_not_share_is_refused_at_once(guest, kind, option, path):
    """With a time limit of 0, a job that got as far as one step would exit with 75."""
    job = [*JOBS[kind](), option, path, *(["--time-limit", 0] if option == "--checkpoint" else [])]
    Path("mine.txt").write_text("not the job's")
    export_inputs(guest)
    before = files_in(guest, "/export")
    message = guest.run(on_clients("4.2", [0, 1], *job), status=2).stderr
    assert "/scratch" in message
    assert "share" in message
    assert files_in(guest, "/export") == before
    assert files_in(guest, "/disks") == {}
