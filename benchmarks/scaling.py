"""Times the precision passes on generated graphs of two sizes."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from machine import cpu_name

_PASSES = ("AssignPrecisionPass", "InsertCastsPass")
_HEAD = "!t = tensor<64x64xf32>"
_MAIN = "func.func @main(%v0: !t, %w: !t, %zero: !t, %flag: i1) -> !t {"


def _product(result: str, source: str) -> str:
    return f"{result} = linalg.matmul ins({source}, %w : !t, !t) outs(%zero : !t) -> !t"


def _binary(result: str, op: str, left: str, right: str) -> str:
    return f"{result} = linalg.{op} ins({left}, {right} : !t, !t) outs(%zero : !t) -> !t"


def chain(ops: int) -> Iterator[str]:
    """Two products with a long path of ops between them, all of which the cut decides."""
    yield _MAIN
    yield _product("%v1", "%v0")
    for n in range(1, ops):
        yield _binary(f"%v{n + 1}", "max", f"%v{n}", "%w")
    yield _product("%y", f"%v{ops}")
    yield "return %y : !t }"


def residual(ops: int) -> Iterator[str]:
    yield _MAIN
    for n in range(ops // 4):
        yield _product(f"%a{n}", f"%v{n}")
        yield _binary(f"%b{n}", "max", f"%a{n}", "%zero")
        yield _product(f"%c{n}", f"%b{n}")
        yield _binary(f"%v{n + 1}", "add", f"%c{n}", f"%v{n}")
    yield f"return %v{ops // 4} : !t }}"


def fan_out(ops: int) -> Iterator[str]:
    """One value that half of all ops read."""
    yield _MAIN
    for n in range(ops // 2):
        yield _product(f"%a{n}", "%v0")
        yield _binary(f"%v{n + 1}", "max", f"%a{n}", f"%v{n}")
    yield _product("%y", f"%v{ops // 2}")
    yield "return %y : !t }"


def calls(ops: int) -> Iterator[str]:
    """Each function calls the next."""
    last = ops // 5
    for n in range(last + 1):
        visibility = "private" if n else ""
        yield f"func.func {visibility} @f{n}(%x: !t, %w: !t, %zero: !t) -> !t {{"
        yield _product("%a", "%x")
        yield _binary("%b", "max", "%a", "%zero")
        if n < last:
            yield f"%c = call @f{n + 1}(%b, %w, %zero) : (!t, !t, !t) -> !t"
        yield f"return {'%c' if n < last else '%b'} : !t }}"


def branches(ops: int) -> Iterator[str]:
    """A row of blocks, each of which loops."""
    yield _MAIN
    yield "cf.br ^b0(%v0 : !t)"
    for n in range(ops // 3):
        yield f"^b{n}(%x{n}: !t):"
        yield _product(f"%a{n}", f"%x{n}")
        yield _binary(f"%b{n}", "max", f"%a{n}", "%zero")
        yield f"cf.cond_br %flag, ^b{n}(%b{n} : !t), ^b{n + 1}(%b{n} : !t)"
    yield f"^b{ops // 3}(%x: !t):"
    yield _product("%y", "%x")
    yield "return %y : !t }"


GRAPHS: dict[str, Callable[[int], Iterator[str]]] = {
    graph.__name__: graph for graph in (chain, residual, fan_out, calls, branches)
}


def time_passes(path: Path) -> float:
    """The seconds that the passes take, without parsing, verifying and printing."""
    flags = ["--verify-each=false", "--mlir-timing", "--mlir-output-format=json"]
    passes = ["--amp-assign-precision", "--amp-insert-casts"]
    output = ["--emit-bytecode", "-o", "/dev/null"]
    done = subprocess.run(
        ["amp-opt", path, *passes, *flags, *output], capture_output=True, check=True
    )
    seconds = {row["name"]: row["wall"]["duration"] for row in json.loads(done.stderr) if row}
    return float(sum(seconds[name] for name in _PASSES))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench scaling", description=__doc__)
    parser.add_argument("--graphs", choices=GRAPHS, nargs="+", default=list(GRAPHS))
    parser.add_argument("--ops", type=int, nargs=2, default=[10_000, 100_000], metavar="N")
    parser.add_argument("--rounds", type=int, default=3, help="runs, of which the best counts")
    options = parser.parse_args()

    print(f"CPU: {cpu_name()}")
    print(f"{'graph':10}", *(f"{ops:>9,} ops" for ops in options.ops), f"{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.mlir") for size in ("small", "large")]
        for name in options.graphs:
            for path, ops in zip(paths, options.ops, strict=True):
                path.write_text("\n".join([_HEAD, *GRAPHS[name](ops)]))
            rounds = [list(map(time_passes, paths)) for _ in range(options.rounds)]
            small, large = map(min, zip(*rounds, strict=True))
            print(f"{name:10} {small:11.3f} s {large:11.3f} s {large / small:7.1f}", flush=True)


if __name__ == "__main__":
    main()
