//===- Spelling.h - What the user may have meant ----------------*- C++ -*-===//

#ifndef AMP_SUPPORT_SPELLING_H
#define AMP_SUPPORT_SPELLING_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::amp {

/// "; did you mean 'x'?" with the candidate that is nearest to `word`, or
/// nothing if there are none. Of equally near ones it is the first.
std::string suggestSpelling(StringRef word, ArrayRef<StringRef> candidates);

} // namespace mlir::amp

#endif // AMP_SUPPORT_SPELLING_H
