"""Times an isochrone, and the nearest of many sources, beside scipy's Dijkstra on one core.

usage: python bench/closure/against_scipy.py GRAPH [--only isochrone|nearest]

The targets hold on a road network, such as USA-road-d.NY.gr.gz. Both get the same float64 matrix,
and return whole rows.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

import tropic

TARGET_RATIO = 1
ISOCHRONES, ISOCHRONE_VERTICES, NEAREST_OF = 10, 1000, 100
TRIES = 5


def race(*rivals: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    """The best time of each, and its result. They take turns."""
    best, results = [np.inf] * len(rivals), [None] * len(rivals)
    for _ in range(TRIES):
        for place, work in enumerate(rivals):
            start = time.perf_counter()
            result = work()
            best[place] = min(best[place], time.perf_counter() - start)
            results[place] = result
    return best, results


def check(got: Any, right: Any, what: str) -> None:
    if not np.allclose(got, right, rtol=1e-9, atol=0):
        sys.exit(f"{what} differ from scipy's")


def report(name: str, ours: float, theirs: float) -> None:
    verdict = "met" if ours <= TARGET_RATIO * theirs else "MISSED"
    print(
        f"{name:36} | ours {1e3 * ours:.3g} ms | scipy {1e3 * theirs:.3g} ms"
        f" | {ours / theirs:.2f} times (<= {TARGET_RATIO}: {verdict})",
        flush=True,
    )


def time_isochrone(graph: Any, solver: Any, source: int) -> list[float]:
    row = dijkstra(graph, indices=source)
    limit = float(np.sort(row[np.isfinite(row)])[:ISOCHRONE_VERTICES][-1]) * (1 + 1e-12)
    times, (ours, theirs) = race(
        lambda: solver.table([source], cutoff=limit),
        lambda: dijkstra(graph, indices=[source], limit=limit),
    )
    check(ours, theirs, "an isochrone's distances")
    return times


def isochrone(graph: Any, rng: np.random.Generator) -> None:
    solver = tropic.Solver(graph, device="cpu", threads=1)
    sources = rng.integers(graph.shape[0], size=ISOCHRONES).tolist()
    ours, theirs = np.mean([time_isochrone(graph, solver, source) for source in sources], axis=0)
    report(f"isochrone of {ISOCHRONE_VERTICES}, kept solver", ours, theirs)


def nearest(graph: Any, rng: np.random.Generator) -> None:
    sources = rng.integers(graph.shape[0], size=NEAREST_OF)
    times, ((distances, places), (right, _, origins)) = race(
        lambda: tropic.Solver(graph, device="cpu", threads=1).nearest(sources),
        lambda: dijkstra(graph, indices=sources, min_only=True, return_predecessors=True),
    )
    check(distances, right, "the nearest distances")
    # Another source than scipy's must be as near.
    disputed = np.flatnonzero(np.isfinite(right) & (sources[places] != origins))
    for place in np.unique(places[disputed]):
        tied = disputed[places[disputed] == place]
        check(dijkstra(graph, indices=sources[place])[tied], right[tied], "the nearest sources")
    report(f"nearest of {NEAREST_OF}, set-up included", *times)


def main() -> None:
    cases = {"isochrone": isochrone, "nearest": nearest}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--only", choices=cases)
    arguments = parser.parse_args()
    graph, _ = tropic.read_graph(arguments.graph, dtype=np.float64)
    for name in [arguments.only] if arguments.only else cases:
        cases[name](graph, np.random.default_rng(1))


if __name__ == "__main__":
    main()
