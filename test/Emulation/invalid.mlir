// RUN: amp-opt %s --split-input-file --verify-diagnostics

// RUN: echo | not amp-opt --amp-emulate 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: --amp-emulate needs a format
// RUN: echo | not amp-opt --amp-emulate=weights=mxfp44 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: unknown format 'mxfp44'; did you mean 'mxfp4'?
// RUN: echo | not amp-opt --amp-emulate="format=mxfp4 block-size=-2" 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: block_size must be from 1
// RUN: echo | not amp-opt --amp-emulate=block-size=8 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: need a format among the options

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{unknown rounding 'toward-zeros'; did you mean 'toward-zero'?}}
  %y = amp.fake_quant %x {format = "mxfp4", rounding = "toward-zeros"} : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{has no option 'blocksize'; did you mean 'block_size'?}}
  %y = amp.fake_quant %x {format = "mxfp4", blocksize = 2} : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{has a source of rank 1, which has no axis -2}}
  %y = amp.fake_quant %x {format = "mxfp4", axis = -2} : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{cannot split an axis of size 4 into 3 groups}}
  %y = amp.fake_quant %x {format = "mxfp4", groups = 3} : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{cannot change the shape of its source}}
  %y = amp.fake_quant %x {format = "mxfp4"} : tensor<4xf32> -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @below {{expects a rank from 1 to 12}}
  %y = amp.fake_quant %x {format = "mxfp4"} : tensor<f32>
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @below {{expects a tensor and a result, or two memrefs}}
  amp.fake_quant %x {format = "mxfp4"} : memref<4xf32>
  return
}

// -----

// expected-error @below {{must be one of the strings weights, activations, gradients}}
func.func @f(%x: tensor<4xf32> {amp.role = "bias"}) {
  return
}
