// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// The generic form shows the bodies of named ops, which parsing the usual form would rebuild.
// RUN: amp-opt %s --amp-mixed-precision --mlir-print-op-generic -o %t
// RUN: amp-opt %s --amp-mixed-precision | amp-opt --mlir-print-op-generic | diff %t -

!t = tensor<8x8xf32>
!batch = tensor<2x8x8xf32>
#lhs = affine_map<(i, j, k) -> (i, k)>
#transposed = affine_map<(i, j, k) -> (j, k)>
#product = affine_map<(i, j, k) -> (i, j)>

// CHECK-LABEL: func @contractions(
func.func @contractions(%x: !t, %w: !t, %out: !t, %batch: !batch, %v: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK: linalg.contract {{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %a = linalg.contract indexing_maps = [#lhs, #transposed, #product] ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul indexing_maps {{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  %b = linalg.matmul indexing_maps = [#lhs, #transposed, #product] ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.batch_reduce_matmul {{.*}} : tensor<2x8x8x[[T]]>, tensor<2x8x8x[[T]]>)
  %c = linalg.batch_reduce_matmul ins(%batch, %batch : !batch, !batch) outs(%b : !t) -> !t
  // CHECK: linalg.matvec {{.*}} : tensor<8x8x[[T]]>, tensor<8x[[T]]>)
  %d = linalg.matvec ins(%c, %v : !t, tensor<8xf32>) outs(%v : tensor<8xf32>) -> tensor<8xf32>
  return %d : tensor<8xf32>
}

// CHECK-LABEL: func @followers(
func.func @followers(%x: !t, %w: !t, %out: !t, %keep: tensor<8x8xi1>) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<tanh> {{.*}} -> tensor<8x8x[[T]]>
  %b = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: linalg.select {{.*}} -> tensor<8x8x[[T]]>
  %c = linalg.select ins(%keep, %b, %zero : tensor<8x8xi1>, !t, !t) outs(%out : !t) -> !t
  %border = arith.constant 0.0 : f32
  %tiles = tensor.empty() : tensor<3x8x3xf32>
  // CHECK: linalg.pack {{.*}} padding_value(%{{.*}} : [[T]]) {{.*}} -> tensor<3x8x3x[[T]]>
  %d = linalg.pack %c padding_value(%border : f32) inner_dims_pos = [0] inner_tiles = [3]
      into %tiles : !t -> tensor<3x8x3xf32>
  %whole = tensor.empty() : !t
  // CHECK: linalg.unpack {{.*}} -> tensor<8x8x[[T]]>
  %e = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [3] into %whole : tensor<3x8x3xf32> -> !t
  %f = linalg.matmul ins(%e, %w : !t, !t) outs(%out : !t) -> !t
  return %f : !t
}

// It would sum in the narrow type.
// CHECK-LABEL: func @softmax(
func.func @softmax(%x: !t, %w: !t, %out: !t) -> !t {
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.softmax {{.*}} ins(%{{.*}} : tensor<8x8xf32>) {{.*}} -> tensor<8x8xf32>
  %b = linalg.softmax dimension(1) ins(%a : !t) outs(%out : !t) -> !t
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// One operand that is already narrow takes the other with it, and no other type does.
// CHECK-LABEL: func @already_mixed(
func.func @already_mixed(%x: !t, %w: !t, %out: !t, %brain: tensor<8x8xbf16>, %half: tensor<8x8xf16>, %bytes: tensor<8x8xi8>) -> (!t, !t, !t, tensor<8x8xf16>) {
  // CHECK-DAG: linalg.matmul ins({{.*}} : tensor<8x8x[[T]]>, tensor<8x8x[[T]]>)
  // CHECK-DAG: linalg.matmul ins(%arg0, %arg{{[34]}} : tensor<8x8xf32>,
  %a = linalg.matmul ins(%x, %brain : !t, tensor<8x8xbf16>) outs(%out : !t) -> !t
  %b = linalg.matmul ins(%x, %half : !t, tensor<8x8xf16>) outs(%out : !t) -> !t
  // CHECK: linalg.matmul ins(%arg0, %arg5 : tensor<8x8xf32>,
  %c = linalg.matmul ins(%x, %bytes : !t, tensor<8x8xi8>) outs(%out : !t) -> !t
  // CHECK: linalg.matmul ins(%arg0, %arg1 : tensor<8x8xf32>,
  %d = linalg.matmul ins(%x, %w : !t, !t) outs(%half : tensor<8x8xf16>) -> tensor<8x8xf16>
  return %a, %b, %c, %d : !t, !t, !t, tensor<8x8xf16>
}
