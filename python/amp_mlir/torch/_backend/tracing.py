"""Turns Dynamo's graph into functional graphs of ATen ops.

What `single_pass` declines goes to AOTAutograd, which also writes mutated inputs back, traces
the backward pass, and keeps the saved tensors without looking into them.
"""

import contextlib
import functools
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import torch
from torch._functorch import config as aot_config
from torch._functorch._aot_autograd.descriptors import PlainAOTInput
from torch._functorch.aot_autograd import aot_module_simplified
from torch._guards import TracingContext
from torch.fx import Graph, GraphModule, Node
from torch.utils._pytree import tree_leaves

from .._importer import decomposition_table, training_decomposition_table
from .compiler import GraphCompiler
from .double_backward import DoubleBackward
from .randomness import guard_way_of_drawing, may_be_checkpointed, seed
from .saving import find_mutated, split
from .single_pass import trace_once

_logger = logging.getLogger("amp_mlir")


def trace(
    module: GraphModule, inputs: Sequence[Any], compiler: GraphCompiler
) -> Callable[..., Any]:
    """What runs `module`, given a compiler for its functional form."""
    placeholders = module.graph.find_nodes(op="placeholder")
    weights = {
        index
        for index, (node, value) in enumerate(zip(placeholders, inputs, strict=True))
        if _is_weight(node, value)
    }
    if any(inputs[index].is_inference() for index in weights):
        _logger.warning(
            "weights made under torch.inference_mode() have no version, so a write to a small "
            "part of one may go unseen; to be safe, create or load the model outside that mode"
        )
    if not may_be_checkpointed() and (traced := trace_once(module, inputs)):
        guard_way_of_drawing(traced)
        placeholders = traced.graph.find_nodes(op="placeholder")
        frozen = {placeholders[index] for index in weights}
        compiler.note_weights(traced, frozen)
        return compiler(traced, frozen)
    return _trace_with_autograd(module, inputs, compiler, weights)


def _trace_with_autograd(
    module: GraphModule, inputs: Sequence[Any], compiler: GraphCompiler, weights: set[int]
) -> Callable[..., Any]:
    is_checkpointed = may_be_checkpointed()
    backward: Any = None
    double_backward: DoubleBackward | None = None
    announce = functools.partial(
        compiler.leave_to_pytorch, "a backward pass", "create_graph=True asks for its own graph"
    )
    autocast = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def find_frozen(graph: Graph, indices: Collection[int]) -> set[Node]:
        return {
            node
            for node in graph.find_nodes(op="placeholder")
            if isinstance(source := node.meta.get("desc"), PlainAOTInput) and source.idx in indices
        }

    def compile_inference(functional: GraphModule, _: object) -> Callable[..., Any]:
        guard_way_of_drawing(functional)
        if is_checkpointed:
            seed(functional)
        nodes = find_frozen(functional.graph, weights)
        compiler.note_weights(functional, nodes)
        return _boxed(compiler(functional, nodes - find_mutated(functional.graph)))

    def partition(joint: GraphModule, *_: object, num_fwd_outputs: int, **__: object) -> Any:
        nonlocal backward
        seed(joint)
        compiler.note_weights(joint, find_frozen(joint.graph, weights))
        forward, backward = split(joint, num_fwd_outputs)
        return forward, backward

    def compile_forward(forward: GraphModule, _: object) -> Callable[..., Any]:
        nonlocal backward, double_backward
        double_backward = DoubleBackward(module, forward, autocast, announce)
        if context := TracingContext.try_get():
            # Compiled code overwrites no saved tensor, so any backward pass may retain them.
            context.fw_metadata.bw_donated_idxs = []  # type: ignore[union-attr]
        fixed = {index for index in weights if not inputs[index].requires_grad}
        frozen = find_frozen(forward.graph, fixed) - find_mutated(forward.graph)
        frozen |= find_frozen(backward.graph, fixed)
        if torch._dynamo.config.compiled_autograd:
            # That traces the backward graph anew, on saved tensors as PyTorch knows them.
            function, backward = compiler(forward, frozen), compiler(backward, frozen)
        else:
            function, backward = compiler.compile_passes(forward, backward, frozen)
        return _boxed(function)

    def get_backward(*_: object) -> Callable[..., Any]:
        # Dynamo is at work if a compiled function calls `backward`.
        return _boxed(torch.compiler.disable(backward))

    trains = is_checkpointed or _records_gradients(module)
    with _compiling_at_once():
        compiled = aot_module_simplified(
            module,
            inputs,
            fw_compiler=compile_forward,  # type: ignore[arg-type]
            bw_compiler=get_backward,  # type: ignore[arg-type]
            partition_fn=partition,
            inference_compiler=compile_inference,  # type: ignore[arg-type]
            decompositions=training_decomposition_table() if trains else decomposition_table(),
        )
    return double_backward.wrap(compiled) if double_backward else compiled


@contextlib.contextmanager
def _compiling_at_once() -> Iterator[None]:
    """Leaves nothing to the first call, where DDP's splitting would expect Inductor's ways."""
    context = TracingContext.try_get()
    with contextlib.ExitStack() as stack:
        stack.enter_context(aot_config.patch(force_non_lazy_backward_lowering=True))
        if context:
            stack.callback(setattr, context, "fakify_first_call", context.fakify_first_call)
            context.fakify_first_call = False
        yield


def _records_gradients(module: GraphModule) -> bool:
    """Whether autograd sees an op's result, or a write to an input."""
    return any(
        isinstance(each, torch.Tensor)
        and each.grad_fn is not None
        and (node.op != "placeholder" or torch.is_grad_enabled())
        for node in module.graph.nodes
        for each in tree_leaves(node.meta.get("example_value"))
    )


def _is_weight(node: Node, value: object) -> bool:
    example = node.meta.get("example_value", value)
    if not isinstance(example, torch.Tensor) or not all(type(n) is int for n in example.shape):
        return False
    if isinstance(value, torch.nn.Parameter):
        return True
    # Buffers of int64 are counters and positions. To freeze them gains nothing, and if other
    # code changed one on each call, all the weights would be prepared again each time.
    source = getattr(node, "_dynamo_source", None)
    return source is not None and "._buffers[" in source.name and example.dtype != torch.int64


def _boxed(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(arguments: list[Any]) -> Any:
        return function(*arguments)

    call._boxed_call = True  # type: ignore[attr-defined]
    return call
