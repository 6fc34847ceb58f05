// A loop whose span overflows its type is taken to run no round.
// See llvm-project issue 179985.
// Right: 20
// Stock passes: canonicalize
// Stock outcome: 0
func.func @main() -> (i32) {
  %lb = arith.constant -100 : i8
  %ub = arith.constant 100 : i8
  %st = arith.constant 10 : i8
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %st iter_args(%n = %z) -> i32 : i8 {
    %m = arith.addi %n, %one : i32
    scf.yield %m : i32
  }
  return %r : i32
}
