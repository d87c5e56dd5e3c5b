"""Views that no reshape, slice or transpose gives: flips, diagonals, windows and strides."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import guard_or_false

from ..ir import Builder, Size, TensorType, UnsupportedError, Value
from ..linalg import convert
from ..loops import Index, integer, read, replace, tabulate
from ..registry import aten, decomposes, translates
from ..scalar import Scalar
from ..symbolic import from_traced, maximum
from .movement import permute, reshape
from .scatter import update


@translates(aten.flip)
def flip(b: Builder, out: TensorType, x: Value, axes: list[int]) -> Value:
    def element(*indices: Scalar) -> Scalar:
        place = list(indices)
        for axis in axes:
            place[axis] = integer(b, x.shape[axis] - 1) - place[axis]
        return read(b, x, place)

    return tabulate(b, out, element) if x.rank and axes else x


def _on_diagonal(indices: Sequence[Scalar], offset: Size, row: int, column: int) -> list[Index]:
    *others, step = indices
    place: list[Index] = list(others)
    shifts = {row % (len(indices) + 1): -offset, column % (len(indices) + 1): offset}
    for axis in sorted(shifts):
        place.insert(axis, step + maximum(shifts[axis], 0))
    return place


@translates(aten.diagonal, aten.diagonal_copy)
def diagonal(b: Builder, out: TensorType, x: Value, *which: Any) -> Value:
    return tabulate(b, out, lambda *indices: read(b, x, _on_diagonal(indices, *which)))


@translates(aten.diagonal_scatter)
def diagonal_scatter(b: Builder, out: TensorType, x: Value, part: Value, *which: Any) -> Value:
    part = convert(b, part, x.dtype)
    return update(b, x, part.shape, lambda i: (_on_diagonal(i, *which), read(b, part, i)))


@translates(aten.unfold, aten.unfold_copy)
def unfold(b: Builder, out: TensorType, x: Value, axis: int, size: Size, step: Size) -> Value:
    if x.rank == 0:
        return reshape(b, x, out.shape)
    axis %= x.rank
    return tabulate(b, out, lambda *i: read(b, x, replace(i[:-1], axis, i[axis] * step + i[-1])))


def _storage_order(sizes: Sequence[int], strides: Sequence[int]) -> list[int] | None:
    """The axes from the outermost in memory, if the elements have no gaps or overlaps."""
    order = [axis for axis, size in enumerate(sizes) if guard_or_false(size == 1)]
    count = 1
    while len(order) < len(sizes):
        others = (axis for axis in range(len(sizes)) if axis not in order)
        axis = next((axis for axis in others if guard_or_false(strides[axis] == count)), None)
        if axis is None:
            return None
        order.insert(0, axis)
        count = count * sizes[axis]
    return order


def _from_storage(storage: Tensor, sizes: Sequence[int], order: list[int]) -> Tensor:
    ordered = storage.reshape([sizes[axis] for axis in order])
    return ordered.permute([order.index(axis) for axis in range(len(order))])


def _locate(
    x: Tensor, sizes: Sequence[int], strides: Sequence[int], offset: int | None = None
) -> tuple[list[int], int] | None:
    """The order of `x` in memory and where the view starts in it.

    A value has no storage beyond its elements, so this is None if the view may need any.
    """
    order = _storage_order(x.shape, x.stride())
    start = 0 if offset is None else offset - int(x.storage_offset())
    last = start + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    is_inside = guard_or_false(start >= 0) and guard_or_false(last < x.numel())
    return (order, start) if order is not None and is_inside else None


def _positions(sizes: Sequence[int], strides: Sequence[int], start: int) -> Tensor:
    positions = torch.full((), start, dtype=torch.int64)
    for size, stride in zip(sizes, strides, strict=True):
        positions = positions.unsqueeze(-1) + torch.arange(size) * stride
    return positions.flatten()


@decomposes(aten.as_strided)
def dense_view(x: Tensor, sizes: list[int], strides: list[int], offset: int | None = None) -> Any:
    """Any other view stays whole: PyTorch rebuilds an aliasing result from its strides."""
    found, order = _locate(x, sizes, strides, offset), _storage_order(sizes, strides)
    if not found or order is None:
        return NotImplemented
    storage = x.permute(found[0]).flatten()
    return _from_storage(storage.narrow(0, found[1], math.prod(sizes)), sizes, order)


@translates(aten.as_strided)
def as_strided(b: Builder, out: TensorType, x: Value, *args: Any, examples: Sequence[Any]) -> Value:
    if not (found := _locate(*examples)):
        raise UnsupportedError("it may reach outside its tensor, or that has gaps in memory")
    order, start, strides = found[0], from_traced(found[1]), args[1]
    storage = permute(b, x.type.with_shape(x.shape[axis] for axis in order), x, order)
    storage = reshape(b, storage, [math.prod(x.shape)])

    def element(*indices: Scalar) -> Scalar:
        return read(b, storage, [sum(map(operator.mul, indices, strides), integer(b, start))])

    return tabulate(b, out, element)


@decomposes(aten.as_strided_copy)
def as_strided_copy(x: Tensor, *args: Any) -> Tensor:
    return x.as_strided(*args).clone(memory_format=torch.contiguous_format)


@decomposes(aten.as_strided_scatter)
def as_strided_scatter(
    x: Tensor, part: Tensor, sizes: list[int], strides: list[int], offset: int | None = None
) -> Any:
    if not (found := _locate(x, sizes, strides, offset)):
        return NotImplemented
    order, start = found
    storage = x.permute(order).flatten()
    storage = storage.scatter(0, _positions(sizes, strides, start), part.flatten().to(x.dtype))
    return _from_storage(storage, x.shape, order)
