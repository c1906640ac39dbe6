"""A seeded network with zones and skims, and a plain Dijkstra that answers questions about it."""

import heapq
from pathlib import Path

import numpy as np
import oracle
from oracle import INF

SKIMS = ("time", "toll")


class Network:
    """It has ties, dead ends and an island. Its names sort in the order of their numbers."""

    def __init__(self, n=150, seed=0, lightest=0, heaviest=5):
        rng = np.random.default_rng(seed)
        self.names = [f"stop {v:03}" for v in range(n)]
        self.weights = rng.integers(lightest, heaviest + 1, (n, n)).astype(float)
        apart = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
        self.weights[(apart == 0) | (rng.random((n, n)) > np.where(apart < 6, 0.4, 0.3 / n))] = INF
        self.weights[-8:, :-8] = self.weights[:-8, -8:] = self.weights[5::23] = INF
        self.weights[np.arange(0, n, 23), np.arange(5, n + 5, 23) % n] = heaviest
        self.skims = rng.integers(-40, 400, (n, n, len(SKIMS))) / 4
        self.lists = {
            "--sources": [*rng.choice(n, 70), 3, 3, 5, n - 1],
            "--targets": [*rng.choice(n, 40), 3, 3, n - 2],
            "--no-through": [*rng.choice(n, n // 8), 3, 3],
        }

    @classmethod
    def load(cls, path):
        """A stored one, which no change in NumPy's generators can alter."""
        rows = [line.split(",") for line in Path(path).read_text().splitlines()[1:]]
        self = cls.__new__(cls)
        self.names = sorted({name for row in rows for name in row[:2]})
        values = np.full((len(self.names), len(self.names), 3), INF)
        for u, v, *columns in sorted(rows, key=lambda row: -float(row[2])):
            values[self.names.index(u), self.names.index(v)] = columns
        self.weights, self.skims = values[..., 0], values[..., 1:]
        return self

    def save(self):
        """Every seventh edge has a longer twin, whose skims must not count."""
        lines = ["from,to,length,time,toll"]
        for i, (u, v) in enumerate(np.argwhere(self.weights < INF)):
            ends, (time, toll) = f"{self.names[u]},{self.names[v]}", self.skims[u, v]
            if i % 7 == 0 and np.ptp(self.weights[self.weights < INF]):
                lines.append(f"{ends},{self.weights[u, v] + 1:g},0,0")
            lines.append(f"{ends},{self.weights[u, v]:g},{time},{toll}")
        alone = np.isinf(np.minimum(self.weights, self.weights.T)).all(axis=0)
        lines += [f"{self.names[v]},{self.names[v]},1,1,1" for v in np.flatnonzero(alone)]
        Path("g.csv").write_text("\n".join(lines) + "\n")
        return ["g.csv", "--weight", "length"]

    def edges_from(self, source, zones):
        """Only its own paths leave a zone."""
        weights = self.weights.copy()
        weights[[zone for zone in zones if zone != source]] = INF
        return weights


def dijkstra(weights, source):
    best = np.full(len(weights), INF)
    heap = [(0, source)]
    while heap:
        distance, u = heapq.heappop(heap)
        if best[u] == INF:
            best[u] = distance
            for v in np.flatnonzero(weights[u] < best):
                heapq.heappush(heap, (distance + weights[u, v], v))
    return best


def sums_of_best_paths(weights, skims, source, best):
    """For each vertex, the skims' sums along every simple path that is as short as any."""
    tight = (best[:, None] + weights == best) & (best < INF)
    onward = [np.flatnonzero(row).tolist() for row in tight]
    found = [set() for _ in best]
    stack = [(source, 1 << source, 0.0, 0.0)]
    while stack:
        u, seen, time, toll = stack.pop()
        found[u].add((time, toll))
        for v in onward[u]:
            if not seen >> v & 1:
                stack.append((v, seen | 1 << v, time + skims[u, v, 0], toll + skims[u, v, 1]))
    return found


class Question:
    """`flags` names the flags, and this gives them their values."""

    def __init__(self, network, flags, cutoff=9):
        self.network, self.flags = network, flags.split()
        everything = list(range(len(network.names)))
        self.sources, self.targets, self.zones = (
            [int(v) for v in network.lists[flag]] if flag in self.flags else default
            for flag, default in zip(network.lists, (everything, everything, []), strict=True)
        )
        self.cutoff = cutoff if "--cutoff" in self.flags else INF

    def named(self, vertices):
        return [self.network.names[v] for v in vertices]

    def arguments(self):
        Path("zones").write_text("\n".join(self.named(self.zones)))
        values = {
            "-o": ["d.npy"],
            "--pred": ["p.npy"],
            "--sources": [",".join(self.named(self.sources))],
            "--targets": [",".join(self.named(self.targets))],
            "--no-through": ["@zones"],
            "--cutoff": [self.cutoff],
            "--nearest": [],
            "--origins": ["origins.npy"],
            "--per-source": ["figures.npy"],
            "--along": ["time=time.npy", "--along", "TOLL=toll.npy"],
        }
        return [word for flag in self.flags for word in (flag, *values[flag])]

    def whole_row(self, source):
        return dijkstra(self.network.edges_from(source, self.zones), source)

    def assert_answered(self, summary):
        """Checks the summary, and every file that was asked for."""
        whole = np.array([self.whole_row(source) for source in self.sources])
        each = np.where(whole > self.cutoff, INF, whole)[:, self.targets]
        best = each.min(axis=0, keepdims=True) if "--nearest" in self.flags else each
        reached = best < INF
        assert reached.any()
        assert not reached.all() or "--nearest" in self.flags
        assert (summary["rows"], summary["columns"]) == best.shape
        assert summary["zones"] == len(set(self.zones))
        assert summary["reachable_pairs"] == reached.sum()
        found = [summary[f"distance_{name}"] for name in ("sum", "min", "max")]
        assert found == [best[reached].sum(), best[reached].min(), best[reached].max()]
        rows = np.indices(best.shape)[0]
        if "-o" in self.flags:
            np.testing.assert_array_equal(oracle.load("d.npy"), best, strict=True)
            assert Path("d.ids.txt").read_text().splitlines() == self.named(self.targets)
        if "--origins" in self.flags:
            rows = np.load("origins.npy")
            assert (rows.dtype, rows.shape) == (np.int32, best.shape)
            assert np.array_equal(rows == -1, ~reached)
            assert np.array_equal(np.take_along_axis(each, rows, 0)[reached], best[reached])
        if "--per-source" in self.flags:
            kept = np.where(reached, best, np.nan)
            figures = np.c_[reached.sum(1), np.nansum(kept, 1), np.fmax.reduce(kept, 1)]
            np.testing.assert_array_equal(np.load("figures.npy"), figures, strict=True)
        if "--pred" in self.flags:
            for source, row, before in zip(self.sources, best, np.load("p.npy"), strict=True):
                weights = self.network.edges_from(source, self.zones)
                oracle.assert_routes(weights, row[None], before[None], [source], "min-plus")
        if "--along" in self.flags:
            self.assert_sums(whole, rows, reached)

    def assert_sums(self, whole, rows, reached):
        """`rows` gives each entry's source, by its place in the list."""
        sums = np.stack([np.load(f"{name}.npy") for name in SKIMS], axis=-1)
        assert (sums.dtype, sums.shape[:2]) == (np.float64, reached.shape)
        assert np.isnan(sums[~reached]).all()
        for row in set(rows[reached]):
            source = self.sources[row]
            weights = self.network.edges_from(source, self.zones)
            possible = sums_of_best_paths(weights, self.network.skims, source, whole[row])
            for i, j in np.argwhere(reached & (rows == row)):
                assert tuple(sums[i, j]) in possible[self.targets[j]], (i, j)
