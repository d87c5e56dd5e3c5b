//===- LayerNormBackwardRows.h - A layer norm's gradient by rows *- C++ -*-===//
//
// A body for ForEachTarget.h. A row is read from memory once, for its sums, and
// again from the first-level cache as its result is written.
//
//===----------------------------------------------------------------------===//

/// Adds the gradients of the shift and of the scale to the block's sums.
inline void differentiateRows(RowGradientOperands op, RowBlock block) {
  for (int64_t row = block.begin; row < block.end; ++row) {
    float mean = op.means ? op.means[row] : 0, inverse = op.inverses[row];
    std::array<Floats, 4> sums = {}, products = {};
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto gradient = AnyMatrix{op.gradient}.read(row, strip);
      auto x = AnyMatrix{op.source}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        int64_t at = strip.at(i);
        Floats product = gradient[i] * ((x[i] - mean) * inverse);
        if (strip.count < lanes)
          product = keepFirst(int(strip.count), product, 0);
        store(block.first + at, load(block.first + at) + gradient[i]);
        store(block.second + at, load(block.second + at) + product);
        sums[i] = multiplyAdd(gradient[i], load(op.scale + at), sums[i]);
        products[i] = multiplyAdd(product, load(op.scale + at), products[i]);
      }
    });

    auto average = [&](const auto &parts) __attribute__((always_inline)) {
      return sumOfLanes(parts[0] + parts[1] + (parts[2] + parts[3])) /
             float(op.width);
    };
    Floats offset = splat(op.means ? -average(sums) : 0);
    Floats slope = splat(-average(products) * inverse);
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto gradient = AnyMatrix{op.gradient}.read(row, strip);
      auto x = AnyMatrix{op.source}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        Floats centered =
            multiplyAdd(gradient[i], load(op.scale + strip.at(i)), offset);
        x[i] = multiplyAdd(x[i] - mean, slope, centered) * inverse;
      }
      AnyMatrix{op.result, op.roundsNatively}.write(row, strip, x.data());
    });
  }
}
