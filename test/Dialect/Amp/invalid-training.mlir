// RUN: amp-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{'amp.state' must be the position of one of the 1 results}}
func.func private @f(tensor<2xf32> {amp.state = 1}) -> tensor<2xf32>

// -----

// expected-error @+1 {{it and result 0 must be tensors of one static type}}
func.func private @f(tensor<2xf32> {amp.state = 0}) -> tensor<3xf32>

// -----

// expected-error @+1 {{it and result 0 must be tensors of one static type}}
func.func private @f(tensor<?xf32> {amp.state = 0}) -> tensor<?xf32>

// -----

// expected-error @+1 {{argument 0 is state, so it cannot be frozen}}
func.func private @f(tensor<2xf32> {amp.frozen, amp.state = 0}) -> tensor<2xf32>

// -----

// expected-error @+1 {{argument 0 cannot have its result too}}
func.func private @f(tensor<2xf32> {amp.state = 0}, tensor<2xf32> {amp.state = 0}) -> tensor<2xf32>

// -----

// expected-error @+1 {{'amp.initial' on argument 0 must be a number of type 'f32'}}
func.func private @f(tensor<2xf32> {amp.initial = 1})

// -----

// expected-error @+1 {{result 0 is the status, so it must be a tensor<i32>}}
func.func private @f() -> (tensor<2xf32> {amp.status})

// -----

// expected-error @+1 {{'amp.scaler' must be a dictionary on a function}}
func.func private @f() attributes {amp.scaler = "dynamic"}

// -----

// expected-error @+1 {{the scaler's 'kind' must be one of none, static, dynamic, hysteresis}}
func.func private @f() attributes {amp.scaler = {kind = "fast"}}

// -----

// expected-error @+1 {{the scaler has no setting "window"}}
func.func private @f() attributes {amp.scaler = {window = 3}}

// -----

// expected-error @+1 {{'initial' must be a positive, finite f32}}
func.func private @f() attributes {amp.scaler = {initial = 1.0e40}}

// -----

// expected-error @+1 {{'floor' must be a positive, finite f32}}
func.func private @f() attributes {amp.scaler = {floor = 0}}

// -----

// expected-error @+1 {{'initial' must be between its floor and its ceiling}}
func.func private @f() attributes {amp.scaler = {initial = 8, ceiling = 4}}

// -----

// expected-error @+1 {{'initial' must be 1 if its kind is none}}
func.func private @f() attributes {amp.scaler = {kind = "none", initial = 8}}

// -----

// expected-error @+1 {{'growth' must be above 1}}
func.func private @f() attributes {amp.scaler = {growth = 1}}

// -----

// expected-error @+1 {{'backoff' must be between 0 and 1}}
func.func private @f() attributes {amp.scaler = {backoff = 1.0}}

// -----

// expected-error @+1 {{'backoff' must be a number}}
func.func private @f() attributes {amp.scaler = {backoff = "half"}}

// -----

// expected-error @+1 {{'interval' must be a positive integer}}
func.func private @f() attributes {amp.scaler = {interval = 2.5}}

// -----

func.func @f(%g: tensor<2xf32>) {
  // expected-error @+1 {{has 1 gradients, but 2 names}}
  %0 = amp.gradients %g {names = ["a", "b"]} : tensor<2xf32>
  return
}

// -----

func.func @f(%g: tensor<2xf16>, %s: tensor<f32>) {
  // expected-error @+1 {{must be variadic of tensor or memref of f32}}
  %0:3 = amp.unscale %g by (%s : tensor<f32>) : tensor<2xf16>
  return
}

// -----

func.func @f(%g: tensor<2xf32>, %s: memref<f32>) {
  // expected-error @+1 {{cannot mix tensors and memrefs}}
  %0 = amp.scale %g by (%s : memref<f32>) : tensor<2xf32>
  return
}

// -----

func.func @f(%g: memref<2xf32, strided<[2]>>) {
  // expected-error @+1 {{expects dense memrefs}}
  amp.all_reduce %g : memref<2xf32, strided<[2]>>
  return
}

// -----

func.func @f(%s: tensor<f32>, %c: tensor<3xi64>, %i: i64, %b: i1) {
  // expected-error @+1 {{expects a scale and 4 counters}}
  %0:3 = amp.update_scale %s, %c after (%i, %b) {scaler = {}} : tensor<f32>, tensor<3xi64>
  return
}
