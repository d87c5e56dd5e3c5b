// RUN: amp-opt %s --amp-fuse-elementwise | FileCheck %s
// RUN: amp-opt %s --amp-fuse-elementwise --amp-fuse-elementwise | FileCheck %s
// Integration/fused.mlir checks the numbers.

!t = tensor<4x4xf32>
!v = tensor<4xf32>
!any = tensor<?x?xf32>
#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func @chain(
// CHECK-NOT: linalg.
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NOT: linalg.generic
// CHECK: arith.addf
// CHECK-NEXT: math.tanh
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.constant 5.0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } ->
// CHECK-NEXT: return %[[Y]]
func.func @chain(%x: !t, %y: !t) -> !t {
  %0 = linalg.add ins(%x, %y : !t, !t) outs(%x : !t) -> !t
  %1 = math.tanh %0 : !t
  %2 = linalg.map { arith.mulf } ins(%1, %1 : !t, !t) outs(%0 : !t)
  %half = arith.constant dense<0.5> : !t
  %3 = arith.mulf %2, %half : !t
  return %3 : !t
}

// CHECK-LABEL: func @broadcasts_and_fills_repeat(
// CHECK-NOT: linalg.
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>)
// CHECK: linalg.generic {{.*}} ins(%arg1 : tensor<4xf32>)
// CHECK-NOT: linalg.generic
func.func @broadcasts_and_fills_repeat(%x: !t, %v: !v) -> (!t, !t) {
  %two = arith.constant 2.0 : f32
  %twos = linalg.fill ins(%two : f32) outs(%x : !t) -> !t
  %rows = linalg.broadcast ins(%v : !v) outs(%x : !t) dimensions = [1]
  %0 = arith.subf %x, %rows : !t
  %1 = arith.mulf %rows, %twos : !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: func @into_a_reduction(
// CHECK-NOT: linalg.
// CHECK: linalg.generic {{.*}} ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) outs(%arg1
// CHECK-NOT: linalg.generic
func.func @into_a_reduction(%x: !t, %mean: !v) -> !v {
  %rows = linalg.broadcast ins(%mean : !v) outs(%x : !t) dimensions = [1]
  %0 = arith.subf %x, %rows : !t
  %1 = arith.mulf %0, %0 : !t
  %2 = linalg.reduce { arith.addf } ins(%1 : !t) outs(%mean : !v) dimensions = [1]
  return %2 : !v
}

// Nothing else gives the size of the summed loop.
// CHECK-LABEL: func @reduction_of_a_broadcast(
// CHECK: %[[ROWS:.*]] = linalg.broadcast
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]] :
func.func @reduction_of_a_broadcast(%x: !t, %v: !v) -> (!v, !v) {
  %rows = linalg.broadcast ins(%v : !v) outs(%x : !t) dimensions = [1]
  %0 = linalg.reduce { arith.addf } ins(%rows : !t) outs(%v : !v) dimensions = [1]
  %ones = arith.constant dense<1.0> : !t
  %1 = linalg.reduce { arith.addf } ins(%ones : !t) outs(%v : !v) dimensions = [1]
  return %0, %1 : !v, !v
}

// CHECK-LABEL: func @indices_follow_a_transpose(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic
// CHECK: linalg.index 1
// CHECK-NOT: linalg.generic
func.func @indices_follow_a_transpose(%x: !any, %y: !any) -> !any {
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%x : !any) outs(%x : !any) {
  ^bb0(%v: f32, %o: f32):
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %sum = arith.addf %v, %float : f32
    linalg.yield %sum : f32
  } -> !any
  %1 = linalg.transpose ins(%0 : !any) outs(%y : !any) permutation = [1, 0]
  %2 = arith.mulf %1, %y : !any
  return %2 : !any
}

// CHECK-LABEL: func @written_rounding_stays(
// CHECK: arith.truncf
// CHECK-NEXT: arith.extf
// CHECK-NEXT: arith.subf
func.func @written_rounding_stays(%x: !t) -> !t {
  %0 = arith.truncf %x : !t to tensor<4x4xbf16>
  %1 = arith.extf %0 : tensor<4x4xbf16> to !t
  %2 = arith.subf %x, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: func @two_users(
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
// CHECK-NOT: math.exp
func.func @two_users(%x: !t) -> (!t, !t) {
  %0 = math.exp %x : !t
  %1 = arith.negf %0 : !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: func @read_repeatedly(
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @read_repeatedly(%x: !t, %v: !v) -> !t {
  %0 = math.exp %v : !v
  %rows = linalg.broadcast ins(%0 : !v) outs(%x : !t) dimensions = [1]
  %1 = arith.mulf %x, %rows : !t
  return %1 : !t
}

// CHECK-LABEL: func @user_in_a_loop(
// CHECK: math.exp
// CHECK: scf.for
// CHECK-NOT: math.exp
func.func @user_in_a_loop(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = math.exp %x : !t
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %x) -> !t {
    %1 = arith.addf %sum, %0 : !t
    scf.yield %1 : !t
  }
  return %y : !t
}

// CHECK-LABEL: func @work_on_weights(
// CHECK: math.exp
// CHECK-NEXT: arith.negf
// CHECK-NEXT: linalg.yield
// CHECK: arith.mulf
func.func @work_on_weights(%x: !t, %w: !t {amp.frozen}) -> !t {
  %0 = math.exp %w : !t
  %1 = arith.negf %0 : !t
  %2 = arith.mulf %x, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: func @pins(
// CHECK: linalg.generic
// CHECK-NOT: amp.precision
// CHECK: math.tanh
// CHECK-NEXT: linalg.yield
// CHECK: linalg.generic {{.*}} {amp.precision = "f32"}
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp %{{[^ ]*}} : f32
// CHECK-NEXT: arith.negf
// CHECK-NEXT: linalg.yield
// CHECK-NOT: amp.precision
// CHECK: math.absf
func.func @pins(%x: !t) -> !t {
  %0 = math.tanh %x : !t
  %1 = math.exp %0 {amp.precision = "f32"} : !t
  %2 = linalg.negf {amp.precision = "f32"} ins(%1 : !t) outs(%x : !t) -> !t
  %3 = math.absf %2 : !t
  return %3 : !t
}

// CHECK-LABEL: func @contractions_windows_and_clones(
// CHECK: %[[A:.*]] = linalg.generic
// CHECK: linalg.matmul ins(%[[A]],
// CHECK: %[[B:.*]] = linalg.generic
// CHECK: linalg.conv_2d ins(%[[B]],
// CHECK: %[[C:.*]] = linalg.generic
// CHECK: %[[CLONE:.*]] = linalg.copy ins(%[[C]] :
// CHECK: linalg.generic {{.*}} ins(%[[CLONE]] :
func.func @contractions_windows_and_clones(%x: !t, %w: tensor<1x1xf32>) -> (!t, !t, !t) {
  %a = math.exp %x : !t
  %0 = linalg.matmul ins(%a, %x : !t, !t) outs(%x : !t) -> !t
  %b = math.tanh %x : !t
  %1 = linalg.conv_2d ins(%b, %w : !t, tensor<1x1xf32>) outs(%x : !t) -> !t
  %c = math.absf %x : !t
  %clone = linalg.copy ins(%c : !t) outs(%x : !t) -> !t
  %2 = arith.negf %clone : !t
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: func @destinations_that_are_read(
// CHECK: %[[A:.*]] = linalg.generic {{.*}} outs(%arg0 :
// CHECK: linalg.generic {{.*}} ins(%[[A]] : tensor<4x4xf32>) outs(%arg1 :
func.func @destinations_that_are_read(%x: !t, %y: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%x : !t) {
  ^bb0(%o: f32):
    %e = math.exp %o : f32
    linalg.yield %e : f32
  } -> !t
  %1 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%0 : !t) outs(%y : !t) {
  ^bb0(%v: f32, %o: f32):
    %d = arith.subf %v, %o : f32
    linalg.yield %d : f32
  } -> !t
  return %1 : !t
}

// CHECK-LABEL: func @lone_moves_keep_their_names(
// CHECK: linalg.transpose
// CHECK: linalg.fill
func.func @lone_moves_keep_their_names(%x: !t) -> (!t, !t) {
  %one = arith.constant 1.0 : f32
  %0 = linalg.transpose ins(%x : !t) outs(%x : !t) permutation = [1, 0]
  %1 = linalg.fill ins(%one : f32) outs(%x : !t) -> !t
  return %0, %1 : !t, !t
}
