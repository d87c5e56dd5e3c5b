// Every norm here folds, and the numbers stay the same.

// RUN: %compare %s --types f32 --loops --via=--amp-fold-conv-bn
// RUN: %compare %s
// RUN: sed -E 's/dense_resource<(random|positive)>/dense<0.5>/' %s > %t.mlir
// RUN: amp-opt %t.mlir --amp-fold-conv-bn --verify-diagnostics -o %t.folded.mlir
// RUN: FileCheck %s < %t.folded.mlir
// RUN: amp-opt %t.folded.mlir --amp-fold-conv-bn | diff - %t.folded.mlir

// Raising hides no norm from the fold.
// RUN: amp-opt %t.mlir --amp-raise-to-dnn --amp-fold-conv-bn --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=RAISED --implicit-check-not=dnn.batch_norm
// RAISED-COUNT-9: dnn.convolution {{.*}} bias(

// All sizes are 4 where they can be, so that only indexing tells the axes apart.
!in = tensor<4x4x6x6xf32>
!out = tensor<4x4x4x4xf32>
!vector = tensor<4xf32>
!column = tensor<4x1x1xf32>

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#second = affine_map<(n, c, h, w) -> (c)>
#column = affine_map<(n, c, h, w) -> (c, 0, 0)>
#each = affine_map<(c) -> (c)>
#loops = ["parallel", "parallel", "parallel", "parallel"]
#by_column = {indexing_maps = [#all, #column, #all], iterator_types = #loops}
#on_second = {indexing_maps = [#all, #second, #second, #all], iterator_types = #loops}
#on_vector = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}

// CHECK-LABEL: func @five_inputs_and_relu
// CHECK: %[[Y:.*]] = linalg.conv_2d_nchw_fchw
// CHECK: linalg.generic {{.*}} ins(%[[Y]] : tensor<4x4x4x4xf32>)
// CHECK-NOT: arith.mulf
// CHECK: arith.maximumf
func.func @five_inputs_and_relu(%x: !in) -> !out {
  %stored = arith.constant dense_resource<random> : tensor<3x3x16xf32>
  %split = tensor.expand_shape %stored [[0], [1], [2, 3]] output_shape [3, 3, 4, 4] : tensor<3x3x16xf32> into tensor<3x3x4x4xf32>
  %w0 = tensor.empty() : tensor<4x4x3x3xf32>
  %w = linalg.transpose ins(%split : tensor<3x3x4x4xf32>) outs(%w0 : tensor<4x4x3x3xf32>) permutation = [3, 2, 0, 1]
  %b = arith.constant dense_resource<random> : !vector
  %empty = tensor.empty() : !out
  %init = linalg.broadcast ins(%b : !vector) outs(%empty : !out) dimensions = [0, 2, 3]
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : !in, tensor<4x4x3x3xf32>) outs(%init : !out) -> !out
  %gamma = arith.constant dense_resource<random> : !vector
  %beta = arith.constant dense_resource<random> : !vector
  %mean = arith.constant dense_resource<random> : !vector
  %variance = arith.constant dense_resource<positive> : !vector
  %eps = arith.constant 1.0e-2 : f64
  %zero = arith.constant 0.0 : f32
  %z = linalg.generic {indexing_maps = [#all, #second, #second, #second, #second, #all], iterator_types = #loops}
      ins(%y, %gamma, %beta, %mean, %variance : !out, !vector, !vector, !vector, !vector) outs(%y : !out) {
  ^bb0(%v: f32, %g: f32, %s: f32, %m: f32, %var: f32, %o: f32):
    %0 = arith.truncf %eps : f64 to f32
    %1 = arith.addf %var, %0 : f32
    %2 = math.rsqrt %1 : f32
    %3 = arith.subf %v, %m : f32
    %4 = arith.mulf %3, %2 : f32
    %5 = arith.mulf %g, %4 : f32
    %6 = arith.addf %5, %s : f32
    %7 = arith.maximumf %6, %zero : f32
    linalg.yield %7 : f32
  } -> !out
  return %z : !out
}

// The statistics are computed after the convolution, as torch-mlir does it.
// CHECK-LABEL: func @frozen_chain
// CHECK: cf.assert
// CHECK: %[[Y:.*]] = linalg.conv_2d_nchw_fchw
// CHECK-NEXT: return %[[Y]]
func.func @frozen_chain(%x: !in, %w: tensor<4x4x3x3xf32> {amp.frozen}, %mean: !column {amp.frozen},
                        %variance: !vector {amp.frozen, test.positive}) -> !out {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : !out
  %init = linalg.fill ins(%zero : f32) outs(%empty : !out) -> !out
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : !in, tensor<4x4x3x3xf32>) outs(%init : !out) -> !out
  %blank = tensor.empty() : !vector
  %deviation = linalg.sqrt ins(%variance : !vector) outs(%blank : !vector) -> !vector
  %inverse = linalg.generic #on_vector ins(%deviation : !vector) outs(%blank : !vector) {
  ^bb0(%v: f32, %o: f32):
    %nonzero = arith.cmpf one, %v, %zero : f32
    cf.assert %nonzero, "division by zero"
    %0 = arith.divf %one, %v : f32
    linalg.yield %0 : f32
  } -> !vector
  %scale = tensor.expand_shape %inverse [[0, 1, 2]] output_shape [4, 1, 1] : !vector into !column
  %centered = linalg.generic #by_column ins(%y, %mean : !out, !column) outs(%empty : !out) {
  ^bb0(%v: f32, %m: f32, %o: f32):
    %0 = arith.subf %v, %m : f32
    linalg.yield %0 : f32
  } -> !out
  %z = linalg.generic #by_column ins(%centered, %scale : !out, !column) outs(%empty : !out) {
  ^bb0(%v: f32, %s: f32, %o: f32):
    %0 = arith.mulf %v, %s : f32
    linalg.yield %0 : f32
  } -> !out
  return %z : !out
}

// CHECK-LABEL: func @named_ops_and_frozen_weights
// CHECK: %[[Y:.*]] = linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return %[[Y]]
func.func @named_ops_and_frozen_weights(%x: tensor<4x6x6x4xf32>, %w: tensor<3x3x4x4xf32> {amp.frozen}) -> !out {
  %init = arith.constant dense<0.25> : !out
  %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<4x6x6x4xf32>, tensor<3x3x4x4xf32>) outs(%init : !out) -> !out
  %empty = tensor.empty() : !out
  %a = arith.constant dense_resource<random> : !vector
  %b = arith.constant dense_resource<positive> : !vector
  %shift = linalg.broadcast ins(%a : !vector) outs(%empty : !out) dimensions = [0, 1, 2]
  %divisor = linalg.broadcast ins(%b : !vector) outs(%empty : !out) dimensions = [0, 1, 2]
  %0 = linalg.sub ins(%shift, %y : !out, !out) outs(%empty : !out) -> !out
  %1 = linalg.div ins(%0, %divisor : !out, !out) outs(%empty : !out) -> !out
  %2 = linalg.map { arith.addf } ins(%1, %shift : !out, !out) outs(%empty : !out)
  return %2 : !out
}

// CHECK-LABEL: func @grouped
// CHECK: linalg.conv_2d_ngchw_gfchw
// CHECK-NEXT: %[[Y:.*]] = tensor.collapse_shape
// CHECK-NEXT: return %[[Y]]
func.func @grouped(%x: tensor<4x2x2x6x6xf32>, %scale: !vector {amp.frozen}) -> !out {
  %stored = arith.constant dense_resource<random> : tensor<4x2x3x3xf32>
  %w = tensor.expand_shape %stored [[0, 1], [2], [3], [4]] output_shape [2, 2, 2, 3, 3] : tensor<4x2x3x3xf32> into tensor<2x2x2x3x3xf32>
  %b = arith.constant dense_resource<random> : !vector
  %empty = tensor.empty() : !out
  %biased = linalg.broadcast ins(%b : !vector) outs(%empty : !out) dimensions = [0, 2, 3]
  %init = tensor.expand_shape %biased [[0], [1, 2], [3], [4]] output_shape [4, 2, 2, 4, 4] : !out into tensor<4x2x2x4x4xf32>
  %groups = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<4x2x2x6x6xf32>, tensor<2x2x2x3x3xf32>)
      outs(%init : tensor<4x2x2x4x4xf32>) -> tensor<4x2x2x4x4xf32>
  %y = tensor.collapse_shape %groups [[0], [1, 2], [3], [4]] : tensor<4x2x2x4x4xf32> into !out
  %z = linalg.generic #on_second ins(%y, %scale, %b : !out, !vector, !vector) outs(%empty : !out) {
  ^bb0(%v: f32, %s: f32, %t: f32, %o: f32):
    %0 = arith.mulf %v, %s : f32
    %1 = arith.addf %0, %t : f32
    linalg.yield %1 : f32
  } -> !out
  return %z : !out
}

// The weights have filters before groups, and the result groups before filters.
// CHECK-LABEL: func @grouped_filters_first
// CHECK: %[[Y:.*]] = linalg.conv_2d_ngchw_fgchw
// CHECK-NEXT: return %[[Y]]
func.func @grouped_filters_first(%x: tensor<1x2x2x4x4xf32>) -> tensor<1x2x3x3x3xf32> {
  %w = arith.constant dense_resource<random> : tensor<3x2x2x2x2xf32>
  %init = arith.constant dense<0.0> : tensor<1x2x3x3x3xf32>
  %y = linalg.conv_2d_ngchw_fgchw ins(%x, %w : tensor<1x2x2x4x4xf32>, tensor<3x2x2x2x2xf32>)
      outs(%init : tensor<1x2x3x3x3xf32>) -> tensor<1x2x3x3x3xf32>
  %scale = arith.constant dense_resource<random> : tensor<3x2xf32>
  %shift = arith.constant dense_resource<random> : tensor<2xf32>
  %z = linalg.generic {
      indexing_maps = [affine_map<(n, g, f, h, w) -> (f, g)>, affine_map<(n, g, f, h, w) -> (g)>,
                       affine_map<(n, g, f, h, w) -> (n, g, f, h, w)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
      ins(%scale, %shift : tensor<3x2xf32>, tensor<2xf32>) outs(%y : tensor<1x2x3x3x3xf32>) {
  ^bb0(%s: f32, %t: f32, %v: f32):
    %0 = arith.mulf %v, %s : f32
    %1 = arith.addf %0, %t : f32
    linalg.yield %1 : f32
  } -> tensor<1x2x3x3x3xf32>
  return %z : tensor<1x2x3x3x3xf32>
}

// CHECK-LABEL: func @depth_multiplier_then_transpose
// CHECK: linalg.depthwise_conv_2d_nhwc_hwcm
// CHECK: %[[Y:.*]] = linalg.transpose
// CHECK-NEXT: return %[[Y]]
func.func @depth_multiplier_then_transpose(%x: tensor<4x6x6x2xf32>) -> !out {
  %w = arith.constant dense_resource<random> : tensor<3x3x2x2xf32>
  %init = arith.constant dense<0.0> : tensor<4x4x4x2x2xf32>
  %split = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %w : tensor<4x6x6x2xf32>, tensor<3x3x2x2xf32>)
      outs(%init : tensor<4x4x4x2x2xf32>) -> tensor<4x4x4x2x2xf32>
  %joined = tensor.collapse_shape %split [[0], [1], [2], [3, 4]] : tensor<4x4x4x2x2xf32> into !out
  %empty = tensor.empty() : !out
  %y = linalg.transpose ins(%joined : !out) outs(%empty : !out) permutation = [0, 3, 1, 2]
  %scale = arith.constant dense_resource<random> : !vector
  %shift = arith.constant dense_resource<random> : !vector
  %z = linalg.generic #on_second ins(%y, %scale, %shift : !out, !vector, !vector) outs(%empty : !out) {
  ^bb0(%v: f32, %s: f32, %t: f32, %o: f32):
    %0 = arith.mulf %v, %s : f32
    %1 = arith.subf %t, %0 : f32
    linalg.yield %1 : f32
  } -> !out
  return %z : !out
}

// A generic convolution with its weights first, and a norm that also transposes.
// CHECK-LABEL: func @generic_with_dynamic_batch
// CHECK: "reduction"
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0(%[[V:[^:]*]]: f32, %{{[^:]*}}: f32):
// CHECK-NEXT: linalg.yield %[[V]]
func.func @generic_with_dynamic_batch(%x: tensor<?x4x9xf32>) -> tensor<?x4x4xf32> {
  %w = arith.constant dense_resource<random> : tensor<4x3x4xf32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x4x9xf32>
  %empty = tensor.empty(%batch) : tensor<?x4x4xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x4x4xf32>) -> tensor<?x4x4xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(n, f, p, c, k) -> (c, k, f)>, affine_map<(n, f, p, c, k) -> (n, c, p * 2 + k)>,
                       affine_map<(n, f, p, c, k) -> (n, f, p)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%w, %x : tensor<4x3x4xf32>, tensor<?x4x9xf32>) outs(%init : tensor<?x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %0, %sum : f32
    linalg.yield %1 : f32
  } -> tensor<?x4x4xf32>
  %size = tensor.dim %y, %c0 : tensor<?x4x4xf32>
  %blank = tensor.empty(%size) : tensor<?x4x4xf32>
  %scale = arith.constant dense_resource<random> : !vector
  %z = linalg.generic {
      indexing_maps = [affine_map<(n, p, f) -> (n, f, p)>, affine_map<(n, p, f) -> (f)>, affine_map<(n, p, f) -> (n, p, f)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%y, %scale : tensor<?x4x4xf32>, !vector) outs(%blank : tensor<?x4x4xf32>) {
  ^bb0(%v: f32, %s: f32, %o: f32):
    %0 = arith.mulf %v, %s : f32
    linalg.yield %0 : f32
  } -> tensor<?x4x4xf32>
  return %z : tensor<?x4x4xf32>
}

// Two convolutions share their weights, and each has its own norm.
// CHECK-LABEL: func @depthwise_with_shared_weights
// CHECK: %[[A:.*]] = linalg.depthwise_conv_2d_nchw_chw
// CHECK: %[[B:.*]] = dnn.convolution
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @depthwise_with_shared_weights(%x: !in, %v: !vector {amp.frozen, test.positive}) -> (!out, !out) {
  %w = arith.constant dense_resource<random> : tensor<4x1x3x3xf32>
  %flat = tensor.collapse_shape %w [[0, 1], [2], [3]] : tensor<4x1x3x3xf32> into tensor<4x3x3xf32>
  %init = arith.constant dense<0.0> : !out
  %empty = tensor.empty() : !out
  %a = arith.constant dense_resource<random> : !vector
  %b = arith.constant dense_resource<positive> : !vector
  %0 = linalg.depthwise_conv_2d_nchw_chw ins(%x, %flat : !in, tensor<4x3x3xf32>) outs(%init : !out) -> !out
  %1 = dnn.batch_norm <channels_first> ins(%0 : !out) affine(%a, %b : !vector, !vector)
      statistics(%a, %b : !vector, !vector) outs(%empty : !out) {epsilon = 0.1 : f32} -> !out
  %2 = dnn.convolution <channels_first> ins(%x, %w : !in, tensor<4x1x3x3xf32>) bias(%v : !vector) outs(%empty : !out)
      {groups = 4, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> !out
  %3 = dnn.batch_norm <channels_first> ins(%2 : !out) affine(%b, %a : !vector, !vector)
      statistics(%b, %v : !vector, !vector) outs(%empty : !out) {epsilon = 0.1 : f32} -> !out
  return %1, %3 : !out, !out
}
