"""Ops between tensors and Python numbers, and assertions."""

import operator
from typing import Any

import sympy
import torch

from ..arguments import read_number
from ..ir import Builder, Number, TensorType, Value, quote
from ..linalg import convert, pointwise
from ..registry import aten, translates
from ..scalar import extract
from ..symbolic import Symbolic
from .movement import reshape


@translates(aten._local_scalar_dense, aten.item)
def item(b: Builder, out: Number, x: Value) -> None:
    """Gives its value to the symbol that PyTorch has made for the result."""
    if not isinstance(out, Symbolic) or b.expressions.can_compute(out.expression):
        return
    element = convert(b, reshape(b, x, ()), out.dtype)
    b.extend_prologue()
    b.expressions.bind(out.expression, lambda: read_number(b, element))


@translates(aten._assert_scalar)
def assert_scalar(b: Builder, out: None, condition: Number, message: str) -> None:
    if isinstance(condition, Symbolic):
        b.require(condition.expression, message)
    elif not condition:
        b.require(sympy.false, message)


@translates(aten._assert_async, aten._assert_async.msg)
def assert_tensor(b: Builder, out: None, x: Value, message: str = "an assertion failed") -> None:
    holds = extract(b, reshape(b, x, ()), []).to(torch.bool)
    b.statement(f"cf.assert {holds}, {quote(message)}")


@translates(aten._assert_tensor_metadata, aten.sym_constrain_range_for_size)
def checked_while_tracing(b: Builder, out: None, *args: Any, **kwargs: Any) -> None:
    return None


# `torch.compile` turns arithmetic on dynamic floats into these, after decompositions have run.


@translates(torch.ops.prims.convert_element_type)
def convert_element_type(b: Builder, out: TensorType, x: Value, dtype: torch.dtype) -> Value:
    return convert(b, x, out.dtype)


@translates(aten.true_divide.Tensor)
def true_divide(b: Builder, out: TensorType, x: Value | Number, y: Value | Number) -> Value:
    return pointwise(b, out, [x, y], operator.truediv)
