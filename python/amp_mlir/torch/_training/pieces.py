"""Graphs whose inputs and outputs have names, by which they are chained."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx

# A role, and a name or a number: ("model", "fc.weight"), ("exp_avg", "fc.weight"), ("batch", 0).
Slot = tuple[str, str | int]
Tensors = dict[Slot, torch.Tensor]

LOSS: Slot = "loss", ""
NORM: Slot = "norm", ""
# The seed and counter that are state, and those that one batch on one rank draws from.
RANDOM: Slot = "random", ""
KEY: Slot = "key", ""
WINDOW_LOSS: Slot = "window_loss", ""


@dataclass(frozen=True)
class Piece:
    """A functional graph. An output in the slot of an input is that input's new value."""

    module: GraphModule
    inputs: list[Slot]
    outputs: list[Slot]


def trace_piece(function: Callable[[Tensors], Tensors], examples: Mapping[Slot, Any]) -> Piece:
    """Traces a pure function, which must use only ops that have translations."""
    outputs: list[Slot] = []

    def flat(*tensors: torch.Tensor) -> list[torch.Tensor]:
        results = function(dict(zip(examples, tensors, strict=True)))
        outputs.extend(results)
        return list(results.values())

    types = [
        (each.shape, each.dtype) if torch.is_tensor(each) else ((), torch.float32)
        for each in examples.values()
    ]
    with FakeTensorMode():
        fakes = [torch.empty(shape, dtype=dtype, device="cpu") for shape, dtype in types]
        module = make_fx(flat, _disable_torch_fn_metadata_mode=True)(*fakes)
    return Piece(module, list(examples), outputs)


def chain(pieces: Sequence[Piece], results: Sequence[Slot]) -> Piece:
    """Runs `pieces` in turn. The outputs are the inputs that change, and then `results`."""
    graph, constants = Graph(), {}
    inputs: dict[Slot, Node] = {}
    latest: dict[Slot, Node] = {}
    written: set[Slot] = set()
    for piece in pieces:
        for slot, node in zip(piece.inputs, _placeholders(piece), strict=True):
            if slot not in written and slot not in inputs:
                inputs[slot] = latest[slot] = graph.placeholder(f"input{len(inputs)}")
                inputs[slot].meta.update(node.meta)
        written.update(piece.outputs)

    for piece in pieces:
        for node in piece.module.graph.find_nodes(op="get_attr"):
            constants[node.target] = operator.attrgetter(node.target)(piece.module)
        copies = dict(zip(_placeholders(piece), map(latest.__getitem__, piece.inputs), strict=True))
        outputs: Any = graph.graph_copy(piece.module.graph, copies)
        latest.update(zip(piece.outputs, outputs, strict=True))
    slots = [*(slot for slot in inputs if slot in written), *results]
    graph.output([latest[slot] for slot in slots])
    return Piece(GraphModule(constants, graph), list(inputs), slots)


def _placeholders(piece: Piece) -> list[Node]:
    return list(piece.module.graph.find_nodes(op="placeholder"))
