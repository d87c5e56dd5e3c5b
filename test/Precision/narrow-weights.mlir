// RUN: amp-opt %s --amp-narrow-weights | FileCheck %s
// RUN: echo '{version: 1, overrides: [{location: head, class: deny}]}' > %t.yaml
// RUN: amp-opt %s --amp-apply-policy=file=%t.yaml --amp-narrow-weights \
// RUN:   | FileCheck %s --check-prefix=POLICY

!w = tensor<128x128xf32>

// CHECK-LABEL: @few_rows
// CHECK: %[[W:.*]] = linalg.generic
// CHECK: arith.truncf
// CHECK-COUNT-2: dnn.matmul ins(%{{.*}}, %[[W]] : tensor<32x128xf32>, tensor<128x128xbf16>){{.*}} -> tensor<32x128xf32>
// POLICY-LABEL: @few_rows
// POLICY: dnn.matmul {{.*}} tensor<128x128xbf16>)
// POLICY: dnn.matmul {{.*}} tensor<128x128xf32>)
func.func @few_rows(%x: tensor<32x128xf32>, %w: !w {amp.frozen}) -> tensor<32x128xf32> {
  %init = tensor.empty() : tensor<32x128xf32>
  %y = dnn.matmul ins(%x, %w : tensor<32x128xf32>, !w) outs(%init : tensor<32x128xf32>) -> tensor<32x128xf32>
  %z = dnn.matmul ins(%y, %w : tensor<32x128xf32>, !w) outs(%init : tensor<32x128xf32>) -> tensor<32x128xf32> loc("head")
  return %z : tensor<32x128xf32>
}

// CHECK-LABEL: @one_token_of_each_sequence
// CHECK: dnn.matmul {{.*}} tensor<?x1x128xf32>, tensor<128x128xbf16>)
// CHECK: dnn.matmul {{.*}} tensor<?x128xf32>, tensor<128x128xbf16>)
func.func @one_token_of_each_sequence(%x: tensor<?x1x128xf32>, %w: !w {amp.frozen}, %init: tensor<?x128xf32>)
    -> tensor<?x128xf32> {
  %y = dnn.matmul ins(%x, %w : tensor<?x1x128xf32>, !w) outs(%x : tensor<?x1x128xf32>) -> tensor<?x1x128xf32>
  %rows = tensor.collapse_shape %y [[0, 1], [2]] : tensor<?x1x128xf32> into tensor<?x128xf32>
  %z = dnn.matmul ins(%rows, %w : tensor<?x128xf32>, !w) outs(%init : tensor<?x128xf32>) -> tensor<?x128xf32>
  return %z : tensor<?x128xf32>
}

// CHECK-LABEL: @many_rows
// CHECK-NOT: bf16
func.func @many_rows(%a: tensor<3x11x128xf32>, %b: tensor<1x?x128xf32>, %c: tensor<?x128xf32>, %w: !w {amp.frozen})
    -> (tensor<3x11x128xf32>, tensor<1x?x128xf32>, tensor<?x128xf32>) {
  %0 = dnn.matmul ins(%a, %w : tensor<3x11x128xf32>, !w) outs(%a : tensor<3x11x128xf32>) -> tensor<3x11x128xf32>
  %1 = dnn.matmul ins(%b, %w : tensor<1x?x128xf32>, !w) outs(%b : tensor<1x?x128xf32>) -> tensor<1x?x128xf32>
  %2 = dnn.matmul ins(%c, %w : tensor<?x128xf32>, !w) outs(%c : tensor<?x128xf32>) -> tensor<?x128xf32>
  return %0, %1, %2 : tensor<3x11x128xf32>, tensor<1x?x128xf32>, tensor<?x128xf32>
}

!x = tensor<1x128xf32>

// CHECK-LABEL: @not_frozen_or_small
// CHECK-NOT: bf16
func.func @not_frozen_or_small(%x: !x, %w: !w, %small: tensor<128x8xf32> {amp.frozen}) -> tensor<1x8xf32> {
  %init = tensor.empty() : tensor<1x8xf32>
  %y = dnn.matmul ins(%x, %w : !x, !w) outs(%x : !x) -> !x
  %z = dnn.matmul ins(%y, %small : !x, tensor<128x8xf32>) outs(%init : tensor<1x8xf32>) -> tensor<1x8xf32>
  return %z : tensor<1x8xf32>
}

// CHECK-LABEL: @pinned
// CHECK-NOT: bf16
func.func @pinned(%x: !x, %w: !w {amp.frozen}) -> !x {
  %y = dnn.matmul ins(%x, %w : !x, !w) outs(%x : !x) {amp.precision = "f32"} -> !x
  return %y : !x
}

// CHECK-LABEL: @out_of_range
// CHECK-NOT: bf16
func.func @out_of_range(%x: !x) -> !x {
  %w = arith.constant dense<3.4e38> : !w
  %y = dnn.matmul ins(%x, %w : !x, !w) outs(%x : !x) -> !x
  return %y : !x
}
