"""`torch.compile(backend="amp")` keeps the meaning that a model has in eager mode."""

import copy
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from torch import nn

from amp_mlir.torch._backend import tracing
from backend_support import amp, assert_same, small_network

pytestmark = pytest.mark.usefixtures("segments")


def test_needs_no_import():
    program = """if True:
        import sys, torch
        assert "amp_mlir" not in sys.modules
        with torch.no_grad():
            print(torch.compile(lambda x: x + 1, backend="amp")(torch.ones(2)).tolist())"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[2.0, 2.0]\n"


def test_the_build_and_pip_register_the_same_backend():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    declared = project["entry-points"]["torch_dynamo_backends"]["amp"]
    assert entry_points(group="torch_dynamo_backends")["amp"].value == declared


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mode": "max-autotune"}, "has no modes"),
        ({"options": {"tpye": "bf16"}}, "no option 'tpye'; did you mean 'type'"),
        ({"options": {"freezing": True}}, "it has type, policy, report, strict"),
        ({"options": {"type": torch.int8}}, "type must be 'auto'"),
        ({"options": {"strict": "no"}}, "strict must be True or False"),
        ({"options": {"policy": 3}}, "policy must be a file's path"),
        ({"options": {"policy": "no/such.yaml"}}, "no/such.yaml"),
        ({"options": {"report": "no/such.json"}}, "its folder does not exist"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        torch.compile(lambda x: x + 1, backend="amp", **arguments)(torch.ones(2))


@pytest.mark.parametrize("type", ["auto", "bf16"])
def test_mixed_precision_returns_f32(type):
    model, x = small_network(), torch.randn(2, 3, 6, 6)
    assert_same(amp(model, type=type)(x), model(x), 0.02)


def test_instances_share_code_and_keep_their_own_weights(segments):
    models, x = [small_network(), small_network()], torch.randn(2, 3, 6, 6)
    for model in models * 3:
        assert_same(amp(model)(x), model(x))
    assert [function.preparations for function in segments] == [2]


UPDATES = {
    "in place": lambda model: model[0].weight.mul_(2),
    "one element": lambda model: model[4].weight[3, 77].add_(9),
    "through data": lambda model: model[0].weight.data.mul_(2),
    "new data": lambda model: setattr(model[4].weight, "data", torch.randn(5, 128)),
    "buffer": lambda model: model[1].running_mean.add_(1),
    "state dict": lambda model: model.load_state_dict(small_network().state_dict()),
    "assigned": lambda model: model.load_state_dict(small_network().state_dict(), assign=True),
    "replaced": lambda model: setattr(model[4], "weight", nn.Parameter(torch.randn(5, 128))),
    "strided": lambda model: setattr(model[4], "weight", nn.Parameter(torch.randn(128, 5).T)),
    "there and back": lambda model: model.to(torch.bfloat16).to(torch.float32),
    "channels last": lambda model: model.to(memory_format=torch.channels_last),
}


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_weights_are_never_stale(mode):
    with mode():
        model, x = small_network(), torch.randn(2, 3, 6, 6)
        compiled = amp(model)
        compiled(x)
        for name, update in UPDATES.items():
            update(model)
            torch.testing.assert_close(compiled(x), model(x), rtol=1e-4, atol=1e-4, msg=name)


def test_updates_in_place_are_seen_without_guards_on_modules():
    model, x = small_network(), torch.randn(2, 3, 6, 6)
    compiled = amp(model, guard_filter_fn=torch.compiler.skip_guard_on_all_nn_modules_unsafe)
    for name in ["buffer", "state dict", "replaced"]:
        UPDATES[name](model)
        assert_same(compiled(x), model(x))


@pytest.mark.parametrize("unversioned", [False, True])
def test_weights_without_a_version_get_a_warning(unversioned, caplog):
    with torch.inference_mode(unversioned):
        model = nn.Linear(4, 4)
    with torch.inference_mode():
        amp(model)(torch.ones(4))
    assert ("have no version" in caplog.text) == unversioned


def test_tied_weights_may_be_untied():
    model, x = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4)), torch.randn(3, 4)
    model[2].weight = model[0].weight
    compiled = amp(model)
    assert_same(compiled(x), model(x))
    model[0].weight.neg_()
    assert_same(compiled(x), model(x))
    model[2].weight = nn.Parameter(torch.randn(4, 4))
    assert_same(compiled(x), model(x))


def test_a_mutated_buffer_is_not_a_weight(segments):
    class Recurrent(nn.Linear):
        def forward(self, x):
            return self.state.add_(super().forward(x + self.state)).sum()

    model = Recurrent(4, 4)
    model.register_buffer("state", torch.zeros(2, 4))
    twin, compiled = copy.deepcopy(model), amp(model)
    for x in torch.randn(3, 2, 4):
        assert_same((compiled(x), model.state), (twin(x), twin.state))
    assert segments[0].preparations == 1


def test_strided_inputs():
    model = small_network()[:3]
    compiled = amp(model, dynamic=False)
    for x in (
        torch.randn(2, 3, 6, 6).contiguous(memory_format=torch.channels_last),
        torch.randn(2, 3, 6, 6).transpose(2, 3),
        torch.randn(3, 3, 6, 13)[1:, :, :, 1::2],
        torch.randn(2, 1, 6, 1).expand(2, 3, 6, 6),
    ):
        assert_same(compiled(x), model(x))
        assert compiled(x).stride() == model(x).stride()


def test_results_are_never_overwritten():
    model = nn.Linear(3, 3)

    def function(x):
        return model(x), x.clone(), x.clone(), model.weight * 2, torch.zeros(3)

    compiled, inputs = amp(function), torch.randn(3, 2, 3)
    for result in compiled(inputs[0]):
        result.fill_(7)
    results = [compiled(x) for x in inputs]
    assert_same(results, [function(x) for x in inputs])
    assert len({tensor.data_ptr() for each in results for tensor in each}) == 15


def _mutates(x):
    x[1:].mul_(2)
    return x.sum(), x[0]


def _shares(x):
    y = x + 1
    return y, y.T, y[1], y


def _writes_through_strides(x):
    y = x * 2
    y.as_strided((2,), (2,)).zero_()
    return (y,)


def _reads_through_strides(x):
    y = x * 2
    windows = y.as_strided((2, 2), (1, 1))
    y.add_(1)
    return (windows.sum(0),)


def _copies_views(x):
    flat, start = torch.view_copy(x, [-1]), torch.as_strided_copy(x, (4,), (1,))
    return flat, start, x.narrow_copy(0, 0, 1), torch.permute_copy(x, [1, 0]), *torch.unbind_copy(x)


ALIASING = {
    "a write through as_strided": _writes_through_strides,
    "a read through as_strided": _reads_through_strides,
    "as_strided of an input": lambda x: (x.as_strided((2, 2), (1, 3), 1),),
    "as_strided of a result": lambda x: (y := x * 2, y.as_strided((3, 3), (2, 3))),
    "copies of views": _copies_views,
    "mutation": _mutates,
    "views of an input": lambda x: (x, x.T[1:], x + 1),
    "views of a result": _shares,
    "parts of a result": lambda x: (x * 2).split(2, dim=1),
    "transposed": lambda x: ((x + 1).T, x.T.exp()),
    "expanded": lambda x: (x.sum(0).expand(5, 4),),
    "metadata": lambda x: (x.t_() + 1,),
}


@pytest.mark.parametrize("name", ALIASING)
def test_aliasing_and_strides(name):
    def observe(function):
        x = torch.arange(12.0).reshape(3, 4) / 8
        tensors = [x, *function(x)]
        values = [[tensor.clone() for tensor in tensors]]
        for tensor in tensors:
            tensor[(0,) * tensor.dim()] += 1
            values.append([tensor.clone() for tensor in tensors])
        return values, [tensor.stride() for tensor in tensors]

    assert_same(observe(amp(ALIASING[name])), observe(ALIASING[name]))


@pytest.mark.parametrize("returned", [True, False])
def test_overlapping_windows_of_any_size(returned, segments):
    def function(x):
        rows, columns = x.shape
        windows = x.as_strided((2 * rows - 1, columns), (x.stride(0) // 2, x.stride(1)))
        return windows if returned else windows.sum(0), x + 1

    compiled = amp(function, dynamic=True)
    for shape in (3, 8), (5, 6):
        x = torch.randn(shape)
        assert_same(compiled(x), function(x))
    assert len(segments) == 1


def test_mutation_of_overlapping_inputs():
    def function(x, y):
        x.add_(1)
        return y * 2

    ours, theirs = torch.arange(6.0), torch.arange(6.0)
    assert_same(amp(function)(ours[:4], ours[2:]), function(theirs[:4], theirs[2:]))
    assert_same(ours, theirs)


def test_a_model_in_bf16():
    model, x = small_network().bfloat16(), torch.randn(2, 3, 6, 6).bfloat16()
    assert_same(amp(model, type="auto")(x), model(x), 0.03)


def test_autocast():
    model, x = small_network(), torch.randn(2, 3, 6, 6)
    compiled = amp(model)
    with torch.autocast("cpu"):
        assert_same(compiled(x), model(x), 0.03)
    assert_same(compiled(x), model(x))


@pytest.mark.parametrize(("dynamic", "compilations"), [(None, 2), (True, 1)])
def test_sizes_vary_without_recompiling(segments, dynamic, compilations):
    model = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval()

    def function(x):
        y = model(x).flatten(0, 1)
        return y / y.shape[0], y.shape[0]

    compiled = amp(function, dynamic)
    for batch, length in [(3, 5), (4, 7), (2, 9), (6, 3), (5, 5)]:
        x = torch.randn(batch, length, 16)
        assert_same(compiled(x), function(x))
    assert len(segments) == compilations


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_images_of_any_size_share_a_graph(segments, layout):
    model = nn.Sequential(nn.Conv2d(4, 8, 3, stride=2), nn.Conv2d(8, 8, 3))

    def function(x):
        return model(x) + (1 if x.numel() > 60000 else 2)

    compiled = amp(function, dynamic=True)
    # PyTorch changes its kernel for the first layer at the second size, and the next at the third.
    for side, graphs in [(20, 1), (80, 1), (110, 1), (130, 2)]:
        x = torch.randn(1, 4, side, side + 2).contiguous(memory_format=layout)
        actual, expected = compiled(x), function(x)
        assert_same(actual, expected)
        assert actual.stride() == expected.stride()
        assert len(segments) == graphs


def test_graphs_for_other_sizes_share_packed_weights(segments):
    model = nn.Linear(256, 256)
    compiled = amp(model)
    for batch in (8, 9, 20):
        x = torch.randn(batch, 256)
        assert_same(compiled(x), model(x))
    assert [function.model.counters["weights_packed"] for function in segments] == [1, 0]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x + 1)[:, :-1],
        lambda x: (x + 1)[:, :2],
        lambda x: (x + 1)[::2],
        lambda x: (x + 1)[:, 0],
        lambda x: (x + 1)[..., :-2],
        lambda x: torch.arange(400.0).view(20, 20)[: x.shape[0], : x.shape[2]],
    ],
)
def test_a_result_is_a_slice_of_any_size(function):
    compiled = amp(function, dynamic=True)
    for shape in (5, 4, 7), (3, 6, 9):
        x = torch.randn(shape)
        assert_same(compiled(x), function(x))


def test_a_size_is_rounded_from_a_float():
    def function(x):
        positions = torch.arange(x.shape[0], -x.shape[0], -1.0)
        return (positions * 2).view(-1, 1).expand(positions.shape[0], 3).flatten() + 1

    compiled = amp(function, dynamic=True)
    for size in 5, 8:
        assert_same(compiled(torch.ones(size)), function(torch.ones(size)))


def test_numbers_vary():
    compiled, x = amp(lambda x, count, scale: (x[:count] + count) * scale), torch.randn(9)
    for count, scale in [(2, 0.5), (3, 1.5), (7, -2.0)]:
        assert_same(compiled(x, count, scale), (x[:count] + count) * scale)


def test_an_index_out_of_range_raises():
    model = nn.Embedding(5, 3)
    compiled = amp(model)
    with pytest.raises((IndexError, RuntimeError), match=r"range|bounds"):
        compiled(torch.tensor([1, 5]))
    assert_same(compiled(torch.tensor([1, 4])), model.weight[[1, 4]])


def test_an_assertion_is_kept():
    def function(x):
        torch._assert_async((x > 0).all(), "x must be positive")
        return x.log()

    compiled = amp(function, strict=False)
    assert_same(compiled(torch.ones(3)), torch.zeros(3))
    with pytest.raises(RuntimeError, match="x must be positive"):
        compiled(-torch.ones(3))


def test_threads_share_a_model():
    model, inputs = small_network(), torch.randn(16, 2, 3, 6, 6).unbind()
    compiled = torch.no_grad()(amp(model))
    compiled(inputs[0])
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(compiled, inputs)), list(map(model, inputs)))


def _writes_through_a_view(x):
    y = x + 1
    y[0].relu_()
    return y


def _writes_under_a_view(x):
    y = x + 1
    row = y[0]
    y.neg_()
    return row


def _writes_to_a_copy(x):
    y = x + 1
    z = torch.empty_like(x).copy_(y)
    return y, z.mul_(2)


def _writes_in_a_chain(x):
    y = (x + 1).view(4, 3)
    y += x.double().T
    y.relu_()
    return y.T.masked_fill_(x > 1, 5)


@pytest.mark.parametrize(
    ("function", "needs_aot_autograd"),
    [
        (_writes_through_a_view, True),
        (_writes_under_a_view, True),
        (lambda x: x.data.add_(1) * 2, True),
        (_writes_to_a_copy, False),
        (_writes_in_a_chain, False),
    ],
)
def test_writes_in_place(function, needs_aot_autograd, monkeypatch):
    second_tracer = Mock(wraps=tracing.aot_module_simplified)
    monkeypatch.setattr(tracing, "aot_module_simplified", second_tracer)
    x = torch.randn(3, 4)
    twin = x.clone()
    assert_same((amp(function)(x), x), (function(twin), twin))
    assert second_tracer.called == needs_aot_autograd


def test_the_notice_about_the_cpu_is_logged_once():
    script = """
import torch
for function in (torch.sin, torch.cos):
    torch.compile(lambda x: function(x) + 1, backend="amp")(torch.ones(3))
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count(b"computing in f32") == 1
