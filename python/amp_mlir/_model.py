"""Compiles IR, and calls the result."""

import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._arrays import Array, Parameter, from_result
from ._groups import Signature
from ._type_names import TypeLike, type_name

_logger = logging.getLogger("amp_mlir")

# Marks the notices about the CPU, which are the same for every model of a process.
_ABOUT_CPU = " on this CPU"
_logged_about_cpu: set[str] = set()


class ProfileEvent(NamedTuple):
    """One executed op."""

    op: str
    """What ran, with its post-ops: `convolution+sum+relu`."""
    location: str
    types: str
    """The types of its operands and its result: `bf16,bf16->f32`."""
    shape: str
    """The sizes of its result: `1x64x56x56`. May be empty."""
    kernel: str
    """The kernel that really ran: oneDNN's name for it, or `generated`."""
    seconds: float
    flops: float
    """Floating-point operations, or 0 where they were not counted."""


class Model:
    """A function that `compile` has made. Threads may call it at the same time."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        self._signature = Signature(native)
        self._parameters = self._signature.parameters
        self._log_notices()

    def __call__(self, *arrays: Any) -> Any:
        """Returns a NumPy array, or a tuple of them unless there is exactly one result.

        Arguments marked `amp.state` are updated in place, and are not among the results.
        """
        results = tuple(map(from_result, self._run(arrays, profile=False)[0]))
        return results[0] if len(results) == 1 else results

    def profile(self, *arrays: Any) -> list[ProfileEvent]:
        """Calls the function and times each op. A first call also does one-time work."""
        return [ProfileEvent(*row) for row in self._run(arrays, profile=True)[1]]

    def initial_values(self) -> dict[int, Array]:
        """New arrays for the arguments that have `amp.initial`, such as the loss scale."""
        arrays = enumerate(parameter.make_initial() for parameter in self._parameters)
        return {index: array for index, array in arrays if array is not None}

    @property
    def state(self) -> list[int]:
        """The positions of the arguments that a call updates."""
        return [index for index, parameter in enumerate(self._parameters) if parameter.is_state]

    @property
    def type(self) -> str:
        """`bf16`, `f16` or `f32`: what the option `type` came to."""
        return self._native.type()

    @property
    def ir(self) -> str:
        """The IR at the level of oneDNN's primitives, with large constants elided."""
        return self._native.ir()

    @property
    def counters(self) -> dict[str, int]:
        """Running totals of the work that a steady-state call does not do."""
        return self._native.counters()

    @property
    def from_cache(self) -> bool:
        """Whether the code came from the disk cache."""
        return self._native.is_from_cache()

    def __repr__(self) -> str:
        return f"<amp_mlir.Model({', '.join(map(str, self._parameters))}) in {self.type}>"

    def _run(self, arrays: tuple[Any, ...], profile: bool) -> tuple[list[Array], list[list[Any]]]:
        self._signature.check_count(len(arrays))
        arguments = list(map(Parameter.accept, self._parameters, arrays))
        gathered = self._signature.gather(arguments) if self._signature.flat else arguments
        try:
            return self._native.run(gathered, profile)
        finally:
            self._signature.scatter(gathered, arguments)
            self._log_notices()

    def _log_notices(self) -> None:
        _log_notices(self._native.take_notices())


def _log_notices(notices: list[str]) -> None:
    for notice in notices:
        if notice not in _logged_about_cpu:
            _logger.warning("%s", notice)
        if _ABOUT_CPU in notice:
            _logged_about_cpu.add(notice)


def compile(
    path_or_text: str | bytes | os.PathLike[str],
    type: TypeLike = "auto",
    entry: str | None = None,
    fold: bool = True,
    *,
    policy: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    cache: bool = False,
) -> Model:
    """Compiles a function for this CPU.

    Args:
        path_or_text: A file of MLIR, in text or bytecode, or the IR itself.
        type: `bf16`, `f16`, `f32` for "as written", or `auto` for the best native type.
            Other usual spellings serve too, as do NumPy's and PyTorch's dtypes.
        entry: The function's name. By default `main`, or else the only public function.
        fold: Whether to fold batch norm into convolutions.
        policy: A YAML file that changes the built-in precision policy.
        report: A JSON file that receives each decision and its reason.
        cache: Whether to keep the compiled code on disk, and look for it there.

    Raises `OSError` if the IR's file cannot be read, and `Error` for any other failure.
    """
    options = *_check_options(type, entry, fold, policy), _encode_path("report", report)
    source, name = _read(path_or_text)
    return Model(_native.Model(source, name, *options, bool(cache)))


def _check_options(
    type: object, entry: object, fold: object, policy: object
) -> tuple[str, str, bool, bytes]:
    if not isinstance(entry, str | None):
        raise TypeError(f"entry must be a function's name, not {entry!r}")
    return type_name(type), entry or "", bool(fold), _encode_path("policy", policy)


def _encode_path(role: str, path: object) -> bytes:
    if path is None:
        return b""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{role} must be a file's path, not {path!r}")
    encoded = os.fsencode(path)
    if not encoded or b"\0" in encoded:
        raise ValueError(f"{role} must be a file's path, not {path!r}")
    return encoded


def _read(source: object) -> tuple[bytes, bytes]:
    """The IR, and the name by which messages refer to it."""
    if isinstance(source, bytes):
        return source, b"<bytes>"
    if isinstance(source, str) and ("{" in source or "\n" in source) and not os.path.exists(source):
        return source.encode(), b"<string>"
    if isinstance(source, str | os.PathLike):
        return Path(source).read_bytes(), os.fsencode(source)
    raise TypeError(f"expected a path or IR, not {source.__class__.__name__}")
