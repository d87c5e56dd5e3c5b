// Each chain and near miss that the tests of --amp-fuse-elementwise show.

// RUN: %compare %S/../Transforms/Graph/fuse-elementwise.mlir --types f32 --loops --via=--amp-fuse-elementwise
// RUN: %compare %S/../Transforms/Graph/fuse-elementwise.mlir --types f32 bf16
