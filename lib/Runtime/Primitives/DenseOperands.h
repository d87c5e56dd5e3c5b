//===- DenseOperands.h - Operands of our gradient kernels -------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PRIMITIVES_DENSEOPERANDS_H
#define AMP_LIB_RUNTIME_PRIMITIVES_DENSEOPERANDS_H

#include "Error.h"
#include "Problem.h"
#include "Simd/Matrix.h"

namespace mlir::amp::runtime {

/// Checks that an operand, if it is present, has the sizes of `dense`, and has
/// the kernel get it with those strides. Vectors and statistics come as f32.
inline void offerLike(Problem &problem, int argument, const char *name,
                      Layout dense) {
  Operand *operand = problem.find(argument);
  if (!operand)
    return;
  require(operand->view.hasSameSizes(dense), "the ", name, " has shape ",
          operand->view, ", but should have shape ", dense);
  // An offer of rank 0 counts as none.
  if (dense.rank == 0) {
    operand->view.insert(0);
    dense.insert(0);
  }
  bool isF32 = operand->role == Role::Parameter || operand->role == Role::Sum;
  operand->offer(dense.withType(isF32 ? AMP_F32 : operand->view.type));
}

inline Layout getVectorLayout(int64_t size) {
  return Layout::splat(AMP_F32, 1, &size).rowMajor();
}

/// Finds a call's operands by their DNNL_ARG_*. An absent one has no data.
class DenseOperands {
public:
  explicit DenseOperands(const Problem &problem) {
    for (const Operand &operand : problem.operands)
      entries.emplace_back(operand.argument, operand.preferred.type);
  }

  Matrix getRows(void *const *data, int argument, int64_t width) const {
    for (size_t i = 0; i < entries.size(); ++i) {
      auto [each, type] = entries[i];
      int64_t bytes = getElementBytes(type);
      if (each == argument)
        return {static_cast<char *>(data[i]), width * bytes, bytes, type};
    }
    return {};
  }

  float *getFloats(void *const *data, int argument) const {
    return reinterpret_cast<float *>(getRows(data, argument, 0).data);
  }

private:
  std::vector<std::pair<int, AmpFloatType>> entries;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PRIMITIVES_DENSEOPERANDS_H
