// RUN: amp-opt %s --amp-mixed-precision | FileCheck %s --check-prefix=SUITE --implicit-check-not=dnn. --implicit-check-not=amp.
// RUN: amp-opt %s --amp-mixed-precision="type=f16 fold=false" | FileCheck %s --check-prefix=UNFOLDED
// RUN: amp-opt %s --amp-mixed-precision=type=f32 | FileCheck %s --check-prefix=WIDE --implicit-check-not=f16
// RUN: amp-opt %s --amp-to-onednn | FileCheck %s --check-prefix=DNN --implicit-check-not=linalg.conv
// RUN: amp-opt %s --amp-to-llvm | FileCheck %s --check-prefix=LLVM --implicit-check-not=dnn. --implicit-check-not=tensor.
// RUN: not amp-opt %s --amp-mixed-precision=type=int8 2>&1 | FileCheck %s --check-prefix=TYPE

// A second run changes nothing.
// RUN: amp-opt %s --amp-mixed-precision -o %t.once
// RUN: amp-opt %t.once --amp-mixed-precision | diff %t.once -

// SUITE:     func.func @main(%{{.*}}: tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
// SUITE:     linalg.conv_2d_nchw_fchw {{.*}} tensor<1x2x4x4xbf16>, tensor<2x2x1x1xbf16>) outs(%{{.*}} : tensor<1x2x4x4xf32>)
// SUITE-NOT: arith.mulf
// SUITE:     linalg.conv_2d_nchw_fchw {{.*}} tensor<1x2x4x4xbf16>, tensor<2x2x1x1xbf16>) outs(%{{.*}} : tensor<1x2x4x4xf32>)

// UNFOLDED: linalg.conv_2d_nchw_fchw {{.*}} tensor<2x2x1x1xf16>)
// UNFOLDED: arith.mulf

// WIDE-COUNT-2: linalg.conv_2d_nchw_fchw

// DNN:      func.func @main({{.*}}amp.prepare =
// DNN:      dnn.reorder {{.*}} -> tensor<1x4x4x2xbf16>
// DNN:      dnn.convolution <channels_last> {{.*}} !dnn.packed<2x2x1x1xbf16>) bias({{.*}} post_ops [relu] {{.*}} -> tensor<1x4x4x2xbf16>
// DNN-NOT:  dnn.reorder
// DNN:      dnn.convolution <channels_last> {{.*}} -> tensor<1x4x4x2xf32>
// DNN:      dnn.reorder {{.*}} -> tensor<1x2x4x4xf32>

// LLVM-COUNT-2: llvm.call @ampConvolution

// TYPE: error: unknown type 'int8'

!image = tensor<1x2x4x4xf32>
#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>

func.func @main(%x: !image) -> !image {
  %zero = arith.constant 0.0 : f32
  %weights = arith.constant dense<[[[[0.3]], [[-0.7]]], [[[1.1]], [[0.2]]]]> : tensor<2x2x1x1xf32>
  %scale = arith.constant dense<[1.5, 0.25]> : tensor<2xf32>
  %shift = arith.constant dense<[0.1, -0.2]> : tensor<2xf32>
  %empty = tensor.empty() : !image
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !image) -> !image
  %first = linalg.conv_2d_nchw_fchw ins(%x, %weights : !image, tensor<2x2x1x1xf32>) outs(%zeros : !image) -> !image
  %normalized = linalg.generic {indexing_maps = [#all, #channel, #channel, #all],
                                iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%first, %scale, %shift : !image, tensor<2xf32>, tensor<2xf32>) outs(%empty : !image) {
  ^bb0(%value: f32, %factor: f32, %offset: f32, %unused: f32):
    %scaled = arith.mulf %value, %factor : f32
    %shifted = arith.addf %scaled, %offset : f32
    linalg.yield %shifted : f32
  } -> !image
  %active = linalg.max ins(%normalized, %zeros : !image, !image) outs(%empty : !image) -> !image
  %second = linalg.conv_2d_nchw_fchw ins(%active, %weights : !image, tensor<2x2x1x1xf32>) outs(%zeros : !image) -> !image
  return %second : !image
}
