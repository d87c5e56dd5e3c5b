// torch-mlir checks each divisor inside the body that divides by it.

// RUN: amp-opt %s --amp-to-onednn=type=f32 | FileCheck %s
// RUN: amp-run %s --type=f32 --entry=frozen
// RUN: not amp-run %s --type=f32 --entry=unused_zero 2>&1 | FileCheck %s --check-prefix=FAILS

// FAILS: division by zero

!matrix = tensor<4x4xf32>
#elementwise = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                iterator_types = ["parallel", "parallel"]}

func.func private @reciprocal(%x: !matrix) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %init = tensor.empty() : !matrix
  %y = linalg.generic #elementwise ins(%x : !matrix) outs(%init : !matrix) {
  ^bb0(%in: f32, %out: f32):
    %nonzero = arith.cmpf one, %in, %zero : f32
    cf.assert %nonzero, "division by zero"
    %inverse = arith.divf %one, %in : f32
    linalg.yield %inverse : f32
  } -> !matrix
  return %y : !matrix
}

func.func private @product(%x: !matrix, %w: !matrix) -> !matrix {
  %init = tensor.empty() : !matrix
  %y = dnn.matmul ins(%x, %w : !matrix, !matrix) outs(%init : !matrix) -> !matrix
  return %y : !matrix
}

// What follows the check is work on weights too, so it is not fused with the rest.
// CHECK-LABEL: func private @frozen_prepare(
// CHECK: cf.assert
// CHECK-DAG: dnn.pack
// CHECK-DAG: math.absf
// CHECK-LABEL: func @frozen(
// CHECK-NOT: {{cf.assert|math.absf}}
// CHECK: return
func.func @frozen(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %inverse = call @reciprocal(%w) : (!matrix) -> !matrix
  %y = call @product(%x, %inverse) : (!matrix, !matrix) -> !matrix
  %scale = math.absf %inverse : !matrix
  %z = arith.mulf %y, %scale : !matrix
  return %z : !matrix
}

// CHECK-LABEL: func private @unused_zero_prepare(
// CHECK: cf.assert
// CHECK-LABEL: func @unused_zero(
// CHECK-NOT: cf.assert
// CHECK: return
func.func @unused_zero(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %zeros = arith.constant dense<0.0> : !matrix
  %unused = call @reciprocal(%zeros) : (!matrix) -> !matrix
  %y = call @product(%x, %w) : (!matrix, !matrix) -> !matrix
  return %y : !matrix
}

// A check that may never run must not fail ahead of time.
// CHECK-NOT: _prepare
// CHECK-LABEL: func @conditional(
// CHECK: scf.if
// CHECK: cf.assert
func.func @conditional(%condition: i1, %w: !matrix {amp.frozen}) -> !matrix {
  %y = scf.if %condition -> !matrix {
    %inverse = func.call @reciprocal(%w) : (!matrix) -> !matrix
    scf.yield %inverse : !matrix
  } else {
    scf.yield %w : !matrix
  }
  return %y : !matrix
}
