"""Ops that make a tensor from numbers."""

from typing import Any

import torch

from ..ir import Builder, Number, TensorType, Value
from ..linalg import fill, map_elements
from ..registry import aten, translates
from ..scalar import loop_index
from ..symbolic import Symbolic


@translates(aten.full, aten.full_like, aten.fill.Scalar)
def full(b: Builder, out: TensorType, shape: Any, number: Number) -> Value:
    return fill(b, out, number)


translates(aten.scalar_tensor)(fill)


@translates(
    aten.empty.memory_format, aten.empty_strided, aten.new_empty_strided, aten.empty_permuted
)
def empty(b: Builder, out: TensorType, *layout: Any) -> Value:
    # Zeros, so that a model which reads it cannot see what a buffer held before.
    return fill(b, out, 0)


def _is_float(number: Number) -> bool:
    return number.dtype.is_floating_point if isinstance(number, Symbolic) else type(number) is float


@translates(aten.arange.start_step)
def arange(b: Builder, out: TensorType, start: Number, end: Number, step: Number) -> Value:
    exact = torch.float64 if _is_float(start) or _is_float(step) else torch.int64
    return map_elements(b, out, [], lambda: loop_index(b, 0).to(exact) * step + start)
