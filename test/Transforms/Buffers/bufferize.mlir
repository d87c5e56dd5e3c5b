// RUN: amp-opt %s --split-input-file --allow-unregistered-dialect --verify-diagnostics --amp-bufferize | FileCheck %s

// CHECK-LABEL: func @sum_into_argument
// CHECK-SAME: (%[[X:.*]]: memref<2x2xf32>, %[[SKIP:.*]]: memref<2x2xf32>)
// CHECK: %[[COPY:.*]] = memref.alloc
// CHECK: memref.copy %[[SKIP]], %[[COPY]]
// CHECK: dnn.matmul {{.*}} outs(%[[COPY]]
func.func @sum_into_argument(%x: tensor<2x2xf32>, %skip: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = dnn.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%skip : tensor<2x2xf32>) post_ops [sum] -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// A dead addend is overwritten. One that the op also multiplies is copied.
// CHECK-LABEL: func @sum_in_place
// CHECK: %[[FIRST:.*]] = memref.alloc
// CHECK-NEXT: dnn.matmul {{.*}} outs(%[[FIRST]]
// CHECK-NEXT: dnn.matmul {{.*}} outs(%[[FIRST]] {{.*}} [sum]
// CHECK-NEXT: %[[COPY:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %[[FIRST]], %[[COPY]]
// CHECK-NEXT: dnn.matmul ins(%[[FIRST]], {{.*}} outs(%[[COPY]]
func.func @sum_in_place(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %init = tensor.empty() : tensor<2x2xf32>
  %a = dnn.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = dnn.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) post_ops [sum] -> tensor<2x2xf32>
  %c = dnn.matmul ins(%b, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%b : tensor<2x2xf32>) post_ops [sum] -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// -----

// CHECK-NOT: memref.global
// CHECK-LABEL: func @large_splat_twice
// CHECK: %[[FIRST:.*]] = memref.alloc
// CHECK: linalg.fill {{.*}} outs(%[[FIRST]]
// CHECK: %[[SECOND:.*]] = memref.alloc
// CHECK: memref.copy %[[FIRST]], %[[SECOND]]
// CHECK: return %[[FIRST]], %[[SECOND]]
func.func @large_splat_twice() -> (tensor<4096xf32>, tensor<4096xf32>) {
  %ones = arith.constant dense<1.0> : tensor<4096xf32>
  return %ones, %ones : tensor<4096xf32>, tensor<4096xf32>
}

// -----

func.func @unsupported(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{unsupported op 'toy.negate': it has no lowering to the CPU}}
  %y = "toy.negate"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// A slice with gaps is copied, even where its strides may pass for the dense ones.
// CHECK-LABEL: func @dynamic_slice
// CHECK:       %[[VIEW:.*]] = memref.subview
// CHECK:       %[[COPY:.*]] = memref.alloc
// CHECK:       memref.copy %[[VIEW]], %[[COPY]]
// CHECK:       return %[[COPY]]
func.func @dynamic_slice(%x: tensor<4x?xf32>, %n: index) -> tensor<4x?xf32> {
  %0 = tensor.extract_slice %x[0, 0] [4, %n] [1, 1] : tensor<4x?xf32> to tensor<4x?xf32>
  return %0 : tensor<4x?xf32>
}
