// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 -DPRODUCT=bf16 -DHUGE=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 -DPRODUCT=f32 -DHUGE=f32 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>
!row = tensor<8xf32>

// The lowest f32 fits neither type, but it meets only the f32 scores.
// CHECK-LABEL: func @mask_holds_nothing(
// CHECK: dnn.matmul {{.*}} -> tensor<8x8x[[T]]>
// CHECK: dnn.attention ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
// CHECK-SAME: mask(%{{[^ ]*}} : tensor<8x8xf32>) {{.*}} -> tensor<8x8x[[T]]>
// CHECK: dnn.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
func.func @mask_holds_nothing(%x: !t, %w: !t, %hidden: !t, %out: !t) -> !t {
  %lowest = arith.constant dense<-3.40282347E+38> : !t
  %mask = linalg.mul ins(%hidden, %lowest : !t, !t) outs(%out : !t) -> !t
  %q = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %a = dnn.attention ins(%q, %q, %x : !t, !t, !t) mask(%mask : !t) outs(%out : !t) {scale = 0.5 : f32} -> !t
  %y = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @result_is_exact(
// CHECK: %[[Y:.*]] = dnn.attention ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
// CHECK-SAME: mask(%arg1 : tensor<8x8xi1>) {{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: return %[[Y]]
func.func @result_is_exact(%x: !t, %keep: tensor<8x8xi1>) -> !t {
  %y = dnn.attention ins(%x, %x, %x : !t, !t, !t) mask(%keep : tensor<8x8xi1>) outs(%x : !t) {scale = 0.5 : f32} -> !t
  return %y : !t
}

// CHECK-LABEL: func @one_group(
// CHECK: dnn.attention ins({{.*}} : tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x8xf32>)
func.func @one_group(%x: !t) -> !t {
  %v = arith.constant dense<3.40282347E+38> : !t
  %y = dnn.attention ins(%x, %x, %v : !t, !t, !t) outs(%x : !t) {scale = 0.5 : f32} -> !t
  return %y : !t
}

// Under f16 a product hands its accumulator to the norm, which bounds it again.
// CHECK-LABEL: func @layer_norm_follows(
// CHECK: dnn.layer_norm ins(%{{[^ ]*}} : tensor<8x8x[[PRODUCT]]>) addend(%arg2 : tensor<8x8xf32>)
// CHECK-SAME: scale(%arg3 : tensor<8xf32>) shift(%arg3 : tensor<8xf32>) {{.*}} -> tensor<8x8x[[T]]>
func.func @layer_norm_follows(%x: !t, %w: !t, %skip: !t, %v: !row, %out: !t) -> !t {
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %normal = dnn.layer_norm ins(%a : !t) addend(%skip : !t) scale(%v : !row) shift(%v : !row) outs(%out : !t)
      {epsilon = 1.0e-12 : f32} -> !t
  %y = dnn.matmul ins(%normal, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @large_scale(
// CHECK: dnn.layer_norm {{.*}} -> tensor<8x8x[[HUGE]]>
func.func @large_scale(%x: !t, %w: !t, %out: !t) -> !t {
  %scale = arith.constant dense<1.5e+8> : !row
  %normal = dnn.layer_norm ins(%x : !t) scale(%scale : !row) outs(%out : !t) {epsilon = 1.0e-5 : f32, rms} -> !t
  %y = dnn.matmul ins(%normal, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}
