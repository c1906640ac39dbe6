import itertools
import pickle
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

import tropic


@pytest.fixture
def graph(rng):
    """Dense, with infinity for no edge."""
    return np.where(rng.random((90, 90)) < 0.03, rng.integers(1, 99, (90, 90)), np.inf)


def as_sparse(graph):
    return sparse.csr_matrix(np.where(np.isinf(graph), 0, graph))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, as_sparse])
@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("sources", [None, [7, 0, 7]])
def test_distances_and_paths_match_scipy(graph, device, form, undirected, sources):
    want = csgraph.dijkstra(as_sparse(graph), directed=not undirected, indices=sources)
    options = {"sources": sources, "undirected": undirected, "device": device}
    before = graph.copy()
    assert_array_equal(tropic.shortest_paths(form(graph), **options), want)
    distances, predecessors = tropic.shortest_paths(
        form(graph), return_predecessors=True, **options
    )
    assert_array_equal(distances, want)
    assert_array_equal(graph, before)

    weights = np.minimum(graph, graph.T) if undirected else graph
    for (row, source), target in itertools.product(enumerate(sources or range(5)), range(90)):
        route = tropic.path(predecessors[row], source, target)
        length = sum(weights[edge] for edge in itertools.pairwise(route)) if route else np.inf
        assert length == want[row, target]
        assert not route or (route[0], route[-1]) == (source, target)


def test_stored_zeros_are_edges_and_the_best_duplicate_counts(device):
    graph = sparse.coo_matrix((np.int32([0, 8, 3]), ([0, 1, 1], [1, 2, 2])), shape=(3, 3))
    distances = tropic.shortest_paths(graph, device=device)
    assert distances.dtype == np.int32
    assert distances[0].tolist() == [0, 0, 3]
    assert distances[2, 0] == tropic.zero("min-plus", "int32")


def test_other_semirings(device):
    capacities = np.array([[0, 5, 2], [0, 0, 4], [0, 0, 0.0]])
    assert tropic.shortest_paths(capacities, "max-min", zeros="edge", device=device)[0, 2] == 4
    reached = tropic.shortest_paths(capacities > 2, "or-and", device=device)
    assert_array_equal(reached, np.triu(np.ones((3, 3), bool)))


def test_empty_problems(device):
    assert tropic.shortest_paths(np.zeros((0, 0)), device=device).shape == (0, 0)
    assert tropic.shortest_paths(np.ones((2, 2)), sources=[], device=device).shape == (0, 2)
    assert tropic.shortest_paths(sparse.csr_matrix((2, 2)), device=device)[0, 1] == np.inf


@pytest.mark.parametrize("form", [np.asarray, as_sparse])
def test_a_negative_cycle_names_a_vertex(device, form):
    graph = np.array([[np.inf, 2, np.inf], [np.inf, np.inf, -3], [np.inf, 1, np.inf]])
    with pytest.raises(tropic.ImprovingCycleError) as caught:
        tropic.shortest_paths(form(graph), device=device)
    assert pickle.loads(pickle.dumps(caught.value)).vertex in (1, 2)


def test_overflow_is_not_unreachable(device):
    graph = sparse.coo_matrix((np.int16([30000, 30000]), ([0, 1], [1, 2])), shape=(3, 3))
    with pytest.raises(OverflowError):
        tropic.shortest_paths(graph, device=device)


def test_bad_arguments(graph):
    with pytest.raises(ValueError, match="must be square"):
        tropic.shortest_paths(graph[1:])
    with pytest.raises(ValueError, match="sources holds 4294967296"):
        tropic.shortest_paths(graph, sources=[2**32])
    with pytest.raises(TypeError, match="list of vertex numbers"):
        tropic.shortest_paths(graph, sources=[0.5])
    with pytest.raises(TypeError, match="dense array"):
        tropic.matrix_power(as_sparse(graph), graph)
    with pytest.raises(ValueError, match="source's row"):
        tropic.path(np.zeros((2, 2), np.int32), 0, 1)


def test_a_signal_stops_a_sparse_run(rng):
    """The handler runs three times under one native call only if that call polls for signals."""
    graph = sparse.coo_matrix((1 + rng.random(200_000), rng.integers(0, 20_000, (2, 200_000))))
    calls = []

    def interrupt(_, frame):
        calls.append(frame.f_code.co_name)
        if calls[-1] == "run" and calls.count("run") == 3:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        with pytest.raises(KeyboardInterrupt):
            tropic.shortest_paths(graph, sources=range(1000), threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_zeros_mean_what_the_caller_says(device, dtype):
    chain = np.array([[0, 2, 0], [0, 0, 3], [0, 0, 0]], dtype)
    far = tropic.zero("min-plus", dtype)
    want = np.array([[0, 2, 5], [far, 0, 3], [far, far, 0]], dtype)
    with pytest.warns(UserWarning, match="zeros='none'"):
        assert not tropic.shortest_paths(chain, device=device).any()
    assert not tropic.shortest_paths(chain, zeros="edge", device=device).any()
    assert_array_equal(tropic.shortest_paths(chain, zeros="none", device=device), want, strict=True)
    assert_array_equal(tropic.shortest_paths(want, device=device), want)
    stored = sparse.coo_matrix((chain.ravel(), np.divmod(np.arange(9), 3)))
    assert_array_equal(tropic.shortest_paths(stored, zeros="none", device=device), want)
    assert stored.nnz == 9
    assert tropic.shortest_paths(chain != 0, "or-and", device=device)[0, 2]
    with pytest.raises(ValueError, match="zeros is 'no'"):
        tropic.shortest_paths(chain, zeros="no")
