"""Runs seeded random graphs through the whole compiler, against upstream's plain loops.

A seed fixes a graph, its inputs and the type that it is compiled to. The results must be
within what rounding explains (see Inputs/reference.py), repeat on a second call, and leave
the arguments alone. The output of --amp-mixed-precision must verify and be unchanged by a
second run; for some seeds, it is what gets compiled.
"""

import argparse
import logging
import multiprocessing
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np

import amp_mlir

sys.path.append(str(Path(__file__).with_name("Inputs")))
from graphs import make_graph
from reference import Reference, build_noise, run_tool

# A seed's type, and whether the pass suite narrows the graph in place of the compiler.
MODES = [
    *[("f32", False), ("bf16", False), ("f32", False), ("f16", False)],
    *[("f32", False), ("bf16", True), ("f32", False), ("bf16", False)],
    *[("f32", False), ("f16", True)],
]
# Graphs share the start-up of a process and of each tool.
BATCH = 40
BATCH_SECONDS = 1200
# Above this share of results that rounding swamps, the graphs test too little.
MAX_SWAMPED = 0.03
SEPARATOR = "// -----\n"


def run_pass_suite(graphs):
    """The narrowed text of each graph by seed, and faults."""
    texts, faults = {}, []
    for type_name in ("bf16", "f16"):
        chosen = [
            g for g in graphs if (MODES[g.seed % len(MODES)][0] == "f16") == (type_name == "f16")
        ]
        if not chosen:
            continue
        command = "amp-opt", "--split-input-file", f"--amp-mixed-precision=type={type_name}"
        once = run_tool(*command, stdin=SEPARATOR.join(g.text for g in chosen).encode())
        twice = run_tool(*command, stdin=once)
        parts = (output.decode().split(SEPARATOR) for output in (once, twice))
        for graph, first, second in zip(chosen, *parts, strict=True):
            texts[graph.seed] = first
            if first != second:
                faults.append((graph.seed, f"a second run of {command[2]} changes the IR"))
    return texts, faults


def check_graph(graph, narrowed, reference):
    type_name, is_by_suite = MODES[graph.seed % len(MODES)]
    arguments = [array.copy() for array in graph.arguments]
    try:
        model = amp_mlir.compile(*((narrowed, "f32") if is_by_suite else (graph.text, type_name)))
        first, second = (
            r if isinstance(r, tuple) else (r,) for r in (model(*arguments), model(*arguments))
        )
    except amp_mlir.Error as error:
        return str(error)[:1000], False
    if not all(map(np.array_equal, arguments, graph.arguments)):
        return "an argument was written", False
    if [array.tobytes() for array in first] != [array.tobytes() for array in second]:
        return "a second call gives other results", False
    return reference.judge(graph, type_name, first)


def check_batch(seeds, max_steps, noise):
    signal.alarm(BATCH_SECONDS)
    logging.getLogger("amp_mlir").setLevel(logging.ERROR)
    graphs = [make_graph(seed, max_steps) for seed in seeds]
    with tempfile.TemporaryDirectory(dir=noise.parent) as folder:
        reference = Reference(graphs, Path(folder) / "reference.so", noise)
    texts, faults = run_pass_suite(graphs)
    swamped = 0
    for graph in graphs:
        fault, is_swamped = check_graph(graph, texts[graph.seed], reference)
        faults += [(graph.seed, fault)] if fault else []
        swamped += is_swamped
    return faults, swamped


def check_apart(seeds, *options):
    """Checks seeds in a new process, and halves them to find any that crash it or a tool."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(check_batch, seeds, *options).result()
    except (BrokenProcessPool, RuntimeError) as error:
        if len(seeds) == 1:
            return [(seeds[0], str(error)[:1500])], 0
    half = len(seeds) // 2
    low, high = check_apart(seeds[:half], *options), check_apart(seeds[half:], *options)
    return low[0] + high[0], low[1] + high[1]


def save(graph, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{graph.name}.mlir").write_text(graph.text)
    np.savez(folder / f"{graph.name}.npz", *graph.arguments)
    return folder / f"{graph.name}.mlir"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes at a time")
    parser.add_argument(
        "--max-steps", type=int, help="end each graph early, to narrow a fault down"
    )
    parser.add_argument(
        "--save", type=Path, default="differential-failures", help="the folder for failing graphs"
    )
    options = parser.parse_args()
    if options.first < 0 or min(options.count, options.jobs) < 1:
        parser.error("seeds start at 0, and the count and --jobs at 1")

    seeds = range(options.first, options.first + options.count)
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    failed, swamped = set(), 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        noise = build_noise(Path(scratch))
        outcomes = pool.map(lambda batch: check_apart(batch, options.max_steps, noise), batches)
        for batch, (faults, count) in zip(batches, outcomes, strict=True):
            for seed, fault in faults:
                type_name, is_by_suite = MODES[seed % len(MODES)]
                path = save(make_graph(seed, options.max_steps), options.save)
                print(f"{path} in {type_name}{' by the pass suite' * is_by_suite}: {fault}")
                failed.add(seed)
            swamped += count
            done = batch.stop - seeds.start
            print(f"{done} graphs: {len(failed)} failed, {swamped} swamped by rounding", flush=True)
    return bool(failed) or swamped > 1 + MAX_SWAMPED * len(seeds)


if __name__ == "__main__":
    sys.exit(main())
