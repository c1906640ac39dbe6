"""tropic.csgraph against scipy: values, shapes, dtypes, warnings and exceptions."""

import inspect
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

import tropic

FUNCTIONS = ["shortest_path", "dijkstra", "bellman_ford", "johnson", "floyd_warshall"]
N = 9


def masked(coo):
    return np.ma.masked_array(
        coo.toarray(),
        ~sparse.coo_array((coo.data * 0 + 1, coo.coords), coo.shape).toarray().astype(bool),
    )


def with_infinities(coo):
    dense = coo.toarray().astype(float)
    return np.where(dense == 0, [np.inf, np.nan, 0] * 3, dense)


FORMS = [
    sparse.coo_array,
    sparse.csr_matrix,
    sparse.csc_array,
    lambda coo: coo.tobsr((3, 3)),
    lambda coo: coo.astype("float32").tolil(),
    lambda coo: coo.toarray(),
    lambda coo: coo.toarray().tolist(),
    lambda coo: coo.toarray() != 0,
    masked,
    with_infinities,
]


def outcome(function, graph, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(graph, **options)
        except (ValueError, csgraph.NegativeCycleError) as error:
            return type(error), None
    notes = [str(x.message)[:26] for x in caught if "negative" in str(x.message)]
    notes *= not options["unweighted"]  # scipy then warns of weights that it ignores
    return result if isinstance(result, tuple) else (result,), notes


def draw_options(rng, name, is_negative):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    options = {"directed": is_negative or pick(True, False), "unweighted": pick(False, False, True)}
    options["return_predecessors"] = pick(False, True)
    if name != "floyd_warshall":
        options["indices"] = pick(None, None, 3, -1, [4], [2, -9, 2], [[0, 1], [5, 6]], [], [N])
    if name == "shortest_path":
        options["method"] = pick("auto", "auto", "FW", "BF", "J", "X", *["D"] * (not is_negative))
    if name == "dijkstra":
        options |= {"limit": pick(np.inf, np.inf, 0, 3, -1), "min_only": pick(False, True)}
    return options


def check_predecessors(graph, options, got, want):
    """Ties leave a choice, but each step is a best one, and each walk ends at its source."""
    distances, before, *origins = got
    assert_array_equal(before == -9999, want[1] == -9999, strict=True)
    assert before.dtype == want[1].dtype
    if sparse.issparse(graph):
        weights = csgraph.csgraph_to_dense(graph.tocsr().astype(float), np.inf)
    else:
        dense = graph if np.ma.isMaskedArray(graph) else csgraph.csgraph_masked_from_dense(graph)
        weights = dense.astype(float).filled(np.inf)
    weights = np.where(np.isfinite(weights) & options["unweighted"], 1, weights)
    weights = weights if options["directed"] else np.minimum(weights, weights.T)
    for row, last in zip(distances.reshape(-1, N), before.reshape(-1, N), strict=True):
        reached = np.flatnonzero(last >= 0)
        assert_array_equal(row[last[reached]] + weights[last[reached], reached], row[reached])
        ends = np.arange(N)
        for _ in range(N):
            ends = np.where(last[ends] < 0, ends, last[ends])
        assert (last[ends] < 0).all()
        if origins:
            assert_array_equal(
                origins[0], np.where(np.isinf(row), -9999, ends).astype("int32"), strict=True
            )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_seeded_calls_agree_with_scipy(rng, name):
    kinds = set()
    for trial in range(400):
        count, is_negative = rng.integers(0, 40), name != "dijkstra" and trial % 3 == 0
        weights = rng.integers(0, 5, count) - 2 * (rng.random(count) < 0.1) * is_negative
        coo = sparse.coo_array((weights, rng.integers(0, N, (2, count))), shape=(N, N))
        graph, options = FORMS[trial % len(FORMS)](coo), draw_options(rng, name, is_negative)
        # Some of scipy's methods refuse COO, BSR or lists, which the others take.
        theirs = graph.tocsr() if getattr(graph, "format", None) in ("coo", "bsr") else graph
        theirs = np.array(graph) if isinstance(graph, list) else theirs
        want, notes = outcome(getattr(csgraph, name), theirs, options)
        got, our_notes = outcome(getattr(tropic.csgraph, name), graph, options)
        kinds.add(want if notes is None else len(want))
        assert our_notes == notes, (trial, options, want, got)
        if notes is None:
            assert got is want, (trial, options)
            continue
        assert len(got) == len(want)
        assert_array_equal(got[0], want[0], str((trial, options)), strict=True)
        if len(got) > 1:
            check_predecessors(graph, options, got, want)
    assert kinds >= {1, 2, ValueError if name == "dijkstra" else csgraph.NegativeCycleError}


def test_dijkstra_warns_of_negative_weights_and_is_right():
    graph = sparse.csr_array(([1.0, 5, -9, 1], ([0, 0, 2, 4], [1, 2, 1, 3])), shape=(5, 5))
    with pytest.warns(UserWarning, match="Graph has negative weights"):
        got = tropic.csgraph.dijkstra(graph, True, [0, 4], True, min_only=True)
    assert [x.tolist() for x in got] == [
        [0, -4, 5, 1, 0],
        [-9999, 2, 0, 4, -9999],
        [0, 0, 0, 4, 4],
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_arguments_and_bad_shapes(name):
    ours, theirs = getattr(tropic.csgraph, name), getattr(csgraph, name)
    first_lines = " ".join(theirs.__doc__.split())
    places = [first_lines.index(word) for word in inspect.signature(ours).parameters]
    assert places == sorted(places)
    for graph in np.ones((2, 3)), np.ones(3), sparse.csr_array((2, 3)):
        with pytest.raises(ValueError, match=r"shape|dimension|square"):
            ours(graph)


def test_other_names_are_scipys():
    assert tropic.csgraph.connected_components is csgraph.connected_components
    assert tropic.csgraph.NegativeCycleError is csgraph.NegativeCycleError
    assert not hasattr(tropic.csgraph, "nothing")


@pytest.mark.parametrize("name", ["johnson", "bellman_ford"])
def test_negative_weights_are_searched_unless_they_run_deep(rng, monkeypatch, name):
    seen, engine = [], tropic.csgraph.Engine
    monkeypatch.setattr(
        tropic.csgraph, "Engine", lambda x, *y: (seen.append(x.has_negative), engine(x, *y))[1]
    )
    ends, heights = rng.integers(0, 400, (2, 1600)), 9 * rng.random(400)
    shallow = sparse.csr_array((1 + heights[ends[0]] - heights[ends[1]], ends), (400, 400))
    for graph, is_deep in (shallow, False), (-sparse.eye(400, k=1, format="csr"), True):
        got, want = (getattr(x, name)(graph, indices=[0, 7]) for x in (tropic.csgraph, csgraph))
        np.testing.assert_allclose(got, want, atol=1e-13)
        assert (got[0, 0], got[1, 7], seen[-1]) == (0, 0, is_deep)
