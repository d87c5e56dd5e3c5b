// Decomposed softmax, layer norm and attention: each form and near miss that the
// pass's own tests show.

// RUN: %compare %S/../Transforms/Graph/raise-softmax.mlir --types f32 bf16 --sizes 0 1 5
// RUN: %compare %S/../Transforms/Graph/raise-layer-norm.mlir --types f32 bf16 --sizes 0 1 5
// RUN: %compare %S/../Transforms/Graph/raise-attention.mlir --types f32 bf16 --sizes 0 1 5

// RUN: amp-opt %S/../Transforms/Graph/raise-tosa-layers.mlir --amp-convert-tosa -o %t
// RUN: %compare %t --types f32 bf16
