// RUN: amp-opt %s --amp-fuse-lookups | FileCheck %s

!t = tensor<4x8xf32>

// CHECK-LABEL: func @gathered(
// CHECK-SAME:    %[[X:[a-z0-9]+]]: tensor<4x8xf32>, %[[I:[a-z0-9]+]]: index, %[[J:[a-z0-9]+]]: index
// CHECK-NOT:     dnn.softmax
// CHECK:         arith.maximumf
// CHECK:         math.exp
// CHECK:         math.log
// CHECK-NOT:     linalg.generic
// CHECK:         tensor.extract %[[X]][%[[I]], %[[J]]]
// CHECK-COUNT-2: tensor.extract %{{.*}}[%[[I]]]
func.func @gathered(%x: !t, %i: index, %j: index) -> f32 {
  %empty = tensor.empty() : !t
  %y = dnn.softmax ins(%x : !t) outs(%empty : !t) {axis = 1, log} -> !t
  %picked = tensor.extract %y[%i, %j] : !t
  return %picked : f32
}

// CHECK-LABEL: func @stored_anyway(
// CHECK:         dnn.softmax
func.func @stored_anyway(%x: !t, %i: index) -> (f32, !t) {
  %empty = tensor.empty() : !t
  %y = dnn.softmax ins(%x : !t) outs(%empty : !t) {axis = 1, log} -> !t
  %picked = tensor.extract %y[%i, %i] : !t
  return %picked, %y : f32, !t
}

// CHECK-LABEL: func @scatter_add(
// CHECK-SAME:    %[[X:[a-z0-9]+]]: tensor<4x8xf32>
// CHECK:         %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %[[X]])
// CHECK-NOT:     linalg.add
// CHECK:         return %[[SUM]]
func.func @scatter_add(%x: !t, %row: index, %count: index, %term: f32) -> !t {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : !t
  %sparse = scf.for %j = %c1 to %count step %c1 iter_args(%table = %zeros) -> !t {
    %old = tensor.extract %table[%row, %j] : !t
    %new = arith.addf %old, %term : f32
    %next = tensor.insert %new into %table[%row, %j] : !t
    scf.yield %next : !t
  }
  %sum = linalg.add ins(%sparse, %x : !t, !t) outs(%x : !t) -> !t
  return %sum : !t
}

// In bf16, 256 + 1 is 256 however often it is done.
// CHECK-LABEL: func @narrow_scatter_add(
// CHECK:         linalg.add
func.func @narrow_scatter_add(%x: tensor<8xbf16>, %i: index, %count: index, %term: bf16)
    -> tensor<8xbf16> {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : tensor<8xbf16>
  %sparse = scf.for %j = %c1 to %count step %c1 iter_args(%table = %zeros) -> tensor<8xbf16> {
    %old = tensor.extract %table[%i] : tensor<8xbf16>
    %new = arith.addf %old, %term : bf16
    %next = tensor.insert %new into %table[%i] : tensor<8xbf16>
    scf.yield %next : tensor<8xbf16>
  }
  %sum = linalg.add ins(%sparse, %x : tensor<8xbf16>, tensor<8xbf16>)
      outs(%x : tensor<8xbf16>) -> tensor<8xbf16>
  return %sum : tensor<8xbf16>
}

// This one reads another element than it writes.
// CHECK-LABEL: func @scan(
// CHECK:         linalg.add
func.func @scan(%x: !t, %row: index, %count: index, %term: f32) -> !t {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : !t
  %sparse = scf.for %j = %c1 to %count step %c1 iter_args(%table = %zeros) -> !t {
    %old = tensor.extract %table[%row, %c1] : !t
    %new = arith.addf %old, %term : f32
    %next = tensor.insert %new into %table[%row, %j] : !t
    scf.yield %next : !t
  }
  %sum = linalg.add ins(%sparse, %x : !t, !t) outs(%x : !t) -> !t
  return %sum : !t
}

// CHECK-LABEL: func @slices(
// CHECK-SAME:    %[[X:[a-z0-9]+]]: tensor<4x8xf32>, %[[ROW:[a-z0-9]+]]: tensor<8xf32>
// CHECK:         %[[OLD:.*]] = tensor.extract_slice %[[X]][2, 0]
// CHECK:         %[[NEW:.*]] = linalg.generic {{.*}} ins(%[[OLD]], %[[ROW]] :
// CHECK:         tensor.insert_slice %[[NEW]] into %[[X]][2, 0]
// CHECK:         linalg.add
func.func @slices(%x: !t, %row: tensor<8xf32>) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %ones = arith.constant dense<1.0> : !t
  %sparse = tensor.insert_slice %row into %zeros[2, 0] [1, 8] [1, 1] : tensor<8xf32> into !t
  %first = linalg.add ins(%x, %sparse : !t, !t) outs(%x : !t) -> !t
  %dense = tensor.insert_slice %row into %ones[2, 0] [1, 8] [1, 1] : tensor<8xf32> into !t
  %second = linalg.add ins(%x, %dense : !t, !t) outs(%x : !t) -> !t
  return %first, %second : !t, !t
}
