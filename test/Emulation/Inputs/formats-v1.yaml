version: 1
formats:
  weights: mxfp4
  activations: {name: mxfp8_e4m3, block_size: 16, rounding: toward-zero}
  gradients: {name: fbgemm, exponent_bits: 5, mantissa_bits: 3, bias: 15, maximum: 1.0e3}
overrides:
  - location: second
    formats: {weights: msfp12, activations: none}
  - location: third
    class: deny
