// A pattern drops an unsigned cast to a narrow type and back.
// See llvm-project issue 90238.
// Right: 44
// Stock passes: canonicalize
// Stock outcome: 300
func.func @main() -> (index) {
  %x_c = arith.constant 300 : index
  %x_m = memref.alloca() : memref<index>
  memref.store %x_c, %x_m[] : memref<index>
  %x = memref.load %x_m[] : memref<index>
  %n = arith.index_castui %x : index to i8
  %r = arith.index_castui %n : i8 to index
  return %r : index
}
