"""The importer's interface for graphs that `torch.compile` traces."""

import numpy as np
import pytest
import torch
from torch import randn
from torch.fx.experimental.proxy_tensor import make_fx

import amp_mlir
from amp_mlir.torch._importer import (
    ExportError,
    decomposition_table,
    import_graph,
    why_unsupported,
)


def trace(function, *args, mode="symbolic"):
    return make_fx(function, decomposition_table(), tracing_mode=mode)(*args)


def test_frozen_inputs_and_constants():
    offset = randn(3)
    x, w = randn(2, 4), randn(3, 4)
    graph = trace(lambda w, x: (None, x @ w.T + offset), w, x, mode="real")
    imported = import_graph(graph, frozen={0}, names={0: "head.weight"})
    assert (imported.inputs, imported.outputs) == ([0, 1], [1])
    assert b'tensor<3x4xf32> {amp.frozen} loc("head.weight"), %arg1' in imported.text
    actual = amp_mlir.compile(imported.text, type="f32")(w, x)
    np.testing.assert_allclose(actual, x @ w.T + offset, atol=1e-5)


def test_numbers_cross_as_tensors_unless_a_size_gives_them():
    def function(x, n):
        return x * n, x.size(0) * n, x.size(0) / n, x.size(0) > n, 7

    graph = trace(function, randn(5), 3)
    first = next(iter(graph.graph.nodes))
    with graph.graph.inserting_before(first):
        graph.graph.placeholder("size").meta["val"] = first.meta["val"].size(0)
    imported = import_graph(graph)
    assert (imported.inputs, imported.outputs) == ([1, 2], [0, 1, 2, 3])
    results = amp_mlir.compile(imported.text, type="f32")(torch.ones(2), 8)
    assert [each.tolist() for each in results] == [[8, 8], 16, 0.25, False]


def test_a_symbol_that_no_input_gives_is_named():
    graph = trace(lambda x: torch.arange(x.size(0)), randn(5))
    argument = next(iter(graph.graph.nodes))
    argument.meta["val"] = argument.meta["val"][::2]
    with pytest.raises(ExportError, match=r"sym_size"):
        import_graph(graph)


def test_each_node_says_whether_it_can_be_translated():
    def function(x):
        return torch.fft.fft(x.relu()).real, x.nonzero(), x.view(x.size(0) * x.size(1)).max(0)[1]

    reasons = {
        node.name: why_unsupported(node) for node in trace(function, randn(2, 3)).graph.nodes
    }
    assert reasons["nonzero"] == "the op is not supported"
    assert "complex64" in reasons["view_as_real"]
    assert [reasons[name] for name in ("relu", "sym_size_int", "mul", "max_1")] == [None] * 4
    assert reasons["getitem_1"] is None


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("layers.0.norm", "layers.0.norm"),
        ("L['self'].layers[0].norm", "layers.0.norm"),
        ("L['self']._modules['layers']._modules['0']", "layers.0"),
        ("getattr(getattr(L['self'].layers, '0'), '1').act", "layers.0.1.act"),
        ("L['encoder'].self", "encoder.self"),
    ],
)
def test_locations_are_module_paths(source, path):
    graph = trace(lambda x: x.relu(), randn(2))
    for node in graph.graph.nodes:
        node.meta["nn_module_stack"] = {"key": (source, torch.nn.ReLU)}
    assert f'loc("{path}")'.encode() in import_graph(graph).text


def test_dynamic_floats_and_tensor_literals_need_no_fallback():
    def function(x, factor):
        return torch.where(x > 0, torch.tensor(0.5), x * factor + x / (factor / 3))

    options = {"type": "f32", "strict": True}
    compiled = torch.compile(function, backend="amp", dynamic=True, options=options)
    for x, factor in (randn(3), 1.5), (randn(5), -0.25):
        torch.testing.assert_close(compiled(x, factor), function(x, factor))
