"""Steps with `amp.group`: flat buffers that callers do not see, and a narrow copy that is fresh."""

import functools
import gc
import io

import numpy as np
import pytest
import torch

import amp_mlir
from amp_mlir import _flat_state
from amp_mlir._tensors import TensorFunction

SHAPES = {"w1": (24, 20), "b1": (20,), "w2": (20, 7), "b2": (7,)}
W1, B1, W2, B2 = range(4)
X = STATE = 8  # The batch follows the state.


def tensor_type(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def write_step(batch, is_grouped):
    """Two linear layers whose objective is half the sum of squares, and SGD with momentum."""
    lines, types = (
        [],
        {name: SHAPES[name.removeprefix("m")] for name in [*SHAPES, *(f"m{n}" for n in SHAPES)]},
    )
    types["x"] = batch, 24

    def emit(name, shape, op, *operands, outs=None, tail=None):
        types[name], type = shape, tensor_type(shape)
        ins = f"{', '.join(f'%{each}' for each in operands)} : "
        ins += ", ".join(tensor_type(types[each]) for each in operands)
        lines.append(f"%zero_{name} = arith.constant dense<0.0> : {type}")
        lines.append(
            f"%{name} = linalg.{op} ins({ins}) outs(%{outs or f'zero_{name}'} : {type}) "
            + (tail or f"-> {type}")
        )

    def add_rows(name, source):
        emit(name, types[source][1:], "reduce { arith.addf }", source, tail="dimensions = [0]")

    def transpose(source):
        emit(f"{source}t", types[source][::-1], "transpose", source, tail="permutation = [1, 0]")
        return f"{source}t"

    for name, source, layer in [("h", "x", 1), ("y", "h", 2)]:
        shape = batch, SHAPES[f"b{layer}"][0]
        emit(f"rows{layer}", shape, "broadcast", f"b{layer}", tail="dimensions = [0]")
        emit(name, shape, "matmul", source, f"w{layer}", outs=f"rows{layer}")
    emit("loss", (), "reduce { arith.addf }", "y", tail="dimensions = [0, 1]")
    types["dy"] = types["y"]
    lines.append(f"%dy = amp.loss_seed %y for %loss : {tensor_type(types['y'])}")
    emit("dh", types["h"], "matmul", "dy", transpose("w2"))
    for source, gradient, layer in [("h", "dy", 2), ("x", "dh", 1)]:
        emit(f"dw{layer}", SHAPES[f"w{layer}"], "matmul", transpose(source), gradient)
        add_rows(f"db{layer}", gradient)
    all_types = ", ".join(map(tensor_type, SHAPES.values()))
    lines.append(f"%gw1, %gb1, %gw2, %gb2 = amp.gradients %dw1, %db1, %dw2, %db2 : {all_types}")
    types["rate"] = ()
    for name, shape in SHAPES.items():
        types[f"g{name}"] = shape
        every = f"dimensions = {list(range(len(shape)))}"
        emit(f"rate{name}", shape, "broadcast", "rate", tail=every)
        emit(f"newm{name}", shape, "add", f"m{name}", f"g{name}")
        emit(f"change{name}", shape, "mul", f"newm{name}", f"rate{name}")
        emit(f"new{name}", shape, "sub", name, f"change{name}")

    state = list(types)[:STATE]
    arguments = [f"%{n}: {tensor_type(types[n])} {{amp.state = {i}}}" for i, n in enumerate(state)]
    return f"""
func.func @main({", ".join(arguments)}, %x: {tensor_type(types["x"])}, %rate: tensor<f32>)
    -> ({all_types}, {all_types}, {tensor_type(types["y"])})
    attributes {{{"amp.group, " * is_grouped}amp.scaler = {{kind = "static", initial = 4.0}}}} {{
  {chr(10).join(lines)}
  return {", ".join(f"%new{name}" for name in state)}, %y
      : {all_types}, {all_types}, {tensor_type(types["y"])}
}}"""


@functools.cache
def compile_step(is_grouped=True, type="bf16", batch=16):
    return amp_mlir.compile(write_step(batch, is_grouped), type=type)


def make_arguments(batch=16):
    generator = torch.Generator().manual_seed(0)
    shapes = [*SHAPES.values(), *SHAPES.values(), (batch, 24)]
    tensors = [torch.randn(shape, generator=generator) / 4 for shape in shapes]
    return [*tensors, 0.01, torch.tensor(4.0), torch.zeros(4, dtype=torch.int64)]


def place(function, arguments):
    for index, tensor in function.place_state(arguments).items():
        arguments[index] = tensor
    return arguments


def assert_same_step(function, arguments, type="bf16"):
    """Takes a step, and checks it against one without grouping."""
    expected = [each.clone() if torch.is_tensor(each) else each for each in arguments]
    plain = TensorFunction(compile_step(False, type, len(arguments[X])))
    torch.testing.assert_close(function(arguments), plain(expected), rtol=0, atol=0, equal_nan=True)
    torch.testing.assert_close(arguments[:STATE], expected[:STATE], rtol=0, atol=0)


def test_a_grouped_step_agrees_with_autograd():
    function = TensorFunction(compile_step(type="f32"))
    arguments = place(function, make_arguments())
    w1, b1, w2, b2 = weights = [each.clone().requires_grad_() for each in arguments[:4]]
    (((arguments[X] @ w1 + b1) @ w2 + b2).square().sum() / 2).backward()
    momenta = [m + w.grad for w, m in zip(weights, arguments[4:STATE], strict=True)]
    expected = [w - 0.01 * m for w, m in zip(weights, momenta, strict=True)]
    function(arguments)
    torch.testing.assert_close(arguments[:STATE], [*expected, *momenta])


@pytest.mark.parametrize("type", ["bf16", "f16", "f32"])
@pytest.mark.parametrize("is_placed", [True, False])
def test_grouping_changes_no_bit(type, is_placed):
    function = TensorFunction(compile_step(type=type))
    arguments = place(function, make_arguments()) if is_placed else make_arguments()
    for _ in range(3):
        assert_same_step(function, arguments, type)


def test_grouping_does_not_show_in_the_signature():
    grouped, plain = compile_step(), compile_step(False)
    assert "amp.members" in grouped.ir
    assert "amp.members" not in plain.ir
    assert (repr(grouped), grouped.state) == (repr(plain), plain.state)
    assert grouped.initial_values().keys() == plain.initial_values().keys()
    assert TensorFunction(grouped).narrow_arguments == {W1, W2, X}
    assert TensorFunction(plain).narrow_arguments == {W1, W2, X}


def test_each_group_is_one_loop_and_nothing_is_copied_or_cast():
    def count(is_grouped):
        events = TensorFunction(compile_step(is_grouped)).profile(make_arguments())
        ops = [
            event.op for event in events if event.shape not in ("", "4") or event.op == "unscale"
        ]
        casts = [e for e in events if e.types == "f32->bf16" and e.shape in ("24x20", "20x7")]
        return len(ops) - ops.index("unscale") - 1, len(casts)

    assert count(is_grouped=False) == (4, 2)
    assert count(is_grouped=True) == (2, 0)


@pytest.mark.parametrize("type", ["bf16", "f16"])
def test_arrays_are_updated_too(type):
    grouped, plain = (
        [np.asarray(x, np.float32 if x is not a[-1] else None) for x in a]
        for a in (make_arguments(), make_arguments())
    )
    np.testing.assert_array_equal(
        compile_step(True, type)(*grouped)[0], compile_step(False, type)(*plain)[0]
    )
    np.testing.assert_equal(grouped, plain)
    assert not np.array_equal(grouped[W1], make_arguments()[W1])


@pytest.mark.parametrize(
    "change",
    [
        lambda arguments: arguments[W2][3, 1].add_(1),
        lambda arguments: arguments[W2].data.mul_(2),
        lambda arguments: np.negative(arguments[W1].numpy(), out=arguments[W1].numpy()),
        lambda arguments: arguments.__setitem__(W2, arguments[W2] * 2),
        lambda arguments: arguments.__setitem__(W1, arguments[W1].as_strided((24, 20), (1, 24))),
        lambda arguments: TensorFunction(compile_step(type="f32"))(arguments),
        lambda arguments: TensorFunction(compile_step(type="f16"))(arguments),
    ],
    ids=["element", "data", "numpy", "replaced", "strided", "other_layout", "other_type"],
)
@pytest.mark.parametrize("limit", [0, _flat_state._ALWAYS_CAST])
def test_the_narrow_copy_follows_its_master(change, limit, monkeypatch):
    monkeypatch.setattr(_flat_state, "_ALWAYS_CAST", limit)
    function = TensorFunction(compile_step())
    arguments = place(function, make_arguments())
    function(arguments)
    change(arguments)
    assert_same_step(function, arguments)


def test_a_skipped_step_leaves_the_flat_buffers_alone():
    function = TensorFunction(compile_step())
    arguments = place(function, make_arguments())
    before = [each.clone() for each in arguments[: STATE + 1]]
    arguments[X][0, 0] = torch.inf
    assert function(arguments)[-1] != 0
    torch.testing.assert_close(arguments[:STATE], before[:STATE], rtol=0, atol=0)
    arguments[X] = before[X]
    assert_same_step(function, arguments)


def test_two_batch_sizes_share_the_buffers_until_the_tensors_die():
    large, small = TensorFunction(compile_step()), TensorFunction(compile_step(batch=12))
    others = set(_flat_state._placed.values())

    def get_copies():
        buffers = set(_flat_state._placed.values()) - others
        return [each.narrow.data_ptr() for each in buffers if each.narrow is not None]

    arguments = place(large, make_arguments())
    assert small.place_state(arguments) == {}
    large(arguments)
    (address,) = get_copies()
    for function, batch in [(small, 12), (large, 16)] * 2:
        arguments[X] = make_arguments(batch)[X]
        assert_same_step(function, arguments)
        assert get_copies() == [address]
    del arguments
    gc.collect()
    assert get_copies() == []


def test_placed_tensors_are_aligned_and_saved_alone():
    original = make_arguments()
    placed = TensorFunction(compile_step()).place_state(original)
    assert sorted(placed) == list(range(STATE))
    for index, tensor in placed.items():
        assert tensor.data_ptr() % 64 == 0
        assert tensor.untyped_storage().nbytes() == tensor.nbytes
        torch.save(tensor, file := io.BytesIO())
        assert torch.equal(torch.load(io.BytesIO(file.getvalue())), original[index])


def test_adoption_moves_only_what_has_no_alias():
    function = TensorFunction(compile_step(), adopts_state=True)
    arguments = make_arguments()
    alias = arguments[B1].detach()
    assert_same_step(function, arguments)
    assert torch.equal(alias, arguments[B1])
    assert function.place_state(arguments).keys() == {B1, B2}
    del alias
    assert_same_step(function, arguments)
    assert function.place_state(arguments) == {}


@pytest.mark.parametrize(
    ("index", "value", "error", "message"),
    [
        (W2, torch.zeros(7, 20), ValueError, r"argument 2 must have the shape \[20, 7\]"),
        (B1, torch.zeros(20, dtype=torch.float64), TypeError, "argument 1 must be float32"),
        (B2, 1.0, TypeError, "argument 3 is state"),
        (X, torch.zeros(3), ValueError, "argument 8 must have the shape"),
    ],
)
def test_a_bad_argument_is_named_by_its_own_position(index, value, error, message):
    arguments = make_arguments()
    arguments[index] = value
    with pytest.raises(error, match=message):
        TensorFunction(compile_step())(arguments)
