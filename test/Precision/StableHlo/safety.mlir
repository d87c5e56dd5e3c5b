// RUN: amp-opt --allow-unregistered-dialect %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt --allow-unregistered-dialect %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=f16 | diff %t -

// The safety rules, each with a near miss that is narrowed.

!t = tensor<8x8xf32>
!v = tensor<8xf32>
!s = tensor<f32>
!b = tensor<8x8xi1>
!p = tensor<i1>
!i = tensor<i32>

// CHECK-LABEL: func @constant_range(
func.func @constant_range(%x: !t) -> !t {
  %huge = "stablehlo.constant"() <{value = dense<70000.5> : !s}> : () -> !s
  %big = "stablehlo.broadcast_in_dim"(%huge) <{broadcast_dimensions = array<i64>}> : (!s) -> !t
  %fits = "stablehlo.constant"() <{value = dense<65519.5> : !t}> : () -> !t
  %tiny = "stablehlo.constant"() <{value = dense<1.0e-9> : !t}> : () -> !t
  // BF16: "stablehlo.dot"{{.*}}"allowed"
  // F16: "stablehlo.dot"{{.*}}"out-of-range"
  %a = "stablehlo.dot"(%x, %big) : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %b = "stablehlo.dot"(%x, %fits) : (!t, !t) -> !t
  // BF16: "stablehlo.dot"{{.*}}"allowed"
  // F16: "stablehlo.dot"{{.*}}"out-of-range"
  %c = "stablehlo.dot"(%b, %tiny) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @mask(
func.func @mask(%x: !t, %w: !t, %keep: !b) -> !t {
  %lowest = "stablehlo.constant"() <{value = dense<-3.40282347E+38> : !s}> : () -> !s
  %masked = "stablehlo.broadcast_in_dim"(%lowest) <{broadcast_dimensions = array<i64>}> : (!s) -> !t
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.select"{{.*}}"out-of-range"
  %b = "stablehlo.select"(%keep, %a, %masked) : (!b, !t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"out-of-range"
  %c = "stablehlo.dot"(%b, %w) : (!t, !t) -> !t
  %bounded = "stablehlo.tanh"(%b) : (!t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %d = "stablehlo.dot"(%bounded, %w) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @epsilon(
func.func @epsilon(%x: !t, %w: !t) -> !t {
  %epsilon = "stablehlo.constant"() <{value = dense<1.0e-12> : !t}> : () -> !t
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // BF16: "stablehlo.add"{{.*}}"cheaper"
  // F16: "stablehlo.add"{{.*}}"out-of-range"
  %b = "stablehlo.add"(%a, %epsilon) : (!t, !t) -> !t
  %c = "stablehlo.divide"(%a, %b) : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %d = "stablehlo.dot"(%c, %w) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @norm(
func.func @norm(%x: !t, %w: !t) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.multiply"{{.*}}"denied"
  %square = "stablehlo.multiply"(%a, %a) : (!t, !t) -> !t
  // CHECK: }){{.*}}"denied"
  %sum = "stablehlo.reduce"(%square, %zero) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.add"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  // CHECK: "stablehlo.rsqrt"{{.*}}"normalization"
  %inverse = "stablehlo.rsqrt"(%sum) : (!v) -> !v
  %scale = "stablehlo.broadcast_in_dim"(%inverse) <{broadcast_dimensions = array<i64: 0>}> : (!v) -> !t
  // CHECK: "stablehlo.multiply"{{.*}}"normalization"
  %b = "stablehlo.multiply"(%a, %scale) : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %c = "stablehlo.dot"(%b, %w) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @softmax(
func.func @softmax(%x: !t, %w: !t) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.exponential"{{.*}}"denied"
  %exp = "stablehlo.exponential"(%a) : (!t) -> !t
  %sum = "stablehlo.reduce"(%exp, %zero) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.add"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  // CHECK: "stablehlo.broadcast_in_dim"{{.*}}"normalization"
  %total = "stablehlo.broadcast_in_dim"(%sum) <{broadcast_dimensions = array<i64: 0>}> : (!v) -> !t
  // CHECK: "stablehlo.divide"{{.*}}"normalization"
  %b = "stablehlo.divide"(%exp, %total) : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %c = "stablehlo.dot"(%b, %w) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @residual(
func.func @residual(%x: !t, %w: !t) -> !t {
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // BF16: "stablehlo.transpose"{{.*}}"cheaper"
  // F16: "stablehlo.transpose"{{.*}}"may-overflow"
  %flipped = "stablehlo.transpose"(%a) <{permutation = array<i64: 1, 0>}> : (!t) -> !t
  // F16: "stablehlo.add"{{.*}}"may-overflow"
  %sum = "stablehlo.add"(%flipped, %x) : (!t, !t) -> !t
  %c = "stablehlo.dot"(%sum, %w) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @integers(
func.func @integers(%w: !t, %bytes: tensor<8x8xi8>, %counts: tensor<8x8xi32>) -> !t {
  %positions = "stablehlo.iota"() <{iota_dimension = 0 : i64}> : () -> !t
  // CHECK: "stablehlo.dot"{{.*}}"integer"
  %a = "stablehlo.dot"(%positions, %w) : (!t, !t) -> !t
  %large = "stablehlo.convert"(%counts) : (tensor<8x8xi32>) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"integer"
  %b = "stablehlo.dot"(%large, %w) : (!t, !t) -> !t
  %small = "stablehlo.convert"(%bytes) : (tensor<8x8xi8>) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %c = "stablehlo.dot"(%small, %w) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @angles(
func.func @angles(%w: !t, %frequencies: !t) -> !t {
  %positions = "stablehlo.iota"() <{iota_dimension = 0 : i64}> : () -> !t
  %scaled = "stablehlo.multiply"(%positions, %frequencies) : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"angle"
  %angles = "stablehlo.dot"(%scaled, %w) : (!t, !t) -> !t
  %wave = "stablehlo.sine"(%angles) : (!t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %a = "stablehlo.dot"(%wave, %w) : (!t, !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @slice_position(
func.func @slice_position(%x: !t, %w: !t, %table: !v) -> tensor<1xf32> {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  // CHECK: "stablehlo.dot"{{.*}}"index"
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  %row = "stablehlo.reduce"(%a, %zero) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.add"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  %first = "stablehlo.slice"(%row) <{start_indices = array<i64: 0>, limit_indices = array<i64: 1>, strides = array<i64: 1>}> : (!v) -> tensor<1xf32>
  %float = "stablehlo.reshape"(%first) : (tensor<1xf32>) -> !s
  %start = "stablehlo.convert"(%float) : (!s) -> !i
  %b = "stablehlo.dynamic_slice"(%table, %start) <{slice_sizes = array<i64: 1>}> : (!v, !i) -> tensor<1xf32>
  return %b : tensor<1xf32>
}

// CHECK-LABEL: func @top_k(
func.func @top_k(%x: !t, %w: !t) -> (!t, tensor<8x2xi32>) {
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.transpose"{{.*}}"exact-reader"
  %scores = "stablehlo.transpose"(%a) <{permutation = array<i64: 1, 0>}> : (!t) -> !t
  %top:2 = "chlo.top_k"(%scores) <{k = 2 : i64}> : (!t) -> (tensor<8x2xf32>, tensor<8x2xi32>)
  %b = "stablehlo.dot"(%scores, %w) : (!t, !t) -> !t
  return %b, %top#1 : !t, tensor<8x2xi32>
}

// CHECK-LABEL: func @sort(
func.func @sort(%x: !t, %w: !t) -> !t {
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.transpose"{{.*}}"exact-reader"
  %keys = "stablehlo.transpose"(%a) <{permutation = array<i64: 1, 0>}> : (!t) -> !t
  // CHECK: "stablehlo.transpose"{{.*}}"cheaper"
  %payload = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}> : (!t) -> !t
  %sorted:2 = "stablehlo.sort"(%keys, %payload) <{dimension = 1 : i64}> ({
  ^bb0(%left: !s, %right: !s, %unused: !s, %unread: !s):
    %less = "stablehlo.compare"(%left, %right) <{comparison_direction = #stablehlo<comparison_direction LT>}> : (!s, !s) -> !p
    "stablehlo.return"(%less) : (!p) -> ()
  }) : (!t, !t) -> (!t, !t)
  %b = "stablehlo.dot"(%sorted#0, %sorted#1) : (!t, !t) -> !t
  return %b : !t
}

// A leaky relu makes no discrete choice, even with its select in a callee.
// CHECK-LABEL: func @pieces(
func.func @pieces(%x: !t, %w: !t) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !t}> : () -> !t
  %slope = "stablehlo.constant"() <{value = dense<0.125> : !t}> : () -> !t
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // BF16: "stablehlo.compare"{{.*}}"cheaper"
  %positive = "stablehlo.compare"(%a, %zero) <{comparison_direction = #stablehlo<comparison_direction GT>}> : (!t, !t) -> !b
  %leak = "stablehlo.multiply"(%a, %slope) : (!t, !t) -> !t
  %b = call @where(%positive, %a, %leak) : (!b, !t, !t) -> !t
  %c = "stablehlo.dot"(%b, %w) : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func private @where(
func.func private @where(%condition: !b, %a: !t, %b: !t) -> !t {
  // BF16: "stablehlo.select"{{.*}}"cheaper"
  %c = "stablehlo.select"(%condition, %a, %b) : (!b, !t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @discrete_choices(
func.func @discrete_choices(%x: !t, %w: !t) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !t}> : () -> !t
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.compare"{{.*}}"exact-reader"
  %positive = "stablehlo.compare"(%a, %zero) <{comparison_direction = #stablehlo<comparison_direction GT>}> : (!t, !t) -> !b
  %b = "stablehlo.select"(%positive, %x, %w) : (!b, !t, !t) -> !t
  // CHECK: "stablehlo.compare"{{.*}}"exact-reader"
  %equal = "stablehlo.compare"(%a, %zero) <{comparison_direction = #stablehlo<comparison_direction EQ>}> : (!t, !t) -> !b
  %c = "stablehlo.select"(%equal, %x, %a) : (!b, !t, !t) -> !t
  %d = "stablehlo.dot"(%b, %c) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @folds(
func.func @folds(%x: !t, %w: !t) -> !v {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %none = "stablehlo.constant"() <{value = dense<0xFF800000> : !s}> : () -> !s
  %lowest = "stablehlo.constant"() <{value = dense<-3.40282347E+38> : !s}> : () -> !s
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: }){{.*}}"cheaper"
  %greatest = "stablehlo.reduce"(%w, %none) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.maximum"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  %b = "stablehlo.dot"(%w, %greatest) : (!t, !v) -> !v
  // CHECK: }){{.*}}"out-of-range"
  %clamped = "stablehlo.reduce"(%x, %lowest) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.maximum"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  %c = "stablehlo.dot"(%w, %clamped) : (!t, !v) -> !v
  // CHECK: }){{.*}}"denied"
  %sum = "stablehlo.reduce"(%x, %zero) <{dimensions = array<i64: 1>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.add"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !v
  %d = "stablehlo.dot"(%w, %sum) : (!t, !v) -> !v
  return %d : !v
}

// CHECK-LABEL: func @scatters(
func.func @scatters(%x: !t, %w: !t, %rows: tensor<8x1xi32>) -> !t {
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: }){{.*}}"cheaper"
  %set = "stablehlo.scatter"(%a, %rows, %w) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: !s, %new: !s):
    "stablehlo.return"(%new) : (!s) -> ()
  }) : (!t, tensor<8x1xi32>, !t) -> !t
  // CHECK: }){{.*}}"denied"
  %added = "stablehlo.scatter"(%x, %rows, %w) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: !s, %new: !s):
    %sum = "stablehlo.add"(%old, %new) : (!s, !s) -> !s
    "stablehlo.return"(%sum) : (!s) -> ()
  }) : (!t, tensor<8x1xi32>, !t) -> !t
  %b = "stablehlo.dot"(%set, %added) : (!t, !t) -> !t
  return %b : !t
}

// Two calls of one function make no loop.
// CHECK-LABEL: func @no_accumulator(
func.func @no_accumulator(%x: !t, %w: !t) -> !t {
  %a = call @activate(%x) : (!t) -> !t
  // CHECK: "stablehlo.add"{{.*}}"cheaper"
  %b = "stablehlo.add"(%a, %w) : (!t, !t) -> !t
  %c = call @activate(%b) : (!t) -> !t
  %d = "stablehlo.dot"(%c, %w) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func private @activate(
func.func private @activate(%x: !t) -> !t {
  %a = "stablehlo.tanh"(%x) : (!t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @wide_reader(
func.func @wide_reader(%x: !t, %w: !t) -> (!t, !t) {
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: "stablehlo.abs"{{.*}}"exact-reader"
  %returned = "stablehlo.abs"(%a) : (!t) -> !t
  %b = "stablehlo.dot"(%returned, %w) : (!t, !t) -> !t
  return %b, %returned : !t, !t
}

// CHECK-LABEL: func @bias(
func.func @bias(%x: !t, %w: !t, %bias: !v) -> !t {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %zeros = "stablehlo.broadcast_in_dim"(%zero) <{broadcast_dimensions = array<i64>}> : (!s) -> !t
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  %spread = "stablehlo.broadcast_in_dim"(%bias) <{broadcast_dimensions = array<i64: 0>}> : (!v) -> !t
  // CHECK: "stablehlo.add"{{.*}}"parameter"
  %b = "stablehlo.add"(%a, %spread) : (!t, !t) -> !t
  // CHECK: "stablehlo.maximum"{{.*}}"cheaper"
  %c = "stablehlo.maximum"(%b, %zeros) : (!t, !t) -> !t
  %d = "stablehlo.dot"(%c, %w) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @bias_of_one_row(
func.func @bias_of_one_row(%x: tensor<1x8xf32>, %w: !t, %bias: !v) -> tensor<1x8xf32> {
  %a = "stablehlo.dot"(%x, %w) : (tensor<1x8xf32>, !t) -> tensor<1x8xf32>
  %row = "stablehlo.reshape"(%bias) : (!v) -> tensor<1x8xf32>
  // CHECK: "stablehlo.add"{{.*}}"parameter"
  %b = "stablehlo.add"(%a, %row) : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xf32>
  %c = "stablehlo.dot"(%b, %w) : (tensor<1x8xf32>, !t) -> tensor<1x8xf32>
  return %c : tensor<1x8xf32>
}

// A composite keeps its types, and hazards pass through its decomposition.
// CHECK-LABEL: func @composites(
func.func @composites(%x: !t, %w: !t) -> !t {
  %lowest = "stablehlo.constant"() <{value = dense<-3.40282347E+38> : !t}> : () -> !t
  %a = "stablehlo.composite"(%lowest) <{name = "my.step", decomposition = @step}> : (!t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"out-of-range"
  %b = "stablehlo.dot"(%a, %w) : (!t, !t) -> !t
  %c = "stablehlo.composite"(%lowest) <{name = "chlo.erf", decomposition = @step}> : (!t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"allowed"
  %d = "stablehlo.dot"(%c, %w) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func private @step(
func.func private @step(%x: !t) -> !t {
  %a = "stablehlo.negate"(%x) : (!t) -> !t
  return %a : !t
}
