"""Runs PyTorch's OpInfo samples through the importer and the compiler, and counts the outcomes."""

import argparse
import collections
import fnmatch
import gc
import io
import logging
import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

# Workers are forked, which a running OpenMP team does not survive.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["AMP_CODE_CACHE"] = ""
sys.path.append(str(Path(__file__).parents[1] / "test" / "python"))

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

import amp_mlir
import amp_mlir.torch
from amp_mlir.torch._importer import decomposition_table
from amp_mlir.torch._importer.registry import TRANSLATIONS, aten
from gradient_support import Joint  # type: ignore[import-not-found]

# From the best to the worst. An op gets the worst outcome of its samples.
OUTCOMES = {
    "passed": "every sample gives PyTorch's result",
    "untraced": "PyTorch cannot trace a sample, or run it on this machine",
    "refused": "the importer names something that it does not translate",
    "failed": "the importer or the compiler fails, crashes or hangs",
    "wrong": "a result differs from PyTorch's",
}
UNINITIALIZED = "*empty*"
TOLERANCES: dict[str, Any] = {"rtol": 1e-4, "atol": 1e-4}
TIMEOUT_SECONDS = 120


class Outcome(NamedTuple):
    kind: str
    detail: str = ""


class Batch(torch.nn.Module):
    """Applies an op to several samples, so that they are compiled together."""

    def __init__(self, op: Callable[..., Any], samples: Sequence[Any]) -> None:
        super().__init__()
        self.op = op
        self.leaves, self.structure = tree_flatten([(s.input, s.args, s.kwargs) for s in samples])

    def arguments(self) -> tuple[torch.Tensor, ...]:
        tensors = filter(torch.is_tensor, self.leaves)
        return tuple(x.detach().clone().requires_grad_(x.requires_grad) for x in tensors)

    def forward(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        remaining = iter(tensors)
        leaves = [next(remaining) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        samples = tree_unflatten(leaves, self.structure)
        results = [self.op(first, *args, **kwargs) for first, args, kwargs in samples]
        return [torch.as_tensor(each) for each in tree_leaves(results) if each is not None]


def summarize(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


# What PyTorch gives, and a function that compiles and runs the imported IR.
Imported = tuple[list[torch.Tensor], Callable[[], list[torch.Tensor]]]


def import_forward(batch: Batch, path: Path) -> Imported:
    def run() -> list[torch.Tensor]:
        results = amp_mlir.compile(path, type="f32")(*batch.arguments())
        return list(map(torch.from_numpy, tree_leaves(results)))

    expected = batch(*batch.arguments())
    amp_mlir.torch.export(batch, batch.arguments(), path)
    return expected, run


def import_with_gradients(batch: Batch) -> Imported:
    joint = Joint(batch, *batch.arguments())
    return joint.expected(), lambda: joint.compile()()


def run_batch(info: Any, samples: Sequence[Any], path: Path, gradients: bool) -> Outcome:
    batch = Batch(info.op, samples)
    try:
        expected, run = import_with_gradients(batch) if gradients else import_forward(batch, path)
    except amp_mlir.torch.ExportError as error:
        return Outcome("refused", str(error))
    except Exception as error:
        return Outcome("failed" if raised_by_importer(error) else "untraced", summarize(error))
    try:
        results = run()
    except Exception as error:
        return Outcome("failed", summarize(error))
    try:
        for result, wanted in zip(results, expected, strict=True):
            compare(result, wanted, fnmatch.fnmatch(info.name, UNINITIALIZED))
    except (AssertionError, ValueError) as error:
        return Outcome("wrong", summarize(error))
    return Outcome("passed")


def raised_by_importer(error: Exception) -> bool:
    """Whether `error` comes from a translation or a decomposition of ours."""
    trace = error.__traceback__
    while trace and "._importer.ops." not in trace.tb_frame.f_globals.get("__name__", ""):
        trace = trace.tb_next
    return trace is not None


def compare(actual: torch.Tensor, wanted: torch.Tensor, type_only: bool) -> None:
    if wanted.dtype == torch.bfloat16:
        actual = actual.bfloat16()  # NumPy holds it as float32.
    if type_only:
        actual, wanted = torch.zeros_like(actual), torch.zeros_like(wanted)
    tolerances = TOLERANCES if wanted.dtype in (torch.float32, torch.float64) else {}
    torch.testing.assert_close(actual, wanted, equal_nan=True, **tolerances)


def run_op(info: Any, options: argparse.Namespace, path: Path) -> Outcome:
    count, gradients = options.samples, options.gradients
    try:
        samples = list(info.sample_inputs("cpu", torch.float32, requires_grad=gradients))
    except Exception as error:
        return Outcome("untraced", summarize(error))
    if not samples:
        return Outcome("untraced", "it has no samples")
    if len(samples) > count:
        samples = [samples[(2 * i + 1) * len(samples) // (2 * count)] for i in range(count)]
    outcome = run_batch(info, samples, path, gradients)
    if outcome.kind in ("refused", "untraced") and "op is not supported" not in outcome.detail:
        # The cause may be one sample's, and must not hide a fault in another.
        singles = [run_batch(info, [sample], path, gradients) for sample in samples]
        return max(singles, key=lambda single: list(OUTCOMES).index(single.kind))
    return outcome


def serve(connection: Connection, options: argparse.Namespace, folder: str) -> None:
    # PyTorch prints each graph that it fails to trace.
    sys.stderr = io.StringIO()
    gc.freeze()
    while True:
        info = op_db[connection.recv()]
        connection.send(run_op(info, options, Path(folder, f"{os.getpid()}.mlir")))


class Worker:
    """A process that runs one op at a time, so that a crash or a hang costs only that op."""

    def __init__(self, options: argparse.Namespace, folder: str) -> None:
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, options, folder), daemon=True)
        self.process.start()
        theirs.close()

    def start(self, index: int) -> None:
        self.index, self.deadline = index, monotonic() + TIMEOUT_SECONDS
        self.connection.send(index)

    def poll(self) -> Outcome | None:
        try:
            if self.connection.poll():
                return Outcome(*self.connection.recv())
            if monotonic() < self.deadline:
                return None
            detail = "it hangs"
        except EOFError:
            detail = "it crashes"
        self.stop()
        return Outcome("failed", detail)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def run_all(indices: list[int], options: argparse.Namespace) -> Iterator[tuple[str, Outcome]]:
    waiting = collections.deque(indices)
    idle: list[Worker] = []
    busy: list[Worker] = []
    with tempfile.TemporaryDirectory() as folder:
        while waiting or busy:
            while waiting and len(busy) < options.jobs:
                busy.append(idle.pop() if idle else Worker(options, folder))
                busy[-1].start(waiting.popleft())
            wait([worker.connection for worker in busy], timeout=1)
            for worker in list(busy):
                if outcome := worker.poll():
                    busy.remove(worker)
                    idle += [worker] if worker.process.is_alive() else []
                    yield op_db[worker.index].full_name, outcome
        for worker in idle:
            worker.stop()


def report_core_ops() -> None:
    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    parts = (name.removeprefix("aten::").partition(".") for name in names)
    ops = [getattr(getattr(aten, op), overload or "default") for op, _, overload in parts]
    core = [op for op in ops if torch.Tag.core in op.tags]
    known = {op for op, function in TRANSLATIONS.items() if "refuse." not in repr(function)}
    known |= {*decomposition_table(), *torch.export.default_decompositions().keys()}
    # Tracing turns these into their functional forms, or into numbers.
    known |= {aten.atan2.out, aten.resize_.default, aten.sym_numel.default}
    known |= {aten.sym_storage_offset.default}
    missing = sorted(str(op) for op in core if op not in known)
    print(f"\n{len(core) - len(missing)} of {len(core)} Core ATen ops are imported. These are not:")
    print(", ".join(missing))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench opinfo", description=__doc__)
    parser.add_argument("ops", nargs="*", default=["*"], help="names or patterns, as in 'linalg.*'")
    parser.add_argument("--samples", type=int, default=4, help="of each op, evenly spaced")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="worker processes")
    parser.add_argument("--gradients", action="store_true", help="run the backward pass too")
    options = parser.parse_args()
    if min(options.samples, options.jobs) < 1:
        parser.error("--samples and --jobs must be at least 1")
    indices = [
        index
        for index, info in enumerate(op_db)
        if torch.float32 in info.supported_dtypes("cpu")
        and (info.supports_autograd or not options.gradients)
        and any(fnmatch.fnmatch(info.full_name, pattern) for pattern in options.ops)
    ]
    if not indices:
        parser.error("no op with float32 samples has such a name")
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)

    counts: collections.Counter[str] = collections.Counter()
    for name, outcome in run_all(indices, options):
        counts[outcome.kind] += 1
        if outcome.kind != "passed":
            print(f"{outcome.kind} {name}: {outcome.detail}", flush=True)
    print(
        f"\n{len(indices)} ops of PyTorch {torch.__version__}, up to {options.samples} samples each"
    )
    for kind, meaning in OUTCOMES.items():
        print(f"{counts[kind]:5} {kind:9}{meaning}")
    if not options.gradients:
        report_core_ops()
    return int(counts["failed"] + counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
