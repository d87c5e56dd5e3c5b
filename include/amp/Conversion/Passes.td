//===- Passes.td - Passes that lower to LLVM ---------------*- tablegen -*-===//

#ifndef AMP_CONVERSION_PASSES_TD
#define AMP_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckLimitsPass : Pass<"amp-check-limits", "::mlir::ModuleOp"> {
  let summary = "Refuse a module that is too large to compile";
  let description = [{
    Checks the rank and size of each tensor and buffer, the depth of calls, and
    the number of ops that inlining would add, against the [limits](../limits.md).
  }];
}

def ConvertTosaPass : Pass<"amp-convert-tosa", "::mlir::func::FuncOp"> {
  let summary = "Convert TOSA to linalg on tensors";
  let description = [{
    Runs upstream's conversions from TOSA to `linalg`, `tensor`, `arith` and
    `scf`. The ops that replace a pinned op are pinned, and contractions
    accumulate in their `acc_type`. A function without TOSA is left as it is.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::index::IndexDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def LiftBranchesPass : Pass<"amp-lift-branches", "::mlir::func::FuncOp"> {
  let summary = "Turn branches into structured control flow";
  let description = [{
    Upstream's lifting from `cf` to `scf`, with empty tensors in place of poison,
    so that the result can be bufferized. Buffers cannot be freed in a loop that
    is made of branches.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::ub::UBDialect"
  ];
}

def InsertRuntimeChecksPass
    : Pass<"amp-insert-runtime-checks", "::mlir::func::FuncOp"> {
  let summary = "Check at run time what the types do not prove";
  let description = [{
    On buffers, puts a `cf.assert` before each op that bad input could make
    touch foreign memory or trap: linalg ops and copies with dynamic sizes, indexing
    maps that may leave their operand, loads and stores, slices, reshapes, casts,
    allocations and integer divisions. Affine ops must have been lowered.
    The runtime checks the operands of `dnn` ops itself, except that it cannot
    tell a dynamic size of 1, which must not be broadcast, from a static one.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def OutlineSwitchesPass : Pass<"amp-outline-switches", "::mlir::ModuleOp"> {
  let summary = "Move the two versions of each switched op into a function";
  let description = [{
    Runs after bufferization on what `--amp-insert-switches` made. Equal ops
    share a function, which takes the op's number, and so has no location of its
    own. This keeps the time that LLVM takes near that of a model without
    switches.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def FenceCommitPass : Pass<"amp-fence-commit", "::mlir::ModuleOp"> {
  let summary = "Let nothing stop a call once it writes state";
  let description = [{
    Runs after deallocation. Moves the allocations that follow a function's first
    write to state before it, so that a lack of memory leaves the state as it was.
    Then calls `ampBeginCommit`, after which the host cannot cancel the call.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def LinalgToTasksPass : Pass<"amp-linalg-to-tasks", "::mlir::ModuleOp"> {
  let summary = "Turn linalg ops into loop nests that threads can share";
  let description = [{
    Each linalg op on buffers, and each `memref.copy`, becomes a call to a
    function that runs a range of independent tasks. Loops that are contiguous
    for all operands merge, and the most contiguous one goes innermost, for LLVM
    to vectorise. Float sums and products may be reassociated; other reductions
    keep their order. Equal loop nests share a function.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
  let statistics = [
    Statistic<"numCalls", "calls", "Ops that became loops">,
    Statistic<"numFunctions", "functions", "Distinct loop nests">
  ];
}

def InsertPollsPass : Pass<"amp-insert-polls", "::mlir::ModuleOp"> {
  let summary = "Let the host cancel loops, and stop runaway recursion";
  let description = [{
    A function's loops count their iterations together, and call `ampPoll` after
    every 4096. A task's own loop nest is left alone, since the runtime polls
    between its ranges. A function that another calls starts with
    `ampEnterFunction`, which also checks the stack.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def ExpandMathPass : Pass<"amp-expand-math", "::mlir::ModuleOp"> {
  let summary = "Replace math functions by arithmetic that vectorises";
  let description = [{
    Uses upstream's polynomials for f32 exponentials, logarithms, `tanh` and
    error functions. The polynomials for `sin` and `cos` are poor on large
    arguments, so these, like all that LLVM lacks, are left to the C library.
    Rounding to bf16 becomes integer arithmetic.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::math::MathDialect"
  ];
}

def ExpandViewsPass : Pass<"amp-expand-views", "::mlir::func::FuncOp"> {
  let summary = "Give dynamic reshapes explicit sizes and strides";
  let description = [{
    Rewrites each `memref.expand_shape` of dynamic size as a reinterpreting cast.
    Upstream's `--expand-strided-metadata` ignores `output_shape`, so it cannot
    split a dimension into two of dynamic size, such as a batch and a sequence.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ConvertToLlvmPass : Pass<"amp-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower buffers, tasks and dnn ops to LLVM and runtime calls";
  let description = [{
    `dnn` ops, tasks, allocations and failed assertions become calls to the
    runtime, and a function returns at the first call that fails. Each public
    function and each prepare function `@f` gets an `AmpEntryPoint` named
    `amp_entry_f`. All other symbols become internal.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // AMP_CONVERSION_PASSES_TD
