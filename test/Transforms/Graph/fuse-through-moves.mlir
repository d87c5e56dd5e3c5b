// RUN: amp-opt %s --amp-fuse-post-ops | FileCheck %s
// Post-ops beyond a transpose or beside constant arithmetic. Integration/absorbed.mlir checks the numbers.

#all = affine_map<(i, j, k) -> (i, j, k)>
#loops = ["parallel", "parallel", "parallel"]
#middle = affine_map<(i, j, k) -> (j)>
#last = affine_map<(i, j, k) -> (k)>

// CHECK-LABEL: func @bias_sum_and_relu(
// CHECK: %[[SKIP:.*]] = arith.negf
// CHECK: %[[ADDEND:.*]] = linalg.transpose ins(%[[SKIP]] :
// CHECK: %[[Y:.*]] = dnn.convolution {{.*}} bias(%arg2 : tensor<4xf32>) outs(%[[ADDEND]] : {{.*}} [sum, relu]
// CHECK-NEXT: %[[T:.*]] = linalg.transpose ins(%[[Y]] :
// CHECK-NEXT: return %[[T]]
func.func @bias_sum_and_relu(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>, %b: tensor<4xf32>, %other: tensor<2x4x4xf32>) -> (tensor<2x4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %skip = arith.negf %other : tensor<2x4x4xf32>
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<2x6x4xf32>, tensor<4x4x3xf32>) outs(%y_init : tensor<2x4x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x4xf32>
  %t_init = tensor.empty() : tensor<2x4x4xf32>
  %t = linalg.transpose ins(%y : tensor<2x4x4xf32>) outs(%t_init : tensor<2x4x4xf32>) permutation = [0, 2, 1]
  %biased_init = tensor.empty() : tensor<2x4x4xf32>
  %biased = linalg.generic {indexing_maps = [#all, #middle, #all], iterator_types = #loops}
      ins(%t, %b : tensor<2x4x4xf32>, tensor<4xf32>) outs(%biased_init : tensor<2x4x4xf32>) {
  ^bb0(%u: f32, %v: f32, %out: f32):
    %r = arith.addf %u, %v : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4xf32>
  %z_init = tensor.empty() : tensor<2x4x4xf32>
  %z = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = #loops}
      ins(%biased, %skip : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%z_init : tensor<2x4x4xf32>) {
  ^bb0(%u: f32, %v: f32, %out: f32):
    %s = arith.addf %u, %v : f32
    %r = arith.maximumf %s, %zero : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4xf32>
  return %z : tensor<2x4x4xf32>
}

// After the transpose, the last dimension is no longer the channels.
// CHECK-LABEL: func @vector_along_positions(
// CHECK-NOT: bias
// CHECK: arith.addf
func.func @vector_along_positions(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>, %b: tensor<4xf32>) -> (tensor<2x4x4xf32>) {
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<2x6x4xf32>, tensor<4x4x3xf32>) outs(%y_init : tensor<2x4x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x4xf32>
  %t_init = tensor.empty() : tensor<2x4x4xf32>
  %t = linalg.transpose ins(%y : tensor<2x4x4xf32>) outs(%t_init : tensor<2x4x4xf32>) permutation = [0, 2, 1]
  %z_init = tensor.empty() : tensor<2x4x4xf32>
  %z = linalg.generic {indexing_maps = [#all, #last, #all], iterator_types = #loops}
      ins(%t, %b : tensor<2x4x4xf32>, tensor<4xf32>) outs(%z_init : tensor<2x4x4xf32>) {
  ^bb0(%u: f32, %v: f32, %out: f32):
    %r = arith.addf %u, %v : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4xf32>
  return %z : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @transpose_with_another_user(
// CHECK-NOT: post_ops
// CHECK: math.tanh
func.func @transpose_with_another_user(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>) -> (tensor<2x4x4xf32>, tensor<2x4x4xf32>) {
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<2x6x4xf32>, tensor<4x4x3xf32>) outs(%y_init : tensor<2x4x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x4xf32>
  %t_init = tensor.empty() : tensor<2x4x4xf32>
  %t = linalg.transpose ins(%y : tensor<2x4x4xf32>) outs(%t_init : tensor<2x4x4xf32>) permutation = [0, 2, 1]
  %z = math.tanh %t : tensor<2x4x4xf32>
  return %z, %t : tensor<2x4x4xf32>, tensor<2x4x4xf32>
}

// The addend would need a transpose of its own.
// CHECK-LABEL: func @sum_after_matmul(
// CHECK-NOT: post_ops
// CHECK: arith.addf
func.func @sum_after_matmul(%x: tensor<2x4x4xf32>, %w: tensor<4x4xf32>) -> (tensor<2x4x4xf32>) {
  %skip = arith.negf %x : tensor<2x4x4xf32>
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.matmul ins(%x, %w : tensor<2x4x4xf32>, tensor<4x4xf32>) outs(%y_init : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %t_init = tensor.empty() : tensor<2x4x4xf32>
  %t = linalg.transpose ins(%y : tensor<2x4x4xf32>) outs(%t_init : tensor<2x4x4xf32>) permutation = [0, 2, 1]
  %z = arith.addf %t, %skip : tensor<2x4x4xf32>
  return %z : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @gelu_with_a_computed_coefficient(
// CHECK-NOT: math.powf
// CHECK: post_ops [gelu_tanh]
// CHECK-NEXT: return
func.func @gelu_with_a_computed_coefficient(%x: tensor<2x4x4xf32>, %w: tensor<4x4xf32>) -> (tensor<2x4x4xf32>) {
  %half = arith.constant dense<0.5> : tensor<2x4x4xf32>
  %one = arith.constant dense<1.0> : tensor<2x4x4xf32>
  %three = arith.constant dense<3.0> : tensor<2x4x4xf32>
  %cubic = arith.constant dense<0.044715> : tensor<2x4x4xf32>
  %base = arith.constant dense<0.636619746> : tensor<2x4x4xf32>
  %exponent = arith.constant dense<0.5> : tensor<2x4x4xf32>
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.matmul ins(%x, %w : tensor<2x4x4xf32>, tensor<4x4xf32>) outs(%y_init : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %scale = math.powf %base, %exponent : tensor<2x4x4xf32>
  %cube = math.powf %y, %three : tensor<2x4x4xf32>
  %term = arith.mulf %cube, %cubic : tensor<2x4x4xf32>
  %sum = arith.addf %y, %term : tensor<2x4x4xf32>
  %inner = arith.mulf %scale, %sum : tensor<2x4x4xf32>
  %tanh = math.tanh %inner : tensor<2x4x4xf32>
  %gate = arith.addf %tanh, %one : tensor<2x4x4xf32>
  %halved = arith.mulf %y, %half : tensor<2x4x4xf32>
  %z = arith.mulf %halved, %gate : tensor<2x4x4xf32>
  return %z : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @gelu_with_another_coefficient(
// CHECK-NOT: post_ops
// CHECK: math.tanh
func.func @gelu_with_another_coefficient(%x: tensor<2x4x4xf32>, %w: tensor<4x4xf32>) -> (tensor<2x4x4xf32>) {
  %half = arith.constant dense<0.5> : tensor<2x4x4xf32>
  %one = arith.constant dense<1.0> : tensor<2x4x4xf32>
  %three = arith.constant dense<3.0> : tensor<2x4x4xf32>
  %cubic = arith.constant dense<0.044715> : tensor<2x4x4xf32>
  %base = arith.constant dense<0.636619746> : tensor<2x4x4xf32>
  %exponent = arith.constant dense<0.6> : tensor<2x4x4xf32>
  %y_init = tensor.empty() : tensor<2x4x4xf32>
  %y = dnn.matmul ins(%x, %w : tensor<2x4x4xf32>, tensor<4x4xf32>) outs(%y_init : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %scale = math.powf %base, %exponent : tensor<2x4x4xf32>
  %cube = math.powf %y, %three : tensor<2x4x4xf32>
  %term = arith.mulf %cube, %cubic : tensor<2x4x4xf32>
  %sum = arith.addf %y, %term : tensor<2x4x4xf32>
  %inner = arith.mulf %scale, %sum : tensor<2x4x4xf32>
  %tanh = math.tanh %inner : tensor<2x4x4xf32>
  %gate = arith.addf %tanh, %one : tensor<2x4x4xf32>
  %halved = arith.mulf %y, %half : tensor<2x4x4xf32>
  %z = arith.mulf %halved, %gate : tensor<2x4x4xf32>
  return %z : tensor<2x4x4xf32>
}
