"""Emits the arithmetic of symbolic expressions, once for each."""

import functools
import struct
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import sympy

from .errors import UnsupportedError

_FOLDS = {
    "Add": ("addi", "addf"),
    "Mul": ("muli", "mulf"),
    "Min": ("minsi", "minimumf"),
    "Max": ("maxsi", "maximumf"),
}
_RELATIONS = {
    "Equality": ("eq", "oeq"),
    "Unequality": ("ne", "une"),
    "StrictLessThan": ("slt", "olt"),
    "LessThan": ("sle", "ole"),
    "StrictGreaterThan": ("sgt", "ogt"),
    "GreaterThan": ("sge", "oge"),
}
_ROUNDINGS = {
    "FloorToInt": "floor",
    "floor": "floor",
    "CeilToInt": "ceil",
    "ceiling": "ceil",
    "RoundToInt": "roundeven",
    "TruncToInt": "trunc",
}
_MATH_PREFIX = "OpaqueUnaryFn_"


class Emitted(NamedTuple):
    name: str
    type: str  # index, f64 or i1


class Expressions:
    """The SSA values of expressions. `define` emits an op and names its result."""

    def __init__(self, define: Callable[[str], str]) -> None:
        self._define = define
        self._sources: dict[Any, Callable[[], Emitted]] = {}
        self._values: dict[Any, Emitted] = {}
        self._ops: dict[str, str] = {}

    def bind(self, expression: Any, source: Callable[[], Emitted]) -> None:
        """Makes `source` emit the value of `expression`, if that is ever needed."""
        self._sources[expression] = source

    def assume(self, symbols: Iterable[Any]) -> None:
        """Pretends that `symbols` have values, for a trial whose IR is thrown away."""
        for symbol in symbols:
            type = "index" if symbol.is_integer else "f64"
            self.bind(symbol, functools.partial(Emitted, "%assumed", type))

    def can_compute(self, expression: Any) -> bool:
        if expression in self._sources:
            return True
        return not expression.is_Symbol and all(map(self.can_compute, expression.args))

    def value(self, expression: Any, type: str | None = None) -> Emitted:
        if expression not in self._values:
            source = self._sources.get(expression)
            self._values[expression] = source() if source else self._compute(expression)
        return self._convert(self._values[expression], type)

    def op(self, text: str, type: str) -> Emitted:
        if text not in self._ops:
            self._ops[text] = self._define(text)
        return Emitted(self._ops[text], type)

    def _apply(self, op: str, *operands: Emitted) -> Emitted:
        type = operands[-1].type
        return self.op(f"{op} {', '.join(each.name for each in operands)} : {type}", type)

    def _convert(self, value: Emitted, type: str | None) -> Emitted:
        if type is None or type == value.type:
            return value
        to_integer = {"index": "index_cast", "f64": "fptosi", "i1": "extui"}[value.type]
        from_integer = {"index": "index_cast", "f64": "sitofp", "i1": "trunci"}[type]
        integer = self.op(f"arith.{to_integer} {value.name} : {value.type} to i64", "i64")
        return self.op(f"arith.{from_integer} {integer.name} : i64 to {type}", type)

    def _promote(self, *expressions: Any) -> list[Emitted]:
        is_float = any(self.value(each).type == "f64" for each in expressions)
        return [self.value(each, "f64" if is_float else "index") for each in expressions]

    def _compute(self, expression: Any) -> Emitted:
        if expression.is_Symbol:
            raise UnsupportedError(f"no input gives the dynamic number {expression}")
        if expression.is_Integer:
            return self.op(f"arith.constant {expression} : index", "index")
        if expression.is_Number:
            bits = struct.pack(">d", float(expression)).hex().upper()
            return self.op(f"arith.constant 0x{bits} : f64", "f64")
        if expression in (sympy.true, sympy.false):
            return self.op(f"arith.constant {str(expression).lower()}", "i1")
        kind, arguments = type(expression).__name__, expression.args
        result = (
            self._arithmetic(kind, arguments)
            or self._on_floats(kind, arguments)
            or self._logic(kind, arguments)
        )
        if result is None:
            raise UnsupportedError(f"the dynamic number {expression} cannot be computed")
        return result

    def _arithmetic(self, kind: str, arguments: Any) -> Emitted | None:
        if kind in _FOLDS:
            operands = self._promote(*arguments)
            op = f"arith.{_FOLDS[kind][operands[0].type == 'f64']}"
            return functools.reduce(functools.partial(self._apply, op), operands)
        if kind in ("FloorDiv", "CleanDiv", "Mod", "PythonMod"):
            x, y = (self.value(each, "index") for each in arguments)
            quotient = self._apply("arith.floordivsi", x, y)
            if kind.endswith("Div"):
                return quotient
            return self._apply("arith.subi", x, self._apply("arith.muli", quotient, y))
        if kind in ("Pow", "PowByNatural") and arguments[1].is_Integer and arguments[1] > 0:
            return self._arithmetic("Mul", [arguments[0]] * int(arguments[1]))
        if kind == "PowByNatural":
            power = self._apply("math.powf", *(self.value(each, "f64") for each in arguments))
            return self._convert(self._apply("math.roundeven", power), "index")
        if kind == "Abs":
            return self._arithmetic("Max", [arguments[0], -arguments[0]])
        return self.value(arguments[0]) if kind == "Identity" else None

    def _on_floats(self, kind: str, arguments: Any) -> Emitted | None:
        def apply(op: str) -> Emitted:
            return self._apply(op, *(self.value(each, "f64") for each in arguments))

        if kind == "ToFloat":
            return self.value(arguments[0], "f64")
        if kind in ("FloatTrueDiv", "IntTrueDiv"):
            return apply("arith.divf")
        if kind in ("FloatPow", "Pow"):
            return apply("math.powf")
        if kind == "TruncToFloat":
            return apply("math.trunc")
        if kind in _ROUNDINGS:
            return self._convert(apply(f"math.{_ROUNDINGS[kind]}"), "index")
        if kind.startswith(_MATH_PREFIX):
            return apply(f"math.{kind.removeprefix(_MATH_PREFIX)}")
        return None

    def _logic(self, kind: str, arguments: Any) -> Emitted | None:
        if kind in _RELATIONS:
            x, y = self._promote(*arguments)
            on_integers, on_floats = _RELATIONS[kind]
            op = f"cmpf {on_floats}" if x.type == "f64" else f"cmpi {on_integers}"
            return self.op(f"arith.{op}, {x.name}, {y.name} : {x.type}", "i1")
        if kind in ("And", "Or"):
            combine = functools.partial(self._apply, f"arith.{kind.lower()}i")
            return functools.reduce(combine, map(self.value, arguments))
        if kind == "Not":
            return self._apply("arith.xori", self.value(arguments[0]), self.value(sympy.true))
        if kind == "Piecewise":
            *choices, result = self._promote(*(choice for choice, _ in arguments))
            for choice, (_, condition) in reversed(list(zip(choices, arguments, strict=False))):
                result = self._apply("arith.select", self.value(condition), choice, result)
            return result
        return None
