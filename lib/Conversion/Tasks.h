//===- Tasks.h - How tasks appear in the IR ---------------------*- C++ -*-===//
//
// A task function takes the first task to run, the end of the range, and the
// number of loop iterations in all tasks, followed by its own arguments. A call
// that carries `kTaskAttrName` covers all tasks, and may be split among
// threads.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_CONVERSION_TASKS_H
#define AMP_LIB_CONVERSION_TASKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::amp {

/// On a call: a dictionary with the fields of `AmpLoopInfo`, but the location.
constexpr llvm::StringLiteral kTaskAttrName = "amp_runtime.task";

/// On a task function: it writes through no argument what it reads or writes
/// through another.
constexpr llvm::StringLiteral kDisjointAttrName = "amp_runtime.disjoint";

/// On a loop in a task: it came from the op's body, and may be long.
constexpr llvm::StringLiteral kLongLoopAttrName = "amp_runtime.long";

/// The leading arguments of a task function: begin, end and iterations.
constexpr unsigned kNumTaskRangeArguments = 3;

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_TASKS_H
