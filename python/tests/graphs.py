"""Seeded graphs, and a plain Dijkstra to check against."""

import heapq
from itertools import pairwise

import numpy as np
from scipy import sparse


def random_graph(rng, n=60, degree=2.5, dtype="float64"):
    """COO with ties, zero weights, parallel edges, self-loops and unreachable pairs."""
    count = int(n * degree)
    weights = (rng.integers(0, 6, count) // 2 * 3).astype(dtype)
    return sparse.coo_array((weights, rng.integers(0, n, (2, count))), shape=(n, n))


def dijkstra(graph, source, zones=(), extra=None, sign=1):
    """Distances, and the least (or with sign -1 the greatest) sum of `extra` on a best path."""
    extra = np.zeros(graph.nnz) if extra is None else sign * extra
    out = [[] for _ in range(graph.shape[0])]
    for u, v, weight, value in zip(graph.row, graph.col, graph.data, extra, strict=True):
        out[u].append((v, float(weight), value))
    best = np.full((graph.shape[0], 2), [np.inf, np.nan])
    heap = [(0.0, 0.0, source)]
    while heap:
        distance, total, u = heapq.heappop(heap)
        if distance < best[u, 0]:
            best[u] = distance, sign * total
            for v, weight, value in out[u] if u == source or u not in zones else ():
                heapq.heappush(heap, (distance + weight, total + value, v))
    return best.T


def all_distances(graph, zones=()):
    return np.array([dijkstra(graph, source, zones)[0] for source in range(graph.shape[0])])


def length_of(graph, route):
    """By the best of parallel edges; infinite if one is missing."""
    steps = pairwise(route)
    return sum(
        graph.data[(graph.row == u) & (graph.col == v)].min(initial=np.inf) for u, v in steps
    )
