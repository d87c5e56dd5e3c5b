"""Numbers, such as sizes, that are known only when the function is called."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv, Max, Min, PythonMod

from .errors import UnsupportedError

TRACED_NUMBERS = (torch.SymInt, torch.SymFloat, torch.SymBool)


@dataclass(frozen=True)
class Symbolic:
    """An expression in PyTorch's symbols. It never equals a Python number.

    Integers have `+ - * // %`, which give an `int` if the symbols cancel. Asking for the
    value, as `range` does, or for an order that depends on it, raises `UnsupportedError`.
    """

    expression: Any
    # The value in the call that was traced, unless it depends on data.
    example: Any = field(default=None, compare=False)
    dtype: torch.dtype = torch.int64

    def __str__(self) -> str:
        return str(self.expression)

    def _refuse(self) -> NoReturn:
        raise UnsupportedError(f"it needs a fixed number where it has the dynamic {self}")

    def __index__(self) -> int:
        self._refuse()

    def __float__(self) -> float:
        self._refuse()

    def __bool__(self) -> bool:
        self._refuse()

    def __truediv__(self, other: object) -> float:
        self._refuse()

    __rtruediv__ = __pow__ = __rpow__ = __truediv__

    def __abs__(self) -> Size:
        return maximum(self, -self)

    def __add__(self, other: Size) -> Size:
        return _combine(operator.add, operator.add, self, other)

    def __sub__(self, other: Size) -> Size:
        return _combine(operator.sub, operator.sub, self, other)

    def __rsub__(self, other: Size) -> Size:
        return _combine(operator.sub, operator.sub, other, self)

    def __mul__(self, other: Size) -> Size:
        return _combine(operator.mul, operator.mul, self, other)

    def __floordiv__(self, other: Size) -> Size:
        return _combine(FloorDiv, operator.floordiv, self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _combine(FloorDiv, operator.floordiv, other, self)

    def __mod__(self, other: Size) -> Size:
        return _combine(PythonMod, operator.mod, self, other)

    def __rmod__(self, other: Size) -> Size:
        return _combine(PythonMod, operator.mod, other, self)

    def __neg__(self) -> Size:
        return 0 - self

    __radd__ = __add__
    __rmul__ = __mul__

    def __lt__(self, other: Size) -> bool:
        answer = expression_of(self - other).is_negative
        return self._refuse() if answer is None else bool(answer)

    def __gt__(self, other: Size) -> bool:
        return -self < -other

    def __le__(self, other: Size) -> bool:
        return not self > other

    def __ge__(self, other: Size) -> bool:
        return not self < other


Size = int | Symbolic


def expression_of(size: Size) -> Any:
    return size.expression if isinstance(size, Symbolic) else sympy.Integer(size)


def example_of(size: Size) -> Any:
    return size.example if isinstance(size, Symbolic) else size


def is_static(*sizes: object) -> bool:
    return not any(isinstance(size, Symbolic) for size in sizes)


@functools.lru_cache(maxsize=4096)
def _expanded(expression: Any) -> Any:
    return expression if expression.is_Atom else sympy.expand_mul(expression, deep=False)


def _integer(expression: Any, example: Any) -> Size:
    expression = _expanded(expression)
    return int(expression) if expression.is_Integer else Symbolic(expression, example)


def _combine(symbolic: Callable[..., Any], concrete: Callable[..., int], x: Size, y: Size) -> Size:
    for each in (x, y):
        if isinstance(each, float) or getattr(each, "dtype", torch.int64) != torch.int64:
            raise UnsupportedError("it computes with a dynamic number that is no integer")
    examples = example_of(x), example_of(y)
    try:
        example = None if None in examples else concrete(*examples)
    except ZeroDivisionError:
        example = None
    return _integer(symbolic(expression_of(x), expression_of(y)), example)


def count_elements(sizes: Iterable[Size]) -> Size:
    return functools.reduce(operator.mul, sizes, 1)


def minimum(x: Size, y: Size) -> Size:
    return min(x, y) if is_static(x, y) else _combine(Min, min, x, y)


def maximum(x: Size, y: Size) -> Size:
    return max(x, y) if is_static(x, y) else _combine(Max, max, x, y)


def wrap(index: Size, length: Size) -> Size:
    """`index`, which counts from the end if it is negative, as counted from the front."""
    sign = expression_of(index).is_negative
    if sign is not None:
        return index + length if sign else index
    return index + length * minimum(maximum(-index, 0), 1)


def from_traced(number: Any) -> Any:
    """A `SymInt`, `SymFloat` or `SymBool` as a `Symbolic` or a number. Others stay."""
    if not isinstance(number, TRACED_NUMBERS):
        return number
    expression, example = number.node.expr, number.node.hint
    if isinstance(number, torch.SymInt):
        return _integer(expression, example)
    if isinstance(number, torch.SymFloat):
        fixed = expression.is_Number
        return float(expression) if fixed else Symbolic(expression, example, torch.float64)
    fixed = expression in (sympy.true, sympy.false)
    return bool(expression) if fixed else Symbolic(expression, example, torch.bool)
