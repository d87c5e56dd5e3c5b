"""Configuration of the lit suite. lit supplies `config` and `lit_config`."""

import os
import subprocess
from pathlib import Path

import lit.formats

source_dir = Path(__file__).parent
binary_dir = Path(config.amp_binary_dir)

config.name = "amp"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python", "unit"]
config.test_source_root = str(source_dir)
config.test_exec_root = str(binary_dir / "test")
config.substitutions.append(("%python", config.python))

# MLIR 22 gives TOSA's target in a pass of its own, and has no quotes on its modes.
extensions = "bf16,controlflow,fft,variable"
if config.mlir_version >= 22:
    validate = '--tosa-attach-target="profiles=pro_int,pro_fp {}" --tosa-validate'
    # Its default level refuses every pad of rank 4.
    target, spell = f"extensions={extensions} level=none", """sed '/mode = /s/"//g'"""
else:
    validate = '--tosa-validate="profile=pro_int,pro_fp {}"'
    target, spell = f"extension={extensions}", "cat"
config.substitutions += [
    ("%validate-any-level", validate.format("level=none")),
    ("%validate", validate.format(target)),
    ("%spell-tosa", spell),
]

tool_dirs = [binary_dir / "bin", Path(config.filecheck).parent, config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*map(str, tool_dirs), os.environ["PATH"]])
for name in (
    "AMP_FORCE_NARROW",
    "DNNL_MAX_CPU_ISA",
    "HOME",
    "OMP_NUM_THREADS",
    "ONEDNN_MAX_CPU_ISA",
    "PYTHONNOUSERSITE",
):
    if name in os.environ:
        config.environment[name] = os.environ[name]
# Tests run side by side, so an idle OpenMP thread must not spin on a core.
config.environment["OMP_WAIT_POLICY"] = "passive"

preload = {}
if getattr(config, "sanitizer_runtime", ""):
    config.available_features.add("sanitizers")
    preload = {"LD_PRELOAD": config.sanitizer_runtime, "ASAN_OPTIONS": "detect_leaks=0"}

# The probe is a process of its own, so that oneDNN sees the tests' environment.
probe = subprocess.run(
    [config.python, source_dir / "lit_features.py", config.amp_runtime],
    env=config.environment | preload,
    capture_output=True,
    text=True,
    check=False,
)
if probe.returncode != 0:
    lit_config.fatal(f"cannot ask the runtime about this CPU:\n{probe.stderr}")
config.available_features.update(probe.stdout.split())
