"""Pooling that oneDNN has no primitive for: the places of maxima, gradients, and bags."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..dnn import Window, per_axis
from ..ir import Builder, Size, TensorType, Value
from ..loops import State, for_range, for_ranges, integer, read, tabulate
from ..registry import aten, translates
from ..scalar import Scalar, compute_type, constant

# For a position along one axis, the start and the end of the positions that it goes with.
Span = Callable[[Scalar], tuple[Scalar, Scalar]]


def _floor_divide(x: Scalar, y: Size) -> Scalar:
    return x.apply("arith.floordivsi", y)


def adaptive_span(count: Size, length: Size) -> Span:
    """The shares of `length` that `count` positions have, rounded outwards."""
    return lambda i: (_floor_divide(i * length, count), -_floor_divide(-(i + 1) * length, count))


def sliding_span(window: Window, length: Size) -> Span:
    """From the window's first element that is not padding, to where it or the data ends."""

    def span(index: Scalar) -> tuple[Scalar, Scalar]:
        start = index * window.stride - window.pad_begin
        skipped = _floor_divide(start.minimum(0), window.dilation) * window.dilation
        return start - skipped, (start + window.span).minimum(length)

    return span


def locate_maxima(
    b: Builder, out: TensorType, x: Value, spans: Sequence[Span], steps: Sequence[int]
) -> Value:
    """Where in its image each window's maximum is: the first of equals, or the last NaN."""
    rank, dtype = len(spans), compute_type(x.dtype)

    def flatten(place: Sequence[Scalar]) -> Scalar:
        flat = place[0]
        for index, length in zip(place[1:], x.shape[x.rank - rank + 1 :], strict=True):
            flat = flat * length + index
        return flat

    def element(*indices: Scalar) -> Scalar:
        image = indices[:-rank]
        starts, ends = zip(
            *(s(i) for s, i in zip(spans, indices[-rank:], strict=True)), strict=True
        )

        def visit(counts: list[Scalar], best: Scalar, where: Scalar) -> State:
            place = list(map(operator.add, starts, map(operator.mul, counts, steps)))
            value = read(b, x, [*image, *place]).to(dtype)
            wins = value.compare(">", best) | value.is_nan()
            return [wins.select(value, best), wins.select(flatten(place), where)]

        lowest = -math.inf if dtype.is_floating_point else torch.iinfo(dtype).min
        ranges = [
            (0, -_floor_divide(p - q, n)) for p, q, n in zip(starts, ends, steps, strict=True)
        ]
        where: Scalar = for_ranges(b, ranges, [constant(b, lowest, dtype), flatten(starts)], visit)[
            1
        ]
        return where

    return tabulate(b, out, element)


def _sum_shares(
    b: Builder, out: TensorType, x: Value, spans: Sequence[Span], divisor: Callable[..., Scalar]
) -> Value:
    """Sums `x` over `spans`, dividing each element by what `divisor` makes of its place."""
    rank, dtype = len(spans), compute_type(x.dtype)

    def element(*indices: Scalar) -> Scalar:
        def visit(place: list[Scalar], total: Scalar) -> State:
            return [total + read(b, x, [*indices[:-rank], *place]).to(dtype) / divisor(place)]

        ranges = [span(index) for span, index in zip(spans, indices[-rank:], strict=True)]
        total: Scalar = for_ranges(b, ranges, [constant(b, 0, dtype)], visit)[0]
        return total

    return tabulate(b, out, element)


def _area(spans: Sequence[Span], place: Sequence[Scalar]) -> Scalar:
    ranges = (span(index) for span, index in zip(spans, place, strict=True))
    return functools.reduce(operator.mul, (end - start for start, end in ranges))


def gather_adaptive_averages(
    rank: int, b: Builder, out: TensorType, gradient: Value, x: Value
) -> Value:
    counts, lengths = gradient.shape[-rank:], x.shape[-rank:]
    area = functools.partial(_area, list(map(adaptive_span, counts, lengths)))
    return _sum_shares(b, out, gradient, list(map(adaptive_span, lengths, counts)), area)


def gather_averages(
    rank: int,
    b: Builder,
    out: TensorType,
    gradient: Value,
    x: Value,
    sizes: list[int],
    strides: list[int],
    padding: list[int],
    count_padding: bool,
    divisor: int | None,
) -> Value:
    def covering(window: Window, count: Size) -> Span:
        return lambda i: (
            (_floor_divide(i + (window.pad_begin - window.size), window.stride) + 1).maximum(0),
            (_floor_divide(i + window.pad_begin, window.stride) + 1).minimum(count),
        )

    def counted(window: Window, length: Size) -> Span:
        if count_padding:
            return sliding_span(Window(window.size, window.stride), length + 2 * window.pad_begin)
        return sliding_span(window, length)

    parameters = (per_axis(each, rank) for each in (sizes, strides or sizes, [1], padding))
    windows = list(map(Window, *parameters))
    areas = list(map(counted, windows, x.shape[-rank:]))
    spans = list(map(covering, windows, gradient.shape[-rank:]))
    return _sum_shares(
        b, out, gradient, spans, lambda place: integer(b, divisor or _area(areas, place))
    )


_BAG_MEAN, _BAG_MAX = 1, 2


@translates(aten._embedding_bag, aten._embedding_bag_forward_only)
def embedding_bag(
    b: Builder,
    out: list[TensorType],
    table: Value,
    indices: Value,
    offsets: Value,
    scale_gradient: bool,
    mode: int,
    sparse: bool,
    weights: Value | None,
    has_last_offset: bool,
    padding_index: int,
) -> list[Any]:
    dtype, last = compute_type(table.dtype), offsets.shape[0] - 1

    def element(bag: Scalar, column: Scalar) -> Scalar:
        def visit(position: Scalar, total: Scalar, count: Scalar) -> State:
            row = read(b, indices, [position]).to(torch.int64)
            value = read(b, table, [row, column]).to(dtype)
            value = value * read(b, weights, [position]) if weights else value
            if mode == _BAG_MAX:
                value = (count.compare("==", 0) | value.compare(">", total)).select(value, total)
            counts = row.compare("!=", padding_index)
            return [
                counts.select(value if mode == _BAG_MAX else total + value, total),
                count + counts,
            ]

        following = read(b, offsets, [(bag + 1).minimum(last)]).to(torch.int64)
        end = bag.compare("<", last).select(following, indices.shape[0])
        start = [constant(b, 0, dtype), integer(b, 0)]
        total, count = for_range(b, read(b, offsets, [bag]), end, start, visit)
        result: Scalar = total / count.maximum(1) if mode == _BAG_MEAN else total
        return result

    return [tabulate(b, out[0], element), None, None, None]
