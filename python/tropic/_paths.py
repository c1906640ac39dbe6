"""Closures: best paths between all pairs of vertices."""

from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _graphs, _native
from ._arrays import Array, Place
from ._checks import Semiring
from ._graphs import Graph, Reading, Zeros
from ._products import zero
from ._progress import Progress, reporter
from ._solver import Engine, Method, Vertices
from ._sparse import is_sparse

# With up to this many edges for each vertex, the methods for edges may be quicker.
_SPARSE_DEGREE = 64


def _is_mostly_empty(matrix: Array, semiring: Semiring) -> bool:
    if type(matrix) is not np.ndarray or len(matrix) < 4 * _SPARSE_DEGREE:
        return False
    edges = np.count_nonzero((matrix != zero(semiring, matrix.dtype)) & ~np.isnan(matrix))
    return bool(edges <= _SPARSE_DEGREE * len(matrix))


def close_dense(
    matrix: Array,
    semiring: Semiring,
    with_predecessors: bool,
    progress: Progress = None,
    device: str | None = None,
    threads: int = 0,
) -> tuple[Array, Array]:
    """The closure of a checked matrix, or of each of a batch."""
    shape, place = tuple(matrix.shape), Place(device, threads, graph=matrix)
    if len(shape) > 3:
        matrix = matrix.reshape((int(np.prod(shape[:-2])), *shape[-2:]))
    distances = place.empty(tuple(matrix.shape), _checks.dtype_name(matrix.dtype))
    predecessors = place.empty(tuple(matrix.shape), "int32") if with_predecessors else None
    is_batch = matrix.ndim > 2 and matrix.shape[0] != 1
    report = reporter(progress, matrix.shape[0] if is_batch else 0)

    def close(context: object, semiring: str, _: int, *arrays: Array) -> None:
        _native.closure(context, semiring, report, arrays)

    place.run(close, semiring, 0, distances, predecessors, matrix)
    if report:
        report.finish()
    return distances.reshape(shape), None if predecessors is None else predecessors.reshape(shape)


@overload
def shortest_paths(
    graph: Graph,
    semiring: Semiring = ...,
    *,
    sources: Vertices | None = ...,
    targets: Vertices | None = ...,
    cutoff: float | None = ...,
    no_through: Vertices | None = ...,
    method: Method = ...,
    undirected: bool = ...,
    zeros: Zeros = ...,
    weight: str | None = ...,
    return_predecessors: Literal[False] = ...,
    progress: Progress = ...,
    device: str | None = ...,
    threads: int = ...,
) -> Array: ...
@overload
def shortest_paths(
    graph: Graph,
    semiring: Semiring = ...,
    *,
    sources: Vertices | None = ...,
    cutoff: float | None = ...,
    no_through: Vertices | None = ...,
    method: Method = ...,
    undirected: bool = ...,
    zeros: Zeros = ...,
    weight: str | None = ...,
    return_predecessors: Literal[True],
    progress: Progress = ...,
    device: str | None = ...,
    threads: int = ...,
) -> tuple[Array, Array]: ...
def shortest_paths(
    graph: Graph,
    semiring: Semiring = "min-plus",
    *,
    sources: Vertices | None = None,
    targets: Vertices | None = None,
    cutoff: float | None = None,
    no_through: Vertices | None = None,
    method: Method = "auto",
    undirected: bool = False,
    zeros: Zeros = None,
    weight: str | None = "weight",
    return_predecessors: bool = False,
    progress: Progress = None,
    device: str | None = None,
    threads: int = 0,
) -> Array | tuple[Array, Array]:
    """The best path's weight from each source to each target; by default all vertices.

    Entry (i, j) of `graph` is the edge i -> j. In a dense array NaN and the semiring's zero mean
    no edge, so in min-plus a 0 is an edge, unlike in scipy. In a scipy sparse matrix each stored
    entry is an edge, and of duplicates the best counts. The result has the graph's dtype. Further
    axes make a batch of dense graphs. Of a NetworkX graph, the attribute `weight` is read.

    With zeros="none" a 0 is no edge, as it is by default in a bool or unsigned array. Another
    array that may mean this gets a warning, which zeros="edge" turns off.

    A distance worse than `cutoff` is no path. Paths may start or end at the vertices `no_through`,
    but not cross them. `progress` is a function of (done, total), or a tqdm bar.

    Predecessors are int32: the vertex before j on a best path, or -1. A negative cycle raises
    ImprovingCycleError, and a distance too large for an integer dtype raises OverflowError.
    """
    reading = Reading(semiring, zeros, weight)
    lists = {
        "sources": sources,
        "targets": targets,
        "no_through": _graphs.zones_of(graph, no_through),
    }
    if is_sparse(graph) or _graphs.is_networkx(graph):
        edges = reading.edges(graph)
    else:
        matrix = reading.matrix(graph, batches=True)
        asked = [name for name, value in {**lists, "cutoff": cutoff}.items() if value is not None]
        asked += ["undirected"] * bool(undirected) + ["method"] * (method not in ("auto", "dense"))
        if matrix.ndim > 2 and asked:
            raise ValueError(f"graph is a batch, which is closed whole, so leave {asked[0]} out")
        if not asked and (
            matrix.ndim > 2 or method == "dense" or not _is_mostly_empty(matrix, semiring)
        ):
            both = close_dense(matrix, semiring, return_predecessors, progress, device, threads)
            return both if return_predecessors else both[0]
        edges = _graphs.dense_edges(matrix, semiring)
    edges.mirrored |= bool(undirected)
    rows, cols, zones = (x if x is None else edges.numbers(name, x) for name, x in lists.items())
    table = Engine(edges, semiring, zones, method, device, threads).run(
        rows, cols, cutoff=cutoff, predecessors=return_predecessors, progress=progress
    )
    return (table.distances, table.predecessors) if return_predecessors else table.distances


def path(predecessors: ArrayLike, source: int, target: int) -> list[int]:
    """The vertices of a best path from source to target, or [] if there is none.

    `predecessors` is the source's own row of what shortest_paths returned.
    """
    row = np.asarray(predecessors)
    if row.ndim != 1:
        raise ValueError(f"predecessors has shape {row.shape}; pass the source's row of it")
    _checks.check_is("predecessors", row.dtype, "int32", "predecessors are")
    vertices = np.empty(len(row), np.int32)
    length = _native.path(vertices, row, source, target)
    return [int(vertex) for vertex in vertices[:length]]
