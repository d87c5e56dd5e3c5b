"""Times ResNet-50 in amp-mlir, interleaved with OpenVINO and PyTorch."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import torch

import contestants
import harness
import machine
import resnet50_assets as assets


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    peers = list(contestants.PEERS)
    add("--batches", type=positive, nargs="+", default=[1, 16], help="batch sizes")
    add("--rounds", type=positive, default=7, help="turns that each contestant gets")
    add("--seconds", type=float, default=1.0, help="length of a turn")
    add("--type", choices=["auto", "bf16", "f16", "f32"], default="auto", help="type to compare in")
    add("--peers", choices=peers, nargs="*", default=peers, help="what to compare with")
    add("--threads", type=positive, default=torch.get_num_threads(), help="threads for each")
    return parser.parse_args()


def measure(workload: harness.Workload, options: argparse.Namespace) -> None:
    field = [contestants.amp(workload, options.type)]
    for peer in options.peers:
        try:
            field.append(contestants.PEERS[peer](workload, field[0].type))
        except contestants.UnavailableError as reason:
            print(f"Leaving out {peer}: {reason}.")
    harness.check(workload, field)
    harness.race(field, options.rounds, options.seconds)
    print(harness.report(workload, field), end="\n\n", flush=True)


def main() -> None:
    options = parse_options()
    # PyTorch and amp-mlir share one OpenMP runtime, so this sets both.
    torch.set_num_threads(options.threads)
    native = contestants.native_type()
    print(f"CPU: {machine.cpu_name()}, native narrow type: {native.replace('f32', 'none')}")
    print(f"{options.threads} threads, {options.rounds} rounds, PyTorch {torch.__version__}")
    try:
        model = assets.load_pretrained()
    except assets.DownloadError as reason:
        print(f"Using seeded weights: {reason}.")
        model = assets.load_seeded()
    print(flush=True)

    photograph = assets.load_photograph()
    for batch in options.batches:
        # Each image differs, so that the check would notice a mix-up within the batch.
        images = torch.cat([photograph.roll(8 * index, dims=3) for index in range(batch)])
        try:
            measure(harness.Workload(f"ResNet-50, batch {batch}", model, (images,)), options)
        except harness.WrongResultError as error:
            sys.exit(f"error: {error}")
    print("speed: the peer's time over amp-mlir's, as median and range over the rounds")
    print("error: the relative L2 distance from PyTorch's result in f32")
    print("compile: from the traced model to the first result")


if __name__ == "__main__":
    main()
