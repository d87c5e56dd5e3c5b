"""Small members of common model families, built as their libraries build them."""

import numpy as np
import pytest
import torch
import transformers as hf
from torch import nn

import amp_mlir

SMALL = {"num_labels": 16, "image_size": 32}
IMAGE_MODELS = {
    "mobilenet": lambda: hf.MobileNetV2ForImageClassification(
        hf.MobileNetV2Config(depth_multiplier=0.25, **SMALL)
    ),
    "efficientnet": lambda: hf.EfficientNetForImageClassification(
        hf.EfficientNetConfig(
            width_coefficient=0.25, depth_coefficient=0.3, hidden_dim=320, **SMALL
        )
    ),
    "convnext": lambda: hf.ConvNextForImageClassification(
        hf.ConvNextConfig(
            num_stages=2, hidden_sizes=[8, 16], depths=[1, 1], layer_scale_init_value=1.0, **SMALL
        )
    ),
    "vit": lambda: hf.ViTForImageClassification(
        hf.ViTConfig(
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            **SMALL,
        )
    ),
}


# Squeeze-and-excitation gates halve the signal in every block.
GAINS = {"efficientnet": 1.4}


def randomize(model, gain=1.0):
    """Default initializers let the signal die out, which would hide mistakes."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(module.weight, nonlinearity="linear")
        elif isinstance(module, nn.BatchNorm2d):
            nn.init.uniform_(module.weight, 0.8 * gain, 1.6 * gain)
            nn.init.uniform_(module.running_var, 0.8, 1.2)
            nn.init.normal_(module.running_mean, std=0.1)
    return model.eval()


def check_in_both_types(export, model, x):
    with torch.no_grad():
        result = model(x)
    expected = getattr(result, "logits", result).numpy()
    assert np.linalg.norm(expected[0] - expected[1]) > 0.01 * np.linalg.norm(expected)
    path = export(model, x)
    # bf16 keeps 8 bits, and the errors of some tens of layers add up.
    for type, tolerance in (("f32", 1e-5), ("bf16", 5e-2)):
        error = amp_mlir.compile(path, type=type)(x) - expected
        assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected), type


@pytest.mark.parametrize("family", IMAGE_MODELS)
def test_image_model(export, family):
    model = randomize(IMAGE_MODELS[family](), GAINS.get(family, 1.0))
    check_in_both_types(export, model, torch.randn(2, 3, 32, 32))


def test_perceptron(export):
    model = nn.Sequential(
        nn.Flatten(), nn.Linear(12, 32), nn.BatchNorm1d(32), nn.ReLU(inplace=True),
        nn.Dropout(), nn.Linear(32, 8), nn.LogSoftmax(1),
    )  # fmt: skip
    check_in_both_types(export, randomize(model), torch.randn(2, 3, 4))


def test_transformer_layer(export):
    layer = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
    check_in_both_types(export, randomize(layer), torch.randn(2, 5, 16))
