//===- Packing.cpp - Weights into panels ----------------------------------===//

#include "Panels/Panels.h"
#include "Parallel.h"
#include "Simd/Simd.h"

#define AMP_SIMD_BODY "Panels/PackPanel.h"
#include "Simd/ForEachTarget.h"

namespace mlir::amp::runtime {

void packPanels(const Matrix &from, const Panels &to) {
  static const auto pack = AMP_SELECT_TARGET(packPanel);
  parallelFor(to.getCount(), to.depth * to.columns,
              [&](int64_t begin, int64_t end) {
                for (int64_t panel = begin; panel < end; ++panel)
                  pack(from, to, panel);
              });
}

} // namespace mlir::amp::runtime
