//===- TimeModel.cpp - What narrowing an op saves -------------------------===//

#include "Accuracy/Tuning/TimeModel.h"
#include "amp/Runtime/Runtime.h"

#include <map>

using namespace mlir;
using namespace mlir::amp;

/// About one core of a server with AMX. Only the ratios matter.
constexpr double kWideFlopsPerSecond = 1e11;
constexpr double kNarrowFlopsPerSecond = 4e11;
constexpr double kBytesPerSecond = 2e10;

/// The least gain: a part of the op's time in f32, and a time.
constexpr double kLeastGainShare = 0.01;
constexpr double kLeastGainSeconds = 1e-12;

bool mlir::amp::isNativeType(StringRef type) {
  return type != "f32" && ampQuerySupport(AMP_PRIMITIVE_MATMUL,
                                          type == "f16" ? AMP_F16 : AMP_BF16) ==
                              AMP_SUPPORT_NATIVE;
}

OpSeconds mlir::amp::modelSeconds(const ProbedOp &op) {
  double wide =
      std::max(op.flops / kWideFlopsPerSecond, op.wideBytes / kBytesPerSecond);
  if (!op.isSwitched)
    return {wide, wide};
  return {wide, std::max(op.flops / kNarrowFlopsPerSecond,
                         op.narrowBytes / kBytesPerSecond)};
}

std::vector<OpSeconds> mlir::amp::poolSeconds(ArrayRef<ProbedOp> ops,
                                              ArrayRef<OpSeconds> measured) {
  using Types = std::vector<std::string>;
  std::map<std::tuple<std::string, Types, Types, double, bool>,
           SmallVector<size_t>>
      alike;
  for (auto [index, op] : llvm::enumerate(ops))
    alike[{op.op, op.operands, op.results, op.flops, op.isSwitched}].push_back(
        index);

  std::vector<OpSeconds> pooled(ops.size());
  for (const auto &members : llvm::make_second_range(alike)) {
    for (double OpSeconds::*version : {&OpSeconds::wide, &OpSeconds::narrow}) {
      auto times = llvm::map_to_vector(
          members, [&](size_t index) { return measured[index].*version; });
      llvm::sort(times);
      for (size_t index : members)
        pooled[index].*version = times[(times.size() - 1) / 2];
    }
  }
  return pooled;
}

double mlir::amp::getGain(OpSeconds seconds) {
  return std::max({seconds.wide - seconds.narrow,
                   seconds.wide * kLeastGainShare, kLeastGainSeconds});
}
