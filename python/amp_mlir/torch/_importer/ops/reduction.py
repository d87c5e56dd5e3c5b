"""Reductions along axes."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import torch

from .. import dnn
from ..ir import Builder, Number, Size, TensorType, Value
from ..linalg import convert, pointwise, reduce
from ..registry import aten, translates
from ..scalar import Scalar, compute_type, loop_index
from ..symbolic import count_elements, is_static
from .movement import reshape

Axes = int | Sequence[int] | None


def _resolve(x: Value, axes: Axes) -> list[int]:
    """The axes in order and counted from the front. To name none is to name all."""
    named = [axes] if isinstance(axes, int) else axes
    return sorted(axis % x.rank for axis in named) if named and x.rank else list(range(x.rank))


def fold(
    b: Builder, x: Value, axes: Axes, start: Number, dtype: torch.dtype, step: Callable[..., Scalar]
) -> Value:
    """Reduces in `dtype`, and keeps the axes with size 1."""
    axes = _resolve(x, axes)
    [total] = reduce(b, x, axes, [(start, dtype)], lambda e, total: [step(total, e.to(dtype))])
    return reshape(b, total, [1 if axis in axes else size for axis, size in enumerate(x.shape)])


def _count(x: Value, axes: Axes) -> Size:
    return count_elements(x.shape[axis] for axis in _resolve(x, axes))


def _finish(b: Builder, x: Value, out: TensorType) -> Value:
    return reshape(b, convert(b, x, out.dtype), out.shape)


def bound(dtype: torch.dtype, lower: bool) -> Number:
    if dtype.is_floating_point:
        return -math.inf if lower else math.inf
    return torch.iinfo(dtype).min if lower else torch.iinfo(dtype).max


def average(b: Builder, x: Value, axes: Axes, dtype: torch.dtype, correction: Number = 0) -> Value:
    """The mean, in the type that `dtype` is computed in, with the axes kept."""
    total = fold(b, x, axes, 0, compute_type(dtype), operator.add)
    count = _count(x, axes)
    if isinstance(count, int) and isinstance(correction, int | float):
        return pointwise(b, total.type, [total, max(count - correction, 0)], operator.truediv)
    return pointwise(
        b, total.type, [total, count, correction], lambda sum, n, less: sum / (n - less).maximum(0)
    )


def moments(b: Builder, x: Value, axes: Axes, correction: Number = 0) -> tuple[Value, Value, Value]:
    """The mean, the deviations from it and the variance, with the axes kept."""
    mean = average(b, x, axes, x.dtype)
    wide = x.type.with_dtype(mean.dtype)
    deviations = pointwise(b, wide, [x, mean], operator.sub)
    squares = pointwise(b, wide, [deviations], lambda element: element * element)
    return mean, deviations, average(b, squares, axes, x.dtype, correction)


def extreme(b: Builder, x: Value, axes: Axes, largest: bool) -> Value:
    """The maximum or minimum, with the axes kept."""
    dtype = compute_type(x.dtype)
    step = Scalar.maximum if largest else Scalar.minimum
    return fold(b, x, axes, bound(dtype, lower=largest), dtype, step)


@translates(aten.sum.dim_IntList)
def sum_(b: Builder, out: TensorType, x: Value, axes: Axes, keep: bool) -> Value:
    x = x if out.dtype == compute_type(x.dtype) else convert(b, x, out.dtype)
    return _finish(b, fold(b, x, axes, 0, compute_type(out.dtype), operator.add), out)


@translates(aten.prod, aten.prod.dim_int)
def product(b: Builder, out: TensorType, x: Value, axes: Axes = None, keep: bool = False) -> Value:
    return _finish(b, fold(b, x, axes, 1, compute_type(out.dtype), operator.mul), out)


@translates(aten.any, aten.any.dim, aten.any.dims)
def any_(b: Builder, out: TensorType, x: Value, axes: Axes = None, keep: bool = False) -> Value:
    if axes == []:  # Unlike the other reductions, this one then reduces nothing.
        return _finish(b, convert(b, x, torch.bool), out)
    return _finish(b, fold(b, x, axes, False, torch.bool, operator.or_), out)


@translates(aten.mean, aten.mean.dim)
def mean(b: Builder, out: TensorType, x: Value, axes: Axes = None, keep: bool = False) -> Value:
    is_image = x.rank in (4, 5) and 0 not in x.shape and x.dtype == out.dtype
    can_pool = is_image and x.dtype in dnn.FLOAT_TYPES and is_static(*x.shape[2:])
    if can_pool and _resolve(x, axes) == list(range(2, x.rank)):
        windows = [dnn.Window(int(size)) for size in x.shape[2:]]
        return reshape(b, dnn.pool(b, "average", x, windows), out.shape)
    return _finish(b, average(b, x, axes, out.dtype), out)


@translates(aten.var.correction)
def variance(
    b: Builder, out: TensorType, x: Value, axes: Axes, *, correction: Number | None, keepdim: bool
) -> Value:
    return _finish(b, moments(b, x, axes, 1 if correction is None else correction)[2], out)


def _extreme_value(
    largest: bool, b: Builder, out: TensorType, x: Value, axes: Axes = None, keep: bool = False
) -> Value:
    return _finish(b, extreme(b, x, axes, largest), out)


def _extreme_index(
    largest: bool, b: Builder, out: TensorType, x: Value, axis: int | None, keep: bool
) -> Value:
    if axis is None or x.rank == 0:
        x, axis = reshape(b, x, [count_elements(x.shape)]), 0
    loop = axis % x.rank
    dtype = compute_type(x.dtype)

    def step(element: Scalar, best: Scalar, index: Scalar) -> list[Scalar]:
        # The first of equals wins, and a NaN beats every number.
        element = element.to(dtype)
        wins = element.compare(">" if largest else "<", best)
        if dtype.is_floating_point:
            wins |= element.is_nan() & ~best.is_nan()
        return [wins.select(element, best), wins.select(loop_index(b, loop), index)]

    initial = [(bound(dtype, lower=largest), dtype), (0, torch.int64)]
    return reshape(b, reduce(b, x, [loop], initial, step)[1], out.shape)


def _extreme_pair(
    largest: bool, b: Builder, out: list[TensorType], x: Value, axis: int, keep: bool
) -> list[Value]:
    return [
        _extreme_value(largest, b, out[0], x, axis),
        _extreme_index(largest, b, out[1], x, axis, keep),
    ]


for _name, _largest in (("max", True), ("min", False)):
    _op = getattr(aten, _name)
    translates(_op, getattr(aten, f"a{_name}"))(functools.partial(_extreme_value, _largest))
    translates(getattr(aten, f"arg{_name}"))(functools.partial(_extreme_index, _largest))
    translates(_op.dim)(functools.partial(_extreme_pair, _largest))
