// RUN: amp-opt %s --amp-mixed-precision --verify-diagnostics | FileCheck %s %pure

!t = tensor<1x2x2xf32>
!zero = tensor<1xf32>
!matmul = (!t, !t, !zero, !zero) -> !t

// CHECK-LABEL: func @kinds(
func.func @kinds(%x: !t) -> (!t, !t) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // A constant that is also returned stays exact for that reader.
  // CHECK: %[[EXACT:.*]] = "tosa.const"() <{values = dense<{{.*}}1.001000e+00{{.*}} : tensor<1x2x2xf32>}>
  // CHECK: "tosa.const"() <{values = dense<{{.*}}1.000000e+00{{.*}} : tensor<1x2x2xbf16>}>
  %dense = "tosa.const"() <{values = dense<[[[1.001, 2.0], [3.0, 4.0]]]> : !t}> : () -> !t
  // CHECK-NEXT: "tosa.const"() <{values = dense_resource<[[NAME:.*]]> : tensor<1x2x2xbf16>}>
  %resource = "tosa.const"() <{values = dense_resource<weights> : !t}> : () -> !t
  // CHECK-NEXT: %[[ELIDED:.*]] = "tosa.const"() <{values = dense_resource<__elided__> : tensor<1x2x2xf32>}>
  // CHECK-NEXT: tosa.cast %[[ELIDED]]
  // expected-remark @below {{unchecked}}
  %elided = "tosa.const"() <{values = dense_resource<__elided__> : !t}> : () -> !t
  %0 = tosa.matmul %x, %dense, %z, %z : !matmul
  %1 = tosa.matmul %0, %resource, %z, %z : !matmul
  %2 = tosa.matmul %1, %elided, %z, %z : !matmul
  // CHECK: return %{{.*}}, %[[EXACT]]
  return %2, %dense : !t, !t
}

// CHECK-LABEL: func @dynamic(
func.func @dynamic(%x: tensor<?x?x2xf32>, %w: tensor<?x2x2xf32>, %unranked: tensor<*xf32>) -> (tensor<?x?x2xf32>, tensor<*xf32>) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CHECK: tosa.cast %arg0 : (tensor<?x?x2xf32>) -> tensor<?x?x2xbf16>
  // CHECK: tosa.matmul {{.*}} : (tensor<?x?x2xbf16>, tensor<?x2x2xbf16>, {{.*}}) -> tensor<?x?x2xf32>
  %0 = tosa.matmul %x, %w, %z, %z : (tensor<?x?x2xf32>, tensor<?x2x2xf32>, !zero, !zero) -> tensor<?x?x2xf32>
  // CHECK: tosa.matmul %arg2, %arg1
  %1 = tosa.matmul %unranked, %w, %z, %z : (tensor<*xf32>, tensor<?x2x2xf32>, !zero, !zero) -> tensor<*xf32>
  return %0, %1 : tensor<?x?x2xf32>, tensor<*xf32>
}

// CHECK-LABEL: func @custom(
func.func @custom(%x: !t) -> !t {
  // CHECK-NEXT: tosa.custom %arg0
  // expected-remark @below {{'tosa.custom' has no precision model}}
  %y = tosa.custom %x {domain_name = "test", implementation_attrs = "", operator_name = "op"} : (!t) -> !t
  return %y : !t
}

// CHECK: [[NAME]]: "0x{{........}}803F004040408040"
{-#
  dialect_resources: {builtin: {weights: "0x040000000000803F000000400000404000008040"}}
#-}
