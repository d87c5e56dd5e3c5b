"""The models whose training steps are timed, and the ways to take a step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
import transformers as hf
from torch import nn
from torch.nn import functional

import amp_mlir.torch
from harness import UnavailableError
from workloads import Output, load_model, make_images, make_tokens

# Takes a step, and returns its loss.
Step = Callable[[], float]

_DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": None}


@dataclass(frozen=True)
class Task:
    """A classifier of images or of tokens, its batch, and what makes its optimizer."""

    model: nn.Module
    x: torch.Tensor
    y: torch.Tensor
    optimizer: Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]


class NextTokens(Output):
    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.model(*inputs, use_cache=False).logits.flatten(0, 1)


def resnet18() -> Task:
    torch.manual_seed(0)
    config = hf.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    return Task(
        Output(hf.ResNetForImageClassification(config), "logits").train(),
        make_images(16),
        torch.randint(1000, (16,)),
        lambda parameters: torch.optim.SGD(parameters, lr=1e-3, momentum=0.9, fused=True),
    )


def distilgpt2() -> Task:
    repository = "distilbert/distilgpt2"
    model, pretrained = load_model(hf.GPT2LMHeadModel, repository, n_layer=6)
    tokens = make_tokens(repository, pretrained, 4, 129)
    return Task(
        NextTokens(model, "logits").train(),
        tokens[:, :-1].contiguous(),
        tokens[:, 1:].flatten(),
        lambda parameters: torch.optim.AdamW(parameters, lr=1e-5, fused=True),
    )


TASKS = {"resnet18": resnet18, "distilgpt2": distilgpt2}


def train_step(task: Task, type: str) -> Step:
    optimizer = task.optimizer(task.model.parameters())
    step = amp_mlir.torch.TrainStep(task.model, functional.cross_entropy, optimizer, type=type)
    return lambda: float(step(task.x, task.y).loss)


def backend(task: Task, type: str) -> Step:
    options: dict[str, Any] = {"type": type, "strict": True}
    return _ordinary_loop(
        task, type, False, lambda f: torch.compile(f, backend="amp", options=options)
    )


def inductor(task: Task, type: str) -> Step:
    return _ordinary_loop(task, type, True, torch.compile)


def autocast(task: Task, type: str) -> Step:
    if type == "f32":
        raise UnavailableError("this comparison is in f32")
    return _ordinary_loop(task, type, True)


def eager(task: Task, type: str) -> Step:
    return _ordinary_loop(task, "f32", False)


def _ordinary_loop(
    task: Task, type: str, uses_autocast: bool, compile: Callable[[Any], Any] = lambda f: f
) -> Step:
    """Images are channels-last, the optimizer is fused, and a compiler gets the loss too."""
    model, x = task.model, task.x
    if x.dim() == 4:
        model.to(memory_format=torch.channels_last)
        x = x.contiguous(memory_format=torch.channels_last)
    optimizer = task.optimizer(model.parameters())
    scaler = torch.amp.GradScaler("cpu", enabled=type == "f16")
    forward = compile(lambda x, y: functional.cross_entropy(model(x), y))
    dtype = _DTYPES[type] if uses_autocast else None

    def step() -> float:
        with torch.autocast("cpu", dtype, enabled=dtype is not None):
            loss = forward(x, task.y)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return float(loss.detach())

    return step
