// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s --implicit-check-not=stablehlo.convert --implicit-check-not=linalg. --implicit-check-not=arith. < %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>
!s = tensor<f32>
!p = tensor<i1>
!i = tensor<i32>

// The invariant is cast once, and the accumulator keeps its type.
// CHECK-LABEL: func @accumulator(
func.func @accumulator(%go: !p, %x: !t, %w: !t) -> !t {
  // CHECK: %[[W:.*]] = "stablehlo.convert"(%arg2)
  // CHECK: "stablehlo.while"(%arg0, %[[W]], %arg1)
  %r:3 = "stablehlo.while"(%go, %w, %x) ({
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    "stablehlo.return"(%more) : (!p) -> ()
  }, {
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    // CHECK: %[[STATE:.*]] = "stablehlo.convert"
    // CHECK-NEXT: "stablehlo.dot"(%[[STATE]], %arg4) : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
    %a = "stablehlo.dot"(%state, %fixed) : (!t, !t) -> !t
    // CHECK-NEXT: "stablehlo.add"{{.*}} -> tensor<8x8xf32>
    %next = "stablehlo.add"(%state, %a) : (!t, !t) -> !t
    %again = "stablehlo.not"(%more) : (!p) -> !p
    "stablehlo.return"(%again, %fixed, %next) : (!p, !t, !t) -> ()
  }) : (!p, !t, !t) -> (!p, !t, !t)
  // CHECK: -> (tensor<i1>, tensor<8x8xbf16>, tensor<8x8xf32>)
  return %r#2 : !t
}

// CHECK-LABEL: func @recurrent_state(
func.func @recurrent_state(%go: !p, %x: !t, %w: !t) -> !t {
  // CHECK-COUNT-2: "stablehlo.convert"
  // CHECK-NEXT: "stablehlo.while"
  %r:3 = "stablehlo.while"(%go, %w, %x) ({
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    "stablehlo.return"(%more) : (!p) -> ()
  }, {
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    // CHECK: "stablehlo.dot"(%arg5, %arg4) : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
    %a = "stablehlo.dot"(%state, %fixed) : (!t, !t) -> !t
    // CHECK-NEXT: "stablehlo.convert"
    %next = "stablehlo.tanh"(%a) : (!t) -> !t
    %again = "stablehlo.not"(%more) : (!p) -> !p
    "stablehlo.return"(%again, %fixed, %next) : (!p, !t, !t) -> ()
  }) : (!p, !t, !t) -> (!p, !t, !t)
  // CHECK: -> (tensor<i1>, tensor<8x8xbf16>, tensor<8x8xbf16>)
  %b = "stablehlo.dot"(%r#2, %w) : (!t, !t) -> !t
  return %b : !t
}

// The loop must carry the invariant in f32, and sees its cast from above.
// CHECK-LABEL: func @invariant_read_in_both_types(
func.func @invariant_read_in_both_types(%go: !p, %x: !t, %w: !t) -> !t {
  // CHECK: %[[W:.*]] = "stablehlo.convert"(%arg2)
  // CHECK: "stablehlo.while"(%arg0, %arg2, %arg1)
  %r:3 = "stablehlo.while"(%go, %w, %x) ({
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    "stablehlo.return"(%more) : (!p) -> ()
  }, {
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    // CHECK: %[[STATE:.*]] = "stablehlo.convert"(%arg5)
    // CHECK-NEXT: "stablehlo.dot"(%[[STATE]], %[[W]])
    %a = "stablehlo.dot"(%state, %fixed) : (!t, !t) -> !t
    // CHECK-NEXT: "stablehlo.add"(%{{.*}}, %arg4)
    %next = "stablehlo.add"(%a, %fixed) : (!t, !t) -> !t
    %again = "stablehlo.not"(%more) : (!p) -> !p
    "stablehlo.return"(%again, %fixed, %next) : (!p, !t, !t) -> ()
  }) : (!p, !t, !t) -> (!p, !t, !t)
  return %r#2 : !t
}

// CHECK-LABEL: func @invariant_passed_to_callee(
func.func @invariant_passed_to_callee(%go: !p, %x: !t, %w: !t) -> !t {
  // CHECK: %[[W:.*]] = "stablehlo.convert"(%arg2)
  // CHECK: "stablehlo.while"(%arg0, %arg2, %arg1)
  %r:3 = "stablehlo.while"(%go, %w, %x) ({
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    "stablehlo.return"(%more) : (!p) -> ()
  }, {
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    // CHECK: call @outer(%arg5, %arg4, %[[W]])
    %next = func.call @outer(%state, %fixed) : (!t, !t) -> !t
    %again = "stablehlo.not"(%more) : (!p) -> !p
    "stablehlo.return"(%again, %fixed, %next) : (!p, !t, !t) -> ()
  }) : (!p, !t, !t) -> (!p, !t, !t)
  // CHECK: %[[LAST:.*]] = "stablehlo.convert"
  // CHECK-NEXT: call @inner(%arg1, %{{.*}}, %[[LAST]])
  %a = call @inner(%x, %r#2) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func private @outer(
func.func private @outer(%x: !t, %w: !t) -> !t {
  // CHECK: call @inner(%arg0, %arg1, %arg2)
  %a = call @inner(%x, %w) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func private @inner(
func.func private @inner(%x: !t, %w: !t) -> !t {
  // CHECK: %[[X:.*]] = "stablehlo.convert"(%arg0)
  // CHECK-NEXT: "stablehlo.dot"(%[[X]], %arg2) : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  %b = "stablehlo.add"(%a, %w) : (!t, !t) -> !t
  %c = "stablehlo.add"(%b, %x) : (!t, !t) -> !t
  return %c : !t
}

// A public callee keeps its signature, and so its casts.
// CHECK-LABEL: func @invariant_passed_to_public(
func.func @invariant_passed_to_public(%go: !p, %x: !t, %w: !t) -> !t {
  %r:3 = "stablehlo.while"(%go, %w, %x) ({
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    "stablehlo.return"(%more) : (!p) -> ()
  }, {
  ^bb0(%more: !p, %fixed: !t, %state: !t):
    // CHECK: call @public(%arg4)
    %next = func.call @public(%fixed) : (!t) -> !t
    %again = "stablehlo.not"(%more) : (!p) -> !p
    "stablehlo.return"(%again, %fixed, %next) : (!p, !t, !t) -> ()
  }) : (!p, !t, !t) -> (!p, !t, !t)
  return %r#2 : !t
}

// CHECK-LABEL: func @public(
func.func @public(%w: !t) -> !t {
  // CHECK: "stablehlo.convert"(%arg0)
  %a = "stablehlo.dot"(%w, %w) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @branches(
func.func @branches(%which: !i, %flag: !p, %x: !t) -> !t {
  // CHECK: "stablehlo.convert"(%arg2)
  // CHECK-NEXT: "stablehlo.case"
  %a = "stablehlo.case"(%which) ({
    // CHECK-NEXT: "stablehlo.dot"{{.*}} : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
    // CHECK-NEXT: "stablehlo.convert"
    %product = "stablehlo.dot"(%x, %x) : (!t, !t) -> !t
    "stablehlo.return"(%product) : (!t) -> ()
  }, {
    %chosen = "stablehlo.if"(%flag) ({
      "stablehlo.return"(%x) : (!t) -> ()
    }, {
      %flipped = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}> : (!t) -> !t
      "stablehlo.return"(%flipped) : (!t) -> ()
    // CHECK: }) : (tensor<i1>) -> tensor<8x8xbf16>
    }) : (!p) -> !t
    "stablehlo.return"(%chosen) : (!t) -> ()
  // CHECK: }) : (tensor<i32>) -> tensor<8x8xbf16>
  }) : (!i) -> !t
  %b = "stablehlo.dot"(%a, %x) : (!t, !t) -> !t
  return %b : !t
}

// The cast that a call is the first to need is in StableHLO too.
// CHECK-LABEL: func @unread_argument(
func.func @unread_argument(%x: !t) -> !t {
  // CHECK: "stablehlo.convert"(%arg0)
  %a = call @second(%x, %x) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func private @second(
func.func private @second(%unread: !t, %x: !t) -> !t {
  %a = "stablehlo.dot"(%x, %x) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @shared_callee(
func.func @shared_callee(%x: !t) -> !t {
  // CHECK: "stablehlo.convert"(%arg0)
  %a = call @relu(%x) : (!t) -> !t
  %b = "stablehlo.dot"(%a, %x) : (!t, !t) -> !t
  // CHECK: "stablehlo.convert"
  // CHECK-NEXT: call @relu({{.*}}) : (tensor<8x8xbf16>) -> tensor<8x8xbf16>
  %c = call @relu(%b) : (!t) -> !t
  %d = "stablehlo.dot"(%c, %x) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func private @relu(
func.func private @relu(%x: !t) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %zeros = "stablehlo.broadcast_in_dim"(%zero) <{broadcast_dimensions = array<i64>}> : (!s) -> !t
  // CHECK: "stablehlo.maximum"{{.*}} -> tensor<8x8xbf16>
  %a = "stablehlo.maximum"(%x, %zeros) : (!t, !t) -> !t
  return %a : !t
}
