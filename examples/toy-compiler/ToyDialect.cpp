//===- ToyDialect.cpp - The toy dialect -----------------------------------===//

#include "ToyDialect.h"

#include "mlir/IR/TypeUtilities.h"

#include "ToyDialect.cpp.inc"

#define GET_OP_CLASSES
#include "ToyOps.cpp.inc"

void toy::ToyDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "ToyOps.cpp.inc"
      >();
}
