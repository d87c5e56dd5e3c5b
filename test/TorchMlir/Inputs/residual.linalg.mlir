#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<1x3x16x16xf32>) -> tensor<1x5xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_5_torch.float32> : tensor<5xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_5_4_torch.float32> : tensor<5x4xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32_12> : tensor<4xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_torch.float32_11> : tensor<4xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_torch.float32_10> : tensor<4xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32_9> : tensor<4xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_4_4_1_1_torch.float32> : tensor<4x4x1x1xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_4_torch.float32_8> : tensor<4xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_4_torch.float32_7> : tensor<4xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_4_torch.float32_6> : tensor<4xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_4_4_3_3_torch.float32> : tensor<4x4x3x3xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_16 = arith.constant 1.000000e-05 : f64
    %cst_17 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_18 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_4_3_3_3_torch.float32> : tensor<4x3x3x3xf32>
    %cst_20 = arith.constant 1.600000e+01 : f32
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<1x3x16x16xf32> to tensor<1x3x18x18xf32>
    %0 = tensor.empty() : tensor<1x4x16x16xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<1x4x16x16xf32>) -> tensor<1x4x16x16xf32>
    %2 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_19 : tensor<1x3x18x18xf32>, tensor<4x3x3x3xf32>) outs(%1 : tensor<1x4x16x16xf32>) -> tensor<1x4x16x16xf32>
    %3 = tensor.empty() : tensor<4xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_17 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.truncf %cst_16 : f64 to f32
      %43 = arith.addf %in, %42 : f32
      linalg.yield %43 : f32
    } -> tensor<4xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = math.rsqrt %in : f32
      linalg.yield %42 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %cst_18 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_21 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %expanded : tensor<1x4x16x16xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x16x16xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.subf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x16x16xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_21 : tensor<1x4x16x16xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x16x16xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x16x16xf32>
    %expanded_22 = tensor.expand_shape %cst_15 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_22 : tensor<1x4x16x16xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x16x16xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x16x16xf32>
    %expanded_23 = tensor.expand_shape %cst_14 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_23 : tensor<1x4x16x16xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x16x16xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.addf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x16x16xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<1x4x16x16xf32>) outs(%0 : tensor<1x4x16x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.cmpf ugt, %in, %cst : f32
      %43 = arith.select %42, %in, %cst : f32
      linalg.yield %43 : f32
    } -> tensor<1x4x16x16xf32>
    %padded_24 = tensor.pad %10 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x4x16x16xf32> to tensor<1x4x18x18xf32>
    %11 = tensor.empty() : tensor<1x4x8x8xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%11 : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
    %13 = tensor.empty() : tensor<3x3xf32>
    %14 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_24, %13 : tensor<1x4x18x18xf32>, tensor<3x3xf32>) outs(%12 : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
    %padded_25 = tensor.pad %14 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<1x4x8x8xf32> to tensor<1x4x10x10xf32>
    %15 = tensor.empty() : tensor<1x4x4x4xf32>
    %broadcasted = linalg.broadcast ins(%cst_12 : tensor<4xf32>) outs(%15 : tensor<1x4x4x4xf32>) dimensions = [0, 2, 3] 
    %16 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_25, %cst_13 : tensor<1x4x10x10xf32>, tensor<4x4x3x3xf32>) outs(%broadcasted : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_10 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.truncf %cst_16 : f64 to f32
      %43 = arith.addf %in, %42 : f32
      linalg.yield %43 : f32
    } -> tensor<4xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%17 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = math.rsqrt %in : f32
      linalg.yield %42 : f32
    } -> tensor<4xf32>
    %expanded_26 = tensor.expand_shape %cst_11 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_27 = tensor.expand_shape %18 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16, %expanded_26 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.subf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %expanded_27 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %expanded_28 = tensor.expand_shape %cst_9 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20, %expanded_28 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %expanded_29 = tensor.expand_shape %cst_8 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21, %expanded_29 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.addf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %23 = linalg.fill ins(%cst : f32) outs(%15 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %24 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%14, %cst_7 : tensor<1x4x8x8xf32>, tensor<4x4x1x1xf32>) outs(%23 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.truncf %cst_16 : f64 to f32
      %43 = arith.addf %in, %42 : f32
      linalg.yield %43 : f32
    } -> tensor<4xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%25 : tensor<4xf32>) outs(%3 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = math.rsqrt %in : f32
      linalg.yield %42 : f32
    } -> tensor<4xf32>
    %expanded_30 = tensor.expand_shape %cst_6 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_31 = tensor.expand_shape %26 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%24, %expanded_30 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.subf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %expanded_31 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %expanded_32 = tensor.expand_shape %cst_4 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %expanded_32 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.mulf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %expanded_33 = tensor.expand_shape %cst_3 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29, %expanded_33 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.addf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %31 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22, %30 : tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.addf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x4x4xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31 : tensor<1x4x4x4xf32>) outs(%15 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.cmpf ugt, %in, %cst : f32
      %43 = arith.select %42, %in, %cst : f32
      linalg.yield %43 : f32
    } -> tensor<1x4x4x4xf32>
    %33 = tensor.empty() : tensor<1x4x1x1xf32>
    %34 = linalg.fill ins(%cst : f32) outs(%33 : tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %35 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%32 : tensor<1x4x4x4xf32>) outs(%34 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.addf %in, %out : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x1x1xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<1x4x1x1xf32>) outs(%33 : tensor<1x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %42 = arith.divf %in, %cst_20 : f32
      linalg.yield %42 : f32
    } -> tensor<1x4x1x1xf32>
    %collapsed = tensor.collapse_shape %36 [[0], [1, 2, 3]] : tensor<1x4x1x1xf32> into tensor<1x4xf32>
    %37 = tensor.empty() : tensor<4x5xf32>
    %transposed = linalg.transpose ins(%cst_2 : tensor<5x4xf32>) outs(%37 : tensor<4x5xf32>) permutation = [1, 0] 
    %38 = tensor.empty() : tensor<1x5xf32>
    %39 = linalg.fill ins(%cst : f32) outs(%38 : tensor<1x5xf32>) -> tensor<1x5xf32>
    %40 = linalg.matmul ins(%collapsed, %transposed : tensor<1x4xf32>, tensor<4x5xf32>) outs(%39 : tensor<1x5xf32>) -> tensor<1x5xf32>
    %41 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel"]} ins(%40, %cst_1 : tensor<1x5xf32>, tensor<5xf32>) outs(%38 : tensor<1x5xf32>) {
    ^bb0(%in: f32, %in_34: f32, %out: f32):
      %42 = arith.addf %in, %in_34 : f32
      linalg.yield %42 : f32
    } -> tensor<1x5xf32>
    return %41 : tensor<1x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_5_torch.float32: "0x04000000F0C2EABDA0AE33BE4230D23E0A758F3E300E9ABE",
      torch_tensor_5_4_torch.float32: "0x0400000090122B3D70B97F3DFA40C9BEE0F2203DB445B13E64AFE63ED876963E1838893D7C1C6F3EDC1379BEEC24D4BECA23DCBE5A63FF3E8E81A23EB2F4B0BEF450483EAA52C13EC2E6FF3E58D8DF3E4456C63E",
      torch_tensor_4_torch.float32_12: "0x040000004C55993F35E36F3F3311173FAE446C3F",
      torch_tensor_4_torch.float32_11: "0x0400000081918C3F1BF6203FEAA78A3F6C429B3F",
      torch_tensor_4_torch.float32_10: "0x04000000232A3D3F94A1803FC4769A3F2404853F",
      torch_tensor_4_torch.float32_9: "0x040000004A3A963FB54B513F0E4B983F229FAA3F",
      torch_tensor_4_4_1_1_torch.float32: "0x04000000182AEABD6027B6BC52EA9BBEAC282D3E80E0213E40FD28BCC04CE6BD58CE9DBE1409B13E9492BEBEACBF513E6C292CBE0C0677BEE0F4B73D22FB84BE40EFEB3D",
      torch_tensor_4_torch.float32_8: "0x04000000BE1EB83F18E02C3F4370713FE955923F",
      torch_tensor_4_torch.float32_7: "0x04000000DFFA063FBBD38D3F2C2B383FD8E00D3F",
      torch_tensor_4_torch.float32_6: "0x04000000F36B8A3F9218B53FD616553FFFD9923F",
      torch_tensor_4_torch.float32_5: "0x04000000F809823F03DF293FEA88183F6603B33F",
      torch_tensor_4_torch.float32_4: "0x040000003F4B0C3E9B9C393D1380A1BDFE73A0BD",
      torch_tensor_4_4_3_3_torch.float32: "0x040000003AB623BE804FCABD50E42ABD9E44A6BDD0D16EBDD2E10BBEAB3611BDA6EC113DF35DDEBDD6220CBC0058F43D4B5B8CBC56C8973B56926BBCB6280A3D8008D93DD2A9213E08C4D83D8308223E807C45BC445019BE80D1A1BD686AE83DAB9C8DBA93A8A9BDACC802BE00B81FBE480B10BE4B780ABD7330BB3DF089B83DAC9824BEE8EAD43D5C8C05BEA05210BDBE668ABDF67D03BD600906BDD22519BE2E5C13BE8BA5D5BC00410D3B260F9BBD7B94803D279C19BE004938BC6C16163E263A8BBDCF1C1A3EF63A773D1F051ABEF0F5D73D4B8D9DBCA05F98BD6379083E38EA09BECB81923CD6ED0EBD1EC0F33D0B903E3D3303A43D0017713D002A24BD8B910FBDABA40CBE10F3B83D6F81073E7B8CE93DE6C4F0BD2B93F33B169EF0BD0BE6BBBD96E5C6BD464C693DB067CBBD564D6EBB80BFE53B0608DC3DA70201BE5B54EABDFB32C6BD1EE9EE3D106575BD96F40F3E80DB763D00E3AC3C009EA2BA5BF306BDAB4DAB3C20E21BBDAB7E99BA0035AE3C107F05BE4EE7B2BDE6CF093E04810ABE2B1444BC80D4283EC09A763D80A09A3BC4E613BEC816A93D0B20F3BDE0C841BDBB0B65BD4B30CABC56F3EE3A64C40C3E5672AA3C6BDD183E40CCD03DB3CBD7BDE316993D8649F1BD68AA90BDABC9483D4069613DF709003EE0C25BBDABE28B39F8B9AF3DE70C25BE03C7F63DCB200DBEAB8A163B2B21E8BC63C5B3BD2075B43CA2200D3E8B8E47BDC8A5CABD067A7CBDEF2729BE68139A3D16EEA3BD16C9E3BD83A4C4BD6E40C43DDBC2B43D8BFD023E769E773DB0FB63BD1BC53EBD20AE493D",
      torch_tensor_4_torch.float32_3: "0x04000000641B323F5A12BA3FF4DBAB3F4E0F143F",
      torch_tensor_4_torch.float32_2: "0x040000007FF2783FFA9B893F83944B3FE6F9A53F",
      torch_tensor_4_torch.float32_1: "0x040000008C1D993F68D5833F8D8B413FBA489E3F",
      torch_tensor_4_torch.float32: "0x040000008F24603F4AE3823F7256893FDD2D8F3F",
      torch_tensor_4_3_3_3_torch.float32: "0x040000008BDABCBAC56ED33D543222BEDB0711BECCCD97BDC461533D56E479BBFC401C3ED7E88BBC6E96503D293A6EBD9CF21ABDFC443CBEE48302BE0379A2BDB69AE93B09D19B3DDD7DEC3DE29905BEE2A1ABBD58288F3DC5A4233E2D3A22BD0E78133E221DFEBC43D2A63CF270323EA2D036BEEC1FF8BD619047BD88A299BD87442A3EDB78FFBD416FB5BD28AE09BE299138BEFD12E6BD6966293E1CDFAF3D1C07BF3D9AD3253C6511CABD395D053D8F0038BE34650EBE9A30CBBD2EADF83D6317E73D54CCAEBDFC8AE3BB3613FC3DA8E9433E206D9C3D15FBD43CCB21043EBA11E8BDF4E3123DE2C918BEF29508BEE89ACBBD3456B23DB1819E3DF077E9BDC6246E3DE15ED83DF6FCC6BCD7C7F03BADA5363D8C83F43D72393D3EAEDD17BE887090BD6AE69A3D0448233EA57D2B3E94E22D3ED9E01C3D215E2BBEE807913C2093F6BDC0A837BE1F182F3EE0D7153EEC9444BE0C8B133DFCCA04BD34B801BD566BB4BD7091973DFF72E9BDCD7C903D9451C73D76130D3E5D5F933DC90B43BE0CADFFBD86CCC43DB5FC243DF5BA19BEC5F3E2BD7664393EDEC9043E9FDAABBDA06546BD3ABA3BBE7BB262BB8C6714BEAA0218BE"
    }
  }
#-}
