// RUN: amp-run %s | FileCheck %s --match-full-lines
// RUN: amp-run - < %s | FileCheck %s --match-full-lines
// RUN: amp-opt %s --emit-bytecode | amp-run | FileCheck %s --match-full-lines
// RUN: amp-opt %s --emit-bytecode -o %t.mlirbc
// RUN: amp-run %t.mlirbc --fold=false | FileCheck %s --match-full-lines
// RUN: amp-run %s --entry=other | FileCheck %s --check-prefix=OTHER

// CHECK:      result 0: 2x5xf32 = [0.5, nan, -inf, 1, 2, 3, 4, 5, ...]
// CHECK-NEXT:   min -1.5, max 10, mean 3, non-finite 2
// CHECK-NEXT: result 1: i64 = [9007199254740993]
// CHECK-NEXT: result 2: 3xi1 = [1, 0, 1]
// CHECK-NEXT: result 3: 0xf32 = []
func.func @main() -> (tensor<2x5xf32>, i64, tensor<3xi1>, tensor<0xf32>) {
  %floats = arith.constant dense<[[0.5, 0x7FC00000, 0xFF800000, 1.0, 2.0],
                                  [3.0, 4.0, 5.0, 10.0, -1.5]]> : tensor<2x5xf32>
  %beyond_double = arith.constant 9007199254740993 : i64
  %flags = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %nothing = arith.constant dense<> : tensor<0xf32>
  return %floats, %beyond_double, %flags, %nothing : tensor<2x5xf32>, i64, tensor<3xi1>, tensor<0xf32>
}

// OTHER: result 0: f32 = [7]
func.func @other() -> f32 {
  %seven = arith.constant 7.0 : f32
  return %seven : f32
}
