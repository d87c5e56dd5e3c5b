// RUN: amp-opt %s --split-input-file --verify-diagnostics --amp-group-parameters

// expected-error @+1 {{'amp.members' on argument 0 must list {argument, offset, type} for f32 tensors that lie in it one after another}}
func.func private @too_long(tensor<8xf32> {amp.members = [{argument = 0, offset = 4, type = tensor<5xf32>}]})

// -----

// expected-error @+1 {{'amp.members' on argument 0 must list}}
func.func private @overlap(tensor<8xf32> {amp.members = [
    {argument = 0, offset = 0, type = tensor<4xf32>}, {argument = 1, offset = 3, type = tensor<4xf32>}]})

// -----

// expected-error @+1 {{'amp.members' on argument 0 needs a vector of static size}}
func.func private @not_flat(tensor<2x4xf32> {amp.members = []})

// -----

// expected-error @+1 {{'amp.copy_of' on argument 1 must be the position of an earlier argument with members}}
func.func private @no_master(tensor<8xf32>, tensor<8xbf16> {amp.copy_of = 0})

// -----

// expected-error @+1 {{'amp.members' on argument 1 marks a flat buffer, and those must come first}}
func.func private @late(f32, tensor<4xf32> {amp.members = [{argument = 1, offset = 0, type = tensor<4xf32>}]})

// -----

// expected-error @+1 {{'amp.group' belongs on a function, and takes no value}}
func.func private @valued() attributes {amp.group = true}

// -----

!t = tensor<4xf32>

// expected-error @+1 {{grouping changes a step's arguments, so no function may call it}}
func.func @called(%w: !t {amp.state = 0 : i64}, %ok: i1) -> !t {
  %new = scf.if %ok -> !t {
    %sum = linalg.add ins(%w, %w : !t, !t) outs(%w : !t) -> !t
    scf.yield %sum : !t
  } else {
    scf.yield %w : !t
  }
  return %new : !t
}

func.func @caller(%w: !t, %ok: i1) -> !t {
  %new = call @called(%w, %ok) : (!t, i1) -> !t
  return %new : !t
}

// -----

// The number of elements would wrap around to 0.
// expected-error @+1 {{'amp.members' on argument 0 must list}}
func.func private @overflow(tensor<8xf32> {amp.members = [
    {argument = 0, offset = 0, type = tensor<4294967296x4294967296xf32>}]})
