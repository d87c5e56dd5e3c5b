"""A size of 1 is broadcast only where the IR's types say that it is 1."""

import numpy as np
import pytest

import amp_mlir

MATMUL = """
!t = tensor<?x?x?xf32>
func.func @main(%x: !t, %weights: !t) -> !t {
  %y = dnn.matmul ins(%x, %weights : !t, !t) outs(%x : !t) -> !t
  return %y : !t
}
"""

ATTENTION = """
!t = tensor<?x?x?xf32>
func.func @main(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %y = dnn.attention ins(%q, %k, %v : !t, !t, !t) mask(%mask : !t) outs(%q : !t)
      {scale = 1.0 : f32} -> !t
  return %y : !t
}
"""

ONES = np.ones((2, 4, 4), np.float32)


def test_dynamic_batch_of_weights_must_match():
    model = amp_mlir.compile(MATMUL, type="f32")
    with pytest.raises(amp_mlir.Error, match="dimension 0 of the weights"):
        model(ONES, ONES[:1])
    np.testing.assert_array_equal(model(ONES[:1], ONES[:1]), 4 * ONES[:1])


def test_dynamic_sizes_in_attention_must_match():
    model = amp_mlir.compile(ATTENTION, type="f32")
    np.testing.assert_allclose(model(ONES, ONES, ONES, ONES), ONES, rtol=1e-6)
    cases = [(1, "key", 0), (2, "value", 0), (3, "mask", 0), (3, "mask", 1), (3, "mask", 2)]
    for position, name, dimension in cases:
        operands = [ONES] * 4
        operands[position] = ONES.take([0], dimension)
        with pytest.raises(amp_mlir.Error, match=f"dimension {dimension} of the {name}"):
            model(*operands)
