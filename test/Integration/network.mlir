// A small residual network, and each way to get it to amp-run.

// RUN: %compare %s --sizes 1 3
// RUN: %compare %s --types bf16 --via=--emit-bytecode
// RUN: %compare %s --types f32 bf16 --via=--amp-to-onednn=type=TYPE
// RUN: %compare %s --types f16 --via=--amp-mixed-precision=type=TYPE

!image = tensor<?x8x6x6xf32>
!padded = tensor<?x8x8x8xf32>
!weights = tensor<8x8x3x3xf32>
!vector = tensor<8xf32>

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>
#loops = ["parallel", "parallel", "parallel", "parallel"]

func.func private @normalized_convolution(%x: !image, %w: !weights, %variance: !vector, %shift: !vector) -> !image {
  %zero = arith.constant 0.0 : f32
  %fanIn = arith.constant 24.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %row: index, %column: index):
    tensor.yield %zero : f32
  } : !image to !padded
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : !image
  %empty = tensor.empty(%batch) : !image
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !image) -> !image
  %y = linalg.conv_2d_nchw_fchw ins(%padded, %w : !padded, !weights) outs(%zeros : !image) -> !image
  %z = linalg.generic {indexing_maps = [#all, #channel, #channel, #all], iterator_types = #loops}
      ins(%y, %variance, %shift : !image, !vector, !vector) outs(%empty : !image) {
  ^bb0(%in: f32, %v: f32, %s: f32, %out: f32):
    %0 = arith.mulf %v, %fanIn : f32
    %1 = math.sqrt %0 : f32
    %2 = arith.divf %in, %1 : f32
    %3 = arith.addf %2, %s : f32
    linalg.yield %3 : f32
  } -> !image
  return %z : !image
}

func.func private @relu(%x: !image) -> !image {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = #loops} ins(%x : !image) outs(%x : !image) {
  ^bb0(%in: f32, %out: f32):
    %positive = arith.cmpf ugt, %in, %zero : f32
    %0 = arith.select %positive, %in, %zero : f32
    linalg.yield %0 : f32
  } -> !image
  return %y : !image
}

// The first addend is an argument, and the second is read again as a result.
func.func @main(%x: !image, %w: !weights {amp.frozen}, %variance: !vector {amp.frozen, test.positive})
    -> (!image, tensor<?x10xf32>) {
  %fixed = arith.constant dense_resource<random> : !weights
  %spread = arith.constant dense_resource<positive> : !vector
  %shift = arith.constant dense_resource<random> : !vector
  %0 = call @normalized_convolution(%x, %w, %variance, %shift) : (!image, !weights, !vector, !vector) -> !image
  %1 = linalg.add ins(%0, %x : !image, !image) outs(%0 : !image) -> !image
  %2 = call @relu(%1) : (!image) -> !image
  %3 = call @normalized_convolution(%2, %fixed, %spread, %shift) : (!image, !weights, !vector, !vector) -> !image
  %4 = call @relu(%3) : (!image) -> !image
  %5 = call @normalized_convolution(%4, %fixed, %variance, %shift) : (!image, !weights, !vector, !vector) -> !image
  %6 = linalg.add ins(%2, %5 : !image, !image) outs(%5 : !image) -> !image

  // Flattening must see channels first, whatever layout the convolutions use.
  %flat = tensor.collapse_shape %6 [[0], [1, 2, 3]] : !image into tensor<?x288xf32>
  %classes = arith.constant dense_resource<random> : tensor<288x10xf32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : !image
  %empty = tensor.empty(%batch) : tensor<?x10xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x10xf32>) -> tensor<?x10xf32>
  %logits = linalg.matmul ins(%flat, %classes : tensor<?x288xf32>, tensor<288x10xf32>)
      outs(%zeros : tensor<?x10xf32>) -> tensor<?x10xf32>
  return %2, %logits : !image, tensor<?x10xf32>
}
