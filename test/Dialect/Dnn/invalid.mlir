// RUN: amp-opt %s --split-input-file --verify-diagnostics

func.func @too_many_dimensions(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>, %init: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{takes at most 12 dimensions}}
  %y = dnn.softmax ins(%x : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) outs(%init : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {axis = 0} -> tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @tensor_and_memref(%x: memref<2xf32>, %init: tensor<2xf32>) {
  // expected-error @below {{cannot mix tensors and memrefs}}
  %y = dnn.softmax ins(%x : memref<2xf32>) outs(%init : tensor<2xf32>) {axis = 0} -> tensor<2xf32>
  return
}

// -----

func.func @element_type(%x: tensor<2xf64>, %init: tensor<2xf32>) {
  // expected-error @below {{must be tensor or memref of f32, bf16 or f16, but got 'tensor<2xf64>'}}
  %y = dnn.softmax ins(%x : tensor<2xf64>) outs(%init : tensor<2xf32>) {axis = 0} -> tensor<2xf32>
  return
}

// -----

func.func @convolution_ranks(%x: tensor<1x4x8xf32>, %w: tensor<2x4xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{expects a source and weights of one rank, at least 3}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_spatial_rank(%x: tensor<1x1x1x1x1x1xf32>, %w: tensor<1x1x1x1x1x1xf32>, %init: tensor<1x1x1x1x1x1xf32>) {
  // expected-error @below {{expects a source with 1 to 3 spatial dimensions}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x1x1x1x1x1xf32>, tensor<1x1x1x1x1x1xf32>) outs(%init : tensor<1x1x1x1x1x1xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x1x1x1x1x1xf32>
  return
}

// -----

func.func @convolution_attribute_length(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{expects a window, strides, dilations and pads for 1 spatial dimensions}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_zero_stride(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @+2 {{attribute 'strides' failed to satisfy constraint}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 0>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_negative_pad(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @+2 {{attribute 'pads_end' failed to satisfy constraint}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: -1>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_zero_groups(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @+2 {{attribute 'groups' failed to satisfy constraint}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, groups = 0} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_wide_window(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{has a window that does not fit spatial dimension 0}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 4>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_empty_window(%x: tensor<1x4x8xf32>, %w: tensor<2x4x0xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{has a window that does not fit spatial dimension 0}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x0xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_dilation_overflows(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{has a window that does not fit spatial dimension 0}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 9223372036854775807>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_pad_overflows(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{has a window that does not fit spatial dimension 0}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 9223372036854775807>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_result(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{expects a result of type 'tensor<1x2x4xf32>', not 'tensor<1x2x6xf32>'}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_result_in_other_layout(%x: tensor<1x8x4xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{expects a result of type 'tensor<1x6x2xf32>', not 'tensor<1x2x6xf32>'}}
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<1x8x4xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_source_groups(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{cannot split 4 channels into 3 groups}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, groups = 3} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_result_groups(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{cannot split 2 channels into 4 groups}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, groups = 4} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_channels(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>) {
  // expected-error @below {{has 2 source channels per group, but weights for 4}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, groups = 2} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @convolution_bias(%x: tensor<1x4x8xf32>, %w: tensor<2x4x3xf32>, %init: tensor<1x2x6xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{expects a bias of type 'tensor<2xf32>', not 'tensor<4xf32>'}}
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<1x4x8xf32>, tensor<2x4x3xf32>) bias(%b : tensor<4xf32>) outs(%init : tensor<1x2x6xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x2x6xf32>
  return
}

// -----

func.func @matmul_of_vector(%x: tensor<3xf32>, %w: tensor<3x4xf32>, %init: tensor<4xf32>) {
  // expected-error @below {{expects a source and a result of one rank, at least 2}}
  %y = dnn.matmul ins(%x, %w : tensor<3xf32>, tensor<3x4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @matmul_result_rank(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<1x2x4xf32>) {
  // expected-error @below {{expects a source and a result of one rank, at least 2}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @matmul_weights_rank(%x: tensor<2x3xf32>, %w: tensor<1x3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects weights of rank 2 or of the source's rank}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<1x3x4xf32>) outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_permutes_packed(%x: tensor<2x3xf32>, %w: !dnn.packed<4x3xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{cannot permute packed weights}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, !dnn.packed<4x3xf32>) outs(%init : tensor<2x4xf32>) {weights_permutation = array<i64: 1, 0>} -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_source_permutation(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects 'source_permutation' to be a permutation of 2 dimensions}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) {source_permutation = array<i64: 0, 0>} -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_weights_permutation(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects 'weights_permutation' to be a permutation of 2 dimensions}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) {weights_permutation = array<i64: 0>} -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_result_permutation(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects 'result_permutation' to be a permutation of 2 dimensions}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) {result_permutation = array<i64: -1, 0>} -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_reduction(%x: tensor<2x3xf32>, %w: tensor<5x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects weights of type 'tensor<3x4xf32>', not 'tensor<5x4xf32>'}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<5x4xf32>) outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_batch(%x: tensor<6x2x3xf32>, %w: tensor<5x3x4xf32>, %init: tensor<6x2x4xf32>) {
  // expected-error @below {{expects weights of type 'tensor<6x3x4xf32>', not 'tensor<5x3x4xf32>'}}
  %y = dnn.matmul ins(%x, %w : tensor<6x2x3xf32>, tensor<5x3x4xf32>) outs(%init : tensor<6x2x4xf32>) -> tensor<6x2x4xf32>
  return
}

// -----

func.func @matmul_result(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{expects a result of type 'tensor<4x2xf32>', not 'tensor<2x4xf32>'}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) {result_permutation = array<i64: 1, 0>} -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_bias(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>, %b: tensor<1x4xf32>) {
  // expected-error @below {{expects a bias of type 'tensor<4xf32>', not 'tensor<1x4xf32>'}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) bias(%b : tensor<1x4xf32>) outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @two_sums(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{takes at most one 'sum' post-op}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) post_ops [sum, relu, sum] -> tensor<2x4xf32>
  return
}

// -----

func.func @too_many_post_ops(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %init: tensor<2x4xf32>) {
  // expected-error @below {{takes at most 8 post-ops}}
  %y = dnn.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%init : tensor<2x4xf32>) post_ops [tanh, tanh, tanh, tanh, tanh, tanh, tanh, tanh, tanh] -> tensor<2x4xf32>
  return
}

// -----

// expected-error @below {{a post-op's parameters must be f32 numbers}}
func.func private @not_a_number() attributes {test.post_op = #dnn.post_op<relu(0x7FC00000)>}

// -----

// expected-error @below {{'clip' takes a lower and an upper bound}}
func.func private @one_bound() attributes {test.post_op = #dnn.post_op<clip(0.0)>}

// -----

// expected-error @below {{'clip' takes a lower and an upper bound}}
func.func private @crossed_bounds() attributes {test.post_op = #dnn.post_op<clip(6.0, 0.0)>}

// -----

// expected-error @below {{too many parameters for 'relu'}}
func.func private @two_slopes() attributes {test.post_op = #dnn.post_op<relu(0.1, 0.2)>}

// -----

// expected-error @below {{too many parameters for 'sum'}}
func.func private @scaled_sum() attributes {test.post_op = #dnn.post_op<sum(2.0)>}

// -----

func.func @pool_spatial_rank(%x: tensor<1x2xf32>, %init: tensor<1x2xf32>) {
  // expected-error @below {{expects a source with 1 to 3 spatial dimensions}}
  %y = dnn.pool <max> <channels_first> ins(%x : tensor<1x2xf32>) outs(%init : tensor<1x2xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 2>} -> tensor<1x2xf32>
  return
}

// -----

func.func @pool_channels(%x: tensor<1x2x8xf32>, %init: tensor<1x3x7xf32>) {
  // expected-error @below {{expects a result of type 'tensor<1x2x7xf32>', not 'tensor<1x3x7xf32>'}}
  %y = dnn.pool <max> <channels_first> ins(%x : tensor<1x2x8xf32>) outs(%init : tensor<1x3x7xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 2>} -> tensor<1x3x7xf32>
  return
}

// -----

func.func @pool_pad(%x: tensor<1x2x8xf32>, %init: tensor<1x2x9xf32>) {
  // expected-error @below {{expects each pad to be smaller than the window}}
  %y = dnn.pool <max> <channels_first> ins(%x : tensor<1x2x8xf32>) outs(%init : tensor<1x2x9xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 2>, window = array<i64: 2>} -> tensor<1x2x9xf32>
  return
}

// -----

func.func @batch_norm_rank(%x: tensor<3xf32>, %v: tensor<3xf32>, %init: tensor<3xf32>) {
  // expected-error @below {{expects a source of rank 2 to 5}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<3xf32>) affine(%v, %v : tensor<3xf32>, tensor<3xf32>)
      statistics(%v, %v : tensor<3xf32>, tensor<3xf32>) outs(%init : tensor<3xf32>) {epsilon = 0.0 : f32} -> tensor<3xf32>
  return
}

// -----

func.func @batch_norm_scale(%x: tensor<2x3xf32>, %v: tensor<3xf32>, %init: tensor<2x3xf32>, %bad: tensor<4xf32>) {
  // expected-error @below {{expects a scale of type 'tensor<3xf32>', not 'tensor<4xf32>'}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<2x3xf32>) affine(%bad, %v : tensor<4xf32>, tensor<3xf32>)
      statistics(%v, %v : tensor<3xf32>, tensor<3xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.0 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @batch_norm_shift(%x: tensor<2x3xf32>, %v: tensor<3xf32>, %init: tensor<2x3xf32>, %bad: tensor<4xf32>) {
  // expected-error @below {{expects a shift of type 'tensor<3xf32>', not 'tensor<4xf32>'}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<2x3xf32>) affine(%v, %bad : tensor<3xf32>, tensor<4xf32>)
      statistics(%v, %v : tensor<3xf32>, tensor<3xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.0 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @batch_norm_mean(%x: tensor<2x3xf32>, %v: tensor<3xf32>, %init: tensor<2x3xf32>, %bad: tensor<4xf32>) {
  // expected-error @below {{expects a mean of type 'tensor<3xf32>', not 'tensor<4xf32>'}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<2x3xf32>) affine(%v, %v : tensor<3xf32>, tensor<3xf32>)
      statistics(%bad, %v : tensor<4xf32>, tensor<3xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.0 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @batch_norm_variance(%x: tensor<2x3xf32>, %v: tensor<3xf32>, %init: tensor<2x3xf32>, %bad: tensor<4xf32>) {
  // expected-error @below {{expects a variance of type 'tensor<3xf32>', not 'tensor<4xf32>'}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<2x3xf32>) affine(%v, %v : tensor<3xf32>, tensor<3xf32>)
      statistics(%v, %bad : tensor<3xf32>, tensor<4xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.0 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @batch_norm_result(%x: tensor<2x3xf32>, %v: tensor<3xf32>, %init: tensor<3x2xf32>) {
  // expected-error @below {{expects a result of type 'tensor<2x3xf32>', not 'tensor<3x2xf32>'}}
  %y = dnn.batch_norm <channels_first> ins(%x : tensor<2x3xf32>) affine(%v, %v : tensor<3xf32>, tensor<3xf32>)
      statistics(%v, %v : tensor<3xf32>, tensor<3xf32>) outs(%init : tensor<3x2xf32>) {epsilon = 0.0 : f32} -> tensor<3x2xf32>
  return
}

// -----

func.func @softmax_axis(%x: tensor<2x3xf32>, %init: tensor<2x3xf32>) {
  // expected-error @below {{has no dimension 2}}
  %y = dnn.softmax ins(%x : tensor<2x3xf32>) outs(%init : tensor<2x3xf32>) {axis = 2} -> tensor<2x3xf32>
  return
}

// -----

func.func @softmax_result(%x: tensor<2x3xf32>, %init: tensor<2x1xf32>) {
  // expected-error @below {{expects a result of type 'tensor<2x3xf32>', not 'tensor<2x1xf32>'}}
  %y = dnn.softmax ins(%x : tensor<2x3xf32>) outs(%init : tensor<2x1xf32>) {axis = 1} -> tensor<2x1xf32>
  return
}

// -----

func.func @reorder_permutation(%x: tensor<2x3xf32>, %init: tensor<3x2xf32>) {
  // expected-error @below {{expects 'permutation' to be a permutation of 2 dimensions}}
  %y = dnn.reorder ins(%x : tensor<2x3xf32>) outs(%init : tensor<3x2xf32>) {permutation = array<i64: 1, 2>} -> tensor<3x2xf32>
  return
}

// -----

func.func @reorder_result(%x: tensor<2x3xf32>, %init: tensor<2x3xf32>) {
  // expected-error @below {{expects a result of type 'tensor<3x2xf32>', not 'tensor<2x3xf32>'}}
  %y = dnn.reorder ins(%x : tensor<2x3xf32>) outs(%init : tensor<2x3xf32>) {permutation = array<i64: 1, 0>} -> tensor<2x3xf32>
  return
}

// -----

func.func @pack_permutation(%w: tensor<2x3xf32>) {
  // expected-error @below {{expects 'permutation' to be a permutation of 2 dimensions}}
  %packed = dnn.pack %w {permutation = array<i64: 0>} : tensor<2x3xf32> -> !dnn.packed<2x3xf32>
  return
}

// -----

func.func @pack_dynamic(%w: tensor<?x3xf32>) {
  // expected-error @below {{expects a static shape}}
  %packed = dnn.pack %w : tensor<?x3xf32> -> !dnn.packed<2x3xf32>
  return
}

// -----

func.func @pack_shape(%w: tensor<2x3xf32>) {
  // expected-error @below {{expects a result of type '!dnn.packed<3x2xf32>'}}
  %packed = dnn.pack %w {permutation = array<i64: 1, 0>} : tensor<2x3xf32> -> !dnn.packed<2x3xf32>
  return
}

// -----

func.func @pack_casts_narrow_weights(%w: tensor<2x3xf16>) {
  // expected-error @below {{expects a result of type '!dnn.packed<2x3xf16>'}}
  %packed = dnn.pack %w : tensor<2x3xf16> -> !dnn.packed<2x3xbf16>
  return
}

// -----

// expected-error @below {{failed to verify 'elementType'}}
func.func private @packed_integers(!dnn.packed<2x3xi8>)

// -----

func.func @layer_norm_scalar(%x: tensor<f32>, %init: tensor<f32>) {
  // expected-error @below {{expects a source of rank 1 or more}}
  %y = dnn.layer_norm ins(%x : tensor<f32>) outs(%init : tensor<f32>) {epsilon = 0.1 : f32} -> tensor<f32>
  return
}

// -----

func.func @layer_norm_addend(%x: tensor<2x3xf32>, %addend: tensor<1x3xf32>, %init: tensor<2x3xf32>) {
  // expected-error @below {{expects an addend of type 'tensor<2x3xf32>'}}
  %y = dnn.layer_norm ins(%x : tensor<2x3xf32>) addend(%addend : tensor<1x3xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.1 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @layer_norm_scale(%x: tensor<2x3xf32>, %scale: tensor<2xf32>, %init: tensor<2x3xf32>) {
  // expected-error @below {{expects a scale of type 'tensor<3xf32>'}}
  %y = dnn.layer_norm ins(%x : tensor<2x3xf32>) scale(%scale : tensor<2xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.1 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @layer_norm_shift(%x: tensor<2x3xf32>, %shift: tensor<1x3xf32>, %init: tensor<2x3xf32>) {
  // expected-error @below {{expects a shift of type 'tensor<3xf32>'}}
  %y = dnn.layer_norm ins(%x : tensor<2x3xf32>) shift(%shift : tensor<1x3xf32>) outs(%init : tensor<2x3xf32>) {epsilon = 0.1 : f32} -> tensor<2x3xf32>
  return
}

// -----

func.func @layer_norm_result(%x: tensor<2x3xf32>, %init: tensor<3x2xf32>) {
  // expected-error @below {{expects a result of type 'tensor<2x3xf32>'}}
  %y = dnn.layer_norm ins(%x : tensor<2x3xf32>) outs(%init : tensor<3x2xf32>) {epsilon = 0.1 : f32} -> tensor<3x2xf32>
  return
}

// -----

func.func @attention_vectors(%q: tensor<4xf32>, %k: tensor<4xf32>, %v: tensor<4xf32>, %init: tensor<4xf32>) {
  // expected-error @below {{expects operands of one rank, from 2 to 5}}
  %y = dnn.attention ins(%q, %k, %v : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      outs(%init : tensor<4xf32>) {scale = 1.0 : f32} -> tensor<4xf32>
  return
}

// -----

func.func @attention_mask_rank(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %mask: tensor<3x5xf32>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects operands of one rank, from 2 to 5}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>) mask(%mask : tensor<3x5xf32>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_permutation(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects 'key_permutation' to be a permutation of 3 dimensions}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32, key_permutation = array<i64: 0, 1, 3>} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_features(%q: tensor<2x3x4xf32>, %k: tensor<2x1x5xf32>, %v: tensor<2x5x6xf32>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects a key of type 'tensor<2x4x5xf32>'}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x1x5xf32>, tensor<2x5x6xf32>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32, key_permutation = array<i64: 0, 2, 1>} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_query_broadcast(%q: tensor<1x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects a key of type 'tensor<1x5x4xf32>'}}
  %y = dnn.attention ins(%q, %k, %v : tensor<1x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_lengths(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<1x1x6xf32>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects a value of type 'tensor<1x5x6xf32>'}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<1x1x6xf32>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_mask(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %mask: tensor<1x5x3xi1>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{expects a mask of type 'tensor<1x3x5xi1>'}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>) mask(%mask : tensor<1x5x3xi1>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_integer_mask(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %mask: tensor<2x3x5xi8>, %init: tensor<2x3x6xf32>) {
  // expected-error @below {{must be tensor or memref of f32, bf16, f16 or i1}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>) mask(%mask : tensor<2x3x5xi8>)
      outs(%init : tensor<2x3x6xf32>) {scale = 1.0 : f32} -> tensor<2x3x6xf32>
  return
}

// -----

func.func @attention_result(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x6xf32>, %init: tensor<2x3x4xf32>) {
  // expected-error @below {{expects a result of type 'tensor<2x3x6xf32>'}}
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>)
      outs(%init : tensor<2x3x4xf32>) {scale = 1.0 : f32} -> tensor<2x3x4xf32>
  return
}
