// Stored IR, which every later version must read. Do not edit it.
func.func @main(%x: tensor<?x40xf32> {amp.role = "activations"})
    -> (tensor<?x40xf32>, tensor<?x40xf32>, tensor<?x40xf16>, tensor<?x40xf32>) {
  %a = amp.fake_quant %x {format = "mxfp4"} : tensor<?x40xf32>
  %b = amp.fake_quant %x {format = "msfp12", axis = 0, block_size = 4, rounding = "nearest-away"} : tensor<?x40xf32>
  %c = amp.fake_quant %x {format = "mxfp6_e2m3", axis = -1, groups = 2, scale_rule = "ceil", role = "activations"}
      : tensor<?x40xf32> -> tensor<?x40xf16>
  %d = amp.fake_quant %x {format = "fbgemm", exponent_bits = 5, mantissa_bits = 3, bias = 4, maximum = 1.5} : tensor<?x40xf32>
  return %a, %b, %c, %d : tensor<?x40xf32>, tensor<?x40xf32>, tensor<?x40xf16>, tensor<?x40xf32>
}
