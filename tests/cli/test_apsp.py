"""Results of apsp, entry by entry."""

import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import BOTH_OUTPUTS, apsp, refusal, run
from oracle import INF


def edges(text):
    """Writes "0>1:5 1>2:7" as an edge list."""
    Path("g.txt").write_text(text.replace(" ", "\n").replace(">", " ").replace(":", " ") + "\n")
    return "g.txt"


def route(source, target):
    return json.loads(run("path", "--json", "d.npy", "p.npy", source, target).stdout)


@pytest.mark.parametrize(("form", "method"), [("dense", "auto"), ("sparse", "elimination")])
@pytest.mark.parametrize(
    ("ranks", "options"),
    [(1, []), (3, ["--block", 7]), (4, ["--type", "f32"]), (6, ["--grid", "3x2", "--block", 16])],
)
def test_any_grid(form, method, ranks, options):
    graph, weights = oracle.save_graph(form, 150 if form == "dense" else 420)
    figures = apsp(graph, *BOTH_OUTPUTS, "--method", method, *options, ranks=ranks)
    oracle.assert_result(weights, figures)
    assert figures["core"] > 0
    assert figures["seconds"].keys() >= {"read", "solve", "write"}
    first = 0 if form == "dense" else 1
    assert Path("d.ids.txt").read_text().split() == [str(first + v) for v in range(len(weights))]


@pytest.mark.parametrize("semiring", oracle.SEMIRINGS)
@pytest.mark.parametrize("dense", [False, True])
def test_semirings(semiring, dense):
    zero = oracle.SEMIRINGS[semiring][2]
    lengths = np.abs(oracle.random_weights(60, 3)) + 1
    values = {"max-plus": -lengths, "max-times": 1 / lengths, "or-and": np.ones_like(lengths)}
    weights = np.where(lengths == INF, zero, values.get(semiring, lengths))
    np.save("g.npy", weights)
    graph = "g.npy" if dense else oracle.save_mtx("g.mtx", weights, zero)
    figures = apsp(graph, *BOTH_OUTPUTS, "--semiring", semiring)
    oracle.assert_result(weights, figures, semiring)
    whole = not dense and "times" not in semiring
    assert figures["type"] == ("bool" if semiring == "or-and" else "i32" if whole else "f64")


@pytest.mark.parametrize("name", ["f32", "f64", "i16", "i32", "i64"])
def test_types(name):
    graph, weights = oracle.save_graph("sparse", 200)
    oracle.assert_result(weights, apsp(graph, *BOTH_OUTPUTS, "--type", name))
    assert np.load("d.npy").dtype == f"{name[0]}{int(name[1:]) // 8}"


@pytest.mark.parametrize(("degree", "ranks"), [(2, 1), (2, 3), (500, 4)])
def test_npy_in_any_order_with_nans(degree, ranks):
    weights = oracle.random_weights(600, degree)
    weights[5, 9] = weights[599, 0] = INF
    weights[7, 7] = 3
    stored = np.asfortranarray(weights.astype(">f4"))
    stored[5, 9] = stored[599, 0] = np.nan
    np.save("g.npy", stored)
    done = run("apsp", "g.npy", "-o", "d.npy", "--json", ranks=ranks)
    figures = json.loads(done.stdout)
    oracle.assert_result(weights, figures, routes=False)
    assert done.stderr.count("2 weights are NaN") == 1
    assert (figures["core"] < 600) == (degree == 2)


@pytest.mark.parametrize(("form", "ranks"), [("dense", 1), ("dense", 4), ("sparse", 3)])
def test_sources_keep_their_order(form, ranks):
    graph, weights = oracle.save_graph(form, 90)
    sources = [70, 3, 89, 3, 0]
    names = [str(v + (form == "sparse")) for v in sources]
    Path("chosen").write_bytes(b"\xef\xbb\xbf" + " \r\n\r\n".join(names).encode())
    given = ",".join(names) if ranks == 1 else "@chosen"
    figures = apsp(graph, *BOTH_OUTPUTS, "--sources", given, "--block", 8, ranks=ranks)
    oracle.assert_result(weights, figures, sources=sources)
    assert figures["sources"] == names
    assert route(names[2], names[0])["distance"] == oracle.closure(weights)[89, 70]
    assert "--sources" in refusal("path", "d.npy", "p.npy", 50, 51)


@pytest.mark.parametrize(
    ("graph", "options", "ends", "distance", "path"),
    [
        ("0>1:1200000000 1>2:1200000000 0>2:9", ["--type", "i32"], (0, 2), 9, "02"),
        ("0>1:0 1>2:4 0>2:9", [], (0, 2), 4, "012"),
        ("0>1:1e-12", [], (0, 1), 1e-12, "01"),
        ("0>1:8 0>1:3 0>1:6", [], (0, 1), 3, "01"),
        ("0>1:2 1>1:7", [], (1, 1), 0, "1"),
        ("0>1:2 1>1:7", [], (1, 0), None, ""),
        ("0>1:2 1>2:5 2>1:-5 2>3:1", [], (0, 3), 8, "0123"),
        ("1>3:0 3>0:0 0>2:0 2>0:0", ["--block", 2], (1, 0), 0, "130"),
        ("0>1:1 1>2:16777216 2>1:-16777216", ["--type", "f32"], (0, 1), ..., "01"),
    ],
)
@pytest.mark.parametrize("dense", [False, True])
def test_known_pitfalls(graph, options, ends, distance, path, dense):
    weights = np.full((4, 4), INF)
    for u, v, w in np.loadtxt(edges(graph), ndmin=2):
        weights[int(u), int(v)] = min(w, weights[int(u), int(v)])
    # Self-loops fill the diagonal, so that the matrix is not taken for a list of edges.
    np.fill_diagonal(weights, np.minimum(weights.diagonal(), 7))
    np.save("g.npy", weights)
    apsp("g.npy" if dense else "g.txt", *BOTH_OUTPUTS, *options)
    found = route(*ends)
    assert found["path"] == list(path)
    assert distance is ... or found["distance"] == distance


@pytest.mark.parametrize(
    ("graph", "on_cycle", "ranks"),
    [("a>b:2 b>c:-3 c>b:1", "bc", 1), ("a>b:2 b>c:-3 c>b:1", "bc", 4), ("a>b:900 b>b:-1", "b", 1)],
)
def test_negative_cycle_names_a_vertex(graph, on_cycle, ranks):
    message = refusal("apsp", edges(graph), *BOTH_OUTPUTS, status=3, ranks=ranks)
    assert message.split("through vertex ")[1][0] in on_cycle
    assert [p.name for p in Path().iterdir()] == ["g.txt"]


@pytest.mark.parametrize("shift", range(4))
def test_saturation_does_not_hide_a_cycle(shift):
    ring = np.roll([30000, 30000, -30000, -30001], shift)
    graph = edges(" ".join(f"{v}>{(v + 1) % 4}:{w}" for v, w in enumerate(ring)))
    done = run("apsp", graph, "--type", "i16", status=None)
    assert (done.returncode, "overflow" in done.stderr) in [(1, True), (3, False)]


@pytest.mark.parametrize(
    ("name", "weight", "wider"),
    [("i16", 20000, "i32"), ("i32", 2**30, "i64"), ("i64", 2**62, "f64")],
)
def test_overflow_names_a_wider_type(name, weight, wider):
    graph = edges(f"0>1:{weight} 1>2:{weight}")
    assert f"--type {wider}" in refusal("apsp", graph, "--type", name, status=1)
    assert apsp(graph, "--type", wider)["distance_max"] == pytest.approx(2 * weight, rel=1e-15)


@pytest.mark.parametrize(("dtype", "weight"), [("i8", 2**62 - 1), ("i4", 2**30 - 1), ("f8", 8e307)])
def test_sums_never_wrap(dtype, weight):
    np.save("g.npy", np.full((200, 200), weight, dtype))
    figures = json.loads(run("apsp", "g.npy", "--json").stdout, parse_float=lambda x: x)
    if dtype == "f8":
        digits, exponent = figures["distance_sum"].split("e")
        assert (float(digits), exponent) == (pytest.approx(3.184), "+312")
    else:
        assert figures["distance_sum"] == 200 * 199 * weight


@pytest.mark.parametrize(("n", "ranks"), [(0, 1), (0, 4), (2, 6)])
def test_graphs_without_edges(n, ranks):
    graph = oracle.save_mtx("g.mtx", np.full((n, n), INF))
    figures = apsp(graph, *BOTH_OUTPUTS, "--checkpoint", "saved", ranks=ranks)
    assert (figures["reachable_pairs"], figures["distance_sum"]) == (n, 0 if n else None)
    assert np.load("d.npy").shape == np.load("p.npy").shape == (n, n)


def test_ranks_that_own_nothing_of_a_dense_matrix():
    weights = np.array([[0.0, 4], [3, 0]])
    np.save("g.npy", weights)
    oracle.assert_result(weights, apsp("g.npy", *BOTH_OUTPUTS, ranks=6))


def test_names_stay_text():
    Path("g.csv").write_bytes(b'from,to,km\n"Z\xc3\xbcrich, HB",Gen\xe8ve,5\nGen\xe8ve,a\\b,2\n')
    figures = apsp("g.csv", *BOTH_OUTPUTS, "--sources", "Zürich, HB")
    assert figures["sources"] == ["Zürich, HB"]
    assert route("Zürich, HB", "a\\b")["path"] == ["Zürich, HB", "Genève", "a\\b"]


def test_reading_options_reach_the_reader():
    table = "notes 1\n1 2\nx\t7\t9\t1,5\nx\t9\t8\t2,5\n"
    options = ["--skip-rows", 2, "--columns", "2,3,4", "--delimiter", "tab", "--decimal", "comma"]
    figures = apsp("/dev/stdin", *options, "--format", "edges", "--undirected", input=table)
    assert (figures["edges"], figures["distance_max"]) == (4, 4)
    assert apsp("/dev/stdin", *options, "--unweighted", input=table)["distance_max"] == 2


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_a_summary_of_many_floats(kind):
    """Long runs with infinities, in which a loop that strays from its lanes leaves the stack."""
    run("generate", "random", 900, "--degree", 2, "-o", "g.gr")
    keys = ("reachable_pairs", "distance_sum", "distance_min", "distance_max")
    real, whole = apsp("g.gr", "--type", kind), apsp("g.gr")
    assert [real[key] for key in keys] == [whole[key] for key in keys]
