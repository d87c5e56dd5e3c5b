//===- MinCut.h - Minimum cuts of a directed graph --------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_MINCUT_H
#define AMP_LIB_PRECISION_MINCUT_H

#include "llvm/ADT/BitVector.h"

#include <cstdint>
#include <limits>
#include <vector>

namespace mlir::amp {

/// Dinic's algorithm, without recursion.
class FlowNetwork {
public:
  /// The finite capacities must add up to less than this.
  static constexpr int64_t kInfinite = std::numeric_limits<int64_t>::max() / 2;

  explicit FlowNetwork(unsigned numVertices) : firstArcs(numVertices, kNone) {}

  unsigned addVertex();
  void addEdge(unsigned from, unsigned to, int64_t capacity);

  /// The smallest source side of a minimum cut, which must be finite.
  llvm::BitVector cut(unsigned source, unsigned sink);

private:
  static constexpr unsigned kNone = std::numeric_limits<unsigned>::max();

  /// An edge is two arcs, whose numbers differ in the last bit.
  struct Arc {
    unsigned head;
    unsigned next;
    int64_t residual;
  };

  /// Each vertex's distance from or to `start` over arcs with room, not passing
  /// through `avoided`.
  std::vector<unsigned> measure(unsigned start, bool backward,
                                unsigned avoided) const;

  /// Sends flow along one arc of the source, and on by shortest paths to the
  /// sink, until it is full or they are.
  void drain(unsigned sourceArc, std::vector<unsigned> &distances,
             std::vector<unsigned> &currentArcs);

  std::vector<unsigned> firstArcs;
  std::vector<Arc> arcs;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_MINCUT_H
