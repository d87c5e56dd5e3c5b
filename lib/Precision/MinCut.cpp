//===- MinCut.cpp - Minimum cuts of a directed graph ----------------------===//

#include "Precision/MinCut.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

using namespace mlir::amp;

unsigned FlowNetwork::addVertex() {
  firstArcs.push_back(kNone);
  return firstArcs.size() - 1;
}

void FlowNetwork::addEdge(unsigned from, unsigned to, int64_t capacity) {
  if (from == to || capacity == 0)
    return;
  arcs.push_back({to, std::exchange(firstArcs[from], arcs.size()), capacity});
  arcs.push_back({from, std::exchange(firstArcs[to], arcs.size()), 0});
}

std::vector<unsigned> FlowNetwork::measure(unsigned start, bool backward,
                                           unsigned avoided) const {
  std::vector<unsigned> distances(firstArcs.size(), kNone);
  std::vector<unsigned> queue = {start};
  distances[start] = 0;
  for (size_t next = 0; next != queue.size(); ++next) {
    unsigned vertex = queue[next];
    if (vertex == avoided)
      continue;
    for (unsigned arc = firstArcs[vertex]; arc != kNone; arc = arcs[arc].next) {
      unsigned other = arcs[arc].head;
      if (distances[other] == kNone && arcs[arc ^ backward].residual > 0) {
        distances[other] = distances[vertex] + 1;
        queue.push_back(other);
      }
    }
  }
  return distances;
}

void FlowNetwork::drain(unsigned sourceArc, std::vector<unsigned> &distances,
                        std::vector<unsigned> &currentArcs) {
  auto isFull = [&](unsigned arc) { return arcs[arc].residual == 0; };
  llvm::SmallVector<unsigned> path;
  if (!isFull(sourceArc) && distances[arcs[sourceArc].head] != kNone)
    path.push_back(sourceArc);

  while (!path.empty()) {
    unsigned vertex = arcs[path.back()].head;
    if (distances[vertex] == 0) {
      int64_t amount = kInfinite;
      for (unsigned arc : path)
        amount = std::min(amount, arcs[arc].residual);
      for (unsigned arc : path) {
        arcs[arc].residual -= amount;
        arcs[arc ^ 1].residual += amount;
      }
      path.erase(llvm::find_if(path, isFull), path.end());
      continue;
    }

    unsigned &arc = currentArcs[vertex];
    while (arc != kNone &&
           (isFull(arc) || distances[arcs[arc].head] != distances[vertex] - 1))
      arc = arcs[arc].next;
    if (arc != kNone) {
      path.push_back(arc);
    } else {
      distances[vertex] = kNone;
      path.pop_back();
    }
  }
}

// The source has an arc to nearly every vertex. Serving them all in each phase,
// not just the nearest to the sink, keeps the phases few on long chains.
llvm::BitVector FlowNetwork::cut(unsigned source, unsigned sink) {
  for (;;) {
    std::vector<unsigned> distances = measure(sink, /*backward=*/true, source);
    if (std::exchange(distances[source], kNone) == kNone)
      break;
    std::vector<unsigned> currentArcs = firstArcs;
    for (unsigned arc = firstArcs[source]; arc != kNone; arc = arcs[arc].next)
      drain(arc, distances, currentArcs);
  }

  std::vector<unsigned> distances = measure(source, /*backward=*/false, sink);
  llvm::BitVector side(distances.size());
  for (auto [vertex, distance] : llvm::enumerate(distances))
    side[vertex] = distance != kNone;
  return side;
}
