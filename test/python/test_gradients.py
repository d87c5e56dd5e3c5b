"""The gradients of ATen ops, compiled in f32, against PyTorch's."""

import pytest
import torch
import torch.nn.functional as F

from gradient_support import Joint, check_gradients, leaf


def each_of(*functions):
    """Compiles several functions at once, on copies of one argument."""
    return lambda x, *args: [f(each, *args) for f, each in zip(functions, x, strict=True)]


def check_each(functions, shape, *args, **options):
    check_gradients(each_of(*functions), leaf(len(functions), *shape), *args, **options)


def test_activations():
    functions = [
        *(F.relu, F.relu6, F.elu, F.selu, F.celu, F.leaky_relu, F.gelu, F.silu, F.mish, F.softplus),
        *(F.hardtanh, F.hardswish, F.hardsigmoid, F.hardshrink, F.softshrink, F.logsigmoid, F.glu),
        *(torch.tanh, torch.sigmoid, F.softsign),
        lambda x: F.gelu(x, approximate="tanh"),
        lambda x: F.prelu(x, x[0]),
        lambda x: x.sigmoid().logit(),
    ]
    check_each(functions, (3, 20))


def test_softmax():
    functions = [lambda x, f=f, a=a: f(x, a) for f in (F.softmax, F.log_softmax) for a in range(3)]
    check_each(functions, (3, 4, 37))


@pytest.mark.parametrize("shape", [(7,), (6, 37), (2, 7, 3, 4)])
def test_cross_entropy(shape):
    classes = shape[len(shape) > 1]
    target = torch.randint(classes, shape[:1] + shape[2:]) if shape[1:] else torch.tensor(3)
    if target.ndim:
        target[0] = 2
    functions = [
        lambda x, t, w: F.cross_entropy(x, t),
        lambda x, t, w: F.cross_entropy(x, t, w, ignore_index=2),
        lambda x, t, w: F.cross_entropy(x, t, w, ignore_index=2, reduction="none"),
        lambda x, t, w: F.cross_entropy(x, t, w, label_smoothing=0.1, reduction="sum"),
        lambda x, t, w: F.cross_entropy(x, t, label_smoothing=0.1, ignore_index=2),
        lambda x, t, w: F.cross_entropy(x, x.detach().sigmoid()),
        lambda x, t, w: F.nll_loss(x, t, w),
    ]
    check_each(functions, shape, target, torch.rand(classes) + 0.5)


def test_cross_entropy_of_extreme_logits():
    x = torch.randn(4, 19) * 1000 + 1e6
    x[0, 3], x[1, 4], x[2, 5] = -torch.inf, torch.inf, torch.nan
    check_gradients(
        lambda x, t: F.cross_entropy(x, t, reduction="none"), x.requires_grad_(), torch.arange(4)
    )


def test_cross_entropy_with_every_target_ignored():
    check_gradients(F.cross_entropy, leaf(3, 5), torch.full([3], -100))


@pytest.mark.parametrize("bad", [-1, 5])
def test_a_target_out_of_range_fails_the_call(bad):
    joint = Joint(F.cross_entropy, leaf(3, 5), torch.arange(3))
    joint.arguments[1] = torch.tensor([0, bad, 1])
    with pytest.raises(Exception, match=r"out of (range|bounds)"):
        joint.compile()()


def test_cross_entropy_with_dynamic_sizes():
    other = leaf(9, 21), torch.arange(9)
    check_gradients(F.cross_entropy, leaf(4, 6), torch.arange(4), dynamic=True, also=[other])


def test_other_losses():
    labels = torch.tensor([[1, 3, -1, 0, 0], [0, -1, 2, 2, 2], [4, 2, 1, -1, 0]])
    functions = [
        *(F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss, F.soft_margin_loss),
        lambda x, y: F.binary_cross_entropy(x.sigmoid(), y),
        lambda x, y: F.binary_cross_entropy_with_logits(x, y, pos_weight=y[0]),
        lambda x, y: F.kl_div(x, y, reduction="batchmean"),
        lambda x, y: F.multi_margin_loss(x, labels[:, 0]),
        lambda x, y: F.multilabel_margin_loss(x, labels),
        lambda x, y: torch.cdist(x, y),
        lambda x, y: F.pdist(x),
    ]
    check_each(functions, (3, 5), torch.rand(3, 5))


def test_embedding():
    functions = [
        lambda w, rows: F.embedding(rows, w),
        lambda w, rows: F.embedding(rows, w, padding_idx=2),
        lambda w, rows: F.embedding(rows, w, scale_grad_by_freq=True),
        lambda w, rows: F.embedding(rows, w) @ w.t(),
        *(
            lambda w, rows, mode=mode: F.embedding_bag(rows, w, mode=mode, padding_idx=1)
            for mode in ("sum", "mean", "max")
        ),
        lambda w, rows: F.embedding_bag(rows, w, mode="sum", per_sample_weights=w[:3, :4]),
    ]
    check_each(functions, (6, 9), torch.tensor([[0, 2, 2, 5], [1, 1, 1, 1], [5, 0, 3, 1]]))


def test_indexing():
    functions = [
        lambda x, i: x[i],
        lambda x, i: x[:, -i],
        lambda x, i: x[i, i],
        lambda x, i: x.index_select(1, i),
        lambda x, i: x.gather(0, i.expand(2, 4)),
        lambda x, i: x.scatter_add(1, i.expand(2, 4), x[:2, :4] * 2),
        lambda x, i: x.scatter(1, i[:2].expand(2, 2), x[:2, :2].sin()),
        lambda x, i: x.index_add(0, i, x[:4].cos()),
        lambda x, i: x.masked_fill(x > 0, 3),
        lambda x, i: x.masked_scatter(x > 0, x * 2),
        lambda x, i: x.max(1).values,
        lambda x, i: x.topk(2).values,
        lambda x, i: x.cumsum(0),
    ]
    check_each(functions, (5, 6), torch.tensor([1, 4, 1, 0]))


def test_views_and_padding():
    functions = [
        lambda x: x[:, 1:, ::2],
        lambda x: x[1, :, -1],
        lambda x: x.split([1, 3], 2)[1],
        lambda x: x.diagonal(1, 2, 3),
        lambda x: x.unfold(3, 3, 2),
        lambda x: x.roll(2, 3).flip(2).repeat(1, 2, 1, 1),
        lambda x: F.pad(x, (1, -1, 0, 2)),
        *(lambda x, m=m: F.pad(x, (1, 2, 3, 0), m) for m in ("reflect", "replicate", "circular")),
    ]
    check_each(functions, (2, 3, 4, 5))


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "nearest"},
        {"mode": "nearest-exact"},
        {"mode": "bilinear"},
        {"mode": "bilinear", "align_corners": True},
        {"mode": "bilinear", "antialias": True},
    ],
    ids=str,
)
def test_interpolation(options):
    functions = [
        lambda x: F.interpolate(x, scale_factor=2, **options),
        lambda x: F.interpolate(x, (3, 8), **options),
    ]
    check_each(functions, (2, 3, 6, 5))


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_sample(padding):
    check_gradients(
        lambda x, grid: F.grid_sample(x, grid, padding_mode=padding, align_corners=False),
        leaf(2, 3, 4, 5),
        leaf(2, 3, 2, 2),
    )


def test_bilinear():
    check_gradients(F.bilinear, leaf(5, 3), leaf(5, 4), leaf(2, 3, 4), leaf(2))


def test_weight_norm():
    check_gradients(lambda v, g: torch._weight_norm(v, g, 0), leaf(4, 3, 2), leaf(4, 1, 1))


@pytest.mark.parametrize("groups", [4, 2])
@pytest.mark.parametrize("kind", ["plain", "causal", "boolean", "learned", "dropout"])
def test_attention(kind, groups):
    allowed = torch.rand(2, 1, 5, 6) > 0.3
    allowed[0, 0, 2] = False

    def attend(query, key, value, allowed, bias):
        options = {
            "plain": {"scale": 0.3},
            "causal": {"is_causal": True},
            "boolean": {"attn_mask": allowed},
            "learned": {"attn_mask": bias},
            "dropout": {"attn_mask": allowed, "dropout_p": 0.25},
        }[kind]
        return F.scaled_dot_product_attention(query, key, value, enable_gqa=True, **options)

    operands = leaf(2, 4, 5, 8), leaf(2, groups, 6, 8), leaf(2, groups, 6, 8)
    joint = check_gradients(attend, *operands, allowed, leaf(4, 5, 6))
    assert joint.is_random == (kind == "dropout")


def test_attention_with_dynamic_sizes():
    check_gradients(
        lambda x: F.scaled_dot_product_attention(x, x * 2, x + 1, is_causal=True, scale=0.5),
        leaf(2, 3, 5, 8),
        dynamic=True,
        also=[(leaf(3, 2, 9, 4),)],
    )
