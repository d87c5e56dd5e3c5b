"""Elementwise ops. Each becomes one `linalg.generic`."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch

from ..ir import Builder, Number, TensorType, UnsupportedError, Value
from ..linalg import as_scalar, convert, map_elements, pointwise
from ..registry import aten, translates
from ..scalar import Scalar, compute_type
from ..symbolic import Symbolic

Operand = Value | Number
Formula = Callable[..., Scalar]


def formula(*ops: Any) -> Callable[[Formula], Formula]:
    """Registers a function of elements. Keyword-only arguments reach it unchanged."""

    def register(body: Formula) -> Formula:
        @translates(*ops)
        def translate(b: Builder, out: TensorType, *operands: Operand, **options: Any) -> Value:
            return pointwise(b, out, operands, functools.partial(body, **options))

        return body

    return register


# Arithmetic


@formula(aten.add.Tensor)
def add(x: Scalar, y: Scalar, *, alpha: Number) -> Scalar:
    return x + (y if alpha == 1 else y * alpha)


@formula(aten.sub.Tensor)
def subtract(x: Scalar, y: Scalar, *, alpha: Number) -> Scalar:
    return x - (y if alpha == 1 else y * alpha)


formula(aten.add.Scalar)(lambda x, y, alpha: x + y * alpha)
formula(aten.sub.Scalar)(lambda x, y, alpha: x - y * alpha)
formula(aten.mul.Tensor, aten.mul.Scalar)(operator.mul)
formula(aten.div.Tensor, aten.div.Scalar)(operator.truediv)
formula(aten.neg)(operator.neg)
formula(aten.abs)(abs)
formula(aten.reciprocal)(lambda x: 1 / x)
formula(aten.maximum)(Scalar.maximum)
formula(aten.minimum)(Scalar.minimum)
formula(aten.sign)(lambda x: x.like(x.compare(">", 0)) - x.compare("<", 0))


def _math_function(name: str, x: Scalar) -> Scalar:
    return x.math(name)


def _rounding(name: str, x: Scalar) -> Scalar:
    return x.math(name) if x.dtype.is_floating_point else x


for _name in (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh"),
    *("atanh", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc"),
    *("sqrt", "rsqrt"),
):
    formula(getattr(aten, _name))(functools.partial(_math_function, _name))
for _name in ("ceil", "floor", "trunc"):
    formula(getattr(aten, _name))(functools.partial(_rounding, _name))
formula(aten.round)(functools.partial(_rounding, "roundeven"))


@formula(aten.pow.Tensor_Tensor, aten.pow.Scalar)
def raise_to(base: Scalar, exponent: Scalar) -> Scalar:
    if base.dtype.is_floating_point:
        return base.math("powf", exponent)
    # 0 to a negative power is 0, as 2 is, and must not divide.
    divides = base.compare("==", 0) & exponent.compare("<", 0)
    return divides.select(base.like(2), base).apply("math.ipowi", exponent)


@translates(aten.pow.Tensor_Scalar)
def power(b: Builder, out: TensorType, x: Value, exponent: Number) -> Value:
    def body(base: Scalar) -> Scalar:
        # PyTorch, too, treats these exponents apart.
        if exponent in (1, 2, 3):
            return functools.reduce(operator.mul, [base] * int(exponent))
        if exponent in (0.5, -0.5):
            return base.math("sqrt" if exponent == 0.5 else "rsqrt")
        return raise_to(base, base.like(exponent))

    return pointwise(b, out, [x], body)


@translates(aten.clamp, aten.clamp.Tensor, aten.hardtanh)
def clamp(
    b: Builder, out: TensorType, x: Value, low: Operand | None, high: Operand | None
) -> Value:
    if low is not None and high is not None:
        return pointwise(b, out, [x, low, high], lambda x, low, high: x.maximum(low).minimum(high))
    if low is not None:
        return pointwise(b, out, [x, low], Scalar.maximum)
    if high is not None:
        return pointwise(b, out, [x, high], Scalar.minimum)
    raise UnsupportedError("it has no bound")


@translates(aten._to_copy)
def to_copy(b: Builder, out: TensorType, x: Value) -> Value:
    return convert(b, x, out.dtype)


# Activations

formula(aten.relu)(lambda x: x.maximum(0))
formula(aten.leaky_relu)(lambda x, slope: x.compare(">", 0).select(x, x * slope))
formula(aten.silu)(lambda x: x * sigmoid(x))
formula(aten.hardswish)(lambda x: x * hardsigmoid(x))


@formula(aten.sigmoid)
def sigmoid(x: Scalar) -> Scalar:
    return 1 / ((-x).math("exp") + 1)


@formula(aten.hardsigmoid)
def hardsigmoid(x: Scalar) -> Scalar:
    return (x + 3).maximum(0).minimum(6) / 6


@formula(aten.elu)
def elu(x: Scalar, alpha: Scalar, scale: Scalar, input_scale: Scalar) -> Scalar:
    return x.compare(">", 0).select(x, (x * input_scale).math("expm1") * alpha) * scale


@formula(aten.gelu)
def gelu(x: Scalar, *, approximate: str) -> Scalar:
    if approximate == "tanh":
        curve = ((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)).math("tanh")
    else:
        curve = (x * math.sqrt(0.5)).math("erf")
    return x * 0.5 * (curve + 1)


# Comparisons and logic


def _compare(relation: str, b: Builder, out: TensorType, x: Value, y: Operand) -> Value:
    def example(tensor: Operand) -> Any:
        if isinstance(tensor, Symbolic):
            return {torch.bool: True, torch.int64: 1}.get(tensor.dtype, 1.0)
        if not isinstance(tensor, Value):
            return tensor
        return torch.empty([1] * tensor.rank, dtype=tensor.dtype, device="meta")

    common = torch.result_type(example(x), example(y))

    def body(*elements: Scalar | Number) -> Scalar:
        left, right = (as_scalar(b, each, common).to(compute_type(common)) for each in elements)
        return left.compare(relation, right)

    return map_elements(b, out, [x, y], body)


def _logical(body: Formula, b: Builder, out: TensorType, *operands: Value) -> Value:
    return map_elements(b, out, operands, lambda *xs: body(*(x.to(torch.bool) for x in xs)))


def _bitwise(body: Formula, b: Builder, out: TensorType, *operands: Operand) -> Value:
    dtype = torch.int8 if out.dtype == torch.uint8 else out.dtype
    return map_elements(b, out, operands, lambda *xs: body(*(as_scalar(b, x, dtype) for x in xs)))


for _op, _relation in (
    (aten.eq, "=="),
    (aten.ne, "!="),
    (aten.lt, "<"),
    (aten.le, "<="),
    (aten.gt, ">"),
    (aten.ge, ">="),
):
    translates(_op.Tensor, _op.Scalar)(functools.partial(_compare, _relation))

for _name, _body in (("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)):
    _op = getattr(aten, f"bitwise_{_name}")
    translates(_op.Tensor, _op.Scalar, _op.Scalar_Tensor)(functools.partial(_bitwise, _body))
    translates(getattr(aten, f"logical_{_name}"))(functools.partial(_logical, _body))
translates(aten.bitwise_not)(functools.partial(_bitwise, operator.invert))
translates(aten.logical_not)(functools.partial(_logical, operator.invert))


@translates(aten.isnan)
def is_nan(b: Builder, out: TensorType, x: Value) -> Value:
    return _compare("!=", b, out, x, x)


@translates(aten.isinf)
def is_infinite(b: Builder, out: TensorType, x: Value) -> Value:
    return map_elements(b, out, [x], lambda x: abs(x.to(torch.float64)).compare("==", math.inf))


@translates(aten.where.self)
def where(b: Builder, out: TensorType, condition: Value, x: Value, y: Value) -> Value:
    return map_elements(
        b, out, [condition, x, y], lambda c, x, y: c.to(torch.bool).select(x.to(out.dtype), y)
    )
