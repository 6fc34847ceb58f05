// RUN: opsmith %s --transform-interpreter 2>&1 | FileCheck %s

module attributes {transform.with_named_sequence} {
  // CHECK: remarks.mlir:[[@LINE+2]]:3: remark: found it
  // CHECK: | func.func private @seen()
  func.func private @seen()
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %all, "found it" : !transform.any_op
    transform.yield
  }
}
