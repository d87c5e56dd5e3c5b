# RUN: %{script}
"""What the library and the header hold, and what they do not."""

import os
import shutil
from pathlib import Path

import numpy as np
from deploy import ROOT, RUNTIME, build, call, write_network

EXPORTS = "context load prepare release run run_with signature unload"


def list_exports(path):
    lines = call("llvm-nm", "-D", "--defined-only", path).stdout.splitlines()
    return sorted(line.split()[-1] for line in lines)


# The same bytes come from any folder.
for folder in ("first", "sécond; $(true) %d"):
    Path(folder).mkdir()
    source = Path(folder, "network.mlir").absolute()
    write_network(source)
    call("amp-compile", source, "-o", f"{folder}/model.so", "--runtime-path=$ORIGIN/lib")
    for name in ("model.so", "model.h"):
        contents = Path(folder, name).read_bytes()
        assert contents == Path("first", name).read_bytes()
        for path in (Path.cwd(), ROOT, RUNTIME.parent, "amp-compile-"):
            assert os.fsencode(path) not in contents, (name, path)
    assert sorted(os.listdir(folder)) == ["model.h", "model.so", "network.mlir"]
assert list_exports("first/model.so") == [f"model_{name}" for name in EXPORTS.split()]

Path("first/lib").symlink_to(RUNTIME.parent)
needed = call("ldd", "first/model.so").stdout
assert f"first/lib/{RUNTIME.name}" in needed
assert "libdnnl" in needed
assert not any(word in needed for word in ("libLLVM", "libMLIR", "not found")), needed
call("amp-compile", source, "-o", "plain.so", "--runtime-path=")
assert "PATH" not in call("llvm-readelf", "-d", "plain.so").stdout
assert " RWE " not in call("llvm-readelf", "-lW", "plain.so").stdout

# Any name stays text, and none meets a name of the library.
Path("names.mlir").write_text(r"""
func.func private @model_run(%x: f32) -> f32 attributes {no_inline} {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
func.func @"é */ ??/\0A#error \22\\"(%x: f32) -> f32 {
  %y = call @model_run(%x) : (f32) -> f32
  return %y : f32
}
""")
for linker in filter(shutil.which, ("ld", "ld.lld", "mold")):
    call("amp-compile", "names.mlir", "-o", "model.so", f"--linker={linker}")
    assert len(list_exports("model.so")) == len(EXPORTS.split())
    build("host", "./model.so")
    np.float32(4).tofile("in0")
    call("./host", "1")
    assert np.fromfile("out0", "f").tolist() == [8]

# The header is C++ too, and goes with the project's own.
Path("both.cpp").write_text(
    '#include "model.h"\n#include "plain.h"\n#include "amp/Runtime/Library.h"\n'
)
call(os.environ["CC"], "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/include", "both.cpp")
