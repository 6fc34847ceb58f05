// A loop whose span overflows its type, with a large step, is taken to run no round.
// See llvm-project issue 179985.
// Right: 2
// Stock passes: canonicalize
// Stock outcome: 0
func.func @main() -> (i32) {
  %lb = arith.constant -120 : i8
  %ub = arith.constant 20 : i8
  %st = arith.constant 70 : i8
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %st iter_args(%n = %z) -> i32 : i8 {
    %m = arith.addi %n, %one : i32
    scf.yield %m : i32
  }
  return %r : i32
}
