"""Tells weights, activations and gradients apart, since a policy may give each its own format.

The compiler follows them through one function. This carries them from graph to graph.
"""

from collections.abc import Collection

import torch
from torch._functorch._aot_autograd.utils import _is_tangent
from torch.fx import Graph, Node

# A tensor has the last role among those that it is computed from.
_ROLES = ("weights", "activations", "gradients")
_WEIGHTS, _ACTIVATIONS, _GRADIENTS = range(len(_ROLES))
_KEY = "amp_role"


def mark_roles(graph: Graph, weights: Collection[Node]) -> None:
    """`graph` has both passes, if there are two."""
    for node in graph.nodes:
        if node.op == "placeholder":
            other = _GRADIENTS if _is_tangent(node) else _ACTIVATIONS
            role = _WEIGHTS if node in weights else other
        else:
            role = max((x.meta.get(_KEY, _WEIGHTS) for x in node.all_input_nodes), default=_WEIGHTS)
        if isinstance(node.meta.get("val"), torch.Tensor | tuple | list):
            node.meta[_KEY] = role


def role_attributes(graph: Graph) -> dict[int, str]:
    """By position, the attributes of the inputs that `mark_roles` has seen."""
    return {
        position: f'amp.role = "{_ROLES[node.meta[_KEY]]}"'
        for position, node in enumerate(graph.find_nodes(op="placeholder"))
        if _KEY in node.meta
    }
