// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>

// CHECK-LABEL: func @invariants_are_cast_outside(
func.func @invariants_are_cast_outside(%x: !t, %w: !t, %out: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK-DAG: %[[X:.*]] = linalg.generic {{.*}} ins(%arg0 :
  // CHECK-DAG: %[[W:.*]] = linalg.generic {{.*}} ins(%arg1 :
  // CHECK: scf.for {{.*}} iter_args(%[[STATE:.*]] = %[[X]]) -> (tensor<8x8x[[T]]>)
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !t {
    // CHECK-NOT: arith.truncf
    // CHECK: dnn.matmul ins(%[[STATE]], %[[W]] : {{.*}} -> tensor<8x8x[[T]]>
    %next = dnn.matmul ins(%state, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  }
  // CHECK-NOT: arith.truncf
  // CHECK: return
  %y = dnn.matmul ins(%last, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @returned_state(
func.func @returned_state(%x: !t, %w: !t, %out: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: %[[W:.*]] = linalg.generic {{.*}} ins(%arg1 :
  // CHECK: scf.for {{.*}} iter_args(%{{.*}} = %arg0) -> (tensor<8x8xf32>)
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !t {
    // CHECK: linalg.matmul ins(%{{.*}}, %[[W]] : tensor<8x8x[[T]]>,
    %next = linalg.matmul ins(%state, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  }
  return %last : !t
}

// CHECK-LABEL: func @branches_agree(
func.func @branches_agree(%x: !t, %w: !t, %out: !t, %which: i1) -> !t {
  // CHECK: scf.if %arg3 -> (tensor<8x8x[[T]]>)
  %a = scf.if %which -> !t {
    %product = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %product : !t
  } else {
    scf.yield %x : !t
  }
  // CHECK-NOT: arith.truncf
  // CHECK: return
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @captured_value(
func.func @captured_value(%x: !t, %w: !t, %out: !t, %which: i1) -> !t {
  // CHECK: scf.if %arg3 -> (tensor<8x8xf32>)
  %a = scf.if %which -> !t {
    // CHECK: linalg.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
    %product = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %product : !t
  } else {
    // CHECK: scf.yield %arg0
    scf.yield %x : !t
  }
  return %a : !t
}

// CHECK-LABEL: func @while_loop(
func.func @while_loop(%x: !t, %w: !t, %out: !t, %again: i1) -> !t {
  // CHECK: scf.while {{.*}} : (tensor<8x8x[[T]]>) -> tensor<8x8x[[T]]>
  %last = scf.while (%before = %x) : (!t) -> !t {
    scf.condition(%again) %before : !t
  } do {
  ^bb0(%after: !t):
    // CHECK: dnn.matmul {{.*}} -> tensor<8x8x[[T]]>
    %next = dnn.matmul ins(%after, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  }
  %y = dnn.matmul ins(%last, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @switch(
func.func @switch(%x: !t, %w: !t, %out: !t, %which: index) -> !t {
  // CHECK: scf.index_switch %arg3 -> tensor<8x8x[[T]]>
  %a = scf.index_switch %which -> !t
  case 1 {
    %product = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %product : !t
  }
  default {
    scf.yield %w : !t
  }
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @blocks(
func.func @blocks(%x: !t, %w: !t, %out: !t, %again: i1) -> !t {
  // CHECK: cf.br ^bb1(%{{.*}} : tensor<8x8x[[T]]>)
  cf.br ^loop(%x : !t)
^loop(%state: !t):
  // CHECK-NOT: arith.truncf
  %next = dnn.matmul ins(%state, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: cf.cond_br %arg3, ^bb1(%{{.*}} : tensor<8x8x[[T]]>), ^bb2(%{{.*}} : tensor<8x8x[[T]]>)
  cf.cond_br %again, ^loop(%next : !t), ^exit(%next : !t)
^exit(%last: !t):
  %y = dnn.matmul ins(%last, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}
