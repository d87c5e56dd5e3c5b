"""Ops that make a tensor from numbers."""

from typing import Any

import torch

from ..ir import Builder, Number, TensorType, Value
from ..linalg import fill, map_elements
from ..registry import aten, translates
from ..scalar import loop_index


@translates(aten.full, aten.full_like, aten.fill.Scalar)
def full(b: Builder, out: TensorType, shape: Any, number: Number) -> Value:
    return fill(b, out, number)


translates(aten.scalar_tensor)(fill)


@translates(aten.empty.memory_format, aten.empty_strided, aten.empty_permuted)
def empty(b: Builder, out: TensorType, *layout: Any) -> Value:
    # Zeros, so that a model which reads it cannot see what a buffer held before.
    return fill(b, out, 0)


@translates(aten.arange.start_step)
def arange(b: Builder, out: TensorType, start: Number, end: Number, step: Number) -> Value:
    exact = torch.int64 if isinstance(start, int) and isinstance(step, int) else torch.float64
    return map_elements(b, out, [], lambda: loop_index(b, 0).to(exact) * step + start)
