// A loop on a tensor whose span overflows its type is taken to run no round.
// See llvm-project issue 179985.
// Right: [4]
// Stock passes: canonicalize
// Stock outcome: [0]
func.func @main() -> (tensor<1xi32>) {
  %lb = arith.constant -2000000000 : i32
  %ub = arith.constant 2000000000 : i32
  %st = arith.constant 1000000000 : i32
  %z = arith.constant dense<0> : tensor<1xi32>
  %one = arith.constant dense<1> : tensor<1xi32>
  %r = scf.for %i = %lb to %ub step %st iter_args(%a = %z) -> tensor<1xi32> : i32 {
    %m = arith.addi %a, %one : tensor<1xi32>
    scf.yield %m : tensor<1xi32>
  }
  return %r : tensor<1xi32>
}
