// The lowering of `ceildiv` negates the least index.
// See llvm-project issue 215696.
// Right: -3074457345618258602, -3074457345618258603
// Stock passes: lower-affine
// Stock outcome: 3074457345618258602, -3074457345618258603
func.func @main() -> (i64, i64) {
  %least = arith.constant -9223372036854775808 : index
  %cell = memref.alloca() : memref<index>
  memref.store %least, %cell[] : memref<index>
  %hidden = memref.load %cell[] : memref<index>
  %up = affine.apply affine_map<(d) -> (d ceildiv 3)>(%hidden)
  %down = affine.apply affine_map<(d) -> (d floordiv 3)>(%hidden)
  %a = arith.index_cast %up : index to i64
  %b = arith.index_cast %down : index to i64
  return %a, %b : i64, i64
}
