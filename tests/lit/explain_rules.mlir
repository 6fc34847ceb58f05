// RUN: demo-opt %s --simplify --explain-rules=5 2>&1 | FileCheck %s
// RUN: demo-opt %s --simplify --explain-rules 1 2>&1 | FileCheck %s --check-prefix=NONE
func.func @shared(%a: f32, %b: f32) -> (f32, f32) {
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %product, %a : f32
  return %sum, %product : f32, f32
}
// CHECK: explain_rules.mlir:5:10: remark: `arith::addf{{.*}} does not apply to `arith.addf`: {{.*}}has_one_use
// NONE: warning: no op is on line 1
