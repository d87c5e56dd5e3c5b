"""The pieces that follow the backward pass."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .optimizers import Plan
from .pieces import LOSS, NORM, RANDOM, WINDOW_LOSS, Piece, Slot, Tensors, trace_piece

# A sum to one value runs on one thread, so a gradient of this size is summed by rows first.
_MANY_ELEMENTS = 1 << 16


def trace_update(
    plan: Plan, values: Mapping[Slot, Any], max_norm: float | None, all_reduce: bool, batches: int
) -> Piece:
    """Marks and clips the gradients, applies them, and moves the random counter on."""
    names = [name for cohort in plan.cohorts for name in cohort.names]

    def update(given: Tensors) -> Tensors:
        scaled = [given["gradient", name] for name in names]
        gradients = dict(
            zip(names, torch.ops.amp.gradients(scaled, names, all_reduce), strict=True)
        )
        results = {RANDOM: given[RANDOM] + torch.arange(0, 2, 1, device="cpu") * batches}
        if max_norm is not None:
            first, *others = map(_sum_squares, gradients.values())
            results[NORM] = sum(others, first).sqrt()
            factor = (max_norm / (results[NORM] + 1e-6)).clamp(max=1.0)
            gradients = {name: gradient * factor for name, gradient in gradients.items()}
        for index, (rule, members, keys) in enumerate(plan.cohorts):
            scalars = {key: given[key, index] for key in keys}
            for name in members:
                slots: list[Slot] = [(role, name) for role in ("model", *rule.moments)]
                weight, *moments = map(given.__getitem__, slots)
                new = rule.apply(weight, gradients[name], moments, scalars)
                results.update(zip(slots, new, strict=True))
        return results

    examples = _like_parameters(["model", "gradient"], names, values)
    return trace_piece(update, {**examples, **plan.values, RANDOM: values[RANDOM]})


def trace_accumulation(names: Sequence[str], values: Mapping[Slot, Any], batches: int) -> Piece:
    """Adds a batch's gradients, still scaled, and its loss to those of the window."""

    def accumulate(given: Tensors) -> Tensors:
        results = {WINDOW_LOSS: given[WINDOW_LOSS] + given[LOSS] / batches}
        for name in names:
            results["sum", name] = given["sum", name] + given["gradient", name]
        return results

    examples = _like_parameters(["sum", "gradient"], names, values)
    return trace_piece(accumulate, {**examples, LOSS: 0.0, WINDOW_LOSS: 0.0})


def trace_sums(names: Sequence[str], values: Mapping[Slot, Any]) -> Piece:
    """Stands in for the backward pass at the end of a window."""

    def read(given: Tensors) -> Tensors:
        # Nothing is left to scale, but the mark has the loss checked.
        torch.ops.amp.loss_seed(given[WINDOW_LOSS], given[WINDOW_LOSS])
        return {("gradient", name): given["sum", name] for name in names}

    return trace_piece(read, {**_like_parameters(["sum"], names, values), WINDOW_LOSS: 0.0})


def _like_parameters(
    roles: Sequence[str], names: Sequence[str], values: Mapping[Slot, Any]
) -> dict[Slot, Any]:
    return {(role, name): values["model", name] for role in roles for name in names}


def _sum_squares(gradient: torch.Tensor) -> torch.Tensor:
    squares = gradient * gradient
    if squares.ndim > 1 and squares.numel() >= _MANY_ELEMENTS:
        squares = squares.sum(list(range(1, squares.ndim)))
    return squares.sum(list(range(squares.ndim))) if squares.ndim else squares
