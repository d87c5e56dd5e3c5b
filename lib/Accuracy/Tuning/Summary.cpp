//===- Summary.cpp - What tuning found, for people and programs -----------===//

#include "Accuracy/Tuning.h"
#include "Support/Report.h"
#include "Support/Table.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::amp;

constexpr int kTuningVersion = 1;

std::string Tuning::toJson() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 2);
  auto writeNumber = [&](StringRef key, double value) {
    json.attribute(key, toJsonNumber(value));
  };
  auto writePlaces = [&](StringRef key, ArrayRef<std::string> places) {
    json.attributeArray(key, [&] {
      for (const std::string &place : places)
        json.value(toJsonString(place));
    });
  };
  json.object([&] {
    json.attribute("version", kTuningVersion);
    json.attribute("type", type);
    writeNumber("max_error", maxError);
    writeNumber("initial_error", initialError);
    writeNumber("error", error);
    if (heldOutError)
      writeNumber("held_out_error", *heldOutError);
    else
      json.attribute("held_out_error", nullptr);
    json.attribute("search_samples", searchSamples);
    json.attribute("held_out_samples", heldOutSamples);
    json.attribute("non_finite_samples", nonFiniteSamples);
    json.attribute("is_within_budget", isWithinBudget);
    json.attribute("is_only_f32", isOnlyF32);
    json.attribute("is_unchanged", isUnchanged);
    writeNumber("total_flops", totalFlops);
    writeNumber("narrow_flops", narrowFlops);
    json.attribute("is_time_measured", isTimeMeasured);
    writeNumber("speedup", speedup);
    writePlaces("denied", denied);
    writePlaces("overflowing", overflowing);
    json.attribute("policy", toJsonString(policy));
  });
  stream << '\n';
  return text;
}

static std::string formatTuningError(double error) {
  return llvm::formatv("{0}", llvm::format("%.3g", error));
}

static std::string countThings(size_t count, StringRef thing) {
  return llvm::formatv("{0} {1}{2}", count, thing, count == 1 ? "" : "s");
}

static void describeOutcome(raw_ostream &stream, const Tuning &tuning) {
  std::string budget = "the budget of " + formatTuningError(tuning.maxError);
  if (tuning.error > tuning.maxError)
    stream << "Not even f32 meets " << budget
           << ". The policy makes nothing narrow.\n";
  else if (tuning.isOnlyF32)
    stream << "Only f32 meets " << budget
           << ". The policy makes nothing narrow.\n";
  else if (tuning.isUnchanged)
    stream << "The starting policy already meets " << budget << ".\n";
  else
    stream << "The policy keeps "
           << countThings(tuning.denied.size(), "more location")
           << " in f32, to meet " << budget << ".\n";
  if (tuning.type == "f32")
    stream << "The type is f32. To tune for another, name bf16 or f16.\n";
  if (!tuning.overflowing.empty())
    stream << "Overflow in " << tuning.type << ": at "
           << countThings(tuning.overflowing.size(), "location")
           << ", first at " << escapeForTerminal(tuning.overflowing.front())
           << ".\n";
}

static void describeErrors(raw_ostream &stream, const Tuning &tuning) {
  stream << "Error on " << countThings(tuning.searchSamples, "sample") << ": "
         << formatTuningError(tuning.error) << ", from "
         << formatTuningError(tuning.initialError) << ".\n";
  if (tuning.heldOutError)
    stream << "Error on "
           << countThings(tuning.heldOutSamples, "held-out sample") << ": "
           << formatTuningError(*tuning.heldOutError)
           << (*tuning.heldOutError > tuning.maxError
                   ? ", which is over the budget, as it is in f32.\n"
                   : ".\n");
  else if (tuning.searchSamples == 1)
    stream << "Nothing was held out, since there is only one sample.\n";
  else
    stream << "No sample is still held out: they missed the budget at first, "
              "so the search used them too.\n";
  if (tuning.nonFiniteSamples > 0)
    stream << "The f32 results are themselves not finite on "
           << countThings(tuning.nonFiniteSamples, "sample")
           << ". Elements that agree with them count as exact.\n";
}

std::string Tuning::describe() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  describeOutcome(stream, *this);
  describeErrors(stream, *this);
  if (isOnlyF32 || error > maxError || type == "f32")
    return text;
  if (totalFlops > 0)
    stream << llvm::formatv("FLOPs in {0}: {1:P1}. ", type,
                            narrowFlops / totalFlops);
  stream << llvm::formatv("Speed: {0:F2} times that of f32, ", speedup)
         << (isTimeMeasured
                 ? "from the ops' measured times.\n"
                 : "modelled from FLOPs and bytes, since this CPU lacks the "
                   "type.\n");
  return text;
}
