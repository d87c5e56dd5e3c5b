"""Tells weights, activations and gradients apart, since a policy may give each its own format.

The compiler follows them through one function. This carries them from graph to graph.
"""

import logging
import re
from collections.abc import Collection
from pathlib import Path

import torch
from torch._functorch._aot_autograd.utils import _is_tangent
from torch.fx import Graph, Node

from .._importer import describe

_logger = logging.getLogger("amp_mlir")

# A tensor has the last role among those that it is computed from.
_ROLES = ("weights", "activations", "gradients")
_WEIGHTS, _ACTIVATIONS, _GRADIENTS = range(len(_ROLES))
_KEY = "amp_role"
_VECTOR_PRODUCTS = {f"aten.{name}.default" for name in ("mv", "addmv", "dot", "vdot")}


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


def warn_of_vector_products(graph: Graph, policy: Path) -> None:
    """PyTorch turns these into sums, so the compiler cannot tell that they were products."""
    # A node has a copy of the op, which does not equal it.
    sums = [node for node in graph.nodes if str(node.meta.get("original_aten")) in _VECTOR_PRODUCTS]
    if sums and _has_formats(policy):
        _logger.warning(
            "a product with a vector is not emulated, because PyTorch turns %s into %s; "
            "give the vector a second axis",
            sums[-1].meta["original_aten"],
            describe(sums[-1]),
        )


def _has_formats(policy: Path) -> bool:
    try:
        text = policy.read_bytes().replace(b"\0", b"")  # It may be UTF-16.
    except OSError:
        return False  # The compiler reports that.
    return re.search(rb"(?m)^[^#\n]*formats[\"']? *:", text) is not None
