// RUN: amp-opt %s --split-input-file --verify-diagnostics --amp-convert-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @amp_entry_weights(
// CHECK-SAME: %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) {
// CHECK: %[[PACKED:.*]] = llvm.call @ampPack
// CHECK: llvm.icmp "ne" %[[PACKED]]
// CHECK: llvm.call @ampPrepareMatmul
func.func private @weights(%w: memref<4x4xbf16>) -> !dnn.packed<4x4xbf16> {
  %packed = dnn.pack %w : memref<4x4xbf16> -> !dnn.packed<4x4xbf16>
  return %packed : !dnn.packed<4x4xbf16>
}

// CHECK-LABEL: llvm.func @amp_entry_main(
// CHECK-SAME: %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) {
// CHECK: llvm.call @ampAllocate
// CHECK: %[[STATUS:.*]] = llvm.call @ampMatmul
// CHECK: %[[OK:.*]] = llvm.icmp "eq" %[[STATUS]]
// CHECK: llvm.cond_br %[[OK]], ^{{.*}}, ^[[EXIT:.*]]
// CHECK: llvm.call @ampFree
// CHECK: ^[[EXIT]]:
// CHECK-NEXT: llvm.return
func.func @main(%x: memref<2x4xbf16>, %w: memref<4x4xbf16> {amp.frozen},
                %packed: !dnn.packed<4x4xbf16> {amp.prepared}) attributes {amp.prepare = @weights} {
  %y = memref.alloc() : memref<2x4xf32>
  dnn.matmul ins(%x, %packed : memref<2x4xbf16>, !dnn.packed<4x4xbf16>) outs(%y : memref<2x4xf32>)
  memref.dealloc %y : memref<2x4xf32>
  return
}

// -----

// CHECK-LABEL: llvm.func internal @amp.task.body({{.*}}: !llvm.ptr {llvm.noalias}
// CHECK: llvm.call @ampFail
// CHECK-NOT: abort
func.func private @task(%begin: index, %end: index, %work: index, %flags: memref<?xi1>)
    attributes {amp_runtime.disjoint} {
  %flag = memref.load %flags[%begin] : memref<?xi1>
  cf.assert %flag, "a flag is clear"
  return
}

// CHECK-LABEL: llvm.func @amp_entry_threads
// CHECK: %[[TASK:.*]] = llvm.mlir.addressof @amp.task.body.unpack
// CHECK: llvm.call @ampParallelFor(%{{.*}}, %[[TASK]],
func.func @threads(%n: index, %flags: memref<?xi1>) {
  %c0 = arith.constant 0 : index
  call @task(%c0, %n, %n, %flags) {amp_runtime.task = {op = "all"}} : (index, index, index, memref<?xi1>) -> ()
  return
}

// -----

// expected-error @below {{a host cannot pass or receive 'memref<4xf32, strided<[2]>>'}}
func.func @strided(%x: memref<4xf32, strided<[2]>>) {
  return
}

// -----

func.func @not_lowered(%x: memref<4xf32>) {
  // expected-error @below {{unsupported op 'linalg.exp'}}
  linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// -----

// A public function that has callers keeps its own signature too.
// CHECK-LABEL: llvm.func @amp_entry_twice
// CHECK: llvm.call @amp.twice.body
// CHECK: llvm.func internal @amp.twice.body(%{{.*}}: f32) -> f32
func.func @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}

// CHECK-LABEL: llvm.func @amp_entry_caller
// CHECK: llvm.call @amp.twice.body
func.func @caller(%x: f32) -> f32 {
  %y = call @twice(%x) : (f32) -> f32
  return %y : f32
}
