"""Ops that move data and compute nothing."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from .. import scalar
from ..ir import Builder, Number, Shape, Size, TensorType, Value, join, typed
from ..linalg import broadcast, convert, fill, is_broadcast
from ..registry import aten, translates
from ..symbolic import count_elements, maximum, minimum, wrap


def _match_axes(source: Shape, target: Shape) -> tuple[list[list[int]], list[list[int]]]:
    """Cuts both shapes into as many runs of axes as can pair up with equal sizes."""
    if not source or not target:
        return [], []
    before, after = (list(itertools.accumulate(each, operator.mul)) for each in (source, target))
    cuts = [(0, 0)]
    for axis, count in enumerate(before[:-1], 1):
        if count in after[cuts[-1][1] : -1]:
            cuts.append((axis, after.index(count, cuts[-1][1]) + 1))
    runs = list(itertools.pairwise([*cuts, (len(source), len(target))]))
    return (
        [list(range(start[0], end[0])) for start, end in runs],
        [list(range(start[1], end[1])) for start, end in runs],
    )


def reshape(b: Builder, x: Value, sizes: Sequence[Size]) -> Value:
    """Collapses to the finest shape that `x` and the result have in common, then expands."""
    out = x.type.with_shape(sizes)
    if out == x.type:
        return x
    if 0 in out.shape:
        return b.empty(out)
    merged, split = _match_axes(x.shape, out.shape)

    def collapsed(type: TensorType, groups: list[list[int]]) -> TensorType:
        return type.with_shape(count_elements(type.shape[axis] for axis in run) for run in groups)

    if len(merged) < x.rank:
        if not merged:
            x = b.retype(x, x.type.with_shape([1] * x.rank))
        text = f"tensor.collapse_shape {x} {merged} : {x.type} into"
        x = b.tensor(text, collapsed(x.type, merged))
    x = b.retype(x, collapsed(out, split))
    if len(split) < out.rank:
        wide = out if split else out.with_shape([1] * out.rank)
        text = f"tensor.expand_shape {x} {split} output_shape {b.sizes(wide.shape)} : {x.type} into"
        x = b.tensor(text, wide)
    return b.retype(x, out)


def align(b: Builder, x: Value, shape: Shape) -> Value:
    """Gives `x` the rank of `shape`, to which it broadcasts, and sizes that are those or 1."""
    x = reshape(b, x, (1,) * (len(shape) - x.rank) + x.shape)
    sizes = [
        1 if is_broadcast(own, size) else size for own, size in zip(x.shape, shape, strict=True)
    ]
    return b.retype(x, x.type.with_shape(sizes))


def slice_axis(b: Builder, x: Value, axis: int, start: Size, size: Size, step: Size = 1) -> Value:
    out = x.type.with_shape(_replace(x.shape, axis, size))
    if out == x.type:
        return x
    if 0 in out.shape:
        return b.empty(out)
    place = _place(b, out.shape, axis, start, step)
    return b.tensor(f"tensor.extract_slice {x}{place} : {x.type} to", out)


def _replace(sizes: Sequence[Size], axis: int, size: Size) -> list[Size]:
    result = list(sizes)
    result[axis] = size
    return result


def _place(b: Builder, shape: Shape, axis: int, start: Size, step: Size) -> str:
    """The offsets, sizes and strides of a slice along one axis."""
    offsets, strides = (
        _replace([0] * len(shape), axis, start),
        _replace([1] * len(shape), axis, step),
    )
    return " ".join(map(b.sizes, (offsets, shape, strides)))


def _clamp_start(start: Size | None, length: Size) -> Size:
    return minimum(maximum(wrap(0 if start is None else start, length), 0), length)


def concatenate(b: Builder, parts: Sequence[Value], axis: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    shape = list(parts[0].shape)
    parts = [
        b.retype(part, part.type.with_shape(_replace(shape, axis, part.shape[axis])))
        for part in parts
    ]
    shape[axis] = sum(part.shape[axis] for part in parts)
    types = join(part.type for part in parts)
    return b.tensor(
        f"tensor.concat dim({axis}) {join(parts)} : ({types}) ->", parts[0].type.with_shape(shape)
    )


def pad(b: Builder, x: Value, low: Sequence[Size], high: Sequence[Size], number: Number) -> Value:
    if all(each == 0 for each in (*low, *high)):
        return x
    out = x.type.with_shape(p + size + q for p, size, q in zip(low, x.shape, high, strict=True))
    if 0 in x.shape:
        return fill(b, out, number)
    element = scalar.constant(b, number, x.dtype)
    result = Value(b.new_name(), out)
    indices = [f"{b.new_name()}: index" for _ in x.shape]
    with b.region(
        f"{result} = tensor.pad {x} low{b.sizes(low)} high{b.sizes(high)}",
        indices,
        f": {x.type} to {out}",
    ):
        b.statement(f"tensor.yield {element} : {element.type}")
    return result


@translates(aten.alias, aten.clone, aten.detach, aten.lift_fresh, aten.lift_fresh_copy)
def identity(b: Builder, out: TensorType, x: Value) -> Value:
    # Values are immutable, so a copy is the value itself.
    return x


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
def repeat(b: Builder, out: TensorType, x: Value, counts: list[Size]) -> Value:
    sizes = (1,) * (out.rank - x.rank) + x.shape
    spread = reshape(b, x, [each for size in sizes for each in (1, size)])
    tiled = tuple(itertools.chain.from_iterable(zip(counts, sizes, strict=True)))
    return reshape(b, broadcast(b, spread, tiled), out.shape)


@translates(aten.copy)
def copy(b: Builder, out: TensorType, target: Value, source: Value, non_blocking: bool) -> Value:
    return broadcast(b, convert(b, source, out.dtype), out.shape)


@translates(aten.slice.Tensor)
def slice_(
    b: Builder, out: TensorType, x: Value, axis: int, start: Size | None, end: Any, step: Size
) -> Value:
    return slice_axis(b, x, axis, _clamp_start(start, x.shape[axis]), out.shape[axis], step)


@translates(aten.select.int)
def select(b: Builder, out: TensorType, x: Value, axis: int, index: Size) -> Value:
    return reshape(b, slice_axis(b, x, axis, wrap(index, x.shape[axis]), 1), out.shape)


@translates(aten.slice_scatter)
def slice_scatter(
    b: Builder,
    out: TensorType,
    x: Value,
    part: Value,
    axis: int,
    start: Size | None,
    end: Size | None,
    step: Size,
) -> Value:
    if 0 in part.shape:
        return x
    part = convert(b, part, out.dtype)
    place = _place(b, part.shape, axis, _clamp_start(start, x.shape[axis]), step)
    return b.tensor(f"tensor.insert_slice {part} into {x}{place} : {part.type} into", out)


@translates(aten.select_scatter)
def select_scatter(
    b: Builder, out: TensorType, x: Value, part: Value, axis: int, index: Size
) -> Value:
    shape = list(x.shape)
    shape[axis] = 1
    return slice_scatter(b, out, x, reshape(b, part, shape), axis, index, None, 1)


@translates(aten.split_with_sizes)
def split(b: Builder, out: list[TensorType], x: Value, sizes: list[Size], axis: int) -> list[Value]:
    starts = itertools.accumulate([0, *sizes[:-1]])
    return [slice_axis(b, x, axis, start, size) for start, size in zip(starts, sizes, strict=True)]


@translates(aten.cat)
def cat(b: Builder, out: TensorType, tensors: list[Value], axis: int) -> Value:
    parts = [convert(b, tensor, out.dtype) for tensor in tensors if 0 not in tensor.shape]
    return concatenate(b, parts, axis % out.rank)


@translates(aten.constant_pad_nd)
def constant_pad(b: Builder, out: TensorType, x: Value, pads: list[Size], number: Number) -> Value:
    low: list[Size] = [0] * x.rank
    high = low.copy()
    # The pairs start from the last axis, and a negative pad crops.
    for axis, before, after in zip(reversed(range(x.rank)), pads[::2], pads[1::2], strict=False):
        kept = x.shape[axis] + minimum(before, 0) + minimum(after, 0)
        x = slice_axis(b, x, axis, maximum(-before, 0), kept)
        low[axis], high[axis] = maximum(before, 0), maximum(after, 0)
    return pad(b, x, low, high, number)
