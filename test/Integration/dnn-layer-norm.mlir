// With no contraction to narrow, every type compiles these alike.
// RUN: %compare %s --types f32 --sizes 0 1 37

!rows = tensor<2x5x24xf32>
!narrow = tensor<2x5x24xbf16>
!half = tensor<2x5x24xf16>
!vector = tensor<24xf32>

func.func @operands(%x: !rows, %narrow: !narrow, %half: !half, %scale: !vector, %shift: !vector {amp.frozen})
    -> (!rows, !rows, !narrow, !half, !vector) {
  %0 = dnn.layer_norm ins(%x : !rows) scale(%scale : !vector) shift(%shift : !vector) outs(%x : !rows)
      {epsilon = 1.0e-5 : f32} -> !rows
  %1 = dnn.layer_norm ins(%narrow : !narrow) addend(%half : !half) shift(%shift : !vector) outs(%x : !rows)
      {epsilon = 0.5 : f32} -> !rows
  %2 = dnn.layer_norm ins(%x : !rows) addend(%narrow : !narrow) scale(%scale : !vector) outs(%narrow : !narrow)
      {epsilon = 1.0e-6 : f32, rms} -> !narrow
  %3 = dnn.layer_norm ins(%half : !half) outs(%half : !half) {epsilon = 0.0 : f32} -> !half
  %4 = dnn.layer_norm ins(%scale : !vector) outs(%scale : !vector) {epsilon = 0.1 : f32, rms} -> !vector
  return %0, %1, %2, %3, %4 : !rows, !rows, !narrow, !half, !vector
}

func.func @views(%x: !rows {test.special}) -> tensor<2x3x8xf32> {
  %even = tensor.extract_slice %x[0, 0, 0] [2, 3, 8] [1, 1, 2] : !rows to tensor<2x3x8xf32>
  %part = tensor.extract_slice %x[0, 2, 4] [2, 3, 8] [1, 1, 1] : !rows to tensor<2x3x8xf32>
  %empty = tensor.empty() : tensor<2x3x8xf32>
  %0 = dnn.layer_norm ins(%even : tensor<2x3x8xf32>) addend(%part : tensor<2x3x8xf32>) outs(%empty : tensor<2x3x8xf32>)
      {epsilon = 1.0e-5 : f32} -> tensor<2x3x8xf32>
  return %0 : tensor<2x3x8xf32>
}

!any = tensor<?x?xf32>
func.func @dynamic(%x: !any, %skip: !any, %scale: tensor<?xf32>) -> !any {
  %0 = dnn.layer_norm ins(%x : !any) addend(%skip : !any) scale(%scale : tensor<?xf32>) outs(%x : !any)
      {epsilon = 1.0e-5 : f32} -> !any
  return %0 : !any
}
