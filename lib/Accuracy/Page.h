//===- Page.h - A comparison as one HTML file -------------------*- C++ -*-===//

#ifndef AMP_ACCURACY_PAGE_H
#define AMP_ACCURACY_PAGE_H

#include "Accuracy/Comparison.h"

namespace mlir::amp {

/// `model` must have been compiled with `makeReport`.
llvm::Expected<std::string> renderPage(StringRef title, const Model &model,
                                       const Comparison &comparison);

} // namespace mlir::amp

#endif // AMP_ACCURACY_PAGE_H
