//===- BufferPasses.td - Preparing weights and buffers -----*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_BUFFERPASSES_TD
#define AMP_TRANSFORMS_BUFFERPASSES_TD

include "mlir/Pass/PassBase.td"

def HoistPreparePass : Pass<"amp-hoist-prepare", "::mlir::ModuleOp"> {
  let summary = "Move work on weights into a prepare function";
  let description = [{
    Weights are constants and arguments marked `amp.frozen`. In each public
    function that nothing calls, the weights of convolutions and matmuls get a
    `dnn.pack`, and all that depends on weights alone moves into a new function,
    `@<name>_prepare`. That takes the frozen arguments, and its results become
    trailing arguments marked `amp.prepared`. The host calls it once, and again
    when a frozen argument changes.

    Fills, broadcasts and views stay where they are, since storing their results
    would save nothing. A linalg op that checks weights by `cf.assert` moves with
    its check.
  }];
  let dependentDialects = ["::mlir::amp::AmpDialect", "::mlir::dnn::DnnDialect"];
  let statistics = [
    Statistic<"numPacked", "packed", "Weights that are packed ahead">,
    Statistic<"numPrepared", "prepared", "Results of prepare functions">
  ];
}

def TileBatchPass : Pass<"amp-tile-batch", "::mlir::ModuleOp"> {
  let summary = "Run chains of convolutions on a few images at a time";
  let description = [{
    Wraps each chain of convolutions, with the pooling, batch norm, reorders and
    linalg ops that treat each image by itself, in a loop over tiles of the batch.
    What one op writes is then still in cache when the next reads it. The size of
    a tile comes from the runtime's `ampChooseBatchTile`, which knows the threads.

    Every tile reads all of a chain's weights, so a chain that has too many ends
    at the next point where a single tensor is live.
  }];
  let options = [
    Option<"minBytes", "min-bytes", "int64_t", "1 << 20",
           "Leave a chain whose tensors are all static and no larger than this">,
    Option<"maxWeightBytes", "max-weight-bytes", "int64_t", "2 << 20",
           "End a chain once its weights are larger than this">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let statistics = [Statistic<"numLoops", "loops", "Chains that were tiled">];
}

def BufferizePass : Pass<"amp-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turn tensors into buffers, without writing to any argument";
  let description = [{
    Runs One-Shot Bufferize with dense, read-only arguments. Beforehand, each use
    of a `tensor.empty`, a fill or a large splat gets one of its own, so that a
    buffer lives no longer than its value. Afterwards, no two results of a
    function share a buffer. An op that cannot be bufferized is an error.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def PlanBuffersPass : Pass<"amp-plan-buffers", "::mlir::func::FuncOp"> {
  let summary = "Let buffers whose lives do not overlap share memory";
  let description = [{
    Replaces a function's temporary buffers of static size by views of one
    allocation. Each takes the lowest offset that is free while it lives, so the
    memory in use tends to be in cache. Beyond 64 MiB, the largest are placed
    first if that saves memory. Results, buffers of dynamic size and those inside
    regions keep their own allocations. Run it before deallocation.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
  let statistics = [
    Statistic<"numRequestedBytes", "requested-bytes", "Bytes of planned buffers">,
    Statistic<"numArenaBytes", "arena-bytes", "Bytes that they now take">
  ];
}

#endif // AMP_TRANSFORMS_BUFFERPASSES_TD
