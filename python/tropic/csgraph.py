"""scipy.sparse.csgraph, with its five shortest-path functions computed by Tropic.

They keep scipy's arguments, conventions and exceptions. Every other name is scipy's own.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import csgraph as _scipy
from scipy.sparse.csgraph import NegativeCycleError

from ._errors import ImprovingCycleError
from ._graphs import Edges
from ._products import matmul
from ._solver import Engine, Table
from ._sparse import compressed

__all__ = list(_scipy.__all__)

_NONE = -9999
_MOST_SWEEPS = 256


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_scipy, name)


def _edges_of(csgraph: Any, directed: bool, unweighted: bool) -> Edges:
    if sparse.issparse(csgraph):
        graph = csgraph.tocsr()
    elif np.ma.isMaskedArray(csgraph):
        graph = _scipy.csgraph_from_masked(csgraph)
    else:
        graph = _scipy.csgraph_from_dense(csgraph)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1]:
        raise ValueError("compressed-sparse graph must be shape (N, N)")
    n, count = graph.shape[0], graph.nnz
    starts = np.arange(n, dtype=np.int32).repeat(graph.indptr[1:] - graph.indptr[:-1])
    ends = np.ascontiguousarray(graph.indices[:count], np.int32)
    weights = np.ones(count) if unweighted else graph.data[:count].astype(np.float64, copy=False)
    return Edges(n, starts, ends, weights, mirrored=not directed)


def _sources_of(indices: ArrayLike | None, n: int) -> NDArray[np.int32]:
    if type(indices) is int and 0 <= indices < n:
        return np.array(indices, np.int32)
    sources = np.arange(n) if indices is None else np.array(indices, np.int64)
    if ((sources < -n) | (sources >= n)).any():
        raise ValueError("indices out of range 0...N")
    return np.where(sources < 0, sources + n, sources).astype(np.int32)


def _solve(edges: Edges, sources: NDArray[np.int32] | None, **options: Any) -> Table:
    try:
        table = Engine(edges, "min-plus").run(sources, **options)
    except ImprovingCycleError as error:
        raise NegativeCycleError(f"Negative cycle detected on node {error.vertex}") from None
    if table.predecessors is not None:
        np.putmask(table.predecessors, table.predecessors < 0, _NONE)
    return table


def _potentials(edges: Edges) -> NDArray[np.float64] | None:
    """Johnson's, by sweeps of Bellman-Ford. None if a few do not settle them."""
    starts, ends, weights = edges.lists()
    shape = (edges.vertices, edges.vertices)
    values, offsets, indices = compressed(
        "csgraph", sparse.coo_array((weights, (ends, starts)), shape)
    )[1]
    into, heights = sparse.csr_array((values, indices, offsets), shape), np.zeros(edges.vertices)
    for _ in range(min(edges.vertices, _MOST_SWEEPS)):
        lower = matmul(into, heights)
        if not (lower < heights).any():
            return heights if np.isfinite(heights).all() else None
        np.minimum(heights, lower, out=heights)
    return None


def _rows(
    edges: Edges, indices: ArrayLike | None, predecessors: bool, cutoff: float | None = None
) -> Any:
    sources = _sources_of(indices, edges.vertices)
    listed = None if indices is None else sources.ravel()
    heights = None
    # With negative weights the library prepares as for all pairs, but potentials allow a search.
    if listed is not None and cutoff is None and edges.has_negative:
        heights = _potentials(edges)
        if heights is None and not len(listed):  # a negative cycle raises all the same
            _solve(edges, np.zeros(1, np.int32))
    if heights is not None:
        starts, ends, weights = edges.lists()
        edges = Edges(edges.vertices, starts, ends, heights[starts] + weights - heights[ends])
    table = _solve(edges, listed, predecessors=predecessors, cutoff=cutoff)
    if heights is not None:
        table.distances += heights
        table.distances -= heights[listed, None]
    shape = (*sources.shape, edges.vertices)
    if predecessors:
        return table.distances.reshape(shape), table.predecessors.reshape(shape)
    return table.distances.reshape(shape)


def _reachable_part(edges: Edges, indices: ArrayLike | None) -> Edges:
    """Without the edges that no source reaches, whose negative cycles scipy does not mind."""
    sources = _sources_of(indices, edges.vertices).ravel()
    if indices is None or not edges.has_negative:
        return edges
    starts, ends, weights = edges.lists()
    if not len(sources):
        return Edges(edges.vertices, starts[:0], ends[:0], weights[:0])
    pattern = Edges(edges.vertices, starts, ends, weights < np.inf)
    reached = Engine(pattern, "or-and").run(sources, nearest=True).distances[0]
    return Edges(edges.vertices, starts, ends, np.where(reached[starts], weights, np.inf))


def _nearest(edges: Edges, indices: ArrayLike | None, predecessors: bool, cutoff: Any) -> Any:
    sources = _sources_of(indices, edges.vertices).ravel()
    if len(sources) and not edges.has_negative:
        table = _solve(edges, sources, nearest=True, predecessors=predecessors, cutoff=cutoff)
        if not predecessors:
            return table.distances[0]
        origins = np.where(table.origins[0] < 0, np.int32(_NONE), sources[table.origins[0]])
        return table.distances[0], table.predecessors[0], origins
    # One more vertex leads to all the sources. Pointer jumping then finds where each path starts.
    n, (starts, ends, weights) = edges.vertices, edges.lists()
    root = np.full(len(sources), n, np.int32)
    lists = (np.r_[starts, root], np.r_[ends, sources], np.r_[weights, np.zeros(len(sources))])
    table = _solve(Edges(n + 1, *lists), np.array([n], np.int32), predecessors=True, cutoff=cutoff)
    distances, before = table.distances[0, :n], table.predecessors[0, :n]
    before[before == n] = _NONE
    origins = np.where(before < 0, np.arange(n, dtype=np.int32), before)
    for _ in range(n.bit_length()):
        origins = origins[origins]
    origins[distances == np.inf] = _NONE
    return (distances, before, origins) if predecessors else distances


def dijkstra(
    csgraph: Any,
    directed: bool = True,
    indices: ArrayLike | None = None,
    return_predecessors: bool = False,
    unweighted: bool = False,
    limit: float = np.inf,
    min_only: bool = False,
) -> Any:
    """As scipy's, but right with negative weights too: a negative cycle raises."""
    if limit < 0:
        raise ValueError("limit must be >= 0")
    edges = _edges_of(csgraph, directed, unweighted)
    if edges.has_negative:
        warnings.warn(
            "Graph has negative weights: scipy's dijkstra may be inaccurate on it. Consider "
            "johnson or bellman_ford.",
            stacklevel=2,
        )
        edges = _reachable_part(edges, indices)
    cutoff = float(limit) if limit < np.inf else None
    if min_only:
        return _nearest(edges, indices, return_predecessors, cutoff)
    return _rows(edges, indices, return_predecessors, cutoff=cutoff)


def bellman_ford(
    csgraph: Any,
    directed: bool = True,
    indices: ArrayLike | None = None,
    return_predecessors: bool = False,
    unweighted: bool = False,
) -> Any:
    """As scipy's: NegativeCycleError is raised for a cycle that a source reaches."""
    edges = _reachable_part(_edges_of(csgraph, directed, unweighted), indices)
    return _rows(edges, indices, return_predecessors)


def johnson(
    csgraph: Any,
    directed: bool = True,
    indices: ArrayLike | None = None,
    return_predecessors: bool = False,
    unweighted: bool = False,
) -> Any:
    """As scipy's: NegativeCycleError is raised for a cycle anywhere."""
    return _rows(_edges_of(csgraph, directed, unweighted), indices, return_predecessors)


def floyd_warshall(
    csgraph: Any,
    directed: bool = True,
    return_predecessors: bool = False,
    unweighted: bool = False,
    overwrite: bool = False,
) -> Any:
    """As scipy's, which ignores self-loops and a masked array's zeros. Nothing is overwritten."""
    del overwrite
    if np.ma.isMaskedArray(csgraph):
        csgraph = np.ma.masked_where(csgraph.data == 0, csgraph)
    edges = _edges_of(csgraph, directed, unweighted)
    edges.weights = np.where(edges.starts == edges.ends, np.inf, edges.weights)
    return _rows(edges, None, return_predecessors)


def _entries_in(csgraph: Any) -> int:
    """As scipy counts them when it picks a method."""
    if sparse.issparse(csgraph):
        return int(csgraph.nnz)
    if np.ma.isMaskedArray(csgraph):
        return int(csgraph.count())
    return int(np.count_nonzero(np.isfinite(csgraph) & (np.asarray(csgraph) != 0)))


def shortest_path(
    csgraph: Any,
    method: str = "auto",
    directed: bool = True,
    return_predecessors: bool = False,
    unweighted: bool = False,
    overwrite: bool = False,
    indices: ArrayLike | None = None,
) -> Any:
    """As scipy's. `method` picks only the conventions, and Tropic picks its own algorithm."""
    if method == "auto":
        edges = _edges_of(csgraph, directed, unweighted)
        if indices is not None or 4 * _entries_in(csgraph) < edges.vertices**2:
            return _rows(edges, indices, return_predecessors)
        method = "FW"
    if method == "FW":
        if indices is not None:
            raise ValueError("Cannot specify indices with method == 'FW'.")
        return floyd_warshall(csgraph, directed, return_predecessors, unweighted, overwrite)
    if method not in ("D", "BF", "J"):
        raise ValueError(f"unrecognized method '{method}'")
    function: Any = {"D": dijkstra, "BF": bellman_ford, "J": johnson}[method]
    return function(csgraph, directed, indices, return_predecessors, unweighted)
