"""Writes a PyTorch model to a file of MLIR."""

import os
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch

from ._importer import import_program


def export(
    model: torch.nn.Module,
    args: Sequence[Any] | torch.Tensor,
    path: str | os.PathLike[str],
    *,
    dynamic_shapes: Any = None,
) -> None:
    """Writes `model`, traced on the example arguments `args`, as the function `@main`.

    The function takes the tensors in `args`, with their shapes, and returns the tensors
    in the model's result, both flattened. Weights are stored in the file, which is
    bytecode if `path` ends in `.mlirbc` and otherwise text. `dynamic_shapes` says which
    sizes may vary from call to call, as for `torch.export.export`.

    Raises `ExportError` for what cannot be translated. A failure leaves `path` as it was.
    """
    destination = Path(path)
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"cannot write '{destination}': its folder does not exist")
    if destination.is_dir():
        raise IsADirectoryError(f"cannot write '{destination}': it is a folder")

    chunks = translate(model, args, dynamic_shapes)
    if destination.suffix == ".mlirbc":
        from .._native import to_bytecode

        chunks = [to_bytecode(b"".join(chunks), os.fsencode(destination))]
    _write_atomically(destination, chunks)


def translate(
    model: torch.nn.Module, args: Sequence[Any] | torch.Tensor, dynamic_shapes: Any = None
) -> Iterable[bytes]:
    """The text of the IR that `export` writes, in pieces."""
    with torch.no_grad():
        program = torch.export.export(
            model,
            (args,) if isinstance(args, torch.Tensor) else tuple(args),
            dynamic_shapes=dynamic_shapes,
        )
        return import_program(program).serialize()


def _write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        with path.open("wb") as stream:
            stream.writelines(chunks)
        return
    path = path.resolve()
    partial = path.with_name(f".amp-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as stream:
            stream.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
