"""Ops that write where a tensor of indices says. They run in order, so the last write wins."""

import functools
import operator
from collections.abc import Callable, Sequence

import torch

from ..ir import Builder, Number, Shape, TensorType, UnsupportedError, Value
from ..linalg import as_scalar, broadcast, convert, fill, is_broadcast, map_elements, pointwise
from ..loops import Index, State, for_each, read, replace, write
from ..registry import aten, translates
from ..scalar import Scalar, compute_type
from .division import floor_divide
from .movement import reshape

Combine = Callable[[Scalar, Scalar], Scalar]

_REDUCTIONS: dict[str, Combine] = {
    "sum": operator.add,
    "add": operator.add,
    "mean": operator.add,
    "prod": operator.mul,
    "multiply": operator.mul,
    "amax": Scalar.maximum,
    "amin": Scalar.minimum,
}


def update(
    b: Builder,
    x: Value,
    loops: Shape,
    entry: Callable[[list[Scalar]], tuple[Sequence[Index], Scalar]],
    combine: Combine | None = None,
) -> Value:
    """Writes to `x` the place and the element that `entry` gives for each index of `loops`."""
    if 0 in loops:
        return x

    def step(indices: list[Scalar], result: Value) -> State:
        place, element = entry(indices)
        element = element.to(x.dtype)
        if combine:
            element = combine(read(b, result, place), element.to(result.dtype))
        return [write(b, result, place, element)]

    start = convert(b, x, compute_type(x.dtype)) if combine else x
    return convert(b, for_each(b, loops, [start], step)[0], x.dtype)


def read_broadcast(b: Builder, x: Value, indices: Sequence[Scalar], loops: Shape) -> Scalar:
    """The element at `indices` of `x`, broadcast to `loops`."""
    own = zip(x.shape[::-1], loops[::-1], indices[::-1], strict=False)
    place = [0 if is_broadcast(size, count) else index for size, count, index in own]
    return read(b, x, [*[0] * (x.rank - len(place)), *place[::-1]])


def _scatter(
    b: Builder, x: Value, axis: int, index: Value, source: Value | Number, combine: Combine | None
) -> Value:
    target, index = (reshape(b, each, each.shape or [1]) for each in (x, index))
    if isinstance(source, Value):
        source = reshape(b, source, source.shape or [1])

    def entry(indices: list[Scalar]) -> tuple[Sequence[Index], Scalar]:
        element = read(b, source, indices) if isinstance(source, Value) else source
        place = replace(indices, axis % target.rank, read(b, index, indices))
        return place, as_scalar(b, element, x.dtype)

    return reshape(b, update(b, target, index.shape, entry, combine), x.shape)


@translates(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
def scatter(
    b: Builder,
    out: TensorType,
    x: Value,
    axis: int,
    index: Value,
    source: Value | Number,
    *,
    reduce: str | None = None,
) -> Value:
    return _scatter(b, x, axis, index, source, _REDUCTIONS[reduce] if reduce else None)


translates(aten.scatter_add)(functools.partial(scatter, reduce="sum"))


@translates(aten.scatter_reduce.two)
def scatter_reduce(
    b: Builder,
    out: TensorType,
    x: Value,
    axis: int,
    index: Value,
    source: Value,
    reduce: str,
    *,
    include_self: bool,
) -> Value:
    if not include_self:
        # An extreme may start from any of its elements.
        identity = {"sum": 0, "mean": 0, "prod": 1}.get(reduce, source)
        x = _scatter(b, x, axis, index, identity, None)
    if reduce != "mean":
        return _scatter(b, x, axis, index, source, _REDUCTIONS[reduce])
    sums = _scatter(b, convert(b, x, compute_type(x.dtype)), axis, index, source, operator.add)
    counts = fill(b, x.type.with_dtype(torch.int64), int(include_self))
    counts = _scatter(b, counts, axis, index, 1, operator.add)
    divide = operator.truediv if x.dtype.is_floating_point else floor_divide
    return map_elements(b, out, [sums, counts], lambda s, n: divide(s, s.like(n.maximum(1))))


def _write_slices(
    combine: Combine | None,
    b: Builder,
    out: TensorType,
    x: Value,
    axis: int,
    index: Value,
    source: Value,
    *,
    alpha: Number = 1,
) -> Value:
    x, index, source = (reshape(b, each, each.shape or [1]) for each in (x, index, source))
    axis %= x.rank
    if alpha != 1:
        source = pointwise(b, source.type, [source, alpha], operator.mul)

    def entry(indices: list[Scalar]) -> tuple[Sequence[Index], Scalar]:
        return replace(indices, axis, read(b, index, [indices[axis]])), read(b, source, indices)

    return reshape(b, update(b, x, source.shape, entry, combine), out.shape)


# PyTorch's decompositions of these would take a negative index, which is an error.
translates(aten.index_copy)(functools.partial(_write_slices, None))
translates(aten.index_add)(functools.partial(_write_slices, operator.add))


def _put_masked(b: Builder, x: Value, axis: int, mask: Value, values: Value, add: bool) -> Value:
    """`x[..., mask] = values`, where all that the mask selects get the same values."""
    after = x.rank - axis - mask.rank
    sizes = (1,) * (axis + 1 + after - values.rank) + values.shape
    if sizes[-after - 1] != 1:
        raise UnsupportedError("the number of its values depends on a mask")
    sizes = sizes[: -after - 1] + (1,) * mask.rank + sizes[len(sizes) - after :]
    operands = [
        reshape(b, mask, mask.shape + (1,) * after),
        broadcast(b, reshape(b, values, sizes[len(sizes) - x.rank :]), x.shape),
        x,
    ]

    def body(selected: Scalar, new: Scalar, old: Scalar) -> Scalar:
        new = old.to(compute_type(x.dtype)) + new if add else new
        return selected.to(torch.bool).select(new.to(x.dtype), old)

    return map_elements(b, x.type, operands, body)


def _broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return tuple(functools.reduce(lambda p, q: q if is_broadcast(p, q) else p, c) for c in columns)


@translates(aten.index_put, aten._unsafe_index_put)
def index_put(
    b: Builder, out: TensorType, x: Value, indices: list[Value | None], values: Value, add: bool
) -> Value:
    given = {axis: index for axis, index in enumerate(indices) if index}
    axes = list(given)
    if any(index.dtype in (torch.bool, torch.uint8) for index in given.values()):
        if len(given) > 1:
            raise UnsupportedError("it combines a mask with other indices")
        return _put_masked(b, x, axes[0], given[axes[0]], values, add)

    # The indices' own axes stand in for those that they index, or first if those are apart.
    common = _broadcast_shape([index.shape for index in given.values()])
    first = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    kept = tuple(size for axis, size in enumerate(x.shape) if axis not in given)
    loops = kept[:first] + common + kept[first:]

    def entry(position: list[Scalar]) -> tuple[Sequence[Index], Scalar]:
        end = first + len(common)
        place = position[:first] + position[end:]
        for axis, tensor in given.items():
            index = read_broadcast(b, tensor, position[first:end], common).to(torch.int64)
            place.insert(axis, index.compare("<", 0).select(index + x.shape[axis], index))
        return place, read_broadcast(b, values, position, loops)

    return update(b, x, loops, entry, operator.add if add else None)
