"""How PyTorch is to rewrite the ops that have no translation."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import _decomp
from torch._ops import OpOverload

from . import ops  # noqa: F401  (fills the registry)
from .registry import DECOMPOSITIONS, TRAINING_DECOMPOSITIONS, TRANSLATIONS

Table = dict[OpOverload, Callable[..., Any]]


def decomposition_table() -> Table:
    """The decompositions for AOTAutograd or `make_fx`. The caller may change the table."""
    return dict(_build_table())


def training_decomposition_table() -> Table:
    """As `decomposition_table`, for a graph that holds a backward pass too."""
    return _build_table() | TRAINING_DECOMPOSITIONS


@functools.cache
def _build_table() -> Table:
    # Those from `torch._refs` are left out: they lead to prims, not to ATen.
    others = {
        op: function
        for op, function in _decomp.decomposition_table.items()
        if function.__module__ == _decomp.decompositions.__name__
        and isinstance(op, OpOverload)
        and op is not torch.ops.aten.lift_fresh.default  # Its operand is no fake tensor.
        and not op._schema.is_mutable
        and torch.Tag.nondeterministic_seeded not in op.tags
    }
    table: Any = {**others, **_decomp._core_aten_decompositions_post_autograd()}
    return {op: table[op] for op in table if op not in TRANSLATIONS} | DECOMPOSITIONS
