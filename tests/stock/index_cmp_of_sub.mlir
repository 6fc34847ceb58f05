// A pattern takes `x - y > 0` for `x > y`, though the difference wraps.
// See llvm-project issue 216042.
// Right: true
// Stock passes: canonicalize
// Stock outcome: false
func.func @main() -> (i1) {
  %x_c = arith.constant 3 : index
  %x_m = memref.alloca() : memref<index>
  memref.store %x_c, %x_m[] : memref<index>
  %x = memref.load %x_m[] : memref<index>
  %y_c = arith.constant 5 : index
  %y_m = memref.alloca() : memref<index>
  memref.store %y_c, %y_m[] : memref<index>
  %y = memref.load %y_m[] : memref<index>
  %z = index.constant 0
  %d = index.sub %x, %y
  %r = index.cmp ugt(%d, %z)
  return %r : i1
}
