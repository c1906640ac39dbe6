"""Public graphs, against the figures that scipy gave for them."""

import csv

import numpy as np
import oracle
import pytest
from command import DATA, DEVICE, SWEEP, apsp, refusal

TABLE = DATA / "expected.tsv"
ROWS = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else []
)
EVERY_WAY = [(1, "auto"), (4, "dijkstra"), (4, "tree")]
pytestmark = pytest.mark.skipif(not ROWS, reason=f"no {TABLE}")


def arguments_for(row):
    words = [DATA / row["file"]]
    for option in row["options"].split():
        if option.startswith("cols="):
            words += ["--columns", ",".join(str(int(c) + 1) for c in option[5:].split(","))]
        words += {"undirected": ["--undirected"], "unit": ["--unweighted"]}.get(option, [])
    return words + (["--sources", "1"] if row["sources"] == "vertex-0" else [])


@pytest.mark.parametrize(
    ("row", "ranks"),
    [
        pytest.param(row, ranks, id=f"{row['file']}-{ranks}")
        for row in ROWS
        for ranks in ([1, 4] if SWEEP or row["file"].startswith("graphs/") else [1])
    ],
)
def test_figures(row, ranks):
    arguments = arguments_for(row)
    if row["finite_pairs"] == "negative-cycle":
        assert "negative cycle through vertex" in refusal("apsp", *arguments, ranks=ranks, status=3)
        return
    if row["finite_pairs"] == "not-square":
        assert "square" in refusal("apsp", *arguments, ranks=ranks)
        return
    figures = apsp(*arguments, ranks=ranks)
    assert (figures["ranks"], figures["device"]) == (ranks, DEVICE)
    assert figures["vertices"] == int(row["n"])
    assert figures["reachable_pairs"] == int(row["finite_pairs"])
    tolerance = 1e-9 if figures["type"] == "f64" else 0
    for name in ("sum", "min", "max"):
        expected = pytest.approx(float(row[f"{name}_finite"]), rel=tolerance, abs=0)
        assert figures[f"distance_{name}"] == expected


def test_rome_is_one_file_on_any_ranks():
    row = next(row for row in ROWS if "rome99" in row["file"])
    apsp(*arguments_for(row), "-o", "first.npy")
    first = np.load("first.npy")
    assert (first.dtype, first.shape) == (np.int32, (3353, 3353))
    assert oracle.load("first.npy").sum() == int(row["sum_finite"])
    for ranks in (3, 4, 6) if SWEEP else (3,):
        figures = apsp(*arguments_for(row), "-o", "dist.npy", ranks=ranks)
        assert figures["distance_sum"] == int(row["sum_finite"])
        assert np.array_equal(np.load("dist.npy"), first)


@pytest.mark.parametrize(
    ("ranks", "method"), [(1, "tree"), (4, "auto"), *(EVERY_WAY if SWEEP else [])]
)
@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("USA-road-d.NY.gr.gz", (250000, 75916789855, 1105074)),
        ("road-FLA-unweighted.mtx.gz", (250000, 111612031, 1452)),
        ("world_railways.gr.gz", (93857, 194228328300, 6866769)),
        ("copter2.mtx.gz", (250000, 5288165, 51)),
    ],
)
def test_a_table_of_a_large_graph(name, check, ranks, method):
    if not (DATA / "large" / name).exists():
        pytest.skip(f"no {name}")
    np.savetxt("sources", range(1, 50000, 1000), fmt="%d")
    np.savetxt("targets", range(1, 50000, 10), fmt="%d")
    job = [DATA / "large" / name, "--sources", "@sources", "--targets", "@targets", "-o", "d.npy"]
    figures = apsp(*job, "--method", method, ranks=ranks)
    assert (figures["reachable_pairs"], figures["distance_sum"], figures["distance_max"]) == check
    table = oracle.load("d.npy")
    finite = table[np.isfinite(table)]
    assert table.shape == (50, 5000)
    assert (finite.size, finite.sum(), finite.max()) == check
