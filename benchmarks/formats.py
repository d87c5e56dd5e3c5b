"""Times fake_quant beside a memory copy and torchao's emulation, interleaved."""

import argparse
import importlib.metadata
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import amp_mlir
import harness
import machine
from amp_mlir import _native
from amp_mlir._formats import resolve_format

# A shape and the axis of its blocks.
CASES = {
    "rows_small": ((256, 256), 1),
    "rows": ((1024, 1024), 1),
    "rows_large": ((8192, 4096), 1),
    "columns": ((768, 1536), 0),
    "columns_large": ((8192, 4096), 0),
    "channels": ((8, 64, 56, 56), 1),
}
TORCHAO_ELEMENTS = {
    "mxfp8_e4m3": torch.float8_e4m3fn,
    "mxfp8_e5m2": torch.float8_e5m2,
    "mxfp6_e2m3": "fp6_e2m3",
    "mxfp6_e3m2": "fp6_e3m2",
    "mxfp4": torch.float4_e2m1fn_x2,
}
_COLUMNS = "{:<14}{:>7}  {:<12}{:>9}{:>7}  {:>19}  {:>19}  {:>24}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench formats",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--formats", nargs="+", default=["msfp12", "mxfp8_e4m3", "mxfp4"], help="what to round to")
    add("--cases", choices=CASES, nargs="+", default=list(CASES), help="shapes and axes")
    add("--threads", type=harness.positive, default=torch.get_num_threads(), help="for each")
    add("--rounds", type=harness.positive, default=3, help="turns that each contestant gets")
    options = parser.parse_args()
    for name in options.formats:
        try:
            resolve_format(name)
        except ValueError as error:
            parser.error(str(error))
    return options


def make_torchao(x: torch.Tensor, name: str, axis: int) -> Callable[[], torch.Tensor] | None:
    try:
        from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx
    except ImportError:
        return None
    if name not in TORCHAO_ELEMENTS:
        return None
    element = TORCHAO_ELEMENTS[name]
    # It only has blocks along the last axis, and is not charged for moving them there.
    rows = x.movedim(axis, -1).contiguous()

    def run() -> torch.Tensor:
        scales, elements = to_mx(rows, element, 32)
        values: torch.Tensor = to_dtype(elements, scales, element, 32, torch.float32)
        return values.movedim(-1, axis)

    return run


def compare(ours: harness.Contestant, *peers: harness.Contestant) -> str:
    """Our speed over that of the fastest peer of each round."""
    ratios = np.min([harness.speeds(ours, peer) for peer in peers], axis=0)
    return f"{np.median(ratios):.2f}x ({ratios.min():.2f}-{ratios.max():.2f})"


def race(case: str, names: list[str], rounds: int) -> None:
    shape, axis = CASES[case]
    torch.manual_seed(0)
    x, y = torch.randn(shape), torch.zeros(shape)
    source, result = x.numpy(), y.numpy()
    field: list[harness.Contestant] = []

    def enter(name: str, run: Callable[[], Any]) -> harness.Contestant:
        field.append(harness.Contestant(name, "f32", run))
        return field[-1]

    def enter_format(name: str) -> tuple[harness.Contestant, ...]:
        format = resolve_format(name)
        kernel = enter("kernel", lambda: _native.fake_quant(format, source, result, axis))
        call = enter("fake_quant", lambda: amp_mlir.fake_quant(source, name, axis=axis))
        torchao = make_torchao(x, name, axis)
        if torchao is None:
            return kernel, call
        kernel.run()
        expected = torchao().numpy().view(np.uint32)
        if not all(np.array_equal(each.view(np.uint32), expected) for each in (result, call.run())):
            raise harness.WrongResultError(f"{name} differs from torchao's in {case}")
        return kernel, call, enter("torchao", torchao)

    copies = [
        enter("copy_", lambda: y.copy_(x)),
        enter("copyto", lambda: np.copyto(result, source)),
    ]
    clones = [
        enter("new copy_", lambda: torch.from_numpy(np.empty_like(source)).copy_(x)),
        enter("copy", source.copy),
    ]
    entries = [enter_format(name) for name in names]
    harness.race(field, rounds, turn_seconds=0.1)
    for name, (kernel, call, *torchao) in zip(names, entries, strict=True):
        seconds = statistics.median(kernel.seconds)
        row = _COLUMNS.format(
            case,
            f"{source.nbytes / 2**20:.2f}",
            name,
            f"{seconds * 1e3:.3f}",
            f"{source.nbytes / seconds / 1e9:.1f}",
            compare(kernel, *copies),
            compare(call, *clones),
            compare(call, *torchao) if torchao else "-",
        )
        print(row, flush=True)


def main() -> None:
    options = parse_options()
    torch.set_num_threads(options.threads)  # The runtime shares PyTorch's OpenMP.
    try:
        peer = f"torchao {importlib.metadata.version('torchao')}"
    except importlib.metadata.PackageNotFoundError:
        peer = "torchao is not installed"
    print(f"CPU: {machine.cpu_name()}")
    print(f"{options.threads} threads, {machine.versions()}, {peer}\n")
    titles = ("kernel / copy", "call / new copy", "call / torchao")
    print(_COLUMNS.format("case", "MiB", "format", "ms", "GB/s", *titles), flush=True)
    for case in options.cases:
        race(case, options.formats, options.rounds)
    print("\nkernel: into an existing array, as are ms and GB/s (of the source)")
    print("call: amp_mlir.fake_quant, which allocates its result, as a new copy and torchao do")
    print("copy: the faster of PyTorch's, on the same threads, and NumPy's, on one")
    print("Ratios are of speeds, as median and range over the rounds.")
    print("Results are checked bit for bit against torchao, which has no MSFP or MXINT8.")


if __name__ == "__main__":
    main()
