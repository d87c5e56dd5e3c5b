// Merged matmuls, simplified attention, fused casts and views: each form and
// near miss that the passes' own tests show.

// RUN: %compare %S/../Transforms/Graph/merge-matmuls.mlir --types f32 bf16 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/simplify-attention.mlir --types f32 --sizes 0 1 5
// RUN: %compare %S/../Transforms/Graph/fuse-casts.mlir --types f32 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/transformer-views.mlir --types f32 bf16 --sizes 1 5
