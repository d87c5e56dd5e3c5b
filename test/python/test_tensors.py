"""Calls with PyTorch's tensors, and the life of prepared weights."""

import gc
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import amp_mlir
from amp_mlir._tensors import TensorFunction


def linear_ir(size, rows="?"):
    x, w, b = f"tensor<{rows}x{size}xf32>", f"tensor<{size}x{size}xf32>", f"tensor<{size}xf32>"
    return f"""
func.func @main(%x: {x}, %w: {w} {{amp.frozen}}, %b: {b} {{amp.frozen}}) -> {x} {{
  %y = dnn.matmul ins(%x, %w : {x}, {w}) bias(%b : {b}) outs(%x : {x}) -> {x}
  return %y : {x}
}}"""


def make(ir, type="f32"):
    return TensorFunction(amp_mlir.compile(ir, type=type))


def identity(*types):
    arguments = ", ".join(f"%a{index}: {type}" for index, type in enumerate(types))
    values = ", ".join(f"%a{index}" for index in range(len(types)))
    listed = ", ".join(types)
    return make(f"func.func @main({arguments}) -> ({listed}) {{ return {values} : {listed} }}")


class Linear:
    def __init__(self, size=16, rows="?"):
        self.function = make(linear_ir(size, rows))
        self.x, self.bias = torch.randn(3, size), torch.randn(size)

    def check(self, weights):
        (actual,) = self.function([self.x, weights, self.bias])
        assert_close(actual, self.x @ weights.detach() + self.bias, atol=1e-3, rtol=1e-4)


def test_every_type_crosses_both_ways():
    names = "f64 f32 bf16 f16 i64 i32 i16 i8 ui8 i1"
    dtypes = "float64 float32 bfloat16 float16 int64 int32 int16 int8 uint8 bool"
    function = identity(*(f"tensor<?x3x{name}>" for name in names.split()))
    for rows in (2, 0):
        tensors = [(torch.rand(rows, 3) * 2).floor().to(getattr(torch, d)) for d in dtypes.split()]
        results = function(tensors)
        assert_close(results, tensors, rtol=0, atol=0)
        assert all(result.is_contiguous() for result in results)


def test_numbers_are_scalars():
    function = identity("i64", "index", "f32", "f64", "tensor<i32>", "i1", "bf16", "f32")
    numbers = [-(2**40), 7, 0.25, 0.1, -3, True, 1.5, 2]
    assert [result.item() for result in function(numbers)] == numbers
    with pytest.raises(ValueError, match="argument 0 does not fit in int64"):
        function([2**70, *numbers[1:]])
    with pytest.raises(TypeError, match=r"argument 0 must be int64\[\], not float"):
        function([0.5, *numbers[1:]])


def test_views_of_any_kind():
    function = identity("tensor<?x?xf32>")
    base = torch.randn(6, 8, requires_grad=True)
    misaligned = torch.frombuffer(bytearray(b"\x41" * 25), dtype=torch.float32, offset=1)
    views = [base.t(), base[1:, ::2], base[2:], base[:1].expand(4, 8), torch._neg_view(base)]
    for view in [*views, misaligned.view(2, 3)]:
        assert_close(function([view])[0], view.detach().clone())


def test_bad_arguments():
    function = identity("tensor<2xf32>")
    for value, error, message in [
        (torch.zeros(3), ValueError, r"must have the shape \[2\], not \[3\]"),
        (torch.zeros(2, 1), ValueError, "must have the shape"),
        (1.0, ValueError, "must have the shape"),
        (torch.zeros(2).double(), TypeError, "must be float32, not float64"),
        (torch.zeros(2, device="meta"), TypeError, "must be a dense tensor on the CPU"),
        (torch.zeros(2).to_sparse(), TypeError, "must be a dense tensor on the CPU"),
        (None, TypeError, "not NoneType"),
    ]:
        with pytest.raises(error, match=f"argument 0 .*{message}"):
            function([value])
    with pytest.raises(TypeError, match="takes 1 argument"):
        function([])


def test_results_outlive_later_calls_and_the_model():
    function = identity("tensor<64xf32>")
    results = [function([torch.full((64,), float(value))])[0] for value in range(4)]
    del function
    gc.collect()
    assert [result.unique().item() for result in results] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "update",
    [
        lambda w: w.detach()[100, 101].add_(5),
        lambda w: w.data.mul_(2),
        lambda w: w.data.neg_(),
        lambda w: w.detach().numpy().fill(1),
        lambda w: setattr(w, "data", torch.randn_like(w)),
    ],
)
def test_an_update_is_seen(update):
    linear, weights = Linear(256), torch.nn.Parameter(torch.randn(256, 256))
    linear.check(weights)
    update(weights)
    linear.check(weights)
    linear.check(weights)
    assert (linear.function.preparations, linear.function.prepared_count) == (2, 1)


def test_another_view_of_the_same_memory_is_no_match():
    linear, weights = Linear(), torch.nn.Parameter(torch.randn(16, 16))
    linear.check(weights)
    weights.data = weights.data.t()
    linear.check(weights)


def test_small_weights_are_sampled_whole():
    linear, weights = Linear(9), torch.randn(9, 9)
    for index in range(81):
        linear.check(weights)
        weights.data.view(-1)[index] += 1
    linear.check(weights)


def test_inference_tensors():
    linear = Linear(256)
    with torch.inference_mode():
        weights = torch.randn(256, 256)
        linear.check(weights)
        linear.check(weights)
        assert linear.function.preparations == 1
        weights[100, 101] += 5
        linear.check(weights)
    linear.check(torch.randn(256, 256))


def test_a_reused_address_is_no_match():
    linear, memory = Linear(512), torch.randn(512, 512).numpy()
    for column in range(4):
        # Each tensor has the same address and version, and nearly the same contents.
        memory[100, 20 * column] += 5
        linear.check(torch.from_numpy(memory))
    assert linear.function.preparations == 4


def test_strided_weights_are_prepared_once():
    linear, weights = Linear(), torch.randn(16, 32)[:, ::2].t()
    for _ in range(3):
        linear.check(weights)
    assert linear.function.preparations == 1


def test_instances_take_turns_and_die():
    linear = Linear()
    instances = [torch.randn(16, 16) for _ in range(8)]
    for index in list(range(8)) * 3:
        linear.check(instances[index])
    assert (linear.function.preparations, linear.function.prepared_count) == (8, 8)
    watcher = weakref.ref(instances[0])
    del instances[:5]
    assert watcher() is None
    assert linear.function.prepared_count == 3


def test_the_number_of_instances_is_bounded():
    linear, instances = Linear(4), torch.randn(300, 4, 4)
    for weights in instances:
        linear.check(weights)
    assert linear.function.prepared_count == 256


def test_what_prepare_does_not_read_is_not_tracked():
    linear, weights = Linear(), torch.randn(16, 16)
    for _ in range(3):
        linear.bias = torch.randn(16)
        linear.check(weights)
    assert linear.function.preparations == 1


def test_a_frozen_number():
    function = make("""
func.func @main(%scale: f32 {amp.frozen}, %w: tensor<4xf32> {amp.frozen}) -> tensor<4xf32> {
  %all = tensor.splat %scale : tensor<4xf32>
  %y = linalg.mul ins(%all, %w : tensor<4xf32>, tensor<4xf32>)
      outs(%w : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}""")
    weights = torch.randn(4)
    for scale in (2.0, 2.0, 3, 2.0, *range(10)):
        assert_close(function([scale, weights])[0], weights * scale)
    assert function.prepared_count <= 4


def test_functions_share_packed_weights():
    first, second, weights = Linear(64), Linear(64, rows=3), torch.randn(64, 64)
    first.check(weights)
    second.check(weights)
    assert [each.function.model.counters["weights_packed"] for each in (first, second)] == [1, 0]

    # The function that is not called again lets go of its stale copy.
    weights += 1
    second.check(weights)
    assert first.function.prepared_count == 0
    first.check(weights)
    del second
    gc.collect()
    first.check(weights)


def test_threads_share_a_function():
    linear = Linear(64)

    def work(_):
        weights = torch.randn(64, 64)
        for _ in range(10):
            linear.check(weights)
            weights += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert linear.function.prepared_count == 0


def test_a_new_thread_has_pytorchs_thread_count():
    linear, weights = Linear(64), torch.randn(64, 64)
    arguments = [linear.x, weights, linear.bias]

    def count_new_primitives():
        # Primitives are made for a number of threads.
        before = linear.function.model.counters["primitives_created"]
        linear.function(arguments)
        return linear.function.model.counters["primitives_created"] - before

    previous = torch.get_num_threads()
    try:
        for count in (previous + 1, previous + 2):
            torch.set_num_threads(count)
            assert count_new_primitives() > 0
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(count_new_primitives).result() == 0
    finally:
        torch.set_num_threads(previous)


def test_memory_goes_back_to_the_system():
    def get_resident_megabytes():
        return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024

    function = make(linear_ir(4096, rows=1), type="f32")
    arguments = [torch.randn(1, 4096), torch.ones(4096, 4096), torch.randn(4096)]
    before = get_resident_megabytes()
    function(arguments)
    # The weights take 64 MB. Only their packed copy stays, and only while they live.
    assert get_resident_megabytes() - before < 64 + 32
    del arguments[1]
    assert get_resident_megabytes() - before < -64 + 32


def test_misaligned_weights_are_read_in_place():
    layer = torch.nn.Sequential(torch.nn.Embedding(50, 64), torch.nn.Linear(64, 64))
    for parameter in layer.parameters():
        # As in a safetensors file whose header has an odd length.
        raw = bytearray(b"\0" + parameter.detach().numpy().tobytes())
        odd = torch.frombuffer(raw, dtype=torch.float32, offset=1)
        parameter.data = odd.view(parameter.shape)
    compiled = torch.compile(layer, backend="amp", options={"type": "f32", "strict": True})
    tokens = torch.arange(20)
    with torch.no_grad():
        torch.testing.assert_close(compiled(tokens), layer(tokens))
        with torch.profiler.profile() as profile:
            compiled(tokens)
    assert "aten::clone" not in [event.name for event in profile.events()]
