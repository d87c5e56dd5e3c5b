// Every norm here folds, in TOSA, and the numbers stay the same.

// RUN: %compare %s --types f32 --loops --via=--amp-fold-conv-bn
// RUN: %compare %s --types f32 bf16
// RUN: sed -E 's/dense_resource<(random|positive)>/dense<0.5>/' %s > %t.mlir
// RUN: amp-opt %t.mlir --amp-fold-conv-bn --verify-diagnostics -o %t.folded.mlir
// RUN: FileCheck %s --implicit-check-not='{{(arith|linalg|tensor)\.}}' < %t.folded.mlir
// RUN: amp-opt %t.folded.mlir %validate-any-level -o /dev/null
// RUN: amp-opt %t.folded.mlir --amp-fold-conv-bn | diff - %t.folded.mlir

// All sizes are 4 where they can be, so that only indexing tells the axes apart.
!image = tensor<4x4x4x4xf32>
!filter = tensor<4x3x3x4xf32>
!vector = tensor<4xf32>
!last = tensor<1x1x1x4xf32>
!second = tensor<1x4x1x1xf32>
!zero = tensor<1xf32>
!i8 = tensor<1xi8>
!s4 = !tosa.shape<4>
!conv = (!image, !filter, !vector, !zero, !zero) -> !image
#conv = {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}

// CHECK-LABEL: func @channels_first(
// CHECK: tosa.conv2d
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: return
func.func @channels_first(%x: !image) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %oihw = "tosa.const"() <{values = dense_resource<random> : tensor<4x4x3x3xf32>}> : () -> tensor<4x4x3x3xf32>
  %b = "tosa.const"() <{values = dense_resource<random> : !vector}> : () -> !vector
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector}> : () -> !vector
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector}> : () -> !vector
  %epsilon = "tosa.const"() <{values = dense<1.0e-3> : !zero}> : () -> !zero
  %gamma = "tosa.const"() <{values = dense_resource<random> : !second}> : () -> !second
  %beta = "tosa.const"() <{values = dense_resource<random> : !second}> : () -> !second
  %column = tosa.const_shape {values = dense<[1, 4, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %w = tosa.transpose %oihw {perms = array<i32: 0, 2, 3, 1>} : (tensor<4x4x3x3xf32>) -> !filter
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.transpose %0 {perms = array<i32: 0, 3, 1, 2>} : (!image) -> !image
  %center = tosa.reshape %mean, %column : (!vector, !s4) -> !second
  %2 = tosa.sub %1, %center : (!image, !second) -> !image
  %guarded = tosa.add %epsilon, %variance : (!zero, !vector) -> !vector
  %inverse = tosa.rsqrt %guarded : (!vector) -> !vector
  %scale = tosa.reshape %inverse, %column : (!vector, !s4) -> !second
  %3 = tosa.mul %2, %scale, %shift : (!image, !second, !i8) -> !image
  %4 = tosa.mul %gamma, %3, %shift : (!second, !image, !i8) -> !image
  %5 = tosa.add %4, %beta : (!image, !second) -> !image
  return %5 : !image
}

// CHECK-LABEL: func @depth_multiplier(
// CHECK: tosa.depthwise_conv2d
// CHECK-NEXT: return
func.func @depth_multiplier(%x: tensor<?x4x4x2xf32>) -> tensor<?x4x4x4xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x3x2x2xf32>}> : () -> tensor<3x3x2x2xf32>
  %b = "tosa.const"() <{values = dense_resource<random> : !vector}> : () -> !vector
  %variance = "tosa.const"() <{values = dense_resource<positive> : !last}> : () -> !last
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !last}> : () -> !last
  %0 = "tosa.depthwise_conv2d"(%x, %w, %b, %z, %z) <#conv> : (tensor<?x4x4x2xf32>, tensor<3x3x2x2xf32>, !vector, !zero, !zero) -> tensor<?x4x4x4xf32>
  %deviation = tosa.pow %variance, %half : (!last, tensor<1x1x1x1xf32>) -> !last
  %scale = tosa.reciprocal %deviation : (!last) -> !last
  %1 = tosa.mul %0, %scale, %shift : (tensor<?x4x4x4xf32>, !last, !i8) -> tensor<?x4x4x4xf32>
  %2 = tosa.sub %beta, %1 : (!last, tensor<?x4x4x4xf32>) -> tensor<?x4x4x4xf32>
  return %2 : tensor<?x4x4x4xf32>
}

// CHECK-LABEL: func @transposed_with_one_bias(
// CHECK: tosa.transpose_conv2d
// CHECK-NEXT: return
func.func @transposed_with_one_bias(%x: tensor<4x2x2x4xf32>) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x2x2x4xf32>}> : () -> tensor<4x2x2x4xf32>
  %b = "tosa.const"() <{values = dense<0.25> : !zero}> : () -> !zero
  %k = "tosa.const"() <{values = dense_resource<random> : !last}> : () -> !last
  %times = tosa.const_shape {values = dense<[4, 4, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<4x2x2x4xf32>, tensor<4x2x2x4xf32>, !zero, !zero, !zero) -> !image
  %scale = tosa.tile %k, %times : (!last, !s4) -> !image
  %1 = tosa.negate %0, %z, %z : (!image, !zero, !zero) -> !image
  %2 = tosa.mul %1, %scale, %shift : (!image, !image, !i8) -> !image
  return %2 : !image
}

// CHECK-LABEL: func @volume_as_rows(
// CHECK: tosa.conv3d
// CHECK-NEXT: tosa.reshape
// CHECK-NEXT: return
func.func @volume_as_rows(%x: tensor<1x4x4x4x4xf32>) -> tensor<64x4xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x1x4xf32>}> : () -> tensor<4x1x1x1x4xf32>
  %b = "tosa.const"() <{values = dense_resource<random> : !vector}> : () -> !vector
  %k = "tosa.const"() <{values = dense_resource<random> : tensor<1x4xf32>}> : () -> tensor<1x4xf32>
  %rows = tosa.const_shape {values = dense<[64, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.conv3d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x4x4x4xf32>, tensor<4x1x1x1x4xf32>, !vector, !zero, !zero) -> tensor<1x4x4x4x4xf32>
  %1 = tosa.reshape %0, %rows : (tensor<1x4x4x4x4xf32>, !tosa.shape<2>) -> tensor<64x4xf32>
  %2 = tosa.mul %1, %k, %shift : (tensor<64x4xf32>, tensor<1x4xf32>, !i8) -> tensor<64x4xf32>
  return %2 : tensor<64x4xf32>
}

// CHECK-LABEL: func @groups(
// CHECK-NOT: tosa.mul
// CHECK: tosa.concat
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: return
func.func @groups(%x: !image) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x2xf32>}> : () -> tensor<4x3x3x2xf32>
  %b = "tosa.const"() <{values = dense_resource<random> : !vector}> : () -> !vector
  %gamma = "tosa.const"() <{values = dense_resource<random> : !second}> : () -> !second
  %beta = "tosa.const"() <{values = dense_resource<random> : !second}> : () -> !second
  %origin = tosa.const_shape {values = dense<[0, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x_start = tosa.const_shape {values = dense<[0, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %x_size = tosa.const_shape {values = dense<[4, 4, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %w_start = tosa.const_shape {values = dense<[2, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %w_size = tosa.const_shape {values = dense<[2, 3, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %b_origin = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %two = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %x0 = tosa.slice %x, %origin, %x_size : (!image, !s4, !s4) -> tensor<4x4x4x2xf32>
  %w0 = tosa.slice %w, %origin, %w_size : (tensor<4x3x3x2xf32>, !s4, !s4) -> tensor<2x3x3x2xf32>
  %b0 = tosa.slice %b, %b_origin, %two : (!vector, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  %0 = "tosa.conv2d"(%x0, %w0, %b0, %z, %z) <#conv> : (tensor<4x4x4x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>, !zero, !zero) -> tensor<4x4x4x2xf32>
  %x1 = tosa.slice %x, %x_start, %x_size : (!image, !s4, !s4) -> tensor<4x4x4x2xf32>
  %w1 = tosa.slice %w, %w_start, %w_size : (tensor<4x3x3x2xf32>, !s4, !s4) -> tensor<2x3x3x2xf32>
  %b1 = tosa.slice %b, %two, %two : (!vector, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  %1 = "tosa.conv2d"(%x1, %w1, %b1, %z, %z) <#conv> : (tensor<4x4x4x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>, !zero, !zero) -> tensor<4x4x4x2xf32>
  %2 = tosa.concat %0, %1 {axis = 3 : i32} : (tensor<4x4x4x2xf32>, tensor<4x4x4x2xf32>) -> !image
  %3 = tosa.transpose %2 {perms = array<i32: 0, 3, 1, 2>} : (!image) -> !image
  %4 = tosa.mul %3, %gamma, %shift : (!image, !second, !i8) -> !image
  %5 = tosa.add %4, %beta : (!image, !second) -> !image
  return %5 : !image
}

// CHECK-LABEL: func @frozen(
// CHECK: tosa.depthwise_conv2d
// CHECK-NEXT: return
func.func @frozen(%x: tensor<4x4x4x2xf32>, %w: tensor<3x3x2x2xf32> {amp.frozen}, %b: !vector {amp.frozen},
                  %variance: !last {amp.frozen, test.positive}, %all: tensor<1x1x1x1xf32> {amp.frozen}, %beta: !last {amp.frozen}) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = "tosa.depthwise_conv2d"(%x, %w, %b, %z, %z) <#conv> : (tensor<4x4x4x2xf32>, tensor<3x3x2x2xf32>, !vector, !zero, !zero) -> !image
  %scale = tosa.rsqrt %variance : (!last) -> !last
  %1 = tosa.mul %0, %scale, %shift : (!image, !last, !i8) -> !image
  %2 = tosa.mul %1, %all, %shift : (!image, tensor<1x1x1x1xf32>, !i8) -> !image
  %3 = tosa.add %2, %beta : (!image, !last) -> !image
  return %3 : !image
}
