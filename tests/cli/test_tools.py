"""gemm, generate, path and info."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import BOTH_OUTPUTS, apsp, refusal, run


@pytest.mark.parametrize(
    ("semiring", "dtypes", "ranks"),
    [
        ("min-plus", ("f4", "f4", "f4"), 1),
        ("max-plus", ("i2", ">i4", "i4"), 4),
        ("max-times", ("u1", "f4", "f8"), 3),
        ("max-min", ("i8", "i8", "i8"), 1),
    ],
)
def test_gemm(semiring, dtypes, ranks):
    plus, times, _, _ = oracle.SEMIRINGS[semiring]
    rng = np.random.default_rng(1)
    a, b = rng.integers(1, 50, (37, 53)), rng.integers(1, 50, (53, 29))
    np.save("a.npy", a.astype(dtypes[0]))
    np.save("b.npy", np.asfortranarray(b.astype(dtypes[1])))
    options = ["-o", "c.npy", "--witness", "w.npy", "--semiring", semiring]
    assert not run("gemm", "a.npy", "b.npy", *options, ranks=ranks).stdout
    terms = times(a[:, :, None], b)
    product = plus.reduce(terms, axis=1)
    assert np.load("c.npy").dtype == dtypes[2]
    assert np.array_equal(np.load("c.npy"), product)
    assert np.array_equal(np.load("w.npy"), (terms == product[:, None]).argmax(axis=1))


def test_gemm_of_words_is_bitwise():
    a = np.random.default_rng(2).integers(0, 2**32, (4, 4), dtype=np.uint32)
    np.save("a.npy", a)
    run("gemm", "a.npy", "a.npy", "-o", "c.npy", "--semiring", "or-and")
    assert np.array_equal(np.load("c.npy"), np.bitwise_or.reduce(a[:, :, None] & a, axis=1))


def test_gemm_of_mismatched_and_empty_shapes():
    np.save("a.npy", np.zeros((2, 0)))
    np.save("b.npy", np.zeros((0, 3)))
    assert "a.npy is 2 x 0" in refusal("gemm", "b.npy", "a.npy", "-o", "c.npy")
    assert sorted(os.listdir()) == ["a.npy", "b.npy"]
    run("gemm", "a.npy", "b.npy", "-o", "c.npy")
    assert np.array_equal(np.load("c.npy"), np.full((2, 3), np.inf))


@pytest.mark.parametrize(
    ("shape", "edges"), [(["grid", "7x5"], 116), (["random", 35, "--degree", 4], 140)]
)
def test_generate_gives_one_graph_in_every_format(shape, edges):
    run("generate", *shape, "--seed", 3, "-o", "g.npy", ranks=3)
    weights = oracle.load("g.npy")
    assert np.isfinite(weights).sum() == edges
    assert np.array_equal(weights, weights.T) == (shape[0] == "grid")
    for name in ("g.gr", "g.mtx", "g.txt"):
        run("generate", *shape, "--seed", 3, "-o", name)
        oracle.assert_result(weights, apsp(name, "-o", "d.npy"), routes=False)
    assert run("generate", *shape, "--seed", 3).stdout == Path("g.gr").read_text()
    assert run("generate", *shape, "--seed", 4).stdout != Path("g.gr").read_text()


def test_generate_a_complete_graph():
    run("generate", "random", 20, "--degree", 99, "--max-weight", 3, "-o", "g.npy")
    assert set(oracle.load("g.npy")[~np.eye(20, dtype=bool)]) == {1, 2, 3}


def test_path_prints_names(monkeypatch):
    Path("g.csv").write_text("Bern,Le Mans,2.5\nLe Mans,Oslo,4\nBern,Oslo,9\n")
    apsp("g.csv", *BOTH_OUTPUTS)
    monkeypatch.setenv("OMPI_MCA_pml", "broken")  # so that starting Open MPI would fail
    path = ["path", "d.npy", "p.npy"]
    assert run(*path, "Bern", "Oslo").stdout == "Bern -> Le Mans -> Oslo\ndistance 6.5\n"
    assert run(*path, "Oslo", "Bern").stdout == "no path from Oslo to Bern\n"
    assert 'no vertex named "Rome"' in refusal(*path, "Bern", "Rome")


def test_path_refuses_files_that_do_not_belong_together():
    Path("g.txt").write_text("a b 1\nb c 1\n")
    Path("heavier.txt").write_text("a b 1\nb c 2\n")
    Path("renamed.txt").write_text("a b 1\nb d 1\n")
    apsp("g.txt", *BOTH_OUTPUTS)
    apsp("g.txt", "-o", "plain.npy")
    apsp("heavier.txt", "--pred", "heavier.npy")
    apsp("renamed.txt", "-o", "renamed.npy")
    assert "belong together" in refusal("path", "d.npy", "heavier.npy", "a", "b")
    assert "belong together" in refusal("path", "plain.npy", "p.npy", "a", "b")
    assert "must hold the distances" in refusal("path", "p.npy", "d.npy", "a", "b")
    predecessors = np.load("p.npy", mmap_mode="r+")
    predecessors[0, 1] = 2
    predecessors.flush()
    assert "damaged" in refusal("path", "d.npy", "p.npy", "a", "c")
    shutil.copy("renamed.ids.txt", "d.ids.txt")
    assert "belong together" in refusal("path", "d.npy", "p.npy", "a", "b")
    os.truncate("d.npy", 140)
    assert "cut off" in refusal("path", "d.npy", "p.npy", "a", "b")


def test_a_stamped_result_is_an_ordinary_input():
    graph, weights = oracle.save_graph("sparse", 40)
    apsp(graph, *BOTH_OUTPUTS)
    run("gemm", "d.npy", "d.npy", "-o", "c.npy")
    assert np.array_equal(oracle.load("c.npy"), oracle.closure(weights))


def test_info(monkeypatch):
    monkeypatch.setenv("TROPIC_ISA", "portable")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    facts = json.loads(run("info", "--json", ranks=2).stdout)
    assert (facts["isa"], facts["threads"], facts["ranks"]) == ("portable", 3, 2)
    assert "MPI" in facts["mpi"]
    assert facts["version"] in run("--version").stdout
    assert [line.split()[0] for line in run("info").stdout.splitlines()] == list(facts)
