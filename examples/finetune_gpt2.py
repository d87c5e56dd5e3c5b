"""Fine-tunes distilgpt2 on Python's manual, beside plain PyTorch in f32 on the same batches."""

import argparse
import copy
import statistics
import sys
from collections.abc import Sequence
from pydoc_data.topics import topics
from typing import Any

import torch
import transformers
from torch import Tensor, nn

import amp_mlir
import training_loop
from training_loop import Batch, History

# The two runs would draw different masks, and their losses could not be compared.
NO_DROPOUT = {"attn_pdrop": 0.0, "embd_pdrop": 0.0, "resid_pdrop": 0.0}


class Logits(nn.Module):
    """A language model from transformers that returns a plain tensor."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Any:
        return self.model(tokens, use_cache=False).logits


def next_token_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def make_batches(tokens: Tensor, steps: int, size: int, length: int) -> list[Batch]:
    """Passages from random places, each with the tokens that come next."""
    passages = tokens.unfold(0, length + 1, 1)
    rows = torch.randint(len(passages), (steps, size), generator=torch.Generator().manual_seed(0))
    return [(passages[each, :-1], passages[each, 1:]) for each in rows]


def run(pretrained: Any, batches: Sequence[Batch], type: str | None, rate: float) -> History:
    model = Logits(copy.deepcopy(pretrained))
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate)
    return training_loop.train(model, next_token_loss, optimizer, batches, type)


def measure_gaps(ours: History, reference: History) -> list[float]:
    """The relative difference between the losses at each step."""
    return [abs(a - b) / b for a, b in zip(ours.losses, reference.losses, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="distilbert/distilgpt2", help="a GPT-2 on Hugging Face, or a folder")
    add("--type", type=amp_mlir.type_name, choices=["bf16", "f16", "f32"], default="bf16")
    add("--steps", type=training_loop.count, default=20)
    add("--batch", type=training_loop.count, default=2)
    add("--length", type=training_loop.count, default=64, help="tokens in each passage")
    add("--rate", type=float, default=5e-5, help="the learning rate")
    add("--plot", type=training_loop.destination, default="gpt2.svg", metavar="FILE")
    options = parser.parse_args()

    try:
        model = transformers.GPT2LMHeadModel.from_pretrained(options.model, **NO_DROPOUT)
        tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot load {options.model}: {error}")
    if options.length > model.config.n_positions:
        parser.error(f"the model takes a --length of at most {model.config.n_positions}")
    text = " ".join(" ".join(topics.values()).split())
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids)
    batches = make_batches(tokens, options.steps, options.batch, options.length)

    reference = run(model, batches, None, options.rate)
    ours = run(model, batches, options.type, options.rate)
    runs = {"PyTorch f32": reference, f"amp-mlir {options.type}": ours}
    for name, history in runs.items():
        print(f"{name:14} loss {history.losses[0]:.4f} first, {history.losses[-1]:.4f} last")
    gaps = measure_gaps(ours, reference)
    print(f"Relative gap: {max(gaps):.3%} at most, {statistics.mean(gaps):.3%} on average")
    training_loop.plot(options.plot, f"Fine-tuning {options.model}", runs)


if __name__ == "__main__":
    main()
