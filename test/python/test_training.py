"""`TrainStep` in f32 against PyTorch's own loop."""

import copy
import json
import warnings

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.optim import SGD, Adam, AdamW
from torch.utils.checkpoint import checkpoint

from amp_mlir.torch import ExportError, TrainStep
from training_support import Twins, make_batch, make_mlp, make_stateful, make_step


def sgd(model):
    return SGD(model.parameters(), lr=0.05, momentum=0.9)


def adam(model):
    return Adam(model.parameters(), lr=0.01)


def make_convnet():
    return nn.Sequential(
        nn.Conv2d(2, 4, 3, bias=False),
        nn.BatchNorm2d(4),
        nn.ReLU(True),
        nn.Flatten(),
        nn.Linear(36, 3),
    )


def make_images(size=4):
    return torch.randn(size, 2, 5, 5), torch.randint(3, (size,))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (SGD, {}),
        (SGD, {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
        (SGD, {"momentum": 0.8, "nesterov": True, "maximize": True, "lr": 1e-3}),
        (Adam, {"weight_decay": 0.1, "betas": (0.3, 0.9)}),
        (Adam, {"weight_decay": 0.1, "decoupled_weight_decay": True, "eps": 1e-3}),
        (AdamW, {"amsgrad": True, "maximize": True, "betas": (0.9, 0.5)}),
        (AdamW, {"lr": torch.tensor(0.01), "fused": True}),
    ],
)
def test_optimizers(kind, settings):
    twins = Twins(make_mlp(), lambda model: kind(model.parameters(), **{"lr": 0.01, **settings}))
    for seed in range(50):
        twins.train(make_batch(seed))
    assert twins.step.compilations == 1


def test_result():
    model, _, step = make_step(make_mlp, type="f32")
    x, y = make_batch(0)
    expected = functional.mse_loss(model(x), y).item()
    result = step(x, y)
    assert float(result.loss) == result.loss.item() == pytest.approx(expected)
    assert 0 < result.loss < 10
    assert f"{result.loss:.2f}" == f"{expected:.2f}"
    assert (result.skipped, result.scale, result.grad_norm) == (False, 1, None)


@pytest.mark.parametrize("make_optimizer", [sgd, adam])
def test_a_scheduler_needs_no_compilation_and_gives_no_warning(make_optimizer):
    twins = Twins(make_mlp(), make_optimizer)
    schedulers = [torch.optim.lr_scheduler.OneCycleLR(each, 0.05, 12) for each in twins.optimizers]
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        for seed in range(10):
            twins.train(make_batch(seed))
            for scheduler in schedulers:
                scheduler.step()
    assert twins.step.compilations == 1


@pytest.mark.parametrize(
    ("kind", "settings"), [(Adam, {}), (SGD, {"momentum": 0.9, "dampening": 0.5})]
)
def test_groups_that_are_added_and_parameters_that_thaw(kind, settings):
    model = make_mlp()
    model[0].bias.requires_grad_(False)
    twins = Twins(model, lambda model: kind(model[0].parameters(), lr=0.01, **settings))
    for seed in range(8):
        for model, optimizer in zip(twins.models, twins.optimizers, strict=True):
            if seed == 2:
                optimizer.add_param_group({"params": model[2].parameters(), "weight_decay": 0.5})
            model[0].bias.requires_grad_(seed >= 4)
        twins.train(make_batch(seed))


class Tangled(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.unused = nn.Linear(6, 6), nn.Linear(6, 6), nn.Linear(2, 2)
        self.second.weight = self.first.weight
        # These two get the very same gradient.
        self.left, self.right = nn.Parameter(torch.randn(3)), nn.Parameter(torch.randn(3))
        self.gain = nn.Parameter(torch.tensor(0.5))
        self.register_buffer("mean", torch.zeros(6))

    def forward(self, x):
        self.mean = 0.5 * self.mean + 0.5 * x.mean(0)
        y = self.second(self.first(x - self.mean).tanh())
        return y[:, :3] * self.gain + (self.left + self.right)


def test_tied_unused_and_scalar_parameters_and_an_assigned_buffer():
    twins = Twins(Tangled(), lambda model: AdamW(model.parameters(), lr=0.01), max_grad_norm=0.5)
    for seed in range(3):
        twins.train(make_batch(seed))
    assert twins.models[0].unused.weight not in twins.optimizers[0].state


def test_changes_by_the_user_are_honoured():
    model = make_mlp()
    model[0].weight.requires_grad_(False)
    twins = Twins(model, adam)
    twins.train(make_batch(0))
    weights, moments = make_mlp().state_dict(), copy.deepcopy(twins.optimizers[1].state_dict())

    def replace(model, optimizer):
        model[2].bias = optimizer.param_groups[0]["params"][3] = nn.Parameter(torch.ones(3))
        for stale in set(optimizer.state) - set(model.parameters()):
            del optimizer.state[stale]

    for change in (
        lambda model, _: model.load_state_dict(weights),
        lambda model, _: model[0].weight.mul_(2),
        lambda model, _: setattr(model[2].weight, "data", torch.ones(8, 3).t()),
        lambda _, optimizer: optimizer.load_state_dict(copy.deepcopy(moments)),
        lambda _, optimizer: optimizer.state.clear(),
        replace,
    ):
        with torch.no_grad():
            for pair in zip(twins.models, twins.optimizers, strict=True):
                change(*pair)
        assert twins.step.compilations == 1
        twins.train(make_batch(1))


def test_batch_norm_modes_channels_last_and_a_smaller_batch():
    twins = Twins(make_convnet(), sgd, functional.cross_entropy)
    twins.train(make_images())
    twins.train(make_images(3))
    for model in twins.models:
        model.to(memory_format=torch.channels_last)
    twins.train(make_images())
    assert twins.models[0][0].weight.is_contiguous(memory_format=torch.channels_last)
    for training in (False, True):
        for model in twins.models:
            model.train(training)
        twins.train(make_images())
    assert twins.step.compilations == 3


def test_a_setting_of_a_module_is_honoured():
    twins = Twins(nn.Sequential(nn.Linear(6, 3), nn.LeakyReLU()), sgd)
    for slope in (0.1, 0.5):
        for model in twins.models:
            model[1].negative_slope = slope
        twins.train(make_batch(0))


def test_sizes_that_keep_varying_become_symbolic():
    twins = Twins(make_convnet(), sgd, functional.cross_entropy)
    for size in range(2, 12):
        twins.train(make_images(size))
    assert twins.step.compilations == 4
    twins.train(make_images(1))


@pytest.mark.parametrize("max_norm", [0.1, 1000])
def test_clipping(max_norm):
    model = nn.Sequential(nn.Linear(6, 256), nn.Linear(256, 256), nn.Linear(256, 3))
    twins = Twins(model, sgd, max_grad_norm=max_norm, scaler="static", init_scale=128)
    for seed in range(2):
        assert twins.train(make_batch(seed)).scale == 128


def test_accumulation():
    twins = Twins(
        make_convnet(), adam, functional.cross_entropy, accumulation_steps=3, max_grad_norm=1.0
    )
    for _ in range(3):
        twins.train(make_images(), make_images(), make_images(3))
    before = copy.deepcopy(twins.models[0].state_dict())
    result = twins.step(*make_images())
    assert (result.updated, result.skipped) == (False, False)
    torch.testing.assert_close(twins.models[0].state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("steps", [1, 2])
def test_each_batch_draws_new_masks_from_the_seed(steps):
    def losses(seed):
        torch.manual_seed(0)
        model = make_stateful()
        torch.manual_seed(seed)
        optimizer = SGD(model.parameters(), lr=0)
        step = TrainStep(model, functional.mse_loss, optimizer, "f32", accumulation_steps=steps)
        return [step(*make_batch(0)).loss for _ in range(4)]

    assert losses(1) == losses(1)
    assert len({*losses(1), *losses(2)}) == 8


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(6, 3)

    def forward(self, a, b, factor=1):
        return {"out": self.linear(a + factor * b)}


def test_forms_of_batches():
    def loss_fn(output, y=None):
        return (output["out"] - (y["parts"][0] if y else 0)).square().mean()

    model = Pair()
    step = TrainStep(model, loss_fn, SGD(model.parameters(), lr=0.1), "f32")
    (a, y), (b, _) = make_batch(0), make_batch(1)
    for arguments, expected in [
        ([(a, a)], lambda: loss_fn(model(a, a))),
        ([(a, b)], lambda: loss_fn(model(a, b))),
        ([(a, b, 2), {"parts": [y]}], lambda: loss_fn(model(a, b, 2), {"parts": [y]})),
        ([{"b": a, "a": b, "factor": 3}], lambda: loss_fn(model(b, a, 3))),
    ]:
        loss = expected().item()
        with torch.inference_mode(), torch.autocast("cpu"):
            assert step(*arguments).loss == pytest.approx(loss, rel=1e-5)


def test_tensors_of_the_loss_are_read_on_each_call():
    factor, criterion = torch.tensor(1.0), nn.CrossEntropyLoss(torch.tensor([1.0, 2.0, 3.0]))
    for loss_fn, tensor in [
        (criterion, criterion.weight[:1]),
        (lambda out, y: functional.cross_entropy(out, y) * factor * torch.tensor(2.0), factor),
    ]:
        twins = Twins(make_mlp(), sgd, loss_fn)
        for seed in range(2):
            twins.train((make_batch(seed)[0], torch.arange(8) % 3))
            tensor.mul_(3)


def test_a_tensor_attribute_is_read_on_each_call():
    class Shifted(nn.Linear):
        def forward(self, x):
            return super().forward(x) + self.shift

    twins = Twins(Shifted(6, 3), sgd)
    for seed in range(3):
        for model in twins.models:
            model.shift = make_batch(seed + 1)[1]
        twins.train(make_batch(seed))
    assert twins.step.compilations == 1


def test_recurrent_reparametrized_and_checkpointed_layers():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(3, 4, batch_first=True)
            self.norm = nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4))
            self.head = nn.Sequential(nn.Tanh(), nn.Linear(4, 3))

        def forward(self, x):
            y = self.norm(self.lstm(x.view(-1, 2, 3))[0][:, -1])
            return checkpoint(self.head, y, use_reentrant=False)

    twins = Twins(Mixed(), sgd)
    for seed in range(2):
        twins.train(make_batch(seed))


@pytest.mark.parametrize("increment", [lambda _: 1, lambda x: x.detach().sum()])
def test_a_write_to_a_captured_tensor_is_refused(increment):
    total = torch.zeros(())
    step = make_step(make_mlp, loss_fn=lambda x, _: x.sum() * total.add_(increment(x)))[2]
    with pytest.raises(ExportError, match="writes a tensor that is no buffer"):
        step(*make_batch(0))


def test_a_language_model():
    transformers = pytest.importorskip("transformers")
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 2, "vocab_size": 11, "n_positions": 8}
    config = transformers.GPT2Config(**sizes, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0)
    model = transformers.GPT2LMHeadModel(config)
    twin = copy.deepcopy(model)
    step, optimizer = TrainStep(model, lambda out: out.loss, sgd(model), "f32"), sgd(twin)
    for _ in range(2):
        ids, mask = torch.randint(11, (2, 6)), torch.tensor([[1] * 6, [1] * 4 + [0] * 2])
        batch = transformers.BatchEncoding(
            {"input_ids": ids, "attention_mask": mask, "labels": ids}
        )
        step(batch)
        optimizer.zero_grad()
        twin(**batch).loss.backward()
        optimizer.step()
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), rtol=1e-4, atol=1e-5)


def test_a_policy_reaches_both_passes_of_a_module(tmp_path):
    policy, report = tmp_path / "policy.yaml", tmp_path / "report.json"
    policy.write_text("version: 1\noverrides:\n  - {location: '2', class: deny}\n")
    make_step(make_mlp, type="bf16", policy=policy, report=report)[2](*make_batch(0))
    products = [op for op in json.loads(report.read_text())["ops"] if "flops" in op]
    assert sorted((op["location"], op["narrow"]) for op in products) == (
        [("0", True)] * 2 + [("2", False)] * 3
    )


def test_other_optimizers_are_refused_by_name():
    class Lookahead(Adam):
        def step(self, closure=None):
            return super().step(closure)

    class Renamed(AdamW):
        pass

    model = make_mlp()
    for kind in (torch.optim.RMSprop, torch.optim.NAdam, Lookahead):
        with pytest.raises(TypeError, match=f"the optimizer {kind.__name__} "):
            TrainStep(model, functional.mse_loss, kind(model.parameters()))
    assert TrainStep(model, functional.mse_loss, Renamed(model.parameters()))(
        *make_batch(0)
    ).updated


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, _: m[2].bfloat16(), "'2.weight' is torch.bfloat16"),
        (lambda m, _: m[0].bias.register_hook(print), "'0.bias' has a gradient hook"),
        (lambda m, _: m[0].bias.register_post_accumulate_grad_hook(print), "a gradient hook"),
        (lambda m, _: m[1].register_full_backward_hook(print), "module '1' has a backward hook"),
        (lambda _, optimizer: optimizer.register_step_post_hook(print), "has a step hook"),
        (lambda m, _: m.__setitem__(2, nn.Linear(8, 3)), "parameter 2 in the optimizer's group 0"),
        (lambda m, _: m.requires_grad_(False), "depends on no parameter"),
    ],
)
def test_what_would_go_wrong_is_refused(change, message):
    model, optimizer, step = make_step(make_mlp)
    change(model, optimizer)
    with pytest.raises((TypeError, ValueError), match=message):
        step(*make_batch(0))


class Applies(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Redrawing(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return functional.dropout(x)

    @staticmethod
    def backward(context, gradient):
        return functional.dropout(gradient)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x * torch.linalg.svdvals(x), r"aten._linalg_svd.* in module '1' \(Applies\)"),
        (lambda x: x if x.sum() > 0 else -x, "branches on the values"),
        (Redrawing.apply, "random numbers in the backward pass"),
    ],
)
def test_what_cannot_be_compiled_is_named(function, message):
    model, _, step = make_step(lambda: nn.Sequential(nn.Linear(6, 3), Applies(function)))
    parameters = list(model.parameters())
    with pytest.raises(ExportError, match=message):
        step(*make_batch(0))
    assert all(a is b for a, b in zip(model.parameters(), parameters, strict=True))


def test_a_parameter_in_a_closure_is_not_taken_for_a_constant():
    model = make_mlp()
    weight = model[0].weight
    step = TrainStep(model, lambda out, _: out.sum() + weight.square().sum(), sgd(model))
    with pytest.raises(ExportError, match=r"'0\.weight' is read through a reference"):
        step(*make_batch(0))


def test_bad_losses_and_batches():
    x, y = make_batch(0)
    with pytest.raises(ValueError, match=r"one number, not the shape \[8, 3\]"):
        make_step(make_mlp, loss_fn=torch.sub)[2](x, y)
    with pytest.raises(TypeError, match="not ndarray"):
        make_step(make_mlp)[2](x.numpy(), y)


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "type": "fp8",
        "scaler": "auto",
        "init_scale": 0,
        "growth_factor": 1,
        "backoff_factor": 1,
        "growth_interval": 2.5,
        "min_scale": 2.0**20,
        "max_scale": float("inf"),
        "on_overflow": "retry",
        "max_grad_norm": float("nan"),
        "accumulation_steps": 0,
        "process_group": "all",
    }.items(),
)
def test_bad_options(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        make_step(make_mlp, **{name: value})
