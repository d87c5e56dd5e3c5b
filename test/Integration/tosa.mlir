// The mixed TOSA through upstream's lowering, then both forms through amp-run.

// RUN: %spell-tosa %s > %t.source.mlir
// RUN: %compare %t.source.mlir --types bf16 f16 --loops --via=--amp-mixed-precision=type=TYPE
// RUN: %compare %t.source.mlir
// RUN: %compare %t.source.mlir --types bf16 --via=--amp-mixed-precision=type=TYPE

!t = tensor<1x8x8xf32>
!image = tensor<1x8x8x8xf32>
!filter = tensor<8x3x3x8xf32>
!bias = tensor<8xf32>
!zero = tensor<1xf32>
!i8 = tensor<1xi8>
!count = tensor<i32>
!matmul = (!t, !t, !zero, !zero) -> !t
!conv = (!image, !filter, !bias, !zero, !zero) -> !image
#conv = {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}

func.func @classifier(%x: !image) -> tensor<1x1x8xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %w = "tosa.const"() <{values = dense_resource<random> : !filter}> : () -> !filter
  %depth = "tosa.const"() <{values = dense_resource<random> : tensor<3x3x8x1xf32>}> : () -> tensor<3x3x8x1xf32>
  %b = "tosa.const"() <{values = dense_resource<random> : !bias}> : () -> !bias
  %head = "tosa.const"() <{values = dense_resource<random> : tensor<1x128x8xf32>}> : () -> tensor<1x128x8xf32>
  %flat = tosa.const_shape {values = dense<[1, 1, 128]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (!image) -> !image
  %2 = "tosa.depthwise_conv2d"(%1, %depth, %b, %z, %z) <#conv> : (!image, tensor<3x3x8x1xf32>, !bias, !zero, !zero) -> !image
  %3 = tosa.add %2, %1 : (!image, !image) -> !image
  %4 = tosa.max_pool2d %3 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (!image) -> tensor<1x4x4x8xf32>
  // The elements are flattened in channels-first order.
  %5 = tosa.transpose %4 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x4x8xf32>) -> tensor<1x8x4x4xf32>
  %6 = tosa.reshape %5, %flat : (tensor<1x8x4x4xf32>, !tosa.shape<3>) -> tensor<1x1x128xf32>
  %7 = tosa.matmul %6, %head, %z, %z : (tensor<1x1x128xf32>, tensor<1x128x8xf32>, !zero, !zero) -> tensor<1x1x8xf32>
  return %7 : tensor<1x1x8xf32>
}

// None of these borders is the one that its reader would add.
func.func @borders(%x: !image, %w: !filter, %b: !bias) -> (!image, !image, !image) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %half = "tosa.const"() <{values = dense<0.5> : !zero}> : () -> !zero
  %sides = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %halves = tosa.pad %x, %sides, %half : (!image, !tosa.shape<8>, !zero) -> tensor<1x10x10x8xf32>
  %0 = tosa.conv2d %halves, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x10x10x8xf32>, !filter, !bias, !zero, !zero) -> !image
  %zeros = tosa.pad %x, %sides, %z : (!image, !tosa.shape<8>, !zero) -> tensor<1x10x10x8xf32>
  %1 = tosa.max_pool2d %zeros {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x10x10x8xf32>) -> !image
  %2 = tosa.avg_pool2d %zeros, %z, %z {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x10x10x8xf32>, !zero, !zero) -> !image
  return %0, %1, %2 : !image, !image, !image
}

// Some rows may be wholly masked.
func.func @attention(%q: !t, %k: !t, %v: !t, %keep: tensor<1x8x1xi1>) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %lowest = "tosa.const"() <{values = dense<-3.40282347E+38> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %scores = tosa.matmul %q, %k, %z, %z : !matmul
  %masked = tosa.select %keep, %scores, %lowest : (tensor<1x8x1xi1>, !t, tensor<1x1x1xf32>) -> !t
  %max = tosa.reduce_max %masked {axis = 2 : i32} : (!t) -> tensor<1x8x1xf32>
  %shifted = tosa.sub %masked, %max : (!t, tensor<1x8x1xf32>) -> !t
  %exp = tosa.exp %shifted : (!t) -> !t
  %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (!t) -> tensor<1x8x1xf32>
  %inverse = tosa.reciprocal %sum : (tensor<1x8x1xf32>) -> tensor<1x8x1xf32>
  %p = tosa.mul %exp, %inverse, %shift : (!t, tensor<1x8x1xf32>, !i8) -> !t
  %y = tosa.matmul %p, %v, %z, %z : !matmul
  return %y : !t
}

// Each update is too small for a narrow sum.
func.func @control_flow(%x: !t {test.positive}, %w: !t {test.positive}) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %small = "tosa.const"() <{values = dense<1.0e-4> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %n = "tosa.const"() <{values = dense<200> : !count}> : () -> !count
  %half = "tosa.const"() <{values = dense<100> : !count}> : () -> !count
  %none = "tosa.const"() <{values = dense<0> : !count}> : () -> !count
  %one = "tosa.const"() <{values = dense<1> : !count}> : () -> !count
  %y:2 = tosa.while_loop (%sum = %x, %i = %n) : (!t, !count) -> (!t, !count) {
    %more = tosa.greater %i, %none : (!count, !count) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%sum: !t, %i: !count):
    %early = tosa.greater %i, %half : (!count, !count) -> tensor<i1>
    %step = "tosa.cond_if"(%early) ({
      %product = tosa.matmul %sum, %w, %z, %z : !matmul
      tosa.yield %product : !t
    }, {
      tosa.yield %w : !t
    }) : (tensor<i1>) -> !t
    %update = tosa.mul %step, %small, %shift : (!t, tensor<1x1x1xf32>, !i8) -> !t
    %next = tosa.add %sum, %update : (!t, !t) -> !t
    %left = tosa.sub %i, %one : (!count, !count) -> !count
    tosa.yield %next, %left : !t, !count
  }
  return %y#0 : !t
}

func.func @dynamic(%x: tensor<?x8x8xf32>, %w: tensor<?x8x8xf32>) -> tensor<?x8x8xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %0 = tosa.matmul %x, %w, %z, %z : (tensor<?x8x8xf32>, tensor<?x8x8xf32>, !zero, !zero) -> tensor<?x8x8xf32>
  %1 = tosa.add %0, %x : (tensor<?x8x8xf32>, tensor<?x8x8xf32>) -> tensor<?x8x8xf32>
  %2 = tosa.matmul %1, %w, %z, %z : (tensor<?x8x8xf32>, tensor<?x8x8xf32>, !zero, !zero) -> tensor<?x8x8xf32>
  return %2 : tensor<?x8x8xf32>
}

func.func @other_ops(%x: !t, %at: tensor<1x1xi32>, %picture: !image) -> (!t, !t, tensor<1x8xi32>, tensor<1x16x16x8xf32>) {
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %row = tosa.gather %x, %at : (!t, tensor<1x1xi32>) -> tensor<1x1x8xf32>
  %spectrum:2 = tosa.fft2d %x, %x {inverse = false} : (!t, !t) -> (!t, !t)
  %written = tosa.scatter %spectrum#1, %at, %row : (!t, tensor<1x1xi32>, tensor<1x1x8xf32>) -> !t
  %best = tosa.argmax %x {axis = 2 : i32} : (!t) -> tensor<1x8xi32>
  %larger = tosa.resize %picture, %scale, %offset, %border {mode = "BILINEAR"}
      : (!image, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x16x16x8xf32>
  return %spectrum#0, %written, %best, %larger : !t, !t, tensor<1x8xi32>, tensor<1x16x16x8xf32>
}
