"""ResNet-50 and a photograph, for the demo, the benchmark and the tests."""

import os
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

REPOSITORY = "microsoft/resnet-50"
_FILES = ("config.json", "model.safetensors")
_PROBE_SECONDS = 5

# How ImageNet's pictures were prepared for training.
_SIZE = 224
_CROP = 0.875
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class DownloadError(Exception):
    """The pretrained weights are not in the cache and cannot be fetched."""


class Classifier(torch.nn.Module):
    """A ResNet from transformers that returns plain logits."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.resnet = model.resnet
        self.classifier = model.classifier
        self.labels: dict[int, str] = model.config.id2label
        self.eval()

    def forward(self, images: torch.Tensor) -> Any:
        return self.classifier(self.resnet(images).pooler_output)


def load_pretrained(folder: Path | None = None) -> Classifier:
    """The model in `folder`, or else the one on Hugging Face."""
    transformers.logging.disable_progress_bar()
    model, report = transformers.ResNetForImageClassification.from_pretrained(
        folder or _download(REPOSITORY), local_files_only=True, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"it lacks weights of a ResNet, such as {min(report['missing_keys'])}")
    return Classifier(model)


def load_seeded() -> Classifier:
    """The same network with random weights, which are the same every time."""
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.ResNetForImageClassification(
            transformers.ResNetConfig(num_labels=1000)
        )
    randomize(model)
    return Classifier(model)


def randomize(model: torch.nn.Module) -> None:
    """Seeds a CNN so that its signal survives, and its batch norms are not the identity."""
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(1)
        for module in model.modules():
            if isinstance(module, torch.nn.Conv2d):
                torch.nn.init.kaiming_normal_(module.weight)
            elif isinstance(module, torch.nn.BatchNorm2d):
                module.weight.uniform_(0.5, 1.0)
                for offset in (module.bias, module.get_buffer("running_mean")):
                    offset.normal_(0, 0.1)
                module.get_buffer("running_var").uniform_(0.5, 1.5)


def is_available(repository: str) -> bool:
    """Whether a model's weights are in the cache or can be fetched."""
    try:
        _download(repository)
    except DownloadError:
        return False
    return True


def load_photograph(path: Path | None = None) -> torch.Tensor:
    """A batch of one picture: by default, scikit-learn's of a pagoda by a lake."""
    image = Image.open(path) if path else Image.fromarray(load_sample_image("china.jpg"))
    upright = ImageOps.exif_transpose(image).convert("RGB")
    width, height = upright.size
    side = min(width, height) * _CROP
    centre = ((width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2)
    resized = upright.resize((_SIZE, _SIZE), Image.Resampling.BICUBIC, centre)
    pixels = (np.asarray(resized, np.float32) / 255 - _MEAN) / _DEVIATION
    return torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous()


def _download(repository: str) -> str:
    paths = [huggingface_hub.try_to_load_from_cache(repository, name) for name in _FILES]
    if not all(isinstance(path, str) for path in paths):
        try:
            # A download retries for a long time, so first see whether the hub answers.
            url = huggingface_hub.hf_hub_url(repository, _FILES[0])
            huggingface_hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS)
            paths = [huggingface_hub.hf_hub_download(repository, name) for name in _FILES]
        except Exception as error:  # Each layer of the client has its own exceptions.
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise DownloadError(f"cannot download {repository} ({cause})") from error
    return str(os.path.dirname(paths[0]))
