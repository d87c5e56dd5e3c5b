"""Remainders and divisions that round. An integer division by zero makes the call fail."""

from ..registry import aten
from ..scalar import Scalar
from .elementwise import formula


@formula(aten.fmod.Tensor, aten.fmod.Scalar)
def truncated_remainder(x: Scalar, y: Scalar) -> Scalar:
    if x.dtype.is_floating_point:
        return x.apply("arith.remf", y)
    # The lowest integer divided by -1 overflows, though its remainder is 0.
    return x.apply("arith.remsi", y.compare("!=", -1).select(y, 1))


def _needs_flooring(rest: Scalar, divisor: Scalar) -> Scalar:
    return rest.compare("!=", 0) & (rest.compare("<", 0) ^ divisor.compare("<", 0))


@formula(aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor)
def remainder(x: Scalar, y: Scalar) -> Scalar:
    rest = truncated_remainder(x, y)
    return _needs_flooring(rest, y).select(rest + y, rest)


@formula(aten.floor_divide, aten.floor_divide.Scalar)
def floor_divide(x: Scalar, y: Scalar) -> Scalar:
    if not x.dtype.is_floating_point:
        return x.apply("arith.floordivsi", y)
    # The floor of x / y could be one too many, since that quotient is rounded.
    rest = truncated_remainder(x, y)
    quotient = ((x - rest) / y - _needs_flooring(rest, y)).math("roundeven")
    signed = quotient.compare("==", 0).select(quotient.math("copysign", x / y), quotient)
    return y.compare("==", 0).select(x / y, signed)


@formula(aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide(x: Scalar, y: Scalar, *, rounding_mode: str | None) -> Scalar:
    if rounding_mode == "floor":
        return floor_divide(x, y)
    if rounding_mode is None:
        return x / y
    return (x / y).math("trunc") if x.dtype.is_floating_point else x.apply("arith.divsi", y)
