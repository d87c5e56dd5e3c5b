//===- CacheKey.h - What compiled code depends on ---------------*- C++ -*-===//

#ifndef AMP_ENGINE_CACHEKEY_H
#define AMP_ENGINE_CACHEKEY_H

#include "Engine/Compiler.h"

namespace mlir::amp {

/// A digest, in hexadecimal, of the source, the options, the policy's contents,
/// the compiler's build and the CPU. There is none if one of them is unknown,
/// such as a policy that comes through a pipe.
std::optional<std::string> computeCacheKey(llvm::MemoryBufferRef source,
                                           const CodeOptions &options);

} // namespace mlir::amp

#endif // AMP_ENGINE_CACHEKEY_H
