"""PyTorch's optimizers, as elementwise formulas and the scalars that those take.

The scalars are worked out here on each call, in double precision as PyTorch does.
"""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim import SGD, Adam, Optimizer

from .pieces import Slot
from .view import ModelView

Group = Mapping[str, Any]


@dataclass(frozen=True)
class SgdRule:
    has_momentum: bool
    nesterov: bool
    maximize: bool

    @property
    def moments(self) -> tuple[str, ...]:
        return ("momentum_buffer",) if self.has_momentum else ()

    def age(self, state: Mapping[str, Any]) -> float:
        return self.has_momentum and state.get("momentum_buffer") is not None

    def scalars(self, group: Group, age: float) -> dict[str, float]:
        scalars = {key: float(group[key]) for key in ("lr", "weight_decay")}
        if self.has_momentum:
            # The first gradient becomes the buffer undamped.
            share = 1 - float(group["dampening"]) if age else 1.0
            scalars |= {"momentum": float(group["momentum"]), "share": share}
        return scalars

    def apply(
        self, weight: Tensor, gradient: Tensor, moments: list[Tensor], s: Mapping[str, Tensor]
    ) -> list[Tensor]:
        """The new weight and moments."""
        direction = (-gradient if self.maximize else gradient) + weight * s["weight_decay"]
        if self.has_momentum:
            moments = [moments[0] * s["momentum"] + direction * s["share"]]
            direction = direction + moments[0] * s["momentum"] if self.nesterov else moments[0]
        return [weight - direction * s["lr"], *moments]


@dataclass(frozen=True)
class AdamRule:
    amsgrad: bool
    decoupled: bool
    maximize: bool

    @property
    def moments(self) -> tuple[str, ...]:
        return ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")[: 2 + self.amsgrad]

    def age(self, state: Mapping[str, Any]) -> float:
        return float(state.get("step", 0))

    def scalars(self, group: Group, age: float) -> dict[str, float]:
        lr, decay = float(group["lr"]), float(group["weight_decay"])
        beta1, beta2 = map(float, group["betas"])
        return {
            "decay": 1 - lr * decay if self.decoupled else decay,
            "share1": 1 - beta1,
            "beta2": beta2,
            "share2": 1 - beta2,
            "eps": float(group["eps"]),
            "step_size": lr / (1 - beta1 ** (age + 1)),
            "correction": (1 - beta2 ** (age + 1)) ** 0.5,
        }

    def apply(
        self, weight: Tensor, gradient: Tensor, moments: list[Tensor], s: Mapping[str, Tensor]
    ) -> list[Tensor]:
        if self.maximize:
            gradient = -gradient
        if self.decoupled:
            weight = weight * s["decay"]
        else:
            gradient = gradient + weight * s["decay"]
        mean = moments[0] + (gradient - moments[0]) * s["share1"]
        square = moments[1] * s["beta2"] + gradient * s["share2"] * gradient
        new = [mean, square, *(torch.maximum(peak, square) for peak in moments[2:])]
        denominator = new[-1].sqrt() / s["correction"] + s["eps"]
        return [weight - mean * s["step_size"] / denominator, *new]


Rule = SgdRule | AdamRule


def rule_of(optimizer: Optimizer, group: Group) -> Rule:
    maximize = bool(group["maximize"])
    if isinstance(optimizer, SGD):
        return SgdRule(bool(group["momentum"] != 0), bool(group["nesterov"]), maximize)
    return AdamRule(bool(group["amsgrad"]), bool(group["decoupled_weight_decay"]), maximize)


def check_optimizer(optimizer: object) -> None:
    name = type(optimizer).__name__
    supported = "a TrainStep supports torch.optim.SGD, Adam and AdamW"
    if not isinstance(optimizer, SGD | Adam):
        raise TypeError(f"the optimizer {name} is not supported: {supported}")
    # PyTorch wraps `step` for its profiler, and again for a scheduler.
    step = inspect.unwrap(vars(optimizer).get("step", type(optimizer).step))
    if step is not inspect.unwrap((SGD if isinstance(optimizer, SGD) else Adam).step):
        raise TypeError(f"the optimizer {name} has a `step` of its own: {supported}")
    if optimizer._optimizer_step_pre_hooks or optimizer._optimizer_step_post_hooks:
        raise ValueError(f"the optimizer {name} has a step hook, which a TrainStep cannot call")
    if any(group.get("differentiable") for group in optimizer.param_groups):
        raise ValueError(f"the optimizer {name} is differentiable, which a TrainStep is not")


def name_groups(optimizer: Optimizer, view: ModelView) -> list[list[str]]:
    """The names of each group's parameters."""
    groups = []
    for index, group in enumerate(optimizer.param_groups):
        names = [view.names.get(id(parameter), "") for parameter in group["params"]]
        for position, name in enumerate(names):
            if name not in view.parameters:
                raise ValueError(
                    f"parameter {position} in the optimizer's group {index}, of shape "
                    f"{list(group['params'][position].shape)}, is not one of the model or of a "
                    "loss module; if the model's was replaced, replace it in the optimizer too"
                )
        groups.append(list(dict.fromkeys(names)))
    return groups


class Cohort(NamedTuple):
    """Parameters of one group that have taken as many steps, and so share their scalars."""

    rule: Rule
    names: tuple[str, ...]
    scalars: tuple[str, ...]


class Plan:
    """One update of the parameters in `used`. The optimizer is left alone until `commit`."""

    def __init__(self, optimizer: Optimizer, view: ModelView, used: Collection[str]) -> None:
        self._optimizer = optimizer
        self._fresh: list[tuple[Tensor, str, Tensor]] = []
        self._counted: list[Tensor] = []
        self.values: dict[Slot, Any] = {}
        cohorts: list[Cohort] = []
        for group, names in zip(optimizer.param_groups, name_groups(optimizer, view), strict=True):
            rule = rule_of(optimizer, group)
            ages: dict[float, list[str]] = {}
            for name in filter(used.__contains__, names):
                ages.setdefault(self._add(rule, name, view.parameters[name]), []).append(name)
            for age, members in ages.items():
                scalars = rule.scalars(group, age)
                self.values |= {(key, len(cohorts)): value for key, value in scalars.items()}
                cohorts.append(Cohort(rule, tuple(members), tuple(scalars)))
        self.cohorts = tuple(cohorts)

    def _add(self, rule: Rule, name: str, parameter: Tensor) -> float:
        state = self._optimizer.state.get(parameter, {})
        for key in rule.moments:
            moment = state.get(key)
            if moment is None:
                moment = torch.zeros_like(parameter, memory_format=torch.contiguous_format)
                self._fresh.append((parameter, key, moment))
            elif moment.shape != parameter.shape or moment.dtype != parameter.dtype:
                raise ValueError(f"the optimizer's {key} of '{name}' has another shape or type")
            self.values[key, name] = moment
        if isinstance(rule, AdamRule):
            count = state.get("step")
            if not isinstance(count, Tensor):
                count = torch.tensor(count or 0, dtype=torch.float32, device="cpu")
                self._fresh.append((parameter, "step", count))
            self._counted.append(count)
        return rule.age(state)

    def commit(self) -> None:
        for parameter, key, tensor in self._fresh:
            self._optimizer.state[parameter][key] = tensor
        if self._counted:
            torch._foreach_add_(self._counted, 1)
