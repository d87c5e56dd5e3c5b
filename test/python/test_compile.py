"""`compile`, and the arrays that go in and out of a model."""

import gc
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import amp_mlir

ADD = """
func.func @add(%x: tensor<?x3xf32>, %y: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %sum = arith.addf %x, %y : tensor<?x3xf32>
  return %sum : tensor<?x3xf32>
}
"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def identity(*types):
    names = [f"%x{index}" for index in range(len(types))]
    parameters = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    results = ", ".join(types)
    body = f"return {', '.join(names)} : {results}"
    return amp_mlir.compile(f"func.func @main({parameters}) -> ({results}) {{ {body} }}")


@pytest.fixture(scope="module")
def add():
    return amp_mlir.compile(ADD)


def test_importing_the_package_does_not_import_torch():
    script = "import sys, amp_mlir; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_sources(tmp_path):
    path = tmp_path / "{add}.mlir"
    path.write_text(ADD)
    for source in (path, str(path), ADD.encode(), " ".join(ADD.split())):
        assert_array_equal(amp_mlir.compile(source)(X, X), X + X)


def test_entry():
    source = ADD + ADD.replace("@add", "@multiply").replace("addf", "mulf")
    assert_array_equal(amp_mlir.compile(source, entry="multiply")(X, X), X * X)
    with pytest.raises(amp_mlir.Error, match="multiply"):
        amp_mlir.compile(source)
    with pytest.raises(amp_mlir.Error, match="divide"):
        amp_mlir.compile(source, entry="divide")


def test_bad_sources_and_options(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.mlir"):
        amp_mlir.compile(str(tmp_path / "absent.mlir"))
    with pytest.raises(amp_mlir.Error, match=r"<string>:3:\d+.*arith\.nonsense"):
        amp_mlir.compile(ADD.replace("addf", "nonsense"))
    with pytest.raises(amp_mlir.Error, match="<bytes>:1"):
        amp_mlir.compile(b"\xff\xfe not UTF-8")
    with pytest.raises(amp_mlir.Error, match="int3"):
        amp_mlir.compile(ADD, type="int3")
    with pytest.raises(TypeError, match="type must be"):
        amp_mlir.compile(ADD, type=16)
    with pytest.raises(TypeError, match="path or IR, not ReLU"):
        amp_mlir.compile(torch.nn.ReLU())


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((X,), TypeError, r"takes 2 arguments \(float32\[\?, 3\], float32\[\?, 3\]\), not 1"),
        ((X, X.T), ValueError, r"argument 1 must have the shape \[\?, 3\], not \[3, 2\]"),
        ((X[0], X), ValueError, r"argument 0 must have the shape \[\?, 3\], not \[3\]"),
        ((X, X.astype(int)), TypeError, "argument 1 must be float32, not int64"),
        ((X, torch.ones(2, 3).bfloat16()), TypeError, "argument 1 must be float32, not bfloat16"),
        ((X, torch.ones(2, 3, device="meta")), TypeError, "argument 1 .* on the CPU"),
        ((None, X), TypeError, "argument 0 must be float32, not NoneType"),
        ((X, [[1], [2, 3]]), ValueError, "argument 1 is not a valid"),
    ],
)
def test_bad_arguments(add, arguments, error, message):
    with pytest.raises(error, match=message):
        add(*arguments)


def test_a_failed_call_leaves_the_model_usable():
    model = amp_mlir.compile("""
      func.func @main(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>, %init: tensor<?x?xf32>)
          -> tensor<?x?xf32> {
        %y = dnn.matmul ins(%x, %w : tensor<?x?xf32>, tensor<?x?xf32>)
            outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32> loc("product")
        return %y : tensor<?x?xf32>
      }""")
    with pytest.raises(amp_mlir.Error, match="product"):
        model(X, X, X)
    assert_array_equal(model(X, X.T, X[:, :2]), X @ X.T)


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
        X.astype(X.dtype.newbyteorder()),
        np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 3),
        np.frombuffer(X.tobytes(), np.float32).reshape(2, 3),
        torch.tensor(X, requires_grad=True),
        torch.tensor(X.T.copy()).T,
        X.tolist(),
    ],
    ids=[
        *("fortran", "strided", "reversed", "byte-swapped", "unaligned", "read-only"),
        *("torch", "torch-transposed", "list"),
    ],
)
def test_any_array_will_do(add, array):
    assert_array_equal(add(array, X), X + X)


def test_empty_arrays(add):
    assert add(X[:0], X[:0]).shape == (0, 3)


def test_every_element_type():
    types = {"f64": "f8", "f32": "f4", "f16": "f2", "i64": "i8", "i32": "i4", "i16": "i2"}
    types |= {"i8": "i1", "ui8": "u1", "i1": "?"}
    arrays = [X.astype(dtype) for dtype in types.values()]
    results = identity(*(f"tensor<2x3x{name}>" for name in types))(*arrays)
    assert isinstance(results, tuple)
    for result, array in zip(results, arrays, strict=True):
        assert_array_equal(result, array, strict=True)
        assert not np.shares_memory(result, array)


def test_python_numbers_take_the_type_of_the_signature():
    model = identity("tensor<f32>", "tensor<ui8>")
    assert model(0.5, 200) == (0.5, 200)
    with pytest.raises(TypeError, match="argument 1 must be uint8, not float64"):
        model(0.5, 0.5)
    with pytest.raises(ValueError, match=r"argument 1 .*300"):
        model(0.5, 300)


def test_bfloat16_takes_and_gives_float32():
    model = identity("tensor<?xbf16>")
    ties = [1 + 2**-8, 1 + 3 * 2**-8]
    x = torch.cat([torch.randn(100), torch.tensor([*ties, 3.4e38, -np.inf, np.nan])])
    for argument in (x, x.numpy(), x.bfloat16()):
        assert_array_equal(model(argument), x.bfloat16().float().numpy(), strict=True)
    with pytest.raises(TypeError, match="bfloat16 or float32, not uint16"):
        model(np.ones(2, np.uint16))


def test_dense_arrays_are_not_copied(add):
    x = np.ones((100_000, 3), np.float32)
    tensor = torch.from_numpy(x)
    tracemalloc.start()
    result = add(x, tensor)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert not result.flags.owndata


def test_results_outlive_later_calls_and_the_model():
    model = amp_mlir.compile(ADD)
    first = model(X, X)
    second = model(X, -X)
    second += 1
    del model
    gc.collect()
    assert_array_equal(first, X + X)
    assert_array_equal(second, np.ones_like(X))


def test_notices_are_logged_once():
    script = """if True:
        import logging, sys, numpy, amp_mlir
        logging.basicConfig(stream=sys.stdout)
        model = amp_mlir.compile(sys.argv[1], type="bf16")
        for _ in range(2):
            model(numpy.ones((64, 64), "f4"))
    """
    source = """
      func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
        %init = tensor.empty() : tensor<64x64xf32>
        %y = dnn.matmul ins(%x, %x : tensor<64x64xf32>, tensor<64x64xf32>)
            outs(%init : tensor<64x64xf32>) -> tensor<64x64xf32>
        return %y : tensor<64x64xf32>
      }"""
    process = subprocess.run(
        [sys.executable, "-c", script, source],
        env={**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"},
        capture_output=True,
        text=True,
        check=True,
    )
    [notice] = process.stdout.splitlines()
    assert notice.startswith("WARNING:amp_mlir:")
    assert "f32" in notice
    assert process.stderr == ""


def test_auto_without_a_narrow_type_rounds_only_bound_weights():
    code = """
import numpy as np, amp_mlir
rng = np.random.default_rng(0)
w = rng.standard_normal((256, 256), np.float32)
rounded = ((w.view(np.uint32) + 0x7FFF + (w.view(np.uint32) >> 16 & 1)) & 0xFFFF0000).view("f4")
for type, rows, used in (("auto", 2, rounded), ("auto", 64, w), ("f32", 2, w)):
    x, t = rng.standard_normal((rows, 256), np.float32), f"tensor<{rows}x256xf32>"
    model = amp_mlir.compile(f'''
      func.func @main(%x: {t}, %w: tensor<256x256xf32> {{amp.frozen}}) -> {t} {{
        %y = dnn.matmul ins(%x, %w : {t}, tensor<256x256xf32>) outs(%x : {t}) -> {t}
        return %y : {t}
      }}''', type)
    assert model.type == "f32"
    np.testing.assert_allclose(model(x, w), x.astype("f8") @ used, atol=2e-4)
"""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert b"computing in f32" in run.stderr
