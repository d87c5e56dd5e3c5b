"""A failure is an error that leaves memory, the model, its state and earlier files whole."""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import amp_mlir
from limits_support import failure, in_child, spare_memory

SLICE = """func.func @main(%x: tensor<?xi8>, %o: index, %n: index, %s: index) -> tensor<?xi8> {
  %0 = tensor.extract_slice %x[%o] [%n] [%s] : tensor<?xi8> to tensor<?xi8>
  return %0 : tensor<?xi8> }"""

FILL = """func.func @main(%m: index, %n: index) -> tensor<?x?xf32> {
  %one = arith.constant 1.0 : f32
  %0 = tensor.splat %one[%m, %n] : tensor<?x?xf32>
  return %0 : tensor<?x?xf32> }"""

STACK = """func.func @main(%n: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %first = arith.constant 0 : index
  %0 = memref.alloca(%n) : memref<?xf32>
  linalg.fill ins(%one : f32) outs(%0 : memref<?xf32>)
  %1 = memref.load %0[%first] : memref<?xf32>
  return %1 : f32 }"""


def test_sizes_and_strides_that_overflow():
    def child(*texts):
        cut, fill, empty, stack = (amp_mlir.compile(text, "f32") for text in texts)
        x = np.arange(10, dtype=np.int8)
        for bad in (0, 5, 2**62), (0, 3, -(2**63)), (0, -1, 1), (-1, 2, 1), (2**63 - 1, 2, 1):
            assert "a slice is out of range" in failure(cut, x, *bad)
        assert cut(x, 0, 4, 3).tolist() == [0, 3, 6, 9]
        assert cut(x, 9, 4, -3).tolist() == [9, 6, 3, 0]
        assert cut(x, 9, 1, 2**62).tolist() == [9]

        for bad in (2**32, 2**32), (2**62, 4), (-1, -1), (0, -1):
            assert "negative or too large" in failure(fill, *bad)
        assert "negative or too large" in failure(empty, 2**55, 2**55)
        assert empty(2, 3).shape == (0, 2, 3)
        assert "no memory for" in failure(fill, 2**20, 2**20)
        assert fill(1, 2).tolist() == [[1, 1]]
        assert "no memory for" in failure(stack, 2**40)
        assert stack(2**24) == 1

    in_child(child, SLICE, FILL, FILL.replace("<?", "<0x?"), STACK)


def gather(index, size="?"):
    """`x[index(i, j)]` for `i` and `j` below `n`."""
    result, sizes = f"tensor<{size}x{size}xf32>", "%n, %n" if size == "?" else ""
    return f"""func.func @main(%x: tensor<4xf32>, %n: index) -> {result} {{
      %new = tensor.empty({sizes}) : {result}
      %y = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
          affine_map<(i, j) -> ({index})>, affine_map<(i, j) -> (i, j)>]}}
          ins(%x : tensor<4xf32>) outs(%new : {result}) {{
        ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 }} -> {result}
      return %y : {result} }}"""


def scalar(body, type="index"):
    return (
        f"func.func @main(%x: tensor<4xf32>, %n: index) -> {type} {{ {body} return %y : {type} }}"
    )


LOAD = """%m = bufferization.to_buffer %x read_only : tensor<4xf32> to memref<4xf32>
          %y = affine.load %m[%n] : memref<4xf32>"""
ATOMIC = """%m = memref.get_global @g : memref<4xi64>
            %one = arith.constant 1 : i64
            %y = memref.atomic_rmw addi %one, %m[%n] : (i64, memref<4xi64>) -> i64"""
GLOBAL = 'memref.global "private" @g : memref<4xi64> = dense<7> '
MISMATCH = "does not match the other operands' sizes"
# The IR, an `n` that is out of range and its message, and one that is in range and its result.
INDEXING = [
    (gather("(i mod 1000) * 100000"), 1001, MISMATCH, 1, [[0]]),
    (gather("i * 4611686018427387904"), 5, MISMATCH, 1, [[0]]),
    (gather("(i + j * 2) mod 100"), 101, MISMATCH, 2, [[0, 2], [1, 3]]),
    (gather("(j - i) floordiv 2 + 1"), 9, MISMATCH, 2, [[1, 1], [0, 1]]),
    (gather("(i mod 1000) * 100000", 1001), 0, MISMATCH, None, None),
    (gather("(i - j) * 100000", 1001), 0, MISMATCH, None, None),
    (scalar("%y = tensor.dim %x, %n : tensor<4xf32>"), 2**40, "dimension is out of range", 0, 4),
    (scalar(LOAD, "f32"), 2**40, "index is out of range", 3, 3),
    (GLOBAL + scalar(ATOMIC, "i64"), 2**40, "index is out of range", 3, 7),
    (scalar("%y = affine.apply affine_map<()[s] -> (7 mod s)>()[%n]"), 0, "by zero", 4, 3),
]


def test_indices_out_of_range_fail_the_call():
    def child(cases):
        x = np.arange(4, dtype=np.float32)
        for text, bad, message, good, expected in cases:
            model = amp_mlir.compile(text, "f32")
            assert message in failure(model, x, bad), text
            assert good is None or model(x, good).tolist() == expected, text

    in_child(child, INDEXING)


@pytest.mark.parametrize("name", ["ampAllocate", "ampPoll", "memcpy", "tanhf"])
def test_a_global_may_have_a_functions_name(name):
    def child(name):
        text = f"""memref.global "private" @{name} : memref<4xf32> = dense<[0.0, 1.0, 2.0, 3.0]>
        func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, f32) {{
          %last = arith.constant 3 : index
          %m = memref.get_global @{name} : memref<4xf32>
          %y = memref.load %m[%last] : memref<4xf32>
          %t = math.tanh %x : tensor<?xf32>
          return %x, %t, %y : tensor<?xf32>, tensor<?xf32>, f32 }}"""
        x = np.linspace(-2, 2, 99, dtype=np.float32)
        same, curve, last = amp_mlir.compile(text, "f32")(x)
        np.testing.assert_array_equal(same, x)
        np.testing.assert_allclose(curve, np.tanh(x), atol=1e-6)
        assert last == 3

    in_child(child, name)


def _attention(x):
    heads = x.flatten(2).unsqueeze(1)
    return F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)


OPS = {
    "convolution": lambda x, w: F.conv2d(x, w.view(4, 4, 1, 1), w[0]),
    "depthwise": lambda x, w: F.conv2d(x, w.view(4, 1, 2, 2), groups=4),
    "matmul": lambda x, w: x @ w,
    "no terms": lambda x, w: x.flatten(1).T @ x.flatten(1),
    "max pooling": lambda x, w: F.max_pool2d(x * w, 2),
    "average pooling": lambda x, w: F.avg_pool2d(x * w, 2),
    "batch norm": lambda x, w: F.batch_norm(x, w[0].detach(), w[1].detach().abs(), w[2], w[3]),
    "layer norm": lambda x, w: F.layer_norm(x, [4], w[0], w[1]),
    "softmax": lambda x, w: (x * w).softmax(0),
    "attention": lambda x, w: _attention(x * w),
}


def test_empty_batches_and_their_gradients():
    def everything(x, w):
        return [op(x, w) for op in OPS.values()]

    torch.compiler.reset()
    x, w = torch.zeros(0, 4, 4, 4, requires_grad=True), torch.randn(4, 4, requires_grad=True)
    outcomes = []
    for function in everything, torch.compile(everything, backend="amp", options={"type": "f32"}):
        results = function(x, w)
        outcomes.append((results, torch.autograd.grad(sum(y.sum() for y in results), (x, w))))
    torch.testing.assert_close(*outcomes)


EMPTY_ELSEWHERE = {
    "no terms": (F.linear, (2, 0), (3, 0), (3,)),
    "no columns": (F.linear, (2, 3), (0, 3), (0,)),
    "layer norm": (lambda x, w: F.layer_norm(x, [0], w), (2, 0), (0,)),
    "no keys": (F.scaled_dot_product_attention, (1, 2, 3, 4), (1, 2, 0, 4), (1, 2, 0, 4)),
    "no queries": (F.scaled_dot_product_attention, (1, 2, 0, 4), (1, 2, 3, 4), (1, 2, 3, 4)),
    "batch norm": (lambda x, w: F.batch_norm(x, None, None, w, w, True), (0, 3, 2, 2), (3,)),
}


@pytest.mark.parametrize("case", EMPTY_ELSEWHERE)
def test_other_empty_dimensions_and_their_gradients(case):
    op, *shapes = EMPTY_ELSEWHERE[case]
    arguments = [torch.randn(shape, requires_grad=True) for shape in shapes]
    torch.compiler.reset()
    outcomes = []
    for function in op, torch.compile(lambda *xs: op(*xs), backend="amp", options={"type": "f32"}):
        y = function(*arguments)
        outcomes.append((y, torch.autograd.grad(y.sum(), arguments, materialize_grads=True)))
    torch.testing.assert_close(*outcomes)


def test_fake_quant_of_an_empty_tensor():
    model = amp_mlir.compile("""func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %y = amp.fake_quant %x {format = "mxfp4"} : tensor<?x?xf32>
      return %y : tensor<?x?xf32> }""")
    for shape in (0, 40), (40, 0), (0, 0):
        assert model(np.zeros(shape, np.float32)).shape == shape


@pytest.mark.parametrize("type", ["f32", "bf16"])
def test_a_dynamic_batch_may_be_empty(tmp_path, type):
    class Everything(torch.nn.Module):
        def forward(self, x, w):
            return [op(x, w) for op in OPS.values()]

    w, sizes = torch.randn(4, 4), [{0: torch.export.Dim("batch")}, None]
    path = tmp_path / "model.mlir"
    amp_mlir.torch.export(Everything(), (torch.randn(3, 4, 4, 4), w), path, dynamic_shapes=sizes)
    model, x = amp_mlir.compile(path, type), torch.zeros(0, 4, 4, 4)
    torch.testing.assert_close(list(map(torch.from_numpy, model(x, w))), Everything()(x, w))


NETWORK = """
!x = tensor<?x2048xf32>
!w = tensor<2048x2048xf32>
func.func @main(%x: !x, %w: !w {amp.frozen}) -> !x {
  %first = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %first : !x
  %new = tensor.empty(%rows) : !x
  %zeros = linalg.fill ins(%zero : f32) outs(%new : !x) -> !x
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  %z = linalg.softmax dimension(1) ins(%y : !x) outs(%new : !x) -> !x
  return %z : !x
}"""


def test_memory_may_run_out_anywhere_in_a_call():
    def child(text):
        generator = np.random.default_rng(0)
        x, w = (generator.standard_normal((rows, 2048), np.float32) for rows in (600, 2048))
        expected = amp_mlir.compile(text, "bf16")(x, w)
        causes = set()
        for spare in range(4, 400, 6):
            model = amp_mlir.compile(text, "bf16", cache=True)
            try:
                with spare_memory(spare):
                    result = model(x, w)
                break
            except amp_mlir.Error as error:
                causes.add(str(error))
            assert np.array_equal(model(x, w), expected)
            del model
        assert len(causes) > 2, causes
        assert all("memory" in cause for cause in causes), causes
        assert np.array_equal(result, expected)

    in_child(child, NETWORK)


# The second result needs the new state, and memory of its own.
STEP = """
!t = tensor<16xf32>
!big = tensor<16x4000000xf32>
func.func @main(%w: !t {amp.state = 0}) -> (!t, !big) {
  %new = tensor.empty() : !t
  %doubled = linalg.add ins(%w, %w : !t, !t) outs(%new : !t) -> !t
  %room = tensor.empty() : !big
  %copies = linalg.broadcast ins(%doubled : !t) outs(%room : !big) dimensions = [1]
  return %doubled, %copies : !t, !big
}"""


def test_state_stays_whole_if_memory_runs_out():
    def child(text):
        step, w = amp_mlir.compile(text, "f32"), np.ones(16, np.float32)
        with spare_memory(100):
            assert "no memory" in failure(step, w)
        assert (w == 1).all()
        assert (step(w) == 2).all()
        assert (w == 2).all()

    in_child(child, STEP)


def test_memory_may_run_out_in_a_compilation():
    def child(small):
        constant = f'dense<"0x{"0123" * 25_000_000}"> : tensor<50000000xi8>'
        large = f"func.func @main() attributes {{a = {constant}}} {{ return }}".encode()
        # A copy of the text takes 96 MiB, the stack 64, and each copy of the constant 48.
        for spare, cause in (50, "while reading"), (130, "cannot start"), (190, "ran out of"):
            with spare_memory(spare):
                assert cause in failure(amp_mlir.compile, large, "f32")
        assert amp_mlir.compile(small, "f32")(1, 2).tolist() == [[1, 1]]

    in_child(child, FILL)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_full_disk_or_a_kill_leaves_the_earlier_files(tmp_path, is_killed):
    def child(folder, is_killed):
        import torch

        os.chdir(folder)
        network = torch.nn.Sequential(torch.nn.Linear(32, 32), torch.nn.Linear(32, 32))
        x = torch.randn(4, 32)
        amp_mlir.torch.export(network, x, "model.mlir")
        optimizer = torch.optim.SGD(network.parameters(), 0.1)
        step = amp_mlir.torch.TrainStep(network, torch.sum, optimizer, "f32")
        model, samples = "model.mlir", [x.numpy()]
        writers = {
            "export.mlir": lambda path: amp_mlir.torch.export(network, x, path),
            "export.mlirbc": lambda path: amp_mlir.torch.export(network, x, path),
            "checkpoint": step.save,
            "report": lambda path: amp_mlir.compile(model, "bf16", report=path),
            "page": lambda path: amp_mlir.compare(model, samples, "bf16", html=path),
            "policy": lambda path: amp_mlir.tune(
                model, samples, 1e-9, "bf16", output=path, progress=False
            ),
        }
        for name, write in writers.items():
            Path(name).write_text("earlier")
            # A write past this size fails as on a full disk, or else ends the process there.
            if (process := os.fork()) == 0:
                status = 1
                try:
                    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
                    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
                    message = failure(write, name, kind=(OSError, amp_mlir.Error))
                    status = int("File too large" not in message)
                finally:
                    os._exit(status)
            status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
            assert status == (-signal.SIGXFSZ if is_killed else 0), (name, status)
            assert Path(name).read_text() == "earlier", name
        assert is_killed or sorted(os.listdir()) == sorted([model, *writers])

    in_child(child, str(tmp_path), is_killed, gibibytes=16, seconds=120, threads=1)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_cache_entry_is_whole_or_absent(tmp_path, is_killed, monkeypatch):
    def child(text, is_killed):
        amp_mlir.compile(text, "f32")(1, 1)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        assert amp_mlir.compile(text, "f32", cache=True)(1, 1) == 1

    monkeypatch.setenv("AMP_CODE_CACHE", str(tmp_path))
    in_child(child, FILL, is_killed, status=-signal.SIGXFSZ if is_killed else 0, threads=1)
    assert not list(tmp_path.glob("*.ampcode"))
    assert np.all(amp_mlir.compile(FILL, "f32", cache=True)(2, 2) == 1)
