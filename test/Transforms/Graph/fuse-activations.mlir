// RUN: amp-opt %s --amp-fuse-post-ops | FileCheck %s
// Which bodies are activations. What may fuse where is in fuse-post-ops.mlir.

!t = tensor<4x4xf32>
#id = affine_map<(i, j) -> (i, j)>
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}

// CHECK-LABEL: func @relu_max(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu] ->
// CHECK-NEXT: return %[[Y]]
func.func @relu_max(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maxnumf %zero, %x : f32
    linalg.yield %0 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @relu_select(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu] ->
// CHECK-NEXT: return %[[Y]]
func.func @relu_select(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf ugt, %x, %zero : f32
    %1 = arith.select %0, %x, %zero : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @relu_up_to_largest_float(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu] ->
// CHECK-NEXT: return %[[Y]]
func.func @relu_up_to_largest_float(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %max = arith.constant 3.40282347E+38 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.minimumf %x, %max : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @leaky_select(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu(2.500000e-01)] ->
// CHECK-NEXT: return %[[Y]]
func.func @leaky_select(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.25 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf olt, %x, %zero : f32
    %1 = arith.mulf %slope, %x : f32
    %2 = arith.select %0, %1, %x : f32
    linalg.yield %2 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @leaky_halves(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu(2.500000e-01)] ->
// CHECK-NEXT: return %[[Y]]
func.func @leaky_halves(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.25 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf ugt, %x, %zero : f32
    %1 = arith.select %0, %x, %zero : f32
    %2 = arith.select %0, %zero, %x : f32
    %3 = arith.mulf %2, %slope : f32
    %4 = arith.addf %1, %3 : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @leaky_max(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [relu(2.500000e-01)] ->
// CHECK-NEXT: return %[[Y]]
func.func @leaky_max(%a: !t, %init: !t) -> !t {
  %slope = arith.constant 0.25 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.mulf %x, %slope : f32
    %1 = arith.maximumf %0, %x : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @clamp(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [clip(0.000000e+00, 6.000000e+00)] ->
// CHECK-NEXT: return %[[Y]]
func.func @clamp(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %six = arith.constant 6.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf ult, %x, %zero : f32
    %1 = arith.select %0, %zero, %x : f32
    %2 = arith.cmpf ugt, %1, %six : f32
    %3 = arith.select %2, %six, %1 : f32
    linalg.yield %3 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @gelu_erf(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [gelu_erf] ->
// CHECK-NEXT: return %[[Y]]
func.func @gelu_erf(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %root = arith.constant 1.41421354 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.divf %x, %root : f32
    %1 = math.erf %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.mulf %2, %half : f32
    %4 = arith.mulf %x, %3 : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @gelu_erfc(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [gelu_erf] ->
// CHECK-NEXT: return %[[Y]]
func.func @gelu_erfc(%a: !t, %init: !t) -> !t {
  %half = arith.constant 0.5 : f32
  %root = arith.constant 0.707106769 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.mulf %half, %x : f32
    %1 = arith.negf %x : f32
    %2 = arith.mulf %1, %root : f32
    %3 = math.erfc %2 : f32
    %4 = arith.mulf %0, %3 : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @gelu_tanh(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [gelu_tanh] ->
// CHECK-NEXT: return %[[Y]]
func.func @gelu_tanh(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3 : i64
  %cubic = arith.constant 0.044715 : f32
  %scale = arith.constant 0.797724 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = math.fpowi %x, %three : f32, i64
    %1 = arith.mulf %0, %cubic : f32
    %2 = arith.addf %x, %1 : f32
    %3 = arith.mulf %2, %scale : f32
    %4 = math.tanh %3 : f32
    %5 = arith.addf %one, %4 : f32
    %6 = arith.mulf %x, %half : f32
    %7 = arith.mulf %6, %5 : f32
    linalg.yield %7 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @sigmoid(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [sigmoid] ->
// CHECK-NEXT: return %[[Y]]
func.func @sigmoid(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %one, %2 : f32
    linalg.yield %3 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @silu_product(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [silu] ->
// CHECK-NEXT: return %[[Y]]
func.func @silu_product(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %one, %2 : f32
    %4 = arith.mulf %3, %x : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @silu_quotient(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [silu] ->
// CHECK-NEXT: return %[[Y]]
func.func @silu_quotient(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %one, %1 : f32
    %3 = arith.divf %x, %2 : f32
    linalg.yield %3 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @hardswish_divides_last(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [hardswish] ->
// CHECK-NEXT: return %[[Y]]
func.func @hardswish_divides_last(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %shift = arith.constant 3.0 : f32
  %six = arith.constant 6.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.addf %x, %shift : f32
    %1 = arith.maximumf %0, %zero : f32
    %2 = arith.minimumf %1, %six : f32
    %3 = arith.mulf %x, %2 : f32
    %4 = arith.divf %3, %six : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @hardswish_divides_first(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [hardswish] ->
// CHECK-NEXT: return %[[Y]]
func.func @hardswish_divides_first(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %six = arith.constant 6.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.divf %x, %six : f32
    %1 = arith.addf %0, %half : f32
    %2 = arith.minimumf %1, %one : f32
    %3 = arith.maximumf %2, %zero : f32
    %4 = arith.mulf %3, %x : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @two_steps(
// CHECK: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [silu, tanh] ->
// CHECK-NEXT: return %[[Y]]
func.func @two_steps(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.negf %x : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %one, %1 : f32
    %3 = arith.divf %x, %2 : f32
    %4 = math.tanh %3 : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_relu_other_threshold(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_relu_other_threshold(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf ogt, %x, %one : f32
    %1 = arith.select %0, %x, %zero : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_relu_equality(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_relu_equality(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf oeq, %x, %zero : f32
    %1 = arith.select %0, %x, %zero : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_relu_scaled(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_relu_scaled(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 1.0001 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.mulf %x, %scale : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// Adding and subtracting 1.5 * 2^23 rounds to an integer.
// CHECK-LABEL: func @not_relu_rounded(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_relu_rounded(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %big = arith.constant 12582912.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.addf %x, %big : f32
    %1 = arith.subf %0, %big : f32
    %2 = arith.maximumf %1, %zero : f32
    linalg.yield %2 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_leaky_wrong_side(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_leaky_wrong_side(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.25 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.cmpf ogt, %x, %zero : f32
    %1 = arith.mulf %slope, %x : f32
    %2 = arith.select %0, %1, %x : f32
    linalg.yield %2 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_leaky_steep(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_leaky_steep(%a: !t, %init: !t) -> !t {
  %slope = arith.constant 2.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.mulf %x, %slope : f32
    %1 = arith.maximumf %0, %x : f32
    linalg.yield %1 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_clamp_nan(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_clamp_nan(%a: !t, %init: !t) -> !t {
  %nan = arith.constant 0x7FC00000 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.maximumf %x, %nan : f32
    linalg.yield %0 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_gelu_wrong_root(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_gelu_wrong_root(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %root = arith.constant 1.42 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.divf %x, %root : f32
    %1 = math.erf %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.mulf %2, %half : f32
    %4 = arith.mulf %x, %3 : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_gelu_square(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_gelu_square(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %two = arith.constant 2 : i64
  %cubic = arith.constant 0.044715 : f32
  %scale = arith.constant 0.797885 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = math.fpowi %x, %two : f32, i64
    %1 = arith.mulf %0, %cubic : f32
    %2 = arith.addf %x, %1 : f32
    %3 = arith.mulf %2, %scale : f32
    %4 = math.tanh %3 : f32
    %5 = arith.addf %one, %4 : f32
    %6 = arith.mulf %x, %half : f32
    %7 = arith.mulf %6, %5 : f32
    linalg.yield %7 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_sigmoid_wrong_sign(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_sigmoid_wrong_sign(%a: !t, %init: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = math.exp %x : f32
    %1 = arith.addf %0, %one : f32
    %2 = arith.divf %one, %1 : f32
    linalg.yield %2 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @not_hardswish_wrong_shift(
// CHECK-NOT: post_ops
// CHECK: linalg.generic
func.func @not_hardswish_wrong_shift(%a: !t, %init: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %shift = arith.constant 2.0 : f32
  %six = arith.constant 6.0 : f32
  %m = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = linalg.generic #unary ins(%m : !t) outs(%init : !t) {
  ^bb0(%x: f32, %out: f32):
    %0 = arith.addf %x, %shift : f32
    %1 = arith.maximumf %0, %zero : f32
    %2 = arith.minimumf %1, %six : f32
    %3 = arith.mulf %x, %2 : f32
    %4 = arith.divf %3, %six : f32
    linalg.yield %4 : f32
  } -> !t
  return %y : !t
}
