// RUN: amp-opt %s --split-input-file --verify-diagnostics --amp-bufferize --canonicalize \
// RUN:   --amp-commit-state | FileCheck %s --implicit-check-not=memref.copy

!t = tensor<8xf32>
#each = affine_map<(i) -> (i)>

// One loop updates both arguments, and only if the step commits.
// CHECK-LABEL: func @momentum
// CHECK-SAME: (%[[W:.*]]: memref<8xf32> {llvm.noalias}, %[[M:.*]]: memref<8xf32> {llvm.noalias}, %[[G:.*]]: memref<8xf32>, %[[OK:.*]]: i1) {
// CHECK-NEXT: scf.if %[[OK]] {
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[W]], %[[M]] :
// CHECK-NOT: else
func.func @momentum(%w: !t {amp.state = 0}, %m: !t {amp.state = 1}, %g: !t, %ok: i1) -> (!t, !t) {
  %e = tensor.empty() : !t
  %r:2 = scf.if %ok -> (!t, !t) {
    %new:2 = linalg.generic {indexing_maps = [#each, #each, #each, #each, #each], iterator_types = ["parallel"]}
        ins(%w, %m, %g : !t, !t, !t) outs(%e, %e : !t, !t) {
    ^bb0(%a: f32, %b: f32, %c: f32, %o: f32, %p: f32):
      %sum = arith.addf %b, %c : f32
      %difference = arith.subf %a, %sum : f32
      linalg.yield %difference, %sum : f32, f32
    } -> (!t, !t)
    scf.yield %new#0, %new#1 : !t, !t
  } else {
    scf.yield %w, %m : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}

// The sum waits until nothing can fail, and until the old value has been read.
// CHECK-LABEL: func @accumulate
// CHECK-SAME: (%[[SUM:.*]]: memref<8xf32> {llvm.noalias}, %[[G:.*]]: memref<8xf32>, %{{.*}}: i1) -> memref<8xf32>
// CHECK: cf.assert
// CHECK: linalg.mul ins(%[[SUM]], %[[G]] :
// CHECK-NEXT: linalg.add ins(%[[SUM]], %[[G]] : {{.*}}) outs(%[[SUM]] :
func.func @accumulate(%sum: !t {amp.state = 1}, %g: !t, %ok: i1) -> (!t, !t) {
  %new = linalg.add ins(%sum, %g : !t, !t) outs(%sum : !t) -> !t
  cf.assert %ok, "refused"
  %other = linalg.mul ins(%sum, %g : !t, !t) outs(%g : !t) -> !t
  return %other, %new : !t, !t
}

// What was computed before the decision is copied after it.
// CHECK-LABEL: func @statistics
// CHECK-SAME: (%[[MEAN:.*]]: memref<8xf32> {llvm.noalias}, %{{.*}}: memref<8xf32>, %[[OK:.*]]: i1)
// CHECK: linalg.add {{.*}} outs(%[[NEW:.*]] :
// CHECK-NEXT: scf.if %[[OK]] {
// CHECK-NEXT: memref.copy %[[NEW]], %[[MEAN]]
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @statistics(%mean: !t {amp.state = 0}, %x: !t, %ok: i1) -> !t {
  %new = linalg.add ins(%mean, %x : !t, !t) outs(%x : !t) -> !t
  %r = arith.select %ok, %new, %mean : !t
  return %r : !t
}

// CHECK-LABEL: func @swap
// CHECK-SAME: (%[[A:.*]]: memref<8xf32> {llvm.noalias}, %[[B:.*]]: memref<8xf32> {llvm.noalias})
// CHECK: memref.copy %[[B]], %[[OLD_B:.*]] :
// CHECK: memref.copy %[[A]], %[[OLD_A:.*]] :
// CHECK: memref.copy %[[OLD_B]], %[[A]]
// CHECK: memref.copy %[[OLD_A]], %[[B]]
func.func @swap(%a: !t {amp.state = 0}, %b: !t {amp.state = 1}) -> (!t, !t) {
  return %b, %a : !t, !t
}

// A transpose in place would read elements that it has written.
// CHECK-LABEL: func @transpose
// CHECK: linalg.transpose ins(%[[W:.*]] : {{.*}}) outs(%[[NEW:.*]] :
// CHECK-NEXT: memref.copy %[[NEW]], %[[W]]
func.func @transpose(%w: tensor<4x4xf32> {amp.state = 0}) -> tensor<4x4xf32> {
  %new = linalg.transpose ins(%w : tensor<4x4xf32>) outs(%w : tensor<4x4xf32>) permutation = [1, 0]
  return %new : tensor<4x4xf32>
}

// CHECK-LABEL: func @unchanged
// CHECK-NEXT: return{{$}}
func.func @unchanged(%w: !t {amp.state = 0}) -> !t {
  return %w : !t
}

// -----

// expected-error @below {{a public function with state writes its arguments, so no function may call it}}
func.func @step(%w: tensor<f32> {amp.state = 0}) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  return %zero : tensor<f32>
}

func.func @caller(%w: tensor<f32>) -> tensor<f32> {
  %r = call @step(%w) : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
