"""Arrays that other libraries keep on a GPU."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tropic

pytestmark = pytest.mark.gpu


@pytest.fixture(params=["cupy", "torch", "jax.numpy"])
def to_gpu(request):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = pytest.importorskip(request.param)
    if request.param == "torch" and library.cuda.is_available():
        return lambda array: library.asarray(array, device="cuda")
    if library.asarray([0]).__dlpack_device__()[0] == 1:
        pytest.skip(f"this {request.param} has no CUDA")
    return library.asarray


def test_results_stay_on_the_gpu_in_the_inputs_library(rng, to_gpu):
    a, b = rng.random((3, 40, 50), "float32"), rng.random((30, 50), "float32")
    want, want_witness = tropic.matmul_with_witness(a, b.T)
    c, witness = tropic.matmul_with_witness(to_gpu(a), to_gpu(b).T)
    assert type(c) is type(to_gpu(a))
    assert c.__dlpack_device__() == to_gpu(a).__dlpack_device__()
    assert_array_equal(c.tolist(), want)
    assert_array_equal(witness.tolist(), want_witness)
    grads = tropic.matmul_backward(to_gpu(a), to_gpu(b).T, witness, c)
    for got, wanted in zip(grads, tropic.matmul_backward(a, b.T, want_witness, want), strict=True):
        assert_allclose(got.tolist(), wanted, rtol=1e-5)


def test_shortest_paths(rng, to_gpu):
    graph = rng.integers(1, 99, (70, 70), "int32")
    distances, predecessors = tropic.shortest_paths(to_gpu(graph), return_predecessors=True)
    assert_array_equal(distances.tolist(), tropic.shortest_paths(graph))
    route = tropic.path(np.int32(predecessors[0].tolist()), 0, 9)
    assert graph[route[:-1], route[1:]].sum() == distances[0, 9]


def test_mixed_places_are_refused(to_gpu):
    a = np.zeros((2, 2), "float32")
    with pytest.raises(ValueError, match="a is on the host and b is on cuda:0"):
        tropic.matmul(a, to_gpu(a))
    with pytest.raises(ValueError, match="leave device out"):
        tropic.matmul(to_gpu(a), to_gpu(a), device="cpu")
