# RUN: %{script}
"""A C program gets what amp-run gets."""

import os
from pathlib import Path

import numpy as np
from deploy import MODELS, STEP, build, call, write_network

rng = np.random.default_rng(1)


def run_library(source, flags, arrays, sizes=(), steps=1):
    call("amp-compile", source, "-o", "model.so", *flags)
    build("host", "./model.so")
    for index, array in arrays.items():
        np.asarray(array).tofile(f"in{index}")
    call("./host", str(steps), *map(str, sizes))


def check(source, flags, arrays, sizes=(), results=1, steps=1):
    run_library(source, flags, dict(enumerate(arrays)), sizes, steps)
    for index, array in enumerate(arrays):
        np.save(f"in{index}.npy", array)
    inputs = [f"--input=in{index}.npy" for index in range(len(arrays))]
    outputs = [f"--output=out{index}.npy" for index in range(results)]
    call("amp-run", source, *flags, *inputs, *outputs, f"--steps={steps}")
    for index in range(results):
        expected = np.load(f"out{index}.npy")
        assert Path(f"out{index}").read_bytes() == expected.tobytes(), (source, flags, index)


reference = write_network("network.mlir")
x = rng.standard_normal((37, 24), "f")
for type in ("auto", "f32", "bf16", "FP16"):
    check("network.mlir", [f"--type={type}"], [x], [37])
check("network.mlir", [], [x[:0]], [0])

# Another target has other instructions, and so other last bits.
for type, tolerance in (("f32", 1e-5), ("bf16", 0.1), ("f16", 0.01)):
    run_library("network.mlir", [f"--type={type}", "--cpu=x86-64"], {0: x}, [37])
    actual = np.fromfile("out0", "f").reshape(x.shape)
    np.testing.assert_allclose(actual, reference(x), atol=tolerance)

w = rng.standard_normal((24, 70), "f")
check(MODELS, ["--entry=frozen", "--type=bf16"], [x, w], [37, 24, 24, 70])
mixed = [np.arange(5, 10, dtype="h"), np.int64(3), np.True_, np.ones(3, "e"), np.float64(2)]
check(MODELS, ["--entry=pick"], mixed, [5], results=6)
assert np.fromfile("out0", "h").tolist() == [8]
check(MODELS, ["--entry=nothing"], [], results=0)

# A global that is written does not lie among the read-only weights.
Path("global.mlir").write_text(f"""
memref.global "private" @g : memref<64xf32> = dense<{[float(i) for i in range(64)]}>
func.func @main(%i: index) -> f32 {{
  %g = memref.get_global @g : memref<64xf32>
  %x = memref.load %g[%i] : memref<64xf32>
  %y = arith.addf %x, %x : f32
  memref.store %y, %g[%i] : memref<64xf32>
  return %y : f32
}}""")
check("global.mlir", [], [np.int64(5)], steps=2)
assert np.fromfile("out0", "f").tolist() == [20]

# Doubles are rounded to bf16 once, and without a function that older systems lack.
Path("round.mlir").write_text("""
func.func @main(%x: tensor<?xf64>) -> tensor<?xbf16> {
  %y = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
  return %y : tensor<?xbf16>
}""")
below = np.arange(0x7F7F, dtype="u4")
lower, upper = ((bits << 16).view("f").astype("d") for bits in (below, below + 1))
ties = (lower + upper) / 2
doubles = np.r_[np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf), 1e-300, 1e300, np.inf]
rounded = np.r_[below, below + below % 2, below + 1, 0, 0x7F80, 0x7F80]
doubles = np.r_[doubles, -doubles, np.nan]
run_library("round.mlir", ["--type=f32"], {0: doubles}, [doubles.size])
*numbers, nan = np.fromfile("out0", "u2")
np.testing.assert_array_equal(numbers, np.r_[rounded, rounded + 0x8000])
assert nan & 0x7FFF > 0x7F80
assert "GCC_" not in call("llvm-readelf", "-V", "model.so").stdout

# The first step is redone until the scale fits.
step = [np.zeros((16, 4), "f"), rng.standard_normal((64, 16), "f"), w[:16, :4].copy()]
check(STEP, ["--type=f16"], step, results=5, steps=12)
assert np.fromfile("out2", "f") < 2**24
assert np.fromfile("out4", "i").tolist() == [0]

# Grouped parameters lie in a flat buffer, which has a narrow copy.
Path("grouped.mlir").write_text(STEP.read_text().replace("{amp.scaler", "{amp.group, amp.scaler"))
call("amp-compile", "grouped.mlir", "-o", "model.so", "--type=f16")
build("groups", "./model.so")
call("./groups")

# The policy is followed, and the report is that of amp-run.
Path("policy.yaml").write_text("version: 1\noverrides:\n  - {location: '*', class: deny}\n")
flags = ["--type=bf16", "--policy=policy.yaml", "--fold=false"]
check("network.mlir", flags, [x], [37])
np.testing.assert_allclose(np.fromfile("out0", "f").reshape(x.shape), reference(x), atol=1e-5)
call("amp-compile", "network.mlir", "-o", "model.so", *flags, "--report=ours.json")
call("amp-run", "network.mlir", *flags, "--input=in0.npy", "--report=theirs.json")
assert Path("ours.json").read_text() == Path("theirs.json").read_text()
assert os.path.getsize("ours.json") > 0
