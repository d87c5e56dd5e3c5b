// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s -DT=bf16 --implicit-check-not=linalg. --implicit-check-not=arith. < %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=f16 -o %t
// RUN: FileCheck %s -DT=f16 --implicit-check-not=linalg. --implicit-check-not=arith. < %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=f16 | diff %t -

// The model of examples/jax_round_trip.py, as JAX 0.10 prints it.

// CHECK-LABEL: func public @main(
// CHECK-NOT: [[T]]
// CHECK-SAME: -> (tensor<4x10xf32>
// CHECK: "stablehlo.convolution"{{.*}}x[[T]]>) -> tensor<4x4x4x32xf32>
// CHECK: "stablehlo.add"{{.*}} -> tensor<4x4x4x32xf32>
// CHECK-COUNT-2: "stablehlo.dot_general"{{.*}}x[[T]]>) -> tensor<{{.*}}xf32>
// CHECK: "stablehlo.exponential"{{.*}}xf32>
// CHECK: "stablehlo.divide"{{.*}}xf32>
// CHECK: "stablehlo.dot_general"{{.*}}x[[T]]>) -> tensor<4x16x32xf32>
// CHECK: "stablehlo.while"
// CHECK-NOT: stablehlo.convert
// CHECK: "stablehlo.dot_general"{{.*}}x[[T]]>) -> tensor<4x10xf32>

// The loop's weights arrive narrow.
// CHECK-LABEL: func private @closed_call(
// CHECK-SAME: %arg0: tensor<32x32x[[T]]>, %arg1: tensor<32x32x[[T]]>
// CHECK-COUNT-2: "stablehlo.dot_general"{{.*}}x[[T]]>) -> tensor<4x32xf32>

"builtin.module"() <{sym_name = "jit_classify"}> ({
  "func.func"() <{arg_attrs = [{}, {}, {}, {}, {}, {}, {}], function_type = (tensor<32x96xf32>, tensor<32xf32>, tensor<32x10xf32>, tensor<4x4x3x32xf32>, tensor<32x32xf32>, tensor<32x32xf32>, tensor<4x16x16x3xf32>) -> tensor<4x10xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg14: tensor<32x96xf32>, %arg15: tensor<32xf32>, %arg16: tensor<32x10xf32>, %arg17: tensor<4x4x3x32xf32>, %arg18: tensor<32x32xf32>, %arg19: tensor<32x32xf32>, %arg20: tensor<4x16x16x3xf32>):
    %41 = "stablehlo.convolution"(%arg20, %arg17) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, feature_group_count = 1 : i64, lhs_dilation = array<i64: 1, 1>, padding = dense<0> : tensor<2x2xi64>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>], rhs_dilation = array<i64: 1, 1>, window_reversal = array<i1: false, false>, window_strides = array<i64: 4, 4>}> : (tensor<4x16x16x3xf32>, tensor<4x4x3x32xf32>) -> tensor<4x4x4x32xf32>
    %42 = "stablehlo.broadcast_in_dim"(%arg15) <{broadcast_dimensions = array<i64: 3>}> : (tensor<32xf32>) -> tensor<1x1x1x32xf32>
    %43 = "stablehlo.broadcast_in_dim"(%42) <{broadcast_dimensions = array<i64: 0, 1, 2, 3>}> : (tensor<1x1x1x32xf32>) -> tensor<4x4x4x32xf32>
    %44 = "stablehlo.add"(%41, %43) : (tensor<4x4x4x32xf32>, tensor<4x4x4x32xf32>) -> tensor<4x4x4x32xf32>
    %45 = "func.call"(%44) <{callee = @relu}> : (tensor<4x4x4x32xf32>) -> tensor<4x4x4x32xf32>
    %46 = "stablehlo.reshape"(%45) : (tensor<4x4x4x32xf32>) -> tensor<4x16x32xf32>
    %47 = "func.call"(%46) <{callee = @standardize}> : (tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %48 = "stablehlo.dot_general"(%47, %arg14) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x16x32xf32>, tensor<32x96xf32>) -> tensor<4x16x96xf32>
    %49 = "stablehlo.slice"(%48) <{limit_indices = array<i64: 4, 16, 32>, start_indices = array<i64: 0, 0, 0>, strides = array<i64: 1, 1, 1>}> : (tensor<4x16x96xf32>) -> tensor<4x16x32xf32>
    %50 = "stablehlo.slice"(%48) <{limit_indices = array<i64: 4, 16, 64>, start_indices = array<i64: 0, 0, 32>, strides = array<i64: 1, 1, 1>}> : (tensor<4x16x96xf32>) -> tensor<4x16x32xf32>
    %51 = "stablehlo.slice"(%48) <{limit_indices = array<i64: 4, 16, 96>, start_indices = array<i64: 0, 0, 64>, strides = array<i64: 1, 1, 1>}> : (tensor<4x16x96xf32>) -> tensor<4x16x32xf32>
    %52 = "stablehlo.dot_general"(%49, %50) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [2]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x16x32xf32>, tensor<4x16x32xf32>) -> tensor<4x16x16xf32>
    %53 = "stablehlo.constant"() <{value = dense<0.176776692> : tensor<f32>}> : () -> tensor<f32>
    %54 = "stablehlo.broadcast_in_dim"(%53) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16x16xf32>
    %55 = "stablehlo.multiply"(%52, %54) : (tensor<4x16x16xf32>, tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %56 = "stablehlo.constant"() <{value = dense<0xFF800000> : tensor<f32>}> : () -> tensor<f32>
    %57 = "stablehlo.reduce"(%55, %56) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg33: tensor<f32>, %arg34: tensor<f32>):
      %85 = "stablehlo.maximum"(%arg33, %arg34) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%85) : (tensor<f32>) -> ()
    }) : (tensor<4x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %58 = "stablehlo.constant"() <{value = dense<0xFF800000> : tensor<f32>}> : () -> tensor<f32>
    %59 = "stablehlo.broadcast_in_dim"(%58) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16xf32>
    %60 = "stablehlo.maximum"(%59, %57) : (tensor<4x16xf32>, tensor<4x16xf32>) -> tensor<4x16xf32>
    %61 = "stablehlo.broadcast_in_dim"(%60) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %62 = "stablehlo.broadcast_in_dim"(%61) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<4x16x1xf32>) -> tensor<4x16x16xf32>
    %63 = "stablehlo.subtract"(%55, %62) : (tensor<4x16x16xf32>, tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %64 = "stablehlo.exponential"(%63) : (tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %65 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %66 = "stablehlo.reduce"(%64, %65) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg31: tensor<f32>, %arg32: tensor<f32>):
      %84 = "stablehlo.add"(%arg31, %arg32) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%84) : (tensor<f32>) -> ()
    }) : (tensor<4x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %67 = "stablehlo.broadcast_in_dim"(%66) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %68 = "stablehlo.broadcast_in_dim"(%67) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<4x16x1xf32>) -> tensor<4x16x16xf32>
    %69 = "stablehlo.divide"(%64, %68) : (tensor<4x16x16xf32>, tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %70 = "stablehlo.dot_general"(%69, %51) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x16x16xf32>, tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %71 = "stablehlo.add"(%46, %70) : (tensor<4x16x32xf32>, tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %72 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %73 = "stablehlo.broadcast_in_dim"(%72) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x32xf32>
    %74 = "stablehlo.transpose"(%71) <{permutation = array<i64: 1, 0, 2>}> : (tensor<4x16x32xf32>) -> tensor<16x4x32xf32>
    %75 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %76:5 = "stablehlo.while"(%74, %arg19, %arg18, %75, %73) ({
    ^bb0(%arg26: tensor<16x4x32xf32>, %arg27: tensor<32x32xf32>, %arg28: tensor<32x32xf32>, %arg29: tensor<i32>, %arg30: tensor<4x32xf32>):
      %82 = "stablehlo.constant"() <{value = dense<16> : tensor<i32>}> : () -> tensor<i32>
      %83 = "stablehlo.compare"(%arg29, %82) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%83) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg21: tensor<16x4x32xf32>, %arg22: tensor<32x32xf32>, %arg23: tensor<32x32xf32>, %arg24: tensor<i32>, %arg25: tensor<4x32xf32>):
      %78 = "func.call"(%arg21, %arg24) <{callee = @dynamic_index_in_dim}> : (tensor<16x4x32xf32>, tensor<i32>) -> tensor<4x32xf32>
      %79 = "func.call"(%arg22, %arg23, %arg25, %78) <{callee = @closed_call}> : (tensor<32x32xf32>, tensor<32x32xf32>, tensor<4x32xf32>, tensor<4x32xf32>) -> tensor<4x32xf32>
      %80 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %81 = "stablehlo.add"(%arg24, %80) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%arg21, %arg22, %arg23, %81, %79) : (tensor<16x4x32xf32>, tensor<32x32xf32>, tensor<32x32xf32>, tensor<i32>, tensor<4x32xf32>) -> ()
    }) : (tensor<16x4x32xf32>, tensor<32x32xf32>, tensor<32x32xf32>, tensor<i32>, tensor<4x32xf32>) -> (tensor<16x4x32xf32>, tensor<32x32xf32>, tensor<32x32xf32>, tensor<i32>, tensor<4x32xf32>)
    %77 = "stablehlo.dot_general"(%76#4, %arg16) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x32xf32>, tensor<32x10xf32>) -> tensor<4x10xf32>
    "func.return"(%77) : (tensor<4x10xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<4x4x4x32xf32>) -> tensor<4x4x4x32xf32>, res_attrs = [{}], sym_name = "relu", sym_visibility = "private"}> ({
  ^bb0(%arg13: tensor<4x4x4x32xf32>):
    %38 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %39 = "stablehlo.broadcast_in_dim"(%38) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x4x4x32xf32>
    %40 = "stablehlo.maximum"(%arg13, %39) : (tensor<4x4x4x32xf32>, tensor<4x4x4x32xf32>) -> tensor<4x4x4x32xf32>
    "func.return"(%40) : (tensor<4x4x4x32xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<4x16x32xf32>) -> tensor<4x16x32xf32>, res_attrs = [{}], sym_name = "standardize", sym_visibility = "private"}> ({
  ^bb0(%arg8: tensor<4x16x32xf32>):
    %11 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %12 = "stablehlo.reduce"(%arg8, %11) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg11: tensor<f32>, %arg12: tensor<f32>):
      %37 = "stablehlo.add"(%arg11, %arg12) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%37) : (tensor<f32>) -> ()
    }) : (tensor<4x16x32xf32>, tensor<f32>) -> tensor<4x16xf32>
    %13 = "stablehlo.broadcast_in_dim"(%12) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %14 = "stablehlo.constant"() <{value = dense<3.200000e+01> : tensor<f32>}> : () -> tensor<f32>
    %15 = "stablehlo.broadcast_in_dim"(%14) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16x1xf32>
    %16 = "stablehlo.divide"(%13, %15) : (tensor<4x16x1xf32>, tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %17 = "chlo.square"(%arg8) : (tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %18 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %19 = "stablehlo.reduce"(%17, %18) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %36 = "stablehlo.add"(%arg9, %arg10) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%36) : (tensor<f32>) -> ()
    }) : (tensor<4x16x32xf32>, tensor<f32>) -> tensor<4x16xf32>
    %20 = "stablehlo.broadcast_in_dim"(%19) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %21 = "stablehlo.constant"() <{value = dense<3.200000e+01> : tensor<f32>}> : () -> tensor<f32>
    %22 = "stablehlo.broadcast_in_dim"(%21) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16x1xf32>
    %23 = "stablehlo.divide"(%20, %22) : (tensor<4x16x1xf32>, tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %24 = "chlo.square"(%16) : (tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %25 = "stablehlo.subtract"(%23, %24) : (tensor<4x16x1xf32>, tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %26 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %27 = "func.call"(%25, %26) <{callee = @clip}> : (tensor<4x16x1xf32>, tensor<i32>) -> tensor<4x16x1xf32>
    %28 = "stablehlo.broadcast_in_dim"(%16) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<4x16x1xf32>) -> tensor<4x16x32xf32>
    %29 = "stablehlo.subtract"(%arg8, %28) : (tensor<4x16x32xf32>, tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %30 = "stablehlo.constant"() <{value = dense<9.99999974E-6> : tensor<f32>}> : () -> tensor<f32>
    %31 = "stablehlo.broadcast_in_dim"(%30) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16x1xf32>
    %32 = "stablehlo.add"(%27, %31) : (tensor<4x16x1xf32>, tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %33 = "stablehlo.rsqrt"(%32) : (tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %34 = "stablehlo.broadcast_in_dim"(%33) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<4x16x1xf32>) -> tensor<4x16x32xf32>
    %35 = "stablehlo.multiply"(%29, %34) : (tensor<4x16x32xf32>, tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    "func.return"(%35) : (tensor<4x16x32xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<4x16x1xf32>, tensor<i32>) -> tensor<4x16x1xf32>, res_attrs = [{}], sym_name = "clip", sym_visibility = "private"}> ({
  ^bb0(%arg6: tensor<4x16x1xf32>, %arg7: tensor<i32>):
    %8 = "stablehlo.convert"(%arg7) : (tensor<i32>) -> tensor<f32>
    %9 = "stablehlo.broadcast_in_dim"(%8) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x16x1xf32>
    %10 = "stablehlo.maximum"(%9, %arg6) : (tensor<4x16x1xf32>, tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    "func.return"(%10) : (tensor<4x16x1xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<16x4x32xf32>, tensor<i32>) -> tensor<4x32xf32>, res_attrs = [{}], sym_name = "dynamic_index_in_dim", sym_visibility = "private"}> ({
  ^bb0(%arg4: tensor<16x4x32xf32>, %arg5: tensor<i32>):
    %4 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %5 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %6 = "stablehlo.dynamic_slice"(%arg4, %arg5, %4, %5) <{slice_sizes = array<i64: 1, 4, 32>}> : (tensor<16x4x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x32xf32>
    %7 = "stablehlo.reshape"(%6) : (tensor<1x4x32xf32>) -> tensor<4x32xf32>
    "func.return"(%7) : (tensor<4x32xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<32x32xf32>, tensor<32x32xf32>, tensor<4x32xf32>, tensor<4x32xf32>) -> tensor<4x32xf32>, res_attrs = [{}], sym_name = "closed_call", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<32x32xf32>, %arg1: tensor<32x32xf32>, %arg2: tensor<4x32xf32>, %arg3: tensor<4x32xf32>):
    %0 = "stablehlo.dot_general"(%arg2, %arg0) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x32xf32>, tensor<32x32xf32>) -> tensor<4x32xf32>
    %1 = "stablehlo.dot_general"(%arg3, %arg1) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<4x32xf32>, tensor<32x32xf32>) -> tensor<4x32xf32>
    %2 = "stablehlo.add"(%0, %1) : (tensor<4x32xf32>, tensor<4x32xf32>) -> tensor<4x32xf32>
    %3 = "stablehlo.tanh"(%2) : (tensor<4x32xf32>) -> tensor<4x32xf32>
    "func.return"(%3) : (tensor<4x32xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()
