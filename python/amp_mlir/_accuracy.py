"""Finds where a model's error comes from, and the fastest policy within a budget."""

import contextlib
import inspect
import math
import numbers
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._arrays import Array, from_result
from ._findings import Comparison, Tuning, read_comparison, read_tuning
from ._groups import Signature
from ._model import _check_options, _encode_path, _log_notices, _read
from ._samples import Indexed, open_samples, to_arguments
from ._type_names import TypeLike

if TYPE_CHECKING:
    import torch

_Source: TypeAlias = "str | bytes | os.PathLike[str] | torch.nn.Module"
_Path: TypeAlias = str | os.PathLike[str] | None
_Progress: TypeAlias = Callable[[str, int, int], object]


class _ProgressLine:
    """On a terminal one line that changes and goes away, and elsewhere a line for each stage."""

    def __init__(self) -> None:
        self._shown = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        line = f"amp_mlir: {stage}"
        if sys.stderr.isatty():
            line += f" {done}/{total}" * (total > 1)
            self.clear()
            print(line, end="", file=sys.stderr, flush=True)
        elif line != self._shown:
            print(line, file=sys.stderr, flush=True)
        self._shown = line

    def clear(self) -> None:
        if self._shown and sys.stderr.isatty():
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
        self._shown = ""


class _Host:
    """What the engine calls while it works."""

    def __init__(
        self,
        samples: Indexed,
        flatten: Callable[[tuple[Any, ...]], tuple[Any, ...]],
        progress: _Progress | None,
        metric: Callable[..., Any] | None,
    ) -> None:
        self._samples = samples
        self._flatten = flatten
        self._progress = progress
        self._metric = metric
        self._passes_index = metric is not None and _count_required(metric) > 2
        self._signature: Signature | None = None

    def get_sample(self, index: int, view: _native.SignatureView) -> list[Array]:
        signature = self._signature = self._signature or Signature(view)
        sample = self._samples[index]
        try:
            values = self._flatten(to_arguments(sample))
            signature.check_count(len(values))
            pairs = zip(signature.parameters, values, strict=True)
            arguments = [(parameter.read(value), 0) for parameter, value in pairs]
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {index}: {error}") from None
        return [array for array, _ in signature.gather(arguments)]

    def tell(self, notices: list[str], stage: str, done: int, total: int) -> None:
        if notices and isinstance(self._progress, _ProgressLine):
            self._progress.clear()
        _log_notices(notices)
        if self._progress is not None:
            self._progress(stage, done, total)

    def measure(self, results: list[Array], references: list[Array], index: int) -> float:
        assert self._metric is not None
        both = [tuple(map(from_result, arrays)) for arrays in (results, references)]
        values = [arrays[0] if len(arrays) == 1 else arrays for arrays in both]
        error = self._metric(*values, *[index] * self._passes_index)
        if not hasattr(error, "__float__") or math.prod(getattr(error, "shape", ())) != 1:
            raise TypeError(f"metric must return one number, not {error!r}")
        return float(error.item() if hasattr(error, "item") else error)


def _count_required(function: Callable[..., Any]) -> int:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return 0
    return sum(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in parameters
    )


@contextlib.contextmanager
def _open_study(
    model: _Source,
    samples: Iterable[Any] | Indexed,
    options: tuple[str, str, bool, bytes],
    progress: bool | _Progress | None,
    metric: Callable[..., Any] | None = None,
) -> Iterator[_native.Study]:
    if not (callable(progress) or isinstance(progress, bool | None)):
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")
    pytorch = sys.modules.get("torch")
    module: Any = model if pytorch and isinstance(model, pytorch.nn.Module) else None
    source = _read(model) if module is None else None
    line = _ProgressLine()
    tell = progress if callable(progress) else line if progress else None
    with open_samples(samples) as indexed, contextlib.ExitStack() as stack:
        stack.callback(line.clear)
        flatten: Callable[[tuple[Any, ...]], tuple[Any, ...]] = tuple
        if source is None:
            from .torch._example import ExportedModule

            if tell is not None:
                tell("exporting", 0, 1)
            exported = ExportedModule(module, to_arguments(indexed[0]))
            source, flatten = (exported.source, exported.name), exported.flatten
        host = _Host(indexed, flatten, tell, metric)
        text, name = source
        yield _native.Study(text, name, *options, len(indexed), host)


def compare(
    path_or_text: _Source,
    samples: Iterable[Any] | Indexed,
    type: TypeLike = "auto",
    *,
    entry: str | None = None,
    fold: bool = True,
    policy: _Path = None,
    html: _Path = None,
    top: int = 10,
    progress: bool | _Progress | None = False,
) -> Comparison:
    """Runs a function in f32 and in mixed precision, and finds each op's part of the error.

    Args:
        path_or_text: IR, as for `compile`, or a PyTorch module, which is exported with the
            first sample.
        samples: For each call a tuple of arguments, or a single array. What cannot be
            indexed is read once, into a temporary file. No array is written.
        type, entry, fold, policy: As for `compile`.
        html: A file that receives a page with the graph and charts.
        top: How many ops `str()` of the result lists, or 0 for all.
        progress: Whether to print progress to standard error, or a function that takes the
            stage, the steps that are done, and their total.

    Raises what `compile` does, and whatever `samples` or `progress` raise.
    """
    options = _check_options(type, entry, fold, policy)
    page = _encode_path("html", html)
    if not isinstance(top, int) or top < 0:
        raise ValueError(f"top must be a number of ops, or 0 for all, not {top!r}")
    with _open_study(path_or_text, samples, options, progress) as study:
        return read_comparison(*study.compare(page, top))


def tune(
    path_or_text: _Source,
    samples: Iterable[Any] | Indexed,
    max_error: float,
    type: TypeLike = "auto",
    *,
    metric: Callable[..., Any] | None = None,
    entry: str | None = None,
    fold: bool = True,
    policy: _Path = None,
    output: _Path = None,
    progress: bool | _Progress | None = True,
) -> Tuning:
    """Finds the fastest policy that it can whose error is at most `max_error`.

    Args:
        path_or_text, samples, type, entry, fold, progress: As for `compare`.
        max_error: The budget: for the greatest relative L2 error of any result, taken
            over the samples together, or else for the mean of `metric` over them.
        metric: Gives one sample's error from `(results, references)`, each of which is an
            array, or a tuple unless there is exactly one. If it needs a third argument, it
            gets the sample's index.
        policy: The policy to start from.
        output: A file that receives the new policy.

    Raises what `compare` does, and whatever `metric` raises.
    """
    options = _check_options(type, entry, fold, policy)
    path = _encode_path("output", output)
    if not isinstance(max_error, numbers.Real):
        raise TypeError(f"max_error must be a number, not {max_error!r}")
    if not 0 <= float(max_error) < math.inf:
        raise ValueError(f"max_error must be a finite number, 0 or more, not {max_error!r}")
    if metric is not None and not callable(metric):
        raise TypeError(f"metric must be a function, not {metric!r}")
    with _open_study(path_or_text, samples, options, progress, metric) as study:
        return read_tuning(*study.tune(float(max_error), metric is not None, path))
