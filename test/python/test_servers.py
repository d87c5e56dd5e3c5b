"""Threads share a model, a dropped model frees its memory, and Ctrl-C stops long work."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import amp_mlir
from limits_support import TOOLS, capped, failure, in_child, megabytes


def network():
    return torch.nn.Sequential(
        torch.nn.Conv2d(3, 16, 3, padding=1),
        torch.nn.BatchNorm2d(16),
        torch.nn.GELU(),
        torch.nn.MaxPool2d(2),
        torch.nn.Flatten(2),
        torch.nn.TransformerEncoderLayer(64, 4, 96, batch_first=True),
    ).eval()


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("servers") / "model.mlirbc"
    sizes = [{0: torch.export.Dim("batch")}]
    amp_mlir.torch.export(network(), torch.randn(2, 3, 16, 16), path, dynamic_shapes=sizes)
    return path


def test_threads_with_new_shapes_match_serial_calls(exported):
    inputs = [torch.randn(size, 3, 16, 16).numpy() for size in range(12)]
    expected = list(map(amp_mlir.compile(exported, "bf16", cache=True), inputs))
    model = amp_mlir.compile(exported, "bf16", cache=True)
    with ThreadPoolExecutor(8) as pool:
        for result, wanted in zip(pool.map(model, inputs * 4), expected * 4, strict=True):
            assert result.tobytes() == wanted.tobytes()


def test_threads_with_their_own_weights_match_serial_calls():
    torch.compiler.reset()
    call = torch.compile(lambda model, x: model(x), backend="amp", options={"type": "bf16"})
    models = [network()[:5] for _ in range(3)]
    jobs = [(model, torch.randn(size, 3, 16, 16)) for size in (2, 3, 5) for model in models]
    serve = torch.no_grad()(lambda job: call(*job).numpy().tobytes())
    expected = list(map(serve, jobs))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(serve, jobs * 8)) == expected * 8


def test_threads_compile_at_the_same_time():
    def scale(factor):
        text = f"""func.func @main(%x: f32) -> f32 {{
          %0 = arith.constant {factor}.0 : f32
          %1 = arith.mulf %x, %0 : f32
          return %1 : f32 }}"""
        return amp_mlir.compile(text, "f32")(2.0)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scale, range(12))) == list(np.arange(12) * 2)


@pytest.mark.parametrize(("cache", "rounds"), [(False, 10), (True, 200)])
def test_dropped_models_leave_nothing(exported, cache, rounds):
    def child(path, cache, rounds):
        def measure_after(count):
            for _ in range(count):
                amp_mlir.compile(path, "bf16", cache=cache)(np.ones((8, 3, 16, 16), np.float32))
            lines = Path("/proc/self/maps").read_text().splitlines()
            spans = [line.split()[0].split("-") for line in lines if "x" in line.split()[1]]
            return megabytes("VmRSS"), sum(int(end, 16) - int(begin, 16) for begin, end in spans)

        (memory, code), (later_memory, later_code) = measure_after(4), measure_after(rounds)
        assert later_code == code
        assert later_memory - memory < 2, (memory, later_memory)

    in_child(child, str(exported), cache, rounds)


def counting(loop):
    """A step that adds 1 to its state after `loop`, whose length is `%n`."""
    return f"""!t = tensor<4xf32>
    func.func @main(%n: index, %w: !t {{amp.state = 0}}) -> (!t, f32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1.0 : f32
      %ones = arith.constant dense<1.0> : !t
      %next = arith.addf %w, %ones : !t
      {loop}
      return %next, %result : !t, f32 }}"""


WHILE = """%count, %result = scf.while (%i = %c0, %x = %one) : (index, f32) -> (index, f32) {
    %more = arith.cmpi ult, %i, %n : index
    scf.condition(%more) %i, %x : index, f32
  } do { ^bb0(%i: index, %x: f32):
    %j = arith.addi %i, %c1 : index
    %y = math.cos %x : f32
    scf.yield %j, %y : index, f32 }"""

FOR = """%result = scf.for %i = %c0 to %n step %c1 iter_args(%x = %one) -> f32 {
    %y = math.cos %x : f32
    scf.yield %y : f32 }"""


def in_task(loop):
    return f"""%all = tensor.generate {{ ^bb0(%k: index): {loop}
        tensor.yield %result : f32 }} : !t
      %result = tensor.extract %all[%c0] : !t"""


LOOPS = {
    "while": WHILE,
    "for": FOR,
    "while in a task": in_task(WHILE),
    "for in a task": in_task(FOR),
    "parallel": """%result = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%one) -> f32 {
        scf.reduce(%one : f32) { ^bb0(%a: f32, %b: f32):
          %sum = arith.addf %a, %b : f32
          scf.reduce.return %sum : f32 } }""",
    "forall": """%all = scf.forall (%i) in (%n) shared_outs(%x = %ones) -> !t {
        %old = tensor.extract %x[%c0] : !t
        %y = math.cos %old : f32
        %new = tensor.insert %y into %x[%c0] : !t
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %new into %x[0] [4] [1] : !t into !t } }
      %result = tensor.extract %all[%c0] : !t""",
    "one long op": """%most = arith.constant 1000000 : index
      %size = arith.minui %n, %most : index
      %x = tensor.splat %one[%size] : tensor<?xf32>
      %sums = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
          affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>]}
          ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) { ^bb0(%a: f32, %b: f32):
        %sum = arith.addf %a, %b : f32
        %y = math.cos %sum : f32
        linalg.yield %y : f32 } -> tensor<?xf32>
      %result = tensor.extract %sums[%c0] : tensor<?xf32>""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_ctrl_c_stops_an_endless_call(loop):
    def child(text):
        step, w = amp_mlir.compile(text, "f32"), np.zeros(4, np.float32)
        expected = step(3, w)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        failure(step, 2**62, w, kind=KeyboardInterrupt)
        assert (w == 1).all()
        assert step(3, w) == expected
        assert (w == 2).all()

    in_child(child, counting(LOOPS[loop]), seconds=20)


def test_a_signal_handler_that_does_not_raise_lets_the_call_go_on():
    def child(text):
        step, seen = amp_mlir.compile(text, "f32"), []

        def handle(*_):
            seen.append(step(0, np.zeros(4, np.float32)))
            if len(seen) == 3:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise TimeoutError

        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        failure(step, 2**62, np.zeros(4, np.float32), kind=TimeoutError)
        assert seen == [1, 1, 1]

    in_child(child, counting(WHILE), seconds=20)


def slow_to_compile():
    """Takes long, as no two of its loops can share their code.

    Each sum has a buffer of its own: upstream's analysis of a chain of writes to one buffer
    cannot be interrupted.
    """
    lines = ["func.func @main(%x0: tensor<3xf32>) -> tensor<3xf32> {"]
    lines += ["%e = tensor.empty() : tensor<3xf32>"]
    for i in range(6000):
        wide = f"tensor<{i + 2}x3xf32>"
        lines += [
            f"%e{i} = tensor.empty() : {wide}",
            f"%b{i} = linalg.broadcast ins(%x{i} : tensor<3xf32>) outs(%e{i} : {wide})",
            f"dimensions = [0] %t{i} = math.tanh %b{i} : {wide}",
            f"%c{i} = arith.constant {i}.0 : f32",
            f"%z{i} = linalg.fill ins(%c{i} : f32) outs(%e : tensor<3xf32>) -> tensor<3xf32>",
            f"%x{i + 1} = linalg.reduce {{arith.addf}} ins(%t{i} : {wide})",
            f"outs(%z{i} : tensor<3xf32>) dimensions = [0]",
        ]
    return "\n".join([*lines, "return %x6000 : tensor<3xf32> }"])


def test_ctrl_c_stops_a_compilation(tmp_path, monkeypatch):
    def child(slow, quick):
        for delay in 0.1, 1:
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            failure(amp_mlir.compile, slow, "f32", cache=True, kind=KeyboardInterrupt)
        assert amp_mlir.compile(quick, "f32")(0, np.zeros(4, np.float32)) == 1

    monkeypatch.setenv("AMP_CODE_CACHE", str(tmp_path))
    in_child(child, slow_to_compile(), counting(WHILE), seconds=20)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tool", ["amp-opt", "amp-run", "amp-compile"])
def test_ctrl_c_stops_a_tool(tmp_path, tool):
    source, output = tmp_path / "model.mlir", tmp_path / "output.so"
    os.mkfifo(source)
    output.write_text("earlier")
    options = {
        "amp-opt": ["--mlir-disable-threading", "--amp-to-llvm", "-o", output],
        "amp-run": ["--type=f32", f"--output={output}"],
        "amp-compile": ["--type=f32", "-o", output],
    }
    with subprocess.Popen(**capped([TOOLS / tool, source, *options[tool]], seconds=20)) as process:
        # Once the tool has read the pipe, it has its signal handlers.
        source.write_text(slow_to_compile())
        process.send_signal(signal.SIGINT)
        assert process.wait(600) == -signal.SIGINT
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_an_ignored_hangup_loses_nothing(tmp_path):
    source, output = tmp_path / "model.mlir", tmp_path / "output.mlir"
    os.mkfifo(source)
    with subprocess.Popen(["nohup", TOOLS / "amp-opt", source, "-o", output]) as process:
        # The tool creates its output before it opens its input.
        with source.open("w") as pipe:
            process.send_signal(signal.SIGHUP)
            pipe.write(counting(FOR))
        assert process.wait(600) == 0
    assert "scf.for" in output.read_text()
