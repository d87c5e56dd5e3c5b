// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Integers held in floats, the angles made from them and the arithmetic behind an index are f32.

!t = tensor<8x8xf32>
#same = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: func @positions(
func.func @positions(%x: !t, %w: !t, %out: !t, %positions: tensor<8x8xi32>) -> (!t, !t) {
  %floats = arith.sitofp %positions : tensor<8x8xi32> to !t
  // CHECK: linalg.transpose {{.*}}"integer"
  %moved = linalg.transpose ins(%floats : !t) outs(%out : !t) permutation = [1, 0]
  // CHECK: linalg.matmul {{.*}}"integer"
  %a = linalg.matmul ins(%moved, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"integer"
  %b = dnn.matmul ins(%w, %floats : !t, !t) outs(%out : !t) -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @iota(
func.func @iota(%x: !t, %w: !t, %out: !t) -> !t {
  %iota = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%out : !t) {
  ^bb0(%unused: f32):
    %index = linalg.index 0 : index
    %integer = arith.index_cast %index : index to i64
    %float = arith.sitofp %integer : i64 to f32
    linalg.yield %float : f32
  } -> !t
  // CHECK: linalg.matmul {{.*}}"integer"
  %a = linalg.matmul ins(%iota, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @counts(
func.func @counts(%x: !t, %w: !t, %out: !t) -> (!t, !t, !t) {
  %fits_both = arith.constant dense<256.0> : !t
  %fits_f16 = arith.constant dense<257.0> : !t
  %fits_neither = arith.constant dense<2049.0> : !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %fits_both : !t, !t) outs(%out : !t) -> !t
  // BF16: dnn.matmul {{.*}}"integer"
  // F16: dnn.matmul {{.*}}"allowed"
  %b = dnn.matmul ins(%x, %fits_f16 : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"integer"
  %c = dnn.matmul ins(%x, %fits_neither : !t, !t) outs(%out : !t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// CHECK-LABEL: func @pixels_are_exact(
func.func @pixels_are_exact(%x: !t, %w: !t, %out: !t, %pixels: tensor<8x8xi8>) -> !t {
  %floats = arith.uitofp %pixels : tensor<8x8xi8> to !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%floats, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @scaled_samples_are_no_integers(
func.func @scaled_samples_are_no_integers(%x: !t, %w: !t, %out: !t, %samples: tensor<8x8xi16>) -> !t {
  %scale = arith.constant dense<0.001> : !t
  %floats = arith.sitofp %samples : tensor<8x8xi16> to !t
  %scaled = linalg.mul ins(%floats, %scale : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%scaled, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @angles(
func.func @angles(%x: !t, %w: !t, %out: !t, %positions: tensor<8x8xi32>) -> !t {
  %scale = arith.constant dense<0.3> : !t
  %floats = arith.sitofp %positions : tensor<8x8xi32> to !t
  %scaled = linalg.mul ins(%floats, %scale : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"angle"
  %a = linalg.matmul ins(%scaled, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"angle"
  %b = dnn.matmul ins(%scaled, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.add {{.*}}"angle"
  %angles = linalg.add ins(%a, %b : !t, !t) outs(%out : !t) -> !t
  %sines = math.sin %angles : !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %c = dnn.matmul ins(%sines, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @sine_of_activations(
func.func @sine_of_activations(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %sines = math.sin %a : !t
  return %sines : !t
}

// CHECK-LABEL: func @size(
func.func @size(%x: !t, %w: !t, %out: !t) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  // CHECK: dnn.matmul {{.*}}"index"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"index"
  %b = linalg.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  %float = tensor.extract %b[%c0, %c0] : !t
  %integer = arith.fptosi %float : f32 to i64
  %size = arith.index_cast %integer : i64 to index
  %empty = tensor.empty(%size) : tensor<?xf32>
  return %empty : tensor<?xf32>
}

// CHECK-LABEL: func @loop_bound(
func.func @loop_bound(%x: !t, %w: !t, %out: !t) -> !t {
  %c0 = arith.constant 0 : index
  %start = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  // CHECK: linalg.matmul {{.*}}"index"
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %float = tensor.extract %a[%c0, %c0] : !t
  %end = arith.fptosi %float : f32 to i32
  %b = scf.for %i = %start to %end step %step iter_args(%state = %x) -> !t : i32 {
    // CHECK: dnn.matmul {{.*}}"allowed"
    %next = dnn.matmul ins(%state, %w : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  }
  return %b : !t
}

// Only the shape of the product is behind the index.
// CHECK-LABEL: func @size_of_product(
func.func @size_of_product(%x: !t, %w: !t, %out: !t) -> index {
  %c0 = arith.constant 0 : index
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %size = tensor.dim %a, %c0 : !t
  return %size : index
}
