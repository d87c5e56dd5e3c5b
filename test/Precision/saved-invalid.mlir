// RUN: amp-opt %s --split-input-file --amp-mixed-precision --verify-diagnostics
// RUN: amp-opt %s --split-input-file --amp-to-onednn=type=f32 --verify-diagnostics

// expected-error @below {{result 0 of 'forward' is saved value 2, but no function takes that}}
func.func @forward(%x: tensor<4xf32>) -> (tensor<4xf32> {amp.saved = 2}) {
  return %x : tensor<4xf32>
}

// -----

// expected-error @below {{argument 0 of 'backward' is saved value 0, but no function returns that}}
func.func @backward(%x: tensor<4xf32> {amp.saved = 0}) {
  return
}

// -----

// expected-error @below {{result 1 of 'forward' is saved value 0, but so is result 0 of 'forward'}}
func.func @forward(%x: tensor<4xf32>) -> (tensor<4xf32> {amp.saved = 0}, tensor<4xf32> {amp.saved = 0}) {
  return %x, %x : tensor<4xf32>, tensor<4xf32>
}

// -----

// expected-error @below {{argument 0 of 'both' is saved value 0, but the same function returns that}}
func.func @both(%x: tensor<4xf32> {amp.saved = 0}) -> (tensor<4xf32> {amp.saved = 0}) {
  return %x : tensor<4xf32>
}

// -----

func.func @forward(%x: tensor<4xf32>) -> (tensor<4xf32> {amp.saved = 0}) {
  return %x : tensor<4xf32>
}
// expected-error @below {{but it has type 'tensor<5xf32>' and 'forward' gives 'tensor<4xf32>'}}
func.func @backward(%x: tensor<5xf32> {amp.saved = 0}) {
  return
}

// -----

func.func @forward(%x: tensor<4xf32>) -> (tensor<4xf32> {amp.saved = 0}) {
  return %x : tensor<4xf32>
}
// expected-error @below {{but it is also frozen or state}}
func.func @backward(%x: tensor<4xf32> {amp.frozen, amp.saved = 0}) {
  return
}

// -----

// expected-error @below {{result 0 of 'forward' is saved value 0, but it is also state}}
func.func @forward(%x: tensor<4xf32> {amp.state = 0}) -> (tensor<4xf32> {amp.saved = 0}) {
  return %x : tensor<4xf32>
}
func.func @backward(%x: tensor<4xf32> {amp.saved = 0}) {
  return
}

// -----

func.func @forward(%x: tensor<4xf32>) -> (tensor<4xf32> {amp.saved = 0}) {
  return %x : tensor<4xf32>
}
func.func @backward(%x: tensor<4xf32> {amp.saved = 0}) attributes {no_inline} {
  return
}
func.func @main(%x: tensor<4xf32>) {
  // expected-error @below {{'backward' has saved values, so only the host may call it}}
  call @backward(%x) : (tensor<4xf32>) -> ()
  return
}
