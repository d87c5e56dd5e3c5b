"""The networks of the torch-mlir round trip, each with an input, and their conversion."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import safetensors.torch
import torch
import transformers

from resnet50_assets import DownloadError, load_photograph, randomize

_RESNET = "timm/resnet18.a1_in1k"
_BERT = "sentence-transformers/all-MiniLM-L6-v2"
_SENTENCE = "A compiler keeps in full precision what would overflow, and narrows the rest. "
_TOKENS = 128

# torch-mlir's name for each dialect.
OUTPUT_TYPES = {"linalg": "linalg-on-tensors", "tosa": "tosa"}

# From timm's names for a ResNet's weights to those of transformers, applied in order.
_RENAMINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^conv1", "resnet.embedder.embedder.convolution"),
    (r"^bn1", "resnet.embedder.embedder.normalization"),
    (r"^layer(\d)", lambda match: f"resnet.encoder.stages.{int(match[1]) - 1}.layers"),
    (r"conv(\d)", lambda match: f"layer.{int(match[1]) - 1}.convolution"),
    (r"bn(\d)", lambda match: f"layer.{int(match[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    (r"^fc", "classifier.1"),
]


class Network(NamedTuple):
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]


class FirstOutput(torch.nn.Module):
    """A model from transformers that returns a plain tensor."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.model(*inputs)[0]


def load_resnet18(pretrained: bool) -> Network:
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    model = transformers.ResNetForImageClassification(config)
    if not pretrained:
        return _seed_classifier(model)
    weights = safetensors.torch.load_file(_download(_RESNET) / "model.safetensors")
    model.load_state_dict({_rename(name): weight for name, weight in weights.items()})
    return Network(FirstOutput(model), (load_photograph(),))


def load_mobilenet_v2(pretrained: bool) -> Network:
    """Its weights are always seeded."""
    config = transformers.MobileNetV2Config(num_labels=1000)
    return _seed_classifier(transformers.MobileNetV2ForImageClassification(config))


def load_bert(pretrained: bool) -> Network:
    """A BERT encoder of six layers, on a sentence that ends in padding."""
    if pretrained:
        folder = _download(_BERT, "config.json", "tokenizer.json", "tokenizer_config.json")
        model = transformers.BertModel.from_pretrained(folder, add_pooling_layer=False)
        tokens = transformers.AutoTokenizer.from_pretrained(folder)(
            _SENTENCE * 6, padding="max_length", max_length=_TOKENS, return_tensors="pt"
        )
        return Network(FirstOutput(model), (tokens["input_ids"], tokens["attention_mask"]))
    config = transformers.BertConfig(hidden_size=384, intermediate_size=1536, num_hidden_layers=6)
    model = transformers.BertModel(config, add_pooling_layer=False)
    words = torch.randint(config.vocab_size, (1, _TOKENS))
    mask = (torch.arange(_TOKENS) < 100).long()[None]
    return Network(FirstOutput(model), (words, mask))


LOADERS = {"resnet18": load_resnet18, "mobilenet_v2": load_mobilenet_v2, "bert": load_bert}


def convert(
    model: torch.nn.Module, inputs: tuple[torch.Tensor, ...], dialect: str, path: Path
) -> None:
    """Has torch-mlir write `model` as text: its MLIR is newer, with another bytecode."""
    from torch_mlir import fx

    # torch-mlir finds only the buffers that are saved with the weights.
    for module in model.modules():
        for name, buffer in list(module.named_buffers(recurse=False)):
            module.register_buffer(name, buffer.contiguous(), persistent=True)
    converted = fx.export_and_import(model, *inputs, output_type=OUTPUT_TYPES[dialect])
    path.write_text(converted.operation.get_asm(enable_debug_info=True))


def _download(repository: str, *other_files: str) -> Path:
    """The folder that has the weights of `repository`, and its `other_files`."""
    try:
        for name in (*other_files, "model.safetensors"):
            path = huggingface_hub.hf_hub_download(repository, name)
    except Exception as error:  # Each layer of the client has its own exceptions.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise DownloadError(f"cannot download {repository} ({cause})") from error
    return Path(path).parent


def _rename(name: str) -> str:
    for pattern, replacement in _RENAMINGS:
        name = re.sub(pattern, replacement, name)
    return name


def _seed_classifier(model: Any) -> Network:
    randomize(model)
    return Network(FirstOutput(model), (load_photograph(),))
