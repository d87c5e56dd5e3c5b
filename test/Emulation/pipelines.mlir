// RUN: amp-opt %s --amp-emulate=policy=%S/Inputs/formats-v1.yaml | FileCheck %s --check-prefix=ALONE

// RUN: amp-opt %s --amp-mixed-precision="policy=%S/Inputs/formats-v1.yaml report=%t.json" --mlir-print-debuginfo -o %t
// RUN: FileCheck %s --check-prefix=SUITE < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// RUN: amp-opt %t --amp-mixed-precision=policy=%S/Inputs/formats-v1.yaml --mlir-print-debuginfo | diff %t -

// RUN: amp-opt %s --amp-to-onednn=policy=%S/Inputs/formats-v1.yaml --mlir-print-debuginfo -o %t.dnn
// RUN: FileCheck %s --check-prefix=DNN < %t.dnn
// RUN: amp-opt %t.dnn --amp-emulate=policy=%S/Inputs/formats-v1.yaml --verify-diagnostics | FileCheck %s --check-prefix=DNN

// RUN: amp-opt %s --amp-to-onednn | amp-opt --amp-emulate=weights=mxfp4 2>&1 | FileCheck %s --check-prefix=PACKED
// PACKED: warning: 'dnn.matmul' is not emulated, because operand 1 is no ranked tensor

// RUN: amp-opt %s --amp-to-llvm="type=f32 policy=%S/Inputs/formats-v1.yaml" | FileCheck %s --check-prefix=LLVM
// RUN: amp-run %s --policy=%S/Inputs/formats-v1.yaml --profile | FileCheck %s --check-prefix=PROFILE

// ALONE: amp.fake_quant %arg0 {axis = 1 : i64, block_size = 16 : i64, format = "mxfp8_e4m3", role = "activations", rounding = "toward-zero"}
// ALONE-NEXT: amp.fake_quant %arg1 {axis = 0 : i64, format = "mxfp4", role = "weights"}
// ALONE-NEXT: linalg.matmul
// ALONE-NEXT: amp.fake_quant %arg2 {axis = 0 : i64, format = "msfp12", role = "weights"}
// ALONE-NEXT: linalg.matmul
// ALONE-NEXT: linalg.matmul {amp.precision = "f32"}
// ALONE-NOT: amp.policy

// The operands are rounded once, from f32.
// SUITE: amp.fake_quant %arg0 {{.*}} : tensor<8x64xf32> -> tensor<8x64xbf16>
// SUITE: amp.fake_quant %arg1 {{.*}} : tensor<64x64xf32> -> tensor<64x64xbf16>

// REPORT: "formats":[{"axis":1,"bits_per_value":8.5,"block_size":16,"format":"mxfp8_e4m3","operand":0,"role":"activations"},{"axis":0,"bits_per_value":4.25,"block_size":32,"format":"mxfp4","operand":1,"role":"weights"}]

// DNN-LABEL: func private @main_prepare
// DNN-COUNT-2: amp.fake_quant {{.*}} "weights"
// DNN-LABEL: func @main(
// DNN: amp.fake_quant %arg0
// DNN-NOT: amp.fake_quant

// LLVM: llvm.call @ampFakeQuantOp
// PROFILE: amp:fake_quant

!x = tensor<8x64xf32>
!w = tensor<64x64xf32>
func.func @main(%x: !x, %u: !w {amp.frozen}, %v: !w {amp.frozen}) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %a = linalg.matmul ins(%x, %u : !x, !w) outs(%zeros : !x) -> !x loc("first")
  %b = linalg.matmul ins(%a, %v : !x, !w) outs(%zeros : !x) -> !x loc("second")
  %c = linalg.matmul ins(%b, %u : !x, !w) outs(%zeros : !x) -> !x loc("third")
  return %c : !x
}
