"""What fake_quant takes, returns and refuses."""

import numpy as np
import pytest
import torch

from amp_mlir import fake_quant
from format_support import assert_same_bits

X = np.random.default_rng(0).standard_normal((6, 40, 50)).astype(np.float32)


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(X),
        X.transpose(1, 2, 0),
        X[::-1, ::3, 1::2],
        np.broadcast_to(X[:, :1], X.shape),
        np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(X.shape),
    ],
    ids=["fortran", "permuted", "strided", "broadcast", "unaligned"],
)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_order_of_memory(array, axis):
    before = array.copy(order="C")
    result = fake_quant(array, "mxfp4", axis=axis)
    assert_same_bits(result, fake_quant(before, "mxfp4", axis=axis))
    assert_same_bits(array, before)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "longdouble", ">f4"])
def test_array_keeps_its_type_and_is_not_written(dtype):
    array = X.astype(dtype)
    result = fake_quant(array, "mxfp8_e4m3")
    assert result.dtype == array.dtype
    assert_same_bits(result.astype(np.float32), fake_quant(array.astype(np.float32), "mxfp8_e4m3"))
    np.testing.assert_array_equal(array, X.astype(dtype))


def test_value_beyond_f32_is_not_hidden():
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert np.isnan(fake_quant(np.array([1e300, 1]), "msfp16")).all()


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (2, 0, 3)])
def test_empty(shape):
    for axis in range(len(shape)):
        assert fake_quant(np.empty(shape, np.float32), "msfp12", axis=axis).shape == shape
        assert fake_quant(torch.empty(shape), "msfp12", axis=axis).shape == shape


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_tensor_gets_a_straight_through_gradient(dtype):
    x = torch.tensor(X, dtype=dtype, requires_grad=True)
    y = fake_quant(x, "mxfp6_e2m3", axis=1)
    assert y.dtype == dtype
    expected = fake_quant(torch.tensor(X, dtype=dtype).float().numpy(), "mxfp6_e2m3", axis=1)
    assert_same_bits(y.detach().float().numpy(), expected)
    assert torch.equal(x, torch.tensor(X, dtype=dtype))
    gradient = torch.randn_like(y)
    y.mul_(2).backward(gradient)
    assert torch.equal(x.grad, 2 * gradient)
    assert not fake_quant(x.detach(), "mxfp4").requires_grad


def test_channels_last_tensor_stays_so():
    x = torch.randn(2, 40, 5, 5)
    y = fake_quant(x.contiguous(memory_format=torch.channels_last), "msfp12", axis=1)
    assert y.is_contiguous(memory_format=torch.channels_last)
    assert torch.equal(y, fake_quant(x, "msfp12", axis=1))


def test_inside_torch_compile():
    x = torch.randn(4, 40, requires_grad=True)
    y = torch.compile(lambda x: fake_quant(x * 2, "mxfp4") + 1, backend="eager")(x)
    assert torch.equal(y, fake_quant(x * 2, "mxfp4") + 1)
    y.sum().backward()
    assert torch.equal(x.grad, torch.full_like(x, 2))


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        (np.arange(4), TypeError, "takes floats, not int64"),
        (np.ones(4, bool), TypeError, "takes floats, not bool"),
        (np.ones(4, np.complex64), TypeError, "takes floats, not complex64"),
        (["1"], TypeError, "takes floats, not this list"),
        (None, TypeError, "takes floats, not this NoneType"),
        (np.ma.masked_array([1.0]), TypeError, "masked"),
        (torch.arange(4), TypeError, "takes floats, not torch.int64"),
        (torch.ones(4, device="meta"), TypeError, "dense tensors on the CPU"),
        (torch.ones(4).to_sparse(), TypeError, "dense tensors on the CPU"),
        (1.0, ValueError, "rank 0"),
        (torch.tensor(1.0), ValueError, "rank 0"),
    ],
)
def test_bad_array(array, error, message):
    with pytest.raises(error, match=message):
        fake_quant(array, "mxfp4")


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("mxfp5", {}, ValueError, "unknown format 'mxfp5'; expected msfp11, .*mxint8, or fbgemm"),
        ("msfp", {}, ValueError, "unknown format 'msfp'"),
        (None, {}, ValueError, "has no name; expected msfp11"),
        (12, {}, TypeError, "name must be a string, not 12"),
        ("mxfp4", {"axis": 3}, ValueError, "axis 3 is out of bounds"),
        ("mxfp4", {"axis": None}, TypeError, "axis must be an integer"),
        ("mxfp4", {"block": 8}, TypeError, "unknown option 'block'; a format has block_size"),
        ("mxfp4", {"block_size": 0}, ValueError, "block_size must be from 1 to"),
        ("mxfp4", {"block_size": 2**70}, ValueError, "block_size is out of range"),
        ("mxfp4", {"block_size": 1.5}, TypeError, "block_size must be an integer"),
        ("mxfp4", {"rounding": "up"}, ValueError, "unknown rounding 'up'; expected nearest-even"),
        ("mxfp4", {"scale_rule": "up"}, ValueError, "expected floor, ceil, rceil or even"),
        ("msfp12", {"scale_rule": "ceil"}, ValueError, "only the MX formats"),
        ("mxfp4", {"bias": 1}, ValueError, "which 'mxfp4' does not take"),
        ("msfp12", {"mantissa_bits": 3}, ValueError, "has mantissa_bits 2, not 3"),
        ("fbgemm", {"exponent_bits": 9}, ValueError, "exponent_bits must be from 1 to 8"),
        ("fbgemm", {"mantissa_bits": 0}, ValueError, "mantissa_bits must be from 1 to 23"),
        ("fbgemm", {"bias": 2**40}, ValueError, "bias must be from"),
        ("fbgemm", {"maximum": -1}, ValueError, "maximum must be a positive"),
        ("fbgemm", {"maximum": np.nan}, ValueError, "maximum must be a positive"),
        ("fbgemm", {"maximum": "1"}, TypeError, "maximum must be a number"),
    ],
)
def test_bad_option(name, options, error, message):
    with pytest.raises(error, match=message):
        fake_quant(X, name, **options)
