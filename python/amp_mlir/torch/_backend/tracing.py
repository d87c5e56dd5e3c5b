"""Turns Dynamo's graph into a functional graph of ATen ops.

What `single_pass` declines goes to AOTAutograd, which also writes mutated inputs back.
"""

import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput, PlainAOTInput
from torch._functorch.aot_autograd import aot_module_simplified
from torch.fx import GraphModule, Node

from .._importer import decomposition_table
from .single_pass import trace_once

_logger = logging.getLogger("amp_mlir")

# Takes a functional graph, and those of its inputs that are weights.
Compiler = Callable[[GraphModule, set[Node]], Callable[..., Any]]


class NeedsGradients(Exception):
    pass


def trace(module: GraphModule, inputs: Sequence[Any], compiler: Compiler) -> Callable[..., Any]:
    """What runs `module`, given a compiler for its functional form."""
    outputs = [
        node.meta.get("example_value") for node in module.graph.output_node().all_input_nodes
    ]
    if any(isinstance(each, torch.Tensor) and each.grad_fn is not None for each in outputs):
        raise NeedsGradients  # Known without tracing the backward pass.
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
    if traced := trace_once(module, inputs):
        placeholders = traced.graph.find_nodes(op="placeholder")
        return compiler(traced, {placeholders[index] for index in weights})

    def compile_inference(functional: GraphModule, _: object) -> Callable[..., Any]:
        mutated = {
            output.mutated_input
            for output in functional.graph.output_node().meta["desc"]
            if isinstance(output, InputMutationAOTOutput)
        }
        frozen = {
            node
            for node in functional.graph.find_nodes(op="placeholder")
            if isinstance(source := node.meta["desc"], PlainAOTInput)
            and source.idx in weights
            and source not in mutated
        }
        return _boxed(compiler(functional, frozen))

    def refuse(*_: object, **__: object) -> Any:
        raise NeedsGradients

    return aot_module_simplified(
        module,
        inputs,
        fw_compiler=refuse,
        partition_fn=refuse,
        inference_compiler=compile_inference,  # type: ignore[arg-type]
        decompositions=decomposition_table(),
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
