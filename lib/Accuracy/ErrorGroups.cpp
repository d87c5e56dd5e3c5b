//===- ErrorGroups.cpp - Who causes error, in few calls -------------------===//

#include "Accuracy/ErrorGroups.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::amp;

SmallVector<double> ErrorGroup::divide(ArrayRef<double> estimates) const {
  SmallVector<double> parts;
  double sum = 0;
  for (unsigned member : members)
    sum += parts.emplace_back(estimates[member]);
  for (double &part : parts)
    part = sum > 0 ? part / sum : 1 / static_cast<double>(parts.size());
  return parts;
}

static bool isLessUrgent(const ErrorGroup &left, const ErrorGroup &right) {
  // Of equally bad groups, as non-finite ones are, the earliest goes first.
  return std::tuple(!left.isSettled(), left.squares, right.members.front()) <
         std::tuple(!right.isSettled(), right.squares, left.members.front());
}

llvm::Expected<std::vector<ErrorGroup>> mlir::amp::measureErrorGroups(
    ArrayRef<ArrayRef<unsigned>> sets, size_t parts, size_t maxCalls,
    function_ref<llvm::Expected<double>(ArrayRef<unsigned>)> getSquares) {
  std::vector<ErrorGroup> groups;
  size_t calls = 0;
  auto addGroups = [&](ArrayRef<unsigned> rest, size_t count) -> llvm::Error {
    for (count = std::min(count, rest.size()); count > 0; --count, ++calls) {
      ArrayRef<unsigned> members = rest.take_front(rest.size() / count);
      rest = rest.drop_front(members.size());
      llvm::Expected<double> squares = getSquares(members);
      if (!squares)
        return squares.takeError();
      groups.push_back({members, *squares});
    }
    return llvm::Error::success();
  };

  for (ArrayRef<unsigned> set : sets)
    if (llvm::Error error = addGroups(set, parts))
      return error;
  while (!groups.empty() && calls + 2 <= maxCalls) {
    auto worst = llvm::max_element(groups, isLessUrgent);
    if (worst->isSettled())
      break;
    ArrayRef<unsigned> members = worst->members;
    groups.erase(worst);
    if (llvm::Error error = addGroups(members, 2))
      return error;
  }
  return groups;
}
