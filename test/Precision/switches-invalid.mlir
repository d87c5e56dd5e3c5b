// RUN: amp-opt %s --split-input-file --verify-diagnostics --amp-insert-switches

func.func @step(%n: i64) {
  // expected-error @+1 {{has the unknown step "stop": expected one of ask_narrow,}}
  %0 = amp.probe %n "stop"
  return
}

// -----

func.func @elements(%n: i64, %x: tensor<2xi8>) {
  // expected-error @+1 {{cannot show 'tensor<2xi8>'}}
  %0 = amp.probe %n "start" (%x : tensor<2xi8>)
  return
}

// -----

func.func @number() {
  // expected-error @+1 {{'amp.probed' must be an i64}}
  return {amp.probed = "first"}
}

// -----

func.func @scalar(%x: f32) -> f32 {
  // expected-error @+1 {{cannot have 'amp.probed'}}
  %y = arith.negf %x {amp.probed = 0} : f32
  return %y : f32
}
