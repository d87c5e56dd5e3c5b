# The built-in precision policy. Edit a copy and pass it as policy=FILE.
# Whatever a file leaves out is as it is here.
version: 1

# kinds: the class of each kind of computation.
#   allow   reads narrow operands
#   follow  takes the cheaper type
#   deny    reads and writes f32
#   keep    has the type of its producer
# rules: the safety rules, which overrule the classes.
bf16:
  kinds:
    contraction: allow        # matmul, convolution
    add: follow               # also subtraction and negation
    multiply: follow
    reciprocal: follow        # division, 1 / sqrt(x)
    minimum: follow
    maximum: follow           # also relu and max pooling
    elementwise: follow       # GELU, sqrt, abs
    bounded: follow           # tanh, sigmoid, erf
    average: follow           # a mean that accumulates in f32
    normalization: follow     # a norm or softmax in one op
    slice: follow
    gather: follow
    broadcast: follow
    pad: follow
    clone: keep
    exp: deny
    log: deny
    power: deny               # also squares
    periodic: deny            # sin, cos
    sum: deny                 # a reduction that rounds as it goes
    compare: deny
    to-integer: deny
    from-integer: deny
    from-small-integer: deny  # from at most 8 bits
  rules:
    out-of-range: on
    integer: on
    angle: on
    index: on
    normalization: on
    loop-accumulator: on
    may-overflow: off         # bf16 has the range of f32
    residual: on
    exact-reader: on
    parameter: on

f16:
  kinds:
    contraction: allow
    add: follow
    multiply: follow
    reciprocal: follow
    minimum: follow
    maximum: follow
    elementwise: follow
    bounded: follow
    average: follow
    normalization: follow
    slice: follow
    gather: follow
    broadcast: follow
    pad: follow
    clone: keep
    exp: deny
    log: deny
    power: deny
    periodic: deny
    sum: deny
    compare: deny
    to-integer: deny
    from-integer: deny
    from-small-integer: deny
  rules:
    out-of-range: on
    integer: on
    angle: on
    index: on
    normalization: on
    loop-accumulator: on
    may-overflow: on
    residual: on
    exact-reader: on
    parameter: on

# Block formats to emulate on the operands of allowed products.
formats:
#  weights: mxfp4
#  activations: mxfp8_e4m3
#  gradients: {name: mxfp8_e5m2, block_size: 16, rounding: toward-zero}

# Settings for chosen ops. Of two that conflict, the later one wins.
overrides:
#  - location: "encoder.layer.*.attention"
#    op: linalg.batch_matmul
#    class: deny
#  - location: layer1.0.bn1
#    fold: false
#  - location: classifier
#    formats: {weights: mxint8, activations: none}
#  - function: main
#    rules: {exact-reader: off}
