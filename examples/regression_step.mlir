// One step of SGD on a linear regression, with a dynamic loss scale:
//
//   amp-run examples/regression_step.mlir --type=f16 --steps=20
//
// The step is a pure function in f32. The compiler runs its matmuls in f16,
// adds the scaler, and updates the weights in place if no gradient overflowed.
// amp-run supplies a random batch, and the true weights that label it.

!batch = tensor<64x16xf32>
!labels = tensor<64x4xf32>
!weights = tensor<16x4xf32>

#each = affine_map<(i, j) -> (i, j)>
#all = affine_map<(i, j) -> ()>

func.func @main(%w: !weights {amp.state = 0 : i64, amp.initial = 0.0 : f32},
                %x: !batch, %truth: !weights) -> (!weights, tensor<f32>)
    attributes {amp.scaler = {kind = "dynamic", initial = 16777216.0 : f64,
                              on_overflow = "redo", interval = 10 : i64}} {
  %zero = arith.constant 0.0 : f32
  %share = arith.constant 0.00390625 : f32  // 1 / (64 * 4)
  %rate = arith.constant 0.5 : f32
  %new_labels = tensor.empty() : !labels
  %new_weights = tensor.empty() : !weights

  // Forward: the mean squared error.
  %zero_labels = linalg.fill ins(%zero : f32) outs(%new_labels : !labels) -> !labels
  %y = linalg.matmul ins(%x, %truth : !batch, !weights) outs(%zero_labels : !labels) -> !labels
  %guess = linalg.matmul ins(%x, %w : !batch, !weights) outs(%zero_labels : !labels) -> !labels
  %error = linalg.sub ins(%guess, %y : !labels, !labels) outs(%new_labels : !labels) -> !labels
  %no_loss = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.generic {indexing_maps = [#each, #all],
                          iterator_types = ["reduction", "reduction"]}
      ins(%error : !labels) outs(%no_loss : tensor<f32>) {
  ^bb0(%e: f32, %sum: f32):
    %square = arith.mulf %e, %e : f32
    %term = arith.mulf %square, %share : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<f32>

  // Backward: from the seed, which gets scaled, to the gradient, which gets checked.
  %one = arith.constant dense<1.0> : tensor<f32>
  %seed = amp.loss_seed %one for %loss : tensor<f32>
  %d_guess = linalg.generic {indexing_maps = [#each, #all, #each],
                             iterator_types = ["parallel", "parallel"]}
      ins(%error, %seed : !labels, tensor<f32>) outs(%new_labels : !labels) {
  ^bb0(%e: f32, %d_loss: f32, %unused: f32):
    %twice = arith.addf %e, %e : f32
    %d_term = arith.mulf %d_loss, %share : f32
    %d = arith.mulf %twice, %d_term : f32
    linalg.yield %d : f32
  } -> !labels
  %new_xt = tensor.empty() : tensor<16x64xf32>
  %xt = linalg.transpose ins(%x : !batch) outs(%new_xt : tensor<16x64xf32>) permutation = [1, 0]
  %zero_weights = linalg.fill ins(%zero : f32) outs(%new_weights : !weights) -> !weights
  %d_w = linalg.matmul ins(%xt, %d_guess : tensor<16x64xf32>, !labels)
      outs(%zero_weights : !weights) -> !weights
  %gradient = amp.gradients %d_w {names = ["w"]} : !weights

  // The update.
  %updated = linalg.generic {indexing_maps = [#each, #each, #each],
                             iterator_types = ["parallel", "parallel"]}
      ins(%w, %gradient : !weights, !weights) outs(%new_weights : !weights) {
  ^bb0(%old: f32, %g: f32, %unused: f32):
    %change = arith.mulf %rate, %g : f32
    %new = arith.subf %old, %change : f32
    linalg.yield %new : f32
  } -> !weights
  return %updated, %loss : !weights, tensor<f32>
}
