"""Ops that move data and compute nothing."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

from .. import scalar
from ..ir import Builder, Number, Shape, TensorType, Value, join, typed
from ..linalg import broadcast, convert, fill
from ..registry import aten, translates


def _group_axes(fine: Shape, coarse: Shape) -> list[list[int]] | None:
    """The runs of axes of `fine` that merge into each axis of `coarse`, if there are such."""
    groups: list[list[int]] = []
    axis = 0
    for size in coarse:
        start = axis
        while axis < len(fine) and (axis == start or math.prod(fine[start:axis]) < size):
            axis += 1
        if axis == start or math.prod(fine[start:axis]) != size:
            return None
        groups.append(list(range(start, axis)))
    if groups:
        groups[-1] += range(axis, len(fine))
    return groups


def reshape(b: Builder, x: Value, sizes: Sequence[int]) -> Value:
    shape = tuple(sizes)
    out = x.type.with_shape(shape)
    if shape == x.shape:
        return x
    if 0 in shape:
        return b.empty(out)
    if (groups := _group_axes(x.shape, shape)) is not None:
        return b.tensor(f"tensor.collapse_shape {x} {groups} : {x.type} into", out)
    if (groups := _group_axes(shape, x.shape)) is not None:
        return b.tensor(
            f"tensor.expand_shape {x} {groups} output_shape {list(shape)} : {x.type} into", out
        )
    # Go through the finest shape into which both collapse.
    cuts = [set(itertools.accumulate(each, operator.mul, initial=1)) for each in (x.shape, shape)]
    common = [high // low for low, high in itertools.pairwise(sorted(cuts[0] & cuts[1]))]
    return reshape(b, reshape(b, x, common), shape)


def slice_axis(b: Builder, x: Value, axis: int, start: int, size: int, step: int = 1) -> Value:
    offsets, sizes, strides = [0] * x.rank, list(x.shape), [1] * x.rank
    offsets[axis], sizes[axis], strides[axis] = start, size, step
    out = x.type.with_shape(sizes)
    if out == x.type:
        return x
    if size == 0:
        return b.empty(out)
    return b.tensor(f"tensor.extract_slice {x}{offsets} {sizes} {strides} : {x.type} to", out)


def concatenate(b: Builder, parts: Sequence[Value], axis: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    types = join(part.type for part in parts)
    return b.tensor(
        f"tensor.concat dim({axis}) {join(parts)} : ({types}) ->", parts[0].type.with_shape(shape)
    )


def pad(b: Builder, x: Value, low: list[int], high: list[int], number: Number) -> Value:
    if not any(low + high):
        return x
    out = x.type.with_shape(map(sum, zip(low, x.shape, high, strict=True)))
    if 0 in x.shape:
        return fill(b, out, number)
    element = scalar.constant(b, number, x.dtype)
    result = Value(b.new_name(), out)
    indices = [f"{b.new_name()}: index" for _ in x.shape]
    with b.region(
        f"{result} = tensor.pad {x} low{low} high{high}", indices, f": {x.type} to {out}"
    ):
        b.statement(f"tensor.yield {element} : {element.type}")
    return result


@translates(aten.alias, aten.clone, aten.detach, aten.lift_fresh_copy)
def identity(b: Builder, out: TensorType, x: Value) -> Value:
    # Values are immutable, so a copy is the value itself.
    return x


@translates(aten._assert_tensor_metadata)
def checked_while_tracing(b: Builder, out: None, *args: Any) -> None:
    return None


@translates(aten.view, aten._unsafe_view, aten.squeeze.dims, aten.unsqueeze)
def view(b: Builder, out: TensorType, x: Value, sizes_or_axes: Any) -> Value:
    return reshape(b, x, out.shape)


@translates(aten.permute)
def permute(b: Builder, out: TensorType, x: Value, axes: list[int]) -> Value:
    order = [axis % x.rank for axis in axes]
    if order == sorted(order):
        return x
    operands = f"ins({typed(x)}) outs({typed(b.empty(out))})"
    return Value(b.define(f"linalg.transpose {operands} permutation = {order}"), out)


@translates(aten.expand)
def expand(b: Builder, out: TensorType, x: Value, sizes: Any, *, implicit: bool) -> Value:
    return broadcast(b, x, out.shape)


@translates(aten.repeat)
def repeat(b: Builder, out: TensorType, x: Value, counts: list[int]) -> Value:
    sizes = (1,) * (out.rank - x.rank) + x.shape
    spread = reshape(b, x, [each for size in sizes for each in (1, size)])
    tiled = tuple(itertools.chain.from_iterable(zip(counts, sizes, strict=True)))
    return reshape(b, broadcast(b, spread, tiled), out.shape)


@translates(aten.copy)
def copy(b: Builder, out: TensorType, target: Value, source: Value, non_blocking: bool) -> Value:
    return broadcast(b, convert(b, source, out.dtype), out.shape)


@translates(aten.slice.Tensor)
def slice_(
    b: Builder, out: TensorType, x: Value, axis: int, start: int | None, end: int | None, step: int
) -> Value:
    indices = range(x.shape[axis])[start:end:step]
    return slice_axis(b, x, axis, indices.start, len(indices), step)


@translates(aten.select.int)
def select(b: Builder, out: TensorType, x: Value, axis: int, index: int) -> Value:
    return reshape(b, slice_axis(b, x, axis, index % x.shape[axis], 1), out.shape)


@translates(aten.slice_scatter)
def slice_scatter(
    b: Builder,
    out: TensorType,
    x: Value,
    part: Value,
    axis: int,
    start: int | None,
    end: int | None,
    step: int,
) -> Value:
    if 0 in part.shape:
        return x
    offsets, strides = [0] * x.rank, [1] * x.rank
    offsets[axis], strides[axis] = range(x.shape[axis])[start:end].start, step
    part = convert(b, part, out.dtype)
    place = f"{offsets} {list(part.shape)} {strides}"
    return b.tensor(f"tensor.insert_slice {part} into {x}{place} : {part.type} into", out)


@translates(aten.select_scatter)
def select_scatter(
    b: Builder, out: TensorType, x: Value, part: Value, axis: int, index: int
) -> Value:
    shape = list(x.shape)
    shape[axis] = 1
    return slice_scatter(b, out, x, reshape(b, part, shape), axis, index, None, 1)


@translates(aten.split_with_sizes)
def split(b: Builder, out: list[TensorType], x: Value, sizes: list[int], axis: int) -> list[Value]:
    starts = itertools.accumulate(sizes[:-1], initial=0)
    return [slice_axis(b, x, axis, start, size) for start, size in zip(starts, sizes, strict=True)]


@translates(aten.cat)
def cat(b: Builder, out: TensorType, tensors: list[Value], axis: int) -> Value:
    parts = [convert(b, tensor, out.dtype) for tensor in tensors if 0 not in tensor.shape]
    return concatenate(b, parts, axis % out.rank)


@translates(aten.constant_pad_nd)
def constant_pad(b: Builder, out: TensorType, x: Value, pads: list[int], number: Number) -> Value:
    low, high = [0] * x.rank, [0] * x.rank
    # The pairs start from the last axis, and a negative pad crops.
    for axis, before, after in zip(reversed(range(x.rank)), pads[::2], pads[1::2], strict=False):
        x = slice_axis(b, x, axis, max(-before, 0), x.shape[axis] + min(before, 0) + min(after, 0))
        low[axis], high[axis] = max(before, 0), max(after, 0)
    return pad(b, x, low, high, number)
