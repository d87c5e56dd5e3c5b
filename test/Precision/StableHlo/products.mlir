// RUN: amp-opt --allow-unregistered-dialect %s --amp-assign-precision=type=bf16 | FileCheck %s
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt --allow-unregistered-dialect %s --amp-assign-precision=type=f16 | FileCheck %s
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>
!v = tensor<8xf32>
!s = tensor<f32>

#rows_by_columns = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
#default = #stablehlo<precision DEFAULT>

// CHECK-LABEL: func @chosen_precision(
func.func @chosen_precision(%x: !t, %w: !t) {
  // CHECK: "stablehlo.dot_general"{{.*}}"allowed"
  %a = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers = #rows_by_columns, precision_config = [#default, #default]}> : (!t, !t) -> !t
  // CHECK: "stablehlo.dot_general"{{.*}}"allowed"
  %b = "stablehlo.dot_general"(%x, %w) {dot_dimension_numbers = #rows_by_columns} : (!t, !t) -> !t
  // CHECK: "stablehlo.dot_general"{{.*}}"fixed-type"
  %c = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers = #rows_by_columns, precision_config = [#default, #stablehlo<precision HIGHEST>]}> : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"fixed-type"
  %d = "stablehlo.dot"(%x, %w) {precision_config = [#stablehlo<precision HIGH>, #default]} : (!t, !t) -> !t
  // CHECK: "stablehlo.dot_general"{{.*}}"fixed-type"
  %e = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers = #rows_by_columns, algorithm = #stablehlo.dot_algorithm<lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false>}> : (!t, !t) -> !t
  // CHECK: "stablehlo.dot"{{.*}}"fixed-type"
  %f = "stablehlo.dot"(%x, %w) : (!t, !t) -> tensor<8x8xf64>
  // CHECK: "stablehlo.dot"{{.*}}"pinned"
  %g = "stablehlo.dot"(%x, %w) {amp.precision = "f32"} : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @no_reuse(
func.func @no_reuse(%x: !t, %w: !t, %v: !v) {
  // CHECK: "stablehlo.dot_general"{{.*}}"denied"
  %variance = "stablehlo.dot_general"(%x, %x) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>}> : (!t, !t) -> !v
  // CHECK: "stablehlo.dot"{{.*}}"denied"
  %inner = "stablehlo.dot"(%v, %variance) : (!v, !v) -> !s
  // CHECK-NOT: amp.narrow
  %outer = "stablehlo.dot_general"(%v, %variance) <{dot_dimension_numbers = #stablehlo.dot<>}> : (!v, !v) -> !t
  // CHECK: "stablehlo.dot"
  // CHECK-SAME: "allowed"
  %gram = "stablehlo.dot"(%x, %x) : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @convolutions(
func.func @convolutions(%x: tensor<1x8x4xf32>, %w: tensor<1x4x4xf32>) {
  // CHECK: "stablehlo.convolution"{{.*}}"allowed"
  %a = "stablehlo.convolution"(%x, %w) <{batch_group_count = 1 : i64, feature_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>}> : (tensor<1x8x4xf32>, tensor<1x4x4xf32>) -> tensor<1x8x4xf32>
  // CHECK: "stablehlo.convolution"{{.*}}"allowed"
  %b = "stablehlo.convolution"(%x, %w) {batch_group_count = 1 : i64, feature_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<raw input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1], kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0], output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]>} : (tensor<1x8x4xf32>, tensor<1x4x4xf32>) -> tensor<1x8x4xf32>
  return
}
