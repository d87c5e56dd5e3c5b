// RUN: amp-opt %s --split-input-file --verify-diagnostics | amp-opt --split-input-file | FileCheck %s

!x = tensor<?x3x8xbf16>
!v = tensor<3xf32>
!w = tensor<8xf32>
!s = tensor<?x3xf32>
// CHECK: dnn.batch_norm_training <channels_first> {{.*}} addend({{.*}} relu}
// CHECK: dnn.batch_norm_backward <channels_last> {{.*}} gate({{.*}} {fixed_statistics}
// CHECK: dnn.layer_norm_backward {{.*}} {rms}
// CHECK: dnn.pool_backward <max> <channels_first> {{.*}} source(
func.func @valid(%x: !x, %v: !v, %w: !w, %s: !s) {
  %0:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) addend(%x : !x) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32, relu} -> !x, !v, !v
  %1:3 = dnn.batch_norm_backward <channels_last> ins(%x, %x : !x, !x) gate(%x : !x) scale(%w : !w)
      statistics(%w, %w : !w, !w) outs(%x, %w, %w : !x, !w, !w) {fixed_statistics} -> !x, !w, !w
  %2:3 = dnn.layer_norm_backward ins(%x, %x : !x, !x) statistics(%s, %s : !s, !s)
      outs(%x, %w, %w : !x, !w, !w) {rms} -> !x, !w, !w
  %3 = dnn.pool_backward <max> <channels_first> ins(%x : !x) source(%x : !x) outs(%x : !x)
      {window = array<i64: 3>, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> !x
  return
}

// -----

!x = tensor<2x3xf32>
!v = tensor<3xf32>
func.func @addend(%x: !x, %v: !v) {
  // expected-error @below {{an addend}}
  %0:3 = dnn.batch_norm_training <channels_first> ins(%x : !x) addend(%v : !v) affine(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) {epsilon = 0.1 : f32} -> !x, !v, !v
  return
}

// -----

!x = tensor<2x3xf32>
!v = tensor<3xf32>
func.func @channels(%x: !x, %v: !v, %other: tensor<2xf32>) {
  // expected-error @below {{an inverse deviation}}
  %0:3 = dnn.batch_norm_backward <channels_first> ins(%x, %x : !x, !x) scale(%v : !v)
      statistics(%v, %other : !v, tensor<2xf32>) outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return
}

// -----

!x = tensor<2x3xf32>
!v = tensor<3xf32>
func.func @rows(%x: !x, %v: !v) {
  // expected-error @below {{a mean}}
  %0:3 = dnn.layer_norm_backward ins(%x, %x : !x, !x) statistics(%v, %v : !v, !v)
      outs(%x, %v, %v : !x, !v, !v) -> !x, !v, !v
  return
}

// -----

!x = tensor<2x3x8xf32>
func.func @no_source(%x: !x) {
  // expected-error @below {{takes a source if and only if its kind is 'max'}}
  %0 = dnn.pool_backward <max> <channels_first> ins(%x : !x) outs(%x : !x)
      {window = array<i64: 1>, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !x
  return
}

// -----

!x = tensor<2x3x8xf32>
func.func @window(%x: !x) {
  // expected-error @below {{a gradient}}
  %0 = dnn.pool_backward <average> <channels_first> ins(%x : !x) outs(%x : !x)
      {window = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !x
  return
}
