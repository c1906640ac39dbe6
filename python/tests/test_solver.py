"""Tables, zones, skims and the rest, against a plain Dijkstra."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import all_distances, dijkstra, length_of, random_graph
from numpy.testing import assert_array_equal
from scipy import sparse

import tropic

METHODS = ["auto", "dense", "elimination", "tree", "dijkstra"]
SOURCES, TARGETS = [5, 0, 41, 5, 17], [3, 3, 59, 0, 17, 22, 8, 41]


@pytest.fixture
def graph(rng):
    return random_graph(rng)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("zones", [None, [0, 3, 9, 10, 11, 12, 41]])
@pytest.mark.parametrize("cutoff", [None, 6])
def test_questions_combine(graph, device, method, zones, cutoff):
    whole = all_distances(graph, zones or ())
    whole[whole > (np.inf if cutoff is None else cutoff)] = np.inf
    want = whole[np.ix_(SOURCES, TARGETS)]
    assert np.isinf(want).any()
    settings = {"no_through": zones, "method": method, "device": device}
    got = tropic.shortest_paths(graph, sources=SOURCES, targets=TARGETS, cutoff=cutoff, **settings)
    assert_array_equal(got, want, strict=True)

    solver = tropic.Solver(graph, **settings)
    assert_array_equal(solver.table(cutoff=cutoff), whole)
    assert_array_equal(solver.table(SOURCES, TARGETS, cutoff=cutoff), want)

    distances, origins = solver.nearest(SOURCES, cutoff=cutoff)
    assert_array_equal(distances, whole[SOURCES].min(0))
    assert_array_equal(origins < 0, np.isinf(distances))
    assert_array_equal(whole[SOURCES][origins, np.arange(60)], distances)
    assert_array_equal(solver.nearest(SOURCES, TARGETS, cutoff=cutoff)[0], want.min(0))

    reached = np.ma.masked_invalid(whole[:, TARGETS])
    figures = [reached.count(1), reached.sum(1).filled(0), reached.max(1).filled(np.nan)]
    assert_array_equal(solver.per_source(None, TARGETS, cutoff=cutoff), np.transpose(figures))


@pytest.mark.parametrize("method", METHODS)
def test_paths_avoid_zones(graph, method):
    zones = [3, 9, 10, 11, 12, 41]
    want, solver = (
        all_distances(graph, zones),
        tropic.Solver(graph, no_through=zones, method=method),
    )
    distances, predecessors = solver.table(SOURCES, return_predecessors=True)
    assert_array_equal(distances, want[SOURCES])
    for row, source in enumerate(SOURCES):
        for target in range(60):
            for route in (
                solver.path(source, target),
                tropic.path(predecessors[row], source, target),
            ):
                assert (length_of(graph, route) if route else np.inf) == want[source, target]
                assert not route or (route[0], route[-1]) == (source, target)
                assert not set(route[1:-1]) & set(zones)


@pytest.mark.parametrize("method", ["auto", "tree", "dijkstra"])
def test_sums_come_from_one_best_path(graph, rng, device, method):
    # Edges of length 0 take no time either, so that the slowest best path is well defined.
    time = rng.integers(1, 50, graph.nnz) * (graph.data > 0.0)
    along = {"time": time, "length": graph, "mixed": 2 * time + graph.data}
    solver = tropic.Solver(graph, no_through=[3, 9], method=method, device=device)
    distances, sums = solver.table(SOURCES, TARGETS, along=along, cutoff=12)
    assert_array_equal(sums["length"], np.where(np.isinf(distances), np.nan, distances))
    assert_array_equal(sums["mixed"], 2 * sums["time"] + sums["length"])
    for row, source in enumerate(SOURCES):
        far, least = dijkstra(graph, source, [3, 9], time)[:, TARGETS]
        most = dijkstra(graph, source, [3, 9], time, -1)[1, TARGETS]
        assert_array_equal((least <= sums["time"][row]) & (sums["time"][row] <= most), far <= 12)
    distances, _, lengths = solver.nearest(SOURCES, along=graph)
    assert_array_equal(lengths, np.where(np.isinf(distances), np.nan, distances))


def test_forms_of_along():
    graph = sparse.coo_array(([1.0, 1.0, 5.0], ([1, 0, 0], [2, 1, 2])), shape=(3, 3))
    tolls = np.array([[0, 0, 1], [0, 0, 7], [0, 0, 0]])
    solver = tropic.Solver(graph, undirected=True)
    for form in (
        tolls,
        [7, 0, 1],
        sparse.csr_array(tolls),
        sparse.csc_array(([0, 1, 7], [0, 0, 1], [0, 0, 1, 3]), (3, 3)),
    ):
        assert solver.table([0, 2], [2, 1], along=form)[1].tolist() == [[7, 0], [0, 7]]
    with pytest.raises(ValueError, match=r"along has shape \(2,\)"):
        solver.table(along=[1, 2])
    with pytest.raises(TypeError, match="not from NetworkX"):
        solver.table(along="toll")


@pytest.mark.parametrize("method", METHODS)
def test_new_weights_on_the_same_edges(graph, rng, method):
    solver, first = tropic.Solver(graph, method=method), all_distances(graph)
    graph.data[:] = rng.integers(0, 99, graph.nnz)
    gc.collect()
    assert_array_equal(solver.table(), first)
    order = rng.permutation(graph.nnz)
    solver.reweight(
        sparse.coo_array((graph.data[order], np.array(graph.coords)[:, order]), (60, 60))
    )
    assert_array_equal(solver.table(), all_distances(graph))
    graph.data[::3] = np.inf
    solver.reweight(graph.data)
    assert_array_equal(solver.table(), all_distances(graph))

    with pytest.raises(ValueError, match="does not have the graph's edges"):
        solver.reweight(random_graph(rng))
    with pytest.raises(TypeError, match=r"graph.astype\('float64'\)"):
        solver.reweight(graph.data.astype("float32"))
    assert_array_equal(solver.table(), all_distances(graph))


def test_new_weights_of_a_dense_graph():
    solver = tropic.Solver(np.array([[0, 0.5, 0], [0, 0, 0.5], [0, 0, 0]]), "max-times")
    solver.reweight(np.array([[0, 0.25, 0], [0, 0, 0.5], [0, 0, 0]]))
    with pytest.raises(ValueError, match="edges that the solver's graph lacks"):
        solver.reweight(np.ones((3, 3)))
    with pytest.raises(ValueError, match="none below 0"):
        solver.reweight(np.array([0.5, -1]))
    gc.collect()
    assert solver.table([0], [2]).item() == 0.125


def test_a_new_negative_cycle_is_found_and_left_behind():
    ring = sparse.coo_array(([1, 1], ([0, 1], [1, 0])))
    solver = tropic.Solver(ring)
    with pytest.raises(tropic.ImprovingCycleError):
        solver.reweight(np.array([1, -2])), solver.table()
    solver.reweight(np.array([3, -2]))
    assert solver.table().tolist() == [[0, 3], [-2, 0]]


def test_threads_take_turns(graph):
    solver, want = tropic.Solver(graph, method="tree"), all_distances(graph)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda source: solver.table([source])[0], range(60)))
    assert_array_equal(rows, want)


def test_empty_questions_and_refusals(graph):
    solver = tropic.Solver(graph)
    assert solver.table([], TARGETS).shape == (0, 8)
    assert solver.table(SOURCES, []).shape == (5, 0)
    assert_array_equal(solver.per_source([1], []), [[0, 0, np.nan]])
    for call, error, text in [
        (lambda: solver.table([0], [60]), ValueError, "targets holds 60"),
        (lambda: solver.table([0], [1], return_predecessors=True), ValueError, "targets"),
        (lambda: solver.table(method="bfs"), ValueError, "method is 'bfs'"),
        (lambda: solver.table(cutoff=np.nan), ValueError, "cutoff"),
        (lambda: solver.table(progress=3), TypeError, "progress"),
        (lambda: solver.table(progress=lambda *_: solver.path(0, 1)), RuntimeError, "own solver"),
        (lambda: solver.nearest([]), ValueError, "sources is empty"),
        (lambda: solver.path(0, -1), ValueError, "holds -1"),
        (lambda: tropic.Solver(graph, no_through=[99]), ValueError, "no_through holds 99"),
        (lambda: tropic.shortest_paths(-graph, method="dijkstra"), Exception, "[Dd]ijkstra|cycle"),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("weight", [np.nan, np.inf, 0.5, -1.0])
@pytest.mark.parametrize("place", [1, 37, 99])
def test_one_odd_weight_among_sorted_edges(place, weight):
    """Searches read such edges in place, after a scan that takes equal weights in blocks."""
    steps = np.arange(100)
    graph = sparse.coo_array((np.ones(100), (steps, steps + 1)), shape=(101, 101))
    graph.data[place] = weight
    want = np.r_[0, np.nan_to_num(graph.data, nan=np.inf, posinf=np.inf).cumsum()]
    assert_array_equal(tropic.shortest_paths(graph, sources=[0, 0]), [want, want])
    graph.col[place] = place
    if weight < 0:
        with pytest.raises(tropic.ImprovingCycleError):
            tropic.shortest_paths(graph, sources=[0] * 200, cutoff=500)
