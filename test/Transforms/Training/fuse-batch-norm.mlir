// RUN: amp-opt %s --amp-fuse-batch-norm | FileCheck %s

!x = tensor<4x3xf32>
!v = tensor<3xf32>
!mask = tensor<4x3xi1>

// CHECK-LABEL: func @sum_and_relu(
// CHECK-NEXT: %[[Y:.*]]:3 = dnn.batch_norm_training {{.*}} addend(%arg1 {{.*}} relu}
// CHECK-NEXT: return %[[Y]]#0
func.func @sum_and_relu(%x: !x, %other: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %sum = linalg.add ins(%other, %y#0 : !x, !x) outs(%x : !x) -> !x
  %relu = linalg.max ins(%sum, %zero : !x, !x) outs(%x : !x) -> !x
  return %relu : !x
}

// The later norm takes the earlier one as its addend.
// CHECK-LABEL: func @two_norms(
// CHECK-NEXT: %[[Y:.*]]:3 = dnn.batch_norm_training
// CHECK-NEXT: dnn.batch_norm_training {{.*}} addend(%[[Y]]#0 {{.*}} relu}
// CHECK-NEXT: return
func.func @two_norms(%x: !x, %other: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %z:3 = dnn.batch_norm_training <channels_first> ins(%other : !x) affine(%v, %v : !v, !v)
      outs(%other, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %sum = linalg.add ins(%y#0, %z#0 : !x, !x) outs(%x : !x) -> !x
  %relu = linalg.max ins(%sum, %zero : !x, !x) outs(%x : !x) -> !x
  return %relu : !x
}

// CHECK-LABEL: func @sum_after_relu(
// CHECK-NOT: addend
// CHECK: relu}
// CHECK-NEXT: linalg.add
func.func @sum_after_relu(%x: !x, %other: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %relu = linalg.max ins(%y#0, %zero : !x, !x) outs(%x : !x) -> !x
  %sum = linalg.add ins(%relu, %other : !x, !x) outs(%x : !x) -> !x
  return %sum : !x
}

// CHECK-LABEL: func @sum_is_used_again(
// CHECK: addend({{.*}} : f32}
// CHECK-NEXT: linalg.max
func.func @sum_is_used_again(%x: !x, %other: !x, %v: !v) -> (!x, !x) {
  %zero = arith.constant dense<0.0> : !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %sum = linalg.add ins(%y#0, %other : !x, !x) outs(%x : !x) -> !x
  %relu = linalg.max ins(%sum, %zero : !x, !x) outs(%x : !x) -> !x
  return %relu, %sum : !x, !x
}

// CHECK-LABEL: func @doubled(
// CHECK-NOT: addend
// CHECK: linalg.add
func.func @doubled(%x: !x, %other: !x, %v: !v) -> (!x) {
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %sum = linalg.add ins(%y#0, %y#0 : !x, !x) outs(%x : !x) -> !x
  return %sum : !x
}

// CHECK-LABEL: func @pinned_relu(
// CHECK-NOT: relu}
// CHECK: linalg.max
func.func @pinned_relu(%x: !x, %other: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  %relu = linalg.max {amp.precision = "f32"} ins(%y#0, %zero : !x, !x) outs(%x : !x) -> !x
  return %relu : !x
}

// CHECK-LABEL: func @gate(
// CHECK-NEXT: ins(%arg2, %arg0 {{.*}} gate(%arg1
func.func @gate(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ole, %y, %zero : !x
  %gated = arith.select %mask, %zero, %dy : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0 : !x
}

// CHECK-LABEL: func @inverted_gate(
// CHECK-NEXT: ins(%arg2, %arg0 {{.*}} gate(%arg1
func.func @inverted_gate(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ugt, %y, %zero : !x
  %gated = arith.select %mask, %dy, %zero : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0 : !x
}

// CHECK-LABEL: func @gate_stops_nan(
// CHECK: arith.select
// CHECK-NOT: gate(
func.func @gate_stops_nan(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ogt, %y, %zero : !x
  %gated = arith.select %mask, %dy, %zero : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0 : !x
}

// CHECK-LABEL: func @gated_is_used_again(
// CHECK: arith.select
// CHECK-NOT: gate(
func.func @gated_is_used_again(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x, !x) {
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ole, %y, %zero : !x
  %gated = arith.select %mask, %zero, %dy : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0, %gated : !x, !x
}

// CHECK-LABEL: func @pinned_gate(
// CHECK: arith.select
// CHECK-NOT: gate(
func.func @pinned_gate(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x) {
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ole, %y, %zero : !x
  %gated = arith.select %mask, %zero, %dy {amp.precision = "f32"} : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0 : !x
}

// CHECK-LABEL: func @a_loop_takes_the_gate(
// CHECK: arith.select
// CHECK-NOT: gate(
func.func @a_loop_takes_the_gate(%x: !x, %y: !x, %dy: !x, %v: !v) -> (!x) {
  %sum = linalg.add ins(%dy, %x : !x, !x) outs(%x : !x) -> !x
  %zero = arith.constant dense<0.0> : !x
  %mask = arith.cmpf ole, %y, %zero : !x
  %gated = arith.select %mask, %zero, %sum : !mask, !x
  %dx:3 = dnn.batch_norm_backward <channels_first> ins(%gated, %x : !x, !x) scale(%v : !v)
      statistics(%v, %v : !v, !v) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return %dx#0 : !x
}
