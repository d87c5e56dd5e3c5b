"""Compiles random ops, as functions of keys that each call draws from PyTorch's generator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.guards import install_guard
from torch._dynamo.source import GlobalStateSource
from torch._functorch.partitioners import is_rng_op
from torch._guards import TracingContext
from torch._subclasses.functional_tensor import dispatch_functionalize
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .._importer import seed_random_ops, training_decomposition_table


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


def count_keys(module: GraphModule) -> int:
    nodes: Any = module.graph.find_nodes(op="call_function", target=draw_keys)
    return sum(node.args[0] for node in nodes)


@contextmanager
def drawing_again(generator: torch.Tensor, key_count: int) -> Iterator[None]:
    """Makes eager ops draw what their seeded graph drew, given the generator's state before."""
    with torch.random.fork_rng(devices=[]):
        torch.set_rng_state(generator)
        with enable_python_dispatcher(), _Seeded(draw_keys(key_count)):
            yield


class _Seeded(TorchDispatchMode):
    """Runs each random op as a seeded graph of its own, on the next keys."""

    supports_higher_order_operators = True

    def __init__(self, keys: torch.Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._keys = keys

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        def run(*args: Any) -> Any:
            return op(*args, **kwargs or {})

        if not len(self._keys) or torch.Tag.nondeterministic_seeded not in getattr(op, "tags", ()):
            return run(*args)
        tensors = {index: x for index, x in enumerate(args) if isinstance(x, torch.Tensor)}

        def on_tensors(*given: torch.Tensor) -> Any:
            return run(*(dict(enumerate(args)) | dict(zip(tensors, given, strict=True))).values())

        inputs = [each.detach() for each in tensors.values()]
        functional = dispatch_functionalize(on_tensors, propagate_input_mutations=True)
        table = training_decomposition_table()
        module = make_fx(functional, table, "fake")(*inputs)
        seed(module)
        if not (count := count_keys(module)):
            return run(*args)
        keys, self._keys = self._keys[:count], self._keys[count:]
        (node,) = module.graph.find_nodes(op="call_function", target=draw_keys)
        results = Interpreter(module).run(*inputs, initial_env={node: keys})
        # An op in place returns its operand, to which the graph has copied the result.
        return args[0] if torch.Tag.inplace in op.tags else results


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
