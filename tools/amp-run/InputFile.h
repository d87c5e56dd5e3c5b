//===- InputFile.h - The values of one argument -----------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_INPUTFILE_H
#define TOOLS_AMP_RUN_INPUTFILE_H

#include "InputSources.h"

#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::amp {

/// The value of an argument in each sample.
struct InputValues {
  /// The number of samples, unless there is a value for any number of them.
  std::optional<size_t> count;
  std::function<llvm::Expected<Array>(size_t sample)> get;
};

/// The same array in each sample.
InputValues repeatInput(Array array);

/// Opens a .npy file or member. With `allowsSamples`, it may have an extra
/// first axis, or be a folder of files, and then each sample is read only when
/// it is wanted.
llvm::Expected<InputValues> openInput(const InputSource &source,
                                      const ArrayType &declared,
                                      bool allowsSamples);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_INPUTFILE_H
