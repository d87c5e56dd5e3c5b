//===- DnnDialect.cpp - The dialect, its attributes and its types ---------===//

#include "Dialect/Dnn/PostOpSyntax.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::dnn;

#include "amp/Dialect/Dnn/DnnDialect.cpp.inc"
#include "amp/Dialect/Dnn/DnnEnums.cpp.inc"
#include "amp/Dialect/Dnn/DnnInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "amp/Dialect/Dnn/DnnAttributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "amp/Dialect/Dnn/DnnTypes.cpp.inc"

namespace {
struct DnnInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void DnnDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "amp/Dialect/Dnn/DnnAttributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "amp/Dialect/Dnn/DnnTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "amp/Dialect/Dnn/DnnOps.cpp.inc"
      >();
  addInterfaces<DnnInlinerInterface>();
}

bool mlir::dnn::isSupportedElementType(Type type) {
  return type.isF32() || type.isBF16() || type.isF16();
}

int64_t mlir::dnn::getChannelDimension(Layout layout, int64_t rank) {
  return layout == Layout::ChannelsFirst ? 1 : rank - 1;
}

SmallVector<int64_t> mlir::dnn::getImageOrder(Layout layout, int64_t rank) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(rank));
  if (layout == Layout::ChannelsLast)
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

//===----------------------------------------------------------------------===//
// PostOpAttr
//===----------------------------------------------------------------------===//

PostOpAttr PostOpAttr::get(MLIRContext *context, PostOpKind kind,
                           ArrayRef<float> values) {
  Builder builder(context);
  SmallVector<FloatAttr> parameters = llvm::map_to_vector(
      values, [&](float value) { return builder.getF32FloatAttr(value); });
  return Base::get(context, kind, ArrayRef(parameters));
}

static float getParameter(PostOpAttr postOp, size_t index) {
  ArrayRef<FloatAttr> parameters = postOp.getParameters();
  return index < parameters.size()
             ? parameters[index].getValue().convertToFloat()
             : 0;
}

float PostOpAttr::getAlpha() const { return getParameter(*this, 0); }

float PostOpAttr::getBeta() const { return getParameter(*this, 1); }

LogicalResult PostOpAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 PostOpKind kind,
                                 ArrayRef<FloatAttr> parameters) {
  if (!llvm::all_of(parameters, [](FloatAttr parameter) {
        return parameter.getType().isF32() && !parameter.getValue().isNaN();
      }))
    return emitError() << "a post-op's parameters must be f32 numbers";
  if (kind == PostOpKind::Clip) {
    if (parameters.size() != 2 ||
        parameters[0].getValue() > parameters[1].getValue())
      return emitError() << "'clip' takes a lower and an upper bound";
    return success();
  }
  if (parameters.size() > (kind == PostOpKind::Relu ? 1 : 0))
    return emitError() << "too many parameters for '"
                       << stringifyPostOpKind(kind) << "'";
  return success();
}

static PostOpAttr parsePostOp(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  FailureOr<PostOpKind> kind = FieldParser<PostOpKind>::parse(parser);
  if (failed(kind))
    return {};
  SmallVector<FloatAttr> parameters;
  auto parseParameter = [&]() -> ParseResult {
    APFloat value(0.0f);
    if (parser.parseFloat(APFloat::IEEEsingle(), value))
      return failure();
    parameters.push_back(
        parser.getBuilder().getF32FloatAttr(value.convertToDouble()));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     parseParameter))
    return {};
  return parser.getChecked<PostOpAttr>(location, parser.getContext(), *kind,
                                       ArrayRef(parameters));
}

static void printPostOp(AsmPrinter &printer, PostOpAttr postOp) {
  printer << stringifyPostOpKind(postOp.getKind());
  if (postOp.getParameters().empty())
    return;
  printer << '(';
  llvm::interleaveComma(
      postOp.getParameters(), printer,
      [&](FloatAttr parameter) { printer.printFloat(parameter.getValue()); });
  printer << ')';
}

Attribute PostOpAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  PostOpAttr postOp = parsePostOp(parser);
  return !postOp || parser.parseGreater() ? PostOpAttr() : postOp;
}

void PostOpAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printPostOp(printer, *this);
  printer << '>';
}

ParseResult mlir::dnn::parsePostOps(AsmParser &parser, ArrayAttr &postOps) {
  SmallVector<Attribute> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        list.push_back(parsePostOp(parser));
        return success(list.back() != nullptr);
      }))
    return failure();
  postOps = parser.getBuilder().getArrayAttr(list);
  return success();
}

void mlir::dnn::printPostOps(AsmPrinter &printer, Operation *,
                             ArrayAttr postOps) {
  printer << '[';
  llvm::interleaveComma(
      postOps.getAsRange<PostOpAttr>(), printer,
      [&](PostOpAttr postOp) { printPostOp(printer, postOp); });
  printer << ']';
}

//===----------------------------------------------------------------------===//
// PackedType
//===----------------------------------------------------------------------===//

Type PackedType::parse(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  return parser.getChecked<PackedType>(location, parser.getContext(),
                                       ArrayRef(shape), elementType);
}

void PackedType::print(AsmPrinter &printer) const {
  printer << '<';
  if (!getShape().empty()) {
    printer.printDimensionList(getShape());
    printer << 'x';
  }
  printer << getElementType() << '>';
}
