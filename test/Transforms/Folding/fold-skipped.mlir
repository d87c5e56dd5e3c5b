// Nothing here may fold. Only what looks like a norm is reported.

// RUN: amp-opt %s --allow-unregistered-dialect -o %t
// RUN: amp-opt %s --allow-unregistered-dialect --amp-fold-conv-bn --verify-diagnostics | diff - %t

!image = tensor<2x2x2xf32>
!narrow = tensor<2x2x2xbf16>
!weights = tensor<2x2x1xf32>
!vector = tensor<2xf32>

#all = affine_map<(n, c, w) -> (n, c, w)>
#loops = ["parallel", "parallel", "parallel"]
#by_channel = {indexing_maps = [#all, affine_map<(n, c, w) -> (c)>, #all], iterator_types = #loops}
#by_width = {indexing_maps = [#all, affine_map<(n, c, w) -> (w)>, #all], iterator_types = #loops}

func.func @reasons(%x: !image, %free: !vector, %freeWeights: !weights, %any: tensor<?x2x1xf32> {amp.frozen}) {
  %w = arith.constant dense<2.0> : !weights
  %zero = arith.constant dense<0.0> : !image
  %empty = tensor.empty() : !image
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %scale = linalg.broadcast ins(%v : !vector) outs(%empty : !image) dimensions = [0, 2]

  // expected-remark @below {{batch norm not folded: the convolution's result has another user}}
  %shared = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %0 = linalg.mul ins(%shared, %scale : !image, !image) outs(%empty : !image) -> !image
  "test.use"(%shared) : (!image) -> ()

  // expected-remark @below {{the convolution's result has another user}}
  %sharedLater = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %centered = linalg.sub ins(%sharedLater, %scale : !image, !image) outs(%empty : !image) -> !image
  %1 = linalg.mul ins(%centered, %scale : !image, !image) outs(%empty : !image) -> !image
  "test.use"(%centered) : (!image) -> ()

  // expected-remark @below {{the convolution is pinned by 'amp.precision'}}
  %pinned = linalg.conv_1d_ncw_fcw {amp.precision = "f32"} ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %2 = linalg.mul ins(%pinned, %scale : !image, !image) outs(%empty : !image) -> !image

  // expected-remark @below {{the norm is pinned by 'amp.precision'}}
  %beforePin = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %scaled = linalg.mul ins(%beforePin, %scale : !image, !image) outs(%empty : !image) -> !image
  %3 = linalg.add {amp.precision = "f32"} ins(%scaled, %scale : !image, !image) outs(%empty : !image) -> !image

  // expected-remark @below {{the weights must be constant or marked 'amp.frozen'}}
  %trained = linalg.conv_1d_ncw_fcw ins(%x, %freeWeights : !image, !weights) outs(%zero : !image) -> !image
  %4 = linalg.mul ins(%trained, %scale : !image, !image) outs(%empty : !image) -> !image

  // expected-remark @below {{the weights must have a static shape that is not empty}}
  %dynamic = linalg.conv_1d_ncw_fcw ins(%x, %any : !image, tensor<?x2x1xf32>) outs(%zero : !image) -> !image
  %5 = linalg.mul ins(%dynamic, %scale : !image, !image) outs(%empty : !image) -> !image

  %elidedWeights = arith.constant dense_resource<__elided__> : !weights
  // expected-remark @below {{the data of the weights is elided}}
  %unread = linalg.conv_1d_ncw_fcw ins(%x, %elidedWeights : !image, !weights) outs(%zero : !image) -> !image
  %6 = linalg.mul ins(%unread, %scale : !image, !image) outs(%empty : !image) -> !image

  // expected-remark @below {{the convolution accumulates into something other than a bias}}
  %residual = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%x : !image) -> !image
  %7 = linalg.mul ins(%residual, %scale : !image, !image) outs(%empty : !image) -> !image

  %freeBias = linalg.broadcast ins(%free : !vector) outs(%empty : !image) dimensions = [0, 2]
  // expected-remark @below {{the bias must be constant or marked 'amp.frozen'}}
  %biased = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%freeBias : !image) -> !image
  %8 = linalg.mul ins(%biased, %scale : !image, !image) outs(%empty : !image) -> !image

  // expected-remark @below {{the norm's parameters and statistics must be constant or marked 'amp.frozen'}}
  %training = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %9 = dnn.batch_norm <channels_first> ins(%training : !image) affine(%v, %v : !vector, !vector)
      statistics(%free, %free : !vector, !vector) outs(%empty : !image) {epsilon = 1.0 : f32} -> !image

  %elided = arith.constant dense_resource<__elided__> : !vector
  // expected-remark @below {{the data of the norm's parameters and statistics is elided}}
  %unknown = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %10 = dnn.batch_norm <channels_first> ins(%unknown : !image) affine(%v, %v : !vector, !vector)
      statistics(%v, %elided : !vector, !vector) outs(%empty : !image) {epsilon = 1.0 : f32} -> !image

  // expected-remark @below {{a folded scale or bias would not be finite}}
  %negative = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %11 = dnn.batch_norm <channels_first> ins(%negative : !image) affine(%v, %v : !vector, !vector)
      statistics(%v, %v : !vector, !vector) outs(%empty : !image) {epsilon = -2.0 : f32} -> !image

  %huge = arith.constant dense<1.5e38> : !weights
  // expected-remark @below {{a folded weight would not be finite}}
  %overflow = linalg.conv_1d_ncw_fcw ins(%x, %huge : !image, !weights) outs(%zero : !image) -> !image
  %12 = linalg.mul ins(%overflow, %scale : !image, !image) outs(%empty : !image) -> !image

  %narrowWeights = arith.constant dense<2.0> : tensor<2x2x1xbf16>
  // expected-remark @below {{the convolution must be in f32 or f64 throughout}}
  %mixed = linalg.conv_1d_ncw_fcw ins(%x, %narrowWeights : !image, tensor<2x2x1xbf16>) outs(%zero : !image) -> !image
  %13 = linalg.mul ins(%mixed, %scale : !image, !image) outs(%empty : !image) -> !image

  %narrow = tensor.empty() : !narrow
  // expected-remark @below {{the norm changes the element type}}
  %rounded = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %down = linalg.copy ins(%rounded : !image) outs(%narrow : !narrow) -> !narrow
  %up = linalg.copy ins(%down : !narrow) outs(%empty : !image) -> !image
  %14 = linalg.mul ins(%up, %scale : !image, !image) outs(%empty : !image) -> !image
  return
}

func.func @near_misses(%x: !image, %gate: !vector, %condition: i1) {
  %w = arith.constant dense<2.0> : !weights
  %zero = arith.constant dense<0.0> : !image
  %empty = tensor.empty() : !image
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %scale = linalg.broadcast ins(%v : !vector) outs(%empty : !image) dimensions = [0, 2]

  %bias = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %0 = linalg.add ins(%bias, %scale : !image, !image) outs(%empty : !image) -> !image

  // The sign change begins a sigmoid.
  %activated = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %1 = linalg.generic #by_channel ins(%activated, %v : !image, !vector) outs(%empty : !image) {
  ^bb0(%y: f32, %b: f32, %o: f32):
    %sum = arith.addf %y, %b : f32
    %minus = arith.negf %sum : f32
    %exp = math.exp %minus : f32
    linalg.yield %exp : f32
  } -> !image

  %otherAxis = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %2 = linalg.generic #by_width ins(%otherAxis, %v : !image, !vector) outs(%empty : !image) {
  ^bb0(%y: f32, %s: f32, %o: f32):
    %product = arith.mulf %y, %s : f32
    linalg.yield %product : f32
  } -> !image

  %moved = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %transposed = linalg.transpose ins(%moved : !image) outs(%empty : !image) permutation = [0, 2, 1]
  %3 = linalg.mul ins(%transposed, %scale : !image, !image) outs(%empty : !image) -> !image

  %merged = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %flat = tensor.collapse_shape %merged [[0], [1, 2]] : !image into tensor<2x4xf32>
  %wide = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, 4.0]]> : tensor<2x4xf32>
  %4 = linalg.mul ins(%flat, %wide : tensor<2x4xf32>, tensor<2x4xf32>) outs(%wide : tensor<2x4xf32>) -> tensor<2x4xf32>

  %divisor = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %5 = linalg.div ins(%scale, %divisor : !image, !image) outs(%empty : !image) -> !image

  %usedTwice = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %6 = linalg.generic #by_channel ins(%usedTwice, %v : !image, !vector) outs(%empty : !image) {
  ^bb0(%y: f32, %s: f32, %o: f32):
    %product = arith.mulf %y, %s : f32
    %larger = arith.maximumf %y, %product : f32
    linalg.yield %larger : f32
  } -> !image

  %gated = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %7 = linalg.generic #by_channel ins(%gated, %gate : !image, !vector) outs(%empty : !image) {
  ^bb0(%y: f32, %s: f32, %o: f32):
    %product = arith.mulf %y, %s : f32
    linalg.yield %product : f32
  } -> !image

  %window = tensor.empty() : tensor<1xf32>
  %pooled = linalg.pooling_ncw_sum ins(%x, %window : !image, tensor<1xf32>) outs(%zero : !image) -> !image
  %8 = linalg.mul ins(%pooled, %scale : !image, !image) outs(%empty : !image) -> !image

  %captured = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  scf.if %condition {
    %9 = linalg.mul ins(%captured, %scale : !image, !image) outs(%empty : !image) -> !image
  }
  return
}

// The slope of a PReLU scales by channel, but is no norm.
func.func @prelu(%x: !image, %slope: !vector {amp.frozen}) -> !image {
  %w = arith.constant dense<2.0> : !weights
  %zero = arith.constant dense<0.0> : !image
  %empty = tensor.empty() : !image
  %slopes = linalg.broadcast ins(%slope : !vector) outs(%empty : !image) dimensions = [0, 2]
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %positive = arith.cmpf ogt, %y, %zero : !image
  %scaled = linalg.mul ins(%y, %slopes : !image, !image) outs(%empty : !image) -> !image
  %active = arith.select %positive, %y, %scaled : tensor<2x2x2xi1>, !image
  return %active : !image
}

// Nor is a scale inside a gate, as in EvoNorm. One on the way to another convolution is.
func.func @gate(%x: !image, %v: !vector {amp.frozen}) -> (!image, !image) {
  %w = arith.constant dense<2.0> : !weights
  %zero = arith.constant dense<0.0> : !image
  %empty = tensor.empty() : !image
  %scale = linalg.broadcast ins(%v : !vector) outs(%empty : !image) dimensions = [0, 2]
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %scaled = linalg.mul ins(%y, %scale : !image, !image) outs(%empty : !image) -> !image
  %gate = math.tanh %scaled : !image
  %gated = arith.mulf %y, %gate : !image

  // expected-remark @below {{the convolution's result has another user}}
  %skip = linalg.conv_1d_ncw_fcw ins(%x, %w : !image, !weights) outs(%zero : !image) -> !image
  %normalized = linalg.mul ins(%skip, %scale : !image, !image) outs(%empty : !image) -> !image
  %block = linalg.conv_1d_ncw_fcw ins(%normalized, %w : !image, !weights) outs(%zero : !image) -> !image
  %sum = arith.addf %skip, %block : !image
  return %gated, %sum : !image, !image
}
