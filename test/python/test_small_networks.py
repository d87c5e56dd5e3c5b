"""Networks of odd shapes, compiled inside Python's process and checked against PyTorch.

They also fail if the module and MLIR disagree about the traits of upstream's ops.
"""

import numpy as np
import pytest
import torch
from torch import nn

import amp_mlir.torch

# A few roundings of each type.
TOLERANCES = {"f32": 1e-5, "bf16": 2**-6, "f16": 2**-9}


def padded_groups():
    network = nn.Sequential(
        nn.Conv2d(6, 9, 3, groups=3, padding="same", dilation=2),
        nn.Hardswish(),
        nn.Conv2d(9, 18, 3, groups=9),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True),
    )
    return network, (1, 6, 10, 8)


def one_dimension():
    network = nn.Sequential(
        nn.Conv1d(3, 7, 5, 2, 1), nn.GELU(), nn.MaxPool1d(2), nn.Flatten(), nn.Linear(49, 4)
    )
    return network, (3, 3, 31)


def encoder():
    return nn.TransformerEncoderLayer(16, 2, 24, batch_first=True), (2, 5, 16)


@pytest.mark.parametrize("make", [padded_groups, one_dimension, encoder])
def test_matches_pytorch(make, tmp_path):
    torch.manual_seed(0)
    network, shape = make()
    x = torch.randn(shape)
    expected = network.eval()(x).detach().numpy()
    path = tmp_path / "network.mlir"
    amp_mlir.torch.export(network, (x,), path)
    for type, tolerance in TOLERANCES.items():
        error = amp_mlir.compile(path, type=type)(x) - expected
        assert np.linalg.norm(error) <= tolerance * np.linalg.norm(expected), type
