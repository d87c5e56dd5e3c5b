// RUN: amp-opt %s --split-input-file --amp-mixed-precision | FileCheck %s
// RUN: amp-opt %s --split-input-file --amp-mixed-precision --amp-mixed-precision | FileCheck %s

// A saved value is narrow on both sides, and no other port changes.
// CHECK-LABEL: func @forward
// CHECK-SAME:    (%{{.*}}: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xbf16> {amp.saved = 0 : i64})
// CHECK:         linalg.matmul {{.*}}ins(%[[X:.*]], %[[X]] : tensor<8x8xbf16>
// CHECK:         linalg.matmul {{.*}}ins(%[[H:.*]], %[[X]] : tensor<8x8xbf16>
// CHECK:         return %{{.*}}, %[[H]]
// CHECK-LABEL: func @backward
// CHECK-SAME:    (%[[H:.*]]: tensor<8x8xbf16> {amp.saved = 0 : i64}, %{{.*}}: tensor<8x8xf32>) -> tensor<8x8xf32>
// CHECK:         linalg.matmul {{.*}}ins(%[[H]],
func.func @forward(%x: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32> {amp.saved = 0}) {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %h = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  %y = linalg.matmul ins(%h, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y, %h : tensor<8x8xf32>, tensor<8x8xf32>
}
func.func @backward(%h: tensor<8x8xf32> {amp.saved = 0}, %dy: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %dx = linalg.matmul ins(%h, %dy : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %dx : tensor<8x8xf32>
}

// -----

// What the other function reads in f32 is not rounded on the way. The safety
// rules see across too: the lowest f32 would become infinite.
// CHECK-LABEL: func @forward
// CHECK-SAME:    -> (tensor<8x8xf32> {amp.saved = 0 : i64}, tensor<8x8xf32> {amp.saved = 1 : i64})
// CHECK-LABEL: func @backward
// CHECK-NOT:     bf16
// CHECK:         return
func.func @forward(%x: tensor<8x8xf32>) -> (tensor<8x8xf32> {amp.saved = 0}, tensor<8x8xf32> {amp.saved = 1}) {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %lowest = arith.constant dense<-3.40282347E+38> : tensor<8x8xf32>
  %h = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  %masked = arith.addf %x, %lowest : tensor<8x8xf32>
  return %h, %masked : tensor<8x8xf32>, tensor<8x8xf32>
}
func.func @backward(%h: tensor<8x8xf32> {amp.saved = 0}, %masked: tensor<8x8xf32> {amp.saved = 1})
    -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %e = math.exp %h : tensor<8x8xf32>
  %p = linalg.matmul ins(%masked, %masked : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %e, %p : tensor<8x8xf32>, tensor<8x8xf32>
}

// -----

// Casts are in the function's own dialect, and two functions may take one value.
// CHECK-LABEL: func @forward
// CHECK:         tosa.cast
// CHECK-LABEL: func @first(%{{.*}}: tensor<1x8x8xbf16> {amp.saved = 3 : i64})
// CHECK-LABEL: func @second(%{{.*}}: tensor<1x8x8xbf16> {amp.saved = 3 : i64})
func.func @forward(%x: tensor<1x8x8xf32>) -> (tensor<1x8x8xf32> {amp.saved = 3}) {
  %e = tosa.exp %x : (tensor<1x8x8xf32>) -> tensor<1x8x8xf32>
  return %e : tensor<1x8x8xf32>
}
func.func @first(%e: tensor<1x8x8xf32> {amp.saved = 3}) -> tensor<1x8x8xf32> {
  %zp = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %p = tosa.matmul %e, %e, %zp, %zp : (tensor<1x8x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8xf32>
  return %p : tensor<1x8x8xf32>
}
func.func @second(%e: tensor<1x8x8xf32> {amp.saved = 3}) {
  return
}
