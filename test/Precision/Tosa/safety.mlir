// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision="type=bf16 fold=false" %validate -o %t
// RUN: amp-opt %t --amp-mixed-precision="type=bf16 fold=false" | diff %t -
// RUN: FileCheck %s --check-prefix=CASTS -DT=bf16 %pure < %t
// RUN: amp-opt %s --amp-mixed-precision="type=f16 fold=false" %validate -o %t
// RUN: amp-opt %t --amp-mixed-precision="type=f16 fold=false" | diff %t -
// RUN: FileCheck %s --check-prefix=CASTS -DT=f16 %pure < %t

!t = tensor<1x8x8xf32>
!image = tensor<1x8x8x8xf32>
!filter = tensor<8x1x1x8xf32>
!bias = tensor<8xf32>
!zero = tensor<1xf32>
!matmul = (!t, !t, !zero, !zero) -> !t
!conv = (!image, !filter, !bias, !zero, !zero) -> !image
#conv = {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
!row = tensor<1x8x1xf32>
!one = tensor<1x1x1xf32>
!i8 = tensor<1xi8>
!flags = tensor<1x8x8x8xi1>

// CHECK-LABEL: func @masked_softmax(
func.func @masked_softmax(%q: !t, %k: !t, %v: !t, %keep: tensor<1x8x8xi1>) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %lowest = "tosa.const"() <{values = dense<-3.40282347E+38> : !one}> : () -> !one
  // CHECK: tosa.matmul {{.*}}"allowed"
  %scores = tosa.matmul %q, %k, %z, %z : !matmul
  // CHECK-NEXT: tosa.select {{.*}}"out-of-range"
  %masked = tosa.select %keep, %scores, %lowest : (tensor<1x8x8xi1>, !t, !one) -> !t
  // CHECK-NEXT: tosa.reduce_max {{.*}}"out-of-range"
  %max = tosa.reduce_max %masked {axis = 2 : i32} : (!t) -> !row
  // CHECK-NEXT: tosa.sub {{.*}}"out-of-range"
  %shifted = tosa.sub %masked, %max : (!t, !row) -> !t
  // CHECK-NEXT: tosa.exp {{.*}}"denied"
  %exp = tosa.exp %shifted : (!t) -> !t
  // CHECK-NEXT: tosa.reduce_sum {{.*}}"denied"
  %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (!t) -> !row
  // CHECK-NEXT: tosa.reciprocal {{.*}}"normalization"
  %inverse = tosa.reciprocal %sum : (!row) -> !row
  // CHECK-NEXT: tosa.mul {{.*}}"normalization"
  %p = tosa.mul %exp, %inverse, %shift : (!t, !row, !i8) -> !t
  // CHECK-NEXT: tosa.matmul {{.*}}"allowed"
  %y = tosa.matmul %p, %v, %z, %z : !matmul
  return %y : !t
}

// CHECK-LABEL: func @large_weights(
func.func @large_weights(%x: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %w = "tosa.const"() <{values = dense<70000.5> : !t}> : () -> !t
  // BF16: tosa.matmul {{.*}}"allowed"
  // F16: tosa.matmul {{.*}}"out-of-range"
  %y = tosa.matmul %x, %w, %z, %z : !matmul
  return %y : !t
}

// CHECK-LABEL: func @attributes(
func.func @attributes(%x: !t, %w: !t) -> (!t, !t, !t) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // F16: tosa.clamp {{.*}}"out-of-range"
  %guarded = tosa.clamp %x {min_val = 1.0e-12 : f32, max_val = 1.0 : f32} : (!t) -> !t
  // BF16: tosa.matmul {{.*}}"allowed"
  // F16: tosa.matmul {{.*}}"out-of-range"
  %a = tosa.matmul %guarded, %w, %z, %z : !matmul
  // F16: tosa.clamp {{.*}}"out-of-range"
  %large = tosa.clamp %x {min_val = 0.0 : f32, max_val = 1.0e5 : f32} : (!t) -> !t
  // BF16: tosa.matmul {{.*}}"allowed"
  // F16: tosa.matmul {{.*}}"out-of-range"
  %b = tosa.matmul %large, %w, %z, %z : !matmul
  // This clamp is there only to turn infinities into the largest f32.
  // CHECK: tosa.clamp {{.*}}"out-of-range"
  %finite = tosa.clamp %x {min_val = -3.40282347E+38 : f32, max_val = 3.40282347E+38 : f32} : (!t) -> !t
  %c = tosa.matmul %finite, %w, %z, %z : !matmul
  return %a, %b, %c : !t, !t, !t
}

// CHECK-LABEL: func @pad_with_lowest(
func.func @pad_with_lowest(%x: !image, %w: !filter, %b: !bias) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %lowest = "tosa.const"() <{values = dense<-3.40282347E+38> : !zero}> : () -> !zero
  %sides = tosa.const_shape {values = dense<[0, 0, 0, 1, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  // CHECK: tosa.pad {{.*}}"out-of-range"
  %0 = tosa.pad %x, %sides, %lowest : (!image, !tosa.shape<8>, !zero) -> tensor<1x9x9x8xf32>
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x9x9x8xf32>) -> !image
  // CHECK: tosa.conv2d {{.*}}"allowed"
  %2 = "tosa.conv2d"(%1, %w, %b, %z, %z) <#conv> : !conv
  %3 = "tosa.conv2d"(%2, %w, %b, %z, %z) <#conv> : !conv
  return %3 : !image
}

// CHECK-LABEL: func @rms_norm(
func.func @rms_norm(%x: !t, %w: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %eighth = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<1.0e-12> : !one}> : () -> !one
  %h = tosa.matmul %x, %w, %z, %z : !matmul
  // CHECK: tosa.mul {{.*}}"denied"
  %square = tosa.mul %h, %h, %shift : (!t, !t, !i8) -> !t
  %sum = tosa.reduce_sum %square {axis = 2 : i32} : (!t) -> !row
  // CHECK: tosa.mul {{.*}}"normalization"
  %mean = tosa.mul %sum, %eighth, %shift : (!row, !one, !i8) -> !row
  // BF16-NEXT: tosa.add {{.*}}"normalization"
  // F16-NEXT: tosa.add {{.*}}"out-of-range"
  %guarded = tosa.add %mean, %epsilon : (!row, !one) -> !row
  %inverse = tosa.rsqrt %guarded : (!row) -> !row
  // BF16: tosa.mul {{.*}}"normalization"
  // F16: tosa.mul {{.*}}"out-of-range"
  %normal = tosa.mul %h, %inverse, %shift : (!t, !row, !i8) -> !t
  // CHECK-NEXT: tosa.matmul {{.*}}"allowed"
  %y = tosa.matmul %normal, %w, %z, %z : !matmul
  return %y : !t
}

// A narrow convolution rounds its result, so one that may overflow stays f32.
// CHECK-LABEL: func @residual(
func.func @residual(%x: !image, %w: !filter, %b: !bias, %row: tensor<1x1x1x8xf32>) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // A broadcast term is a bias, not a residual.
  // CHECK: tosa.conv2d {{.*}}"allowed"
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.add %0, %row : (!image, tensor<1x1x1x8xf32>) -> !image
  // BF16: tosa.conv2d {{.*}}"allowed"
  // F16: tosa.conv2d {{.*}}"may-overflow"
  %2 = "tosa.conv2d"(%1, %w, %b, %z, %z) <#conv> : !conv
  %3 = tosa.add %2, %x : (!image, !image) -> !image
  // CHECK: tosa.conv2d {{.*}}"allowed"
  %4 = "tosa.conv2d"(%3, %w, %b, %z, %z) <#conv> : !conv
  // CHECK: tosa.conv2d {{.*}}"exact-reader"
  %5 = "tosa.conv2d"(%4, %w, %b, %z, %z) <#conv> : !conv
  return %5 : !image
}

// CHECK-LABEL: func @integers(
func.func @integers(%positions: tensor<1x8x8xi32>, %pixels: tensor<1x8x8xi8>, %w: !t) -> (!t, !t, !t) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %large = tosa.cast %positions : (tensor<1x8x8xi32>) -> !t
  // CHECK: tosa.matmul {{.*}}"integer"
  %a = tosa.matmul %large, %w, %z, %z : !matmul
  %small = tosa.cast %pixels : (tensor<1x8x8xi8>) -> !t
  // CHECK: tosa.matmul {{.*}}"allowed"
  %b = tosa.matmul %small, %w, %z, %z : !matmul
  // CHECK: tosa.matmul {{.*}}"angle"
  %angles = tosa.matmul %small, %w, %z, %z : !matmul
  %c = tosa.sin %angles : (!t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// CHECK-LABEL: func @positions(
func.func @positions(%x: !t, %w: !t, %table: !t) -> tensor<1x64x8xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %flat = tosa.const_shape {values = dense<[1, 64]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // CHECK: tosa.matmul {{.*}}"index"
  %0 = tosa.matmul %x, %w, %z, %z : !matmul
  // CHECK: tosa.matmul {{.*}}"index"
  %1 = tosa.matmul %0, %w, %z, %z : !matmul
  %2 = tosa.cast %1 : (!t) -> tensor<1x8x8xi32>
  %at = tosa.reshape %2, %flat : (tensor<1x8x8xi32>, !tosa.shape<2>) -> tensor<1x64xi32>
  %y = tosa.gather %table, %at : (!t, tensor<1x64xi32>) -> tensor<1x64x8xf32>
  return %y : tensor<1x64x8xf32>
}

// CHECK-LABEL: func @decisions(
func.func @decisions(%x: !image, %w: !filter, %b: !bias) -> (tensor<1x8x8xi32>, !flags) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CHECK: tosa.conv2d {{.*}}"allowed"
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  // CHECK: tosa.conv2d {{.*}}"exact-reader"
  %scores = "tosa.conv2d"(%0, %w, %b, %z, %z) <#conv> : !conv
  %best = tosa.argmax %scores {axis = 3 : i32} : (!image) -> tensor<1x8x8xi32>
  // CHECK: tosa.conv2d {{.*}}"exact-reader"
  %1 = "tosa.conv2d"(%0, %w, %b, %z, %z) <#conv> : !conv
  %above = tosa.greater %1, %x : (!image, !image) -> !flags
  return %best, %above : tensor<1x8x8xi32>, !flags
}

// CHECK-LABEL: func @selects(
func.func @selects(%x: !image, %w: !filter, %b: !bias) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  // A relu makes no discrete choice.
  // CHECK: tosa.conv2d {{.*}}"allowed"
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  // CHECK-NEXT: tosa.greater {{.*}}"cheaper"
  %positive = tosa.greater %0, %zero : (!image, tensor<1x1x1x1xf32>) -> !flags
  // CHECK-NEXT: tosa.select {{.*}}"cheaper"
  %relu = tosa.select %positive, %0, %zero : (!flags, !image, tensor<1x1x1x1xf32>) -> !image
  %1 = "tosa.conv2d"(%relu, %w, %b, %z, %z) <#conv> : !conv
  // A gate does.
  // CHECK: tosa.conv2d {{.*}}"allowed"
  // CHECK: tosa.conv2d {{.*}}"exact-reader"
  %2 = "tosa.conv2d"(%1, %w, %b, %z, %z) <#conv> : !conv
  %open = tosa.greater %2, %zero : (!image, tensor<1x1x1x1xf32>) -> !flags
  %gated = tosa.select %open, %x, %zero : (!flags, !image, tensor<1x1x1x1xf32>) -> !image
  %3 = "tosa.conv2d"(%gated, %w, %b, %z, %z) <#conv> : !conv
  return %3 : !image
}

// CHECK-LABEL: func @powers(
func.func @powers(%x: !image, %w: !filter, %b: !bias) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %three = "tosa.const"() <{values = dense<3.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  // BF16: tosa.pow {{.*}}"cheaper"
  %root = tosa.pow %0, %half : (!image, tensor<1x1x1x1xf32>) -> !image
  // BF16: tosa.conv2d {{.*}}"allowed"
  // F16: tosa.conv2d {{.*}}"may-overflow"
  %1 = "tosa.conv2d"(%root, %w, %b, %z, %z) <#conv> : !conv
  // CHECK: tosa.pow {{.*}}"denied"
  %cube = tosa.pow %1, %three : (!image, tensor<1x1x1x1xf32>) -> !image
  %2 = "tosa.conv2d"(%cube, %w, %b, %z, %z) <#conv> : !conv
  return %2 : !image
}

// CHECK-LABEL: func @bias_and_gate(
func.func @bias_and_gate(%x: !t, %w: !t, %bias: !row, %score: !row) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : !i8}> : () -> !i8
  %h = tosa.matmul %x, %w, %z, %z : !matmul
  // CHECK: tosa.add {{.*}}"parameter"
  %biased = tosa.add %h, %bias : (!t, !row) -> !t
  %active = tosa.tanh %biased : (!t) -> !t
  %gate = tosa.sigmoid %score : (!row) -> !row
  // CHECK: tosa.mul {{.*}}"cheaper"
  %gated = tosa.mul %active, %gate, %shift : (!t, !row, !i8) -> !t
  %y = tosa.matmul %gated, %w, %z, %z : !matmul
  return %y : !t
}

// CHECK-LABEL: func @arithmetic_on_weights(
func.func @arithmetic_on_weights(%x: !t, %w: !t {amp.frozen}, %update: !t {amp.frozen}) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CHECK: tosa.add {{.*}}"parameter"
  %sum = tosa.add %w, %update : (!t, !t) -> !t
  %y = tosa.matmul %x, %sum, %z, %z : !matmul
  return %y : !t
}

// CASTS-LABEL: func @casts_are_per_use(
func.func @casts_are_per_use(%x: !t, %w: !t) -> (!t, !t, !t) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CASTS: %[[EXACT:.*]] = tosa.tanh %arg0 : (tensor<1x8x8xf32>)
  // CASTS-NEXT: %[[ROUNDED:.*]] = tosa.cast %[[EXACT]]
  %h = tosa.tanh %x : (!t) -> !t
  // CASTS-NEXT: %[[COPY:.*]] = tosa.identity %[[EXACT]]
  %copy = tosa.identity %h : (!t) -> !t
  // CASTS-NEXT: %[[Y:.*]] = tosa.matmul %[[ROUNDED]]
  %y = tosa.matmul %h, %w, %z, %z : !matmul
  // CASTS-NEXT: return %[[Y]], %[[EXACT]], %[[COPY]]
  return %y, %h, %copy : !t, !t, !t
}

// CASTS-LABEL: func @written_casts_stay(
func.func @written_casts_stay(%x: !t, %w: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CASTS: %[[H:.*]] = tosa.matmul
  // CASTS-NEXT: %[[DOWN:.*]] = tosa.cast %[[H]] : (tensor<1x8x8xf32>) -> tensor<1x8x8xf16>
  // CASTS-NEXT: %[[UP:.*]] = tosa.cast %[[DOWN]] : (tensor<1x8x8xf16>) -> tensor<1x8x8xf32>
  // CASTS-NEXT: tosa.cast %[[UP]] : (tensor<1x8x8xf32>) -> tensor<1x8x8x[[T]]>
  %h = tosa.matmul %x, %w, %z, %z : !matmul
  %down = tosa.cast %h : (!t) -> tensor<1x8x8xf16>
  %up = tosa.cast %down : (tensor<1x8x8xf16>) -> !t
  %y = tosa.matmul %up, %w, %z, %z : !matmul
  return %y : !t
}
