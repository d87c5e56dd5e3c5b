// A product that stays as it is gets a warning, unless the user chose that op.
// RUN: echo "{version: 1, formats: mxfp4, bf16: {kinds: {contraction: deny}}, overrides: [{location: chosen, class: deny}]}" > %t.yaml
// RUN: amp-opt %s --amp-emulate="type=bf16 policy=%t.yaml" --verify-diagnostics | FileCheck %s

// CHECK-NOT: amp.fake_quant
!m = tensor<4x4xf32>
func.func @main(%x: !m, %u: tensor<4xf32>, %v: tensor<4xf32>, %c: tensor<f32>) -> (!m, tensor<f32>) {
  // expected-warning @below {{'linalg.matmul' is not emulated, because the policy's kinds for this type do not allow products}}
  %y = linalg.matmul ins(%x, %x : !m, !m) outs(%x : !m) -> !m
  %z = linalg.matmul ins(%y, %x : !m, !m) outs(%x : !m) -> !m loc("chosen")
  // expected-warning @below {{'linalg.dot' is not emulated, because a dot product of two vectors counts as a sum}}
  %d = linalg.dot ins(%u, %v : tensor<4xf32>, tensor<4xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %z, %d : !m, tensor<f32>
}
