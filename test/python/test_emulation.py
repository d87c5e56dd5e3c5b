"""Block formats in compiled models, against PyTorch."""

import copy
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import amp_mlir
from amp_mlir.torch import TrainStep
from backend_support import amp, assert_same, twice
from emulation_support import ALL_ROLES, ROLE_SETS, Product, quantize, run_emulated, write_policy

STORED = Path(__file__).parents[1] / "Emulation" / "Inputs" / "fake-quant-v1.mlir"


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch._dynamo.reset()


def coarsen(x):
    """One layer sums such values exactly, so no CPU's order of sums can carry one over a tie."""
    return x.detach().mul_(1024).round_().div_(1024)


def make_network(first, second, *shape):
    model = nn.Sequential(first, nn.ReLU(), second)
    for parameter in model.parameters():
        coarsen(parameter)
    return model, coarsen(torch.randn(shape))


def make_linear():
    return make_network(nn.Linear(20, 12), nn.Linear(12, 10), 11, 20)


def make_convolutional():
    first, second = nn.Conv2d(10, 20, 3, padding=1), nn.Conv2d(20, 24, 3, stride=2, groups=2)
    return make_network(first, second, 11, 10, 5, 5)


each_network = pytest.mark.parametrize("make", [make_linear, make_convolutional])
each_role_set = pytest.mark.parametrize("formats", ROLE_SETS, ids="+".join)


def weighted_sum(y, dy):
    return (y * dy).sum()


def differentiate(function, model, x):
    x = x.clone().requires_grad_()
    y = function(x)
    dy = coarsen(torch.randn(y.shape, generator=torch.Generator().manual_seed(1)))
    return y, *torch.autograd.grad(y, [x, *model.parameters()], dy)


def check_loop(folder, model, x, formats, overrides=(), **options):
    compiled = amp(model, policy=write_policy(folder, formats, overrides), **options)
    expected = differentiate(lambda x: run_emulated(model, x, formats, overrides), model, x)
    assert_same(differentiate(compiled, model, x), expected)
    # The formats matter much more than the tolerance.
    with pytest.raises(AssertionError):
        assert_same(differentiate(model, model, x), expected, 1e-2)
    with torch.no_grad():
        assert_same(compiled(x), expected[0])


def check_step(folder, model, x, formats, overrides=(), type="f32", **options):
    reference, dy = copy.deepcopy(model), coarsen(torch.randn_like(model(x)))
    optimizer = torch.optim.SGD(model.parameters(), lr=1)
    policy = write_policy(folder, formats, overrides)
    step = TrainStep(model, weighted_sum, optimizer, type, policy=policy, **options)
    for _ in range(options.get("accumulation_steps", 1)):
        loss = step(x, dy).loss
    expected = weighted_sum(run_emulated(reference, x, formats, overrides), dy)
    expected.backward()
    assert_same(float(loss), expected.item())
    for new, old in zip(model.parameters(), reference.parameters(), strict=True):
        assert_same(old - new, old.grad)


def test_stored_ir_gives_the_numbers_of_fake_quant():
    model = amp_mlir.compile(STORED, type="f32")
    for rows in (0, 1, 7):
        x = torch.randn(rows, 40).numpy()
        halves = amp_mlir.fake_quant(x.reshape(rows, 2, 20), "mxfp6_e2m3", scale_rule="ceil")
        expected = [
            amp_mlir.fake_quant(x, "mxfp4"),
            amp_mlir.fake_quant(x, "msfp12", axis=0, block_size=4, rounding="nearest-away"),
            halves.reshape(x.shape).astype(np.float16),
            amp_mlir.fake_quant(x, "fbgemm", exponent_bits=5, mantissa_bits=3, bias=4, maximum=1.5),
        ]
        for actual, wanted in zip(model(x), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted, strict=True)


@pytest.mark.parametrize("type", ["f32", "bf16"])
@pytest.mark.parametrize("axis", range(3))
def test_the_op_reads_slices_and_transposes(axis, type):
    text = f"""
    func.func @main(%x: tensor<10x3x24xf32>) -> (tensor<9x1x11xf32>, tensor<24x10x3xf32>) {{
      %part = tensor.extract_slice %x[1, 2, 1] [9, 1, 11] [1, 1, 2]
          : tensor<10x3x24xf32> to tensor<9x1x11xf32>
      %a = amp.fake_quant %part {{format = "mxfp4", block_size = 8, axis = {axis}}}
          : tensor<9x1x11xf32>
      %empty = tensor.empty() : tensor<24x10x3xf32>
      %turned = linalg.transpose ins(%x : tensor<10x3x24xf32>)
          outs(%empty : tensor<24x10x3xf32>) permutation = [2, 0, 1]
      %b = amp.fake_quant %turned {{format = "mxfp4", block_size = 8, axis = {axis}}}
          : tensor<24x10x3xf32>
      return %a, %b : tensor<9x1x11xf32>, tensor<24x10x3xf32>
    }}"""
    x = torch.randn(10, 3, 24)
    results = amp_mlir.compile(text, type=type)(x.numpy())
    for actual, source in zip(results, [x[1:, 2:, 1:23:2], x.permute(2, 0, 1)], strict=True):
        np.testing.assert_array_equal(actual, quantize(source, "mxfp4", axis))


@each_network
@each_role_set
def test_an_ordinary_loop(tmp_path, make, formats):
    check_loop(tmp_path, *make(), formats)


@each_network
@each_role_set
def test_a_compiled_step(tmp_path, make, formats):
    check_step(tmp_path, *make(), formats)


@each_network
@pytest.mark.parametrize("check", [check_loop, check_step])
def test_a_module_has_its_own_formats_in_both_passes(tmp_path, make, check):
    overrides = {"0": {"weights": "mxfp8_e4m3", "gradients": None}, "2": {"gradients": "mxfp4"}}
    check(tmp_path, *make(), ALL_ROLES, overrides)


@each_network
@pytest.mark.parametrize("check", [check_loop, check_step])
@pytest.mark.parametrize("type", ["bf16", "f16"])
def test_narrow_types_quantize_from_f32(tmp_path, make, check, type):
    """The quantized values fit either type, so no result of one layer may differ."""
    model, x = make()
    options = {"init_scale": 4.0} if check is check_step else {}
    model[0].reset_parameters()  # Values that neither type holds.
    check(tmp_path, model[:1], torch.randn_like(x), ALL_ROLES, type=type, **options)


@pytest.mark.parametrize("options", [{"accumulation_steps": 2}, {"group_parameters": False}])
def test_other_kinds_of_step(tmp_path, options):
    check_step(tmp_path, *make_linear(), ALL_ROLES, **options)


@each_network
def test_dynamic_sizes(tmp_path, make):
    model, x = make()
    torch._dynamo.mark_dynamic(x, 0)
    check_loop(tmp_path, model, x, ALL_ROLES, dynamic=True)


def test_roles_cross_ops_that_pytorch_runs(tmp_path):
    class Split(nn.Module):
        def forward(self, x):
            return x * twice(x.detach()).sign()

    model, x = make_linear()
    model[1] = Split()
    check_loop(tmp_path, model, x, ALL_ROLES, strict=False)


def test_attention_has_two_products(tmp_path):
    class Attention(nn.Module):
        def __init__(self):
            super().__init__()
            self.maps = nn.ModuleList(nn.Sequential(nn.Linear(20, 24)) for _ in "qkv")

        def heads(self, x, run):
            return [run(each, x).view(11, 2, 12).transpose(0, 1)[None] for each in self.maps]

        def forward(self, x):
            return F.scaled_dot_product_attention(
                *self.heads(x, nn.Module.__call__), is_causal=True
            )

    def reference(x):
        q, k, v = model.heads(x, lambda each, x: run_emulated(each, x, ALL_ROLES))
        scores = Product.apply(q, k.mT, ALL_ROLES, "activations") / math.sqrt(12)
        masked = scores + torch.full((11, 11), -math.inf).triu(1)
        return Product.apply(masked.softmax(-1), v, ALL_ROLES, "activations")

    model, x = Attention(), torch.randn(11, 20)
    compiled = amp(model, policy=write_policy(tmp_path, ALL_ROLES))
    with torch.no_grad():
        assert_same(compiled(x), reference(x))
    assert_same(differentiate(compiled, model, x), differentiate(reference, model, x))


@pytest.mark.parametrize("in_step", [False, True])
@pytest.mark.parametrize("has_formats", [False, True])
def test_a_product_that_pytorch_makes_a_sum_gets_a_warning(tmp_path, caplog, has_formats, in_step):
    class Score(nn.Linear):
        def forward(self, x):
            return x @ self.weight[0]

    model, x, policy = Score(20, 1, bias=False), torch.randn(11, 20), tmp_path / "policy.yaml"
    policy.write_text(f"version: 1\n{'' if has_formats else '# '}formats: mxfp4\n")
    if in_step:
        optimizer = torch.optim.SGD(model.parameters(), lr=1)
        TrainStep(model, weighted_sum, optimizer, "f32", policy=policy)(x, torch.ones(11))
    else:
        amp(model, policy=policy)(x)
    assert ("not emulated, because PyTorch turns aten.mv" in caplog.text) == has_formats


def test_weights_are_quantized_once_and_after_folding(tmp_path, export):
    model = nn.Sequential(nn.Conv2d(10, 12, 3), nn.BatchNorm2d(12)).eval()
    nn.init.uniform_(model[1].running_var, 0.5, 2)
    x, report = torch.randn(3, 10, 5, 5), tmp_path / "report.json"
    policy = write_policy(tmp_path, {"weights": "mxfp4"})
    compiled = amp_mlir.compile(export(model, x), type="f32", policy=policy, report=report)
    folded = nn.Sequential(nn.utils.fuse_conv_bn_eval(*model))
    assert_same(torch.from_numpy(compiled(x)), run_emulated(folded, x, {"weights": "mxfp4"}))
    prepare, main = compiled.ir.split("func.func @main(")
    assert "amp.fake_quant" in prepare
    assert "amp.fake_quant" not in main
    [[entry]] = [op["formats"] for op in json.loads(report.read_text())["ops"] if "formats" in op]
    assert (entry["role"], entry["format"], entry["bits_per_value"]) == ("weights", "mxfp4", 5)


@pytest.mark.parametrize("name", ["mxfp4", "mxint8", "msfp12"])
@pytest.mark.parametrize("bad", [math.inf, math.nan])
def test_a_gradient_that_is_not_finite_skips_the_step(tmp_path, name, bad):
    """With no bias, only the quantized gradient can tell. The loss itself is finite."""

    class Scaled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, y, factors):
            ctx.save_for_backward(factors)
            return y.sum()

        @staticmethod
        def backward(ctx, seed):
            return seed * ctx.saved_tensors[0], None

    model, x, factors = nn.Linear(20, 12, bias=False), torch.randn(11, 20), torch.ones(11, 12)
    before = model.weight.clone()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    policy = write_policy(tmp_path, dict.fromkeys(ALL_ROLES, name))
    step = TrainStep(model, Scaled.apply, optimizer, "f32", scaler="dynamic", policy=policy)
    assert step(x, factors.index_put((torch.tensor(3), torch.tensor(5)), torch.tensor(bad))).skipped
    assert torch.equal(model.weight, before)
    assert not step(x, factors).skipped
    assert not torch.equal(model.weight, before)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  weight: mxfp4", "3:3: error: unknown role 'weight'; did you mean 'weights'?"),
        ("  weights: mxfp44", "3:12: error: unknown format 'mxfp44'; did you mean 'mxfp4'?"),
        ("  weights: {name: mxfp4, block: 4}", "3:26: error: unknown key 'block'"),
        ("  weights: {name: mxfp4, block_size: x}", "expected an integer for 'block_size'"),
        ("  weights:\n    name: mxfp4\n    block_size: 0", "5:17: error: block_size must be"),
        ("  weights:\n    name: mxfp4\n    rounding: even", "5:15: error: unknown rounding 'even'"),
        ("  weights: {block_size: 4}", "the format has no name"),
        ("  weights:", "the format has no name"),
    ],
)
def test_mistakes_in_a_policy(tmp_path, text, message):
    policy = tmp_path / "policy.yaml"
    policy.write_text(f"version: 1\nformats:\n{text}\n")
    with pytest.raises(amp_mlir.Error, match=re.escape(message)):
        amp_mlir.compile(STORED, policy=policy)
