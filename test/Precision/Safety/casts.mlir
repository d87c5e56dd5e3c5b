// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Casts are per use, never cross a write, and leave the user's own alone.

!t = tensor<8x8xf32>
#same = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func @returned_and_multiplied(
func.func @returned_and_multiplied(%x: !t, %w: !t, %out: !t) -> (!t, !t, !t) {
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: %[[CAST:.*]] = linalg.generic {{.*}} ins(%[[A]] : tensor<8x8xf32>)
  // CHECK: %[[B:.*]] = linalg.matmul ins(%[[CAST]], %[[CAST]] :
  %b = linalg.matmul ins(%a, %a : !t, !t) outs(%out : !t) -> !t
  // CHECK: return %arg0, %[[A]], %[[B]]
  return %x, %a, %b : !t, !t, !t
}

// Many narrow readers do not make the one in f32 read a widened copy.
// CHECK-LABEL: func @wide_reader(
func.func @wide_reader(%x: !t, %w: !t, %out: !t) -> (!t, !t) {
  // CHECK-NOT: arith.extf
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NOT: arith.extf
  // CHECK: linalg.exp ins(%[[A]] :
  %b = linalg.exp ins(%a : !t) outs(%out : !t) -> !t
  %c = dnn.matmul ins(%a, %b : !t, !t) outs(%out : !t) -> !t
  %d = dnn.matmul ins(%a, %a : !t, !t) outs(%out : !t) -> !t
  return %c, %d : !t, !t
}

// CHECK-LABEL: func @clone(
func.func @clone(%x: !t, %w: !t, %out: !t) -> (!t, !t) {
  // CHECK: %[[CLONE:.*]] = linalg.copy ins(%arg0 : tensor<8x8xf32>) outs(%arg2 : tensor<8x8xf32>)
  %a = linalg.copy ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: linalg.generic {{.*}} ins(%[[CLONE]] :
  // CHECK: %[[B:.*]] = linalg.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %b = linalg.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: return %[[CLONE]], %[[B]]
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @write_between_reads(
func.func @write_between_reads(%x: !t, %w: !t, %out: !t, %value: f32) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  // CHECK: %[[BEFORE:.*]] = linalg.generic {{.*}} ins(%arg0 :
  // CHECK: linalg.matmul ins(%[[BEFORE]], %[[BEFORE]] :
  %a = linalg.matmul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  // CHECK: %[[AFTER:.*]] = tensor.insert
  %changed = tensor.insert %value into %x[%c0, %c0] : !t
  // CHECK: linalg.matmul ins(%[[AFTER]], %[[AFTER]] :
  %b = linalg.matmul ins(%changed, %changed : !t, !t) outs(%out : !t) -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @buffers(
// CHECK-NOT: f16
// CHECK: return
func.func @buffers(%x: memref<8x8xf32>, %y: memref<8x8xf32>) {
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%y : memref<8x8xf32>)
  dnn.matmul ins(%y, %y : memref<8x8xf32>, memref<8x8xf32>) outs(%x : memref<8x8xf32>)
  return
}

// CHECK-LABEL: func @round_trip(
func.func @round_trip(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: %[[DOWN:.*]] = arith.truncf %[[A]] : tensor<8x8xf32> to tensor<8x8xf16>
  %down = arith.truncf %a : !t to tensor<8x8xf16>
  // CHECK-NEXT: arith.extf %[[DOWN]] : tensor<8x8xf16> to tensor<8x8xf32>
  %up = arith.extf %down : tensor<8x8xf16> to !t
  // CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %b = dnn.matmul ins(%up, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @round_trip_by_copy_and_reorder(
func.func @round_trip_by_copy_and_reorder(%x: !t, %w: !t, %out: !t, %half: tensor<8x8xf16>) -> !t {
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: %[[DOWN:.*]] = linalg.copy ins(%[[A]] : tensor<8x8xf32>) outs(%arg3 :
  %down = linalg.copy ins(%a : !t) outs(%half : tensor<8x8xf16>) -> tensor<8x8xf16>
  // CHECK-NEXT: dnn.reorder ins(%[[DOWN]] : tensor<8x8xf16>) outs(%arg2 : tensor<8x8xf32>)
  %up = dnn.reorder ins(%down : tensor<8x8xf16>) outs(%out : !t) {permutation = array<i64: 0, 1>} -> !t
  %b = dnn.matmul ins(%up, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @round_trip_in_a_body(
func.func @round_trip_in_a_body(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[A:.*]] = dnn.matmul {{.*}} -> tensor<8x8xf32>
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.generic {{.*}} ins(%[[A]] :
  // CHECK: %[[DOWN:.*]] = arith.truncf %{{.*}} : f32 to f16
  // CHECK-NEXT: arith.extf %[[DOWN]] : f16 to f32
  %b = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !t) outs(%out : !t) {
  ^bb0(%in: f32, %unused: f32):
    %down = arith.truncf %in : f32 to f16
    %up = arith.extf %down : f16 to f32
    %error = arith.subf %in, %up : f32
    linalg.yield %error : f32
  } -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}
