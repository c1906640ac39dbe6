"""Public graphs, against the figures that scipy gave for them."""

import csv

import numpy as np
import oracle
import pytest
from command import DATA, DEVICE, apsp, refusal

TABLE = DATA / "expected.tsv"
ROWS = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else []
)
pytestmark = pytest.mark.skipif(not ROWS, reason=f"no {TABLE}")


def arguments_for(row):
    words = [DATA / row["file"]]
    for option in row["options"].split():
        if option.startswith("cols="):
            words += ["--columns", ",".join(str(int(c) + 1) for c in option[5:].split(","))]
        words += {"undirected": ["--undirected"], "unit": ["--unweighted"]}.get(option, [])
    return words + (["--sources", "1"] if row["sources"] == "vertex-0" else [])


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"].split("/")[1])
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
    for ranks in (3, 4, 6):
        figures = apsp(*arguments_for(row), "-o", "dist.npy", ranks=ranks)
        assert figures["distance_sum"] == int(row["sum_finite"])
        assert np.array_equal(np.load("dist.npy"), first)
