"""The ops that mark where a backward pass starts and ends, for `--amp-loss-scale`.

In PyTorch they give copies of their operands, so a marked graph still runs there.
"""

from collections.abc import Sequence

import torch

from ..ir import Builder, TensorType, Value, join, quote, typed
from ..registry import translates


def _copy_seed(seed: torch.Tensor, loss: torch.Tensor) -> torch.Tensor:
    return seed.clone()


def _copy_gradients(
    gradients: Sequence[torch.Tensor], names: Sequence[str], all_reduce: bool
) -> list[torch.Tensor]:
    return [gradient.clone() for gradient in gradients]


_library = torch.library.Library("amp", "FRAGMENT")
_library.define("loss_seed(Tensor seed, Tensor loss) -> Tensor")
_library.define("gradients(Tensor[] gradients, str[] names, bool all_reduce) -> Tensor[]")
_library.impl("loss_seed", _copy_seed, "CompositeExplicitAutograd")
_library.impl("gradients", _copy_gradients, "CompositeExplicitAutograd")


@translates(torch.ops.amp.loss_seed)
def loss_seed(b: Builder, out: TensorType, seed: Value, loss: Value) -> Value:
    return b.tensor(f"amp.loss_seed {seed} for {loss} :", out)


@translates(torch.ops.amp.gradients)
def gradients(
    b: Builder, out: list[TensorType], values: list[Value], names: list[str], all_reduce: bool
) -> list[Value]:
    attributes = ["all_reduce"] * all_reduce + [f"names = [{join(map(quote, names))}]"]
    name = b.new_name()
    operands = typed(*values).replace(" : ", f" {{{join(attributes)}}} : ")
    b.statement(f"{name}:{len(values)} = amp.gradients {operands}")
    return [Value(f"{name}#{index}", type) for index, type in enumerate(out)]
