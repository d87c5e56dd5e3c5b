"""What a benchmark says of the machine that it runs on."""

import platform
import re
from pathlib import Path


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", text, re.MULTILINE))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    # Virtual machines often give a name that hides the generation.
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
