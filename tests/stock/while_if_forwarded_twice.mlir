// A pattern gives the second use of a result of an `scf.if` the value of the other branch.
// See llvm-project issue 219456.
// Right: 12
// Stock passes: canonicalize
// Stock outcome: 77
func.func @main() -> (i32) {
  %z = arith.constant 0 : i32
  %k = arith.constant 3 : i32
  %n = arith.constant 10 : i32
  %big = arith.constant 77 : i32
  %r:3 = scf.while (%s = %z) : (i32) -> (i32, i32, i32) {
    %go = arith.cmpi slt, %s, %n : i32
    %v = scf.if %go -> i32 {
      %t = arith.addi %s, %k : i32
      scf.yield %t : i32
    } else {
      scf.yield %big : i32
    }
    scf.condition(%go) %s, %v, %v : i32, i32, i32
  } do {
  ^bb0(%a: i32, %b: i32, %d: i32):
    %m = arith.maxsi %b, %d : i32
    scf.yield %m : i32
  }
  return %r#0 : i32
}
