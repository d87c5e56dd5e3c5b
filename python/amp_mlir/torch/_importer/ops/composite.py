"""Ops that PyTorch does not decompose, written with other ATen ops."""

import math
from typing import Any

import torch
from torch import Tensor

from ..registry import aten, decomposes


def _copy(x: Tensor) -> Tensor:
    """Costs nothing inside compiled code, and keeps a result from aliasing an argument."""
    return x.clone(memory_format=torch.contiguous_format)


decomposes(aten.view_copy)(lambda *args: _copy(torch.reshape(*args)))
decomposes(aten.permute_copy)(lambda *args: _copy(torch.permute(*args)))
decomposes(aten.narrow_copy)(lambda *args: _copy(torch.narrow(*args)))
decomposes(aten.unbind_copy.int)(lambda *args: [_copy(x) for x in torch.unbind(*args)])


@decomposes(aten.masked_scatter)
def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = torch.broadcast_tensors(x, mask)
    # Element 0 is for the places that are not selected, since `source` may be empty.
    elements = torch.cat([source.new_zeros(1), source.flatten()])
    chosen = elements.index_select(0, mask.flatten().cumsum(0) * mask.flatten())
    return torch.where(mask, chosen.view(x.shape), x)


@decomposes(aten.put)
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], source.flatten(), accumulate).view(x.shape)


@decomposes(aten.index_reduce)
def index_reduce(
    x: Tensor, axis: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    source = torch.atleast_1d(source)
    index = index.long().view(-1, *[1] * (source.ndim - 1 - axis % source.ndim))
    return x.scatter_reduce(
        axis, index.expand_as(source), source, reduce, include_self=include_self
    )


@decomposes(aten.max_unpool2d, aten.max_unpool3d)
def unpool(x: Tensor, places: Tensor, sizes: list[int], *window: list[int]) -> Tensor:
    """Unlike PyTorch's decomposition, this keeps a bad place out of the next image."""
    rank = len(sizes)
    images = x.new_zeros(*x.shape[:-rank], math.prod(sizes))
    images = images.scatter(-1, places.flatten(-rank), x.flatten(-rank))
    return images.view(*x.shape[:-rank], *sizes)


@decomposes(aten.resize)
def resize(x: Tensor, sizes: list[int], *, memory_format: Any = None) -> Any:
    if memory_format not in (None, torch.contiguous_format) or not x.is_contiguous():
        return NotImplemented
    if math.prod(sizes) > x.numel():
        return NotImplemented  # It would show more of the storage, which a value does not have.
    return x.flatten()[: math.prod(sizes)].view(sizes)


def _lengths(vectors: Tensor, p: float) -> Tensor:
    if vectors.numel() == 0:  # It has no infinity norm.
        return vectors.sum(-1)
    lengths: Tensor = torch.linalg.vector_norm(vectors, p, dim=-1)
    return lengths


@decomposes(aten._cdist_forward)
def cross_distances(x: Tensor, y: Tensor, p: float, compute_mode: int | None) -> Tensor:
    return _lengths(x.unsqueeze(-2) - y.unsqueeze(-3), p)


@decomposes(aten._pdist_forward)
def pair_distances(x: Tensor, p: float = 2) -> Tensor:
    # Pair k starts from the last row whose first pair is not beyond k.
    count = x.shape[0]
    rows, pairs = torch.arange(count), torch.arange(count * (count - 1) // 2)
    starts = rows * (2 * count - 1 - rows) // 2
    first = torch.searchsorted(starts, pairs, right=True) - 1
    return _lengths(x[first] - x[pairs - starts[first] + first + 1], p)


@decomposes(aten.var_mean.correction)
def variance_and_mean(
    x: Tensor, axes: list[int] | None = None, *, correction: Any = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    return x.var(axes, correction=correction, keepdim=keepdim), x.mean(axes, keepdim)


@decomposes(aten.addbmm)
def summed_products(x: Tensor, p: Tensor, q: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return torch.addmm(x, p.transpose(0, 1).flatten(1), q.flatten(0, 1), beta=beta, alpha=alpha)


@decomposes(aten._trilinear)
def trilinear(x: Tensor, y: Tensor, z: Tensor, *axes: Any) -> Tensor:
    """Each factor comes with the axes that it lacks. The last list has those to sum."""
    every = range(x.ndim + len(axes[0]))
    *own, kept = ([axis for axis in every if axis not in lacking] for lacking in axes[:4])
    return torch.einsum(x, own[0], y, own[1], z, own[2], kept)


@decomposes(aten.kthvalue)
def kth_value(x: Tensor, k: int, axis: int = -1, keep: bool = False) -> tuple[Tensor, ...]:
    smallest = torch.topk(x, k, axis, largest=False)
    return _pick(smallest, torch.full_like(x.sum(axis, True), k - 1, dtype=torch.int64), axis, keep)


def _pick(tensors: Any, index: Tensor, axis: int, keep: bool) -> tuple[Tensor, ...]:
    picked = (each.gather(axis, index) for each in tensors)
    return tuple(each if keep else each.squeeze(axis) for each in picked)


@decomposes(aten.nanmedian.dim)
def median_of_numbers(x: Tensor, axis: int, keep: bool = False) -> tuple[Tensor, ...]:
    numbers = (~x.isnan()).sum(axis, True)
    return _pick(x.sort(axis), (numbers - 1).clamp(min=0) // 2, axis, keep)


@decomposes(aten.median.dim)
def median(x: Tensor, axis: int, keep: bool = False) -> tuple[Tensor, ...]:
    # The first NaN, which is sorted after the numbers, is the median if there is one.
    numbers = (~x.isnan()).sum(axis, True)
    index = torch.where(x.isnan().any(axis, True), numbers, (numbers - 1) // 2)
    return _pick(x.sort(axis), index, axis, keep)


@decomposes(aten.median)
def overall_median(x: Tensor) -> Any:
    return median(x.flatten(), 0)[0] if x.numel() else NotImplemented


@decomposes(aten.nanmedian)
def overall_median_of_numbers(x: Tensor) -> Any:
    return median_of_numbers(x.flatten(), 0)[0] if x.numel() else NotImplemented


@decomposes(aten.repeat_interleave.Tensor)
def repeat_indices(counts: Tensor, *, output_size: int | None = None) -> Any:
    if output_size is None:
        return NotImplemented
    is_valid = (counts.sum() == output_size) & (counts >= 0).all()
    aten._assert_async.msg(is_valid, "the repeats are negative, or do not add up to output_size")
    places = torch.arange(output_size)
    return torch.searchsorted(counts.cumsum(0), places, right=True).to(counts.dtype)
