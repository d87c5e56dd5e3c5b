// RUN: amp-opt %s --allow-unregistered-dialect --amp-fuse-elementwise | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: func @memrefs(
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.negf
func.func @memrefs(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.exp ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  linalg.negf ins(%y : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// CHECK-LABEL: func @unranked(
// CHECK-NEXT: math.exp
// CHECK-NEXT: arith.negf
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = math.exp %x : tensor<*xf32>
  %1 = arith.negf %0 : tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: func @encoded(
// CHECK: math.exp
// CHECK: arith.cmpf
func.func @encoded(%x: tensor<4xf32, "tiled">) -> tensor<4xi1, "tiled"> {
  %0 = math.exp %x : tensor<4xf32, "tiled">
  %1 = arith.cmpf olt, %0, %x : tensor<4xf32, "tiled">
  return %1 : tensor<4xi1, "tiled">
}

// CHECK-LABEL: func @empty(
// CHECK: math.exp
// CHECK-NEXT: arith.negf
func.func @empty(%x: tensor<0xf32>) -> tensor<0xf32> {
  %0 = math.exp %x : tensor<0xf32>
  %1 = arith.negf %0 : tensor<0xf32>
  return %1 : tensor<0xf32>
}

// CHECK-LABEL: func @side_effect(
// CHECK: "other.draw"
// CHECK-NEXT: linalg.yield
// CHECK: "other.reseed"
// CHECK: arith.negf
func.func @side_effect(%x: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : !t) outs(%x : !t) {
  ^bb0(%v: f32, %unused: f32):
    %drawn = "other.draw"(%v) : (f32) -> f32
    linalg.yield %drawn : f32
  } -> !t
  "other.reseed"() : () -> ()
  %1 = arith.negf %0 : !t
  return %1 : !t
}

// The regions of an unregistered op may hold cycles.
// CHECK-LABEL: func @cycle(
// CHECK: linalg.exp
// CHECK: linalg.negf
func.func @cycle(%x: !t) {
  "other.graph"() ({
    %0 = linalg.exp ins(%1 : !t) outs(%x : !t) -> !t
    %1 = linalg.negf ins(%0 : !t) outs(%x : !t) -> !t
    "other.use"(%1) : (!t) -> ()
  }) : () -> ()
  return
}
