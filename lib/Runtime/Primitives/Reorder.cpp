//===- Reorder.cpp - Copies that transpose and convert --------------------===//

#include "Invocation.h"

using namespace mlir::amp::runtime;

static void describeCopy(Problem &problem) {
  problem.requireSameSizes();
  problem.createOwnKernel = [](const std::vector<Layout> &layouts) {
    return createCopy(layouts[0], layouts[1]);
  };
}

AmpStatus ampReorder(const char *location, const AmpTensor *source,
                     const AmpTensor *destination) {
  return invoke(location, "reorder", [&](Invocation &op) {
    op.addSource(source);
    op.addDestination(destination);
    op.finish(describeCopy);
  });
}
