"""Ordinary training loops on a compiled model, against eager mode."""

import copy
import json
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

from backend_support import amp, assert_same, twice

twice.register_autograd(lambda context, gradient: twice(gradient))


@pytest.fixture(autouse=True)
def with_gradients(segments):
    torch.manual_seed(0)
    with torch.enable_grad():
        yield


def mlp():
    return nn.Sequential(
        nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 16), nn.GELU(), nn.Linear(16, 3)
    )


def conv_net():
    first = nn.Conv2d(3, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)
    second = nn.Conv2d(8, 16, 3, padding=1, bias=False), nn.BatchNorm2d(16), nn.ReLU()
    return nn.Sequential(*first, *second, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 3))


def transformer():
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0, activation="gelu", batch_first=True)
    return nn.Sequential(nn.Embedding(11, 16), layer, nn.Linear(16, 11))


MODELS = {
    "mlp": (mlp, lambda n: torch.randn(n, 8)),
    "conv": (conv_net, lambda n: torch.randn(n, 3, 12, 10)),
    "transformer": (transformer, lambda n: torch.randint(11, (n, 5))),
}


def gradients(loss, model, **options):
    leaves = [each for each in model.parameters() if each.requires_grad]
    return torch.autograd.grad(loss, leaves, **options)


def saved_by(function, *arguments):
    """The tensors that a call saves, apart from leaves that need gradients and its arguments."""
    function(*arguments)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        function(*arguments)
    return [x for x in saved if not x.requires_grad and not any(x is each for each in arguments)]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("dynamic", [False, True])
def test_training_follows_eager_mode(name, dynamic, segments):
    make, batch = MODELS[name]
    model = make()
    eager, compiled = copy.deepcopy(model), amp(model, dynamic, fullgraph=True)
    optimizers = [torch.optim.SGD(each.parameters(), 0.05, 0.9) for each in (model, eager)]
    for size in (4, 6, 7) if dynamic else (4, 4, 4):
        x = batch(size)
        for function, optimizer in zip((compiled, eager), optimizers, strict=True):
            optimizer.zero_grad()
            function(x).sin().mean().backward()
            optimizer.step()
        assert_same(*([p.grad for p in each.parameters()] for each in (model, eager)))
        assert_same(model.state_dict(), eager.state_dict())
    assert len(segments) == 2
    assert not any("amp.frozen" in each.model.ir for each in segments)
    with torch.no_grad():
        assert_same(compiled.eval()(x), eager.eval()(x))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("type", ["bf16", "f16"])
def test_narrow_gradients_are_close(name, type):
    make, batch = MODELS[name]
    model, x = make(), batch(16)
    actual, expected = (
        torch.cat([each.flatten() for each in gradients(f(x).sin().sum(), model)])
        for f in (amp(model, type=type), model)
    )
    assert 0 < (actual - expected).norm() < (0.05 if type == "bf16" else 0.01) * expected.norm()


def test_saved_activations_are_narrow():
    model = nn.Sequential(
        nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 3)
    )
    saved = saved_by(amp(model, type="bf16"), torch.randn(4, 8))
    assert [(x.shape, x.dtype) for x in saved] == [((4, n), torch.bfloat16) for n in (16, 32)]


def test_saved_images_are_narrow_and_channels_last(segments):
    model = nn.Sequential(*conv_net()[:7], nn.Conv2d(16, 4, 1))
    saved = saved_by(amp(model, type="bf16"), torch.randn(2, 3, 12, 10))
    images = [x for x in saved if x.dim() == 4]
    assert {x.shape[1:] for x in images} == {(12, 10, 8), (6, 5, 8), (6, 5, 16)}
    assert {x.dtype for x in images} == {torch.bfloat16}
    # One is of the argument, and one of the result or its gradient.
    assert [each.model.ir.count("dnn.reorder") for each in segments] == [2, 2]


def test_masks_and_elementwise_results_are_not_saved():
    model = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Dropout(), nn.Linear(16, 3))
    saved = saved_by(amp(model), torch.randn(4, 8))
    assert [x.shape for x in saved] == [(1, 2), (4, 16)]


def test_saved_tensors_are_freed_by_the_backward_pass():
    compiled, x = amp(mlp()), torch.randn(4, 8)
    loss = compiled(x).sum()
    saved = [
        weakref.ref(each) for each in compiled(x).grad_fn.saved_tensors if each.shape == (4, 16)
    ]
    assert saved
    assert not any(each() is not None for each in saved)
    node = loss.grad_fn.next_functions[0][0]
    loss.backward()
    with pytest.raises(RuntimeError, match="already been freed"):
        _ = node.saved_tensors


@pytest.mark.parametrize("dynamic", [False, True])
def test_backward_passes_in_any_order(dynamic):
    model, batches = mlp(), torch.randn(3, 4, 8)

    def run(function):
        model.zero_grad()
        first, second, third = (function(x).square().sum() for x in batches)
        second.backward()
        first.backward(retain_graph=True)
        (third + 2 * first).backward()
        return [each.grad for each in model.parameters()]

    assert_same(run(amp(model, dynamic)), run(model))


def test_tangents_with_any_strides_and_results_without_gradients():
    weight, x = torch.randn(8, 6, requires_grad=True), torch.randn(4, 8)

    def function(x):
        y = (x @ weight).tanh()
        return y, y.argmax(1), y.detach() * 2, x + 1, y.t(), (y * y)[1:]

    tangents = torch.randn(6, 4).t(), torch.randn(1).expand(4, 6), torch.randn(8, 18)[::2, 1::3]
    actual, expected = amp(function)(x), function(x)
    assert_same(actual, expected)
    assert [y.requires_grad for y in actual] == [y.requires_grad for y in expected]
    for tangent in tangents:
        for index, given in ((0, tangent), (4, tangent.t()), (5, tangent[1:])):
            results = (each[index] for each in (actual, expected))
            assert_same(*(torch.autograd.grad(y, weight, given, True) for y in results))


def test_only_fixed_weights_are_prepared(segments):
    model, x = mlp(), torch.randn(4, 8)
    model[2].requires_grad_(False)
    compiled = amp(model)
    for change in (model[0].weight, model[4].weight, model[2].weight):
        with torch.no_grad():
            change.mul_(1.5)
        assert_same(*(gradients(f(x).square().sum(), model) for f in (compiled, model)))
    assert [each.preparations for each in segments] == [2, 2]


def test_the_backward_pass_sees_an_input_as_it_was_before_a_write():
    weight, count = torch.ones(3, requires_grad=True), torch.full((3,), 2.0)

    def function(count):
        result = weight * count.clone()
        count.add_(1)
        return result

    amp(function)(count).sum().backward()
    assert_same((weight.grad, count), (torch.full((3,), 2.0), torch.full((3,), 3.0)))


def test_dropout_follows_the_seed_and_its_gradient_has_its_mask():
    compiled, x = amp(lambda x: F.dropout(x, 0.25)), torch.ones(4000, requires_grad=True)
    torch.manual_seed(1)
    first, second = compiled(x), compiled(x)
    torch.manual_seed(1)
    assert torch.equal(compiled(x), first)
    assert not torch.equal(first, second)
    assert abs((first == 0).float().mean() - 0.25) < 0.03
    for result in (first, second):
        assert_same(torch.autograd.grad(result.sum(), x)[0], result)


def test_masks_do_not_depend_on_where_a_graph_is_split():
    def function(x, split):
        first = F.dropout(x)
        if split:
            torch._dynamo.graph_break()
        return first, F.dropout(x)

    x, results = torch.ones(64, requires_grad=True), []
    for split in (False, True):
        torch.manual_seed(1)
        results.append(amp(function)(x, split))
    assert_same(*results)
    assert not torch.equal(*results[0])


def test_a_custom_function_and_a_hook_shape_the_gradient():
    class Sign(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x.abs() < 1)
            return x.sign()

        @staticmethod
        def backward(context, gradient):
            return gradient * context.saved_tensors[0]

    model, x = mlp(), torch.randn(4, 8)

    def function(x):
        hidden = model[0](x)
        hidden.register_hook(lambda gradient: gradient * 3)
        return model[2:](Sign.apply(hidden))

    assert_same(*(gradients(f(x).square().sum(), model) for f in (amp(function), function)))


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_draws_the_same_masks(inside, reentrant):
    block = nn.Sequential(nn.Linear(8, 16), nn.Dropout(), nn.Linear(16, 8), nn.Dropout(), nn.Tanh())
    x, compiled = torch.randn(4, 8, requires_grad=True), amp(block, strict=False)

    def run(function):
        torch.manual_seed(1)
        x.grad = None
        block.zero_grad()
        result = function(x)
        result.sum().backward()
        return result, [each.grad for each in (x, *block.parameters())]

    def checkpointed(x):
        return checkpoint(block if inside else compiled, x, use_reentrant=reentrant)

    with torch.no_grad():
        compiled(x)  # This graph draws as eager mode does, and must not be reused.
    assert_same(run(amp(checkpointed) if inside else checkpointed), run(compiled))
    if inside:
        assert [each.shape for each in saved_by(amp(checkpointed), x)] == [(2, 2)]


def test_the_scaler_skips_overflows_and_recovers():
    model, x = mlp(), torch.randn(16, 8)
    compiled, optimizer = amp(model, type="f16"), torch.optim.Adam(model.parameters(), 0.01)
    scaler, losses, skips = torch.amp.GradScaler("cpu", 2.0**26), [], []
    for _ in range(30):
        before, scale = copy.deepcopy(model.state_dict()), scaler.get_scale()
        optimizer.zero_grad()
        losses.append(F.cross_entropy(compiled(x), torch.arange(16) % 3))
        scaler.scale(losses[-1]).backward()
        scaler.step(optimizer)
        scaler.update()
        skips.append(scaler.get_scale() < scale)
        assert skips[-1] == all(map(torch.equal, before.values(), model.state_dict().values()))
    assert all(skips[:5])
    assert not any(skips[-5:])
    assert losses[-1] < 0.9 * losses[0]


@pytest.mark.parametrize("name", MODELS)
def test_an_overflow_reaches_the_first_layer(name):
    make, batch = MODELS[name]
    model = make()
    (amp(model, type="f16")(batch(4)).sin().sum() * 1e12).backward()
    assert not model[0].weight.grad.isfinite().all()


def test_an_op_without_a_translation_runs_in_pytorch(caplog):
    model, x = mlp(), torch.randn(4, 8)

    def function(x):
        return model[2:](twice(model[:2](x)))

    compiled = amp(function, strict=False)
    assert_same(*(gradients(f(x).square().sum(), model) for f in (compiled, function)))
    assert sum("PyTorch runs amp_tests.twice" in text for text in caplog.messages) == 1


def test_backward_in_a_compiled_function():
    model, x = mlp(), torch.randn(4, 8)
    amp(lambda x: model(x).square().sum().backward())(x)
    assert_same([p.grad for p in model.parameters()], gradients(model(x).square().sum(), model))


def test_a_policy_and_a_report_cover_both_passes(tmp_path):
    policy, path = tmp_path / "policy.yaml", tmp_path / "report.json"
    policy.write_text("version: 1\noverrides:\n  - location: '4'\n    class: deny\n")
    amp(mlp(), type="bf16", policy=policy, report=path)(torch.randn(4, 8))
    flops = json.loads(path.read_text())["flops"]
    assert flops["narrow"] == 2 * 4 * (2 * 8 * 16 + 3 * 16 * 16)
    assert flops["total"] - flops["narrow"] == 2 * 4 * 3 * 16 * 3
