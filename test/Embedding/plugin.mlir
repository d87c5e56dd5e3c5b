// REQUIRES: mlir-opt
// UNSUPPORTED: sanitizers
// DEFINE: %{dialects} = --load-dialect-plugin=%build/lib/AmpPlugin.so
// DEFINE: %{passes} = --load-pass-plugin=%build/lib/AmpPlugin.so
// DEFINE: %{narrow} = --pass-pipeline='builtin.module(amp-mixed-precision{type=f16})'

// RUN: amp-opt %s %{narrow} -o %t
// RUN: FileCheck %s < %t
// RUN: %mlir-opt %s %{passes} %{narrow} | diff - %t
// RUN: %mlir-opt %s %{dialects} %{narrow} | diff - %t
// RUN: %mlir-opt %s %{dialects} %{passes} %{narrow} | diff - %t

// The dialects are written, and read back.
// RUN: %mlir-opt %s %{dialects} --pass-pipeline='builtin.module(amp-to-onednn)' \
// RUN:   | %mlir-opt %{dialects} | FileCheck %s --check-prefix=DNN

// CHECK: linalg.matmul ins({{.*}} : tensor<4x8xf16>, tensor<8x4xf16>) outs({{.*}} : tensor<4x4xf32>)
// DNN: dnn.matmul {{.*}}xbf16>
func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>) -> tensor<4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x4xf32>
  %sum = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>)
                     outs(%sum : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
