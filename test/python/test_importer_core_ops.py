"""The rest of Core ATen against PyTorch. A test returns many results, to export only once."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn, randint, randn, randperm, tensor
from torch.export import Dim
from torch.utils._pytree import tree_leaves

import amp_mlir
from amp_mlir.torch import ExportError

aten = torch.ops.aten
SPECIAL = tensor([0.0, -0.0, 0.1, 1.0, -1.0, -1.5, 2.5, 30.0, math.inf, -math.inf, math.nan])


def test_trigonometry_and_its_inverses(check):
    names = ["tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"]
    names += ["exp2", "log10", "erfc", "signbit", "angle"]
    check(lambda x: [getattr(x, name)() for name in names], torch.cat([randn(30), SPECIAL]))


def test_special_functions(check):
    def model(x, wide):
        return [(y.lgamma(), y.digamma(), y.erfinv(), y.round(decimals=2)) for y in (x, wide)]

    x = torch.cat([5 * randn(30), 0.4 * randn(30), tensor([1e-20, 0.999999, 2, 1e9]), SPECIAL])
    check(model, x, x.double())


def test_functions_of_two_floats(check):
    def model(x, y):
        return (
            (x.atan2(y), x.copysign(y), x.fmax(y), x.fmin(y), x.hypot(y)),
            (x % y, x % -2, 2 % y, x.fmod(y), x // y, x.div(y, rounding_mode="trunc")),
        )

    check(model, SPECIAL, SPECIAL[:, None])


def test_integer_division_powers_and_shifts(check):
    def model(i, j, byte):
        return (
            (i % j, i.fmod(j), i // j, i // 3, i.div(j, rounding_mode="trunc"), i**j, 2 ** j.abs()),
            (i << j, i >> j, byte << 3, byte >> 1, byte % 7, byte // 7, 6 & i),
        )

    divisors = tensor([[-3], [-1], [1], [2], [5], [64]])
    check(model, torch.arange(-7, 8), divisors, randint(256, (9,), dtype=torch.uint8))


def test_products_in_f64_and_integers(check):
    def model(x, y, i, j):
        return (
            (x @ y, x @ y[0], F.linear(x, y[0].T, y[0, 0]), x[0, 0, 0] @ y),
            F.bilinear(x[0, 0], y[:, 0], y),
            (x.softmax(1), x.log_softmax(-1), i @ j, i.to(torch.uint8) @ j.to(torch.uint8)),
        )

    wide = randn(2, 1, 3, 4).double(), randn(3, 4, 5).double()
    check(model, *wide, randint(99, (3, 4)), randint(99, (4, 2)))


def test_scans(check):
    def model(x, special):
        return (
            (x.cumsum(0), x.cumsum(-1), x.cumprod(1), x.logcumsumexp(1), x.bfloat16().cumsum(2)),
            ((x > 0).cumsum(1), x.cumsum(1, dtype=torch.int32), x[0, 0, 0].cumsum(0)),
            (*x.round().cummax(2), *special.cummin(0), special.flip(0)[1:].logcumsumexp(0)),
        )

    check(model, 2 * randn(2, 3, 40), SPECIAL)


def test_sorting_is_stable(check):
    def model(x, special):
        ties = x.round()
        return (
            [tuple(ties[:, :length].sort(stable=True)) for length in (1, 2, 7, 8, 70)],
            (*ties.sort(dim=0, descending=True, stable=True), *(x > 0).sort(stable=True)),
            (*special.sort(stable=True), *special.topk(3), *x[0, 0].sort()),
            (*x.topk(5), *x.topk(2, 0, largest=False), *x.topk(0), *x.kthvalue(4)),
            (*x.median(1), special.median(), special.nanmedian()),
        )

    check(model, 2 * randn(3, 70), SPECIAL)


def test_searching(check):
    def model(x, rows):
        edges = tensor([-1.0, 0.0, 0.0, 1.0, 2.5])
        return (
            (torch.bucketize(x, edges), torch.bucketize(x, edges, right=True)),
            (torch.searchsorted(rows.sort()[0], rows * 2), torch.searchsorted(edges, 0.5)),
            torch.searchsorted(rows, rows, sorter=rows.argsort(), side="right", out_int32=True),
            torch.repeat_interleave(rows, tensor([2, 0, 3]), 0, output_size=5),
        )

    check(model, SPECIAL, randn(3, 8))


def test_scatters(check):
    def model(x, index, source):
        kinds = itertools.product(["sum", "prod", "mean", "amax", "amin"], [True, False])
        return (
            (x.scatter(1, index, source), x.scatter(-1, index, 2), x.scatter_add(1, index, source)),
            [x.scatter_reduce(1, index, source, kind, include_self=own) for kind, own in kinds],
            (x * 9).long().scatter_reduce(1, index, (source * 9).long(), "mean"),
            (x.masked_scatter(x > 0, source), F.one_hot(index, 5), x.put(index[:1, :1], x[0, :1])),
        )

    check(model, randn(3, 5), randint(5, (2, 6)), randn(3, 7))


def test_scattered_sums_accumulate_in_f32(export):
    args = torch.zeros(1).bfloat16(), torch.zeros(1024).long(), torch.ones(1024).bfloat16()
    model = amp_mlir.compile(export(lambda x, i, y: x.index_add(0, i, y), *args), type="f32")
    assert model(*args) == 1024


@pytest.mark.filterwarnings("ignore:index_reduce")
def test_assignment_by_indices(check):
    def model(x, i, j, y):
        def assigned(key, values):
            copy = x.clone()
            copy[key] = values
            return copy

        whole = slice(None)
        return (
            (assigned(i, 1.5), assigned((whole, -i - 1), y[:3]), assigned((i, j), y[0])),
            (assigned((i, whole, j), y[0, :4]), assigned((whole, j, i), y[:2, :3])),
            (assigned(x > 0, 0.5), assigned(x[..., 0] > 0, y[0]), assigned((whole, x[0] > 0), 2)),
            (x.index_put([i % 2], y, accumulate=True), x.index_copy(1, i, x[:, 1:] * 2)),
            (x.index_fill(2, i, -1), x.index_reduce(0, i % 2, x + 1, "amax")),
        )

    check(model, randn(3, 4, 5), randperm(3), tensor([[3], [1]]), randn(4, 5))


@pytest.mark.parametrize(
    ("function", "bad", "message"),
    [
        (lambda x, i: x.scatter(0, i, 1), [-1, 3], "index is out of range"),
        (lambda x, i: x.index_put([i], x[:1], accumulate=True), [-4, 3], "index is out of range"),
        (lambda x, i: x.index_copy(0, i, x[:1]), [-1, 3], "index is out of range"),
        (lambda x, i: x.masked_scatter(x < i, x[:1]), [9], "index is out of range"),
        (lambda x, i: F.embedding_bag(i[None], x[:, None]), [-1, 3], "index is out of range"),
        (lambda x, i: x.long() % i, [0], "division by zero"),
        (lambda x, i: x[:1].repeat_interleave(i, output_size=1), [2], "output_size"),
    ],
    ids=[
        "scatter",
        "index_put",
        "index_copy",
        "masked_scatter",
        "embedding_bag",
        "remainder",
        "repeats",
    ],
)
def test_bad_integers_fail_the_call(export, function, bad, message):
    x = torch.arange(3.0)
    model = amp_mlir.compile(export(function, x, tensor([1])), type="f32")
    for value in bad:
        with pytest.raises(amp_mlir.Error, match=message):
            model(x, tensor([value]))
    torch.testing.assert_close(torch.from_numpy(model(x, tensor([1]))), function(x, tensor([1])))


def test_rearrangements(check):
    def model(x):
        turned = (x + 1).permute(2, 0, 1)
        return (
            (x.flip(0, -1), x.roll(2, 1), x.rot90(), x.triu(1), x.tril(-1), x.unfold(2, 2, 3)),
            (x.diagonal(1, 2, 0), x.diagonal(-1, 1, 2), x.diagonal_scatter(x[0, :2].T, 2)),
            (turned.as_strided((3, 4), (2, 5), 1), turned.as_strided((5, 4), (1, 5), 20)),
            (torch.permute_copy(x, (1, 0, 2)), torch.view_copy(x, [-1]), x.narrow_copy(1, -3, 2)),
            torch.as_strided_scatter(x, x[0, :2, :2] * 2, (2, 2), (1, 7), 3),
        )

    check(model, randn(3, 4, 5))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x[0].as_strided((2, 2), (2, 1)), "as_strided"),
        (lambda x: x.index_put([x > 0], x[0]), "depends on a mask"),
    ],
    ids=["beyond-the-view", "masked-values"],
)
def test_what_values_cannot_show_is_refused(export, function, message):
    with pytest.raises(ExportError, match=message):
        export(function, tensor([[1.0, -1.0], [-1.0, 1.0]]))


def test_padding_and_resampling(check):
    def model(x, grid):
        return (
            [F.pad(x, (2, 1, 0, 3), mode) for mode in ("reflect", "replicate", "circular")],
            [F.interpolate(x, (7, 4), mode=mode) for mode in ("nearest", "bilinear")],
            F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True),
            [F.pad(x, (-1, 4, 2, -2), mode) for mode in ("reflect", "replicate")],
            F.interpolate(x, (2, 9), mode="bilinear", antialias=True),
            F.interpolate(x, (5, 3), mode="bicubic", antialias=True, align_corners=True),
            F.interpolate(x, scale_factor=(1.1, 0.7), mode="bicubic", antialias=True),
            F.grid_sample(x, grid, align_corners=False),
            F.grid_sample(x, grid, "nearest", "reflection", align_corners=True),
        )

    check(model, randn(2, 3, 5, 6), randn(2, 4, 3, 2))


def test_transposed_convolutions(check):
    def model(line, image, weights, cube, bias):
        results = []
        for size, stride, dilation, padding in itertools.product((1, 4), (1, 3), (1, 2), (0, 2)):
            for extra in {0, max(stride, dilation) - 1}:
                kernel = weights[..., 0, :size]
                results += [
                    F.conv_transpose1d(line, kernel, bias, stride, padding, extra, 2, dilation)
                ]
        return (
            results,
            F.conv_transpose2d(image, weights, bias[:3], (2, 3), (1, 0), (1, 2)),
            F.conv_transpose3d(cube, cube.transpose(0, 1), None, 2, groups=4),
        )

    images = randn(2, 4, 7), randn(2, 4, 5, 3)
    check(model, *images, randn(4, 3, 3, 4), randn(1, 4, 2, 3, 2), randn(6))


def test_a_transposed_convolution_is_one_primitive_on_prepared_weights(check):
    x = randn(1, 8, 6, 6)
    path = check(nn.utils.parametrizations.weight_norm(nn.ConvTranspose2d(8, 8, 4, 2, 1)), x)
    model = amp_mlir.compile(path, type="f32")
    model(x)
    packed = model.counters["weights_packed"]
    assert sum("convolution" in event.op for event in model.profile(x)) == 1
    assert model.counters["weights_packed"] == packed == 1


def test_pooling_with_indices(check):
    def model(x):
        pooled, places = F.max_pool2d(x, 2, return_indices=True)
        return (
            F.max_pool2d(x.round(), 3, 2, 1, 2, ceil_mode=True, return_indices=True),
            F.max_pool3d(x, (1, 2, 3), return_indices=True),
            F.adaptive_max_pool2d(x, (3, 4), return_indices=True),
            F.max_unpool2d(pooled, places, 2, output_size=(8, 7)),
        )

    check(model, randn(2, 3, 8, 7))


def test_bags_and_distances(check):
    def model(table, rows, starts):
        return (
            [F.embedding_bag(rows, table, starts, mode=m, padding_idx=1) for m in ("mean", "max")],
            F.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=table[:, 0]),
            F.embedding_bag(rows, table, tensor([0, 2, 6]), include_last_offset=True),
            (torch.cdist(table[:0], table, math.inf), F.pdist(table[:1], math.inf)),
            (torch.cdist(table, table[:2], 1), torch.cdist(table, table, math.inf), F.pdist(table)),
        )

    check(model, randn(6, 4), tensor([1, 5, 0, 1, 2, 2]), tensor([0, 1, 1, 3]))


def test_statistics_of_norms(check):
    def model(x, scale):
        return (
            aten.native_layer_norm(x, [3, 5], None, None, 1e-5),
            aten.native_group_norm(x, scale, None, 2, 4, 15, 2, 1e-5),
            torch.var_mean(x, (1, 3)),
        )

    check(model, randn(2, 4, 3, 5), randn(4))


def test_gradients_of_convolution_and_pooling(check):
    def model(x, weights, g):
        def convolution(gradient, source, transposed):
            window = [2, 3], [1, 0], [2, 1], transposed, [int(transposed)] * 2, 2
            return aten.convolution_backward(gradient, source, weights, [4], *window, [True] * 3)

        return (
            convolution(g[..., :3, :2], x, False),
            convolution(x, g[..., :3, :2], True),
            aten.avg_pool2d_backward(g, x, [3], [2], [1], True, True, None),
            aten.avg_pool2d_backward(g, x, [3], [2], [1], True, False, None),
            aten._adaptive_avg_pool2d_backward(g, x),
        )

    check(model, randn(2, 4, 8, 7), randn(4, 2, 3, 3), randn(2, 4, 5, 4), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("type", ["bf16", "f16"])
def test_loops_between_narrowed_products(export, type):
    def model(x, w, i):
        y = x @ w
        moved = y.cumsum(1), y.sort()[0], y.index_add(0, i, y), y.index_copy(0, i, y), y.flip(0)
        return sum(each @ w for each in moved)

    args = randn(16, 16), randn(16, 16) / 4, randperm(16)
    result = torch.from_numpy(amp_mlir.compile(export(model, *args), type=type)(*args))
    assert (result - model(*args)).norm() < 0.02 * result.norm()


def test_dynamic_sizes(tmp_path):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.up = nn.ConvTranspose2d(4, 2, 3, 2, 1, 1)

        def forward(self, x, index):
            rows = x.flatten(0, 2)
            spread = index[:, None].expand(-1, rows.shape[1])
            return (
                (x.cumsum(-1), *x.sort(2), *x.topk(2), x.flip(0, 3), x.triu(), x % x.shape[0]),
                (x.index_add(2, index, x), x.index_put([index % 2], x[0, 0, 0], accumulate=True)),
                (
                    rows.scatter_add(0, spread, rows),
                    x.masked_scatter(x > 0, x),
                    x.diagonal(1, 2, 3),
                ),
                (self.up(x), F.interpolate(x, scale_factor=2), F.pad(x, (1, 2, 2, 1), "reflect")),
                (*F.max_pool2d(x, 2, return_indices=True), x.double() @ x.double().mT),
                torch.searchsorted(rows.sort()[0], rows / 2),
            )

    def make(batch, height, width):
        return randn(batch, 4, height, width), randperm(height)

    model, path = Model().eval(), tmp_path / "model.mlir"
    sizes = dict.fromkeys((0, 2, 3), Dim.DYNAMIC), {0: Dim.DYNAMIC}
    amp_mlir.torch.export(model, make(3, 6, 7), path, dynamic_shapes=sizes)
    compiled = amp_mlir.compile(path, type="f32")
    for args in (make(3, 6, 7), make(2, 9, 4), make(5, 4, 17)):
        with torch.no_grad():
            expected = tree_leaves(model(*args))
        torch.testing.assert_close([torch.from_numpy(each) for each in compiled(*args)], expected)
