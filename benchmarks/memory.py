"""Measures the memory that the backend adds to a process, over calls of varied shapes."""

import argparse
import os
import random
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import torch

from workloads import WORKLOADS


def resident_megabytes() -> float:
    """What is resident and is no library's or file's own page."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024 / 1e6


def vary(inputs: tuple[torch.Tensor, ...], rng: random.Random) -> list[torch.Tensor]:
    batch = rng.randint(1, 3)
    if inputs[0].dim() == 4:
        side = 16 * rng.randint(4, 14)
        return [inputs[0][:batch, :, :side, :side].contiguous()]
    length = rng.randint(4, 128)
    return [tensor[:batch, :length].contiguous() for tensor in inputs]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench memory", description=__doc__)
    parser.add_argument("model", choices=["resnet50-16", "bert-8x128"])
    parser.add_argument("--calls", type=int, default=1000)
    options = parser.parse_args()

    os.environ["AMP_CODE_CACHE"] = ""
    workload = WORKLOADS[options.model]()
    weights = sum(tensor.nbytes for tensor in workload.model.parameters()) / 1e6
    before = resident_megabytes()
    print(f"f32 weights: {weights:.0f} MB; 0.6 of them plus 200 MB: {0.6 * weights + 200:.0f} MB")

    model = torch.compile(workload.model, backend="amp", options={"type": "bf16"})
    rng = random.Random(0)
    with torch.no_grad():
        for call in range(1, options.calls + 1):
            model(*vary(workload.inputs, rng))
            if call == 1 or call % 200 == 0:
                print(f"call {call}: {resident_megabytes() - before:.0f} MB more", flush=True)


if __name__ == "__main__":
    main()
