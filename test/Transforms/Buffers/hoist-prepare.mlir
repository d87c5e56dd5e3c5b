// RUN: amp-opt %s --split-input-file --amp-hoist-prepare | FileCheck %s
// RUN: amp-opt %s --split-input-file --amp-hoist-prepare --amp-hoist-prepare | FileCheck %s

// CHECK-LABEL: func private @cast_and_pack_prepare(
// CHECK-SAME: %[[W:.*]]: tensor<4x16xf32>, %{{.*}}: tensor<4xf32>) -> !dnn.packed<16x4xbf16>
// CHECK-NEXT: %[[PACKED:.*]] = dnn.pack %[[W]] {permutation = array<i64: 1, 0>}
// CHECK: return %[[PACKED]]
// CHECK: func @cast_and_pack(%[[X:.*]]: tensor<2x16xbf16>, %{{.*}}: tensor<4x16xf32> {amp.frozen}, %[[B:.*]]: tensor<4xf32> {amp.frozen},
// CHECK-SAME: %[[P:.*]]: !dnn.packed<16x4xbf16> {amp.prepared})
// CHECK-SAME: amp.prepare = @cast_and_pack_prepare
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.matmul ins(%[[X]], %[[P]] : {{.*}}) bias(%[[B]] : tensor<4xf32>) outs(%{{.*}} : tensor<2x4xf32>) -> tensor<2x4xf32>
func.func @cast_and_pack(%x: tensor<2x16xbf16>, %w: tensor<4x16xf32> {amp.frozen},
                         %b: tensor<4xf32> {amp.frozen}) -> tensor<2x4xf32> {
  %e = tensor.empty() : tensor<4x16xbf16>
  %narrow = linalg.copy ins(%w : tensor<4x16xf32>) outs(%e : tensor<4x16xbf16>) -> tensor<4x16xbf16>
  %init = tensor.empty() : tensor<2x4xf32>
  %y = dnn.matmul ins(%x, %narrow : tensor<2x16xbf16>, tensor<4x16xbf16>) bias(%b : tensor<4xf32>)
      outs(%init : tensor<2x4xf32>) {weights_permutation = array<i64: 1, 0>} -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// -----

// A weight that is not frozen may change with each call.
// CHECK-NOT: _prepare
// CHECK-LABEL: func @not_frozen
// CHECK-NOT: dnn.pack
// CHECK: return
func.func @not_frozen(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %init = tensor.empty() : tensor<2x2xf32>
  %y = dnn.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// One pack serves both uses, the one in the loop too.
// CHECK-LABEL: func private @shared_prepare() -> !dnn.packed<2x2xf32>
// CHECK: func @shared({{.*}}, %[[P:.*]]: !dnn.packed<2x2xf32> {amp.prepared})
// CHECK: dnn.matmul ins(%{{.*}}, %[[P]]
// CHECK: scf.for
// CHECK: dnn.matmul ins(%{{.*}}, %[[P]]
func.func @shared(%x: tensor<2x2xf32>, %n: index) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c1 = arith.constant 1 : index
  %init = tensor.empty() : tensor<2x2xf32>
  %first = dnn.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%h = %first) -> tensor<2x2xf32> {
    %y = dnn.matmul ins(%h, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
    scf.yield %y : tensor<2x2xf32>
  }
  return %last : tensor<2x2xf32>
}

// -----

// What is broadcast is prepared, but the broadcast is not.
// CHECK-LABEL: func private @broadcast_prepare(%{{.*}}: tensor<4xf32>) -> tensor<4xf32>
// CHECK: linalg.sqrt
// CHECK: func @broadcast({{.*}}, %[[P:.*]]: tensor<4xf32> {amp.prepared})
// CHECK-NOT: linalg.sqrt
// CHECK: linalg.broadcast ins(%[[P]]
func.func @broadcast(%x: tensor<8x4xf32>, %v: tensor<4xf32> {amp.frozen}) -> tensor<8x4xf32> {
  %root = linalg.sqrt ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  %init = tensor.empty() : tensor<8x4xf32>
  %wide = linalg.broadcast ins(%root : tensor<4xf32>) outs(%init : tensor<8x4xf32>) dimensions = [0]
  %y = linalg.mul ins(%x, %wide : tensor<8x4xf32>, tensor<8x4xf32>) outs(%init : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}

// -----

// Its caller relies on the function's signature.
// CHECK-NOT: _prepare
// CHECK-LABEL: func @called(%{{.*}}: tensor<4xf32> {amp.frozen}) -> tensor<4xf32> {
// CHECK-NEXT: linalg.sqrt
func.func @called(%v: tensor<4xf32> {amp.frozen}) -> tensor<4xf32> {
  %root = linalg.sqrt ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return %root : tensor<4xf32>
}
func.func @caller(%v: tensor<4xf32>) -> tensor<4xf32> {
  %root = call @called(%v) : (tensor<4xf32>) -> tensor<4xf32>
  return %root : tensor<4xf32>
}

// -----

// A broadcast is not stored, even if it casts.
// CHECK-NOT: _prepare
// CHECK-LABEL: func @casting_broadcast
func.func @casting_broadcast(%row: tensor<4xf32> {amp.frozen}) -> tensor<9x4xbf16> {
  %e = tensor.empty() : tensor<9x4xbf16>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%row : tensor<4xf32>) outs(%e : tensor<9x4xbf16>) {
  ^bb0(%in: f32, %out: bf16):
    %narrow = arith.truncf %in : f32 to bf16
    linalg.yield %narrow : bf16
  } -> tensor<9x4xbf16>
  return %y : tensor<9x4xbf16>
}
