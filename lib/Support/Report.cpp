//===- Report.cpp - What the passes did, and why --------------------------===//

#include "Support/Report.h"
#include "Support/Locations.h"
#include "Support/OutputFile.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
namespace json = llvm::json;

constexpr int kReportVersion = 1;
constexpr StringLiteral kRemarksKey = "remarks";

static DictionaryAttr getReportEntries(Operation *root) {
  return root->getAttrOfType<DictionaryAttr>(kReportAttrName);
}

Reporter::Reporter(Operation *root) : root(root) {
  DictionaryAttr entries = getReportEntries(root);
  active = entries != nullptr;
  withRemarks = active && entries.contains(kRemarksKey);
}

void Reporter::start(Operation *root, bool withRemarks) {
  MLIRContext *context = root->getContext();
  NamedAttrList entries;
  if (withRemarks)
    entries.set(kRemarksKey, UnitAttr::get(context));
  root->setDiscardableAttr(kReportAttrName, entries.getDictionary(context));
  // A pipeline may well have no folding pass.
  Reporter(root).set("folds", json::Array());
}

void Reporter::set(StringRef key, const json::Value &value) {
  if (!active)
    return;
  // An element a line suits grep and diff.
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (const json::Array *array = value.getAsArray(); array && !array->empty()) {
    stream << "[\n    ";
    llvm::interleave(*array, stream, ",\n    ");
    stream << "\n  ]";
  } else {
    stream << value;
  }
  MLIRContext *context = root->getContext();
  NamedAttrList entries(getReportEntries(root));
  entries.set(key, StringAttr::get(context, text));
  root->setDiscardableAttr(kReportAttrName, entries.getDictionary(context));
}

std::string Reporter::finish() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "{\n  \"version\": " << kReportVersion;
  // The lists are long, so they come last.
  for (bool lists : {false, true}) {
    for (NamedAttribute entry : NamedAttrList(getReportEntries(root))) {
      auto value = dyn_cast<StringAttr>(entry.getValue());
      if (value && value.getValue().starts_with("[") == lists)
        stream << ",\n  " << toJsonString(entry.getName()) << ": "
               << value.getValue();
    }
  }
  stream << "\n}\n";
  root->removeDiscardableAttr(kReportAttrName);
  active = withRemarks = false;
  return text;
}

json::Value mlir::amp::toJsonString(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

json::Value mlir::amp::toJsonNumber(double value) {
  if (std::isfinite(value))
    return value;
  if (std::isnan(value))
    return "nan";
  return value > 0 ? "inf" : "-inf";
}

json::Object mlir::amp::identifyOp(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  json::Array places;
  for (const std::string &place : listPlaces(op->getLoc()))
    places.push_back(toJsonString(place));
  return json::Object{
      {"op", toJsonString(op->getName().getStringRef())},
      {"function", function ? toJsonString(function.getName()) : nullptr},
      {"location", toJsonString(describeLocation(op->getLoc()))},
      {"places", std::move(places)}};
}

llvm::Error mlir::amp::checkReportPath(StringRef path) {
  return checkTextPath("the report", path);
}

llvm::Error mlir::amp::writeReport(StringRef path, StringRef text) {
  return writeText("the report", path, text);
}
