//===- NodeMatcher.cpp - Which compiled op an earlier op became -----------===//

#include "Accuracy/Page/NodeMatcher.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

using MatchKey = std::optional<std::string>;

class NodeMatcher {
public:
  NodeMatcher(ArrayRef<OpIdentity> ops, ArrayRef<OpIdentity> nodes)
      : matches(ops.size()), ops(ops), nodes(nodes), taken(nodes.size()) {}

  /// Pairs what is still free and has equal keys, in order.
  void pairBy(function_ref<MatchKey(const OpIdentity &, bool isNode)> getKey);

  /// Gives each free matmul to a node that has all its places.
  void addMergedMatmuls();

  std::vector<std::optional<size_t>> matches;

private:
  ArrayRef<OpIdentity> ops, nodes;
  llvm::BitVector taken;
};

} // namespace

constexpr StringLiteral kMergedOpName = "dnn.matmul";

static std::string getNameAndPlaces(const OpIdentity &op) {
  // A transpose becomes a reorder where it is not absorbed.
  std::string name = op.op == "dnn.reorder" ? "linalg.transpose" : op.op;
  return name + '\n' + llvm::join(op.places, "\n") + '\n';
}

/// The sizes of the first result, in an order that no layout changes.
static std::string getSortedSizes(const OpIdentity &op) {
  if (op.results.empty())
    return "";
  SmallVector<StringRef> sizes;
  StringRef(op.results.front()).split('<').second.split(sizes, 'x');
  sizes.pop_back();
  llvm::sort(sizes);
  return llvm::join(sizes, "x");
}

void NodeMatcher::pairBy(
    function_ref<MatchKey(const OpIdentity &, bool)> getKey) {
  llvm::StringMap<SmallVector<size_t>> waiting;
  for (size_t node : llvm::reverse(llvm::seq(nodes.size())))
    if (MatchKey key = taken[node] ? MatchKey() : getKey(nodes[node], true))
      waiting[*key].push_back(node);
  for (auto [op, match] : llvm::zip_equal(ops, matches)) {
    MatchKey key = match ? MatchKey() : getKey(op, false);
    auto found = key ? waiting.find(*key) : waiting.end();
    if (found == waiting.end() || found->second.empty())
      continue;
    size_t node = found->second.pop_back_val();
    taken.set(node);
    match = node;
  }
}

void NodeMatcher::addMergedMatmuls() {
  llvm::StringMap<SmallVector<size_t>> byPlace;
  for (auto [index, node] : llvm::enumerate(nodes)) {
    if (node.op != kMergedOpName || taken[index])
      continue;
    byPlace[""].push_back(index);
    for (const std::string &place : node.places)
      byPlace[place].push_back(index);
  }
  for (auto [op, match] : llvm::zip_equal(ops, matches)) {
    if (match || op.op != kMergedOpName)
      continue;
    // Ops may differ in their names alone, or in their positions alone.
    ArrayRef<size_t> candidates = byPlace[""];
    for (const std::string &place : op.places)
      if (byPlace[place].size() < candidates.size())
        candidates = byPlace[place];
    for (size_t node : candidates) {
      auto isInNode = [&](const std::string &place) {
        return llvm::is_contained(nodes[node].places, place);
      };
      if (!match && llvm::all_of(op.places, isInNode))
        match = node;
    }
  }
}

std::vector<std::optional<size_t>>
mlir::amp::matchNodes(ArrayRef<OpIdentity> ops, ArrayRef<OpIdentity> nodes) {
  NodeMatcher matcher(ops, nodes);
  matcher.pairBy([](const OpIdentity &op, bool) -> MatchKey {
    if (op.isCast)
      return std::nullopt;
    return getNameAndPlaces(op) + getSortedSizes(op);
  });
  matcher.addMergedMatmuls();
  // Only a cast that was written has an op, and that has the same types.
  matcher.pairBy([](const OpIdentity &op, bool isNode) -> MatchKey {
    if (op.operands.empty() || op.results.empty() || (isNode && !op.isCast))
      return std::nullopt;
    return getNameAndPlaces(op) + op.operands.front() + op.results.front();
  });
  return std::move(matcher.matches);
}
