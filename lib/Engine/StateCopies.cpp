//===- StateCopies.cpp - Calls that leave their state alone ---------------===//

#include "Engine/StateCopies.h"
#include "Engine/Elements.h"

#include <cstring>

using namespace mlir;
using namespace mlir::amp;

llvm::Expected<SmallVector<Array>>
mlir::amp::cloneState(const Model &model, ArrayRef<Array> inputs) {
  SmallVector<Array> clones(inputs);
  for (auto [index, clone] : llvm::enumerate(clones))
    if (model.getArgumentUse(index).isState())
      if (llvm::Error error = allocateArray(clone.type).moveInto(clone))
        return error;
  restoreState(model, inputs, clones);
  return clones;
}

void mlir::amp::restoreState(const Model &model, ArrayRef<Array> from,
                             ArrayRef<Array> to) {
  for (auto [index, source, target] : llvm::enumerate(from, to))
    if (model.getArgumentUse(index).isState())
      std::memcpy(target.data, source.data, source.type.getByteSize());
}

llvm::Expected<SmallVector<Array>>
mlir::amp::runOnStateCopy(Model &model, ArrayRef<Array> inputs) {
  // The model says what is wrong with the number of arguments.
  if (inputs.size() != model.getArgumentTypes().size())
    return model.run(inputs);
  auto clones = cloneState(model, inputs);
  if (!clones)
    return clones.takeError();
  return model.run(*clones);
}

llvm::Expected<SmallVector<Array>>
mlir::amp::settleLossScale(Model &model, SmallVector<Array> arguments) {
  int64_t status = model.getStatusResult();
  StepOptions once;
  once.redo = false;
  while (status >= 0) {
    auto next = cloneState(model, arguments);
    if (!next)
      return next.takeError();
    auto results = model.run(*next, nullptr, once);
    if (!results)
      return results.takeError();
    if (loadNumber((*results)[status], 0) != AMP_STEP_REDO)
      break;
    arguments = std::move(*next);
  }
  return arguments;
}
