#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> ()>
module {
  func.func @main(%arg0: tensor<2x4x12x12xf32>) -> tensor<2x4x3x3xf32> {
    %c6_i64 = arith.constant 6 : i64
    %c0_i64 = arith.constant 0 : i64
    %c1_i64 = arith.constant 1 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c7_i64 = arith.constant 7 : i64
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant dense<6.000000e+00> : tensor<f32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_6_1_1_torch.float32> : tensor<4x6x1x1xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_6_torch.float32_4> : tensor<6xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_6_torch.float32_3> : tensor<6xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_6_4_3_3_torch.float32> : tensor<6x4x3x3xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_1_3_3_torch.float32> : tensor<8x1x3x3xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_15 = arith.constant 1.000000e-05 : f64
    %cst_16 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_18 = arith.constant dense_resource<torch_tensor_4_1_3_3_torch.float32> : tensor<4x1x3x3xf32>
    %cst_19 = arith.constant 3.000000e+00 : f32
    %cst_20 = arith.constant 6.000000e+00 : f32
    %c2_i64 = arith.constant 2 : i64
    %cst_21 = arith.constant 9.000000e+00 : f32
    %cst_22 = arith.constant 4.000000e+00 : f32
    %padded = tensor.pad %arg0 low[0, 0, 0, 0] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x4x12x12xf32> to tensor<2x4x13x13xf32>
    %0 = tensor.empty() : tensor<2x4x6x6xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<2x4x6x6xf32>) -> tensor<2x4x6x6xf32>
    %collapsed = tensor.collapse_shape %cst_18 [[0, 1], [2], [3]] : tensor<4x1x3x3xf32> into tensor<4x3x3xf32>
    %2 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %collapsed : tensor<2x4x13x13xf32>, tensor<4x3x3xf32>) outs(%1 : tensor<2x4x6x6xf32>) -> tensor<2x4x6x6xf32>
    %3 = tensor.empty() : tensor<4xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_16 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.truncf %cst_15 : f64 to f32
      %44 = arith.addf %in, %43 : f32
      linalg.yield %44 : f32
    } -> tensor<4xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = math.rsqrt %in : f32
      linalg.yield %43 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %cst_17 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_23 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %expanded : tensor<2x4x6x6xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.subf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x6x6xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_23 : tensor<2x4x6x6xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x6x6xf32>
    %expanded_24 = tensor.expand_shape %cst_14 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_24 : tensor<2x4x6x6xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x6x6xf32>
    %expanded_25 = tensor.expand_shape %cst_13 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_25 : tensor<2x4x6x6xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.addf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x6x6xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9, %cst_2 : tensor<2x4x6x6xf32>, tensor<f32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.cmpf ogt, %in, %in_44 : f32
      %44 = arith.select %43, %in, %in_44 : f32
      linalg.yield %44 : f32
    } -> tensor<2x4x6x6xf32>
    %11 = linalg.generic {indexing_maps = [#map3, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_1, %10 : tensor<f32>, tensor<2x4x6x6xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.cmpf olt, %in, %in_44 : f32
      %44 = arith.select %43, %in, %in_44 : f32
      linalg.yield %44 : f32
    } -> tensor<2x4x6x6xf32>
    %padded_26 = tensor.pad %11 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x4x6x6xf32> to tensor<2x4x8x8xf32>
    %12 = tensor.empty() : tensor<2x8x6x6xf32>
    %broadcasted = linalg.broadcast ins(%cst_11 : tensor<8xf32>) outs(%12 : tensor<2x8x6x6xf32>) dimensions = [0, 2, 3] 
    %expanded_27 = tensor.expand_shape %padded_26 [[0], [1, 2], [3], [4]] output_shape [2, 4, 1, 8, 8] : tensor<2x4x8x8xf32> into tensor<2x4x1x8x8xf32>
    %expanded_28 = tensor.expand_shape %cst_12 [[0, 1], [2], [3], [4]] output_shape [4, 2, 1, 3, 3] : tensor<8x1x3x3xf32> into tensor<4x2x1x3x3xf32>
    %expanded_29 = tensor.expand_shape %broadcasted [[0], [1, 2], [3], [4]] output_shape [2, 4, 2, 6, 6] : tensor<2x8x6x6xf32> into tensor<2x4x2x6x6xf32>
    %13 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_27, %expanded_28 : tensor<2x4x1x8x8xf32>, tensor<4x2x1x3x3xf32>) outs(%expanded_29 : tensor<2x4x2x6x6xf32>) -> tensor<2x4x2x6x6xf32>
    %collapsed_30 = tensor.collapse_shape %13 [[0], [1, 2], [3], [4]] : tensor<2x4x2x6x6xf32> into tensor<2x8x6x6xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_30 : tensor<2x8x6x6xf32>) outs(%12 : tensor<2x8x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.addf %in, %cst_19 : f32
      linalg.yield %43 : f32
    } -> tensor<2x8x6x6xf32>
    %15 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14 : tensor<2x8x6x6xf32>) outs(%12 : tensor<2x8x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.cmpf ult, %in, %cst : f32
      %44 = arith.select %43, %cst, %in : f32
      linalg.yield %44 : f32
    } -> tensor<2x8x6x6xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<2x8x6x6xf32>) outs(%12 : tensor<2x8x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.cmpf ugt, %in, %cst_20 : f32
      %44 = arith.select %43, %cst_20, %in : f32
      linalg.yield %44 : f32
    } -> tensor<2x8x6x6xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_30, %16 : tensor<2x8x6x6xf32>, tensor<2x8x6x6xf32>) outs(%12 : tensor<2x8x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x8x6x6xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17 : tensor<2x8x6x6xf32>) outs(%12 : tensor<2x8x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.divf %in, %cst_20 : f32
      linalg.yield %43 : f32
    } -> tensor<2x8x6x6xf32>
    %padded_31 = tensor.pad %18 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x8x6x6xf32> to tensor<2x8x8x8xf32>
    %19 = tensor.empty() : tensor<2x6x6x6xf32>
    %broadcasted_32 = linalg.broadcast ins(%cst_9 : tensor<6xf32>) outs(%19 : tensor<2x6x6x6xf32>) dimensions = [0, 2, 3] 
    %expanded_33 = tensor.expand_shape %padded_31 [[0], [1, 2], [3], [4]] output_shape [2, 2, 4, 8, 8] : tensor<2x8x8x8xf32> into tensor<2x2x4x8x8xf32>
    %expanded_34 = tensor.expand_shape %cst_10 [[0, 1], [2], [3], [4]] output_shape [2, 3, 4, 3, 3] : tensor<6x4x3x3xf32> into tensor<2x3x4x3x3xf32>
    %expanded_35 = tensor.expand_shape %broadcasted_32 [[0], [1, 2], [3], [4]] output_shape [2, 2, 3, 6, 6] : tensor<2x6x6x6xf32> into tensor<2x2x3x6x6xf32>
    %20 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_33, %expanded_34 : tensor<2x2x4x8x8xf32>, tensor<2x3x4x3x3xf32>) outs(%expanded_35 : tensor<2x2x3x6x6xf32>) -> tensor<2x2x3x6x6xf32>
    %collapsed_36 = tensor.collapse_shape %20 [[0], [1, 2], [3], [4]] : tensor<2x2x3x6x6xf32> into tensor<2x6x6x6xf32>
    %21 = tensor.empty() : tensor<6xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_7 : tensor<6xf32>) outs(%21 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.truncf %cst_15 : f64 to f32
      %44 = arith.addf %in, %43 : f32
      linalg.yield %44 : f32
    } -> tensor<6xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%22 : tensor<6xf32>) outs(%21 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = math.rsqrt %in : f32
      linalg.yield %43 : f32
    } -> tensor<6xf32>
    %expanded_37 = tensor.expand_shape %cst_8 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %expanded_38 = tensor.expand_shape %23 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_36, %expanded_37 : tensor<2x6x6x6xf32>, tensor<6x1x1xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.subf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x6x6x6xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%24, %expanded_38 : tensor<2x6x6x6xf32>, tensor<6x1x1xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x6x6x6xf32>
    %expanded_39 = tensor.expand_shape %cst_6 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %26 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25, %expanded_39 : tensor<2x6x6x6xf32>, tensor<6x1x1xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x6x6x6xf32>
    %expanded_40 = tensor.expand_shape %cst_5 [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %expanded_40 : tensor<2x6x6x6xf32>, tensor<6x1x1xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.addf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x6x6x6xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27 : tensor<2x6x6x6xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.cmpf ugt, %in, %cst : f32
      %44 = arith.select %43, %in, %cst : f32
      linalg.yield %44 : f32
    } -> tensor<2x6x6x6xf32>
    %padded_41 = tensor.pad %28 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x6x6x6xf32> to tensor<2x6x8x8xf32>
    %29 = linalg.fill ins(%cst : f32) outs(%19 : tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %30 = tensor.empty() : tensor<3x3xf32>
    %31 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_41, %30 : tensor<2x6x8x8xf32>, tensor<3x3xf32>) outs(%29 : tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31 : tensor<2x6x6x6xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = linalg.index 2 : index
      %44 = arith.index_cast %43 : index to i64
      %45 = arith.subi %44, %c1_i64 : i64
      %46 = arith.addi %44, %c2_i64 : i64
      %47 = arith.minsi %46, %c7_i64 : i64
      %48 = arith.minsi %47, %c6_i64 : i64
      %49 = arith.subi %c1_i64, %44 : i64
      %50 = arith.maxsi %49, %c0_i64 : i64
      %51 = arith.subi %48, %45 : i64
      %52 = arith.subi %51, %50 : i64
      %53 = arith.maxsi %52, %c0_i64 : i64
      %54 = linalg.index 3 : index
      %55 = arith.index_cast %54 : index to i64
      %56 = arith.subi %55, %c1_i64 : i64
      %57 = arith.addi %55, %c2_i64 : i64
      %58 = arith.minsi %57, %c7_i64 : i64
      %59 = arith.minsi %58, %c6_i64 : i64
      %60 = arith.subi %c1_i64, %55 : i64
      %61 = arith.maxsi %60, %c0_i64 : i64
      %62 = arith.subi %59, %56 : i64
      %63 = arith.subi %62, %61 : i64
      %64 = arith.maxsi %63, %c0_i64 : i64
      %65 = arith.muli %53, %64 : i64
      %66 = arith.sitofp %65 : i64 to f32
      %67 = arith.divf %in, %66 : f32
      linalg.yield %67 : f32
    } -> tensor<2x6x6x6xf32>
    %padded_42 = tensor.pad %32 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x6x6x6xf32> to tensor<2x6x8x8xf32>
    %33 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_42, %30 : tensor<2x6x8x8xf32>, tensor<3x3xf32>) outs(%29 : tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33 : tensor<2x6x6x6xf32>) outs(%19 : tensor<2x6x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.divf %in, %cst_21 : f32
      linalg.yield %43 : f32
    } -> tensor<2x6x6x6xf32>
    %broadcasted_43 = linalg.broadcast ins(%cst_3 : tensor<4xf32>) outs(%0 : tensor<2x4x6x6xf32>) dimensions = [0, 2, 3] 
    %35 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%34, %cst_4 : tensor<2x6x6x6xf32>, tensor<4x6x1x1xf32>) outs(%broadcasted_43 : tensor<2x4x6x6xf32>) -> tensor<2x4x6x6xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<2x4x6x6xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.negf %in : f32
      %44 = math.exp %43 : f32
      %45 = arith.addf %44, %cst_0 : f32
      %46 = arith.divf %cst_0, %45 : f32
      linalg.yield %46 : f32
    } -> tensor<2x4x6x6xf32>
    %37 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35, %36 : tensor<2x4x6x6xf32>, tensor<2x4x6x6xf32>) outs(%0 : tensor<2x4x6x6xf32>) {
    ^bb0(%in: f32, %in_44: f32, %out: f32):
      %43 = arith.mulf %in, %in_44 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x6x6xf32>
    %38 = tensor.empty() : tensor<2x4x3x3xf32>
    %39 = linalg.fill ins(%cst : f32) outs(%38 : tensor<2x4x3x3xf32>) -> tensor<2x4x3x3xf32>
    %40 = tensor.empty() : tensor<2x2xf32>
    %41 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%37, %40 : tensor<2x4x6x6xf32>, tensor<2x2xf32>) outs(%39 : tensor<2x4x3x3xf32>) -> tensor<2x4x3x3xf32>
    %42 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%41 : tensor<2x4x3x3xf32>) outs(%38 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %43 = arith.divf %in, %cst_22 : f32
      linalg.yield %43 : f32
    } -> tensor<2x4x3x3xf32>
    return %42 : tensor<2x4x3x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_4: "0x04000000D95F45BE2D1AC03EC4F42A3ECFAD9EBE",
      torch_tensor_4_6_1_1_torch.float32: "0x040000006CA0953E7864A13E4DDCB93EA417D6BDF4F0373E9E39BA3E2C4C0A3E9AF4D03E3AD3583E5AF0813E1B5012BE1197483E2025403D63ACC7BD24A86BBE9C926ABEDCD6A0BED5528C3EDF99943EDD503EBDE3EA71BE1C8EA13E01AB853EBA99F83C",
      torch_tensor_6_torch.float32_4: "0x040000007065293F23B9013F7835193FAE86B23F54A0A23FBA0BBC3F",
      torch_tensor_6_torch.float32_3: "0x04000000285E8B3FDF3A9B3F8880543F5E349F3F8198263F68748E3F",
      torch_tensor_6_torch.float32_2: "0x04000000233B1F3F728C413F1E57043F1D54373F78A3B43F9066B43F",
      torch_tensor_6_torch.float32_1: "0x040000009245B33FB0B00D3F19A6283F43516B3F67DF2C3FFE70AC3F",
      torch_tensor_6_torch.float32: "0x040000008EF0D5BD60DB433D3B516FBDFE59053ECBADF5BCA6E2843D",
      torch_tensor_6_4_3_3_torch.float32: "0x04000000F35DDEBDD6220CBC0058F43D4B5B8CBC56C8973B56926BBCB6280A3D8008D93DD2A9213E08C4D83D8308223E807C45BC445019BE80D1A1BD686AE83DAB9C8DBA93A8A9BDACC802BE00B81FBE480B10BE4B780ABD7330BB3DF089B83DAC9824BEE8EAD43D5C8C05BEA05210BDBE668ABDF67D03BD600906BDD22519BE2E5C13BE8BA5D5BC00410D3B260F9BBD7B94803D279C19BE004938BC6C16163E263A8BBDCF1C1A3EF63A773D1F051ABEF0F5D73D4B8D9DBCA05F98BD6379083E38EA09BECB81923CD6ED0EBD1EC0F33D0B903E3D3303A43D0017713D002A24BD8B910FBDABA40CBE10F3B83D6F81073E7B8CE93DE6C4F0BD2B93F33B169EF0BD0BE6BBBD96E5C6BD464C693DB067CBBD564D6EBB80BFE53B0608DC3DA70201BE5B54EABDFB32C6BD1EE9EE3D106575BD96F40F3E80DB763D00E3AC3C009EA2BA5BF306BDAB4DAB3C20E21BBDAB7E99BA0035AE3C107F05BE4EE7B2BDE6CF093E04810ABE2B1444BC80D4283EC09A763D80A09A3BC4E613BEC816A93D0B20F3BDE0C841BDBB0B65BD4B30CABC56F3EE3A64C40C3E5672AA3C6BDD183E40CCD03DB3CBD7BDE316993D8649F1BD68AA90BDABC9483D4069613DF709003EE0C25BBDABE28B39F8B9AF3DE70C25BE03C7F63DCB200DBEAB8A163B2B21E8BC63C5B3BD2075B43CA2200D3E8B8E47BDC8A5CABD067A7CBDEF2729BE68139A3D16EEA3BD16C9E3BD83A4C4BD6E40C43DDBC2B43D8BFD023E769E773DB0FB63BD1BC53EBD20AE493D3F4B0C3E9B9C393D1380A1BDFE73A0BD2C5C21BE207D133DE08CBFBD8B2918BE52A7153E6BAADDBD8B529BBC6094433D2BFDAD3B4EADE5BD1EF409BE1009083E4054DE3CDA960D3E8BDB64BD4B15493D101C1CBD2BDFF2BB18E3CFBDE6E0663D00D6573DAB5161BB808819BD7668D2BD1B0CEC3DC618FEBD1ED58B3D908C65BDB3AEA4BD8046F53CD84EB1BD2B4A1D3D0B10063DB86FFDBD7653E33C4362913D3E1C873DCBDDABBC12E90BBEC078D2BC6B186D3DE61679BD4E90813DB350E33D4E3AB2BD566FD73A18248D3D1606563CC018643CA07BAA3C522B06BE2B99563CF05CEC3D43CA193E769EC83D76F5B63C53689F3D3E0DA6BDF36D0DBE87C212BE3C422A3EBEACD83DEEF0EBBD4E8B853DC7E1003ED7992A3EE63A153E8339043EF6811CBD80936FBD2C200C3EB846BF3D4068CDBDAA6E193E0BEBA43DAB12BA3D",
      torch_tensor_8_torch.float32: "0x040000003AB6A3BE804F4ABE50E4AABD9E4426BED0D1EEBDD2E18BBEAB3691BDA6EC913D",
      torch_tensor_8_1_3_3_torch.float32: "0x040000001878073E6072383DFEDB643E56FA48BEF66B7E3D9E5184BECB926CBEC35330BEB3711A3E5045093E8E304ABE0B3DCE3DE8613B3E2B542CBDAB85503C562D9E3D56C1533E86DFA33E0F8583BE3B2DFABDBB25063EE0678D3EF083943EC296963E50DC873DA66894BE6B33FB3C3B8A55BEB30D9FBED4A2973EA0C4813EAA3EAABE608D7F3D0B0166BD4BAE60BD683F1CBE0843033E462C4ABE7B42FA3D739D2C3ED059743EB641FF3D32EAA8BE006C5DBED06E2A3E10E28E3D642285BEE08B44BEF78DA03E1BFF653E76D414BE1BD1ABBDA693A2BE5653C4BBA68580BE17A583BE6B7596BC80FF4C3D4EC90BBE208A4A3EF6B64FBE9BDB9A3E6BEA693E98EB8FBEB0E7A9BD006E763C2034473D36E9A13DE8F2053E4091A33CDE8B26BEE383213E",
      torch_tensor_4_torch.float32_3: "0x04000000A95D833F63603E3FECD38A3FB17C083F",
      torch_tensor_4_torch.float32_2: "0x04000000FE47353FA803B73FD88E9C3FE0049F3F",
      torch_tensor_4_torch.float32_1: "0x040000008E3B473FA7617B3F90EEA83FE09FBF3F",
      torch_tensor_4_torch.float32: "0x04000000F382233F1D033E3F4A61A83F4A86A53F",
      torch_tensor_4_1_3_3_torch.float32: "0x04000000568D23BB281B373E64778CBE56337BBE4E7703BEE60FB73DAB69D8BBDF51873E9654F2BC66A4B43D904FCEBD4B3086BDD00BA3BE180F62BE9BB40CBEAB4E4A3CEBF0063ECBCE4C3E666767BE53A314BECBF4F73D34B88D3E307E8CBD7B6C7F3EAB115CBDB678103DDC889A3E8A529EBEDEE156BED6D3ACBD3E0D05BEC674933ECE3E5DBE80201DBE23786EBEFAD69FBE"
    }
  }
#-}
