"""Norms and pooling in training, against PyTorch's gradients."""

import pytest
import torch
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F

import amp_mlir.torch
from amp_mlir._tensors import TensorFunction
from amp_mlir.torch._importer import ExportError, import_graph, training_decomposition_table
from gradient_support import Joint, check_gradients, leaf


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def training_norm(x, scale, shift, mean, variance):
    mean, variance = mean.clone(), variance.clone()
    return F.batch_norm(x, mean, variance, scale, shift, True, 0.3, 0.01), mean, variance


def norm_arguments(*shape, dtype=torch.float32):
    vectors = [leaf(shape[1], dtype=dtype) for _ in range(2)]
    statistics = torch.randn(shape[1], dtype=dtype), torch.rand(shape[1], dtype=dtype)
    return leaf(*shape, dtype=dtype), *vectors, *statistics


@pytest.mark.parametrize("shape", [(6, 5), (1, 3, 7), (3, 19, 4, 5), (2, 3, 2, 1, 3, 2)])
def test_batch_norm_in_training(shape):
    joint = check_gradients(training_norm, *norm_arguments(*shape))
    assert "dnn.batch_norm_training" in joint.text
    assert "dnn.batch_norm_backward" in joint.text


def test_batch_norm_with_dynamic_sizes():
    others = [norm_arguments(2, 5, 7, 3)]
    check_gradients(training_norm, *norm_arguments(3, 5, 4, 6), dynamic=True, also=others)


def test_batch_norm_in_other_modes():
    def model(x, scale, shift, mean, variance):
        return (
            F.batch_norm(x, mean, variance, scale, shift, eps=0.1).relu(),
            F.batch_norm(x, mean, variance),
            F.batch_norm(x, None, None, training=True),
            F.batch_norm(x.detach(), None, None, scale, shift, training=True),
        )

    assert "fixed_statistics" in check_gradients(model, *norm_arguments(3, 4, 5, 2)).text


def test_layer_and_rms_norm():
    def model(x, scale, shift, wide):
        return (
            F.layer_norm(x, [5], scale, shift),
            F.layer_norm(x, [3, 5], wide),
            F.layer_norm(x[0, 0], [5], None, shift),
            F.layer_norm(x.detach(), [5], scale),
            F.rms_norm(x, [5], scale),
            F.rms_norm(x, [3, 5]),
        )

    def arguments(batch):
        return leaf(batch, 3, 5), leaf(5), leaf(5), leaf(3, 5)

    assert check_gradients(model, *arguments(2)).text.count("dnn.layer_norm_backward") >= 4
    check_gradients(model, *arguments(2), dynamic=True, also=[arguments(4)])


def test_fused_rms_norm_backward():
    x, scale, gradient = leaf(2, 3, 5), leaf(5), torch.randn(2, 3, 5)

    def model(gradient, x, scale):
        inverse = (x.square().mean(-1, True) + 0.1).rsqrt()
        return torch.ops.aten._fused_rms_norm_backward(gradient, x, [5], inverse, scale, [True] * 2)

    traced = make_fx(model, training_decomposition_table(), tracing_mode="fake")
    arguments = [gradient, x.detach(), scale.detach()]
    text = import_graph(traced(*arguments)).text.decode()
    assert "dnn.layer_norm_backward" in text
    torch.testing.assert_close(
        TensorFunction(amp_mlir.compile(text, type="f32"))(arguments),
        torch.autograd.grad(F.rms_norm(x, [5], scale, 0.1), (x, scale), gradient),
    )


def test_group_and_instance_norm():
    def model(x, scale, shift, mean, variance):
        mean, variance = mean.clone(), variance.clone()
        return (
            (F.group_norm(x, 2, scale, shift), F.group_norm(x, 3), F.instance_norm(x)),
            (F.instance_norm(x, mean, variance, scale, shift), mean, variance),
        )

    check_gradients(model, *norm_arguments(2, 6, 3, 4))


def test_float64_needs_no_kernel():
    def model(x, scale, shift, *statistics):
        return (
            training_norm(x, scale, shift, *statistics),
            (F.layer_norm(x, [4], scale, shift), F.rms_norm(x, [4], scale)),
        )

    check_gradients(model, *norm_arguments(2, 4, 4, dtype=torch.float64), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("ceil_mode", [False, True])
def test_pooling(rank, ceil_mode):
    maximum, average = (getattr(F, f"{kind}_pool{rank}d") for kind in ("max", "avg"))

    def model(x):
        return (
            # After a relu, many windows have equal maxima.
            maximum(x.relu(), 3, 2, 1, ceil_mode=ceil_mode),
            maximum(x[0], 2, ceil_mode=ceil_mode),
            maximum(x, 2, 3, 1, 2, ceil_mode=ceil_mode),
            average(x, 3, 2, 1, ceil_mode, True),
            average(x, 3, 2, 1, ceil_mode, False),
            average(x[0], 4, 3, 0, ceil_mode),
            average(x, 3, 2, 1, ceil_mode, True, 5) if rank > 1 else (),
        )

    joint = check_gradients(model, leaf(2, 3, *(8, 5, 6)[:rank]))
    assert joint.text.count("dnn.pool_backward <max>") == 3
    assert "xi64>" not in joint.text.partition("\n")[2], "the indices are computed"


def test_pooling_with_dynamic_sizes():
    def model(x):
        return F.max_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 2), F.avg_pool2d(x, 3, 2, 1, False, False)

    check_gradients(model, leaf(2, 3, 8, 9), dynamic=True, also=[(leaf(3, 4, 11, 6),)])


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_adaptive_pooling(rank):
    def model(x):
        pools = [getattr(F, f"adaptive_{kind}_pool{rank}d") for kind in ("max", "avg")]
        return [pool(x, size) for pool in pools for size in (1, 3, 4)]

    check_gradients(model, leaf(2, 3, *[6] * rank))


def test_indices_from_elsewhere_are_obeyed():
    def model(gradient, x, other):
        window = [2, 2], [2, 2], [0, 0], [1, 1], False
        indices = torch.ops.aten.max_pool2d_with_indices(other, *window)[1]
        return torch.ops.aten.max_pool2d_with_indices_backward(gradient, x, *window, indices)

    check_gradients(model, torch.randn(1, 2, 2, 2), *torch.randn(2, 1, 2, 4, 4))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_narrow_tensors_are_rounded_once(dtype):
    x, *vectors = norm_arguments(4, 8, 6, 8)
    x = x.detach().to(dtype).requires_grad_()
    for function in (
        # PyTorch's trace rounds the saved statistics too, so the gradient is not checked here.
        lambda x, *vectors: training_norm(x.detach(), *(each.detach() for each in vectors)),
        lambda x, scale, shift, mean, variance: F.batch_norm(x, mean, variance, scale, shift),
        lambda x, *vectors: F.max_pool2d(x, 3, 2, 1),
        lambda x, *vectors: F.avg_pool2d(x, 3, 2, 1),
    ):
        joint = Joint(function, x, *vectors)
        wide = [each.float() if each.is_floating_point() else each for each in joint.arguments]
        for found, exact in zip(joint.compile()(), joint.expected(wide), strict=True):
            rtol = max(torch.finfo(found.dtype).eps / 2, 1e-4)
            torch.testing.assert_close(found.float(), exact, rtol=rtol, atol=1e-5)


def residual_block(x, first, second, scale, shift):
    def layer(x, weights):
        return F.batch_norm(F.conv2d(x, weights, padding=1), None, None, scale, shift, True)

    x = F.max_pool2d(layer(x, first).relu(), 3, 2, 1)
    y = layer(layer(x, second).relu(), second.flip(0))
    return (y + x).relu().mean((2, 3))


def block_arguments():
    return torch.randn(4, 3, 12, 12), leaf(16, 3, 3, 3), leaf(16, 16, 3, 3), leaf(16), leaf(16)


def test_residual_block():
    joint = check_gradients(residual_block, *block_arguments(), atol=1e-4)
    ir = amp_mlir.compile(joint.text, type="f32").ir
    assert ir.count(", relu}") == 3
    assert ir.count(" addend(") == 1
    assert ir.count(" gate(") == 2
    assert "channels_first" not in ir
    assert ir.count("dnn.reorder") == 1


@pytest.mark.parametrize(("type", "dtype"), [("bf16", torch.bfloat16), ("f16", torch.float16)])
def test_residual_block_in_mixed_precision(type, dtype):
    """The measure is autocast's error, as a geometric mean: in some batches a relu flips."""
    joint = Joint(residual_block, *block_arguments())
    compiled, ratios = joint.compile(type), []
    for _ in range(24):
        arguments = joint.arguments_for(*block_arguments())
        exact = joint.expected(arguments)
        with torch.autocast("cpu", dtype):
            rounded = joint.expected(arguments)
        for found, other, each in zip(compiled(arguments), rounded, exact, strict=True):
            ratios.append((found - each).norm() / (other - each).norm())
    assert 0.1 < torch.stack(ratios).log().mean().exp() < 1.5


def test_export_refuses_running_statistics_in_training(tmp_path):
    with pytest.raises(ExportError, match=r"module '0'.*call model\.eval\(\)"):
        amp_mlir.torch.export(
            nn.Sequential(nn.BatchNorm1d(3)), (torch.randn(4, 3),), tmp_path / "model.mlir"
        )


def test_a_separate_forward_pass_saves_no_indices():
    x, saved = leaf(2, 3, 6, 6), []

    def model(x):
        return F.max_pool2d(x, 3, 2, 1)

    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        result = torch.compile(model, backend=amp_mlir.torch.backend, options={"type": "f32"})(x)
    assert [each.dtype for each in saved] == [torch.float32]
    gradient = torch.randn_like(result)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, gradient) for y in (result, model(x))))
