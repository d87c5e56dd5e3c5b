//===- Array.h - Arguments and results of a model ---------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_ARRAY_H
#define AMP_LIB_ENGINE_ARRAY_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <memory>
#include <optional>
#include <string>

namespace mlir::amp {

/// Signless integers count as signed, `index` as I64, and a Bool takes a byte.
enum class ElementType { F64, F32, BF16, F16, I64, I32, I16, I8, U8, Bool };

/// The type as MLIR spells it: "f32", "ui8", "i1".
StringRef getName(ElementType type);

int64_t getByteWidth(ElementType type);

/// The type of an array. A scalar has an empty shape.
struct ArrayType {
  /// Stands in a signature for a size that each call chooses.
  static constexpr int64_t kDynamic = -1;

  ElementType elementType = ElementType::F32;
  SmallVector<int64_t> shape;

  /// The shape must be static.
  int64_t getNumElements() const;
  int64_t getByteSize() const;

  /// Whether an array of type `actual` may stand where this type is declared.
  bool accepts(const ArrayType &actual) const;

  /// The type in the form "?x3xf32".
  std::string str() const;
};

/// Dense, row-major data. Copies share the data.
struct Array {
  ArrayType type;
  void *data = nullptr;

  /// Keeps `data` alive. It may be null for an argument.
  std::shared_ptr<void> owner;

  /// For a frozen argument: the caller's promise that the contents are the same
  /// as long as `data` and this number are. Without it, each call compares the
  /// contents with those that it prepared.
  std::optional<uint64_t> version;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_ARRAY_H
