"""What the backend leaves to PyTorch, and models that come in several graphs."""

import json
import random

import pytest
import torch
from torch import nn

import amp_mlir
from backend_support import amp, assert_same, small_network, twice

pytestmark = pytest.mark.usefixtures("segments")


def messages(caplog):
    return [text for text in caplog.messages if text.startswith("PyTorch runs")]


class Twice(nn.Module):
    def forward(self, x):
        return twice(x)


class Break(nn.Module):
    def __init__(self):
        super().__init__()
        self.before, self.after = nn.Linear(32, 32), nn.Linear(32, 32)

    def forward(self, x):
        x = self.before(x)
        torch._dynamo.graph_break()
        return self.after(x)


class Stack(nn.Module):
    def __init__(self, *blocks):
        super().__init__()
        self.blocks = nn.ModuleList(blocks)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def test_an_op_runs_in_pytorch_and_is_named_once(segments, caplog):
    model = Stack(nn.Linear(4, 4), Twice(), nn.Linear(4, 4), Twice(), nn.Linear(4, 4))
    compiled = amp(model, dynamic=True, strict=False)
    for batch in (2, 3, 5):
        x = torch.randn(batch, 7, 4)
        assert_same(compiled(x), model(x))
    [message] = messages(caplog)
    assert "amp_tests.twice.default in module 'blocks.1'" in message
    assert [function.preparations for function in segments] == [1, 1, 1]


def test_strict_makes_that_an_error():
    with pytest.raises(RuntimeError, match=r"amp_tests\.twice.*'blocks\.1'.*strict"):
        amp(Stack(nn.Linear(4, 4), Twice()))(torch.randn(2, 4))


def test_independent_ops_share_a_split(segments):
    def function(x):
        return twice(x.sin()).cos() + twice(x.exp()).tanh()

    x = torch.randn(5)
    assert_same(amp(function, strict=False)(x), function(x))
    assert len(segments) == 2


@pytest.mark.parametrize("seed", range(8))
def test_random_splits(seed):
    generator = random.Random(seed)
    ops = [
        lambda x, y: x + y,
        lambda x, y: x @ y / 4,
        lambda x, y: x.T,
        lambda x, y: x[1].expand(4, 4),
        lambda x, y: x.chunk(2)[1].repeat(2, 1),
        lambda x, y: x.T.reshape(16).view(4, 4),
        lambda x, y: x.clone().mul_(y),
        lambda x, y: twice(x),
        lambda x, y: twice(x.T).tanh(),
    ]
    steps = [(generator.choice(ops), *generator.choices(range(2 + i), k=2)) for i in range(14)]
    weight = nn.Parameter(torch.randn(4, 4))

    def function(x):
        values = [x, weight]
        for op, first, second in steps:
            values.append(op(values[first], values[second]))
        return values[-6:]

    x = torch.randn(4, 4)
    assert_same(amp(function, strict=False, fullgraph=True)(x), function(x))


def test_random_numbers_are_those_of_eager_mode():
    def function(x):
        return torch.rand_like(x.exp()) * 2 + torch.randn(5)

    results = []
    for each in (amp(function, strict=False), function):
        torch.manual_seed(1)
        results.append([each(torch.ones(5)), each(torch.ones(5))])
    assert_same(*results)


def test_a_size_that_depends_on_data(segments):
    def function(x):
        return x.exp()[x > 0].sin() * 2

    compiled = amp(function, strict=False, fullgraph=True)
    for x in (torch.randn(9), torch.randn(9), -torch.ones(9)):
        assert_same(compiled(x), function(x))
    assert len(segments) == 2


def test_control_flow():
    def function(x):
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1

    compiled = amp(function, strict=False)
    for x in (torch.ones(3), -torch.ones(3)):
        assert_same(compiled(x), (torch.sin if x[0] > 0 else torch.cos)(x * 2) + 1)


def test_other_devices_run_in_pytorch(caplog):
    assert amp(lambda x: x + 1, strict=False)(torch.ones(2, device="meta")).is_meta
    assert "not on the CPU" in messages(caplog)[0]


@pytest.mark.parametrize("kind", [amp_mlir.Error, ValueError])
def test_a_failure_of_the_compiler(kind, monkeypatch, caplog):
    def fail(*args, **kwargs):
        raise kind("out of registers")

    monkeypatch.setattr(amp_mlir._model, "compile", fail)
    model, x = small_network(), torch.randn(2, 3, 6, 6)
    assert_same(amp(model, strict=False)(x), model(x))
    [message] = messages(caplog)
    assert "failed" in message
    assert "out of registers" in message
    with pytest.raises(RuntimeError, match="out of registers"):
        amp(model)(x)


def test_gradients_are_right_in_evaluation_mode(segments):
    model, x = small_network(), torch.randn(2, 3, 6, 6, requires_grad=True)
    compiled, leaves = amp(model), [x, *model.parameters()]
    with torch.enable_grad():
        assert_same(*(torch.autograd.grad(f(x).square().sum(), leaves) for f in (compiled, model)))
    assert_same(compiled(x), model(x))
    assert len(segments) == 3


def test_tangents_survive_an_earlier_compilation():
    compiled, x = amp(lambda x: x * 3), torch.ones(3)
    compiled(x)
    with torch.autograd.forward_ad.dual_level():
        result = compiled(torch.autograd.forward_ad.make_dual(x, x * 2))
        assert_same(torch.autograd.forward_ad.unpack_dual(result).tangent, x * 6)


def test_gradients_through_a_mutated_input():
    def function(x, weight):
        x.mul_(weight)

    with torch.enable_grad():
        x, weight = torch.full((3,), 2.0), torch.ones(3, requires_grad=True)
        amp(function, strict=False)(x, weight)
        x.sum().backward()
    assert_same(weight.grad, torch.full((3,), 2.0))


def test_no_gradients_are_needed_of_fixed_weights():
    model, x = small_network().requires_grad_(False), torch.randn(2, 3, 6, 6)
    with torch.enable_grad():
        assert_same(amp(model)(x), model(x))


def write_policy(folder, location):
    path = folder / "policy.yaml"
    path.write_text(f"version: 1\noverrides:\n  - location: {location}\n    class: deny\n")
    return path


def test_a_policy_and_a_report_cover_all_graphs(tmp_path):
    model = Stack(Break(), Twice(), Break(), Break())
    policy, path = write_policy(tmp_path, "blocks.2.after"), tmp_path / "report.json"
    x = torch.randn(32, 32)
    assert_same(
        amp(model, type="bf16", policy=policy, report=path, strict=False)(x), model(x), 0.05
    )

    report = json.loads(path.read_text())
    products = {op["location"]: op["narrow"] for op in report["ops"] if op.get("flops")}
    names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]
    assert products == {name: name != "blocks.2.after" for name in names}
    assert report["flops"]["total"] == 6 * 2 * 32**3
    assert report["flops"]["narrow_share"] == pytest.approx(5 / 6)
    assert len(report["graphs"]) == 6
    assert "'blocks.1'" in report["in_pytorch"][0]["what"]


def test_a_misspelt_module_is_an_error_even_without_strict(tmp_path):
    policy = write_policy(tmp_path, "blocks.1.aftre")
    with pytest.raises(RuntimeError, match=r"matches nothing.*blocks\.1\.after"):
        amp(Stack(Break(), Break()), policy=policy, strict=False)(torch.randn(2, 32))


def test_paths_when_only_forward_is_compiled(tmp_path):
    model, path = Stack(nn.Linear(4, 4)), tmp_path / "report.json"
    model.forward = amp(model.forward, type="bf16", report=path)
    model(torch.randn(2, 4))
    assert "blocks.0" in [op["location"] for op in json.loads(path.read_text())["ops"]]
