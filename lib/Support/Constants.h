//===- Constants.h - Reading and writing float constants --------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_CONSTANTS_H
#define AMP_LIB_SUPPORT_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace mlir::amp {

/// A view of a constant of f64, f32, bf16 or f16 elements, whether it is dense,
/// a splat or a resource. The context owns the data.
class FloatConstant {
public:
  /// Nothing if `attribute` is of another kind, or its data is elided or has
  /// the wrong size.
  static std::optional<FloatConstant> get(Attribute attribute);

  /// The same, for the result of any constant-like op.
  static std::optional<FloatConstant> get(Value value);

  ShapedType getType() const { return type; }
  bool isSplat() const { return splat; }

  /// The number of elements that are stored, which is one for a splat.
  int64_t getNumStored() const;

  /// The element at a row-major position.
  double operator[](int64_t index) const;

  /// A constant of `newType` that holds `element(i)` at each row-major
  /// position, rounded once to nearest even. It is a resource if this one is.
  TypedAttr derive(ShapedType newType,
                   function_ref<double(int64_t)> element) const;

  /// This constant, rounded to `elementType`. A splat stays one.
  TypedAttr convert(FloatType elementType) const;

private:
  enum class Format { F64, F32, BF16, F16 };

  FloatConstant(ShapedType type, Format format, ArrayRef<char> bytes,
                bool splat, StringRef resourceName)
      : type(type), format(format), bytes(bytes), splat(splat),
        resourceName(resourceName) {}

  static std::optional<Format> getFormat(Type elementType);
  static void encode(Format format, MutableArrayRef<char> bytes,
                     function_ref<double(int64_t)> element);

  ShapedType type;
  Format format;
  ArrayRef<char> bytes;
  bool splat;
  StringRef resourceName;
};

/// The bytes of a dense or resource constant, or nothing if they are elided.
std::optional<ArrayRef<char>> getConstantBytes(Attribute attribute);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_CONSTANTS_H
