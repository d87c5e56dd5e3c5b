"""Times models under torch.compile(backend="amp"), interleaved with its peers."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import chart
import exported_contestants
import harness
import machine
import pytorch_contestants
from workloads import WORKLOADS, Generation, Workload

# Each takes the type that amp-mlir computes in.
PEERS = {
    "openvino": exported_contestants.openvino,
    "inductor": pytorch_contestants.inductor,
    "onnxruntime": exported_contestants.onnxruntime,
    "autocast": pytorch_contestants.autocast,
    "eager": pytorch_contestants.eager,
    "torch-mlir": exported_contestants.torch_mlir,
}
# torch-mlir is no rival, but another way into amp-mlir.
DEFAULT_PEERS = [peer for peer in PEERS if peer != "torch-mlir"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--models", choices=WORKLOADS, nargs="+", default=list(WORKLOADS), help="what to time")
    add("--peers", choices=PEERS, nargs="*", default=DEFAULT_PEERS, help="what to compare with")
    add("--exported", action="store_true", help="time amp_mlir.compile, not torch.compile")
    add("--rounds", type=harness.positive, default=5, help="turns that each contestant gets")
    add("--seconds", type=float, default=0.5, help="length of a turn")
    add("--type", choices=["auto", "bf16", "f16", "f32"], default="auto", help="amp-mlir's type")
    add("--threads", type=harness.positive, default=torch.get_num_threads(), help="for each")
    add("--json", type=Path, help="file for each round's speed over each peer")
    add("--chart", type=Path, help="file for an SVG chart of the speeds")
    return parser.parse_args()


def count_flops(workload: Workload) -> int:
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        workload.model(*workload.inputs)
    return int(counter.get_total_flops())


def measure_peak(type: str) -> float:
    """The FLOP/s of a loop of nothing but multiply-adds, or 0 if the type is not native."""
    time.sleep(harness.PAUSE_SECONDS)
    environment = {**os.environ, "OMP_NUM_THREADS": str(torch.get_num_threads())}
    lines = subprocess.check_output(["amp-peak"], env=environment, text=True).splitlines()
    rates = {line.split()[0]: float(line.split()[1]) * 1e9 for line in lines}
    return rates.get(type, 0.0)


def measure(name: str, options: argparse.Namespace) -> dict[str, list[float]]:
    """Prints one model's table, and returns the speeds over each peer."""
    # PyTorch and amp-mlir share one OpenMP runtime, so this sets both.
    torch.set_num_threads(options.threads)
    workload = WORKLOADS[name]()
    type = machine.resolve_type(options.type)
    build = pytorch_contestants.exported if options.exported else pytorch_contestants.amp
    ours = build(workload, options.type)
    # Where `auto` computes in f32, it still rounds some weights to bf16.
    ours.type = "f32/bf16" if (options.type, type) == ("auto", "f32") else type
    field = [ours]
    for peer in options.peers:
        try:
            field.append(PEERS[peer](workload, type))
        except harness.UnavailableError as reason:
            print(f"Leaving out {peer}: {reason}.")

    with torch.no_grad():
        reference = workload.model(*workload.inputs)
    harness.check(field, reference)
    peak = measure_peak(type)
    harness.race(field, options.rounds, options.seconds)
    peak = max(peak, measure_peak(type))
    print(harness.report(name + ("" if workload.pretrained else ", seeded"), field))
    if peak:
        rate = count_flops(workload) / statistics.median(ours.seconds)
        print(f"  {rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of the peak of {peak / 1e9:.0f}")
    if isinstance(workload.model, Generation) and reference.shape[1] > 1:
        print(harness.report_steps(field, reference))
    print(flush=True)
    return {peer.name: harness.speeds(ours, peer) for peer in field[1:]}


def main() -> None:
    options = parse_options()
    print(f"CPU: {machine.cpu_name()}; amp-mlir computes in {machine.resolve_type(options.type)}")
    print(f"{options.threads} threads, {options.rounds} rounds, {machine.versions()}\n", flush=True)
    speeds = {}
    for name in options.models:
        try:
            speeds[name] = harness.afresh(measure, name, options)
        except (harness.UnavailableError, harness.WrongResultError) as error:
            sys.exit(f"error: {name}: {error}")

    for peer in next(iter(speeds.values())):
        medians = [statistics.median(each[peer]) for each in speeds.values() if peer in each]
        mean = statistics.geometric_mean(medians)
        print(f"Speed over {peer}: geometric mean {mean:.2f}x, least {min(medians):.2f}x")
    print("\nspeed: the peer's time over amp-mlir's, as median and range over the rounds")
    print("error: the relative L2 distance from PyTorch's result in f32")
    print("compile: from the traced model to the first result, with empty caches")
    if options.json:
        options.json.write_text(json.dumps(speeds, indent=1))
    if options.chart:
        options.chart.write_text(chart.draw(speeds))


if __name__ == "__main__":
    main()
