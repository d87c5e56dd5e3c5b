"""Fake quantization onto `steps + 1` even levels from `low` to `low + width`, and its gradients.

The ends are scalars, or vectors along `axis`. These are ops of their own so that each result
is one loop over the input: the step size and the rounding error are never stored, and so can
never be narrowed.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..ir import Builder, TensorType, Value
from ..linalg import convert, fill, generic
from ..registry import translates
from ..scalar import Scalar, compute_type

# In PyTorch


def _align(
    x: Tensor, low: Tensor, width: Tensor, axis: int | None
) -> tuple[Tensor, Tensor, Tensor]:
    """The operands in the type to compute in, shaped so that they broadcast."""
    dtype = compute_type(x.dtype)
    shape = [-1 if each == axis else 1 for each in range(x.dim())]
    return x.to(dtype), low.to(dtype).reshape(shape), width.to(dtype).reshape(shape)


def _snap_tensor(x: Tensor, low: Tensor, width: Tensor, steps: int) -> Tensor:
    # `steps / width` would multiply by a rounded reciprocal.
    density = torch.full_like(width, steps) / width
    zero = (-low * density).round()
    return ((x.clamp(low, low + width) - low) * density - zero).round() / density


@torch.library.custom_op("amp::fake_quantize", mutates_args=())
def fake_quantize(
    x: Tensor, low: Tensor, width: Tensor, axis: int | None, steps: int, symmetric: bool
) -> Tensor:
    """If `symmetric`, `width` gets the gradient of the upper end, which `low` follows."""
    return torch.empty_like(x).copy_(_snap_tensor(*_align(x, low, width, axis), steps))


@torch.library.custom_op("amp::fake_quantize_backward", mutates_args=())
def _gradients(
    gradient: Tensor,
    x: Tensor,
    low: Tensor,
    width: Tensor,
    axis: int | None,
    steps: int,
    symmetric: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    wide, start, length = _align(x, low, width, axis)
    below, above = wide < start, wide > start + length
    error = (_snap_tensor(wide, start, length, steps) - wide) / length
    slope = torch.where(below, start / (start + length) if symmetric else 0, error)
    slope = slope.masked_fill(above, 1)
    outside, gradient = below | above, gradient.to(wide.dtype)
    return (
        torch.empty_like(x).copy_(gradient.masked_fill(outside, 0)),
        gradient.masked_fill(~outside, 0).sum_to_size(start.shape).reshape(low.shape).to(low),
        (gradient * slope).sum_to_size(length.shape).reshape(width.shape).to(width),
    )


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:3])
    ctx.options = inputs[3:]


def _differentiate(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    return *_gradients(gradient, *ctx.saved_tensors, *ctx.options), None, None, None


fake_quantize.register_fake(lambda x, *_: torch.empty_like(x))
fake_quantize.register_autograd(_differentiate, setup_context=_save)
_gradients.register_fake(lambda _, *operands: tuple(map(torch.empty_like, operands[:3])))


# As loops


def _snap(x: Scalar, low: Scalar, width: Scalar, steps: int) -> Scalar:
    density = steps / width
    zero = (-low * density).math("roundeven")
    clamped = x.maximum(low).minimum(low + width)
    return ((clamped - low) * density - zero).math("roundeven") / density


def _sweep(
    b: Builder,
    data: list[Value],
    ends: list[Value],
    axis: int | None,
    body: Callable[..., Scalar],
    *,
    summed: bool,
) -> Value:
    """`body` for each element of `data`, or its sum over the elements that share their ends."""
    type = data[-1].type
    dtype = compute_type(type.dtype)
    loops, kept = range(type.rank), [] if axis is None else [axis]

    def compute(*elements: Scalar) -> list[Scalar]:
        *operands, previous = elements
        result = body(*(each.to(dtype) for each in operands))
        return [previous + result if summed else result.to(type.dtype)]

    inputs = [*((each, loops) for each in data), *((each, kept) for each in ends)]
    if not summed:
        return generic(b, type.rank, inputs, [(b.empty(type), loops)], compute)[0]
    zeros = fill(b, ends[0].type.with_dtype(dtype), 0)
    reduced = [loop for loop in loops if loop != axis]
    [total] = generic(b, type.rank, inputs, [(zeros, kept)], compute, reduced)
    return convert(b, total, ends[0].dtype)


@translates(torch.ops.amp.fake_quantize)
def translate_fake_quantize(
    b: Builder,
    out: TensorType,
    x: Value,
    low: Value,
    width: Value,
    axis: int | None,
    steps: int,
    symmetric: bool,
) -> Value:
    return _sweep(b, [x], [low, width], axis, functools.partial(_snap, steps=steps), summed=False)


@translates(torch.ops.amp.fake_quantize_backward)
def translate_fake_quantize_backward(
    b: Builder,
    out: list[TensorType],
    gradient: Value,
    x: Value,
    low: Value,
    width: Value,
    axis: int | None,
    steps: int,
    symmetric: bool,
) -> list[Callable[[], Value]]:
    def is_outside(x: Scalar, low: Scalar, width: Scalar) -> Scalar:
        return x.compare("<", low) | x.compare(">", low + width)

    def of_input(g: Scalar, *point: Scalar) -> Scalar:
        return is_outside(*point).select(g.like(0), g)

    def of_low(g: Scalar, *point: Scalar) -> Scalar:
        return is_outside(*point).select(g, 0)

    def of_width(g: Scalar, x: Scalar, low: Scalar, width: Scalar) -> Scalar:
        slope = (_snap(x, low, width, steps) - x) / width
        slope = x.compare("<", low).select(low / (low + width) if symmetric else x.like(0), slope)
        return g * x.compare(">", low + width).select(x.like(1), slope)

    sweep = functools.partial(_sweep, b, [gradient, x], [low, width], axis)
    return [
        lambda: sweep(of_input, summed=False),
        lambda: sweep(of_low, summed=True),
        lambda: sweep(of_width, summed=True),
    ]
