"""What the passes make of a backward pass: what is stored, and in which type."""

import re
import subprocess

import pytest
import torch
import torch.nn.functional as F

from gradient_support import Joint, check_gradients, leaf

TOKENS, WIDTH, HIDDEN, WORDS = 48, 32, 80, 101


class Step(Joint):
    """The joint graph of a loss, with the marks of a training step."""

    def _run(self, *arguments):
        args = [each.detach() for each in arguments[: self._count]]
        leaves = [args[index].requires_grad_() for index in self._wanted]
        loss = self._function(*args)
        seed = torch.ops.amp.loss_seed(torch.ones(()), loss.detach())
        gradients = torch.autograd.grad(loss, leaves, seed)
        return [loss.detach(), *torch.ops.amp.gradients(gradients, ["w"] * len(leaves), False)]

    def stored(self, type, *shape):
        """The element types of the tensors of `shape` that are computed."""
        text = subprocess.run(
            ["amp-opt", f"--amp-to-onednn=type={type}"],
            input=self.text,
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        lines = [line for line in text.splitlines() if "scf." not in line]
        sizes = "x".join(map(str, shape))
        return re.findall(rf"-> \(?tensor<{sizes}x(\w+)>", "\n".join(lines))


def language_model(activation, words, table, up, bias, down):
    x = F.embedding(words, table)
    for _ in range(2):
        hidden = activation(F.linear(F.layer_norm(x, [WIDTH]), up, bias))
        x = x + F.dropout(F.linear(hidden, down), 0.1)
    return F.cross_entropy(F.layer_norm(x, [WIDTH]) @ table.t(), words.roll(1))


def spelled_out_gelu(x):
    return 0.5 * x * (1 + torch.tanh(0.8 * (x + 0.044715 * x**3)))


def step_of(activation):
    shapes = (WORDS, WIDTH), (HIDDEN, WIDTH), (HIDDEN,), (WIDTH, HIDDEN)
    weights = [(torch.randn(shape) * 0.2).requires_grad_() for shape in shapes]
    words = torch.randint(WORDS, [TOKENS])
    return Step(lambda *args: language_model(activation, *args), words, *weights)


def test_no_mask_one_hot_row_or_zeroed_table_is_stored():
    step = step_of(spelled_out_gelu)
    assert step.stored("bf16", TOKENS, WORDS) == ["f32", "bf16"]
    assert step.stored("f32", WORDS, WIDTH) == ["f32"]
    assert "i1" not in step.stored("f32", TOKENS, WIDTH)
    # In each layer: the activation's input and result, and their gradients.
    assert len(step.stored("f32", TOKENS, HIDDEN)) == 8


@pytest.mark.parametrize("activation", [spelled_out_gelu, F.gelu, F.relu, F.silu])
def test_activations_and_their_gradients_are_narrow(activation):
    step = step_of(activation)
    assert set(step.stored("bf16", TOKENS, HIDDEN)) == {"bf16"}
    assert step.stored("f16", TOKENS, HIDDEN)[-4:] == ["f16"] * 4


def test_the_gradient_of_a_residual_stream_is_summed_in_f32():
    backward = step_of(F.relu).stored("bf16", TOKENS, WIDTH)[-6:]
    assert "f32" in backward[:-1]


def test_a_bound_that_would_round_is_compared_in_f32():
    step = step_of(lambda x: x.clamp(max=0.3))
    assert step.stored("bf16", TOKENS, HIDDEN)[0] == "f32"


@pytest.mark.parametrize(("type", "tolerance"), [("f32", 1e-5), ("bf16", 3e-2), ("f16", 4e-3)])
def test_gradients_follow_pytorch(type, tolerance):
    step = step_of(spelled_out_gelu)
    scaler = [torch.tensor(1024.0), torch.zeros(4, dtype=torch.int64)]
    *results, status = step.compile(type).function([*step.arguments, *scaler])
    assert status == 0
    for actual, expected in zip(results, step.expected(), strict=True):
        assert (actual - expected).norm() < tolerance * expected.norm()


def test_the_gradients_of_slices_are_added_in_place():
    check_gradients(lambda x: x[0] * x[1, 1:].sum() + x[::2].sum(0) + x.sin().sum(0), leaf(5, 7))


@pytest.mark.parametrize("columns", [63, 768, 1100, 9000])
def test_column_sums(columns):
    check_gradients(torch.add, torch.randn(40, columns), leaf(columns))


def test_extremes_of_rows():
    x = torch.randn(9, 67)
    x[0, 5], x[1, 66], x[2, 9], x[3, 1] = torch.nan, -torch.nan, torch.inf, -torch.inf
    x[4], x[5], x[6], x[7] = -x[4].abs(), x[5].abs(), -torch.inf, -0.0
    joint = check_gradients(lambda x: (x.amax(1), x.amin(1), x[4:].max()), x, rtol=0, atol=0)
    assert joint.compile()()[0][7].signbit()


def test_rounding_to_bf16():
    upper = torch.arange(-(2**15), 2**15, dtype=torch.int32)[:, None] << 16
    x = (upper | torch.tensor([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF]).int()).view(torch.float32)
    check_gradients(torch.Tensor.bfloat16, x, rtol=0, atol=0)
