import os

# On a busy machine, an idle OpenMP thread that spins slows every test.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import pytest
import torch
from torch.utils._pytree import tree_leaves

import amp_mlir


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture(autouse=True, scope="session")
def private_code_cache(tmp_path_factory):
    """Keeps the tests, and the processes that they start, out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMP_CODE_CACHE", str(tmp_path_factory.mktemp("code")))
        yield


@pytest.fixture
def export(tmp_path):
    """Exports a module or a function of tensors, and returns the file's path."""

    class Function(torch.nn.Module):
        def __init__(self, function):
            super().__init__()
            self.function = function

        def forward(self, *args):
            return self.function(*args)

    def export(model, *args, name="model.mlir"):
        module = model if isinstance(model, torch.nn.Module) else Function(model)
        amp_mlir.torch.export(module, args, tmp_path / name)
        return tmp_path / name

    return export


@pytest.fixture
def check(export):
    """Checks that a model, compiled as written, gives what PyTorch gives."""

    def check(model, *args, **tolerances):
        path = export(model, *args)
        results = tree_leaves(amp_mlir.compile(path, type="f32")(*args))
        with torch.no_grad():
            expected = tree_leaves(model(*args))
        for index, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
            actual = torch.from_numpy(actual)
            torch.testing.assert_close(
                actual.bfloat16() if wanted.dtype == torch.bfloat16 else actual,
                wanted,
                equal_nan=True,
                msg=lambda message, index=index: f"result {index}: {message}",
                **tolerances,
            )
        return path

    return check


@pytest.fixture
def segments(monkeypatch):
    """Starts Dynamo afresh, without gradients, and lists what the backend compiles."""
    from amp_mlir.torch._backend import compiler

    functions = []

    def record(model, make=compiler.TensorFunction):
        functions.append(make(model))
        return functions[-1]

    monkeypatch.setattr(compiler, "TensorFunction", record)
    torch.compiler.reset()
    with torch.no_grad():
        yield functions
