// RUN: amp-opt %s --amp-bufferize | FileCheck %s --check-prefix=BUFFERS
// RUN: amp-opt %s --amp-to-llvm=type=f32 | FileCheck %s

// A slice with gaps is unscaled in a dense copy, and a tensor that is given
// twice is unscaled once in each of two buffers.

// BUFFERS-LABEL: func @main
// BUFFERS: amp.unscale %{{[a-z0-9_]+}}, %[[FIRST:[a-z0-9_]+]],
// BUFFERS-NOT: %[[FIRST]] by
// BUFFERS-SAME: : memref<4x2xf32>, memref<4x4xf32>, memref<4x4xf32>

// CHECK-DAG: llvm.call @ampScale(
// CHECK-DAG: llvm.call @ampAllReduceOp(
// CHECK-DAG: llvm.call @ampUnscaleOp(
// CHECK-DAG: llvm.call @ampUpdateScaleOp(
// CHECK-DAG: "left\00right\00\00"
func.func @main(%x: tensor<4x4xf32>, %scale: tensor<f32>, %counters: tensor<4xi64>)
    -> (tensor<4x2xf32>, tensor<4x4xf32>, tensor<4x4xf32>, i32) {
  %scaled = amp.scale %x by (%scale : tensor<f32>) : tensor<4x4xf32>
  %mean = amp.all_reduce %x : tensor<4x4xf32>
  %left = tensor.extract_slice %scaled[0, 0] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  %g:3, %finite, %culprit = amp.unscale %left, %mean, %mean by (%scale : tensor<f32>)
      : tensor<4x2xf32>, tensor<4x4xf32>, tensor<4x4xf32>
  %new:2, %status = amp.update_scale %scale, %counters after (%culprit, %finite)
      {names = ["left", "right"], scaler = {}} : tensor<f32>, tensor<4xi64>
  return %g#0, %g#1, %g#2, %status : tensor<4x2xf32>, tensor<4x4xf32>, tensor<4x4xf32>, i32
}
