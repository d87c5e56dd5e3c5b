"""The models that are timed, loaded as users load them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers as hf
from torch import nn

import resnet50_assets as assets

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()

_TEXT = (
    "The harbour froze in the second week of January, and the ferries stayed at their moorings. "
    "People walked across to the island with sledges, carrying flour, lamp oil and the post. "
    "Nobody could remember a colder winter, although the old pilot claimed that he had once "
    "driven a horse and cart over the same water, and had been fined for it by the customs. "
)


@dataclass(frozen=True)
class Workload:
    """A model that returns one tensor, and its arguments."""

    model: nn.Module
    inputs: tuple[torch.Tensor, ...]
    pretrained: bool


class Output(nn.Module):
    """Picks one field of a model's result."""

    def __init__(self, model: nn.Module, field: str) -> None:
        super().__init__()
        self.model = model
        self.field = field

    def forward(self, *inputs: torch.Tensor) -> Any:
        return getattr(self.model(*inputs), self.field)


class Generation(nn.Module):
    """Reads a prompt, then a token at a time with a KV cache, and returns each step's logits.

    The tokens are given, not sampled, so that all contestants do the same work. One step would
    be a poor sample of the error, which differs tenfold from token to token.
    """

    def __init__(self, decoder: nn.Module, prompt_length: int) -> None:
        super().__init__()
        self.decoder = decoder
        self.prompt_length = prompt_length

    def split(self, tokens: torch.Tensor) -> list[torch.Tensor]:
        lengths = [self.prompt_length] + [1] * (tokens.shape[1] - self.prompt_length)
        return [
            part.clone(memory_format=torch.contiguous_format) for part in tokens.split(lengths, 1)
        ]

    def forward(self, tokens: torch.Tensor) -> Any:
        cache, logits = None, []
        for part in self.split(tokens):
            result = self.decoder(part, past_key_values=cache, use_cache=True, logits_to_keep=1)
            cache = result.past_key_values
            logits.append(result.logits)
        return torch.cat(logits, 1)


def load_model(kind: Any, repository: str, **config: Any) -> tuple[nn.Module, bool]:
    """The pretrained model, or else the same network with seeded weights."""
    if assets.is_available(repository):
        return kind.from_pretrained(repository).eval(), True
    torch.manual_seed(0)
    return kind(kind.config_class(**config)).eval(), False


def make_images(batch: int) -> torch.Tensor:
    # Each image differs, so that the check would notice a mix-up within the batch.
    photograph = assets.load_photograph()
    return torch.cat([photograph.roll(8 * index, dims=3) for index in range(batch)])


def make_tokens(repository: str, pretrained: bool, batch: int, length: int) -> torch.Tensor:
    if not pretrained:
        return torch.randint(1000, (batch, length))
    ids = torch.tensor(hf.AutoTokenizer.from_pretrained(repository)(_TEXT * 3).input_ids)
    return torch.stack([ids[row : row + length] for row in range(batch)])


def resnet50(batch: int) -> Workload:
    try:
        return Workload(assets.load_pretrained(), (make_images(batch),), pretrained=True)
    except assets.DownloadError:
        return Workload(assets.load_seeded(), (make_images(batch),), pretrained=False)


def mobilenet_v2() -> Workload:
    kind = hf.MobileNetV2ForImageClassification
    model, pretrained = load_model(kind, "google/mobilenet_v2_1.0_224", num_labels=1001)
    if not pretrained:
        assets.randomize(model)
    return Workload(Output(model, "logits").eval(), (make_images(1),), pretrained)


def vit_base() -> Workload:
    kind = hf.ViTForImageClassification
    model, pretrained = load_model(kind, "google/vit-base-patch16-224", num_labels=1000)
    return Workload(Output(model, "logits").eval(), (make_images(1),), pretrained)


def bert_base(batch: int) -> Workload:
    repository = "google-bert/bert-base-uncased"
    model, pretrained = load_model(hf.BertModel, repository)
    tokens = make_tokens(repository, pretrained, batch, 128)
    mask = torch.ones_like(tokens)
    mask[:, -8:] = 0
    return Workload(Output(model, "last_hidden_state").eval(), (tokens, mask), pretrained)


def gpt2(prompt_length: int, new_tokens: int) -> Workload:
    repository = "openai-community/gpt2"
    model, pretrained = load_model(hf.GPT2LMHeadModel, repository)
    tokens = make_tokens(repository, pretrained, 1, prompt_length + new_tokens)
    return Workload(Generation(model, prompt_length).eval(), (tokens,), pretrained)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "resnet50-1": functools.partial(resnet50, 1),
    "resnet50-16": functools.partial(resnet50, 16),
    "mobilenet-v2": mobilenet_v2,
    "bert-1x128": functools.partial(bert_base, 1),
    "bert-8x128": functools.partial(bert_base, 8),
    "vit-base": vit_base,
    "gpt2-prefill": functools.partial(gpt2, prompt_length=128, new_tokens=0),
    "gpt2-generate": functools.partial(gpt2, prompt_length=16, new_tokens=32),
}
