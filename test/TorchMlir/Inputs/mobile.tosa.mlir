module {
  func.func @main(%arg0: tensor<2x4x12x12xf32>) -> tensor<2x4x3x3xf32> {
    %0 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>}> : () -> tensor<4xf32>
    %1 = "tosa.const"() <{values = dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>}> : () -> tensor<6xf32>
    %2 = "tosa.const"() <{values = dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>}> : () -> tensor<6xf32>
    %3 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>}> : () -> tensor<8xf32>
    %4 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>}> : () -> tensor<4xf32>
    %5 = tosa.const_shape  {values = dense<[0, 0, 0, 0, 0, 1, 0, 1]> : tensor<8xindex>} : () -> !tosa.shape<8>
    %6 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %7 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
    %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %9 = tosa.const_shape  {values = dense<[1, 4, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %10 = tosa.const_shape  {values = dense<[2, 6, 6, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %11 = tosa.const_shape  {values = dense<[3, 3, 3, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %12 = tosa.const_shape  {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
    %13 = tosa.const_shape  {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
    %14 = tosa.const_shape  {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
    %15 = tosa.const_shape  {values = dense<[0, 0, 0, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %16 = tosa.const_shape  {values = dense<[3, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %17 = tosa.const_shape  {values = dense<[1, 6, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %18 = tosa.const_shape  {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
    %19 = "tosa.const"() <{values = dense<[[[[-0.0024956069], [0.0882041901], [-0.225980371], [-0.309223473]], [[0.17881453], [-0.100737691], [-0.145154282], [-0.20984599]], [[-0.274348378], [-6.552180e-02], [0.121072374], [-0.08438842]]], [[[-0.245313019], [-0.318449497], [0.276795983], [-0.129933327]], [[-0.128384799], [-0.220760703], [-0.0686000586], [0.288000286]], [[0.0893857926], [-0.137407705], [0.249437258], [-0.216059893]]], [[[-0.00660439348], [0.0123478575], [-0.053727787], [-0.15344429]], [[0.264296502], [0.131778404], [0.0352713689], [-0.23288016]], [[-0.0295813493], [0.200007603], [0.301825404], [-0.312187016]]]]> : tensor<3x3x4x1xf32>}> : () -> tensor<3x3x4x1xf32>
    %20 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1xf32>}> : () -> tensor<1xf32>
    %21 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %22 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_2> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %23 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_3> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
    %24 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %25 = "tosa.const"() <{values = dense<6.000000e+00> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %26 = "tosa.const"() <{values = dense<[[[[0.132294059, 0.134053469], [-0.256874532, -0.20853512], [0.128185391, 0.0697671175], [-0.251019657, -0.281094313]], [[0.0450309515, -0.197450846], [-0.122156583, -0.310651392], [-0.197434515, -2.600280e-01], [-0.257118911, -0.0829614401]], [[0.223495454, 0.100702368], [0.131003305, 0.296164155], [0.122197114, -0.191939831], [-0.0183665361, 0.0150408745]]], [[[-0.196267456, 0.18299067], [0.276183128, 0.253453255], [0.168569371, 0.313583106], [0.0500483513, 0.0486336946]], [[0.0621146783, -0.0420724563], [0.290069103, -0.332509339], [0.238623857, 0.224605963], [-0.136510104, 0.0790580958]], [[-0.25843519, 0.0127271814], [0.294118941, 0.0623906851], [0.124637052, -0.145341724], [0.19779253, 0.130809426]]], [[[-0.231028721, 0.0772349089], [0.0663381815, -0.0561533384], [-0.329911768, -0.0838949307], [-0.202846378, 0.0199667215]], [[-0.172194526, 0.206792206], [-0.289860904, -0.0548537187], [-0.2162323, -0.317532718], [0.302456707, -0.162642926]], [[0.150824353, 0.320064723], [0.0306641664, -0.152585626], [0.166438341, -0.00599137973], [0.228433296, 0.15772967]]]]> : tensor<3x3x4x2xf32>}> : () -> tensor<3x3x4x2xf32>
    %27 = "tosa.const"() <{values = dense<3.000000e+00> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %28 = "tosa.const"() <{values = dense<0.166666672> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %29 = "tosa.const"() <{values = dense<"0xF35DDEBD08C4D83D00B81FBEBE668ABDD6220CBC8308223E480B10BEF67D03BD0058F43D807C45BC4B780ABD600906BD4B5B8CBC445019BE7330BB3DD22519BE56C8973B80D1A1BDF089B83D2E5C13BE56926BBC686AE83DAC9824BE8BA5D5BCB6280A3DAB9C8DBAE8EAD43D00410D3B8008D93D93A8A9BD5C8C05BE260F9BBDD2A9213EACC802BEA05210BD7B94803D279C19BEA05F98BD002A24BD0BE6BBBD004938BC6379083E8B910FBD96E5C6BD6C16163E38EA09BEABA40CBE464C693D263A8BBDCB81923C10F3B83DB067CBBDCF1C1A3ED6ED0EBD6F81073E564D6EBBF63A773D1EC0F33D7B8CE93D80BFE53B1F051ABE0B903E3DE6C4F0BD0608DC3DF0F5D73D3303A43D2B93F33BA70201BE4B8D9DBC0017713D169EF0BD5B54EABDFB32C6BD20E21BBDC09A763D64C40C3E1EE9EE3DAB7E99BA80A09A3B5672AA3C106575BD0035AE3CC4E613BE6BDD183E96F40F3E107F05BEC816A93D40CCD03D80DB763D4EE7B2BD0B20F3BDB3CBD7BD00E3AC3CE6CF093EE0C841BDE316993D009EA2BA04810ABEBB0B65BD8649F1BD5BF306BD2B1444BC4B30CABC68AA90BDAB4DAB3C80D4283E56F3EE3AABC9483D4069613D2B21E8BC16EEA3BD20AE493DF709003E63C5B3BD16C9E3BD3F4B0C3EE0C25BBD2075B43C83A4C4BD9B9C393DABE28B39A2200D3E6E40C43D1380A1BDF8B9AF3D8B8E47BDDBC2B43DFE73A0BDE70C25BEC8A5CABD8BFD023E2C5C21BE03C7F63D067A7CBD769E773D207D133DCB200DBEEF2729BEB0FB63BDE08CBFBDAB8A163B68139A3D1BC53EBD8B2918BE52A7153EDA960D3E808819BD2B4A1D3D6BAADDBD8BDB64BD7668D2BD0B10063D8B529BBC4B15493D1B0CEC3DB86FFDBD6094433D101C1CBDC618FEBD7653E33C2BFDAD3B2BDFF2BB1ED58B3D4362913D4EADE5BD18E3CFBD908C65BD3E1C873D1EF409BEE6E0663DB3AEA4BDCBDDABBC1009083E00D6573D8046F53C12E90BBE4054DE3CAB5161BBD84EB1BDC078D2BC6B186D3DA07BAA3CF36D0DBE8339043EE61679BD522B06BE87C212BEF6811CBD4E90813D2B99563C3C422A3E80936FBDB350E33DF05CEC3DBEACD83D2C200C3E4E3AB2BD43CA193EEEF0EBBDB846BF3D566FD73A769EC83D4E8B853D4068CDBD18248D3D76F5B63CC7E1003EAA6E193E1606563C53689F3DD7992A3E0BEBA43DC018643C3E0DA6BDE63A153EAB12BA3D"> : tensor<6x3x3x4xf32>}> : () -> tensor<6x3x3x4xf32>
    %30 = "tosa.const"() <{values = dense_resource<torch_tensor_6_torch.float32_1> : tensor<1x6x1x1xf32>}> : () -> tensor<1x6x1x1xf32>
    %31 = "tosa.const"() <{values = dense_resource<torch_tensor_6_torch.float32_3> : tensor<1x6x1x1xf32>}> : () -> tensor<1x6x1x1xf32>
    %32 = "tosa.const"() <{values = dense_resource<torch_tensor_6_torch.float32_4> : tensor<1x6x1x1xf32>}> : () -> tensor<1x6x1x1xf32>
    %33 = "tosa.const"() <{values = dense<[[[[0.292239547, 0.315219641, 0.363008887, -0.104537278, 0.179630101, 0.363720834]]], [[[0.135056198, 0.408116162, 0.211743265, 0.253786862, -0.142883703, 0.195888773]]], [[[0.0469104052, -0.0974967703, -0.230133593, -0.229074895, -0.314139247, 0.274069458]]], [[[0.290236443, -0.046463836, -0.236247584, 0.315537333, 0.261070281, 0.03034674]]]]> : tensor<4x1x1x6xf32>}> : () -> tensor<4x1x1x6xf32>
    %34 = tosa.pad %arg0, %5, %6 : (tensor<2x4x12x12xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<2x4x13x13xf32>
    %35 = tosa.transpose %34 {perms = array<i32: 0, 2, 3, 1>} : (tensor<2x4x13x13xf32>) -> tensor<2x13x13x4xf32>
    %36 = tosa.depthwise_conv2d %35, %19, %7, %6, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<2x13x13x4xf32>, tensor<3x3x4x1xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x4xf32>
    %37 = tosa.transpose %36 {perms = array<i32: 0, 3, 1, 2>} : (tensor<2x6x6x4xf32>) -> tensor<2x4x6x6xf32>
    %38 = tosa.add %20, %4 : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
    %39 = tosa.rsqrt %38 : (tensor<4xf32>) -> tensor<4xf32>
    %40 = tosa.sub %37, %21 : (tensor<2x4x6x6xf32>, tensor<1x4x1x1xf32>) -> tensor<2x4x6x6xf32>
    %41 = tosa.reshape %39, %9 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %42 = tosa.mul %40, %41, %8 : (tensor<2x4x6x6xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x6x6xf32>
    %43 = tosa.mul %42, %22, %8 : (tensor<2x4x6x6xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x6x6xf32>
    %44 = tosa.add %43, %23 : (tensor<2x4x6x6xf32>, tensor<1x4x1x1xf32>) -> tensor<2x4x6x6xf32>
    %45 = tosa.maximum %44, %24 : (tensor<2x4x6x6xf32>, tensor<1x1x1x1xf32>) -> tensor<2x4x6x6xf32>
    %46 = tosa.minimum %45, %25 : (tensor<2x4x6x6xf32>, tensor<1x1x1x1xf32>) -> tensor<2x4x6x6xf32>
    %47 = tosa.transpose %46 {perms = array<i32: 0, 2, 3, 1>} : (tensor<2x4x6x6xf32>) -> tensor<2x6x6x4xf32>
    %48 = tosa.depthwise_conv2d %47, %26, %3, %6, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<2x6x6x4xf32>, tensor<3x3x4x2xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x8xf32>
    %49 = tosa.add %48, %27 : (tensor<2x6x6x8xf32>, tensor<1x1x1x1xf32>) -> tensor<2x6x6x8xf32>
    %50 = tosa.clamp %49 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<2x6x6x8xf32>) -> tensor<2x6x6x8xf32>
    %51 = tosa.mul %48, %50, %8 : (tensor<2x6x6x8xf32>, tensor<2x6x6x8xf32>, tensor<1xi8>) -> tensor<2x6x6x8xf32>
    %52 = tosa.mul %51, %28, %8 : (tensor<2x6x6x8xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<2x6x6x8xf32>
    %53 = tosa.slice %52, %13, %10 : (tensor<2x6x6x8xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<2x6x6x4xf32>
    %54 = tosa.slice %29, %13, %11 : (tensor<6x3x3x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<3x3x3x4xf32>
    %55 = tosa.slice %2, %14, %12 : (tensor<6xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<3xf32>
    %56 = tosa.conv2d %53, %54, %55, %6, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<2x6x6x4xf32>, tensor<3x3x3x4xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x3xf32>
    %57 = tosa.slice %52, %15, %10 : (tensor<2x6x6x8xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<2x6x6x4xf32>
    %58 = tosa.slice %29, %16, %11 : (tensor<6x3x3x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<3x3x3x4xf32>
    %59 = tosa.slice %2, %12, %12 : (tensor<6xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<3xf32>
    %60 = tosa.conv2d %57, %58, %59, %6, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<2x6x6x4xf32>, tensor<3x3x3x4xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x3xf32>
    %61 = tosa.concat %56, %60 {axis = 3 : i32} : (tensor<2x6x6x3xf32>, tensor<2x6x6x3xf32>) -> tensor<2x6x6x6xf32>
    %62 = tosa.transpose %61 {perms = array<i32: 0, 3, 1, 2>} : (tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %63 = tosa.add %20, %1 : (tensor<1xf32>, tensor<6xf32>) -> tensor<6xf32>
    %64 = tosa.rsqrt %63 : (tensor<6xf32>) -> tensor<6xf32>
    %65 = tosa.sub %62, %30 : (tensor<2x6x6x6xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x6x6xf32>
    %66 = tosa.reshape %64, %17 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %67 = tosa.mul %65, %66, %8 : (tensor<2x6x6x6xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x6x6xf32>
    %68 = tosa.mul %67, %31, %8 : (tensor<2x6x6x6xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x6x6xf32>
    %69 = tosa.add %68, %32 : (tensor<2x6x6x6xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x6x6xf32>
    %70 = tosa.clamp %69 {max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32} : (tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %71 = tosa.transpose %70 {perms = array<i32: 0, 2, 3, 1>} : (tensor<2x6x6x6xf32>) -> tensor<2x6x6x6xf32>
    %72 = tosa.avg_pool2d %71, %6, %6 {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<2x6x6x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x6xf32>
    %73 = tosa.pad %72, %18, %6 : (tensor<2x6x6x6xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<2x8x8x6xf32>
    %74 = tosa.avg_pool2d %73, %6, %6 {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<2x8x8x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x6xf32>
    %75 = tosa.conv2d %74, %33, %0, %6, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<2x6x6x6xf32>, tensor<4x1x1x6xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6x6x4xf32>
    %76 = tosa.sigmoid %75 : (tensor<2x6x6x4xf32>) -> tensor<2x6x6x4xf32>
    %77 = tosa.mul %75, %76, %8 : (tensor<2x6x6x4xf32>, tensor<2x6x6x4xf32>, tensor<1xi8>) -> tensor<2x6x6x4xf32>
    %78 = tosa.avg_pool2d %77, %6, %6 {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<2x6x6x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x3x4xf32>
    %79 = tosa.transpose %78 {perms = array<i32: 0, 3, 1, 2>} : (tensor<2x3x3x4xf32>) -> tensor<2x4x3x3xf32>
    return %79 : tensor<2x4x3x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_4: "0x04000000D95F45BE2D1AC03EC4F42A3ECFAD9EBE",
      torch_tensor_6_torch.float32_2: "0x04000000233B1F3F728C413F1E57043F1D54373F78A3B43F9066B43F",
      torch_tensor_6_torch.float32: "0x040000008EF0D5BD60DB433D3B516FBDFE59053ECBADF5BCA6E2843D",
      torch_tensor_8_torch.float32: "0x040000003AB6A3BE804F4ABE50E4AABD9E4426BED0D1EEBDD2E18BBEAB3691BDA6EC913D",
      torch_tensor_4_torch.float32_1: "0x040000008E3B473FA7617B3F90EEA83FE09FBF3F",
      torch_tensor_4_torch.float32: "0x04000000F382233F1D033E3F4A61A83F4A86A53F",
      torch_tensor_4_torch.float32_2: "0x04000000FE47353FA803B73FD88E9C3FE0049F3F",
      torch_tensor_4_torch.float32_3: "0x04000000A95D833F63603E3FECD38A3FB17C083F",
      torch_tensor_6_torch.float32_1: "0x040000009245B33FB0B00D3F19A6283F43516B3F67DF2C3FFE70AC3F",
      torch_tensor_6_torch.float32_3: "0x04000000285E8B3FDF3A9B3F8880543F5E349F3F8198263F68748E3F",
      torch_tensor_6_torch.float32_4: "0x040000007065293F23B9013F7835193FAE86B23F54A0A23FBA0BBC3F"
    }
  }
#-}
