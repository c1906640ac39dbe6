"""Times scipy's all-pairs Dijkstra on the real graphs of `tropic-bench closure`."""

import sys
import time
from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy.io import mmread
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

TRIES = 3

# The columns of each list, counted from 0, and whether it is directed.
LISTS: dict[str, tuple[tuple[int, ...], bool]] = {
    "rome99.gr": ((1, 2, 3), True),
    "OL.cedge": ((1, 2, 3), False),
    "inf-power.edges": ((0, 1), False),
    "CA-GrQc.txt": ((0, 1), True),
    "openflights.txt": ((0, 1, 2), True),
}


def read_list(path: Path, columns: tuple[int, ...]) -> csr_array:
    table: npt.NDArray[np.float64] = np.loadtxt(path, usecols=columns, comments=("#", "c", "p"))
    names, ends = np.unique(table[:, :2].ravel(), return_inverse=True)
    weights = table[:, 2] if len(columns) > 2 else np.ones(len(table))
    # scipy would add parallel edges up, so keep the lightest.
    lightest_first = np.argsort(weights)
    pairs, first = np.unique(ends.reshape(-1, 2)[lightest_first], axis=0, return_index=True)
    return csr_array(
        (weights[lightest_first][first], tuple(pairs.T.astype(np.int32))),
        shape=(len(names), len(names)),
    )


def report(name: str, graph: csr_array, directed: bool) -> None:
    best = np.inf
    for _ in range(TRIES):
        start = time.perf_counter()
        distances = dijkstra(graph, directed=directed)
        best = min(best, time.perf_counter() - start)
    total = distances[np.isfinite(distances)].sum()
    print(f"{name:20} {best:8.3f} s   sum of distances {total:.12g}", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("usage: scipy_times.py GRAPH...")
    for path in map(Path, sys.argv[1:]):
        if path.suffix == ".mtx":
            report(path.name, csr_array(mmread(path)), True)
        elif path.name in LISTS:
            columns, directed = LISTS[path.name]
            report(path.name, read_list(path, columns), directed)
        else:
            sys.exit(f"{path.name} is none of the benchmark's graphs")


if __name__ == "__main__":
    main()
