"""Types, values, and a builder that emits one MLIR function as text."""

import functools
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from .errors import UnsupportedError as UnsupportedError
from .expressions import Expressions
from .symbolic import Size as Size
from .symbolic import Symbolic, expression_of, from_traced

Number = bool | int | float | Symbolic
Shape = tuple[Size, ...]

_ELEMENT_TYPES = {
    torch.float64: "f64",
    torch.float32: "f32",
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.int64: "i64",
    torch.int32: "i32",
    torch.int16: "i16",
    torch.int8: "i8",
    torch.uint8: "ui8",
    torch.bool: "i1",
}

# A blob starts with its alignment, as a little-endian 32-bit number. Bytecode loads
# only from a buffer with that alignment, so ask for no more than any element needs.
_BLOB_HEADER = (8).to_bytes(4, "little").hex()


def element_type(dtype: torch.dtype) -> str:
    if dtype not in _ELEMENT_TYPES:
        raise UnsupportedError(f"tensors of {dtype} are not supported")
    return _ELEMENT_TYPES[dtype]


@dataclass(frozen=True)
class TensorType:
    shape: Shape
    dtype: torch.dtype

    @staticmethod
    def of(tensor: torch.Tensor) -> "TensorType":
        if tensor.layout != torch.strided:
            raise UnsupportedError(f"tensors with the layout {tensor.layout} are not supported")
        element_type(tensor.dtype)
        return TensorType(tuple(map(from_traced, tensor.shape)), tensor.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def with_shape(self, shape: Iterable[Size]) -> "TensorType":
        return TensorType(tuple(shape), self.dtype)

    def with_dtype(self, dtype: torch.dtype) -> "TensorType":
        return TensorType(self.shape, dtype)

    def __str__(self) -> str:
        return self._text

    @functools.cached_property
    def _text(self) -> str:
        sizes = ["?" if isinstance(size, Symbolic) else str(size) for size in self.shape]
        return f"tensor<{'x'.join([*sizes, element_type(self.dtype)])}>"


@dataclass(frozen=True)
class Value:
    """An SSA value of tensor type. It prints as its name."""

    name: str
    type: TensorType

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def dtype(self) -> torch.dtype:
        return self.type.dtype

    @property
    def rank(self) -> int:
        return self.type.rank

    def __str__(self) -> str:
        return self.name


def join(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def typed(*values: Value) -> str:
    """An operand list with its types: `%a, %b : A, B`."""
    return f"{join(values)} : {join(value.type for value in values)}"


def _braced(attributes: str, before: str = " ") -> str:
    return f"{before}{{{attributes}}}" if attributes else ""


def quote(text: str) -> str:
    """A string literal. Whatever `text` holds, it cannot end the literal."""
    escaped = re.sub(
        rb'[^ -~]|["\\]',
        lambda match: b"\\%02X" % match[0][0],
        text.encode(errors="backslashreplace"),
    )
    return f'"{escaped.decode()}"'


def literal(number: Number, dtype: torch.dtype) -> str:
    """`number`, converted to `dtype` as PyTorch would, without its type."""
    if dtype == torch.bool:
        return "true" if number else "false"
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return str((int(number) - limits.min) % 2**limits.bits + limits.min)
    # As text, a key tells the zeros apart.
    return _float_literal(float(number).hex(), dtype)


@functools.lru_cache(maxsize=1024)
def _float_literal(number: str, dtype: torch.dtype) -> str:
    rounded = torch.tensor(float.fromhex(number), dtype=torch.float64, device="cpu").to(dtype)
    if math.isfinite(rounded.item()):
        return f"{rounded.item():.{16 if dtype == torch.float64 else 8}e}"
    return f"0x{bytes(raw_bytes(rounded))[::-1].hex().upper()}"


def raw_bytes(tensor: torch.Tensor) -> memoryview:
    dense = tensor.detach().cpu().resolve_neg().contiguous()
    # A dimension of size 1 counts as contiguous with any stride, which `view` refuses.
    return dense.as_strided([dense.numel()], [1]).view(torch.uint8).numpy().data


class Builder:
    """Builds a function, op by op. Each op gets the location that is current.

    Dynamic sizes are computed once each, at the top of the function.
    """

    def __init__(self) -> None:
        self._location = "loc(unknown)"
        self._numbers = itertools.count()
        self._depth = 1
        self._arguments: list[str] = []
        self._results: list[str] = []
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self.expressions = Expressions(self._define_in_prologue)
        self._blobs: dict[str, torch.Tensor] = {}

    def locate(self, name: str) -> None:
        self._location = f"loc({quote(name)})"

    def new_name(self) -> str:
        return f"%v{next(self._numbers)}"

    def argument(self, type: TensorType, attributes: str = "") -> Value:
        value = Value(f"%arg{len(self._arguments)}", type)
        self._arguments.append(f"{value}: {type}{_braced(attributes)} {self._location}")
        return value

    def index(self, size: Size) -> str:
        """The name of an `index` value that holds `size`."""
        return self.expressions.value(expression_of(size), "index").name

    def sizes(self, sizes: Iterable[Size]) -> str:
        """A list of static and dynamic sizes, as slices and pads take it: `[2, %v0]`."""
        return f"[{join(self.index(s) if isinstance(s, Symbolic) else s for s in sizes)}]"

    def require(self, condition: Any, message: str) -> None:
        """Makes a call fail unless `condition`, a SymPy relation, holds."""
        holds = self.expressions.value(condition).name
        self._prologue.append(f"  cf.assert {holds}, {quote(message)} {self._location}")

    def extend_prologue(self) -> None:
        """Lets the sizes that are computed from now on use what has been emitted so far."""
        self._prologue += self._lines
        self._lines = []

    def _define_in_prologue(self, text: str) -> str:
        name = self.new_name()
        self._prologue.append(f"  {name} = {text} {self._location}")
        return name

    def statement(self, text: str) -> None:
        """Emits an op that has no result."""
        self._write(f"{text} {self._location}")

    def define(self, text: str) -> str:
        """Emits an op that has one result, and returns that result's name."""
        name = self.new_name()
        self.statement(f"{name} = {text}")
        return name

    def tensor(self, text: str, type: TensorType) -> Value:
        """Emits an op whose syntax is `text` and then the type of its result."""
        return Value(self.define(f"{text} {type}"), type)

    @contextmanager
    def region(self, before: str, arguments: Sequence[str], after: str) -> Iterator[None]:
        """Emits an op around a block, which receives what is emitted meanwhile."""
        self._write(f"{before} {{")
        self._write(f"^bb0({join(arguments)}):")
        self._depth += 1
        yield
        self._depth -= 1
        self.statement(f"}} {after}")

    def empty(self, type: TensorType) -> Value:
        sizes = join(self.index(size) for size in type.shape if isinstance(size, Symbolic))
        return self.tensor(f"tensor.empty({sizes}) :", type)

    def retype(self, x: Value, type: TensorType) -> Value:
        """`x` with another spelling of its shape, which has the same value at run time."""
        if str(x.type) == str(type):
            return Value(x.name, type)
        return self.tensor(f"tensor.cast {x} : {x.type} to", type)

    def constant(self, tensor: torch.Tensor, name: str) -> Value:
        type = TensorType.of(tensor)
        if tensor.is_meta:
            raise UnsupportedError("it is on the meta device, so it has no data")
        if tensor.numel() == 0:
            return self.empty(type)
        if tensor.dtype == torch.bool:
            # MLIR does not fix the layout of a blob of i1.
            return self.tensor(f"arith.constant dense<{json.dumps(tensor.tolist())}> :", type)
        key = f"w{len(self._blobs)}_{re.sub(r'[^A-Za-z0-9_.]', '_', name)}"
        self._blobs[key] = tensor
        return self.tensor(f"arith.constant dense_resource<{key}> :", type)

    def finish(self, results: Sequence[Value], attributes: Sequence[str] = ()) -> None:
        pairs = zip(results, attributes or [""] * len(results), strict=True)
        self._results = [f"{value.type}{_braced(text)}" for value, text in pairs]
        self.statement(f"return {typed(*results)}" if results else "return")

    def serialize(self, name: str = "main", attributes: str = "") -> Iterator[bytes]:
        """The module's text, in pieces, so that only one weight is in hex at a time."""
        signature = f"@{name}({join(self._arguments)}) -> ({join(self._results)})"
        header = f"func.func {signature}{_braced(attributes, ' attributes ')} {{"
        yield "\n".join([header, *self._prologue, *self._lines, "}\n"]).encode()
        if not self._blobs:
            return
        yield b"\n{-#\n  dialect_resources: {\n    builtin: {"
        for index, (key, tensor) in enumerate(self._blobs.items()):
            data = raw_bytes(tensor).hex()
            yield f'{"," if index else ""}\n      {key}: "0x{_BLOB_HEADER}{data}"'.encode()
        yield b"\n    }\n  }\n#-}\n"

    def _write(self, line: str) -> None:
        self._lines.append("  " * self._depth + line)
