// RUN: amp-opt %s | amp-opt | FileCheck %s
// RUN: amp-opt %s --emit-bytecode | amp-opt | FileCheck %s

// CHECK-LABEL: func @pinned
// CHECK-SAME: attributes {amp.precision = "f32"}
// CHECK: arith.negf %{{.*}} {amp.precision = "f32"}
func.func @pinned(%x: f32) -> f32 attributes {amp.precision = "f32"} {
  %y = arith.negf %x {amp.precision = "f32"} : f32
  return %y : f32
}

// CHECK-LABEL: func @frozen
// CHECK-SAME: tensor<2xf32> {amp.frozen}
func.func @frozen(%w: tensor<2xf32> {amp.frozen}) {
  return
}

func.func private @narrow(tensor<2xf32>, tensor<3xf32>) -> (tensor<2xbf16>, !dnn.packed<3xbf16>)

// Frozen arguments need not be together.
// CHECK-LABEL: func @prepared
// CHECK-SAME: tensor<2xbf16> {amp.prepared}, %{{.*}}: !dnn.packed<3xbf16> {amp.prepared})
// CHECK-SAME: attributes {amp.prepare = @narrow}
func.func @prepared(%a: tensor<2xf32> {amp.frozen}, %x: f32, %b: tensor<3xf32> {amp.frozen},
                    %p: tensor<2xbf16> {amp.prepared}, %q: !dnn.packed<3xbf16> {amp.prepared})
    attributes {amp.prepare = @narrow} {
  return
}

// CHECK-LABEL: func @records
// CHECK: {amp.narrow = {operands = array<i32: 0>, results = array<i32: 0>, type = bf16}, amp.reason = "cheaper"}
func.func @records(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = arith.negf %x {amp.narrow = {type = bf16, operands = array<i32: 0>, results = array<i32: 0>},
                      amp.reason = "cheaper"} : tensor<2xf32>
  return %y : tensor<2xf32>
}
