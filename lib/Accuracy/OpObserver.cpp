//===- OpObserver.cpp - Statistics of what probes show --------------------===//

#include "Accuracy/OpObserver.h"
#include "Support/NarrowFloats.h"

using namespace mlir;
using namespace mlir::amp;

template <typename Format>
static const float *getDecodingTable() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (auto [bits, value] : llvm::enumerate(values))
      value = static_cast<float>(Format::decode(static_cast<uint16_t>(bits)));
    return values;
  }();
  return table.data();
}

/// Calls `use` with a function from an index to that element of `array`.
template <typename Use>
static void withElements(const AmpProbed &array, const Use &use) {
  if (array.type == AMP_PROBED_F32)
    return use([data = static_cast<const float *>(array.data)](
                   int64_t index) -> double { return data[index]; });
  if (array.type == AMP_PROBED_F64)
    return use([data = static_cast<const double *>(array.data)](int64_t index) {
      return data[index];
    });
  use([data = static_cast<const uint16_t *>(array.data),
       table = array.type == AMP_PROBED_BF16 ? getDecodingTable<BFloat16>()
                                             : getDecodingTable<Float16>()](
          int64_t index) -> double { return table[data[index]]; });
}

/// Calls `use` with each element of `wide` and its fellow in `narrow`.
template <typename Use>
static void forEachPair(const AmpProbed &wide, const AmpProbed &narrow,
                        const Use &use) {
  withElements(wide, [&](auto getWide) {
    withElements(narrow, [&](auto getNarrow) {
      for (int64_t index = 0, end = wide.count; index < end; ++index)
        use(getWide(index), getNarrow(index));
    });
  });
}

/// The least positive value of a narrow type, or 0 for any other.
static double getLeastNarrowValue(int64_t type) {
  if (type == AMP_PROBED_BF16)
    return BFloat16::decode(1);
  return type == AMP_PROBED_F16 ? Float16::decode(1) : 0;
}

static size_t getProbedBytes(const AmpProbed &array) {
  if (array.type == AMP_PROBED_BF16 || array.type == AMP_PROBED_F16)
    return array.count * sizeof(uint16_t);
  return array.count *
         (array.type == AMP_PROBED_F32 ? sizeof(float) : sizeof(double));
}

/// The least magnitude that rounds to infinity in `type`.
static double getOverflowLimit(int64_t type) {
  if (type == AMP_PROBED_BF16)
    return 0x1.ffp127;
  return type == AMP_PROBED_F16 ? 0x1.ffep15 : INFINITY;
}

OperandLosses OperandLosses::count(ArrayRef<AmpProbed> values) {
  int64_t overflows = 0, underflows = 0;
  double magnitude = 0;
  for (; values.size() >= 3; values = values.drop_front(3)) {
    double tooLarge = getOverflowLimit(values[2].type);
    double tooSmall = getLeastNarrowValue(values[2].type) / 2;
    forEachPair(values[0], values[1], [&](double written, double cast) {
      if (!std::isfinite(written))
        return;
      magnitude = std::max(magnitude, std::abs(written));
      overflows += !(std::abs(cast) < tooLarge);
      underflows += (std::abs(cast) <= tooSmall) & (written != 0);
    });
  }
  return {overflows, underflows, magnitude};
}

void OperandLosses::addTo(OpStatistics &op) const {
  op.operandOverflows += overflows;
  op.operandUnderflows += underflows;
  op.operandMagnitude = std::max(op.operandMagnitude, magnitude);
}

static void addResultRange(OpStatistics &op, const AmpProbed &result) {
  double min = op.min, max = op.max, squares = 0;
  int64_t nonFinite = 0;
  withElements(result, [&](auto get) {
    for (int64_t index = 0, end = result.count; index < end; ++index) {
      double value = get(index);
      if (!std::isfinite(value)) {
        ++nonFinite;
        continue;
      }
      min = std::min(min, value);
      max = std::max(max, value);
      squares += value * value;
    }
  });
  op.elements += result.count;
  op.nonFinite += nonFinite;
  op.min = min;
  op.max = max;
  op.squares += squares;
}

static void addResultLosses(OpStatistics &op, const AmpProbed &wide,
                            const AmpProbed &narrow) {
  int64_t overflows = 0, underflows = 0;
  double squares = 0, least = getLeastNarrowValue(narrow.type);
  forEachPair(wide, narrow, [&](double before, double after) {
    if (!std::isfinite(before))
      return;
    if (!std::isfinite(after)) {
      ++overflows;
      return;
    }
    squares += (after - before) * (after - before);
    // A relu of a sum near zero may be zero in one version, too.
    underflows += (std::abs(before) < least) & (after == 0) & (before != 0);
  });
  op.resultOverflows += overflows;
  op.resultUnderflows += underflows;
  op.errorSquares += squares;
}

void OpObserver::addOperands(size_t op, ArrayRef<AmpProbed> values) {
  OperandLosses::count(values).addTo(statistics[op]);
  if (!hasCountedWeights[op])
    weights.lookup(op).addTo(statistics[op]);
  hasCountedWeights.set(op);
}

void OpObserver::keepNarrowResults(ArrayRef<AmpProbed> values) {
  keptCount = values.size();
  kept.resize(std::max(kept.size(), keptCount));
  for (auto [value, copy] : llvm::zip(values, kept)) {
    const auto *bytes = static_cast<const char *>(value.data);
    copy.type = value.type;
    copy.bytes.assign(bytes, bytes + getProbedBytes(value));
  }
}

void OpObserver::addResults(OpStatistics &op, ArrayRef<AmpProbed> values) {
  for (auto [index, value] : llvm::enumerate(values)) {
    addResultRange(op, value);
    if (index < keptCount)
      addResultLosses(
          op, value, {kept[index].bytes.data(), value.count, kept[index].type});
  }
  keptCount = 0;
}

void OpObserver::observe(size_t op, AmpProbeStep step,
                         ArrayRef<AmpProbed> values) {
  if (step == AMP_PROBE_START)
    addOperands(op, values);
  else if (step == AMP_PROBE_NARROW_DONE)
    keepNarrowResults(values);
  else if (step == AMP_PROBE_WIDE_DONE)
    addResults(statistics[op], values);
}
