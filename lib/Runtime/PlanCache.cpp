//===- PlanCache.cpp - Plans by descriptor, in a bounded cache ------------===//

#include "PlanCache.h"

namespace mlir::amp::runtime {

std::shared_ptr<const Plan> PlanCache::lookup(std::string_view key) {
  std::lock_guard lock(mutex);
  auto found = index.find(key);
  if (found == index.end())
    return nullptr;
  entries.splice(entries.begin(), entries, found->second);
  return found->second->plan;
}

void PlanCache::insert(std::string_view key, std::shared_ptr<const Plan> plan) {
  std::list<Entry> added = {{std::string(key), std::move(plan)}};
  std::lock_guard lock(mutex);
  // Another thread may have planned the same op meanwhile.
  if (!index.emplace(added.front().key, added.begin()).second)
    return;
  entries.splice(entries.begin(), added);
  if (entries.size() > capacity) {
    index.erase(entries.back().key);
    entries.pop_back();
  }
}

} // namespace mlir::amp::runtime
