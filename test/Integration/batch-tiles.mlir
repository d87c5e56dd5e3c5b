// These images are large enough that a batch passes in several tiles.

// RUN: env OMP_NUM_THREADS=2 %compare %s --types f32 bf16 --sizes 0 3

!weights = tensor<8x8x1xf32>
!images = tensor<5x48000x8xf32>
!batch = tensor<?x48000x8xf32>
#same = affine_map<(n, x, c) -> (n, x, c)>
#mirrored = affine_map<(n, x, c) -> (4 - n, x, c)>

func.func @chain(%x: !images, %w: !weights {amp.frozen}) -> (!images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%0 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> !images
  %2 = dnn.convolution <channels_last> ins(%1, %w : !images, !weights) outs(%0 : !images) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %2 : !images
}

func.func @outputs_share_an_addend(%x: !images, %w: !weights {amp.frozen}) -> (!images, !images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%x : !images) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = dnn.convolution <channels_last> ins(%0, %w : !images, !weights) outs(%0 : !images) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %0, %1 : !images, !images
}

func.func @mixes_images(%x: !images, %w: !weights {amp.frozen}) -> (!images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = linalg.generic {indexing_maps = [#mirrored, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%0 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> !images
  %2 = dnn.convolution <channels_last> ins(%1, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %3 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %image = linalg.index 0 : index
    %integer = arith.index_cast %image : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %value = arith.addf %in, %float : f32
    linalg.yield %value : f32
  } -> !images
  %4 = dnn.convolution <channels_last> ins(%3, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %4 : !images
}

func.func @dynamic(%x: !batch, %skip: !batch, %w: !weights {amp.frozen}) -> (!batch) {
  %0 = dnn.convolution <channels_last> ins(%x, %w : !batch, !weights) outs(%skip : !batch) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !batch
  %1 = dnn.convolution <channels_last> ins(%0, %w : !batch, !weights) outs(%x : !batch) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !batch
  return %1 : !batch
}
