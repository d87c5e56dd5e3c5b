// RUN: amp-opt --allow-unregistered-dialect %s --amp-assign-precision | FileCheck %s
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision | diff %t -

// Nothing verifies these ops. Each stays f32, though narrow would be cheaper.

!t = tensor<8x8xf32>
!s = tensor<f32>
!i = tensor<i32>

// CHECK-LABEL: func @malformed(
// CHECK-NOT: amp.narrow
// CHECK: "stablehlo.concatenate"(%0, {{.*}}"cheaper"
func.func @malformed(%x: !t, %s: !s, %i: !i, %f: f32) -> !t {
  %0 = "stablehlo.dot"(%x) : (!t) -> !t
  %1 = "stablehlo.dot"(%s, %s) : (!s, !s) -> !t
  %2 = "stablehlo.dot"(%x, %f) : (!t, f32) -> !t
  %3 = "stablehlo.dot"(%x, %x) <{precision_config = 3}> : (!t, !t) -> !t
  %4 = "stablehlo.dot_general"(%x, %x) : (!t, !t) -> !t
  %5 = "stablehlo.dot_general"(%x, %x) <"no dictionary"> : (!t, !t) -> !t
  %6 = "stablehlo.dot_general"(%x, %x) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [7]>}> : (!t, !t) -> !t
  %7 = "stablehlo.convolution"(%x, %x) : (!t, !t) -> !t
  %8 = "stablehlo.convolution"(%x, %x) <{dimension_numbers = #stablehlo.conv<[b, f]x[0, 1, i, o]->[b, f]>}> : (!t, !t) -> !t
  %9 = "stablehlo.add"() : () -> !t
  %10 = "stablehlo.add"(%x, %x, %x) : (!t, !t, !t) -> !t
  %11 = "stablehlo.add"(%x, %i) : (!t, !i) -> !t
  %12 = "stablehlo.clamp"(%x) : (!t) -> !t
  %13 = "stablehlo.select"(%x, %x, %x) : (!t, !t, !t) -> !t
  %14 = "stablehlo.compare"(%x, %x) : (!t, !t) -> !t
  %15 = "stablehlo.convert"() : () -> !t
  %16 = "stablehlo.constant"() : () -> !t
  %17 = "stablehlo.constant"() <{value = dense<1.5> : !s}> : () -> !t
  %18 = "stablehlo.constant"() <{value = 1.5 : f32}> : () -> !t
  %19 = "stablehlo.transpose"(%x) : (!t) -> !t
  %20 = "stablehlo.concatenate"() <{dimension = 0}> : () -> !t
  %21 = "stablehlo.pad"(%x) <{edge_padding_low = array<i64>}> : (!t) -> !t
  %22 = "stablehlo.dynamic_update_slice"(%x) : (!t) -> !t
  %23 = "stablehlo.gather"(%x, %x) <{dimension_numbers}> : (!t, !t) -> !t
  %24 = "stablehlo.tanh"(%x) ({}) : (!t) -> !t
  %25 = "stablehlo.reduce"(%x, %s) <{dimensions = array<i64>}> : (!t, !s) -> !t
  %26 = "stablehlo.reduce"(%x, %s) <{dimensions = array<i64>}> ({}) : (!t, !s) -> !t
  %27 = "stablehlo.reduce"(%x, %s) <{dimensions = array<i64>}> ({ ^bb0(%a: !s, %b: !s): }) : (!t, !s) -> !t
  %28 = "stablehlo.scatter"(%x) : (!t) -> !t
  %29 = "stablehlo.sort"(%x) ({ "stablehlo.return"() : () -> () }) : (!t) -> !t
  %30 = "stablehlo.while"(%x) : (!t) -> !t
  %31 = "stablehlo.while"(%x) ({}, {}) : (!t) -> !t
  %32 = "stablehlo.case"(%i) : (!i) -> !t
  %33 = "stablehlo.if"(%i) ({ "stablehlo.return"(%x) : (!t) -> () }) : (!i) -> !t
  %34 = "stablehlo.optimization_barrier"(%x, %x) : (!t, !t) -> !t
  %35 = "stablehlo.composite"(%x) <{name = "chlo.erf", decomposition = @missing}> : (!t) -> !t
  %36 = "chlo.top_k"(%x) : (!t) -> !t
  "stablehlo.add"(%x, %x) : (!t, !t) -> ()
  %all = "stablehlo.concatenate"(%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36) <{dimension = 0}>
      : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) -> tensor<296x8xf32>
  %y = "stablehlo.dot"(%all, %all) : (tensor<296x8xf32>, tensor<296x8xf32>) -> !t
  return %y : !t
}

// Not even dominance is checked in the region of an unregistered op.
// CHECK-LABEL: func @cycle(
func.func @cycle(%i: !i, %x: !t) -> !t {
  %a = "stablehlo.case"(%i) ({
    %self = "stablehlo.broadcast_in_dim"(%self) <{broadcast_dimensions = array<i64: 0, 1>}> : (!t) -> !t
    %b = "stablehlo.dot"(%self, %x) : (!t, !t) -> !t
    "stablehlo.return"(%b) : (!t) -> ()
  }) : (!i) -> !t
  return %a : !t
}
