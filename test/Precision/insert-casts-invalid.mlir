// RUN: amp-opt %s --amp-insert-casts --split-input-file --verify-diagnostics

!t = tensor<8x8xf32>
func.func @two_types(%x: !t, %out: !t) -> !t {
  %a = linalg.matmul {amp.narrow = {type = bf16, operands = array<i32: 0, 1>}} ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  // expected-error @below {{is to be 'f16', but an earlier op is to be 'bf16'}}
  %b = linalg.matmul {amp.narrow = {type = f16, operands = array<i32: 0, 1>}} ins(%a, %x : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// -----

!t = tensor<8x8xf32>
func.func @accumulator(%x: !t, %out: !t) -> !t {
  // expected-error @below {{cannot make operand 2 narrow}}
  %a = linalg.matmul {amp.narrow = {type = bf16, operands = array<i32: 0, 1, 2>}} ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// -----

!t = tensor<8x8xf32>
func.func @part_of_a_group(%x: !t, %out: !t) -> !t {
  // expected-error @below {{has a port that must share its type with a narrow one, but is not in 'amp.narrow'}}
  %a = linalg.matmul {amp.narrow = {type = bf16, operands = array<i32: 0>}} ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// -----

!t = tensor<8x8xf32>
// expected-error @below {{cannot make argument 0 narrow}}
func.func @public(%x: !t) -> !t attributes {amp.narrow = {type = bf16, arguments = array<i32: 0>}} {
  return %x : !t
}

// -----

func.func @integers(%x: tensor<8xi32>) -> tensor<8xi32> {
  // expected-error @below {{cannot make result 0 narrow}}
  %a = arith.addi %x, %x {amp.narrow = {type = bf16, results = array<i32: 0>}} : tensor<8xi32>
  return %a : tensor<8xi32>
}

// -----

!t = tensor<8x8xf32>
func.func @pinned(%x: !t, %out: !t) -> !t attributes {amp.precision = "f32"} {
  // expected-error @below {{is pinned by 'amp.precision', and cannot have 'amp.narrow'}}
  %a = linalg.matmul {amp.narrow = {type = bf16, operands = array<i32: 0, 1>}} ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}
