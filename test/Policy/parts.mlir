// RUN: split-file %s %t
// RUN: amp-opt %t/part.mlir --amp-mixed-precision="type=bf16 policy=%t/both.yaml" | FileCheck %s
// RUN: not amp-opt %t/part.mlir --amp-mixed-precision="type=bf16 policy=%t/typo.yaml" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TYPO
// RUN: amp-opt %t/unknown.mlir --amp-mixed-precision="type=bf16 policy=%t/typo.yaml"
// RUN: not amp-opt %t/invalid.mlir 2>&1 | FileCheck %s --check-prefix=INVALID

// A selector need only match in some graph of a model.

// CHECK: linalg.matmul {amp.precision = "f32"}
// TYPO: location 'decoder.haed' matches nothing{{.*}}decoder.head
// INVALID: 'amp.part_of' must be a list of strings, or have no value

//--- part.mlir
module attributes {amp.part_of = ["encoder", "decoder", "decoder.head"]} {
  func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
    %y = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>)
        outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32> loc("encoder")
    return %y : tensor<8x8xf32>
  }
}

//--- unknown.mlir
module attributes {amp.part_of} {}

//--- invalid.mlir
module attributes {amp.part_of = [1]} {}

//--- both.yaml
version: 1
overrides:
  - {location: [encoder, "*.head"], class: deny}
  - {location: encoder, op: dnn.softmax, class: deny}

//--- typo.yaml
version: 1
overrides:
  - {location: decoder.haed, class: deny}
