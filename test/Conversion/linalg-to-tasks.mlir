// RUN: amp-opt %s --split-input-file --verify-diagnostics --amp-linalg-to-tasks --canonicalize | FileCheck %s

// Three contiguous loops merge into one of 3000 iterations, in three tasks.
// Equal ops share a function.
// CHECK-LABEL: func @elementwise
// CHECK-COUNT-2: call @amp_task0(%c0, %c3, %c3000, {{.*}} {amp_runtime.task = {flops = 3000 : i64, op = "exp", shape = "10x20x15", types = "f32->f32"}}
// CHECK: func private @amp_task0({{.*}}) attributes {amp_runtime.disjoint}
// CHECK: scf.for
// CHECK: scf.for %[[I:.*]] =
// CHECK-NOT: scf.for
// CHECK: memref.store %{{.*}}[%[[I]]]
// CHECK-NOT: func private
func.func @elementwise(%x: memref<10x20x15xf32>) -> memref<10x20x15xf32> {
  %a = memref.alloc() : memref<10x20x15xf32>
  %b = memref.alloc() : memref<10x20x15xf32>
  linalg.exp ins(%x : memref<10x20x15xf32>) outs(%a : memref<10x20x15xf32>)
  linalg.exp ins(%a : memref<10x20x15xf32>) outs(%b : memref<10x20x15xf32>)
  return %b : memref<10x20x15xf32>
}

// -----

// A task per row, whose sum stays in a register. Two arguments may overlap.
// CHECK-LABEL: func @row_sum
// CHECK: call @amp_task0(%c0, %c8, %c512,
// CHECK: func private @amp_task0(
// CHECK-NOT: disjoint
// CHECK: scf.for
// CHECK: scf.for {{.*}} to %c64 {{.*}} iter_args
// CHECK: arith.addf {{.*}} fastmath<reassoc>
func.func @row_sum(%x: memref<8x64xf32>, %y: memref<8xf32>) {
  linalg.reduce {arith.addf} ins(%x : memref<8x64xf32>) outs(%y : memref<8xf32>) dimensions = [1]
  return
}

// -----

// Summing columns, the contiguous loop goes inside the reduction.
// CHECK-LABEL: func @column_sum
// CHECK: func private @amp_task0
// CHECK: scf.for
// CHECK: scf.for {{.*}} to %c8 step %c1 {
// CHECK: scf.for {{.*}} to %c64 step %c1 {
// CHECK-NOT: reassoc
// CHECK: return
func.func @column_sum(%x: memref<8x64xf32>, %y: memref<64xf32>) {
  linalg.reduce {arith.addf} ins(%x : memref<8x64xf32>) outs(%y : memref<64xf32>) dimensions = [0]
  return
}

// -----

// Iterations that write the same element stay in one task, whatever their kind.
// CHECK-LABEL: func @overlapping_writes
// CHECK: call @amp_task0(%c0, %c1, %c16,
func.func @overlapping_writes(%x: memref<4x4xf32>, %y: memref<7xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                  iterator_types = ["parallel", "parallel"]} ins(%x : memref<4x4xf32>) outs(%y : memref<7xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

// The rows of a slice are not contiguous, so they do not merge.
// CHECK-LABEL: func @strided_copy
// CHECK: call @amp_task0(%c0, %c4, %c32, {{.*}} op = "copy"
func.func @strided_copy(%x: memref<4x8xf32, strided<[16, 1]>>, %y: memref<4x8xf32>) {
  memref.copy %x, %y : memref<4x8xf32, strided<[16, 1]>> to memref<4x8xf32>
  return
}

// -----

func.func @tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{can become loops only on strided buffers}}
  %y = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
