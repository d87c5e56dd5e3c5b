// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Contractions, sums and means accumulate in f32.

!t = tensor<8x8xf32>
!row = tensor<8xf32>
#same = affine_map<(i, j) -> (i, j)>
#lhs = affine_map<(i, j, k) -> (i, k)>
#rhs = affine_map<(i, j, k) -> (k, j)>
#product = affine_map<(i, j, k) -> (i, j)>

// CHECK-LABEL: func @bias_in_outs(
func.func @bias_in_outs(%x: !t, %w: !t, %out: !t, %bias: !row) -> !t {
  // CHECK: %[[BIAS:.*]] = linalg.broadcast ins(%arg3 : tensor<8xf32>) outs(%arg2 : tensor<8x8xf32>)
  %spread = linalg.broadcast ins(%bias : !row) outs(%out : !t) dimensions = [1]
  // CHECK: linalg.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>) outs(%[[BIAS]] : tensor<8x8xf32>)
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%spread : !t) -> !t
  %b = linalg.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @generic_contraction(
func.func @generic_contraction(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: "reduction"]} ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>) outs(%arg2 : tensor<8x8xf32>)
  // CHECK-COUNT-2: arith.extf
  // CHECK-NEXT: arith.mulf {{.*}} : f32
  // CHECK-NEXT: arith.addf {{.*}} : f32
  // CHECK-NEXT: linalg.yield
  %a = linalg.generic {indexing_maps = [#lhs, #rhs, #product], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !t, !t) outs(%out : !t) {
  ^bb0(%l: f32, %r: f32, %sum: f32):
    %p = arith.mulf %l, %r : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> !t
  return %a : !t
}

// CHECK-LABEL: func @sum(
func.func @sum(%x: !t, %w: !t, %out: !t, %row: !row) -> !t {
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.reduce { arith.addf {{.*}} ins({{.*}} : tensor<8x8xf32>) outs(%arg3 : tensor<8xf32>)
  %sums = linalg.reduce { arith.addf } ins(%a : !t) outs(%row : !row) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : !row) outs(%out : !t) dimensions = [1]
  %b = dnn.matmul ins(%spread, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// Each update is added to an element that an earlier one may have changed.
// CHECK-LABEL: func @scatter_add(
func.func @scatter_add(%x: !t, %w: !t, %out: !t) -> !t {
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.generic {{.*}} outs(%arg2 : tensor<8x8xf32>)
  // CHECK-NEXT: ^bb0(%{{.*}}: f32, %{{.*}}: f32):
  // CHECK-NEXT: arith.addf
  %b = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (i floordiv 2, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : !t) outs(%out : !t) {
  ^bb0(%update: f32, %old: f32):
    %new = arith.addf %old, %update : f32
    linalg.yield %new : f32
  } -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

!image = tensor<1x1x8x8xf32>

// dnn.pool sums in f32 whatever its types are, and linalg in the type of its result.
// CHECK-LABEL: func @pooling(
func.func @pooling(%x: !image, %w: tensor<1x1x1x1xf32>, %out: !image) -> !image {
  %window = tensor.empty() : tensor<1x1xf32>
  // CHECK: linalg.pooling_nchw_sum ins(%arg0, %{{.*}} : tensor<1x1x8x8xf32>, tensor<1x1xf32>) outs(%arg2 : tensor<1x1x8x8xf32>)
  %a = linalg.pooling_nchw_sum ins(%x, %window : !image, tensor<1x1xf32>) outs(%out : !image) -> !image
  %b = dnn.convolution <channels_first> ins(%a, %w : !image, tensor<1x1x1x1xf32>) outs(%out : !image)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> !image
  // CHECK: dnn.pool <average> {{.*}} : tensor<1x1x8x8x[[T]]>) outs({{.*}} : tensor<1x1x8x8x[[T]]>)
  %c = dnn.pool <average> <channels_first> ins(%b : !image) outs(%out : !image)
      {window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>} -> !image
  %lowest = arith.constant dense<0xFF800000> : !image
  // CHECK: linalg.pooling_nchw_max ins({{.*}} : tensor<1x1x8x8x[[T]]>, tensor<1x1xf32>) outs({{.*}} : tensor<1x1x8x8x[[T]]>)
  %d = linalg.pooling_nchw_max ins(%c, %window : !image, tensor<1x1xf32>) outs(%lowest : !image) -> !image
  %e = linalg.conv_2d_nchw_fchw ins(%d, %w : !image, tensor<1x1x1x1xf32>) outs(%out : !image) -> !image
  return %e : !image
}

// CHECK-LABEL: func @shared_empty_and_fill(
func.func @shared_empty_and_fill(%x: !t, %w: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %out = tensor.empty() : !t
  // CHECK: %[[WIDE:.*]] = linalg.fill ins(%{{.*}} : f32)
  // CHECK: %[[NARROW:.*]] = linalg.fill ins(%{{.*}} : [[T]])
  %zeros = linalg.fill ins(%zero : f32) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}} outs(%[[WIDE]] : tensor<8x8xf32>)
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%zeros : !t) -> !t
  // CHECK: linalg.max ins(%{{.*}}, %[[NARROW]] : {{.*}}) -> tensor<8x8x[[T]]>
  %b = linalg.max ins(%a, %zeros : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}} outs(%[[WIDE]] : tensor<8x8xf32>)
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%zeros : !t) -> !t
  return %c : !t
}
