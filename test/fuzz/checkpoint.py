"""The fuzz target of the checkpoint file's reader. Its arguments are libFuzzer's."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import torch

from amp_mlir.torch._training import checkpoint_file
from amp_mlir.torch._training.checkpoint import CheckpointError

TENSOR = torch.zeros(2)


def with_header(header):
    return len(header).to_bytes(8, "little") + header + bytes(TENSOR.nbytes)


def with_structure(structure):
    metadata = {
        "contents": "amp-mlir.TrainStep",
        "version": "1",
        "structure": structure,
        "crc32": checkpoint_file._checksum(structure, {"x": TENSOR}),
    }
    entry = {"dtype": "F32", "shape": TENSOR.shape, "data_offsets": [0, TENSOR.nbytes]}
    return with_header(json.dumps({"__metadata__": metadata, "x": entry}).encode())


def read_checkpoint(data, path):
    """Reads `data` as a file, and as the parts that a length and a checksum guard.

    Returns whether any of these is accepted.
    """
    is_accepted = False
    for contents in (data, with_header(data), with_structure(data.decode(errors="replace"))):
        path.write_bytes(contents)
        with contextlib.suppress(CheckpointError):
            checkpoint_file.read(path)
            is_accepted = True
    return is_accepted


def main():
    import atheris

    for name in ("read", "_read_tensor", "_check_length", "_decode"):
        atheris.instrument_func(getattr(checkpoint_file, name))
    with tempfile.NamedTemporaryFile() as file:
        atheris.Setup(sys.argv, lambda data: read_checkpoint(data, Path(file.name)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
