// RUN: amp-opt %s --amp-plan-buffers --cse | FileCheck %s

// The third buffer takes the place of the first. The result keeps its own.
// CHECK-LABEL: func @chain
// CHECK: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<256xi8>
// CHECK: %[[C0:.*]] = arith.constant 0
// CHECK: memref.view %[[ARENA]][%[[C0]]][] : memref<256xi8> to memref<20xf32>
// CHECK: %[[C128:.*]] = arith.constant 128
// CHECK: memref.view %[[ARENA]][%[[C128]]][] : memref<256xi8> to memref<20xf32>
// CHECK: memref.view %[[ARENA]][%[[C0]]][] : memref<256xi8> to memref<20xbf16>
// CHECK: %[[RESULT:.*]] = memref.alloc() : memref<20xf32>
// CHECK: return %[[RESULT]]
func.func @chain(%x: memref<20xf32>) -> memref<20xf32> {
  %a = memref.alloc() : memref<20xf32>
  %b = memref.alloc() : memref<20xf32>
  %c = memref.alloc() : memref<20xbf16>
  %d = memref.alloc() : memref<20xf32>
  linalg.copy ins(%x : memref<20xf32>) outs(%a : memref<20xf32>)
  linalg.copy ins(%a : memref<20xf32>) outs(%b : memref<20xf32>)
  linalg.copy ins(%b : memref<20xf32>) outs(%c : memref<20xbf16>)
  linalg.copy ins(%c : memref<20xbf16>) outs(%d : memref<20xf32>)
  return %d : memref<20xf32>
}

// In order of use, the last buffer would not fit the first one's hole, and the
// arena would take 160 MB.
// CHECK-LABEL: func @large
// CHECK: memref.alloc() {{.*}} : memref<128000000xi8>
func.func @large(%value: i8) {
  %a = memref.alloc() : memref<32000000xi8>
  %b = memref.alloc() : memref<32000000xi8>
  %c = memref.alloc() : memref<96000000xi8>
  linalg.fill ins(%value : i8) outs(%a : memref<32000000xi8>)
  linalg.copy ins(%a : memref<32000000xi8>) outs(%b : memref<32000000xi8>)
  linalg.fill ins(%value : i8) outs(%c : memref<96000000xi8>)
  linalg.fill ins(%value : i8) outs(%b : memref<32000000xi8>)
  return
}

// A buffer lives as long as any view or selection of it.
// CHECK-LABEL: func @aliases
// CHECK: memref.alloc() {{.*}} : memref<128xi8>
func.func @aliases(%x: memref<16xf32>, %flag: i1) {
  %a = memref.alloc() : memref<4x4xf32>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x4xf32> into memref<16xf32>
  %either = arith.select %flag, %flat, %x : memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  linalg.copy ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
  linalg.copy ins(%either : memref<16xf32>) outs(%x : memref<16xf32>)
  return
}

// Both are needed in each iteration, although one's last use precedes the other's first.
// CHECK-LABEL: func @loop
// CHECK: memref.alloc() {{.*}} : memref<128xi8>
func.func @loop(%x: memref<16xf32>, %n: index, %step: index) {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  linalg.copy ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
  scf.for %i = %step to %n step %step {
    linalg.copy ins(%a : memref<16xf32>) outs(%x : memref<16xf32>)
    linalg.copy ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
  }
  return
}

// CHECK-LABEL: func @returned_view_and_dynamic
// CHECK-NOT: memref.view
func.func @returned_view_and_dynamic(%n: index) -> memref<16xf32> {
  %a = memref.alloc() : memref<4x4xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  %c = memref.alloc() : memref<16xf32>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x4xf32> into memref<16xf32>
  linalg.copy ins(%b : memref<?xf32>) outs(%flat : memref<16xf32>)
  linalg.copy ins(%c : memref<16xf32>) outs(%flat : memref<16xf32>)
  return %flat : memref<16xf32>
}
