"""A graph that is prepared once and asked many questions."""

import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _checks, _forks, _graphs, _native, _runtime
from ._arrays import Array
from ._checks import Semiring
from ._graphs import Edges, Graph, Reading, Zeros
from ._products import one, zero
from ._progress import Progress, reporter
from ._sparse import is_sparse

Method: TypeAlias = Literal["auto", "dense", "elimination", "tree", "dijkstra"]
# Vertex numbers, or for a NetworkX graph its nodes.
Vertices: TypeAlias = Any


@dataclass
class Table:
    """The outputs that were asked for."""

    distances: Array
    predecessors: Array = None
    origins: Array = None
    per_source: Array = None
    sums: Array = None


def _improves(edges: Edges, semiring: Semiring) -> bool:
    """Whether some weight beats the one."""
    if semiring == "min-plus":
        return edges.has_negative
    if semiring not in ("max-plus", "max-times", "min-times"):
        return False
    beats = np.less if semiring == "min-times" else np.greater
    return bool(beats(edges.weights, one(semiring, edges.weights.dtype)).any())


class Engine:
    """The library's solver. It borrows the edges' arrays, and takes checked vertex numbers."""

    def __init__(
        self,
        edges: Edges,
        semiring: Semiring,
        zones: NDArray[np.int32] | None = None,
        method: Method = "auto",
        device: str | None = None,
        threads: int = 0,
        shares_context: bool = True,
    ) -> None:
        gpu = None if device is None else _runtime.parse_device(device)
        make = _runtime.context if shares_context else _runtime.new_context
        self.vertices, self.lists = edges.vertices, edges.lists()
        self.is_prepared = method == "dijkstra"
        starts, ends, weights = self.lists
        # Given an improving weight, a new solver eliminates at once, and cannot be stopped. New
        # weights wait for a question, which can be stopped, and may not need an elimination.
        waits = _improves(edges, semiring)
        first = np.full_like(weights, zero(semiring, weights.dtype)) if waits else weights
        self.handle = _native.solver(
            make(gpu, threads), semiring, method, edges.vertices, (starts, ends, first, zones)
        )
        if waits:
            _native.reweight(self.handle, (weights,))

    def run(
        self,
        sources: NDArray[np.int32] | None = None,
        targets: NDArray[np.int32] | None = None,
        *,
        cutoff: float | None = None,
        predecessors: bool = False,
        nearest: bool = False,
        per_source: bool = False,
        along: NDArray[np.float64] | None = None,
        method: Method = "auto",
        progress: Progress = None,
    ) -> Table:
        """With `per_source`, the distances only give the shape."""
        if predecessors and targets is not None:
            raise ValueError("return_predecessors needs whole rows, so leave targets out")
        rows, cols = (self.vertices if x is None else len(x) for x in (sources, targets))
        shape, dtype = (1 if nearest else rows, cols), self.lists[2].dtype
        table = Table(
            np.broadcast_to(np.empty((), dtype), shape) if per_source else np.empty(shape, dtype),
            np.empty(shape, np.int32) if predecessors else None,
            np.empty(shape, np.int32) if nearest else None,
            np.full((shape[0], 3), [0, 0, np.nan]) if per_source else None,
            None if along is None else np.empty((len(along), *shape)),
        )
        report = reporter(progress, shape[0])
        if rows and cols:
            arrays = (*vars(table).values(), sources, targets, along)
            _native.table(self.handle, method, cutoff, report, arrays)
            self.is_prepared = True
        if report:
            report.finish()
        return table


class Solver:
    """A graph, and whatever its questions have prepared so far.

    The arguments are those of shortest_paths. The solver keeps a copy of the edges, and prepares
    only when a question is large enough to pay for it. Threads take turns with one solver.
    """

    def __init__(
        self,
        graph: Graph,
        semiring: Semiring = "min-plus",
        *,
        no_through: Vertices | None = None,
        undirected: bool = False,
        zeros: Zeros = None,
        weight: str | None = "weight",
        method: Method = "auto",
        device: str | None = None,
        threads: int = 0,
    ) -> None:
        self._reading = Reading(semiring, zeros, weight)
        edges = self._reading.edges(graph)
        self._edges = replace(
            edges,
            starts=edges.starts.copy(),
            ends=edges.ends.copy(),
            weights=edges.weights.copy(),
            mirrored=edges.mirrored or undirected,
        )
        self._networkx = graph if _graphs.is_networkx(graph) else None
        self._nodes = None if edges.labels is None else list(edges.labels)
        zones = _graphs.zones_of(graph, no_through)
        zones = None if zones is None else edges.numbers("no_through", zones)
        self._settings = (semiring, zones, method, device, threads)
        self._start()

    def _start(self) -> None:
        self._engine = Engine(self._edges, *self._settings, shares_context=False)
        self._lock, self._user, self._forks = threading.Lock(), 0, _forks.count

    @contextmanager
    def _turn(self) -> Iterator[Engine]:
        # A fork may have caught another thread inside the solver, or left it threads that are gone.
        if self._forks != _forks.count and (self._lock.locked() or self._settings[-1] > 1):
            self._start()
        if self._user == threading.get_ident():
            raise RuntimeError("a progress callback may not use its own solver")
        with self._lock:
            try:
                self._user, self._forks = threading.get_ident(), _forks.count
                yield self._engine
            finally:
                self._user = 0

    def _listed(self, name: str, vertices: Vertices | None) -> NDArray[np.int32] | None:
        return None if vertices is None else self._edges.numbers(name, vertices)

    def _values_on_edges(self, name: str, column: Any) -> NDArray[Any]:
        """A value for each edge, from a flat array, a matrix, or a NetworkX attribute's name."""
        edges = self._edges
        if isinstance(column, str):
            if self._networkx is None:
                raise TypeError(f"{name} is a name, but the graph is not from NetworkX")
            other = _graphs.networkx_edges(self._networkx, column, np.nan)
            if np.isnan(other.weights).any():
                raise ValueError(f"{name} is {column!r}, which some edges lack")
        elif is_sparse(column):
            other = _graphs.sparse_edges(name, column)
            if len(other.starts) != len(edges.starts) and getattr(column, "ndim", 2) == 2:
                return self._looked_up(name, column, other)
        else:
            values = np.asarray(column)
            if values.shape == (edges.vertices, edges.vertices):
                return values[edges.starts, edges.ends]
            _checks.check_shape(name, values.shape, edges.starts.shape, "the list of edges has")
            return values
        return other.weights[edges.order_in(name, other)]

    def _looked_up(self, name: str, matrix: Any, entries: Edges) -> NDArray[Any]:
        """scipy drops zeros freely, so here an absent entry is 0."""
        table = matrix.tocsr()
        if entries.vertices != self._edges.vertices or table.nnz != len(entries.starts):
            raise ValueError(f"{name} has other vertices or other parallel edges than the graph")
        if not len(self._edges.starts):
            return np.empty(0)
        return np.asarray(table[self._edges.starts, self._edges.ends]).ravel()

    def _ask(self, sources: Vertices, targets: Vertices, along: Any, **options: Any) -> Table:
        named = along if isinstance(along, Mapping) else {"along": along}
        if along is not None and named:
            columns = [self._values_on_edges(str(name), x) for name, x in named.items()]
            options["along"] = self._edges.both_ways(np.array(columns, np.float64))
        lists = self._listed("sources", sources), self._listed("targets", targets)
        with self._turn() as engine:
            table = engine.run(*lists, **options)
        if along is not None:
            sums = [x[0] if "nearest" in options else x for x in (table.sums if named else ())]
            table.sums = dict(zip(named, sums, strict=True)) if named is along else sums[0]
        return table

    def table(
        self,
        sources: Vertices | None = None,
        targets: Vertices | None = None,
        *,
        cutoff: float | None = None,
        along: Any = None,
        return_predecessors: bool = False,
        method: Method = "auto",
        progress: Progress = None,
    ) -> Any:
        """The distances, with a row for each source and a column for each target; by default all.

        `along` gives each edge another value, such as its time: as a matrix like the graph, as an
        array in the order of graph.tocoo().data, or as a NetworkX attribute's name. Its sums over
        the best paths come last in a tuple, as float64 with NaN for no path. A dict of such values
        gives a dict of sums, all over the same paths.
        """
        options = {"cutoff": cutoff, "method": method, "progress": progress}
        table = self._ask(sources, targets, along, predecessors=return_predecessors, **options)
        others = [x for x in (table.predecessors, table.sums) if x is not None]
        return (table.distances, *others) if others else table.distances

    def nearest(
        self,
        sources: Vertices,
        targets: Vertices | None = None,
        *,
        cutoff: float | None = None,
        along: Any = None,
        method: Method = "auto",
    ) -> tuple[Any, ...]:
        """For each target, the best distance from any source, and that source's place in
        `sources`, or -1. Sums for `along` come last."""
        if not len(sources):
            raise ValueError("sources is empty, so none is the nearest")
        table = self._ask(sources, targets, along, nearest=True, cutoff=cutoff, method=method)
        return table.distances[0], table.origins[0], *[table.sums] * (along is not None)

    def per_source(
        self,
        sources: Vertices | None = None,
        targets: Vertices | None = None,
        *,
        cutoff: float | None = None,
        method: Method = "auto",
        progress: Progress = None,
    ) -> NDArray[np.float64]:
        """Three columns for each source: the targets that it reaches, itself too, and the sum and
        the worst of their distances. The table itself is never stored."""
        options = {"cutoff": cutoff, "method": method, "progress": progress}
        return np.asarray(self._ask(sources, targets, None, per_source=True, **options).per_source)

    def path(self, source: Hashable, target: Hashable) -> list[Any]:
        """The vertices of a best path, or [] if there is none."""
        ends = self._edges.numbers("(source, target)", [source, target])
        room = np.empty(self._edges.vertices, np.int32)
        with self._turn() as engine:
            if not engine.is_prepared:  # a table can be stopped while it prepares, unlike a path
                engine.run(ends[:1], ends[1:])
            length = _native.solver_path(engine.handle, int(ends[0]), int(ends[1]), (room,))
        vertices: list[int] = room[:length].tolist()
        return vertices if self._nodes is None else [self._nodes[v] for v in vertices]

    def reweight(self, graph: Graph) -> None:
        """Gives the same edges new weights, of the same dtype, and keeps what it can of the
        preparation. It also takes an array in the order of the first graph's tocoo().data. The
        semiring's zero closes an edge."""
        edges, semiring = self._edges, self._reading.semiring
        if is_sparse(graph) or _graphs.is_networkx(graph):
            other = self._reading.edges(graph)
            weights = other.weights[edges.order_in("graph", other)]
        elif np.ndim(graph) == 1:  # type: ignore[arg-type]
            weights = self._reading.weights(self._values_on_edges("graph", graph))
        else:
            matrix = np.array(self._reading.matrix(graph))
            weights = self._values_on_edges("graph", matrix)
            matrix[edges.starts, edges.ends] = zero(semiring, matrix.dtype)
            if len(_graphs.dense_edges(matrix, semiring).starts):
                raise ValueError("graph has edges that the solver's graph lacks")
        _checks.check_is("graph", weights.dtype, edges.weights.dtype.name, "the solver has")
        weights = weights.copy()
        given = edges.both_ways(weights)
        with self._turn() as engine:
            old = engine.lists, edges.weights
            engine.lists, edges.weights = (*engine.lists[:2], given), weights
            engine.is_prepared &= self._settings[2] not in ("dense", "elimination")
            try:
                _native.reweight(engine.handle, (given,))
            except ValueError:  # a refusal, after which the library still reads the old array
                engine.lists, edges.weights = old
                raise
        self._networkx = graph if _graphs.is_networkx(graph) else self._networkx
