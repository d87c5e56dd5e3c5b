"""Padding and resampling of images, where PyTorch's decomposition is missing or slow."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor
from torch._decomp.decompositions import _grid_sampler_2d

from ..ir import Builder, Size, TensorType, UnsupportedError, Value
from ..linalg import convert
from ..loops import State, for_range, read, replace, tabulate
from ..registry import aten, decomposes, translates
from ..scalar import Scalar, compute_type, constant


def _pad(reflects: bool, x: Tensor, pads: list[int]) -> Tensor:
    """Joins borders to `x`, which is quicker than to look up each element."""

    def border(axis: int, size: int, is_end: bool) -> Tensor:
        if reflects:
            return x.narrow(axis, x.shape[axis] - 1 - size if is_end else 1, size).flip(axis)
        return x.narrow(axis, -1 if is_end else 0, 1).expand(replace(x.shape, axis, size))

    for axis, before, after in zip(range(x.ndim)[::-1], pads[::2], pads[1::2], strict=False):
        length = before + x.shape[axis] + after
        first = [border(axis, before, False)] if before > 0 else []
        last = [border(axis, after, True)] if after > 0 else []
        x = torch.cat([*first, x, *last], axis).narrow(axis, 0 if first else -before, length)
    return x


for _rank in (1, 2, 3):
    decomposes(getattr(aten, f"reflection_pad{_rank}d"))(functools.partial(_pad, True))
    decomposes(getattr(aten, f"replication_pad{_rank}d"))(functools.partial(_pad, False))


@decomposes(aten.grid_sampler_2d)
def grid_sample(x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool) -> Tensor:
    # The places and the weights are computed once for all channels.
    wide = compute_type(x.dtype)
    sampled = _grid_sampler_2d(x.to(wide), grid.to(wide), mode, padding, align_corners, False)
    return sampled.to(x.dtype)


def _triangle(x: Scalar) -> Scalar:
    return (-x + 1).maximum(0)


def _cubic(x: Scalar) -> Scalar:
    """Keys' kernel, with a = -0.5."""
    near, far = (x * 1.5 - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5
    return x.compare("<", 1).select(near, x.compare("<", 2).select(far, 0))


def _filter_axis(
    b: Builder,
    x: Value,
    axis: int,
    count: Size,
    kernel: Callable[[Scalar], Scalar],
    radius: int,
    align_corners: bool,
    factor: float | None,
) -> Value:
    length = x.shape[axis]

    def element(*indices: Scalar) -> Scalar:
        before, after = (constant(b, size, x.dtype) for size in (length, count))
        if align_corners:
            step = after.compare(">", 1).select((before - 1) / (after - 1), 0)
        else:
            step = before.like(1 / factor) if factor else before / after
        # An axis that keeps its size is not resampled, whatever its factor.
        step = before.compare("!=", after).select(step, 1)
        stretch, center = step.maximum(1), step * (indices[axis].to(x.dtype) + 0.5)

        def visit(index: Scalar, total: Scalar, weights: Scalar) -> State:
            weight = kernel(abs(index.to(x.dtype) - center + 0.5) / stretch)
            return [total + read(b, x, replace(indices, axis, index)) * weight, weights + weight]

        start, end = ((center + stretch * r + 0.5).to(torch.int64) for r in (-radius, radius))
        zero = center.like(0)
        total, weights = for_range(b, start.maximum(0), end.minimum(length), [zero, zero], visit)
        result: Scalar = total / weights.compare("!=", 0).select(weights, 1)
        return result

    return tabulate(b, x.type.with_shape(replace(x.shape, axis, count)), element)


def _antialiased(
    kernel: Callable[[Scalar], Scalar],
    radius: int,
    b: Builder,
    out: TensorType,
    x: Value,
    sizes: list[Size],
    align_corners: bool,
    *factors: float | None,
) -> Value:
    if not x.dtype.is_floating_point:
        raise UnsupportedError("it is supported only on floating-point tensors")
    x = convert(b, x, compute_type(x.dtype))
    for axis in (3, 2):
        if (count := out.shape[axis]) != x.shape[axis]:
            x = _filter_axis(b, x, axis, count, kernel, radius, align_corners, factors[axis - 2])
    return convert(b, x, out.dtype)


translates(aten._upsample_bilinear2d_aa)(functools.partial(_antialiased, _triangle, 1))
translates(aten._upsample_bicubic2d_aa)(functools.partial(_antialiased, _cubic, 2))
