"""What callers pass as a graph, as checked lists of edges."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _checks
from ._arrays import Array, Input, as_array
from ._checks import Semiring
from ._products import zero
from ._sparse import SparseMatrix, has_padding, is_sparse

MAX_VERTICES = 2**31 - 1
Zeros: TypeAlias = Literal["edge", "none"] | None

# As the command widens a .npy file.
_WIDER = dict.fromkeys(("bool", "int8", "uint8", "uint16"), "int32")
_WIDER |= {"uint32": "int64", "uint64": "int64", "float16": "float32"}


class NetworkxGraph(Protocol):
    def is_multigraph(self) -> bool: ...


Graph: TypeAlias = Input | SparseMatrix | NetworkxGraph


def is_networkx(graph: object) -> bool:
    return hasattr(graph, "is_multigraph")


def zones_of(graph: object, no_through: Any) -> Any:
    """The caller's, or else those that read_graph found."""
    zones = getattr(graph, "zones", ()) if is_sparse(graph) else ()
    return zones if no_through is None and len(zones) else no_through


def check_zeros(zeros: Zeros) -> None:
    if zeros not in (None, "edge", "none"):
        raise ValueError(f"zeros is {zeros!r}, not 'edge' or 'none'")


def check_square(name: str, shape: tuple[int, ...], batches: bool = False) -> None:
    if len(shape) < 2 or (len(shape) > 2 and not batches) or shape[-1] != shape[-2]:
        raise ValueError(f"{name} has shape {shape}, but must be square")
    if shape[-1] > MAX_VERTICES:
        raise ValueError(f"{name} has shape {shape}, but must have under 2**31 vertices")


def _warn_of_zeros(graph: NDArray[Any], semiring: Semiring) -> None:
    """A matrix that has a mark for no edge, and uses it more, means its zeros."""

    def off_diagonal(mask: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(mask) - np.count_nonzero(mask.diagonal(0, -2, -1)))

    zeros = off_diagonal(graph == 0)
    if zeros and zeros > off_diagonal((graph == zero(semiring, graph.dtype)) | np.isnan(graph)):
        warnings.warn(
            "the zeros off the diagonal are edges; pass zeros='none' if they mean no edge, or "
            "zeros='edge'",
            stacklevel=4,
        )


def _as_weights(name: str, values: NDArray[Any], semiring: Semiring, drops_zeros: bool) -> Array:
    """In a dtype that the semiring takes, with its zero for no edge."""
    if semiring != "or-and" and values.dtype.name in _WIDER:
        if values.dtype == np.uint64 and values.max(initial=0) >= 2**63 - 1:
            raise OverflowError(f"{name} holds {values.max()}, which does not fit int64")
        drops_zeros |= values.dtype == np.bool_
        values = values.astype(_WIDER[values.dtype.name])
    _checks.check_dtype(name, values.dtype, semiring)
    return np.where(values == 0, zero(semiring, values.dtype), values) if drops_zeros else values


@dataclass
class Edges:
    vertices: int
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    weights: NDArray[Any]
    mirrored: bool = False
    """Each edge also runs backwards, though the lists hold it once."""
    labels: dict[Hashable, int] | None = None
    """The number of each of NetworkX's nodes."""

    @cached_property
    def has_negative(self) -> bool:
        """When it is first asked."""
        return bool((self.weights < 0).any())

    def both_ways(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.tile(values, 2) if self.mirrored else np.ascontiguousarray(values)

    def lists(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[Any]]:
        """For the library."""
        if not self.mirrored:
            return self.starts, self.ends, self.both_ways(self.weights)
        starts = np.concatenate((self.starts, self.ends))
        return starts, np.concatenate((self.ends, self.starts)), self.both_ways(self.weights)

    def numbers(self, name: str, vertices: Any) -> NDArray[np.int32]:
        """A new list of the vertices' numbers."""
        if self.labels is not None:
            if isinstance(vertices, str) or not isinstance(vertices, Iterable):
                raise TypeError(f"{name} must be a list of nodes, such as [{vertices!r}]")
            try:
                return np.array([self.labels[node] for node in vertices], np.int32)
            except KeyError as missing:
                raise ValueError(f"{name} holds {missing}, which is no node") from None
        listed = np.asarray(vertices)
        if listed.ndim != 1 or (listed.size and listed.dtype.kind not in "iu"):
            raise TypeError(f"{name} must be a list of vertex numbers, such as [0, 5]")
        outside = listed[(listed < 0) | (listed >= self.vertices)]
        if outside.size:
            raise ValueError(
                f"{name} holds {outside[0]}, but the vertices are 0 to {self.vertices - 1}"
            )
        return listed.astype(np.int32)

    def order_in(self, name: str, other: "Edges") -> NDArray[np.intp] | slice:
        """Where each edge lies among the same edges of `other`. Parallel ones keep their order."""
        if other.vertices != self.vertices or other.labels != self.labels:
            raise ValueError(f"{name} does not have the graph's vertices, in their order")
        if np.array_equal(self.starts, other.starts) and np.array_equal(self.ends, other.ends):
            return slice(None)
        ours, theirs = (x.starts.astype(np.int64) << 32 | x.ends for x in (self, other))
        our_order, their_order = np.argsort(ours, kind="stable"), np.argsort(theirs, kind="stable")
        if not np.array_equal(ours[our_order], theirs[their_order]):
            raise ValueError(
                f"{name} does not have the graph's edges: it has {len(theirs)}, and the graph has "
                f"{len(ours)}, of which {np.count_nonzero(np.isin(ours, theirs))} are in it"
            )
        order = np.empty_like(our_order)
        order[our_order] = their_order
        return order


def sparse_edges(name: str, matrix: Any) -> Edges:
    """The stored entries, as they are."""
    check_square(name, tuple(matrix.shape))
    entries = matrix.tocoo(copy=False) if hasattr(matrix, "format") else matrix.tocoo()
    starts, ends = (np.ascontiguousarray(x, np.int32) for x in (entries.row, entries.col))
    if not len(starts) == len(ends) == len(entries.data):
        raise ValueError(f"{name}'s indices and data differ in length")
    return Edges(matrix.shape[0], starts, ends, entries.data)


def networkx_edges(graph: Any, attribute: str | None, default: float) -> Edges:
    labels = {node: number for number, node in enumerate(graph)}
    rows = [
        (labels[u], labels[v], values.get(attribute, default))
        for u, v, values in graph.edges(data=True)
    ]
    try:
        table = np.array(rows, [("start", np.int32), ("end", np.int32), ("value", np.float64)])
    except (TypeError, ValueError) as error:
        raise TypeError(f"an edge's {attribute!r} is not a number: {error}") from None
    starts, ends, values = (table[field].copy() for field in ("start", "end", "value"))
    return Edges(len(labels), starts, ends, values, not graph.is_directed(), labels)


def dense_edges(matrix: Array, semiring: Semiring) -> Edges:
    if type(matrix) is not np.ndarray:
        raise ValueError(
            "these arguments need the graph on the host; pass it there with device='cuda'"
        )
    starts, ends = np.nonzero((matrix != zero(semiring, matrix.dtype)) & ~np.isnan(matrix))
    return Edges(len(matrix), starts.astype(np.int32), ends.astype(np.int32), matrix[starts, ends])


@dataclass(frozen=True)
class Reading:
    """How a graph's entries are to be understood."""

    semiring: Semiring
    zeros: Zeros = None
    weight: str | None = "weight"
    name: str = "graph"

    def __post_init__(self) -> None:
        check_zeros(self.zeros)

    def weights(self, values: NDArray[Any], has_filling: bool = False) -> Array:
        """With `has_filling`, a 0 is no edge unless the caller says otherwise."""
        drops_zeros = self.zeros == "none" or (has_filling and self.zeros is None)
        return _as_weights(self.name, values, self.semiring, drops_zeros)

    def matrix(self, graph: Any, batches: bool = False) -> Array:
        """A dense graph, on the host or on a GPU."""
        matrix = as_array(self.name, graph)
        check_square(self.name, tuple(matrix.shape), batches)
        if type(matrix) is not np.ndarray:
            _checks.check_dtype(self.name, matrix.dtype, self.semiring)
            if self.zeros == "none":
                raise ValueError("zeros='none' needs the graph on the host; pass device='cuda'")
            return matrix
        # An unsigned type has no other way to say "no edge".
        matrix = self.weights(matrix, has_filling=matrix.dtype.kind == "u")
        if self.zeros is None:
            _warn_of_zeros(matrix, self.semiring)
        return matrix

    def edges(self, graph: Any) -> Edges:
        if is_networkx(graph):
            edges = networkx_edges(graph, self.weight, 1)
            if self.semiring == "or-and":
                edges.weights = np.ones(len(edges.weights), bool)
        elif is_sparse(graph):
            edges = sparse_edges(self.name, graph)
        else:
            return dense_edges(self.matrix(graph), self.semiring)
        edges.weights = self.weights(edges.weights, has_padding(graph))
        return edges
