// `index.ceildivs` is lowered by negating, which fails for the least value.
// See llvm-project issue 215696.
// Right: -2305843009213693952
// Stock passes: convert-index-to-llvm
// Stock outcome: 2305843009213693952
func.func @main() -> (i64) {
  %c4 = arith.constant 4 : index
  %x_c = arith.constant -9223372036854775808 : index
  %x_m = memref.alloca() : memref<index>
  memref.store %x_c, %x_m[] : memref<index>
  %x = memref.load %x_m[] : memref<index>
  %r = index.ceildivs %x, %c4
  %s = arith.index_cast %r : index to i64
  return %s : i64
}
