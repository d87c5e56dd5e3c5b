"""The settings and the state of the loss scaler. Compiled code is what moves the scale."""

import math
import numbers

import torch

_KINDS = ("dynamic", "static", "hysteresis")
_F32 = torch.finfo(torch.float32)


def check_count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not 0 < int(value) < 2**63:
        raise ValueError(f"{name} must be positive and fit in 64 bits, not {value}")
    return int(value)


def check_number(name: str, value: object, low: float, high: float, wanted: str) -> float:
    """`low` and `high` are allowed, and `wanted` says so in words."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return float(value)


def _check_scale(name: str, value: object) -> float:
    return check_number(name, value, _F32.tiny, _F32.max, "a positive, finite float32")


class Scaler:
    def __init__(
        self,
        type: str,
        kind: str | None,
        *,
        init_scale: float,
        growth_factor: float,
        backoff_factor: float,
        growth_interval: int,
        hysteresis: int,
        min_scale: float | None,
        max_scale: float | None,
        patience: int,
        on_overflow: str,
    ) -> None:
        if kind is not None and kind not in _KINDS:
            raise ValueError(f"scaler must be 'dynamic', 'static' or 'hysteresis', not {kind!r}")
        if on_overflow not in ("skip", "redo"):
            raise ValueError(f"on_overflow must be 'skip' or 'redo', not {on_overflow!r}")
        initial = _check_scale("init_scale", init_scale)
        floor = min(initial, 1.0) if min_scale is None else _check_scale("min_scale", min_scale)
        ceiling = max(initial, 2.0**32) if max_scale is None else max_scale
        ceiling = _check_scale("max_scale", ceiling)
        if not floor <= initial <= ceiling:
            raise ValueError(
                f"init_scale ({initial}) must lie between min_scale ({floor}) "
                f"and max_scale ({ceiling})"
            )
        self.kind = kind or ("dynamic" if type == "f16" else "none")
        if self.kind == "none":
            initial = floor = ceiling = 1.0
        self.redoes = on_overflow == "redo" and self.kind in ("dynamic", "hysteresis")

        above_1, below_1 = math.nextafter(1, 2), math.nextafter(1, 0)
        reals = {
            "initial": initial,
            "floor": floor,
            "ceiling": ceiling,
            "growth": check_number("growth_factor", growth_factor, above_1, _F32.max, "above 1"),
            "backoff": check_number(
                "backoff_factor", backoff_factor, _F32.tiny, below_1, "between 0 and 1"
            ),
        }
        counts = {
            "interval": check_count("growth_interval", growth_interval),
            "hysteresis": check_count("hysteresis", hysteresis),
            "patience": check_count("patience", patience),
        }
        settings = [f'kind = "{self.kind}"', f'on_overflow = "{on_overflow}"']
        settings += [f"{key} = {value:.16e} : f64" for key, value in reals.items()]
        settings += [f"{key} = {value} : i64" for key, value in counts.items()]
        self.attribute = f"amp.scaler = {{{', '.join(settings)}}}"
        self.scale = torch.tensor(initial, dtype=torch.float32, device="cpu")
        self.counters = torch.zeros(4, dtype=torch.int64, device="cpu")
