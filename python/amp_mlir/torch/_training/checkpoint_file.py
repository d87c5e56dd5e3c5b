"""Stores a checkpoint as a safetensors file.

The library reads it. It does not write it, because it would sort the tensors by name.
"""

import json
import numbers
import os
import re
import secrets
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from .._importer.ir import raw_bytes
from .checkpoint import CheckpointError, check_version

_FORMAT = "amp-mlir.TrainStep"
# The limit of the safetensors library.
_MAX_HEADER_BYTES = 100_000_000
_DTYPES = {
    torch.float64: "F64",
    torch.float32: "F32",
    torch.bfloat16: "BF16",
    torch.float16: "F16",
    torch.int64: "I64",
    torch.int32: "I32",
    torch.int16: "I16",
    torch.int8: "I8",
    torch.uint8: "U8",
    torch.bool: "BOOL",
}


def write(path: Path, state: Mapping[str, Any], first: Sequence[str]) -> None:
    """`first` names the tensors that the data starts with, in order."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write '{path}': its folder does not exist")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write '{path}': it is a folder")
    if path.exists() and not path.is_file():
        raise OSError(f"cannot write '{path}': it is no regular file")
    found: dict[str, torch.Tensor] = {}
    structure = json.dumps(_encode(state, "", found))
    tensors = {name: found[name] for name in first} | found
    header: dict[str, Any] = {
        "__metadata__": {
            "format": "pt",
            "contents": _FORMAT,
            "version": str(state["version"]),
            "structure": structure,
            "crc32": _checksum(structure, tensors),
        }
    }
    offset = 0
    for name, tensor in tensors.items():
        span = [offset, offset := offset + tensor.nbytes]
        header[name] = {"dtype": _DTYPES[tensor.dtype], "shape": tensor.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    start = len(text).to_bytes(8, "little") + text
    _replace_durably(path.resolve(), start, map(raw_bytes, tensors.values()))


def read(path: Path) -> dict[str, Any]:
    import safetensors

    _check_length(path)
    try:
        with safetensors.safe_open(path, "pt") as file:  # type: ignore[no-untyped-call]
            metadata = file.metadata() or {}
            version = metadata.get("version", "") if metadata.get("contents") == _FORMAT else ""
            check_version(int(version) if re.fullmatch("[0-9]{1,9}", version) else None)
            tensors = {name: _read_tensor(file, name) for name in file.offset_keys()}
    except safetensors.SafetensorError as error:
        raise CheckpointError(f"it is corrupt: {error}") from None
    structure = metadata.get("structure", "")
    if metadata.get("crc32") != _checksum(structure, tensors):
        raise CheckpointError("it is corrupt: its checksum is wrong")
    try:
        return dict(_decode(json.loads(structure), tensors))
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise CheckpointError(f"it is malformed: {error!r}") from None


def _read_tensor(file: Any, name: str) -> torch.Tensor:
    try:
        tensor: torch.Tensor = file.get_tensor(name)
    except (RuntimeError, TypeError, ValueError):
        raise CheckpointError(f"it is corrupt: {name!r} has an impossible shape") from None
    return tensor


def _check_length(path: Path) -> None:
    """The library does not tell a file that was cut short from other damage."""
    with path.open("rb") as stream:
        size, start = os.fstat(stream.fileno()).st_size, stream.read(9)
        if start[8:] not in (b"{", b""):
            raise CheckpointError("it is no safetensors file")
        end = 8 + int.from_bytes(start[:8], "little")
        if _MAX_HEADER_BYTES + 8 < end <= size:
            raise CheckpointError(
                f"its header has {end - 8} bytes, but the limit is {_MAX_HEADER_BYTES}"
            )
        if end <= size:
            try:
                header = json.loads(start[8:] + stream.read(max(end - 9, 0)))
                header.pop("__metadata__", None)
                end += max((entry["data_offsets"][1] for entry in header.values()), default=0)
            except (LookupError, OverflowError, RecursionError, TypeError, ValueError):
                raise CheckpointError("it is corrupt: its header cannot be read") from None
    if size < end:
        raise CheckpointError(f"it is truncated: it has {size} bytes, and needs at least {end}")


def _checksum(structure: str, tensors: Mapping[str, torch.Tensor]) -> str:
    total = zlib.crc32(structure.encode())
    for name, tensor in sorted(tensors.items()):
        label = json.dumps([name, _DTYPES.get(tensor.dtype), tensor.shape])
        total = zlib.crc32(raw_bytes(tensor), zlib.crc32(label.encode(), total))
    return f"{total:08x}"


def _encode(value: Any, name: str, tensors: dict[str, torch.Tensor]) -> Any:
    """JSON for `value`, whose tensors go into `tensors` under their paths."""

    def encode_part(key: object, part: Any) -> Any:
        return _encode(part, f"{name}.{key}" if name else str(key), tensors)

    if isinstance(value, torch.Tensor) and value.dtype in _DTYPES:
        while name in tensors:
            name += "_"
        tensors[name] = value
        return {"tensor": name}
    if isinstance(value, dict) and all(isinstance(key, str | int) for key in value):
        return {"dict": [[key, encode_part(key, part)] for key, part in value.items()]}
    if type(value) in (list, tuple):
        return {type(value).__name__: [encode_part(*each) for each in enumerate(value)]}
    if isinstance(value, bool | str | None):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    kind = value.dtype if isinstance(value, torch.Tensor) else type(value).__name__
    raise TypeError(f"a checkpoint file cannot hold '{name}', of type {kind}")


def _decode(value: Any, tensors: Mapping[str, torch.Tensor]) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, contents),) = value.items()
    if kind == "tensor":
        return tensors[contents]
    if kind == "dict":
        return {key: _decode(part, tensors) for key, part in contents}
    return {"list": list, "tuple": tuple}[kind](_decode(part, tensors) for part in contents)


def _replace_durably(path: Path, start: bytes, chunks: Iterable[memoryview]) -> None:
    """After a crash or a loss of power, `path` is the old file or the whole new one."""
    partial = path.with_name(f".amp-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as stream:
            stream.write(start)
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
