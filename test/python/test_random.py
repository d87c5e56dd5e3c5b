"""Random ops, rewritten as functions of a key."""

import math

import pytest
import torch
import torch.nn.functional as F

from amp_mlir.torch._importer import ExportError
from gradient_support import Joint, check_gradients, leaf

COUNT = 2**18


def bits(seed=0, counter=0, stream=0):
    return torch.ops.amp.random_bits(torch.tensor([seed, counter]), stream, [COUNT]).long()


def assert_uniform(cells, count):
    """A chi-squared test, to five standard deviations either way."""
    expected = len(cells) / count
    statistic = ((cells.bincount(minlength=count) - expected) ** 2 / expected).sum()
    assert abs(statistic - (count - 1)) < 5 * math.sqrt(2 * (count - 1))


def assert_independent(first, second):
    for shift in (0, 9, 19):
        assert_uniform((first >> shift) % 32 * 32 + (second >> shift) % 32, 1024)


def test_bits_are_uniform():
    for seed in (0, 1, -1):
        for shift in (0, 6, 12):
            assert_uniform((bits(seed) >> shift) % 4096, 4096)


@pytest.mark.parametrize("distance", [1, 2, 8, 128, 768, 65536])
def test_elements_are_independent(distance):
    assert_independent(bits()[distance:], bits()[:-distance])


@pytest.mark.parametrize("other", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (2**32, 0, 0), (0, 2**32, 0)])
def test_seeds_steps_and_ops_are_independent(other):
    assert_independent(bits(), bits(*other))
    assert_independent(bits(*other), bits(*other[1:], other[0] % 7))


def test_a_key_is_two_integers():
    with pytest.raises(ValueError, match="two int64"):
        torch.ops.amp.random_bits(torch.zeros(2), 0, [3])


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_code_draws_the_same_bits(dynamic):
    def draw(x):
        return torch.rand_like(x), torch.rand(x.shape[1], 3), torch.rand_like(x.mT), torch.rand(())

    also = [(torch.zeros(3, 40, 1100),)] if dynamic else []
    check_gradients(draw, torch.zeros(5, 7, 33), dynamic=dynamic, also=also, rtol=0, atol=0)


@pytest.mark.parametrize(
    "draw",
    [
        torch.rand_like,
        torch.randn_like,
        lambda x: torch.rand(x.shape, dtype=torch.float64),
        lambda x: torch.rand_like(x, dtype=torch.bfloat16),
        lambda x: torch.randn(x.shape),
        lambda x: torch.empty_like(x).uniform_(-2, 5),
        lambda x: torch.empty_like(x).normal_(3, 2),
        lambda x: torch.empty_like(x).exponential_(4),
        lambda x: torch.empty_like(x).bernoulli_(0.8),
        lambda x: torch.bernoulli(x * 0.3),
        lambda x: torch.normal(x, x * 3),
        lambda x: torch.randint(-3, 4, x.shape),
        lambda x: F.dropout(x, 0.1),
        lambda x: F.dropout1d(x.view(1, -1, 1), 0.4),
        lambda x: F.alpha_dropout(x, 0.2, training=True),
        lambda x: F.rrelu(-x, training=True),
    ],
)
def test_distributions_are_those_of_pytorch(draw):
    x = torch.ones(40_000)
    [actual], expected = check_gradients(draw, x).expected(), draw(x)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    # A Kolmogorov-Smirnov test, which lets equal values differ by rounding.
    actual, expected = (each.double().flatten().sort().values for each in (actual, expected))
    below = [torch.searchsorted(each, expected + 1e-5) for each in (actual, expected)]
    assert (below[0] - below[1]).abs().max() / len(x) < 0.015


@pytest.mark.parametrize("dynamic", [False, True])
def test_the_backward_pass_of_dropout_has_the_same_mask(dynamic):
    joint = Joint(lambda x: F.dropout(x.t(), 0.3).t().view(-1), leaf(40, 50), dynamic=dynamic)
    x, seed, _ = joint.arguments
    for y, gradient in (joint.compile()(), joint.expected()):
        factor = (y != 0) / 0.7
        assert 0.65 < (y != 0).float().mean() < 0.75
        torch.testing.assert_close(y, x.flatten() * factor)
        torch.testing.assert_close(gradient.flatten(), seed * factor)


def test_each_op_and_each_step_has_its_own_mask():
    joint = Joint(lambda x: (F.dropout(x), F.dropout(x)), torch.ones(1000))
    run = joint.compile()
    masks = [*run(), *run([joint.arguments[0], torch.tensor([1234, 1])])]
    assert torch.stack(masks).corrcoef().fill_diagonal_(0).abs().max() < 0.15
    assert torch.equal(run()[0], masks[0])


@pytest.mark.parametrize("probability", [0.5, 1.0])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_dropping_a_value_that_is_not_finite_gives_nan(value, probability):
    x = torch.full([200], value)
    [actual] = Joint(lambda x: F.dropout(x, probability), x).compile()()
    assert set(map(str, actual.tolist())) == set(map(str, F.dropout(x, probability).tolist()))


def test_a_random_op_without_a_rule_is_refused():
    with pytest.raises(ExportError, match="poisson"):
        Joint(torch.poisson, torch.ones(3))
