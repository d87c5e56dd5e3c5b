// RUN: amp-opt %s --amp-fuse-updates | FileCheck %s --check-prefixes=CHECK,FUSED
// RUN: amp-opt %s --amp-group-parameters | FileCheck %s

!t = tensor<4xf32>

// A loop is pinned if any op that it replaces was.
// CHECK-LABEL: @pinned
// FUSED:       linalg.generic
// FUSED-NOT:     amp.precision
// FUSED:         linalg.yield
// CHECK:       linalg.generic {{.*}} {amp.precision = "f32"}
// CHECK-NOT:   linalg.generic
func.func @pinned(%v: !t {amp.state = 0}, %w: !t {amp.state = 1}, %x: !t, %ok: i1) -> (!t, !t) {
  %g = arith.negf %x : !t
  %new:2 = scf.if %ok -> (!t, !t) {
    %v2 = linalg.sub ins(%v, %g : !t, !t) outs(%x : !t) -> !t
    %w2 = linalg.sub {amp.precision = "f32"} ins(%w, %g : !t, !t) outs(%x : !t) -> !t
    scf.yield %v2, %w2 : !t, !t
  } else {
    scf.yield %v, %w : !t, !t
  }
  return %new#0, %new#1 : !t, !t
}
