"""`create_graph=True` through a compiled model, against eager mode."""

import copy
import gc

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.checkpoint import checkpoint

from backend_support import amp, assert_same


@pytest.fixture(autouse=True)
def with_gradients(segments):
    torch.manual_seed(0)
    with torch.enable_grad():
        yield


def critic(*layers):
    return nn.Sequential(nn.Linear(8, 8), *layers, nn.Tanh(), nn.Linear(8, 3))


def penalize(function, model, x):
    """The gradients of a loss that includes the size of a gradient."""
    x = x * model[0].bias.sum()
    # Nothing else keeps this argument.
    result = function(x + 1).float().sin().sum()
    [slopes] = torch.autograd.grad(result, x, create_graph=True)
    leaves = list(model.parameters())
    return torch.autograd.grad(result + slopes.square().sum(), leaves, materialize_grads=True)


def test_it_runs_in_pytorch(caplog):
    model, x = critic(), torch.randn(4, 8)
    compiled = amp(model, strict=False)
    for _ in range(2):
        assert_same(penalize(compiled, model, x), penalize(model, model, x))
    assert sum("PyTorch runs a backward pass" in text for text in caplog.messages) == 1
    with pytest.raises(Exception, match="strict is set"):
        penalize(amp(model), model, x)


def test_buffers_are_read_as_they_were_and_written_once():
    model = critic(nn.BatchNorm1d(8), nn.utils.parametrizations.spectral_norm(nn.Linear(8, 8)))
    eager, x = copy.deepcopy(model), torch.randn(16, 8)

    def twice(function):
        return lambda x: function(x) * function(x * x)

    actual = penalize(twice(amp(model, strict=False)), model, x)
    torch.testing.assert_close(actual, penalize(twice(eager), eager, x), rtol=1e-3, atol=1e-4)
    assert_same(model.state_dict(), eager.state_dict())


def test_under_autocast():
    model, x = critic(), torch.randn(4, 8)
    actual, expected = (
        penalize(torch.autocast("cpu")(each.__call__), model, x)
        for each in (amp(model, strict=False), model)
    )
    torch.testing.assert_close(actual, expected, rtol=0.02, atol=0.02)


FUNCTIONS = {
    "no argument is saved": lambda model, x: model(x.relu()),
    "writes its argument": lambda model, x: model(x.mul_(2)),
    "detaches": lambda model, x: model(x + (x.round() - x).detach()),
    "returns views": lambda model, x: model(x).tanh().split(2),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    model, x = critic(), torch.randn(4, 8)

    def run(function):
        return penalize(lambda x: sum(function(model, x)) * x.mean(), model, x)

    assert_same(run(amp(FUNCTIONS[name], strict=False)), run(FUNCTIONS[name]))


NOISES = {
    "dropout": lambda x: F.dropout(x, 0.3),
    "channels": lambda x: F.dropout1d(x, 0.3),
    "normal": lambda x: x * torch.randn_like(x),
    "in place": lambda x: x * torch.empty_like(x).uniform_(1, 2),
    "unseeded": lambda x: F.dropout(x) * torch.randperm(8),
    "checkpointed": lambda x: checkpoint(F.dropout, x, use_reentrant=False),
}


@pytest.mark.parametrize("name", NOISES)
def test_random_numbers_are_those_of_the_call(name):
    model, x, noise = critic(), torch.randn(4, 8), NOISES[name]

    def noisy(x, ones):
        first, second = noise(ones), noise(ones)
        return model[1:](model[0](x * first) * second), first, second

    def call(x):
        result, *drawn = amp(noisy, strict=False)(x, torch.ones(4, 8))
        factors.extend(drawn)
        states.append(torch.get_rng_state())
        return result

    factors, states = [], []
    actual = penalize(call, model, x)
    assert torch.equal(torch.get_rng_state(), *states)
    assert not torch.equal(*factors)
    expected = penalize(lambda x: model[1:](model[0](x * factors[0]) * factors[1]), model, x)
    assert_same(actual, expected)


def test_attention_drops_what_it_dropped():
    layer = nn.TransformerEncoderLayer(8, 2, 8, 0.3, batch_first=True)
    x = torch.randn(2, 3, 8, requires_grad=True)
    loss = amp(layer, strict=False)(x).sin().sum()
    compiled = torch.autograd.grad(loss, x, retain_graph=True)
    assert_same(torch.autograd.grad(loss, x, create_graph=True)[0].detach(), compiled[0])


def test_an_argument_that_is_written_later_is_refused():
    leaf = torch.randn(4, requires_grad=True)
    x = leaf * 2
    result = amp(lambda x: (x + 1).sin(), strict=False)(x)
    x += result
    with pytest.raises(RuntimeError, match=r"written since.*force_eager"):
        torch.autograd.grad(result.sum(), leaf, create_graph=True)


@pytest.mark.parametrize("backward", [False, True])
def test_arguments_are_freed(backward):
    compiled, leaf = amp(lambda x: (x + 1).tanh()), torch.randn(4, requires_grad=True)
    compiled(leaf * 2)
    x = leaf * 2
    storage, result = StorageWeakRef(x.untyped_storage()), compiled(x)
    gc.disable()
    try:
        if backward:
            result.sum().backward()
        else:
            x += result
            del result
        del x
        assert storage.expired()
    finally:
        gc.enable()
