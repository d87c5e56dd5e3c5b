"""Rewrites the random ops of a traced graph as pure functions of a key."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils._python_dispatch import _disable_current_modes

from .ops.random import BITS
from .registry import aten

# A node or a number.
Operand = Any

# What a node keeps for error messages, locations and the partitioning of a joint graph.
_INHERITED = ("nn_module_stack", "stack_trace", "seq_nr", "partitioner_tag", "recompute")


class _Draw:
    """Emits the ops that replace one node. All of them have translations."""

    def __init__(self, node: Node, key: Node, streams: Iterator[int]) -> None:
        self._node, self._key, self._streams = node, key, streams
        example = node.meta["val"]
        self.example = example[0] if isinstance(example, tuple | list) else example
        self.wide = torch.float64 if self.example.dtype == torch.float64 else torch.float32
        self.sizes = self._find_sizes()

    def __call__(self, op: Any, *args: Any, **kwargs: Any) -> Node:
        node = self._node.graph.call_function(op, args, kwargs)
        node.meta = {name: self._node.meta[name] for name in _INHERITED if name in self._node.meta}
        examples: Any = map_arg(args, lambda each: each.meta["val"])
        node.meta["val"] = op(*examples, **kwargs)
        return node

    def _find_sizes(self) -> list[Operand]:
        shape = self.example.shape
        if all(isinstance(size, int) for size in shape):
            return list(shape)
        for given in self._node.args:
            if isinstance(given, list | tuple):
                return list(given)
        tensors = [x for x in self._node.all_input_nodes if torch.is_tensor(x.meta["val"])]
        like = tensors[0] if len(tensors) == 1 else self(aten.add.Tensor, *tensors[:2])
        return [
            size if isinstance(size, int) else self(aten.sym_size.int, like, axis)
            for axis, size in enumerate(shape)
        ]

    def to(self, x: Node, dtype: torch.dtype) -> Node:
        return x if x.meta["val"].dtype == dtype else self(aten._to_copy.default, x, dtype=dtype)

    def scale(self, x: Node, factor: Operand, offset: Operand = 0) -> Node:
        x = x if factor == 1 else self(aten.mul.Tensor, x, factor)
        return x if offset == 0 else self(aten.add.Tensor, x, offset)

    def bits(self) -> Node:
        return self(torch.ops.amp.random_bits.default, self._key, next(self._streams), self.sizes)

    def integers(self, count: int) -> Node:
        """Uniform int64 values of `count` bits."""
        total = None
        for start in range(0, count, BITS):
            part = self.to(self.bits(), torch.int64)
            part = self(aten.bitwise_and.Scalar, part, 2 ** min(count - start, BITS) - 1)
            total = self.scale(part, 2**start, total or 0)
        assert total
        return total

    def uniform(self, dtype: torch.dtype | None = None) -> Node:
        """In [0, 1), with no more bits than `dtype` holds, so that none rounds to 1."""
        count = 1 - round(math.log2(torch.finfo(dtype or self.wide).eps))
        whole = self.bits() if count == BITS else self.integers(count)
        return self.scale(self.to(whole, self.wide), 2.0**-count)

    def exponential(self) -> Node:
        """Finite and above 0, since users take its logarithm."""
        inside = self(aten.clamp.default, self.uniform(), torch.finfo(self.wide).eps / 4)
        return self(aten.neg.default, self(aten.log.default, inside))

    def normal(self) -> Node:
        """By the Box-Muller transform."""
        radius = self(aten.sqrt.default, self.scale(self.exponential(), 2))
        return self.scale(radius, self(aten.cos.default, self.scale(self.uniform(), 2 * math.pi)))

    def chance(self, probability: Operand) -> Node:
        if not isinstance(probability, Node):
            if not 0 <= probability <= 1:
                raise ValueError(f"a probability must be between 0 and 1, not {probability}")
            return self(aten.lt.Scalar, self.bits(), round(probability * 2**BITS))
        is_tensor = torch.is_tensor(probability.meta["val"])
        return self(aten.lt.Tensor if is_tensor else aten.lt.Scalar, self.uniform(), probability)

    def conform(self, x: Node, example: torch.Tensor) -> Node:
        """Gives `x` the type and the strides on which the views that follow rely."""
        x = self.to(x, example.dtype)
        order = list(example.dim_order())
        if order == list(x.meta["val"].dim_order()):
            return x
        layout = self(aten.empty_permuted.default, self.sizes, order, dtype=example.dtype)
        return self(aten.copy.default, layout, x)


def _dropout(draw: _Draw, x: Node, probability: float, train: bool | None) -> list[Node]:
    probability = 0 if train is False else probability
    kept = draw.chance(1 - probability)
    factors = (
        draw(aten.scalar_tensor.default, each, dtype=draw.wide)
        for each in (1 / (1 - probability) if probability < 1 else 0, 0)
    )
    # A product: in PyTorch, a NaN or an infinity that is dropped gives NaN.
    return [draw.scale(x, draw(aten.where.self, kept, *factors)), kept]


def _bernoulli(draw: _Draw, x: Node, p: Operand = 0.5) -> Node:
    return draw.chance(p)


def _uniform(draw: _Draw, x: Node, low: float = 0, high: float = 1) -> Node:
    return draw.scale(draw.uniform(draw.example.dtype), high - low, low)


def _normal(draw: _Draw, mean: Operand = 0, deviation: Operand = 1, size: Any = None) -> Node:
    return draw.scale(draw.normal(), deviation, mean)


def _integers(draw: _Draw, low: Operand, high: Operand) -> Node:
    if isinstance(low, Node) or isinstance(high, Node):
        bounds = (draw(aten.scalar_tensor.default, each, dtype=torch.int64) for each in (high, low))
        rest = draw(aten.remainder.Tensor, draw.integers(63), draw(aten.sub.Tensor, *bounds))
    else:
        rest = draw(aten.remainder.Scalar, draw.integers(63), high - low)
    return draw.scale(rest, 1, low)


def _randomized_relu(
    draw: _Draw, x: Node, noise: Node, low: float = 1 / 8, high: float = 1 / 3, train: bool = False
) -> list[Node]:
    if not train:
        return [draw(aten.leaky_relu.default, x, (low + high) / 2), noise]
    one = draw(aten.scalar_tensor.default, 1, dtype=draw.wide)
    slopes = draw(aten.where.self, draw(aten.le.Scalar, x, 0), _uniform(draw, x, low, high), one)
    return [draw.scale(x, slopes), slopes]


# Each takes the op's positional arguments.
_RULES: dict[Any, Callable[..., Node | list[Node]]] = {
    aten.native_dropout.default: _dropout,
    aten.bernoulli.default: lambda draw, p: draw.chance(p),
    aten.bernoulli.p: _bernoulli,
    aten.bernoulli.Tensor: _bernoulli,
    aten.rand.default: _uniform,
    aten.rand_like.default: _uniform,
    aten.uniform.default: _uniform,
    aten.randn.default: lambda draw, size: draw.normal(),
    aten.randn_like.default: lambda draw, x: draw.normal(),
    aten.normal_functional.default: lambda draw, x, *moments: _normal(draw, *moments),
    aten.normal.Tensor_Tensor: _normal,
    aten.normal.Tensor_float: _normal,
    aten.normal.float_Tensor: _normal,
    aten.normal.float_float: _normal,
    aten.exponential.default: lambda draw, x, rate=1: draw.scale(draw.exponential(), 1 / rate),
    aten.randint.default: lambda draw, high, size: _integers(draw, 0, high),
    aten.randint.low: lambda draw, low, high, size: _integers(draw, low, high),
    aten.randint_like.default: lambda draw, x, high: _integers(draw, 0, high),
    aten.randint_like.low_dtype: lambda draw, x, low, high: _integers(draw, low, high),
    aten.rrelu_with_noise_functional.default: _randomized_relu,
}


def seed_random_ops(module: GraphModule, key: Node) -> bool:
    """Makes each random op a function of `key`, its place in the graph and the element's index.

    `key` has two int64 values, a seed and a counter, and comes before the random ops. An op
    that has a generator of its own, or no rule here, is left for the importer to refuse.
    Returns whether anything was rewritten.
    """
    graph, streams = module.graph, itertools.count()
    nodes = [
        node
        for node in graph.nodes
        if node.target in _RULES
        and node.kwargs.get("generator") is None
        and not any(isinstance(each, torch.Generator) for each in node.args)
    ]
    if not nodes:
        return False
    with _disable_current_modes():
        fake_mode = detect_fake_mode([node.meta["val"] for node in nodes])
        if "val" not in key.meta:
            with fake_mode or contextlib.nullcontext():
                key.meta["val"] = torch.zeros(2, dtype=torch.int64)
        with fake_mode or contextlib.nullcontext(), torch.no_grad():
            for node in nodes:
                with graph.inserting_before(node):
                    _replace(node, _Draw(node, key, streams))
    module.recompile()
    return True


def _replace(node: Node, draw: _Draw) -> None:
    results = _RULES[node.target](draw, *node.args)
    if isinstance(results, Node):
        node.replace_all_uses_with(draw.conform(results, draw.example))
    else:
        for selection in list(node.users):
            index: Any = selection.args[1]
            selection.replace_all_uses_with(draw.conform(results[index], node.meta["val"][index]))
            node.graph.erase_node(selection)
    node.graph.erase_node(node)
