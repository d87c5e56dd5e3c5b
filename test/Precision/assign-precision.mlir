// RUN: amp-opt %s --amp-assign-precision | FileCheck %s --implicit-check-not=xbf16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | amp-opt --amp-assign-precision | FileCheck %s
// RUN: amp-opt %s --amp-assign-precision=type=f32 | FileCheck %s --check-prefix=F32
// RUN: not amp-opt %s --amp-assign-precision=type=int8 2>&1 | FileCheck %s --check-prefix=BAD

// The records survive printing, and are all that the second pass needs.
// RUN: amp-opt %s --amp-mixed-precision -o %t
// RUN: amp-opt %s --amp-assign-precision | amp-opt --amp-insert-casts | diff %t -

// F32-NOT: amp.{{narrow|reason}}
// BAD: error: unknown type 'int8': expected bf16, f16 or f32

!t = tensor<8x8xf32>

// CHECK-LABEL: func @records(
func.func @records(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: {amp.narrow = {operands = array<i32: 0, 1, 2>, results = array<i32: 0>, type = bf16}, amp.reason = "allowed"}
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: {amp.narrow = {operands = array<i32: 0, 1>, results = array<i32: 0>, type = bf16}, amp.reason = "cheaper"}
  %b = linalg.abs ins(%a : !t) outs(%out : !t) -> !t
  // CHECK-NEXT: {amp.narrow = {operands = array<i32: 0, 1>, type = bf16}, amp.reason = "allowed"}
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NEXT: {amp.reason = "denied"}
  %d = linalg.exp ins(%c : !t) outs(%out : !t) -> !t
  // CHECK-NEXT: {amp.precision = "f32", amp.reason = "pinned"}
  %e = linalg.matmul {amp.precision = "f32"} ins(%d, %w : !t, !t) outs(%out : !t) -> !t
  return %e : !t
}
