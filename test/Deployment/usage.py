# RUN: %{script}
"""A failure names its cause, and leaves the earlier files as they were."""

import os
import resource
import shutil
from pathlib import Path

from deploy import MODELS, call, write_network

TOOL = shutil.which("amp-compile")
write_network("in.mlir")
Path("bad.mlir").write_text("func.func @main(")
deep = f"tensor<{'1x' * 17}f32>"
Path("deep.mlir").write_text(f"func.func @main(%x: {deep}) -> {deep} {{ return %x : {deep} }}")
Path("own.h").write_text("int own(void);")
Path("own.yaml").write_text("version: 1")
Path("temp%").mkdir()
os.environ["TMPDIR"] = os.path.abspath("temp%")
call(TOOL, "in.mlir", "-o", "m.so")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def check(text, *arguments, **options):
    before = snapshot()
    message = call(TOOL, *arguments, status=1, **options).stderr
    assert text in message, message
    assert snapshot() == before
    assert not os.listdir("temp%")


usual = ["in.mlir", "-o", "m.so", "--type=f16"]
check("needs a file", "in.mlir")
check("cannot read 'none.mlir'", "none.mlir", "-o", "m.so")
check("bad.mlir:1:", "bad.mlir", "-o", "m.so")
check("at most 16 dimensions", "deep.mlir", "-o", "m.so")
check("the entry function must be named", MODELS, "-o", "m.so")
check("unknown type 'f8'", "in.mlir", "-o", "m.so", "--type=f8")
check("unknown CPU 'zen9': expected native, ", *usual, "--cpu=zen9")
check("unknown CPU 'i486'", *usual, "--cpu=i486")
check("'a b' cannot start the C names", *usual, "--prefix=a b")
check("give a --prefix", "in.mlir", "-o", "3d.so")
check("the header: cannot write 'none/m.h'", *usual, "--header=none/m.h")
check("the library goes there", *usual, "--header=m.so")
check("would overwrite the IR", *usual, "--header=in.mlir")
check("would overwrite the policy", *usual, "--policy=own.yaml", "--report=own.yaml")
check("'own.h', which amp-compile did not write", "in.mlir", "-o", "libown.so")
check("cannot go beside '/dev/null'", "in.mlir", "-o", "/dev/null")
check("No space left", *usual, "--header=/dev/full")
check("no linker is on PATH", *usual, env=os.environ | {"PATH": os.environ["TMPDIR"]})
check("cannot find the linker 'no-ld'", *usual, "--linker=no-ld")
check("failed (exit status 1)", *usual, "--linker=false")
check("left no library", *usual, "--linker=true")
check("cannot create a temporary folder", *usual, env=os.environ | {"TMPDIR": "none"})
check("too large", *usual, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))

assert "--x86" not in call(TOOL, "--help").stdout
assert "--runtime-path" in call(TOOL, "--help").stdout
assert call(TOOL, "--version").stdout.startswith("amp-compile (amp-mlir) ")
