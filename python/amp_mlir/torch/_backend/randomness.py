"""Compiles random ops, as functions of a key that each call draws from PyTorch's generator."""

from typing import Any

import torch
from torch._dynamo.guards import install_guard
from torch._dynamo.source import GlobalStateSource
from torch._guards import TracingContext
from torch.fx import GraphModule
from torch.utils._pytree import tree_leaves

from .._importer import seed_random_ops


def draw_key() -> torch.Tensor:
    return torch.empty(2, dtype=torch.int64, device="cpu").random_()


def seed(module: GraphModule) -> None:
    graph = module.graph
    values = tree_leaves([node.meta.get("val") for node in graph.nodes])
    if not all(value.is_cpu for value in values if isinstance(value, torch.Tensor)):
        return
    with graph.inserting_before(next(node for node in graph.nodes if node.op != "placeholder")):
        key = graph.call_function(draw_key)
    if not seed_random_ops(module, key):
        graph.erase_node(key)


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
    tags = (getattr(node.target, "tags", ()) for node in module.graph.nodes)
    if not TracingContext.try_get() or not any(
        torch.Tag.nondeterministic_seeded in x for x in tags
    ):
        return
    expected = may_be_checkpointed()

    def add_guard(builder: Any, guard: Any) -> None:
        builder.guard_manager.root.add_lambda_guard(
            lambda _: may_be_checkpointed() == expected,
            [f"may_be_checkpointed() == {expected}"],
            guard.user_stack,
        )

    install_guard(GlobalStateSource().make_guard(add_guard))
