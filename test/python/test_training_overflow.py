"""Loss scaling in `TrainStep`, and what an overflow may change."""

import random

import pytest
import torch
from torch import nn
from torch.nn import functional

import amp_mlir
from amp_mlir.torch import TrainStep
from training_support import (
    assert_identical,
    fragile_loss,
    make_batch,
    make_fragile_batch,
    make_mlp,
    make_step,
)


def trace_scales(pattern, **options):
    step = make_step(make_mlp, loss_fn=fragile_loss, **options)[2]
    results = [step(*make_fragile_batch(0, each == "X")) for each in pattern]
    assert [result.skipped for result in results] == [each == "X" for each in pattern]
    return [result.scale for result in results]


@pytest.mark.parametrize(
    "settings",
    [
        {"init_scale": 1024.0, "growth_interval": 4},
        {"init_scale": 1000.0, "growth_factor": 1.3, "backoff_factor": 0.7, "growth_interval": 3},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_scale_follows_that_of_grad_scaler(settings, seed):
    pattern = random.Random(seed).choices(".X", [4, 1], k=40)
    model = make_mlp()
    optimizer, scaler = torch.optim.SGD(model.parameters()), torch.amp.GradScaler("cpu", **settings)
    expected = []
    for each in pattern:
        x, y = make_fragile_batch(0, each == "X")
        optimizer.zero_grad()
        scaler.scale(fragile_loss(model(x), y)).backward()
        scaler.step(optimizer)
        scaler.update()
        expected.append(scaler.get_scale())
    assert trace_scales(pattern, **settings) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scaler": "hysteresis"}, [1024, 1024, 1024, 1024, 512, 256, 256, 256, 512, 512]),
        ({"scaler": "static"}, [1024] * 10),
        ({"type": "bf16"}, [1] * 10),
        ({"type": "f32"}, [1] * 10),
        (
            {"type": "bf16", "scaler": "dynamic"},
            [1024, 1024, 512, 512, 256, 128, 128, 128, 256, 128],
        ),
    ],
)
def test_scalers(options, expected):
    assert trace_scales("..X.XX...X", init_scale=1024, growth_interval=3, **options) == expected


def test_the_ceiling():
    assert trace_scales("...", init_scale=4, growth_interval=1, max_scale=10) == [8, 10, 10]


def test_scaling_saves_gradients_that_underflow():
    x = torch.randn(32, 6)
    # As data, since the compiler would keep in f32 what a constant this small reaches.
    y = x[:, :3].tanh(), torch.tensor(1e-8)

    def loss_fn(output, y):
        return functional.mse_loss(output, y[0]) * y[1]

    def train(**options):
        torch.manual_seed(0)
        model = make_mlp()
        before = model[0].weight.detach().clone()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.5e8)
        step = TrainStep(model, loss_fn, optimizer, **options)
        losses = [step(x, y).loss for _ in range(60)]
        return losses[-1] / losses[0], not torch.equal(model[0].weight, before)

    ratio, has_moved = train(type="f16", scaler="static", init_scale=1)
    assert ratio > 0.5
    assert not has_moved
    ratio, _ = train(type="f16", init_scale=2.0**24)
    assert ratio < 0.1
    assert ratio == pytest.approx(train(type="f32")[0], rel=0.02)


@pytest.mark.parametrize("type", ["f16", "bf16"])
@pytest.mark.parametrize("steps", [1, 2])
def test_a_skipped_step_changes_only_the_scaler(type, steps):
    options = {"type": type, "init_scale": 256, "accumulation_steps": steps, "max_grad_norm": 1}
    step = make_step(loss_fn=fragile_loss, **options)[2]
    # The first skip comes before the optimizer has any state.
    for seed in range(2):
        before = step.state_dict()
        results = [step(*make_fragile_batch(seed, index == 0)) for index in range(steps)]
        assert results[-1].skipped
        assert not results[-1].forward_overflow
        assert_identical(step.state_dict(), before, but=["scaler"])
        # Nothing of the overflow is left in the sums.
        assert [step(*make_fragile_batch(seed, False)) for _ in range(steps)][-1].updated


@pytest.mark.parametrize("steps", [1, 3])
def test_a_redone_step_equals_a_first_try_at_the_lower_scale(steps):
    def train(**options):
        step = make_step(accumulation_steps=steps, **options)[2]
        # A loader may reuse its tensors.
        x, y = make_batch(0)
        for seed in range(steps):
            for tensor, values in zip((x, y), make_batch(seed), strict=True):
                tensor.copy_(values)
            result = step(x, y)
        assert result.updated
        return result, step.state_dict()

    redone, state = train(init_scale=2.0**26, on_overflow="redo")
    assert redone.scale < 2.0**24
    first_try, expected = train(init_scale=redone.scale)
    assert redone == first_try
    assert_identical(state, expected, but=["scaler"])


class Root(nn.Module):
    """Only one of its gradients is infinite."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(6, 3)
        self.radicand = nn.Parameter(torch.zeros(3))

    def forward(self, x):
        return self.linear(x) + self.radicand.sqrt()


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize(("on_overflow", "skips"), [("skip", 2), ("redo", 0)])
def test_overflow_at_the_floor_names_the_tensor(steps, on_overflow, skips):
    options = {"on_overflow": on_overflow, "accumulation_steps": steps}
    step = make_step(Root, init_scale=8, min_scale=2, **options)[2]
    before = step.state_dict()
    for _ in range((skips + 1) * steps - 1):
        assert not step(*make_batch(0)).updated
    with pytest.raises(amp_mlir.Error, match=r"'radicand' is not finite.* floor of 2"):
        step(*make_batch(0))
    assert_identical(step.state_dict(), before, but=["scaler"])


@pytest.mark.parametrize("steps", [1, 2])
def test_overflow_in_the_forward_pass(steps, caplog):
    step = make_step(init_scale=64, patience=2, on_overflow="redo", accumulation_steps=steps)[2]
    before, (x, y) = step.state_dict(), make_batch(0)

    def train():
        return [step(x, y * factor) for factor in (1e30, 1)[:steps]][-1]

    result = train()
    assert (result.skipped, result.forward_overflow, result.scale) == (True, True, 64)
    assert "the forward pass overflowed" in caplog.text
    with pytest.raises(amp_mlir.Error, match="the forward pass overflowed"):
        train()
    assert_identical(step.state_dict(), before, but=["scaler"])


@pytest.mark.parametrize("steps", [1, 2])
def test_a_failed_call_changes_nothing(steps):
    step = make_step(loss_fn=functional.cross_entropy, init_scale=64, accumulation_steps=steps)[2]
    before, x = step.state_dict(), make_batch(0)[0]
    with pytest.raises(amp_mlir.Error):
        step(x, torch.arange(8))
    assert_identical(step.state_dict(), before)
