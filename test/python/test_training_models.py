"""`TrainStep` on common layers and in common loops, against PyTorch."""

import copy
import math
import pickle
import signal

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations
from torch.utils import checkpoint

from amp_mlir.torch import ExportError, TrainStep
from amp_mlir.torch._training.optimizers import Plan
from training_support import Twins, assert_identical, make_batch, make_mlp, make_stateful, make_step


class Calling(nn.Module):
    def __init__(self, function, inner):
        super().__init__()
        self.function, self.inner = function, inner

    def forward(self, x):
        return self.function(self.inner, x)


def encode_causally(encoder, x):
    mask = nn.Transformer.generate_square_subsequent_mask(len(x))
    return encoder(x[:, None], mask)[:, 0, :3]


def add_slopes(model, x):
    x = x.detach().requires_grad_()
    y = model(x)
    return y + torch.autograd.grad(y.sum(), x, create_graph=True)[0][:, :3]


MODELS = {
    "masked encoder": lambda: Calling(
        encode_causally,
        nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 8, 0), 1, None, False),
    ),
    "cumulative batch norm": lambda: make_mlp().append(nn.BatchNorm1d(3, momentum=None)),
    "parametrized": lambda: nn.Sequential(
        parametrizations.weight_norm(nn.Linear(6, 4)),
        nn.GroupNorm(1, 4),
        nn.PReLU(),
        parametrizations.spectral_norm(nn.Linear(4, 3)),
    ),
    "distribution": lambda: Calling(
        lambda model, x: torch.distributions.Normal(model(x), 2.0).log_prob(x[:, :3]), make_mlp()
    ),
    "gradient penalty": lambda: Calling(add_slopes, make_mlp()),
}


@pytest.mark.parametrize("name", MODELS)
def test_models(name):
    torch.manual_seed(0)
    twins = Twins(MODELS[name](), lambda model: torch.optim.SGD(model.parameters(), 0.1))
    for seed in range(3):
        twins.train(make_batch(seed))
    assert twins.step.compilations == 1
    assert not any("forward" in vars(module) for module in twins.models[0].modules())


@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing_changes_no_bit(reentrant):
    def checkpointed(inner, x):
        return checkpoint.checkpoint(inner, x, use_reentrant=reentrant)

    before, states = dict(vars(checkpoint)), []
    for function in (checkpointed, nn.Module.__call__):
        *_, step = make_step(lambda f=function: Calling(f, make_stateful()), init_scale=16)
        assert all(step(*make_batch(seed)).updated for seed in range(2))
        states.append(step.state_dict())
    assert_identical(*states)
    assert vars(checkpoint) == before


@pytest.mark.parametrize("steps", [1, 2])
def test_a_variance_that_overflows_is_not_committed(steps):
    *_, step = make_step(type="bf16", accumulation_steps=steps)
    before, (x, y) = step.state_dict(), make_batch(0)
    results = [step(x * 1e25, y) for _ in range(steps)]
    assert results[-1].forward_overflow
    assert_identical(step.state_dict(), before, but=["scaler"])


def test_a_nan_behind_a_relu_and_a_pool_is_not_committed():
    def make_model():
        first = nn.Unflatten(1, (1, 6)), nn.Conv1d(1, 1, 1), nn.ReLU(), nn.MaxPool1d(2)
        return nn.Sequential(*first, nn.Flatten())

    *_, step = make_step(make_model, init_scale=16)
    before, (x, y) = step.state_dict(), make_batch(0)
    x[1, 1] = math.nan
    assert step(x, y).skipped
    assert_identical(step.state_dict(), before, but=["scaler"])


def test_a_write_through_data_is_seen():
    losses = []
    for groups in (False, True):
        model, _, step = make_step(make_mlp, type="bf16", group_parameters=groups)
        step(*make_batch(0))
        model[0].weight.data[0, 1] = 5
        losses.append(step(*make_batch(1)).loss)
    assert losses[0] == losses[1]


def test_two_steps_share_a_model_that_is_evaluated_and_copied():
    torch.manual_seed(0)
    model = make_mlp()
    eager, compiled = (
        copy.deepcopy(model),
        torch.compile(model, backend="amp", options={"type": "f32"}),
    )
    ours, theirs = (
        [torch.optim.SGD(m[i].parameters(), 0.1) for i in (0, 2)] for m in (model, eager)
    )
    steps = [TrainStep(model, functional.mse_loss, each, "f32") for each in ours]
    for seed in range(4):
        x, y = make_batch(seed)
        steps[seed % 2](x, y)
        eager.zero_grad()
        functional.mse_loss(eager(x), y).backward()
        theirs[seed % 2].step()
        with torch.no_grad():
            for each in (compiled, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
                torch.testing.assert_close(each(x), eager(x))
    with pytest.raises(TypeError, match="state_dict"):
        copy.deepcopy(steps[0])


def test_ctrl_c_waits_for_the_whole_update(monkeypatch):
    (*_, step), (*_, undisturbed) = (make_step(init_scale=16) for _ in range(2))
    assert undisturbed(*make_batch(0)).updated
    commit = Plan.commit

    def interrupted(plan):
        signal.raise_signal(signal.SIGINT)
        commit(plan)

    monkeypatch.setattr(Plan, "commit", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            step(*make_batch(0))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert_identical(step.state_dict(), undisturbed.state_dict())


@pytest.mark.parametrize("first", [0, torch.zeros(())])
def test_state_that_is_dropped_gets_a_warning(first, caplog):
    def count(model, x):
        model.calls = model.calls + 1
        return model(x * model.calls)

    model, _, step = make_step(lambda: Calling(count, make_mlp()), type="f32")
    model.inner.calls = first
    step(*make_batch(0))
    assert "assigns 'inner.calls'" in caplog.text
    assert model.inner.calls is first


def test_a_weight_that_is_computed_on_each_call_gets_no_warning(caplog):
    make_step(lambda: nn.utils.spectral_norm(nn.Linear(6, 3)), type="f32")[2](*make_batch(0))
    assert "assigns" not in caplog.text


def test_an_assignment_to_data_is_refused():
    def average(model, x):
        model[1].running_mean.data = model[1].running_mean * 0.5
        return model(x)

    with pytest.raises(ExportError, match="assigns to a tensor's `data`"):
        make_step(lambda: Calling(average, make_stateful()))[2](*make_batch(0))


def test_an_empty_batch_is_named():
    with pytest.raises(ValueError, match="the batch is empty"):
        make_step(make_mlp)[2](*make_batch(0, 0))
