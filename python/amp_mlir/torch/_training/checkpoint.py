"""Gathers the state of a step in a dict, and restores it whole or not at all."""

import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch.optim import SGD, AdamW, Optimizer
from torch.utils._pytree import tree_map

from .batch import Batch
from .optimizers import AdamRule, name_groups, rule_of
from .scaler import Scaler
from .view import ModelView
from .window import Window

VERSION = 1


class CheckpointError(ValueError):
    """A checkpoint is damaged, is too new, or belongs to another model or optimizer."""

    __module__ = "amp_mlir.torch"


class State(NamedTuple):
    """Where a step's state lies."""

    view: ModelView
    optimizer: Optimizer
    scaler: Scaler
    random: torch.Tensor
    window: Window
    accumulation_steps: int


def copy_tree(tree: Any) -> Any:
    def copy_leaf(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            return leaf.detach().clone(memory_format=torch.contiguous_format)
        return copy.deepcopy(leaf)

    return tree_map(copy_leaf, tree)


def gather(state: State) -> dict[str, Any]:
    """The tensors are the step's own, not copies."""
    view, optimizer, scaler, random, window, steps = state
    groups = list(zip(optimizer.param_groups, name_groups(optimizer, view), strict=True))
    moments = {name: optimizer.state.get(tensor) for name, tensor in view.parameters.items()}
    window.drop_overwritten(view)
    unfinished = {
        "steps": steps,
        "count": window.count,
        "loss": window.loss,
        "sums": window.sums,
        "buffers": window.pending,
        "batches": [batch.rebuild(batch.tensors) for batch in window.batches],
    }
    return {
        "version": VERSION,
        "model": view.tensors,
        "optimizer": {
            "kind": _kind_of(optimizer),
            "state": {name: dict(sorted(each.items())) for name, each in moments.items() if each},
            "param_groups": [{**group, "params": names} for group, names in groups],
        },
        "scaler": {"kind": scaler.kind, "scale": scaler.scale, "counters": scaler.counters},
        "random": random,
        "window": unfinished if window.count else None,
    }


def check_version(version: object) -> None:
    _require(type(version) is int and version > 0, "it is no checkpoint of a TrainStep")
    _require(
        version in range(VERSION + 1),
        f"it has version {version}, which is newer than this amp-mlir's {VERSION}",
    )


def restore(state: State, saved: Mapping[str, Any]) -> None:
    view, optimizer, scaler, random, window, _ = state
    check_version(saved.get("version") if isinstance(saved, Mapping) else None)
    try:
        _check_tensors("the model", saved["model"], view.tensors)
        _check_optimizer(state, saved["optimizer"])
        _check_tensor("the random key", saved["random"], random)
        takes_scale = _check_scaler(scaler, saved["scaler"])
        batches = _check_window(state, saved["window"], takes_scale) if saved["window"] else []
        groups = copy_tree(saved["optimizer"]["param_groups"])
    except CheckpointError:
        raise
    except KeyError as error:
        raise CheckpointError(f"it lacks the entry {error}") from None
    except (ArithmeticError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise CheckpointError(f"it is malformed: {error}") from None

    with torch.no_grad():
        for name, tensor in view.tensors.items():
            tensor.copy_(saved["model"][name])
        for name, parameter in view.parameters.items():
            old = optimizer.state.pop(parameter, {})
            for key, value in saved["optimizer"]["state"].get(name, {}).items():
                # In place if it can be, as the tensor may lie in a flat buffer.
                fits = _describe(old.get(key)) == _describe(value) and torch.is_tensor(value)
                optimizer.state[parameter][key] = (
                    old[key].copy_(value) if fits else copy_tree(value)
                )
        for group, settings in zip(optimizer.param_groups, groups, strict=True):
            group.update(settings, params=group["params"])
        random.copy_(saved["random"])
        if takes_scale:
            scaler.scale.copy_(saved["scaler"]["scale"])
            scaler.counters.copy_(saved["scaler"]["counters"])
        window.clear()
        if unfinished := saved["window"]:
            window.count, window.batches = unfinished["count"], batches
            window.loss.copy_(unfinished["loss"])
            window.sums = copy_tree(dict(unfinished["sums"]))
            for name, value in unfinished["buffers"].items():
                window.hold(name, view.buffers[name], value)


def _kind_of(optimizer: Optimizer) -> str:
    if isinstance(optimizer, SGD):
        return "SGD"
    return "AdamW" if isinstance(optimizer, AdamW) else "Adam"


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise CheckpointError(reason)


def _describe(value: object) -> str:
    if not isinstance(value, torch.Tensor) or value.is_meta or value.layout != torch.strided:
        return "no dense tensor"
    return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"


def _check_tensor(what: str, saved: object, own: torch.Tensor) -> None:
    found, wanted = _describe(saved), _describe(own)
    _require(found == wanted, f"{what} is {found} in the checkpoint, but {wanted} here")


def _check_tensors(
    owner: str, saved: Mapping[str, Any], own: Mapping[str, torch.Tensor], whole: bool = True
) -> None:
    for name in own if whole else ():
        _require(name in saved, f"it lacks {owner}'s '{name}'")
    for name, tensor in saved.items():
        _require(name in own, f"it has '{name}', which {owner} lacks")
        _check_tensor(f"{owner}'s '{name}'", tensor, own[name])


def _check_optimizer(state: State, saved: Mapping[str, Any]) -> None:
    optimizer, parameters = state.optimizer, state.view.parameters
    kind = _kind_of(optimizer)
    _require(saved["kind"] == kind, f"its optimizer is {saved['kind']}, not {kind}")
    groups, count = name_groups(optimizer, state.view), len(saved["param_groups"])
    _require(count == len(groups), f"it has {count} parameter groups, not {len(groups)}")
    for index, (group, names) in enumerate(zip(saved["param_groups"], groups, strict=True)):
        _require(list(group["params"]) == names, f"its group {index} has other parameters")
        rule = rule_of(optimizer, group)
        rule.scalars(group, 1)
        for name in names:
            if isinstance(rule, AdamRule) and (moments := saved["state"].get(name)):
                for key in ("step", "exp_avg", "exp_avg_sq"):
                    _require(key in moments, f"it lacks the {key} of '{name}'")
                _require(rule.age(moments) >= 0, f"the step count of '{name}' is negative")
    for name, moments in saved["state"].items():
        _require(name in parameters, f"it has moments of '{name}', which the model lacks")
        for key, value in moments.items():
            if key != "step" and value is not None:
                _check_tensor(f"the {key} of '{name}'", value, parameters[name])


def _check_scaler(scaler: Scaler, saved: Mapping[str, Any]) -> bool:
    """Whether the scale carries over. It means nothing between f16 and a type without one."""
    _check_tensor("the scale", saved["scale"], scaler.scale)
    _check_tensor("the scaler's counters", saved["counters"], scaler.counters)
    _require(0 < float(saved["scale"]) < math.inf, f"its scale is {float(saved['scale'])}")
    return bool((saved["kind"] == "none") == (scaler.kind == "none"))


def _check_window(state: State, saved: Mapping[str, Any], takes_scale: bool) -> list[Batch]:
    steps, count = state.accumulation_steps, saved["count"]
    within = "it was saved within a window of accumulation"
    _require(saved["steps"] == steps, f"{within} of {saved['steps']} steps, not {steps}")
    _require(type(count) is int and 0 < count < steps, f"{within}, after {count!r} steps")
    _require(takes_scale, f"{within}, with another kind of scaler")
    _check_tensor("the window's loss", saved["loss"], state.window.loss)
    _check_tensors("the model", saved["sums"], state.view.parameters, whole=False)
    _check_tensors("the model", saved["buffers"], state.view.buffers, whole=False)
    if not state.scaler.redoes:
        return []
    _require(len(saved["batches"]) == count, f"{within}, without the batches that a redo needs")
    return [Batch(x, targets).copy() for x, *targets in saved["batches"]]
