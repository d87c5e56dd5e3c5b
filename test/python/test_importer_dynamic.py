"""Dynamic sizes against PyTorch. Each model is compiled once and called at several sizes."""

import itertools
import math
import random

import pytest
import torch
import torch.nn.functional as F
from torch import nn, randint, randn
from torch.export import Dim
from torch.utils._pytree import tree_leaves

import amp_mlir
import amp_mlir.torch


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


@pytest.fixture
def compile_dynamic(tmp_path):
    def compile_dynamic(function, args, shapes):
        path = tmp_path / "model.mlir"
        amp_mlir.torch.export(
            Function(function).eval(), args, path, dynamic_shapes=(tuple(shapes),)
        )
        assert "tensor.reshape" not in path.read_text()
        return amp_mlir.compile(path, type="f32")

    return compile_dynamic


@pytest.fixture
def check_sizes(compile_dynamic):
    """`make` gives arguments for each of `sizes`. What differs in the first two is dynamic."""

    def check_sizes(function, make, *sizes, **tolerances):
        def dynamic(x, y):
            if not torch.is_tensor(x):
                return Dim.DYNAMIC if x != y else None
            return {axis: Dim.DYNAMIC for axis in range(x.dim()) if x.size(axis) != y.size(axis)}

        calls = [make(*each) for each in sizes]
        model = compile_dynamic(function, calls[0], map(dynamic, calls[0], calls[1]))
        for size, args in zip(sizes, calls, strict=True):
            with torch.no_grad():
                expected = tree_leaves(function(*args))
            results = tree_leaves(model(*args))
            for index, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
                torch.testing.assert_close(
                    torch.from_numpy(actual),
                    torch.as_tensor(wanted, dtype=torch.double if type(wanted) is float else None),
                    equal_nan=True,
                    msg=lambda message, at=(index, size): f"result and sizes {at}: {message}",
                    **tolerances,
                )

    return check_sizes


ANY_SIZES = (3, 5), (2, 7), (1, 1), (4, 1), (1, 33), (0, 2), (2, 0)


def test_elementwise_ops_and_broadcasting(check_sizes):
    def model(x, row, column):
        return x + row, row * column, (x > row) & (column < 0), F.gelu(x).half(), x.clamp(min=row)

    check_sizes(model, lambda b, s: (randn(b, s, 4), randn(s, 1), randn(b, 1, 1)), *ANY_SIZES)


def test_views(check_sizes):
    def model(x):
        b, s, _ = x.shape
        return (
            (x.view(b * s, 6), x.view(b, s, 2, 3), x.flatten(), x.view(b, s * 2, 3), x[:, None]),
            (x.view(s, b, 6), x.view(6, s, b), x.flatten(0, 1).exp().view(b, 1, s, 3, 2)),
            (x.transpose(0, 1).reshape(s, b * 6), x.permute(2, 0, 1).contiguous().clone()),
            (x[:, :, :1].expand(b, s, s), x[None].expand(b, -1, -1, -1), x.repeat(2, b, 1)),
        )

    check_sizes(model, lambda b, s: (randn(b, s, 6),), *ANY_SIZES)


def test_random_chains_of_views(check_sizes):
    def step(rng, x, factors):
        """Regroups the factors of the size of `x`, which then may be transposed or negated."""
        if rng.random() < 0.3:
            rng.shuffle(factors)
        cuts = [0, *sorted(rng.choices(range(5), k=rng.randrange(4))), 4]
        groups = [factors[start:end] for start, end in itertools.pairwise(cuts)]
        x = x.reshape([math.prod(group) for group in groups])
        if rng.random() < 0.3:
            order = rng.sample(range(len(groups)), len(groups))
            x, factors = x.permute(order), [each for axis in order for each in groups[axis]]
        return -x if rng.random() < 0.3 else x, factors

    def model(x):
        rng, results = random.Random(0), []
        for _ in range(16):
            y, factors = x, [*x.shape[:2], 2, 3]
            for _ in range(3):
                y, factors = step(rng, y, factors)
            results.append(y)
        return results

    check_sizes(model, lambda b, s: (randn(b, s, 6),), (5, 7), (11, 13), (1, 5), (7, 1), (0, 5))


def test_a_derived_size_of_one_broadcasts(check_sizes):
    def model(x, y):
        few = F.conv1d(x, x.new_ones(3, 3, 8), stride=8)
        return (
            few + y,
            few * few.mean(-1, keepdim=True),
            y.mT[:, None] @ few[None].permute(1, 3, 2, 0),
        )

    check_sizes(model, lambda b, s: (randn(b, 3, s), randn(b, 3, 5)), (2, 9), (3, 15))


def test_concatenation_and_padding(check_sizes):
    def model(x, y):
        both = torch.cat([x, y, x], 1)
        return (
            (both, both.view(x.size(0), both.size(1) * 2, 2), torch.stack([x, -x], 1)),
            (both.split([x.size(1), y.size(1) + x.size(1)], 1), both.chunk(2, -1)),
            (F.pad(x, (1, 0, 2, 1), value=3), F.pad(x, (0, -1, y.size(1), 0))),
        )

    check_sizes(model, lambda b, s: (randn(b, s, 4), randn(b, b + s, 4)), *ANY_SIZES)


def test_slices(check_sizes):
    def model(x, table):
        b, s, _ = x.shape
        changed = x.clone()
        changed[:, -1] = 0
        changed[:, :, 1::2] = 5
        return (
            (x[:, 1:], x[:, :-1], x[:, -1], x[0], x[..., ::2], x[:, -1:], x[:, s // 2 :], changed),
            (table[:s], table[b : b + s], table[-s:], table[s], table[-b], table[s % 3]),
        )

    check_sizes(model, lambda b, s: (randn(b, s, 3), randn(40, 2)), (3, 9), (2, 6), (1, 1), (4, 30))


def test_sizes_as_numbers(check_sizes):
    def model(x):
        b, s = x.shape
        sizes = b * s + 1, (s - 9) // 2, (s - 9) % 4, torch.sym_max(b, s), torch.sym_min(b, 3), s**2
        return (
            [x + size for size in sizes],
            (x * torch.sym_sqrt(s), x + s / 4, x > s - 5, x + math.ceil(s / 3), x.pow(b)),
            (torch.arange(s), torch.arange(b, b + s), torch.arange(0, 2 * s, 2) * 0.5),
            (torch.full((s, b), s), torch.ones(b + 1, 2), torch.zeros_like(x), b * s, s / 2),
        )

    check_sizes(model, lambda b, s: (randn(b, s),), *ANY_SIZES)


def test_integer_arguments(check_sizes):
    def model(x, n):
        return x * n, x.new_ones(n, 2), torch.arange(n, n + x.size(0)), n + 1

    check_sizes(model, lambda b, n: (randn(b), n + 1), *ANY_SIZES)


def test_numbers_read_from_tensors(check_sizes):
    def model(x, count, factor):
        n = count.item()
        torch._check(n >= 0)
        return x * factor.item(), torch.arange(n) + x.size(0)

    check_sizes(model, lambda b, n: (randn(b), torch.tensor(n), randn(())), *ANY_SIZES)


def test_reductions_and_norms(check_sizes):
    def model(x, scale):
        return (
            (x.sum(1), x.mean(1), x.mean(), x.prod(0), (x > 1).any(1), x.amax(-1), x.argmax(-1)),
            (x.softmax(1), x.log_softmax(-1), F.layer_norm(x, [8], scale), F.rms_norm(x, [8])),
        )

    check_sizes(model, lambda b, s: (randn(b, s, 8), randn(8)), *ANY_SIZES)


def test_statistics(check_sizes):
    def model(x):
        return (
            (x.var(2), x.std((0, 2), correction=0), x.max(2), x.argmin()),
            (F.group_norm(x, 2), F.instance_norm(x), F.layer_norm(x, x.shape[1:])),
        )

    check_sizes(model, lambda b, s: (randn(b, 4, s),), (3, 5), (2, 9), (1, 4))


def test_products(check_sizes):
    def model(x, w, bias):
        flat = torch.addmm(bias, x.flatten(0, 1), w.T)
        scores = x @ x.transpose(1, 2)
        return F.linear(x, w, bias).relu(), flat, scores, scores @ x, w @ x.mT, x @ w[0]

    check_sizes(model, lambda b, s: (randn(b, s, 8), randn(3, 8), randn(3)), *ANY_SIZES)


def test_attention(check_sizes):
    def model(q, k, v, padding, bias):
        attend = F.scaled_dot_product_attention
        return (
            attend(q, q, q, is_causal=True),
            attend(q, k, v, padding[:, None, None], enable_gqa=True),
            attend(q, k[:, :1], v[:, :1], bias, scale=0.3),
        )

    def make(b, s):
        past = s + b + 1
        keys = randn(b, 2, past, 8), randn(b, 2, past, 8)
        return randn(b, 4, s, 8), *keys, randn(b, past) > -1, randn(s, past)

    check_sizes(model, make, *ANY_SIZES)


def test_flash_attention(check_sizes):
    def model(q, k, mask):
        flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return flash(q, q, q, is_causal=True)[0], flash(q, k, k, attn_mask=mask, scale=0.2)[0]

    def make(b, s):
        return randn(b, 4, s, 8), randn(b, 2, s + 2, 8), randn(b, 1, 1, s + 2)

    check_sizes(model, make, (3, 5), (2, 7), (1, 1))


IMAGE_SIZES = (2, 21, 24), (3, 16, 19), (1, 9, 10), (0, 12, 11), (1, 14, 13)


def test_a_convolutional_network(check_sizes):
    network = nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(8, 8, 3, padding="same", groups=8),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 2),
    )
    check_sizes(network, lambda b, h, w: (randn(b, 3, h, w),), *IMAGE_SIZES)


def test_pooling(check_sizes):
    def model(x):
        return (
            (F.max_pool2d(x, 3, 2, ceil_mode=True), F.max_pool2d(x, 2, 1, 1, dilation=2)),
            (F.avg_pool2d(x, 2), F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)),
            F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False),
            (F.adaptive_avg_pool2d(x, (3, 4)), F.adaptive_max_pool2d(x, (1, 5))),
        )

    check_sizes(model, lambda b, h, w: (randn(b, 3, h, w),), *IMAGE_SIZES)


def test_ceil_mode_drops_a_window_that_starts_in_the_padding(check_sizes):
    def model(x):
        return F.max_pool2d(x, 2, 3, 1, ceil_mode=True), F.avg_pool2d(x, 2, 3, 1, ceil_mode=True)

    check_sizes(model, lambda h, w: (randn(1, 2, h, w),), (11, 9), (14, 12), (8, 18))


def test_strided_slices(check_sizes):
    def model(x):
        changed = x.clone()
        changed[1::2] = 5
        return x[::2], x[1::3], changed

    check_sizes(model, lambda s: (randn(s, 3),), (9,), (12,), (31,))


def test_indexing(check_sizes):
    def model(table, x, ids, signed):
        return (
            (F.embedding(ids, table), table[signed]),
            (x[:, signed], x[..., signed], x[:, signed, ids], x.index_select(1, ids.flatten())),
            x.gather(2, ids[:, None]),
        )

    def make(b, s):
        return randn(6, 4), randn(b, 6, 6), randint(6, (b, s)), randint(-6, 6, (s,))

    check_sizes(model, make, *ANY_SIZES)


def test_arguments_must_agree(compile_dynamic):
    n = Dim("n", min=3, max=10)
    args = randn(4), randn(4), randn(9)
    model = compile_dynamic(lambda *xs: [-x for x in xs], args, [{0: n}, {0: n}, {0: 2 * n + 1}])
    for sizes, message in [
        ((4, 5, 9), "dimension 0 of argument 1 must .* dimension 0 of argument 0"),
        ((4, 4, 8), "dimension 0 of argument 2 must "),
        ((2, 2, 5), "dimension 0 of argument 0 must be at least 3"),
        ((11, 11, 23), "dimension 0 of argument 0 must be at most 10"),
    ]:
        with pytest.raises(amp_mlir.Error, match=message):
            model(*map(randn, sizes))
    assert [len(y) for y in model(randn(5), randn(5), randn(11))] == [5, 5, 11]


def test_a_symbol_is_found_in_a_derived_size(compile_dynamic):
    model = compile_dynamic(lambda x: x.view(-1, 2).sum(1), (randn(8),), [{0: 2 * Dim("n")}])
    assert model(torch.ones(6)).tolist() == [2, 2, 2]
    with pytest.raises(amp_mlir.Error, match="dimension 0 of argument 0 must be 2"):
        model(randn(7))


def test_a_branch_on_sizes_is_checked(compile_dynamic):
    def function(x):
        return x + 1 if x.size(0) % 3 == 0 and x.size(0) > x.size(1) else x

    model = compile_dynamic(function, (randn(6, 4),), [{0: Dim.DYNAMIC, 1: Dim.DYNAMIC}])
    assert model(torch.zeros(9, 2)).sum() == 18
    for shape in (7, 2), (6, 8):
        with pytest.raises(amp_mlir.Error, match=r"traced for .* dimension 0 of argument 0"):
            model(randn(shape))
