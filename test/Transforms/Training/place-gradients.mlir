// RUN: amp-opt %s --amp-place-gradients | FileCheck %s

// Of three gradients, one is written after its copy and one is an argument.
// CHECK-LABEL: @step
// CHECK:       %[[BYTES:.*]] = memref.alloc() {alignment = 64 : i64} : memref<272xi8>
// CHECK:       memref.view %[[BYTES]][%c0{{.*}} to memref<2x2xf32>
// CHECK:       %[[KEPT:.*]] = memref.alloc() : memref<4xf32>
// CHECK:       scf.if
// CHECK:         %[[FLAT:.*]] = memref.view %[[BYTES]][%c0{{.*}} to memref<68xf32>
// CHECK-NOT:     memref.copy
// CHECK:         %[[SECOND:.*]] = memref.subview %[[FLAT]][32]
// CHECK-NEXT:    memref.copy %[[KEPT]], %[[SECOND]]
// CHECK-NEXT:    %[[THIRD:.*]] = memref.subview %[[FLAT]][64]
// CHECK-NEXT:    memref.copy %arg1, %[[THIRD]]
func.func @step(%w: memref<68xf32> {amp.members = [{argument = 0, offset = 0, type = tensor<68xf32>}]},
                %given: memref<4xf32>, %ok: i1, %x: f32) {
  %dying = memref.alloc() : memref<2x2xf32>
  linalg.fill ins(%x : f32) outs(%dying : memref<2x2xf32>)
  %kept = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%kept : memref<4xf32>)
  scf.if %ok {
    %flat = memref.alloc() : memref<68xf32>
    %vector = memref.collapse_shape %dying [[0, 1]] : memref<2x2xf32> into memref<4xf32>
    %0 = memref.subview %flat[0] [4] [1] : memref<68xf32> to memref<4xf32, strided<[1]>>
    memref.copy %vector, %0 : memref<4xf32> to memref<4xf32, strided<[1]>>
    %gap = memref.alloc() : memref<28xf32>
    %1 = memref.subview %flat[4] [28] [1] : memref<68xf32> to memref<28xf32, strided<[1], offset: 4>>
    memref.copy %gap, %1 : memref<28xf32> to memref<28xf32, strided<[1], offset: 4>>
    %2 = memref.subview %flat[32] [4] [1] : memref<68xf32> to memref<4xf32, strided<[1], offset: 32>>
    memref.copy %kept, %2 : memref<4xf32> to memref<4xf32, strided<[1], offset: 32>>
    %3 = memref.subview %flat[64] [4] [1] : memref<68xf32> to memref<4xf32, strided<[1], offset: 64>>
    memref.copy %given, %3 : memref<4xf32> to memref<4xf32, strided<[1], offset: 64>>
    memref.copy %given, %kept : memref<4xf32> to memref<4xf32>
    linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                    iterator_types = ["parallel"]}
        ins(%flat : memref<68xf32>) outs(%w : memref<68xf32>) {
    ^bb0(%g: f32, %old: f32):
      %new = arith.subf %old, %g : f32
      linalg.yield %new : f32
    }
  }
  return
}
