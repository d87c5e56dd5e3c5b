"""Compiles random ops, as functions of keys that each call draws from PyTorch's generator."""

from typing import Any

import torch
from torch._dynamo.guards import install_guard
from torch._dynamo.source import GlobalStateSource
from torch._functorch.partitioners import is_rng_op
from torch._guards import TracingContext
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from .._importer import seed_random_ops


def draw_keys(count: int) -> torch.Tensor:
    return torch.empty(count, 2, dtype=torch.int64, device="cpu").random_()


def seed(module: GraphModule) -> None:
    """Gives each stream a key of its own, so that where a graph is split changes no number."""
    graph = module.graph
    values = tree_leaves([node.meta.get("val") for node in graph.nodes])
    if not all(value.is_cpu for value in values if isinstance(value, torch.Tensor)):
        return
    with graph.inserting_before(next(node for node in graph.nodes if node.op != "placeholder")):
        keys = graph.call_function(draw_keys, (1,))
    if not seed_random_ops(module, keys):
        graph.erase_node(keys)
        return
    example = keys.meta["val"]
    streams = [node for node in graph.nodes if node in keys.users]
    keys.args = (len(streams),)
    with example.fake_mode:
        keys.meta["val"] = example.new_empty(len(streams), 2)
        for index, stream in enumerate(streams):
            with graph.inserting_before(stream):
                key = graph.call_function(torch.ops.aten.select.int, (keys, 0, index))
            key.meta = {**stream.meta, "val": keys.meta["val"][index]}
            stream.args = (key, 0, *stream.args[2:])
    module.recompile()


def has_effects(node: Node) -> bool:
    """As `Node.is_impure`, but attention without dropout draws nothing."""
    return is_rng_op(node) or node.is_impure(impure_random=False)


def may_be_checkpointed() -> bool:
    """Whether the caller may be either pass of `torch.utils.checkpoint`.

    The two must draw alike, even if only one needs gradients. The reentrant kind runs in an
    autograd function and then in a backward pass. The other kind has hooks on saved tensors.
    """
    return not torch.is_inference_mode_enabled() and (
        not torch._C._is_fwd_grad_enabled()
        or torch._C._current_graph_task_id() != -1
        or torch._C._autograd._top_saved_tensors_default_hooks(True) is not None
    )


def guard_way_of_drawing(module: GraphModule) -> None:
    """Keeps Dynamo from reusing random ops without gradients once `may_be_checkpointed` flips."""
    if not TracingContext.try_get() or not any(map(is_rng_op, module.graph.nodes)):
        return
    expected = may_be_checkpointed()

    def add_guard(builder: Any, guard: Any) -> None:
        builder.guard_manager.root.add_lambda_guard(
            lambda _: may_be_checkpointed() == expected,
            [f"may_be_checkpointed() == {expected}"],
            guard.user_stack,
        )

    install_guard(GlobalStateSource().make_guard(add_guard))
