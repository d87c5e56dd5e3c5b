//===- Constants.cpp - Reading and writing float constants ----------------===//

#include "Support/Constants.h"
#include "Support/NarrowFloats.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::amp;

/// Wide enough for any vector load, so that compiled code can use a blob as is.
constexpr size_t kBlobAlignment = 64;

template <typename T>
static T loadElement(ArrayRef<char> bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

template <typename Encoder>
static void storeElements(MutableArrayRef<char> bytes,
                          function_ref<double(int64_t)> element,
                          Encoder encoder) {
  constexpr size_t width = sizeof(encoder(0.0));
  for (size_t index = 0; index < bytes.size() / width; ++index) {
    auto value = encoder(element(static_cast<int64_t>(index)));
    std::memcpy(bytes.data() + index * width, &value, width);
  }
}

std::optional<ArrayRef<char>> mlir::amp::getConstantBytes(Attribute attribute) {
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    return dense.getRawData();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    if (AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      return blob->getData();
  return std::nullopt;
}

std::optional<FloatConstant::Format>
FloatConstant::getFormat(Type elementType) {
  if (elementType.isF64())
    return Format::F64;
  if (elementType.isF32())
    return Format::F32;
  if (elementType.isBF16())
    return Format::BF16;
  if (elementType.isF16())
    return Format::F16;
  return std::nullopt;
}

std::optional<FloatConstant> FloatConstant::get(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  if (!elements || !elements.getShapedType().hasStaticShape())
    return std::nullopt;
  std::optional<Format> format = getFormat(elements.getElementType());
  std::optional<ArrayRef<char>> bytes = getConstantBytes(attribute);
  if (!format || !bytes)
    return std::nullopt;

  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  FloatConstant constant(elements.getShapedType(), *format, *bytes,
                         !resource && elements.isSplat(),
                         resource ? resource.getRawHandle().getKey() : "");
  int64_t width = constant.type.getElementTypeBitWidth() / 8;
  if (static_cast<int64_t>(bytes->size()) / width != constant.getNumStored())
    return std::nullopt;
  return constant;
}

std::optional<FloatConstant> FloatConstant::get(Value value) {
  Attribute attribute;
  matchPattern(value, m_Constant(&attribute));
  return get(attribute);
}

int64_t FloatConstant::getNumStored() const {
  return splat ? 1 : type.getNumElements();
}

double FloatConstant::operator[](int64_t index) const {
  if (splat)
    index = 0;
  switch (format) {
  case Format::F64:
    return loadElement<double>(bytes, index);
  case Format::F32:
    return loadElement<float>(bytes, index);
  case Format::BF16:
    return BFloat16::decode(loadElement<uint16_t>(bytes, index));
  case Format::F16:
    return Float16::decode(loadElement<uint16_t>(bytes, index));
  }
  llvm_unreachable("unknown format");
}

void FloatConstant::encode(Format format, MutableArrayRef<char> bytes,
                           function_ref<double(int64_t)> element) {
  switch (format) {
  case Format::F64:
    return storeElements(bytes, element, [](double value) { return value; });
  case Format::F32:
    return storeElements(
        bytes, element, [](double value) { return static_cast<float>(value); });
  case Format::BF16:
    return storeElements(bytes, element,
                         [](double value) { return BFloat16::encode(value); });
  case Format::F16:
    return storeElements(bytes, element,
                         [](double value) { return Float16::encode(value); });
  }
}

TypedAttr FloatConstant::derive(ShapedType newType,
                                function_ref<double(int64_t)> element) const {
  std::optional<Format> newFormat = getFormat(newType.getElementType());
  assert(newFormat && "expected f64, f32, bf16 or f16 elements");
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      newType.getNumElements() * newType.getElementTypeBitWidth() / 8,
      kBlobAlignment);
  encode(newFormat.value_or(Format::F32), blob.getMutableData(), element);
  if (resourceName.empty())
    return DenseElementsAttr::getFromRawBuffer(newType, blob.getData());
  return DenseResourceElementsAttr::get(newType, resourceName, std::move(blob));
}

TypedAttr FloatConstant::convert(FloatType elementType) const {
  auto element = [&](int64_t index) { return (*this)[index]; };
  ShapedType newType = getType().clone(elementType);
  if (!splat)
    return derive(newType, element);
  TypedAttr single = derive(newType.clone({1}), element);
  return cast<DenseElementsAttr>(single).resizeSplat(newType);
}
