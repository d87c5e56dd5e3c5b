// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>

// CHECK-LABEL: func @pinned_product(
func.func @pinned_product(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[A:.*]] = dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>) {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: linalg.matmul {amp.precision = "f32"} ins(%[[A]], %arg1 :
  %b = linalg.matmul {amp.precision = "f32"} ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @pinned_follower(
func.func @pinned_follower(%x: !t, %w: !t, %out: !t) -> !t {
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.abs {amp.precision = "f32"} {{.*}} -> tensor<8x8xf32>
  %b = linalg.abs {amp.precision = "f32"} ins(%a : !t) outs(%out : !t) -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @pinned_region(
func.func @pinned_region(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NOT: f16
  // CHECK: return
  %a = scf.execute_region -> !t {
    %product = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %product : !t
  } {amp.precision = "f32"}
  return %a : !t
}

// CHECK-LABEL: func private @pinned_function(
// CHECK-NOT: f16
func.func private @pinned_function(%x: !t, %out: !t) -> !t attributes {amp.precision = "f32"} {
  %y = dnn.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @caller(
func.func @caller(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>) {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %b = call @pinned_function(%a, %out) : (!t, !t) -> !t
  // CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}
