//===- Wrap.h - Between the C interface and the engine ----------*- C++ -*-===//

#ifndef AMP_CAPI_WRAP_H
#define AMP_CAPI_WRAP_H

#include "Engine/Model.h"
#include "amp-c/Model.h"

struct AmpCompileOptions {
  mlir::amp::CompileOptions engine;
  std::string reportFile;
};

namespace mlir::amp {

inline Model *unwrap(AmpModel *model) {
  return reinterpret_cast<Model *>(model);
}

inline const Model *unwrap(const AmpModel *model) {
  return reinterpret_cast<const Model *>(model);
}

inline AmpModel *wrap(Model *model) {
  return reinterpret_cast<AmpModel *>(model);
}

inline StringRef unwrap(AmpString string) { return {string.data, string.size}; }

inline AmpString wrap(StringRef string) {
  return {string.data(), string.size()};
}

inline ArrayType unwrap(AmpTensorType type) {
  return {static_cast<ElementType>(type.elementType),
          {type.sizes, type.sizes + type.rank}};
}

inline AmpTensorType wrap(const ArrayType &type) {
  return {static_cast<AmpElementType>(type.elementType), type.shape.size(),
          type.shape.data()};
}

inline void send(AmpStringHandler handler, StringRef string) {
  if (handler.function)
    handler.function(wrap(string), handler.userData);
}

/// A copy that ends in a zero, as the parser needs, and that is aligned for any
/// blob in bytecode. Null if there is no memory.
std::unique_ptr<llvm::MemoryBuffer> copySource(AmpString source, AmpString name,
                                               AmpStringHandler onError);

llvm::Expected<std::unique_ptr<Model>>
compileAndReport(std::unique_ptr<llvm::MemoryBuffer> source,
                 const AmpCompileOptions &options);

} // namespace mlir::amp

#endif // AMP_CAPI_WRAP_H
