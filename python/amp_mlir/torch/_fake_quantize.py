"""A quantizer whose range is learnt, in the manner of NNCF."""

from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn

from ._importer.ops.quantization import fake_quantize

# Keeps a range from zero. In f16 it would be zero itself.
_GUARD = 1e-16


class FakeQuantize(nn.Module):
    """Rounds a float tensor to `2**bits` even levels, and learns where they lie.

    A symmetric quantizer learns `scale`, its highest level. Its levels are those of a signed
    integer, or start at 0 if not `signed`. An asymmetric one learns `low` and `range`, and
    ignores `signed`. `narrow_range` drops the lowest level. With `channels`, each index along
    `axis` has a range of its own.

    The parameters, their gradients and the arithmetic are f32, even after `half()`.
    """

    def __init__(
        self,
        bits: int = 8,
        *,
        symmetric: bool = True,
        signed: bool = True,
        narrow_range: bool = False,
        channels: int | None = None,
        axis: int = 0,
    ) -> None:
        super().__init__()
        if not isinstance(bits, int) or not 2 <= bits <= 16:
            raise ValueError(f"bits must be an integer from 2 to 16, not {bits!r}")
        if channels is not None and (not isinstance(channels, int) or channels < 1):
            raise ValueError(f"channels must be a positive integer or None, not {channels!r}")
        self.bits, self.symmetric = bits, symmetric
        self.narrow_range, self.channels, self.axis = narrow_range, channels, axis

        def parameter(value: float) -> nn.Parameter:
            shape = () if channels is None else (channels,)
            return nn.Parameter(torch.full(shape, value, dtype=torch.float32))

        if symmetric:
            self.scale = parameter(1)
            # `quantize` takes this from data, so a checkpoint must have it.
            self.signed = nn.Buffer(torch.tensor(bool(signed)))
        else:
            self.low, self.range = parameter(0), parameter(1)

    @property
    def levels(self) -> int:
        return (1 << self.bits) - int(self.narrow_range)

    def forward(self, x: Tensor) -> Tensor:
        axis = self._find_axis(x)
        low, width = self.interval()
        y: Tensor = fake_quantize(x, low, width, axis, self.levels - 1, self.symmetric)
        return y

    def interval(self) -> tuple[Tensor, Tensor]:
        """The lowest value that is not clamped, and the distance from it to the highest."""
        if self.symmetric:
            high = _guard(self.scale)
            top = high.detach()
            low = torch.where(
                self.signed, top * self._lowest_level(True), top * self._lowest_level(False)
            )
            return low, high - low
        width = _guard(self.range)
        ends = _align_zero(self.low.detach(), width.detach(), self.levels - 1)
        return _pass_gradient(ends[0], self.low), _pass_gradient(ends[1], width)

    @torch.no_grad()
    def calibrate(self, x: Tensor) -> Self:
        """Sets each range to cover zero and the values of `x`."""
        axis = self._find_axis(x)
        if x.numel() == 0 or not x.isfinite().all():
            raise ValueError("cannot take a range from values that are missing or not finite")
        rows = x.flatten() if axis is None else x.movedim(axis, 0).reshape(x.shape[axis], -1)
        low, high = rows.amin(-1).float().clamp(max=0), rows.amax(-1).float().clamp(min=0)
        if self.symmetric:
            self.scale.copy_(_fill_zeros(high.maximum(-low) if self.signed else high))
        else:
            self.low.copy_(low)
            self.range.copy_(_fill_zeros(high - low))
        return self

    def extra_repr(self) -> str:
        names = ["bits", "symmetric", "narrow_range"]
        names += ["channels", "axis"] if self.channels else []
        return ", ".join(f"{name}={getattr(self, name)}" for name in names)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        def keep_type(tensor: Tensor) -> Tensor:
            result = fn(tensor)
            return result if result.dtype == tensor.dtype else tensor.to(result.device)

        super()._apply(keep_type, recurse)  # type: ignore[no-untyped-call]
        return self

    def _lowest_level(self, signed: bool) -> float:
        """That of a symmetric quantizer, as a multiple of the highest."""
        highest = (1 << (self.bits - int(signed))) - 1
        return (highest - self.levels + 1) / highest

    def _find_axis(self, x: Tensor) -> int | None:
        if not x.is_floating_point():
            raise TypeError(f"FakeQuantize takes floating-point tensors, not {x.dtype}")
        if self.channels is None:
            return None
        if not -x.dim() <= self.axis < x.dim() or x.shape[self.axis] != self.channels:
            raise ValueError(
                f"expected {self.channels} channels along axis {self.axis}, "
                f"but the shape is {tuple(x.shape)}"
            )
        return self.axis % x.dim()


def _guard(size: Tensor) -> Tensor:
    # `abs` has no gradient at zero, so a range that got there would stay.
    return torch.where(size < 0, -size, size) + _GUARD


def _pass_gradient(value: Tensor, to: Tensor) -> Tensor:
    return value + (to - to.detach())


def _align_zero(low: Tensor, width: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Widens an interval so that it holds zero, and a whole number of steps lies below zero."""
    low, high = low.clamp(max=0), (low + width).clamp(min=0)
    below = (-low / (high - low) * steps).round()
    is_inner = (below > 0) & (below < steps)
    step = torch.maximum(-low / below.clamp(min=1), high / (steps - below).clamp(min=1))
    return torch.where(is_inner, -below * step, low), torch.where(
        is_inner, steps * step, high - low
    )


def _fill_zeros(sizes: Tensor) -> Tensor:
    """Gives a channel that was all zeros the widest range, or 1, so that it has room to learn."""
    widest = sizes.max()
    return torch.where(sizes > 0, sizes, widest if widest > 0 else 1.0)
