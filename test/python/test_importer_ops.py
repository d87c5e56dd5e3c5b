"""Each translation against PyTorch. A test returns many results, to export only once."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn, randn

import amp_mlir

SPECIAL = torch.tensor([0.0, -0.0, 0.5, -1.5, 2.5, 30.0, -30.0, math.inf, -math.inf, math.nan])


def test_arithmetic_and_broadcasting(check):
    def model(x, y, s):
        return (
            (x + y, x - y, x * y, x / y, x * s, s + s, 2 - x, 3 / y, -x, x.abs(), x.sign()),
            (torch.add(x, y, alpha=2), torch.sub(x, 1.5, alpha=-3), x.maximum(y), x.minimum(y)),
            (x**2, x**3, x**-2, x.abs() ** 0.5, x.abs() ** -0.5, x.abs() ** y, 2**x),
            (x.clamp(-0.5, 0.5), x.clamp(min=0), x.clamp(max=y), x.clamp(y, y + 1)),
        )

    check(model, randn(2, 1, 5), randn(3, 1), randn(()))


def test_math_functions(check):
    def model(x):
        signed = (x.exp(), x.expm1(), x.erf(), x.tanh(), x.sin(), x.cos())
        positive = x.abs()
        roots = (positive.sqrt(), positive.rsqrt(), positive.reciprocal())
        return signed, roots, positive.log(), positive.log1p(), positive.log2()

    check(model, 2 * randn(3, 37))


def test_rounding(check):
    check(lambda x: (x.floor(), x.ceil(), x.round(), x.trunc(), x.isnan(), x.isinf()), SPECIAL)


def test_activations(check):
    def model(x):
        return (
            (F.relu(x), F.relu6(x), F.leaky_relu(x, 0.2), F.hardtanh(x), F.elu(x), F.selu(x)),
            (F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), x.sigmoid(), F.softplus(x)),
            (F.hardswish(x), F.hardsigmoid(x), F.mish(x), F.prelu(x, x[:1])),
        )

    check(model, torch.cat([4 * randn(50), SPECIAL[:7]]))


def test_comparisons_and_logic(check):
    def model(x, y):
        p, q = x > 0, y <= 0.5
        return (
            (x == y, x != y, x < y, x >= y, x.relu()),
            (p & q, p | q, p ^ q, ~p, p == q, p < q, p + q, p * q),
            (x.logical_and(y), x.logical_or(y), x.logical_xor(y), x.logical_not()),
            (torch.where(p, x, y), torch.where(q, 1.0, x), x.masked_fill(p, -math.inf)),
        )

    check(model, SPECIAL, SPECIAL[:, None])


def test_integers_and_type_promotion(check):
    def model(i, j, x):
        return (
            (i + j, i * 3, -i, i.abs(), i**2, i / j, i * 0.5, i + x, i.maximum(j), i.relu()),
            (i & j, i | 5, ~i, i > 0.5, i == j, i.sum(), j.amax(), (i > 0).sum()),
            (x.to(torch.int32), x.bool(), x.double(), x.half(), x.half().bfloat16(), i.float()),
        )

    integers = torch.tensor([-7, 0, 1, 2**31 + 5])
    check(model, integers, torch.tensor([3, -2, 1, 9], dtype=torch.int32), 5 * randn(4))


def test_bytes_are_unsigned(check):
    pixels = torch.tensor([[0, 127], [128, 255]], dtype=torch.uint8)
    check(lambda x: (x.T.float() / 255, x > 200, x + 200, x.sum()), pixels)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_narrow_models_keep_their_types(check, dtype):
    linear = nn.Linear(8, 4).to(dtype)
    model = nn.Sequential(linear, nn.GELU(), nn.LayerNorm(4).to(dtype), nn.Softmax(-1))
    check(model, randn(3, 8).to(dtype), rtol=4 * torch.finfo(dtype).eps, atol=1e-3)


def test_reductions(check):
    def model(x):
        return (
            (x.sum(), x.sum(1), x.sum((0, -1), keepdim=True), x.prod(2), x.norm(dim=1)),
            (x.mean(), x.mean(-1), x.mean((2, 3)), x.mean((1, 2), keepdim=True)),
            (x.amax((0, 2)), x.amin(1), x.max(), x.min(), x.max(1), x.min(-1, keepdim=True)),
            (x.var(), x.var(1, correction=0), x.std((2, 3)), x.argmax(), x.argmin(2)),
            ((x > 2).any(), (x > 1).any(1), (x > -1).all(-1)),
        )

    check(model, randn(2, 3, 4, 5))


def test_argmax_takes_the_first_nan_or_the_first_of_equals(check):
    rows = torch.tensor([[1, 3, 3, 1], [0, math.nan, 5, math.nan], [-math.inf] * 4])
    check(lambda x: (x.argmax(1), x.argmin(1), x.amax(1)), rows)


def test_views(check):
    def model(x):
        return (
            (x.flatten(), x.view(6, 4), x.view(4, 6), x.view(2, 1, 2, 6), x.view(1, 2, 3, 2, 2, 1)),
            (x.squeeze(), x[None], x.permute(3, 0, -2, 1), x.transpose(0, 1).reshape(-1, 4)),
            (x.expand(2, 2, 3, 5, 4), x.repeat(2, 1, 2, 1, 3), x[1, 2, 0, 3].view(1, 1), x.clone()),
        )

    check(model, randn(2, 3, 1, 4))


def test_slicing_joining_and_padding(check):
    def model(x, y):
        written = x.clone()
        written[:, 1::3] = 0
        written[-1] = y[0]
        return (
            (x[1:], x[:, -5:-1:2], x[-1], x[:, 2], x[:, 3:100], x[2:2], x.split([2, 5], 1)),
            (x.chunk(2), torch.cat([x, y, x[:0]]), torch.cat([x, x], -1), torch.stack([x, x], 1)),
            (F.pad(x, (1, 2)), F.pad(x, (-1, 2, 1, -1), value=-math.inf), written),
        )

    check(model, randn(3, 7), randn(2, 7))


def test_creation(check):
    def model(x):
        ranges = (torch.arange(5), torch.arange(1, 2, 0.25), torch.arange(9, 0, -4))
        return ranges, torch.ones_like(x), x.new_zeros(2), x + torch.tensor([1.0, 2.0]), x.tril()

    check(model, randn(3, 2))


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.Conv1d(3, 4, 3, stride=2, padding=2), (2, 3, 11)),
        (lambda: nn.Conv2d(3, 4, (3, 2), (2, 1), (1, 0), (1, 2), bias=False), (2, 3, 9, 8)),
        (lambda: nn.Conv2d(4, 6, 3, groups=2), (4, 6, 6)),
        (lambda: nn.Conv2d(4, 8, 3, padding="same", groups=4), (1, 4, 6, 5)),
        (lambda: nn.Conv3d(2, 3, 2, padding=1), (1, 2, 4, 3, 5)),
    ],
    ids=["1d", "strided-dilated", "grouped-unbatched", "depthwise", "3d"],
)
def test_convolution(check, make, shape):
    assert check(make(), randn(shape)).read_text().count("dnn.convolution") == 1


def test_matrix_products(check):
    def model(v, m, w, batch):
        return (
            (v @ v, m @ v, v @ w.T, v @ batch.mT, batch @ v, m @ w.T, batch @ w.T, m @ batch.mT),
            (batch[:, None] @ batch.mT, torch.bmm(batch, batch.mT)),
            (F.linear(v, w), F.linear(batch, w, w[:, 0]), torch.einsum("bik,jk->jbi", batch, w)),
            (torch.addmm(w[:, 0], m, w.T), torch.addmm(m[:, :1], m, w.T)),
            torch.addmm(w[:, 0], m, w.T, beta=0.5, alpha=2),
            torch.addmm(w[:, 0] * math.nan, m, w.T, beta=0),
        )

    check(model, randn(4), randn(3, 4), randn(5, 4), randn(2, 3, 4))


def test_max_pooling(check):
    def model(x):
        return (
            (F.max_pool2d(x, 2), F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, 1, dilation=2)),
            (F.max_pool2d(x, 3, 2, ceil_mode=True), F.max_pool2d(x, 2, 2, 1, ceil_mode=True)),
            (F.max_pool1d(x[0], 3), F.max_pool2d(x[0], (1, 2)), F.max_pool3d(x, 2)),
            (F.adaptive_max_pool2d(x, 1), F.adaptive_max_pool2d(x, (3, 5))),
        )

    check(model, randn(2, 3, 7, 8) - 3)


def test_average_pooling(check):
    def model(x):
        windows = [
            F.avg_pool2d(x, 3, 2, padding, ceil_mode, count_padding, divisor)
            for padding in (0, 1)
            for ceil_mode in (False, True)
            for count_padding, divisor in ((False, None), (True, None), (True, 5))
        ]
        sizes = [1, (7, 4), (3, 2), (3, 5), (9, None)]
        adaptive = [F.adaptive_avg_pool2d(x, size) for size in sizes]
        others = (F.avg_pool1d(x[0], 2), F.avg_pool3d(x, 2), F.adaptive_avg_pool1d(x[0], 3))
        return windows, adaptive, others, F.avg_pool2d(x, 100, ceil_mode=True)

    check(model, randn(2, 3, 7, 8))


def test_normalization(check):
    def model(x, scale, shift, variance):
        return (
            F.batch_norm(x, shift, variance, scale, shift, eps=0.1),
            F.batch_norm(x[:, :, 0, 0], shift, variance),
            F.batch_norm(x, None, None, scale, shift, training=True),
            (F.layer_norm(x, [4], scale, shift), F.layer_norm(x, [3, 4]), F.rms_norm(x, [4])),
            (F.layer_norm(x, [4], None, shift), F.group_norm(x, 2, scale, shift)),
            (F.instance_norm(x), F.normalize(x), x.softmax(1), x.log_softmax(-1)),
        )

    check(model, randn(2, 4, 3, 4) + 2, randn(4), randn(4), torch.rand(4))


def test_attention(check):
    def model(q, k, v, bias, mask):
        attend = F.scaled_dot_product_attention
        return (
            (attend(q, k, v), attend(q, k, v, is_causal=True), attend(q, k, v, bias, scale=0.3)),
            (attend(q, k, v, mask), attend(q, k[:, :2], v[:, :2], enable_gqa=True)),
        )

    mask = randn(3, 5) > 0
    mask[1] = False
    check(model, randn(2, 4, 3, 8), randn(2, 4, 5, 8), randn(2, 4, 5, 6), randn(4, 1, 5), mask)


def test_layer_and_rms_norm_are_whole_ops(check):
    def model(x, scale, shift):
        small = x * 1e-3  # The default epsilon matters to these.
        return (
            (F.layer_norm(x, [3, 37], scale, shift), F.layer_norm(x[0, 0], [37], scale[0])),
            (F.rms_norm(x, [3, 37], scale, 0.5), F.rms_norm(small, [37], scale[1])),
            (F.rms_norm(small.bfloat16(), [37]), F.layer_norm(x.mT, [3])),
        )

    path = check(model, randn(2, 3, 37) + 2, randn(3, 37), randn(3, 37))
    assert path.read_text().count("dnn.layer_norm") == 6


def test_layer_and_rms_norm_in_double_precision(check):
    def model(x, scale):
        return F.layer_norm(x, [5], scale, scale), F.rms_norm(x, [5], scale), F.rms_norm(x, [3, 5])

    check(model, randn(3, 5).double(), randn(5).double())


def test_attention_broadcasts_and_groups(check):
    def model(q, k, v, bias):
        attend = F.scaled_dot_product_attention
        grouped = {"enable_gqa": True}
        return (
            (attend(q[0, 0, 0], k[0, 0, 0], v[0, 0, 0]), attend(q[0, 0], k[0, 0], v[0, 0], bias)),
            (attend(q[0, :1], k[0], v[0, :, :1]), attend(q[0], k[0, 0, 0], v[0, 0], bias[0] > 0)),
            attend(q[0], k[0, :, :2], v[0, :, :2], bias, **grouped),
            attend(q[0], k[0, :, :1], v[0, :, :3], is_causal=True, **grouped),
            attend(q[0], k[0, :, :2], v[0, :, :3], bias[:1, :1], **grouped),
            attend(q, k[:1, :, :3], v[:1, :1, :3], bias, **grouped),
        )

    operands = randn(2, 2, 6, 3, 8), randn(2, 2, 6, 5, 8), randn(2, 2, 6, 5, 4), randn(6, 3, 5)
    text = check(model, *operands).read_text()
    assert text.count("dnn.attention") == 8
    assert "dnn.matmul" not in text


@pytest.mark.parametrize("type", ["f32", "bf16", "f16"])
def test_attention_block_moves_no_heads(export, type):
    def model(x, weights, keep):
        normal = F.layer_norm(x, [32])
        q, k, v = (F.linear(normal, w).view(2, 7, 4, 8).transpose(1, 2) for w in weights)
        mask = torch.where(keep, 0, torch.finfo(torch.float32).min)
        return F.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)

    operands = randn(2, 7, 32), randn(3, 32, 32) / 6, randn(2, 1, 1, 7) > -0.5
    compiled = amp_mlir.compile(export(model, *operands), type=type)
    (line,) = [line for line in compiled.ir.splitlines() if "dnn.attention" in line]
    assert line.count("_permutation") == 4
    assert ", ".join([f"tensor<2x7x4x8x{type}>"] * 3) in line
    tolerance = {"f32": 1e-5, "bf16": 8 * 2**-8, "f16": 8 * 2**-11}[type]
    actual = torch.from_numpy(compiled(*operands))
    torch.testing.assert_close(actual, model(*operands), rtol=tolerance, atol=tolerance)
