// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision --verify-diagnostics | FileCheck %s

!t = tensor<8x8xf32>
!i = tensor<i32>

// CHECK-LABEL: func @one_remark_a_name(
func.func @one_remark_a_name(%x: !t, %w: !t, %bits: !i) -> !t {
  // CHECK: %[[A:.*]] = "stablehlo.dot"{{.*}} : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK-NEXT: "stablehlo.custom_call"(%[[A]]) {{.*}} : (tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark @below {{'stablehlo.custom_call' has no precision model, and stays f32}}
  %b = "stablehlo.custom_call"(%a) <{call_target_name = "first"}> : (!t) -> !t
  %c = "stablehlo.custom_call"(%b) <{call_target_name = "second"}> : (!t) -> !t
  // expected-remark @below {{'stablehlo.cholesky' has no precision model}}
  %d = "stablehlo.cholesky"(%c) : (!t) -> !t
  %integer = "stablehlo.xor"(%bits, %bits) : (!i, !i) -> !i
  // expected-remark @below {{constants whose data cannot be read are cast to 'bf16' unchecked}}
  %elided = "stablehlo.constant"() <{value = dense_resource<__elided__> : !t}> : () -> !t
  // CHECK: "stablehlo.dot"{{.*}} : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %e = "stablehlo.dot"(%d, %elided) : (!t, !t) -> !t
  return %e : !t
}
