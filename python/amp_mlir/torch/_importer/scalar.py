"""Arithmetic in the body of a loop, written with Python's operators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from .ir import Builder, Number, UnsupportedError, Value, element_type, join, literal
from .symbolic import Symbolic

_PREDICATES = {
    "==": ("oeq", "eq"),
    "!=": ("une", "ne"),
    "<": ("olt", "slt"),
    "<=": ("ole", "sle"),
    ">": ("ogt", "sgt"),
    ">=": ("oge", "sge"),
}


def compute_type(dtype: torch.dtype) -> torch.dtype:
    """The type in which to do arithmetic on elements of `dtype`.

    PyTorch computes narrow floats in f32. Unsigned types are widened, which lets all
    integer arithmetic be signed.
    """
    if dtype in (torch.bfloat16, torch.float16):
        return torch.float32
    return torch.int32 if dtype in (torch.bool, torch.uint8) else dtype


def constant(builder: Builder, number: Number, dtype: torch.dtype) -> Scalar:
    if isinstance(number, Symbolic):
        if number.dtype == torch.int64:
            return _from_index(builder, builder.index(number)).to(dtype)
        value = builder.expressions.value(number.expression, element_type(number.dtype))
        return Scalar(builder, value.name, number.dtype).to(dtype)
    if dtype == torch.uint8:
        return constant(builder, number, torch.int8).to(dtype)
    suffix = "" if dtype == torch.bool else f" : {element_type(dtype)}"
    name = builder.define(f"arith.constant {literal(number, dtype)}{suffix}")
    return Scalar(builder, name, dtype)


def loop_index(builder: Builder, dimension: int) -> Scalar:
    return _from_index(builder, builder.define(f"linalg.index {dimension} : index"))


def extract(builder: Builder, x: Value, indices: Sequence[Scalar | int]) -> Scalar:
    """An element of `x`. An `int` names the loop that gives the index.

    An index that is out of range, or negative, makes the call fail.
    """
    names = [
        builder.define(f"arith.index_cast {index.to(torch.int64)} : i64 to index")
        if isinstance(index, Scalar)
        else builder.define(f"linalg.index {index} : index")
        for index in indices
    ]
    return Scalar(builder, builder.define(f"tensor.extract {x}[{join(names)}] : {x.type}"), x.dtype)


def _from_index(builder: Builder, index: str) -> Scalar:
    return Scalar(builder, builder.define(f"arith.index_cast {index} : index to i64"), torch.int64)


@dataclass(frozen=True)
class Scalar:
    """An SSA value of element type. A number beside it takes its type."""

    builder: Builder
    name: str
    dtype: torch.dtype

    @property
    def type(self) -> str:
        return element_type(self.dtype)

    def __str__(self) -> str:
        return self.name

    def like(self, other: Scalar | Number) -> Scalar:
        """`other`, with the type of this value."""
        if isinstance(other, Scalar):
            return other.to(self.dtype)
        return constant(self.builder, other, self.dtype)

    def to(self, dtype: torch.dtype) -> Scalar:
        source = self.dtype
        if dtype == source:
            return self
        if source == torch.uint8:
            # `arith` takes only signless integers.
            signless = self._cast("builtin.unrealized_conversion_cast", torch.int8)
            return signless._cast("arith.extui", torch.int32).to(dtype)
        if dtype == torch.uint8:
            wide = self.to(torch.int32) if source.is_floating_point else self
            return wide.to(torch.int8)._cast("builtin.unrealized_conversion_cast", dtype)
        if dtype == torch.bool:
            return self.compare("!=", 0)
        if source == torch.bool:
            return self._cast("arith.uitofp" if dtype.is_floating_point else "arith.extui", dtype)
        if source.is_floating_point != dtype.is_floating_point:
            return self._cast("arith.sitofp" if dtype.is_floating_point else "arith.fptosi", dtype)
        if source.itemsize == dtype.itemsize:
            return self.to(torch.float32).to(dtype)
        widen, narrow = ("extf", "truncf") if dtype.is_floating_point else ("extsi", "trunci")
        return self._cast(f"arith.{widen if dtype.itemsize > source.itemsize else narrow}", dtype)

    def apply(self, op: str, *others: Scalar | Number) -> Scalar:
        """Emits an op whose operands and result all have this value's type."""
        operands = ", ".join([self.name, *(self.like(other).name for other in others)])
        return self._define(f"{op} {operands} : {self.type}", self.dtype)

    def math(self, function: str, *others: Scalar | Number) -> Scalar:
        if not self.dtype.is_floating_point:
            raise UnsupportedError("it is supported only on floating-point tensors")
        return self.apply(f"math.{function}", *others)

    def compare(self, relation: str, other: Scalar | Number) -> Scalar:
        on_floats, on_integers = _PREDICATES[relation]
        op = f"cmpf {on_floats}" if self.dtype.is_floating_point else f"cmpi {on_integers}"
        return self._define(f"arith.{op}, {self}, {self.like(other)} : {self.type}", torch.bool)

    def is_nan(self) -> Scalar:
        return self.compare("!=", self)

    def select(self, if_true: Scalar, if_false: Scalar | Number) -> Scalar:
        operands = f"{self}, {if_true}, {if_true.like(if_false)}"
        return self._define(f"arith.select {operands} : {if_true.type}", if_true.dtype)

    def maximum(self, other: Scalar | Number) -> Scalar:
        return self._arith("maximumf", "maxsi", other)

    def minimum(self, other: Scalar | Number) -> Scalar:
        return self._arith("minimumf", "minsi", other)

    def __add__(self, other: Scalar | Number) -> Scalar:
        return self._arith("addf", "addi", other)

    def __sub__(self, other: Scalar | Number) -> Scalar:
        return self._arith("subf", "subi", other)

    def __mul__(self, other: Scalar | Number) -> Scalar:
        return self._arith("mulf", "muli", other)

    def __truediv__(self, other: Scalar | Number) -> Scalar:
        return self.apply("arith.divf", other)

    def __rtruediv__(self, other: Number) -> Scalar:
        return self.like(other) / self

    def __neg__(self) -> Scalar:
        return self.apply("arith.negf") if self.dtype.is_floating_point else self.like(0) - self

    def __abs__(self) -> Scalar:
        return self.apply("math.absf" if self.dtype.is_floating_point else "math.absi")

    def __and__(self, other: Scalar) -> Scalar:
        return self.apply("arith.andi", other)

    def __or__(self, other: Scalar) -> Scalar:
        return self.apply("arith.ori", other)

    def __xor__(self, other: Scalar) -> Scalar:
        return self.apply("arith.xori", other)

    def __invert__(self) -> Scalar:
        return self.apply("arith.xori", -1)

    def _arith(self, on_floats: str, on_integers: str, other: Scalar | Number) -> Scalar:
        op = on_floats if self.dtype.is_floating_point else on_integers
        return self.apply(f"arith.{op}", other)

    def _cast(self, op: str, dtype: torch.dtype) -> Scalar:
        return self._define(f"{op} {self} : {self.type} to {element_type(dtype)}", dtype)

    def _define(self, text: str, dtype: torch.dtype) -> Scalar:
        return Scalar(self.builder, self.builder.define(text), dtype)
