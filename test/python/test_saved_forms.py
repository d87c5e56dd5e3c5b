"""Arrays, text and type names in the forms in which users have them."""

import codecs
import importlib.metadata
import json
import subprocess

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import amp_mlir
from test_compile import identity

PRODUCT = """// Größe
func.func @"tête"(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %y = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32> loc("层")
  return %y : tensor<8x8xf32>
}
"""
X = np.arange(64, dtype=np.float32).reshape(8, 8) % 7
SPELLINGS = [
    *(("f16", name) for name in ("F16", "fp16", "Half", "float16", np.float16, torch.half)),
    *(("bf16", name) for name in ("BF16", "bfloat16", torch.bfloat16)),
    *(("f32", name) for name in ("FP32", "float32", np.dtype(">f4"), torch.float32)),
]


def test_floats_of_any_width_and_order():
    model = identity("tensor<8x8xf32>")
    for dtype in ("<f8", ">f8", ">f4", "<f2", ">f2"):
        for order in "CF":
            given = (X / 3).astype(dtype, order=order)
            assert_array_equal(model(given), given.astype(np.float32), strict=True)
    assert_array_equal(model(torch.tensor(X).double().T), X.T, strict=True)
    assert np.isinf(model(X + np.float64(np.inf))).all()
    with pytest.raises(ValueError, match=r"argument 0 has the value 1e\+300 at \(0, 1\), which"):
        model(X.astype(float) * 1e300)


def test_float64_is_rounded_to_bfloat16_once():
    model = identity("tensor<?xbf16>")
    tie, step = 1 + 2**-8, 2**-7
    given = [tie, tie + 2**-40, tie + step - 2**-40, -tie - 2**-40, 1e-300, np.inf, np.nan]
    expected = [1, 1 + step, 1 + step, -1 - step, 0, np.inf, np.nan]
    assert_array_equal(model(np.array(given, ">f8")), expected)
    with pytest.raises(ValueError, match="does not fit in bfloat16"):
        model(np.array([1e39]))


def test_integers_never_change():
    model = identity("tensor<?xi32>")
    for dtype in (">i8", "u8", "u2", "i1", "?"):
        assert_array_equal(model(np.array([0, 1], dtype)), np.int32([0, 1]), strict=True)
    assert model([]).shape == (0,)
    for given in (np.int64([0, 2**31]), np.uint64([0, 2**64 - 1]), torch.tensor([0, -(2**40)])):
        with pytest.raises(ValueError, match=r"at \(1,\), which does not fit in int32"):
            model(given)
    with pytest.raises(TypeError, match="must be int32, not float64"):
        model(np.ones(2))
    with pytest.raises(TypeError, match="must be int32, not object"):
        model(np.array([1, 2], object))
    with pytest.raises(ValueError, match=r"the value 2 .* bool"):
        identity("tensor<?xi1>")(np.uint8([1, 2]))
    floats = identity("tensor<f32>", "tensor<bf16>")
    assert floats(2**24, 256) == (2**24, 256)
    for given in ((2**24 + 1, 0), (0, 257)):
        with pytest.raises(ValueError, match=f"the value {max(given)}, which does not fit"):
            floats(*given)


def test_samples_of_a_module_from_an_archive(tmp_path):
    torch.manual_seed(0)
    module = torch.nn.Linear(8, 8)
    np.savez_compressed(tmp_path / "x.npz", x=np.asfortranarray([X, -X], ">f8"))
    with np.load(tmp_path / "x.npz") as archive:
        found = amp_mlir.compare(module, archive["x"], "Half")
    assert found.results == amp_mlir.compare(module, np.array([X, -X]), "f16").results


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_text_from_windows(tmp_path, encoding):
    def save(name, text):
        mark = codecs.BOM_UTF16_BE if encoding == "utf-16-be" else b""
        (tmp_path / name).write_bytes(mark + text.replace("\n", "\r\n").encode(encoding))
        return tmp_path / name

    source, report = save("mon modèle.mlir", PRODUCT), tmp_path / "报 告.json"
    policy = save("ma règle.yaml", "version: 1\noverrides:\n- location: 层\n  class: deny\n")
    model = amp_mlir.compile(str(source), "bf16", "tête", policy=policy, report=report)
    assert_array_equal(model(X), X @ X)
    assert "bf16" not in model.ir
    assert "层" in json.dumps(json.loads(report.read_bytes()), ensure_ascii=False)
    convert = amp_mlir._native.to_bytecode
    assert convert(source.read_bytes(), b"a") == convert(PRODUCT.encode(), b"a")


def test_type_names_and_dtypes():
    for expected, given in SPELLINGS:
        assert amp_mlir.compile(PRODUCT, given).type == amp_mlir.type_name(given) == expected
    assert amp_mlir.compile(PRODUCT, "Auto").type == amp_mlir.compile(PRODUCT).type
    with pytest.raises(amp_mlir.Error, match="unknown type 'float64'"):
        amp_mlir.compile(PRODUCT, torch.float64)


def test_type_names_in_pytorch(tmp_path):
    from amp_mlir.torch._backend.options import parse_options

    for expected, given in SPELLINGS:
        assert parse_options(None, {"type": given}).type == expected
    module, x = torch.nn.Linear(8, 8), torch.tensor(X)
    options = {"type": torch.float16, "report": tmp_path / "report.json"}
    with torch.no_grad():
        torch.compile(module, backend="amp", options=options)(x)
    assert json.loads(options["report"].read_bytes())["type"] == "f16"


def test_all_parts_have_one_version():
    assert amp_mlir.__version__ == importlib.metadata.version("amp-mlir")
    for tool in ("amp-opt", "amp-run"):
        printed = subprocess.check_output([tool, "--version"], text=True)
        assert printed.startswith(f"{tool} (amp-mlir) {amp_mlir.__version__}\nMLIR ")
