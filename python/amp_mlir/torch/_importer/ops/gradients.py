"""Backward ops that PyTorch does not decompose, written with other ATen ops."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch._decomp import decomposition_table as pytorch_decompositions
from torch._subclasses.functional_tensor import FunctionalTensorMode, dispatch_functionalize

from ..registry import DECOMPOSITIONS, aten, decomposes
from ..scalar import compute_type


def _differentiate(op: Any, gradient: Tensor, count: int, *args: Any) -> tuple[Tensor, ...]:
    """The gradients of the first `count` arguments of `op`, by autograd on its decomposition."""
    forward: Callable[..., Any] = DECOMPOSITIONS.get(op) or pytorch_decompositions[op]

    def differentiate(gradient: Tensor, *args: Any) -> tuple[Tensor, ...]:
        leaves = [each.detach().requires_grad_() for each in args[:count]]
        result = forward(*leaves, *args[count:])
        result = result[0] if isinstance(result, tuple) else result
        gradients = torch.autograd.grad(result, leaves, gradient, materialize_grads=True)
        return tuple(each.contiguous() for each in gradients)

    # A decomposition runs below autograd, and after functionalization.
    with (
        torch._C._SetExcludeDispatchKeyGuard(DispatchKey.AutogradFunctionality, False),
        torch._C._SetExcludeDispatchKeyGuard(DispatchKey.ADInplaceOrView, False),
        torch.enable_grad(),
    ):
        operands = (each.detach() if torch.is_tensor(each) else each for each in (gradient, *args))
        return tuple(dispatch_functionalize(differentiate, FunctionalTensorMode())(*operands))


def _of_first(op: Any, count: int) -> Callable[..., Tensor]:
    """A backward op that takes the gradient, the `count` arguments of `op`, and maybe more."""
    return lambda gradient, *args: _differentiate(op.default, gradient, 1, *args[:count])[0]


for _backward, _forward, _count in (
    (aten.replication_pad1d_backward, aten.replication_pad1d, 2),
    (aten.replication_pad2d_backward, aten.replication_pad2d, 2),
    (aten.replication_pad3d_backward, aten.replication_pad3d, 2),
    (aten.multi_margin_loss_backward, aten.multi_margin_loss, 6),
    (aten.multilabel_margin_loss_backward, aten.multilabel_margin_loss_forward, 3),
):
    decomposes(_backward)(_of_first(_forward, _count))


@decomposes(aten._cdist_backward)
def distances_backward(gradient: Tensor, x: Tensor, y: Tensor, p: float, result: Tensor) -> Tensor:
    differences = x.unsqueeze(-2) - y.unsqueeze(-3)
    ratios = differences.abs() / result.unsqueeze(-1)
    slopes = ratios == 1 if p == torch.inf else ratios ** (p - 1) if p else 0
    terms = gradient.unsqueeze(-1) * differences.sign() * slopes
    return torch.where(differences == 0, 0, terms).sum(-2)


@decomposes(aten._pdist_backward)
def pair_distances_backward(gradient: Tensor, x: Tensor, p: float, result: Tensor) -> Tensor:
    count = x.shape[0]
    if count < 2:
        return torch.zeros_like(x)
    rows = torch.arange(count)
    first, second = rows.minimum(rows[:, None]), rows.maximum(rows[:, None])
    # The diagonal may name any pair, since its differences are 0.
    pairs = first * (2 * count - 3 - first) // 2 + second - 1
    return distances_backward(gradient[pairs], x, x, p, result[pairs])


@decomposes(aten.grid_sampler_2d_backward)
def grid_sample_backward(gradient: Tensor, *args: Any) -> tuple[Tensor, ...]:
    return _differentiate(aten.grid_sampler_2d.default, gradient, 2, *args[:-1])


@decomposes(aten._weight_norm_interface_backward)
def weight_norm_backward(
    gradient: Tensor, direction: Tensor, length: Tensor, norms: Tensor, axis: int
) -> tuple[Tensor, ...]:
    others = [each for each in range(direction.ndim) if each != axis]
    products = gradient * direction
    by_length = (products.sum(others, True) if others else products) / norms
    by_direction = (gradient - direction * (by_length / norms)) * (length / norms)
    return by_direction.to(direction.dtype), by_length.to(length.dtype)


@decomposes(aten.native_dropout_backward)
def dropout_backward(gradient: Tensor, kept: Tensor, scale: float) -> Tensor:
    factor = torch.scalar_tensor(scale, dtype=compute_type(gradient.dtype))
    return (gradient * torch.where(kept.bool(), factor, 0)).to(gradient.dtype)


@decomposes(aten._softmax_backward_data)
def softmax_backward(gradient: Tensor, result: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
    """Unlike PyTorch's decomposition, this has no second use for the products."""
    gradient, result = (each.to(compute_type(each.dtype)) for each in (gradient, result))
    return ((gradient - (gradient * result).sum(axis, True)) * result).to(dtype).contiguous()


@decomposes(aten._safe_softmax, in_training=True)
def softmax_or_zeros(x: Tensor, axis: int, dtype: torch.dtype | None = None) -> Tensor:
    """A maximum finds the masked rows faster than a reduction of booleans does."""
    result = x.softmax(axis, dtype)
    return torch.where(x.amax(axis, True) == -torch.inf, 0, result) if x.numel() else result


@decomposes(aten.hardshrink_backward, aten.softshrink_backward)
def shrink_backward(gradient: Tensor, x: Tensor, limit: float) -> Tensor:
    return torch.where(x.abs() <= limit, 0, gradient)


@decomposes(aten.masked_scatter_backward)
def masked_scatter_backward(gradient: Tensor, mask: Tensor, sizes: list[int]) -> Tensor:
    # Element 0 collects the places that are not selected.
    mask = mask.expand_as(gradient).flatten()
    elements = torch.cat([gradient.new_zeros(1), gradient.new_zeros(sizes).flatten()])
    return elements.scatter(0, mask.cumsum(0) * mask, gradient.flatten())[1:].view(sizes)


def _resampling_backward(
    op: Any, gradient: Tensor, sizes: Sequence[int], source: Sequence[int], *options: Any
) -> Tensor:
    """Resampling is linear along each axis, and gives its matrix when applied to the identity."""
    rank = len(sizes)
    flags = [each for each in options if isinstance(each, bool)]
    factors = [*options[len(flags) :], *[None] * rank]
    result = gradient.to(compute_type(gradient.dtype))
    for axis in range(rank):
        length = source[2 + axis]

        def only(own: Any, other: Any, axis: int = axis) -> list[Any]:
            return [own if each == axis else other for each in range(rank)]

        identity = (torch.arange(length)[:, None] == torch.arange(length)).to(result.dtype)
        images = identity.view(1, length, *only(length, 1))
        matrix = op(images, only(sizes[axis], 1), *flags, *only(factors[axis], None))
        lines = result.movedim(2 + axis, -1)
        result = (lines @ matrix.reshape(length, sizes[axis]).t()).movedim(-1, 2 + axis)
    return result.to(gradient.dtype).contiguous()


for _name in (
    *(
        f"{kind}{rank}d"
        for kind in ("upsample_nearest", "_upsample_nearest_exact")
        for rank in "123"
    ),
    *("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d", "upsample_bicubic2d"),
    *("_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"),
):
    decomposes(getattr(aten, f"{_name}_backward"))(
        functools.partial(_resampling_backward, getattr(aten, _name).default)
    )


@decomposes(aten._scaled_dot_product_flash_attention_for_cpu_backward)
def attention_backward(
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    result: Tensor,
    log_sums: Tensor,
    dropout: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    """Computes the weights again, so the forward pass stays one op and saves only its operands."""
    operands, (batch, heads, length, width) = (query, key, value), query.shape
    scale = width**-0.5 if scale is None else scale
    # The heads that share a key are stacked, so the products sum over them.
    groups, count = batch * key.shape[1], key.shape[2]
    gradient, query, key, value = (
        x.to(compute_type(x.dtype)).reshape(groups, -1, x.shape[-1]) for x in (gradient, *operands)
    )

    scores = (query.bmm(key.mT) * scale).view(batch, heads, length, count)
    if is_causal:
        is_later = torch.arange(count) > torch.arange(length)[:, None]
        scores = scores.masked_fill(is_later, -torch.inf)
    weights = scores.softmax(-1) if attn_mask is None else softmax_or_zeros(scores + attn_mask, -1)
    weights = weights.view(groups, -1, count)

    by_scores = softmax_backward(gradient.bmm(value.mT), weights, -1, weights.dtype) * scale
    results = by_scores.bmm(key), by_scores.mT.bmm(query), weights.mT.bmm(gradient)
    return tuple(r.view(x.shape).to(x.dtype) for r, x in zip(results, operands, strict=True))
