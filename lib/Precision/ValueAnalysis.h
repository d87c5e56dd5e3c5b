//===- ValueAnalysis.h - What constants reveal about values -----*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_VALUEANALYSIS_H
#define AMP_LIB_PRECISION_VALUEANALYSIS_H

#include "Precision/FlowGraph.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::amp {

/// Finds the nodes whose values are known not to fit a narrow type.
class ValueAnalysis {
public:
  ValueAnalysis(const FlowGraph &flow, FloatType narrowType);

  /// The nodes that hold a constant that would become infinite or zero, or are
  /// computed from one and not yet bounded again.
  llvm::BitVector findOutOfRange() const;

  /// The nodes from a guard to its reciprocal or log, where the guard fits as a
  /// whole, but has an element that is too small to divide by.
  llvm::BitVector findWeakGuards() const;

  /// The nodes that hold integers, some perhaps too large to be exact.
  llvm::BitVector findLargeIntegers() const;

  /// Whether `node` is a constant list of integers, as positions are.
  bool isIntegerTable(NodeId node) const;

private:
  /// What was found in a constant. One without data has no findings.
  struct Findings {
    Facts range = 0;
    /// What holds for the constant's reciprocal, besides what `range` implies.
    Facts inverse = 0;
    bool isWhole = false;
    bool hasInexactIntegers = false;
  };

  static Findings inspect(Attribute constant, const llvm::fltSemantics &narrow);

  Findings getFindings(NodeId node) const {
    return findings.lookup(flow[node].constant);
  }

  const FlowGraph &flow;
  DenseMap<Attribute, Findings> findings;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_VALUEANALYSIS_H
