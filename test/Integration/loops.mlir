// Ops with no primitive, which run as generated loops. Sizes are odd, so that
// vectors leave a remainder, and some are large enough to be threaded.

// RUN: %compare %s --types f32

!large = tensor<131x517xf32>
!small = tensor<5x37xf32>

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#parallel = ["parallel", "parallel"]

func.func @broadcasts_and_transposes(%x: !large, %rows: tensor<131x1xf32>, %columns: tensor<517xf32>, %scalar: tensor<f32>)
    -> (!large, tensor<517x131xf32>, tensor<517x131xf32>) {
  %0 = linalg.generic {
      indexing_maps = [#all, affine_map<(i, j) -> (i, 0)>, #column, affine_map<(i, j) -> ()>, #all], iterator_types = #parallel}
      ins(%x, %rows, %columns, %scalar : !large, tensor<131x1xf32>, tensor<517xf32>, tensor<f32>) outs(%x : !large) {
  ^bb0(%in: f32, %r: f32, %c: f32, %s: f32, %out: f32):
    %a = arith.mulf %in, %r : f32
    %b = arith.subf %a, %c : f32
    %d = arith.maximumf %b, %s : f32
    linalg.yield %d : f32
  } -> !large
  %empty = tensor.empty() : tensor<517x131xf32>
  %1 = linalg.transpose ins(%x : !large) outs(%empty : tensor<517x131xf32>) permutation = [1, 0]
  %2 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j, i)>], iterator_types = #parallel}
      ins(%0 : !large) outs(%1 : tensor<517x131xf32>) {
  ^bb0(%in: f32, %out: f32):
    %a = arith.addf %in, %out : f32
    linalg.yield %a : f32
  } -> tensor<517x131xf32>
  return %0, %1, %2 : !large, tensor<517x131xf32>, tensor<517x131xf32>
}

func.func @reductions(%x: !large, %start: tensor<517xf32>)
    -> (tensor<131xf32>, tensor<517xf32>, tensor<f32>, tensor<131xf32>, tensor<131xi64>) {
  %zeros = arith.constant dense<0.0> : tensor<131xf32>
  %0 = linalg.reduce { arith.addf } ins(%x : !large) outs(%zeros : tensor<131xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%x : !large) outs(%start : tensor<517xf32>) dimensions = [0]
  %zero = arith.constant dense<0.0> : tensor<f32>
  %2 = linalg.reduce { arith.minimumf } ins(%x : !large) outs(%zero : tensor<f32>) dimensions = [0, 1]
  %lowest = arith.constant dense<0xFF800000> : tensor<131xf32>
  %none = arith.constant dense<0> : tensor<131xi64>
  %max, %argmax = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !large) outs(%lowest, %none : tensor<131xf32>, tensor<131xi64>) {
  ^bb0(%in: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %larger = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %winner = arith.select %wins, %here, %at : i64
    linalg.yield %larger, %winner : f32, i64
  } -> (tensor<131xf32>, tensor<131xi64>)
  return %0, %1, %2, %max, %argmax : tensor<131xf32>, tensor<517xf32>, tensor<f32>, tensor<131xf32>, tensor<131xi64>
}

func.func @indices_and_gathers(%table: tensor<8x517xf32>, %ids: tensor<131xi64>) -> (!large, tensor<131x517xi32>) {
  %empty = tensor.empty() : !large
  %blank = tensor.empty() : tensor<131x517xi32>
  %0:2 = linalg.generic {indexing_maps = [#row, #all, #all], iterator_types = #parallel}
      ins(%ids : tensor<131xi64>) outs(%empty, %blank : !large, tensor<131x517xi32>) {
  ^bb0(%id: i64, %out: f32, %number: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %at = arith.index_cast %id : i64 to index
    %element = tensor.extract %table[%at, %j] : tensor<8x517xf32>
    %position = affine.apply affine_map<(i, j) -> (i * 1000 + j)>(%i, %j)
    %narrow = arith.index_cast %position : index to i32
    linalg.yield %element, %narrow : f32, i32
  } -> (!large, tensor<131x517xi32>)
  return %0#0, %0#1 : !large, tensor<131x517xi32>
}

func.func @math(%x: !small {test.special}, %positive: !small {test.positive})
    -> (!small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small) {
  %0 = math.exp %x : !small
  %1 = math.tanh %x : !small
  %2 = math.erf %x : !small
  %3 = math.log %x : !small
  %4 = math.log1p %positive : !small
  %5 = math.sqrt %x : !small
  %6 = math.rsqrt %positive : !small
  %7 = math.powf %positive, %x : !small
  %8 = math.atan2 %x, %positive : !small
  %three = arith.constant dense<3> : tensor<5x37xi32>
  %9 = math.fpowi %x, %three : !small, tensor<5x37xi32>
  // Rotary embeddings have angles this large.
  %factor = arith.constant dense<4096.0> : !small
  %angles = arith.mulf %x, %factor : !small
  %10 = math.sin %angles : !small
  %11 = math.cos %angles : !small
  %12 = math.floor %angles : !small
  %13 = math.roundeven %angles : !small
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13
      : !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small, !small
}

func.func @nan_is_kept(%x: !small {test.special}, %y: !small) -> (!small, !small, tensor<5xf32>, tensor<5x37xi1>) {
  %0 = arith.maximumf %x, %y : !small
  %1 = arith.minnumf %x, %y : !small
  %lowest = arith.constant dense<0xFF800000> : tensor<5xf32>
  %2 = linalg.reduce { arith.maximumf } ins(%x : !small) outs(%lowest : tensor<5xf32>) dimensions = [1]
  %3 = arith.cmpf uno, %x, %y : !small
  return %0, %1, %2, %3 : !small, !small, tensor<5xf32>, tensor<5x37xi1>
}

!bytes = tensor<5x37xi8>
!words = tensor<5x37xi32>
!mask = tensor<5x37xi1>
func.func @integers_and_masks(%a: !bytes, %b: !words, %mask: !mask, %x: !small)
    -> (!bytes, !words, !mask, !small, tensor<5xi1>, tensor<5x5xi32>) {
  %hundred = arith.constant dense<100> : !bytes
  %wrapped = arith.muli %a, %hundred : !bytes
  %wide = arith.extsi %wrapped : !bytes to !words
  %seven = arith.constant dense<7> : !words
  %quotient = arith.floordivsi %wide, %seven : !words
  %less = arith.cmpi slt, %quotient, %b : !words
  %both = arith.andi %less, %mask : !mask
  %floats = arith.sitofp %b : !words to !small
  %chosen = arith.select %both, %floats, %x : !mask, !small
  %true = arith.constant dense<[true, false, true, true, false]> : tensor<5xi1>
  %parity = linalg.reduce { arith.xori } ins(%both : !mask) outs(%true : tensor<5xi1>) dimensions = [1]
  %zeros = arith.constant dense<0> : tensor<5x5xi32>
  %products = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%wrapped, %a : !bytes, !bytes) outs(%zeros : tensor<5x5xi32>) -> tensor<5x5xi32>
  return %wrapped, %quotient, %both, %chosen, %parity, %products : !bytes, !words, !mask, !small, tensor<5xi1>, tensor<5x5xi32>
}

!double = tensor<9x9xf64>
func.func @f64(%x: !double) -> (!double, !double) {
  %0 = math.exp %x : !double
  %1 = linalg.matmul ins(%0, %x : !double, !double) outs(%x : !double) -> !double
  return %0, %1 : !double, !double
}

// The f32 results are held to f32's tolerance, so they check each rounding.
!brain = tensor<5x37xbf16>
!half = tensor<5x37xf16>
func.func @narrow_storage(%x: !small {test.special}, %a: !brain, %b: !half) -> (!brain, !half, !small, !small) {
  %0 = arith.mulf %a, %a : !brain
  %1 = math.tanh %b : !half
  %brain = arith.truncf %x : !small to !brain
  %2 = arith.extf %brain : !brain to !small
  %half = arith.truncf %x : !small to !half
  %3 = arith.extf %half : !half to !small
  return %0, %1, %2, %3 : !brain, !half, !small, !small
}
