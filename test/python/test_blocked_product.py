"""amp_mlir.blocked_matmul against fake quantization and a product in float64."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import amp_mlir
from amp_mlir import BlockedWeights, blocked_matmul, fake_quant

NAMES = [f"msfp{width}" for width in range(11, 17)]
NAMES += ["mxint8", "mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "fbgemm"]


def draw(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def assert_within_f32_sums(actual, a, w, blocks):
    """One rounding for each block, of a sum that is at most that of the magnitudes."""
    a, w = a.astype(np.float64), w.astype(np.float64)
    assert actual.dtype == np.float32
    assert actual.shape == (a @ w).shape
    assert (np.abs(actual - a @ w) <= blocks * 2.0**-24 * (np.abs(a) @ np.abs(w))).all()


def test_worked_example():
    assert blocked_matmul([1, 0.3, -0.7, 0.01], [[3], [-2], [1], [0.5]], "msfp12").tolist() == [2]


@pytest.mark.parametrize("name", NAMES)
def test_matches_fake_quantization(name):
    a = draw(2, 3, 7, 200) * np.exp2(np.arange(200, dtype=np.float32) // 20)
    w = draw(200, 37)
    actual = blocked_matmul(a, w, name)
    assert_within_f32_sums(actual, fake_quant(a, name), fake_quant(w, name, axis=0), 13)


def test_integers_are_exact():
    random = np.random.default_rng(0)
    a, w = random.integers(-127, 128, (33, 1000)), random.integers(-127, 128, (1000, 21))
    for name in ("msfp16", "mxint8"):
        actual = blocked_matmul(a.astype(np.float32), w.astype(np.float32), name)
        np.testing.assert_array_equal(actual, a @ w)


def test_each_operand_has_its_own_format():
    a, w = draw(5, 50), draw(50, 9)
    options = {"name": "fbgemm", "mantissa_bits": 4, "bias": 3, "rounding": "toward-zero"}
    actual = blocked_matmul(
        a, w, "mxint8", weight_format=options, block_size=24, rounding="nearest-away"
    )
    left = fake_quant(a, "mxint8", block_size=24, rounding="nearest-away")
    assert_within_f32_sums(actual, left, fake_quant(w, axis=0, block_size=24, **options), 3)


def test_layouts_and_bias():
    a, w, bias = draw(6, 40), draw(40, 19), draw(19)
    expected = blocked_matmul(a, w, "msfp13") + bias
    for arrange in (np.asfortranarray, lambda x: np.repeat(x, 2, axis=-1)[..., ::2]):
        actual = blocked_matmul(arrange(a), arrange(w), "msfp13", bias=arrange(bias))
        np.testing.assert_array_equal(actual, expected)


def test_takes_a_linear_layer():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layer, a = torch.nn.Linear(40, 7), draw(3, 40)
    actual = blocked_matmul(torch.tensor(a), layer.weight.T, "mxint8", bias=layer.bias)
    expected = blocked_matmul(a, layer.weight.detach().numpy().T.copy(), "mxint8")
    np.testing.assert_array_equal(actual, expected + layer.bias.detach().numpy())


@pytest.mark.parametrize("batch", [(), (0,), (2, 0), (3,)])
@pytest.mark.parametrize(("k", "n"), [(0, 4), (4, 0), (0, 0), (1, 1)])
def test_empty_shapes(batch, k, n):
    a, w, bias = (np.ones(shape, np.float32) for shape in [(*batch, k), (k, n), n])
    actual = blocked_matmul(a, w, "msfp12", bias=bias)
    np.testing.assert_array_equal(actual, a @ w + bias, strict=True)


def test_packed_weights_are_a_copy_that_threads_share():
    a, w = draw(8, 20, 64), draw(64, 48)
    expected = blocked_matmul(a, w, "msfp12")
    packed = BlockedWeights(w, "msfp12")
    w[:] = 0
    assert packed.shape == (64, 48)
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(packed.multiply, a)), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "mxfp8_e4m3"}, "mxfp8_e4m3.*16-bit integers"),
        ({"name": "mxint8", "weight_format": "mxfp8_e5m2"}, "mxfp8_e5m2.*16-bit integers"),
        ({"name": "msfp99"}, "unknown format 'msfp99'"),
        ({"name": {"block_size": 4}}, "no name"),
        ({"weight_format": "mxint8"}, "block sizes differ"),
        ({"block_size": 0}, "block_size"),
        ({"a": draw(2, 5)}, r"last axis of 4.*\(2, 5\)"),
        ({"a": np.float32(1)}, "last axis of 4"),
        ({"w": draw(4)}, "two axes"),
        ({"bias": draw(4)}, r"shape \(3,\)"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        amp_mlir.blocked_matmul(**{"a": draw(2, 4), "w": draw(4, 3), "name": "msfp12"} | change)


def test_bad_types():
    with pytest.raises(TypeError, match="unknown option 'size'"):
        blocked_matmul(draw(4), draw(4, 3), {"name": "msfp12", "size": 4})
    with pytest.raises(TypeError, match=r"w cannot be rounded.*complex64"):
        blocked_matmul(draw(4), draw(4, 3) * 1j, "msfp12")
