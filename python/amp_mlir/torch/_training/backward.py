"""Traces the forward and the backward pass as one functional graph."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._functorch._aot_autograd.functional_utils import (
    from_fun,
    has_data_mutation,
    sync_functional_tensor,
    to_fun,
)
from torch._ops import OpOverload
from torch._subclasses import FakeTensorMode
from torch._subclasses.fake_tensor import DataDependentOutputException, DynamicOutputShapeException
from torch._subclasses.functional_tensor import FunctionalTensorMode
from torch.fx import GraphModule, Node
from torch.fx.experimental import symbolic_shapes
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext
from torch.fx.traceback import preserve_node_meta
from torch.nn.modules.batchnorm import _NormBase

from .._importer import ExportError, describe, seed_random_ops, training_decomposition_table
from .batch import Batch
from .locations import Locations
from .pieces import KEY, LOSS, Piece, Slot, Tensors
from .plain_paths import plain_paths
from .view import ModelView

aten = torch.ops.aten

_logger = logging.getLogger("amp_mlir")

_DEPENDS_ON_DATA = (
    DataDependentOutputException,
    DynamicOutputShapeException,
    symbolic_shapes.GuardOnDataDependentSymNode,
)
_WRITES_ELSEWHERE = (
    "cannot compile the step: it writes a tensor that is no buffer of the model or of a loss module"
)


@dataclass(frozen=True)
class Objective:
    """What is differentiated. `weight` is one batch's share of the mean."""

    model: torch.nn.Module
    loss_fn: Callable[..., Any]
    weight: float

    def __call__(self, x: Any, *targets: Any) -> torch.Tensor:
        if isinstance(x, dict):
            output = self.model(**x)
        else:
            output = self.model(*x) if isinstance(x, tuple) else self.model(x)
        loss = self.loss_fn(output, *targets)
        if not isinstance(loss, torch.Tensor):
            raise TypeError(f"loss_fn must return a tensor, not {type(loss).__name__}")
        if loss.numel() != 1:
            raise ValueError(f"loss_fn must return one number, not the shape {list(loss.shape)}")
        return (loss.reshape(()) if loss.ndim else loss).float()


@dataclass(frozen=True)
class Backward:
    """Gives the loss, the gradients of the parameters in `used`, and the `written` buffers."""

    piece: Piece
    used: list[str]
    written: list[str]
    # Tensors that the model or the loss reads from elsewhere, such as a closure.
    captured: Tensors
    # Those of them that are attributes, and so can be replaced: by module and key.
    attributes: dict[Slot, tuple[str, str]]
    # Whether the graph is right for a batch of these shapes.
    accepts: Callable[[Sequence[torch.Size]], bool]


def trace_backward(
    objective: Objective,
    view: ModelView,
    trained: Sequence[str],
    batch: Batch,
    varying: Collection[tuple[int, int]] = (),
) -> Backward:
    """`varying` has the sizes that are symbolic, as positions in the batch and dimensions."""
    mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv())
    examples = [_fake_input(mode, x, index, varying) for index, x in enumerate(batch.tensors)]
    fakes: Tensors = {("batch", index): fake for index, fake in enumerate(examples)}
    with mode:
        for name, tensor in view.tensors.items():
            fakes["model", name] = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
        fakes[KEY] = torch.empty(2, dtype=torch.int64, device="cpu")
    for name in trained:
        fakes["model", name].requires_grad_()
    locations = Locations(view.modules)
    outputs: list[Slot] = []
    loose_after: dict[str, object] = {}

    def flat(*tensors: torch.Tensor) -> list[Any]:
        given: Any = dict(zip(fakes, [to_fun(each) for each in tensors], strict=True))
        arguments = batch.rebuild([given["batch", index] for index in range(len(examples))])
        lent = {name: given["model", name] for name in view.tensors}
        with view.replaced(lent), locations.following_forward():
            were_finite = [each.isfinite() for each in _read_variances(view)]
            loss = objective(*arguments)
            locations.follow_backward(loss)
            value = _check_variances(loss.detach(), were_finite, _read_variances(view))
            leaves = {name: lent[name] for name in trained}
            results = _differentiate(loss, value, objective.weight, leaves)
            results |= _find_writes(view, lent)
            loose_after.update(view.read_loose_state())
        outputs.extend(results)
        return [from_fun(each) for each in results.values()]

    try:
        with (
            plain_paths(view.modules.values()),
            mode,
            enable_python_dispatcher(),
            FunctionalTensorMode(),
            preserve_node_meta(),  # Each node then names the op that it was decomposed from.
        ):
            table = training_decomposition_table()
            module = make_fx(flat, table, _disable_torch_fn_metadata_mode=True)(*fakes.values())
    except _DEPENDS_ON_DATA as error:
        raise ExportError(
            "cannot compile the step: the model or the loss branches on the values in a tensor, "
            "or makes a Python number of one"
        ) from error
    except ZeroDivisionError as error:
        if all(tensor.numel() for tensor in batch.tensors):
            raise
        raise ValueError("the batch is empty") from error
    except RuntimeError as error:
        if "mutating a non-functional tensor" not in str(error):
            raise
        raise ExportError(_WRITES_ELSEWHERE) from error
    locations.apply(module.graph)
    key = module.graph.find_nodes(op="placeholder")[-1]
    if any(_writes_input(node) for node in module.graph.nodes):
        raise ExportError(_WRITES_ELSEWHERE)
    captured = _lift_captured(module, view)
    for node in module.graph.find_nodes(
        op="call_function", target=aten._assert_tensor_metadata.default
    ):
        module.graph.erase_node(node)
    _warn_of_lost_state(view.read_loose_state(), loose_after, captured)
    _refuse_redraws(module)
    seed_random_ops(module, key)
    module.graph.eliminate_dead_code()
    places = {id(tensor): (path, key) for path, key, tensor in view.attributes()}
    return Backward(
        Piece(module, [*fakes, *captured], outputs),
        [str(name) for role, name in outputs if role == "gradient"],
        [str(name) for role, name in outputs if role == "model"],
        captured,
        {slot: places[id(tensor)] for slot, tensor in captured.items() if id(tensor) in places},
        _make_guard(mode, examples) if varying else batch.shapes.__eq__,
    )


def _read_variances(view: ModelView) -> list[torch.Tensor]:
    norms = [each for each in view.modules.values() if isinstance(each, _NormBase)]
    return [each.running_var for each in norms if each.training and each.running_var is not None]


def _check_variances(
    loss: torch.Tensor, were_finite: Sequence[torch.Tensor], variances: Sequence[torch.Tensor]
) -> torch.Tensor:
    """Makes the loss NaN if a variance has overflowed, which its norm would hide as zeros."""
    pairs = zip(were_finite, variances, strict=True)
    overflows = [was_finite & ~variance.isfinite() for was_finite, variance in pairs]
    return torch.where(torch.cat(overflows).any(), torch.nan, loss) if overflows else loss


def _differentiate(
    loss: torch.Tensor, value: torch.Tensor, weight: float, leaves: Mapping[str, torch.Tensor]
) -> Tensors:
    """`value` is the loss as it is checked and reported."""
    if not loss.requires_grad or not leaves:
        raise ValueError("the loss depends on no parameter that the optimizer is to train")
    seed = torch.ops.amp.loss_seed(torch.full_like(value, weight), value)
    gradients = torch.autograd.grad(loss, list(leaves.values()), seed, allow_unused=True)
    results = {LOSS: value}
    for name, gradient in zip(leaves, gradients, strict=True):
        if gradient is not None:
            if gradient.layout != torch.strided:
                raise ExportError(f"cannot compile the step: the gradient of '{name}' is sparse")
            results["gradient", name] = gradient
    return results


def _find_writes(view: ModelView, lent: Mapping[str, torch.Tensor]) -> Tensors:
    for tensor in lent.values():
        sync_functional_tensor(tensor)
    written = {name: tensor for name, tensor in lent.items() if has_data_mutation(tensor)}
    written |= view.assigned(lent)
    for name, new in written.items():
        old = view.tensors[name]
        if name in view.parameters:
            raise ExportError(f"cannot compile the step: the model writes its parameter '{name}'")
        if new is None or new.shape != old.shape or new.dtype != old.dtype:
            raise ExportError(f"cannot compile the step: the buffer '{name}' changes shape or type")
    return {("model", name): tensor.detach() for name, tensor in written.items()}


def _warn_of_lost_state(
    before: Mapping[str, object], after: Mapping[str, object], captured: Tensors
) -> None:
    def is_lost(old: object, new: object) -> bool:
        if isinstance(old, torch.Tensor):
            # One that is replaced unread, as by weight norm, carries nothing to the next call.
            return new is not old and any(old is each for each in captured.values())
        return new is not old and (isinstance(new, torch.Tensor) or new != old)

    if lost := [name for name, new in after.items() if is_lost(before.get(name), new)]:
        _logger.warning(
            "the forward pass assigns '%s'%s, which a TrainStep does not keep; what is to last "
            "must be a registered buffer",
            lost[0],
            f" and {len(lost) - 1} more" if lost[1:] else "",
        )


def _writes_input(node: Node) -> bool:
    """All writes are gone from the graph, but for those to tensors that it has captured."""
    return isinstance(node.target, OpOverload) and node.target._schema.is_mutable


def _draws(node: Node) -> bool:
    is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    # Attention has that tag for a dropout that it never has on the CPU.
    return is_random and "attention" not in str(node.target)


def _refuse_redraws(module: GraphModule) -> None:
    """A dropout that a custom function recomputes would draw another mask."""
    (seed,) = module.graph.find_nodes(op="call_function", target=torch.ops.amp.loss_seed.default)
    for node in module.graph.nodes:
        if node > seed and _draws(node):
            raise ExportError(
                f"cannot compile {describe(node)}: it draws random numbers in the backward pass; "
                "for activation checkpointing, use torch.utils.checkpoint"
            )


def _lift_captured(module: GraphModule, view: ModelView) -> Tensors:
    """Makes inputs of the constants that are no literals, so that writes to them are seen."""
    graph, captured = module.graph, dict[Slot, torch.Tensor]()
    last = graph.find_nodes(op="placeholder")[-1]
    for node in graph.find_nodes(op="get_attr"):
        tensor = getattr(module, node.target)
        is_literal = any(user.target is aten.lift_fresh_copy.default for user in node.users)
        if not isinstance(tensor, torch.Tensor) or is_literal:
            continue
        if id(tensor) in view.names and tensor.requires_grad:
            raise ExportError(
                f"cannot compile the step: '{view.names[id(tensor)]}' is read through a reference "
                "that was taken earlier; read it from its module on each call"
            )
        with graph.inserting_after(last):
            last = graph.placeholder(f"captured{len(captured)}")
        last.meta["val"] = node.meta.get("val", tensor)
        node.replace_all_uses_with(last)
        graph.erase_node(node)
        captured["captured", len(captured)] = tensor
    return captured


def _fake_input(
    mode: FakeTensorMode, tensor: torch.Tensor, index: int, varying: Collection[tuple[int, int]]
) -> torch.Tensor:
    sizes = [
        DimDynamic.DYNAMIC if (index, axis) in varying else DimDynamic.STATIC
        for axis in range(tensor.ndim)
    ]
    # A tensor of its own, so that the trace knows nothing of strides or aliases.
    dense = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
    return mode.from_tensor(dense, symbolic_context=StatelessSymbolicContext(sizes))


def _make_guard(
    mode: FakeTensorMode, examples: Sequence[Any]
) -> Callable[[Sequence[torch.Size]], bool]:
    symbols: Any = mode.shape_env
    code = symbols.produce_guards_expression(examples, ignore_static=False) or "True"
    return lambda shapes: bool(
        symbols.evaluate_guards_expression(code, [torch.empty(s, device="meta") for s in shapes])
    )
