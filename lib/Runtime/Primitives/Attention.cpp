//===- Attention.cpp - Scaled dot-product attention -----------------------===//
//
// The kernel takes sizes at run time, so there is no plan to cache, and a
// length that changes on every call costs nothing. This file checks the
// operands and shares blocks of queries among the threads.
//
//===----------------------------------------------------------------------===//

#include "Invocation.h"
#include "Parallel.h"
#include "Primitives/AttentionKernel.h"

#include <atomic>

using namespace mlir::amp::runtime;

namespace {

using BatchIndex = std::array<int64_t, 3>;

/// One tensor, as a batch of matrices.
struct AttentionOperand {
  AttentionOperand() = default;
  AttentionOperand(const char *name, const AmpTensor *given,
                   bool holdsBytes = false) {
    require(given != nullptr, "there is no ", name);
    AmpTensor tensor = *given;
    require(tensor.rank >= 2 && tensor.rank <= 5, "the ", name, " has rank ",
            tensor.rank, ", which is not between 2 and 5");
    require(tensor.sizes && tensor.strides, "the ", name,
            " lacks sizes or strides");
    if (holdsBytes)
      tensor.type = AMP_F32;
    view = Layout::get(tensor);
    require(tensor.data || view.isEmpty(), "the ", name, " has no data");
    data = static_cast<char *>(tensor.data);
    elementBytes = holdsBytes ? 1 : getElementBytes(view.type);
  }

  int64_t getRows() const { return view.sizes[view.rank - 2]; }
  int64_t getColumns() const { return view.sizes[view.rank - 1]; }

  /// Is 0 where the operand is broadcast.
  int64_t getStep(int dim) const {
    return view.sizes[dim] == 1 ? 0 : view.strides[dim] * elementBytes;
  }

  /// The matrix at a batch index, from row `firstRow` on.
  Matrix getMatrix(const BatchIndex &index, int64_t firstRow = 0) const {
    if (!data)
      return {};
    Matrix matrix = {data, getStep(view.rank - 2), getStep(view.rank - 1),
                     view.type};
    for (int dim = 0; dim < view.rank - 2; ++dim)
      matrix.data += index[dim] * getStep(dim);
    return matrix.from(firstRow);
  }

  Layout view;
  char *data = nullptr;
  int64_t elementBytes = 0;
};

class Attention {
public:
  Attention(const AmpAttentionParams &params, const AmpTensor *query,
            const AmpTensor *key, const AmpTensor *value, const AmpTensor *mask,
            const AmpTensor *destination)
      : params(params), query("query", query), key("key", key),
        value("value", value), result("destination", destination),
        rank(query->rank) {
    if (mask)
      this->mask = AttentionOperand("mask", mask, params.booleanMask);
    checkSizes();
  }

  /// Returns the name of the kernel that ran.
  const char *run(BufferPool &pool);

  std::string getTypes() const {
    return concat(getTypeName(query.view.type), ",", getTypeName(key.view.type),
                  ",", getTypeName(value.view.type), "->",
                  getTypeName(result.view.type));
  }
  const Layout &getResult() const { return result.view; }

  /// Of both products, leaving out the scores that `causal` hides.
  double countFlops() const;

private:
  void checkSizes() const;
  void mergeGroupedHeads();
  int64_t countHeads() const;
  BatchIndex getIndex(int64_t head) const;
  int64_t chooseBlockQueries(int64_t threads) const;
  AttentionBlock getBlock(int64_t head, int64_t firstQuery,
                          int64_t maxQueries) const;

  AmpAttentionParams params;
  AttentionOperand query, key, value, result, mask;
  int rank;
};

} // namespace

void Attention::checkSizes() const {
  // The first `broadcastDims` sizes may also be 1.
  auto fits = [&](const AttentionOperand &operand, int64_t rows,
                  int64_t columns, int broadcastDims) {
    Layout wanted = query.view;
    wanted.sizes[rank - 2] = rows;
    wanted.sizes[rank - 1] = columns;
    for (int dim = 0; dim < broadcastDims; ++dim)
      if (operand.view.sizes[dim] == 1)
        wanted.sizes[dim] = 1;
    return operand.view.hasSameSizes(wanted);
  };
  require(fits(key, key.getRows(), query.getColumns(), rank - 2),
          "a key of shape ", key.view, " does not match a query of shape ",
          query.view);
  require(fits(value, key.getRows(), value.getColumns(), rank - 2),
          "a value of shape ", value.view, " does not match a query of shape ",
          query.view, " and a key of shape ", key.view);
  require(mask.view.rank == 0 ||
              fits(mask, query.getRows(), key.getRows(), rank),
          "a mask of shape ", mask.view, " does not match a query of shape ",
          query.view, " and a key of shape ", key.view);
  require(fits(result, query.getRows(), value.getColumns(), 0),
          "a destination of shape ", result.view,
          " does not match a query of shape ", query.view,
          " and a value of shape ", value.view);
  if (!result.view.isEmpty())
    for (int dim = 0; dim < rank; ++dim)
      require(result.view.sizes[dim] == 1 || result.view.strides[dim] != 0,
              "the destination has a stride of 0");
}

int64_t Attention::countHeads() const {
  int64_t heads = 1;
  for (int dim = 0; dim < rank - 2; ++dim)
    heads *= query.view.sizes[dim];
  return heads;
}

BatchIndex Attention::getIndex(int64_t head) const {
  BatchIndex index = {};
  for (int dim = rank - 3; dim >= 0; --dim) {
    index[dim] = head % query.view.sizes[dim];
    head /= query.view.sizes[dim];
  }
  return index;
}

double Attention::countFlops() const {
  double queries = query.getRows(), keys = key.getRows();
  double scores = queries * keys;
  if (params.causal) {
    double side = std::min(queries, keys);
    scores = side * (side + 1) / 2 + (queries - side) * keys;
  }
  return 2 * scores * countHeads() * (query.getColumns() + value.getColumns());
}

/// Heads of one query each that share their keys and values are the queries of
/// one head, which reads them once.
void Attention::mergeGroupedHeads() {
  int group = rank - 3, rows = rank - 2;
  if (group < 0 || query.getRows() != 1 || params.causal ||
      key.getStep(group) != 0 || value.getStep(group) != 0)
    return;
  for (Layout *view : {&query.view, &mask.view, &result.view}) {
    std::swap(view->sizes[group], view->sizes[rows]);
    std::swap(view->strides[group], view->strides[rows]);
  }
}

int64_t Attention::chooseBlockQueries(int64_t threads) const {
  // Every block packs the keys anew, so heads are cut only as far as it takes
  // to keep the threads evenly busy.
  constexpr int64_t blocksPerThread = 4, queryUnit = 24;
  static_assert(AttentionBlock::maxQueries % queryUnit == 0);
  int64_t queries = query.getRows(), heads = countHeads();
  int64_t blocks = divideUp(queries, AttentionBlock::maxQueries);
  if (heads % threads != 0)
    blocks = std::max(blocks, divideUp(blocksPerThread * threads, heads));
  return std::min(queries, roundUp(divideUp(queries, blocks), queryUnit));
}

AttentionBlock Attention::getBlock(int64_t head, int64_t firstQuery,
                                   int64_t maxQueries) const {
  BatchIndex index = getIndex(head);
  AttentionBlock block = {params,
                          query.getMatrix(index, firstQuery),
                          key.getMatrix(index),
                          value.getMatrix(index),
                          result.getMatrix(index, firstQuery),
                          mask.getMatrix(index, firstQuery),
                          firstQuery,
                          std::min(maxQueries, query.getRows() - firstQuery),
                          key.getRows(),
                          query.getColumns(),
                          value.getColumns()};
  if (firstQuery == 0 && head + 1 < countHeads()) {
    BatchIndex next = getIndex(head + 1);
    block.nextKey = key.getMatrix(next);
    block.nextValue = value.getMatrix(next);
  }
  return block;
}

const char *Attention::run(BufferPool &pool) {
  if (result.view.isEmpty())
    return "none";
  if (key.getRows() == 0) {
    const float zero = 0;
    Layout zeros = Layout::splat(AMP_F32, rank, result.view.sizes.data());
    createCopy(zeros, result.view)->copy(pool, &zero, result.data);
    return "amp:copy";
  }
  mergeGroupedHeads();

  // Reading a key takes about as long as using it for eight queries.
  constexpr double readCost = 8, minParallelWork = 1 << 19;
  double work = (query.getRows() + readCost) * countHeads() * key.getRows() *
                (query.getColumns() + value.getColumns());
  int threads = work < minParallelWork ? 1 : getThreadCount();
  int64_t blockQueries = chooseBlockQueries(threads);
  int64_t blocksPerHead = divideUp(query.getRows(), blockQueries);
  int64_t blocks = countHeads() * blocksPerHead;

  AttentionKernel kernel = selectAttentionKernel(getBlock(0, 0, blockQueries));
  // Whole pages keep one thread's prefetches out of the next one's memory.
  int64_t share = roundUp(kernel.scratchBytes, 4096);
  Buffer scratch = pool.allocate(share * threads);
  auto runBlock = [&](int64_t block, int thread) {
    // A causal head's last block takes longest, so it starts first.
    int64_t position = blocksPerHead - 1 - block % blocksPerHead;
    kernel.run(
        getBlock(block / blocksPerHead, position * blockQueries, blockQueries),
        static_cast<char *>(scratch.get()) + thread * share);
  };
  if (threads == 1 || blocks == 1) {
    for (int64_t block = 0; block < blocks; ++block)
      runBlock(block, 0);
  } else {
    // Masks make blocks uneven.
    std::atomic<int64_t> next = 0;
    parallel([&](int thread, int) {
      for (int64_t block = next++; block < blocks; block = next++)
        runBlock(block, thread);
    });
  }
  return kernel.name;
}

AmpStatus ampAttention(const char *location, const AmpAttentionParams *params,
                       const AmpTensor *query, const AmpTensor *key,
                       const AmpTensor *value, const AmpTensor *mask,
                       const AmpTensor *destination) {
  return guard(location, "attention", [&](AmpCall &call) {
    const Attention attention(requireParams(params), query, key, value, mask,
                              destination);
    const char *kernel = nullptr;
    std::string types, shape;
    // Running may renumber the dimensions, so it gets a copy.
    call.profile([&] { kernel = Attention(attention).run(*call.context.pool); },
                 [&] {
                   types = attention.getTypes();
                   shape = concat(attention.getResult());
                   return AmpProfileEvent{"attention",
                                          location ? location : "",
                                          types.c_str(),
                                          shape.c_str(),
                                          kernel,
                                          0,
                                          attention.countFlops()};
                 });
  });
}
