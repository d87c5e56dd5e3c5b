// RUN: amp-opt %s --amp-loss-scale --split-input-file --verify-diagnostics > %t
// RUN: FileCheck %s < %t
// RUN: amp-opt %t --amp-loss-scale --split-input-file | FileCheck %s
// RUN: amp-opt %s --amp-loss-scale=type=bf16 --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=BF16

// The update moves into the branch, except for what a plain result needs too.
// The statistic, which the forward pass computes, commits there as well.

// CHECK-LABEL: func @step
// CHECK-SAME: %[[W:[a-z0-9]+]]: tensor<2xf32> {amp.state = 0 : i64}, %[[MEAN:[a-z0-9]+]]: tensor<2xf32> {amp.state = 1 : i64}
// CHECK-SAME: %[[SCALE:[a-z0-9]+]]: tensor<f32> {amp.initial = 6.553600e+04 : f32, amp.state = 3 : i64}
// CHECK-SAME: %[[COUNTERS:[a-z0-9]+]]: tensor<4xi64> {amp.initial = 0 : i64, amp.state = 4 : i64}
// CHECK-SAME: tensor<i32> {amp.status})
// CHECK: %[[NEW_MEAN:.*]] = arith.addf
// CHECK: amp.scale %{{.*}} by(%[[SCALE]] :
// CHECK: %[[G:[a-z]+]], %[[FINITE:.*]], %[[CULPRIT:.*]] = amp.unscale %{{.*}} by(%[[SCALE]] :
// CHECK: %[[SIZE:.*]] = math.absf %[[G]]
// CHECK: %[[LOSS_IS_FINITE:.*]] = arith.cmpf olt
// CHECK: %[[CLEAN:.*]] = arith.andi %[[FINITE]], %[[LOSS_IS_FINITE]]
// CHECK: %[[STATE:.*]]:2 = scf.if %[[CLEAN]]
// CHECK-NEXT: arith.divf %[[G]], %[[SIZE]]
// CHECK-NEXT: %[[NEW_W:.*]] = arith.subf
// CHECK-NEXT: scf.yield %[[NEW_W]], %[[NEW_MEAN]]
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[W]], %[[MEAN]]
// CHECK: amp.update_scale %[[SCALE]], %[[COUNTERS]] after(%[[CULPRIT]], %[[LOSS_IS_FINITE]]) {names = ["w"], scaler = {kind = "dynamic"}}
// CHECK: return %[[STATE]]#0, %[[STATE]]#1, %[[SIZE]],

// BF16-LABEL: func @step
// BF16-SAME: amp.initial = 1.000000e+00 : f32
// BF16: amp.unscale
// BF16: scaler = {kind = "none"}
func.func @step(%w: tensor<2xf32> {amp.state = 0}, %mean: tensor<2xf32> {amp.state = 1},
                %x: tensor<2xf32>, %loss: tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %new_mean = arith.addf %mean, %x : tensor<2xf32>
  %seed = amp.loss_seed %x for %loss : tensor<2xf32>
  %dw = arith.mulf %seed, %w : tensor<2xf32>
  %g = amp.gradients %dw {names = ["w"]} : tensor<2xf32>
  %size = math.absf %g : tensor<2xf32>
  %sign = arith.divf %g, %size : tensor<2xf32>
  %new_w = arith.subf %w, %sign : tensor<2xf32>
  return %new_w, %new_mean, %size : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// -----

// The check reads the mean of the losses, so that all ranks agree.

// CHECK-LABEL: func @ranks
// CHECK-SAME: amp.initial = 8.000000e+00 : f32
// CHECK-NOT: amp.scaler
// CHECK: %[[MEAN:.*]]:2 = amp.all_reduce %{{.*}}, %arg1 :
// CHECK: amp.unscale %[[MEAN]]#0
// CHECK: tensor.extract %[[MEAN]]#1
// CHECK: scaler = {initial = 8 : i64, kind = "static"}
func.func @ranks(%w: tensor<2xf32> {amp.state = 0}, %loss: tensor<f32>) -> tensor<2xf32>
    attributes {amp.scaler = {kind = "static", initial = 8}} {
  %seed = amp.loss_seed %w for %loss : tensor<2xf32>
  %g = amp.gradients %seed {all_reduce} : tensor<2xf32>
  return %g : tensor<2xf32>
}

// -----

// CHECK-LABEL: func @micro_batch
// CHECK-SAME: %[[SCALE:[a-z0-9]+]]: tensor<f32> {amp.initial = 6.553600e+04 : f32}) -> tensor<2xf32>
// CHECK-NEXT: amp.scale %{{.*}} by(%[[SCALE]] :
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @micro_batch(%sum: tensor<2xf32> {amp.state = 0}, %x: tensor<2xf32>, %loss: tensor<f32>) -> tensor<2xf32> {
  %seed = amp.loss_seed %x for %loss : tensor<2xf32>
  %new = arith.addf %sum, %seed : tensor<2xf32>
  return %new : tensor<2xf32>
}

// -----

func.func @no_seed(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{needs an 'amp.loss_seed'}}
  %g = amp.gradients %x : tensor<f32>
  return %g : tensor<f32>
}

// -----

func.func @twice(%x: tensor<f32>) -> tensor<f32> {
  %seed = amp.loss_seed %x for %x : tensor<f32>
  %g = amp.gradients %seed : tensor<f32>
  // expected-error @+1 {{must be the only one in its function}}
  %h = amp.gradients %g : tensor<f32>
  return %h : tensor<f32>
}

// -----

func.func @nested(%x: tensor<f32>) -> tensor<f32> {
  %0 = scf.execute_region -> tensor<f32> {
    // expected-error @+1 {{must lie directly in its function}}
    %seed = amp.loss_seed %x for %x : tensor<f32>
    scf.yield %seed : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

// expected-error @+1 {{no function may call it}}
func.func @called(%x: tensor<f32>) -> tensor<f32> {
  %seed = amp.loss_seed %x for %x : tensor<f32>
  return %seed : tensor<f32>
}

func.func @caller(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @called(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
