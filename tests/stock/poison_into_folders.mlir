// Folders crash on `ub.poison`.
// See llvm-project issue 183596.
// Right: 3
// Stock passes: canonicalize
// Stock outcome: crash
func.func @main() -> (i32) {
  %p = ub.poison : i32
  %k = arith.constant 3 : i32
  %no_c = arith.constant false
  %no_m = memref.alloca() : memref<i1>
  memref.store %no_c, %no_m[] : memref<i1>
  %no = memref.load %no_m[] : memref<i1>
  %s, %o = arith.addui_extended %p, %k : i32, i1
  %r = arith.select %no, %s, %k : i32
  return %r : i32
}
