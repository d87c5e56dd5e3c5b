"""Running sums, products and extremes along an axis."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import torch

from ..ir import Builder, Number, TensorType, Value
from ..loops import State, for_each, for_range, read, write
from ..registry import aten, translates
from ..scalar import Scalar, compute_type, constant
from .movement import reshape
from .reduction import bound


def _scan(
    b: Builder,
    outs: Sequence[TensorType],
    x: Value,
    axis: int,
    initial: Sequence[tuple[Number, torch.dtype]],
    step: Callable[..., State],
) -> list[Value]:
    """`step` gets an index, its element and the accumulators, whose history is the result."""
    x = reshape(b, x, x.shape or [1])
    axis %= x.rank

    def scan_line(others: list[Scalar], *results: Value) -> State:
        def advance(index: Scalar, *state: Scalar) -> State:
            place = [*others[:axis], index, *others[axis:]]
            totals = step(index, read(b, x, place), *state[len(outs) :])
            pairs: State = list(zip(state, totals, strict=False))
            return [*(write(b, result, place, total) for result, total in pairs), *totals]

        start = [constant(b, number, dtype) for number, dtype in initial]
        return for_range(b, 0, x.shape[axis], [*results, *start], advance)[: len(outs)]

    results = [b.empty(out.with_shape(x.shape)) for out in outs]
    lines = x.shape[:axis] + x.shape[axis + 1 :]
    return [reshape(b, each, outs[0].shape) for each in for_each(b, lines, results, scan_line)]


def _accumulate(
    start: Number, combine: Callable[..., Scalar], b: Builder, out: TensorType, x: Value, axis: int
) -> Value:
    wide = torch.float64 if out.dtype.is_floating_point else compute_type(out.dtype)

    def step(index: Scalar, element: Scalar, total: Scalar) -> State:
        return [combine(total, element.to(out.dtype).to(wide))]

    return _scan(b, [out], x, axis, [(start, wide)], step)[0]


def _log_add_exp(x: Scalar, y: Scalar) -> Scalar:
    # Equal infinities have no difference.
    gap = x.compare("==", y).select(x.like(0), abs(x - y))
    return x.maximum(y) + (-gap).math("exp").math("log1p")


def _running_extreme(
    largest: bool, b: Builder, out: list[TensorType], x: Value, axis: int
) -> list[Value]:
    if 0 in x.shape:
        return [b.empty(each) for each in out]
    dtype = compute_type(x.dtype)

    def step(index: Scalar, element: Scalar, best: Scalar, place: Scalar) -> State:
        element = element.to(dtype)
        wins = element.compare(">=" if largest else "<=", best) | element.is_nan()
        return [wins.select(element, best), wins.select(index, place)]

    return _scan(b, out, x, axis, [(bound(dtype, lower=largest), dtype), (0, torch.int64)], step)


translates(aten.cumsum)(functools.partial(_accumulate, 0, operator.add))
translates(aten.cumprod)(functools.partial(_accumulate, 1, operator.mul))
translates(aten.logcumsumexp)(functools.partial(_accumulate, -math.inf, _log_add_exp))
translates(aten.cummax)(functools.partial(_running_extreme, True))
translates(aten.cummin)(functools.partial(_running_extreme, False))
