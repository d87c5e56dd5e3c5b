// RUN: amp-opt %s --amp-insert-polls | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NOT:   ampEnterFunction
// CHECK:       scf.for
// CHECK:         scf.if
// CHECK-NEXT:      call @ampPoll()
// CHECK:           cf.assert
func.func @main(%n: index) {
  scf.for %i = %n to %n step %n {
    func.call @callee() : () -> ()
  }
  call @task(%n, %n, %n) {amp_runtime.task = {}} : (index, index, index) -> ()
  return
}

// CHECK-LABEL: func.func private @callee
// CHECK-NEXT:  call @ampEnterFunction()
func.func private @callee() {
  return
}

// CHECK-LABEL: func.func private @task
// CHECK-NOT:   call
// CHECK:       return
func.func private @task(%begin: index, %end: index, %step: index) {
  scf.for %i = %begin to %end step %step {
  }
  return
}
