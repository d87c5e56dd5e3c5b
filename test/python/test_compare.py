"""amp_mlir.compare against NumPy and PyTorch, and the callbacks that it shares with tune."""

import json
import logging
import os
import signal
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

import amp_mlir

WIDTH = 16
MATRIX = f"tensor<{WIDTH}x{WIDTH}xf32>"
EXAMPLES = Path(__file__).parents[2] / "examples"


def chain(weights, last="", names=None, rows=WIDTH):
    """x @ w0 @ w1 ..., and then the elementwise op `last`."""
    lines = ["%zeros = arith.constant dense<0.0> : !t"]
    for index, weight in enumerate(weights):
        name = names[index] if names else f"layer{index}"
        lines += [
            f'%w{index} = arith.constant dense<"0x{weight.tobytes().hex()}"> : {MATRIX}',
            f"%v{index + 1} = linalg.matmul ins(%v{index}, %w{index} : !t, {MATRIX}) "
            f'outs(%zeros : !t) -> !t loc("{name}")',
        ]
    result = f"%v{len(weights)}"
    if last:
        lines.append(f'%y = {last} {result} : !t loc("last")')
    lines.append(f"return {'%y' if last else result} : !t")
    head = f"!t = tensor<{rows}x{WIDTH}xf32>", "func.func @main(%v0: !t) -> !t {"
    return "\n".join([*head, *lines, "}"])


def rotations(count):
    rng = np.random.default_rng(0)
    return [np.float32(np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0]) for _ in range(count)]


def draw(count):
    return np.float32(np.random.default_rng(1).normal(size=(count, WIDTH, WIDTH)))


def half(array):
    return array.astype(np.float16).astype(np.float32)


def evaluate(x, weights, narrow=()):
    for index, weight in enumerate(weights):
        x = half(half(x) @ half(weight)) if index in narrow else x @ weight
    return x


def distance(actual, expected):
    return np.linalg.norm(np.float64(actual) - expected) / np.linalg.norm(np.float64(expected))


def plant(weights, index):
    """Leaves one layer's weights few bits in f16, by making them subnormal there."""
    weights[index - 1] *= 2**5
    weights[index] *= 2**-17
    weights[index - 2] *= 2**5
    weights[index + 1] *= 2**7


def by_location(comparison):
    return {op.location: op for op in comparison.ops}


def test_figures_match_numpy():
    weights, x = rotations(5), draw(3)
    plant(weights, 2)
    found = amp_mlir.compare(chain(weights), x, "f16")
    exact = evaluate(x, weights)
    model = amp_mlir.compile(chain(weights), "f16")
    real = np.stack([model(each) for each in x])
    (result,) = found.results
    assert result.relative_error == pytest.approx(distance(real, exact), rel=1e-3)
    assert result.max_absolute_error == pytest.approx(abs(real - exact).max(), rel=1e-3)
    assert (found.samples, found.share_samples, found.first_overflow) == (3, [0, 1, 2], None)

    ops = [by_location(found)[f"layer{index}"] for index in range(5)]
    alone = np.array([distance(evaluate(x, weights, {index}), exact) for index in range(5)])
    for index, op in enumerate(ops):
        before, after = evaluate(x, weights[:index]), evaluate(x, weights[: index + 1])
        assert (op.min, op.max) == pytest.approx((after.min(), after.max()), rel=1e-4)
        assert op.elements == after.size
        assert op.is_narrow
        assert op.is_share_measured
        # The last layer returns f32, so its result is not rounded.
        if index < 4:
            added = distance(evaluate(before, [weights[index]], {0}), after)
            assert op.added_error == pytest.approx(added, rel=0.02)
            assert op.error_at_results == pytest.approx(alone[index], rel=0.02)
            assert op.share == pytest.approx(alone[index] ** 2 / (alone**2).sum(), rel=0.05)
    assert ops[2].share > 0.9
    assert ops[2].operand_underflows == 3 * (half(weights[2]) == 0).sum()
    assert sum(op.share for op in found.ops) == pytest.approx(1)
    assert str(found).splitlines()[4].endswith("layer2")


def test_groups_lead_to_a_planted_op():
    weights = rotations(40)
    plant(weights, 17)
    # A call with so many rows leaves no budget for each op.
    x = draw(12000).reshape(-1, WIDTH)
    found = amp_mlir.compare(chain(weights, rows=len(x)), [x], "f16", top=0)
    worst = max(found.ops, key=lambda op: op.share)
    assert worst.location == "layer17"
    assert worst.is_share_measured
    exact = evaluate(x, weights)
    alone = distance(evaluate(x, weights, {17}), exact)
    assert worst.error_at_results == pytest.approx(alone, rel=0.02)

    divided = [op for op in found.ops if not op.is_share_measured]
    assert divided
    assert "~" in str(found)
    for op in divided:
        assert op.error_at_results == pytest.approx(op.added_error, rel=0.3)
    assert sum(op.share for op in found.ops) == pytest.approx(1)


@pytest.mark.parametrize("last", ["", "math.atan"])
def test_first_overflow(last):
    weights, x = [np.float32(abs(each)) for each in rotations(4)], abs(draw(20))
    x[13] *= 4000
    found = amp_mlir.compare(chain(weights, last), x, "f16")
    peaks = [evaluate(x, weights[: index + 1]) for index in range(4)]
    index = next(index for index, peak in enumerate(peaks) if peak.max() > 65520)
    first = found.first_overflow
    assert (first.location, first.sample, first.where) == (f"layer{index}", 13, "result")
    assert first.magnitude == pytest.approx(peaks[index].max(), rel=1e-5)
    assert (first.limit, first.is_hidden) == (65504, bool(last))
    assert 0 < found.ops[first.index].result_overflows == (peaks[index] >= 65520).sum()
    assert ("the results hide it" in str(found)) == bool(last)
    assert f"at layer{index}, in sample 13" in str(found)
    assert 13 in found.share_samples
    assert sum(op.share for op in found.ops) == pytest.approx(1)
    if not last:
        assert found.results[0].relative_error == found.ops[first.index].error_at_results == np.inf
        assert 0 < by_location(found)["layer0"].error_at_results < 1e-3
        assert by_location(found)["layer0"].share < 1e-5 < found.ops[first.index].share


def test_overflowing_operand_and_non_finite_f32():
    x = draw(1)
    x[0, 0, 0] = -1e6
    first = amp_mlir.compare(chain(rotations(2)), x, "f16").first_overflow
    assert (first.location, first.where, first.magnitude) == ("layer0", "operand", 1e6)

    found = amp_mlir.compare(chain(rotations(2), "math.log"), draw(1), "bf16")
    assert found.ops[found.first_non_finite_in_f32].non_finite_in_f32 > 0
    assert "the f32 run is itself not finite, first in the result of" in str(found)
    assert all(0 <= op.share <= 1 for op in found.ops)


def test_names_stay_text():
    found = amp_mlir.compare(
        chain(rotations(1), names=[r"é\1B[2J\0A\FF\22\E2\80\AE"]), draw(1), "f16"
    )
    assert found.ops[0].location == 'é\x1b[2J\n\ufffd"\u202e'
    assert 'é\\x1b[2J\\x0a\ufffd"\\xe2\\x80\\xae' in str(found)


def test_kinds_of_samples():
    class Stream(torch.utils.data.IterableDataset):
        def __len__(self):
            return len(x)

        def __iter__(self):
            return iter(torch.from_numpy(x))

    def reusing():
        buffer = np.empty_like(x[0])
        for each in x:
            buffer[...] = each
            yield (buffer,)

    source, x = chain(rotations(2)), draw(3)
    dataset = torch.utils.data.TensorDataset(torch.from_numpy(x))
    loader = torch.utils.data.DataLoader(dataset, batch_size=None)
    expected = amp_mlir.compare(source, x, "bf16").results
    for samples in (x.tolist(), reusing(), dataset, loader, Stream()):
        assert amp_mlir.compare(source, samples, "bf16").results == expected


def test_samples_are_not_kept():
    alive = weakref.WeakValueDictionary()

    def stream():
        for index in range(20):
            assert len(alive) <= 2
            alive[index] = sample = draw(1)[0].copy()
            yield sample

    assert amp_mlir.compare(chain(rotations(1)), stream(), "bf16").samples == 20


def test_state_is_not_written():
    path = EXAMPLES / "regression_step.mlir"
    model = amp_mlir.compile(path, "bf16")
    rng, initial = np.random.default_rng(0), model.initial_values()
    shapes = [shape for _, shape, *_ in model._native.parameters()]
    sample = tuple(initial.get(i, np.float32(rng.normal(size=s))) for i, s in enumerate(shapes))
    before = [np.copy(each) for each in sample]
    found = amp_mlir.compare(path, [sample], "bf16")
    assert 0 < max(result.relative_error for result in found.results) < 0.1
    assert any(op.share > 0 for op in found.ops)
    np.testing.assert_equal(list(sample), before)


def test_module_arguments():
    class Scaled(torch.nn.Module):
        def forward(self, pair, scale):
            return pair["x"] @ pair["y"] * scale

    x = draw(4)
    samples = [({"x": x[0], "y": x[1]}, 2.0), ({"x": x[2], "y": x[3]}, 2.0)]
    found = amp_mlir.compare(Scaled(), samples, "f16")
    assert found.ops[-1].max == pytest.approx((x[::2] @ x[1::2] * 2).max(), rel=1e-5)
    with pytest.raises(ValueError, match="sample 2: it differs from the first"):
        amp_mlir.compare(Scaled(), [*samples, (samples[0][0], 3.0)], "f16")


@pytest.mark.parametrize(
    ("samples", "options", "kind", "message"),
    [
        ([], {}, ValueError, "there are no samples"),
        ("x.npy", {}, TypeError, "samples must be a sequence or an iterable, not str"),
        (3, {}, TypeError, "not int"),
        ([draw(1)[0], draw(1)], {}, ValueError, "sample 1: argument 0 must have the shape"),
        ([tuple(draw(2))], {}, TypeError, "sample 0: the function takes 1 argument"),
        (np.int64(draw(1)), {}, TypeError, "sample 0: argument 0 must be float32"),
        (draw(1), {"progress": "yes"}, TypeError, "progress must be"),
        (draw(1), {"top": -1}, ValueError, "top must be"),
        (draw(1), {"html": "missing/x.html"}, amp_mlir.Error, "cannot write the page"),
    ],
)
def test_bad_arguments(samples, options, kind, message):
    with pytest.raises(kind, match=message):
        amp_mlir.compare(chain(rotations(1)), samples, "bf16", **options)


class Stop(Exception):
    pass


@pytest.mark.parametrize("stage", ["comparing results", "observing ops", "measuring shares"])
def test_exceptions_stop_it_and_leave_no_file(stage, tmp_path):
    def progress(now, done, total):
        assert done <= total
        if now == stage:
            raise Stop

    with pytest.raises(Stop):
        amp_mlir.compare(
            chain(rotations(2)), draw(2), "f16", progress=progress, html=tmp_path / "x"
        )
    assert not list(tmp_path.iterdir())


def test_exceptions_of_samples_and_metric():
    def broken():
        yield draw(1)[0]
        raise Stop

    class Flaky(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            if self.reads > 4:
                raise Stop
            return super().__getitem__(index)

    def metric(result, reference):
        raise Stop

    source = chain(rotations(2))
    for samples in (broken(), Flaky(draw(2))):
        with pytest.raises(Stop):
            amp_mlir.compare(source, samples, "f16")
    with pytest.raises(Stop):
        amp_mlir.tune(source, draw(2), 0.1, "f16", metric=metric, progress=False)
    with pytest.raises(TypeError, match="metric must return one number"):
        amp_mlir.tune(source, draw(2), 0.1, "f16", metric=np.subtract, progress=False)


def test_interrupt_from_a_thread():
    class Endless:
        sample = draw(1)[0]

        def __len__(self):
            return 10**9

        def __getitem__(self, index):
            if index == 5:
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            return self.sample

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            amp_mlir.compare(chain(rotations(1)), Endless(), "f16")
    finally:
        signal.signal(signal.SIGINT, previous)


def test_metric_gets_results_and_index(tmp_path, capsys):
    weights, x, seen = rotations(4), draw(4), {}

    def metric(result, reference, index):
        seen[index] = reference
        return distance(result, reference)

    path = tmp_path / "tuned.yaml"
    tuning = amp_mlir.tune(chain(weights), x, 0.5, "f16", metric=metric, output=path)
    np.testing.assert_allclose([seen[i] for i in range(4)], evaluate(x, weights), atol=1e-5)
    assert tuning.is_within_budget
    assert 0 < tuning.error < 0.01
    assert path.read_text() == tuning.policy == json.loads(tuning.json)["policy"]
    assert "amp_mlir: compiling\n" in capsys.readouterr().err


def test_without_a_narrow_type(caplog):
    with caplog.at_level(logging.WARNING):
        found = amp_mlir.compare(chain(rotations(2)), draw(1), "f32")
    assert found.results[0].relative_error == 0
    assert not caplog.records
    assert len(found.ops) == 2
    assert "none computes in a narrow type" in str(found)


def test_results_are_compared_when_ops_cannot_be():
    probe = '%n = arith.constant 0 : i64\n%answer = amp.probe %n "start"\nreturn'
    found = amp_mlir.compare(chain(rotations(2)).replace("return", probe), draw(1), "f16")
    assert "ops get switches only once" in found.why_no_ops
    assert "ops: not analysed" in str(found)
    assert found.ops == []
    assert 0 < found.results[0].relative_error < 1e-3
