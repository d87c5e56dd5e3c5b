"""What a benchmark says of the machine that it runs on."""

import importlib.metadata
import platform
import re
from pathlib import Path

import amp_mlir


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", text, re.MULTILINE))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    # Virtual machines often give a name that hides the generation.
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def versions() -> str:
    installed = {each.name: each.version for each in importlib.metadata.distributions()}
    names = ("torch", "transformers", "openvino", "onnxruntime")
    return ", ".join(f"{name} {installed[name]}" for name in names if name in installed)


def resolve_type(type: str) -> str:
    """The type that amp-mlir computes in on this CPU."""
    return amp_mlir.compile("func.func @main() { return }", type=type).type
