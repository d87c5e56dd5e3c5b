// RUN: amp-opt %s --amp-emulate=format=mxfp4 | FileCheck %s

!m = tensor<4x4xf32>

// An optimizer's own products are left alone.
// CHECK-LABEL: @step
// CHECK: amp.fake_quant %arg1 {axis = 1 {{.*}} "activations"
// CHECK: amp.fake_quant %arg0 {axis = 0 {{.*}} "weights"
// CHECK: amp.fake_quant %arg1 {axis = 0 {{.*}} "activations"
// CHECK: amp.fake_quant %{{.*}} {axis = 0 {{.*}} "gradients"
// CHECK-NOT: amp.fake_quant
func.func @step(%w: !m {amp.state = 0}, %x: !m, %loss: tensor<f32>) -> !m {
  %e = tensor.empty() : !m
  %y = dnn.matmul ins(%x, %w : !m, !m) outs(%e : !m) -> !m
  %dy = amp.loss_seed %y for %loss : !m
  %dw = dnn.matmul ins(%x, %dy : !m, !m) outs(%e : !m) {source_permutation = array<i64: 1, 0>} -> !m
  %g = amp.gradients %dw : !m
  %new = dnn.matmul ins(%g, %g : !m, !m) outs(%e : !m) -> !m
  return %new : !m
}

// CHECK-LABEL: @forward
func.func @forward(%x: !m, %w: !m {amp.role = "weights"}) -> (!m {amp.saved = 0}, !m {amp.saved = 1}) {
  %h = math.tanh %x : !m
  %v = math.tanh %w : !m
  return %h, %v : !m, !m
}

// CHECK-LABEL: @backward
// CHECK: amp.fake_quant %arg2 {{.*}} "gradients"
// CHECK: amp.fake_quant %arg1 {{.*}} "weights"
// CHECK: amp.fake_quant %arg0 {{.*}} "activations"
// CHECK: amp.fake_quant %arg2 {{.*}} "gradients"
func.func @backward(%h: !m {amp.saved = 0}, %v: !m {amp.saved = 1}, %dy: !m) -> (!m, !m) {
  %e = tensor.empty() : !m
  %dh = dnn.matmul ins(%dy, %v : !m, !m) outs(%e : !m) -> !m
  %dv = dnn.matmul ins(%h, %dy : !m, !m) outs(%e : !m) -> !m
  return %dh, %dv : !m, !m
}

// Roles pass through loops and calls, each value by itself.
// CHECK-LABEL: func private @layer
// CHECK: amp.fake_quant %arg0 {{.*}} "activations"
// CHECK: amp.fake_quant %arg1 {{.*}} "weights"
func.func private @layer(%x: !m, %w: !m) -> !m {
  %e = tensor.empty() : !m
  %y = dnn.matmul ins(%x, %w : !m, !m) outs(%e : !m) -> !m
  return %y : !m
}

func.func @recurrent(%x: !m, %w: !m {amp.frozen}, %n: index) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : !m
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%h = %zeros, %carried = %w) -> (!m, !m) {
    %y = func.call @layer(%h, %carried) : (!m, !m) -> !m
    %next = arith.addf %y, %x : !m
    scf.yield %next, %carried : !m, !m
  }
  return %last#0 : !m
}
