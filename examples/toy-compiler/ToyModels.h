//===- ToyModels.h - What amp-mlir knows of toy ops -------------*- C++ -*-===//

#ifndef TOY_TOYMODELS_H
#define TOY_TOYMODELS_H

#include "mlir/IR/DialectRegistry.h"

namespace toy {

void registerOpModels(mlir::DialectRegistry &registry);

} // namespace toy

#endif // TOY_TOYMODELS_H
