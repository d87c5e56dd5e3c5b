// RUN: amp-opt %s --amp-fold-conv-bn --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: amp-opt %t --amp-fold-conv-bn | diff - %t

// Integration/folding.mlir checks the numbers for more layouts.

!image = tensor<1x2x2xf32>
!weights = tensor<2x2x1xf32>
!vector = tensor<2xf32>

#all = affine_map<(n, c, w) -> (n, c, w)>
#each = affine_map<(c) -> (c)>
#by_column = {
  indexing_maps = [affine_map<(n, c, w) -> (0, c, w)>, affine_map<(n, c, w) -> (c, 0)>, #all],
  iterator_types = ["parallel", "parallel", "parallel"]
}

// Nothing is left of the statistics, not even the assertion.
// CHECK-LABEL: func @computed_scale
// CHECK-NEXT: %[[W:.*]] = arith.constant dense<{{\[\[\[}}5.000000e-01], [5.000000e-01]], {{\[\[}}2.500000e-01], [2.500000e-01]]]>
// CHECK-NEXT: %[[B:.*]] = arith.constant dense<[1.500000e+00, 3.750000e+00]>
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: %[[INIT:.*]] = linalg.broadcast ins(%[[B]] : {{.*}} dimensions = [0, 2]
// CHECK-NEXT: %[[Y:.*]] = linalg.conv_1d_ncw_fcw ins(%{{.*}}, %[[W]] : {{.*}} outs(%[[INIT]]
// CHECK-NEXT: return %[[Y]]
func.func @computed_scale(%x: !image) -> !image {
  %w = arith.constant dense<1.0> : !weights
  %v = arith.constant dense<[3.0, 15.0]> : !vector
  %empty = tensor.empty() : !image
  %init = linalg.generic {indexing_maps = [affine_map<(n, c, w) -> (c)>, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v : !vector) outs(%empty : !image) {
  ^bb0(%b: f32, %o: f32):
    linalg.yield %b : f32
  } -> !image
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%init : !image) -> !image
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %inverse = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%v : !vector) outs(%v : !vector) {
  ^bb0(%variance: f32, %o: f32):
    %0 = arith.addf %variance, %one : f32
    %1 = math.sqrt %0 : f32
    %nonzero = arith.cmpf one, %1, %zero : f32
    cf.assert %nonzero, "division by zero"
    %2 = arith.divf %one, %1 : f32
    linalg.yield %2 : f32
  } -> !vector
  %scale = tensor.expand_shape %inverse [[0, 1]] output_shape [2, 1] : !vector into tensor<2x1xf32>
  %z = linalg.generic #by_column ins(%y, %scale : !image, tensor<2x1xf32>) outs(%empty : !image) {
  ^bb0(%in: f32, %s: f32, %o: f32):
    %0 = arith.mulf %in, %s : f32
    linalg.yield %0 : f32
  } -> !image
  return %z : !image
}

// In f32, 1 + 1e8 - 1e8 would be 0.
// CHECK-LABEL: func @rounded_once
// CHECK: arith.constant dense<1.000000e+08> : tensor<2x2x1xf32>
// CHECK-NEXT: arith.constant dense<1.000000e+08> : tensor<2xf32>
func.func @rounded_once(%x: !image) -> !image {
  %w = arith.constant dense<1.0> : !weights
  %init = arith.constant dense<1.0> : !image
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%init : !image) -> !image
  %large = arith.constant dense<1.0e8> : tensor<2x1xf32>
  %z = linalg.generic #by_column ins(%y, %large : !image, tensor<2x1xf32>) outs(%y : !image) {
  ^bb0(%in: f32, %c: f32, %o: f32):
    %0 = arith.addf %in, %c : f32
    %1 = arith.subf %0, %c : f32
    %2 = arith.mulf %1, %c : f32
    linalg.yield %2 : f32
  } -> !image
  return %z : !image
}

// The first scale folds. The second, past a value that is returned, does not.
// CHECK-LABEL: func @up_to_a_shared_value
// CHECK: %[[Y:.*]] = linalg.conv_1d_ncw_fcw
// CHECK-NEXT: %[[Z:.*]] = linalg.mul ins(%[[Y]],
// CHECK-NEXT: return %[[Y]], %[[Z]]
func.func @up_to_a_shared_value(%x: !image) -> (!image, !image) {
  %w = arith.constant dense<1.0> : !weights
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %zero = arith.constant dense<0.0> : !image
  %scale = linalg.broadcast ins(%v : !vector) outs(%zero : !image) dimensions = [0, 2]
  // expected-remark @below {{the convolution's result has another user}}
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %0 = linalg.mul ins(%y, %scale : !image, !image) outs(%zero : !image) -> !image
  %1 = linalg.mul ins(%0, %scale : !image, !image) outs(%zero : !image) -> !image
  return %0, %1 : !image, !image
}

// CHECK-LABEL: func @other_assertions_stay
// CHECK: linalg.conv_1d_ncw_fcw
// CHECK-NOT: arith.mulf
// CHECK: cf.assert
func.func @other_assertions_stay(%x: !image, %valid: i1) -> !image {
  %w = arith.constant dense<1.0> : !weights
  %zero = arith.constant dense<0.0> : !image
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %scale = arith.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %z = linalg.generic #by_column ins(%y, %scale : !image, tensor<2x1xf32>) outs(%zero : !image) {
  ^bb0(%in: f32, %s: f32, %o: f32):
    %0 = arith.mulf %in, %s : f32
    cf.assert %valid, "invalid"
    linalg.yield %0 : f32
  } -> !image
  return %z : !image
}

// CHECK-LABEL: func @one_channel_in_f64_inside_a_loop
// CHECK: scf.for
// CHECK: arith.constant dense<[2.000000e-01, 4.000000e-01]> : tensor<2xf64>
// CHECK: %[[Y:.*]] = linalg.conv_1d
// CHECK-NEXT: scf.yield %[[Y]]
func.func @one_channel_in_f64_inside_a_loop(%x: tensor<2xf64>, %n: index) -> tensor<1xf64> {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf64>
  %scale = arith.constant dense<0.2> : tensor<1xf64>
  %0 = scf.for %i = %n to %n step %n iter_args(%last = %scale) -> tensor<1xf64> {
    %y = linalg.conv_1d ins(%x, %w : tensor<2xf64>, tensor<2xf64>) outs(%scale : tensor<1xf64>) -> tensor<1xf64>
    %z = linalg.mul ins(%y, %scale : tensor<1xf64>, tensor<1xf64>) outs(%last : tensor<1xf64>) -> tensor<1xf64>
    scf.yield %z : tensor<1xf64>
  }
  return %0 : tensor<1xf64>
}
