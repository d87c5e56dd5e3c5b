// RUN: amp-opt %s --allow-unregistered-dialect --amp-mixed-precision --verify-diagnostics | FileCheck %s

!t = tensor<8x8xf32>

// CHECK-LABEL: func @one_remark_a_name(
func.func @one_remark_a_name(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[A:.*]] = dnn.matmul ins({{.*}} : tensor<8x8xbf16>, tensor<8x8xbf16>) {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: "other.sort"(%[[A]]) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark @below {{'other.sort' has no precision model, and stays f32}}
  %b = "other.sort"(%a) : (!t) -> !t
  %c = "other.sort"(%b) : (!t) -> !t
  // CHECK: linalg.matmul ins({{.*}} : tensor<8x8xbf16>, tensor<8x8xbf16>)
  %d = linalg.matmul ins(%c, %w : !t, !t) outs(%out : !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @region(
func.func @region(%x: !t, %w: !t, %out: !t) -> !t {
  // expected-remark @below {{'other.repeat' has no precision model}}
  %a = "other.repeat"(%x) ({
  // CHECK: ^bb0(%{{.*}}: tensor<8x8xf32>):
  ^bb0(%state: !t):
    // CHECK: dnn.matmul ins({{.*}} : tensor<8x8xbf16>, tensor<8x8xbf16>) {{.*}} -> tensor<8x8xf32>
    %next = dnn.matmul ins(%state, %w : !t, !t) outs(%out : !t) -> !t
    // expected-remark @below {{'other.yield' has no precision model}}
    "other.yield"(%next) : (!t) -> ()
  }) : (!t) -> !t
  return %a : !t
}

// CHECK-LABEL: func private @named_by_unknown_op(%arg0: tensor<8x8xf32>, %arg1: tensor<8x8xf32>) -> tensor<8x8xf32>
func.func private @named_by_unknown_op(%x: !t, %out: !t) -> !t {
  %y = dnn.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// An op without f32 tensors gets no remark.
// CHECK-LABEL: func @symbol(
func.func @symbol(%x: !t, %w: !t, %out: !t) -> !t {
  "other.launch"() {kernel = @named_by_unknown_op} : () -> ()
  %a = call @named_by_unknown_op(%x, %out) : (!t, !t) -> !t
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}
