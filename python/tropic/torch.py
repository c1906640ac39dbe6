"""Differentiable products of PyTorch tensors. CUDA work is queued on the current stream."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.utils.dlpack import to_dlpack

from . import _checks, _native, _runtime
from ._checks import Semiring

__all__ = ["matmul", "matmul_with_witness"]


def _run(call: Callable[..., None], semiring: str, first: Tensor, *others: Tensor | None) -> None:
    if first.is_cuda:
        stream = torch.cuda.current_stream(first.device).cuda_stream
        context = _runtime.context(first.device.index, 0, stream)
    else:
        context = _runtime.context(None, torch.get_num_threads())
    capsules = [x if x is None else to_dlpack(x.detach().resolve_neg()) for x in (first, *others)]
    call(context, semiring, 0, *capsules)


def _multiply(a: Tensor, b: Tensor, semiring: str, wants_witness: bool) -> tuple[Tensor, Any]:
    shape = _checks.product_shape(tuple(a.shape), tuple(b.shape))
    c = a.new_empty(shape)
    witness = a.new_empty(shape, dtype=torch.int32) if wants_witness else None
    _run(_native.gemm, semiring, c, witness, None, a, b)
    return c, witness


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, semiring: str) -> tuple[Tensor, Tensor]:
        c, witness = _multiply(a, b, semiring, wants_witness=True)
        ctx.save_for_backward(a, b, witness)
        ctx.mark_non_differentiable(witness)
        ctx.set_materialize_grads(False)  # or autograd fills a gradient for the witness
        ctx.semiring = semiring
        return c, witness

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
        if grad is None:
            return None, None, None
        a, b, witness = ctx.saved_tensors
        grads = [
            grad.new_empty((*grad.shape[:-2], *factor.shape[-2:])) if needed else None
            for factor, needed in zip((a, b), ctx.needs_input_grad, strict=False)
        ]
        _run(_native.backward, ctx.semiring, grad, *grads, a, b, witness)
        # Autograd adds up the gradients of a factor that was broadcast over the batch.
        return (*grads, None)


def _check(a: Tensor, b: Tensor, semiring: str) -> None:
    for name, factor in (("a", a), ("b", b)):
        if not isinstance(factor, Tensor):
            raise TypeError(f"{name} is a {type(factor).__name__}; pass torch.as_tensor({name})")
        if factor.layout != torch.strided:
            raise TypeError(f"{name} has layout {factor.layout}; pass a dense tensor")
    if a.device != b.device:
        raise ValueError(f"a is on {a.device} and b is on {b.device}; pass b.to(a.device)")
    if a.device.type not in ("cpu", "cuda"):
        raise ValueError(f"the tensors are on {a.device}; move them to the CPU or a CUDA device")
    _checks.check_factors(a.dtype, b.dtype, semiring)
    _checks.check_not_scalar(a.ndim, b.ndim)


def _apply(a: Tensor, b: Tensor, semiring: str, wants_witness: bool) -> list[Tensor]:
    _check(a, b, semiring)
    first = a[None] if a.ndim == 1 else a
    second = b[:, None] if b.ndim == 1 else b
    if torch.is_grad_enabled() and (a.requires_grad or b.requires_grad):
        outputs = _Product.apply(first, second, semiring)
    else:
        outputs = _multiply(first, second, semiring, wants_witness)
    results = list(outputs[: 1 + wants_witness])
    if a.ndim == 1:
        results = [result.squeeze(-2) for result in results]
    return [result.squeeze(-1) for result in results] if b.ndim == 1 else results


def matmul(a: Tensor, b: Tensor, semiring: Semiring = "min-plus") -> Tensor:
    """The product in a semiring, with the shapes of torch.matmul.

    Each entry's gradient flows to the one term that attains it: of ties, that with the smallest k.
    """
    return _apply(a, b, semiring, wants_witness=False)[0]


def matmul_with_witness(
    a: Tensor, b: Tensor, semiring: Semiring = "min-plus"
) -> tuple[Tensor, Tensor]:
    """The product, and as int32 the smallest k that attains each entry, or -1 for the zero."""
    c, witness = _apply(a, b, semiring, wants_witness=True)
    return c, witness
