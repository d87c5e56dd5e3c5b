// RUN: amp-opt %s --amp-group-parameters | FileCheck %s
// RUN: amp-opt %s --amp-group-parameters --amp-group-parameters | FileCheck %s
// RUN: amp-opt %s --amp-group-parameters=max-elements=36 | FileCheck %s --check-prefix=FULL
// RUN: amp-opt %s --amp-group-parameters=only-marked | FileCheck %s --check-prefix=UNMARKED
// RUN: amp-opt %s --amp-group-parameters --amp-bufferize --canonicalize --amp-place-gradients \
// RUN:   | FileCheck %s --check-prefix=PLACED

!a = tensor<2x3xf32>
!b = tensor<5xf32>

// The weights are read narrow, and so come first. The last state has an update of its own.
// CHECK-LABEL: @step
// CHECK-SAME:    %[[WEIGHTS:[^:]*]]: tensor<38xf32> {amp.members = [{argument = 1 : i64, offset = 0 : i64, type = tensor<2x3xf32>}, {argument = 3 : i64, offset = 32 : i64, type = tensor<2x3xf32>}], amp.state = 0 : i64}
// CHECK-SAME:    %[[COPY:[^:]*]]: tensor<38xbf16> {amp.copy_of = 0 : i64, amp.state = 1 : i64}
// CHECK-SAME:    %[[BIASES:[^:]*]]: tensor<37xf32> {amp.members = [{argument = 0 : i64, offset = 0 : i64, type = tensor<5xf32>}, {argument = 2 : i64, offset = 32 : i64, type = tensor<5xf32>}], amp.state = 2 : i64}
// CHECK-SAME:    %[[OTHER:[^:]*]]: tensor<5xf32> {amp.state = 4 : i64}
// CHECK-SAME:    -> (tensor<38xf32>, tensor<38xbf16>, tensor<37xf32>, tensor<6xbf16>, tensor<5xf32>)
// CHECK-DAG:   tensor.extract_slice %[[COPY]][0] [6] [1]
// CHECK-DAG:   tensor.extract_slice %[[COPY]][32] [6] [1]
// CHECK-DAG:   tensor.extract_slice %[[BIASES]][0] [5] [1]
// CHECK-DAG:   tensor.extract_slice %[[BIASES]][32] [5] [1]
// CHECK-NOT:   arith.truncf
// CHECK:       %[[NEW:.*]]:4 = scf.if
// CHECK:         linalg.generic {{.*}} outs(%[[OTHER]] :
// CHECK:         %[[DW:.*]] = tensor.concat {{.*}} (tensor<6xf32>, tensor<26xf32>, tensor<6xf32>)
// CHECK-NEXT:    linalg.generic {{.*}} ins(%[[DW]] : tensor<38xf32>) outs(%[[WEIGHTS]], %[[COPY]] :
// CHECK:           %[[W:.*]] = arith.subf
// CHECK-NEXT:      %[[ROUNDED:.*]] = arith.truncf %[[W]] : f32 to bf16
// CHECK-NEXT:      linalg.yield %[[W]], %[[ROUNDED]]
// CHECK:         linalg.generic {{.*}} outs(%[[BIASES]] :
// CHECK-NOT:     linalg.generic
// CHECK:       else
// CHECK-NEXT:    scf.yield %[[WEIGHTS]], %[[COPY]], %[[BIASES]], %[[OTHER]]
// CHECK:       return %[[NEW]]#0, %[[NEW]]#1, %[[NEW]]#2, %{{.*}}, %[[NEW]]#3

// A group of one is worth having only for its narrow copy.
// FULL-LABEL: @step
// FULL-SAME:    tensor<6xbf16> {amp.copy_of = 0 : i64
// FULL-SAME:    tensor<6xbf16> {amp.copy_of = 2 : i64
// FULL-NOT:     amp.members
// FULL-NOT:   tensor.concat

// UNMARKED-NOT: amp.members

// Each gradient is computed where the loop of its group reads it.
// PLACED-LABEL: @step
// PLACED-DAG:   %[[DW:.*]] = memref.alloc() {alignment = 64 : i64} : memref<152xi8>
// PLACED-DAG:   %[[DB:.*]] = memref.alloc() {alignment = 64 : i64} : memref<148xi8>
// PLACED-DAG:   memref.view %[[DW]][%c0{{.*}} to memref<2x3xf32>
// PLACED-DAG:   memref.view %[[DW]][%c128{{.*}} to memref<2x3xf32>
// PLACED-DAG:   memref.view %[[DB]][%c0{{.*}} to memref<5xf32>
// PLACED-DAG:   memref.view %[[DB]][%c128{{.*}} to memref<5xf32>
// PLACED:       scf.if
// PLACED-NOT:     memref.subview
func.func @step(%b1: !b {amp.state = 0 : i64}, %w1: !a {amp.state = 1 : i64},
                %b2: !b {amp.state = 3 : i64}, %w2: !a {amp.state = 4 : i64},
                %other: !b {amp.state = 5 : i64}, %x: !a, %ok: i1)
    -> (!b, !a, tensor<6xbf16>, !b, !a, !b) {
  %n1 = arith.truncf %w1 : !a to tensor<2x3xbf16>
  %v1 = tensor.collapse_shape %n1 [[0, 1]] : tensor<2x3xbf16> into tensor<6xbf16>
  %v2 = tensor.collapse_shape %w2 [[0, 1]] : !a into tensor<6xf32>
  %n2 = arith.truncf %v2 : tensor<6xf32> to tensor<6xbf16>
  %en = tensor.empty() : tensor<6xbf16>
  %y = linalg.mul ins(%v1, %n2 : tensor<6xbf16>, tensor<6xbf16>) outs(%en : tensor<6xbf16>) -> tensor<6xbf16>

  %ea = tensor.empty() : !a
  %eb = tensor.empty() : !b
  %dw1 = linalg.exp ins(%x : !a) outs(%ea : !a) -> !a
  %dw2 = linalg.abs ins(%x : !a) outs(%ea : !a) -> !a
  %db1 = linalg.exp ins(%b1 : !b) outs(%eb : !b) -> !b
  %db2 = linalg.exp ins(%b2 : !b) outs(%eb : !b) -> !b
  %g:4 = amp.all_reduce %db1, %dw1, %db2, %dw2 : !b, !a, !b, !a

  %new:5 = scf.if %ok -> (!b, !a, !b, !a, !b) {
    %0 = linalg.sub ins(%b1, %g#0 : !b, !b) outs(%eb : !b) -> !b
    %1 = linalg.sub ins(%w1, %g#1 : !a, !a) outs(%ea : !a) -> !a
    %2 = linalg.sub ins(%b2, %g#2 : !b, !b) outs(%eb : !b) -> !b
    %3 = linalg.sub ins(%w2, %g#3 : !a, !a) outs(%ea : !a) -> !a
    %4 = linalg.add ins(%other, %g#2 : !b, !b) outs(%eb : !b) -> !b
    scf.yield %0, %1, %2, %3, %4 : !b, !a, !b, !a, !b
  } else {
    scf.yield %b1, %w1, %b2, %w2, %other : !b, !a, !b, !a, !b
  }
  return %new#0, %new#1, %y, %new#2, %new#3, %new#4 : !b, !a, tensor<6xbf16>, !b, !a, !b
}
