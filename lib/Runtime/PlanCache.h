//===- PlanCache.h - Plans by descriptor, in a bounded cache ----*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PLANCACHE_H
#define AMP_LIB_RUNTIME_PLANCACHE_H

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace mlir::amp::runtime {

class Plan;

/// Thread-safe. The least recently used plan is dropped first.
class PlanCache {
public:
  std::shared_ptr<const Plan> lookup(std::string_view key);
  void insert(std::string_view key, std::shared_ptr<const Plan> plan);

private:
  /// A convolution's plan holds about 80 KB of generated code and tables.
  static constexpr size_t capacity = 1024;

  struct Entry {
    std::string key;
    std::shared_ptr<const Plan> plan;
  };

  std::mutex mutex;
  /// The most recently used comes first.
  std::list<Entry> entries;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PLANCACHE_H
