module {
  func.func @main(%arg0: tensor<2x3x8xf32>) -> tensor<2x3x8xf32> {
    %0 = tosa.const_shape  {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %2 = tosa.const_shape  {values = dense<[1, 6, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %4 = tosa.const_shape  {values = dense<[2, 3, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %5 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %6 = "tosa.const"() <{values = dense<1.000000e+00> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %7 = "tosa.const"() <{values = dense<3.000000e+00> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %8 = "tosa.const"() <{values = dense<4.471500e-02> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %9 = "tosa.const"() <{values = dense<0.636619746> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %10 = "tosa.const"() <{values = dense<[[[-0.00264699059, -0.0313757583, 0.139772102, -0.0569869205, -0.229166105, 0.0185939241, -0.156799167, 0.0658825636], [0.189661443, 0.0935546681, 0.212140083, 0.0374109335, -0.162752241, -0.181260988, -0.0127570499, -0.274111897], [-0.290990382, -0.106848456, -0.239688367, 0.320134193, -0.247006699, 0.0598158166, 0.226118848, -0.24504295], [-0.260193735, -0.069496356, -0.153959364, -3.279810e-01, -0.331124306, -0.330110937, 0.351479113, -0.182639867], [-0.136172622, -0.337766707, 0.128416643, -0.222575262, -0.206383422, -0.255465746, 0.140319034, 0.159973383], [0.0948079451, -0.234152079, 0.293586463, -0.0895074307, 0.303913802, -0.182267368, 0.0477625355, 0.142185166], [-0.00700501679, -0.145742878, -0.0727613494, -0.137815088, 0.157762021, 0.223070249, 0.237052709, -0.209428236], [0.280328751, 0.0130968802, 0.26456815, 0.305470407, 0.171357617, 0.20729585, -0.208173066, 0.106810987]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
    %11 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32> : tensor<1x8xf32>}> : () -> tensor<1x8xf32>
    %12 = "tosa.const"() <{values = dense<1.000000e+00> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %13 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %14 = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %15 = "tosa.const"() <{values = dense<[[[0.138949975, -0.329495549, 0.13596113, 0.176534519, -0.336794287, -0.215151057, 0.138744339, -0.123684771], [0.292936444, 0.314129531, -0.209410906, 0.0739992037, -0.00635481719, 0.320803761, 0.0211779065, -0.289780021], [0.307664752, 0.268827766, 0.1296096, -0.275801331, -0.266246527, 0.242290094, -0.172508866, -0.0752061605], [0.31196022, -0.352679372, 0.178794816, -0.203582928, -0.272715777, -0.298145533, 0.167297572, 0.0755743161], [0.0703622624, 0.0661753118, 0.253098816, 0.332605094, -0.0194806531, -0.0879938974, -0.33914569, -0.230327934], [-0.307443887, -0.059559606, 0.132197544, 0.238230586, 0.0530842915, 0.0159532558, -0.20955345, -0.0181441344], [0.0325242579, -0.0581811517, -0.349924237, -0.15415816, -0.144790813, 0.0515838228, -0.08850497, 0.253091484], [-0.221184894, -0.161841497, -0.229348987, -0.0889840051, 0.209790662, 0.0838537663, -0.172220573, -0.0363453776]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
    %16 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_1> : tensor<1x8xf32>}> : () -> tensor<1x8xf32>
    %17 = "tosa.const"() <{values = dense<[[[-0.317604601, -0.0717136189, -0.0680997819, -0.318218678, -0.0407981053, 0.169884294, -0.249388888, 0.0148733277], [-0.167611614, 0.193890795, -0.0694176256, -0.0238603428, -0.157828644, 0.12486054, 0.0157684423, 0.227908656], [0.24073635, 0.19114548, -0.3172611, 0.310921729, 0.282720119, -0.0850206465, -0.249231845, -0.267258108], [-0.00229190337, -0.340978146, -0.305271387, -0.14421159, -0.285704792, -7.435420e-02, -0.194625542, -0.242718726], [-0.175732419, 0.220540255, -0.0553238504, 0.319259793, 0.0379380211, -0.291356772, -0.206017494, -0.205294847], [-0.270932108, -0.276658863, 0.00457221642, 0.128040686, -0.0740230158, 0.191570833, 0.120825104, 0.247463822], [-0.330873668, -0.0747448206, -0.160610422, -0.319068104, 0.252476931, 0.280713648, -0.210687116, -0.127090067], [-0.298401952, -0.143356219, 0.133183286, 0.223692283, 0.0986924916, 0.241910011, -0.00771354744, 0.29821828]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
    %18 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_2> : tensor<1x8xf32>}> : () -> tensor<1x8xf32>
    %19 = "tosa.const"() <{values = dense<[[[-0.276551276, -0.306392878, 0.044137191, 0.116740532, 4.872850e-03, -0.350423843, 0.128241986, -0.334273785], [-0.185308442, 0.175142527, 0.316675216, 0.265245676, -0.0601100028, 0.159591869, -0.118072584, 7.638450e-02], [0.285491794, -0.251829267, 0.21627301, -0.113814443, -0.186207011, -0.169798866, -0.0987998396, -0.198407978], [-0.286925077, -0.100361168, -0.223521382, 5.659900e-04, 0.0467295162, -0.235940412, 0.104450256, -0.315219641], [-0.0253873225, -0.118622936, 0.158570141, 0.182017609, 0.292359918, -0.203682601, 0.290633142, 0.310022652], [0.349748701, -0.0523567945, -0.249925494, -0.341918707, -0.103350565, 0.203277662, 0.0961284041, -0.229601532], [0.127716586, 0.00386726833, -0.14984481, 0.255612254, -0.209902555, 0.187232569, -0.167282149, -0.0402207784], [0.0100101717, 0.291613489, 0.103988074, -0.29236123, -0.130757764, 0.27135995, -0.166197449, 0.101290762]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
    %20 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_3> : tensor<1x8xf32>}> : () -> tensor<1x8xf32>
    %21 = tosa.reshape %arg0, %2 : (tensor<2x3x8xf32>, !tosa.shape<3>) -> tensor<1x6x8xf32>
    %22 = tosa.matmul %21, %10, %1, %1 : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
    %23 = tosa.reshape %22, %0 : (tensor<1x6x8xf32>, !tosa.shape<2>) -> tensor<6x8xf32>
    %24 = tosa.add %23, %11 : (tensor<6x8xf32>, tensor<1x8xf32>) -> tensor<6x8xf32>
    %25 = tosa.reshape %24, %4 : (tensor<6x8xf32>, !tosa.shape<3>) -> tensor<2x3x8xf32>
    %26 = tosa.mul %25, %14, %3 : (tensor<2x3x8xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %27 = tosa.erf %26 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %28 = tosa.add %27, %12 : (tensor<2x3x8xf32>, tensor<1x1x1xf32>) -> tensor<2x3x8xf32>
    %29 = tosa.mul %13, %28, %3 : (tensor<1x1x1xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %30 = tosa.mul %25, %29, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %31 = tosa.reshape %30, %2 : (tensor<2x3x8xf32>, !tosa.shape<3>) -> tensor<1x6x8xf32>
    %32 = tosa.matmul %31, %15, %1, %1 : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
    %33 = tosa.reshape %32, %0 : (tensor<1x6x8xf32>, !tosa.shape<2>) -> tensor<6x8xf32>
    %34 = tosa.add %33, %16 : (tensor<6x8xf32>, tensor<1x8xf32>) -> tensor<6x8xf32>
    %35 = tosa.reshape %34, %4 : (tensor<6x8xf32>, !tosa.shape<3>) -> tensor<2x3x8xf32>
    %36 = tosa.mul %5, %35, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %37 = tosa.pow %9, %5 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %38 = tosa.pow %35, %7 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %39 = tosa.mul %8, %38, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %40 = tosa.add %35, %39 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %41 = tosa.mul %37, %40, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %42 = tosa.tanh %41 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %43 = tosa.add %42, %6 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %44 = tosa.mul %36, %43, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %45 = tosa.reshape %44, %2 : (tensor<2x3x8xf32>, !tosa.shape<3>) -> tensor<1x6x8xf32>
    %46 = tosa.matmul %45, %17, %1, %1 : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
    %47 = tosa.reshape %46, %0 : (tensor<1x6x8xf32>, !tosa.shape<2>) -> tensor<6x8xf32>
    %48 = tosa.add %47, %18 : (tensor<6x8xf32>, tensor<1x8xf32>) -> tensor<6x8xf32>
    %49 = tosa.reshape %48, %4 : (tensor<6x8xf32>, !tosa.shape<3>) -> tensor<2x3x8xf32>
    %50 = tosa.add %30, %49 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %51 = tosa.reshape %50, %2 : (tensor<2x3x8xf32>, !tosa.shape<3>) -> tensor<1x6x8xf32>
    %52 = tosa.matmul %51, %19, %1, %1 : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
    %53 = tosa.reshape %52, %0 : (tensor<1x6x8xf32>, !tosa.shape<2>) -> tensor<6x8xf32>
    %54 = tosa.add %53, %20 : (tensor<6x8xf32>, tensor<1x8xf32>) -> tensor<6x8xf32>
    %55 = tosa.reshape %54, %4 : (tensor<6x8xf32>, !tosa.shape<3>) -> tensor<2x3x8xf32>
    return %55 : tensor<2x3x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32: "0x04000000C5BF463E43C836BDCF2B5D3CAAC5A73DAE99603E4ED0AD3E6D7F8BBE1CAD04BE",
      torch_tensor_8_torch.float32_1: "0x040000005DFD203C86DCF9BC2E8A923DCF32663E4A78AB3E30EA653EB9DCAB3E4477D1BC",
      torch_tensor_8_torch.float32_2: "0x0400000079EA023EC25F373D487B2CBB01238FBDD6B1353DD656A5BD4ACE22BB43C6383D",
      torch_tensor_8_torch.float32_3: "0x040000000A8B383CF59B73BE655292BE8E49903ECCD06B3D972D963E79BDF2BDE947D53D"
    }
  }
#-}
