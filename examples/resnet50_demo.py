"""Runs ResNet-50 on a photograph, in f32 and in mixed precision."""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

import amp_mlir
import amp_mlir.torch
import resnet50_assets as assets

Run = Callable[[], torch.Tensor]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    add = parser.add_argument
    add("--model", type=Path, metavar="FOLDER", help=f"a ResNet saved like {assets.REPOSITORY}")
    add("--image", type=Path, metavar="FILE", help="a photograph of your own")
    add(
        "--type",
        type=amp_mlir.type_name,
        choices=["bf16", "f16"],
        help="the narrow type (default: native, or else bf16)",
    )
    options = parser.parse_args()
    if options.model and not (options.model / "config.json").is_file():
        parser.error(f"'{options.model}' is not a folder with a config.json")
    return options


def load_model(folder: Path | None) -> assets.Classifier:
    print(f"Loading {folder or assets.REPOSITORY}", flush=True)
    try:
        return assets.load_pretrained(folder)
    except assets.DownloadError as reason:
        print(f"  {reason}")
        print("  Going on with seeded weights: errors and times are real, labels mean nothing.")
        return assets.load_seeded()
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot load {folder or assets.REPOSITORY}: {error}")


def show_changes(source: str, compiled: amp_mlir.Model) -> None:
    """Compares the exported IR with the IR that each call runs."""
    main = compiled.ir.partition("@main(")[2].partition("func.func")[0]

    def before(pattern: str) -> int:
        return len(re.findall(pattern, source))

    def after(pattern: str) -> int:
        return len(re.findall(pattern, main))

    norms, convolutions = before(r"dnn\.batch_norm"), before(r"dnn\.convolution")
    folded = norms - after(r"dnn\.batch_norm")
    relus, sums = after(r"post_ops \[.*relu"), after(r"post_ops \[.*sum")
    narrow = after(rf"dnn\.convolution <\w+> ins\([^:]*: tensor<\w*x{compiled.type}>")
    relaid, reorders = after(r"dnn\.convolution <channels_last>"), after(r"dnn\.reorder")
    packed = compiled.counters["weights_packed"]
    print("\nWhat the compiler did")
    print(f"  folded     {folded} of {norms} batch norms into convolutions")
    print(f"  fused      {relus} ReLUs and {sums} residual additions into convolutions")
    print(f"  narrowed   {narrow} of {convolutions} convolutions to {compiled.type}")
    print(f"  reordered  {relaid} convolutions to channels-last; reorders per call: {reorders}")
    print(f"  packed     {packed} weights, once")


def show_labels(labels: dict[int, str], logits: dict[str, torch.Tensor]) -> None:
    print()
    columns = []
    for type, scores in logits.items():
        chances, indices = scores[0].softmax(0).topk(min(5, len(labels)))
        names = (labels[index].partition(",")[0] for index in indices.tolist())
        rows = (f"  {chance:6.2%}  {name}" for chance, name in zip(chances, names, strict=True))
        columns.append([f"Top labels in {type}", *rows])
    for row in zip(*columns, strict=True):
        print("".join(cell.ljust(36) for cell in row).rstrip())


def measure(runs: dict[str, Run], rounds: int = 5, calls: int = 3) -> dict[str, float]:
    """Median seconds per call. The runs take turns, since a machine's speed drifts."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            run()
            for _ in range(calls):
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def show_comparison(runs: dict[str, Run]) -> None:
    """Each run's error and time, beside those of the first."""
    seconds = measure(runs)
    baseline = next(iter(runs))
    expected = runs[baseline]()
    print(f"\n{f'On {torch.get_num_threads()} threads':26}{'error':>9}{'time':>12}{'speed':>9}")
    for name, run in runs.items():
        error = (run() - expected).norm() / expected.norm()
        speed = seconds[baseline] / seconds[name]
        print(f"  {name:24}{error:9.1e}{seconds[name] * 1e3:9.1f} ms{speed:8.2f}x")
    print(f"The error is the logits' relative distance from those of {baseline}.")


def in_pytorch(model: torch.nn.Module, image: torch.Tensor, dtype: torch.dtype | None) -> Run:
    def run() -> torch.Tensor:
        with torch.inference_mode(), torch.autocast("cpu", dtype, enabled=dtype is not None):
            logits: torch.Tensor = model(image)
            return logits.float()

    return run


def main() -> None:
    options = parse_options()
    try:
        image = assets.load_photograph(options.image)
    except OSError as error:
        sys.exit(f"error: cannot read the photograph: {error}")
    model = load_model(options.model)
    native = amp_mlir.compile("func.func @main() { return }", type="auto").type
    type = options.type or ("bf16" if native == "f32" else native)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "resnet.mlir")
        print("Exporting it to MLIR, in f32", flush=True)
        amp_mlir.torch.export(model, (image,), path)
        print(f"Compiling it as written, and for {type}", flush=True)
        plain = amp_mlir.compile(path, type="f32")
        mixed = amp_mlir.compile(path, type=type)
        source = path.read_text().partition("{-#")[0]

    runs = {"PyTorch f32": in_pytorch(model, image, None)}
    if type == native:
        dtype = torch.bfloat16 if type == "bf16" else torch.float16
        runs[f"PyTorch autocast {type}"] = in_pytorch(model, image, dtype)
    runs["amp-mlir f32"] = lambda: torch.from_numpy(plain(image))
    runs[f"amp-mlir {type}"] = lambda: torch.from_numpy(mixed(image))

    logits = {each: runs[f"amp-mlir {each}"]() for each in ("f32", type)}
    show_changes(source, mixed)
    show_labels(model.labels, logits)
    show_comparison(runs)
    if type != native:
        print(f"Where {type} is not native, as here, it shows the rounding but gains no speed.")


if __name__ == "__main__":
    main()
