// RUN: amp-opt %s --allow-unregistered-dialect --amp-fuse-post-ops | FileCheck %s
// RUN: amp-opt %s --allow-unregistered-dialect --amp-fuse-post-ops --amp-fuse-post-ops | FileCheck %s

!t = tensor<4x4xf32>
!h = tensor<4x4xbf16>
!v = tensor<4xf32>
!image = tensor<1x4x4xf32>
!filter = tensor<4x4x1xf32>
#id = affine_map<(i, j) -> (i, j)>

// Both addends are convolutions, and the second is defined below the first.
// CHECK-LABEL: func @downsample_block(
// CHECK: %[[SKIP:.*]] = dnn.convolution {{.*}} bias(%arg3 : tensor<4xf32>) outs(%arg4 : tensor<1x4x4xf32>) {
// CHECK-NEXT: %[[Y:.*]] = dnn.convolution {{.*}} outs(%[[SKIP]] : tensor<1x4x4xf32>) post_ops [sum, relu]
// CHECK-NEXT: return %[[Y]]
func.func @downsample_block(%x: !image, %z: !image, %w: !filter, %b: !v, %init: !image) -> !image {
  %main = dnn.convolution <channels_first> ins(%x, %w : !image, !filter) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %down = dnn.convolution <channels_first> ins(%z, %w : !image, !filter) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %bias = linalg.broadcast ins(%b : !v) outs(%init : !image) dimensions = [0, 2]
  %skip = linalg.add ins(%bias, %down : !image, !image) outs(%init : !image) -> !image
  %sum = linalg.add ins(%skip, %main : !image, !image) outs(%init : !image) -> !image
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%init : !image) -> !image
  %y = linalg.max ins(%zeros, %sum : !image, !image) outs(%init : !image) -> !image
  return %y : !image
}

// CHECK-LABEL: func @unit_dimensions(
// CHECK: %[[B:.*]] = tensor.collapse_shape %arg2 {{.*}} into tensor<4xf32>
// CHECK-NEXT: %[[Y:.*]] = dnn.convolution {{.*}} bias(%[[B]] : {{.*}} post_ops [tanh]
// CHECK-NEXT: return %[[Y]]
func.func @unit_dimensions(%x: !image, %w: !filter, %b: tensor<4x1xf32>, %init: !image) -> !image {
  %c = dnn.convolution <channels_first> ins(%x, %w : !image, !filter) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %y = linalg.generic {indexing_maps = [affine_map<(n, c, w) -> (0, c, w)>, affine_map<(n, c, w) -> (c, 0)>,
                                        affine_map<(n, c, w) -> (n, c, w)>],
                       iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%c, %b : !image, tensor<4x1xf32>) outs(%init : !image) {
  ^bb0(%in: f32, %bias: f32, %out: f32):
    %0 = arith.addf %in, %bias : f32
    %1 = math.tanh %0 : f32
    linalg.yield %1 : f32
  } -> !image
  return %y : !image
}

// CHECK-LABEL: func @spread_over_ops(
// CHECK-NEXT: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [silu, clip(0.000000e+00, 1.000000e+00)]
// CHECK-NEXT: return %[[Y]]
func.func @spread_over_ops(%a: !t, %init: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %ones = arith.constant dense<1.0> : !t
  %x = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %0 = linalg.negf ins(%x : !t) outs(%init : !t) -> !t
  %1 = linalg.map { math.exp } ins(%0 : !t) outs(%init : !t)
  %2 = arith.addf %1, %ones : !t
  %3 = linalg.reciprocal ins(%2 : !t) outs(%init : !t) -> !t
  %4 = linalg.mul ins(%x, %3 : !t, !t) outs(%x : !t) -> !t
  %5 = arith.maximumf %4, %zeros : !t
  %6 = arith.minimumf %5, %ones : !t
  return %6 : !t
}

// CHECK-LABEL: func @reads_outs(
// CHECK-NEXT: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [tanh]
// CHECK-NEXT: return %[[Y]]
func.func @reads_outs(%a: !t, %w: !dnn.packed<4x4xf32>, %init: !t) -> !t {
  %x = dnn.matmul ins(%a, %w : !t, !dnn.packed<4x4xf32>) outs(%init : !t) -> !t
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%x : !t) {
  ^bb0(%out: f32):
    %0 = math.tanh %out : f32
    linalg.yield %0 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @uniform_bias(
// CHECK: %[[B:.*]] = arith.constant dense<2.000000e+00> : tensor<4xf32>
// CHECK-NEXT: %[[Y:.*]] = dnn.matmul {{.*}} bias(%[[B]] :
// CHECK-NEXT: return %[[Y]]
func.func @uniform_bias(%a: !t, %init: !t) -> !t {
  %twos = arith.constant dense<2.0> : !t
  %x = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = arith.addf %x, %twos : !t
  return %y : !t
}

// CHECK-LABEL: func @through_reshape(
// CHECK: %[[SKIP:.*]] = "other.make"
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %[[SKIP]]
// CHECK-NEXT: %[[M:.*]] = dnn.matmul {{.*}} bias(%arg2 : {{.*}} outs(%[[FLAT]] : {{.*}} post_ops [sum]
// CHECK-NEXT: %[[Y:.*]] = tensor.expand_shape %[[M]]
// CHECK-NEXT: return %[[Y]]
!flat = tensor<?x4xf32>
!split = tensor<?x2x4xf32>
func.func @through_reshape(%a: !flat, %w: !t, %b: !v, %init: !flat, %n: index) -> !split {
  %m = dnn.matmul ins(%a, %w : !flat, !t) outs(%init : !flat) -> !flat
  %x = tensor.expand_shape %m [[0, 1], [2]] output_shape [%n, 2, 4] : !flat into !split
  %empty = tensor.empty(%n) : !split
  %bias = linalg.broadcast ins(%b : !v) outs(%empty : !split) dimensions = [0, 1]
  %biased = arith.addf %x, %bias : !split
  %skip = "other.make"() : () -> !split
  %y = arith.addf %biased, %skip : !split
  return %y : !split
}

// CHECK-LABEL: func @size_query_is_no_user(
// CHECK-NEXT: %[[Y:.*]] = dnn.matmul {{.*}} post_ops [tanh]
// CHECK-NEXT: return %[[Y]]
func.func @size_query_is_no_user(%a: !flat, %w: !t, %init: !flat) -> !flat {
  %x = dnn.matmul ins(%a, %w : !flat, !t) outs(%init : !flat) -> !flat
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !flat
  %empty = tensor.empty(%n) : !flat
  %y = linalg.tanh ins(%x : !flat) outs(%empty : !flat) -> !flat
  return %y : !flat
}

// CHECK-LABEL: func @nothing_after_narrowing(
// CHECK: %[[M:.*]] = dnn.matmul {{.*}} post_ops [tanh] -> tensor<4x4xbf16>
// CHECK-NEXT: math.tanh %[[M]]
func.func @nothing_after_narrowing(%a: !h, %init: !t, %narrow: !h) -> !h {
  %x = dnn.matmul ins(%a, %a : !h, !h) outs(%init : !t) -> !t
  %0 = math.tanh %x : !t
  %1 = linalg.copy ins(%0 : !t) outs(%narrow : !h) -> !h
  %2 = math.tanh %1 : !h
  return %2 : !h
}

// CHECK-LABEL: func @casts_that_stay(
// CHECK-NOT: post_ops
// CHECK-COUNT-3: arith.truncf
func.func @casts_that_stay(%a: !h, %wide: !t, %init: !t) -> (!t, !h, !h) {
  %x = dnn.matmul ins(%a, %a : !h, !h) outs(%init : !t) -> !t
  %down = arith.truncf %x : !t to !h
  %up = arith.extf %down : !h to !t
  %round_trip = math.tanh %up : !t
  %y = dnn.matmul ins(%a, %a : !h, !h) outs(%init : !t) -> !t
  %chopped = arith.truncf %y toward_zero : !t to !h
  %z = dnn.matmul ins(%wide, %wide : !t, !t) outs(%init : !t) -> !t
  %from_f32 = arith.truncf %z : !t to !h
  return %round_trip, %chopped, %from_f32 : !t, !h, !h
}

// CHECK-LABEL: func @not_a_bias(
// CHECK-NOT: bias(
// CHECK-COUNT-3: arith.addf
func.func @not_a_bias(%a: !t, %b: !v, %init: !t) -> (!t, !t, !t) {
  %rows = linalg.broadcast ins(%b : !v) outs(%init : !t) dimensions = [1]
  %columns = linalg.broadcast ins(%b : !v) outs(%init : !t) dimensions = [0]
  %x = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %wrong_axis = arith.addf %x, %rows : !t
  %y = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) post_ops [relu] -> !t
  %after_relu = arith.addf %y, %columns : !t
  %z = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) {result_permutation = array<i64: 1, 0>} -> !t
  %permuted = arith.addf %z, %columns : !t
  "other.use"(%rows, %columns) : (!t, !t) -> ()
  return %wrong_axis, %after_relu, %permuted : !t, !t, !t
}

// CHECK-LABEL: func @addend_not_dead_or_not_owned(
// CHECK-NOT: post_ops
// CHECK: return
func.func @addend_not_dead_or_not_owned(%a: !t, %arg: !t, %long: tensor<16xf32>, %init: !t) -> (!t, !t, !t, !t, !t) {
  %0 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %argument = arith.addf %0, %arg : !t
  %view = tensor.expand_shape %long [[0, 1]] output_shape [4, 4] : tensor<16xf32> into !t
  %1 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %view_of_argument = arith.addf %1, %view : !t
  %live = math.exp %a : !t
  %2 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %read_later = arith.addf %2, %live : !t
  %source = math.sin %a : !t
  %3 = dnn.matmul ins(%source, %a : !t, !t) outs(%init : !t) -> !t
  %own_source = arith.addf %3, %source : !t
  return %argument, %view_of_argument, %read_later, %live, %own_source : !t, !t, !t, !t, !t
}

// CHECK-LABEL: func @one_sum_only(
// CHECK: %[[M:.*]] = dnn.matmul {{.*}} post_ops [sum] ->
// CHECK-NEXT: arith.addf %[[M]]
func.func @one_sum_only(%a: !t, %init: !t) -> !t {
  %first = math.exp %a : !t
  %second = math.sin %a : !t
  %x = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %0 = arith.addf %x, %first : !t
  %1 = arith.addf %0, %second : !t
  return %1 : !t
}

// CHECK-LABEL: func @barriers(
// CHECK-NOT: post_ops
// CHECK: return
func.func @barriers(%a: !t, %init: !t, %c: i1, %buffer: memref<4x4xf32>, %other: memref<4x4xf32>)
    -> (!t, !t, !t, !t, !t, !t, !t) {
  %0 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %shared = math.tanh %0 : !t
  %1 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %pinned_user = math.tanh %1 {amp.precision = "f32"} : !t
  %2 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) {amp.precision = "f32"} -> !t
  %pinned_producer = math.tanh %2 : !t
  %3 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %clone = linalg.copy ins(%3 : !t) outs(%init : !t) -> !t
  %cloned = math.tanh %clone : !t
  %4 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %inserted = tensor.insert_slice %4 into %init[0, 0] [4, 4] [1, 1] : !t into !t
  %moved = math.tanh %inserted : !t
  %5 = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %nested = scf.if %c -> !t {
    %y = math.tanh %5 : !t
    scf.yield %y : !t
  } else {
    scf.yield %a : !t
  }
  dnn.matmul ins(%other, %other : memref<4x4xf32>, memref<4x4xf32>) outs(%buffer : memref<4x4xf32>)
  linalg.tanh ins(%buffer : memref<4x4xf32>) outs(%buffer : memref<4x4xf32>)
  return %0, %shared, %pinned_user, %pinned_producer, %cloned, %moved, %nested : !t, !t, !t, !t, !t, !t, !t
}

// CHECK-LABEL: func @pinned_function(
// CHECK: dnn.matmul {{.*}} post_ops [tanh]
func.func @pinned_function(%a: !t, %init: !t) -> !t attributes {amp.precision = "f32"} {
  %x = dnn.matmul ins(%a, %a : !t, !t) outs(%init : !t) -> !t
  %y = math.tanh %x : !t
  return %y : !t
}
