"""Times tropic.csgraph and a kept tropic.Solver beside scipy, and checks that they agree.

Times are CPU times.

usage: OMP_NUM_THREADS=1 python bench/python/csgraph_times.py GRAPH...
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csgraph

import tropic
import tropic.csgraph

# Of scipy's time, at most. The last is for road networks.
ONE_SOURCE, KEPT_SOLVER, ALL_PAIRS = 1.3, 1.0, 1 / 20
ISOCHRONE_VERTICES, NEAREST_OF = 1000, 100
MOST_VERTICES_FOR_ALL_PAIRS = 12000
ROADS = ("rome99.gr", "OL.cedge")
OPTIONS: dict[str, dict[str, Any]] = {
    "OL.cedge": {"columns": (2, 3, 4), "undirected": True},
    "inf-power.edges": {"undirected": True},
    "soc-sign-bitcoinotc.csv.gz": {"columns": (1, 2), "unweighted": True},  # negative cycles
}


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any], target: float) -> None:
    """The best of up to 30 runs in turn, or of as many as fit in a second. A side that is
    quicker than that runs three times at least."""
    best, deadline = [np.inf, np.inf], time.process_time() + 1
    results: list[Any] = [None, None]
    for turn in range(30):
        for side, work in enumerate((ours, theirs)):
            start = time.process_time()
            if turn == 0 or start < deadline or (turn < 3 and best[side] < 1):
                results[side] = work()
                best[side] = min(best[side], time.process_time() - start)
    if not np.allclose(results[0], results[1], rtol=1e-9):
        sys.exit(f"{name}: the results differ")
    ratio = best[0] / best[1]
    verdict = f" (<= {target}: {'met' if ratio <= target else 'MISSED'})" * (target < np.inf)
    times = f"{1e3 * best[0]:9.3f} ms, scipy {1e3 * best[1]:9.3f} ms"
    print(f"  {name:16} {times}: {ratio:.3f} x{verdict}", flush=True)


def report(path: Path) -> None:
    graph, _ = tropic.read_graph(path, dtype="float64", **OPTIONS.get(path.name, {}))
    n = graph.shape[0]
    print(f"{path.name}: {n} vertices, {graph.nnz} edges")
    # A source that reaches much of the graph, so that neither side is timed on its set-up alone.
    component = csgraph.connected_components(graph, connection="strong")[1]
    source = int(np.argmax(component == np.bincount(component).argmax()))
    if graph.data.min() < 0:
        compare(
            "one source",
            lambda: tropic.csgraph.shortest_path(graph, indices=n - 1),
            lambda: csgraph.shortest_path(graph, indices=n - 1),
            ONE_SOURCE,
        )
        return
    sources = np.random.default_rng(1).integers(0, n, NEAREST_OF)
    limit = np.sort(csgraph.dijkstra(graph, indices=source))[min(ISOCHRONE_VERTICES, n - 1)]
    solver = tropic.Solver(graph)
    compare(
        "one source",
        lambda: tropic.csgraph.dijkstra(graph, indices=source),
        lambda: csgraph.dijkstra(graph, indices=source),
        ONE_SOURCE,
    )
    compare(
        "isochrone",
        lambda: solver.table([source], cutoff=limit)[0],
        lambda: csgraph.dijkstra(graph, indices=source, limit=limit),
        KEPT_SOLVER,
    )
    compare(
        f"nearest of {NEAREST_OF}",
        lambda: solver.nearest(sources)[0],
        lambda: csgraph.dijkstra(graph, indices=sources, min_only=True),
        KEPT_SOLVER,
    )
    if n <= MOST_VERTICES_FOR_ALL_PAIRS:
        compare(
            "all pairs",
            lambda: tropic.csgraph.shortest_path(graph),
            lambda: csgraph.shortest_path(graph),
            ALL_PAIRS if path.name in ROADS else np.inf,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        report(Path(name))
