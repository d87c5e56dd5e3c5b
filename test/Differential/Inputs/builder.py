"""Writes one function's IR: its values, sizes, arguments and regions."""

import math
import random
import re
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

# Sizes around the vector widths, with small ones more often.
SIZES = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 15, 16, 16, 17, 24, 31, 32, 33, 48, 63, 65]


class Unfit(Exception):
    """A step does not apply to its operand, or would be too slow as plain loops."""


class Dynamic(int):
    """A size that the IR writes as `?`. `name` holds it at run time."""

    name: str


def is_static(shape):
    return not any(isinstance(size, Dynamic) for size in shape)


def is_unit(size):
    return size == 1 and is_static([size])


def tensor_type(shape, element="f32"):
    sizes = "".join(f"{size}x" if is_static([size]) else "?x" for size in shape)
    return f"tensor<{sizes}{element}>"


def listed(sizes):
    return "[" + ", ".join(getattr(size, "name", str(size)) for size in sizes) + "]"


def typed(*values):
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


class Arithmetic:
    """Operators make a `Formula`, which `spellings.compute` turns into ops."""

    def __add__(self, other):
        return Formula("add", self, other)

    def __sub__(self, other):
        return Formula("sub", self, other)

    def __mul__(self, other):
        return Formula("mul", self, other)

    def __truediv__(self, other):
        return Formula("div", self, other)


class Formula(Arithmetic):
    def __init__(self, op, *operands):
        self.op, self.operands = op, operands


@dataclass(frozen=True)
class Value(Arithmetic):
    name: str
    shape: tuple
    element: str = "f32"

    @property
    def type(self):
        return tensor_type(self.shape, self.element)

    @property
    def rank(self):
        return len(self.shape)


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.name = f"seed{seed}"
        self.arguments = []  # Each is a value, its attributes and its array.
        self.head = []  # Scalars and sizes, which every region can see.
        self.lines = []
        self.callees = []
        self.values = []  # The results of steps, which later ones may share.
        self.types = {}
        self.theme = self.style = self.layout = None
        self.keeps_shape = False
        self.depth = 0
        self.max_work = 100_000

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def size(self, old=None):
        if old is not None and (self.keeps_shape or self.chance(0.3)) and is_static([old]):
            return old
        return self.pick(*SIZES) * (self.pick(1, 2, 4) if self.max_work > 1e6 else 1)

    def require(self, condition):
        if not condition:
            raise Unfit

    def charge(self, *sizes):
        self.require(0 < math.prod(sizes) <= self.max_work)

    def fresh(self, type_):
        name = f"%v{len(self.types)}"
        self.types[name] = type_
        return name

    def scalar(self, text, type_):
        self.head.append(f"{(name := self.fresh(type_))} = {text}")
        return name

    def number(self, number, type_="f32"):
        return self.scalar(f"arith.constant {literal(number, type_)} : {type_}", type_)

    def dynamic(self, size, text):
        size = Dynamic(size)
        size.name = self.scalar(text, "index")
        return size

    def derive(self, formula, *sizes):
        """The size that `formula`, in Python with a `{}` for each size, comes to."""
        self.require((result := eval(formula.format(*map(int, sizes)))) > 0)
        if is_static(sizes):
            return result
        symbols = [size for size in sizes if not is_static([size])]
        names = (f"s{index}" for index in range(len(sizes)))
        body = formula.format(*(size if is_static([size]) else next(names) for size in sizes))
        header = ", ".join(f"s{index}" for index in range(len(symbols)))
        map_ = f"affine_map<()[{header}] -> ({body.replace('//', ' floordiv ')})>"
        return self.dynamic(result, f"affine.apply {map_}(){listed(symbols)}")

    def op(self, text, shape, element="f32"):
        """Adds an op, in whose text `$T` stands for the result's type."""
        self.charge(*shape, 8)
        type_ = tensor_type(shape, element)
        value = Value(self.fresh(type_), tuple(shape), element)
        self.lines.append(f"{value.name} = {text.replace('$T', type_)}")
        return value

    def argument(self, array, shape, element="f32", attributes=""):
        value = Value(self.fresh(tensor_type(shape, element)), tuple(shape), element)
        self.arguments.append((value, attributes, array))
        return value

    def constant(self, array, element="f32"):
        data = f'dense<"0x{array.tobytes().hex()}">'
        if self.style == "tosa":
            text = f'"tosa.const"() {{values = {data} : $T}} : () -> $T'
            return self.op(text, array.shape, element)
        return self.op(f"arith.constant {data} : $T", array.shape, element)

    def uniform(self, shape, low=-1.0, high=1.0):
        self.charge(*shape, 8)
        return np.array(self.numbers.uniform(low, high, tuple(map(int, shape))), np.float32)

    def weights(self, shape, low=-1.0, high=1.0):
        array = self.uniform(shape, low, high)
        if not is_static(shape) or self.chance(0.1):
            return self.argument(array, shape)
        if self.chance(0.3):
            return self.argument(array, shape, attributes=" {amp.frozen}")
        return self.constant(array)

    def operand(self, shape):
        """An earlier value of this shape if there is one, mostly."""
        wanted = tuple(shape), tensor_type(shape)
        earlier = [value for value in self.values if (value.shape, value.type) == wanted]
        if earlier and self.chance(0.8):
            return self.pick(*earlier)
        return self.argument(self.uniform(shape), shape)

    def empty(self, shape, element="f32"):
        sizes = ", ".join(size.name for size in shape if not is_static([size]))
        return self.op(f"tensor.empty({sizes}) : $T", shape, element)

    def fill(self, number, shape):
        if is_static(shape) and self.chance(0.3):
            return self.op(f"arith.constant dense<{literal(number)}> : $T", shape)
        out = typed(self.empty(shape))
        return self.op(f"linalg.fill ins({self.number(number)} : f32) outs({out}) -> $T", shape)

    def attempt(self, step, value):
        """Runs a step, or undoes it and returns None if it does not fit."""
        parts = self.arguments, self.head, self.lines, self.callees, self.values
        lengths = list(map(len, parts))
        try:
            result = step(self, value)
            kept = (result.shape, result.type) == (value.shape, value.type)
            self.require(kept or not self.keeps_shape)
        except Unfit:
            for part, length in zip(parts, lengths, strict=True):
                del part[length:]
            return None
        return result

    @contextmanager
    def region(self, keeps_shape):
        """Collects the ops that are added meanwhile in a list of their own."""
        outer = self.lines, self.values, self.keeps_shape, self.depth
        self.lines, self.values, self.keeps_shape = [], list(self.values), keeps_shape
        self.depth += 1
        try:
            yield self.lines
        finally:
            self.lines, self.values, self.keeps_shape, self.depth = outer

    def outline(self, lines, result):
        """Makes a region's ops a private function of all that they read, and calls it."""
        body = "\n".join([*lines, f"return {typed(result)}"])
        inner = set(re.findall(r"%v\d+(?= =|, %v\d+ = scf)", body))
        names = [name for name in dict.fromkeys(re.findall(r"%v\d+", body)) if name not in inner]
        constants = [s for s in self.head if s.split()[0] in names and "arith.constant" in s]
        names = [name for name in names if not any(s.split()[0] == name for s in constants)]
        callee = f"@{self.name}_callee{len(self.callees)}"
        header = ", ".join(f"{name}: {self.types[name]}" for name in names)
        start = f"func.func private {callee}({header}) -> {result.type} {{"
        self.callees.append("\n".join([start, *constants, body, "}"]))
        types = ", ".join(self.types[name] for name in names)
        return self.op(f"func.call {callee}({', '.join(names)}) : ({types}) -> $T", result.shape)

    def finish(self, results):
        header = ", ".join(f"{v.name}: {v.type}{marks}" for v, marks, _ in self.arguments)
        start = f"func.func @{self.name}({header}) -> ({', '.join(v.type for v in results)}) {{"
        end = f"return {typed(*results)}\n}}\n"
        return "\n".join([*self.callees, start, *self.head, *self.lines, end])


def literal(number, type_="f32"):
    if type_ != "f32":
        return str(number)
    if math.isinf(number):
        return f"0x{np.float32(number).view(np.uint32):08X}"
    return f"{number:.8e}"
