// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!rows = tensor<?x8xf32>
!t = tensor<8x8xf32>

// CHECK-LABEL: func @dynamic(
func.func @dynamic(%x: !rows, %w: !t) -> !rows {
  // CHECK: %[[ROWS:.*]] = tensor.dim %arg0
  // CHECK: tensor.empty(%[[ROWS]]) : tensor<?x8x[[T]]>
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !rows
  %out = tensor.empty(%rows) : !rows
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<?x8x[[T]]>
  %a = dnn.matmul ins(%x, %w : !rows, !t) outs(%out : !rows) -> !rows
  // Asking for a size takes no cast.
  // CHECK-NEXT: tensor.dim %[[A]]
  %again = tensor.dim %a, %c0 : !rows
  %last = tensor.empty(%again) : !rows
  %b = dnn.matmul ins(%a, %w : !rows, !t) outs(%last : !rows) -> !rows
  return %b : !rows
}

// CHECK-LABEL: func @pad(
func.func @pad(%x: tensor<?x6xf32>, %w: !t, %out: !rows) -> !rows {
  // CHECK: %[[BORDER:.*]] = arith.constant 5.000000e-01 : [[T]]
  %border = arith.constant 0.5 : f32
  // CHECK: tensor.yield %[[BORDER]]
  // CHECK-NEXT: tensor<?x6x[[T]]> to tensor<?x8x[[T]]>
  %padded = tensor.pad %x low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %border : f32
  } : tensor<?x6xf32> to !rows
  %a = linalg.matmul ins(%padded, %w : !rows, !t) outs(%out : !rows) -> !rows
  return %a : !rows
}

// CHECK-LABEL: func @empty(
func.func @empty(%x: tensor<8x0xf32>, %out: !t) -> !t {
  %w = arith.constant dense<> : tensor<0x8xf32>
  // CHECK: linalg.matmul ins({{.*}} : tensor<8x0x[[T]]>, tensor<0x8x[[T]]>)
  %a = linalg.matmul ins(%x, %w : tensor<8x0xf32>, tensor<0x8xf32>) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @unranked(
func.func @unranked(%x: !t, %w: !t, %out: !t, %any: tensor<*xf32>) -> !t {
  // CHECK: tensor.cast %arg3 : tensor<*xf32> to tensor<8x8xf32>
  %ranked = tensor.cast %any : tensor<*xf32> to !t
  // CHECK: linalg.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %a = linalg.matmul ins(%ranked, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @other_types(
// CHECK-NOT: f16
// CHECK: return
func.func @other_types(%x: tensor<8x8xf64>, %encoded: tensor<8x8xf32, "mine">, %w: !t, %packed: !dnn.packed<8x8xf32>)
    -> (tensor<8x8xf64>, !t, !t) {
  %a = linalg.matmul ins(%x, %x : tensor<8x8xf64>, tensor<8x8xf64>) outs(%x : tensor<8x8xf64>) -> tensor<8x8xf64>
  %b = linalg.matmul ins(%encoded, %w : tensor<8x8xf32, "mine">, !t) outs(%w : !t) -> !t
  %c = dnn.matmul ins(%w, %packed : !t, !dnn.packed<8x8xf32>) outs(%w : !t) -> !t
  return %a, %b, %c : tensor<8x8xf64>, !t, !t
}
