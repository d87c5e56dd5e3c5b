"""Tunes BERT to an error budget, beside a bisection that compiles the model for each try."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import numpy as np
import torch
import transformers

import amp_mlir.torch
import harness
import machine
from workloads import Output


@dataclass(frozen=True)
class Outcome:
    error: float
    report: dict[str, Any]


class Problem:
    """A model and its samples. It judges a policy without the tuner's help."""

    def __init__(self, path: Path, samples: Sequence[torch.Tensor], type: str) -> None:
        self.path, self.samples, self.type = path, samples, type
        self.references = self.run(amp_mlir.compile(path, type="f32"))

    def run(self, model: amp_mlir.Model) -> Any:
        return np.stack([model(sample) for sample in self.samples]).astype(np.float64)

    def judge(self, policy: str) -> Outcome:
        file, report = self.path.with_suffix(".yaml"), self.path.with_suffix(".json")
        file.write_text(policy)
        model = amp_mlir.compile(self.path, self.type, policy=file, report=report)
        error = np.linalg.norm(self.run(model) - self.references) / np.linalg.norm(self.references)
        return Outcome(float(error), json.loads(report.read_text()))


def deny(ops: Sequence[dict[str, Any]]) -> str:
    """A policy that keeps these entries of a report in f32."""
    places = [f"{place}$" for op in ops for place in op["places"]]
    overrides = [{"location": places, "class": "deny"}] if places else []
    return json.dumps({"version": 1, "overrides": overrides})


def bisect(problem: Problem, untuned: Outcome, budget: float) -> tuple[str, int]:
    """Narrows a range of products if the budget allows, and else each half. Counts the tries."""
    products = [op for op in untuned.report["ops"] if op["narrow"] and op.get("flops")]
    wide, tries = set(range(len(products))), 0

    def write(indices: set[int]) -> str:
        return deny([products[index] for index in sorted(indices)])

    def narrow(part: range, is_known_to_miss: bool) -> bool:
        nonlocal tries
        if not is_known_to_miss:
            tries += 1
            if problem.judge(write(wide - set(part))).error <= budget:
                wide.difference_update(part)
                return True
        if half := len(part) // 2:
            # If all the first half fits, the second would be the same try again.
            narrow(part[half:], narrow(part[:half], False))
        return False

    narrow(range(len(products)), untuned.error > budget)
    return write(wide), tries


def make_samples(repository: str, count: int, length: int) -> list[torch.Tensor]:
    """Passages of Python's manual, each from another topic."""
    tokenize = transformers.AutoTokenizer.from_pretrained(repository)
    passages = (
        tokenize(topics[name], truncation=True, max_length=length, return_tensors="pt").input_ids
        for name in sorted(topics)
    )
    samples = [tokens for tokens in passages if tokens.shape[1] == length][:count]
    if len(samples) < count:
        sys.exit(f"the text has only {len(samples)} passages of {length} tokens")
    return samples


def show(name: str, seconds: float, outcome: Outcome, note: str) -> None:
    wide = 1 - outcome.report["flops"]["narrow_share"]
    print(f"{name:10} {seconds:8.1f} s {outcome.error:10.2e} {wide:13.1%}  {note}", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench tuning",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--model", default="google-bert/bert-base-uncased", help="an encoder on Hugging Face")
    add("--type", choices=["bf16", "f16"], default="bf16", help="what to compute in")
    add("--samples", type=harness.positive, default=8, help="passages of text")
    add("--tokens", type=harness.positive, default=128, help="the length of each")
    add("--budget", type=float, default=0.5, help="as a part of the untuned error")
    add("--no-bisection", action="store_true", help="leave out the slow contestant")
    return parser.parse_args()


def race(problem: Problem, part: float, with_bisection: bool) -> None:
    untuned = problem.judge(deny([]))
    budget = untuned.error * part
    print(f"untuned error {untuned.error:.2e}, budget {budget:.2e}\n")
    print(f"{'':10} {'time':>10} {'error':>10} {'FLOPs in f32':>13}", flush=True)

    start = time.perf_counter()
    tuning = amp_mlir.tune(problem.path, problem.samples, budget, problem.type, progress=False)
    ours = time.perf_counter() - start
    outcome = problem.judge(tuning.policy)
    show("amp-mlir", ours, outcome, f"{tuning.held_out_samples} samples held out")
    if outcome.error > budget:
        raise harness.WrongResultError("the tuned policy misses the budget")
    if with_bisection:
        start = time.perf_counter()
        policy, tries = bisect(problem, untuned, budget)
        theirs = time.perf_counter() - start
        show("bisection", theirs, problem.judge(policy), f"{tries} tries")
        print(f"\nbisection takes {theirs / ours:.1f} times as long")
    print("error: relative L2 over all samples, of the model compiled with the policy")


def main() -> None:
    options = parse_options()
    print(f"CPU: {machine.cpu_name()}; computing in {options.type}")
    print(f"{torch.get_num_threads()} threads, {machine.versions()}")
    print(f"{options.model}, {options.samples} samples of {options.tokens} tokens", flush=True)
    samples = make_samples(options.model, options.samples, options.tokens)
    encoder = transformers.AutoModel.from_pretrained(options.model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.mlirbc"
        amp_mlir.torch.export(Output(encoder, "last_hidden_state").eval(), (samples[0],), path)
        race(Problem(path, samples, options.type), options.budget, not options.no_bisection)


if __name__ == "__main__":
    main()
