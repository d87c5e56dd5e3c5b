// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>
!row = tensor<8xf32>
#same = affine_map<(i, j) -> (i, j)>
#lhs = affine_map<(i, j, k) -> (i, k)>
#rhs = affine_map<(i, j, k) -> (k, j)>
#product = affine_map<(i, j, k) -> (i, j)>
#first = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func @allow(
func.func @allow(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: linalg.matmul {amp.narrow = {operands = array<i32: 0, 1>, type = {{b?f16}}}, amp.reason = "allowed"}
  // CHECK-SAME: tensor<8x8xf32>, tensor<8x8xf32>
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @allow_convolution(
func.func @allow_convolution(%x: tensor<1x2x5x5xf32>, %w: tensor<2x2x3x3xf32>, %d: tensor<2x1x1xf32>,
                             %out: tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32> {
  // CHECK: linalg.conv_2d_nchw_fchw {{.*}}"allowed"
  %a = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x2x5x5xf32>, tensor<2x2x3x3xf32>)
      outs(%out : tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32>
  // CHECK: linalg.depthwise_conv_2d_nchw_chw {{.*}}"allowed"
  %b = linalg.depthwise_conv_2d_nchw_chw ins(%a, %d : tensor<1x2x3x3xf32>, tensor<2x1x1xf32>)
      outs(%out : tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32>
  return %b : tensor<1x2x3x3xf32>
}

// CHECK-LABEL: func @allow_generic(
func.func @allow_generic(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: linalg.generic {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = linalg.generic {indexing_maps = [#lhs, #rhs, #product], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !t, !t) outs(%out : !t) {
  ^bb0(%l: f32, %r: f32, %sum: f32):
    %p = arith.mulf %r, %l : f32
    %s = arith.addf %p, %sum : f32
    linalg.yield %s : f32
  } -> !t
  return %a : !t
}

// The maps of a matmul, with another body.
// CHECK-LABEL: func @distance_is_no_contraction(
func.func @distance_is_no_contraction(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NOT: amp.narrow
  // CHECK: linalg.generic {{.*}}"denied"
  %a = linalg.generic {indexing_maps = [#lhs, #rhs, #product], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !t, !t) outs(%out : !t) {
  ^bb0(%l: f32, %r: f32, %sum: f32):
    %p = arith.subf %l, %r : f32
    %s = arith.addf %p, %sum : f32
    linalg.yield %s : f32
  } -> !t
  return %a : !t
}

// The body of a matmul, with other maps.
// CHECK-LABEL: func @variance_is_no_contraction(
func.func @variance_is_no_contraction(%x: !t, %w: !t, %out: !t, %row: !row) -> !row {
  // CHECK-NOT: amp.narrow
  // CHECK: linalg.generic {{.*}}"denied"
  %a = linalg.generic {indexing_maps = [#same, #same, #first], iterator_types = ["parallel", "reduction"]}
      ins(%x, %x : !t, !t) outs(%row : !row) {
  ^bb0(%l: f32, %r: f32, %sum: f32):
    %p = arith.mulf %l, %r : f32
    %s = arith.addf %p, %sum : f32
    linalg.yield %s : f32
  } -> !row
  return %a : !row
}

// CHECK-LABEL: func @follow(
func.func @follow(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.abs {{.*}}"cheaper"
  %b = linalg.abs ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: linalg.transpose {{.*}}"cheaper"
  %c = linalg.transpose ins(%b : !t) outs(%out : !t) permutation = [1, 0]
  // CHECK: tensor.collapse_shape {{.*}}"cheaper"
  %d = tensor.collapse_shape %c [[0, 1]] : !t into tensor<64xf32>
  // CHECK: tensor.concat {{.*}}"cheaper"
  %e = tensor.concat dim(0) %d, %d : (tensor<64xf32>, tensor<64xf32>) -> tensor<128xf32>
  // CHECK: tensor.extract_slice {{.*}}"cheaper"
  %f = tensor.extract_slice %e[3] [64] [1] : tensor<128xf32> to tensor<64xf32>
  // CHECK: tensor.expand_shape {{.*}}"cheaper"
  %g = tensor.expand_shape %f [[0, 1]] output_shape [8, 8] : tensor<64xf32> into !t
  // CHECK: math.tanh {{.*}}"cheaper"
  %h = math.tanh %g : !t
  // CHECK: dnn.softmax {{.*}}"cheaper"
  %i = dnn.softmax ins(%h : !t) outs(%out : !t) {axis = 1} -> !t
  %j = dnn.matmul ins(%i, %w : !t, !t) outs(%out : !t) -> !t
  return %j : !t
}

// Narrowing the sum would take two casts, where its result takes one.
// CHECK-LABEL: func @follow_only_if_cheaper(
func.func @follow_only_if_cheaper(%x: !t, %w: !t, %out: !t, %y: !t) -> !t {
  // CHECK: linalg.add {{.*}}"not-cheaper"
  %a = linalg.add ins(%x, %y : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %b = linalg.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @follow_needs_an_allowed_op(
func.func @follow_needs_an_allowed_op(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NOT: amp.narrow
  // CHECK: linalg.abs {{.*}}"no-allowed-op"
  %size = linalg.abs ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: linalg.map {{.*}}"wide-reader"
  %a = linalg.map { math.sqrt } ins(%size : !t) outs(%out : !t)
  // CHECK: linalg.log {{.*}}"denied"
  %b = linalg.log ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// A comparison that picks one of its operands is no discrete decision.
// CHECK-LABEL: func @relu_by_select_follows(
func.func @relu_by_select_follows(%x: !t, %w: !t, %out: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.generic {{.*}}operands = array<i32: 0, 1>, results = array<i32: 0>, type = {{.*}}"cheaper"
  %b = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !t) outs(%out : !t) {
  ^bb0(%in: f32, %unused: f32):
    %positive = arith.cmpf ugt, %in, %zero : f32
    %relu = arith.select %positive, %in, %zero : f32
    linalg.yield %relu : f32
  } -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// The exp does not reach the result unbounded.
// CHECK-LABEL: func @sigmoid_follows(
func.func @sigmoid_follows(%x: !t, %w: !t, %out: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.generic {{.*}}results = array<i32: 0>, type = {{.*}}"cheaper"
  %b = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !t) outs(%out : !t) {
  ^bb0(%in: f32, %unused: f32):
    %negated = arith.negf %in : f32
    %exp = math.exp %negated : f32
    %divisor = arith.addf %exp, %one : f32
    %sigmoid = arith.divf %one, %divisor : f32
    linalg.yield %sigmoid : f32
  } -> !t
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @deny(
func.func @deny(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.exp {{.*}}"denied"
  %b = linalg.exp ins(%a : !t) outs(%out : !t) -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: math.log {{.*}}"denied"
  %d = math.log %c : !t
  %e = dnn.matmul ins(%d, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.mul {{.*}}"denied"
  %f = linalg.mul ins(%e, %e : !t, !t) outs(%out : !t) -> !t
  %g = dnn.matmul ins(%f, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.powf {{.*}}"denied"
  %h = linalg.powf ins(%g, %x : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %i = dnn.matmul ins(%h, %w : !t, !t) outs(%out : !t) -> !t
  return %i : !t
}

// CHECK-LABEL: func @keep_after_narrow(
func.func @keep_after_narrow(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.copy {{.*}}"cheaper"
  %b = linalg.copy ins(%a : !t) outs(%out : !t) -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// A follow op would be narrow here.
// CHECK-LABEL: func @keep_after_wide(
func.func @keep_after_wide(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: linalg.copy {{.*}}"kept"
  %a = linalg.copy ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: linalg.transpose {{.*}}"cheaper"
  %b = linalg.transpose ins(%w : !t) outs(%out : !t) permutation = [1, 0]
  // CHECK: linalg.matmul {{.*}}"allowed"
  %c = linalg.matmul ins(%a, %b : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @keep_holds_its_producer(
func.func @keep_holds_its_producer(%x: !t, %w: !t, %out: !t) -> (!t, !t) {
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.copy {{.*}}"exact-reader"
  %b = linalg.copy ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %c = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b, %c : !t, !t
}
