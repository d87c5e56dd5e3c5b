"""Traces the usual inference graph, which writes only to its own temporaries, in one pass.

AOTAutograd takes two passes, each with a layer that removes mutation, and so several times as
long. It still gets every graph that this file is not sure about.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import TracingContext
from torch._ops import OpOverload
from torch._subclasses import FakeTensor
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.traceback import preserve_node_meta

from .._importer import decomposition_table
from .._importer.registry import TRANSLATIONS
from .partition import base_of, is_view

aten = torch.ops.aten


def trace_once(module: GraphModule, inputs: Sequence[Any]) -> GraphModule | None:
    """The functional form of `module`, with the same inputs and outputs, or None."""
    context = TracingContext.try_get()
    if context is None or context.fake_mode is None or not _is_plain(module):
        return None

    def make_fake(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        sizes = context.tensor_to_context.get(value)
        source = getattr(sizes, "tensor_source", None)
        return fake_mode.from_tensor(value, symbolic_context=sizes, source=source, trace=False)

    fake_mode = context.fake_mode
    examples = list(map(make_fake, inputs))
    with fake_mode, enable_python_dispatcher(), preserve_node_meta():
        traced = make_fx(
            lambda *args: Interpreter(module).run(*args),
            decomposition_table=_decompositions(),
            _disable_torch_fn_metadata_mode=True,
        )(*examples)
    if not _remove_writes(traced):
        return None
    traced.graph.eliminate_dead_code()
    return traced


def _is_plain(module: GraphModule) -> bool:
    """Whether there is no autograd, autocast, subgraph, written input or number from data."""
    if torch.is_grad_enabled() or torch._C._is_any_autocast_enabled():
        return False
    for node in module.graph.nodes:
        example = node.meta.get("example_value")
        if node.op in ("get_attr", "call_module") or node.meta.get("unbacked_bindings"):
            return False
        if node.target is torch._C._set_grad_enabled and node.args[0]:
            return False
        if isinstance(example, torch.Tensor):
            if type(example) is not FakeTensor or example.layout != torch.strided:
                return False
            if node.op == "placeholder" and (example.is_inference() or example._version):
                return False
            continue
        is_odd_input = node.op == "placeholder" and not isinstance(example, torch.SymInt)
        if is_odd_input or isinstance(example, torch.SymFloat):
            return False
    return True


@functools.cache
def _decompositions() -> dict[OpOverload, Callable[..., Any]]:
    """The importer's, and one that spells each op in place as its plain form and `copy_`."""

    def write_result(op: OpOverload, x: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        return x.copy_(op(x, *args, **kwargs))

    # Writes are traced through views, so a view must decompose only into views.
    table = decomposition_table()
    for op in [*table, *TRANSLATIONS]:
        if op.namespace != "aten" or op.is_view or op is aten.copy.default:
            continue
        packet = getattr(aten, f"{op.overloadpacket.__name__}_", None)
        in_place = getattr(packet, op._overloadname, None)
        if in_place is not None and _parameters(in_place) == _parameters(op):
            table[in_place] = functools.partial(write_result, op)
    return {op: table[op] for op in table if torch.Tag.inplace_view not in op.tags}


def _parameters(op: OpOverload) -> list[tuple[str, str]]:
    return [(parameter.name, str(parameter.type)) for parameter in op._schema.arguments]


def _remove_writes(module: GraphModule) -> bool:
    """Replaces each `copy_` with a new value. Fails if anything else could see the write."""
    graph = module.graph
    positions = {node: index for index, node in enumerate(graph.nodes)}

    def is_read_after(node: Node, position: int) -> bool:
        return any(
            positions[user] > position or (is_view(user) and is_read_after(user, position))
            for user in node.users
        )

    for node in list(graph.nodes):
        if not isinstance(node.target, OpOverload) or not node.target._schema.is_mutable:
            continue
        if node.target is not aten.copy_.default or not isinstance(node.args[1], Node):
            return False
        destination, source = node.all_input_nodes[0], node.args[1]
        base = base_of(destination)
        if base.op != "call_function" or is_read_after(base, positions[node]):
            return False
        if str(base.meta["val"].numel()) != str(destination.meta["val"].numel()):
            return False
        is_fresh = source.op == "call_function" and not is_view(source) and len(source.users) == 1
        if is_fresh and _describe(source) == _describe(destination):
            node.replace_all_uses_with(source)
            graph.erase_node(node)
        else:
            node.target = aten.copy.default
    return True


def _describe(node: Node) -> str:
    """A tensor's type as text, since to compare symbolic sizes would add guards."""
    tensor = node.meta["val"]
    return str((tensor.shape, tensor.stride(), tensor.dtype))
