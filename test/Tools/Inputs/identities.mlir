// Functions that return their arguments, to show what a file turns into.

func.func @f64(%x: tensor<?xf64>) -> tensor<?xf64> { return %x : tensor<?xf64> }
func.func @f32(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
func.func @f16(%x: tensor<?xf16>) -> tensor<?xf16> { return %x : tensor<?xf16> }
func.func @bf16(%x: tensor<?xbf16>) -> tensor<?xbf16> { return %x : tensor<?xbf16> }
func.func @i64(%x: tensor<?xi64>) -> tensor<?xi64> { return %x : tensor<?xi64> }
func.func @i32(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : tensor<?xi32> }
func.func @i16(%x: tensor<?xi16>) -> tensor<?xi16> { return %x : tensor<?xi16> }
func.func @i8(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }
func.func @ui8(%x: tensor<?xui8>) -> tensor<?xui8> { return %x : tensor<?xui8> }
func.func @i1(%x: tensor<?xi1>) -> tensor<?xi1> { return %x : tensor<?xi1> }
func.func @scalar(%x: f32) -> f32 { return %x : f32 }

func.func @cube(%x: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  return %x : tensor<?x3x4xf32>
}

func.func @pair(%x: tensor<2xf32>, %y: tensor<1000xf32>) -> (tensor<2xf32>, tensor<1000xf32>) {
  return %x, %y : tensor<2xf32>, tensor<1000xf32>
}
