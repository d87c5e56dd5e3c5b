// RUN: amp-opt %s --amp-mark-probes=type=f16 | FileCheck %s --check-prefix=MARK
// RUN: amp-opt %s --amp-mark-probes=type=f16 --amp-insert-switches --canonicalize --amp-hoist-prepare | amp-opt | FileCheck %s
// RUN: amp-opt %s --amp-mark-probes=type=f32 --amp-insert-switches | FileCheck %s --check-prefix=F32 --implicit-check-not=scf.if

!t = tensor<4x4xf32>

// What makes weights or moves data is not marked.
// MARK:     linalg.add ins
// MARK:     linalg.transpose ins
// MARK-NOT: amp.probed
// MARK:     dnn.matmul
// MARK-SAME:  amp.narrow = {operands = array<i32: 0, 1>, results = array<i32>, type = f16}, amp.probed = 0
// MARK:     linalg.exp {amp.probed = 1

// Both packs are prepared, and the weights are shown then.
// CHECK-LABEL: func private @layer_prepare
// CHECK-SAME:    -> (!dnn.packed<4x4xf16>, !dnn.packed<4x4xf32>)
// CHECK:         amp.probe %c0_i64 "weights"
// CHECK-LABEL: func @layer(
// CHECK:         %[[X:.*]] = linalg.transpose
// CHECK:         %[[BUFFER:.*]] = bufferization.alloc_tensor
// CHECK:         %[[ASK:.*]] = amp.probe %c0_i64 "ask_narrow"
// CHECK:         %[[FIRST:.*]] = scf.if %[[ASK]]
// CHECK:           %[[CAST:.*]] = linalg.generic {{.*}} ins(%[[X]] :
// CHECK:           amp.probe %c0_i64 "start" (%[[X]], %[[X]], %[[CAST]] :
// CHECK:           %[[NARROW:.*]] = dnn.matmul ins(%[[CAST]], {{.*}} outs(%[[BUFFER]] :
// CHECK:           amp.probe %c0_i64 "narrow_done" (%[[NARROW]] :
// CHECK:         amp.probe %c0_i64 "ask_wide"
// CHECK:           %[[WIDE:.*]] = dnn.matmul ins(%[[X]], {{.*}} outs(%[[FIRST]] :
// CHECK:           amp.probe %c0_i64 "wide_done" (%[[WIDE]] :
// CHECK:         amp.probe %c1_i64 "start"
// CHECK-NEXT:    linalg.exp ins
// CHECK-NEXT:    amp.probe %c1_i64 "wide_done"

// F32:      amp.probe %c0_i64 "start"
// F32-NEXT: dnn.matmul
// F32-NEXT: amp.probe %c0_i64 "wide_done"
func.func @layer(%x: !t, %w: !t {amp.frozen}) -> !t {
  %e = tensor.empty() : !t
  %v = linalg.add ins(%w, %w : !t, !t) outs(%e : !t) -> !t
  %t = linalg.transpose ins(%x : !t) outs(%e : !t) permutation = [1, 0]
  %y = dnn.matmul ins(%t, %v : !t, !t) outs(%e : !t) -> !t
  %z = linalg.exp ins(%y : !t) outs(%e : !t) -> !t
  return %z : !t
}
