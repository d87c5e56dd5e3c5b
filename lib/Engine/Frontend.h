//===- Frontend.h - From a file's bytes to a function -----------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_FRONTEND_H
#define AMP_LIB_ENGINE_FRONTEND_H

#include "Engine/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::amp {

/// `diagnostic` and its notes, a line each. The source line is left out, since
/// it may hold a model's weights. `file` stands in for a missing position.
std::string formatDiagnostic(const Diagnostic &diagnostic, StringRef file);

/// Parses text or bytecode. Returns null after reporting an error.
OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context);

/// Finds the function to run, and removes all that it does not need. Fails if
/// what is left has a part missing, such as a body or a constant's data.
FailureOr<func::FuncOp> isolateEntry(ModuleOp module, StringRef name);

/// `isolateEntry` keeps the functions with which `entry` shares saved values,
/// so that each compilation gives those the same types. This removes them.
LogicalResult dropSavedPartners(ModuleOp module, func::FuncOp entry);

/// The array that a host uses for a value of `type`, if there is one.
std::optional<ArrayType> getArrayType(Type type);

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_FRONTEND_H
