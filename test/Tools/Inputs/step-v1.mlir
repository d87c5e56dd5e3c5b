#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
#map2 = affine_map<(d0) -> (d0)>
module {
  func.func @main(%arg0: tensor<64xf32> {amp.initial = 0.000000e+00 : f32, amp.members = [{argument = 0 : i64, offset = 0 : i64, type = tensor<16x4xf32>}], amp.state = 0 : i64}, %arg1: tensor<64xf16> {amp.copy_of = 0 : i64, amp.initial = 0.000000e+00 : f16, amp.state = 1 : i64}, %arg2: tensor<64x16xf32>, %arg3: tensor<16x4xf32>, %arg4: tensor<f32> {amp.initial = 0x4B800000 : f32, amp.state = 3 : i64}, %arg5: tensor<4xi64> {amp.initial = 0 : i64, amp.state = 4 : i64}) -> (tensor<64xf32>, tensor<64xf16>, tensor<f32>, tensor<f32>, tensor<4xi64>, tensor<i32> {amp.status}) {
    %extracted_slice = tensor.extract_slice %arg1[0] [64] [1] : tensor<64xf16> to tensor<64xf16>
    %expanded = tensor.expand_shape %extracted_slice [[0, 1]] output_shape [16, 4] : tensor<64xf16> into tensor<16x4xf16>
    %cst = arith.constant 5.000000e-01 : f32
    %cst_0 = arith.constant 3.906250e-03 : f32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_2 = arith.constant dense<1.000000e+00> : tensor<f32>
    %cst_3 = arith.constant 0x7F800000 : f32
    %0 = tensor.empty() : tensor<16x4xf16>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg3 : tensor<16x4xf32>) outs(%0 : tensor<16x4xf16>) {
    ^bb0(%in: f32, %out: f16):
      %18 = arith.truncf %in : f32 to f16
      linalg.yield %18 : f16
    } -> tensor<16x4xf16>
    %2 = tensor.empty() : tensor<64x16xf16>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<64x16xf32>) outs(%2 : tensor<64x16xf16>) {
    ^bb0(%in: f32, %out: f16):
      %18 = arith.truncf %in : f32 to f16
      linalg.yield %18 : f16
    } -> tensor<64x16xf16>
    %4 = tensor.empty() : tensor<64x4xf32>
    %5 = tensor.empty() : tensor<16x4xf32>
    %6 = dnn.matmul ins(%3, %1 : tensor<64x16xf16>, tensor<16x4xf16>) outs(%4 : tensor<64x4xf32>) -> tensor<64x4xf32>
    %7 = dnn.matmul ins(%3, %expanded : tensor<64x16xf16>, tensor<16x4xf16>) outs(%4 : tensor<64x4xf32>) -> tensor<64x4xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%7, %6 : tensor<64x4xf32>, tensor<64x4xf32>) outs(%4 : tensor<64x4xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %18 = arith.subf %in, %in_5 : f32
      linalg.yield %18 : f32
    } -> tensor<64x4xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "reduction"]} ins(%8 : tensor<64x4xf32>) outs(%cst_1 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %18 = arith.mulf %in, %in : f32
      %19 = arith.mulf %18, %cst_0 : f32
      %20 = arith.addf %out, %19 : f32
      linalg.yield %20 : f32
    } -> tensor<f32>
    %10 = amp.scale %cst_2 by(%arg4 : tensor<f32>) : tensor<f32>
    %11 = tensor.empty() : tensor<64x4xf16>
    %12 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%8, %10 : tensor<64x4xf32>, tensor<f32>) outs(%11 : tensor<64x4xf16>) {
    ^bb0(%in: f32, %in_5: f32, %out: f16):
      %18 = arith.addf %in, %in : f32
      %19 = arith.mulf %in_5, %cst_0 : f32
      %20 = arith.mulf %18, %19 : f32
      %21 = arith.truncf %20 : f32 to f16
      linalg.yield %21 : f16
    } -> tensor<64x4xf16>
    %13 = dnn.matmul ins(%3, %12 : tensor<64x16xf16>, tensor<64x4xf16>) outs(%5 : tensor<16x4xf32>) {source_permutation = array<i64: 1, 0>} -> tensor<16x4xf32>
    %updated, %finite, %culprit = amp.unscale %13 by(%arg4 : tensor<f32>) : tensor<16x4xf32>
    %extracted = tensor.extract %9[] : tensor<f32>
    %14 = math.absf %extracted : f32
    %15 = arith.cmpf olt, %14, %cst_3 : f32
    %16 = arith.andi %finite, %15 : i1
    %17:2 = scf.if %16 -> (tensor<64xf32>, tensor<64xf16>) {
      %collapsed = tensor.collapse_shape %updated [[0, 1]] : tensor<16x4xf32> into tensor<64xf32>
      %18:2 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%collapsed : tensor<64xf32>) outs(%arg0, %arg1 : tensor<64xf32>, tensor<64xf16>) {
      ^bb0(%in: f32, %out: f32, %out_5: f16):
        %19 = arith.mulf %in, %cst : f32
        %20 = arith.subf %out, %19 : f32
        %21 = arith.truncf %20 : f32 to f16
        linalg.yield %20, %21 : f32, f16
      } -> (tensor<64xf32>, tensor<64xf16>)
      scf.yield %18#0, %18#1 : tensor<64xf32>, tensor<64xf16>
    } else {
      scf.yield %arg0, %arg1 : tensor<64xf32>, tensor<64xf16>
    }
    %updated_4:2, %status = amp.update_scale %arg4, %arg5 after(%culprit, %15) {names = ["w"], scaler = {initial = 0x4170000000000000 : f64, interval = 10 : i64, kind = "dynamic", on_overflow = "redo"}} : tensor<f32>, tensor<4xi64>
    %from_elements = tensor.from_elements %status : tensor<i32>
    return %17#0, %17#1, %9, %updated_4#0, %updated_4#1, %from_elements : tensor<64xf32>, tensor<64xf16>, tensor<f32>, tensor<f32>, tensor<4xi64>, tensor<i32>
  }
}

