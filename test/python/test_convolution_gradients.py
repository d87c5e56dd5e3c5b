"""The gradients of convolutions and products against PyTorch's."""

import itertools
import re
import subprocess

import pytest
import torch
import torch.nn.functional as F
from torch import randn
from torch.fx.experimental.proxy_tensor import make_fx

import amp_mlir
from amp_mlir.torch._importer import decomposition_table, import_graph


def differentiate(forward):
    """A function from the result's gradient and the arguments to the arguments' gradients."""

    def backward(gradient, *args):
        return torch.autograd.grad(forward(*args), args, gradient)

    return backward


@pytest.fixture
def trace(tmp_path):
    def trace(function, *args, mode="fake"):
        graph = make_fx(function, decomposition_table(), tracing_mode=mode)(*args)
        graph.graph.eliminate_dead_code()
        (tmp_path / "graph.mlir").write_bytes(import_graph(graph).text)
        return tmp_path / "graph.mlir"

    return trace


def run(path, args, type="f32"):
    results = amp_mlir.compile(path, type=type)(*(each.detach() for each in args))
    return [
        torch.from_numpy(each) for each in (results if isinstance(results, tuple) else [results])
    ]


def arguments(forward, *shapes):
    args = [randn(shape, requires_grad=True) for shape in shapes]
    return [torch.randn_like(forward(*args)), *args]


CASES = {
    "stem": (F.conv2d, (2, 3, 17, 18), (8, 3, 7, 7), 8, {"stride": 2, "padding": 3}),
    "pointwise": (F.conv2d, (2, 16, 7, 7), (24, 16, 1, 1), 24, {"stride": 2}),
    "depthwise": (F.conv2d, (2, 8, 9, 9), (8, 1, 3, 3), 8, {"padding": 1, "groups": 8}),
    "uneven": (F.conv2d, (2, 4, 6, 7), (6, 2, 2, 4), 6, {"padding": "same", "groups": 2}),
    "dilated": (F.conv1d, (3, 5, 20), (7, 5, 3), 7, {"stride": 3, "dilation": 2, "padding": 4}),
    "volume": (F.conv3d, (1, 4, 5, 6, 7), (6, 4, 2, 3, 1), 6, {"stride": (1, 2, 3), "padding": 1}),
    "no batch": (F.conv2d, (0, 4, 5, 5), (6, 4, 3, 3), 6, {}),
    "transposed": (
        F.conv_transpose2d,
        (2, 6, 4, 5),
        (6, 2, 3, 4),
        4,
        {"stride": 2, "padding": 1, "output_padding": (1, 0), "groups": 2},
    ),
    "transposed past its stride": (
        F.conv_transpose2d,
        (2, 3, 4, 5),
        (3, 5, 2, 3),
        5,
        {"stride": (1, 2), "dilation": 3, "padding": (1, 3), "output_padding": 2},
    ),
}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("case", CASES)
def test_gradients(trace, case):
    op, *shapes, options = CASES[case]

    def forward(x, weights, bias):
        return op(x, weights, bias, **options)

    args = arguments(forward, *shapes)
    backward = differentiate(forward)
    expected = [each.float() for each in backward(*(each.double() for each in args))]
    torch.testing.assert_close(run(trace(backward, *args), args), expected, atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize("transposed", [False, True])
def test_every_output_mask(trace, transposed):
    masks = [mask for mask in itertools.product([False, True], repeat=3) if any(mask)]

    def backward(*args):
        window = [4], [1, 1], [1, 1], [1, 1], transposed, [0, 0], 1
        return [
            each
            for mask in masks
            for each in itertools.compress(
                torch.ops.aten.convolution_backward(*args, *window, mask), mask
            )
        ]

    args = randn(2, 4, 5, 5), randn(2, 4, 5, 5), randn(4, 4, 3, 3)
    actual = run(trace(backward, *args), args)
    torch.testing.assert_close(actual, backward(*args), atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize(("type", "dtype"), [("bf16", torch.bfloat16), ("f16", torch.float16)])
def test_narrow_gradients_are_within_rounding(trace, type, dtype):
    def forward(x, weights, bias):
        return F.conv2d(x, weights, bias, stride=2, padding=1)

    args = arguments(forward, (4, 32, 16, 16), (48, 32, 3, 3), 48)
    backward = differentiate(forward)
    actual = run(trace(backward, *args), args, type)
    for result, exact in zip(actual, backward(*args), strict=True):
        error = (result - exact).norm() / exact.norm()
        assert torch.finfo(dtype).eps / 100 < error < torch.finfo(dtype).eps


def test_dynamic_sizes(trace):
    def backward(gradient, x, weights):
        window = [6], [2, 2], [1, 1], [1, 1], False, [0, 0], 1, [True] * 3
        return list(torch.ops.aten.convolution_backward(gradient, x, weights, *window))

    def make(batch, side):
        half = (side + 1) // 2
        return randn(batch, 6, half, half), randn(batch, 4, side, side), randn(6, 4, 3, 3)

    path = trace(backward, *make(7, 9), mode="symbolic")
    args = make(2, 14)
    torch.testing.assert_close(run(path, args), backward(*args), atol=2e-5, rtol=1e-5)


def lower(path):
    command = ["amp-opt", path, "--amp-to-onednn=type=f32"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_images_stay_channels_last_and_the_stem_has_no_data_gradient(trace):
    def step(x, *weights):
        y = F.conv2d(F.conv2d(x, weights[0]).relu(), weights[1], padding=1)
        return torch.autograd.grad(y.square().sum(), weights)

    weights = [randn(shape, requires_grad=True) for shape in [(8, 3, 3, 3), (8, 8, 3, 3)]]
    text = lower(trace(step, randn(2, 3, 9, 9), *weights))
    assert text.count("convolution_backward_data <channels_last>") == 1
    assert text.count("convolution_backward_weights <channels_last>") == 2
    assert len(re.findall("dnn.reorder|linalg.transpose", text)) == 1


def test_products_take_transposes_as_strides_and_add_gradients(trace):
    def forward(x, a, b):
        return F.linear(x, a) * (x.flatten(0, 1) @ b).view(2, 8, 24)

    args = arguments(forward, (2, 8, 16), (24, 16), (16, 24))
    backward = differentiate(forward)
    path = trace(backward, *args)
    torch.testing.assert_close(run(path, args), list(backward(*args)), atol=1e-4, rtol=1e-5)
    text = lower(path)
    assert "post_ops [sum]" in text
    assert not re.search("dnn.reorder|linalg.transpose", text)
