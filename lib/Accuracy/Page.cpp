//===- Page.cpp - A comparison as one HTML file ---------------------------===//
//
// The page's sources are in the folder Page. This file gives them their data.
//
//===----------------------------------------------------------------------===//

#include "Accuracy/Page.h"
#include "Accuracy/Page/NodeMatcher.h"
#include "Support/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::amp;
namespace json = llvm::json;

constexpr StringLiteral kPageHtml =
#include "amp/Accuracy/Page.html.inc"
    ;
constexpr StringLiteral kPageStyle =
#include "amp/Accuracy/Page.css.inc"
    ;
constexpr StringLiteral kPageScript =
#include "amp/Accuracy/Page.js.inc"
    ;

static json::Array toPageStrings(ArrayRef<std::string> texts) {
  return json::Array(llvm::map_range(texts, toJsonString));
}

static json::Value describeForPage(const OpComparison &compared) {
  const ProbedOp &op = compared.op;
  const OpStatistics &seen = compared.statistics;
  return json::Object{{"op", toJsonString(op.op)},
                      {"location", toJsonString(op.location)},
                      {"places", toPageStrings(op.places)},
                      {"operands", toPageStrings(op.operands)},
                      {"results", toPageStrings(op.results)},
                      {"class", op.opClass},
                      {"reason", op.reason},
                      {"switched", op.isSwitched},
                      {"elements", seen.elements},
                      {"nonFinite", seen.nonFinite},
                      {"min", toJsonNumber(seen.min)},
                      {"max", toJsonNumber(seen.max)},
                      {"squares", toJsonNumber(seen.squares)},
                      {"operandOverflows", seen.operandOverflows},
                      {"resultOverflows", seen.resultOverflows},
                      {"operandUnderflows", seen.operandUnderflows},
                      {"resultUnderflows", seen.resultUnderflows},
                      {"operandMagnitude", toJsonNumber(seen.operandMagnitude)},
                      {"errorAtResults", toJsonNumber(compared.errorAtResults)},
                      {"addedError", toJsonNumber(compared.addedError)},
                      {"share", toJsonNumber(compared.share)},
                      {"shareMeasured", compared.isShareMeasured},
                      {"wideSeconds", toJsonNumber(compared.seconds.wide)},
                      {"narrowSeconds", toJsonNumber(compared.seconds.narrow)}};
}

static std::vector<OpIdentity> readIdentities(const json::Array &entries) {
  std::vector<OpIdentity> identities;
  for (const json::Value &entry : entries) {
    OpIdentity &identity = identities.emplace_back();
    json::Path::Root root;
    json::ObjectMapper mapper(entry, root);
    std::string kind;
    mapper.map("op", identity.op);
    mapper.map("places", identity.places);
    mapper.map("operands", identity.operands);
    mapper.map("results", identity.results);
    mapper.mapOptional("kind", kind);
    identity.op = StringRef(identity.op).split('+').first.str();
    identity.isCast = kind == "cast";
  }
  return identities;
}

/// Gives each of `ops` the index of its `node`, or null.
static void addNodeIndices(json::Array &ops, ArrayRef<OpIdentity> nodes) {
  std::vector<std::optional<size_t>> matches =
      matchNodes(readIdentities(ops), nodes);
  for (auto [op, match] : llvm::zip_equal(ops, matches))
    (*op.getAsObject())["node"] = match;
}

/// The report's entries that have a node, without what the node tells.
static json::Array listDecisions(json::Array entries,
                                 ArrayRef<OpIdentity> nodes) {
  addNodeIndices(entries, nodes);
  json::Array decisions;
  for (json::Value &value : entries) {
    json::Object &entry = *value.getAsObject();
    if (!entry.getInteger("node"))
      continue;
    // Erasing is no option: a copy of a parsed object revives erased keys.
    json::Object decision;
    for (StringRef key : {"node", "class", "reason", "policy_line", "flops"})
      if (json::Value *field = entry.get(key))
        decision[key] = std::move(*field);
    decisions.push_back(std::move(decision));
  }
  return decisions;
}

static llvm::Expected<json::Value>
collectPageData(StringRef title, const Model &model,
                const Comparison &comparison) {
  if (model.getOpGraph().empty())
    return llvm::createStringError(
        "the page needs a model that was compiled with a report");
  llvm::Expected<json::Value> nodes = json::parse(model.getOpGraph());
  if (!nodes)
    return nodes.takeError();
  llvm::Expected<json::Value> parsed = json::parse(model.getReport());
  if (!parsed)
    return parsed.takeError();
  json::Object &report = *parsed->getAsObject();
  std::vector<OpIdentity> identities = readIdentities(*nodes->getAsArray());

  json::Array decisions, results;
  if (json::Array *entries = report.getArray("ops"))
    decisions = listDecisions(std::move(*entries), identities);
  json::Array figures(llvm::map_range(comparison.ops, describeForPage));
  addNodeIndices(figures, identities);
  for (const ResultError &error : comparison.results)
    results.push_back(
        json::Object{{"relative", toJsonNumber(error.getRelative())},
                     {"maxAbsolute", toJsonNumber(error.maxAbsolute)},
                     {"nonFinite", error.nonFinite},
                     {"referenceNonFinite", error.referenceNonFinite}});
  return json::Object{{"title", toJsonString(title)},
                      {"type", comparison.type},
                      {"samples", comparison.sampleCount},
                      {"flops", std::move(report["flops"])},
                      {"results", std::move(results)},
                      {"firstOverflow", comparison.firstOverflow},
                      {"whyNoOps", toJsonString(comparison.whyNoOps)},
                      {"nodes", std::move(*nodes)},
                      {"decisions", std::move(decisions)},
                      {"figures", std::move(figures)}};
}

/// How a Content-Security-Policy names an inline script or style.
static std::string hashInlineSource(StringRef source) {
  return "'sha256-" +
         llvm::encodeBase64(
             llvm::SHA256::hash(llvm::arrayRefFromStringRef(source))) +
         "'";
}

llvm::Expected<std::string>
mlir::amp::renderPage(StringRef title, const Model &model,
                      const Comparison &comparison) {
  llvm::Expected<json::Value> data = collectPageData(title, model, comparison);
  if (!data)
    return data.takeError();
  // Without a '<', no name can end the script element or start a comment.
  std::string text = llvm::to_string(*data);
  llvm::StringMap<std::string> parts = {
      {"data", llvm::join(llvm::split(text, '<'), "\\u003c")},
      {"style", kPageStyle.str()},
      {"style-hash", hashInlineSource(kPageStyle)},
      {"script", kPageScript.str()},
      {"script-hash", hashInlineSource(kPageScript)}};

  // Only the template is searched for `{{name}}`, never what is put into it.
  std::string page;
  for (StringRef rest = kPageHtml; !rest.empty();) {
    auto [before, marked] = rest.split("{{");
    auto [name, after] = marked.split("}}");
    page += before;
    page += parts.lookup(name);
    rest = after;
  }
  return page;
}
