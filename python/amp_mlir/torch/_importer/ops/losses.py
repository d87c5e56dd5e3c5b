"""The negative log-likelihood, which reads one class of each row and builds no one-hot tensor."""

from typing import Any

import torch
from torch import Tensor
from torch._decomp.decompositions import Reduction

from ..registry import aten, decomposes
from ..scalar import compute_type


def _class_axis(x: Tensor, target: Tensor) -> tuple[int, Tensor]:
    """The axis of the classes, and `target` with that axis."""
    return (0, target.reshape(1)) if x.ndim == 1 else (1, target.unsqueeze(1))


def _weigh(values: Tensor, target: Tensor, weights: Tensor | None, ignored: int) -> Tensor:
    counts = target != ignored
    if weights is not None:
        values = values * weights[torch.where(counts, target, 0)]
    return torch.where(counts, values, 0)


@decomposes(aten.nll_loss_forward, aten.nll_loss2d_forward)
def likelihood_loss(
    x: Tensor, target: Tensor, weights: Tensor | None, reduction: int, ignored: int
) -> tuple[Tensor, Tensor]:
    axis, target = _class_axis(x, target.long())
    picked = x.gather(axis, torch.where(target != ignored, target, 0)).to(compute_type(x.dtype))
    losses = _weigh(-picked, target, weights, ignored)
    if reduction == Reduction.NONE.value and x.ndim > 1:
        return losses.squeeze(axis).to(x.dtype), x.new_zeros(())
    total = _weigh(torch.ones_like(picked), target, weights, ignored).sum()
    loss = losses.sum() / total if reduction == Reduction.MEAN.value else losses.sum()
    return loss.to(x.dtype), total.to(x.dtype)


@decomposes(aten.nll_loss_backward, aten.nll_loss2d_backward)
def likelihood_loss_backward(gradient: Tensor, x: Tensor, target: Tensor, *options: Any) -> Tensor:
    weights, reduction, ignored, total = options
    axis, target = _class_axis(x, target.long())
    if reduction == Reduction.MEAN.value:
        gradient = gradient / total
    elif gradient.ndim:
        gradient = gradient.unsqueeze(axis)
    # Twice as many 32-bit indices fit in a vector.
    count = x.shape[axis]
    index = torch.int64 if isinstance(count, int) and count >= 2**31 else torch.int32
    classes = torch.arange(count, dtype=index).view(-1, *[1] * (x.ndim - 1 - axis))
    return torch.where(classes == target.to(index), _weigh(-gradient, target, weights, ignored), 0)
