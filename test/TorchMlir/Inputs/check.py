"""Checks both uses on both forms of a network in this folder against PyTorch's result."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Relative to the result's largest magnitude. The tanh GELU's constant is off by 2e-4 in torch-mlir.
TOLERANCES = {"f32": 1e-4, "f16": 8 * 2.0**-11, "bf16": 8 * 2.0**-8}


def find_errors(stem, folder):
    expected = np.load(f"{stem}.y.npy")
    mixed, output = folder / "mixed.mlir", folder / "y.npy"
    for dialect in ("linalg", "tosa"):
        source = f"{stem}.{dialect}.mlir"
        for type_name, tolerance in TOLERANCES.items():
            runs = {"amp-run": [source, f"--type={type_name}"]}
            if type_name != "f32":
                narrow = f"--amp-mixed-precision=type={type_name}"
                subprocess.run(["amp-opt", source, narrow, "-o", mixed], check=True)
                if f"x{type_name}>" not in mixed.read_text():
                    yield f"{dialect}: amp-opt narrowed nothing to {type_name}"
                runs["amp-opt"] = [mixed, "--type=f32"]
            for use, arguments in runs.items():
                files = [f"--input={stem}.x.npy", f"--output={output}"]
                subprocess.run(["amp-run", *arguments, *files], check=True)
                error = np.abs(np.load(output) - expected).max() / np.abs(expected).max()
                if not error <= tolerance:
                    yield f"{dialect} by {use} in {type_name} is off by {error:.3g}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(find_errors(Path(__file__).with_name(sys.argv[1]), Path(scratch))) or 0)
