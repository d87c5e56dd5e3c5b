// RUN: amp-opt %s --inline --amp-raise-to-dnn | FileCheck %s --implicit-check-not=dnn.
// Integration/raised-layers.mlir checks the numbers.

!t = tensor<8x8xf32>
!v = tensor<8xf32>
#all = affine_map<(i, j, k) -> (i, j, k)>
#rows = affine_map<(i, j, k) -> (i, j)>
#kept = affine_map<(i, j, k) -> (i, j, 0)>
#last = affine_map<(i, j, k) -> (k)>
#map = ["parallel", "parallel", "parallel"]
#reduce = ["parallel", "parallel", "reduction"]

// Each of these sums, divides by a count, and broadcasts the result back.
func.func private @row_mean(%x: !t, %count: f32) -> !t {
  %zeros = arith.constant dense<0.0> : !v
  %sum = linalg.reduce { arith.addf } ins(%x : !t) outs(%zeros : !v) dimensions = [1]
  %counts = tensor.splat %count : !v
  %mean = arith.divf %sum, %counts : !v
  %empty = tensor.empty() : !t
  %wide = linalg.broadcast ins(%mean : !v) outs(%empty : !t) dimensions = [1]
  return %wide : !t
}
func.func private @column_mean(%x: !t, %count: f32) -> !t {
  %zeros = arith.constant dense<0.0> : !v
  %sum = linalg.reduce { arith.addf } ins(%x : !t) outs(%zeros : !v) dimensions = [0]
  %counts = tensor.splat %count : !v
  %mean = arith.divf %sum, %counts : !v
  %empty = tensor.empty() : !t
  %wide = linalg.broadcast ins(%mean : !v) outs(%empty : !t) dimensions = [0]
  return %wide : !t
}

func.func private @each_row(%vector: !v) -> !t {
  %empty = tensor.empty() : !t
  %wide = linalg.broadcast ins(%vector : !v) outs(%empty : !t) dimensions = [0]
  return %wide : !t
}

func.func private @each_column(%vector: !v) -> !t {
  %empty = tensor.empty() : !t
  %wide = linalg.broadcast ins(%vector : !v) outs(%empty : !t) dimensions = [1]
  return %wide : !t
}

!d = tensor<?x?x8xf32>
!wide = tensor<?x?x8xf64>
!kept = tensor<?x?x1xf32>
!wide_kept = tensor<?x?x1xf64>

// As PyTorch decomposes it, but with several steps to an op.
// CHECK-LABEL: func @variance_in_f64(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) scale(%arg1 : tensor<8xf32>) shift(%arg2 : tensor<8xf32>) outs({{.*}}) {epsilon = 9.99999974E-6 : f32}
// CHECK-NOT: linalg.
// CHECK: return
func.func @variance_in_f64(%x: !d, %scale: !v, %shift: !v) -> !d {
  %zero = arith.constant 0.0 : f32
  %wide_zero = arith.constant 0.0 : f64
  %count = arith.constant 8.0 : f32
  %wide_count = arith.constant 8.0 : f64
  %epsilon = arith.constant 1.0e-5 : f64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !d
  %m = tensor.dim %x, %c1 : !d
  %empty = tensor.empty(%n, %m) : !d
  %e0 = tensor.empty(%n, %m) : !kept
  %e1 = tensor.empty(%n, %m) : !wide_kept
  %zeros = linalg.fill ins(%zero : f32) outs(%e0 : !kept) -> !kept
  %wide_zeros = linalg.fill ins(%wide_zero : f64) outs(%e1 : !wide_kept) -> !wide_kept
  %wide = arith.extf %x : !d to !wide
  %wide_sum = linalg.generic {indexing_maps = [#all, #kept], iterator_types = #reduce}
      ins(%wide : !wide) outs(%wide_zeros : !wide_kept) {
  ^bb0(%in: f64, %out: f64):
    %0 = arith.addf %in, %out : f64
    linalg.yield %0 : f64
  } -> !wide_kept
  %squares = linalg.generic {indexing_maps = [#all, #kept, #kept], iterator_types = #reduce}
      ins(%wide, %wide_sum : !wide, !wide_kept) outs(%wide_zeros : !wide_kept) {
  ^bb0(%in: f64, %total: f64, %out: f64):
    %0 = arith.divf %total, %wide_count : f64
    %1 = arith.subf %in, %0 : f64
    %2 = arith.mulf %1, %1 : f64
    %3 = arith.addf %2, %out : f64
    linalg.yield %3 : f64
  } -> !wide_kept
  %inverse = linalg.generic {indexing_maps = [#all, #all], iterator_types = #map}
      ins(%squares : !wide_kept) outs(%e0 : !kept) {
  ^bb0(%in: f64, %out: f32):
    %0 = arith.divf %in, %wide_count : f64
    %1 = arith.truncf %0 : f64 to f32
    %2 = arith.truncf %epsilon : f64 to f32
    %3 = arith.addf %1, %2 : f32
    %4 = math.rsqrt %3 : f32
    linalg.yield %4 : f32
  } -> !kept
  %sum = linalg.generic {indexing_maps = [#all, #kept], iterator_types = #reduce}
      ins(%x : !d) outs(%zeros : !kept) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  } -> !kept
  %y = linalg.generic {indexing_maps = [#all, #kept, #kept, #last, #last, #all], iterator_types = #map}
      ins(%x, %sum, %inverse, %scale, %shift : !d, !kept, !kept, !v, !v) outs(%empty : !d) {
  ^bb0(%in: f32, %total: f32, %r: f32, %a: f32, %b: f32, %out: f32):
    %0 = arith.divf %total, %count : f32
    %1 = arith.subf %in, %0 : f32
    %2 = arith.mulf %1, %r : f32
    %3 = arith.mulf %2, %a : f32
    %4 = arith.addf %3, %b : f32
    linalg.yield %4 : f32
  } -> !d
  return %y : !d
}

// Returns x - mean, and the variance plus epsilon.
func.func private @moments(%x: !t, %mean_count: f32, %variance_count: f32) -> (!t, !t) {
  %mean = call @row_mean(%x, %mean_count) : (!t, f32) -> !t
  %centered = arith.subf %x, %mean : !t
  %squares = arith.mulf %centered, %centered : !t
  %variance = call @row_mean(%squares, %variance_count) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %epsilon, %variance : !t
  return %centered, %guarded : !t, !t
}

// CHECK-LABEL: func @divided_by_root(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK-NOT: linalg.
// CHECK: return
func.func @divided_by_root(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %root = math.sqrt %guarded : !t
  %y = arith.divf %centered, %root : !t
  return %y : !t
}

// CHECK-LABEL: func @reciprocal_of_root(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK-NOT: linalg.
// CHECK: return
func.func @reciprocal_of_root(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %one = arith.constant dense<1.0> : !t
  %root = math.sqrt %guarded : !t
  %inverse = arith.divf %one, %root : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @power_and_uniform_scale(
// CHECK: %[[TWOS:.*]] = arith.constant dense<2.000000e+00> : tensor<8xf32>
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) scale(%[[TWOS]] : tensor<8xf32>) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
func.func @power_and_uniform_scale(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %exponent = arith.constant dense<-0.5> : !t
  %inverse = math.powf %guarded, %exponent : !t
  %y = arith.mulf %centered, %inverse : !t
  %two = arith.constant dense<2.0> : !t
  %twice = arith.mulf %y, %two : !t
  return %twice : !t
}

// As Flax writes it.
// CHECK-LABEL: func @two_moments_and_scale_first(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) scale(%arg1 : tensor<8xf32>) shift(%arg2 : tensor<8xf32>) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK-NOT: linalg.
// CHECK: return
func.func @two_moments_and_scale_first(%x: !t, %scale: !v, %shift: !v) -> !t {
  %n = arith.constant 8.0 : f32
  %epsilon = arith.constant dense<0.125> : !t
  %mean = call @row_mean(%x, %n) : (!t, f32) -> !t
  %squares = arith.mulf %x, %x : !t
  %second = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %correction = arith.mulf %mean, %mean : !t
  %difference = arith.subf %second, %correction : !t
  %zeros = arith.constant dense<0.0> : !t
  %variance = arith.maximumf %zeros, %difference : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %a = call @each_row(%scale) : (!v) -> !t
  %b = call @each_row(%shift) : (!v) -> !t
  %factor = arith.mulf %inverse, %a : !t
  %centered = arith.subf %x, %mean : !t
  %scaled = arith.mulf %centered, %factor : !t
  %y = arith.addf %scaled, %b : !t
  return %y : !t
}

// As TensorFlow writes it.
// CHECK-LABEL: func @distributed(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) scale(%arg1 : tensor<8xf32>) shift(%arg2 : tensor<8xf32>) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK-NOT: linalg.
// CHECK: return
func.func @distributed(%x: !t, %scale: !v, %shift: !v) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %a = call @each_row(%scale) : (!v) -> !t
  %b = call @each_row(%shift) : (!v) -> !t
  %mean = call @row_mean(%x, %n) : (!t, f32) -> !t
  %factor = arith.mulf %inverse, %a : !t
  %scaled = arith.mulf %x, %factor : !t
  %moved = arith.mulf %mean, %factor : !t
  %offset = arith.subf %b, %moved : !t
  %y = arith.addf %scaled, %offset : !t
  return %y : !t
}

// CHECK-LABEL: func @rms(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) scale(%arg1 : tensor<8xf32>) outs({{.*}}) {epsilon = 1.250000e-01 : f32, rms}
// CHECK-NOT: linalg.
// CHECK: return
func.func @rms(%x: !t, %scale: !v) -> !t {
  %n = arith.constant 8.0 : f32
  %two = arith.constant dense<2.0> : !t
  %squares = math.powf %x, %two : !t
  %variance = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %x, %inverse : !t
  %a = call @each_row(%scale) : (!v) -> !t
  %scaled = arith.mulf %a, %y : !t
  return %scaled : !t
}

// CHECK-LABEL: func @rms_of_product(
// CHECK: %[[X:.*]] = arith.mulf %arg0, %arg1
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32, rms}
func.func @rms_of_product(%p: !t, %q: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %x = arith.mulf %p, %q : !t
  %squares = arith.mulf %x, %x : !t
  %variance = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %x, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @residual(
// CHECK-NOT: arith.addf
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) addend(%arg1 : tensor<8x8xf32>) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
func.func @residual(%p: !t, %q: !t) -> !t {
  %x = arith.addf %p, %q : !t
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @residual_read_again(
// CHECK: %[[X:.*]] = arith.addf
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
func.func @residual_read_again(%p: !t, %q: !t) -> (!t, !t) {
  %x = arith.addf %p, %q : !t
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y, %x : !t, !t
}

// CHECK-LABEL: func @residual_pinned(
// CHECK: %[[X:.*]] = arith.addf
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
func.func @residual_pinned(%p: !t, %q: !t) -> !t {
  %x = arith.addf %p, %q {amp.precision = "f32"} : !t
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @bias_is_no_residual(
// CHECK: %[[X:.*]] = arith.addf
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
func.func @bias_is_no_residual(%p: !t, %bias: !v) -> !t {
  %q = call @each_row(%bias) : (!v) -> !t
  %x = arith.addf %p, %q : !t
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @read_before_scale(
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK: arith.mulf
// CHECK: arith.addf
func.func @read_before_scale(%x: !t, %scale: !v, %shift: !v) -> (!t, !t) {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  %a = call @each_row(%scale) : (!v) -> !t
  %b = call @each_row(%shift) : (!v) -> !t
  %scaled = arith.mulf %a, %y : !t
  %shifted = arith.addf %b, %scaled : !t
  return %shifted, %y : !t, !t
}

// CHECK-LABEL: func @scale_of_other_axis(
// CHECK: dnn.layer_norm ins(%arg0 : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32}
// CHECK: arith.mulf
// CHECK: arith.addf
func.func @scale_of_other_axis(%x: !t, %scale: !v, %shift: !v) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  %a = call @each_column(%scale) : (!v) -> !t
  %b = call @each_column(%shift) : (!v) -> !t
  %scaled = arith.mulf %a, %y : !t
  %shifted = arith.addf %b, %scaled : !t
  return %shifted : !t
}

// What is subtracted here is not the mean of the row, so only the rest is a norm.
// CHECK-LABEL: func @mean_with_wrong_divisor(
// CHECK: %[[X:.*]] = arith.subf
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32, rms}
func.func @mean_with_wrong_divisor(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %fewer = arith.constant 7.0 : f32
  %centered, %guarded = call @moments(%x, %fewer, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @mean_of_other_axis(
// CHECK: %[[X:.*]] = arith.subf
// CHECK: dnn.layer_norm ins(%[[X]] : {{[^)]*}}) outs({{.*}}) {epsilon = 1.250000e-01 : f32, rms}
func.func @mean_of_other_axis(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %mean = call @column_mean(%x, %n) : (!t, f32) -> !t
  %centered = arith.subf %x, %mean : !t
  %squares = arith.mulf %centered, %centered : !t
  %variance = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// The rest are near misses.

// CHECK-LABEL: func @unbiased_variance(
func.func @unbiased_variance(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %fewer = arith.constant 7.0 : f32
  %centered, %guarded = call @moments(%x, %n, %fewer) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @unbiased_over_long_row(
func.func @unbiased_over_long_row(%x: tensor<8192xf32>) -> tensor<8192xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %fewer = arith.constant dense<8191.0> : tensor<f32>
  %squares = arith.mulf %x, %x : tensor<8192xf32>
  %sum = linalg.reduce { arith.addf } ins(%squares : tensor<8192xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  %variance = arith.divf %sum, %fewer : tensor<f32>
  %inverse = math.rsqrt %variance : tensor<f32>
  %wide = linalg.broadcast ins(%inverse : tensor<f32>) outs(%x : tensor<8192xf32>) dimensions = [0]
  %y = arith.mulf %x, %wide : tensor<8192xf32>
  return %y : tensor<8192xf32>
}

// CHECK-LABEL: func @columns(
func.func @columns(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %squares = arith.mulf %x, %x : !t
  %variance = call @column_mean(%squares, %n) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %x, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @centered_returned(
func.func @centered_returned(%x: !t) -> (!t, !t) {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y, %centered : !t, !t
}

// CHECK-LABEL: func @deviation_returned(
func.func @deviation_returned(%x: !t) -> (!t, !t) {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y, %inverse : !t, !t
}

// CHECK-LABEL: func @root_pinned(
func.func @root_pinned(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded {amp.precision = "f32"} : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @no_root(
func.func @no_root(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %y = arith.divf %centered, %guarded : !t
  return %y : !t
}

// CHECK-LABEL: func @not_centered(
func.func @not_centered(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %centered, %guarded = call @moments(%x, %n, %n) : (!t, f32, f32) -> (!t, !t)
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %x, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @wrong_correction(
func.func @wrong_correction(%x: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %epsilon = arith.constant dense<0.125> : !t
  %mean = call @row_mean(%x, %n) : (!t, f32) -> !t
  %squares = arith.mulf %x, %x : !t
  %second = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %correction = arith.mulf %mean, %second : !t
  %difference = arith.subf %second, %correction : !t
  %zeros = arith.constant dense<0.0> : !t
  %variance = arith.maximumf %zeros, %difference : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %centered = arith.subf %x, %mean : !t
  %y = arith.mulf %centered, %inverse : !t
  return %y : !t
}

// CHECK-LABEL: func @variance_of_another(
func.func @variance_of_another(%x: !t, %other: !t) -> !t {
  %n = arith.constant 8.0 : f32
  %squares = arith.mulf %other, %other : !t
  %variance = call @row_mean(%squares, %n) : (!t, f32) -> !t
  %epsilon = arith.constant dense<0.125> : !t
  %guarded = arith.addf %variance, %epsilon : !t
  %inverse = math.rsqrt %guarded : !t
  %y = arith.mulf %x, %inverse : !t
  return %y : !t
}
