//===- ComparisonJson.cpp - A comparison, for a program -------------------===//

#include "Accuracy/Comparison.h"
#include "Support/Report.h"

using namespace mlir;
using namespace mlir::amp;
namespace json = llvm::json;

constexpr int kComparisonVersion = 1;

static json::Value resultToJson(const ResultError &error) {
  return json::Object{{"type", error.type.str()},
                      {"max_absolute_error", toJsonNumber(error.maxAbsolute)},
                      {"relative_error", toJsonNumber(error.getRelative())},
                      {"non_finite", error.nonFinite},
                      {"non_finite_in_f32", error.referenceNonFinite}};
}

static json::Value comparedOpToJson(const OpComparison &op) {
  const OpStatistics &seen = op.statistics;
  auto bound = [&](double value) {
    return seen.min <= seen.max ? json::Value(value) : nullptr;
  };
  return json::Object{
      {"op", toJsonString(op.op.op)},
      {"function", toJsonString(op.op.function)},
      {"location", toJsonString(op.op.location)},
      {"places", json::Array(llvm::map_range(op.op.places, toJsonString))},
      {"reason", toJsonString(op.op.reason)},
      {"is_narrow", op.op.isSwitched},
      {"flops", toJsonNumber(op.op.flops)},
      {"elements", seen.elements},
      {"min", bound(seen.min)},
      {"max", bound(seen.max)},
      {"non_finite_in_f32", seen.nonFinite},
      {"operand_overflows", seen.operandOverflows},
      {"result_overflows", seen.resultOverflows},
      {"operand_underflows", seen.operandUnderflows},
      {"result_underflows", seen.resultUnderflows},
      {"added_error", toJsonNumber(op.addedError)},
      {"error_at_results", toJsonNumber(op.errorAtResults)},
      {"share", op.share},
      {"is_share_measured", op.isShareMeasured},
      {"f32_seconds", op.seconds.wide},
      {"narrow_seconds", op.seconds.narrow}};
}

static json::Value overflowToJson(const Comparison &comparison) {
  if (!comparison.firstOverflow)
    return nullptr;
  const OpComparison &op = comparison.ops[*comparison.firstOverflow];
  return json::Object{
      {"index", *comparison.firstOverflow},
      {"op", toJsonString(op.op.op)},
      {"location", toJsonString(op.op.location)},
      {"sample", comparison.firstOverflowSample},
      {"where", op.statistics.operandOverflows > 0 ? "operand" : "result"},
      {"magnitude", op.getOverflowMagnitude()},
      {"limit", comparison.getTypeLimit()},
      {"is_hidden", comparison.countNewNonFinite() == 0}};
}

/// An element a line suits grep and diff.
template <typename Range>
static void printJsonLines(raw_ostream &stream, Range elements) {
  stream << "[";
  StringRef separator = "\n    ";
  for (const json::Value &element : elements)
    stream << std::exchange(separator, ",\n    ") << element;
  stream << "\n  ]";
}

std::string Comparison::toJson() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto key = [&](StringRef name) -> raw_ostream & {
    return stream << ",\n  \"" << name << "\": ";
  };
  stream << "{\n  \"version\": " << kComparisonVersion;
  key("type") << toJsonString(type);
  key("samples") << sampleCount;
  key("share_samples") << json::Value(json::Array(shareSamples));
  key("first_overflow") << overflowToJson(*this);
  key("first_non_finite_in_f32") << json::Value(firstNonFiniteInF32);
  key("why_no_ops") << (whyNoOps.empty() ? nullptr : toJsonString(whyNoOps));
  printJsonLines(key("results"), llvm::map_range(results, resultToJson));
  printJsonLines(key("ops"), llvm::map_range(ops, comparedOpToJson));
  stream << "\n}\n";
  return text;
}
