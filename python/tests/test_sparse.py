"""Products with a scipy factor, and the choice of pruning."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import tropic
from tropic import _native, _products

FORMS = [sparse.coo_array, sparse.csr_matrix, sparse.csc_array, sparse.lil_array]


def pair(rng, shape, form, semiring="min-plus", dtype="float32"):
    """A sparse matrix with stored zeros and ties, and its dense twin."""
    places = np.nonzero(rng.random(shape) < 0.2)
    values = rng.integers(0, 4, len(places[0])).astype(dtype)
    dense = np.full(shape, tropic.zero(semiring, dtype))
    dense[places] = values
    return form(sparse.coo_array((values, places), shape)), dense


def assert_same_product(factors, twins, semiring="min-plus", **options):
    want, witness = tropic.matmul_with_witness(*twins, semiring)
    assert_array_equal(tropic.matmul(*factors, semiring, **options), want, strict=True)
    got = tropic.matmul_with_witness(*factors, semiring, **options)
    assert_array_equal(got[0], want, strict=True)
    assert_array_equal(got[1], witness, strict=True)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("semiring", tropic.SEMIRINGS)
def test_a_sparse_factor_equals_its_dense_twin(rng, device, form, semiring):
    for dtype in ["bool"] if semiring == "or-and" else ["float64", "int16"]:
        a, twin = pair(rng, (19, 23), form, semiring, dtype)
        b = rng.integers(0, 4, (23, 19)).astype(dtype)
        assert_same_product((a, b), (twin, b), semiring, device=device)
        assert_same_product((b, a), (b, twin), semiring, device=device)
        assert_same_product((a, a.T), (twin, twin.T), semiring, device=device)


@pytest.mark.parametrize("shape", [(9,), (9, 0), (0, 9, 2), (3, 9, 2), (2, 3, 9, 5)])
@pytest.mark.parametrize("terms", [40, 2**32], ids=["slices", "whole"])
def test_vectors_and_batches(rng, device, monkeypatch, shape, terms):
    monkeypatch.setattr(_products, "_SPARSE_TERMS_IN_A_CALL", terms)
    a, twin = pair(rng, (7, 9), sparse.csr_array)
    b = rng.random(shape[::-1], "float32").T
    assert_same_product((a, b), (twin, b), device=device)
    b = b if b.ndim == 1 else b.swapaxes(-1, -2)
    assert_same_product((b, a.T), (b, twin.T), device=device)


def test_duplicates_padding_and_accumulation(device):
    twice = sparse.coo_array(([5.0, 2.0], ([0, 0], [1, 1])), shape=(2, 2))
    assert tropic.matmul(twice, [0.0, 1.0], device=device).tolist() == [3, np.inf]
    assert tropic.matmul(sparse.eye(2), twice, device=device)[0].tolist() == [np.inf, 3]
    row = sparse.coo_array(([5.0, 2.0], ([1, 1],)), shape=(2,))
    assert tropic.matmul(row, np.ones((2, 1)), device=device).tolist() == [3]
    blocks = sparse.kron(sparse.eye(1), [[0, 2.0], [3.0, 0]], format="bsr")
    assert tropic.matmul(blocks, np.zeros(2), device=device).tolist() == [2, 3]
    out = np.array([9.0, 7.0])
    tropic.matmul(twice, [0.0, 1.0], out=out, accumulate=True, device=device)
    assert out.tolist() == [3, 7]
    assert tropic.matmul(sparse.csr_array((1, 2)), out, device=device).tolist() == [np.inf]


@pytest.mark.gpu
@pytest.mark.torch
def test_a_sparse_factor_joins_the_other_on_its_gpu(rng):
    import torch

    a, twin = pair(rng, (19, 23), sparse.csr_array)
    b = rng.random((23, 5), "float32")
    got = tropic.matmul(a, torch.from_numpy(b).cuda())
    assert got.is_cuda
    assert_array_equal(got.cpu(), tropic.matmul(twin, b))


def test_bad_sparse_factors(device):
    a = sparse.csr_array(np.ones((2, 2)))
    with pytest.raises(ValueError, match="must match"):
        tropic.matmul(a, np.ones(3))
    with pytest.raises(TypeError, match="must be the same"):
        tropic.matmul(a, np.ones(2, "float32"))
    with pytest.raises(TypeError, match="pass a dense array"):
        tropic.matmul_with_counts(a, np.ones(2))
    a.indices[3] = 2
    with pytest.raises(ValueError, match=r"ind(ex|ices)"):
        tropic.matmul(a, np.ones(2), device=device)


@pytest.mark.parametrize(
    "call", [tropic.matmul, tropic.matmul_with_witness, tropic.matmul_with_counts]
)
def test_pruning_changes_no_result(rng, device, monkeypatch, call):
    a, b = rng.integers(0, 999, (2, 300, 300), "int32")
    flags, gemm = [], _native.gemm
    monkeypatch.setattr(_native, "gemm", lambda *x: (flags.append(x[2]), gemm(*x)))
    for prune in "auto", "off", "force":
        got = call(a, b, prune=prune, device=None if device == "cpu" else device)
        values = got[0] if isinstance(got, tuple) else got
        assert_array_equal(values[::7], (a[::7, :, None] + b).min(1))
        assert_array_equal(got, call(a, b, prune="off"))
    assert flags[::2] == [0, 8, 16]
    with pytest.raises(ValueError, match="prune is True, not 'auto'"):
        call(a, b, prune=True)
