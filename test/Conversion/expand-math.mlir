// RUN: amp-opt %s --amp-expand-math | FileCheck %s

// CHECK-LABEL: func @polynomials
// CHECK-NOT: {{math.exp|math.tanh|math.erf|call}}
// CHECK: return
func.func @polynomials(%x: f32) -> f32 {
  %a = math.exp %x : f32
  %b = math.tanh %a : f32
  %c = math.erf %b : f32
  return %c : f32
}

// CHECK-LABEL: func @library
// CHECK-NEXT: math.sin
// CHECK-NEXT: math.exp
// CHECK-NEXT: call @erf(
func.func @library(%x: f32, %y: f64) -> (f32, f64) {
  %a = math.sin %x : f32
  %b = math.exp %y : f64
  %c = math.erf %b : f64
  return %a, %c : f32, f64
}

// CHECK-LABEL: func @rounding
// CHECK: arith.select {{.*}} : i32
// CHECK: arith.bitcast {{.*}} : i16 to bf16
func.func @rounding(%x: f32) -> bf16 {
  %y = arith.truncf %x : f32 to bf16
  return %y : bf16
}
