"""Functions with `amp.state`: updates in place, skipped and redone steps, and bad arguments."""

from pathlib import Path

import numpy as np
import pytest
import torch

import amp_mlir
from amp_mlir._tensors import TensorFunction

REGRESSION = (Path(__file__).parents[2] / "examples" / "regression_step.mlir").read_text()
COMMITTED, SKIPPED, REDO, FORWARD_OVERFLOW = range(4)


def compile_regression(*replacements, type="f16", **options):
    text = REGRESSION
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return amp_mlir.compile(text, type=type, **options)


def make_arguments(scale):
    generator = torch.Generator().manual_seed(0)
    tensors = [torch.randn(shape, generator=generator) for shape in [(16, 4), (64, 16), (16, 4)]]
    return [*tensors, torch.tensor(float(scale)), torch.zeros(4, dtype=torch.int64)]


def take_reference_step(w, x, truth):
    w = w.clone().requires_grad_()
    loss = torch.nn.functional.mse_loss(x @ w, x @ truth)
    loss.backward()
    return (w - 0.5 * w.grad).detach(), loss.detach()


@pytest.fixture(scope="module")
def step():
    return TensorFunction(compile_regression())


@pytest.mark.parametrize(("type", "tolerance"), [("f32", 1e-5), ("f16", 5e-3)])
def test_a_step_updates_its_state_in_place(type, tolerance):
    arguments = make_arguments(1024)
    w, x = arguments[:2]
    expected, expected_loss = take_reference_step(*arguments[:3])
    address, versions = w.data_ptr(), (w._version, x._version)
    loss, status = TensorFunction(compile_regression(type=type))(arguments)
    assert status == COMMITTED
    torch.testing.assert_close(w, expected, atol=tolerance, rtol=0)
    torch.testing.assert_close(loss, expected_loss, atol=0, rtol=tolerance)
    assert (w.data_ptr(), w._version, x._version) == (address, versions[0] + 1, versions[1])


def test_a_skipped_step_changes_only_the_scaler():
    arguments = make_arguments(2**30)
    before = arguments[0].clone()
    assert TensorFunction(compile_regression(('"redo"', '"skip"')))(arguments)[-1] == SKIPPED
    assert torch.equal(arguments[0], before)
    assert arguments[3] == 2**29


def test_a_redone_step_equals_a_first_try_at_the_lower_scale(step):
    redone = make_arguments(2**30)
    results = step(redone)
    assert results[-1] == COMMITTED
    assert redone[3] < 2**30
    direct = make_arguments(redone[3])
    assert step(direct, redo=False) == results
    assert torch.equal(direct[0], redone[0])

    refused = make_arguments(2 * redone[3])
    assert step(refused, redo=False)[-1] == REDO
    assert torch.equal(refused[0], make_arguments(1)[0])


def test_a_forward_overflow_is_not_redone(step):
    arguments = make_arguments(1024)
    arguments[1][0, 0] = torch.inf
    assert step(arguments)[-1] == FORWARD_OVERFLOW
    assert torch.equal(arguments[0], make_arguments(1)[0])
    assert arguments[3] == 1024


def test_overflow_at_the_floor_names_the_tensor_and_changes_nothing():
    model = compile_regression(("interval = 10 : i64", "floor = 16777216.0 : f64"))
    arguments = make_arguments(2**24)
    with pytest.raises(amp_mlir.Error, match=r"gradient of 'w' is not finite.*floor"):
        TensorFunction(model)(arguments)
    assert all(map(torch.equal, arguments, make_arguments(2**24)))


def test_all_reduce_replaces_the_gradients_or_fails_the_step():
    model = compile_regression(('names = ["w"]', 'names = ["w"], all_reduce'), type="f32")
    start = make_arguments(8)
    expected = (start[0] + take_reference_step(*start[:3])[0]) / 2
    lent = []

    def average_with_an_idle_rank(tensors):
        assert [tensor.shape for tensor in tensors] == [(64,), (1,)]
        lent.extend(tensors)
        for tensor in tensors:
            tensor /= 2

    arguments = make_arguments(8)
    TensorFunction(model, all_reduce=average_with_an_idle_rank)(arguments)
    torch.testing.assert_close(arguments[0], expected)
    assert [tensor.numel() for tensor in lent] == [0, 0]

    def fail(tensors):
        raise ConnectionError("a rank has gone")

    arguments = make_arguments(8)
    with pytest.raises(ConnectionError, match="a rank has gone"):
        TensorFunction(model, all_reduce=fail)(arguments)
    assert all(map(torch.equal, arguments, start))


def test_strided_state_is_written_back(step):
    dense, strided = make_arguments(1024), make_arguments(1024)
    strided[0] = torch.nn.Parameter(strided[0].T.contiguous().T)
    step(dense)
    step(strided)
    assert torch.equal(dense[0], strided[0])


def test_tensors_that_cannot_be_state_are_refused(step):
    w, x, truth, scale, counters = make_arguments(1024)
    with pytest.raises(amp_mlir.Error, match=r"argument 0 is state.*memory with argument 1"):
        step([x.view(-1)[100:164].view(16, 4), x, truth, scale, counters])
    with pytest.raises(ValueError, match="argument 0 is state"):
        step([w[0].expand(16, 4), x, truth, scale, counters])
    with pytest.raises(TypeError, match="argument 3 is state"):
        step([w, x, truth, 1024.0, counters])


def test_numpy_state_survives_the_disk_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AMP_CODE_CACHE", str(tmp_path))
    compile_regression(cache=True)
    model = compile_regression(cache=True)
    assert model.from_cache
    assert model.state == [0, 3, 4]
    w, scale, counters = model.initial_values().values()
    assert (w.any(), scale, counters.tolist()) == (False, 2**24, [0] * 4)
    x, truth = (tensor.numpy() for tensor in make_arguments(1)[1:3])
    for _ in range(60):
        _, status = model(w, x, truth, scale, counters)
        assert status == COMMITTED
    np.testing.assert_allclose(w, truth, atol=0.05)

    with pytest.raises(TypeError, match="argument 3 is state"):
        model(w, x, truth, np.float32(2), counters)
    with pytest.raises(ValueError, match="argument 0 is state"):
        model(np.asfortranarray(w), x, truth, scale, counters)
    w.flags.writeable = False
    with pytest.raises(ValueError, match="argument 0 is state"):
        model(w, x, truth, scale, counters)


def make_random_program(rng):
    """IR on three pieces of state, and the same program as a function of NumPy arrays."""
    lines, formulas = [], {}
    names = ["%s0", "%s1", "%s2", "%x"]

    def add_ops(pool, count):
        for _ in range(count):
            name = f"%v{len(formulas)}"
            a, b = rng.choice(pool, 2)
            out = rng.choice([*pool, "%e", "%e"])
            text, formulas[name] = [
                (f"linalg.add ins({a}, {b} : !t, !t) outs({out} : !t) -> !t", (np.add, a, b)),
                (f"linalg.sub ins({a}, {b} : !t, !t) outs({out} : !t) -> !t", (np.subtract, a, b)),
                (
                    f"linalg.transpose ins({a} : !t) outs({out} : !t) permutation = [1, 0]",
                    (np.transpose, a),
                ),
                (
                    f"linalg.generic #accumulate ins({a} : !t) outs({b} : !t) {{"
                    "^bb0(%p: i64, %q: i64): %r = arith.addi %p, %q : i64 "
                    "linalg.yield %r : i64 } -> !t",
                    (np.add, a, b),
                ),
                (
                    f"linalg.matmul ins({a}, %x : !t, !t) outs({b} : !t) -> !t",
                    (lambda a, x, b: a @ x + b, a, "%x", b),
                ),
            ][rng.choice(5, p=[0.3, 0.3, 0.15, 0.15, 0.1])]
            lines.append(f"{name} = {text}")
            pool.append(name)

    add_ops(names, rng.integers(4))
    lines.append("%c:3 = scf.if %flag -> (!t, !t, !t) {")
    inner = list(names)
    add_ops(inner, rng.integers(1, 5))
    fresh = [rng.choice(inner[-3:] if rng.random() < 0.8 else inner) for _ in range(3)]
    kept = [f"%s{i}" if rng.random() < 0.85 else rng.choice(names) for i in range(3)]
    lines.append(f"scf.yield {', '.join(fresh)} : !t, !t, !t }} else {{")
    lines.append(f"scf.yield {', '.join(kept)} : !t, !t, !t }}")
    for i in range(3):
        formulas[f"%c#{i}"] = (np.where, "%flag", fresh[i], kept[i])
        names.append(f"%c#{i}")
    add_ops(names, rng.integers(4))
    results = [f"%c#{i}" if rng.random() < 0.6 else rng.choice(names[-4:]) for i in range(3)]
    results.append(rng.choice(names))
    lines.append('cf.assert %ok, "refused"')
    states = ", ".join(f"%s{i}: !t {{amp.state = {i} : i64}}" for i in range(3))
    text = f"""
    !t = tensor<5x5xi64>
    #each = affine_map<(i, j) -> (i, j)>
    #accumulate = {{indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}}
    func.func @main({states}, %x: !t, %flag: i1, %ok: i1) -> (!t, !t, !t, !t) {{
      %e = tensor.empty() : !t
      {chr(10).join(lines)}
      return {", ".join(results)} : !t, !t, !t, !t
    }}"""

    def evaluate(*arguments):
        values = dict(zip(["%s0", "%s1", "%s2", "%x", "%flag"], arguments, strict=True))
        for name, (function, *operands) in formulas.items():
            values[name] = function(*(values[operand] for operand in operands))
        return [values[name].copy() for name in results]

    return text, evaluate


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_keep_their_pure_meaning(seed):
    rng = np.random.default_rng(seed)
    text, evaluate = make_random_program(rng)
    model = amp_mlir.compile(text, type="f32")
    for flag in (False, True):
        arrays = [rng.integers(-9, 9, (5, 5)) for _ in range(4)]
        before, expected = np.array(arrays), evaluate(*arrays, flag)
        with pytest.raises(amp_mlir.Error, match="refused"):
            model(*arrays, flag, False)
        np.testing.assert_array_equal(arrays, before, err_msg=text)
        result = model(*arrays, flag, True)
        np.testing.assert_array_equal([*arrays[:3], result], expected, err_msg=text)
        np.testing.assert_array_equal(arrays[3], before[3], err_msg=text)
