# Every key of version 1. Later versions must read this file as it is.
version: 1
bf16:
  kinds:
    exp: follow
  rules:
    angle: off
f16:
  kinds: {contraction: deny}
overrides:
  - location: tête
    op: [linalg.matmul, "linalg.*mul"]
    function: main
    class: deny
  - location: stem.norm
    fold: false
  - location: decoder
    optional: true
    rules: {exact-reader: off}
