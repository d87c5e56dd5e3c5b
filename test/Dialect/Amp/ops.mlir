// RUN: amp-opt %s | amp-opt | FileCheck %s
// RUN: amp-opt %s --emit-bytecode | amp-opt | FileCheck %s
// RUN: amp-opt %s --mlir-print-op-generic | amp-opt | FileCheck %s

// CHECK-LABEL: func @marks
// CHECK-SAME: {amp.initial = 0.000000e+00 : f32, amp.state = 0 : i64}
// CHECK-SAME: amp.scaler = {interval = 5 : i64, kind = "hysteresis"}
// CHECK: amp.loss_seed %{{.*}} for %{{.*}} : tensor<2xf32>
// CHECK: amp.gradients %{{.*}}, %{{.*}} {all_reduce, names = ["a", "b"]} : tensor<2xf32>, tensor<f32>
func.func @marks(%w: tensor<2xf32> {amp.initial = 0.0 : f32, amp.state = 0}, %loss: tensor<f32>)
    -> tensor<2xf32> attributes {amp.scaler = {kind = "hysteresis", interval = 5}} {
  %seed = amp.loss_seed %w for %loss : tensor<2xf32>
  %g:2 = amp.gradients %seed, %loss {all_reduce, names = ["a", "b"]} : tensor<2xf32>, tensor<f32>
  return %g#0 : tensor<2xf32>
}

// CHECK-LABEL: func @tensors
// CHECK: amp.scale %{{.*}} by(%{{.*}} : tensor<f32>) : tensor<?xf32>
// CHECK: amp.all_reduce %{{.*}} : tensor<?xf32>
// CHECK: amp.unscale %{{.*}} by(%{{.*}} : tensor<f32>) : tensor<?xf32>
// CHECK: amp.update_scale %{{.*}}, %{{.*}} after(%{{.*}}, %{{.*}}) {scaler = {}} : tensor<f32>, tensor<4xi64>
func.func @tensors(%x: tensor<?xf32>, %scale: tensor<f32>, %counters: tensor<4xi64>) -> i32 {
  %scaled = amp.scale %x by (%scale : tensor<f32>) : tensor<?xf32>
  %mean = amp.all_reduce %scaled : tensor<?xf32>
  %g, %finite, %culprit = amp.unscale %mean by (%scale : tensor<f32>) : tensor<?xf32>
  %new:2, %status = amp.update_scale %scale, %counters after (%culprit, %finite) {scaler = {}}
      : tensor<f32>, tensor<4xi64>
  return %status : i32
}

// CHECK-LABEL: func @buffers
// CHECK: %{{.*}}, %{{.*}} = amp.unscale %{{.*}} by(%{{.*}} : memref<f32>) : memref<2x4xf32, strided<[4, 1], offset: 16>>
func.func @buffers(%x: memref<2x4xf32, strided<[4, 1], offset: 16>>, %scale: memref<f32>) -> i1 {
  %finite, %culprit = amp.unscale %x by (%scale : memref<f32>) : memref<2x4xf32, strided<[4, 1], offset: 16>>
  return %finite : i1
}
