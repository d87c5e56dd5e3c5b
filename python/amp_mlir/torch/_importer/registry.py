"""The table of translations, keyed by ATen overload."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch._ops import OpOverload, OpOverloadPacket

from .ir import UnsupportedError, Value

aten = torch.ops.aten

# An op with several results gives None for each one that it cannot compute, and may give
# a function for one that is to be emitted only if it is used.
Results = Value | Sequence[Value | Callable[[], Value] | None] | None

# Takes the builder, the result's type (a list of them if there are several) and the op's
# arguments, with defaults filled in and tensors as values. Arguments that only describe
# the result, such as `dtype` and `memory_format`, are left out. The translation of
# `as_strided` also gets `examples`: its arguments as traced, since a value has no strides.
Translation = Callable[..., Results]

_Function = TypeVar("_Function", bound=Translation)
_Rewrite = TypeVar("_Rewrite", bound=Callable[..., Any])

TRANSLATIONS: dict[OpOverload, Translation] = {}

# Rewrites in terms of other ATen ops, beside or in place of those that PyTorch has.
DECOMPOSITIONS: dict[OpOverload, Callable[..., Any]] = {}

# Those that apply only to a graph with a backward pass, where they come before all others.
TRAINING_DECOMPOSITIONS: dict[OpOverload, Callable[..., Any]] = {}


def translates(*ops: OpOverload | OpOverloadPacket) -> Callable[[_Function], _Function]:
    """Registers a translation. A packet, such as `aten.relu`, means its default overload.

    An op with a translation is kept whole. PyTorch decomposes the others where it can.
    """

    def register(function: _Function) -> _Function:
        for op in ops:
            overload = op.default if isinstance(op, OpOverloadPacket) else op
            assert overload not in TRANSLATIONS, f"{overload} has two translations"
            TRANSLATIONS[overload] = function
        return function

    return register


def decomposes(
    *ops: OpOverload | OpOverloadPacket, in_training: bool = False
) -> Callable[[_Rewrite], _Rewrite]:
    """Registers a function of PyTorch tensors that is traced in place of the ops.

    It returns `NotImplemented` to keep an op, which may then have a translation.
    """
    table = TRAINING_DECOMPOSITIONS if in_training else DECOMPOSITIONS

    def register(function: _Rewrite) -> _Rewrite:
        for op in ops:
            table[op.default if isinstance(op, OpOverloadPacket) else op] = function
        return function

    return register


def refuse(reason: str, *ops: OpOverload | OpOverloadPacket) -> None:
    """Gives ops a more helpful error than that they have no translation."""

    @translates(*ops)
    def fail(*args: Any, **kwargs: Any) -> None:
        raise UnsupportedError(reason)
