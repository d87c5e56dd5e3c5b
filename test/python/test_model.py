"""What a model does over many calls, and what it tells about itself."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn

import amp_mlir

FROZEN = """
func.func @main(%x: tensor<4x32xf32>, %w: tensor<32x16xf32> {amp.frozen}) -> tensor<4x16xf32> {
  %init = tensor.empty() : tensor<4x16xf32>
  %y = dnn.matmul ins(%x, %w : tensor<4x32xf32>, tensor<32x16xf32>)
      outs(%init : tensor<4x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}
"""


def integers(seed, *shape):
    """Small whole numbers, whose products are exact in every type."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(np.float32)


def read_only(array):
    array.flags.writeable = False
    return array


X = integers(0, 4, 32)


@pytest.fixture
def network(export):
    model = nn.Sequential(
        *(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 16, 3), nn.Flatten(), nn.LayerNorm(400), nn.Linear(400, 10)),
    )
    return export(model.eval(), torch.randn(2, 3, 16, 16))


@pytest.fixture
def frozen():
    return amp_mlir.compile(FROZEN, type="bf16")


@pytest.mark.parametrize("type", ["f32", "bf16"])
def test_steady_state_creates_packs_and_allocates_nothing(network, type):
    model = amp_mlir.compile(network, type=type)
    model(integers(0, 2, 3, 16, 16))
    counters = model.counters
    assert set(counters) == {"primitives_created", "weights_packed", "system_allocations"}
    assert all(counters.values())
    for seed in range(5):
        model(integers(seed, 2, 3, 16, 16))
    assert model.counters == counters


def test_type_ir_and_profile(network):
    assert amp_mlir.compile(network).type in ("bf16", "f16", "f32")
    assert "dnn.batch_norm" in amp_mlir.compile(network, fold=False).ir
    model = amp_mlir.compile(network, type="bfloat16")
    assert model.type == "bf16"
    assert "dnn.batch_norm" not in model.ir
    assert "dnn.convolution <channels_last>" in model.ir

    events = model.profile(integers(0, 2, 3, 16, 16))
    first, _ = (event for event in events if event.op.startswith("convolution"))
    assert (first.op, first.location) == ("convolution+relu", "0")
    assert first.flops == 2 * (2 * 16 * 14 * 14) * (3 * 3 * 3)
    assert all(event.kernel and event.seconds >= 0 for event in events)


def test_frozen_weights_are_packed_again_only_when_they_change(frozen):
    w = integers(1, 32, 16)
    assert_array_equal(frozen(X, w), X @ w)
    packed = frozen.counters["weights_packed"]
    frozen(-X, w)
    assert frozen.counters["weights_packed"] == packed > 0
    w[-1, -1] += 1
    assert_array_equal(frozen(X, w), X @ w)


def test_read_only_weights_are_packed_once(frozen):
    w = read_only(integers(1, 16, 32))
    frozen(X, w.T)
    counters = frozen.counters
    assert_array_equal(frozen(X, w.T), X @ w.T)
    assert frozen.counters == counters


def test_read_only_weights_at_a_reused_address_are_new(frozen):
    for seed in range(6):
        result = frozen(X, read_only(integers(seed, 32, 16)))
        assert_array_equal(result, X @ integers(seed, 32, 16))


@pytest.mark.parametrize(
    "view",
    [
        lambda w: read_only(w[:]),
        lambda w: np.asarray(memoryview(w).toreadonly()),
        lambda w: read_only(torch.from_numpy(w).numpy()),
    ],
    ids=["array", "memoryview", "torch"],
)
def test_a_read_only_view_of_writable_weights_is_not_trusted(frozen, view):
    w = integers(1, 32, 16)
    alias = view(w)
    frozen(X, alias)
    w += 1
    assert_array_equal(frozen(X, alias), X @ w)


def test_threads_share_a_model(network):
    inputs = [integers(seed, 2, 3, 16, 16) for seed in range(4)]
    expected = list(map(amp_mlir.compile(network, type="bf16"), inputs))
    model = amp_mlir.compile(network, type="bf16")
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(model, inputs * 10)), expected * 10)


def test_threads_with_different_frozen_weights(frozen):
    weights = [integers(1, 32, 16), *(read_only(integers(seed, 32, 16)) for seed in (2, 3))] * 20
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda w: frozen(X, w), weights))
    assert_array_equal(results, [X @ w for w in weights])


def test_calls_release_the_gil(frozen):
    w = read_only(integers(1, 32, 16))
    frozen(X, w)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    # Python will not take the GIL away, so the other thread runs only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(100_000):
            frozen(X, w)
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()
