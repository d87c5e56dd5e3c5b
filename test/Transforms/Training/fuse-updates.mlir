// RUN: amp-opt %s --split-input-file --amp-fuse-updates | FileCheck %s

#id = affine_map<(i, j) -> (i, j)>
#one = affine_map<(i, j) -> ()>
!t = tensor<4x8xf32>

// The decay lies outside the branch, and the new momentum has two users.
// CHECK-LABEL: @momentum
// CHECK-SAME:    (%[[W:.*]]: tensor<4x8xf32> {amp.state = 0 : i64}, %[[M:.*]]: tensor<4x8xf32> {amp.state = 1 : i64}, %[[G:.*]]: tensor<4x8xf32>, %[[LR:.*]]: tensor<f32>,
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    %[[RATE:.*]] = tensor.extract %[[LR]][]
// CHECK-NEXT:    %[[NEW:.*]]:2 = linalg.generic
// CHECK-SAME:      ins(%[[RATE]], %[[G]] : f32, tensor<4x8xf32>) outs(%[[W]], %[[M]] :
// CHECK-NEXT:    ^bb0(%[[R:.*]]: f32, %[[GE:.*]]: f32, %[[WE:.*]]: f32, %[[ME:.*]]: f32):
// CHECK-NEXT:      %[[DECAYED:.*]] = arith.mulf %[[ME]], %[[R]]
// CHECK-NEXT:      %[[M2:.*]] = arith.addf %[[DECAYED]], %[[GE]]
// CHECK-NEXT:      %[[W2:.*]] = arith.subf %[[WE]], %[[M2]]
// CHECK-NEXT:      linalg.yield %[[W2]], %[[M2]]
// CHECK:         scf.yield %[[NEW]]#0, %[[NEW]]#1
func.func @momentum(%w: !t {amp.state = 0 : i64}, %m: !t {amp.state = 1 : i64},
                    %g: !t, %rate: tensor<f32>, %ok: i1) -> (!t, !t) {
  %e = tensor.empty() : !t
  %decayed = linalg.generic {indexing_maps = [#id, #one, #id], iterator_types = ["parallel", "parallel"]}
      ins(%m, %rate : !t, tensor<f32>) outs(%e : !t) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    linalg.yield %p : f32
  } -> !t
  %new:2 = scf.if %ok -> (!t, !t) {
    %m2 = linalg.add ins(%decayed, %g : !t, !t) outs(%e : !t) -> !t
    %w2 = linalg.sub ins(%w, %m2 : !t, !t) outs(%e : !t) -> !t
    scf.yield %w2, %m2 : !t, !t
  } else {
    scf.yield %w, %m : !t, !t
  }
  return %new#0, %new#1 : !t, !t
}

// -----

!t = tensor<4x4xf32>

// What is returned, or read in another order, keeps a loop of its own.
// CHECK-LABEL: @kept_apart
// CHECK:       %[[SHOWN:.*]] = linalg.mul
// CHECK:       scf.if
// CHECK-NEXT:    %[[SUM:.*]] = linalg.add
// CHECK-NEXT:    linalg.generic
// CHECK-SAME:      ins(%[[SUM]], %[[SHOWN]] :
// CHECK-NOT:     linalg.generic
func.func @kept_apart(%w: !t {amp.state = 0 : i64}, %g: !t, %ok: i1) -> (!t, !t) {
  %e = tensor.empty() : !t
  %shown = linalg.mul ins(%g, %g : !t, !t) outs(%e : !t) -> !t
  %new = scf.if %ok -> !t {
    %sum = linalg.add ins(%w, %g : !t, !t) outs(%e : !t) -> !t
    %turned = linalg.transpose ins(%sum : !t) outs(%e : !t) permutation = [1, 0]
    %w2 = linalg.sub ins(%turned, %shown : !t, !t) outs(%e : !t) -> !t
    scf.yield %w2 : !t
  } else {
    scf.yield %w : !t
  }
  return %new, %shown : !t, !t
}
