//===- Packing.cpp - A product's factors, as its tiles read them ----------===//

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

void packRows(const Matrix &from, int64_t rows, int64_t terms,
              const Matrix &to) {
  static const auto pack = AMP_SELECT_TARGET(packSourceRows);
  pack(from, rows, terms, to);
}

void gatherPanel(const char *const *rows, const std::vector<PanelRun> &runs,
                 const Panels &to) {
  static const std::array gather = {AMP_SELECT_TARGET(gatherRuns<false>),
                                    AMP_SELECT_TARGET(gatherRuns<true>)};
  gather[to.type == AMP_BF16](rows, runs, to);
}

} // namespace mlir::amp::runtime
