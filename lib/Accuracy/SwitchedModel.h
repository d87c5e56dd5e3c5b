//===- SwitchedModel.h - Each op in both precisions -------------*- C++ -*-===//
//
// A model is compiled once, with an f32 and a narrow version of each op that
// would be narrowed. Each call says which version of each is to run.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_ACCURACY_SWITCHEDMODEL_H
#define AMP_ACCURACY_SWITCHEDMODEL_H

#include "Engine/Model.h"

#include "llvm/ADT/BitVector.h"

#include <limits>

namespace mlir::amp {

/// An op that computes a float tensor, after fusion.
struct ProbedOp {
  /// With its post-ops: "dnn.matmul+sum".
  std::string op;
  /// These mean what they do in a report.
  std::string function, location, opClass, reason;
  std::vector<std::string> places, operands, results;
  /// Whether it has a narrow version.
  bool isSwitched = false;
  /// Those of a contraction, or else 0. Dynamic sizes count as nominal.
  double flops = 0;
  /// What each version reads and writes.
  double wideBytes = 0, narrowBytes = 0;
};

/// What an op did, summed over the calls that were observed.
struct OpStatistics {
  /// Of its f32 results. The range leaves out what is not finite.
  int64_t elements = 0, nonFinite = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double squares = 0;
  /// The elements that are finite in f32 and not in the narrow version.
  int64_t operandOverflows = 0, resultOverflows = 0;
  /// Those that are zero in the narrow version alone. A result counts only if
  /// it is too small for the narrow type.
  int64_t operandUnderflows = 0, resultUnderflows = 0;
  /// The squared distance between the versions' results, given equal operands.
  /// It leaves out what is not finite in either.
  double errorSquares = 0;
  /// The greatest finite magnitude in the operands that are cast.
  double operandMagnitude = 0;
};

struct OpSeconds {
  double wide = 0, narrow = 0;
};

class SwitchedModel {
public:
  /// `source` must outlive the model.
  static llvm::Expected<std::unique_ptr<SwitchedModel>>
  compile(llvm::MemoryBufferRef source, CompileOptions options);

  ~SwitchedModel();

  /// In the order of the IR. Bit vectors and arrays below have an entry each.
  ArrayRef<ProbedOp> getOps() const;

  /// "bf16", "f16" or "f32": what the options' type came to.
  StringRef getTypeName() const;

  /// Calls the function, with the narrow versions of the ops in `narrow`. With
  /// none, it gives the f32 results. No argument is written, not even state.
  llvm::Expected<SmallVector<Array>> run(ArrayRef<Array> arguments,
                                         const llvm::BitVector &narrow);

  /// Runs both versions of each op on its f32 operands, adds what they did to
  /// `statistics`, and goes on with the f32 result.
  llvm::Expected<SmallVector<Array>>
  observe(ArrayRef<Array> arguments, MutableArrayRef<OpStatistics> statistics);

  /// The time that each version takes in one call on this CPU, without casts.
  llvm::Expected<std::vector<OpSeconds>> time(ArrayRef<Array> arguments);

private:
  struct Impl;

  explicit SwitchedModel(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_SWITCHEDMODEL_H
