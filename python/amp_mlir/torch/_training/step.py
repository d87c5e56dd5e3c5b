"""The training step."""

import dataclasses
import logging
import math
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch._dynamo.eval_frame import OptimizedModule
from torch.nn.parallel import DistributedDataParallel

from ... import _model
from ..._flat_state import can_move
from ..._type_names import TypeLike
from .._backend.options import Options, parse_options
from . import checkpoint, checkpoint_file
from .backward import Backward, Objective
from .batch import Batch
from .distributed import Ranks
from .optimizers import Plan, check_optimizer, name_groups
from .pieces import KEY, LOSS, NORM, RANDOM, Piece, Slot, Tensors
from .program import COMMITTED, FORWARD_OVERFLOW, REDO, STATUS, Program
from .result import Loss, StepResult
from .scaler import Scaler, check_count, check_number
from .traces import Recent, Trace, Traces
from .update import trace_accumulation, trace_sums, trace_update
from .view import ModelView
from .window import Window

_logger = logging.getLogger("amp_mlir")

_ABSENT: Any = object()
# Seeds are below 2^62, so to add this once for each rank cannot overflow.
_SEEDS_APART = 0x9E3779B97
# What users, timers and job schedulers stop a run with.
_INTERRUPTS = signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2


class TrainStep:
    """Compiles `loss_fn(model(x), y)`, its gradients and the optimizer's update as one function.

    The model's parameters are the f32 master weights. They, its buffers and the optimizer's
    state are updated in place, and not at all by a step that overflows.

    Args:
        optimizer: `torch.optim.SGD`, `Adam` or `AdamW`.
        type: `bf16`, `f16`, `f32`, or `auto` for the best native type.
        init_scale: The first loss scale, if there is a scaler.
        scaler: `dynamic`, `static` or `hysteresis`. By default only f16 has one, `dynamic`.
        growth_factor, backoff_factor, growth_interval: As for `torch.amp.GradScaler`.
        hysteresis: That scaler backs off from this overflow on, counting since it last grew.
        min_scale, max_scale: By default 1 and 2^32, or `init_scale` if it lies beyond.
        patience: This many skips in a row that no lower scale follows are an error.
        on_overflow: `skip` the batch, or `redo` it at a lower scale.
        max_grad_norm: Clips the gradients' global norm.
        accumulation_steps: The calls that make one update, with the mean of their gradients.
        group_parameters: Whether parameters and moments move into flat buffers, for speed.
        policy, report: As for `amp_mlir.compile`.
        process_group: The ranks that train together. By default all; `False` for none.
    """

    __module__ = "amp_mlir.torch"

    def __init__(
        self,
        model: torch.nn.Module,
        loss_fn: Callable[..., Any],
        optimizer: torch.optim.Optimizer,
        type: TypeLike = "auto",
        init_scale: float = 2.0**16,
        *,
        scaler: str | None = None,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        hysteresis: int = 2,
        min_scale: float | None = None,
        max_scale: float | None = None,
        patience: int = 10,
        on_overflow: str = "skip",
        max_grad_norm: float | None = None,
        accumulation_steps: int = 1,
        group_parameters: bool = True,
        policy: str | os.PathLike[str] | None = None,
        report: str | os.PathLike[str] | None = None,
        process_group: Any = None,
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise TypeError(f"model must be a torch.nn.Module, not {model.__class__.__name__}")
        if not callable(loss_fn):
            raise TypeError(f"loss_fn must be callable, not {loss_fn.__class__.__name__}")
        model, wrapper = _unwrap(model)
        self._options = _resolve_type(
            parse_options(None, {"type": type, "policy": policy, "report": report})
        )
        self._scaler = Scaler(
            self._options.type,
            scaler,
            init_scale=init_scale,
            growth_factor=growth_factor,
            backoff_factor=backoff_factor,
            growth_interval=growth_interval,
            hysteresis=hysteresis,
            min_scale=min_scale,
            max_scale=max_scale,
            patience=patience,
            on_overflow=on_overflow,
        )
        if max_grad_norm is not None:
            max_grad_norm = check_number(
                "max_grad_norm", max_grad_norm, math.ulp(0), math.inf, "positive"
            )
        self._max_norm = max_grad_norm
        self._batches = check_count("accumulation_steps", accumulation_steps)
        self._groups = bool(group_parameters)
        self._optimizer = optimizer
        self._objective = Objective(model, loss_fn, 1 / self._batches)
        name_groups(optimizer, self._view())

        self._traces = Traces(self._objective)
        self._closers = Recent[Program]()
        self._window = Window()
        self._latest: Program | None = None
        self._compilations = 0
        seed = int(torch.randint(2**62, (), device="cpu"))
        self._random = torch.tensor([seed, 0], device="cpu")

        if wrapper is not None and process_group is None:
            process_group = wrapper.process_group
        self._ranks = Ranks.find(process_group)
        self._shares_buffers = wrapper is None or wrapper.broadcast_buffers
        if self._ranks:
            is_first = self._ranks.rank == 0
            state = self._ranks.broadcast_object(self.state_dict() if is_first else None)
            if not is_first:
                self.load_state_dict(state)

    @property
    def type(self) -> str:
        """`bf16`, `f16` or `f32`: what the option `type` came to."""
        return self._options.type

    @property
    def scale(self) -> float:
        """The loss scale of the next step."""
        return float(self._scaler.scale)

    @property
    def compilations(self) -> int:
        """How many functions the step has compiled, or taken from the disk cache."""
        return self._compilations

    def __call__(self, x: Any, y: Any = _ABSENT) -> StepResult:
        """A tuple or a dict `x` holds the model's arguments. Without `y`, the loss gets none."""
        batch = Batch(x, [] if y is _ABSENT else [y])
        with _plain_modes():
            view = self._view()
            trace = self._find_trace(view, batch)
            if self._batches == 1:
                results = self._run_whole(view, trace, batch)
            else:
                results = self._run_in_window(view, trace, batch)
        loss = Loss(results[LOSS])
        if STATUS not in results:
            return StepResult(loss, self.scale)
        status = int(results[STATUS])
        if status == FORWARD_OVERFLOW:
            _logger.warning(
                "the step was skipped because the forward pass overflowed: the loss is not "
                "finite, which no loss scale cures"
            )
        norm = float(results[NORM]) if NORM in results else None
        updated = status == COMMITTED
        return StepResult(loss, self.scale, updated, not updated, status == FORWARD_OVERFLOW, norm)

    def __getstate__(self) -> None:
        raise TypeError("a TrainStep cannot be copied or pickled; use its state_dict() or save()")

    def state_dict(self) -> dict[str, Any]:
        """A copy of all that a resumed run needs to be bit-identical."""
        return dict(checkpoint.copy_tree(checkpoint.gather(self._state())))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Raises `CheckpointError`, with nothing changed, if `state` does not fit."""
        with _plain_modes():
            checkpoint.restore(self._state(), state)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `state_dict()` as a safetensors file. A failure leaves `path` as it was."""
        state = self._state()
        narrow = self._latest.narrow_parameters() if self._latest else set()
        order = sorted(state.view.parameters, key=lambda name: name not in narrow)
        first = [f"model.{name}" for name in order]
        checkpoint_file.write(Path(path), checkpoint.gather(state), first)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Raises `CheckpointError`, with nothing changed, if the file is damaged or unfit."""
        try:
            self.load_state_dict(checkpoint_file.read(Path(path)))
        except checkpoint.CheckpointError as error:
            raise checkpoint.CheckpointError(f"cannot load '{path}': {error}") from None

    def _view(self) -> ModelView:
        check_optimizer(self._optimizer)
        view = ModelView(self._objective.model, self._objective.loss_fn)
        view.check()
        return view

    def _state(self) -> checkpoint.State:
        return checkpoint.State(
            self._view(), self._optimizer, self._scaler, self._random, self._window, self._batches
        )

    def _find_trace(self, view: ModelView, batch: Batch) -> Trace:
        names = [name for group in name_groups(self._optimizer, view) for name in group]
        trained = [
            name
            for name in names
            if view.tensors[name].requires_grad and view.tensors[name].numel()
        ]
        return self._traces.find(view, trained, batch)

    def _values(self, view: ModelView) -> dict[Slot, Any]:
        values: dict[Slot, Any] = {("model", name): x for name, x in view.tensors.items()}
        return values | {RANDOM: self._random} | self._window.values()

    def _batch_values(self, view: ModelView, backward: Backward, batch: Batch) -> Tensors:
        seed, counter = self._random.tolist()
        seed += self._ranks.rank * _SEEDS_APART if self._ranks else 0
        key = torch.tensor([seed, counter + self._window.count], device="cpu")
        values: Tensors = {("batch", index): x for index, x in enumerate(batch.tensors)}
        values |= backward.captured
        for slot, (path, name) in backward.attributes.items():
            values[slot] = getattr(view.modules[path], name)
        return values | {KEY: key}

    def _run_whole(self, view: ModelView, trace: Trace, batch: Batch) -> Tensors:
        backward = trace.backward
        plan = Plan(self._optimizer, view, set(backward.used))
        values = self._values(view) | self._batch_values(view, backward, batch) | plan.values
        program = self._latest = trace.programs.get(
            plan.cohorts,
            lambda: self._compile(view, backward, [self._trace_update(plan, values)]),
        )
        return self._update(view, program, plan, values, backward.written)

    def _run_in_window(self, view: ModelView, trace: Trace, batch: Batch) -> Tensors:
        window = self._window
        results = self._accumulate(view, trace, batch.copy() if self._scaler.redoes else batch)
        if window.count < self._batches:
            return results
        try:
            while int((closed := self._close_window(view))[STATUS]) == REDO:
                batches = window.batches
                window.clear()
                for each in batches:
                    results = self._accumulate(view, self._find_trace(view, each), each)
        finally:
            window.clear()
        return results | closed

    def _accumulate(self, view: ModelView, trace: Trace, batch: Batch) -> Tensors:
        backward, window = trace.backward, self._window
        program = self._latest = trace.programs.get(
            None,
            lambda: self._compile(
                view,
                backward,
                [trace_accumulation(backward.used, self._values(view), self._batches)],
            ),
        )
        try:
            window.open(view, backward.used, backward.written)
            results = program(self._values(view) | self._batch_values(view, backward, batch))
            window.count += 1
            window.batches += [batch] if self._scaler.redoes else []
        except BaseException:
            window.clear()  # The sums may hold a part of this batch.
            raise
        return results

    def _close_window(self, view: ModelView) -> Tensors:
        plan = Plan(self._optimizer, view, self._window.sums)
        values = self._values(view) | plan.values
        names = [name for cohort in plan.cohorts for name in cohort.names]
        program = self._closers.get(
            (plan.cohorts, tuple(view.parameters[name].shape for name in names)),
            lambda: self._compile(
                view, None, [trace_sums(names, values), self._trace_update(plan, values)]
            ),
        )
        return self._update(view, program, plan, values, sorted(self._window.pending))

    def _trace_update(self, plan: Plan, values: Mapping[Slot, Any]) -> Piece:
        return trace_update(plan, values, self._max_norm, bool(self._ranks), self._batches)

    def _compile(self, view: ModelView, backward: Backward | None, rest: list[Piece]) -> Program:
        results = [NORM] if NORM in rest[-1].outputs else []
        frozen: list[Slot] = []
        # A policy and a report are about the model, of which the end of a window has nothing.
        options = Options(self._options.type)
        if backward:
            rest, results, options = [backward.piece, *rest], [LOSS, *results], self._options
            changing = {*backward.used, *backward.written}
            frozen = [
                ("model", name)
                for name, tensor in view.tensors.items()
                if name not in changing and tensor.is_floating_point()
            ]
        average = self._ranks.average if self._ranks else None
        # A group whose parameters cannot move would be copied on each call.
        groups = self._groups and all(
            can_move(each) for each in view.parameters.values() if each.requires_grad
        )
        program = Program(rest, results, frozen, options, self._scaler, average, groups)
        self._compilations += 1
        return program

    def _update(
        self,
        view: ModelView,
        program: Program,
        plan: Plan,
        values: Mapping[Slot, Any],
        written: Sequence[str],
    ) -> Tensors:
        with _holding_interrupts():
            results = program(values, redo=self._batches == 1)
            if has_committed := int(results[STATUS]) == COMMITTED:
                plan.commit()
                self._window.commit(view)
        # A scheduler warns unless it sees this.
        vars(self._optimizer)["_opt_called"] = True
        if has_committed and self._ranks and self._shares_buffers:
            self._ranks.broadcast(view.buffers[name] for name in written)
        return results


def _unwrap(model: torch.nn.Module) -> tuple[torch.nn.Module, DistributedDataParallel | None]:
    wrapper = None
    while isinstance(model, OptimizedModule | DistributedDataParallel):
        if isinstance(model, OptimizedModule):
            model = model._orig_mod
        else:
            wrapper, model = model, model.module
            if wrapper._comm_hooks:
                raise ValueError(
                    "the model has a communication hook, which a TrainStep cannot call"
                )
    return model, wrapper


def _resolve_type(options: Options) -> Options:
    """The scaler depends on the type, so the compiler is asked before there is a graph."""
    if options.type != "auto":
        return options
    model = _model.compile("func.func @main() { return }", cache=True)
    return dataclasses.replace(options, type=model.type)


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """Keeps Ctrl-C, and a handler that saves on SIGTERM, from seeing half of an update."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = _INTERRUPTS if is_main else ()
    handlers = {each: handler for each in numbers if callable(handler := signal.getsignal(each))}
    held: list[Any] = []
    try:
        for number in handlers:
            signal.signal(number, lambda *event: held.append(event))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in held:
            handlers[number](number, frame)


@contextmanager
def _plain_modes() -> Iterator[None]:
    """A step means the same under `no_grad`, `inference_mode` and `autocast`."""
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False):
        yield
