// RUN: amp-opt %s --amp-insert-runtime-checks | FileCheck %s

// CHECK-LABEL: func @proven
// CHECK-NOT: cf.assert
// CHECK: return
func.func @proven(%x: memref<8xf32>, %y: memref<4xf32>, %n: i32) -> i32 {
  %slice = memref.subview %x[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  memref.copy %slice, %y : memref<4xf32, strided<[1], offset: 4>> to memref<4xf32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%y : memref<4xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %v = memref.load %x[%i] : memref<8xf32>
    linalg.yield %v : f32
  }
  %two = arith.constant 2 : i32
  %half = arith.divsi %n, %two : i32
  return %half : i32
}

// CHECK-LABEL: func @shapes
// CHECK: cf.assert %{{.*}}, "dimension 0 of operand 0 does not match the other operands' sizes"
// CHECK-NEXT: linalg.exp
// CHECK: cf.assert %{{.*}}, "sizes do not match in dimension 0"
// CHECK-NEXT: memref.cast
// CHECK: cf.assert %{{.*}}, "a reshape changes the number of elements"
// CHECK-NEXT: memref.expand_shape
// CHECK: cf.assert %{{.*}}, "a tensor's size is negative or too large"
// CHECK-NEXT: memref.alloc
func.func @shapes(%x: memref<?xf32>, %y: memref<4xf32>, %n: index)
    -> (memref<4xf32>, memref<?x2xf32>, memref<?xf32>) {
  linalg.exp ins(%x : memref<?xf32>) outs(%y : memref<4xf32>)
  %cast = memref.cast %x : memref<?xf32> to memref<4xf32>
  %pairs = memref.expand_shape %x [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>
  %new = memref.alloc(%n) : memref<?xf32>
  return %cast, %pairs, %new : memref<4xf32>, memref<?x2xf32>, memref<?xf32>
}

// CHECK-LABEL: func @values
// CHECK: cf.assert %{{.*}}, "a slice is out of range in dimension 0"
// CHECK-NEXT: memref.subview
// CHECK: cf.assert %{{.*}}, "an index is out of range in dimension 0"
// CHECK-NEXT: memref.load
// CHECK: cf.assert %{{.*}}, "integer division by zero"
// CHECK: cf.assert %{{.*}}, "integer division overflows"
// CHECK-NEXT: arith.remsi
func.func @values(%x: memref<8xi32>, %i: index, %n: i32) -> i32 {
  %slice = memref.subview %x[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %v = memref.load %slice[%i] : memref<4xi32, strided<[1], offset: ?>>
  %r = arith.remsi %n, %v : i32
  return %r : i32
}

// CHECK-LABEL: func @broadcasts
// CHECK-NOT: cf.assert
// CHECK: cf.assert %{{.*}}, "dimension 1 of the weights {{.*}} only a static size of 1 is broadcast"
// CHECK-NEXT: dnn.matmul
// CHECK-NOT: cf.assert
// CHECK: cf.assert %{{.*}}, "dimension 1 of the value
// CHECK-NOT: cf.assert
// CHECK: cf.assert %{{.*}}, "dimension 2 of the mask
// CHECK-NEXT: dnn.attention
func.func @broadcasts(%x: memref<2x4x4xf32>, %any: memref<4x?x4xf32>, %shared: memref<1x?x4xf32>,
                      %keep: memref<1x4x?xi1>, %y: memref<2x4x4xf32>) {
  dnn.matmul ins(%x, %any : memref<2x4x4xf32>, memref<4x?x4xf32>) outs(%y : memref<2x4x4xf32>)
      {weights_permutation = array<i64: 1, 0, 2>}
  dnn.attention ins(%x, %shared, %any : memref<2x4x4xf32>, memref<1x?x4xf32>, memref<4x?x4xf32>)
      mask(%keep : memref<1x4x?xi1>) outs(%y : memref<2x4x4xf32>)
      {scale = 1.0 : f32, value_permutation = array<i64: 1, 0, 2>}
  return
}
