// `canonicalize` merges the blocks of an unreachable loop, and then folds for ever.
// See llvm-project issue 221037.
// Right: 7
func.func @main() -> (i32) {
  %yes = arith.constant true
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %seven = arith.constant 7 : i32
  %skip = arith.cmpi sgt, %five, %one : i32
  cf.cond_br %skip, ^end, ^head(%one : i32)
  ^head(%i: i32):
  %stop = arith.cmpi eq, %i, %five : i32
  cf.cond_br %stop, ^end, ^step
  ^step:
  %next = arith.addi %i, %one : i32
  cf.br ^head(%next : i32)
  ^end:
  return %seven : i32
}
