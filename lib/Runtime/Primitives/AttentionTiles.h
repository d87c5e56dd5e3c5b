//===- AttentionTiles.h - Attention in cache-sized tiles --------*- C++ -*-===//
//
// A body for ForEachTarget.h. Keys and values are taken a chunk at a time, and
// stay in the second-level cache while strips of queries pass over them. A
// strip's scores never leave the first level. Each query keeps the maximum and
// the sum of its softmax so far, so no memory grows with the number of keys.
//
//===----------------------------------------------------------------------===//

constexpr int64_t chunkKeys = 512;
constexpr int64_t stripQueries = 2 * tileRows;

enum class AttentionMethod {
  /// Reads keys and values where they lie, once for each query.
  Direct,
  /// Packs them in f32.
  Widened,
  /// Packs them in bf16 pairs, for each product whose operands allow it.
  Pairs,
};

/// Where a block's buffers lie in scratch memory. All counts are of words.
struct AttentionScratch {
  AttentionScratch(const AttentionBlock &block, AttentionMethod method) {
    bool isPacked = method != AttentionMethod::Direct;
    if (method == AttentionMethod::Pairs) {
      keysInPairs = block.query.type == AMP_BF16 && block.key.type == AMP_BF16;
      valuesInPairs = block.value.type == AMP_BF16;
    }
    // A cache that grows on every call keeps getting the same buffer.
    int64_t chunk =
        isPacked ? roundUp(std::min(block.keys, chunkKeys), lanes) : chunkKeys;
    queryStride = roundUp(countWords(block.depth, keysInPairs), lanes);
    resultStride = roundUp(block.valueDepth, lanes);
    keyPanel = queryStride * lanes;
    // An extra vector keeps these off the same cache sets.
    scoreStride = chunk + lanes;
    valuePanel = (countWords(chunk, valuesInPairs) + 1) * lanes;

    scores = stripQueries * queryStride;
    keys = scores + stripQueries * scoreStride;
    values = keys + (isPacked ? chunk / lanes * keyPanel : 0);
    results = values + (isPacked ? resultStride / lanes * valuePanel : 0);
    size = results + block.queries * resultStride;
  }

  bool keysInPairs = false, valuesInPairs = false;
  int64_t queryStride, scoreStride, resultStride, keyPanel, valuePanel;
  /// Offsets. A strip's queries come first.
  int64_t scores, keys, values, results, size;
};

/// Replaces `count` scores with `adjust(scores, index, remaining)`, fills up
/// the last vector with -inf, and returns the maximum.
template <typename Adjust>
AMP_INLINE float adjustScores(float *scores, int64_t count,
                              const Adjust &adjust) {
  Floats highest = splat(-INFINITY);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    Floats x = adjust(load(scores + i), i, lanes);
    store(scores + i, x);
    highest = maximum(x, highest);
  }
  if (i < count) {
    Floats x =
        keepFirst(count - i, adjust(load(scores + i), i, count - i), -INFINITY);
    store(scores + i, x);
    highest = maximum(x, highest);
  }
  return maximumOfLanes(highest);
}

/// Replaces scores with e^(score - shift), in bf16 if `InPairs`, and returns
/// their sum. Those from `count` to `paddedCount` become 0.
template <bool InPairs>
AMP_INLINE float exponentiate(float *scores, int64_t count, int64_t paddedCount,
                              float shift) {
  Floats sum = {};
  int64_t i = 0;
  for (; i < count; i += lanes) {
    Floats weights = expOfNonPositive<InPairs>(load(scores + i) - shift);
    sum += weights;
    if constexpr (InPairs)
      store(scores + i / 2, roundToBf16Natively(weights));
    else
      store(scores + i, weights);
  }
  // A strip is short, so this is a vector or two unless the mask is ragged.
  for (; i < paddedCount; i += lanes) {
    if constexpr (InPairs)
      store(scores + i / 2, Halves{});
    else
      store(scores + i, Floats{});
  }
  return sumOfLanes(sum);
}

class BlockAttention {
public:
  BlockAttention(const AttentionBlock &block, AttentionMethod method,
                 void *memory)
      : block(block), layout(block, method),
        scratch(static_cast<float *>(memory)),
        isDirect(method == AttentionMethod::Direct) {}

  void run() {
    int64_t blockKeys = 0;
    for (int64_t query = 0; query < block.queries; ++query) {
      bool isLikeLast =
          query > 0 && block.mask.rowBytes == 0 && !block.params.causal;
      rows[query] = {isLikeLast ? blockKeys : countKeys(query), -INFINITY, 0};
      blockKeys = std::max(blockKeys, rows[query].keys);
    }
    for (int64_t key = 0; key < blockKeys; key += chunkKeys) {
      if (!isDirect)
        packChunk(key, std::min(blockKeys - key, chunkKeys));
      for (int64_t query = 0; query < block.queries; query += stripQueries)
        runStrip(query, std::min(block.queries - query, stripQueries), key);
    }
  }

private:
  struct Row {
    /// The keys from here on are hidden. It is at least 1.
    int64_t keys;
    float highest;
    /// Of e^(score - highest).
    float sum;
  };

  /// Some queries against some keys of one chunk.
  struct Tile {
    int64_t firstQuery, queries, firstKey, keys;
    float *results;
  };

  int64_t countKeys(int64_t query) const {
    int64_t keys = block.keys;
    if (block.params.causal)
      keys = std::min(keys, block.firstQuery + query + 1);
    const Matrix &mask = block.mask;
    if (!mask.data || !block.params.booleanMask)
      return keys;
    if (mask.columnBytes == 1)
      while (keys > 8 && load<uint64_t>(mask.at(query, keys - 8)) == 0)
        keys -= 8;
    while (keys > 1 && *mask.at(query, keys - 1) == 0)
      --keys;
    return keys;
  }

  void packChunk(int64_t firstKey, int64_t keys) {
    packRightTransposed(block.key.from(firstKey), keys, block.depth,
                        layout.keysInPairs, scratch + layout.keys,
                        layout.keyPanel);
    packRight(block.value.from(firstKey), keys, block.valueDepth,
              layout.valuesInPairs, scratch + layout.values, layout.valuePanel);
  }

  void runStrip(int64_t firstQuery, int64_t queries, int64_t firstKey) {
    int64_t remaining = 0;
    for (int64_t i = 0; i < queries; ++i)
      remaining = std::max(remaining, rows[firstQuery + i].keys - firstKey);
    if (remaining == 0)
      return;
    // With one chunk no result outlives its strip, so all use the same memory.
    int64_t slot = block.keys > chunkKeys ? firstQuery : 0;
    Tile tile = {firstQuery, queries, firstKey, std::min(remaining, chunkKeys),
                 scratch + layout.results + slot * layout.resultStride};
    computeScores(tile);
    std::array<float, stripQueries> highest;
    maskScores(tile, highest.data());
    computeWeights(tile, highest.data());
    addValues(tile);
    if (remaining <= chunkKeys)
      writeResults(tile);
  }

  float *getScores(int64_t i) const {
    return scratch + layout.scores + i * layout.scoreStride;
  }

  /// How many of the tile's keys its query `i` may see.
  int64_t countVisible(const Tile &tile, int64_t i) const {
    return std::clamp<int64_t>(rows[tile.firstQuery + i].keys - tile.firstKey,
                               0, tile.keys);
  }

  /// Rows of a merged buffer lie too far apart for the hardware to foresee.
  /// Each query asks for a few lines, since a burst of requests would stall it.
  AMP_INLINE void prefetchFor(int64_t query) const {
    prefetchRow(block.result, query, block.valueDepth);
    if (query + stripQueries < block.queries)
      prefetchRow(block.query, query + stripQueries, block.depth);
    if (block.nextKey.data && query < block.keys) {
      prefetchRow(block.nextKey, query, block.depth);
      prefetchRow(block.nextValue, query, block.valueDepth);
    }
  }

  void computeScores(const Tile &tile) {
    packLeft(block.query.from(tile.firstQuery), tile.queries, block.depth,
             layout.keysInPairs, scratch, layout.queryStride);
    if (!isDirect)
      return multiply({scratch, layout.queryStride, scratch + layout.keys,
                       layout.keyPanel, getScores(0), layout.scoreStride,
                       countWords(block.depth, layout.keysInPairs),
                       layout.keysInPairs, /*accumulates=*/false},
                      tile.queries, tile.keys);
    for (int64_t i = 0; i < tile.queries; ++i)
      multiplyRowByTransposed(scratch + i * layout.queryStride,
                              block.key.from(tile.firstKey), tile.keys,
                              block.depth, getScores(i));
  }

  /// Scales and masks the scores, and finds the maximum of each query's.
  void maskScores(const Tile &tile, float *highest) {
    const Floats scale = splat(block.params.scale);
    auto adjustRows = [&](auto adjust) {
      for (int64_t i = 0; i < tile.queries; ++i)
        highest[i] = adjustScores(getScores(i), countVisible(tile, i),
                                  [&](Floats x, int64_t key, int64_t count) {
                                    return adjust(x, i, key, count);
                                  });
    };
    if (!block.mask.data)
      return adjustRows(
          [=](Floats x, int64_t, int64_t, int64_t) { return x * scale; });

    const Matrix mask = block.mask.from(tile.firstQuery, tile.firstKey);
    if (!block.params.booleanMask)
      return withTypeAndStride(mask, [&](auto addend) {
        adjustRows([=](Floats x, int64_t i, int64_t key, int64_t count) {
          return multiplyAdd(x, scale, addend.read(i, key, count));
        });
      });

    auto hide = [&](auto isDense) {
      adjustRows([=](Floats x, int64_t i, int64_t key, int64_t count) {
        auto keeps = loadElements<Bytes, 1, decltype(isDense)::value>(
            mask.at(i, key), mask.columnBytes, count);
        return __builtin_convertvector(keeps, Integers) != 0 ? x * scale
                                                             : splat(-INFINITY);
      });
    };
    if (mask.columnBytes == 1)
      hide(std::true_type());
    else
      hide(std::false_type());
  }

  /// Turns scores into weights that are not yet divided by their sum.
  void computeWeights(const Tile &tile, const float *highest) {
    for (int64_t i = 0; i < tile.queries; ++i) {
      prefetchFor(tile.firstQuery + i);
      Row &row = rows[tile.firstQuery + i];
      float previous = row.highest;
      row.highest = std::max(previous, highest[i]);
      // Scores of -inf weigh 0 even if there has been no other yet.
      float shift = row.highest == -INFINITY ? 0 : row.highest;
      if (tile.firstKey > 0 && row.highest != previous) {
        Floats decay = expOfNonPositive(splat(previous - shift));
        row.sum *= decay[0];
        float *result = tile.results + i * layout.resultStride;
        for (int64_t j = 0; j < block.valueDepth; j += lanes)
          store(result + j, load(result + j) * decay);
      }
      int64_t count = countVisible(tile, i);
      row.sum +=
          layout.valuesInPairs
              ? exponentiate<hasPairCode>(getScores(i), count, tile.keys, shift)
              : exponentiate<false>(getScores(i), count, tile.keys, shift);
    }
  }

  void addValues(const Tile &tile) {
    bool accumulates = tile.firstKey > 0;
    if (!isDirect)
      return multiply({getScores(0), layout.scoreStride,
                       scratch + layout.values, layout.valuePanel, tile.results,
                       layout.resultStride,
                       countWords(tile.keys, layout.valuesInPairs),
                       layout.valuesInPairs, accumulates},
                      tile.queries, block.valueDepth);
    for (int64_t i = 0; i < tile.queries; ++i)
      multiplyRow(getScores(i), block.value.from(tile.firstKey), tile.keys,
                  block.valueDepth, tile.results + i * layout.resultStride,
                  accumulates);
  }

  void writeResults(const Tile &tile) {
    const int64_t columns = block.valueDepth;
    withTypeAndStride(block.result.from(tile.firstQuery), [&](auto matrix) {
      for (int64_t i = 0; i < tile.queries; ++i) {
        // A sum of 0 otherwise gives 0 * inf, which is the NaN that is wanted.
        float sum = rows[tile.firstQuery + i].sum;
        float factor = sum == 0 && block.params.zeroMaskedRows ? 0 : 1 / sum;
        const float *result = tile.results + i * layout.resultStride;
        for (int64_t j = 0; j < columns; j += lanes)
          matrix.write(i, j, columns - j, load(result + j) * factor);
      }
    });
  }

  const AttentionBlock block;
  const AttentionScratch layout;
  float *const scratch;
  const bool isDirect;
  std::array<Row, AttentionBlock::maxQueries> rows;
};

template <AttentionMethod Method>
void runAttention(const AttentionBlock &block, void *scratch) {
  BlockAttention(block, Method, scratch).run();
}

template <AttentionMethod Method>
AttentionKernel describeAttention(const char *name,
                                  const AttentionBlock &largest) {
  return {name, 4 * AttentionScratch(largest, Method).size,
          runAttention<Method>};
}

inline AttentionKernel selectAttention(const AttentionBlock &largest,
                                       bool hasPairs) {
  using Method = AttentionMethod;
  // Packing costs about as much as this many passes over the keys and values.
  constexpr int64_t maxDirectQueries = 2;
  if (largest.queries <= maxDirectQueries && largest.key.hasDenseRows() &&
      largest.value.hasDenseRows())
    return describeAttention<Method::Direct>("amp:attention:direct", largest);
  AttentionScratch paired(largest, Method::Pairs);
  if (hasPairCode && hasPairs && (paired.keysInPairs || paired.valuesInPairs))
    return describeAttention<Method::Pairs>("amp:attention:bf16", largest);
  return describeAttention<Method::Widened>("amp:attention:f32", largest);
}
