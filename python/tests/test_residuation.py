import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import tropic


@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array]
)
@pytest.mark.parametrize(("semiring", "sign"), [("max-plus", 1), ("min-plus", -1)])
def test_the_latest_starts(rng, form, semiring, sign):
    weights = rng.integers(1, 9, (7, 5)) * (rng.random((7, 5)) < [0, 0.5, 0.5, 0.5, 1])
    dense = sign * np.where(weights, weights, -np.inf)
    a = dense if form is np.asarray else form(sign * weights.astype(float))
    b = sign * rng.integers(0, 30, (7, 3)).astype(float)
    want = sign * (sign * (b[:, None] - dense[:, :, None])).min(0)
    assert_array_equal(tropic.residuate(a, b, semiring), want, strict=True)
    assert_array_equal(tropic.residuate(a, b[:, 1], semiring), want[:, 1], strict=True)
    assert want[0, 0] == sign * np.inf


def test_duplicates_integers_and_rounding():
    twice = sparse.coo_array(([2, 5], ([0, 0], [1, 1])), shape=(1, 2))
    assert tropic.residuate(twice, [9]).tolist() == [2**63 - 1, 4]
    assert tropic.residuate([[2.0**-60]], [1.0]).item() == 1 - 2.0**-53


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"a has shape \(2, 3\) and b has \(3,\)"):
        tropic.residuate(np.ones((2, 3)), np.ones(3))
    with pytest.raises(TypeError, match="must be the same"):
        tropic.residuate(np.ones((2, 3)), [1, 2])
    with pytest.raises(TypeError, match="max-plus or min-plus"):
        tropic.residuate(np.ones((2, 3)), np.ones(2), "max-min")
