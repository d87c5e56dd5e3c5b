// RUN: amp-opt %s --amp-insert-casts | FileCheck %s --implicit-check-not=amp.

!t = tensor<8x8xf32>
#same = affine_map<(i, j) -> (i, j)>
#operands = {type = f16, operands = array<i32: 0, 1>}
#unary = {type = f16, operands = array<i32: 0, 1>, results = array<i32: 0>}

// CHECK-LABEL: func @one_cast_serves_all(
func.func @one_cast_serves_all(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<8x8xf16>
  // CHECK-NEXT: %[[CAST:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<8x8xf32>) outs(%[[EMPTY]] :
  // CHECK: arith.truncf %{{.*}} : f32 to f16
  // CHECK: linalg.exp ins(%arg0 :
  %a = linalg.exp {amp.reason = "denied"} ins(%x : !t) outs(%out : !t) -> !t
  // CHECK-NEXT: linalg.matmul ins(%[[CAST]], %[[CAST]] :
  %b = linalg.matmul {amp.narrow = #operands, amp.reason = "allowed"} ins(%x, %x : !t, !t) outs(%a : !t) -> !t
  // CHECK-NEXT: dnn.matmul ins(%[[CAST]], %[[CAST]] :
  %c = dnn.matmul ins(%x, %x : !t, !t) outs(%b : !t) {amp.narrow = #operands} -> !t
  return %c : !t
}

// CHECK-LABEL: func @widening(
func.func @widening(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: %[[A:.*]] = linalg.abs ins(%{{.*}} : tensor<8x8xf16>) outs(%{{.*}} : tensor<8x8xf16>)
  %a = linalg.abs {amp.narrow = #unary} ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: %[[WIDE:.*]] = linalg.generic {{.*}} ins(%[[A]] :
  // CHECK: arith.extf %{{.*}} : f16 to f32
  // CHECK: return %[[WIDE]]
  return %a : !t
}

// CHECK-LABEL: func @generic_computes_in_f32(
func.func @generic_computes_in_f32(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: ^bb0(%[[IN:.*]]: f16, %{{.*}}: f16):
  // CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[IN]] : f16 to f32
  // CHECK-NEXT: %[[TANH:.*]] = math.tanh %[[WIDE]] : f32
  // CHECK-NEXT: %[[NARROW:.*]] = arith.truncf %[[TANH]] : f32 to f16
  // CHECK-NEXT: linalg.yield %[[NARROW]]
  %a = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : !t) outs(%out : !t) attrs = {amp.narrow = #unary} {
  ^bb0(%in: f32, %unused: f32):
    %tanh = math.tanh %in : f32
    linalg.yield %tanh : f32
  } -> !t
  return %a : !t
}

// CHECK-LABEL: func @move_needs_no_conversion(
func.func @move_needs_no_conversion(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: ^bb0(%[[IN:.*]]: f16, %{{.*}}: f16):
  // CHECK-NEXT: linalg.yield %[[IN]]
  %a = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : !t) outs(%out : !t) attrs = {amp.narrow = #unary} {
  ^bb0(%in: f32, %unused: f32):
    linalg.yield %in : f32
  } -> !t
  return %a : !t
}

// CHECK-LABEL: func @arith_stays_out_of_linalg(
func.func @arith_stays_out_of_linalg(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NEXT: %[[CAST:.*]] = arith.truncf %arg0 : tensor<8x8xf32> to tensor<8x8xf16>
  // CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[CAST]], %[[CAST]] : tensor<8x8xf16>
  // CHECK-NEXT: arith.extf %[[SUM]]
  %a = arith.addf %x, %x {amp.narrow = #unary} : !t
  return %a : !t
}

// CHECK-LABEL: func @sources_are_rebuilt(
func.func @sources_are_rebuilt(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK-NEXT: %[[HALF:.*]] = arith.constant 5.000000e-01 : f16
  // CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<8x8xf16>
  // CHECK-NEXT: %[[FILL:.*]] = linalg.fill ins(%[[HALF]] : f16) outs(%[[EMPTY]] :
  %half = arith.constant 0.5 : f32
  %empty = tensor.empty() : !t
  %fill = linalg.fill ins(%half : f32) outs(%empty : !t) -> !t
  // CHECK-NEXT: %[[AGAIN:.*]] = arith.constant 5.000000e-01 : f16
  // CHECK-NEXT: %[[SPLAT:.*]] = tensor.splat %[[AGAIN]] : tensor<8x8xf16>
  %splat = tensor.splat %half : !t
  // CHECK-NEXT: linalg.matmul ins(%[[FILL]], %[[SPLAT]] :
  %a = linalg.matmul {amp.narrow = #operands} ins(%fill, %splat : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}
