"""Sorting, selection and searching. A NaN is larger than every number."""

from typing import Any

import torch

from ..ir import Builder, TensorType, UnsupportedError, Value
from ..linalg import as_scalar, fill
from ..loops import (
    Index,
    State,
    count_bits,
    for_each,
    for_range,
    integer,
    read,
    replace,
    tabulate,
    write,
)
from ..registry import aten, translates
from ..scalar import Scalar, compute_type


def _is_less(x: Scalar, y: Scalar) -> Scalar:
    less = x.compare("<", y)
    return less | (y.is_nan() & ~x.is_nan()) if x.dtype.is_floating_point else less


def _order_line(b: Builder, x: Value, line: list[Any], count: Index, descending: bool) -> Value:
    """The first `count` indices of the line's stable order, at the end of a vector, last first.

    `line` has None at the axis to sort. This is a heap sort that stops after `count` elements.
    """
    axis = line.index(None)
    length = integer(b, x.shape[axis])

    def precedes(i: Scalar, j: Scalar) -> Scalar:
        p, q = (read(b, x, replace(line, axis, k)).to(compute_type(x.dtype)) for k in (i, j))
        p, q = (q, p) if descending else (p, q)
        return _is_less(p, q) | (~_is_less(q, p) & i.compare("<", j))

    def sift(heap: Value, root: Scalar, size: Scalar) -> Value:
        def descend(level: Scalar, heap: Value, parent: Scalar) -> State:
            # A child beyond the heap is taken to be its parent, which then stays.
            best = parent
            winner = own = read(b, heap, [parent])
            for child in (parent * 2 + 1, parent * 2 + 2):
                child = child.compare("<", size).select(child, parent)
                rival = read(b, heap, [child])
                wins = precedes(rival, winner)
                best, winner = wins.select(child, best), wins.select(rival, winner)
            return [write(b, write(b, heap, [best], own), [parent], winner), best]

        levels = count_bits(b, size) - count_bits(b, root + 1)
        result: Value = for_range(b, 0, levels, [heap, root], descend)[0]
        return result

    def pop(index: Scalar, heap: Value) -> State:
        last = length - 1 - index
        top, bottom = read(b, heap, [0]), read(b, heap, [last])
        return [sift(write(b, write(b, heap, [0], bottom), [last], top), integer(b, 0), last)]

    empty = b.empty(TensorType((x.shape[axis],), torch.int64))
    heap = for_range(b, 0, length, [empty], lambda i, heap: [write(b, heap, [i], i)])
    parents = length.apply("arith.shrsi", 1)
    heap = for_range(b, 0, parents, heap, lambda i, heap: [sift(heap, parents - 1 - i, length)])
    result: Value = for_range(b, 0, count, heap, pop)[0]
    return result


def _sorted_prefix(
    b: Builder, out: list[TensorType], x: Value, axis: int, descending: bool
) -> list[Value]:
    """As many of the sorted values, and of their indices, as `out` holds."""
    if 0 in out[0].shape:
        return [b.empty(each) for each in out]
    if x.rank == 0:
        return [x, fill(b, out[1], 0)]
    axis %= x.rank
    count = out[0].shape[axis]

    def sort_line(others: list[Scalar], order: Value) -> State:
        line = [*others[:axis], None, *others[axis:]]
        heap = _order_line(b, x, line, count, descending)

        def store(index: Scalar, order: Value) -> State:
            element = read(b, heap, [integer(b, x.shape[axis] - 1) - index])
            return [write(b, order, replace(line, axis, index), element)]

        return for_range(b, 0, count, [order], store)

    [order] = for_each(b, x.shape[:axis] + x.shape[axis + 1 :], [b.empty(out[1])], sort_line)
    values = tabulate(b, out[0], lambda *i: read(b, x, replace(i, axis, read(b, order, i))))
    return [values, order]


translates(aten.sort)(_sorted_prefix)


@translates(aten.sort.stable)
def stable_sort(
    b: Builder, out: list[TensorType], x: Value, *, stable: bool | None, dim: int, descending: bool
) -> list[Value]:
    return _sorted_prefix(b, out, x, dim, descending)


@translates(aten.topk)
def top(
    b: Builder, out: list[TensorType], x: Value, k: Any, axis: int, largest: bool, sort: bool
) -> list[Value]:
    return _sorted_prefix(b, out, x, axis, largest)


@translates(aten.searchsorted.Tensor, aten.searchsorted.Scalar)
def search_sorted(
    b: Builder,
    out: TensorType,
    sequence: Value,
    x: Any,
    *,
    out_int32: bool,
    right: bool,
    side: str | None = None,
    sorter: Value | None = None,
) -> Value:
    if isinstance(x, Value) and x.dtype != sequence.dtype:
        dtype = torch.promote_types(x.dtype, sequence.dtype)
        if x.rank == 0 and x.dtype.is_floating_point == sequence.dtype.is_floating_point:
            raise UnsupportedError("it searches for a scalar of another precision")
    else:
        is_promoted = isinstance(x, float) and not sequence.dtype.is_floating_point
        dtype = torch.get_default_dtype() if is_promoted else sequence.dtype
    length = sequence.shape[-1]
    if length == 0:
        return fill(b, out, 0)

    def search(*indices: Scalar) -> Scalar:
        row = indices[: sequence.rank - 1]
        wanted = as_scalar(b, read(b, x, indices) if isinstance(x, Value) else x, dtype)

        def halve(level: Scalar, low: Scalar, high: Scalar) -> State:
            middle = (low + high).apply("arith.shrsi", 1)
            place = middle.minimum(length - 1)
            place = read(b, sorter, [*row, place]) if sorter else place
            found = read(b, sequence, [*row, place]).to(dtype).to(compute_type(dtype))
            is_past = found.compare(">" if right or side == "right" else ">=", wanted)
            return [is_past.select(low, (middle + 1).minimum(high)), is_past.select(middle, high)]

        ends = [integer(b, 0), integer(b, length)]
        low: Scalar = for_range(b, 0, count_bits(b, length), ends, halve)[0]
        return low

    return tabulate(b, out, search)


@translates(aten.bucketize.Tensor, aten.bucketize.Scalar)
def bucketize(b: Builder, out: TensorType, x: Any, boundaries: Value, **options: Any) -> Value:
    return search_sorted(b, out, boundaries, x, **options)
