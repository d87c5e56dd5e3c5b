// RUN: amp-opt %s --amp-simplify-attention | FileCheck %s

!x = tensor<2x?x4xf32>
#all = affine_map<(b, q, k) -> (b, q, k)>
#indices = {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]}
#each = affine_map<(b, k) -> (b, k)>
#tokens = {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
#padded = {indexing_maps = [affine_map<(b, q, k) -> (b, k)>, #all], iterator_types = ["parallel", "parallel", "parallel"]}

// CHECK-LABEL: func @causal(
// CHECK-NOT: mask(
// CHECK: {causal,
func.func @causal(%x: !x) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %e = tensor.empty(%n, %n) : tensor<2x?x?xi1>
  %mask = linalg.generic #indices outs(%e : tensor<2x?x?xi1>) {
  ^bb0(%out: i1):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %next = arith.addi %q, %c1 : index
    %m = arith.cmpi sgt, %next, %k : index
    linalg.yield %m : i1
  } -> tensor<2x?x?xi1>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xi1>) outs(%x : !x) {scale = 0.5 : f32} -> !x
  return %y : !x
}

// CHECK-LABEL: func @always(
// CHECK-NOT: mask(
// CHECK: {scale
func.func @always(%x: !x) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %e = tensor.empty(%n, %n) : tensor<2x?x?xi1>
  %mask = linalg.generic #indices outs(%e : tensor<2x?x?xi1>) {
  ^bb0(%out: i1):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %c0 = arith.constant 0 : index
    %m = arith.cmpi sge, %q, %c0 : index
    linalg.yield %m : i1
  } -> tensor<2x?x?xi1>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xi1>) outs(%x : !x) {scale = 0.5 : f32} -> !x
  return %y : !x
}

// CHECK-LABEL: func @one_key_ahead(
// CHECK: mask({{.*}} {scale
func.func @one_key_ahead(%x: !x) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %e = tensor.empty(%n, %n) : tensor<2x?x?xi1>
  %mask = linalg.generic #indices outs(%e : tensor<2x?x?xi1>) {
  ^bb0(%out: i1):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %next = arith.addi %q, %c1 : index
    %m = arith.cmpi sge, %next, %k : index
    linalg.yield %m : i1
  } -> tensor<2x?x?xi1>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xi1>) outs(%x : !x) {scale = 0.5 : f32} -> !x
  return %y : !x
}

// CHECK-LABEL: func @later_keys(
// CHECK: mask({{.*}} {scale
func.func @later_keys(%x: !x) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %e = tensor.empty(%n, %n) : tensor<2x?x?xi1>
  %mask = linalg.generic #indices outs(%e : tensor<2x?x?xi1>) {
  ^bb0(%out: i1):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %m = arith.cmpi sge, %k, %q : index
    linalg.yield %m : i1
  } -> tensor<2x?x?xi1>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xi1>) outs(%x : !x) {scale = 0.5 : f32} -> !x
  return %y : !x
}

// CHECK-LABEL: func @causal_and_padded(
// CHECK: mask(%{{.*}} : tensor<2x1x?xi1>) {{.*}} {causal,
func.func @causal_and_padded(%x: !x, %tokens: tensor<2x?xi64>) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %two = arith.constant 2 : i64
  %flags = tensor.empty(%n) : tensor<2x?xi1>
  %keep = linalg.generic #tokens ins(%tokens : tensor<2x?xi64>) outs(%flags : tensor<2x?xi1>) {
  ^bb0(%token: i64, %unused: i1):
    %is = arith.cmpi sgt, %token, %two : i64
    linalg.yield %is : i1
  } -> tensor<2x?xi1>
  %e = tensor.empty(%n, %n) : tensor<2x?x?xf32>
  %mask = linalg.generic #padded ins(%keep : tensor<2x?xi1>) outs(%e : tensor<2x?x?xf32>) {
  ^bb0(%pad: i1, %out: f32):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %le = arith.cmpi sle, %k, %q : index
    %both = arith.andi %le, %pad : i1
    %zero = arith.constant 0.0 : f32
    %low = arith.constant 0xFF800000 : f32
    %m = arith.select %both, %zero, %low : f32
    linalg.yield %m : f32
  } -> tensor<2x?x?xf32>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xf32>) outs(%x : !x) {scale = 0.5 : f32, zero_masked_rows} -> !x
  return %y : !x
}

// CHECK-LABEL: func @causal_or_padded(
// CHECK: mask(%{{.*}} : tensor<2x?x?xi1>) {{.*}} {scale
func.func @causal_or_padded(%x: !x, %tokens: tensor<2x?xi64>) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %two = arith.constant 2 : i64
  %flags = tensor.empty(%n) : tensor<2x?xi1>
  %keep = linalg.generic #tokens ins(%tokens : tensor<2x?xi64>) outs(%flags : tensor<2x?xi1>) {
  ^bb0(%token: i64, %unused: i1):
    %is = arith.cmpi sgt, %token, %two : i64
    linalg.yield %is : i1
  } -> tensor<2x?xi1>
  %e = tensor.empty(%n, %n) : tensor<2x?x?xi1>
  %mask = linalg.generic #padded ins(%keep : tensor<2x?xi1>) outs(%e : tensor<2x?x?xi1>) {
  ^bb0(%pad: i1, %out: i1):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %le = arith.cmpi sle, %k, %q : index
    %m = arith.ori %le, %pad : i1
    linalg.yield %m : i1
  } -> tensor<2x?x?xi1>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xi1>) outs(%x : !x) {scale = 0.5 : f32, zero_masked_rows} -> !x
  return %y : !x
}

// CHECK-LABEL: func @finite_causal(
// CHECK-NOT: mask(
// CHECK: {causal,
func.func @finite_causal(%x: !x) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %e = tensor.empty(%n, %n) : tensor<2x?x?xf32>
  %mask = linalg.generic #indices outs(%e : tensor<2x?x?xf32>) {
  ^bb0(%out: f32):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %both = arith.cmpi sle, %k, %q : index
    %zero = arith.constant 0.0 : f32
    %low = arith.constant -3.0e38 : f32
    %m = arith.select %both, %zero, %low : f32
    linalg.yield %m : f32
  } -> tensor<2x?x?xf32>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xf32>) outs(%x : !x) {scale = 0.5 : f32} -> !x
  return %y : !x
}

// A row in which every key is hidden averages the values.
// CHECK-LABEL: func @finite_padded(
// CHECK: mask(%{{.*}} : tensor<2x?x?xf32>) {{.*}} {scale
func.func @finite_padded(%x: !x, %tokens: tensor<2x?xi64>) -> !x {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %two = arith.constant 2 : i64
  %flags = tensor.empty(%n) : tensor<2x?xi1>
  %keep = linalg.generic #tokens ins(%tokens : tensor<2x?xi64>) outs(%flags : tensor<2x?xi1>) {
  ^bb0(%token: i64, %unused: i1):
    %is = arith.cmpi sgt, %token, %two : i64
    linalg.yield %is : i1
  } -> tensor<2x?xi1>
  %e = tensor.empty(%n, %n) : tensor<2x?x?xf32>
  %mask = linalg.generic #padded ins(%keep : tensor<2x?xi1>) outs(%e : tensor<2x?x?xf32>) {
  ^bb0(%pad: i1, %out: f32):
    %q = linalg.index 1 : index
    %k = linalg.index 2 : index
    %le = arith.cmpi sle, %k, %q : index
    %both = arith.andi %le, %pad : i1
    %zero = arith.constant 0.0 : f32
    %low = arith.constant -3.0e38 : f32
    %m = arith.select %both, %zero, %low : f32
    linalg.yield %m : f32
  } -> tensor<2x?x?xf32>
  %y = dnn.attention ins(%x, %x, %x : !x, !x, !x) mask(%mask : tensor<2x?x?xf32>) outs(%x : !x) {scale = 0.5 : f32, zero_masked_rows} -> !x
  return %y : !x
}

!y = tensor<6x3x4xf32>
!shared = tensor<2x3x4xf32>

// CHECK-LABEL: func @repeated_heads(
// CHECK-NOT: linalg.broadcast
// CHECK: dnn.attention {{.*}} : tensor<2x3x3x4xf32>, tensor<2x1x3x4xf32>, tensor<2x1x3x4xf32>)
// CHECK-SAME: mask(%{{.*}} : tensor<2x3x1x3xf32>)
func.func @repeated_heads(%q: !y, %kv: !shared, %bias: tensor<6x3xf32>) -> !y {
  %e = tensor.empty() : tensor<2x3x3x4xf32>
  %spread = linalg.broadcast ins(%kv : !shared) outs(%e : tensor<2x3x3x4xf32>) dimensions = [1]
  %k = tensor.collapse_shape %spread [[0, 1], [2], [3]] : tensor<2x3x3x4xf32> into !y
  %f = tensor.empty() : tensor<6x3x3xf32>
  %mask = linalg.broadcast ins(%bias : tensor<6x3xf32>) outs(%f : tensor<6x3x3xf32>) dimensions = [1]
  %y = dnn.attention ins(%q, %k, %k : !y, !y, !y) mask(%mask : tensor<6x3x3xf32>) outs(%q : !y) {scale = 0.5 : f32} -> !y
  return %y : !y
}

// CHECK-LABEL: func @tiled_heads(
// CHECK: dnn.attention {{.*}} : tensor<6x3x4xf32>, tensor<6x3x4xf32>, tensor<6x3x4xf32>)
func.func @tiled_heads(%q: !y, %kv: !shared) -> !y {
  %e = tensor.empty() : tensor<3x2x3x4xf32>
  %spread = linalg.broadcast ins(%kv : !shared) outs(%e : tensor<3x2x3x4xf32>) dimensions = [0]
  %k = tensor.collapse_shape %spread [[0, 1], [2], [3]] : tensor<3x2x3x4xf32> into !y
  %y = dnn.attention ins(%q, %k, %k : !y, !y, !y) outs(%q : !y) {scale = 0.5 : f32} -> !y
  return %y : !y
}
