// RUN: opsmith %s -split-input-file -verify-diagnostics -transform-interpreter

func.func @lost() -> f32 {
  return %lost : f32 // expected-error {{undeclared SSA value}}
}

// -----

// expected-note @below {{prior use here}}
func.func @mistyped(%x: f32) -> i32 {
  // expected-error-re @+1 {{expects different type than prior uses: '{{i[0-9]+}}' vs 'f32'}}
  return %x : i32
}

// -----

module attributes {transform.with_named_sequence} {
  func.func private @seen()
  // expected-remark @above {{found it}}
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %all, "found it" : !transform.any_op
    transform.yield
  }
}
