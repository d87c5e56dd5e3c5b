// RUN: amp-opt %s --amp-fence-commit | FileCheck %s

// CHECK-LABEL: func.func @step
// CHECK:       memref.copy %arg0, %arg2
// CHECK-NEXT:  memref.alloc() : memref<4xf32>
// CHECK-NEXT:  %[[SIZE:.*]] = arith.addi
// CHECK-NEXT:  memref.alloc(%[[SIZE]])
// CHECK-NEXT:  call @ampBeginCommit()
// CHECK-NEXT:  scf.if
// CHECK-NOT:   memref.alloc
// CHECK:       return
func.func @step(%state: memref<4xf32> {llvm.noalias}, %commits: i1, %other: memref<4xf32>,
                %n: index) -> memref<?xf32> {
  memref.copy %state, %other : memref<4xf32> to memref<4xf32>
  scf.if %commits {
    memref.copy %other, %state : memref<4xf32> to memref<4xf32>
    %scratch = memref.alloc() : memref<4xf32>
    memref.dealloc %scratch : memref<4xf32>
  }
  %size = arith.addi %n, %n : index
  %result = memref.alloc(%size) : memref<?xf32>
  return %result : memref<?xf32>
}

// CHECK-LABEL: func.func @stateless
// CHECK-NOT:   call
// CHECK:       return
func.func @stateless(%from: memref<4xf32>, %to: memref<4xf32>) {
  memref.copy %from, %to : memref<4xf32> to memref<4xf32>
  return
}
