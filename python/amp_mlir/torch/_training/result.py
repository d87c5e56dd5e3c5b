"""What a step returns."""

from dataclasses import dataclass


class Loss(float):
    """A float that also has a tensor's `item`, which training loops are used to."""

    def item(self) -> float:
        return float(self)


@dataclass(frozen=True)
class StepResult:
    """What became of one call of a `TrainStep`."""

    __module__ = "amp_mlir.torch"

    loss: Loss
    """The loss of this call's batch, unscaled."""
    scale: float
    """The loss scale after the call."""
    updated: bool = False
    """Whether the parameters changed. They do not within a window of accumulation."""
    skipped: bool = False
    """Whether an update was due, and was dropped because something was not finite."""
    forward_overflow: bool = False
    """Whether that was the loss itself, which no scale cures."""
    grad_norm: float | None = None
    """With `max_grad_norm`, if an update was due: the gradients' norm before clipping."""
