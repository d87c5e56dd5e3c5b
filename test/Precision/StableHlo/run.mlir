// RUN: not amp-run %s 2>&1 | FileCheck %s

!t = tensor<8x8xf32>

func.func @main(%x: !t) -> !t {
  // CHECK: run.mlir:[[@LINE+1]]:8: error: unsupported op 'stablehlo.dot': StableHLO cannot be run here; narrow it with 'amp-opt
  %a = "stablehlo.dot"(%x, %x) : (!t, !t) -> !t
  return %a : !t
}
