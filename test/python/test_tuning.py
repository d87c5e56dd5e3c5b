"""What tuning chooses, and whether its policies select that. NumPy judges the results."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import amp_mlir.torch

N = 16
T = f"tensor<{N}x{N}xf32>"


def matmul(result, left, right, location=""):
    return f"%{result} = linalg.matmul ins(%{left}, %{right} : {T}, {T}) outs(%zero : {T}) -> {T} {location}"  # noqa: E501


def function(name, arguments, lines, results, location=""):
    types = ", ".join([T] * len(results))
    return "\n".join(
        [
            f"func.func {name}({', '.join(f'%{each}: {T}' for each in arguments)}) -> ({types}) {{",
            f"%zero = arith.constant dense<0.0> : {T}",
            *lines,
            f"return {', '.join(f'%{each}' for each in results)} : {types}",
            f"}} {location}\n",
        ]
    )


def two_products(first="", second="", location=""):
    lines = [matmul("x", "a", "a", first), matmul("y", "b", "b", second)]
    return function("@main", "ab", lines, "xy", location)


def make_samples(count=4):
    """Only the second argument suffers from rounding."""
    random = np.random.default_rng(0)
    return [
        (random.integers(-4, 5, (N, N)).astype("f"), random.normal(size=(N, N)).astype("f"))
        for _ in range(count)
    ]


def tune(source, samples, budget, type="bf16", **options):
    return amp_mlir.tune(source, samples, budget, type, progress=False, **options)


@pytest.fixture
def build(tmp_path):
    """Compiles with a policy's text, and also returns whether each product is narrow."""

    def build(source, policy, type="bf16"):
        file, report = tmp_path / "built.yaml", tmp_path / "built.json"
        file.write_text(policy)
        model = amp_mlir.compile(source, type, policy=file, report=report)
        ops = json.loads(report.read_text())["ops"]
        return model, [op["narrow"] for op in ops if "flops" in op]

    return build


def measure(model, reference, samples):
    results = np.stack([model(*sample) for sample in samples])
    with torch.no_grad():
        expected = np.stack([reference(*sample) for sample in samples])
    return np.linalg.norm(results - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('"layer.0"', '"layer"'),
        ('"axb"', '"a*b"'),
        ('"a"', '"a$"'),
        ('"a"', '"a\\\\"'),
        ('"a"', '"- [x]: {y}, #\\22\'\\0A\\09 tête"'),
        ('"a"', '"null"'),
        ('"a"', '"b\\FF\\00"'),
        ('"one/net.py":3:4', '"one/net.py":13:4'),
        ('"one/net.py":3:4', '"one/other.py":3:4'),
        ('"one/net.py":3:4', '"two/net.py":3:4'),
        ('callsite("f" at "stack")', 'callsite("g" at "stack")'),
    ],
)
def test_an_override_selects_only_its_op(build, first, second):
    source = two_products(f"loc({first})", f"loc({second})")
    tuning = tune(source, make_samples(), 1e-4)
    assert tuning.is_within_budget
    assert build(source, tuning.policy)[1] == [True, False]


def test_a_name_that_the_function_shares_does_not_select_it(build):
    source = two_products('loc("a")', 'loc("net")', 'loc("net")')
    assert build(source, tune(source, make_samples(), 1e-4).policy)[1] == [True, False]


@pytest.mark.parametrize("location", ['loc("same")', "loc(unknown)"])
def test_ops_of_one_place_and_name_go_together(build, location):
    source = two_products(location, location)
    tuning = tune(source, make_samples(), 1e-4)
    assert tuning.is_only_f32
    assert build(source, tuning.policy)[1] == [False, False]


@pytest.mark.parametrize("location", ['loc("same")', "loc(unknown)"])
def test_names_separate_the_ops_of_one_place(build, location):
    heads = f"tensor<1x1x{N}x{N}xf32>"
    lines = [
        f"%x = dnn.matmul ins(%a, %a : {T}, {T}) outs(%zero : {T}) -> {T} {location}",
        f"%q = tensor.expand_shape %b [[0, 1, 2], [3]] output_shape [1, 1, {N}, {N}]",
        f"    : {T} into {heads} {location}",
        f"%empty = tensor.empty() : {heads}",
        f"%s = dnn.attention ins(%q, %q, %q : {heads}, {heads}, {heads}) outs(%empty : {heads})",
        f"    {{scale = 0.1 : f32}} -> {heads} {location}",
        f"%y = tensor.collapse_shape %s [[0, 1, 2], [3]] : {heads} into {T} {location}",
    ]
    source = function("@main", "ab", lines, "xy")
    assert build(source, tune(source, make_samples(), 1e-4).policy)[1] == [True, False]


def test_the_copies_of_a_callee_go_together(build):
    callee = function("private @square", "a", [matmul("x", "a", "a")], "x")
    calls = [f"%{to} = call @square(%{of}) : ({T}) -> {T}" for to, of in ("xa", "yb")]
    source = callee + function("@main", "ab", [*calls, matmul("z", "a", "x")], "yz")
    samples = [(np.sign(a), b) for a, b in make_samples()]
    assert build(source, tune(source, samples, 1e-4).policy)[1] == [False, False, True]


def test_a_policy_survives_a_move(build, tmp_path):
    (path := tmp_path / "model.mlir").write_text(two_products())
    policy = tune(path, make_samples(), 1e-4).policy
    assert build(path.rename(tmp_path / "moved.mlir"), policy)[1] == [True, False]


def test_the_pass_suite_takes_the_policy(tmp_path):
    policy = tmp_path / "tuned.yaml"
    tune(two_products(), make_samples(), 1e-4, output=policy)
    command = ["amp-opt", f"--amp-mixed-precision=type=bf16 policy='{policy}'"]
    ir = subprocess.check_output(command, input=two_products(), text=True)
    products = [line for line in ir.splitlines() if "linalg.matmul" in line]
    assert ["xbf16>" in line for line in products] == [True, False]


def test_the_starting_policy_stays(build, tmp_path):
    lines = [matmul(*each, f'loc("{each[0]}")') for each in ("xaa", "ybb", "zax")]
    source = function("@main", "ab", lines, "yz")
    start = tmp_path / "start.yaml"
    start.write_text(
        '{overrides: [{location: "z*", class: deny}, {location: y, class: allow}],\n'
        " f16: , bf16: {rules: {residual: off}}, version: 1}",
        encoding="utf-16",
    )
    tuning = tune(source, make_samples(), 1e-4, policy=start)
    assert list(tuning.denied) == ["y"]
    assert "residual: off" in tuning.policy
    assert build(source, tuning.policy)[1] == [True, False, False]


@pytest.mark.parametrize("type", ["bf16", "f32"])
def test_block_formats_count_as_error(build, tmp_path, type):
    source, samples = two_products('loc("x")', 'loc("y")'), make_samples()
    (start := tmp_path / "start.yaml").write_text(
        "version: 1\nformats: {activations: mxfp8_e4m3}\n"
        "overrides: [{location: y, formats: {activations: mxfp4}}]"
    )
    tuning = tune(source, samples, 1e-2, type, policy=start)
    assert tuning.initial_error > 0.05
    assert list(tuning.denied) == ["y"]
    assert "mxfp8_e4m3" in tuning.policy
    a, b = samples[0]
    np.testing.assert_allclose(build(source, tuning.policy, type)[0](a, b)[1], b @ b, atol=1e-5)


def test_the_extremes_are_told(build):
    source, samples = two_products(), [(b, b.T.copy()) for _, b in make_samples()]
    loose = tune(source, samples, 0.1)
    assert loose.is_unchanged
    assert "already meets" in str(loose)
    assert build(source, loose.policy)[1] == [True, True]

    tight = tune(source, samples, 0)
    assert tight.is_only_f32
    assert tight.is_within_budget
    assert "Only f32 meets" in str(tight)
    assert build(source, tight.policy)[1] == [False, False]

    hopeless = tune(source, samples, 0.5, metric=lambda results, references: 1)
    assert not hopeless.is_within_budget
    assert "Not even f32" in str(hopeless)


def test_results_that_are_not_finite_in_f32_are_told():
    samples = make_samples()
    samples[1][1][0, 0] = np.nan
    tuning = tune(two_products(), samples, 1e-4)
    assert tuning.non_finite_samples == 1
    assert "themselves not finite" in str(tuning)
    assert len(tuning.denied) == 1


def test_a_result_that_should_be_zero_is_no_overflow():
    lines = [
        matmul("x", "a", "b", 'loc("product")'),
        f"%y = linalg.sub ins(%x, %c : {T}, {T}) outs(%zero : {T}) -> {T}",
    ]
    # The product is exact in f32, and not in bf16.
    a = np.full((N, N), 257, "f")
    tuning = tune(function("@main", "abc", lines, "y"), [(a, np.eye(N, dtype="f"), a + 0)], 0.1)
    assert tuning.is_within_budget
    assert not tuning.overflowing
    assert (tuning.initial_error, tuning.error) == (1, 0)


def test_auto_keeps_what_fits_on_any_cpu():
    # Without a narrow type, these layers are large enough to get weights in bf16.
    model = nn.Sequential(*(nn.Linear(128, 128, bias=False) for _ in range(4))).eval()
    samples = [torch.randn(8, 128)]
    comparison = amp_mlir.compare(model, samples)
    assert ("f32*" in str(comparison)) == (comparison.type == "f32")
    tuning = tune(model, samples, 0.8 * comparison.results[0].relative_error, "auto")
    assert tuning.is_within_budget
    assert 0 < len(tuning.denied) < 4
    assert tuning.error > 0


def test_a_step_is_judged_at_the_loss_scale_that_fits():
    step = Path(__file__).parents[2] / "examples/regression_step.mlir"
    command = "amp-run", step, "--type=f16", "--tune", "--max-error=0.01"
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "already meets" in done.stderr
    assert "deny" not in done.stdout


def test_notes_do_not_run_into_the_progress_line():
    source = """func.func @main(%a: tensor<?x4xf32>, %b: tensor<4x4xf32>) -> tensor<?x4xf32> {
      %x = linalg.matmul ins(%a, %b : tensor<?x4xf32>, tensor<4x4xf32>)
          outs(%a : tensor<?x4xf32>) -> tensor<?x4xf32>
      return %x : tensor<?x4xf32>
    }"""
    screen, terminal = pty.openpty()
    command = "amp-run", "--type=f16", "--tune", "--max-error=1", "--samples=1"
    subprocess.run(command, input=source.encode(), stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as stream:
        lines = stream.read(1 << 16).decode().split("\r\n")
    assert any("amp-run: compiling 2/2\r" in line for line in lines)
    remaining = [line.split("\r")[-1] for line in lines[:-1]]
    assert any("is a random 8x4xf32" in line for line in remaining)
    assert not any("compiling" in line or "checking" in line for line in remaining)


def test_one_sample_leaves_nothing_to_hold_out():
    tuning = tune(two_products(), make_samples(1), 1e-4)
    assert (tuning.search_samples, tuning.held_out_samples, tuning.held_out_error) == (1, 0, None)
    assert "Nothing was held out" in str(tuning)


def test_held_out_samples_come_after_the_search():
    seen = []

    def metric(results, references, index):
        seen.append(index)
        return np.abs(results[1] - references[1]).max()

    tuning = tune(two_products(), make_samples(8), 1e-4, metric=metric)
    assert (tuning.search_samples, tuning.held_out_samples) == (6, 2)
    assert set(seen[seen.index(3) :]) == {3, 7}


@pytest.mark.parametrize(("culprit", "unused"), [(1, 2), (3, 1), (7, 0)])
def test_an_overflow_on_one_sample_is_found(build, culprit, unused):
    source, samples = two_products(), make_samples(8)
    samples[culprit][0][0, 0] = 1e5
    tuning = tune(source, samples, 0.01, "f16")
    assert (tuning.search_samples, tuning.held_out_samples) == (8 - unused, unused)
    assert len(tuning.overflowing) == 1
    assert build(source, tuning.policy, "f16")[1] == [False, True]


def test_a_hidden_overflow_is_denied(build):
    lines = [matmul("x", "a", "a"), f"%t = math.tanh %x : {T}", matmul("y", "b", "b")]
    source = function("@main", "ab", lines, "ty")
    samples = [((np.abs(a) + 1) * 1e5, b) for a, b in make_samples()]
    tuning = tune(source, samples, 0.01, "f16")
    assert tuning.initial_error < 0.01
    assert build(source, tuning.policy, "f16")[1] == [False, True]


@pytest.fixture
def perceptron():
    layers = [each for _ in range(12) for each in (nn.Linear(32, 32), nn.Tanh())]
    for layer in layers[::2]:
        nn.init.orthogonal_(layer.weight, gain=1.3)
    return nn.Sequential(*layers, nn.Linear(32, 10)).eval()


def test_a_budget_that_bites_holds_in_torch_compile(perceptron, tmp_path):
    samples = [(torch.randn(64, 32),) for _ in range(8)]
    budget = tune(perceptron, samples, 1).initial_error * 0.6
    tuning = tune(perceptron, samples, budget, output=tmp_path / "tuned.yaml")
    assert 0 < tuning.narrow_flops < tuning.total_flops
    options = {"type": "bf16", "policy": tmp_path / "tuned.yaml"}
    with torch.no_grad():
        compiled = torch.compile(perceptron, backend="amp", options=options)
        assert budget * 0.7 < measure(compiled, perceptron, samples) <= budget
    if not tuning.is_time_measured:
        assert tune(perceptron, samples, budget).policy == tuning.policy


def test_a_step_function_decides_how_far_to_go(perceptron, build, export):
    samples = [(torch.randn(512, 32),) for _ in range(4)]

    def mismatch(results, references):
        return np.mean(results.argmax(1) != references.argmax(1))

    path = export(perceptron, *samples[0])
    budget = tune(path, samples, 1, metric=mismatch).initial_error * 0.7
    tuning = tune(path, samples, budget, metric=mismatch)
    assert 0 < tuning.narrow_flops < tuning.total_flops
    model, _ = build(path, tuning.policy)
    rates = [mismatch(model(x), perceptron(x).detach().numpy()) for (x,) in samples]
    assert np.mean(rates) <= budget


def test_a_denied_convolution_keeps_its_norm_folded(export, tmp_path):
    layers = [each for _ in range(4) for each in (nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.ReLU())]
    samples = [(torch.randn(2, 8, 16, 16),) for _ in range(4)]
    path = export(nn.Sequential(*layers).eval(), *samples[0])
    policy, report = tmp_path / "tuned.yaml", tmp_path / "report.json"
    tuning = tune(path, samples, tune(path, samples, 1).initial_error * 0.8, output=policy)
    assert 0 < tuning.narrow_flops < tuning.total_flops
    amp_mlir.compile(path, "bf16", policy=policy, report=report)
    assert [fold["folded"] for fold in json.loads(report.read_text())["folds"]] == [True] * 4
