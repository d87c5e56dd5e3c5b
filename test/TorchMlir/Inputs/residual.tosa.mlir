module {
  func.func @main(%arg0: tensor<1x3x16x16xf32>) -> tensor<1x5xf32> {
    %0 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_10> : tensor<4xf32>}> : () -> tensor<4xf32>
    %1 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_6> : tensor<4xf32>}> : () -> tensor<4xf32>
    %2 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>}> : () -> tensor<4xf32>
    %3 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>}> : () -> tensor<4xf32>
    %4 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %5 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
    %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %7 = tosa.const_shape  {values = dense<[1, 4, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %8 = tosa.const_shape  {values = dense<[1, 7, 8, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %9 = tosa.const_shape  {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
    %10 = tosa.const_shape  {values = dense<[1, 7, 7, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %11 = tosa.const_shape  {values = dense<[1, 1, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %12 = tosa.const_shape  {values = dense<[1, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %13 = "tosa.const"() <{values = dense<"0x8BDABCBA6E96503DE29905BEC56ED33D293A6EBDE2A1ABBD543222BE9CF21ABD58288F3DDB0711BEFC443CBEC5A4233ECCCD97BDE48302BE2D3A22BDC461533D0379A2BD0E78133E56E479BBB69AE93B221DFEBCFC401C3E09D19B3D43D2A63CD7E88BBCDD7DEC3DF270323EA2D036BEFD12E6BD9A30CBBDEC1FF8BD6966293E2EADF83D619047BD1CDFAF3D6317E73D88A299BD1C07BF3D54CCAEBD87442A3E9AD3253CFC8AE3BBDB78FFBD6511CABD3613FC3D416FB5BD395D053DA8E9433E28AE09BE8F0038BE206D9C3D299138BE34650EBE15FBD43CCB21043EC6246E3D6AE69A3DBA11E8BDE15ED83D0448233EF4E3123DF6FCC6BCA57D2B3EE2C918BED7C7F03B94E22D3EF29508BEADA5363DD9E01C3DE89ACBBD8C83F43D215E2BBE3456B23D72393D3EE807913CB1819E3DAEDD17BE2093F6BDF077E9BD887090BDC0A837BE1F182F3ECD7C903DC5F3E2BDE0D7153E9451C73D7664393EEC9444BE76130D3EDEC9043E0C8B133D5D5F933D9FDAABBDFCCA04BDC90B43BEA06546BD34B801BD0CADFFBD3ABA3BBE566BB4BD86CCC43D7BB262BB7091973DB5FC243D8C6714BEFF72E9BDF5BA19BEAA0218BE"> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
    %14 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1xf32>}> : () -> tensor<1xf32>
    %15 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %16 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_2> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %17 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_3> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %18 = "tosa.const"() <{values = dense<"0x3AB623BED6220CBC8308223E480B10BE804FCABD0058F43D807C45BC4B780ABD50E42ABD4B5B8CBC445019BE7330BB3D9E44A6BD56C8973B80D1A1BDF089B83DD0D16EBD56926BBC686AE83DAC9824BED2E10BBEB6280A3DAB9C8DBAE8EAD43DAB3611BD8008D93D93A8A9BD5C8C05BEA6EC113DD2A9213EACC802BEA05210BDF35DDEBD08C4D83D00B81FBEBE668ABDF67D03BD004938BC6379083E8B910FBD600906BD6C16163E38EA09BEABA40CBED22519BE263A8BBDCB81923C10F3B83D2E5C13BECF1C1A3ED6ED0EBD6F81073E8BA5D5BCF63A773D1EC0F33D7B8CE93D00410D3B1F051ABE0B903E3DE6C4F0BD260F9BBDF0F5D73D3303A43D2B93F33B7B94803D4B8D9DBC0017713D169EF0BD279C19BEA05F98BD002A24BD0BE6BBBD96E5C6BD1EE9EE3DAB7E99BA80A09A3B464C693D106575BD0035AE3CC4E613BEB067CBBD96F40F3E107F05BEC816A93D564D6EBB80DB763D4EE7B2BD0B20F3BD80BFE53B00E3AC3CE6CF093EE0C841BD0608DC3D009EA2BA04810ABEBB0B65BDA70201BE5BF306BD2B1444BC4B30CABC5B54EABDAB4DAB3C80D4283E56F3EE3AFB32C6BD20E21BBDC09A763D64C40C3E5672AA3CF709003E63C5B3BD16C9E3BD6BDD183EE0C25BBD2075B43C83A4C4BD40CCD03DABE28B39A2200D3E6E40C43DB3CBD7BDF8B9AF3D8B8E47BDDBC2B43DE316993DE70C25BEC8A5CABD8BFD023E8649F1BD03C7F63D067A7CBD769E773D68AA90BDCB200DBEEF2729BEB0FB63BDABC9483DAB8A163B68139A3D1BC53EBD4069613D2B21E8BC16EEA3BD20AE493D"> : tensor<4x3x3x4xf32>}> : () -> tensor<4x3x3x4xf32>
    %19 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_5> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %20 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_7> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %21 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_8> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %22 = "tosa.const"() <{values = dense<[[[[-0.1143381, -0.0222355723, -0.304522097, 0.169100463]]], [[[0.158082962, -0.0103142858, -0.112451077, -0.308214903]]], [[[0.345772386, -0.372212052, 0.204832733, -0.168126762]]], [[[-2.412340e-01, 0.0898225307, -0.259728491, 0.115202427]]]]> : tensor<4x1x1x4xf32>}> : () -> tensor<4x1x1x4xf32>
    %23 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_9> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %24 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_11> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %25 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_12> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %26 = "tosa.const"() <{values = dense<6.250000e-02> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %27 = "tosa.const"() <{values = dense<[[[0.0417657495, 0.346234918, 0.233507097, 0.498804867, 0.377583802], [0.0624327064, 0.450556874, -0.24323982, 0.317394674, 0.499807417], [-0.393073857, 0.293875456, -0.414344192, -0.345616877, 0.437197447], [0.0392941236, 0.0670015216, -0.429960549, 0.195621312, 0.387376904]]]> : tensor<1x4x5xf32>}> : () -> tensor<1x4x5xf32>
    %28 = "tosa.const"() <{values = dense_resource<torch_tensor_5_torch.float32> : tensor<1x5xf32>}> : () -> tensor<1x5xf32>
    %29 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x3x16x16xf32>) -> tensor<1x16x16x3xf32>
    %30 = tosa.conv2d %29, %13, %5, %4, %4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x16x16x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16x4xf32>
    %31 = tosa.transpose %30 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x16x16x4xf32>) -> tensor<1x4x16x16xf32>
    %32 = tosa.add %14, %3 : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
    %33 = tosa.rsqrt %32 : (tensor<4xf32>) -> tensor<4xf32>
    %34 = tosa.sub %31, %15 : (tensor<1x4x16x16xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x16x16xf32>
    %35 = tosa.reshape %33, %7 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %36 = tosa.mul %34, %35, %6 : (tensor<1x4x16x16xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x16x16xf32>
    %37 = tosa.mul %36, %16, %6 : (tensor<1x4x16x16xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x16x16xf32>
    %38 = tosa.add %37, %17 : (tensor<1x4x16x16xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x16x16xf32>
    %39 = tosa.clamp %38 {max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x4x16x16xf32>) -> tensor<1x4x16x16xf32>
    %40 = tosa.transpose %39 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x4x16x16xf32>) -> tensor<1x16x16x4xf32>
    %41 = tosa.max_pool2d %40 {kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>} : (tensor<1x16x16x4xf32>) -> tensor<1x8x8x4xf32>
    %42 = tosa.conv2d %41, %18, %2, %4, %4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>} : (tensor<1x8x8x4xf32>, tensor<4x3x3x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
    %43 = tosa.transpose %42 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %44 = tosa.add %14, %1 : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
    %45 = tosa.rsqrt %44 : (tensor<4xf32>) -> tensor<4xf32>
    %46 = tosa.sub %43, %19 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x4x4xf32>
    %47 = tosa.reshape %45, %7 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %48 = tosa.mul %46, %47, %6 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x4x4xf32>
    %49 = tosa.mul %48, %20, %6 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x4x4xf32>
    %50 = tosa.add %49, %21 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x4x4xf32>
    %51 = tosa.slice %41, %9, %8 : (tensor<1x8x8x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x7x8x4xf32>
    %52 = tosa.slice %51, %9, %10 : (tensor<1x7x8x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x7x7x4xf32>
    %53 = tosa.conv2d %52, %22, %5, %4, %4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x7x7x4xf32>, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x4xf32>
    %54 = tosa.transpose %53 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %55 = tosa.add %14, %0 : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
    %56 = tosa.rsqrt %55 : (tensor<4xf32>) -> tensor<4xf32>
    %57 = tosa.sub %54, %23 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x4x4xf32>
    %58 = tosa.reshape %56, %7 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %59 = tosa.mul %57, %58, %6 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x4x4xf32>
    %60 = tosa.mul %59, %24, %6 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x4x4xf32>
    %61 = tosa.add %60, %25 : (tensor<1x4x4x4xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x4x4xf32>
    %62 = tosa.add %50, %61 : (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %63 = tosa.clamp %62 {max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %64 = tosa.reduce_sum %63 {axis = 3 : i32} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x1xf32>
    %65 = tosa.reduce_sum %64 {axis = 2 : i32} : (tensor<1x4x4x1xf32>) -> tensor<1x4x1x1xf32>
    %66 = tosa.mul %65, %26, %6 : (tensor<1x4x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x4x1x1xf32>
    %67 = tosa.reshape %66, %11 : (tensor<1x4x1x1xf32>, !tosa.shape<3>) -> tensor<1x1x4xf32>
    %68 = tosa.matmul %67, %27, %4, %4 : (tensor<1x1x4xf32>, tensor<1x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5xf32>
    %69 = tosa.reshape %68, %12 : (tensor<1x1x5xf32>, !tosa.shape<2>) -> tensor<1x5xf32>
    %70 = tosa.add %69, %28 : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
    return %70 : tensor<1x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_10: "0x04000000232A3D3F94A1803FC4769A3F2404853F",
      torch_tensor_4_torch.float32_6: "0x04000000F36B8A3F9218B53FD616553FFFD9923F",
      torch_tensor_4_torch.float32_4: "0x040000003F4B0C3E9B9C393D1380A1BDFE73A0BD",
      torch_tensor_4_torch.float32_1: "0x040000008C1D993F68D5833F8D8B413FBA489E3F",
      torch_tensor_4_torch.float32: "0x040000008F24603F4AE3823F7256893FDD2D8F3F",
      torch_tensor_4_torch.float32_2: "0x040000007FF2783FFA9B893F83944B3FE6F9A53F",
      torch_tensor_4_torch.float32_3: "0x04000000641B323F5A12BA3FF4DBAB3F4E0F143F",
      torch_tensor_4_torch.float32_5: "0x04000000F809823F03DF293FEA88183F6603B33F",
      torch_tensor_4_torch.float32_7: "0x04000000DFFA063FBBD38D3F2C2B383FD8E00D3F",
      torch_tensor_4_torch.float32_8: "0x04000000BE1EB83F18E02C3F4370713FE955923F",
      torch_tensor_4_torch.float32_9: "0x040000004A3A963FB54B513F0E4B983F229FAA3F",
      torch_tensor_4_torch.float32_11: "0x0400000081918C3F1BF6203FEAA78A3F6C429B3F",
      torch_tensor_4_torch.float32_12: "0x040000004C55993F35E36F3F3311173FAE446C3F",
      torch_tensor_5_torch.float32: "0x04000000F0C2EABDA0AE33BE4230D23E0A758F3E300E9ABE"
    }
  }
#-}
