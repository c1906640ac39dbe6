"""Targets, zones, cutoffs, the nearest, skims and figures for each source, under every method."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import BOTH_OUTPUTS, METHODS, SWEEP, apsp, refusal, run
from network import Network, Question, dijkstra
from oracle import INF

TABLE = "-o --sources --targets --no-through --cutoff --along --per-source"
NEAREST = f"{TABLE} --nearest --origins"
ROUTES = "-o --pred --sources --no-through --cutoff --along --per-source"


def ask(network, flags, *options, **settings):
    question = Question(network, flags)
    summary = apsp(*network.save(), *question.arguments(), *options, **settings)
    question.assert_answered(summary)
    return summary


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("flags", "ranks", "lightest"), [(TABLE, 4, 1), (TABLE, 1, 0), (NEAREST, 2, 0), (ROUTES, 1, 0)]
)
def test_all_flags_combine(flags, ranks, lightest, method):
    """With weights of 0, the tree's skims come from a second factor."""
    network = Network(lightest=lightest)
    assert ask(network, flags, "--method", method, ranks=ranks)["method"] == method


@pytest.mark.parametrize(
    ("flags", "ranks"),
    [
        ("-o --targets", 1),
        ("-o --pred --no-through", 4),
        ("-o --cutoff", 1),
        ("--cutoff --per-source", 1),
        ("--per-source", 4),
        ("--along", 1),
        ("--sources --targets", 1),
        ("-o --sources --nearest", 1),
        ("--sources --nearest --origins --along", 1),
    ],
)
def test_few_flags_and_no_method(flags, ranks):
    assert ask(Network(seed=1, lightest=1), flags, ranks=ranks)["method"] in METHODS


@pytest.mark.parametrize(
    ("kind", "method"), [("f32", "tree"), ("i16", "dijkstra"), ("i64", "tree")]
)
def test_other_types(kind, method):
    assert (
        ask(Network(seed=2, lightest=1), TABLE, "--type", kind, "--method", method)["type"] == kind
    )


@pytest.mark.parametrize(
    ("flags", "kind", "ranks"),
    [
        (TABLE, "f32", 1),
        (TABLE, "f64", 4),
        ("--along --cutoff --no-through", "i16", 1),
        ("--along --targets", "i64", 1),
    ],
)
def test_skims_take_no_turn_round_a_cycle_of_zeros(flags, kind, ranks):
    network = Network(n=90, seed=4, heaviest=4)
    assert ((network.weights == 0) & (network.weights.T == 0)).any()
    ask(network, flags, "--method", "tree", "--type", kind, ranks=ranks)


def test_equal_weights_are_searched_breadth_first():
    flags = "-o --sources --targets --cutoff --per-source"
    ask(Network(lightest=3, heaviest=3), flags, "--method", "dijkstra")


def every_question():
    optional = [*TABLE.split(), "--pred", "--nearest --origins"]
    for chosen in itertools.product(*[("", flag) for flag in optional]):
        flags = " ".join(chosen)
        if "--pred" in flags and ("--targets" in flags or "--nearest" in flags):
            continue
        if "--sources" in flags or "--nearest" not in flags:
            yield flags


@pytest.mark.skipif(not SWEEP, reason="set TROPIC_TEST_SWEEP")
@pytest.mark.parametrize("method", METHODS)
def test_every_combination(method):
    for seed, flags in enumerate(every_question()):
        network = Network(n=60, seed=seed, lightest=seed // 3 % 2)
        ask(network, flags, "--method", method, ranks=4 if seed % 7 == 0 else 1)


class NegativeNetwork(Network):
    """The same paths are best, since each vertex only gets a height."""

    def __init__(self):
        super().__init__(seed=3)
        height = np.random.default_rng(0).integers(0, 9, len(self.names))
        self.weights += height[:, None] - height
        self.height = height


class QuestionOfHeights(Question):
    def whole_row(self, source):
        height = self.network.height
        flat = self.network.edges_from(source, self.zones) - height[:, None] + height
        return dijkstra(flat, source) + height[source] - height


@pytest.mark.parametrize(
    ("flags", "method", "ranks"), [(TABLE, "tree", 1), (NEAREST, "auto", 4), (TABLE, "dense", 1)]
)
def test_negative_weights(flags, method, ranks):
    network = NegativeNetwork()
    question = QuestionOfHeights(network, flags)
    job = [*network.save(), *question.arguments(), "--method", method]
    question.assert_answered(apsp(*job, ranks=ranks))


def test_what_negative_weights_rule_out_is_refused_by_name():
    graph = NegativeNetwork().save()
    message = refusal("apsp", *graph, "--method", "dijkstra", "-o", "d.npy", ranks=2)
    assert "--method dijkstra" in message
    assert "a weight is negative" in message
    assert "--pred cannot go with --cutoff" in refusal("apsp", *graph, *BOTH_OUTPUTS, "--cutoff", 5)
    assert os.listdir() == ["g.csv"]


@pytest.mark.parametrize(
    ("flags", "method", "ranks"),
    [
        ("-o --sources --targets --cutoff --per-source", "dense", 4),
        ("-o --pred --cutoff", "dense", 1),
        ("-o --targets --no-through", "auto", 1),
        ("-o --sources --nearest --origins --per-source", "auto", 4),
    ],
)
def test_a_dense_matrix(flags, method, ranks):
    network = Network(n=90)
    network.names = [str(v) for v in range(90)]
    np.save("g.npy", oracle.to_integers(network.weights, np.int32))
    question = Question(network, flags)
    question.assert_answered(apsp("g.npy", *question.arguments(), "--method", method, ranks=ranks))


@pytest.mark.parametrize(
    ("semiring", "method", "cutoff"),
    [
        ("max-plus", "tree", -6.5),
        ("max-times", "dijkstra", 2**-6),
        ("min-times", "tree", 2**6),
        ("max-min", "tree", 2),
        ("min-max", "dijkstra", 3),
    ],
)
def test_worse_is_as_the_semiring_has_it(semiring, method, cutoff):
    plus, _, zero, _ = oracle.SEMIRINGS[semiring]
    lengths = Network(n=60).weights
    values = {"max-plus": -lengths, "max-times": 2**-lengths, "min-times": 2**lengths}
    weights = np.where(lengths == INF, zero, values.get(semiring, lengths))
    job = [oracle.save_mtx("g.mtx", weights, zero), "--semiring", semiring, "--method", method]
    apsp(*job, "--targets", "9,2,30", "--cutoff", cutoff, "-o", "d.npy", "--per-source", "s.npy")
    uncut = oracle.closure(weights, semiring)[:, [8, 1, 29]]
    best = np.where(plus(uncut, cutoff) == uncut, uncut, zero)
    assert (best != uncut).any()
    assert np.array_equal(oracle.load("d.npy"), best)
    finite = np.where((best != zero) & np.isfinite(best), best, np.nan)
    worst = (np.fmax if plus is np.minimum else np.fmin).reduce(finite, 1)
    figures = np.c_[(best != zero).sum(1), np.nansum(finite, 1), worst]
    np.testing.assert_array_equal(np.load("s.npy"), figures)


@pytest.mark.parametrize(
    ("options", "lists", "ranks"),
    [
        ("-o d.npy --targets c,a,c", {"d.ids.txt": "c a c", "d.rows.txt": "a b c"}, 3),
        ("--along 3=x.npy --sources b --targets c", {"x.ids.txt": "c"}, 1),
        ("--per-source s.npy", {"s.rows.txt": "a b c"}, 1),
        ("--per-source s.npy -o d.npy", {"d.ids.txt": "a b c"}, 1),
    ],
)
def test_every_row_and_column_has_its_name(options, lists, ranks):
    Path("graph").write_text("c b 1\nb a 1\n")
    apsp("graph", *options.split(), ranks=ranks)
    assert {p.name: " ".join(p.read_text().split()) for p in Path().glob("*.txt*")} == lists


def test_path_keeps_to_the_zones_and_the_cutoff():
    Path("g.txt").write_text("a z 1\nz c 1\na b 2\nb c 2\nc d 9\nc a 1\n")
    apsp("g.txt", *BOTH_OUTPUTS, "--no-through", "z", "--cutoff", 5)
    path = ["path", "d.npy", "p.npy"]
    assert run(*path, "a", "c").stdout == "a -> b -> c\ndistance 4\n"
    assert run(*path, "z", "b").stdout == "z -> c -> a -> b\ndistance 4\n"
    assert run(*path, "z", "z").stdout == "z\ndistance 0\n"
    assert run(*path, "a", "d").stdout == "no path from a to d\n"
    for other in (["--no-through", "z"], ["--cutoff", 5]):
        apsp("g.txt", "--pred", "other.npy", *other)
        assert "different jobs" in refusal("path", "d.npy", "other.npy", "a", "c")
    apsp("g.txt", "-o", "table.npy", "--targets", "c")
    assert "with --pred" in refusal("path", "table.npy", "p.npy", "a", "c")


def test_two_tables_multiply_into_the_best_way_through_a_depot():
    run("generate", "grid", 6, "-o", "g.mtx")
    apsp("g.mtx", "--targets", "8,29", "-o", "in.npy")
    apsp("g.mtx", "--sources", "8,29", "--targets", "1,36", "-o", "out.npy")
    run("gemm", "in.npy", "out.npy", "-o", "c.npy")
    best = oracle.closure(oracle.load_mtx("g.mtx"))
    through = [best[:, depot, None] + best[depot, [0, 35]] for depot in (7, 28)]
    assert np.array_equal(np.load("c.npy"), np.minimum(*through))


def test_the_summary_tells_the_question():
    Path("g.txt").write_text("a b 1\nb c 1\n")
    options = "--sources a,b --nearest --cutoff 2.5 --no-through b,a,b --method dense"
    summary = run("apsp", "g.txt", *options.split()).stdout
    assert "3 vertices (2 zones), 2 edges" in summary
    assert "1 x 3, from the nearest of 2 source(s), cut off at 2.5\n" in summary
    assert "0 vertices eliminated, a core of 5 in blocks of " in summary
    assert "; each zone counts twice" in summary
    assert "reachable  3 of 3 pairs" in summary


def test_no_choice_depends_on_the_machine_where_paths_tie(monkeypatch):
    """Methods break ties differently, so the count of ranks or threads must not pick one."""
    run("generate", "grid", 40, "--max-weight", 3, "-o", "g.gr")
    for count in (20, 60, 200):
        job = ["g.gr", "--sources", ",".join(map(str, range(1, count))), "--pred", "p.npy"]
        methods = set()
        for ranks, threads in [(1, "1"), (8, "16")]:
            monkeypatch.setenv("OMP_NUM_THREADS", threads)
            methods.add(apsp(*job, "--dry-run", "--ranks", ranks)["method"])
        assert len(methods) == 1


# ---- Graphs that have misled the methods ----


@pytest.mark.parametrize("method", ["elimination", "tree"])
def test_a_hub_does_not_stop_elimination(method):
    leaves = np.arange(2, 100_002)
    np.savetxt("g.txt", np.c_[np.ones_like(leaves), leaves, leaves % 7], fmt="%d")
    summary = apsp("g.txt", "--sources", 1, "--method", method)
    assert summary["core"] < 1000
    assert (summary["reachable_pairs"], summary["distance_sum"]) == (100_001, (leaves % 7).sum())


def test_one_source_closes_no_core():
    run("generate", "random", 100_000, "--degree", 4, "-o", "g.gr")
    summary = apsp("g.gr", "--sources", 1)
    assert (summary["method"], summary["core"]) == ("dijkstra", 0)


@pytest.mark.parametrize("method", ["auto", "dense", "elimination", "tree"])
def test_saturation_hides_no_cycle_that_the_sources_cannot_reach(method):
    ring = [(2, 1, 20000), (1, 3, 20000), (3, 4, -20000), (4, 2, -20001)]
    street = [(u, v, 1) for k in range(5, 200) for u, v in [(k, k + 1), (k + 1, k)]]
    np.savetxt("g.txt", ring + street, fmt="%d")
    job = ["apsp", "g.txt", "--type", "i16", "--sources", 5, "--method", method]
    assert refusal(*job, status=3).split("through vertex ")[1][:2] in ("1,", "2,", "3,", "4,")


@pytest.mark.parametrize(
    ("length", "options", "ranks"),
    [(400, "", 2), (400, "--method dense", 1), (400, "--sources 0 --targets 400", 1), (300, "", 1)],
)
def test_a_float_that_leaves_its_range_gets_a_warning(length, options, ranks):
    Path("g.txt").write_text("".join(f"{v} {v + 1} 0.1\n" for v in range(length)))
    job = ["apsp", "g.txt", "--semiring", "max-times", *options.split(), "--json"]
    done = run(*job, ranks=ranks)
    assert done.stderr.count("may have left the range of f64") == (length == 400)
    assert json.loads(done.stdout)["vertices"] == length + 1
