"""Splits the arguments of a step into tensors and all the rest."""

import enum
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

_CONSTANTS = (bool, int, float, str, type(None), enum.Enum, torch.dtype)


class Batch:
    def __init__(self, x: Any, targets: Sequence[Any]) -> None:
        """`targets` holds y, or nothing."""
        # A tokenizer's result is a mapping that is no dict.
        parts = [dict(each) if isinstance(each, Mapping) else each for each in (x, *targets)]
        leaves, self._structure = tree_flatten(parts)
        self.tensors: list[torch.Tensor] = []
        self._leaves = []
        for leaf in leaves:
            if isinstance(leaf, torch.Tensor):
                if not leaf.is_cpu or leaf.layout != torch.strided or leaf.is_nested:
                    raise TypeError("the tensors of a batch must be dense and on the CPU")
                self.tensors.append(leaf)
            elif not isinstance(leaf, _CONSTANTS):
                raise TypeError(
                    "a batch may hold tensors, numbers, strings and None, in tuples, lists and "
                    f"dicts, but not {type(leaf).__name__}"
                )
            self._leaves.append(... if isinstance(leaf, torch.Tensor) else leaf)
        self.shapes = tuple(tensor.shape for tensor in self.tensors)
        # All that a trace depends on, sizes aside. As text, 1 and 1.0 differ.
        types = tuple((tensor.dtype, tensor.ndim) for tensor in self.tensors)
        self.form: Hashable = self._structure, repr(self._leaves), types

    def rebuild(self, tensors: Sequence[torch.Tensor]) -> list[Any]:
        """x, and y if there is one, with other tensors."""
        rest = iter(tensors)
        leaves = [next(rest) if leaf is ... else leaf for leaf in self._leaves]
        return list(tree_unflatten(leaves, self._structure))

    def copy(self) -> "Batch":
        x, *targets = self.rebuild([tensor.detach().clone() for tensor in self.tensors])
        return Batch(x, targets)
