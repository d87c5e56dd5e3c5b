"""Learnable fake quantization: in PyTorch, compiled, and what the passes make of it."""

import copy
import re

import pytest
import torch
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx

import amp_mlir
from amp_mlir.torch import FakeQuantize, quantize
from amp_mlir.torch._importer import import_graph, training_decomposition_table
from backend_support import amp, assert_same

KINDS = [
    pytest.param({}, id="signed"),
    pytest.param({"narrow_range": True, "channels": 3, "axis": 1}, id="narrow-channels"),
    pytest.param({"signed": False, "channels": 5, "axis": -1}, id="unsigned-channels"),
    pytest.param({"symmetric": False}, id="asymmetric"),
    pytest.param({"symmetric": False, "channels": 4}, id="asymmetric-channels"),
]


def make(bits=8, *, values, **options):
    quantizer = FakeQuantize(bits, **options)
    quantizer.load_state_dict(
        {name: torch.tensor(each) for name, each in values.items()}, strict=False
    )
    return quantizer


def both_ways(module, gradient, *inputs):
    """The result, and the gradients of the input and the parameters that follow it."""
    x, *parameters = inputs = [each.detach().requires_grad_() for each in inputs]
    state = dict(zip(dict(module.named_parameters()), parameters, strict=True))
    y = torch.func.functional_call(module, state, x)
    return [y.detach(), *torch.autograd.grad(y, inputs, gradient)]


def compile_both_ways(module, x, gradient, type):
    trace = make_fx(lambda *inputs: both_ways(module, *inputs), training_decomposition_table())
    graph = trace(gradient, x, *module.parameters())
    return amp_mlir.compile(import_graph(graph).text, type=type)


def run(how, module, x, gradient):
    """`both_ways`, eagerly or compiled in a type."""
    arguments = [each.detach() for each in (gradient, x, *module.parameters())]
    if how == "eager":
        return both_ways(module, *arguments)
    return list(map(torch.from_numpy, compile_both_ways(module, x, gradient, how)(*arguments)))


@pytest.fixture(params=["eager", "f16"])
def how(request):
    return request.param


# The arithmetic


def test_signed_example(how):
    quantizer = make(values={"scale": [1.0] * 3}, channels=3)
    y, dx, dscale = run(how, quantizer, torch.tensor([0.3, 2, -2]), torch.ones(3))
    assert y.tolist() == pytest.approx([0.299212605, 1, -1.00787401], rel=2e-7)
    assert dx.tolist() == [1, 0, 0]
    assert dscale.tolist() == pytest.approx([-0.000392, 1, -1.00787], rel=1e-3)


def test_ties_go_to_even_and_the_ends_are_inside(how):
    quantizer = make(values={"low": 0.0, "range": 255.0}, symmetric=False)
    y, dx, *_ = run(how, quantizer, torch.tensor([2.5, 3.5, 0, 255, 256]), torch.ones(5))
    assert y.tolist() == [2, 4, 0, 255, 255]
    assert dx.tolist() == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("each", [1, 1024])
def test_sums_neither_stall_nor_overflow_in_f16(how, each):
    x = torch.full([4096], 2, dtype=torch.float16)
    y, dx, dscale = run(how, FakeQuantize().half(), x, torch.full_like(x, each))
    assert (y.dtype, dx.dtype, dscale.dtype) == (torch.float16, torch.float16, torch.float32)
    assert dscale == 4096 * each


def test_a_small_range_does_not_overflow_in_f16(how):
    quantizer = make(values={"low": 0.0, "range": 0.003}, symmetric=False).half()
    x = torch.linspace(0, 0.0029, 50, dtype=torch.float16)
    y, *gradients = run(how, quantizer, x, torch.ones_like(x))
    step = 0.003 / 255
    torch.testing.assert_close(y, ((x.double() / step).round() * step).half())
    assert all(each.isfinite().all() for each in gradients)


@pytest.mark.parametrize(
    "options",
    [{"values": {"scale": 0.0}}, {"values": {"low": 0.0, "range": 0.0}, "symmetric": False}],
)
def test_a_range_of_zero_is_finite_and_can_grow(how, options):
    x = torch.tensor([0, 1], dtype=torch.float16)
    y, *gradients = run(how, make(**options).half(), x, torch.ones_like(x))
    assert y.tolist() == [0, 0]
    assert gradients[-1] == 1


def test_nan_is_not_hidden(how):
    y, _, dscale = run(how, FakeQuantize(), torch.tensor([torch.nan, 0]), torch.ones(2))
    assert y.isnan().tolist() == [True, False]
    assert dscale.isnan()


def derive(quantizer, x, gradient):
    """By autograd, in f64, from a quantizer whose only special step is a straight-through round."""
    shape = [1] * x.dim()
    shape[quantizer.axis] = -1
    ends = [each.detach().double().requires_grad_() for each in quantizer.interval()]
    low, width = (each.reshape(shape) for each in ends)
    x = x.double().requires_grad_()
    step = width / (quantizer.levels - 1)
    position = (x.clamp(low, low + width) - low) / step
    y = low + (position + (position.round() - position).detach()) * step
    dx, dlow, dwidth = torch.autograd.grad(y, [x, *ends], gradient.double())
    if not quantizer.symmetric:
        return [y, dx, dlow, dwidth * quantizer.range.sign()]
    # The lowest level moves with the scale. As in NNCF, that counts only where it clamps.
    below = (gradient * (x < low) * low / (low + width)).sum_to_size(low.shape)
    return [y, dx, (dwidth + below.reshape(dwidth.shape)) * quantizer.scale.sign()]


@pytest.mark.parametrize("options", KINDS)
def test_gradients_match_a_derivation(how, options):
    x, gradient = torch.randn(2, 4, 3, 6, 5)
    quantizer = FakeQuantize(4, **options).calibrate(x * 0.25)
    # Only the magnitude of a range counts.
    list(quantizer.parameters())[-1].data.view(-1)[0] *= -1
    expected = [each.float() for each in derive(quantizer, x, gradient)]
    assert 0.1 < (expected[1] == 0).float().mean() < 0.9
    assert_same(run(how, quantizer, x, gradient), expected, 1e-5)


@pytest.mark.parametrize(
    ("options", "integers"),
    [
        ({}, range(-4, 4)),
        ({"narrow_range": True}, range(-3, 4)),
        ({"signed": False}, range(8)),
        ({"signed": False, "narrow_range": True}, range(1, 8)),
    ],
)
def test_symmetric_levels(options, integers):
    quantizer = make(3, values={"scale": 0.5 * integers[-1]}, **options)
    levels = quantizer(torch.linspace(-9, 9, 500)).unique()
    assert_same(levels, 0.5 * torch.tensor(integers), 1e-6)


@pytest.mark.parametrize(
    ("low", "width", "expected"),
    [
        (-1.0, 3.5, (-1.0, 3.5)),
        (-1.0, 3.0, (-1.0, 3.5)),
        (-1.0, 4.0, (-1.2, 4.2)),
        (1.0, 2.0, (0.0, 3.0)),
        (-3.0, 1.0, (-3.0, 3.0)),
    ],
)
def test_an_asymmetric_range_widens_to_put_zero_on_a_level(low, width, expected):
    quantizer = make(3, values={"low": low, "range": width}, symmetric=False)
    assert [each.item() for each in quantizer.interval()] == pytest.approx(expected)
    assert quantizer(torch.zeros(())) == 0


@pytest.mark.parametrize("options", KINDS)
def test_calibration_covers_the_data(options):
    x = torch.randn(4, 3, 6, 5) * torch.rand(4, 3, 1, 5)
    x = x if options.get("signed", True) else x.abs()
    quantizer = FakeQuantize(**options).calibrate(x)
    width = quantizer.interval()[1].max()
    assert width <= 2.02 * x.abs().max()
    assert (quantizer(x) - x).abs().max() <= 0.501 * width / (quantizer.levels - 1)


def test_a_channel_of_zeros_gets_room_to_learn():
    x = torch.tensor([[0, 0], [0.25, -0.5], [0.125, 0]])
    assert FakeQuantize(channels=3).calibrate(x).scale.tolist() == [0.5, 0.5, 0.125]
    assert FakeQuantize().calibrate(x[0]).scale == 1


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: FakeQuantize(1), "bits must be an integer from 2 to 16, not 1"),
        (lambda: FakeQuantize(channels=0), "channels must be a positive integer"),
        (lambda: FakeQuantize(channels=3)(torch.ones(1, 3)), r"3 channels .* is \(1, 3\)"),
        (lambda: FakeQuantize(channels=3, axis=1)(torch.ones(3)), "along axis 1"),
        (lambda: FakeQuantize()(torch.ones(3, dtype=torch.int32)), "not torch.int32"),
        (lambda: FakeQuantize().calibrate(torch.tensor([torch.inf])), "not finite"),
        (lambda: FakeQuantize().calibrate(torch.ones(0)), "missing"),
    ],
)
def test_bad_input(action, message):
    with pytest.raises((ValueError, TypeError), match=message):
        action()


# Models


def network():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.Dropout(0.1),
        nn.ConvTranspose2d(8, 4, 2),
        nn.Flatten(),
        nn.Linear(100, 5),
    )


def test_quantize_chooses_ranges_from_the_data():
    model, x = network(), torch.randn(4, 3, 6, 6)
    plain = copy.deepcopy(model)
    random_state = torch.get_rng_state()
    quantize(model, x)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert_same(model[1].state_dict(), plain[1].state_dict(), 0)

    assert [model[index].input_quantizer.signed for index in (0, 4, 6)] == [True, False, True]
    assert model[0].input_quantizer.scale == x.abs().max()
    scales = model[4].parametrizations.weight[0].scale
    assert torch.equal(scales, plain[4].weight.abs().amax((0, 2, 3)))
    assert 0 < (copy.deepcopy(model).eval()(x) - plain.eval()(x)).abs().max() < 0.01


def test_quantize_options():
    model, x = network(), torch.randn(4, 3, 6, 6)
    quantize(
        model, x, weight_bits=3, input_bits=4, symmetric=False, per_channel=False, exclude=["0"]
    )
    assert not hasattr(model[0], "input_quantizer")
    assert len(model[6].weight.unique()) in (7, 8)
    assert model[6].input_quantizer.levels == 16
    rows = torch.randn(2, 100)
    expected = nn.functional.linear(model[6].input_quantizer(rows), model[6].weight, model[6].bias)
    assert torch.equal(model[6](input=rows), expected)


def test_a_refusal_changes_nothing():
    model, x = network(), torch.randn(4, 3, 6, 6)
    keys = list(model.state_dict())
    with pytest.raises(ValueError, match="cannot exclude 'head'"):
        quantize(model, x, exclude=["head"])
    with pytest.raises(ValueError, match="no convolution or linear layer"):
        quantize(model, x, exclude=[""])
    model[6].weight.data[0, 0] = torch.nan
    with pytest.raises(ValueError, match=r"cannot quantize '6': .* not finite"):
        quantize(model, x)
    assert list(model.state_dict()) == keys
    assert not model[0]._forward_pre_hooks

    quantize(model, x, exclude=["6"])
    with pytest.raises(ValueError, match="'0': it is quantized already"):
        quantize(model, x)


@pytest.mark.parametrize("symmetric", [True, False])
def test_inference_through_the_backend(segments, symmetric):
    x = torch.randn(4, 3, 6, 6)
    model = quantize(network().eval(), x, weight_bits=4, input_bits=4, symmetric=symmetric)
    compiled = amp(model, dynamic=True, fullgraph=True)
    assert_same(compiled(x), model(x))
    assert_same(compiled(x[:3]), model(x[:3]))
    assert len(segments) == 1


def classify(model, x, y):
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    return loss.detach()


@pytest.fixture(params=[True, False], ids=["symmetric", "asymmetric"])
def task(request):
    """A quantized network, a copy of it, and a batch. Few bits make a tie unlikely."""
    torch.compiler.reset()
    x, y = torch.randn(4, 3, 6, 6), torch.randint(5, [4])
    model = network()
    model[3].p = 0
    # Products of levels can equal their mean, and would then sit on the relu's kink.
    nn.init.normal_(model[1].bias, std=0.1)
    quantize(model, x, weight_bits=4, input_bits=4, symmetric=request.param)
    # Calibration leaves an element at an end, where a rounding decides if it is clamped.
    for quantizer in model.modules():
        if isinstance(quantizer, FakeQuantize):
            for parameter in quantizer.parameters():
                parameter.data *= 0.9
    return model, copy.deepcopy(model), x, y


def test_gradients_through_the_backend(task):
    model, plain, x, y = task
    assert_same(classify(amp(model, fullgraph=True), x, y), classify(plain, x, y))
    assert_same(*({name: p.grad for name, p in each.named_parameters()} for each in (model, plain)))


def test_a_step_matches_pytorch(task):
    model, plain, x, y = task
    ours, theirs = (torch.optim.SGD(each.parameters(), lr=0.1) for each in (model, plain))
    step = amp_mlir.torch.TrainStep(model, nn.CrossEntropyLoss(), ours, type="f32")
    assert float(step(x, y).loss) == pytest.approx(classify(plain, x, y).item(), rel=1e-5)
    theirs.step()
    assert_same(model.state_dict(), plain.state_dict(), 1e-5)


def test_a_checkpoint_has_all_that_the_sample_decided(tmp_path):
    x, y = torch.randn(4, 3, 6, 6), torch.randint(5, [4])
    models = [quantize(network(), sample) for sample in (x, torch.zeros_like(x))]
    first, second = (
        amp_mlir.torch.TrainStep(
            each, nn.CrossEntropyLoss(), torch.optim.SGD(each.parameters(), lr=0.01), type="f32"
        )
        for each in models
    )
    assert not models[1][0].input_quantizer.signed
    first.save(tmp_path / "step.safetensors")
    second.load(tmp_path / "step.safetensors")
    assert float(first(x, y).loss) == float(second(x, y).loss)


def test_under_f16_products_are_narrow_and_quantizers_are_not(task):
    model, _, x, _ = task
    model[1] = nn.BatchNorm2d(8, track_running_stats=False)  # Its graph writes no buffer.
    ir = compile_both_ways(model, x, torch.ones(4, 5), "f16").ir
    products = re.findall(r"dnn\.(?:convolution|matmul)[^(]*\([^:]*: ([^)]*)\)", ir)
    assert len(products) == 9
    assert all(operands.count("xf16>") == 2 for operands in products)

    pattern = r"linalg\.generic .*? ins\([^:]*: ([^)]*)\) outs\([^:]*: ([^)]*)\) \{(.*?)\} ->"
    loops = [each for each in re.findall(pattern, ir, re.DOTALL) if each[2].count("roundeven") == 2]
    assert all("f16" not in inputs for inputs, _, _ in loops)
    # Each of six quantizers has a loop that writes an operand, and one that sums a gradient.
    operands = [result for _, result, body in loops if "arith.select" not in body]
    sums = [result for _, result, body in loops if "arith.select" in body]
    assert len(operands) == len(sums) == 6
    assert all("f32" in each for each in sums)
    # The image and the transposed weights are rearranged first. The others are rounded at once.
    assert sum("f16" in each for each in operands) >= 4
    assert not re.search(r"tensor<(\d+x)?f16>", ir)


def test_export(check, task):
    model, _, x, _ = task
    check(model.eval(), x)
