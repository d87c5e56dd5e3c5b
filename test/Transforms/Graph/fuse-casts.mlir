// RUN: amp-opt %s --amp-fuse-casts | FileCheck %s
// RUN: amp-opt %s --amp-fuse-casts --amp-decompose-dnn | FileCheck %s --check-prefix=LOOPS

// LOOPS-NOT: dnn.

!x = tensor<?x2x20xf32>

// CHECK-LABEL: func @norm(
// CHECK: %[[Y:.*]]:2 = dnn.layer_norm {{.*}} rounded(%{{.*}} : tensor<?x2x20xbf16>)
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %[[Y]]#1
// CHECK: %[[OTHER:.*]] = arith.truncf %[[Y]]#0
// CHECK: return %[[Y]]#0, %[[FLAT]], %[[OTHER]]
func.func @norm(%x: !x, %skip: !x) -> (!x, tensor<?x40xbf16>, tensor<?x2x20xf16>) {
  %y = dnn.layer_norm ins(%x : !x) addend(%skip : !x) outs(%x : !x) {epsilon = 1.0e-5 : f32} -> !x
  %flat = tensor.collapse_shape %y [[0], [1, 2]] : !x into tensor<?x40xf32>
  %narrow = arith.truncf %flat : tensor<?x40xf32> to tensor<?x40xbf16>
  %other = arith.truncf %y : !x to tensor<?x2x20xf16>
  return %y, %narrow, %other : !x, tensor<?x40xbf16>, tensor<?x2x20xf16>
}

!m = tensor<4x4xf32>
!n = tensor<4x4xbf16>

// CHECK-LABEL: func @transposing_cast(
// CHECK-NOT: rounded
func.func @transposing_cast(%x: !m) -> !n {
  %y = dnn.layer_norm ins(%x : !m) outs(%x : !m) {epsilon = 1.0e-5 : f32} -> !m
  %e = tensor.empty() : !n
  %z = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%y : !m) outs(%e : !n) {
  ^bb0(%in: f32, %out: bf16):
    %narrow = arith.truncf %in : f32 to bf16
    linalg.yield %narrow : bf16
  } -> !n
  return %z : !n
}

// CHECK-LABEL: func @attention(
// CHECK: %[[ONCE:.*]] = dnn.attention {{.*}} -> tensor<4x4xbf16>
// CHECK: %[[TWICE:.*]] = dnn.attention {{.*}} -> tensor<4x4xf32>
// CHECK: %[[CAST:.*]] = arith.truncf %[[TWICE]]
// CHECK: return %[[ONCE]], %[[TWICE]], %[[CAST]]
func.func @attention(%x: !m, %y: !m) -> (!n, !m, !n) {
  %0 = dnn.attention ins(%x, %y, %y : !m, !m, !m) outs(%x : !m) {scale = 0.5 : f32} -> !m
  %1 = arith.truncf %0 : !m to !n
  %2 = dnn.attention ins(%y, %x, %x : !m, !m, !m) outs(%x : !m) {scale = 0.5 : f32} -> !m
  %3 = arith.truncf %2 : !m to !n
  return %1, %2, %3 : !n, !m, !n
}

#each = affine_map<(i) -> (i)>
#loop = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
!v = tensor<?xf32>
!h = tensor<?xf16>

// CHECK-LABEL: func @loop(
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<?xf16>)
// CHECK: %[[WIDE:.*]] = math.roundeven %{{.*}} : f32
// CHECK-NEXT: arith.truncf %[[WIDE]] : f32 to f16
// CHECK-NOT: linalg.generic
// CHECK: return %[[Y]]
func.func @loop(%x: !v) -> !h {
  %0 = linalg.generic #loop ins(%x : !v) outs(%x : !v) {
  ^bb0(%in: f32, %out: f32):
    %y = math.roundeven %in : f32
    linalg.yield %y : f32
  } -> !v
  %1 = arith.truncf %0 : !v to !h
  return %1 : !h
}

// One has another reader, one reads its destination, and one is pinned.
// CHECK-LABEL: func @loops_that_stay(
// CHECK-COUNT-3: arith.truncf %{{.*}} : tensor<?xf32> to tensor<?xf16>
func.func @loops_that_stay(%x: !v) -> (!v, !h, !h, !h) {
  %0 = linalg.generic #loop ins(%x : !v) outs(%x : !v) {
  ^bb0(%in: f32, %out: f32):
    %y = math.exp %in : f32
    linalg.yield %y : f32
  } -> !v
  %1 = linalg.generic #loop ins(%x : !v) outs(%x : !v) {
  ^bb0(%in: f32, %out: f32):
    %y = arith.addf %in, %out : f32
    linalg.yield %y : f32
  } -> !v
  %2 = linalg.generic #loop ins(%x : !v) outs(%x : !v) attrs = {amp.precision = "f32"} {
  ^bb0(%in: f32, %out: f32):
    %y = math.exp %in : f32
    linalg.yield %y : f32
  } -> !v
  %a = arith.truncf %0 : !v to !h
  %b = arith.truncf %1 : !v to !h
  %c = arith.truncf %2 : !v to !h
  return %0, %a, %b, %c : !v, !h, !h, !h
}
