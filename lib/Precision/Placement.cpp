//===- Placement.cpp - The cheapest set of narrow groups ------------------===//
//
// Narrow groups are the source side of a cut. An edge from one group to another
// is then paid exactly if the first is narrow and the second wide.
//
//===----------------------------------------------------------------------===//

#include "Precision/Placement.h"
#include "Precision/MinCut.h"

using namespace mlir::amp;

llvm::BitVector mlir::amp::solvePlacement(const PlacementProblem &problem) {
  unsigned numGroups = problem.wide.size();
  FlowNetwork network(numGroups);
  unsigned source = network.addVertex();
  unsigned sink = network.addVertex();
  auto vertexOf = [&](unsigned group) {
    return problem.wide[group] ? sink : group;
  };

  int64_t totalCost = 0;
  for (const PlacementProblem::Tensor &tensor : problem.tensors) {
    totalCost +=
        tensor.extraStorage + tensor.narrowingCost + tensor.wideningCost;
    unsigned producer = vertexOf(tensor.producer);
    network.addEdge(source, producer, tensor.extraStorage);

    // Going through one more vertex makes the readers share the cost of a cast.
    if (tensor.narrowingCost != 0) {
      unsigned anyNarrow = network.addVertex();
      network.addEdge(anyNarrow, producer, tensor.narrowingCost);
      for (unsigned reader : tensor.readers)
        network.addEdge(vertexOf(reader), anyNarrow, FlowNetwork::kInfinite);
    }
    if (tensor.wideningCost != 0) {
      unsigned allNarrow = network.addVertex();
      network.addEdge(producer, allNarrow, tensor.wideningCost);
      for (unsigned reader : tensor.readers)
        network.addEdge(allNarrow, vertexOf(reader), FlowNetwork::kInfinite);
    }
  }
  for (auto [from, to] : problem.implications)
    network.addEdge(vertexOf(from), vertexOf(to), FlowNetwork::kInfinite);
  for (unsigned group : problem.preferred)
    network.addEdge(source, vertexOf(group), totalCost + 1);

  llvm::BitVector narrow = network.cut(source, sink);
  narrow.resize(numGroups);
  return narrow;
}
