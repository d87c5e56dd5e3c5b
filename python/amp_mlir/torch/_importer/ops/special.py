"""Elementwise functions beyond the common ones. Series are summed in f64."""

import functools
import math
import operator
from collections.abc import Sequence

import torch

from ..ir import Builder, Number, TensorType, Value
from ..linalg import map_elements, pointwise
from ..registry import aten, translates
from ..scalar import Scalar
from .elementwise import Formula, Operand, formula

formula(aten.atan2)(lambda y, x: y.math("atan2", x))
formula(aten.copysign.Tensor, aten.copysign.Scalar)(lambda x, y: x.math("copysign", y))
formula(aten.fmax)(lambda x, y: x.is_nan().select(y, y.is_nan().select(x, x.maximum(y))))
formula(aten.fmin)(lambda x, y: x.is_nan().select(y, y.is_nan().select(x, x.minimum(y))))
formula(aten.angle)(lambda x: x.is_nan().select(x, x.like(x.compare("<", 0)) * math.pi))


@translates(aten.signbit)
def sign_bit(b: Builder, out: TensorType, x: Value) -> Value:
    def body(element: Scalar) -> Scalar:
        wide = element.to(torch.float64)
        return wide.like(1).math("copysign", wide).compare("<", 0)

    return map_elements(b, out, [x], body)


@formula(aten.round.decimals)
def round_decimals(x: Scalar, *, decimals: int) -> Scalar:
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return (x / scale).math("roundeven") * scale
    return (x * scale).math("roundeven") / scale


@formula(aten.hypot)
def hypotenuse(x: Scalar, y: Scalar) -> Scalar:
    large, small = abs(x).maximum(abs(y)), abs(x).minimum(abs(y))
    ratio = large.compare("==", 0).select(large, small / large)
    is_infinite = abs(x).compare("==", math.inf) | abs(y).compare("==", math.inf)
    return (~is_infinite).select(large * (ratio * ratio + 1).math("sqrt"), math.inf)


def _shift(left: bool, b: Builder, out: TensorType, x: Operand, y: Operand) -> Value:
    def body(value: Scalar, count: Scalar) -> Scalar:
        # A count that is negative or too large shifts every bit out.
        top = value.dtype.itemsize * 8 - 1
        fits = count.compare(">=", 0) & count.compare("<=", top)
        shifted = value.apply("arith.shli" if left else "arith.shrsi", fits.select(count, top))
        return fits.select(shifted, 0) if left else shifted

    return pointwise(b, out, [x, y], body)


for _left, _op, _operator in (
    (True, aten.bitwise_left_shift, aten.__lshift__),
    (False, aten.bitwise_right_shift, aten.__rshift__),
):
    translates(
        _op.Tensor, _op.Tensor_Scalar, _op.Scalar_Tensor, _operator.Tensor, _operator.Scalar
    )(functools.partial(_shift, _left))


def _in_f64(body: Formula) -> Formula:
    return lambda x: body(x.to(torch.float64))


def _polynomial(x: Scalar, coefficients: Sequence[Number]) -> Scalar:
    """The coefficients start from the constant."""
    result = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = result * x + coefficient
    return result


# The Bernoulli numbers B(n) for even n, of which the series for large arguments are made.
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}
# The recurrences take a positive argument this far, to where those series are exact in f64.
_STEPS = 10


def _log_gamma(x: Scalar) -> Scalar:
    is_reflected = x.compare("<", 0)
    positive = is_reflected.select(-x + 1, x)
    is_small = positive.compare("<", _STEPS)
    z = is_small.select(positive + _STEPS, positive)
    rising = functools.reduce(operator.mul, (positive + step for step in range(_STEPS)))
    series = _polynomial(1 / (z * z), [b / (n * (n - 1)) for n, b in _BERNOULLI.items()]) / z
    stirling = (z - 0.5) * (z.math("log") - 1) + (math.log(2 * math.pi) - 1) / 2 + series
    direct = stirling - is_small.select(rising, 1).math("log")
    direct = (positive.compare("!=", 1) & positive.compare("!=", 2)).select(direct, 0)
    sine = abs(((x - x.math("roundeven")) * math.pi).math("sin"))
    result = is_reflected.select((math.pi / sine).math("log") - direct, direct)
    return abs(x).compare("!=", math.inf).select(result, math.inf)


def _digamma(x: Scalar) -> Scalar:
    is_reflected = x.compare("<", 0)
    positive = is_reflected.select(-x + 1, x)
    z = positive + _STEPS
    series = _polynomial(1 / (z * z), [0, *(b / n for n, b in _BERNOULLI.items())])
    steps = functools.reduce(
        operator.add, (1 / (positive + step) for step in range(1, _STEPS)), 1 / positive
    )
    direct = z.math("log") - 0.5 / z - series - steps
    fraction = x - x.math("roundeven")
    reflected = direct - math.pi / (fraction * math.pi).math("tan")
    return is_reflected.select(fraction.compare("!=", 0).select(reflected, math.nan), direct)


def _inverse_erf(x: Scalar) -> Scalar:
    """Winitzki's approximation, refined by Halley's method."""
    size = abs(x)
    log = (-size).math("log1p") + size.math("log1p")
    middle = log / 2 + 2 / (math.pi * 0.147)
    y = ((middle * middle - log / 0.147).math("sqrt") - middle).maximum(0).math("sqrt")
    for _ in range(3):
        error = size.compare("<", 0.5).select(y.math("erf") - size, -size + 1 - y.math("erfc"))
        step = error * (y * y).math("exp") * (math.sqrt(math.pi) / 2)
        y = y - step / (y * step + 1)
    return size.compare("!=", 1).select(y, math.inf).math("copysign", x)


formula(aten.lgamma)(_in_f64(_log_gamma))
formula(aten.digamma)(_in_f64(_digamma))
formula(aten.erfinv)(_in_f64(_inverse_erf))
