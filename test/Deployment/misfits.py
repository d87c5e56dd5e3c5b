# RUN: %{script}
"""A CPU or a runtime that does not fit is an error at load."""

import os
import re
from pathlib import Path

import numpy as np
from deploy import RUNTIME, build, call, write_network

WRONG_CPU, WRONG_RUNTIME = 3, 4
# The kernel's names for some of what each CPU has.
NEEDS = {
    "x86-64-v2": "ssse3 popcnt",
    "x86-64-v3": "avx avx2 fma f16c bmi2 movbe",
    "x86-64-v4": "avx2 avx512f avx512bw avx512cd avx512dq avx512vl",
    "znver4": "sse4a avx512f avx512vbmi avx512_vbmi2 avx512_vnni avx512_bf16",
    "sapphirerapids": "avx512f avx512_bf16 avx512_fp16",
    "bdver4": "xop fma4 sse4a avx2",
}

build("format1", RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}")
call("./format1")

write_network("network.mlir")
np.ones(24, "f").tofile("in0")
call("amp-compile", "network.mlir", "-o", "model.so")
build("host", "./model.so")
call("./host", "1", "1")
native = Path("model.so").read_bytes()

flags = set(re.findall(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[0].split())
for cpu, needs in NEEDS.items():
    call("amp-compile", "network.mlir", "-o", "model.so", f"--cpu={cpu}")
    has_bf16 = "avx512_bf16" in needs
    assert f"in {'bf16' if has_bf16 else 'f32'}, for {cpu}." in Path("model.h").read_text()
    code = call("llvm-objdump", "-d", "--no-show-raw-insn", "model.so").stdout
    assert ("%zmm" in code) == ("avx512f" in needs), cpu
    load = re.findall(r"<model_load>:\n(.*?)\n\n", code, re.S)[0]
    assert not re.search(r":\s+v", load), load
    lacking = {name.replace("_", "") for name in set(needs.split()) - flags}
    message = call("./host", "1", "1", status=WRONG_CPU if lacking else 0).stdout
    if lacking:
        named = re.findall(rf"compiled for {cpu}, and this CPU lacks (.*):", message)[0].split(", ")
        assert set(named) & set(needs.replace("_", "").split()) == lacking, message

# A model from a later compiler, with all symbols bound at once.
Path("model.so").write_bytes(native.replace(b"ampMatmul\0", b"ampFuture\0"))
eager = os.environ | {"LD_BIND_NOW": "1"}
message = call("./host", "1", "1", status=WRONG_RUNTIME, env=eager).stdout
assert "calls ampFuture, which this runtime lacks" in message

# A runtime from before there were libraries.
Path("model.so").write_bytes(native)
Path("old").mkdir()
call(os.environ["CC"], "-shared", "-xc", os.devnull, "-o", f"old/{RUNTIME.name}")
old = eager | {"LD_LIBRARY_PATH": "old"}
assert "too old" in call("./host", "1", "1", status=WRONG_RUNTIME, env=old).stdout
