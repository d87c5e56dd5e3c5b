// RUN: amp-opt %s --amp-expand-views | FileCheck %s

// CHECK-LABEL: func @two_dynamic_sizes
// CHECK-SAME:  %[[BATCH:[a-z0-9]+]]: index, %[[LENGTH:[a-z0-9]+]]: index
// CHECK:       %[[STRIDE:.*]] = arith.muli %{{.*}}, %[[LENGTH]]
// CHECK:       memref.reinterpret_cast {{.*}} sizes: [%[[BATCH]], %[[LENGTH]], 6], strides: [%[[STRIDE]], 6, 1]
func.func @two_dynamic_sizes(%x: memref<?x6xf32>, %batch: index, %length: index) -> memref<?x?x6xf32> {
  %y = memref.expand_shape %x [[0, 1], [2]] output_shape [%batch, %length, 6] : memref<?x6xf32> into memref<?x?x6xf32>
  return %y : memref<?x?x6xf32>
}
