//===- Pieces.h - One thread's work on one panel ----------------*- C++ -*-===//
//
// A body for ForEachTarget.h.
//
//===----------------------------------------------------------------------===//

/// Gives `Vectors` vectors of each row their bias and post-ops, and writes
/// them. The last vector has `lastCount` columns.
template <int Vectors, AmpFloatType Type>
AMP_INLINE void finishColumns(const PanelProduct &product,
                              TypedMatrix<Type, true> result, const float *sums,
                              const float *bias, int64_t rows,
                              int64_t lastCount, bool roundsNatively) {
  const int postOpCount = product.postOps.count;
  auto count = [=](int i) { return i + 1 < Vectors ? lanes : lastCount; };
  const int64_t biasStride = product.biasStride;
  for (int64_t row = 0; row < rows;
       ++row, sums += panelColumns, bias += biasStride) {
    Floats x[Vectors];
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i)
      x[i] = load(sums + i * lanes) + load(bias + i * lanes);
    for (int index = 0; index < postOpCount; ++index) {
      const AmpPostOp &op = product.postOps.ops[index];
      if (op.kind != AMP_POST_OP_SUM) {
        activate<Vectors>(op, x);
        continue;
      }
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i)
        x[i] += result.read(row, i * lanes, count(i));
    }
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      if constexpr (hasPairCode && Type == AMP_BF16) {
        if (roundsNatively) {
          storeElements<2, true>(result.at(row, i * lanes), 2, count(i),
                                 roundToBf16Natively(x[i]));
          continue;
        }
      }
      result.write(row, i * lanes, count(i), x[i]);
    }
  }
}

/// `sums` and `bias` begin at the first of the `columns` that `to` has.
template <AmpFloatType Type>
void finishTile(const PanelProduct &product, TypedMatrix<Type, true> to,
                const float *sums, const float *bias, int64_t rows,
                int64_t columns) {
  constexpr int group = 4;
  const bool roundsNatively = product.source.type == AMP_BF16;
  for (int64_t column = 0; column < columns;) {
    TypedMatrix<Type, true> part = {to.matrix.from(0, column)};
    if (columns - column >= group * lanes) {
      finishColumns<group>(product, part, sums + column, bias + column, rows,
                           lanes, roundsNatively);
      column += group * lanes;
    } else {
      finishColumns<1>(product, part, sums + column, bias + column, rows,
                       columns - column, roundsNatively);
      column += lanes;
    }
  }
}

/// Turns `terms` rows of a narrow panel into rows of an f32 panel.
inline void widenPanelRows(const char *from, AmpFloatType type, int64_t terms,
                           int64_t width, float *to) {
  if (type == AMP_F16) {
    for (int64_t i = 0; i < terms * width; i += lanes)
      store(to + i, widenF16(load<Halves>(from + 2 * i)));
    return;
  }
  for (int64_t row = 0; row < terms; row += 2, to += 2 * width) {
    for (int64_t i = 0; i < width; i += lanes, from += sizeof(Words)) {
      auto pairs = load<Words>(from);
      store(to + i, pairs << 16);
      store(to + width + i, pairs & 0xffff0000);
    }
  }
}

/// The depth is cut into chunks, which all rows meet in turn. Meanwhile they
/// prefetch the next packed chunk, evenly, so that memory is never waited for.
inline void multiplyPiece(const PanelProduct &product, const PanelPiece &piece,
                          PanelScratch &scratch) {
  const Panels &weights = product.weights;
  const int64_t width = weights.getWidth(piece.panel);
  const int64_t column = piece.panel * panelColumns;
  const int64_t columns = std::min(panelColumns, weights.columns - column);
  const bool packsFirst = product.unpacked.data != nullptr;
  // Many rows repay widening the weights once, rather than in each tile.
  const bool widensFirst =
      product.source.type != weights.type && piece.rows > 4 * tileRows;
  const TileKind kind = product.source.type == AMP_BF16 ? TileKind::Pairs
                        : weights.type == AMP_F32 || widensFirst ? TileKind::F32
                        : weights.type == AMP_BF16 ? TileKind::WidenBf16
                                                   : TileKind::WidenF16;
  const int64_t stepTerms =
      kind == TileKind::Pairs || kind == TileKind::WidenBf16 ? 2 : 1;

  // With 16 registers, a full tile leaves none for widening bf16.
  const bool lacksRegisters = lanes < 16 && kind == TileKind::WidenBf16;
  const int64_t tiles =
      divideUp(piece.rows, tileRows - (lacksRegisters ? 1 : 0));

  // Few rows are soon done with a chunk, so theirs stay in the first cache. One
  // or two only wait for memory, and gain from prefetching further ahead.
  const int64_t maxSteps = piece.rows <= 2 ? 96 : 32 * tiles;
  const int64_t maxTerms =
      std::min(packsFirst ? maxPackingSteps : maxChunkSteps, maxSteps) *
      stepTerms;
  const int64_t chunkTerms =
      roundUp(divideUp(weights.depth, divideUp(weights.depth, maxTerms)), 2);
  const bool isOneChunk = chunkTerms >= weights.depth;
  const int64_t strips = divideUp(
      width, lanes * getStripVectors(int(divideUp(piece.rows, tiles))));
  const int64_t lowHeight = piece.rows / tiles, tallTiles = piece.rows % tiles;

  alignas(64) float bias[panelColumns] = {};
  if (product.bias && !product.biasStride)
    std::copy_n(product.bias + column, columns, bias);

  PanelTile tile;
  tile.sourceRowBytes = product.source.rowBytes;
  tile.stepBytes = width * (kind == TileKind::WidenF16 ? 2 : 4);
  const int64_t stepBytes = width * weights.getElementBytes() * stepTerms;
  tile.aheadStep = packsFirst ? 0 : divideUp(stepBytes, tiles * strips);
  auto *const chunk = reinterpret_cast<char *>(scratch.chunk);
  for (int64_t term = 0; term < weights.depth; term += chunkTerms) {
    tile.terms = std::min(chunkTerms, weights.depth - term);
    tile.accumulates = term > 0;
    tile.weights = chunk;
    if (packsFirst)
      packPanels(product.unpacked.from(term, column),
                 {chunk, tile.terms, columns, weights.type});
    else if (widensFirst)
      widenPanelRows(weights.at(piece.panel, term), weights.type, tile.terms,
                     width, scratch.chunk);
    else
      tile.weights = weights.at(piece.panel, term);
    const bool isLast = term + chunkTerms >= weights.depth;
    const int64_t steps = tile.terms / stepTerms;
    tile.ahead = packsFirst ? nullptr
                 : isLast   ? weights.at(piece.next)
                            : weights.at(piece.panel, term + chunkTerms);

    for (int64_t index = 0, row = 0; index < tiles; ++index) {
      const int64_t height = lowHeight + (index < tallTiles ? 1 : 0);
      const Matrix result = product.result.from(piece.firstRow + row, column);
      tile.source = product.source.at(piece.firstRow + row, term);
      tile.sums = scratch.sums + (isOneChunk ? 0 : row * panelColumns);
      for (int64_t i = 0; isLast && i < height; ++i)
        prefetchRow(result, i, columns);
      multiplyAcrossPanel(kind, tile, height, width, steps);
      const int64_t biasRow = (piece.firstRow + row) * product.biasStride;
      const float *tileBias =
          product.biasStride ? product.bias + biasRow + column : bias;
      if (isLast)
        withType<true>(result, [&](auto to) {
          finishTile(product, to, tile.sums, tileBias, height, columns);
        });
      tile.ahead += tile.aheadStep * steps * strips;
      row += height;
    }
  }
}

inline void multiplyRows(const Matrix &source, int64_t rows,
                         const Panels &chunk, float *sums, bool accumulates) {
  const TileKind kind =
      chunk.type == AMP_BF16 ? TileKind::Pairs : TileKind::F32;
  const int64_t width = chunk.getWidth(0), tiles = divideUp(rows, tileRows);
  PanelTile tile = {};
  tile.sourceRowBytes = source.rowBytes;
  tile.weights = chunk.data;
  tile.stepBytes = width * 4;
  tile.terms = chunk.depth;
  tile.accumulates = accumulates;
  const int64_t lowHeight = rows / tiles, tallTiles = rows % tiles;
  for (int64_t index = 0, row = 0; index < tiles; ++index) {
    const int64_t height = lowHeight + (index < tallTiles ? 1 : 0);
    tile.source = source.at(row);
    tile.sums = sums + row * panelColumns;
    multiplyAcrossPanel(kind, tile, height, width, /*steps=*/0);
    row += height;
  }
}
