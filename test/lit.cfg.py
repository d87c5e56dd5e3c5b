# ruff: noqa: F821
"""Configuration of the lit suite. lit supplies `config`."""

import os
from pathlib import Path

import lit.formats

binary_dir = Path(config.amp_binary_dir)

config.name = "amp"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python", "unit"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(binary_dir / "test")
config.substitutions.append(("%python", config.python))

tool_dirs = [binary_dir / "bin", Path(config.filecheck).parent, config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*map(str, tool_dirs), os.environ["PATH"]])
for name in ("HOME", "ONEDNN_MAX_CPU_ISA", "AMP_FORCE_NARROW"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
