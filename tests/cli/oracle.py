"""Seeded graphs and their right answers, as float64 matrices that hold the semiring's zero."""

from pathlib import Path

import numpy as np

INF = np.inf
SEMIRINGS = {  # sum, product, zero, one
    "min-plus": (np.minimum, np.add, INF, 0),
    "max-plus": (np.maximum, np.add, -INF, 0),
    "max-times": (np.maximum, np.multiply, 0, 1),
    "min-times": (np.minimum, np.multiply, INF, 1),
    "max-min": (np.maximum, np.minimum, -INF, INF),
    "min-max": (np.minimum, np.maximum, INF, -INF),
    "or-and": (np.maximum, np.minimum, 0, 1),
}


def random_weights(n, degree, seed=0):
    """For min-plus, with negative edges and cycles of weight zero, but none below."""
    rng = np.random.default_rng(seed)
    height = rng.integers(0, 20, n)
    weights = (rng.integers(0, 30, (n, n)) + height[:, None] - height).astype(float)
    weights[rng.random((n, n)) >= degree / n] = INF
    np.fill_diagonal(weights, INF)
    return weights


def save_mtx(path, weights, zero=INF):
    rows, cols = np.nonzero(weights != zero)
    lines = [f"{i + 1} {j + 1} {weights[i, j]:.17g}\n" for i, j in zip(rows, cols, strict=True)]
    size = f"{len(weights)} {len(weights)} {len(lines)}\n"
    Path(path).write_text("%%MatrixMarket matrix coordinate real general\n" + size + "".join(lines))
    return path


def save_graph(form, n, seed=0, real=False):
    """A dense .npy file, or edges that leave a core. Returns the name and the weights."""
    weights = random_weights(n, 0.8 * n if form == "dense" else 9, seed)
    if real:
        weights += np.random.default_rng(seed).random((n, n))
    if form == "sparse":
        weights[n // 3 :, n // 3 :] = INF
        return save_mtx("g.mtx", weights), weights
    np.save("g.npy", weights if real else to_integers(weights, np.int32))
    return "g.npy", weights


def to_integers(values, dtype):
    ends = np.iinfo(dtype)
    whole = np.where(np.isfinite(values), values, 0).astype(dtype)
    whole[values == INF] = ends.max
    whole[values == -INF] = ends.min
    return whole


def load(path):
    """An integer type's ends become infinities."""
    stored = np.load(path)
    values = stored.astype(float)
    if stored.dtype.kind == "i":
        values[stored == np.iinfo(stored.dtype).max] = INF
        values[stored == np.iinfo(stored.dtype).min] = -INF
    return values


def closure(weights, semiring="min-plus"):
    plus, times, _, one = SEMIRINGS[semiring]
    best = weights.copy()
    np.fill_diagonal(best, one)
    for k in range(len(best)):
        plus(best, times(best[:, k, None], best[k]), out=best)
    return best


def assert_routes(weights, best, predecessors, sources, semiring):
    """Walks every path back to its source, and multiplies up its edges."""
    _, times, zero, one = SEMIRINGS[semiring]
    reachable = best != zero
    row, at = np.nonzero(reachable)
    source = np.asarray(sources)[row]
    assert (predecessors[~reachable] == -1).all()
    assert (predecessors[np.arange(len(best)), sources] == -1).all()
    length = np.full(len(at), one, dtype=float)
    for _ in range(len(weights)):
        walking = np.nonzero(at != source)[0]
        if not len(walking):
            break
        before = predecessors[row[walking], at[walking]]
        assert (before >= 0).all()
        length[walking] = times(weights[before, at[walking]], length[walking])
        at[walking] = before
    assert (at == source).all()
    np.testing.assert_allclose(length, best[reachable], rtol=1e-9, atol=1e-9)


def assert_result(weights, figures=None, semiring="min-plus", sources=None, routes=True):
    """Checks d.npy, p.npy and the summary. Floats may differ by rounding."""
    zero = SEMIRINGS[semiring][2]
    sources = range(len(weights)) if sources is None else sources
    best = closure(weights, semiring)[sources]
    np.testing.assert_allclose(load("d.npy"), best, rtol=1e-12, atol=1e-12)
    if routes:
        assert np.load("p.npy").dtype == np.int32
        assert_routes(weights, best, np.load("p.npy"), sources, semiring)
    if figures:
        finite = best[(best != zero) & np.isfinite(best)]
        assert figures["vertices"] == len(weights)
        assert figures["edges"] == (weights != zero).sum() - (weights.diagonal() != zero).sum()
        assert figures["reachable_pairs"] == (best != zero).sum()
        found = [figures[f"distance_{name}"] for name in ("sum", "min", "max")]
        np.testing.assert_allclose(found, [finite.sum(), finite.min(), finite.max()], rtol=1e-12)


def load_mtx(path):
    size, *entries = np.loadtxt(path, comments="%")
    weights = np.full((int(size[0]), int(size[1])), INF)
    for i, j, weight in entries:
        weights[int(i) - 1, int(j) - 1] = weight
    return weights
