"""What `export` writes, and what it refuses."""

import re
import subprocess
from collections import OrderedDict

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn, randn

import amp_mlir
from amp_mlir.torch import ExportError


def named(**modules):
    return nn.Sequential(OrderedDict(modules))


@pytest.fixture
def network():
    stem = named(conv=nn.Conv2d(3, 4, 3), norm=nn.BatchNorm2d(4), act=nn.ReLU())
    return named(stem=stem, pool=nn.AdaptiveAvgPool2d(1), flat=nn.Flatten(), head=nn.Linear(4, 2))


def test_translates_and_decides_nothing(export, network):
    text = export(network.eval(), randn(1, 3, 8, 8)).read_text()
    ops = re.findall(r'= (dnn\.\w+|arith\.maximumf) .* loc\("(.*)"\)', text)
    assert ops == [
        ("dnn.convolution", "stem.conv"),
        ("dnn.batch_norm", "stem.norm"),
        ("arith.maximumf", "stem.act"),
        ("dnn.pool", "pool"),
        ("dnn.matmul", "head"),
    ]
    assert "func.func @main(" in text
    assert text.count("dense_resource<") == 8
    assert "post_ops" not in text
    assert "channels_last" not in text


def test_bytecode_and_text_hold_one_module(export, network):
    x = randn(1, 3, 8, 8)
    paths = [export(network.eval(), x, name=name) for name in ("a.mlir", "a.mlirbc")]
    assert paths[1].read_bytes().startswith(b"ML\xefR")
    text, bytecode = (subprocess.check_output(["amp-opt", path]) for path in paths)
    assert text == bytecode
    np.testing.assert_array_equal(*(amp_mlir.compile(path)(x) for path in paths))


def test_any_module_name_stays_text(export):
    # PyTorch itself cannot trace a name with a quote or a line break.
    name = "x) func \\\\ {-# é"
    x = randn(2, 3)
    model = amp_mlir.compile(export(named(**{name: nn.Linear(3, 2)}), x))
    assert name in [event.location for event in model.profile(x)]


def test_weights_of_every_kind(check):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.Linear(3, 3)
            self.tied = nn.Linear(3, 3)
            self.tied.weight = self.first.weight
            self.strided = nn.Parameter(randn(3, 4).T[::2])
            self.register_buffer("mask", torch.tensor([[True, False, True]]), persistent=False)
            self.register_buffer("count", torch.tensor(7))
            self.plain = randn(3)

        def forward(self, x):
            y = self.tied(self.first(x)) * self.strided + self.plain
            return y.masked_fill(self.mask, 0) * self.count, self.plain

    check(Model(), randn(2, 3))


def test_structures_are_flattened_and_numbers_are_fixed(export):
    def function(pair, factor):
        return {"sum": (pair[0] + pair[1]) * factor, "nothing": None, "first": pair[0]}

    x, y = randn(3), randn(3)
    total, first = amp_mlir.compile(export(function, (x, y), 2))(x, y)
    np.testing.assert_array_equal(total, (x + y) * 2)
    np.testing.assert_array_equal(first, x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.BatchNorm2d(2), r"batch_norm.* module 'part' \(BatchNorm2d.*model\.eval"),
        (lambda: nn.Dropout(), r"dropout.* module 'part' \(Dropout.*model\.eval"),
        (lambda: nn.Dropout2d(), r"module 'part' \(Dropout2d.*model\.eval"),
        (lambda: nn.Linear(4, 4, device="meta"), r"'part.weight'.*no data"),
        (lambda: nn.ReLU(inplace=True), r"writes to 'input'"),
    ],
    ids=["batch-norm", "dropout", "dropout2d", "meta", "mutation"],
)
def test_refused_modules(export, tmp_path, make, message):
    model = named(part=make())
    device = next(model.parameters(), torch.empty(0)).device
    with pytest.raises(ExportError, match=message):
        export(model, randn(2, 2, 4, 4, device=device))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.det(), r"aten\._linalg_det.* the top module .*\.py:\d+.*not supported"),
        (
            lambda x: F.conv1d(x.double(), x[None].double()),
            r"aten\.convolution.*not torch\.float64",
        ),
        (lambda x: torch.fft.fft(x), r"aten\._fft_r2c"),
        (lambda x: x.nonzero(), r"aten\.nonzero"),
        (lambda x: torch.cond(x.sum() > 0, F.relu, torch.sin, (x,)), r"cond in the top module"),
        (lambda x: (x + 1, 3), r"returns 3, which is not a tensor"),
    ],
    ids=["unknown", "float64", "complex", "data-dependent", "control-flow", "number"],
)
def test_refused_functions(export, function, message):
    with pytest.raises(ExportError, match=message):
        export(function, randn(2, 2))


def test_a_failed_write_leaves_the_old_file(export, tmp_path, monkeypatch):
    def fail(self):
        yield b"func.func"
        raise OSError("the disk is full")

    path = export(nn.ReLU(), randn(2))
    before = path.read_bytes()
    monkeypatch.setattr("amp_mlir.torch._importer.ir.Builder.serialize", fail)
    with pytest.raises(OSError, match="disk is full"):
        export(nn.Tanh(), randn(2))
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_is_named(export):
    with pytest.raises(FileNotFoundError, match=r"absent/model\.mlir"):
        export(nn.ReLU(), randn(2), name="absent/model.mlir")
