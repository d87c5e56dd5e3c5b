// RUN: amp-opt %s --amp-raise-to-dnn | FileCheck %s
// Integration/raised.mlir checks the numbers.

!t = tensor<4x4x4xf32>
!v = tensor<4xf32>
#all = affine_map<(i, j, k) -> (i, j, k)>
#first = affine_map<(i, j, k) -> (i)>
#second = affine_map<(i, j, k) -> (j)>
#last = affine_map<(i, j, k) -> (k)>
#loops = ["parallel", "parallel", "parallel"]
#on_second = {indexing_maps = [#all, #second, #second, #second, #second, #all], iterator_types = #loops}

// CHECK-LABEL: func @batch_norm(
// CHECK: %[[Y:.*]] = dnn.batch_norm <channels_first> ins(%arg0 : {{.*}}) affine(%arg1, %arg2 : {{.*}}) statistics(%arg3, %arg4 : {{.*}} {epsilon = 1.250000e-01 : f32}
// CHECK-NEXT: return %[[Y]]
func.func @batch_norm(%x: !t, %scale: !v, %shift: !v, %mean: !v, %variance: !v {test.positive}) -> !t {
  %eps = arith.constant 0.125 : f64
  %y = linalg.generic #on_second ins(%x, %scale, %shift, %mean, %variance : !t, !v, !v, !v, !v) outs(%x : !t) {
  ^bb0(%v: f32, %g: f32, %b: f32, %m: f32, %var: f32, %o: f32):
    %0 = arith.truncf %eps : f64 to f32
    %1 = arith.addf %var, %0 : f32
    %2 = math.rsqrt %1 : f32
    %3 = arith.subf %v, %m : f32
    %4 = arith.mulf %3, %2 : f32
    %5 = arith.mulf %4, %g : f32
    %6 = arith.addf %5, %b : f32
    linalg.yield %6 : f32
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func @batch_norm_in_another_order(
// CHECK: dnn.batch_norm <channels_last> ins(%arg0 : {{.*}}) affine(%arg1, %arg2 : {{.*}}) statistics(%arg3, %arg4 : {{.*}} {amp.precision = "f32",
!any = tensor<?x?x4xf32>
func.func @batch_norm_in_another_order(%x: !any, %scale: !v, %shift: !v, %mean: !v, %variance: !v {test.positive}) -> !any {
  %eps = arith.constant 0.125 : f32
  %y = linalg.generic {indexing_maps = [#last, #last, #last, #last, #all], iterator_types = #loops, amp.precision = "f32"}
      ins(%variance, %mean, %shift, %scale : !v, !v, !v, !v) outs(%x : !any) {
  ^bb0(%var: f32, %m: f32, %b: f32, %g: f32, %v: f32):
    %0 = arith.addf %eps, %var : f32
    %1 = math.sqrt %0 : f32
    %2 = arith.divf %g, %1 : f32
    %3 = arith.subf %v, %m : f32
    %4 = arith.mulf %2, %3 : f32
    %5 = arith.addf %b, %4 : f32
    linalg.yield %5 : f32
  } -> !any
  return %y : !any
}

// CHECK-LABEL: func @not_batch_norm(
// CHECK-NOT: dnn.
func.func @not_batch_norm(%x: !t, %scale: !v, %shift: !v, %mean: !v, %variance: !v {test.positive}) -> (!t, !t, !t) {
  %eps = arith.constant 0.125 : f32
  %statistics_by_row = linalg.generic {indexing_maps = [#all, #last, #last, #first, #first, #all], iterator_types = #loops}
      ins(%x, %scale, %shift, %mean, %variance : !t, !v, !v, !v, !v) outs(%x : !t) {
  ^bb0(%v: f32, %g: f32, %b: f32, %m: f32, %var: f32, %o: f32):
    %0 = arith.addf %var, %eps : f32
    %1 = math.rsqrt %0 : f32
    %2 = arith.subf %v, %m : f32
    %3 = arith.mulf %2, %1 : f32
    %4 = arith.mulf %3, %g : f32
    %5 = arith.addf %4, %b : f32
    linalg.yield %5 : f32
  } -> !t
  %negated = linalg.generic #on_second ins(%x, %scale, %shift, %mean, %variance : !t, !v, !v, !v, !v) outs(%x : !t) {
  ^bb0(%v: f32, %g: f32, %b: f32, %m: f32, %var: f32, %o: f32):
    %0 = arith.addf %var, %eps : f32
    %1 = math.rsqrt %0 : f32
    %2 = arith.subf %m, %v : f32
    %3 = arith.mulf %2, %1 : f32
    %4 = arith.mulf %3, %g : f32
    %5 = arith.addf %4, %b : f32
    linalg.yield %5 : f32
  } -> !t
  %no_root = linalg.generic #on_second ins(%x, %scale, %shift, %mean, %variance : !t, !v, !v, !v, !v) outs(%x : !t) {
  ^bb0(%v: f32, %g: f32, %b: f32, %m: f32, %var: f32, %o: f32):
    %0 = arith.addf %var, %eps : f32
    %1 = arith.subf %v, %m : f32
    %2 = arith.divf %1, %0 : f32
    %3 = arith.mulf %2, %g : f32
    %4 = arith.addf %3, %b : f32
    linalg.yield %4 : f32
  } -> !t
  return %statistics_by_row, %negated, %no_root : !t, !t, !t
}

// CHECK-LABEL: func @softmax(
// CHECK: dnn.softmax ins(%arg0 : {{.*}} {axis = 2 : i64}
// CHECK: dnn.softmax ins(%arg1 : {{.*}} {amp.precision = "f32", axis = 1 : i64}
func.func @softmax(%x: !t, %batch: !any) -> (!t, !any) {
  %0 = linalg.softmax dimension(2) ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.softmax {amp.precision = "f32"} dimension(1) ins(%batch : !any) outs(%batch : !any) -> !any
  return %0, %1 : !t, !any
}
