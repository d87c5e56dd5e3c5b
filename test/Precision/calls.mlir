// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>

// CHECK-LABEL: func private @layer(
// CHECK-SAME: %arg0: tensor<8x8x[[T]]>, %arg1: tensor<8x8x[[T]]>) -> tensor<8x8x[[T]]>
// CHECK-NOT: arith.truncf
func.func private @layer(%x: !t, %w: !t) -> !t {
  %out = tensor.empty() : !t
  %y = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @shared_callee(
func.func @shared_callee(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-SAME: %arg0: tensor<8x8xf32>, %arg1: tensor<8x8xf32>, %arg2: tensor<8x8xf32>) -> tensor<8x8xf32>
  // CHECK-COUNT-2: arith.truncf
  // CHECK-NOT: arith.truncf
  %a = call @layer(%x, %w) : (!t, !t) -> !t
  %b = call @layer(%a, %w) : (!t, !t) -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func private @last_layer(
// CHECK-SAME: %arg0: tensor<8x8x[[T]]>, %arg1: tensor<8x8x[[T]]>) -> tensor<8x8xf32>
func.func private @last_layer(%x: !t, %w: !t) -> !t {
  %out = tensor.empty() : !t
  %y = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @one_caller_needs_f32(
func.func @one_caller_needs_f32(%x: !t, %w: !t, %out: !t) -> !t {
  %a = call @last_layer(%x, %w) : (!t, !t) -> !t
  %b = call @last_layer(%a, %w) : (!t, !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func private @recursive(
// CHECK-SAME: %arg0: tensor<8x8x[[T]]>, %arg1: tensor<8x8x[[T]]>, %arg2: i1) -> tensor<8x8x[[T]]>
// CHECK-NOT: arith.truncf
func.func private @recursive(%x: !t, %w: !t, %again: i1) -> !t {
  cf.cond_br %again, ^deeper, ^done
^deeper:
  %out = tensor.empty() : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %b = call @recursive(%a, %w, %again) : (!t, !t, i1) -> !t
  return %b : !t
^done:
  return %x : !t
}

// CHECK-LABEL: func @recursion(
func.func @recursion(%x: !t, %w: !t, %out: !t, %again: i1) -> !t {
  %a = call @recursive(%x, %w, %again) : (!t, !t, i1) -> !t
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func private @address_taken(
// CHECK-SAME: %arg0: tensor<8x8xf32>) -> tensor<8x8xf32>
// CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
func.func private @address_taken(%x: !t) -> !t {
  %out = tensor.empty() : !t
  %y = dnn.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @exported(
// CHECK-SAME: %arg0: tensor<8x8xf32>) -> tensor<8x8xf32>
func.func @exported(%x: !t) -> !t {
  %out = tensor.empty() : !t
  %y = dnn.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK: func private @external(tensor<8x8xf32>) -> tensor<8x8xf32>
func.func private @external(!t) -> !t

// CHECK-LABEL: func @fixed_signatures(
func.func @fixed_signatures(%x: !t, %w: !t, %out: !t) -> (!t, (!t) -> !t) {
  // CHECK: dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %b = call @external(%a) : (!t) -> !t
  %c = call @exported(%b) : (!t) -> !t
  %d = call @address_taken(%c) : (!t) -> !t
  %e = dnn.matmul ins(%d, %w : !t, !t) outs(%out : !t) -> !t
  %address = constant @address_taken : (!t) -> !t
  return %e, %address : !t, (!t) -> !t
}

// CHECK-LABEL: func private @masked(
// CHECK: linalg.matmul ins({{.*}} : tensor<8x8xf32>, tensor<8x8xf32>)
func.func private @masked(%x: !t, %out: !t) -> !t {
  %y = linalg.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @range_crosses_a_call(
func.func @range_crosses_a_call(%x: !t, %w: !t, %out: !t) -> !t {
  %lowest = arith.constant dense<-3.40282347E+38> : !t
  %a = call @masked(%lowest, %out) : (!t, !t) -> !t
  return %a : !t
}
