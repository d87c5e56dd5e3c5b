"""Finds where Flan-T5 overflows in f16 without the safety rules, and tunes a policy to mend it."""

import argparse
import math
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

import amp_mlir.torch

F16_MAX = torch.finfo(torch.float16).max

NO_RULES = """\
version: 1
f16:
  rules: {out-of-range: off, integer: off, angle: off, index: off, normalization: off,
          loop-accumulator: off, may-overflow: off, residual: off, exact-reader: off,
          parameter: off}
"""

DIALOGUES = [
    ("Translate English to German: The house is wonderful.", "Das Haus ist wunderbar."),
    ("Answer the question: What is the capital of France?", "The capital is Paris."),
    ("Is this review positive or negative? I loved every minute.", "It is positive."),
    ("Translate English to French: Where is the station?", "Où est la gare ?"),
    ("Summarize: The harbour froze, and the ferries stayed in.", "No ferries ran."),
    ("Answer the question: Which animal gives us wool?", "Sheep give us wool."),
    ("Correct the grammar: She go to school every days.", "She goes to school every day."),
    ("Continue the story: The old pilot opened the door and", "looked at the sea."),
]

Sample = tuple[Tensor, ...]


class Logits(nn.Module):
    """The logits of each token of an answer, given those before it."""

    def __init__(self, t5: Any) -> None:
        super().__init__()
        self.t5 = t5

    def forward(self, question: Tensor, mask: Tensor, answer: Tensor) -> Any:
        return self.t5(question, mask, decoder_input_ids=answer, use_cache=False).logits


@dataclass(frozen=True)
class Findings:
    comparison: amp_mlir.Comparison
    tuning: amp_mlir.Tuning
    error: float
    """That of the tuned model against PyTorch, on all the samples."""


def load(repository: str) -> tuple[Logits, list[Sample]]:
    t5 = transformers.T5ForConditionalGeneration.from_pretrained(repository)
    tokenize = transformers.AutoTokenizer.from_pretrained(repository)
    questions, answers = (
        tokenize(list(texts), padding=True, return_tensors="pt")
        for texts in zip(*DIALOGUES, strict=True)
    )
    shifted = t5.prepare_decoder_input_ids_from_labels(answers.input_ids)
    columns = (each.split(1) for each in (questions.input_ids, questions.attention_mask, shifted))
    return Logits(t5).eval(), list(zip(*columns, strict=True))


@torch.no_grad()
def measure_stream(model: Logits, samples: Sequence[Sample]) -> dict[str, float]:
    """The largest magnitude in the residual stream after each sublayer, in PyTorch."""
    peaks: dict[str, float] = {}

    def watch(name: str, sublayer: nn.Module) -> Any:
        def record(_: nn.Module, __: Any, result: Any) -> None:
            stream = result[0] if isinstance(result, tuple) else result
            peaks[name] = max(peaks.get(name, 0), float(stream.abs().max()))

        return sublayer.register_forward_hook(record)

    modules = model.named_modules()
    hooks = [watch(name, each) for name, each in modules if name.split(".")[-2:-1] == ["layer"]]
    for sample in samples:
        model(*sample)
    for hook in hooks:
        hook.remove()
    return peaks


def scale_stream(model: Logits, scale: float) -> None:
    """Scales all that writes to the residual stream. Only norms read it, so no result changes."""
    # The head may share its weights with the embedding, and must keep them.
    model.t5.lm_head.weight = nn.Parameter(model.t5.lm_head.weight.detach().clone())
    for name, module in model.named_modules():
        if name.endswith(("shared", "embed_tokens", ".o", ".wo")):
            module.weight = nn.Parameter(module.weight.detach() * scale)
        elif name.endswith("layer_norm"):
            module.variance_epsilon *= scale**2


def make_overflow(model: Logits, samples: Sequence[Sample]) -> float:
    """Scales the stream by the least power of two that takes it out of f16, and returns that."""
    peak = max(measure_stream(model, samples).values())
    scale = 2.0 ** max(0, math.floor(math.log2(F16_MAX / peak)) + 1)
    scale_stream(model, scale)
    return scale


def study(model: Logits, samples: Sequence[Sample], budget: float, folder: Path) -> Findings:
    path, start, tuned = (folder / name for name in ("t5.mlirbc", "no-rules.yaml", "tuned.yaml"))
    amp_mlir.torch.export(model, samples[0], path)
    start.write_text(NO_RULES)
    comparison = amp_mlir.compare(path, samples, "f16", policy=start, top=5)
    tuning = amp_mlir.tune(path, samples, budget, "f16", policy=start, output=tuned)

    compiled = amp_mlir.compile(path, "f16", policy=tuned)
    results = np.stack([compiled(*sample) for sample in samples])
    with torch.no_grad():
        expected = np.stack([model(*sample).double() for sample in samples])
    error = np.linalg.norm(results - expected) / np.linalg.norm(expected)
    return Findings(comparison, tuning, float(error))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="google/flan-t5-small", help="a T5 on Hugging Face, or a folder")
    add("--max-error", type=float, default=0.01, help="the budget for the logits' relative error")
    add("--keep", type=Path, help="a folder that receives the IR and both policies")
    options = parser.parse_args()

    model, samples = load(options.model)
    scale = make_overflow(model, samples)
    peak = max(measure_stream(model, samples).values())
    print(f"The residual stream, scaled by {scale:g}, reaches {peak:.0f}; f16 ends at {F16_MAX:g}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        findings = study(model, samples, options.max_error, folder)
    print(findings.comparison, findings.tuning, findings.tuning.policy, sep="\n\n")
    print(f"Error against PyTorch in f32: {findings.error:.3g}")
    if not findings.error <= options.max_error:
        sys.exit("The tuned model misses the budget.")


if __name__ == "__main__":
    main()
