"""Max, average and adaptive pooling."""

import dataclasses
import functools
import math
from collections.abc import Sequence

from .. import dnn
from ..dnn import Window, per_axis
from ..ir import Builder, Shape, Size, TensorType, Value
from ..linalg import convert, fill, generic, pointwise
from ..registry import Results, aten, translates
from ..scalar import Scalar, compute_type, loop_index
from ..symbolic import is_static
from .movement import concatenate, pad, reshape, slice_axis
from .reduction import average, extreme
from .windows import adaptive_span, locate_maxima, sliding_span


def batched(b: Builder, x: Value, axes: int) -> Value:
    return x if x.rank == axes + 2 else reshape(b, x, (1, *x.shape))


def _unbatched(b: Builder, x: Value, out: TensorType) -> Value:
    """PyTorch may spell the dynamic sizes of the image otherwise."""
    image = out.shape[2 - x.rank :]
    return reshape(b, b.retype(x, x.type.with_shape((*x.shape[:2], *image))), out.shape)


def find_windows(
    x: Value, out: TensorType, ceil_mode: bool, *parameters: Sequence[int]
) -> list[Window]:
    """The windows that give `out`. Ceil mode shows as more padding at the end."""
    axes = x.rank - 2
    windows = []
    for length, positions, size, stride, dilation, padding in zip(
        x.shape[2:], out.shape[-axes:], *(per_axis(each, axes) for each in parameters), strict=True
    ):
        window = Window(size, stride, dilation, padding)
        if is_static(length):
            overhang = int((positions - 1) * stride + window.span - padding - length)
        else:  # As far as rounding up goes, but a window must start before the padding.
            overhang = min(padding + stride, window.span) - 1 if ceil_mode else 0
        windows.append(dataclasses.replace(window, pad_end=max(padding, overhang)))
    return windows


def _max_pool(
    axes: int,
    b: Builder,
    out: list[TensorType],
    x: Value,
    size: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> Results:
    images = batched(b, x, axes)
    windows = find_windows(images, out[0], ceil_mode, size, stride or size, dilation, padding)
    spans = list(map(sliding_span, windows, x.shape[-axes:]))
    return [
        _unbatched(b, dnn.pool(b, "max", images, windows), out[0]),
        lambda: locate_maxima(b, out[1], x, spans, [window.dilation for window in windows]),
    ]


def _average_pool(
    axes: int,
    b: Builder,
    out: TensorType,
    x: Value,
    size: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    count_padding: bool,
    divisor: int | None,
) -> Value:
    x = batched(b, x, axes)
    windows = find_windows(x, out, ceil_mode, size, stride or size, [1], padding)
    overhangs = any(window.pad_end > window.pad_begin for window in windows)
    if divisor or (count_padding and not overhangs):
        pooled = dnn.pool(b, "average", x, windows)
    else:
        if count_padding:
            # The padding counts and the overhang does not, so the padding becomes data.
            pads = [0, 0, *per_axis(padding, axes)]
            x = pad(b, x, pads, pads, 0)
            windows = [
                dataclasses.replace(each, pad_begin=0, pad_end=each.pad_end - each.pad_begin)
                for each in windows
            ]
        pooled = dnn.pool(b, "average_exclude_padding", x, windows)
    if divisor:
        scale = math.prod(window.size for window in windows) / divisor
        pooled = pointwise(b, pooled.type, [pooled], lambda element: element * scale)
    return _unbatched(b, pooled, out)


def adaptive_ranges(length: int, count: int) -> list[range]:
    return [range(i * length // count, -(-(i + 1) * length // count)) for i in range(count)]


def sliding_window(ranges: Sequence[range]) -> Window | None:
    """The window whose positions are `ranges`, if they are that regular."""
    size, stride = len(ranges[0]), ranges[1].start if len(ranges) > 1 else 1
    regular = all(each == range(i * stride, i * stride + size) for i, each in enumerate(ranges))
    return Window(size, stride) if regular and stride > 0 else None


def _pool_axis(kind: str, b: Builder, x: Value, axis: int, count: Size) -> Value:
    """Each of `count` windows goes over the whole axis, and skips what is outside it."""
    length, dtype = x.shape[axis], compute_type(x.dtype)
    out = TensorType((*x.shape[:axis], count, *x.shape[axis + 1 :]), dtype)
    neutral = -math.inf if kind == "max" else 0

    def bounds() -> tuple[Scalar, Scalar]:
        start = loop_index(b, axis) * length
        end = start + (length + count - 1)
        return start.apply("arith.divsi", count), end.apply("arith.divsi", count)

    def step(element: Scalar, total: Scalar) -> list[Scalar]:
        (start, end), position = bounds(), loop_index(b, x.rank)
        inside = position.compare(">=", start) & position.compare("<", end)
        element = inside.select(element.to(dtype), neutral)
        return [total.maximum(element) if kind == "max" else total + element]

    def divide(total: Scalar) -> Scalar:
        start, end = bounds()
        return total / (end - start)

    reads = [x.rank if loop == axis else loop for loop in range(x.rank)]
    outputs = [(fill(b, out, neutral), range(x.rank))]
    [total] = generic(b, x.rank + 1, [(x, reads)], outputs, step, reduced=[x.rank])
    return total if kind == "max" else pointwise(b, out, [total], divide)


def _pool_dynamically(kind: str, b: Builder, x: Value, sizes: Shape) -> Value:
    """Adaptive pooling whose windows are known only at run time."""
    if whole := [axis for axis, count in enumerate(sizes, 2) if count == 1]:
        x = extreme(b, x, whole, largest=True) if kind == "max" else average(b, x, whole, x.dtype)
    for axis, count in enumerate(sizes, 2):
        if count != x.shape[axis]:
            x = _pool_axis(kind, b, x, axis, count)
    return x


def _adaptive_pool(kind: str, b: Builder, out: TensorType, x: Value, sizes: Shape) -> Value:
    x = batched(b, x, len(sizes))
    if not is_static(*x.shape[2:], *sizes):
        return reshape(b, convert(b, _pool_dynamically(kind, b, x, sizes), out.dtype), out.shape)
    ranges = list(map(adaptive_ranges, map(int, x.shape[2:]), map(int, sizes)))
    windows = [window for window in map(sliding_window, ranges) if window]
    if len(windows) == len(sizes):
        return reshape(b, dnn.pool(b, kind, x, windows), out.shape)
    for axis, spans in enumerate(ranges, 2):
        parts = [slice_axis(b, x, axis, span.start, len(span)) for span in spans]
        if kind == "max":
            x = concatenate(b, [extreme(b, part, axis, largest=True) for part in parts], axis)
        else:
            x = concatenate(b, [average(b, part, axis, x.dtype) for part in parts], axis)
    return reshape(b, convert(b, x, out.dtype), out.shape)


@translates(aten._adaptive_avg_pool2d, aten._adaptive_avg_pool3d)
def adaptive_average_pool(b: Builder, out: TensorType, x: Value, sizes: Shape) -> Value:
    return _adaptive_pool("average", b, out, x, sizes)


@translates(aten.adaptive_max_pool2d, aten.adaptive_max_pool3d)
def adaptive_max_pool(b: Builder, out: list[TensorType], x: Value, sizes: Shape) -> Results:
    spans = list(map(adaptive_span, sizes, x.shape[-len(sizes) :]))
    return [
        _adaptive_pool("max", b, out[0], x, sizes),
        lambda: locate_maxima(b, out[1], x, spans, [1] * len(sizes)),
    ]


for _axes in (2, 3):
    translates(getattr(aten, f"max_pool{_axes}d_with_indices"))(functools.partial(_max_pool, _axes))
    translates(getattr(aten, f"avg_pool{_axes}d"))(functools.partial(_average_pool, _axes))
