"""Ops that differ between training and inference. Only inference is translated."""

from ..ir import Builder, TensorType, UnsupportedError, Value
from ..registry import aten, refuse, translates

TRAINING_MODE = "the module is in training mode; call model.eval() first"

refuse(
    "it draws random numbers; if that is for dropout, call model.eval() first",
    aten.bernoulli,
    aten.bernoulli.p,
    aten.rand,
    aten.rand_like,
    aten.randn,
    aten.randn_like,
)


@translates(aten.native_dropout)
def dropout(
    b: Builder, out: list[TensorType], x: Value, probability: float, train: bool | None
) -> list[Value | None]:
    if train is not False and probability > 0:
        raise UnsupportedError(TRAINING_MODE)
    return [x, None]
