//===- FormatOps.cpp - The op that emulates block formats -----------------===//

#include "amp/Dialect/Amp/FormatOps.h"
#include "Formats/BlockFormat.h"
#include "Support/Spelling.h"
#include "amp/Runtime/Ops.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::amp;

static ParseResult parseQuantizedType(OpAsmParser &parser, Type source,
                                      Type &result) {
  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(result);
  if (isa<TensorType>(source))
    result = source;
  return success();
}

static void printQuantizedType(OpAsmPrinter &printer, Operation *, Type source,
                               Type result) {
  if (result && result != source)
    printer << " -> " << result;
}

#define GET_OP_CLASSES
#include "amp/Dialect/Amp/FormatOps.cpp.inc"

/// Adds the nearest spelling to "unknown … 'word'; expected a, b or c".
static std::string addNearestChoice(StringRef complaint) {
  auto [unknown, expected] = complaint.rsplit("; expected ");
  if (!unknown.starts_with("unknown") || expected.empty())
    return complaint.str();
  SmallVector<StringRef> choices;
  llvm::SplitString(expected, choices, ", ");
  llvm::erase(choices, "or");
  StringRef word = unknown.split('\'').second.drop_back();
  return unknown.str() + suggestSpelling(word, choices) + " The choices are " +
         llvm::join(choices, ", ");
}

std::optional<std::string>
mlir::amp::resolveFormatAttributes(DictionaryAttr attributes,
                                   AmpBlockFormat &format) {
  auto getText = [&](StringRef name) {
    auto text = attributes.getAs<StringAttr>(name);
    return text ? std::optional(text.str()) : std::nullopt;
  };
  auto getInteger = [&](StringRef name) {
    auto integer = attributes.getAs<IntegerAttr>(name);
    return integer ? std::optional(integer.getValue().getSExtValue())
                   : std::nullopt;
  };
  formats::FormatRequest request;
  request.name = getText("format").value_or("");
  request.blockSize = getInteger("block_size");
  request.rounding = getText("rounding");
  request.scaleRule = getText("scale_rule");
  request.exponentBits = getInteger("exponent_bits");
  request.mantissaBits = getInteger("mantissa_bits");
  request.bias = getInteger("bias");
  if (auto maximum = attributes.getAs<FloatAttr>("maximum"))
    request.maximum = maximum.getValueAsDouble();
  if (std::optional<std::string> complaint = resolveFormat(request, format))
    return addNearestChoice(*complaint);
  return std::nullopt;
}

int64_t FakeQuantOp::getBlockedAxis() {
  int64_t axis = getAxisAttr() ? getAxisAttr().getInt() : -1;
  return axis < 0 ? axis + getSource().getType().getRank() : axis;
}

int64_t FakeQuantOp::getNumGroups() {
  return getGroupsAttr() ? getGroupsAttr().getInt() : 1;
}

AmpBlockFormat FakeQuantOp::getBlockFormat() {
  AmpBlockFormat blockFormat = {};
  resolveFormatAttributes((*this)->getAttrDictionary(), blockFormat);
  return blockFormat;
}

void FakeQuantOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &destination : getDestinationMutable()) {
    effects.emplace_back(MemoryEffects::Read::get(), &getSourceMutable());
    effects.emplace_back(MemoryEffects::Write::get(), &destination);
  }
}

LogicalResult FakeQuantOp::verify() {
  ShapedType type = getSource().getType();
  bool isBuffer = isa<MemRefType>(type);
  if (isBuffer != bool(getDestination()) || isBuffer == bool(getResult()))
    return emitOpError("expects a tensor and a result, or two memrefs");
  Value written = isBuffer ? Value(getDestination()) : Value(getResult());
  if (cast<ShapedType>(written.getType()).getShape() != type.getShape())
    return emitOpError("cannot change the shape of its source");
  if (type.getRank() == 0 || type.getRank() > AMP_MAX_RANK)
    return emitOpError("expects a rank from 1 to ") << int(AMP_MAX_RANK);

  int64_t axis = getBlockedAxis();
  if (axis < 0 || axis >= type.getRank())
    return emitOpError("has a source of rank ")
           << type.getRank() << ", which has no axis "
           << getAxisAttr().getInt();
  if (!type.isDynamicDim(axis) && type.getDimSize(axis) % getNumGroups() != 0)
    return emitOpError("cannot split an axis of size ")
           << type.getDimSize(axis) << " into " << getNumGroups() << " groups";

  // A misspelt option would otherwise change the numbers in silence.
  for (NamedAttribute attribute : (*this)->getDiscardableAttrs())
    if (StringRef name = attribute.getName(); !name.contains('.'))
      return emitOpError("has no option '")
             << name << "'" << suggestSpelling(name, getAttributeNames());
  AmpBlockFormat blockFormat;
  if (std::optional<std::string> complaint =
          resolveFormatAttributes((*this)->getAttrDictionary(), blockFormat))
    return emitOpError("has an invalid format: ") << *complaint;
  return success();
}
