//===- PackCodes.h - From f32 to the layout of Codes.h ----------*- C++ -*-===//
//
// A body for ForEachTarget.h. Each lane converts a line of its own, so scales
// need no reduction across lanes.
//
//===----------------------------------------------------------------------===//

using Shorts [[gnu::vector_size(4 * lanes)]] = uint16_t;

/// The terms that are held at once. A longer block is read twice.
constexpr int64_t pieceTerms = 64;

/// Reads `count` terms of a group of lines, and four zeros after them. Returns
/// each line's largest magnitude.
[[gnu::noinline]] inline Integers readTerms(const CodeSource &source,
                                            const Codes &codes, int64_t group,
                                            int64_t first, int64_t count,
                                            Floats *terms) {
  int64_t lines = std::clamp<int64_t>(codes.lines - group * lanes, 0, lanes);
  auto read = [&](int64_t line, int64_t term, int64_t available) {
    const float *from = source.data +
                        (group * lanes + line) * source.lineStride +
                        (first + term) * source.termStride;
    return loadElements<Floats, 4, true>(reinterpret_cast<const char *>(from),
                                         4, available);
  };
  if (source.lineStride == 1 && lines == lanes) {
    int64_t stride = source.termStride;
    const float *from = source.data + group * lanes + first * stride;
    for (int64_t term = 0; term < count; ++term, from += stride) {
      terms[term] = load(from);
      // A block's rows are too many streams for the hardware to follow.
      __builtin_prefetch(from + 32, /*rw=*/0, /*locality=*/2);
    }
  } else if (source.lineStride == 1) {
    for (int64_t term = 0; term < count; ++term)
      terms[term] = lines > 0 ? read(0, term, lines) : Floats{};
  } else {
    for (int64_t term = 0; term < count; term += lanes) {
      Floats square[lanes];
      int64_t available = codes.depth - first - term;
      bool isWhole = lines == lanes && available >= lanes;
      AMP_UNROLL
      for (int line = 0; line < lanes; ++line)
        square[line] = isWhole        ? read(line, term, lanes)
                       : line < lines ? read(line, term, available)
                                      : Floats{};
      transpose(square);
      std::copy_n(square, lanes, terms + term);
    }
  }
  std::fill_n(terms + count, 4, Floats{});
  Integers largest = {};
  for (int64_t term = 0; term < count; ++term)
    largest = larger(largest, getMagnitudeBits(terms[term]));
  return largest;
}

/// Writes the steps of `count` terms. `encode` leaves a code in the low bits.
template <int Bits, typename Encode>
AMP_INLINE uint32_t *writeSteps(const Floats *terms, int64_t count,
                                uint32_t *to, const Encode &encode) {
  for (int64_t term = 0; term < count; term += 32 / Bits, to += lanes) {
    Words step = {};
    AMP_UNROLL
    for (int index = 0; index < 32 / Bits; ++index)
      step |= (encode(terms[term + index]) & ((1 << Bits) - 1)) << index * Bits;
    store(to, step);
  }
  return to;
}

/// Converts one block of a group, and returns its scales.
template <Spacing Kind, AmpRounding Rounding>
AMP_INLINE Floats packBlock(const BlockRounder<Kind, Rounding> &rounder,
                            const CodeSource &source, const Codes &codes,
                            int64_t group, int64_t block) {
  int64_t first = block * codes.blockSize;
  int64_t size = std::min(codes.blockSize, codes.depth - first);
  Floats terms[pieceTerms + 4];
  Integers largest = {};
  for (int64_t start = 0; start < size; start += pieceTerms) {
    int64_t count = std::min(size - start, pieceTerms);
    largest = larger(
        largest, readTerms(source, codes, group, first + start, count, terms));
  }

  const CodeGrid &grid = source.grid;
  BlockScales scales = getBlockScales(grid, largest), own = scales;
  if constexpr (Kind == Spacing::Fbgemm) {
    Integers saturates = scales.scale > grid.greatestScale;
    own = {saturates ? splat(grid.greatestScale) : scales.scale,
           saturates ? splat(1 / grid.greatestScale) : scales.inverse};
  }
  // In a sum with this, an integer lies in the low bits as two's complement.
  Floats shifter = splat(0x1.8p23F + (codes.hasOffsets ? 0 : codes.excess));
  Floats codeOfOne = splat(grid.codeOfOne);
  auto encode = [&](Floats x) {
    Floats elements = Kind == Spacing::Fbgemm
                          ? rounder.getValues(x, scales) * own.inverse
                          : rounder.getElements(x, scales);
    return Words(multiplyAdd(elements, codeOfOne, shifter));
  };

  uint32_t *header = codes.at(group, block);
  uint32_t *steps = header + codes.headers * lanes, *to = steps;
  for (int64_t start = 0; start < size; start += pieceTerms) {
    int64_t count = std::min(size - start, pieceTerms);
    if (size > pieceTerms)
      readTerms(source, codes, group, first + start, count, terms);
    to = codes.hasBytes ? writeSteps<8>(terms, count, to, encode)
                        : writeSteps<16>(terms, count, to, encode);
  }
  std::fill(to, header + codes.getBlockWords(), 0);

  if (codes.hasOffsets) {
    Words excess = Words{} + uint32_t(codes.excess) * 0x01010101;
    Shorts offsets = {};
    for (; steps < to; steps += lanes)
      offsets -= Shorts(dotBytes(excess, load<Words>(steps)));
    store(header + lanes, offsets);
  }
  Floats units = largest == 0 ? Floats{} : own.scale * grid.finestStep;
  store(header, units);
  return units;
}

/// Converts at most `Count` groups, a block of each in turn.
template <int Count, typename Rounder>
void packGroups(Rounder rounder, const CodeSource &source, Codes &codes,
                int64_t begin, int64_t count) {
  Floats least[Count], greatest[Count] = {};
  std::fill_n(least, count, splat(INFINITY));
  for (int64_t block = 0; block < codes.blocks; ++block)
    for (int64_t index = 0; index < count; ++index) {
      Floats scales = packBlock(rounder, source, codes, begin + index, block);
      least[index] =
          ((scales > 0) & (scales < least[index])) ? scales : least[index];
      greatest[index] = maximum(scales, greatest[index]);
    }
  for (int64_t index = 0; index < count; ++index)
    codes.ranges[begin + index] = {-maximumOfLanes(-least[index]),
                                   maximumOfLanes(greatest[index])};
}

/// Converts a range of groups.
inline void packCodes(const CodeSource &source, Codes &codes, int64_t begin,
                      int64_t end) {
  // Either way, the source is read in long runs.
  constexpr int maxGroups = 512 / lanes;
  int64_t together = source.lineStride == 1 ? maxGroups : 1;
  withBlockRounder(source.grid, [&](const auto &rounder) {
    for (int64_t group = begin; group < end; group += together)
      packGroups<maxGroups>(rounder, source, codes, group,
                            std::min(together, end - group));
  });
}
