//===- ComparisonText.cpp - A comparison, for a person --------------------===//

#include "Accuracy/Comparison.h"
#include "Support/NarrowFloats.h"
#include "Support/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;

static std::string formatWith(const char *format, double value) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format(format, value);
  return text;
}

static std::string countOf(int64_t count, StringRef noun) {
  return llvm::formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

static std::string nameComparedOp(const OpComparison &op) {
  return escapeForTerminal(
      op.op.location.empty() ? op.op.op : op.op.op + " at " + op.op.location);
}

static void printResultErrors(raw_ostream &stream,
                              const Comparison &comparison) {
  stream << "compare: " << comparison.type << " against f32\n";
  for (auto [index, error] : llvm::enumerate(comparison.results)) {
    stream << "  result " << index << " (" << error.type.str() << "): ";
    if (error.type.shape == error.referenceType.shape)
      stream << llvm::format("max absolute error %.3e, relative L2 error %.3e",
                             error.maxAbsolute, error.getRelative())
             << ", non-finite " << error.nonFinite << " ("
             << error.referenceNonFinite << " in f32)\n";
    else
      stream << "the shape differs from f32's " << error.referenceType.str()
             << "\n";
  }
}

double Comparison::getTypeLimit() const {
  if (type == "f32")
    return std::numeric_limits<float>::max();
  return type == "f16" ? Float16::decode(Float16::encode(INFINITY) - 1)
                       : BFloat16::decode(BFloat16::encode(INFINITY) - 1);
}

double OpComparison::getOverflowMagnitude() const {
  return statistics.operandOverflows > 0
             ? statistics.operandMagnitude
             : std::max({0.0, -statistics.min, statistics.max});
}

static void printFirstOverflow(raw_ostream &stream,
                               const Comparison &comparison) {
  int64_t shown = comparison.countNewNonFinite();
  if (!comparison.firstOverflow) {
    stream << "first overflow: none"
           << (shown > 0 ? " on an op's f32 operands, so the non-finite "
                           "results take several narrow ops together\n"
                         : "\n");
    return;
  }
  const OpComparison &op = comparison.ops[*comparison.firstOverflow];
  stream << "first overflow: " << nameComparedOp(op);
  if (comparison.sampleCount > 1)
    stream << ", in sample " << comparison.firstOverflowSample;
  if (op.statistics.operandOverflows > 0)
    stream << "\n  the cast of an operand overflows in "
           << countOf(op.statistics.operandOverflows, "element");
  else
    stream << "\n  its result overflows in "
           << countOf(op.statistics.resultOverflows, "element");
  double magnitude = op.getOverflowMagnitude();
  stream << llvm::format(": magnitudes reach %.6g, and the limit of %s is %.6g",
                         magnitude, comparison.type.c_str(),
                         comparison.getTypeLimit());
  if (magnitude <= comparison.getTypeLimit())
    stream << ", so a value inside the op is the cause";
  if (shown > 0)
    stream << "\n  the results have " << countOf(shown, "non-finite element")
           << " where f32's are finite\n";
  else
    stream << "\n  the results hide it: they are finite wherever f32's are\n";
}

/// Infinities between ops are often meant, as in a mask, so only those that
/// reach the results are worth a line.
static void printNonFiniteF32(raw_ostream &stream,
                              const Comparison &comparison) {
  if (llvm::none_of(comparison.results, [](const ResultError &error) {
        return error.referenceNonFinite > 0;
      }))
    return;
  stream << "the f32 run is itself not finite";
  if (comparison.firstNonFiniteInF32)
    stream << ", first in the result of "
           << nameComparedOp(comparison.ops[*comparison.firstNonFiniteInF32]);
  stream << "\n";
}

static TableRow makeOpRow(const OpComparison &op, StringRef type) {
  const OpStatistics &seen = op.statistics;
  auto bound = [&](double value) {
    return seen.min <= seen.max ? formatWith("%.4g", value) : "-";
  };
  auto ifNarrow = [&](const std::string &text) {
    return op.op.isSwitched ? text : "-";
  };
  std::string mark = op.isShareMeasured ? "" : "~";
  return {
      ifNarrow(mark + formatWith("%.1f%%", 100 * op.share)),
      ifNarrow(mark + formatWith("%.2e", op.errorAtResults)),
      ifNarrow(formatWith("%.2e", op.addedError)),
      bound(seen.min),
      bound(seen.max),
      ifNarrow(std::to_string(seen.operandOverflows + seen.resultOverflows)),
      ifNarrow(std::to_string(seen.operandUnderflows + seen.resultUnderflows)),
      op.op.isSwitched ? (type == "f32" ? "f32*" : type.str()) : "f32",
      op.op.op,
      op.op.location};
}

static void printOpTable(raw_ostream &stream, const Comparison &comparison,
                         size_t top) {
  auto ranked = llvm::to_vector(llvm::make_pointer_range(comparison.ops));
  llvm::stable_sort(ranked,
                    [](const OpComparison *left, const OpComparison *right) {
                      return std::pair(left->share, left->op.isSwitched) >
                             std::pair(right->share, right->op.isSwitched);
                    });
  if (top > 0 && top < ranked.size())
    ranked.truncate(top);
  stream << "ops: " << ranked.size() << " of " << comparison.ops.size()
         << " on " << countOf(comparison.sampleCount, "sample");
  size_t shareSamples = comparison.shareSamples.size();
  if (shareSamples == 0)
    stream << "; none computes in a narrow type";
  else
    stream << ", by share";
  if (shareSamples > 0 && shareSamples < comparison.sampleCount)
    stream << " (measured on " << shareSamples << ")";
  stream << "\n";
  if (ranked.empty())
    return;

  SmallVector<TableRow, 0> rows{{"share", "at results", "added", "min", "max",
                                 "overflows", "underflows", "type", "op",
                                 "location"}};
  for (const OpComparison *op : ranked)
    rows.push_back(makeOpRow(*op, comparison.type));
  printTable(stream, rows, /*numericColumns=*/7);
  if (llvm::any_of(ranked,
                   [](const OpComparison *op) { return !op->isShareMeasured; }))
    stream
        << "  ~ measured for a group of ops, and divided by what each adds\n";
  if (comparison.type == "f32" && ranked.front()->op.isSwitched)
    stream << "  * on weights in bf16, or on values in a block format\n";
}

std::string Comparison::describe(size_t top) const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  printResultErrors(stream, *this);
  if (whyNoOps.empty()) {
    printOpTable(stream, *this, top);
    printFirstOverflow(stream, *this);
  } else {
    stream << "ops: not analysed, because of this:\n";
    for (StringRef line : llvm::split(whyNoOps, '\n'))
      stream << "  " << escapeForTerminal(line) << "\n";
  }
  printNonFiniteF32(stream, *this);
  return text;
}
