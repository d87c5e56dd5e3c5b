"""Policies and reports, on models exported from PyTorch."""

import json
from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

import amp_mlir


def block(activation, **options):
    conv = nn.Conv2d(4, 4, 3, padding=1, **options)
    return nn.Sequential(OrderedDict(conv=conv, norm=nn.BatchNorm2d(4), activation=activation))


@pytest.fixture
def network():
    layers = OrderedDict(
        stem=block(nn.PReLU(4)),
        body=block(nn.ReLU(), groups=2, stride=2),
        flatten=nn.Flatten(),
        head=nn.Linear(4 * 3 * 3, 5),
    )
    return nn.Sequential(layers).eval(), torch.randn(2, 4, 6, 6)


@pytest.fixture
def compile_with(network, export, tmp_path):
    path = export(*network)

    def compile_with(*overrides):
        policy, report = tmp_path / "règles.yaml", tmp_path / "report.json"
        # JSON is YAML, so a program can write a policy with no other library.
        policy.write_text(json.dumps({"version": 1, "overrides": overrides}, indent=1))
        model = amp_mlir.compile(path, type="bf16", policy=policy, report=str(report))
        return model, json.loads(report.read_bytes())

    return compile_with


def narrow_products(report):
    return [op["location"] for op in report["ops"] if "flops" in op and op["narrow"]]


def test_flops_agree_with_pytorch(network, compile_with):
    module, x = network
    with FlopCounterMode(display=False) as counter:
        module(x)
    _, report = compile_with()
    assert report["flops"]["total"] == report["flops"]["narrow"] == counter.get_total_flops()


def test_flops_of_attention(export, tmp_path):
    query, key, value = torch.randn(2, 3, 5, 8), torch.randn(2, 3, 7, 8), torch.randn(2, 3, 7, 4)
    path = export(nn.functional.scaled_dot_product_attention, query, key, value)
    amp_mlir.compile(path, type="bf16", report=tmp_path / "report.json")
    flops = json.loads((tmp_path / "report.json").read_bytes())["flops"]
    assert flops["total"] == 2 * (2 * 3) * 5 * 7 * (8 + 4)


def test_prelu_is_no_second_norm(compile_with, caplog):
    _, report = compile_with()
    assert [(fold["norm"]["location"], fold["folded"]) for fold in report["folds"]] == [
        ("stem.norm", True),
        ("body.norm", True),
    ]
    assert "not folded" not in caplog.text


def test_each_reported_location_selects_its_op(compile_with):
    names = narrow_products(compile_with()[1])
    assert names == ["stem.conv", "body.conv", "head"]
    for name in names:
        _, report = compile_with({"location": name + "$", "class": "deny"})
        assert narrow_products(report) == [other for other in names if other != name]


def test_denied_modules_compute_in_f32(network, compile_with):
    module, x = network
    expected = module(x).detach().numpy()
    model, _ = compile_with({"location": ["stem", "body", "head"], "class": "deny"})
    np.testing.assert_allclose(model(x), expected, atol=1e-5)
    assert np.abs(compile_with()[0](x) - expected).max() > 1e-4


def test_one_fold_turned_off(network, compile_with):
    module, x = network
    model, report = compile_with({"location": "body.norm", "fold": False})
    assert [fold["folded"] for fold in report["folds"]] == [True, False]
    assert model.ir.count("dnn.batch_norm") == 1
    np.testing.assert_allclose(model(x), module(x).detach().numpy(), atol=2e-2)


def test_errors_leave_no_report(network, export, compile_with, tmp_path):
    with pytest.raises(amp_mlir.Error, match=r"règles.yaml:5:\d+: .*did you mean 'body.conv'"):
        compile_with({"location": "body.cnov", "class": "deny"})
    assert not (tmp_path / "report.json").exists()

    path = export(*network)
    with pytest.raises(amp_mlir.Error, match="cannot read the policy"):
        amp_mlir.compile(path, policy=tmp_path / "missing.yaml")
    with pytest.raises(amp_mlir.Error, match="cannot write the report"):
        amp_mlir.compile(path, report=tmp_path)
    with pytest.raises(TypeError, match="policy must be a file's path"):
        amp_mlir.compile(path, policy={"version": 1})
    with pytest.raises(ValueError, match="report must be a file's path"):
        amp_mlir.compile(path, report="")
