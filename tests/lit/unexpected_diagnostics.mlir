// RUN: not opsmith %s --split-input-file --verify-diagnostics 2>&1 | FileCheck %s
// RUN: not opsmith %s --split-input-file --verify-diagnostics=only-expected 2>&1 | FileCheck %s --check-prefix=ONLY

// ONLY-NOT: error: unexpected
// ONLY: was not produced
func.func @lost() -> f32 {
  // CHECK: :[[@LINE+1]]:10: error: unexpected error: use of undeclared SSA value name
  return %lost : f32
}

// -----

// CHECK: :[[@LINE+1]]:4: error: expected error "never" was not produced
// expected-error @+1 {{never}}
func.func private @fine()

// -----

func.func @lost() -> f32 {
  // CHECK: error: 'error' diagnostic emitted when expecting a 'warning'
  return %lost : f32 // expected-warning {{undeclared}}
}
