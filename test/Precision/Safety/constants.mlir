// RUN: amp-opt %s --amp-mixed-precision=type=bf16 --verify-diagnostics | FileCheck %s -DT=bf16 --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-mixed-precision=type=f16 --verify-diagnostics | FileCheck %s -DT=f16 --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Weights of every form are narrowed. Biases, norm parameters and statistics are not.

!t = tensor<2x2xf32>
!row = tensor<2xf32>
#same = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func @dense(
func.func @dense(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NOT: arith.constant
  // CHECK: %[[W:.*]] = arith.constant dense<{{.*}}5.000000e-01, -1.500000e+00], [2.500000e-01, 3.000000e+00]]> : tensor<2x2x[[T]]>
  // CHECK-NOT: arith.constant
  %weights = arith.constant dense<[[0.5, -1.5], [0.25, 3.0]]> : !t
  // CHECK: linalg.matmul ins(%{{.*}}, %[[W]] :
  %a = linalg.matmul ins(%x, %weights : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @splat_that_is_also_returned(
func.func @splat_that_is_also_returned(%x: !t, %w: !t, %out: !t) -> (!t, !t) {
  // CHECK: %[[WIDE:.*]] = arith.constant dense<1.000000e-01> : tensor<2x2xf32>
  // BF16: %[[NARROW:.*]] = arith.constant dense<1.000980e-01> : tensor<2x2xbf16>
  // F16: %[[NARROW:.*]] = arith.constant dense<9.997550e-02> : tensor<2x2xf16>
  %weights = arith.constant dense<0.1> : !t
  // CHECK: dnn.matmul ins(%{{.*}}, %[[NARROW]] :
  %a = dnn.matmul ins(%x, %weights : !t, !t) outs(%out : !t) -> !t
  // CHECK: return %{{.*}}, %[[WIDE]]
  return %a, %weights : !t, !t
}

// CHECK-LABEL: func @resource(
func.func @resource(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NOT: arith.constant
  // CHECK: arith.constant dense_resource<[[NARROWED:.*]]> : tensor<2x2x[[T]]>
  %weights = arith.constant dense_resource<halves> : !t
  %a = dnn.matmul ins(%x, %weights : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @resource_beyond_f16(
func.func @resource_beyond_f16(%x: !t, %w: !t, %out: !t) -> !t {
  %weights = arith.constant dense_resource<large> : !t
  // BF16: linalg.matmul ins({{.*}} : tensor<2x2xbf16>, tensor<2x2xbf16>)
  // F16: linalg.matmul ins({{.*}} : tensor<2x2xf32>, tensor<2x2xf32>)
  %a = linalg.matmul ins(%x, %weights : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @elided(
func.func @elided(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[W:.*]] = arith.constant dense_resource<__elided__> : tensor<2x2xf32>
  // expected-remark @below {{unchecked: 1}}
  %weights = arith.constant dense_resource<__elided__> : !t
  // CHECK: %[[CAST:.*]] = linalg.generic {{.*}} ins(%[[W]] :
  // CHECK: linalg.matmul ins(%{{.*}}, %[[CAST]] :
  %a = linalg.matmul ins(%x, %weights : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @parameters(
func.func @parameters(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[V:.*]] = arith.constant {{.*}} : tensor<2xf32>
  %v = arith.constant dense<[0.1, 0.2]> : !row
  // CHECK: dnn.matmul {{.*}} bias(%[[V]] : tensor<2xf32>)
  %a = dnn.matmul ins(%x, %w : !t, !t) bias(%v : !row) outs(%out : !t) -> !t
  // CHECK: dnn.batch_norm {{.*}} affine(%[[V]], %[[V]] : {{.*}} statistics(%[[V]], %[[V]] : {{.*}} -> tensor<2x2x[[T]]>
  %b = dnn.batch_norm <channels_first> ins(%a : !t) affine(%v, %v : !row, !row)
      statistics(%v, %v : !row, !row) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  // CHECK: linalg.generic {{.*}} ins(%{{.*}}, %[[V]] : tensor<2x2x[[T]]>, tensor<2xf32>) outs({{.*}} : tensor<2x2x[[T]]>)
  %c = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%b, %v : !t, !row) outs(%out : !t) {
  ^bb0(%in: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %in, %bias : f32
    linalg.yield %sum : f32
  } -> !t
  %d = dnn.matmul ins(%c, %w : !t, !t) outs(%out : !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @weights_are_rounded_once(
func.func @weights_are_rounded_once(%x: !t, %w: !t, %out: !t, %frozen: !t {amp.frozen}) -> !t {
  %scale = arith.constant dense<0.3> : !t
  // CHECK: linalg.mul ins(%arg3, %{{.*}}) -> tensor<2x2xf32>
  %scaled = linalg.mul ins(%frozen, %scale : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul ins({{.*}} : tensor<2x2x[[T]]>, tensor<2x2x[[T]]>)
  %a = linalg.matmul ins(%x, %scaled : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// BF16: [[NARROWED]]: "0x{{........}}003F003F003F00BF"
// F16: [[NARROWED]]: "0x{{........}}00380038003800B8"
{-#
  dialect_resources: {
    builtin: {
      halves: "0x040000000000003F0000003F0000003F000000BF",
      large: "0x040000000000003F0000003F0000003F0050C347"
    }
  }
#-}
