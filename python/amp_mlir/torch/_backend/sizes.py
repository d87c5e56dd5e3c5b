"""Makes the arithmetic on sizes independent of the tensors that a graph computes."""

import math
from typing import Any

import torch
from torch.fx import Graph, Node, Proxy
from torch.fx.node import map_arg
from torch.fx.proxy import GraphAppendingTracer
from torch.utils._pytree import tree_leaves
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

aten = torch.ops.aten

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_QUERIES = (aten.sym_size, aten.sym_numel, aten.sym_stride, aten.sym_storage_offset)


def holds_tensors(node: Node) -> bool:
    value = node.meta.get("val")
    return isinstance(value, torch.Tensor) or (
        isinstance(value, list | tuple) and any(isinstance(x, torch.Tensor) for x in value)
    )


def is_query(node: Node) -> bool:
    return getattr(node.target, "overloadpacket", None) in _QUERIES


def is_arithmetic(node: Node) -> bool:
    """Whether a node computes or checks numbers, and reads no tensor's elements."""
    if node.op != "call_function" or holds_tensors(node):
        return False
    return is_query(node) or not any(map(holds_tensors, node.all_input_nodes))


def symbols_of(node: Node) -> set[Any]:
    numbers: list[Any] = []
    for value in tree_leaves(node.meta.get("val")):
        numbers += value.shape if isinstance(value, torch.Tensor) else [value]
    return {s for n in numbers if isinstance(n, SYMBOLIC) for s in n.node.expr.free_symbols}


def define_symbols(graph: Graph) -> dict[Any, Node]:
    """Gives each symbol a node, and computes the sizes that the graph asks for from those.

    Otherwise a tensor would have to leave compiled code only to be measured.
    """
    definitions: dict[Any, Node] = {}
    inputs = graph.find_nodes(op="placeholder")
    for node in inputs:
        _define(node, definitions)
    for node in list(graph.nodes):
        value = node.meta.get("val")
        if isinstance(value, torch.Tensor):
            for axis, size in enumerate(value.shape):
                if _is_new_symbol(size, definitions):
                    with graph.inserting_after(inputs[-1] if node.op == "placeholder" else node):
                        query = graph.call_function(aten.sym_size.int, (node, axis))
                    query.meta["val"] = size
                    _define(query, definitions)
        elif is_query(node) and symbols_of(node) <= definitions.keys():
            _replace_query(node, definitions)
        else:
            _define(node, definitions)
    return definitions


def _is_new_symbol(value: object, definitions: dict[Any, Node]) -> bool:
    if not isinstance(value, SYMBOLIC):
        return False
    return bool(value.node.expr.is_Symbol) and value.node.expr not in definitions


def _define(node: Node, definitions: dict[Any, Node]) -> None:
    if _is_new_symbol(node.meta.get("val"), definitions):
        definitions[node.meta["val"].node.expr] = node


def _rounding(function: Any) -> Any:
    return staticmethod(lambda x, dtype: x.tracer.create_proxy("call_function", function, (x,), {}))


class _Arithmetic(PythonReferenceAnalysis):
    """Records rounding too, which `math` cannot do to a proxy."""

    ceil_to_int, floor_to_int, trunc_to_int = map(_rounding, (math.ceil, math.floor, math.trunc))


def _replace_query(query: Node, definitions: dict[Any, Node]) -> None:
    graph, size, before = query.graph, query.meta["val"], query.prev
    if isinstance(size, torch.SymInt) and symbols_of(query):
        tracer = GraphAppendingTracer(graph)
        symbols = {symbol: Proxy(definitions[symbol], tracer) for symbol in symbols_of(query)}
        with graph.inserting_before(query):
            size = sympy_interp(_Arithmetic, symbols, size.node.expr).node
        while (before := before.next) is not query:
            function: Any = before.target
            before.meta["val"] = function(*map_arg(before.args, lambda arg: arg.meta["val"]))
    else:
        size = int(size)
    for user in list(query.users):
        user.args = map_arg(user.args, lambda arg: size if arg is query else arg)
        user.kwargs = map_arg(user.kwargs, lambda arg: size if arg is query else arg)
    graph.erase_node(query)
