// RUN: demo-opt %s -simplify --add-function --cse --mark="text='a b' sizes=1,2" | FileCheck %s
// RUN: demo-opt %s --pass-pipeline="builtin.module(func.func(simplify), add-function, func.func(cse, mark{text='a b' sizes={1,2}}))" | FileCheck %s
// RUN: demo-opt -p simplify,add-function %s -cse -p 'mark{text="a b" sizes=1,2}' --mlir-disable-threading | FileCheck %s
// RUN: demo-opt %s --simplify --rule-statistics 2>&1 | FileCheck %s --check-prefix=COUNTS
// RUN: demo-opt %s -p 'func.func(simplify)' --rule-statistics 2>&1 | FileCheck %s --check-prefix=COUNTS
// RUN: demo-opt %s --simplify --cse -mlir-print-ir-before-all -mlir-print-ir-after-all 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: demo-opt %s --simplify -p 'func.func(cse,canonicalize)' --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIME

// CHECK-LABEL: func.func @first
// CHECK-SAME: demo.mark = "a b[1, 2]"
// CHECK-NEXT: math.fma
func.func @first(%a: f32, %b: f32) -> f32 {
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %product, %a : f32
  return %sum : f32
}

// CHECK-LABEL: func.func @second
// CHECK-NEXT: math.fma
func.func @second(%a: f32, %b: f32) -> f32 {
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %product, %b : f32
  return %sum : f32
}

// Later passes of both kinds see the new function.
// CHECK-LABEL: func.func @added
// CHECK-SAME: demo.mark
// CHECK-NEXT: return

// COUNTS: 2 `arith::addf
// COUNTS-NEXT: 0 `arith::subf

// DUMP: IR Dump Before simplify (simplify)
// DUMP: arith.mulf
// DUMP: IR Dump After simplify (simplify)
// DUMP: math.fma
// DUMP: IR Dump Before CSE (cse)
// DUMP: IR Dump After CSE (cse)

// TIME: {{^[0-9]+\.[0-9]+ \([0-9.]+%\) simplify$}}
// TIME-NEXT: {{^[0-9]+\.[0-9]+ \([0-9.]+%\) cse$}}
// TIME-NEXT: {{^[0-9]+\.[0-9]+ \([0-9.]+%\) canonicalize$}}
