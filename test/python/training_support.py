"""What the tests of `TrainStep` share."""

import copy

import torch
from torch import nn
from torch.nn import functional
from torch.utils._pytree import tree_flatten_with_path

from amp_mlir.torch import TrainStep


def make_mlp():
    return nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 3))


def make_stateful():
    """It has statistics and draws masks."""
    return nn.Sequential(
        nn.Linear(6, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(0.3), nn.Linear(8, 3)
    )


def make_batch(seed, size=8):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(size, 6, generator=generator), torch.randn(size, 3, generator=generator)


def fragile_loss(output, y):
    """It stays finite where `guard` is 0, but its gradient does not, at any scale."""
    target, guard = y
    return functional.mse_loss(output, target) + (output.sum() * 0 + guard).sqrt()


def make_fragile_batch(seed, overflows):
    x, y = make_batch(seed)
    return x, (y, torch.tensor(0.0 if overflows else 1.0))


def make_step(make_model=make_stateful, seed=0, loss_fn=functional.mse_loss, **options):
    torch.manual_seed(seed)
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    return model, optimizer, TrainStep(model, loss_fn, optimizer, **{"type": "f16", **options})


def assert_identical(actual, expected, but=()):
    """Compares two checkpoints bit for bit."""

    def flatten(state):
        return dict(tree_flatten_with_path({k: state[k] for k in state if k not in but})[0])

    actual, expected = flatten(actual), flatten(expected)
    assert actual.keys() == expected.keys()
    for path, value in expected.items():
        if torch.is_tensor(value):
            assert actual[path].numpy().tobytes() == value.numpy().tobytes(), path
        else:
            assert actual[path] == value, path


class Twins:
    """A model that a `TrainStep` trains in f32, and a copy that PyTorch trains."""

    def __init__(self, model, make_optimizer, loss_fn=functional.mse_loss, **options):
        self.models = model, copy.deepcopy(model)
        self.optimizers = [make_optimizer(each) for each in self.models]
        self.step = TrainStep(model, loss_fn, self.optimizers[0], type="f32", **options)
        self.loss_fn = loss_fn
        self.max_norm = options.get("max_grad_norm")

    def train(self, *batches):
        """Takes one update, and compares all that it gives and changes."""
        model, optimizer = self.models[1], self.optimizers[1]
        optimizer.zero_grad()
        for x, y in batches:
            result = self.step(x, y)
            loss = self.loss_fn(model(x), y)
            (loss / len(batches)).backward()
            torch.testing.assert_close(float(result.loss), loss.item(), rtol=1e-4, atol=1e-6)
        if self.max_norm:
            norm = nn.utils.clip_grad_norm_(model.parameters(), self.max_norm)
            torch.testing.assert_close(result.grad_norm, norm.item(), rtol=1e-4, atol=0)
        optimizer.step()
        assert (result.updated, result.skipped) == (True, False)
        for states in (
            [each.state_dict() for each in self.models],
            [each.state_dict()["state"] for each in self.optimizers],
        ):
            torch.testing.assert_close(*states, rtol=1e-4, atol=1e-5)
        return result
