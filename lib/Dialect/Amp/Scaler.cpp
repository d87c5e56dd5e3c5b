//===- Scaler.cpp - The settings of a loss scaler -------------------------===//

#include "Dialect/Amp/Scaler.h"

#include "llvm/ADT/StringExtras.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::amp;

namespace {
/// Takes settings out of a dictionary, and reports the first that is wrong.
class SettingsReader {
public:
  SettingsReader(DictionaryAttr settings, Operation *op)
      : unread(settings), op(op) {}

  /// The position of the setting among `choices`.
  int32_t readChoice(StringRef key, ArrayRef<StringRef> choices,
                     int32_t fallback) {
    Attribute value = unread.erase(key);
    if (!value)
      return fallback;
    auto text = dyn_cast<StringAttr>(value);
    const auto *found = llvm::find(choices, text ? text.getValue() : "");
    require(found != choices.end(), key, "one of " + llvm::join(choices, ", "));
    return static_cast<int32_t>(found - choices.begin());
  }

  double readNumber(StringRef key, double fallback) {
    Attribute value = unread.erase(key);
    if (auto real = dyn_cast_if_present<FloatAttr>(value))
      return real.getValueAsDouble();
    if (auto integer = dyn_cast_if_present<IntegerAttr>(value))
      return integer.getValue().signedRoundToDouble();
    require(!value, key, "a number");
    return fallback;
  }

  float readScale(StringRef key, double fallback) {
    double scale = readNumber(key, fallback);
    bool fits = scale >= FLT_MIN && scale <= FLT_MAX;
    require(fits, key, "a positive, finite f32");
    return fits ? static_cast<float>(scale) : 1;
  }

  int64_t readCount(StringRef key, int64_t fallback) {
    Attribute value = unread.erase(key);
    if (!value)
      return fallback;
    auto integer = dyn_cast<IntegerAttr>(value);
    int64_t count = integer ? integer.getValue().trySExtValue().value_or(0) : 0;
    require(count > 0, key, "a positive integer");
    return count;
  }

  void require(bool condition, StringRef key, const Twine &expected) {
    if (!condition && !std::exchange(hasFailed, true))
      op->emitError() << "the scaler's '" << key << "' must be " << expected;
  }

  LogicalResult finish() {
    if (!hasFailed && !unread.empty())
      return op->emitError()
             << "the scaler has no setting " << unread.begin()->getName();
    return failure(hasFailed);
  }

private:
  NamedAttrList unread;
  Operation *op;
  bool hasFailed = false;
};
} // namespace

FailureOr<Scaler> Scaler::parse(DictionaryAttr settings, Operation *op) {
  SettingsReader reader(settings, op);
  AmpScalerParams params = {};
  params.kind = reader.readChoice(
      "kind", {"none", "static", "dynamic", "hysteresis"}, AMP_SCALER_DYNAMIC);
  params.redo = reader.readChoice("on_overflow", {"skip", "redo"}, 0);
  bool isNone = params.kind == AMP_SCALER_NONE;
  float initial = reader.readScale("initial", isNone ? 1 : 0x1p16);
  params.floor = reader.readScale("floor", std::min(initial, 1.0F));
  params.ceiling = reader.readScale("ceiling", std::max(initial, 0x1p32F));
  params.growth = reader.readNumber("growth", 2);
  params.backoff = reader.readNumber("backoff", 0.5);
  params.interval = reader.readCount("interval", 2000);
  params.hysteresis = reader.readCount("hysteresis", 2);
  params.patience = reader.readCount("patience", 10);

  reader.require(!isNone || initial == 1, "initial", "1 if its kind is none");
  reader.require(params.floor <= initial && initial <= params.ceiling,
                 "initial", "between its floor and its ceiling");
  reader.require(params.growth > 1, "growth", "above 1");
  reader.require(params.backoff > 0 && params.backoff < 1, "backoff",
                 "between 0 and 1");
  if (failed(reader.finish()))
    return failure();
  return Scaler{params, initial};
}
