"""Imports the modules named, in order, uses amp-mlir, and lists the libraries then loaded."""

import importlib
import sys
from pathlib import Path


def use_numpy(source: Path) -> None:
    import numpy as np

    import amp_mlir

    random = np.random.default_rng(0)
    x, w = (random.standard_normal(shape, np.float32) for shape in [(32, 64), (64, 48)])
    model = amp_mlir.compile(source, type="f32")
    np.testing.assert_allclose(model(x, w), np.maximum(x @ w, 0), atol=1e-4)
    try:
        amp_mlir.compile("func.func @main() { nonsense }")
    except amp_mlir.Error:
        return
    sys.exit("bad IR was accepted")


def use_torch() -> None:
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_num_threads(3)
    layers = nn.Conv2d(8, 32, 3), nn.BatchNorm2d(32), nn.GELU(), nn.Flatten(2), nn.Linear(900, 64)
    model, x = nn.Sequential(*layers).eval(), torch.randn(4, 8, 32, 32)
    compiled = torch.compile(model, backend="amp", fullgraph=True, options={"type": "f32"})
    with torch.no_grad():
        torch.testing.assert_close(compiled(x), model(x), atol=1e-4, rtol=1e-4)
    expected = torch.autograd.grad(model(x).square().mean(), next(model.parameters()))
    found = torch.autograd.grad(compiled(x).square().mean(), next(model.parameters()))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)

    import ctypes

    threads = ctypes.CDLL("libAmpRuntime.so").ampQueryThreadCount()
    assert threads == 3, f"PyTorch has 3 threads, but amp-mlir has {threads}"


def main() -> None:
    source, *modules = sys.argv[1:]
    for module in modules:
        importlib.import_module(module)
    if "torch" in modules:
        use_torch()
    use_numpy(Path(source))
    assert ("torch" in sys.modules) == ("torch" in modules)
    maps = Path("/proc/self/maps").read_text().splitlines()
    print(*sorted({line[line.index("/") :] for line in maps if ".so" in line}), sep="\n")


if __name__ == "__main__":
    main()
