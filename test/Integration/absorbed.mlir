// Each form and near miss of the moves that dnn ops absorb, or see through.

// RUN: %compare %S/../Transforms/Graph/absorb-moves.mlir --types f32 bf16 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/fuse-through-moves.mlir --types f32 bf16
// RUN: %compare %S/../Transforms/Graph/raise-lowered-pooling.mlir --types f32 bf16
